"""Lets the value that a turn waits for enter its `min` or `max` last.

In a row of dynamic programming each item needs the one before it. The rest of the choice can be
made while that item is still being worked out.
"""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, i1, i64
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass

from ..dialects import check
from ..dialects.builder import Builder
from ..dialects.profile import RARELY_TAKEN
from .analysis.calls import CallGraph, left_alone
from .analysis.cfg import Dominators, Loop, find_loops, incoming, innermost, ops_in, receiver_of
from .editing import constant_of, erase, move_ops, split_after
from .parallel.counters import counters_of
from .parallel.indexes import formula_of, gap_between

CHOICES = ("arith.minsi", "arith.maxsi")
_SHIFTS = {"arith.addi": check.AddOp, "arith.subi": check.SubOp}
_READS, _STORES = ("heap.get", "heap.vector_get"), ("heap.set", "heap.vector_set")
_MAX_SIZE = 500
"""Ops in a loop. The work on one grows with the square of that."""


@dataclass(frozen=True)
class ShortenChainsPass(ModulePass):
    """In an innermost loop, regroup nested `min` or `max` around what the last turn has made."""

    name = "core-shorten-chains"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        graph = CallGraph(op)
        skipped = left_alone(op, graph)
        for name in (it for it in graph.having(*CHOICES) if it not in skipped):
            for loop in innermost(find_loops(Dominators(graph.functions[name].body))):
                ops = ops_in(loop)
                choices = [it for it in ops if it.name in CHOICES]
                if choices[1:] and len(ops) <= _MAX_SIZE:
                    late = _late_values(loop)
                    for choice in choices:
                        _regroup(choice, late)


def _late_values(loop: Loop) -> set[SSAValue]:
    """Those that wait for a result of the turn before."""
    counters, ops = counters_of(loop), ops_in(loop)
    turns = [passed for source, passed in incoming(loop.header) or () if source in ops]
    late: set[SSAValue] = set()
    for carried in {*loop.header.args} - {it.argument for it in counters}:
        derived = _derived_from(carried, loop)
        if check.is_scalar(carried.type) and any(it[carried.index] in derived for it in turns):
            late |= derived
    steps = {(constant_of(it.step()) or 0) * it.sign() for it in counters} & {1, -1}
    stores = [(it.operands[0], _index_of(it)) for it in ops if it.name in _STORES]
    for read in (it for it in ops if it.name in _READS and it.results):
        index = formula_of(read.operands[-1], loop)
        gaps = (
            gap_between(formula_of(stored, loop), index)
            for array, stored in stores
            if array is read.operands[0]
        )
        if not steps.isdisjoint(gaps):
            late |= _derived_from(read.results[0], loop)
    return late


def _index_of(store: Operation) -> SSAValue:
    return store.operands[2 if store.name == "heap.set" else 1]


def _derived_from(value: SSAValue, loop: Loop) -> set[SSAValue]:
    """Within one turn, and not by way of memory."""
    inside, found, pending = set(loop.blocks), {value}, [value]
    while pending:
        for use in pending.pop().uses:
            if use.operation.parent in inside and use.operation.name not in _STORES:
                received = receiver_of(use)
                joined = [received] if received and received.owner is not loop.header else []
                made = {*use.operation.results, *joined} - found
                found |= made
                pending += made
    return found


def _late_first(op: Operation, late: set[SSAValue]) -> tuple[SSAValue, SSAValue] | None:
    """Its two operands, if just one of them is late."""
    left, right = op.operands
    if (left in late) == (right in late):
        return None
    return (left, right) if left in late else (right, left)


def _private_op(value: SSAValue) -> Operation | None:
    return value.owner if isinstance(value.owner, Operation) and value.has_one_use() else None


def _regroup(outer: Operation, late: set[SSAValue]) -> None:
    """`min(min(late, a), b)` becomes `min(late, min(a, b))`."""
    if not (pair := _late_first(outer, late)) or not (inner := _private_op(pair[0])):
        return
    if check.plain_name(inner) in _SHIFTS and pair[0] is inner.results[0]:
        inner = _distribute(inner, outer.name, late)
    if inner and inner.name == outer.name and (parts := _late_first(inner, late)):
        ir, kind = Builder.ahead_of(outer), type(outer)
        outer.operands = parts[0], ir.value(kind, (parts[1], pair[1]))
        erase(inner)


def _distribute(shift: Operation, choice: str, late: set[SSAValue]) -> Operation | None:
    """`min(late, a) + c` becomes `min(late + c, a + c)`, which this gives.

    If either sum overflows, the two ops run as they were written.
    """
    name, pair = check.plain_name(shift), _late_first(shift, late)
    if not pair or (name == "arith.subi" and pair[0] is not shift.operands[0]):
        return None
    inner = _private_op(pair[0])
    parts = _late_first(inner, late) if inner and inner.name == choice else None
    if not inner or not parts or pair[0].type != i64:
        return None
    assert shift.parent is not None
    ir = Builder(shift.parent, shift.location)
    rest, joined = split_after(shift), ir.new_block(i64, *shift.result_types)
    as_written = ir.new_block()
    for op in (inner, shift):
        op.detach()
        as_written.add_op(op)
    Builder(as_written, shift.location).branch(joined, [shift.results[0], *shift.results])

    sums: list[SSAValue] = []
    for part in parts:
        handled = {"overflow": check.HANDLE}
        total, failed = ir.add(_SHIFTS[name], (part, pair[1]), (i64, i1), handled).results
        sums.append(total)
        ir.branch_if(failed, as_written, onward := ir.new_block(), attributes=RARELY_TAKEN)
        ir.block = onward
    ir.branch(joined, [*sums, *(ir.constant(0, i1) for _ in shift.results[1:])])

    ir.block = joined
    regrouped = ir.add(type(inner), joined.args[:2], [i64])
    for old, new in zip(rest.args, (*regrouped.results, *joined.args[2:]), strict=True):
        old.replace_all_uses_with(new)
    move_ops(rest.first_op, joined)
    assert rest.parent is not None
    rest.parent.detach_block(rest)
    late.update((joined.args[0], *regrouped.results))
    return regrouped
