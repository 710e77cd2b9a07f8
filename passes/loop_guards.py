"""The test, ahead of a loop, that rules out a check in every turn of it."""

from collections.abc import Hashable, Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple

from xdsl.dialects import arith
from xdsl.dialects.builtin import UnitAttr, i1, i64
from xdsl.ir import Block, Operation, OpResult, SSAValue

from ..dialects import check
from ..dialects.builder import INTEGER_PREDICATES, Builder, integer_attr, predicate_of
from ..dialects.traits import Interval
from ..runtime.layout import MAX_LENGTH
from .analysis.cfg import Loop
from .analysis.extremes import Extremes, Formula, LoopExtremes, combine, constant
from .editing import can_run_early
from .erasure import BROKEN_PROOF
from .loop_versions import add_preheader, copy_loop, rejoin

_MAX_CONDITION_SIZE = 12
SHORTEST_SCAN = 32
_LONGEST_SCAN_FOR_ONE_CHECK = 1 << 16
"""Past the caches, one check costs less than reading the items twice."""
_CHECKED = {kind.PLAIN: kind for kind in check.OVERFLOW_OPS}
_CHOOSING = {"arith.minsi": arith.MinSIOp, "arith.maxsi": arith.MaxSIOp}


class _Order(NamedTuple):
    """The claim that `lesser < greater`, or with `or_equal` that `lesser <= greater`."""

    lesser: Formula
    greater: Formula
    or_equal: bool = False


class Test(NamedTuple):
    """What rules out some failures of one check, throughout a loop."""

    op: Operation
    failures: Sequence[str]
    fitting: Sequence[Formula] = ()
    """These must not overflow."""
    one_of: Sequence[Sequence[_Order]] = ((),)
    """All the orders of one of these must hold."""
    condition: SSAValue | None = None


def hoistable_failures(op: Operation) -> list[str]:
    """The failures of a check that the fast path still tests."""
    if (
        not isinstance(op, check.CheckOp)
        or isinstance(op, check.DepthOp | check.FailOp)
        or check.FALLBACK in op.attributes
    ):
        return []
    return [name for name, it in op.properties.items() if check.stops(it) and it != BROKEN_PROOF]


def test_for(op: Operation, extremes: LoopExtremes) -> Test | None:
    """A test that rules the check out, if there is one that ordinary inputs are likely to pass."""
    test = None
    if isinstance(op, check.RequireOp):
        test = _test_condition(op, extremes)
    elif isinstance(op, check.ArithmeticOp | check.BoundsOp):
        a, b = (
            extremes.operand(op, side, roughly=isinstance(op, check.OverflowOp)) for side in (0, 1)
        )
        if a and b and not (isinstance(op, check.BoundsOp) and _is_only_bounded(b)):
            test = _test_operands(op, a, b)
    return test and _if_likely(test)


def _is_only_bounded(length: Extremes) -> bool:
    """Whether no more is known than its least value, as for each row of a grid. Few indexes are
    below that, and a test that fails costs a loop all its other tests too."""
    return length.low.operation == "constant" and length.low != length.high


def test_within(user: Operation, ends: Extremes, limits: Interval) -> Test | None:
    """A test that some value stays within limits, if ordinary inputs are likely to pass it."""
    low, high = map(constant, limits)
    orders = [_Order(low, ends.low, or_equal=True), _Order(ends.high, high, or_equal=True)]
    return _if_likely(Test(user, (), one_of=[orders]))


def _if_likely(test: Test) -> Test | None:
    orders = [orders for orders in test.one_of if all(map(_is_likely, orders))]
    formulas = [*test.fitting, *(side for each in orders for it in each for side in it[:2])]
    fits = all(formula.is_plausible for formula in formulas)
    return test._replace(one_of=orders) if orders and fits else None


