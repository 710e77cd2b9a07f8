"""Launches on a GPU. A buffer is copied there once, and back only when the host reads it."""

from typing import Annotated, cast

from ..support.devices import CUDA_LIBRARY
from . import cuda_driver, libc
from .allocator import Heap
from .context import SITE_END, SITE_HOLE, TRAPPED, Context
from .cuda_driver import NO_DEVICE, NO_DRIVER
from .device_traps import MAX_VALUES, Record
from .heap import Object, Owner, is_unique, release, retain
from .subset import U8, WORD, Inline, Ptr, Struct, address, data, null, stack
from .values import INT

# What each word of a kernel's arguments is. A buffer is its owner, and then its first item.
PLAIN = 0
READ = 1
CHANGED = 2

NO_DRIVER_MESSAGE = f"cannot use a GPU: NVIDIA's driver, {CUDA_LIBRARY}, is not installed"
NO_DEVICE_MESSAGE = "cannot use a GPU: NVIDIA's driver finds none"
FAILED_MESSAGE = "cannot use a GPU: NVIDIA's driver reports error "

_NO_DRIVER = bytes([1, SITE_END, *NO_DRIVER_MESSAGE.encode(), SITE_END])
_NO_DEVICE = bytes([1, SITE_END, *NO_DEVICE_MESSAGE.encode(), SITE_END])
_NO_ROOM = bytes([1, SITE_END, *b"cannot use a GPU: out of memory", SITE_END])
_FAILED = bytes([1, SITE_END, *FAILED_MESSAGE.encode(), SITE_HOLE, INT, SITE_END])
_INVALID_VALUE = 1
_OUT_OF_MEMORY = 2
_MAX_GROUPS = 2**31 - 1
_RECORD_SIZE = (5 + MAX_VALUES) * WORD


class Program(Struct):
    module: Annotated[Ptr[int], Inline()]


class Copy(Struct):
    """An array's copy on the device, which need not have been made yet."""

    next: object
    owner: Owner
    """A buffer is held until nobody else holds it. An array that is lent has none here."""
    start: Ptr[U8]
    size: int
    device: Annotated[Ptr[int], Inline()]
    is_there: int
    is_newer: int
    credit: int
    """The nanoseconds that having it there would have saved."""


_COPY_SIZE = 8 * WORD


def launch(
    context: Context,
    program: Program,
    code: Ptr[U8],
    sites: Ptr[U8],
    name: Ptr[U8],
    words: Ptr[int],
    kinds: bytes,
    groups: int,
    size: int,
) -> None:
    """Without `sites` the kernel cannot trap, and the host goes on at once."""
    if context.late_status != 0 or groups <= 0:
        return
    record = stack(Record)
    status = cuda_driver.connect(program.module, code)
    if status == 0 and groups > _MAX_GROUPS:
        status = _INVALID_VALUE
    if status == 0:
        status = _run(
            context.heap, program, name, words, kinds, groups, size, record if sites else null()
        )
    if status != 0:
        _fail(context, status)
    elif record.rank[0] != 0:
        context.late_status = TRAPPED
        context.trap_site = sites + record.site
        for index in range(MAX_VALUES):
            context.trap_values[index] = record.values[index]


def _run(
    heap: Heap,
    program: Program,
    name: Ptr[U8],
    words: Ptr[int],
    kinds: bytes,
    groups: int,
    size: int,
    record: Record,
) -> int:
    """With a record it waits for the kernel. That is all zeros until there is a trap."""
    drop_unused(heap)
    # The record's copy is listed under an address that no array has.
    traps = copy_of(heap, cast(Ptr[U8], heap))
    if record and not traps:
        traps = _new_copy(heap, null(), cast(Ptr[U8], heap), _RECORD_SIZE)
    parameters = cast(Ptr[object], libc.malloc((len(kinds) + 1) * WORD))
    if not parameters or (record and not traps):
        libc.free(cast(Ptr[U8], parameters))
        return _OUT_OF_MEMORY
    status = _upload(traps, record) if record else 0
    parameters[0] = traps.device if record else words
    for index in range(len(kinds)):
        parameters[index + 1] = words + index
        if status == 0 and kinds[index] != PLAIN:
            status = _pass_buffer(heap, words + index, kinds[index] == CHANGED)
    if status == 0:
        status = cuda_driver.run(program.module[0], name, groups, size, parameters)
    libc.free(cast(Ptr[U8], parameters))
    if status == 0 and record:
        status = cuda_driver.download(record, traps.device[0], _RECORD_SIZE)
    return status


