"""Whether Newel can run here. This module must load anywhere."""

import os
import sys
from functools import cache

from .diagnostics import NewelError

_OVERRIDE = "NEWEL_ANY_PLATFORM"


def _obstacle() -> str | None:
    if sys.platform != "linux":
        return {"darwin": "macOS", "win32": "Windows"}.get(sys.platform, sys.platform)
    if sys.implementation.name != "cpython":
        return sys.implementation.name
    if "t" in sys.abiflags:
        return "a free-threaded Python"
    if sys.maxsize < 2**32:
        return "a 32-bit Python"
    if (machine := os.uname().machine) != "x86_64":
        return machine
    try:
        library = os.confstr("CS_GNU_LIBC_VERSION")
    except (ValueError, OSError):
        library = None
    return None if library else "a C library other than glibc"


@cache
def require_supported_platform() -> None:
    if (obstacle := _obstacle()) and not os.environ.get(_OVERRIDE):
        raise NewelError(
            f"Newel does not support {obstacle}: it needs Linux on x86-64 with glibc, and CPython"
            f" with the GIL; {_OVERRIDE}=1 tries anyway"
        )
