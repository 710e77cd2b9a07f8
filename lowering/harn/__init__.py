"""From the `harn` dialect to the core.

A function is lowered twice. The fast form holds ints as `i64`, traps on a zero divisor, and deopts
on anything else unusual. Its twin holds numbers as tagged values and has Harn's whole meaning. It
is made only where a `resume` export needs it.
"""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass

from ...dialects.attributes import callee_name
from ...dialects.host import ExportOp
from ...passes.analysis.calls import CallGraph
from .fast import FastLowering


@dataclass(frozen=True)
class ConvertHarnToCorePass(ModulePass):
    """Lower Harn to fast functions that deopt, and to tagged twins for `resume` exports."""

    name = "convert-harn-to-core"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        graph = CallGraph(op)
        exports = {it: callee_name(it) or "" for it in op.ops if isinstance(it, ExportOp)}
        resumed = {export: name for export, name in exports.items() if export.resume}
        twins = graph.reachable(resumed.values())
        entry_points = {name for export, name in resumed.items() if export.main}
        fast = graph.reachable(
            [
                *(name for export, name in exports.items() if export not in resumed),
                *(callee for name in entry_points for callee in graph.callees(name)),
                *(graph.functions.keys() - twins),
            ]
        )

        lowering = FastLowering(op)
        for top in op.ops:
            if top.sym_name.data in fast if isinstance(top, FuncOp) else top not in resumed:
                lowering.convert(top)
        if resumed:
            from .twin import TwinLowering

            twin = TwinLowering(op, lowering, entry_points)
            for top in [*(it for name, it in graph.functions.items() if name in twins), *resumed]:
                twin.convert(top)
        lowering.finish()