def _pass_buffer(heap: Heap, words: Ptr[int], is_changed: bool) -> int:
    """Put its size and the address of its copy in the place of its own words."""
    copy = copy_for(heap, words)
    if not copy:
        return _OUT_OF_MEMORY if words[0] != 0 else _INVALID_VALUE
    status = _upload(copy, copy.start)
    copy.is_newer |= int(is_changed and status == 0)
    words[0] = copy.size
    words[1] = copy.device[0]
    return status


def copy_for(heap: Heap, words: Ptr[int]) -> Copy:
    """Of an array that is lent, or of a buffer."""
    owner, start = cast(Ptr[Owner], words)[0], cast(Ptr[Ptr[U8]], words)[1]
    copy = copy_of(heap, start)
    if copy or not owner:
        return copy
    return _new_copy(heap, owner, start, address(owner.end) - address(start))


def copy_of(heap: Heap, start: Ptr[U8]) -> Copy:
    copy = cast(Copy, heap.outside)
    while copy and address(copy.start) != address(start):
        copy = cast(Copy, copy.next)
    return copy


def _new_copy(heap: Heap, owner: Owner, start: Ptr[U8], size: int) -> Copy:
    copy = cast(Copy, libc.malloc(_COPY_SIZE))
    if copy:
        libc.memset(cast(Ptr[U8], copy), 0, _COPY_SIZE)
        retain(cast(Object, owner))
        copy.next = heap.outside
        copy.owner = owner
        copy.start = start
        copy.size = size
        heap.outside = copy
        heap.free_outside = _free_copies
    return copy


def _upload(copy: Copy, start: object) -> int:
    if copy.size == 0:
        return 0
    status = 0 if copy.device[0] != 0 else cuda_driver.allocate(copy.device, copy.size)
    if status == 0 and copy.is_there == 0:
        status = cuda_driver.upload(copy.device[0], start, copy.size)
        copy.is_there = int(status == 0)
    return status


def lend(context: Context, owner: Owner, start: Ptr[U8], size: int, is_unset: bool) -> None:
    """An empty array may come with any length, and a slice starts where its whole does."""
    size = max(min(size, address(owner.end) - address(start)) if owner else size, 0)
    copy = copy_of(context.heap, start)
    if copy and copy.size >= size:
        return
    forget(context, start)
    copy = _new_copy(context.heap, null(), start, size if start else 0)
    if copy:
        copy.is_there = int(is_unset)
    else:
        _fail(context, _OUT_OF_MEMORY)


def forget(context: Context, start: Ptr[U8]) -> None:
    copy = copy_of(context.heap, start)
    if copy:
        _drop(context.heap, copy)


def fetch(context: Context, start: Ptr[U8], to_change: bool) -> bool:
    copy = copy_of(context.heap, start)
    if not copy:
        return True
    if copy.is_newer != 0 and copy.size != 0:
        status = cuda_driver.download(copy.start, copy.device[0], copy.size)
        if status != 0:
            _fail(context, status)
            return False
    copy.is_newer = 0
    if to_change and copy.is_there != 0:
        copy.is_there = 0
        copy.credit = 0
    return True


def _fail(context: Context, status: int) -> None:
    context.late_status = TRAPPED
    if status == NO_DRIVER:
        context.trap_site = data(_NO_DRIVER)
    elif status == NO_DEVICE:
        context.trap_site = data(_NO_DEVICE)
    else:
        context.trap_site = data(_NO_ROOM) if status == _OUT_OF_MEMORY else data(_FAILED)
    context.trap_values[0] = status


def _drop(heap: Heap, copy: Copy) -> None:
    previous = cast(Copy, heap.outside)
    if address(previous) == address(copy):
        heap.outside = copy.next
    else:
        while address(previous.next) != address(copy):
            previous = cast(Copy, previous.next)
        previous.next = copy.next
    if copy.device[0] != 0:
        cuda_driver.free(copy.device[0])
    release(heap, cast(Object, copy.owner))
    libc.free(cast(Ptr[U8], copy))


def drop_unused(heap: Heap) -> None:
    copy = cast(Copy, heap.outside)
    while copy:
        following = cast(Copy, copy.next)
        if is_unique(cast(Object, copy.owner)):
            _drop(heap, copy)
        copy = following


def _free_copies(given: object) -> None:
    heap = cast(Heap, given)
    while address(heap.outside) != 0:
        _drop(heap, cast(Copy, heap.outside))
