"""The fast form of a function, in which an int is an `i64` and stays one."""

from collections.abc import Sequence

from xdsl.dialects import arith, func
from xdsl.dialects.builtin import f64, i1, i64
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects import check, harn, host
from ...runtime import integers, libc
from ...runtime.harn import powers
from ..conversion import rule
from .common import ZERO_DIVISOR, HarnLowering

_PROMOTES: dict[str, Attribute] = {check.OVERFLOW: check.DEOPT}
_INT_OPS: dict[str, tuple[type[Operation], dict[str, Attribute]]] = {
    "harn.add": (arith.AddiOp, _PROMOTES),
    "harn.sub": (arith.SubiOp, _PROMOTES),
    "harn.mul": (arith.MuliOp, _PROMOTES),
    "harn.div": (arith.DivSIOp, {check.ZERO_DIVISOR: ZERO_DIVISOR, **_PROMOTES}),
    "harn.rem": (arith.RemSIOp, {check.ZERO_DIVISOR: ZERO_DIVISOR, check.OVERFLOW: check.WRAP}),
    "min": (arith.MinSIOp, {}),
    "max": (arith.MaxSIOp, {}),
}
_FLOAT_OPS = {
    "harn.add": arith.AddfOp,
    "harn.sub": arith.SubfOp,
    "harn.mul": arith.MulfOp,
    "harn.div": arith.DivfOp,
    "harn.neg": arith.NegfOp,
    "min": arith.MinnumfOp,
    "max": arith.MaxnumfOp,
}
_FLOAT_PREDICATES = dict(
    zip(harn.COMPARISONS, ("oeq", "une", "olt", "ole", "ogt", "oge"), strict=True)
)
_INT_PREDICATES = dict(zip(harn.COMPARISONS, ("eq", "ne", "slt", "sle", "sgt", "sge"), strict=True))


class FastLowering(HarnLowering):
    def convert_type(self, type: Attribute) -> Sequence[Attribute]:
        return (i64 if isinstance(type, harn.IntType) else type,)

    def stop(self, *message: str) -> check.Stop:
        return check.DEOPT

    def int_of(self, value: SSAValue) -> SSAValue:
        return value

    def _float_of(self, value: SSAValue) -> SSAValue:
        return value if value.type == f64 else self.value(arith.SIToFPOp, (value,), f64)

    def function(self, op: func.FuncOp) -> func.FuncOp:
        new = super().function(op)
        if check.DEPTH_FAILURE in new.attributes:
            new.attributes[check.DEPTH_FAILURE] = check.DEOPT
        return new

    def on_numbers(self, operation: str, *operands: SSAValue) -> SSAValue:
        operation = "pow" if operation == "harn.pow" else operation
        if all(operand.type == i64 for operand in operands):
            if result := self._on_ints(operation, *operands):
                return result
        elif operation == "pow" and operands[1].type == i64:
            return self.call_library(powers.float_power, operands, f64)[0]
        return self._on_floats(operation, *map(self._float_of, operands))

    def _on_floats(self, operation: str, *operands: SSAValue) -> SSAValue:
        value = operands[0]
        match operation:
            case _ if operation in _FLOAT_OPS:
                return self.value(_FLOAT_OPS[operation], operands)
            case "harn.rem":
                self.require_nonzero(operands[1])
                return self.call_library(libc.fmod, operands, f64)[0]
            case "to_int":
                self.require("conversion", self.fits_int(value), check.DEOPT)
                return self.value(arith.FPToSIOp, operands, i64)
            case "sign":
                self.require("conversion", self.compare("ord", value, value), check.DEOPT)
                return self._sign(value, "olt", "ogt")
            case _ if operation in harn.ROUNDINGS:
                return self.rounded(operation, value)
            case _:
                return self.float_builtin(operation, *operands)

    def _on_ints(self, operation: str, *operands: SSAValue) -> SSAValue | None:
        value = operands[0]
        match operation:
            case _ if operation in _INT_OPS:
                kind, policy = _INT_OPS[operation]
                return self.value(kind, operands, attributes=policy)
            case "harn.neg":
                return self._negated(value)
            case "abs":
                return self.value(arith.MaxSIOp, (value, self._negated(value)))
            case "pow":
                exact, promoted = self.call_library(integers.int_power, operands, i64, i1)
                self.require("overflow", self.invert(promoted), check.DEOPT)
                return exact
            case "sign":
                return self._sign(value, "slt", "sgt")
            case _:
                return value if operation in (*harn.ROUNDINGS, "to_int") else None

    def _negated(self, value: SSAValue) -> SSAValue:
        return self.value(arith.SubiOp, (self.constant(0), value), attributes=_PROMOTES)

    def _sign(self, value: SSAValue, less: str, greater: str) -> SSAValue:
        zero = self.constant(0, value.type)
        positive = self.value(arith.ExtUIOp, (self.compare(greater, value, zero),), i64)
        return self.select(self.compare(less, value, zero), self.constant(-1), positive)

    def compare_numbers(self, relation: str, left: SSAValue, right: SSAValue) -> SSAValue:
        if left.type == right.type == i64:
            return self.compare(_INT_PREDICATES[relation], left, right)
        return self.compare(
            _FLOAT_PREDICATES[relation], self._float_of(left), self._float_of(right)
        )

    @rule(harn.TruthOp)
    def truth(self, op: Operation, value: SSAValue) -> SSAValue:
        predicate = "ne" if value.type == i64 else "une"
        return self.compare(predicate, value, self.constant(0, value.type))

    @rule(harn.ExpectOp)
    def expect(self, op: harn.ExpectOp, value: SSAValue) -> None:
        if value.type == f64 and op.needs_finite():
            self.require_finite_argument(op, value)
        elif value.type == f64 and op.wanted.data == "int":
            self.require("type", self.constant(0, i1), check.DEOPT)

    @rule(harn.ToCounterOp)
    def to_counter(self, op: Operation, value: SSAValue) -> SSAValue:
        return value

    @rule(harn.PrintOp)
    def print(self, op: Operation, value: SSAValue) -> None:
        self.add(host.WriteOp, (value,))
