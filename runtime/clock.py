"""The system's clocks."""

from time import CLOCK_MONOTONIC

from .subset import I32, Ptr, extern, stack_array

_COARSE = 6
"""Linux's `CLOCK_MONOTONIC_COARSE`."""


@extern
def clock_gettime(clock: I32, seconds_and_nanoseconds: Ptr[int]) -> I32: ...


def monotonic_nanoseconds() -> int:
    return nanoseconds(CLOCK_MONOTONIC)


def rough_nanoseconds() -> int:
    """It is quicker to read, and moves only every few milliseconds."""
    return nanoseconds(_COARSE)


def nanoseconds(clock: int) -> int:
    now = stack_array(int, 2)
    clock_gettime(clock, now)
    return now[0] * 1_000_000_000 + now[1]
