"""Counted objects and arrays: what the ops of the `heap` dialect become.

An array is its `Owner` and the address of its first item. One without an owner is a constant, or
is borrowed from the host, and so is never written.
"""

from typing import NamedTuple, cast

from . import libc
from .allocator import SMALL, Heap, allocate, deallocate, enlarge, spare_cell
from .layout import IS_ARRAY, IS_WATCHED, MAX_LENGTH, MAX_WORDS, ONE, WORDS_BITS
from .subset import U8, WORD, Ptr, Struct, address, cold, inline, null, outlined, stack_array
from .watching import unwatch


class Object(Struct):
    header: int


class Owner(Struct):
    """The items follow it."""

    header: int
    end: Ptr[U8]
    used: Ptr[U8]
    """The end of the items whose references it holds."""


_OWNER = 3 * WORD
_LEAST_ROOM = 5 * WORD
_FIRST_ITEMS = 4
_MOST_SLACK = 4
_MOST_WAITING = 64
_KIND = IS_ARRAY | IS_WATCHED | MAX_WORDS << WORDS_BITS
"""The bits of a header that are only its number of references, if it is a plain object."""


class Items(NamedTuple):
    """As a result, one without an owner means that there is no memory."""

    owner: Owner
    start: Ptr[U8]


@inline
def retain(held: Object) -> None:
    if held:
        held.header += ONE


@inline
def release(heap: Heap, held: Object) -> None:
    if was_last(held):
        destroy(heap, held)


@inline
def release_array(heap: Heap, owner: Object) -> None:
    if was_last(owner):
        destroy_array(heap, owner)


@outlined
def destroy_array(heap: Heap, dead: Object) -> None:
    """Most arrays are texts or numbers, and need none of what `destroy` sets up."""
    if references(dead.header) == 0:
        free(heap, dead)
    else:
        _destroy_any(heap, dead)


@inline
def was_last(held: Object) -> bool:
    """Let go of an object. True if nobody else holds it, so that it is the caller's to free."""
    if not held:
        return False
    if held.header < 2 * ONE:
        return True
    held.header -= ONE
    return False


@inline
def is_unique(held: Object) -> bool:
    return address(held) != 0 and held.header < 2 * ONE


@inline
def new_object(heap: Heap, shape: int) -> Object:
    """Its fields are still to be written. Null if there is no memory."""
    made = cast(Object, allocate(heap, object_size(shape)))
    if made:
        made.header = ONE | shape
    return made


@inline
def free_shell(heap: Heap, held: Object, shape: int) -> None:
    """Free an object but not its fields."""
    deallocate(heap, cast(Ptr[U8], held), object_size(shape))


@inline
def object_size(header: int) -> int:
    return ((header & MAX_WORDS) + 1) * WORD


@inline
def references(header: int) -> int:
    return header >> WORDS_BITS & MAX_WORDS


@outlined
def destroy(heap: Heap, dead: Object) -> None:
    """Free an object, and all that only it holds. Last field first, so that the free lists hand
    the cells out again in the order in which they were filled."""
    waiting, count = cast(Ptr[Object], stack_array(int, _MOST_WAITING)), 0
    while True:
        header = dead.header
        kind = header & _KIND
        if kind == 2 << WORDS_BITS and count < _MOST_WAITING:
            first, second = cast(Ptr[Object], dead)[1], cast(Ptr[Object], dead)[2]
            free_shell(heap, dead, header)
            if was_last(first):
                waiting[count] = first
                count += 1
            if was_last(second):
                dead = second
                continue
        elif kind == 1 << WORDS_BITS:
            first = cast(Ptr[Object], dead)[1]
            free_shell(heap, dead, header)
            if was_last(first):
                dead = first
                continue
        elif kind == 0:
            free_shell(heap, dead, header)
        elif header & (IS_ARRAY | IS_WATCHED) == 0 and count + references(header) <= _MOST_WAITING:
            for index in range(references(header)):
                child = cast(Ptr[Object], dead)[1 + index]
                if was_last(child):
                    waiting[count] = child
                    count += 1
            free_shell(heap, dead, header)
        elif references(header) == 0:
            free(heap, dead)
        else:
            _destroy_any(heap, dead)
        if count == 0:
            return
        count -= 1
        dead = waiting[count]


