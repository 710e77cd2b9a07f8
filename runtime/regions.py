"""Objects that lie one after another in chunks, and are freed only with those.

A chunk is an object whose one reference is the chunk before it, so releasing the last frees all.
"""

from typing import cast

from .allocator import SMALL, Heap
from .heap import Object, new_object, object_size
from .layout import MAX_WORDS, ONE, WORDS_BITS
from .subset import U8, WORD, Ptr, address, cold, inline, null

_LEAD = 2 * WORD
"""A chunk's header and its reference."""
_LARGEST = (MAX_WORDS + 1) * WORD


@inline
def place_object(heap: Heap, shape: int) -> Object:
    """As `new_object`, for one that fits the first chunk."""
    start, size = heap.region_free, object_size(shape)
    if address(start) + size > heap.region_end:
        start = _add_chunk(heap)
        if not start:
            return null()
    heap.region_free = start + size
    cast(Object, start).header = ONE | shape
    return cast(Object, start)


@inline
def close_region(heap: Heap) -> Object:
    last = cast(Object, heap.region)
    heap.region = null()
    heap.region_end = 0
    return last


@cold
def _add_chunk(heap: Heap) -> Ptr[U8]:
    before = cast(Object, heap.region)
    size = min(4 * object_size(before.header), _LARGEST) if before else SMALL
    chunk = new_object(heap, 1 << WORDS_BITS | size // WORD - 1)
    if not chunk:
        return null()
    cast(Ptr[Object], chunk)[1] = before
    heap.region = chunk
    heap.region_end = address(chunk) + size
    return cast(Ptr[U8], chunk) + _LEAD
