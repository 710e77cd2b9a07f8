"""What one call into compiled code carries with it, and how that call can end."""

from collections.abc import Callable
from typing import Annotated

from .allocator import Heap
from .buffer import Buffer
from .subset import U8, Inline, Ptr, Struct

OK = 0
TRAPPED = 1
DEOPTED = 2
INTERRUPTED = 3
"""No entry gives this, but only `interrupts.call_long`."""

MAX_TRAP_VALUES = 32

# A trap site is: its exit status, its place, SITE_END, its message, SITE_END. In the message,
# SITE_HOLE and a kind stand for the next trap value. UTF-8 text holds neither marker. A place
# that reports leave out ends in SITE_HOLE.
SITE_HOLE = 0xFE
SITE_END = 0xFF
TEXT = 4
"""The kind of the one hole that the first two trap values fill: some bytes, and their number."""


class Context(Struct):
    """All zeros is a fresh context that keeps its output in memory."""

    trap_site: Ptr[U8]
    trap_values: Annotated[Ptr[int], Inline(MAX_TRAP_VALUES)]
    output: Annotated[Buffer, Inline()]
    heap: Annotated[Heap, Inline()]
    late_status: int
    """That of a launch whose trap is recorded, and has yet to stop its caller."""
    words: Ptr[U8]
    """The program's arguments, each followed by a zero byte."""
    words_size: int
    scheduler: object
    """That of `processes`, or null."""


Entry = Callable[[Context, Ptr[int], Ptr[int]], int]
"""An exported function: takes the slots of its arguments and results, and gives a status."""
