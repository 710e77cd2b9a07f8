"""Turns the branches of `a and b` and `a or b` into one value, of which analyses see both parts."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import arith, cf
from xdsl.dialects.builtin import ModuleOp, i1
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.passes import ModulePass

from ..dialects.builder import Builder
from .analysis.cfg import Edge, edges, is_plain_branch, regions_within, reverse_postorder
from .editing import can_run_early, constant_of, erase
from .simplify_cfg import simplify

_MAX_OPS = 16


@dataclass(frozen=True)
class MergeConditionsPass(ModulePass):
    """Work out both sides of a short-circuit `and` or `or`, where the second is small and safe.

    Only conditions that end as a value are merged. A branch on one already tells its parts.
    """

    name = "core-merge-conditions"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for region in regions_within(op):
            if any(i1 in block.arg_types for block in region.blocks if block.prev_block):
                _raise_truths(region)
                while _merge_once(region):
                    pass


def _raise_truths(region: Region) -> None:
    """A block that only passes a constant on is then empty, and can be skipped."""
    entry, *others = region.blocks
    for op in [op for block in others for op in block.ops]:
        if type(op) is arith.ConstantOp and op.result.type == i1 and entry.first_op:
            op.detach()
            entry.insert_op_before(op, entry.first_op)


def _merge_once(region: Region) -> bool:
    simplify(region)
    changed = False
    for block in reversed(reverse_postorder(region)):
        branch = block.last_op
        if type(branch) is cf.ConditionalBranchOp:
            changed |= _as_value(branch) or _absorb(branch, 0) or _absorb(branch, 1)
    return changed


def _passed_truth(edge: Edge) -> bool | None:
    is_bool = len(edge.arguments) == 1 and edge.arguments[0].type == i1
    number = constant_of(edge.arguments[0]) if is_bool else None
    return None if number is None else number != 0


def _as_value(branch: Operation) -> bool:
    """Both sides go to one block, and one of them passes it a constant."""
    ways = edges(branch)
    for side in (0, 1) if ways[0].target is ways[1].target else ():
        if (truth := _passed_truth(ways[side])) is not None:
            builder, other = Builder.ahead_of(branch), ways[1 - side]
            value = _taken(builder, branch, side if truth else 1 - side)
            if _passed_truth(other) != (not truth):
                value = builder.value(
                    arith.OrIOp if truth else arith.AndIOp, [value, *other.arguments]
                )
            builder.branch(other.target, [value])
            erase(branch)
            return True
    return False


def _absorb(branch: Operation, side: int) -> bool:
    """Do the work of the block on one side ahead of the branch, if the other passes a constant."""
    (second, _), decided = edges(branch)[side], edges(branch)[1 - side]
    onward = second.last_op
    if _passed_truth(decided) is None or second.args or not second.has_one_use():
        return False
    if onward is None or not is_plain_branch(onward) or not _is_cheap(second):
        return False
    ways = edges(onward)
    same = [
        it.target is decided.target and _passed_truth(it) == _passed_truth(decided) for it in ways
    ]
    if not (any(same) if len(ways) == 2 else ways[0].target is decided.target):
        return False

    builder = Builder.ahead_of(branch)
    for op in list(second.ops)[:-1]:
        op.detach()
        builder.block.insert_op_before(op, branch)
    condition, index = _taken(builder, branch, side), int(len(ways) == 2 and same[0])
    if len(ways) == 2:
        condition = builder.value(arith.AndIOp, [condition, _taken(builder, onward, index)])
    builder.branch_if(
        condition, ways[index].target, decided.target, ways[index].arguments, decided.arguments
    )
    erase(branch)
    erase(onward)
    assert second.parent is not None
    second.parent.detach_block(second)
    return True


def _is_cheap(block: Block) -> bool:
    *work, _ = block.ops
    return len(work) <= _MAX_OPS and all(map(can_run_early, work))


def _taken(builder: Builder, branch: Operation, side: int) -> SSAValue:
    """Whether the branch goes to this side."""
    return builder.invert(branch.operands[0]) if side else branch.operands[0]
