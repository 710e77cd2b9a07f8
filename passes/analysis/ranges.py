"""The interval of every integer, at every op that uses it.

Each sweep walks the dominator tree, and narrows values by the branches and checks above them.
Sweeps first widen the arguments of loop headers until those hold every value. A few more then
narrow them again, by what really flows in and by how often each loop can turn.

The analysis is sound but incomplete: an interval may be too wide, never too narrow.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from xdsl.dialects import cf
from xdsl.ir import Block, BlockArgument, Operation, Region, SSAValue

from ...dialects import check
from ...dialects.shortcuts import operands_of, successors_of
from ...dialects.traits import Interval
from .cfg import Dominators, edges, find_loops, is_plain_branch
from .effects import Estimator, Intervals, estimator, learn_from, ruled_out
from .intervals import join, meet, within
from .knowledge import Knowledge, Unreachable, type_range
from .recurrences import bound_recurrences

_NARROWING_SWEEPS = 4
_MAX_COPIES = 16
_CHECKS = check.CheckOp, check.AssumeOp

_Tour = list[tuple[Block, bool]]
_Results = Sequence[tuple[int, SSAValue, Interval]]


class _Step(NamedTuple):
    """All that a sweep needs of one op, looked up once."""

    op: Operation
    operands: Sequence[SSAValue]
    results: _Results
    """The integer ones, each with its index and the limits of its type."""
    estimate: Estimator | None
    """`None` if it has no such result."""
    is_exact: bool
    is_check: bool


class Ranges:
    """The analysis of one region, and of the regions in it."""

    def __init__(
        self,
        region: Region,
        returns: Mapping[str, Intervals] = {},
        known: Knowledge | None = None,
        parameters: Mapping[SSAValue, Interval] = {},
    ) -> None:
        """`returns` says what functions give, and `known` what holds around a nested region."""
        self._parameters = parameters
        self._known = known or Knowledge()
        self.results = self._known.results
        self.exact = self._known.exact
        self.operands: dict[Operation, Intervals] = {}
        """For each op that may run, its operands just before it does."""
        self.ruled_out: dict[Operation, dict[str, str]] = {}
        """For each check that may run, the failures that cannot happen."""
        self.passed: dict[Block, dict[tuple[Block, int], Intervals]] = {}
        """For each block, what each edge that may be taken passes to it."""
        self.headers: dict[Block, Intervals] = {}
        self.followed: dict[Block, Intervals] = {}
        self.seen: dict[Operation, Intervals] = {}
        self.turns: dict[Block, int] = {}
        self.dominators = Dominators(region)
        self.loops = find_loops(self.dominators)

        self._returns = returns
        self._steps = {
            block: [self._step(op) for op in block.ops] for block in self.dominators.order
        }
        self.edges = {
            block: edges(steps[-1].op) if steps and is_plain_branch(steps[-1].op) else None
            for block, steps in self._steps.items()
        }
        self._ways_in = {block: self._way_into(block) for block in self._steps}
        self._outer_tours = self._tours_of_outer_loops()
        self._widening = True
        self._unsettled = self._is_settling = False
        while self._sweep():
            pass
        self._widening = False
        for _ in range(_NARROWING_SWEEPS):
            changed = [self._narrow(block, self._sources(block)) for block in self.headers]
            changed += [self._narrow(*bounds) for bounds in bound_recurrences(self, self.loops)]
            if not any(changed):
                break
            self._sweep()

    def returned(self) -> Intervals | None:
        """What the function gives, or `None` if it never returns."""
        joined: Intervals | None = None
        for op, operands in self.operands.items():
            if op.name == "func.return":
                joined = _join_each(joined or operands, operands)
        return joined

    def _step(self, op: Operation) -> _Step:
        results = [(it.index, it, limits) for it in op.results if (limits := type_range(it))]
        is_check = isinstance(op, _CHECKS) or op.name == "heap.length"
        estimate = estimator(op, self._returns) if results else None
        is_exact = bool(results) and check.is_exact(op)
        return _Step(op, tuple(operands_of(op)), results, estimate, is_exact, is_check)

    def _sweep(self) -> bool:
        """Visit every block once. True if some loop header must still widen."""
        self.operands, self.ruled_out = {}, {}
        self._unsettled = False
        self._walk(self.dominators.tour)
        return self._unsettled

    def _tours_of_outer_loops(self) -> dict[Block, _Tour]:
        outermost = {block: loop.header for loop in self.loops for block in loop.blocks}
        tours: dict[Block, _Tour] = {}
        for visit in self.dominators.tour:
            if visit[0] in outermost:
                tours.setdefault(outermost[visit[0]], []).append(visit)
        return tours

    def _settle(self, loop: _Tour) -> None:
        """Widen a loop by itself, or each of a row of loops would take a sweep of them all."""
        outside = self.operands, self.ruled_out, self._unsettled
        self.operands, self.ruled_out = {}, {}
        self._is_settling = self._unsettled = True
        while self._unsettled:
            self._unsettled = False
            self._walk(loop)
        self.operands, self.ruled_out, self._unsettled = outside
        self._is_settling = False

    def _walk(self, tour: _Tour) -> None:
        marks: list[int] = []
        dead_below: Block | None = None
        for block, entering in tour:
            if not entering:
                self._known.forget(marks.pop())
                dead_below = None if dead_below is block else dead_below
                continue
            marks.append(self._known.mark())
            try:
                if dead_below is not None:
                    raise Unreachable
                if self._widening and not self._is_settling and block in self._outer_tours:
                    self._settle(self._outer_tours[block])
                self._visit(block)
            except Unreachable:
                dead_below = dead_below or block
                for index, target in enumerate(block.last_op.successors if block.last_op else ()):
                    self.passed.get(target, {}).pop((block, index), None)

    def _visit(self, block: Block) -> None:
        known, interval_of = self._known, self._known.of
        for argument, interval in zip(block.args, self._arguments(block), strict=True):
            if interval:
                self.results[argument] = interval
        if way_in := self._ways_in[block]:
            known.assume(*way_in)
        for op, values, results, estimate, is_exact, is_check in self._steps[block]:
            if is_check and op in self.seen:
                for operand, size in zip(values, self.seen[op], strict=True):
                    known.restrict(operand, size)
            operands = [*map(interval_of, values)]
            # This may find that the op never runs, and then neither table must have it.
            if is_check and isinstance(op, check.CheckOp) and not self._is_settling:
                self.ruled_out[op] = ruled_out(known, op, operands)
            self.operands[op] = operands
            for region in op.regions:
                inner = Ranges(region, self._returns, known)
                self.operands.update(inner.operands)
                self.ruled_out.update(inner.ruled_out)
            if estimate:
                self._define(results, estimate(known, operands), is_exact)
            if is_check:
                learn_from(known, op)
        if block.last_op is not None:
            self._leave(block, block.last_op)

    def _way_into(self, block: Block) -> tuple[SSAValue, bool] | None:
        """The condition that alone leads to the block, and its truth there."""
        source = self.dominators.only_way_into(block)
        branch = source.last_op if source else None
        if type(branch) is cf.ConditionalBranchOp:
            return operands_of(branch)[0], successors_of(branch)[0] is block
        return None

    def _define(
        self, results: _Results, estimates: Sequence[Interval | None], is_exact: bool
    ) -> None:
        for index, result, limits in results:
            estimate = estimates[index] if index < len(estimates) else None
            if estimate and index == 0 and is_exact:
                estimate = meet(estimate, limits)
                if estimate is None:
                    raise Unreachable
            if estimate and within(estimate, limits):
                self.results[result] = estimate
                self.exact.add(result)
            else:
                self.results[result] = limits
                self.exact.discard(result)

    def _inflow(self, block: Block) -> Intervals | None:
        """The join of all that is passed to the block, or `None` if nothing reaches it."""
        joined: Intervals | None = None
        for passed in self.passed.get(block, {}).values():
            joined = passed if joined is None else _join_each(joined, passed)
        return joined

    def _sources(self, header: Block) -> Intervals | None:
        """What flows into each argument, less the turns that only pass it its own old value."""
        inflow = self._inflow(header)
        return inflow and [
            size and meet(size, self._sources_of(argument) or size)
            for argument, size in zip(header.args, inflow, strict=True)
        ]

    def _sources_of(self, variable: BlockArgument) -> Interval | None:
        found: list[Interval] = []
        copies = [variable]
        for copy in copies:
            for (source, edge), passed in self.passed.get(copy.block, {}).items():
                ways, size = self.edges[source], passed[copy.index]
                if not size or not ways:
                    return None
                value = ways[edge].arguments[copy.index]
                # A copy that a branch has narrowed says more than its own sources would.
                is_copy = (
                    isinstance(value, BlockArgument)
                    and value.block in self.passed
                    and size == self.results.get(value)
                )
                if value in copies:
                    continue
                if is_copy and isinstance(value, BlockArgument) and len(copies) < _MAX_COPIES:
                    copies.append(value)
                else:
                    found.append(size)
        return reduce(join, found) if found else None

    def _arguments(self, block: Block) -> Intervals:
        if block.prev_block is None:
            return [self._parameters.get(it) or type_range(it) for it in block.args]
        inflow = self._inflow(block)
        if inflow is None:
            raise Unreachable
        if block not in self.headers:
            return inflow
        if self._widening:
            self.headers[block] = _join_each(self.headers[block], inflow)
        return self.headers[block]

    def _leave(self, block: Block, terminator: Operation) -> None:
        known, rank = self._known, self.dominators.rank
        forwarded = self.edges[block]
        for index, target in enumerate(successors_of(terminator)):
            mark = known.mark()
            try:
                if type(terminator) is cf.ConditionalBranchOp:
                    known.assume(operands_of(terminator)[0], index == 0)
            except Unreachable:
                self.passed.get(target, {}).pop((block, index), None)
            else:
                if forwarded:
                    passed = [*map(known.of, forwarded[index].arguments)]
                else:
                    passed = [type_range(argument) for argument in target.args]
                if self._widening and rank[target] <= rank[block]:
                    self._widen(target, passed)
                self.passed.setdefault(target, {})[block, index] = passed
            known.forget(mark)

    def _widen(self, header: Block, passed: Intervals) -> None:
        before = self.headers.get(header)
        widened = list(before or self._inflow(header) or passed)
        for index, (old, new) in enumerate(zip(widened, passed, strict=True)):
            if old and new and (limits := type_range(header.args[index])):
                low = old[0] if new[0] >= old[0] else 0 if new[0] >= 0 else limits[0]
                widened[index] = low, old[1] if new[1] <= old[1] else limits[1]
        self.headers[header] = widened
        self._unsettled |= widened != before

    def _narrow(self, header: Block, bounds: Intervals | None) -> bool:
        before = self.headers[header]
        self.headers[header] = [
            (old and new and meet(old, new)) or old
            for old, new in zip(before, bounds or before, strict=True)
        ]
        return self.headers[header] != before


def _join_each(first: Intervals, second: Intervals) -> Intervals:
    return [a and b and join(a, b) for a, b in zip(first, second, strict=True)]
