"""Erases the checks that the range analysis proves cannot fail."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import arith
from xdsl.dialects.builtin import ModuleOp, i1
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass

from ..dialects import check
from ..dialects.builder import Builder
from ..dialects.traits import Interval, integer_width
from .analysis import intervals
from .analysis.ranges import Ranges
from .editing import replace

_PLAIN = {kind.name: kind for kind in arith.Arith.operations}
_UNSIGNED = {check.DivSOp: check.DivUOp, check.RemSOp: check.RemUOp}

_NSW = arith.IntegerOverflowAttr([arith.IntegerOverflowFlag.NSW])
_NSW_NUW = arith.IntegerOverflowAttr([arith.IntegerOverflowFlag.NSW, arith.IntegerOverflowFlag.NUW])


@dataclass(frozen=True)
class EraseChecksPass(ModulePass):
    """Erase the checks that provably never fail; leave every other in place."""

    name = "erase-checks"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for region in [region for top in op.ops for region in top.regions]:
            if not any(isinstance(inner, check.CheckOp) for inner in region.walk()):
                continue
            ranges = Ranges(region)
            for inner, operands in ranges.operands.items():
                known = [interval for interval in operands if interval]
                if isinstance(inner, check.CheckOp):
                    _erase(inner, known)
                elif isinstance(inner, arith.CmpiOp):
                    _decide(inner, ranges.results.get(inner.results[0]))


def _erase(op: check.CheckOp, operands: list[Interval]) -> None:
    builder = Builder.ahead_of(op)
    match op:
        case check.OverflowOp() if _fits(op, operands):
            never_negative = min(operands[0][0], operands[1][0], _exact(op, operands)[0]) >= 0
            flags = {"overflowFlags": _NSW_NUW if never_negative else _NSW}
            _succeed(op, builder.value(_PLAIN[op.PLAIN], op.operands, properties=flags))
        case check.DivisionOp():
            _relax_division(op, *operands)
        case check.BoundsOp() if operands[0][0] >= 0 and operands[0][1] < operands[1][0]:
            _succeed(op)
        case check.RequireOp() if operands[0] == intervals.TRUE:
            _succeed(op)
        case check.DepthOp() if operands[0][1] < op.limit.value.data:
            _succeed(op, builder.value(arith.AddiOp, [op.depth, builder.constant(1)]))
        case _:
            pass


def _exact(op: check.ArithmeticOp, operands: list[Interval]) -> Interval:
    exact = intervals.exact_result(op.PLAIN, operands, integer_width(op.result.type) or 0)
    assert exact is not None
    return exact


def _fits(op: check.ArithmeticOp, operands: list[Interval]) -> bool:
    limits = intervals.full(integer_width(op.result.type) or 0)
    return intervals.within(_exact(op, operands), limits)


def _succeed(op: Operation, *results: SSAValue) -> None:
    """Replace a check by its results, and its `failed` flag by false."""
    flags = [Builder.ahead_of(op).constant(0, i1) for _ in op.results[len(results) :]]
    replace(op, [*results, *flags])


def _relax_division(op: check.DivisionOp, dividend: Interval, divisor: Interval) -> None:
    failures = dict(op.properties)
    if not intervals.holds(divisor, 0):
        failures.pop("zero", None)
    least, _ = intervals.full(integer_width(op.result.type) or 0)
    if not (intervals.holds(dividend, least) and intervals.holds(divisor, -1)):
        failures.pop("overflow", None)
    kind = type(op)
    if dividend[0] >= 0 and divisor[0] >= 0:
        kind = _UNSIGNED.get(kind, kind)
    if kind is not type(op) or len(failures) < len(op.properties):
        types = op.result_types[: 1 + (check.HANDLE in failures.values())]
        _succeed(op, *Builder.ahead_of(op).add(kind, op.operands, types, failures).results)


def _decide(comparison: Operation, outcome: Interval | None) -> None:
    if outcome in (intervals.TRUE, intervals.FALSE):
        replace(comparison, [Builder.ahead_of(comparison).constant(outcome == intervals.TRUE, i1)])
