"""Takes the checks that could not be erased out of loops.

One test ahead of a loop shows that they cannot fail in it, and a copy without them runs. If the
test does not pass, the loop runs as it was, so a program still fails exactly where it did.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from math import inf

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.ir import Block, Operation, Region
from xdsl.passes import ModulePass

from ..dialects import check
from ..dialects.functions import functions_of
from .analysis.call_sites import loops_entered_once
from .analysis.calls import CallGraph, only_resumed
from .analysis.cfg import Dominators, Loop, find_loops, innermost, is_plain
from .analysis.extremes import LoopExtremes
from .analysis.ranges import Ranges
from .analysis.scans import scannable_reads
from .analysis.summaries import Summaries
from .editing import remove_unreachable_blocks
from .erasure import erase_failures
from .loop_guards import SHORTEST_SCAN, Test, guarded_copies, hoistable_failures, test_for

_MAX_LOOP_SIZE = 400
_FEW_TURNS = 100
"""A copy of such a loop, if the program comes to it only once, cannot repay its compilation."""
_ROUNDS = 2
"""The second is for checks whose operands are fixed only for an inner loop of a copy."""

_Plan = list[tuple[Loop, list[Test]]]


@dataclass(frozen=True)
class HoistChecksPass(ModulePass):
    """Test once, ahead of a loop, that its checks cannot fail, and run a copy without them."""

    name = "hoist-checks"

    audit: bool = False

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        cold = only_resumed(op, CallGraph(op))
        names = [name for name in functions_of(op) if name not in cold]
        for _ in range(_ROUNDS):
            functions = functions_of(op)
            for name in names:
                remove_unreachable_blocks(functions[name].body)
            graph = CallGraph(op)
            summaries, lone = Summaries(graph), cache(partial(loops_entered_once, op, graph))
            names = [it for it in names if _has_candidates(functions[it].body, graph.ops[it])]
            plans = {name: _plan(summaries.ranges(name), lone) for name in names}
            names = [it for it in names if _leaves_inner_checks(plans[it], summaries.ranges(it))]
            for planned in plans.values():
                self._version(planned)

    def _version(self, planned: _Plan) -> None:
        for (_, tests), (copies, _) in zip(planned, guarded_copies(planned), strict=True):
            for test in tests:
                copy = copies[test.op]
                assert isinstance(copy, check.CheckOp)
                erase_failures(copy, test.failures, self.audit)
            for original in copies:
                if isinstance(original, check.CheckOp):
                    original.attributes[check.FALLBACK] = UnitAttr()


def _has_candidates(region: Region, ops: list[Operation]) -> bool:
    if not (any(map(hoistable_failures, ops)) and all(map(is_plain, ops))):
        return False
    looping = {block for loop in find_loops(Dominators(region)) for block in loop.blocks}
    return any(op.parent in looping and hoistable_failures(op) for op in ops)


def _leaves_inner_checks(planned: _Plan, ranges: Ranges) -> bool:
    tested = {test.op for _, tests in planned for test in tests}
    nested = {block for loop, _ in planned for block in loop.blocks[1:]}
    inner = [block for loop in ranges.loops if loop.header in nested for block in loop.blocks]
    return any(hoistable_failures(op) and op not in tested for block in inner for op in block.ops)


def _tests(checks: list[Operation], extremes: LoopExtremes) -> list[Test]:
    return [test for op in checks if (test := test_for(op, extremes))]


def _plan(ranges: Ranges, entered_once: Callable[[], set[Block]]) -> _Plan:
    """Loops that do not overlap, outer ones by preference."""
    planned: _Plan = []
    taken: set[Block] = set()
    inner = {loop.header for loop in innermost(ranges.loops)}
    for loop in reversed(ranges.loops):
        ops = [op for block in loop.blocks for op in block.ops]
        if (
            loop.header in taken
            or len(ops) > _MAX_LOOP_SIZE
            or any(check.FALLBACK in op.attributes for op in ops)
        ):
            continue
        is_innermost = loop.header in inner
        turns = ranges.turns.get(loop.header, inf)
        if is_innermost and turns <= _FEW_TURNS and loop.header in entered_once():
            continue
        checks = [op for op in ops if op in ranges.operands and hoistable_failures(op)]
        tests = _tests(checks, LoopExtremes(loop, ranges))
        may_scan = is_innermost and turns >= SHORTEST_SCAN
        if len(tests) < len(checks) and may_scan and (reads := scannable_reads(loop)):
            with_scans = _tests(checks, LoopExtremes(loop, ranges, reads))
            tests = with_scans if len(with_scans) == len(checks) else tests
        if tests:
            planned.append((loop, tests))
            taken.update(loop.blocks)
    return planned
