"""Memory for one call: free lists of small cells, on blocks from the C library.

Ctrl-C can stop a program's own code anywhere, so what changes the chain of blocks is never inlined.
"""

from collections.abc import Callable
from ctypes import sizeof
from typing import Annotated, cast

from . import files, libc
from .buffer import Buffer, attach, close, write
from .containers import container_limit
from .subset import (
    U8,
    WORD,
    Inline,
    Ptr,
    Struct,
    address,
    cold,
    data,
    inline,
    leading_zeros,
    null,
    outlined,
    stack,
    stack_array,
)
from .values import write_int

SMALL = 32 * WORD

_STREAK = 8
"""So many new cells of one size in a row are taken to be the first of a batch."""
_BATCH = 2048
_CACHE_LINE = 64
"""A batch starts on one, so that a cell of 32 or 64 bytes is fetched in one piece."""
_FIRST_CHUNK = 1 << 14
_LARGEST_CHUNK = 1 << 20
_MEDIUM = 1 << 22
"""Freed blocks up to this size are kept, or the C library would give their pages back each time."""
_MOST_SPARE = 1 << 24
_CLASSES = 4 * _MEDIUM.bit_length()
_HUGE = 1 << 22
"""From this size on, large pages spare a block most faults and misses in the TLB."""
_ASK_FOR_LIMIT_AT = 1 << 20


class Block(Struct):
    """What stands ahead of all memory from the C library, so that it can be freed at once."""

    next: object
    previous: object
    size: int
    next_spare: object


_BLOCK = 4 * WORD


