"""`arith` and `math`, with the meanings that the interpreter gives them."""

from collections.abc import Sequence

from xdsl.dialects import arith, llvm
from xdsl.dialects.builtin import IntegerType, StringAttr, i1, i32
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects import libm
from ...dialects.attributes import UNPREDICTABLE, error_at
from ...dialects.builder import integer_attr
from ...dialects.llvm import NO_MEMORY, UIToFPOp
from ...dialects.traits import integer_width
from ...interpreter.scalars import number_of
from ...passes.editing import constant_of
from ..conversion import Converted, flatten, rule
from .builder import LlvmBuilder

SAME_MEANING: dict[str, type[Operation]] = {
    "arith.addi": llvm.AddOp,
    "arith.subi": llvm.SubOp,
    "arith.muli": llvm.MulOp,
    "arith.divsi": llvm.SDivOp,
    "arith.divui": llvm.UDivOp,
    "arith.remsi": llvm.SRemOp,
    "arith.remui": llvm.URemOp,
    "arith.andi": llvm.AndOp,
    "arith.ori": llvm.OrOp,
    "arith.xori": llvm.XOrOp,
    "arith.addf": llvm.FAddOp,
    "arith.subf": llvm.FSubOp,
    "arith.mulf": llvm.FMulOp,
    "arith.divf": llvm.FDivOp,
    "arith.negf": llvm.FNegOp,
    "arith.cmpi": llvm.ICmpOp,
    "arith.cmpf": llvm.FCmpOp,
    "arith.bitcast": llvm.BitcastOp,
    "arith.sitofp": llvm.SIToFPOp,
    "arith.uitofp": UIToFPOp,
    "arith.extf": llvm.FPExtOp,
    "arith.truncf": llvm.FPTruncOp,
}
SHIFTS = {"arith.shli": llvm.ShlOp, "arith.shrsi": llvm.AShrOp, "arith.shrui": llvm.LShrOp}
INTRINSICS = {
    "arith.minsi": "smin",
    "arith.maxsi": "smax",
    "arith.minui": "umin",
    "arith.maxui": "umax",
    # Unlike `minnum` and `maxnum`, these order the two zeros.
    "arith.minnumf": "minimumnum",
    "arith.maxnumf": "maximumnum",
    "arith.minimumf": "minimum",
    "arith.maximumf": "maximum",
    "math.ctpop": "ctpop",
    **libm.EXACT,
}
_TOTAL_INTRINSICS = {"math.absi": "abs", "math.ctlz": "ctlz", "math.cttz": "cttz"}
_WRAP_BITS = {arith.IntegerOverflowFlag.NSW: 1, arith.IntegerOverflowFlag.NUW: 2}

# LLVM may not swap such a call for another formula, which could round differently.
_LIBM_FLAGS = (*map(StringAttr, ("nobuiltin", "nounwind", "willreturn")), NO_MEMORY)

_NEED_HELPERS = {f"arith.{it}" for it in ("divsi", "divui", "remsi", "remui", "sitofp", "uitofp")}


def refuse_if_wide(op: Operation) -> None:
    """Past 64 bits LLVM divides and converts by calls to a C compiler's own library."""
    if any((integer_width(it.type) or 0) > 64 for it in (op.operands[0], op.results[0])):
        raise error_at(op, f"cannot lower `{op.name}` on integers wider than 64 bits")


class ScalarRules(LlvmBuilder):
    def _result_type(self, op: Operation) -> Attribute:
        return self.convert_type(op.results[0].type)[0]

    @rule(arith.ConstantOp)
    def number(self, op: arith.ConstantOp) -> SSAValue:
        value = number_of(op.properties["value"])
        if value is None:
            raise error_at(op, f"cannot lower a constant of type {op.result.type}")
        return self.constant(value, self._result_type(op))

    @rule(*SAME_MEANING)
    def same_meaning(self, op: Operation, *operands: SSAValue) -> SSAValue:
        if op.name in _NEED_HELPERS:
            refuse_if_wide(op)
        properties: dict[str, Attribute] = {}
        if "predicate" in op.properties:
            properties["predicate"] = op.properties["predicate"]
        flags = op.properties.get("overflowFlags")
        if isinstance(flags, arith.IntegerOverflowAttr):
            bits = sum(_WRAP_BITS[flag] for flag in flags.data)
            properties["overflowFlags"] = integer_attr(bits, i32)
        return self.value(SAME_MEANING[op.name], operands, self._result_type(op), properties)

    @rule(arith.SelectOp)
    def choice(self, op: Operation, condition: SSAValue, *sides: Converted) -> Sequence[SSAValue]:
        pairs = zip(*(flatten([side]) for side in sides), strict=True)
        marks = {name: it for name, it in op.attributes.items() if name == UNPREDICTABLE}
        return [self.value(llvm.SelectOp, (condition, *it), it[0].type, {}, marks) for it in pairs]

    @rule(*SHIFTS)
    def shift(self, op: Operation, value: SSAValue, amount: SSAValue) -> SSAValue:
        width = integer_width(value.type) or 0
        if width == 1:
            return value
        if width.bit_count() > 1 and constant_of(op.operands[1]) is None:
            refuse_if_wide(op)
        amount = self.value(llvm.URemOp, (amount, self.constant(width, value.type)))
        return self.value(SHIFTS[op.name], (value, amount))

    @rule(arith.ExtSIOp, arith.ExtUIOp, arith.TruncIOp, arith.IndexCastOp)
    def integer_cast(self, op: Operation, value: SSAValue) -> SSAValue:
        return self.resize(value, self._result_type(op), signed=not isinstance(op, arith.ExtUIOp))

    @rule(arith.FPToSIOp, arith.FPToUIOp)
    def to_integer(self, op: Operation, value: SSAValue) -> Sequence[SSAValue]:
        refuse_if_wide(op)
        type, name = self._result_type(op), op.name.removeprefix("arith.")
        return self.intrinsic(f"{name}.sat", (value,), (type,), (type, value.type))

    @rule(arith.MulUIExtendedOp, arith.MulSIExtendedOp)
    def wide_multiply(self, op: Operation, *operands: SSAValue) -> Sequence[SSAValue]:
        type = operands[0].type
        width = integer_width(type) or 0
        wide, signed = IntegerType(2 * width), isinstance(op, arith.MulSIExtendedOp)
        product = self.value(llvm.MulOp, [self.resize(it, wide, signed) for it in operands])
        high = self.value(llvm.LShrOp, (product, self.resize(self.constant(width), wide)))
        return self.resize(product, type), self.resize(high, type)

    @rule(*INTRINSICS)
    def plain_intrinsic(self, op: Operation, *operands: SSAValue) -> Sequence[SSAValue]:
        return self.intrinsic(INTRINSICS[op.name], operands)

    @rule(*_TOTAL_INTRINSICS)
    def total_intrinsic(self, op: Operation, value: SSAValue) -> Sequence[SSAValue]:
        makes_poison = self.constant(0, i1)
        return self.intrinsic(_TOTAL_INTRINSICS[op.name], (value, makes_poison))

    @rule(*libm.APPROXIMATE)
    def library_call(self, op: Operation, *operands: SSAValue) -> Sequence[SSAValue]:
        type = self._result_type(op)
        name = libm.c_name(libm.APPROXIMATE[op.name], type)
        return self.call_symbol(name, operands, (type,), _LIBM_FLAGS)
