"""A module's exports: choosing among them, and their signatures."""

from collections.abc import Callable

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from ..dialects import heap
from ..dialects.attributes import callee_name, error_at, text_of
from ..dialects.functions import PRIVATE, TOTAL, functions_of
from ..dialects.host import ExportOp
from ..dialects.shapes import shape_of
from ..frontends.language import ENTRY_POINT
from ..passes.analysis.calls import CallGraph
from ..passes.analysis.cfg import has_cycle
from ..passes.dce import remove_dead_functions
from ..passes.editing import erase
from ..support.shapes import are_buffers
from .units import Signature

_LONG_OPS = ("par.", "gpu.", "process.", "host.heap", "heap.order")
"""Each has a loop within it, or hands the heap to a library that does, such as the simulator."""


def export_name(export: ExportOp) -> str:
    return ENTRY_POINT if export.main else text_of(export.export_name)


def exports_of(module: ModuleOp, helpers: bool = False) -> list[ExportOp]:
    return [op for op in module.ops if isinstance(op, ExportOp) and (helpers or not op.helper)]


def keep_exports(module: ModuleOp, wanted: Callable[[ExportOp], bool]) -> None:
    """Their helpers stay too. Nothing else is a way in, so no function's name reaches a linker."""
    for function in functions_of(module).values():
        function.sym_visibility = PRIVATE
    kept = set(filter(wanted, exports_of(module)))
    helpers = {name for export in kept for name in export.helpers()}
    for export in exports_of(module, helpers=True):
        if export not in kept and not (export.helper and export_name(export) in helpers):
            erase(export)
    remove_dead_functions(module)


def _is_over_heap(function: FuncOp) -> bool:
    type = function.function_type
    return any(map(heap.is_reference, (*type.inputs, *type.outputs)))


def without_slot_form(module: ModuleOp) -> dict[str, ExportOp]:
    """Those that take or give more than scalars, tuples of them, and arguments' buffers."""
    functions = functions_of(module)
    return {
        export_name(it): it
        for it in exports_of(module)
        for function in [functions[callee_name(it) or ""]]
        if (it.definitions() or _is_over_heap(function)) and not _only_takes_buffers(it, function)
    }


def _only_takes_buffers(export: ExportOp, function: FuncOp) -> bool:
    gives_array = any(map(heap.is_reference, function.function_type.outputs))
    return are_buffers(export.definitions()) and not gives_array


def may_run_long(graph: CallGraph) -> set[str]:
    """The functions that reach a loop or a recursion."""
    return graph.with_callers(
        {
            name
            for name, function in graph.functions.items()
            if graph.is_recursive(name) or has_cycle(function.body)
        }
    )


def _may_keep_waiting(graph: CallGraph) -> set[str]:
    """Also those whose loops lie out of sight: in an op, or in a function that is not ours."""
    return may_run_long(graph) | graph.with_callers(
        {
            name
            for name, function in graph.functions.items()
            if any(op.name.startswith(_LONG_OPS) for op in graph.ops[name])
            or (
                function.is_declaration
                and TOTAL not in function.attributes
                and not name.startswith("newel.")
            )
        }
    )


def signatures_of(module: ModuleOp) -> list[Signature]:
    graph = CallGraph(module)
    writing, looping = graph.writers(), _may_keep_waiting(graph)
    signatures: list[Signature] = []
    for export in exports_of(module, helpers=True):
        callee = callee_name(export) or ""
        type, grouped = graph.functions[callee].function_type, export.grouped_type
        if grouped is None and not export.helper and _is_over_heap(graph.functions[callee]):
            help = "describe its parameters and its result with `grouped` and `shapes`"
            raise error_at(export, "an export over arrays or objects needs their shapes", help)
        names = export.parameters if export.grouped_names is None else export.grouped_names
        shapes = map(shape_of, (grouped or type).inputs)
        signature = Signature(
            export_name(export),
            tuple(map(text_of, export.parameters)),
            tuple(map(str, type.inputs)),
            tuple(map(str, type.outputs)),
            bool(export.tagged),
            callee in writing,
            callee in looping,
            export.entry_symbol(),
            dict(zip(map(text_of, names), shapes, strict=True)),
            shape_of(*grouped.outputs) if grouped else None,
            export.definitions(),
            None if export.shown_by is None else export.shown_by.data,
            bool(export.helper),
        )
        signatures.append(signature)
    return signatures
