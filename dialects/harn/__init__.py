"""The `harn` dialect: Harn's operators, on values whose types are known.

A `!harn.int` is an int until it overflows, and from then on a float. Floats and bools are `f64`
and `i1`. `to_int` can give nil, which some builtins pass on in the place of either number.
Functions, calls and branches come from `func` and `cf`.
"""

from abc import ABC
from collections.abc import Sequence

from xdsl.dialects.builtin import I64, IntegerAttr, StringAttr, f64, i1, i64
from xdsl.ir import Attribute, Dialect, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import (
    AnyOf,
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.traits import IsTerminator, Pure
from xdsl.utils.exceptions import VerifyException

from ..attributes import TextAttr


@irdl_attr_definition
class IntType(ParametrizedAttribute, TypeAttribute):
    name = "harn.int"


INT = IntType()
FLOAT = f64
BOOL = i1

_NUMBER = AnyOf.get(INT, FLOAT)
_SCALAR = AnyOf.get(INT, FLOAT, BOOL)

COMPARISONS: Sequence[str] = ("==", "!=", "<", "<=", ">", ">=")
FLOAT_FUNCTIONS = (
    *("sqrt", "sin", "cos", "tan", "asin", "acos", "atan", "atan2"),
    *("exp", "ln", "log2", "log10"),
)
ROUNDINGS = ("floor", "ceil", "round")
GIVE_NIL = ("min", "max", "pow", "sign", "to_int", "to_float", "sqrt", "sin", "tan")
"""The builtins that give nil for what is not a number. The others refuse it."""
ROLES = ("argument", "default", "binding", "bound")

BUILTINS: dict[str, Attribute | None] = {
    **dict.fromkeys(("abs", "min", "max", "pow")),
    **dict.fromkeys((*ROUNDINGS, "to_int", "sign"), INT),
    **dict.fromkeys((*FLOAT_FUNCTIONS, "to_float"), FLOAT),
    **dict.fromkeys(("is_nan", "is_infinite"), BOOL),
}
"""The type that each builtin gives. `None` is the type that arithmetic would give."""


def builtin_arity(name: str) -> int:
    return 2 if name in ("min", "max", "pow", "atan2") else 1


def arithmetic_type(operands: Sequence[Attribute]) -> Attribute:
    return FLOAT if FLOAT in operands else INT


@irdl_op_definition
class ConstantOp(IRDLOperation):
    """An int: `harn.constant 10`."""

    name = "harn.constant"
    value = prop_def(IntegerAttr[I64])
    result = result_def(INT)

    traits = traits_def(Pure())
    assembly_format = "$value attr-dict"


class OperatorOp(IRDLOperation, ABC):
    """Arithmetic, which converts an int beside a float and promotes an int that overflows.

    `%c = harn.add %a, %b : (!harn.int, f64) -> f64`
    """

    result = result_def(_NUMBER)

    assembly_format = "operands attr-dict `:` functional-type(operands, results)"

    def verify_(self) -> None:
        if self.result.type != (expected := arithmetic_type(self.operand_types)):
            raise VerifyException(f"the result must have type {expected}")


class BinaryOp(OperatorOp, ABC):
    lhs = operand_def(_NUMBER)
    rhs = operand_def(_NUMBER)


@irdl_op_definition
class AddOp(BinaryOp):
    name = "harn.add"


@irdl_op_definition
class SubOp(BinaryOp):
    name = "harn.sub"


@irdl_op_definition
class MulOp(BinaryOp):
    name = "harn.mul"


@irdl_op_definition
class DivOp(BinaryOp):
    """Truncates two ints, and then traps on a zero divisor."""

    name = "harn.div"


@irdl_op_definition
class RemOp(BinaryOp):
    """Has the sign of the dividend. Traps on a zero divisor, also a float one."""

    name = "harn.rem"


@irdl_op_definition
class PowOp(BinaryOp):
    name = "harn.pow"


OPERATORS = {"+": AddOp, "-": SubOp, "*": MulOp, "/": DivOp, "%": RemOp, "**": PowOp}


@irdl_op_definition
class NegOp(OperatorOp):
    name = "harn.neg"
    operand = operand_def(_NUMBER)


@irdl_op_definition
class CompareOp(IRDLOperation):
    """`harn.compare "<" %a, %b : !harn.int, f64`. A bool never equals a number."""

    name = "harn.compare"
    lhs = operand_def(_SCALAR)
    rhs = operand_def(_SCALAR)
    relation = prop_def(StringAttr)
    result = result_def(BOOL)

    traits = traits_def(Pure())
    assembly_format = "$relation $lhs `,` $rhs attr-dict `:` type($lhs) `,` type($rhs)"

    def verify_(self) -> None:
        if self.relation.data not in COMPARISONS:
            raise VerifyException(f"the relation must be one of {' '.join(COMPARISONS)}")
        if BOOL in self.operand_types and self.relation.data not in ("==", "!="):
            raise VerifyException("bools have no order")


@irdl_op_definition
class TruthOp(IRDLOperation):
    """False for zero and nil: `harn.truth %x : f64`."""

    name = "harn.truth"
    operand = operand_def(_NUMBER)
    result = result_def(BOOL)

    traits = traits_def(Pure())
    assembly_format = "$operand attr-dict `:` type($operand)"


@irdl_op_definition
class BuiltinOp(IRDLOperation):
    """`%n = harn.builtin "floor"(%x) : (f64) -> !harn.int`"""

    name = "harn.builtin"
    arguments = var_operand_def(_SCALAR)
    function = prop_def(StringAttr)
    result = result_def(_SCALAR)

    assembly_format = (
        "$function `(` $arguments `)` attr-dict `:` functional-type($arguments, results)"
    )

    def verify_(self) -> None:
        name, types = self.function.data, self.operand_types
        if name not in BUILTINS:
            raise VerifyException(f"there is no builtin `{name}`")
        if len(types) != builtin_arity(name) or (BOOL in types and name != "to_int"):
            raise VerifyException(f"wrong arguments for `{name}`")
        if self.result.type != (expected := BUILTINS[name] or arithmetic_type(types)):
            raise VerifyException(f"the result must have type {expected}")


@irdl_op_definition
class ExpectOp(IRDLOperation):
    """Traps unless a value still has the type that is asked of it. `subject` names who asks.

    `harn.expect "int" %n as "argument" "function 'f' parameter 'n'" : !harn.int`

    "float" admits ints, and as an argument or a default it refuses NaN and the infinities.
    """

    name = "harn.expect"
    operand = operand_def(_NUMBER)
    wanted = prop_def(StringAttr)
    role = prop_def(StringAttr)
    subject = prop_def(TextAttr)

    assembly_format = "$wanted $operand `as` $role $subject attr-dict `:` type($operand)"

    def verify_(self) -> None:
        if self.wanted.data not in ("int", "float"):
            raise VerifyException('the type must be "int" or "float"')
        if self.role.data not in ROLES:
            raise VerifyException(f"the role must be one of: {', '.join(ROLES)}")

    def needs_finite(self) -> bool:
        return self.wanted.data == "float" and self.role.data in ("argument", "default")


@irdl_op_definition
class ToCounterOp(IRDLOperation):
    """An int as a range's bound or an exit status sees it: 0 if it is no longer an int."""

    name = "harn.to_counter"
    operand = operand_def(INT)
    result = result_def(i64)

    traits = traits_def(Pure())
    assembly_format = "$operand attr-dict"


@irdl_op_definition
class FromCounterOp(IRDLOperation):
    """A loop's counter as an int."""

    name = "harn.from_counter"
    operand = operand_def(i64)
    result = result_def(INT)

    traits = traits_def(Pure())
    assembly_format = "$operand attr-dict"


@irdl_op_definition
class PrintOp(IRDLOperation):
    """Writes a scalar: `harn.print %n : !harn.int`."""

    name = "harn.print"
    operand = operand_def(_SCALAR)

    assembly_format = "$operand attr-dict `:` type($operand)"


@irdl_op_definition
class NoMatchOp(IRDLOperation):
    """The trap of a `match` whose arms have all been tried."""

    name = "harn.no_match"

    traits = traits_def(IsTerminator())
    assembly_format = "attr-dict"


Harn = Dialect(
    "harn",
    [
        *(ConstantOp, AddOp, SubOp, MulOp, DivOp, RemOp, PowOp, NegOp, CompareOp, TruthOp),
        *(BuiltinOp, ExpectOp, ToCounterOp, FromCounterOp, PrintOp, NoMatchOp),
    ],
    [IntType],
)
