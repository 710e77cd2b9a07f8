"""Keeps LLVM from unrolling loops that gain nothing by it, and would only be slow to compile.

LLVM counts a division as one instruction. It becomes several, beside which the branch is free.
The copies of an outer loop each get counters of their own, for which the registers do not last.
"""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import cf
from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ..dialects import check
from ..dialects.attributes import NEVER_UNROLL, STAY_ROLLED
from .analysis.calls import CallGraph
from .analysis.cfg import Dominators, Loop, find_loops, home_of, innermost, ops_in
from .editing import constant_of

_DIVISIONS = {kind.PLAIN for kind in check.DIVISION_OPS}
_FEW_TURNS = 16


@dataclass(frozen=True)
class MarkRolledLoopsPass(ModulePass):
    """Keep rolled each outer loop of many turns, and each innermost one that divides."""

    name = "core-mark-rolled-loops"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        graph = CallGraph(op)
        for name in graph.having("cf.br"):
            tree = Dominators(graph.functions[name].body)
            loops = find_loops(tree)
            inner = {it.header for it in innermost(loops)}
            for loop in loops:
                if loop.header not in inner and not _has_few_turns(loop, tree):
                    _mark(loop, NEVER_UNROLL)
                elif loop.header in inner and any(_divides(it, loop) for it in ops_in(loop)):
                    _mark(loop, STAY_ROLLED)


def _mark(loop: Loop, hint: str) -> None:
    for latch in (it.last_op for it in loop.latches):
        if isinstance(latch, cf.BranchOp):
            latch.attributes[hint] = UnitAttr()


def _has_few_turns(loop: Loop, tree: Dominators) -> bool:
    from .parallel.counters import counters_of, limit_of

    limit = limit_of(loop, counters_of(loop), tree)
    turns = limit.constant(loop) if limit else None
    return turns is not None and turns <= _FEW_TURNS


def _divides(op: Operation, loop: Loop) -> bool:
    """In every turn anew, and not by a shift."""
    if check.plain_name(op) not in _DIVISIONS or home_of(op.operands[0]) not in loop.blocks:
        return False
    return int(constant_of(op.operands[1]) or 0).bit_count() != 1
