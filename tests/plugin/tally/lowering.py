"""From the `tally` dialect to the core."""

from dataclasses import dataclass

from xdsl.dialects import arith
from xdsl.passes import ModulePass

from newel.dialects import check, host
from newel.dialects.attributes import text_attr
from newel.lowering.conversion import Conversion, rule

from .dialect import AddOp, MulOp, PrintOp, SubOp

PLAIN = {AddOp: arith.AddiOp, SubOp: arith.SubiOp, MulOp: arith.MuliOp}
TOO_BIG = check.trap("too big: ", " and ", "", exit_status=3)


class TallyLowering(Conversion):
    illegal_dialects = ("tally",)

    @rule(*PLAIN)
    def arithmetic(self, op, left, right):
        return self.value(PLAIN[type(op)], (left, right), attributes={check.OVERFLOW: TOO_BIG})

    @rule(PrintOp)
    def print(self, op, value):
        self.add(host.WriteOp, [value])
        self.add(host.WriteTextOp, properties={"text": text_attr("\n")})


@dataclass(frozen=True)
class ConvertTallyToCorePass(ModulePass):
    """Lower Tally to arithmetic that traps on overflow."""

    name = "convert-tally-to-core"

    def apply(self, ctx, op):
        TallyLowering(op).run()
