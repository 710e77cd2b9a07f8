"""The interval of every integer, at every op that uses it.

Each sweep walks the dominator tree, and narrows values by the branches and checks above them.
Sweeps first widen the arguments of loop headers until those hold every value. A few more then
narrow them again, by what really flows in and by how often each loop can turn.

The analysis is sound but incomplete: an interval may be too wide, never too narrow.
"""

from collections.abc import Sequence

from xdsl.dialects import arith, cf
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.traits import IsolatedFromAbove

from ...dialects import check
from ...dialects.builder import INTEGER_PREDICATES, predicate_of
from ...dialects.traits import Interval, RangeInterface, has_trait, integer_width
from ...interpreter.scalars import number_of
from . import intervals
from .cfg import Dominators, edges, find_loops, is_plain_branch
from .intervals import FALSE, TRUE, full, join, meet, within
from .recurrences import bound_recurrences

_NARROWING_SWEEPS = 4
_MAX_CONDITION_PARTS = 16

Intervals = list[Interval | None]
"""One entry for each of some values; `None` for those that are not integers."""


class _Unreachable(Exception):
    """The facts contradict each other, so control never gets here."""


def type_range(value: SSAValue) -> Interval | None:
    width = integer_width(value.type)
    return full(width) if width else None


class Ranges:
    """The analysis of one region, and of the regions in it that see its values."""

    def __init__(self, region: Region, outer: "Ranges | None" = None) -> None:
        self.operands: dict[Operation, Intervals] = {}
        """For each op that may run, its operands just before it does."""
        self.results: dict[SSAValue, Interval] = {}
        self.passed: dict[Block, dict[tuple[Block, int], Intervals]] = {}
        """For each block, what each edge that may be taken passes to it."""
        self.headers: dict[Block, Intervals] = {}

        self._outer = outer
        self._narrowed: dict[SSAValue, Interval] = {}
        self._undo: list[tuple[SSAValue, Interval | None]] = []
        self._dominators = Dominators(region)
        self._widening = True
        self._unsettled = False
        while self._sweep():
            pass
        self._widening = False
        loops = find_loops(self._dominators)
        for _ in range(_NARROWING_SWEEPS):
            changed = [self._narrow(block, self._inflow(block)) for block in self.headers]
            changed += [self._narrow(*bounds) for bounds in bound_recurrences(self, loops)]
            if not any(changed):
                break
            self._sweep()

    def of(self, value: SSAValue) -> Interval | None:
        """The value's interval at the place that the sweep has reached."""
        known = self._narrowed.get(value) or self.results.get(value)
        if known is None and self._outer is not None:
            return self._outer.of(value)
        return known or type_range(value)

    def _sweep(self) -> bool:
        """Visit every block once. True if some loop header must still widen."""
        self.operands = {}
        self._unsettled = False
        marks: list[int] = []
        dead_below: Block | None = None
        for block, entering in self._dominators.tour:
            if not entering:
                self._forget(marks.pop())
                dead_below = None if dead_below is block else dead_below
                continue
            marks.append(len(self._undo))
            try:
                if dead_below is not None:
                    raise _Unreachable
                self._visit(block)
            except _Unreachable:
                dead_below = dead_below or block
                for index, target in enumerate(block.last_op.successors if block.last_op else ()):
                    self.passed.get(target, {}).pop((block, index), None)
        return self._unsettled

    def _visit(self, block: Block) -> None:
        for argument, interval in zip(block.args, self._arguments(block), strict=True):
            if interval:
                self.results[argument] = interval
        predecessors = self._dominators.predecessors[block]
        if len(predecessors) == 1 and block.prev_block is not None:
            branch = predecessors[0].last_op
            if isinstance(branch, cf.ConditionalBranchOp):
                self._assume(branch.operands[0], branch.successors[0] is block)
        for op in block.ops:
            operands = self.operands[op] = [self.of(operand) for operand in op.operands]
            if op.regions:
                self._visit_regions(op)
            self._define(op, operands)
            if isinstance(op, check.CheckOp | check.AssumeOp):
                self._learn_from(op, operands)
        if block.last_op is not None:
            self._leave(block, block.last_op)

    def _visit_regions(self, op: Operation) -> None:
        isolated = has_trait(type(op), IsolatedFromAbove)
        for region in op.regions:
            inner = Ranges(region, None if isolated else self)
            self.operands.update(inner.operands)
            self.results.update(inner.results)

    def _inflow(self, block: Block) -> Intervals | None:
        """The join of all that is passed to the block, or `None` if nothing reaches it."""
        joined: Intervals | None = None
        for passed in self.passed.get(block, {}).values():
            joined = _join_each(joined or passed, passed)
        return joined

    def _arguments(self, block: Block) -> Intervals:
        if block.prev_block is None:
            return [type_range(argument) for argument in block.args]
        inflow = self._inflow(block)
        if inflow is None:
            raise _Unreachable
        if block not in self.headers:
            return inflow
        if self._widening:
            self.headers[block] = _join_each(self.headers[block], inflow)
        return self.headers[block]

    def _leave(self, block: Block, terminator: Operation) -> None:
        plain = is_plain_branch(terminator)
        for index, target in enumerate(terminator.successors):
            mark = len(self._undo)
            try:
                if isinstance(terminator, cf.ConditionalBranchOp):
                    self._assume(terminator.operands[0], index == 0)
            except _Unreachable:
                self.passed.get(target, {}).pop((block, index), None)
            else:
                values = edges(terminator)[index].arguments if plain else target.args
                passed = [self.of(it) if plain else type_range(it) for it in values]
                if self._widening and self._dominators.rank[target] <= self._dominators.rank[block]:
                    self._widen(target, passed)
                self.passed.setdefault(target, {})[block, index] = passed
            self._forget(mark)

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

    def _define(self, op: Operation, operands: Intervals) -> None:
        estimates = _estimate(op, operands)
        for index, result in enumerate(op.results):
            if limits := type_range(result):
                estimate = estimates[index] if index < len(estimates) else None
                if estimate and index == 0 and check.is_exact(op):
                    estimate = meet(estimate, limits)
                    if estimate is None:
                        raise _Unreachable
                self.results[result] = estimate if estimate and within(estimate, limits) else limits

    def _learn_from(self, op: Operation, operands: Intervals) -> None:
        """Narrow values by the fact that a check has not stopped the program."""
        match op, operands:
            case check.AssumeOp(), _:
                self._assume(op.operands[0], True)
            case check.RequireOp(), _ if check.stops(op.failure):
                self._assume(op.operands[0], True)
            case check.DivisionOp(), [_, (_, _) as divisor] if check.stops(op.zero):
                self._restrict(op.operands[1], intervals.without(divisor, 0))
            case check.BoundsOp(), [(low, high), (_, length)] if check.stops(op.failure):
                self._restrict(op.operands[0], meet((low, high), (0, length - 1)))
                self._restrict(op.operands[1], (max(low, 0) + 1, length))
            case check.DepthOp(), [(low, high)]:
                self._restrict(op.operands[0], meet((low, high), (low, op.limit.value.data - 1)))
            case _:
                pass

    def _assume(self, condition: SSAValue, truth: bool) -> None:
        pending = [(condition, truth)]
        for _ in range(_MAX_CONDITION_PARTS):
            if not pending:
                return
            condition, truth = pending.pop()
            self._restrict(condition, TRUE if truth else FALSE)
            op = condition.owner
            if isinstance(op, arith.CmpiOp):
                left, right = op.operands
                predicate = predicate_of(op, INTEGER_PREDICATES)
                if (a := self.of(left)) and (b := self.of(right)):
                    sides = intervals.given(
                        predicate if truth else intervals.OPPOSITE[predicate], a, b
                    )
                    self._restrict(left, sides and sides[0])
                    self._restrict(right, sides and sides[1])
            elif isinstance(op, arith.AndIOp if truth else arith.OrIOp):
                pending += [(operand, truth) for operand in op.operands]
            elif isinstance(op, arith.XOrIOp) and self.of(op.operands[1]) == TRUE:
                pending.append((op.operands[0], not truth))

    def _restrict(self, value: SSAValue, interval: Interval | None) -> None:
        known = self.of(value)
        narrowed = known and interval and meet(known, interval)
        if not narrowed:
            raise _Unreachable
        self._undo.append((value, self._narrowed.get(value)))
        self._narrowed[value] = narrowed

    def _forget(self, mark: int) -> None:
        while len(self._undo) > mark:
            value, earlier = self._undo.pop()
            if earlier is None:
                del self._narrowed[value]
            else:
                self._narrowed[value] = earlier


