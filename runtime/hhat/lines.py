"""Standard input, a line at a time."""

from typing import Annotated, cast

from .. import libc
from ..descriptors import read_some
from ..subset import U8, WORD, Inline, Ptr, Struct, data, outlined, static, view
from ..utf8 import write_repaired

ROOM = 4096
"""The most that one call writes."""


class _Input(Struct):
    mutex: Annotated[Ptr[int], Inline(8)]
    """Calls on several threads share the input."""
    start: int
    end: int
    words: Annotated[Ptr[int], Inline(ROOM // WORD)]


@outlined
def read_to_newline(out: Ptr[U8]) -> int:
    """Up to the end of a line, of the input or of the room."""
    input = static(_Input)
    libc.pthread_mutex_lock(input.mutex)
    size = _take_line(input, out)
    libc.pthread_mutex_unlock(input.mutex)
    return size


def _take_line(input: _Input, out: Ptr[U8]) -> int:
    held = cast(Ptr[U8], input.words)
    for size in range(ROOM):
        if input.start == input.end:
            input.start, input.end = 0, read_some(held, 0, ROOM)
            if input.end == 0:
                return size
        out[size] = held[input.start]
        input.start += 1
        if out[size] == ord("\n"):
            return size + 1
    return ROOM


def write_trimmed(out: Ptr[U8], line: bytes) -> int:
    """As valid text, without its LF or CRLF."""
    end = len(line) - int(line[len(line) - 1] == ord("\n"))
    end -= int(end > 0 and end < len(line) and line[end - 1] == ord("\r"))
    return write_repaired(out, view(data(line), end))