class Heap(Struct):
    """All zeros is an empty heap."""

    blocks: Block
    free_cells: Annotated[Ptr[object], Inline(SMALL // WORD + 1)]
    """For each size in words, a chain of cells."""
    largest_cell: int
    """`SMALL` once the heap is in use, or if it is being debugged, -1."""
    uncut: Ptr[U8]
    uncut_size: int
    last_cut: int
    streak: int
    """How many cells of that size have been cut in a row."""
    size: int
    limit: int
    spares: Ptr[Block]
    """For each class of size, a chain of blocks that are not in use. They count as free."""
    spare_size: int
    region: object
    """The last chunk of the one that is being built, or null."""
    region_free: Ptr[U8]
    region_end: int
    outside: object
    """What the heap's objects have elsewhere, such as on a GPU, or null."""
    free_outside: Callable[[object], None]
    lab: object
    """The circuits that are being recorded, or null."""
    close_lab: Callable[[object], None]
    scheduler: object
    """That of the processes which end with this heap, or null."""
    dismiss: Callable[[object], None]
    first: object
    """While a later process runs in this heap, where that of the first lies. Or null."""
    file: int
    """One more than the descriptor of the file that is open, or 0."""
    # The rest is for `cycles`.
    tracked: Annotated[Ptr[object], Inline(1)]
    new_tracked: int
    allowance: int
    size_alive: int
    size_after_collection: int


_HEAP_SIZE = sizeof(Heap.layout())


@inline
def allocate(heap: Heap, size: int) -> Ptr[U8]:
    """`size` is a whole number of words. Null if there is no memory."""
    cell = spare_cell(heap, size)
    return cell if cell else _allocate_slowly(heap, size)


@inline
def spare_cell(heap: Heap, size: int) -> Ptr[U8]:
    """Null if there is none at hand."""
    if size > SMALL:
        return null()
    cell = cast(Ptr[object], heap.free_cells[size >> 3])
    if cell:
        heap.free_cells[size >> 3] = cell[0]
    return cast(Ptr[U8], cell)


@inline
def deallocate(heap: Heap, start: Ptr[U8], size: int) -> None:
    if size <= heap.largest_cell:
        cast(Ptr[object], start)[0] = heap.free_cells[size >> 3]
        heap.free_cells[size >> 3] = start
    else:
        _free_block(heap, start)


@outlined
def enlarge(heap: Heap, start: Ptr[U8], size: int) -> Ptr[U8]:
    """For what is larger than `SMALL`. The C library can move pages in place of bytes."""
    old = cast(Block, start + -_BLOCK)
    if size <= _MEDIUM and heap.largest_cell > 0:
        moved = _allocate_slowly(heap, size)
        if moved:
            libc.memcpy(moved, start, min(old.size, size))
            _free_block(heap, start)
        return moved
    if not _may_take(heap, size - old.size):
        return null()
    _unlink(heap, old)
    new = cast(Block, libc.realloc(cast(Ptr[U8], old), _BLOCK + size))
    if not new:
        _link(heap, old, old.size)
        return null()
    return _link(heap, new, size)


@outlined
def hand_over(source: Heap, target: Heap, start: Ptr[U8]) -> bool:
    """For what is larger than `SMALL`. False if the target may not grow."""
    block = cast(Block, start + -_BLOCK)
    if not _may_take(target, block.size):
        return False
    _unlink(source, block)
    _link(target, block, block.size)
    return True


@inline
def heap_at(heap_address: int) -> Heap:
    """That which `host.heap` gives."""
    word = stack_array(int, 1)
    word[0] = heap_address
    return cast(Ptr[Heap], word)[0]


@outlined
def exchange(one: Heap, other: Heap) -> None:
    held = stack(Heap)
    libc.memcpy(cast(Ptr[U8], held), cast(Ptr[U8], one), _HEAP_SIZE)
    libc.memcpy(cast(Ptr[U8], one), cast(Ptr[U8], other), _HEAP_SIZE)
    libc.memcpy(cast(Ptr[U8], other), cast(Ptr[U8], held), _HEAP_SIZE)


def free_all(heap: Heap) -> None:
    """Drop all that is in the heap, and leave it as new."""
    _free_outside(heap)
    if heap.blocks:
        _free_blocks(heap)
    libc.memset(cast(Ptr[U8], heap), 0, _HEAP_SIZE)


@outlined
def _free_blocks(heap: Heap) -> None:
    while heap.blocks:
        block = heap.blocks
        heap.blocks = cast(Block, block.next)
        libc.free(cast(Ptr[U8], block))


def finish(heap: Heap) -> None:
    """After a call that has returned, and so should have dropped all its objects."""
    _free_outside(heap)
    if heap.largest_cell < 0 or (heap.largest_cell == 0 and _is_debugged()):
        count = 0
        block = heap.blocks
        while block:
            count += 1
            block = cast(Block, block.next)
        errors = stack(Buffer)
        attach(errors, libc.STDERR)
        write(errors, b"live objects: ")
        write_int(errors, count)
        write(errors, b"\n")
        close(errors)
    free_all(heap)


def _free_outside(heap: Heap) -> None:
    if address(heap.scheduler) != 0:
        heap.dismiss(heap.scheduler)
    if address(heap.outside) != 0:
        heap.free_outside(heap)
    if address(heap.lab) != 0:
        heap.close_lab(heap)
    if heap.file != 0:
        files.close(heap.file - 1)
        heap.file = 0


def _is_debugged() -> bool:
    return address(libc.getenv(data(b"NEWEL_DEBUG_HEAP\0"))) != 0


@cold
def _allocate_slowly(heap: Heap, size: int) -> Ptr[U8]:
    if heap.largest_cell == 0:
        heap.largest_cell = -1 if _is_debugged() else SMALL
    if size > _MEDIUM or heap.largest_cell < 0:
        return _new_block(heap, size)
    if size > SMALL:
        return _medium_block(heap, size)
    if heap.uncut_size < _BATCH + _CACHE_LINE:
        chunk_size = min(max(heap.size, _FIRST_CHUNK), _LARGEST_CHUNK)
        chunk = _new_block(heap, chunk_size)
        if not chunk:
            return null()
        heap.uncut, heap.uncut_size = chunk, chunk_size
    heap.streak = heap.streak + 1 if size == heap.last_cut else 0
    heap.last_cut = size
    if heap.streak < _STREAK:
        # The parts of one thing, which are made together and read together, then lie together.
        return _cut(heap, size)
    _cut(heap, -address(heap.uncut) & _CACHE_LINE - 1)
    offset = _BATCH // size * size
    first = _cut(heap, offset)
    while offset > size:
        offset -= size
        deallocate(heap, first + offset, size)
    return first


@inline
def _cut(heap: Heap, size: int) -> Ptr[U8]:
    first = heap.uncut
    heap.uncut += size
    heap.uncut_size -= size
    return first


@inline
def _class_of(size: int) -> tuple[int, int]:
    """Its number and its largest size. There are four to each doubling."""
    shift = 61 - leading_zeros(size - 1)
    quarters = (size - 1 >> shift) + 1
    return shift * 4 + quarters, quarters << shift


def _medium_block(heap: Heap, size: int) -> Ptr[U8]:
    kind, rounded = _class_of(size)
    if not heap.spares or not heap.spares[kind]:
        return _new_block(heap, rounded)
    if not _may_take(heap, rounded):
        return null()
    block = heap.spares[kind]
    heap.spares[kind] = cast(Block, block.next_spare)
    heap.spare_size -= rounded
    heap.size += rounded
    return cast(Ptr[U8], block) + _BLOCK


def _keep_as_spare(heap: Heap, block: Block) -> bool:
    if heap.largest_cell < 0 or block.size > _MEDIUM or heap.spare_size >= _MOST_SPARE:
        return False
    if not heap.spares:
        heap.spares = cast(Ptr[Block], _new_block(heap, _CLASSES * WORD))
        if not heap.spares:
            return False
        libc.memset(cast(Ptr[U8], heap.spares), 0, _CLASSES * WORD)
    kind, _ = _class_of(block.size)
    block.next_spare = heap.spares[kind]
    heap.spares[kind] = block
    heap.spare_size += block.size
    heap.size -= block.size
    return True


@outlined
def _new_block(heap: Heap, size: int) -> Ptr[U8]:
    if not _may_take(heap, size):
        return null()
    block = cast(Block, libc.malloc(_BLOCK + size))
    if not block:
        return null()
    return _link(heap, block, size)


def _may_take(heap: Heap, size: int) -> bool:
    """Linux promises more memory than it has, and then kills whoever uses it."""
    if heap.size + size < _ASK_FOR_LIMIT_AT:
        return True
    if heap.limit == 0:
        heap.limit = limit(1)
    return heap.size + size <= heap.limit


@cold
def limit(cost: int) -> int:
    """Of a heap that takes `cost` bytes of memory for each of its own."""
    stated = libc.getenv(data(b"NEWEL_HEAP_MB\0"))
    if stated and libc.atoll(stated) > 0:
        return min(libc.atoll(stated), 1 << 40) << 20
    machine = libc.sysconf(libc.PHYSICAL_PAGES) * libc.sysconf(libc.PAGE_SIZE)
    return min(machine, container_limit()) // 8 * 7 // cost


def _link(heap: Heap, block: Block, size: int) -> Ptr[U8]:
    block.size = size
    block.previous = null()
    block.next = heap.blocks
    if heap.blocks:
        heap.blocks.previous = block
    heap.blocks = block
    heap.size += size
    if size >= _HUGE:
        # From the page's start: advice on a part would split the mapping, and slow `realloc`.
        lead = address(block) & libc.sysconf(libc.PAGE_SIZE) - 1
        libc.madvise(cast(Ptr[U8], block) + -lead, lead + _BLOCK + size, libc.PREFER_HUGE_PAGES)
    return cast(Ptr[U8], block) + _BLOCK


def _unlink(heap: Heap, block: Block) -> None:
    if block.next:
        cast(Block, block.next).previous = block.previous
    if block.previous:
        cast(Block, block.previous).next = block.next
    else:
        heap.blocks = cast(Block, block.next)
    heap.size -= block.size


@cold
def _free_block(heap: Heap, start: Ptr[U8]) -> None:
    block = cast(Block, start + -_BLOCK)
    if not _keep_as_spare(heap, block):
        _unlink(heap, block)
        libc.free(cast(Ptr[U8], block))
