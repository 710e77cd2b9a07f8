"""From the core to the `llvm` dialect, and from that to LLVM's text."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...dialects import check
from ...passes.analysis.calls import CallGraph
from ...passes.guard_overflow import GuardOverflowPass
from ...passes.guard_recursion import GuardRecursionPass
from ...passes.rolled_loops import MarkRolledLoopsPass
from .checks import CheckRules
from .exports import ExportRules
from .link import LinkRules
from .raw import RawRules
from .scalars import ScalarRules


class _CoreToLlvm(ScalarRules, CheckRules, ExportRules, RawRules, LinkRules):
    pass


@dataclass(frozen=True)
class ConvertCoreToLlvmPass(ModulePass):
    """Lower the core to the `llvm` dialect: checks become branches, and failures a status."""

    name = "convert-core-to-llvm"

    flat_recursion: bool = False
    """Whether recursive calls keep their frames in memory, for a machine with a small stack."""
    optimised: bool = False
    """Whether to run the last passes on loops, and those that follow `heap-insert-counts`."""
    wide_products: bool = True
    """Whether one instruction gives the high word of a product."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        graph = CallGraph(op)
        if _has_policies(graph):
            # A pipeline without the guards must not lose the checks that a front end asked for.
            GuardOverflowPass().apply(ctx, op)
            GuardRecursionPass().apply(ctx, op)
        if any(it.name == "par.map" for ops in graph.ops.values() for it in ops):
            from ..maps import ConvertMapsToLaunchesPass

            ConvertMapsToLaunchesPass().apply(ctx, op)
            graph = CallGraph(op)
        if self.optimised:
            _tune_loops(ctx, op, graph, self.wide_products)
        # A program waits only for the imports of the dialects that it has.
        rules: list[type] = []
        if self.flat_recursion:
            from .recursion import FlatRecursion

            rules.append(FlatRecursion)
        if graph.heap_users():
            from ...passes.ownership import (
                InsertCountsPass,
                LoopConstructorsPass,
                SelectDescentsPass,
                UseRegionsPass,
            )
            from .cells import CellRules

            InsertCountsPass().apply(ctx, op)
            if self.optimised:
                from ...passes.prefetch import MarkPrefetchesPass
                from ...passes.short_loops import MarkShortLoopsPass

                UseRegionsPass().apply(ctx, op)
                LoopConstructorsPass().apply(ctx, op)
                SelectDescentsPass().apply(ctx, op)
                MarkShortLoopsPass().apply(ctx, op)
                MarkPrefetchesPass().apply(ctx, op)
            rules.insert(0, CellRules)
        if graph.process_ops():
            from .processes import ProcessRules

            rules.insert(1, ProcessRules)
        if any(it.name.startswith(("par.", "gpu.")) for ops in graph.ops.values() for it in ops):
            from .parallel import parallel_rules

            rules.insert(0, parallel_rules(op))
        (type("_Extended", (*rules, _CoreToLlvm), {}) if rules else _CoreToLlvm)(op).run()
        # MLIR's tools do not read a module that still holds one of our attributes.
        op.attributes = {
            name: it for name, it in op.attributes.items() if not isinstance(it, check.TrapAttr)
        }


def _tune_loops(ctx: Context, module: ModuleOp, graph: CallGraph, wide_products: bool) -> None:
    """These would hide from any later pass what a loop computes."""
    MarkRolledLoopsPass().apply(ctx, module)
    if graph.having("check.remui"):
        from ...passes.remainders import ReduceRemaindersPass

        ReduceRemaindersPass(wide_products).apply(ctx, module)
    if graph.having("arith.minsi", "arith.maxsi"):
        from ...passes.short_chains import ShortenChainsPass

        ShortenChainsPass().apply(ctx, module)


def _has_policies(graph: CallGraph) -> bool:
    return any(check.DEPTH_LIMIT in it.attributes for it in graph.functions.values()) or any(
        op.attributes and check.awaits_guard(op) for ops in graph.ops.values() for op in ops
    )
