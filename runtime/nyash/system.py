"""The environment and the clocks."""

from time import CLOCK_MONOTONIC, CLOCK_REALTIME

from .. import libc
from ..clock import nanoseconds
from ..files import NAME_ROOM, terminated
from ..subset import U8, Ptr, address, stack_array, view
from ..utf8 import write_repaired


def variable_size(name: bytes) -> int:
    """Of an environment variable's value, or -1 if there is none."""
    value = libc.getenv(terminated(name, stack_array(U8, NAME_ROOM)))
    return libc.strlen(value) if address(value) != 0 else -1


def write_variable(out: Ptr[U8], name: bytes, size: int) -> int:
    value = libc.getenv(terminated(name, stack_array(U8, NAME_ROOM)))
    return write_repaired(out, view(value, min(size, libc.strlen(value)))) if value else 0


def milliseconds(is_calendar: bool) -> int:
    return nanoseconds(CLOCK_REALTIME if is_calendar else CLOCK_MONOTONIC) // 1_000_000
