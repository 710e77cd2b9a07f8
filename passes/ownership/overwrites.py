"""Lets a loop that makes each item of a new array from that of an old one update the old instead.

That is right whoever holds the old array, but saves work only if nobody does.
"""

from typing import NamedTuple

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import BlockArgument, Operation, Region, SSAValue, Use

from ...dialects import heap
from ...dialects.builder import Builder
from ..analysis.cfg import (
    Dominators,
    Loop,
    find_loops,
    home_of,
    incoming,
    ops_in,
    receiver_of,
    successors,
)
from ..editing import constant_of, erase, is_same_number, replace


class _Mapping(NamedTuple):
    entry: Use
    """By which the new array enters the loop."""
    read: heap.GetOp
    store: heap.SetOp


def overwrite_sources(region: Region) -> None:
    dominators = Dominators(region)
    loops = find_loops(dominators)
    for made in [op for it in dominators.order for op in it.ops if type(op) is heap.AllocateOp]:
        # A loop whose checks were hoisted has a copy.
        found = [_mapping(made, it, loops, dominators) for it in made.result.uses]
        if mappings := [it for it in found if it and all(found)]:
            for it in mappings:
                _overwrite(*it)
            erase(made)


def _mapping(
    made: heap.AllocateOp, entry: Use, loops: list[Loop], dominators: Dominators
) -> _Mapping | None:
    array = receiver_of(entry)
    loop = next((it for it in loops if array and it.header is array.owner), None)
    if loop is None or not isinstance(array, BlockArgument):
        return None
    ops = [op for op in ops_in(loop) if not op.successors]
    store, *others = [op for op in ops if array in op.operands] or [None]
    ways = incoming(loop.header) or ()
    turns = [passed[array.index] for op, passed in ways if op is not entry.operation]
    if others or not isinstance(store, heap.SetOp) or store.array is not array:
        return None
    if set(turns) != {store.result} or len(turns) != len(ways) - 1:
        return None
    inner = {b for it in loops if it.header in loop.blocks[1:] for b in it.blocks}
    for read in (op for op in ops if isinstance(op, heap.GetOp) and op.parent not in inner):
        if (
            read.items == made.items
            and all(is_same_number(it.length, made.length) for it in (read, store))
            and _precedes(read, store, dominators)
            and _may_be_own(read.array)
            and _is_last_use(read, loop)
            and _count_together(read.index, store.index, loop, entry.operation)
        ):
            return _Mapping(entry, read, store)
    return None


def _precedes(first: Operation, second: Operation, dominators: Dominators) -> bool:
    assert first.parent is not None and second.parent is not None
    if first.parent is second.parent:
        return first.is_before_in_block(second)
    return dominators.dominates(first.parent, second.parent)


def _may_be_own(array: SSAValue) -> bool:
    """A parameter, or a part of something else, is likely to have another holder."""
    owner = array.owner
    if isinstance(owner, Operation):
        return isinstance(owner, heap.UpdateOp) or owner.name == "func.call"
    return owner.prev_block is not None


def _is_last_use(read: heap.GetOp, loop: Loop) -> bool:
    home, later, pending = home_of(read.array), {loop.header}, [loop.header]
    while pending:
        fresh = set(successors(pending.pop())) - later - {home}
        later |= fresh
        pending += fresh
    users = [it.operation for it in read.array.uses if it.operation.parent in later]
    return home not in loop.blocks and users == [read]


def _count_together(first: SSAValue, second: SSAValue, loop: Loop, entry: Operation) -> bool:
    from ..parallel.counters import counters_of

    rising = [it.argument for it in counters_of(loop) if it.sign() == 1 == constant_of(it.step())]
    (passed,) = (passed for op, passed in incoming(loop.header) or () if op is entry)
    starts = [passed[it.index] for index in (first, second) for it in rising if it is index]
    return len(starts) == 2 and is_same_number(*starts)


def _overwrite(entry: Use, read: heap.GetOp, store: heap.SetOp) -> None:
    entry.operation.operands[entry.index] = read.array
    read.operands = store.array, read.length, store.index
    first: Operation = store
    if heap.layout(read.items).references:
        # The item's parts can then be updated in place too.
        types, items = (heap.ARRAY, *read.items), {"items": read.items}
        first = Builder.ahead_of(read).add(heap.TakeOp, read.operands, types, items)
        replace(read, first.results[1:])
        store.operands[0] = first.results[0]
    first.attributes[heap.SNUG] = UnitAttr()
