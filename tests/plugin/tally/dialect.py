"""The `tally` dialect."""

from xdsl.dialects.builtin import i64
from xdsl.ir import Dialect
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def


class BinaryOp(IRDLOperation):
    """Signed arithmetic that traps if the result does not fit."""

    lhs = operand_def(i64)
    rhs = operand_def(i64)
    result = result_def(i64)
    assembly_format = "$lhs `,` $rhs attr-dict"


@irdl_op_definition
class AddOp(BinaryOp):
    name = "tally.add"


@irdl_op_definition
class SubOp(BinaryOp):
    name = "tally.sub"


@irdl_op_definition
class MulOp(BinaryOp):
    name = "tally.mul"


@irdl_op_definition
class PrintOp(IRDLOperation):
    """Writes a number on a line of its own."""

    name = "tally.print"
    value = operand_def(i64)
    assembly_format = "$value attr-dict"


Tally = Dialect("tally", [AddOp, SubOp, MulOp, PrintOp])
