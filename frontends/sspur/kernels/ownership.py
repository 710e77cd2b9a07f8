"""Which items of an array each thread may touch, judged from the formulas of its indices."""

from collections.abc import Hashable, Mapping, Sequence
from itertools import permutations
from typing import NamedTuple

from .formulas import ONE, ZERO, Formula, Spread


class Access(NamedTuple):
    kind: Hashable
    """A read, a write, or an atomic with all that must be the same for its order not to matter."""
    at: Formula
    facts: tuple[Formula, ...]
    """None of these is negative where the access happens."""


class Axis(NamedTuple):
    lid: Formula
    group: Formula
    size: Formula
    threads: Formula

    def gid(self) -> Formula:
        return self.group.times(self.size).plus(self.lid)


Loops = Mapping[Formula, tuple[Formula, Formula]]
"""The start and the end of each loop's counter."""


def _is_natural(formula: Formula) -> bool:
    return (value := formula.constant()) is not None and value >= 0


def _bounds(axis: Axis, access: Access) -> tuple[list[Formula], list[Formula]]:
    """What `lid` is at least, and what it is at most."""
    low, high = [ZERO], [axis.size.minus(ONE)]
    for fact in access.facts:
        factor, rest = fact.split(axis.lid)
        if rest.spread() < Spread.THREAD and factor.constant() in (1, -1):
            low += [ZERO.minus(rest)] if factor == ONE else []
            high += [rest] if factor != ONE else []
    return low, high


def _pinned(axis: Axis, access: Access) -> Formula | None:
    """The one value that `lid` can have, if there is only one."""
    low, high = _bounds(axis, access)
    return next((it for it in low if it in high), None)


def _without_pinned(axes: Sequence[Axis], access: Access) -> Formula:
    index = access.at
    for axis in axes:
        if (value := _pinned(axis, access)) is not None:
            factor, rest = index.split(axis.lid)
            index = factor.times(value).plus(rest)
    return index


def owner_in_slice(axes: Sequence[Axis], loops: Loops, access: Access) -> Hashable | None:
    """A key, such that the accesses with that key of two threads never meet."""
    pins = tuple(_pinned(axis, access) for axis in axes)
    for order in permutations(axes):
        inner, outer = order[0], order[-1]
        stride = access.at.split(inner.lid)[0]
        number = inner.gid()
        if outer is not inner:
            for width in _widths(inner, access):
                if access.at.split(outer.lid)[0] == width.times(stride):
                    number = outer.gid().times(width).plus(inner.gid())
                    break
            else:
                continue
        if key := _row(access.at.minus(number.times(stride)), stride, loops):
            return number, key
    if len(axes) == 1 and pins[0] is not None and pins[0].spread() == Spread.FIXED:
        stride, rest = _without_pinned(axes, access).split(axes[0].group)
        if key := _row(rest, stride, loops):
            return pins, key
    return None


def _widths(axis: Axis, access: Access) -> list[Formula]:
    """Fixed numbers that `gid` is below."""
    ends = (fact.plus(axis.gid()).plus(ONE) for fact in access.facts)
    return [axis.threads, *(end for end in ends if end.spread() == Spread.FIXED)]


def _row(rest: Formula, stride: Formula, loops: Loops) -> Hashable | None:
    """For an index `number * stride + rest`: the stride, and where the owner's row starts."""
    if stride.spread() != Spread.FIXED:
        return None
    offset, size = rest.fixed_part(), stride.constant()
    moving = rest.minus(offset)
    if moving:
        start, end = loops.get(moving, (ZERO, None))
        is_inside = end is not None and _is_natural(start) and _is_natural(stride.minus(end))
        return (stride, offset) if is_inside else None
    if not size:
        return None
    # Constants that differ by less than the stride lie in one row.
    extra = sum(factor for product, factor in offset if not product) % abs(size)
    return stride, offset.minus(Formula.number(extra))


def is_one_to_one(axes: Sequence[Axis], access: Access) -> bool:
    """Whether no two threads of a group can have the same index."""
    rest, steps = access.at, list[tuple[int, int]]()
    for axis in axes:
        factor, rest = rest.split(axis.lid)
        if _pinned(axis, access) is None:
            steps.append((abs(factor.constant() or 0), axis.size.constant() or 0))
    reach = 0
    for step, size in sorted(steps):
        if step <= reach:
            return False
        reach += step * (size - 1)
    return rest.spread() < Spread.THREAD


def never_meet(axes: Sequence[Axis], write: Access, other: Access) -> bool:
    """Whether no other thread of a group can make the second access to the item of the first."""
    own = _without_pinned(axes, other._replace(at=write.at))
    if own == _without_pinned(axes, other) and is_one_to_one(axes, write._replace(facts=())):
        return True
    pins = [[_pinned(axis, access) for axis in axes] for access in (write, other)]
    if None not in pins[0] and pins[0] == pins[1]:
        return True
    (first, first_ends), (second, second_ends) = (_extent(axes, it) for it in (write, other))
    return any(
        _is_natural(low.minus(high).minus(ONE))
        for lows, highs in ((first, second_ends), (second, first_ends))
        for low in lows
        for high in highs
    ) or _interleave(axes, write, other)


def _extent(axes: Sequence[Axis], access: Access) -> tuple[list[Formula], list[Formula]]:
    """What the index is at least in any thread of the group, and what it is at most."""
    lows, highs = [access.at], [access.at]
    for axis in axes:
        factor = access.at.split(axis.lid)[0]
        if (step := factor.constant()) is None:
            return [], []
        low, high = _bounds(axis, access)[:: 1 if step >= 0 else -1]
        lows, highs = (
            [factor.times(bound).plus(it.split(axis.lid)[1]) for it in found for bound in bounds]
            for found, bounds in ((lows, low), (highs, high))
        )
    return (lows, highs) if lows[0].spread() < Spread.THREAD else ([], [])


def _interleave(axes: Sequence[Axis], write: Access, other: Access) -> bool:
    """As `2 * lid` and `2 * lid + 1` do."""
    step, rest = write.at.split(axes[0].lid)
    size, gap = step.constant(), other.at.minus(write.at).constant()
    return bool(rest.spread() < Spread.THREAD and size and gap and gap % size)