@outlined
def _destroy_any(heap: Heap, dead: Object) -> None:
    """Those that wait are chained through their own first references, so no depth of nesting
    needs a stack."""
    waiting = _set_aside(heap, dead, null())
    while waiting:
        current = waiting
        item, end = held_by(current)
        waiting, item[0] = item[0], null()
        width, step = references(current.header), current.header & MAX_WORDS
        while address(item) < end:
            for index in range(width):
                if was_last(item[index]):
                    waiting = _set_aside(heap, item[index], waiting)
            item += step
        free(heap, current)


@inline
def _set_aside(heap: Heap, dead: Object, waiting: Object) -> Object:
    while True:
        first, end = held_by(dead)
        if references(dead.header) == 0 or address(first) == end:
            free(heap, dead)
            return waiting
        child = first[0]
        first[0] = waiting
        waiting = dead
        if not was_last(child):
            return waiting
        dead = child


@inline
def held_by(held: Object) -> tuple[Ptr[Object], int]:
    """Its first item, and an address before which all its items start. An object is one item."""
    words = cast(Ptr[Object], held)
    if held.header & IS_ARRAY == 0:
        return words + 1, address(words + 2)
    return words + _OWNER // WORD, address(cast(Owner, held).used)


@inline
def free(heap: Heap, dead: Object) -> None:
    if dead.header & IS_WATCHED != 0:
        unwatch(dead)
    deallocate(heap, cast(Ptr[U8], dead), size_of(dead))


@inline
def size_of(held: Object) -> int:
    if held.header & IS_ARRAY != 0:
        return address(cast(Owner, held).end) - address(held)
    return object_size(held.header)


@inline
def own(heap: Heap, items: Items, count: int, stride: int, shape: int) -> Items:
    """The same items, which nobody else holds."""
    if is_unique(cast(Object, items.owner)):
        return items
    return make_room(heap, items, count, 0, stride, shape)


@inline
def own_snugly(heap: Heap, items: Items, count: int, stride: int, shape: int) -> Items:
    """The same, with no references past their end. A small slice moves out of its owner."""
    held = cast(Object, items.owner)
    if is_unique(held) and size_of(held) > _MOST_SLACK * count * stride + SMALL:
        return _move_out(heap, items, count, stride, shape)
    return reserve(heap, items, count, 0, stride, shape)


@cold
def _move_out(heap: Heap, items: Items, count: int, stride: int, shape: int) -> Items:
    held = cast(Object, items.owner)
    retain(held)
    copy = _move(heap, items, count, 0, stride, shape)
    release(heap, held)
    return copy


@inline
def reserve(heap: Heap, items: Items, count: int, extra: int, stride: int, shape: int) -> Items:
    """The same items, which nobody else holds, with room for more straight after them."""
    if is_unique(cast(Object, items.owner)):
        return reserve_in_own(heap, items, count, extra, stride, shape)
    return make_room(heap, items, count, extra, stride, shape)


@inline
def reserve_in_own(
    heap: Heap, items: Items, count: int, extra: int, stride: int, shape: int
) -> Items:
    owner, start = items
    if (
        address(owner) != 0
        and extra >= 0
        and extra <= MAX_LENGTH
        and (count + extra) * stride <= address(owner.end) - address(start)
        and (references(shape) == 0 or address(owner.used) == address(start + count * stride))
    ):
        return items
    return make_room(heap, items, count, extra, stride, shape)


@cold
def make_room(heap: Heap, items: Items, count: int, extra: int, stride: int, shape: int) -> Items:
    """Most calls make a small, new array, which needs no saving of registers."""
    is_little = extra >= 0 and extra <= SMALL
    if is_little and not items.owner and count == 0:
        room = _first_room(extra * stride, extra, stride)
        cell = spare_cell(heap, _total(room))
        if cell:
            return _owning(cell, room, 0, shape)
    elif is_little and references(shape) == 0 and not is_unique(cast(Object, items.owner)):
        return _copy_plain(heap, items, count, extra, stride)
    return _move(heap, items, count, extra, stride, shape)


