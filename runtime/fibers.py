"""Stacks that take turns on one thread."""

from collections.abc import Callable

from . import libc
from .subset import I32, U8, Ptr, Struct, address, extern, move_stack, null, outlined, stack_array

JUMP_BUFFER_WORDS = 40
"""Room for a `jmp_buf` on any platform."""
_AVOID_HUGE_PAGES = 15
"""Linux's `MADV_NOHUGEPAGE`."""


@extern
def _setjmp(place: Ptr[int]) -> I32: ...
@extern
def _longjmp(place: Ptr[int], value: I32) -> None: ...
@extern
def abort() -> None: ...


class Fiber(Struct):
    """All zeros stands for the thread's own stack."""

    room: Ptr[U8]
    size: int
    paused_at: Ptr[int]


def take_stack(fiber: Fiber, size: int) -> bool:
    """It has no guard page: those would split the mappings, of which Linux allows only 65,530."""
    room = libc.mmap(null(), size, libc.READ_AND_WRITE, libc.MAP_UNRESERVED_STACK, -1, 0)
    if address(room) == libc.MAP_FAILED:
        return False
    libc.madvise(room, size, _AVOID_HUGE_PAGES)
    fiber.room, fiber.size = room, size
    return True


def free_stack(fiber: Fiber) -> None:
    if fiber.room:
        libc.munmap(fiber.room, fiber.size)
    fiber.room, fiber.size = null(), 0


# `_setjmp` returns twice. That is safe in these two, as they then only return.


@outlined
def start(own: Fiber, other: Fiber, body: Callable[[object], None], argument: object) -> None:
    """`body` must not return. Its last act is a `switch`."""
    own.paused_at = stack_array(int, JUMP_BUFFER_WORDS)
    if _setjmp(own.paused_at) == 0:
        _call_on(other.room + other.size, body, argument)
        abort()


@outlined
def switch(own: Fiber, other: Fiber) -> None:
    own.paused_at = stack_array(int, JUMP_BUFFER_WORDS)
    if _setjmp(own.paused_at) == 0:
        _longjmp(other.paused_at, 1)
        # A tail call would give up the frame that is to be resumed.
        abort()


@outlined
def _call_on(top: Ptr[U8], body: Callable[[object], None], argument: object) -> None:
    move_stack(top)
    body(argument)
    abort()
