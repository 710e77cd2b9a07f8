"""Bounds on a loop's variables from the number of times that it can turn.

Intervals alone see `sum += x` grow for ever. But if a counter limits the loop to `n` turns, the
sum moves at most `n` steps from where it began. A short loop whose variables move in other ways,
as a factorial's or a logarithm's do, is followed turn by turn.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

from xdsl.dialects import arith, cf
from xdsl.ir import Block, Operation, SSAValue

from ...dialects import check
from ...dialects.builder import INTEGER_PREDICATES, predicate_of
from ...dialects.shortcuts import operands_of
from ...dialects.traits import Interval, integer_width
from . import intervals
from .cfg import Edge, Loop, edges, is_plain_branch
from .knowledge import type_range

_MAX_SCALING_TURNS = 128
"""A variable that at least doubles each turn has left every type after this many."""
_MAX_FOLLOWED_OPS = 60
_DERIVING = {"arith.select", "arith.addi", "arith.subi", "arith.muli"}
_DIVISIONS = ("arith.divsi", "arith.divui")
_SHIFTS = ("arith.shrsi", "arith.shrui", "arith.shli")


class Facts(Protocol):
    """What the range analysis knows so far."""

    operands: dict[Operation, list[Interval | None]]
    passed: dict[Block, dict[tuple[Block, int], list[Interval | None]]]
    edges: dict[Block, list[Edge] | None]
    """Those of each block that ends in a plain branch."""
    headers: dict[Block, list[Interval | None]]
    followed: dict[Block, list[Interval | None]]
    """For each loop that has been followed, what it began with, so that it is not done twice."""
    seen: dict[Operation, list[Interval | None]]
    """For the overflow checks in such loops, their operands in the turns that reach them."""
    turns: dict[Block, int]
    """How often a loop can go back to its header, where that is known."""


class Step(NamedTuple):
    """A value is exactly `scale * variable + offset`, with no wrapping on the way."""

    scale: int
    offset: Interval


Steps = Mapping[SSAValue, Step]
"""One value in terms of each loop variable that it derives from, as that began the turn."""

_SAME = Step(1, (0, 0))


def bound_recurrences(
    facts: Facts, loops: Sequence[Loop]
) -> Iterator[tuple[Block, list[Interval | None]]]:
    """For each loop that is seen to end, bounds on the arguments of its header."""
    drift: dict[SSAValue, Interval] = {}
    by_header = {loop.header: loop for loop in loops}
    for loop in loops:
        header = loop.header
        entering = [
            passed
            for (source, _), passed in facts.passed.get(header, {}).items()
            if source not in loop.latches
        ]
        if header not in facts.headers or not entering:
            continue
        starts = _hull_each(entering)
        steps = _steps_per_turn(facts, loop, by_header, drift)
        limits = [
            _turn_limit(step, start, reach)
            for step, start, reach in zip(steps, starts, facts.headers[header], strict=True)
            if step and start and reach
        ]
        turns = min((limit for limit in limits if limit is not None), default=None)
        if facts.followed.get(header) != starts and _is_worth_following(facts, loop, steps, turns):
            facts.followed[header] = starts
            if reach := _follow(facts, loop, starts):
                yield header, reach
        if turns is None:
            continue
        facts.turns[header] = turns
        for argument, step in zip(header.args, steps, strict=True):
            if step and step.scale == 1:
                drift[argument] = intervals.multiply(step.offset, (0, turns))
        yield (
            header,
            [
                step and start and _after(turns, step, start)
                for step, start in zip(steps, starts, strict=True)
            ],
        )


def _hull(column: Sequence[Interval | None]) -> Interval | None:
    known = [interval for interval in column if interval]
    return (min(it[0] for it in known), max(it[1] for it in known)) if known else None


def _turn_limit(step: Step, start: Interval, reach: Interval) -> int | None:
    """How often a loop can go back to its header, if this variable moves one way every time."""
    if step.scale == 1 and step.offset[0] > 0:
        return max(reach[1] - start[0], 0) // step.offset[0]
    if step.scale == 1 and step.offset[1] < 0:
        return max(start[1] - reach[0], 0) // -step.offset[1]
    return None


def _after(turns: int, step: Step, start: Interval) -> Interval | None:
    """Every value that a variable has in up to `turns` turns."""
    if step.scale == 1:
        return intervals.add(start, intervals.multiply(step.offset, (0, turns)))
    if turns > _MAX_SCALING_TURNS:
        return None
    reach = current = start
    for _ in range(turns):
        current = intervals.add(intervals.multiply(current, (step.scale, step.scale)), step.offset)
        reach = intervals.join(reach, current)
    return reach


def _steps_per_turn(
    facts: Facts, loop: Loop, by_header: Mapping[Block, Loop], drift: Mapping[SSAValue, Interval]
) -> list[Step | None]:
    """For each argument of the header, its next value in terms of itself."""
    derived: dict[SSAValue, Steps] = {it: {it: _SAME} for it in loop.header.args}

    def merge(block: Block, index: int, sources: Sequence[tuple[Block, int]]) -> Steps:
        ways = [(facts.edges[source], edge) for source, edge in sources]
        return _join(
            [derived.get(own[edge].arguments[index], {}) if own else {} for own, edge in ways]
        )

    for block in loop.blocks:
        if block.args and block is not loop.header:
            inner = by_header.get(block)
            sources = [
                it for it in facts.passed.get(block, {}) if not inner or it[0] not in inner.latches
            ]
            for index, argument in enumerate(block.args):
                if not inner:
                    derived[argument] = merge(block, index, sources)
                elif argument in drift:
                    derived[argument] = _shift(merge(block, index, sources), drift[argument])
        for op in block.ops:
            if check.plain_name(op) in _DERIVING and op in facts.operands:
                operands = [derived.get(operand, {}) for operand in operands_of(op)]
                if any(operands) and (steps := _derive(op, operands, facts.operands[op])):
                    derived[op.results[0]] = steps

    returning = [it for it in facts.passed[loop.header] if it[0] in loop.latches]
    return [
        merge(loop.header, index, returning).get(argument)
        for index, argument in enumerate(loop.header.args)
    ]


def _join(alternatives: Sequence[Steps]) -> Steps:
    joined = dict(alternatives[0]) if alternatives else {}
    for other in alternatives[1:]:
        joined = {
            variable: Step(step.scale, intervals.join(step.offset, other[variable].offset))
            for variable, step in joined.items()
            if variable in other and other[variable].scale == step.scale
        }
    return joined


def _shift(steps: Steps, by: Interval) -> Steps:
    return {key: Step(it.scale, intervals.add(it.offset, by)) for key, it in steps.items()}


def _scale(steps: Steps, by: Interval) -> Steps:
    if by[0] != by[1] or by[0] < 1:
        return {}
    return {
        key: Step(it.scale * by[0], intervals.multiply(it.offset, by)) for key, it in steps.items()
    }


def _derive(op: Operation, operands: Sequence[Steps], sizes: Sequence[Interval | None]) -> Steps:
    if isinstance(op, arith.SelectOp):
        return _join(operands[1:])
    name = check.plain_name(op)
    a, b = sizes
    width = integer_width(op.results[0].type)
    exact = a and b and width and intervals.exact_result(name, [a, b], width)
    if not (a and b and width and exact):
        return {}
    if not check.is_exact(op) and not intervals.within(exact, intervals.full(width)):
        return {}
    left, right = operands
    if name == "arith.addi":
        return {**_shift(right, a), **_shift(left, b)}
    if name == "arith.subi":
        return _shift(left, (-b[1], -b[0]))
    return {**_scale(right, a), **_scale(left, b)}


def _is_worth_following(
    facts: Facts, loop: Loop, steps: Sequence[Step | None], turns: int | None
) -> bool:
    """Whether the loop is small and short, and has a variable that nothing else has bounded."""
    ops = [op for block in loop.blocks for op in block.ops]
    if len(ops) > _MAX_FOLLOWED_OPS or any(it in facts.headers for it in loop.blocks[1:]):
        return False
    is_short = turns is not None and turns <= _MAX_SCALING_TURNS
    is_unbounded = any(
        size and limits and size[1] == limits[1] > 0 and bool(step) != is_short
        for size, limits, step in zip(
            facts.headers[loop.header], map(type_range, loop.header.args), steps, strict=True
        )
    )
    return is_unbounded and (is_short or any(_rescales(facts, op, loop) for op in ops))


def _rescales(facts: Facts, op: Operation, loop: Loop) -> bool:
    """Whether the op at least halves or doubles a variable, for the next turn."""
    name, sizes = check.plain_name(op), facts.operands.get(op)
    if name not in (*_DIVISIONS, *_SHIFTS, "arith.muli") or not sizes or not sizes[1]:
        return False
    return (
        op.operands[0].owner is loop.header
        and sizes[1][0] >= (1 if name in _SHIFTS else 2)
        and any(loop.header in use.operation.successors for use in op.results[0].uses)
    )


def _follow(
    facts: Facts, loop: Loop, starts: list[Interval | None]
) -> list[Interval | None] | None:
    """Every value of each variable, if the loop is seen to end. It may have no loop inside it."""
    states, turns = [starts], list[_Turn]()
    visits = {block: list(_visits(facts, block)) for block in loop.blocks}
    while len(turns) < _MAX_SCALING_TURNS:
        turns.append(_Turn(loop, visits, states[-1]))
        if (following := turns[-1].next_values) is None:
            for op in {op for turn in turns for op in turn.checked}:
                facts.seen[op] = _hull_each([it.checked[op] for it in turns if op in it.checked])
            return _hull_each(states)
        if following == states[-1]:
            break
        states.append(following)
    return None


def _hull_each(rows: Sequence[Sequence[Interval | None]]) -> list[Interval | None]:
    if len(rows) == 1:
        return list(rows[0])
    return [_hull(column) for column in zip(*rows, strict=True)]


class _Visit(NamedTuple):
    """What every turn needs of one op, looked up once."""

    op: Operation
    operands: Sequence[SSAValue]
    always: Sequence[Interval | None] | None
    """The operands in all turns together, if the op ever runs."""
    result: SSAValue | None
    estimate: Callable[[Any], Interval | None]
    ways_on: Sequence[tuple[int, Block, Sequence[SSAValue] | None, Sequence[Interval | None]]]


def _visits(facts: Facts, block: Block) -> Iterator[_Visit]:
    for op in block.ops:
        always, operands = facts.operands.get(op), tuple(op.operands)
        if always is not None and not operands and not op.successors:
            continue
        ways_on = [
            (index, target, edges(op)[index].arguments if is_plain_branch(op) else None, passed)
            for index, target in enumerate(op.successors)
            if (passed := facts.passed.get(target, {}).get((block, index))) is not None
        ]
        if op.results and not op.successors and always and all(always):
            yield _Visit(op, operands, always, op.results[0], _estimator(op), ways_on)
        else:
            yield _Visit(op, operands, always, None, lambda _: None, ways_on)


class _Turn:
    """The intervals of one turn, which lie within those that hold of every turn."""

    def __init__(
        self, loop: Loop, visits: Mapping[Block, list[_Visit]], variables: Sequence[Interval | None]
    ) -> None:
        self.checked: dict[Operation, list[Interval | None]] = {}
        self._sizes: dict[SSAValue, Interval | None] = {}
        self._arriving: dict[Block, list[Sequence[Interval | None]]] = {loop.header: [variables]}
        for block in loop.blocks:
            if ways := self._arriving.pop(block, None):
                self._sizes.update(zip(block.args, _hull_each(ways), strict=True))
                self._visit(visits[block])
        back = self._arriving.get(loop.header)
        self.next_values = _hull_each(back) if back else None

    def _within(
        self, values: Sequence[SSAValue], always: Sequence[Interval | None]
    ) -> list[Interval | None] | None:
        """`None` if some value cannot, in this turn, be what it always is at this place."""
        found = list(always)
        for index, value in enumerate(values):
            if (now := self._sizes.get(value)) and (size := found[index]):
                if not (size := intervals.meet(size, now)):
                    return None
                found[index] = size
        return found

    def _visit(self, visits: list[_Visit]) -> None:
        for op, values, always, result, estimate, ways_on in visits:
            if always is None or (operands := self._within(values, always)) is None:
                return
            if isinstance(op, check.OverflowOp):
                self.checked[op] = operands
            if result is not None:
                self._sizes[result] = estimate(operands)
            for index, target, arguments, passed in ways_on:
                test = self._sizes.get(values[0]) if type(op) is cf.ConditionalBranchOp else None
                if test != (intervals.TRUE if index else intervals.FALSE):
                    now = passed if arguments is None else self._within(arguments, passed)
                    if now is not None:
                        self._arriving.setdefault(target, []).append(now)


def _estimator(op: Operation) -> Callable[[list[Interval]], Interval | None]:
    """From the op's operands to its first result."""
    limits, is_exact = type_range(op.results[0]), check.is_exact(op)
    if not limits or (isinstance(op, check.DivisionOp) and not is_exact):
        return lambda _: limits
    if type(op) is arith.CmpiOp:
        return partial(_outcome, predicate_of(op, INTEGER_PREDICATES), limits)
    name, width = check.plain_name(op), integer_width(op.operands[0].type) or 0

    def estimate(sizes: list[Interval]) -> Interval:
        exact = intervals.exact_result(name, sizes, width)
        if exact and is_exact:
            return intervals.meet(exact, limits) or limits
        return exact if exact and intervals.within(exact, limits) else limits

    return estimate


def _outcome(predicate: str, either: Interval, sizes: list[Interval]) -> Interval:
    if not intervals.given(predicate, *sizes):
        return intervals.FALSE
    return either if intervals.given(intervals.OPPOSITE[predicate], *sizes) else intervals.TRUE
