"""What is known of values at one place in a function, and what a condition adds to that."""

from collections.abc import Callable
from functools import partial
from typing import Any

from xdsl.dialects import arith
from xdsl.ir import Operation, SSAValue

from ...dialects.builder import FLOAT_PREDICATES, INTEGER_PREDICATES, predicate_of
from ...dialects.traits import Interval, integer_width
from . import floats, intervals
from .bits import known_bits
from .intervals import FALSE, TRUE, full, meet
from .relations import Relations

_MAX_CONDITION_PARTS = 16
_EITHER: Interval = (-1, 0)


class Unreachable(Exception):
    """The facts contradict each other, so control never gets here."""


def type_range(value: SSAValue) -> Interval | None:
    width = integer_width(value.type)
    return full(width) if width else None


def _holds_or_is_nan(op: object) -> Operation | None:
    """In `a < b or b is NaN` and its kin, which put NaN in an order, the comparison."""
    if type(op) is not arith.OrIOp:
        return None
    test, is_nan = (operand.owner for operand in op.operands)
    if type(test) is not arith.CmpfOp or type(is_nan) is not arith.CmpfOp:
        return None
    predicates = [predicate_of(it, FLOAT_PREDICATES) for it in (test, is_nan)]
    is_order = predicates[0] in ("olt", "ole", "ogt", "oge", "oeq") and predicates[1] == "uno"
    return test if is_order and set(is_nan.operands) <= set(test.operands) else None


