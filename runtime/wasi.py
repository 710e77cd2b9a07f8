"""The C library of a 64-bit Linux, as far as the run-time library uses it, on top of WASI's.

In a WebAssembly build each function here takes the place of the C function with its name. The
others have the same signature and meaning on both. Constants that a caller has read from this
machine's Python are read from it here too, and translated.
"""

from collections.abc import Callable
from errno import EAGAIN, EINTR, EIO
from os import O_APPEND, O_CREAT, O_EXCL, O_RDWR, O_TRUNC, O_WRONLY
from time import CLOCK_REALTIME
from typing import cast

from . import libc
from . import wasi_libc as c
from .subset import I32, U8, WORD, Ptr, inline, null, stack_array

_PAGE_SIZE = 1 << 16
_MEMORY_SIZE = 1 << 32
_LARGEST_BLOCK = (1 << 31) - (1 << 17)
_PAUSE = 1000
"""Microseconds."""


def start(count: I32, narrow: Ptr[I32]) -> I32:
    """The way into a module. The library's arrays of pointers have a word for each."""
    arguments = cast(Ptr[int], malloc((count + 1) * WORD))
    if not arguments:
        return 1
    for index in range(count + 1):
        arguments[index] = narrow[index]
    return c.program_main(count, cast(Ptr[Ptr[U8]], arguments))


@inline
def malloc(size: int) -> Ptr[U8]:
    if size < 0 or size > _LARGEST_BLOCK:
        return null()
    return c.malloc(size)


@inline
def realloc(block: Ptr[U8], size: int) -> Ptr[U8]:
    if size < 0 or size > _LARGEST_BLOCK:
        return null()
    return c.realloc(block, size)


@inline
def memset(target: Ptr[U8], byte: I32, size: int) -> Ptr[U8]:
    return c.memset(target, byte, size)


@inline
def memcpy(target: Ptr[U8], source: Ptr[U8], size: int) -> Ptr[U8]:
    return c.memcpy(target, source, size)


@inline
def memmove(target: Ptr[U8], source: Ptr[U8], size: int) -> Ptr[U8]:
    return c.memmove(target, source, size)


@inline
def memchr(start: Ptr[U8], byte: I32, size: int) -> Ptr[U8]:
    return c.memchr(start, byte, size)


@inline
def memmem(start: Ptr[U8], size: int, needle: Ptr[U8], needle_size: int) -> Ptr[U8]:
    return c.memmem(start, size, needle, needle_size)


@inline
def memcmp(left: Ptr[U8], right: Ptr[U8], size: int) -> I32:
    return c.memcmp(left, right, size)


@inline
def strlen(text: Ptr[U8]) -> int:
    return c.strlen(text)


def sysconf(name: I32) -> int:
    if name == libc.PAGE_SIZE:
        return _PAGE_SIZE
    return _MEMORY_SIZE // _PAGE_SIZE if name == libc.PHYSICAL_PAGES else -1


def container_limit() -> int:
    return _MEMORY_SIZE


def open(path: Ptr[U8], flags: I32, permissions: I32) -> I32:
    """WASI has no permissions."""
    own = _flag(flags, O_WRONLY | O_RDWR, c.WRITE) | _flag(flags ^ O_WRONLY, O_WRONLY, c.READ)
    own |= _flag(flags, O_APPEND, c.APPEND) | _flag(flags, O_TRUNC, c.TRUNCATE)
    own |= _flag(flags, O_CREAT, c.CREATE) | _flag(flags, O_EXCL, c.EXCLUSIVE)
    return c.open(path, own, null())


def _flag(flags: int, theirs: int, ours: int) -> int:
    return ours if flags & theirs != 0 else 0


def read(descriptor: I32, start: Ptr[U8], size: int) -> int:
    return _with_errno(c.read(descriptor, start, min(size, _LARGEST_BLOCK)))


def write(descriptor: I32, start: Ptr[U8], size: int) -> int:
    return _with_errno(c.write(descriptor, start, min(size, _LARGEST_BLOCK)))


def _with_errno(count: int) -> int:
    """The library tells only two causes from the rest."""
    if count < 0:
        cause = c.__errno_location()
        cause[0] = EAGAIN if cause[0] == c.AGAIN else EINTR if cause[0] == c.INTERRUPTED else EIO
    return count


def poll(requests: Ptr[I32], count: int, milliseconds: I32) -> I32:
    """Not every engine can wait for a descriptor. The caller finds out whether it is ready."""
    c.usleep(_PAUSE)
    return 1


def clock_gettime(clock: I32, seconds_and_nanoseconds: Ptr[int]) -> I32:
    now, own = stack_array(int, 1), c.MONOTONIC_CLOCK
    if clock == CLOCK_REALTIME:
        own = c.CALENDAR_CLOCK
    now[0] = 0
    failure = c.__wasi_clock_time_get(own, 1, now)
    seconds_and_nanoseconds[0] = now[0] // 1_000_000_000
    seconds_and_nanoseconds[1] = now[0] % 1_000_000_000
    return 0 if failure == 0 else -1


@inline
def madvise(start: Ptr[U8], size: int, advice: I32) -> I32:
    return 0


# WASI has one process, with one thread. No other starts, so whoever asks does the work alone.


def getpid() -> I32:
    return 1


def sched_getaffinity(process: I32, size: int, mask: Ptr[int]) -> I32:
    return -1


@inline
def pthread_create(
    thread: Ptr[int], attributes: Ptr[int], body: Callable[..., object], argument: object
) -> I32:
    return EAGAIN


def pthread_join(thread: int, result: Ptr[int]) -> I32:
    return 0


def pthread_attr_init(attributes: Ptr[int]) -> I32:
    return 0


def pthread_attr_setstacksize(attributes: Ptr[int], size: int) -> I32:
    return 0


def pthread_attr_destroy(attributes: Ptr[int]) -> I32:
    return 0


def pthread_mutex_lock(mutex: Ptr[int]) -> I32:
    return 0


def pthread_mutex_unlock(mutex: Ptr[int]) -> I32:
    return 0


def sem_init(semaphore: Ptr[int], is_shared: I32, value: I32) -> I32:
    return 0


def sem_post(semaphore: Ptr[int]) -> I32:
    return 0


def sem_wait(semaphore: Ptr[int]) -> I32:
    return 0