def _test_operands(op: check.CheckOp, a: Extremes, b: Extremes) -> Test:
    failures = hoistable_failures(op)
    if isinstance(op, check.OverflowOp):
        return Test(op, failures, fitting=combine(op.PLAIN, a, b))
    if isinstance(op, check.BoundsOp):
        return Test(op, failures, one_of=[[_Order(constant(-1), a.low), _Order(a.high, b.low)]])
    return Test(op, failures, one_of=[[_Order(constant(0), b.low)], [_Order(b.high, constant(-1))]])


def _test_condition(op: check.RequireOp, extremes: LoopExtremes) -> Test | None:
    if _is_fixed(op.condition, extremes):
        return Test(op, ["failure"], condition=op.condition)
    orders: list[_Order] = []
    pending = [op.condition.owner]
    for part in pending:
        if type(part) is arith.AndIOp and len(pending) < _MAX_CONDITION_SIZE:
            pending += [operand.owner for operand in part.operands]
            continue
        if (
            type(part) is not arith.CmpiOp
            or (predicate := predicate_of(part, INTEGER_PREDICATES))[0] != "s"
        ):
            return None
        a, b = (extremes.operand(part, side, roughly=False) for side in (0, 1))
        if not a or not b:
            return None
        lesser, greater = (a, b) if predicate[1] == "l" else (b, a)
        orders.append(_Order(lesser.high, greater.low, or_equal=predicate[2] == "e"))
    return Test(op, ["failure"], one_of=[orders])


def _is_likely(order: _Order) -> bool:
    return order.lesser.typical[0] < order.greater.typical[1] + order.or_equal


def _is_fixed(value: SSAValue, extremes: LoopExtremes) -> bool:
    """Whether a value is the same in every turn, and safe to work out ahead of the loop."""
    pending = [value]
    for it in pending:
        if extremes.is_outside(it):
            continue
        op = it.owner
        if not isinstance(op, Operation) or len(pending) > _MAX_CONDITION_SIZE:
            return False
        if not can_run_early(op):
            return False
        pending += op.operands
    return True


def guarded_copies(
    planned: Sequence[tuple[Loop, Sequence[Test]]],
) -> list[tuple[dict[Operation, Operation], dict[SSAValue, SSAValue]]]:
    """Give each loop a copy, which runs if its tests pass. Gives the copy of each op and value."""
    # Every test is made first: copying one loop renames the values that it gives the next.
    preheaders = [add_preheader(loop) for loop, _ in planned]
    for (loop, tests), preheader in zip(planned, preheaders, strict=True):
        Guard(preheader, loop).build(tests)
    found = []
    for (loop, _), preheader in zip(planned, preheaders, strict=True):
        blocks, values = copy_loop(loop)
        assert preheader.last_op is not None
        preheader.last_op.successors[0] = blocks[loop.header]
        rejoin(blocks, values)
        pairs = (zip(block.ops, blocks[block].ops, strict=True) for block in loop.blocks)
        found.append(({old: new for each in pairs for old, new in each}, values))
    return found