class Knowledge:
    """Facts that hold wherever a value exists, and over them a stack of those that hold here."""

    def __init__(self) -> None:
        self.results: dict[SSAValue, Interval] = {}
        self.exact: set[SSAValue] = set()
        """The results of arithmetic that cannot have wrapped."""
        self._narrowed: dict[SSAValue, Interval] = {}
        self._narrowed_floats: dict[SSAValue, floats.Reals] = {}
        self._holes: dict[SSAValue, frozenset[int]] = {}
        self._undo: list[Callable[[], object]] = []
        self.floats = floats.FloatBounds(self._narrowed_floats, self.of)
        self._relations = Relations(self.of, self.exact)

    def of(self, value: SSAValue) -> Interval | None:
        return self._narrowed.get(value) or self.results.get(value) or type_range(value)

    def may_be(self, value: SSAValue, number: int) -> bool:
        interval = self.of(value)
        return not interval or (
            intervals.holds(interval, number) and number not in self._holes.get(value, ())
        )

    def exclude(self, value: SSAValue, number: int) -> None:
        if (interval := self.of(value)) and self.may_be(value, number):
            self._set(self._holes, value, self._holes.get(value, frozenset()) | {number})
            self.restrict(value, intervals.without(interval, number))

    def difference(self, a: SSAValue, b: SSAValue) -> Interval:
        """Of two integers, before it wraps."""
        first, second = self.of(a), self.of(b)
        assert first and second
        low, high = intervals.subtract(first, second)
        if first[0] != first[1] and second[0] != second[1]:
            most, least = self._relations.at_most(a, b), self._relations.at_most(b, a)
            low, high = (
                low if least is None else max(low, -least),
                high if most is None else min(high, most),
            )
        if low > high:
            raise Unreachable
        return low, high

    def outcome(self, comparison: Operation) -> Interval:
        """What an `arith.cmpi` or `arith.cmpf` can give."""
        left, right = comparison.operands
        if type(comparison) is arith.CmpfOp:
            predicate, x, y = (
                predicate_of(comparison, FLOAT_PREDICATES),
                self.floats.of(left),
                self.floats.of(right),
            )
            can_hold = floats.can_hold(predicate, x, y)
            can_fail = floats.can_hold(floats.OPPOSITE.get(predicate, "true"), x, y)
        else:
            predicate, a, b = (
                predicate_of(comparison, INTEGER_PREDICATES),
                self.of(left),
                self.of(right),
            )
            if not a or not b:
                return _EITHER
            if predicate[0] != "u":
                a, b = self.difference(left, right), (0, 0)
            can_hold = intervals.given(predicate, a, b) is not None
            can_fail = intervals.given(intervals.OPPOSITE[predicate], a, b) is not None
            if can_hold and can_fail and predicate in ("eq", "ne") and self._differ(left, right):
                return TRUE if predicate == "ne" else FALSE
        return _EITHER if can_hold == can_fail else TRUE if can_hold else FALSE

    def _differ(self, left: SSAValue, right: SSAValue) -> bool:
        fixed = self.of(right)
        if fixed and fixed[0] == fixed[1] and not self.may_be(left, fixed[0]):
            return True
        return known_bits(left, self.of).differs_from(known_bits(right, self.of))

    def mark(self) -> int:
        return len(self._undo)

    def forget(self, mark: int) -> None:
        while len(self._undo) > mark:
            self._undo.pop()()

    def assume(self, condition: SSAValue, truth: bool) -> None:
        pending = [(condition, truth)]
        for _ in range(_MAX_CONDITION_PARTS):
            if not pending:
                return
            condition, truth = pending.pop()
            self.restrict(condition, TRUE if truth else FALSE)
            op = condition.owner
            if type(op) is arith.CmpiOp:
                predicate = predicate_of(op, INTEGER_PREDICATES)
                self.relate(predicate if truth else intervals.OPPOSITE[predicate], *op.operands)
            elif type(op) is arith.CmpfOp:
                predicate = predicate_of(op, FLOAT_PREDICATES)
                self._relate_floats(
                    predicate if truth else floats.OPPOSITE.get(predicate, "true"), *op.operands
                )
            elif type(op) is arith.XOrIOp and self.of(op.operands[1]) == TRUE:
                pending.append((op.operands[0], not truth))
            elif truth and (loosened := _holds_or_is_nan(op)):
                predicate = predicate_of(loosened, FLOAT_PREDICATES)
                self._relate_floats(f"u{predicate[1:]}", *loosened.operands)
            elif type(op) is arith.AndIOp or type(op) is arith.OrIOp:
                left, right = op.operands
                if truth == (type(op) is arith.AndIOp):
                    pending += [(left, truth), (right, truth)]
                else:
                    # One side has decided the result, and it was not a side that is known not to.
                    idle = FALSE if truth else TRUE
                    pending += [
                        (it, truth)
                        for it, other in ((left, right), (right, left))
                        if self.of(other) == idle
                    ]

    def relate(self, predicate: str, left: SSAValue, right: SSAValue) -> None:
        """Learn that `arith.cmpi` gives true."""
        a, b = self.of(left), self.of(right)
        if not a or not b:
            return
        sides = intervals.given(predicate, a, b)
        self.restrict(left, sides and sides[0])
        self.restrict(right, sides and sides[1])
        if predicate == "ne" and (a[0] == a[1] or b[0] == b[1]):
            self.exclude(*((left, b[0]) if b[0] == b[1] else (right, a[0])))
        elif a[0] != a[1] and b[0] != b[1]:
            gap = predicate[-1] == "t"
            if predicate in ("slt", "sle", "eq"):
                self._undo.append(self._relations.add(left, right, gap))
            if predicate in ("sgt", "sge", "eq"):
                self._undo.append(self._relations.add(right, left, gap))

    def _relate_floats(self, predicate: str, left: SSAValue, right: SSAValue) -> None:
        for value, relation, other in (
            (left, predicate, right),
            (right, floats.mirrored(predicate), left),
        ):
            bounds = floats.given(relation, self.floats.of(other))
            if bounds != floats.ANY:
                self._set(
                    self._narrowed_floats,
                    value,
                    bounds.meet(self._narrowed_floats.get(value, floats.ANY)),
                )

    def restrict(self, value: SSAValue, interval: Interval | None) -> None:
        known = self.of(value)
        narrowed = known and interval and meet(known, interval)
        if not narrowed:
            raise Unreachable
        if narrowed != known:
            self._set(self._narrowed, value, narrowed)

    def _set(self, facts: dict[SSAValue, Any], value: SSAValue, fact: object) -> None:
        earlier = facts.get(value)
        self._undo.append(
            partial(facts.__setitem__, value, earlier) if earlier else partial(facts.pop, value)
        )
        facts[value] = fact
