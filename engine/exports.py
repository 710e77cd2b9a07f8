"""A module's exports: choosing among them, and their signatures."""

from collections.abc import Callable

from xdsl.dialects.builtin import ModuleOp, TupleType
from xdsl.ir import Attribute

from ..dialects.attributes import callee_name, text_of
from ..dialects.host import ExportOp
from ..frontends.language import ENTRY_POINT
from ..passes.analysis.calls import CallGraph
from ..passes.analysis.cfg import has_cycle
from ..passes.dce import remove_dead_functions
from ..passes.editing import erase
from .units import Shape, Signature


def export_name(export: ExportOp) -> str:
    return ENTRY_POINT if export.main else text_of(export.export_name)


def exports_of(module: ModuleOp) -> list[ExportOp]:
    return [op for op in module.ops if isinstance(op, ExportOp)]


def keep_exports(module: ModuleOp, wanted: Callable[[ExportOp], bool]) -> None:
    for export in exports_of(module):
        if not wanted(export):
            erase(export)
    remove_dead_functions(module)


def may_run_long(graph: CallGraph) -> set[str]:
    """The functions that reach a loop or a recursion."""
    return graph.with_callers(
        {
            name
            for name, function in graph.functions.items()
            if graph.is_recursive(name) or has_cycle(function.body)
        }
    )


def signatures_of(module: ModuleOp) -> list[Signature]:
    graph = CallGraph(module)
    writing, looping = graph.writers(), may_run_long(graph)
    signatures: list[Signature] = []
    for export in exports_of(module):
        callee = callee_name(export) or ""
        type, grouped = graph.functions[callee].function_type, export.grouped_type
        names = export.parameters if export.grouped_names is None else export.grouped_names
        shapes = map(_shape, (grouped or type).inputs)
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
            _shape(*grouped.outputs) if grouped else None,
        )
        signatures.append(signature)
    return signatures


def _shape(type: Attribute) -> Shape:
    return tuple(map(_shape, type.types)) if isinstance(type, TupleType) else str(type)
