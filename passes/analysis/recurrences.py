"""Bounds on a loop's variables from the number of times that it can turn.

Intervals alone see `sum += x` grow for ever. But if a counter limits the loop to `n` turns, the
sum moves at most `n` steps from where it began.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple, Protocol

from xdsl.dialects import arith
from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from ...dialects import check
from ...dialects.traits import Interval, integer_width
from . import intervals
from .cfg import Loop, edges, is_plain_branch

_MAX_SCALING_TURNS = 128
"""A variable that at least doubles each turn has left every type after this many."""
_SHRINKING = {"arith.divsi": 2, "arith.divui": 2, "arith.shrsi": 1, "arith.shrui": 1}
"""The least right operand with which each op at least halves its left one."""


class Facts(Protocol):
    """What the range analysis knows so far."""

    operands: dict[Operation, list[Interval | None]]
    passed: dict[Block, dict[tuple[Block, int], list[Interval | None]]]
    headers: dict[Block, list[Interval | None]]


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
    """For each loop with a counter, bounds on the arguments of its header."""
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
        starts = [_hull(column) for column in zip(*entering, strict=True)]
        steps = _steps_per_turn(facts, loop, by_header, drift)
        limits = [
            _turn_limit(step, start, reach)
            for step, start, reach in zip(steps, starts, facts.headers[header], strict=True)
            if step and start and reach
        ]
        limits += [_halving_limit(facts, loop, argument) for argument in header.args]
        turns = min((limit for limit in limits if limit is not None), default=None)
        if turns is None:
            continue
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


def _halving_limit(facts: Facts, loop: Loop, variable: BlockArgument) -> int | None:
    """The same, if every turn divides this variable by 2 or more while it is positive."""
    most = 0
    for source, edge in (it for it in facts.passed[loop.header] if it[0] in loop.latches):
        branch = source.last_op
        op = (
            edges(branch)[edge].arguments[variable.index].owner
            if branch and is_plain_branch(branch)
            else None
        )
        if not isinstance(op, Operation) or op not in facts.operands or len(op.results) != 1:
            return None
        least = _SHRINKING.get(check.plain_name(op))
        value, by = facts.operands[op] if least else (None, None)
        if not (least and value and by and op.operands[0] is variable):
            return None
        # A shift by the width or more goes round again.
        if (
            value[0] < 1
            or by[0] < least
            or (least == 1 and by[1] >= (integer_width(variable.type) or 0))
        ):
            return None
        factor = 1 << by[0] if least == 1 else by[0]
        most = max(most, next(turns for turns in count(1) if factor**turns > value[1]))
    return most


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
        branches = [(source.last_op, edge) for source, edge in sources]
        return _join(
            [
                derived.get(edges(branch)[edge].arguments[index], {})
                if branch and is_plain_branch(branch)
                else {}
                for branch, edge in branches
            ]
        )

    for block in loop.blocks:
        if block is not loop.header:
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
            if op in facts.operands and any(derived.get(it) for it in op.operands):
                operands = [derived.get(operand, {}) for operand in op.operands]
                if steps := _derive(op, operands, facts.operands[op]):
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
    name = op.PLAIN if isinstance(op, check.OverflowOp) else op.name
    if name not in ("arith.addi", "arith.subi", "arith.muli"):
        return {}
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
