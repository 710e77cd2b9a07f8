"""The `llvm` ops of parallel code, which few programs need, and so the whole dialect.

xDSL lacks the atomics, and defines the first five here only for scalars.
"""

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerAttr, VectorType, i1
from xdsl.ir import Dialect
from xdsl.irdl import (
    AnyOf,
    IRDLOperation,
    ParsePropInAttrDict,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.parser import Parser
from xdsl.traits import Pure

from .llvm import UIToFPOp

_TRUTH = AnyOf.get(i1, VectorType.constr(i1))
_NO_FLAGS = llvm.FastMathAttr(None)


@irdl_op_definition
class SelectOp(IRDLOperation):
    name = "llvm.select"
    cond = operand_def(_TRUTH)
    lhs = operand_def(llvm.SelectOp.T)
    rhs = operand_def(llvm.SelectOp.T)
    res = result_def(llvm.SelectOp.T)
    fastmathFlags = prop_def(llvm.FastMathAttr, default_value=_NO_FLAGS)

    traits = traits_def(Pure())
    assembly_format = llvm.SelectOp.assembly_format
    irdl_options = (ParsePropInAttrDict(),)


@irdl_op_definition
class FCmpOp(IRDLOperation):
    name = "llvm.fcmp"
    lhs = operand_def(llvm.FNegOp.T)
    rhs = operand_def(llvm.FNegOp.T)
    res = result_def(_TRUTH)
    predicate = prop_def(IntegerAttr)
    fastmathFlags = prop_def(llvm.FastMathAttr, default_value=_NO_FLAGS)

    traits = traits_def(Pure())
    print = llvm.FCmpOp.print  # pyright: ignore

    @classmethod
    def parse(cls, parser: Parser) -> "FCmpOp":
        scalar = llvm.FCmpOp.parse(parser)
        operands, type = tuple(scalar.operands), scalar.lhs.type
        scalar.drop_all_references()
        result = VectorType(i1, type.get_shape()) if isinstance(type, VectorType) else i1
        return cls.create(
            operands=operands,
            result_types=[result],
            properties=scalar.properties,
            attributes=scalar.attributes,
        )


@irdl_op_definition
class IntToPtrOp(llvm.GenericCastOp):
    name = "llvm.inttoptr"


@irdl_op_definition
class PtrToIntOp(llvm.GenericCastOp):
    name = "llvm.ptrtoint"


@irdl_op_definition
class FPToSIOp(llvm.GenericCastOp):
    name = "llvm.fptosi"


@irdl_op_definition
class AddrSpaceCastOp(IRDLOperation):
    name = "llvm.addrspacecast"
    pointer = operand_def()
    result = result_def()


@irdl_op_definition
class AtomicRMWOp(IRDLOperation):
    name = "llvm.atomicrmw"
    pointer = operand_def()
    value = operand_def()
    result = result_def()
    bin_op = prop_def(IntegerAttr)
    ordering = prop_def(IntegerAttr)


@irdl_op_definition
class CmpXchgOp(IRDLOperation):
    name = "llvm.cmpxchg"
    pointer = operand_def()
    old = operand_def()
    new = operand_def()
    result = result_def()
    success_ordering = prop_def(IntegerAttr)
    failure_ordering = prop_def(IntegerAttr)


_OURS = (
    *(SelectOp, FCmpOp, IntToPtrOp, PtrToIntOp, FPToSIOp, UIToFPOp),
    *(AddrSpaceCastOp, AtomicRMWOp, CmpXchgOp),
)
_BY_NAME = {kind.name: kind for kind in (*llvm.LLVM.operations, *_OURS)}

LLVM = Dialect("llvm", list(_BY_NAME.values()), list(llvm.LLVM.attributes))
