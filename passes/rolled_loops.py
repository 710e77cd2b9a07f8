"""Keeps LLVM from unrolling loops that divide, which would only be slow to compile.

LLVM counts a division as one instruction. It becomes several, beside which the branch is free.
"""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import cf
from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ..dialects import check
from ..dialects.attributes import STAY_ROLLED
from .analysis.calls import CallGraph
from .analysis.cfg import Dominators, Loop, find_loops, home_of, innermost, ops_in
from .editing import constant_of

_DIVISIONS = {kind.PLAIN for kind in check.DIVISION_OPS}


@dataclass(frozen=True)
class MarkRolledLoopsPass(ModulePass):
    """Mark each innermost loop that divides, so that it is unrolled only for a known count."""

    name = "core-mark-rolled-loops"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        graph = CallGraph(op)
        for name in graph.having(*_DIVISIONS, *(kind.name for kind in check.DIVISION_OPS)):
            for loop in innermost(find_loops(Dominators(graph.functions[name].body))):
                if any(_divides(it, loop) for it in ops_in(loop)):
                    for latch in (it.last_op for it in loop.latches):
                        if isinstance(latch, cf.BranchOp):
                            latch.attributes[STAY_ROLLED] = UnitAttr()


def _divides(op: Operation, loop: Loop) -> bool:
    """In every turn anew, and not by a shift."""
    if check.plain_name(op) not in _DIVISIONS or home_of(op.operands[0]) not in loop.blocks:
        return False
    return int(constant_of(op.operands[1]) or 0).bit_count() != 1
