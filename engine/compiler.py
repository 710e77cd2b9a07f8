"""Takes a program from its text to the core, and the core to machine code."""

import ctypes
import gc
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp

from ..dialects.attributes import callee_name, error_at, text_of
from ..dialects.functions import functions_of
from ..dialects.host import ExportOp, printer_of
from ..frontends.language import ENTRY_POINT, Translation
from ..passes.analysis.calls import CallGraph
from ..passes.analysis.cfg import has_cycle
from ..passes.dce import remove_dead_functions
from ..passes.editing import erase
from ..runtime.subset import symbol
from ..support.diagnostics import Diagnostic, NewelError, SourceError
from ..support.source import Source
from . import fingerprints, pipelines, registry
from .cache import cached
from .library import LibraryModule, library_module, modules_of
from .machine_code import Cpu, LlvmModule
from .units import Origin, Selection, Signature, Tier, Unit

_RECURSION_LIMIT = 25_000
"""Front ends recur as deep as the source nests. This many frames still fit the C stack."""


class _Services:
    def __init__(self, origin: Origin) -> None:
        self._origin = origin

    def cached(self, key: str, make: Callable[[], bytes]) -> bytes:
        return cached((key, sys.version), make)

    def evaluate(self, module: ModuleOp) -> int | float | bool | None:
        from .runner import Runner

        graph = CallGraph(module)
        is_quick = len(graph.functions) == 1 and not _looping(graph)
        runner = Runner(
            self._origin._replace(data=b"", module=module), "interp" if is_quick else "dev"
        )
        (signature,) = runner.code(Selection(None)).unit.signatures
        return runner.invoke(Selection(None), signature, []).unwrap().value

    def context(self) -> Context:
        return registry.new_context()


def source_of(origin: Origin) -> Source:
    try:
        return Source(origin.name, origin.data.decode())
    except UnicodeDecodeError as error:
        valid = Source(origin.name, origin.data[: error.start].decode())
        where = valid.place(len(valid.text))
        raise SourceError("this is not UTF-8 text", where, help="save the file as UTF-8") from None


@contextmanager
def compiling(origin: Origin | None = None) -> Iterator[None]:
    """The conditions that the compiler runs under. Errors that leave get their source line."""
    limit, collecting = sys.getrecursionlimit(), gc.isenabled()
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    gc.disable()
    try:
        yield
    except SourceError as error:
        if origin and origin.module is None:
            text = origin.data.decode(errors="replace")
            error.diagnostic = error.diagnostic.quoting(Source(origin.name, text))
        raise
    except RecursionError:
        raise NewelError(f"{origin and origin.name} nests too deeply to compile") from None
    finally:
        sys.setrecursionlimit(limit)
        if collecting:
            gc.enable()


def translate(origin: Origin) -> Translation:
    if origin.module is not None:
        return Translation(origin.module.clone())
    return registry.language(origin.language).translate(source_of(origin), _Services(origin))


def check(path: str | os.PathLike[str]) -> list[Diagnostic]:
    """A file's warnings and notes. Raises `SourceError` if the program is not valid."""
    origin = Origin.of_file(path)
    with compiling(origin):
        return list(translate(origin).remarks)


def export_name(export: ExportOp) -> str:
    return ENTRY_POINT if export.main else text_of(export.export_name)


def exports_of(module: ModuleOp) -> list[ExportOp]:
    return [op for op in module.ops if isinstance(op, ExportOp)]


def keep_exports(module: ModuleOp, wanted: Callable[[ExportOp], bool]) -> None:
    for export in exports_of(module):
        if not wanted(export):
            erase(export)
    remove_dead_functions(module)


def to_core(module: ModuleOp, origin: Origin, tier: Tier, verifying: bool = False) -> list[str]:
    """Run a tier's passes. Gives the languages that had a part."""
    languages, context = pipelines.languages_in(module, origin.language), Context()
    for step in pipelines.passes_for(languages, tier):
        if verifying:
            registry.SHARED_PASSES["core-verify"]()().apply(context, module)
        step.apply(context, module)
    return list(languages)