class Guard:
    """Builds the test ahead of one loop, with one op for each part that its formulas share."""

    def __init__(self, preheader: Block, loop: Loop) -> None:
        assert loop.header.last_op is not None
        self._builder = Builder(preheader, loop.header.last_op.location)
        self._header = loop.header
        self._inside = set(loop.blocks)
        self._early: dict[SSAValue, SSAValue] = dict(
            zip(loop.header.args, preheader.args, strict=True)
        )
        self._by_formula: dict[int, SSAValue] = {}
        self._by_meaning: dict[Hashable, SSAValue] = {}
        self._overflows: list[SSAValue] = []

    def build(self, tests: Sequence[Test]) -> None:
        """End the preheader with a branch whose sides, as yet, both lead to the loop."""
        conditions: list[SSAValue] = []
        self._longest_scan = _LONGEST_SCAN_FOR_ONE_CHECK if len(tests) == 1 else MAX_LENGTH
        for test in tests:
            for formula in test.fitting:
                self._formula(formula)
            if all(test.one_of):
                choices = [self._fold(arith.AndIOp, map(self._order, it)) for it in test.one_of]
                conditions.append(self._fold(arith.OrIOp, choices))
            if test.condition:
                conditions.append(self._ahead(test.condition))
        if self._overflows:
            conditions.append(self._builder.invert(self._fold(arith.OrIOp, self._overflows)))
        passes = self._fold(arith.AndIOp, conditions or [self._builder.constant(1, i1)])
        start = self._builder.block.args
        self._builder.branch_if(passes, self._header, self._header, start, start)

    def _fold(self, kind: type[Operation], conditions: Iterable[SSAValue]) -> SSAValue:
        return reduce(lambda *both: self._builder.value(kind, both), dict.fromkeys(conditions))

    def _order(self, order: _Order) -> SSAValue:
        sides = self._formula(order.lesser), self._formula(order.greater)
        return self._once("sle" if order.or_equal else "slt", sides)

    def _ahead(self, value: SSAValue) -> SSAValue:
        op = value.owner
        if value not in self._early and isinstance(op, Operation) and op.parent in self._inside:
            operands = [self._ahead(operand) for operand in op.operands]
            copy = self._builder.add(type(op), operands, op.result_types, op.properties)
            self._early.update(zip(op.results, copy.results, strict=True))
        return self._early.get(value, value)

    def _formula(self, formula: Formula) -> SSAValue:
        if id(formula) not in self._by_formula:
            operands = [
                self._formula(it) if isinstance(it, Formula) else it for it in formula.operands
            ]
            self._by_formula[id(formula)] = self._once(formula.operation, operands)
        return self._by_formula[id(formula)]

    def _once(self, operation: str, operands: Sequence[Any]) -> SSAValue:
        key = operation, *operands
        if key not in self._by_meaning:
            self._by_meaning[key] = self._evaluate(operation, operands)
        return self._by_meaning[key]

    def _magnitude(self, item: OpResult, lowest: SSAValue, highest: SSAValue) -> SSAValue:
        """Where the scan would not pay, it is left out and the test fails."""
        from ..dialects.heap import MagnitudeOp

        ir, (array, length) = self._builder, map(self._ahead, item.op.operands[:2])
        zero, one = ir.constant(0), ir.constant(1)
        # The indices may be wrong, if working them out has overflowed, or out of bounds.
        start = ir.value(arith.MinSIOp, (ir.value(arith.MaxSIOp, (lowest, zero)), length))
        last = ir.value(arith.MinSIOp, (highest, ir.value(arith.SubiOp, (length, one))))
        end = ir.value(arith.MaxSIOp, (ir.value(arith.AddiOp, (last, one)), start))
        count = ir.value(arith.SubiOp, (end, start))
        excess = ir.value(arith.SubiOp, (count, ir.constant(SHORTEST_SCAN)))
        pays = ir.compare("ult", excess, ir.constant(self._longest_scan))
        properties = {"items": item.op.properties["items"], "position": integer_attr(item.index)}
        found = ir.value(MagnitudeOp, (array, start, ir.select(pays, count, zero)), i64, properties)
        self._overflows.append(ir.invert(pays))
        return found

    def _evaluate(self, operation: str, operands: Sequence[Any]) -> SSAValue:
        builder = self._builder
        if operation == "constant":
            return builder.constant(operands[0])
        if operation == "value":
            return self._ahead(operands[0])
        if operation == "magnitude":
            return self._magnitude(*operands)
        if operation in _CHOOSING:
            return builder.value(_CHOOSING[operation], operands)
        if operation not in _CHECKED:
            return builder.compare(operation, operands[0], operands[1])
        handled, mark = {"overflow": check.HANDLE}, {check.GUARD: UnitAttr()}
        result, failed = builder.add(
            _CHECKED[operation], operands, (i64, i1), handled, mark
        ).results
        self._overflows.append(failed)
        return result
