"""The functions of the C library that the run-time library calls."""

from collections.abc import Callable

from .subset import I32, U8, Ptr, extern

STDOUT = 1
STDERR = 2
THREAD_ATTRIBUTE_WORDS = 16
"""Room for a `pthread_attr_t` on any platform."""
NO_ACCESS = 0
READ_AND_WRITE = 3
MAP_UNRESERVED_STACK = 0x2 | 0x20 | 0x4000 | 0x20000
"""Linux's `MAP_PRIVATE`, `MAP_ANONYMOUS`, `MAP_NORESERVE` and `MAP_STACK`."""
MAP_FAILED = -1


@extern
def realloc(block: Ptr[U8], size: int) -> Ptr[U8]: ...
@extern
def free(block: Ptr[U8]) -> None: ...
@extern
def memcpy(target: Ptr[U8], source: Ptr[U8], size: int) -> Ptr[U8]: ...
@extern
def write(descriptor: I32, start: Ptr[U8], size: int) -> int: ...
@extern
def isatty(descriptor: I32) -> I32: ...
@extern
def fmod(dividend: float, divisor: float) -> float: ...
@extern
def mmap(hint: Ptr[U8], size: int, access: I32, flags: I32, file: I32, offset: int) -> Ptr[U8]: ...
@extern
def mprotect(start: Ptr[U8], size: int, access: I32) -> I32: ...
@extern
def munmap(start: Ptr[U8], size: int) -> I32: ...
@extern
def pthread_attr_init(attributes: Ptr[int]) -> I32: ...
@extern
def pthread_attr_setstack(attributes: Ptr[int], start: Ptr[U8], size: int) -> I32: ...
@extern
def pthread_attr_destroy(attributes: Ptr[int]) -> I32: ...
@extern
def pthread_create(
    thread: Ptr[int], attributes: Ptr[int], body: Callable[..., object], argument: object
) -> I32: ...
@extern
def pthread_join(thread: int, result: Ptr[int]) -> I32: ...
