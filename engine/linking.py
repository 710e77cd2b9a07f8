"""Makes objects into an executable or a shared library, with `cc` or with Zig's."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from ..support.diagnostics import NewelError
from .targets import Target

_EXTRA = "Newel's `link` extra, the package ziglang"
_ZIG = [sys.executable, "-m", "ziglang", "cc"]


def link(
    objects: Sequence[bytes], target: Target, shared: bool, libraries: Sequence[str] = ()
) -> bytes:
    linker = _linker(target)
    with tempfile.TemporaryDirectory() as folder:
        paths = [os.path.join(folder, f"program{it or ''}.o") for it in range(len(objects))]
        for path, code in zip(paths, objects, strict=True):
            Path(path).write_bytes(code)
        files = [*paths, *libraries, "-o", os.path.join(folder, "linked")]
        # The threads of a library's pool outlive its calls, so its code must stay loaded.
        command = [*linker, *(["-shared", "-Wl,-z,nodelete"] if shared else []), *files, "-lm"]
        # Before glibc 2.34, threads and `dlopen` are libraries of their own.
        command += [] if target.name.startswith("wasm") else ["-pthread", "-ldl"]
        # Zig would build its libraries once more from any folder that they lie in.
        place = folder if linker[: len(_ZIG)] == _ZIG else None
        try:
            done = subprocess.run(command, cwd=place, capture_output=True, errors="replace")
        except OSError as error:
            message = f"cannot run the C compiler `{linker[0]}`, which links: {error.strerror}"
            raise NewelError(message) from None
        # WebAssembly's linker only warns of this, and makes the call a crash.
        if done.returncode != 0 or "signature mismatch" in done.stderr:
            raise NewelError(f"linking failed:\n{done.stderr.rstrip()}")
        return Path(folder, "linked").read_bytes()


def _linker(target: Target) -> list[str]:
    if not target.triple:
        try:
            if stated := shlex.split(os.environ.get("CC", "")):
                return stated
        except ValueError as error:
            raise NewelError(f"cannot read the command in $CC: {str(error).lower()}") from None
        if shutil.which("cc"):
            return ["cc"]
    if find_spec("ziglang") is None:
        if target.triple:
            raise NewelError(f"linking for {target.name} needs {_EXTRA}")
        raise NewelError(f"linking needs a C compiler, as `cc` or in $CC, or else {_EXTRA}")
    zig = [*_ZIG, "-target", target.name, "-O2"]
    # The C library's own debug information would be many times the size of a program.
    return [*zig, "-s"] if target.is_static else zig
