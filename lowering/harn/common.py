"""What the fast form and the twin do alike: bools, and the builtins over floats."""

from abc import ABC, abstractmethod
from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.builtin import f64, i1, i64
from xdsl.ir import Operation, SSAValue

from ...dialects import check, harn
from ...dialects.attributes import text_of
from ...runtime.values import INFINITY
from ..conversion import Conversion, Converted, rule

ZERO_DIVISOR = check.trap("Division by zero")

_MATH_NAMES = {"abs": "absf", "ln": "log", "pow": "powf"}


def operation_of(op: Operation) -> str:
    """An operator's op name, or a builtin's own name."""
    return op.function.data if isinstance(op, harn.BuiltinOp) else op.name


class HarnLowering(Conversion, ABC):
    illegal_dialects = ("harn",)

    @abstractmethod
    def stop(self, *message: str) -> check.Stop:
        """How this form fails where Harn traps with a message."""

    @abstractmethod
    def int_of(self, value: SSAValue) -> Converted:
        """An `i64` as this form holds ints."""

    @abstractmethod
    def on_numbers(self, operation: str, *operands: Any) -> Converted:
        """An operator, by its op's name, or a builtin, by its own."""

    @abstractmethod
    def compare_numbers(self, relation: str, left: Any, right: Any) -> SSAValue: ...

    @rule(harn.ConstantOp)
    def int_constant(self, op: harn.ConstantOp) -> Converted:
        return self.int_of(self.constant(op.value.value.data))

    @rule(harn.FromCounterOp)
    def from_counter(self, op: Operation, counter: SSAValue) -> Converted:
        return self.int_of(counter)

    @rule(
        *(harn.AddOp, harn.SubOp, harn.MulOp, harn.DivOp, harn.RemOp, harn.PowOp, harn.NegOp),
        harn.BuiltinOp,
    )
    def operator(self, op: Operation, *operands: Any) -> Converted:
        if op.operands[0].type == harn.BOOL:
            return self.int_of(self.value(arith.ExtUIOp, operands, i64))
        return self.on_numbers(operation_of(op), *operands)

    def float_builtin(self, operation: str, *operands: SSAValue) -> SSAValue:
        value = operands[0]
        match operation:
            case "to_float":
                return value
            case "is_nan":
                return self.compare("uno", value, value)
            case "is_infinite":
                return self.compare("oeq", self._math("abs", value), self.constant(INFINITY, f64))
            case _:
                return self._math(operation, *operands)

    def _math(self, operation: str, *operands: SSAValue) -> SSAValue:
        return self.math(_MATH_NAMES.get(operation, operation), *operands)

    def rounded(self, rounding: str, value: SSAValue) -> SSAValue:
        not_finite = self.stop("Runtime error: cannot convert non-finite float to int")
        too_large = self.stop("Runtime error: float is outside the representable int range")
        self.require("conversion", self.is_finite(value), not_finite)
        whole = self._math(rounding, value)
        self.require("conversion", self.fits_int(whole), too_large)
        return self.value(arith.FPToSIOp, (whole,), i64)

    def is_finite(self, value: SSAValue) -> SSAValue:
        difference = self.value(arith.SubfOp, (value, value))
        return self.compare("ord", difference, difference)

    def require_nonzero(self, divisor: SSAValue) -> None:
        self.require("division", self.compare("une", divisor, self.constant(0, f64)), ZERO_DIVISOR)

    def require_finite_argument(self, op: harn.ExpectOp, value: SSAValue) -> None:
        message = f'Type error: {text_of(op.subject)}: null is not of type "number"'
        self.require("argument", self.is_finite(value), self.stop(message))

    @rule(harn.CompareOp)
    def comparison(self, op: harn.CompareOp, left: Any, right: Any) -> SSAValue:
        relation, types = op.relation.data, op.operand_types
        if harn.BOOL not in types:
            return self.compare_numbers(relation, left, right)
        if types[0] != types[1]:
            return self.constant(relation == "!=", i1)
        return self.compare("eq" if relation == "==" else "ne", left, right)

    @rule(harn.NoMatchOp)
    def no_match(self, op: Operation) -> None:
        failure = self.stop("Thrown: No match arm matched the value")
        self.add(check.FailOp, properties={"failure": failure})
