"""Computes in 32 bits what is known to fit them, so that a vector holds twice as many values."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import arith
from xdsl.dialects.builtin import ModuleOp, i1, i32, i64
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ..dialects.builder import Builder
from ..dialects.traits import is_pure
from .analysis import intervals
from .analysis.cfg import Dominators, find_loops, is_plain_branch
from .analysis.ranges import Ranges
from .editing import constant_of, replace

_NARROWED = (arith.AddiOp, arith.SubiOp, arith.MuliOp, arith.CmpiOp)


@dataclass(frozen=True)
class NarrowPass(ModulePass):
    """In innermost loops that only compute, and that multiply, use `i32` where the ranges allow."""

    name = "core-narrow"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for region in [region for top in op.ops for region in top.regions]:
            loops = find_loops(Dominators(region))
            headers = {loop.header for loop in loops}
            bodies = [
                [op for block in loop.blocks for op in block.ops]
                for loop in loops
                if len(headers.intersection(loop.blocks)) == 1
            ]
            if candidates := [ops for ops in bodies if _would_gain(ops)]:
                ranges = Ranges(region)
                for inner in [inner for ops in candidates for inner in ops if _fits(inner, ranges)]:
                    _narrow(inner)


def _would_gain(ops: list[Operation]) -> bool:
    """A check or a call keeps a loop scalar, and 64-bit lanes are slow only at multiplying."""
    return all(is_pure(op) or is_plain_branch(op) for op in ops) and any(
        isinstance(op, arith.MuliOp) and all(constant_of(it) is None for it in op.operands)
        for op in ops
    )


def _fits(op: Operation, ranges: Ranges) -> bool:
    if not isinstance(op, _NARROWED) or op.operands[0].type != i64 or op not in ranges.operands:
        return False
    # Behind casts, LLVM would no longer see a counter or a sum for what it is.
    if op.results[0].type == i64 and any(
        is_plain_branch(use.operation) for use in op.results[0].uses
    ):
        return False
    sizes = [*ranges.operands[op], ranges.results.get(op.results[0])]
    return all(size and intervals.within(size, intervals.full(32)) for size in sizes)


def _narrow(op: Operation) -> None:
    """LLVM drops the casts between one narrowed op and the next."""
    builder = Builder.ahead_of(op)
    operands = [builder.value(arith.TruncIOp, [operand], i32) for operand in op.operands]
    if isinstance(op, arith.CmpiOp):
        replace(op, [builder.value(arith.CmpiOp, operands, i1, op.properties)])
    else:
        replace(op, [builder.value(arith.ExtSIOp, [builder.value(type(op), operands)], i64)])
