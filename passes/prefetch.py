"""Finds the loops that go down a binary tree in an array, as the sifting of a heap does.

Each turn waits for its item, but the items of the next few levels lie side by side.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, UnitAttr, i1
from xdsl.ir import BlockArgument, Operation, SSAValue
from xdsl.passes import ModulePass

from ..dialects import cells, check
from .analysis.calls import CallGraph, only_resumed
from .analysis.cfg import Dominators, Loop, find_loops, home_of, incoming, innermost, ops_in
from .editing import constant_of

_READS = ("heap.get", "heap.vector_get")
_LINEAR = ("join", "arith.extui", "arith.addi", "arith.ori", "arith.muli", "arith.shli")
_MAX_DEPTH = 8


@dataclass(frozen=True)
class MarkPrefetchesPass(ModulePass):
    """Where a loop doubles an index in each turn, have a read fetch the items of later turns."""

    name = "heap-mark-prefetches"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        graph = CallGraph(op)
        cold = only_resumed(op, graph)
        for name in (it for it in graph.having(*_READS) if it not in cold):
            for loop in innermost(find_loops(Dominators(graph.functions[name].body))):
                if read := _descending_read(loop):
                    read.attributes[cells.DESCENDS] = UnitAttr()


def _descending_read(loop: Loop) -> Operation | None:
    reads = [op for op in ops_in(loop) if op.name in _READS]
    turns = [it for source, it in incoming(loop.header) or () if source.parent in loop.blocks]
    for at in loop.header.args if reads else ():
        slopes = _Slopes(at, loop)
        if all(slopes.of(passed[at.index]) == 2 for passed in turns):
            return _leftmost([op for op in reads if slopes.of(op.operands[-1])], loop)
    return None


def _leftmost(reads: Sequence[Operation], loop: Loop) -> Operation | None:
    from .parallel.indexes import formula_of, gap_between

    indexes = {op: formula_of(op.operands[-1], loop) for op in reads}
    return min(reads, key=lambda op: gap_between(indexes[op], indexes[reads[0]]) or 0, default=None)


class _Slopes:
    """How many times `at` each value is, give or take a constant."""

    def __init__(self, at: SSAValue, loop: Loop) -> None:
        self._at, self._loop = at, loop
        # A row of joins has exponentially many paths.
        self.of = cache(self._find)

    def _find(self, value: SSAValue, depth: int = 0) -> int | None:
        owner, loop = value.owner, self._loop
        if value is self._at:
            return 1
        if constant_of(value) is not None or value.type == i1:
            return 0
        if depth == _MAX_DEPTH or home_of(value) not in loop.blocks or owner is loop.header:
            return None
        if isinstance(value, BlockArgument):
            name, sources = (
                "join",
                [passed[value.index] for _, passed in incoming(value.block) or ()],
            )
        else:
            assert isinstance(owner, Operation)
            name, sources = check.plain_name(owner), list(owner.operands)
        if name == "arith.select":
            name, sources = "join", sources[1:]
        if name not in _LINEAR:
            return None
        slopes = [it for source in sources if (it := self.of(source, depth + 1)) is not None]
        if len(slopes) < len(sources):
            return None
        if name in ("join", "arith.extui"):
            return slopes[0] if len(set(slopes)) == 1 else None
        if name == "arith.muli":
            factors = [constant_of(it) for it in sources]
            return 2 * sum(slopes) if 2 in factors else None
        if name == "arith.shli":
            return 2 * slopes[0] if constant_of(sources[1]) == 1 else None
        return sum(slopes)
