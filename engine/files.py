"""Writing files so that a failure loses nothing."""

import os
from contextlib import suppress

from ..support.diagnostics import NewelError


def write_atomically(path: str, data: bytes, mode: int = 0o666) -> None:
    """A reader sees the old file or the whole new one, whenever this process is stopped."""
    partial = f"{path}.{os.urandom(6).hex()}.partial"
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
        os.replace(partial, path)
    finally:
        with suppress(OSError):
            os.unlink(partial)


def is_device(path: str | os.PathLike[str]) -> bool:
    """Whether it is a device or a pipe, such as /dev/stdout, which is written and not replaced."""
    return os.path.exists(path) and not os.path.isfile(path)


def write_output(path: str | os.PathLike[str], data: bytes, executable: bool = False) -> None:
    try:
        if is_device(path):
            with open(path, "wb") as file:
                file.write(data)
        else:
            write_atomically(os.path.realpath(path), data, 0o777 if executable else 0o666)
    except OSError as error:
        raise NewelError(f"cannot write {path}: {error.strerror}") from None
