"""Writing files so that a failure loses nothing."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from typing import NamedTuple

from ..support.diagnostics import NewelError, UsageError

_Path = str | os.PathLike[str]

PARTIAL = ".partial"
"""Ends the name of a file that is still being written."""

_inputs: ContextVar[list[_Path] | None] = ContextVar("inputs", default=None)


class Output(NamedTuple):
    path: _Path
    data: bytes
    executable: bool = False


@contextmanager
def guarding_inputs() -> Iterator[None]:
    """No output replaces a file that has been noted as an input meanwhile."""
    token = _inputs.set(list(_inputs.get() or ()))
    try:
        yield
    finally:
        _inputs.reset(token)


def note_inputs(paths: Iterable[_Path]) -> None:
    if (inputs := _inputs.get()) is not None:
        inputs += paths


def require_no_input(path: _Path, subject: str = "the output") -> None:
    for read in (_inputs.get() or ()) if os.path.isfile(path) else ():
        if os.path.isfile(read) and os.path.samefile(path, read):
            raise UsageError(f"{subject} would replace the input, {read}")


@contextmanager
def _written_beside(path: str, data: bytes, mode: int) -> Iterator[str]:
    # Its name is its own, since a longer form of the other's might be too long.
    partial = os.path.join(os.path.dirname(path), os.urandom(20).hex() + PARTIAL)
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
        yield partial
    finally:
        with suppress(OSError):
            os.unlink(partial)


def write_atomically(path: str, data: bytes, mode: int = 0o666) -> None:
    """A reader sees the old file or the whole new one, whenever this process is stopped."""
    with _written_beside(path, data, mode) as partial:
        os.replace(partial, path)


def open_in_place(path: str, flags: int) -> int:
    """An opener that follows no link, waits for no pipe, and makes only a private file."""
    return os.open(path, flags | os.O_NONBLOCK | os.O_NOFOLLOW, 0o600)


def is_private(status: os.stat_result) -> bool:
    """Whether only this user can have written it."""
    return status.st_uid == os.geteuid() and not status.st_mode & 0o022


def is_device(path: _Path) -> bool:
    """Whether it is a device or a pipe, such as /dev/stdout, which is written and not replaced."""
    return os.path.exists(path) and not os.path.isfile(path)


def write_output(path: _Path, data: bytes, executable: bool = False) -> None:
    write_outputs([Output(path, data, executable)])


def write_outputs(outputs: Sequence[Output]) -> None:
    """No file is replaced until all have been written."""
    partials: dict[_Path, str] = {}
    with ExitStack() as stack:
        for path, data, executable in outputs:
            require_no_input(path)
            with _writing(path):
                if is_device(path):
                    with open(path, "wb") as file:
                        file.write(data)
                else:
                    mode = 0o777 if executable else 0o666
                    beside = _written_beside(os.path.realpath(path), data, mode)
                    partials[path] = stack.enter_context(beside)
        for path, partial in partials.items():
            with _writing(path):
                os.replace(partial, os.path.realpath(path))


@contextmanager
def _writing(path: _Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NewelError(f"cannot write {path}: {error.strerror}") from None
