"""The arithmetic of a `for` loop, which counts in either direction and never overflows."""

from collections.abc import Callable

from xdsl.dialects import arith
from xdsl.ir import SSAValue

from ....dialects.builder import Builder
from ....passes.editing import constant_of
from ....runtime.subset import LEAST_INT


class Range:
    def __init__(self, ir: Builder, start: SSAValue, end: SSAValue, step: SSAValue) -> None:
        self._ir = ir
        self.start = start
        self.end = end
        self.step = step
        self.step_limit = None if constant_of(step) in (1, -1) else self._by_direction(self._limit)
        """Only a counter before this may step. A step of one needs none: it cannot pass `end`."""

    def is_before(self, counter: SSAValue, bound: SSAValue) -> SSAValue:
        return self._by_direction(
            lambda up: self._ir.compare("slt" if up else "sgt", counter, bound)
        )

    def _limit(self, up: bool) -> SSAValue:
        """`end - step`, or the nearest `Int` to that."""
        ir = self._ir
        edge = ir.value(arith.AddiOp, (ir.constant(LEAST_INT if up else ~LEAST_INT), self.step))
        end = ir.value(arith.MaxSIOp if up else arith.MinSIOp, (self.end, edge))
        return ir.value(arith.SubiOp, (end, self.step))

    def _by_direction(self, make: Callable[[bool], SSAValue]) -> SSAValue:
        ir, known = self._ir, constant_of(self.step)
        if known is not None:
            return make(known > 0)
        return ir.select(ir.compare("sgt", self.step, ir.constant(0)), make(True), make(False))
