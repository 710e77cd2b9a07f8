"""What running one op says of its results, and for a check, of its operands."""

import math
from collections.abc import Callable, Mapping, Sequence

from xdsl.dialects import arith, func
from xdsl.ir import Operation

from ...dialects import check
from ...dialects.attributes import callee_name
from ...dialects.builder import INTEGER_PREDICATES, predicate_of
from ...dialects.shortcuts import operands_of
from ...dialects.traits import Interval, RangeInterface, integer_width
from ...interpreter.scalars import number_of
from ...runtime.layout import MAX_LENGTH
from . import intervals
from .bits import ZERO, known_bits, result_bits
from .knowledge import Knowledge

Intervals = list[Interval | None]
"""One entry for each of some values; `None` for those that are not integers."""

Estimator = Callable[[Knowledge, Intervals], Sequence[Interval | None]]
"""From an op's operands to its first results, before they wrap."""

_TOLD_BY_BITS = ("arith.andi", "arith.ori", "arith.xori", "arith.remsi")


def estimator(op: Operation, returns: Mapping[str, Intervals]) -> Estimator:
    """`returns` says what functions give."""
    fixed: Sequence[Interval | None] = ()
    if type(op) is arith.ConstantOp:
        value = number_of(op.properties["value"])
        fixed = [(value, value)] if isinstance(value, int) else ()
    elif type(op) is func.CallOp:
        fixed = returns.get(callee_name(op) or "", ())
    elif type(op) is arith.CmpiOp or type(op) is arith.CmpfOp:
        return lambda known, operands: [known.outcome(op)]
    elif type(op) is arith.FPToSIOp:
        return lambda known, operands: [_truncated(known, op)]
    elif isinstance(op, RangeInterface):
        return lambda known, operands: op.result_ranges(operands)
    elif isinstance(op, check.DepthOp):
        return lambda known, operands: [operands[0] and intervals.add(operands[0], (1, 1))]
    elif (
        op.results and (values := operands_of(op)) and all(integer_width(it.type) for it in values)
    ):
        return _arithmetic(op)
    return lambda known, operands: fixed


def _truncated(known: Knowledge, op: Operation) -> Interval | None:
    bounds = known.floats.of(op.operands[0])
    usable = bounds.is_finite() and bounds.low <= bounds.high
    return (int(bounds.low), int(bounds.high)) if usable else None


def _arithmetic(op: Operation) -> Estimator:
    values = tuple(operands_of(op))
    left, right = values[0], values[-1]
    name, width = check.plain_name(op), integer_width(left.type) or 0
    may_divide_by_one = isinstance(op, check.DivisionOp) and op.zero in (check.WRAP, check.HANDLE)
    is_told_by_bits = name in _TOLD_BY_BITS and width > 1

    def estimate(known: Knowledge, operands: Intervals) -> Sequence[Interval | None]:
        if name == "arith.subi":
            return [known.difference(left, right)]
        sizes = [interval for interval in operands if interval]
        if may_divide_by_one:
            sizes[1] = intervals.join(sizes[1], (1, 1))
        exact = intervals.exact_result(name, sizes, width)
        if exact and name == "arith.muli" and left is right:
            low, high = sizes[0]
            return [(max(low, -high, 0) ** 2, exact[1])]
        if is_told_by_bits and (told := result_bits(op, known.of).interval()):
            return [intervals.meet(exact, told) if exact else told]
        return [exact]

    return estimate


def ruled_out(known: Knowledge, op: check.CheckOp, operands: Intervals) -> dict[str, str]:
    """Each failure of the check that cannot happen, by its property, with the kind of reason."""
    sizes = [interval for interval in operands if interval]
    found: dict[str, str] = {}
    match op:
        case check.OverflowOp():
            limits = intervals.full(integer_width(op.results[0].type) or 0)
            (exact,) = _arithmetic(op)(known, operands)
            if exact and intervals.within(exact, limits):
                alone = intervals.exact_result(op.PLAIN, sizes, 0)
                found["overflow"] = (
                    "relations"
                    if op.PLAIN == "arith.subi" and alone and not intervals.within(alone, limits)
                    else "ranges"
                )
        case check.DivisionOp():
            least, _ = intervals.full(integer_width(op.results[0].type) or 0)
            if not known.may_be(op.rhs, 0):
                found["zero"] = "ranges"
            elif known_bits(op.operands[1], known.of).differs_from(ZERO):
                found["zero"] = "bits"
            if not (known.may_be(op.lhs, least) and known.may_be(op.rhs, -1)):
                found["overflow"] = "ranges"
        case check.BoundsOp() if sizes[0][0] >= 0 and known.difference(*op.operands)[1] < 0:
            found["failure"] = "ranges" if sizes[0][1] < sizes[1][0] else "relations"
        case check.RequireOp() if sizes[0] == intervals.TRUE:
            found["failure"] = (
                "relations" if _needs_relations(known, op.condition.owner) else "ranges"
            )
        case check.DepthOp() if sizes[0][1] < op.limit.value.data:
            found["failure"] = "ranges"
        case _:
            pass
    return {name: reason for name, reason in found.items() if name in op.properties}


def _needs_relations(known: Knowledge, test: object) -> bool:
    """Whether the intervals of a comparison's sides leave it open."""
    if type(test) is not arith.CmpiOp:
        return False
    a, b = (known.of(operand) for operand in test.operands)
    opposite = intervals.OPPOSITE[predicate_of(test, INTEGER_PREDICATES)]
    return bool(a and b and intervals.given(opposite, a, b))


def learn_from(known: Knowledge, op: Operation) -> None:
    """Add the fact that a check has not stopped the program."""
    if not (operands := tuple(operands_of(op))):
        return
    first, last = operands[0], operands[-1]
    size = known.of(last)
    match op:
        case check.AssumeOp():
            known.assume(first, True)
        case _ if op.name == "heap.length":
            known.restrict(first, (0, MAX_LENGTH))
        case check.RequireOp() if check.stops(op.failure):
            known.assume(first, True)
        case check.DivisionOp() if size and (op.zero is None or check.stops(op.zero)):
            known.exclude(last, 0)
        case check.OverflowOp() if check.stops(op.overflow):
            _learn_from_fit(known, op)
        case check.BoundsOp() if size and check.stops(op.failure):
            known.restrict(first, (0, size[1]))
            known.relate("slt", first, last)
        case check.DepthOp() if size:
            known.restrict(first, (size[0], op.limit.value.data - 1))
            known.restrict(op.results[0], (size[0], op.limit.value.data))
        case _:
            pass


def _learn_from_fit(known: Knowledge, op: check.OverflowOp) -> None:
    """A result that fits bounds the operands too."""
    left, right = op.operands
    a, b, result = known.of(left), known.of(right), known.of(op.results[0])
    if not (a and b and result):
        return
    if op.PLAIN == "arith.addi":
        known.restrict(left, intervals.subtract(result, b))
        known.restrict(right, intervals.subtract(result, a))
    elif op.PLAIN == "arith.subi":
        known.restrict(left, intervals.add(result, b))
        known.restrict(right, intervals.subtract(a, result))
    elif left is right:
        known.restrict(left, (-math.isqrt(result[1]), math.isqrt(result[1])))
    else:
        for value, (least, _) in ((left, b), (right, a)):
            if least > 0:
                known.restrict(value, (min(result[0], 0) // least, max(result[1], 0) // least))
