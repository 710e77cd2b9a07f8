"""From the core to the `llvm` dialect, and from that to LLVM's text."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from .checks import CheckRules
from .exports import ExportRules
from .raw import RawRules
from .scalars import ScalarRules


class _CoreToLlvm(ScalarRules, CheckRules, ExportRules, RawRules):
    pass


@dataclass(frozen=True)
class ConvertCoreToLlvmPass(ModulePass):
    """Lower the core to the `llvm` dialect: checks become branches, and failures a status."""

    name = "convert-core-to-llvm"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        _CoreToLlvm(op).run()
