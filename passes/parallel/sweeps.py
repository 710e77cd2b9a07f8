"""Lets a loop that stores one item after another take whole blocks of turns in lanes.

A block stores nothing until all its turns have succeeded. The turns of any other run as written.
"""

from collections.abc import Sequence

from xdsl.dialects import arith, func
from xdsl.dialects.builtin import FunctionType, i1, i64
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dialects import cells, check, heap, par
from ...dialects.attributes import symbol_reference
from ...dialects.builder import Builder, integer_attr
from ...dialects.functions import entry_block
from ...runtime.pacing import LANES
from ..analysis.cfg import (
    Dominators,
    Edge,
    Loop,
    edges,
    home_of,
    incoming,
    is_plain_branch,
    ops_in,
    ops_within,
    successors,
)
from ..analysis.ranges import Ranges
from ..cells.vectors import store_array
from ..editing import constant_of, erase, rebranch, remove_arguments, replace
from .counters import Limit, counters_of, limit_of, turns_left
from .indexes import formula_of, gap_between, value_of
from .lanes import Variance, can_sweep
from .pauses import Pause, updates_of, ways_onward
from .plans import Cut, Planner, time_of
from .terms import Term, make_harmless
from .vectors import take_array, thaw

_MAX_TIME = 64
"""In simple ops. A longer turn is left to `par.ahead`, which has threads too."""
_LEAST_TURNS = 32
_LATER_WAIT = 32
"""In turns, after a block that could not be taken."""
_MAX_CARRIED = 3


_Store = heap.SetOp | cells.VectorSetOp


def sweep_of(loop: Loop, dominators: Dominators, planner: Planner) -> tuple[Cut, Limit] | None:
    """For an innermost loop that updates one array or vector, and otherwise carries integers."""
    counters, ops = counters_of(loop), ops_in(loop)
    stores = [op for op in ops if isinstance(op, _Store)]
    rest = [op for op in ops if not is_plain_branch(op) and op not in stores]
    swept = _swept_by(loop, stores)
    if (
        swept is None
        or len({*loop.header.args, swept}) > len(counters) + _MAX_CARRIED
        or any(it.type != i64 for it in loop.header.args if it is not swept)
        or len({op.items for op in stores}) != 1
        or stores[0].items.data not in par.SWEPT_ITEMS
        or len(ways_onward(loop)) != 1
        or sum(map(time_of, ops)) > _MAX_TIME
        or any(isinstance(op, func.CallOp) or check.FALLBACK in op.attributes for op in rest)
        or not all(map(planner.can_run_ahead, rest))
        or (swept.type == heap.OBJECT and any(map(_loads_array, rest)))
    ):
        return None
    limit = limit_of(loop, counters, dominators)
    if not limit or (limit.constant(loop) or _LEAST_TURNS) < _LEAST_TURNS:
        return None
    # LLVM has vectors of its own for a loop that cannot fail or stop, and whose turns do not meet.
    exits = [to for block in loop.blocks for to in successors(block) if to not in loop.blocks]
    if (
        len(exits) == 1
        and not any(isinstance(op, check.CheckOp) for op in rest)
        and all(op.index is stores[0].index for op in _reads_of(swept, loop))
        and stores[0].parent
        and all(dominators.dominates(stores[0].parent, it) for it in loop.latches)
    ):
        return None
    ahead = {block: list(block.ops)[:-1] for block in loop.blocks}
    return Cut(loop, counters, [], ahead, set(loop.blocks)), limit


def _swept_by(loop: Loop, stores: Sequence[_Store]) -> SSAValue | None:
    """The array that the loop carries, or the vector from outside it that it stores to."""
    found: set[SSAValue] = {it for it in loop.header.args if it.type == heap.ARRAY}
    if all(isinstance(op, heap.SetOp) for op in stores):
        return found.pop() if len(found) == 1 else None
    vector, *others = found | {op.operands[0] for op in stores}
    return None if others or home_of(vector) in loop.blocks else vector


def _loads_array(op: Operation) -> bool:
    return isinstance(op, heap.LoadOp) and heap.ARRAY in op.result_types


def _reads_of(swept: SSAValue, loop: Loop) -> list[heap.GetOp | cells.VectorGetOp]:
    reads = (op for op in ops_in(loop) if isinstance(op, heap.GetOp | cells.VectorGetOp))
    return [op for op in reads if op.operands[0] is swept]