def _join_each(first: Intervals, second: Intervals) -> Intervals:
    return [a and b and join(a, b) for a, b in zip(first, second, strict=True)]


def _estimate(op: Operation, operands: Intervals) -> Sequence[Interval | None]:
    """The intervals of the op's first results, before they wrap."""
    if isinstance(op, arith.ConstantOp):
        value = number_of(op.properties["value"])
        return [(value, value)] if isinstance(value, int) else []
    if isinstance(op, RangeInterface):
        return op.result_ranges(operands)
    known = [interval for interval in operands if interval]
    if not op.results or not known or len(known) != len(operands):
        return []
    if isinstance(op, arith.CmpiOp):
        predicate = predicate_of(op, INTEGER_PREDICATES)
        can_hold = intervals.given(predicate, *known) is not None
        can_fail = intervals.given(intervals.OPPOSITE[predicate], *known) is not None
        return [(-1, 0) if can_hold == can_fail else TRUE if can_hold else FALSE]
    if isinstance(op, check.DepthOp):
        return [(known[0][0] + 1, max(min(known[0][1] + 1, op.limit.value.data), known[0][0] + 1))]
    if isinstance(op, check.DivisionOp) and op.zero is not None and not check.stops(op.zero):
        known[1] = join(known[1], (1, 1))
    name = op.PLAIN if isinstance(op, check.ArithmeticOp) else op.name
    return [intervals.exact_result(name, known, integer_width(op.operands[0].type) or 0)]
