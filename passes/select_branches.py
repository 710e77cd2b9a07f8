"""Turns a short branch into a choice between values, where LLVM would not.

A check in an arm keeps LLVM from it, and so does an update of an array in both. And LLVM goes back
to a branch in a loop unless it is told that no processor could foresee the condition.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import arith, cf
from xdsl.dialects.builtin import ModuleOp, UnitAttr, i1
from xdsl.ir import Operation, Region, SSAValue
from xdsl.passes import ModulePass

from ..dialects import check
from ..dialects.attributes import UNPREDICTABLE
from ..dialects.builder import INTEGER_PREDICATES, Builder, predicate_of
from ..dialects.profile import MOSTLY_TAKEN, RARELY_TAKEN, WEIGHTS
from .analysis.calls import CallGraph, only_resumed
from .analysis.cfg import Dominators, Edge, edges, find_loops, receiver_of
from .editing import can_run_early, constant_of, erase, move_ops
from .simplify_cfg import simplify

_MAX_OPS = 4
_UPDATES = ("heap.push", "heap.set", "heap.vector_push", "heap.vector_set")
_LOWEST_BIT = {"arith.remsi": 2, "arith.remui": 2, "arith.andi": 1}
_ITEM_READS = ("heap.get", "heap.vector_get")
_READS = (*_ITEM_READS, "heap.load", "heap.fields")


@dataclass(frozen=True)
class SelectBranchesPass(ModulePass):
    """In loops, work out both arms of a short branch whose condition depends on the data."""

    name = "core-select-branches"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        graph = CallGraph(op)
        cold = only_resumed(op, graph)
        for name, function in graph.functions.items():
            body = function.body
            if name not in cold and body.first_block is not body.last_block and _select_all(body):
                simplify(body)


def _select_all(region: Region) -> bool:
    looping = dict.fromkeys(b for it in find_loops(Dominators(region)) for b in it.blocks)
    branches = [it.last_op for it in looping if type(it.last_op) is cf.ConditionalBranchOp]
    # A profile has better grounds.
    return sum(_select(it) for it in branches if it and WEIGHTS not in it.attributes) > 0


def _arm(edge: Edge) -> tuple[list[Operation], Edge]:
    """The ops that only this way runs, and where it then goes."""
    block, last = edge.target, edge.target.last_op
    if block.args or not block.has_one_use() or not isinstance(last, cf.BranchOp):
        return [], edge
    return list(block.ops)[:-1], edges(last)[0]


def _is_equality(test: object) -> bool:
    return isinstance(test, arith.CmpiOp) and predicate_of(test, INTEGER_PREDICATES) in ("eq", "ne")


def _orders_items(condition: SSAValue, reads: Sequence[str] = _READS) -> bool:
    test = condition.owner
    if not isinstance(test, arith.CmpiOp | arith.CmpfOp) or _is_equality(test):
        return False
    return all(isinstance(it.owner, Operation) and it.owner.name in reads for it in test.operands)


def _tests_parity(condition: SSAValue) -> bool:
    test = condition.owner
    bit = test.operands[0].owner if isinstance(test, Operation) and _is_equality(test) else None
    if not isinstance(bit, Operation) or check.plain_name(bit) not in _LOWEST_BIT:
        return False
    return constant_of(bit.operands[1]) == _LOWEST_BIT[check.plain_name(bit)]


def _is_harmless(op: Operation) -> bool:
    if isinstance(op, check.DivisionOp):
        divisor = int(constant_of(op.rhs) or 0)
        return divisor > 0 and not divisor & divisor - 1 and not op.has_flag()
    if isinstance(op, check.OverflowOp):
        return check.stops(op.overflow) and check.FALLBACK not in op.attributes
    return isinstance(op, arith.AddiOp | arith.SubiOp | arith.MuliOp) or can_run_early(op)


def _twins(arms: Sequence[list[Operation]]) -> list[Operation]:
    """The one update in each arm, if they differ only in numbers."""
    found = [[op for op in ops if op.name in _UPDATES] for ops in arms]
    if [len(it) for it in found] != [1, 1]:
        return []
    (first,), (second,) = found
    kinds = [(it.name, it.properties, it.attributes) for it in (first, second)]
    pairs = zip(first.operands, second.operands, strict=False)
    is_alike = kinds[0] == kinds[1] and all(a is b or check.is_scalar(a.type) for a, b in pairs)
    return [first, second] if is_alike else []


def _select(branch: Operation) -> bool:
    condition, ways = branch.operands[0], edges(branch)
    if _take_extreme(branch, *ways):
        return True
    if not _orders_items(condition) and not _tests_parity(condition):
        return False
    (first, onward), (second, other) = map(_arm, ways)
    if (kept := _side_that_keeps_record(condition, onward, other)) is not None:
        branch.attributes.update(RARELY_TAKEN if kept else MOSTLY_TAKEN)
        return False
    twins = _twins([first, second])
    work = [[op for op in ops if op not in twins] for ops in (first, second)]
    counted = [[op for op in ops if op.name != "arith.constant"] for ops in work]
    made = {result for op in twins for result in op.results}
    if (
        onward.target is not other.target
        or max(map(len, counted)) > _MAX_OPS
        or not all(_is_harmless(op) for ops in work for op in ops)
        or not all(
            a is b or check.is_scalar(a.type) or {a, b} <= made
            for a, b in zip(onward.arguments, other.arguments, strict=True)
        )
    ):
        return False

    for side, ops in enumerate(work):
        for op in ops:
            _run_early(op, branch, side)
    ir = Builder.ahead_of(branch)

    def either(a: SSAValue, b: SSAValue) -> SSAValue:
        marks = {UNPREDICTABLE: UnitAttr()}
        return a if a is b else ir.value(arith.SelectOp, (condition, a, b), a.type, {}, marks)

    if twins:
        kept, dropped = twins
        kept.operands = list(map(either, kept.operands, dropped.operands))
        kept.detach()
        ir.block.insert_op_before(kept, branch)
        for old, new in zip(dropped.results, kept.results, strict=True):
            old.replace_all_uses_with(new)
        erase(dropped)
    passed = [_arm(it)[1].arguments for it in ways]
    ir.branch(onward.target, list(map(either, *passed)))
    erase(branch)
    return True


def _take_extreme(branch: Operation, taken: Edge, other: Edge) -> bool:
    """If it only hands on the lesser or the greater of the integers that it compares."""
    test, pairs = branch.operands[0].owner, zip(taken.arguments, other.arguments, strict=False)
    chosen = [pair for pair in pairs if pair[0] is not pair[1]]
    if not isinstance(test, arith.CmpiOp) or taken.target is not other.target or len(chosen) != 1:
        return False
    order, compared = predicate_of(test, INTEGER_PREDICATES)[:2], tuple(test.operands)
    if order not in ("sl", "sg") or chosen[0] not in (compared, compared[::-1]):
        return False
    ir, is_least = Builder.ahead_of(branch), (order == "sl") == (chosen[0] == compared)
    extreme = ir.value(arith.MinSIOp if is_least else arith.MaxSIOp, compared)
    pairs = zip(taken.arguments, other.arguments, strict=True)
    ir.branch(taken.target, [a if a is b else extreme for a, b in pairs])
    erase(branch)
    return True


def _side_that_keeps_record(condition: SSAValue, *ways: Edge) -> int | None:
    """If the branch keeps the index of the best item so far, or takes another.

    Records soon get rare. With a select, each turn would wait for the read of the one before.
    """
    test = condition.owner
    if not _orders_items(condition, _ITEM_READS) or ways[0].target is not ways[1].target:
        return None
    assert isinstance(test, Operation)
    indexes = [it.owner.operands[-1] for it in test.operands if isinstance(it.owner, Operation)]
    for joined, *passed in zip(ways[0].target.args, *(it.arguments for it in ways), strict=True):
        receivers = {receiver_of(use) for use in joined.uses}
        for side, value in enumerate(passed):
            if value in indexes and value in receivers and passed[1 - side] in indexes:
                return side
    return None


def _run_early(op: Operation, branch: Operation, side: int) -> None:
    """A check that fails there is made again, as it was, if its arm is the one that counts."""
    op.detach()
    ir = Builder.ahead_of(branch)
    if not isinstance(op, check.OverflowOp):
        if "overflowFlags" in op.properties:
            op.properties["overflowFlags"] = arith.IntegerOverflowAttr("none")
        ir.block.insert_op_before(op, branch)
        return
    types, marks = (op.result.type, i1), {check.GUARD: UnitAttr()}
    result, failed = ir.add(type(op), op.operands, types, {"overflow": check.HANDLE}, marks).results
    op.result.replace_all_uses_with(result)
    rest, again, cold = (ir.new_block() for _ in range(3))
    move_ops(branch, rest)
    Builder(ir.block, op.location).branch_if(failed, cold, rest, attributes=RARELY_TAKEN)
    ways = (rest, again) if side else (again, rest)
    Builder(cold, op.location).branch_if(branch.operands[0], *ways)
    again.add_op(op)
    Builder(again, op.location).branch(rest)