def prepare(
    origin: Origin, selection: Selection, tier: Tier, verifying: bool
) -> tuple[Unit, ModuleOp]:
    """The selected exports in the core, and all of their unit but its code."""
    module, remarks, refused = translate(origin)
    names = [export_name(export) for export in exports_of(module)]
    keep_exports(
        module,
        lambda it: (
            selection.name in (None, export_name(it)) and bool(it.resume) == selection.resume
        ),
    )
    languages = to_core(module, origin, tier, verifying)
    for function in functions_of(module).values():
        if function.is_declaration:
            _require_definition(function)
    plugins = [registry.installed()[extension].partition(":")[0] for extension in languages]
    unit = Unit(
        signatures_of(module),
        [name for name in dict.fromkeys(names) if name != ENTRY_POINT],
        {name: str(error) for name, error in refused.items()},
        [str(remark) for remark in remarks if remark.severity == "warning"],
        printer_of(module),
        {plugin: fingerprints.of_plugin(plugin) for plugin in plugins},
    )
    return unit, module


def _require_definition(declaration: FuncOp) -> None:
    holder, _, name = declaration.sym_name.data.rpartition(".")
    try:
        getattr(import_module(holder) if holder else ctypes.pythonapi, name)
    except (ImportError, AttributeError, TypeError):
        message = f"@{declaration.sym_name.data} is declared, but defined nowhere"
        raise error_at(declaration, message) from None


def _looping(graph: CallGraph) -> set[str]:
    return graph.with_callers(
        {
            name
            for name, function in graph.functions.items()
            if graph.is_recursive(name) or has_cycle(function.body)
        }
    )


def signatures_of(module: ModuleOp) -> list[Signature]:
    graph = CallGraph(module)
    writing, looping = graph.writers(), _looping(graph)
    return [
        Signature(
            export_name(export),
            tuple(text_of(parameter) for parameter in export.parameters),
            tuple(map(str, graph.functions[callee].function_type.inputs)),
            tuple(map(str, graph.functions[callee].function_type.outputs)),
            bool(export.tagged),
            callee in writing,
            callee in looping,
            export.entry_symbol(),
        )
        for export in exports_of(module)
        for callee in [callee_name(export) or ""]
    ]


def to_llvm(
    module: ModuleOp, cpu: Cpu, optimised: bool, line_tables_from: str | None = None
) -> tuple[LlvmModule, list[str]]:
    """The module in LLVM's hands, and the symbols that it needs from outside."""
    from ..lowering.llvm import ConvertCoreToLlvmPass
    from ..lowering.llvm.text import llvm_text, undefined_symbols

    ConvertCoreToLlvmPass().apply(Context(), module)
    return LlvmModule(llvm_text(module, line_tables_from), cpu, optimised), undefined_symbols(
        module
    )


def compile_unit(origin: Origin, selection: Selection, tier: Tier, verifying: bool) -> Unit:
    with compiling(origin):
        unit, module = prepare(origin, selection, tier, verifying)
        if not unit.signatures:
            return unit
        code, undefined = to_llvm(module, "native", optimised=tier != "dev")
        needs = modules_of(undefined)
        if tier != "dev":
            for library in [library_module(name) for name in needs]:
                if set(undefined).intersection(library.inlined):
                    code.link(library.bitcode, only_to_inline=True)
                    needs += library.needs
            code.optimise()
        return unit._replace(code=code.object_code(), needs=tuple(dict.fromkeys(needs)))


def compile_library(name: str) -> LibraryModule:
    from ..frontends.python import compile_library_module

    library = import_module(name)
    with compiling():
        code, undefined = to_llvm(compile_library_module(library), "baseline", optimised=True)
        code.optimise(level=2)
    inlined = [symbol(it) for it in vars(library).values() if hasattr(it, "is_inline")]
    bitcode = code.bitcode()
    return LibraryModule(code.object_code(), bitcode, modules_of(undefined), inlined)
