"""Bounds on `f64` values, which decide the checks on their conversion to integers.

Rounding never reverses an order, so an op applied to the ends of its operands bounds its result.
"""

import itertools
import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

from xdsl.dialects.builtin import Float64Type
from xdsl.ir import Operation, SSAValue

from ...dialects.traits import Interval
from ...interpreter.scalars import scalar_meaning

_DEPTH = 8


class Reals(NamedTuple):
    low: float
    high: float
    may_be_nan: bool = False

    def is_finite(self) -> bool:
        return not self.may_be_nan and math.isfinite(self.low) and math.isfinite(self.high)

    def meet(self, other: "Reals") -> "Reals":
        """If the ends cross, the value can only be NaN."""
        low, high = max(self.low, other.low), min(self.high, other.high)
        return Reals(low, high, self.may_be_nan and other.may_be_nan)


ANY = Reals(-math.inf, math.inf, may_be_nan=True)

_MONOTONE_IN_EACH = (
    *("arith.addf", "arith.subf", "arith.mulf", "arith.divf", "arith.negf", "math.sqrt"),
    *("arith.minnumf", "arith.maxnumf", "arith.minimumf", "arith.maximumf"),
    *("math.floor", "math.ceil", "math.round", "math.roundeven", "math.trunc"),
)
_ORDERS: dict[str, Callable[[Reals, Reals], bool]] = {
    "lt": lambda a, b: a.low < b.high,
    "le": lambda a, b: a.low <= b.high,
    "gt": lambda a, b: a.high > b.low,
    "ge": lambda a, b: a.high >= b.low,
    "eq": lambda a, b: a.low <= b.high and b.low <= a.high,
    "ne": lambda a, b: not a.low == a.high == b.low == b.high,
    "rd": lambda a, b: True,
    "no": lambda a, b: False,
}
OPPOSITE = {
    **{"oeq": "une", "olt": "uge", "ole": "ugt", "ogt": "ule", "oge": "ult", "one": "ueq"},
    **{"une": "oeq", "uge": "olt", "ugt": "ole", "ule": "ogt", "ult": "oge", "ueq": "one"},
    **{"ord": "uno", "uno": "ord"},
}


class FloatBounds:
    """Works bounds out on demand, from what is known at one place."""

    def __init__(
        self, narrowed: Mapping[SSAValue, Reals], interval_of: Callable[[SSAValue], Interval | None]
    ) -> None:
        self._narrowed = narrowed
        self._interval_of = interval_of

    def of(self, value: SSAValue, depth: int = _DEPTH) -> Reals:
        op = value.owner
        if not isinstance(value.type, Float64Type):
            return ANY
        derived = self._result(op, depth - 1) if depth and isinstance(op, Operation) else ANY
        return derived.meet(self._narrowed[value]) if value in self._narrowed else derived

    def _result(self, op: Operation, depth: int) -> Reals:
        if op.name == "arith.constant" and (meaning := scalar_meaning(op)):
            number = meaning()
            return Reals(number, number) if number == number else ANY
        if op.name == "arith.sitofp" and (interval := self._interval_of(op.operands[0])):
            return Reals(float(interval[0]), float(interval[1]))
        if op.name == "arith.select":
            a, b = (self.of(it, depth) for it in op.operands[1:])
            return Reals(min(a.low, b.low), max(a.high, b.high), a.may_be_nan or b.may_be_nan)
        if op.name not in (*_MONOTONE_IN_EACH, "math.absf", "math.sin", "math.cos"):
            return ANY
        operands: list[Reals] = []
        for operand in op.operands:
            operands.append(self.of(operand, depth))
            if not operands[-1].is_finite() or operands[-1].low > operands[-1].high:
                return ANY
        return _on_finite(op, *operands)


def _on_finite(op: Operation, *operands: Reals) -> Reals:
    first, last, compute = operands[0], operands[-1], scalar_meaning(op)
    if op.name in ("math.sin", "math.cos"):
        return Reals(-1.0, 1.0)
    if op.name == "math.absf":
        return Reals(max(first.low, -first.high, 0.0), max(-first.low, first.high))
    if compute is None or (op.name == "arith.divf" and last.low <= 0 <= last.high):
        return ANY
    ends = [compute(*corner) for corner in itertools.product(*(it[:2] for it in operands))]
    if any(end != end for end in ends):
        return ANY
    is_square = op.name == "arith.mulf" and op.operands[0] is op.operands[1]
    return Reals(max(min(ends), 0.0) if is_square else min(ends), max(ends))


def can_hold(predicate: str, a: Reals, b: Reals) -> bool:
    """Whether `arith.cmpf` can give true."""
    if predicate not in OPPOSITE:
        return predicate == "true"
    return (predicate[0] == "u" and (a.may_be_nan or b.may_be_nan)) or _ORDERS[predicate[1:]](a, b)


def given(predicate: str, other: Reals) -> Reals:
    """What the left side must be where it compares so with `other`."""
    may_be_nan = predicate[0] == "u"
    if predicate not in OPPOSITE or (may_be_nan and other.may_be_nan):
        return ANY
    relation = predicate[1:]
    low = other.low if relation in ("gt", "ge", "eq") else -math.inf
    high = other.high if relation in ("lt", "le", "eq") else math.inf
    low = math.nextafter(low, math.inf) if relation == "gt" else low
    high = math.nextafter(high, -math.inf) if relation == "lt" else high
    return Reals(low, high, may_be_nan)


def mirrored(predicate: str) -> str:
    """The same comparison with its sides swapped."""
    return predicate.translate(str.maketrans("lg", "gl")) if predicate in OPPOSITE else predicate
