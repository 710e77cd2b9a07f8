"""A growing run of bytes, kept in memory or passed on to a file descriptor."""

from . import libc
from .descriptors import write_all
from .subset import U8, Ptr, Struct, data, null, stack, view

_FLUSH_SIZE = 1 << 16


class Buffer(Struct):
    """All zeros is an empty buffer that keeps its bytes."""

    start: Ptr[U8]
    size: int
    capacity: int
    descriptor: int
    flush_size: int
    written: int
    """How many bytes it has taken in all."""
    muted: int
    """How many of the next bytes it drops."""
    lost: int
    """Nonzero once bytes could not be stored or written."""


def attach(buffer: Buffer, descriptor: int) -> None:
    buffer.descriptor = descriptor
    buffer.flush_size = 1 if libc.isatty(descriptor) != 0 else _FLUSH_SIZE


def write(buffer: Buffer, text: bytes) -> None:
    skipped = min(buffer.muted, len(text))
    buffer.muted -= skipped
    count = len(text) - skipped
    if count == 0 or (buffer.size + count > buffer.capacity and not _grow(buffer, count)):
        return
    libc.memcpy(buffer.start + buffer.size, data(text) + skipped, count)
    buffer.size += count
    buffer.written += count
    if buffer.descriptor != 0 and buffer.size >= buffer.flush_size:
        _flush(buffer)


def write_error(output: Buffer, text: bytes) -> None:
    """Write to standard error, after what the output holds so far."""
    if output.descriptor != 0:
        _flush(output)
    errors = stack(Buffer)
    errors.descriptor = libc.STDERR
    write(errors, text)
    close(errors)


def rewind(buffer: Buffer) -> None:
    """Prepare for a replay of the program, by dropping as many bytes as it has written."""
    buffer.muted = buffer.written


def close(buffer: Buffer) -> bool:
    """Flush and free the buffer. False if any bytes were lost."""
    if buffer.descriptor != 0:
        _flush(buffer)
    libc.free(buffer.start)
    buffer.start = null()
    buffer.size = 0
    buffer.capacity = 0
    return buffer.lost == 0


def _grow(buffer: Buffer, count: int) -> bool:
    capacity = 2 * (buffer.size + count) + 256
    start = libc.realloc(buffer.start, capacity)
    if not start:
        buffer.lost = 1
        return False
    buffer.start = start
    buffer.capacity = capacity
    return True


def _flush(buffer: Buffer) -> None:
    if buffer.lost == 0 and not write_all(buffer.descriptor, view(buffer.start, buffer.size)):
        buffer.lost = 1
    buffer.size = 0