@outlined
def _copy_plain(heap: Heap, items: Items, count: int, extra: int, stride: int) -> Items:
    """For items without references, which someone else goes on holding."""
    size = count * stride
    room = _first_room(size + extra * stride, extra, stride)
    copy = _owning(allocate(heap, _total(room)), room, size, 0)
    if copy.owner:
        was_last(cast(Object, items.owner))
        libc.memcpy(copy.start, items.start, size)
    return copy


@inline
def _first_room(needed: int, extra: int, stride: int) -> int:
    """The first push is seldom the last."""
    return max(max(needed, _LEAST_ROOM), _FIRST_ITEMS * stride if extra == 1 else 0)


@outlined
def _move(heap: Heap, items: Items, count: int, extra: int, stride: int, shape: int) -> Items:
    owner, start = items
    if extra < 0 or extra > MAX_LENGTH - count:
        return Items(null(), null())
    size, needed = count * stride, (count + extra) * stride
    can_move = False
    if is_unique(cast(Object, owner)):
        if references(shape) != 0 and address(owner.used) != address(start + size):
            _release_items(heap, start + size, address(owner.used) - address(start + size), shape)
            owner.used = start + size
        if needed <= address(owner.end) - address(start):
            return items
        needed = max(needed, 2 * size)
        can_move = address(start) == address(owner) + _OWNER
        if can_move and size > SMALL:
            return _owning(enlarge(heap, cast(Ptr[U8], owner), _total(needed)), needed, size, shape)
    needed = _first_room(needed, extra, stride)
    copy = _owning(allocate(heap, _total(needed)), needed, size, shape)
    if copy.owner and can_move:
        libc.memcpy(copy.start, start, size)
        free(heap, cast(Object, owner))
    elif copy.owner and size != 0:
        _copy_items(copy.start, start, size, shape)
    if copy.owner and not can_move:
        release(heap, cast(Object, owner))
    return copy


@inline
def _total(room: int) -> int:
    return _OWNER + room + WORD - 1 & -WORD


@inline
def _owning(memory: Ptr[U8], room: int, size: int, shape: int) -> Items:
    owner = cast(Owner, memory)
    if owner:
        owner.header = ONE | IS_ARRAY | shape
        owner.end = memory + _total(room)
        owner.used = memory + (_OWNER + size)
    return Items(owner, memory + _OWNER)


@inline
def _copy_items(target: Ptr[U8], source: Ptr[U8], size: int, shape: int) -> None:
    libc.memcpy(target, source, size)
    if references(shape) != 0:
        _retain_items(target, size, shape)


@outlined
def _retain_items(start: Ptr[U8], size: int, shape: int) -> None:
    for offset in range(0, size, (shape & MAX_WORDS) * WORD):
        for index in range(references(shape)):
            retain(cast(Ptr[Object], start + offset)[index])


@outlined
def _release_items(heap: Heap, start: Ptr[U8], size: int, shape: int) -> None:
    for offset in range(0, size, (shape & MAX_WORDS) * WORD):
        for index in range(references(shape)):
            release(heap, cast(Ptr[Object], start + offset)[index])


@inline
def magnitude(first: Ptr[int], count: int, step: int) -> int:
    bits = 0
    for index in range(count):
        bits |= first[index * step] ^ first[index * step] >> 63
    return bits


# What follows works on items for which `reserve` has made room.


@inline
def resize(items: Items, count: int, stride: int, shape: int) -> None:
    if references(shape) != 0:
        items.owner.used = items.start + count * stride


@inline
def clear(items: Items, count: int, stride: int, shape: int) -> None:
    """Make it this many items, whose references are null."""
    if references(shape) != 0:
        libc.memset(items.start, 0, count * stride)
    resize(items, count, stride, shape)


@inline
def append(items: Items, count: int, source: Ptr[U8], extra: int, stride: int, shape: int) -> None:
    _copy_items(items.start + count * stride, source, extra * stride, shape)
    resize(items, count + extra, stride, shape)


@inline
def open_gap(items: Items, count: int, index: int, stride: int, shape: int) -> None:
    gap = items.start + index * stride
    libc.memmove(gap + stride, gap, (count - index) * stride)
    resize(items, count + 1, stride, shape)


@inline
def close_gap(items: Items, count: int, index: int, stride: int, shape: int) -> None:
    gap = items.start + index * stride
    if index != count - 1:
        libc.memmove(gap, gap + stride, (count - index - 1) * stride)
    resize(items, count - 1, stride, shape)
