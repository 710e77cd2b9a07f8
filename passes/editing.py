"""Edits that several passes make."""

from collections.abc import Iterable, Sequence

from xdsl.dialects import arith
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.traits import is_speculatable

from ..dialects.builder import Builder
from ..dialects.traits import is_pure
from ..interpreter.scalars import Number, number_of
from .analysis.cfg import Edge, edges, reverse_postorder


def constant_of(value: SSAValue) -> Number | None:
    op = value.owner
    return number_of(op.properties["value"]) if type(op) is arith.ConstantOp else None


def can_run_early(op: Operation) -> bool:
    """Whether the op is harmless where the branches above it would not have led to it."""
    # xDSL calls `arith.remsi` speculatable, and a promise not to wrap holds only in its place.
    is_guarded = "div" in op.name.removesuffix("divf") or "rem" in op.name or _has_promise(op)
    return is_pure(op) and is_speculatable(op) and not is_guarded


def _has_promise(op: Operation) -> bool:
    flags = op.properties.get("overflowFlags")
    return isinstance(flags, arith.IntegerOverflowAttr) and bool(flags.data)


def erase(op: Operation) -> None:
    """Remove an op, whose results may be used only by what is removed with it."""
    op.detach()
    op.drop_all_references()


def replace(op: Operation, values: Sequence[SSAValue]) -> None:
    for result, value in zip(op.results, values, strict=True):
        result.replace_all_uses_with(value)
    erase(op)


def rebranch(branch: Operation, new_edges: Sequence[Edge]) -> None:
    """Replace a plain branch by one along other edges."""
    builder = Builder.ahead_of(branch)
    if len(new_edges) == 1:
        builder.branch(*new_edges[0])
    else:
        taken, other = new_edges
        sides = taken.target, other.target, taken.arguments, other.arguments
        builder.branch_if(branch.operands[0], *sides, attributes=branch.attributes)
    erase(branch)


def remove_arguments(doomed: Iterable[SSAValue]) -> None:
    """Remove block arguments that plain branches feed and that nothing else needs."""
    doomed = dict.fromkeys(doomed)
    blocks = dict.fromkeys(owner for it in doomed if isinstance(owner := it.owner, Block))
    for branch in dict.fromkeys(use.operation for block in blocks for use in block.uses):
        kept = [
            Edge(
                target,
                [new for new, old in zip(passed, target.args, strict=True) if old not in doomed],
            )
            for target, passed in edges(branch)
        ]
        rebranch(branch, kept)
    for block in blocks:
        for argument in reversed(block.args):
            if argument in doomed:
                block.erase_arg(argument, safe_erase=False)


def remove_unreachable_blocks(region: Region) -> list[Block]:
    """Gives the blocks that remain, in reverse postorder."""
    order = reverse_postorder(region)
    reached = set(order)
    for block in [block for block in region.blocks if block not in reached]:
        region.detach_block(block)
        block.drop_all_references()
    return order


def move_ops(first: Operation | None, target: Block) -> None:
    """Move an op, and all that follow it in its block, to the end of another block."""
    while first is not None:
        following = first.next_op
        first.detach()
        target.add_op(first)
        first = following


def split_after(op: Operation) -> Block:
    """Move what follows `op` to a new block, whose arguments replace the op's results."""
    rest = Builder.ahead_of(op).new_block(*op.result_types)
    move_ops(op.next_op, rest)
    for result, argument in zip(op.results, rest.args, strict=True):
        result.replace_all_uses_with(argument)
    return rest


def is_same_number(first: SSAValue, second: SSAValue) -> bool:
    """Not every tier has merged equal constants."""
    number = constant_of(first)
    return first is second or (number is not None and number == constant_of(second))