def sweep_array(function: func.FuncOp, cut: Cut, limit: Limit, ranges: Ranges, scans: bool) -> None:
    """Unless the loop does not suit lanes. Only with `scans` may a turn need the one before."""
    loop, updates = cut.loop, updates_of(cut)
    stores = [op for op in ops_in(loop) if isinstance(op, _Store)]
    first, swept = stores[0], _swept_by(loop, stores)
    sizes = [op.length if isinstance(op, heap.SetOp) else op.vector for op in stores]
    index, *others = {formula_of(op.index, loop) for op in stores}
    length, *other_lengths = {formula_of(it, loop) for it in sizes}
    if others or other_lengths or index is None or length is None or swept is None:
        return

    is_vector = isinstance(first, cells.VectorSetOp)
    # A vector's array is not loaded until the loop pauses.
    array = Block(arg_types=[heap.ARRAY]).args[0] if is_vector else swept
    given = [updates.pop(array)] if array in updates else []
    term = Term(function, cut, ways_onward(loop), [*given, *updates.values()], ranges)
    term.move_last(*updates, array)
    reads = {op: term.copy_of(op.results[0]) for op in _reads_of(swept, loop)}
    thawed = thaw(term.function, term.copy_of(array)) if is_vector else {}
    if thawed is None or not (store := _only_updates(term.function)):
        return erase(term.function)
    variance = Variance(term.function.body, map(term.copy_of, updates))
    step = variance.stride(store.index, store.parent) or 0
    behind = {
        thawed.get(copy, copy): step * (gap_between(index, formula_of(op.index, loop)) or 0)
        for op, copy in reads.items()
    }
    latest = [it for it, turns in behind.items() if turns == 1]
    _give_item(term.function, first.values[0].type)
    make_harmless(term.function, {})
    if (
        abs(step) != 1
        or any(1 < it < LANES for it in behind.values())
        or ((latest or updates) and not scans)
        or (latest and not _carry_item(term.function, latest))
        or not can_sweep(term.function)
    ):
        return erase(term.function)
    fixed = [it.argument for it in cut.counters] + term.captured[: -1 - len(updates)]
    term.state([ranges.results.get(it) for it in fixed])

    # To borrow a vector's array costs too much for a short loop.
    pause = Pause(cut, 1, term.function.location, limit if is_vector else None, _LEAST_TURNS)
    ir, state, items = pause.ir, pause.state, {"items": first.items}
    extent = take_array(ir, first) if is_vector else (state[array], value_of(length, ir, state))
    start, count = value_of(index, ir, state), turns_left(ir, limit, list(state.values()))
    carried = [state[it] for it in updates]
    if latest:
        # The turn that has just ended has stored it.
        before = ir.value(arith.SubiOp, (start, ir.constant(step)))
        carried.append(ir.value(heap.GetOp, (*extent, before), i64, items))
    operands = *extent, start, count, *(state.get(it, it) for it in fixed), *carried
    callee = symbol_reference(term.function.sym_name.data)
    properties = {"callee": callee, "step": integer_attr(step), **items}
    types = heap.ARRAY, i64, *(it.type for it in carried)
    updated, done, *later = ir.add(par.SweepOp, operands, types, properties).results
    changed = dict[SSAValue, SSAValue](zip(updates, later, strict=False))
    if is_vector:
        store_array(ir, first, updated)
    else:
        changed[array] = updated
    pause.resume(done, _LATER_WAIT, changed)


def _carry_item(term: func.FuncOp, reads: Sequence[SSAValue]) -> bool:
    """If every turn stores an integer, hand it to the next in the place of these reads."""
    end, entry = (
        next((it for it in ops_within(term) if isinstance(it, func.ReturnOp)), None),
        entry_block(term),
    )
    if not end or not constant_of(end.operands[0]) or end.operands[1].type != i64:
        return False
    latest = entry.insert_arg(i64, len(entry.args) - 1)
    for read in reads:
        if isinstance(read.owner, Operation) and read.owner.parent:
            replace(read.owner, [latest])
    end.operands = *end.operands, end.operands[1]
    term.function_type = FunctionType.from_lists(entry.arg_types, end.operand_types)
    return True


def _only_updates(term: func.FuncOp) -> heap.SetOp | None:
    """A store, if all stores and joins of arrays make versions of the last parameter, unread."""
    ops = ops_within(term)
    stores = [op for op in ops if isinstance(op, heap.SetOp)]
    made: dict[SSAValue, list[SSAValue]] = {op.result: [op.array] for op in stores}
    for block in list(term.body.blocks)[1:]:
        for joined in (it for it in block.args if it.type == heap.ARRAY):
            made[joined] = [passed[joined.index] for _, passed in incoming(block) or ()]
    users = [use.operation for it in made for use in it.uses]
    is_closed = (
        all(op.operands[0] in made for op in ops if isinstance(op, func.ReturnOp))
        and all(it is term.args[-1] or it in made for sources in made.values() for it in sources)
        and all(op.successors or isinstance(op, heap.SetOp | func.ReturnOp) for op in users)
    )
    return stores[0] if stores and is_closed else None


def _give_item(function: func.FuncOp, type: Attribute) -> None:
    """Make a term that updates its last parameter give whether it stores, and what, instead."""
    entry = entry_block(function)
    last = entry.args[-1]
    assert entry.last_op is not None
    ir = Builder.ahead_of(entry.last_op)
    yes = ir.constant(1, i1)
    items: dict[SSAValue, Sequence[SSAValue]] = {last: (ir.constant(0, i1), ir.constant(0, type))}
    joined = [it for block in function.body.blocks for it in block.args if it.type == heap.ARRAY]
    joined = [it for it in joined if it.block is not entry]
    for it in joined:
        items[it] = [it.block.insert_arg(part, len(it.block.args)) for part in (i1, type)]
    ops = ops_within(function)
    stores = [op for op in ops if isinstance(op, heap.SetOp)]
    items.update({op.result: (yes, *op.values) for op in stores})

    def extended(way: Edge) -> Edge:
        parts = [part for it in way.arguments for part in items.get(it, ())]
        return Edge(way.target, [*way.arguments, *parts])

    for op in ops:
        if isinstance(op, func.ReturnOp):
            op.operands = *items[op.operands[0]], *op.operands[1:]
        elif op.successors:
            rebranch(op, list(map(extended, edges(op))))
    remove_arguments(joined)
    for op in stores:
        erase(op)
    _, *carried = function.function_type.outputs
    function.function_type = FunctionType.from_lists(entry.arg_types, [i1, type, *carried])
