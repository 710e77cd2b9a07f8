"""Reads and writes that go on after a signal, and wait for a descriptor that does not block."""

from errno import EAGAIN, EINTR

from . import libc
from .cleanups import is_stopped, own_exit
from .subset import I32, U8, Ptr, cold, data, extern, stack_array

_READABLE, _WRITABLE = 1, 4
"""Linux's `POLLIN` and `POLLOUT`."""
_LOOK = 50
"""Milliseconds between looks for Ctrl-C, whose signal wakes only Python's main thread."""


@extern
def __errno_location() -> Ptr[I32]: ...
@extern
def poll(requests: Ptr[I32], count: int, milliseconds: I32) -> I32: ...


def read_some(out: Ptr[U8], descriptor: int, size: int) -> int:
    """0 at the end, and after a failure."""
    if own_exit() and not _wait(descriptor, _READABLE):
        return 0
    while True:
        count = libc.read(descriptor, out, size)
        if count >= 0 or not _may_go_on(descriptor, _READABLE):
            return max(count, 0)


def write_all(descriptor: int, text: bytes) -> bool:
    done = 0
    while done < len(text):
        count = libc.write(descriptor, data(text) + done, len(text) - done)
        if count > 0:
            done += count
        elif count == 0 or not _may_go_on(descriptor, _WRITABLE):
            return False
    return True


@cold
def was_interrupted() -> bool:
    """Whether a call of the C library has just failed only for a signal that does not stop us."""
    return __errno_location()[0] == EINTR and not is_stopped()


@cold
def _may_go_on(descriptor: int, event: int) -> bool:
    return _wait(descriptor, event) if __errno_location()[0] == EAGAIN else was_interrupted()


def _wait(descriptor: int, event: int) -> bool:
    """False if the call is stopped first."""
    request = stack_array(I32, 2)
    request[0], request[1] = descriptor, event
    while not is_stopped():
        count = poll(request, 1, _LOOK if own_exit() else -1)
        if count > 0 or (count < 0 and __errno_location()[0] != EINTR):
            return count > 0
    return False
