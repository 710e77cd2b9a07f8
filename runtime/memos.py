"""What the calls within one pure recursion have given, so that equal calls are made once.

No result depends on what is kept. A memo is passed as an `int`, and 0 is none.
"""

from ctypes import sizeof
from typing import Annotated, cast

from . import libc
from .cleanups import Cleanup, pop, push
from .subset import U8, Inline, Ptr, Struct, address, cold, null, stack_array, static

KEYS = 4
SITES = 64
KNOWN = -1
FUTILE = -2

# Work is counted in calls.
_LEAST_WORK = 4
_FIRST_VERDICT = 1 << 11
_LEAST_GAIN = 8
"""A call that consults a memo takes about this many times as long as one that does not."""
_MOST_WORK = 1 << 40
_FIRST_BITS = 8
_MOST_BITS = 18
_LONGEST_REST = 1 << 12
_MIXER = 0x2545F4914F6CDD1D


class _Entry(Struct):
    first: int
    second: int
    third: int
    fourth: int
    height: int
    """How much deeper than the call itself its deepest call is."""
    result: int
    work: int
    """What it takes without a memo. Zero in an entry that is not in use."""


class _Memo(Struct):
    entries: Ptr[U8]
    bits: int
    stored: int
    calls: int
    saved: int
    next_verdict: int
    """Zero once the memo has been found futile."""
    least_room: int
    """Of any call within the one that is running."""
    result: int
    freeing: Annotated[Cleanup, Inline()]


class _Sites(Struct):
    """Where memos have not paid, ever more recursions go without. Threads may mix these up."""

    rest: Annotated[Ptr[int], Inline(SITES)]
    last_rest: Annotated[Ptr[int], Inline(SITES)]


_ENTRY_SIZE = sizeof(_Entry.layout())
_MEMO_SIZE = sizeof(_Memo.layout())


def _sites() -> _Sites:
    return static(_Sites)


def _memo(handle: int) -> _Memo:
    word = stack_array(int, 1)
    word[0] = handle
    return cast(Ptr[_Memo], word)[0]


def begin(site: int) -> int:
    sites = _sites()
    if sites.rest[site] > 0:
        sites.rest[site] -= 1
        return 0
    memo = cast(_Memo, _zeroed(_MEMO_SIZE))
    if memo:
        memo.next_verdict = _FIRST_VERDICT
        push(memo.freeing, _free, memo)
    return address(memo)


def end(handle: int, site: int) -> None:
    memo, sites = _memo(handle), _sites()
    rest = 0 if _pays(memo) else min(sites.last_rest[site] * 2 + 1, _LONGEST_REST)
    sites.rest[site] = rest
    sites.last_rest[site] = rest
    pop(memo.freeing)


def _free(memo: object) -> None:
    libc.free(cast(_Memo, memo).entries)
    libc.free(cast(Ptr[U8], memo))


def recall(handle: int, first: int, second: int, third: int, fourth: int, room: int) -> int:
    """`KNOWN`, `FUTILE`, or else the work so far. `room` is how much deeper calls may safely go."""
    memo = _memo(handle)
    memo.calls += 1
    if memo.calls >= memo.next_verdict:
        memo.next_verdict = memo.next_verdict * 2 if _pays(memo) else 0
        if memo.next_verdict == 0:
            return FUTILE
    if memo.entries:
        entry = _entry(memo, first, second, third, fourth)
        differs = entry.first ^ first | entry.second ^ second | entry.third ^ third
        if differs | entry.fourth ^ fourth == 0 and entry.work != 0 and entry.height <= room:
            memo.least_room = min(memo.least_room, room - entry.height)
            memo.saved = min(memo.saved + entry.work, _MOST_WORK << 20)
            memo.result = entry.result
            return KNOWN
    return memo.calls + memo.saved


def recalled(handle: int) -> int:
    return _memo(handle).result


def descend(handle: int, room: int) -> int:
    """Ahead of a call that is not known. Gives what `ascend` needs after it."""
    memo = _memo(handle)
    outer = memo.least_room
    memo.least_room = room
    return outer


def ascend(handle: int, room: int, outer: int) -> int:
    """Gives the call's height."""
    memo = _memo(handle)
    height = room - memo.least_room
    memo.least_room = min(memo.least_room, outer)
    return height


def remember(
    handle: int, first: int, second: int, third: int, fourth: int, height: int, result: int, at: int
) -> None:
    """`at` is what `recall` gave."""
    memo = _memo(handle)
    work = memo.calls + memo.saved - at
    if work < _LEAST_WORK or memo.next_verdict == 0:
        return
    memo.stored += 1
    if not memo.entries or (memo.stored >> memo.bits - 1 != 0 and memo.bits < _MOST_BITS):
        _grow(memo)
    if memo.entries:
        entry = _entry(memo, first, second, third, fourth)
        entry.first = first
        entry.second = second
        entry.third = third
        entry.fourth = fourth
        entry.height = height
        entry.result = result
        entry.work = min(work, _MOST_WORK)


def _pays(memo: _Memo) -> bool:
    return memo.saved > memo.calls * _LEAST_GAIN


def _entry(memo: _Memo, first: int, second: int, third: int, fourth: int) -> _Entry:
    mixed = (((first * _MIXER + second) * _MIXER + third) * _MIXER + fourth) * _MIXER
    mixed = (mixed ^ mixed >> 32) * _MIXER
    return cast(_Entry, memo.entries + (mixed >> 40 & (1 << memo.bits) - 1) * _ENTRY_SIZE)


def _zeroed(size: int) -> Ptr[U8]:
    start = libc.malloc(size)
    if not start:
        return null()
    libc.memset(start, 0, size)
    return start


@cold
def _grow(memo: _Memo) -> None:
    old, count = memo.entries, 1 << memo.bits
    bits = memo.bits + 2 if old else _FIRST_BITS
    entries = _zeroed(_ENTRY_SIZE << bits)
    if not entries:
        memo.next_verdict = 0
        return
    memo.entries = entries
    memo.bits = bits
    for index in range(count if old else 0):
        entry = cast(_Entry, old + index * _ENTRY_SIZE)
        if entry.work != 0:
            moved = _entry(memo, entry.first, entry.second, entry.third, entry.fourth)
            libc.memcpy(cast(Ptr[U8], moved), cast(Ptr[U8], entry), _ENTRY_SIZE)
    libc.free(old)
