"""Decides who holds each object and array, and so where counts change."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.ir import Region
from xdsl.passes import ModulePass

from ...dialects import heap
from ...dialects.attributes import callee_name
from ..analysis.calls import CallGraph
from ..analysis.cfg import back_edges
from ..simplify_cfg import simplify
from .counts import insert_counts
from .fields import empty_ahead_of_updates
from .lending import Lending, is_read
from .loans import Loans
from .overwrites import overwrite_sources
from .reuse import reuse_objects, take_items_early, update_after_reads
from .uniqueness import copy_ahead_of_loops, mark_unique_updates
from .walks import pin_walks


@dataclass(frozen=True)
class InsertCountsPass(ModulePass):
    """Give objects and arrays counts, leaving out those that another holder makes needless.

    A value is released straight after its last use, so an update that is its last use is done in
    place. Only a pass that heeds the counts may follow it.
    """

    name = "heap-insert-counts"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if heap.COUNTED in op.attributes:
            return
        graph = CallGraph(op)
        users = {name: graph.functions[name] for name in graph.heap_users()}
        if not users:
            return
        for name, function in users.items():
            if any(isinstance(it, heap.AllocateOp) for it in graph.ops[name]):
                overwrite_sources(function.body)
            if any(isinstance(it, heap.SetOp | heap.TakeOp) for it in graph.ops[name]):
                for block in function.body.blocks:
                    update_after_reads(block)
                    take_items_early(block)
                copy_ahead_of_loops(function.body)
        empty_ahead_of_updates(graph)
        lending = Lending(graph)
        lending.mark(op for name in users for op in graph.ops[name] if is_read(op))
        for name in graph.having("heap.load", "heap.fields", "heap.vector_get"):
            if _may_walk(body := graph.functions[name].body):
                pin_walks(body, lending)
        loans = Loans(graph, users)
        for function in users.values():
            insert_counts(function.body, loans)
            mark_unique_updates(function.body)
            if any(isinstance(it, heap.NewOp) for it in graph.ops[function.sym_name.data]):
                simplify(function.body)
                reuse_objects(function.body)
        op.attributes[heap.COUNTED] = UnitAttr()


@dataclass(frozen=True)
class UseRegionsPass(ModulePass):
    """Build a structure that is only read until it dies whole in a region, which is freed at once.

    It goes by the counts: a part that outlived the whole would have one of its own.
    """

    name = "heap-use-regions"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if heap.COUNTED not in op.attributes:
            return
        graph = CallGraph(op)
        large = [
            name
            for name in graph.having("heap.new", "heap.cell")
            if graph.is_recursive(name) or _may_walk(graph.functions[name].body)
        ]
        if large:
            from .regions import use_regions

            use_regions(graph, large)


@dataclass(frozen=True)
class LoopConstructorsPass(ModulePass):
    """Turn a function that calls itself only for a field of the object that it gives into a loop.

    It needs the counts: an object that is updated in place is then passed with one store.
    """

    name = "heap-loop-constructors"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if heap.COUNTED not in op.attributes:
            return
        graph = CallGraph(op)
        for name in graph.having("heap.new", "heap.renew"):
            function, references = graph.functions[name], graph.references[name]
            calls = [call for call, callee in references if graph.in_cycle(name, callee)]
            outputs = function.function_type.outputs.data
            if (
                calls
                and heap.OBJECT in outputs
                and heap.ARRAY not in outputs
                and all(it.name == "func.call" and callee_name(it) == name for it in calls)
            ):
                from .constructors import loop_constructors

                loop_constructors(function, calls)


@dataclass(frozen=True)
class SelectDescentsPass(ModulePass):
    """Where a loop or a recursion compares a key to go down a tree, select the child.

    It follows the counts, which a select between references would cost otherwise.
    """

    name = "heap-select-descents"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if heap.COUNTED not in op.attributes:
            return
        graph = CallGraph(op)
        for name in graph.having("heap.load", "heap.fields"):
            body, is_recursive = graph.functions[name].body, graph.is_recursive(name)
            if is_recursive or _may_walk(body):
                from .descents import select_descents

                select_descents(body, is_recursive)


def _may_walk(body: Region) -> bool:
    """Whether it has a loop that may go from one object to the next."""
    return any(heap.OBJECT in it.successors[side].arg_types for it, side in back_edges(body))
