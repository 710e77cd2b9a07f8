"""From the `sspur` dialect to the core."""

from dataclasses import dataclass
from itertools import zip_longest

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import SSAValue
from xdsl.passes import ModulePass

from ...dialects import check, host, sspur
from ...dialects.attributes import text_attr
from ...dialects.builder import integer_attr
from ...runtime.sspur.text import write_sspur_value
from ...runtime.subset import symbol
from ..conversion import rule
from .numbers import TRAP_PREFIX, NumberRules

__all__ = ["TRAP_PREFIX", "ConvertSspurToCorePass"]

_RECURSION_LIMIT = 1_000_000


class _Lowering(NumberRules):
    illegal_dialects = ("sspur",)

    def function(self, op: func.FuncOp) -> func.FuncOp:
        new = super().function(op)
        new.attributes.setdefault(check.DEPTH_LIMIT, integer_attr(_RECURSION_LIMIT))
        failure = self.trap(f"stack overflow in {op.sym_name.data}")
        new.attributes[check.CALLEE_DEPTH_FAILURE] = failure
        return new

    @rule(sspur.RequireOp)
    def requirement(self, op: sspur.RequireOp, condition: SSAValue, *shown: SSAValue) -> None:
        self.require(op.kind.data, condition, self.trap(*sspur.pieces_of(op)), *shown)

    @rule(sspur.LogOp)
    def log(self, op: sspur.LogOp, *values: SSAValue) -> None:
        pieces = sspur.pieces_of(op)
        pieces[-1] += "\n"
        for piece, value in zip_longest(pieces, values):
            if piece:
                self.add(host.WriteTextOp, properties={"text": text_attr(piece)})
            if value:
                self.add(host.WriteOp, (value,))


@dataclass(frozen=True)
class ConvertSspurToCorePass(ModulePass):
    """Lower SSPUR to plain arithmetic with overflow policies, requirements and output."""

    name = "convert-sspur-to-core"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        _Lowering(op).run()
        op.attributes.pop(sspur.UNDER_TEST, None)
        op.attributes[host.PRINTER] = StringAttr(symbol(write_sspur_value))
