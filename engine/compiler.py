"""Takes a program from its text to the core."""

import ctypes
import gc
import inspect
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from importlib import import_module
from typing import TYPE_CHECKING

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ..dialects.attributes import error_at
from ..dialects.builder import integer_attr
from ..dialects.check import DEPTH_LIMIT
from ..dialects.functions import functions_of
from ..dialects.host import printer_of
from ..frontends.language import ENTRY_POINT, Translation, Wanted, decoded
from ..passes.analysis.calls import CallGraph
from ..passes.profiles.sites import sites_of
from ..runtime import subset
from ..support.diagnostics import Diagnostic, NewelError, SourceError, UsageError
from ..support.source import Source
from . import fingerprints, pipelines, plugins, registry
from .cache import cached, digest
from .exports import export_name, exports_of, keep_exports, may_run_long, signatures_of
from .files import note_inputs
from .importing import reading_formats, reusing_methods
from .inspection import apply_pass, blaming, verify_after
from .machine_code import LOCK
from .nesting import RECURSION_LIMIT, too_deep
from .stages import stage
from .units import Origin, Selection, Tier, Unit

if TYPE_CHECKING:
    from .runner import Outcome

_MAX_INTERPRETED = 4
"""So few functions without loops are interpreted sooner than they are compiled."""


class _Services:
    def __init__(self, origin: Origin, wanted: Wanted) -> None:
        self._origin = origin
        self.wanted = wanted

    def cached(self, key: str, make: Callable[[], bytes]) -> bytes:
        return cached((key, sys.version), make)

    def evaluate(self, module: ModuleOp) -> int | float | bool | None:
        return self._run(module).value

    def output(self, module: ModuleOp) -> str:
        return self._run(module).output

    def _run(self, module: ModuleOp) -> "Outcome":
        from .runner import Runner

        graph = CallGraph(module)
        is_quick = not may_run_long(graph) and len(graph.functions) <= _MAX_INTERPRETED
        origin = self._origin._replace(data=b"", module=module, profile="", recording=False)
        origin = origin._replace(passes="")
        runner = Runner(origin, "interp" if is_quick else "dev")
        (signature,) = runner.code(Selection(None)).unit.signatures
        return runner.invoke(Selection(None), signature, []).unwrap()

    def context(self) -> Context:
        return registry.new_context()


def source_of(origin: Origin) -> Source:
    return decoded(origin.name, origin.data)


@contextmanager
def quoting(origin: Origin | None) -> Iterator[None]:
    """Errors that leave get their source line."""
    try:
        yield
    except SourceError as error:
        if origin and origin.module is None:
            source = Source(origin.name, origin.data.decode(errors="replace"))
            error.revise(lambda it: it.quoting(source))
        raise


@contextmanager
def compiling(origin: Origin | None = None) -> Iterator[None]:
    """The conditions that the compiler runs under. They are global, so threads take turns."""
    with LOCK, quoting(origin), reusing_methods(), reading_formats(later=True):
        limit, collecting = sys.getrecursionlimit(), gc.isenabled()
        sys.setrecursionlimit(max(limit, RECURSION_LIMIT))
        gc.disable()
        try:
            yield
        except RecursionError as error:
            raise too_deep(error, origin.name if origin else "<module>") from None
        finally:
            sys.setrecursionlimit(limit)
            if collecting:
                gc.enable()


@stage("front end")
def translate(origin: Origin, wanted: Wanted | None = None, verifying: bool = True) -> Translation:
    """What a plug-in emits is verified, since IR that is not valid could give any answer."""
    if origin.module is not None:
        translation = Translation(origin.module.clone())
    else:
        language = registry.language(origin.language)
        make = language.translate_tests if origin.testing else language.translate
        if make is None:
            raise UsageError(f"the language of `.{origin.language}` files has no tests")
        is_own = registry.installed()[origin.language].startswith("newel.")
        culprit = f"the front end for `.{origin.language}`"
        with nullcontext() if is_own else blaming(culprit):
            translation = make(source_of(origin), _Services(origin, wanted or Wanted()))
        if verifying and not is_own:
            _verify_translation(translation, culprit)
        note_inputs(translation.inputs)
        remarks = [*_plugin_warnings(origin.language), *translation.remarks]
        translation = translation._replace(remarks=remarks)
    if origin.recursion_limit is not None:
        for function in functions_of(translation.module).values():
            function.attributes[DEPTH_LIMIT] = integer_attr(origin.recursion_limit)
    return translation


def _verify_translation(translation: object, culprit: str) -> None:
    if not (isinstance(translation, Translation) and isinstance(translation.module, ModuleOp)):
        raise NewelError(f"{culprit} must give a `Translation` of a `ModuleOp`")
    try:
        verify_after(None, translation.module)
    except SourceError as error:
        error.revise(lambda it: it._replace(help=f"{culprit} has let this through"))
        raise


def _plugin_warnings(extension: str) -> list[Diagnostic]:
    """What is wrong with the plug-ins that could have had a part in such a file."""
    found = [*registry.rivals(extension), *plugins.additions()[1], *pipelines.misplaced_steps()]
    if extension == "mlir":
        found += registry.catalogue().clashes
    return [Diagnostic("warning", it) for it in found]


def check(path: str | os.PathLike[str]) -> list[Diagnostic]:
    """What a file's language remarks on. Raises `SourceError` if the program is not valid."""
    origin = Origin.of_file(path)
    with compiling(origin):
        translation = translate(origin)
        return [*translation.advice, *translation.remarks]


def to_core(module: ModuleOp, origin: Origin, tier: Tier, verifying: bool = False) -> list[str]:
    """Run a tier's passes. Gives the Python modules that had a part, such as a plug-in's."""
    steps = pipelines.passes_for(pipelines.languages_in(module, origin.language), tier, origin)
    run_passes(module, steps, verifying)
    own = registry.installed()[origin.language].partition(":")[0]
    return [own, *(type(it).__module__ for it in steps)]


def run_passes(module: ModuleOp, steps: Sequence[ModulePass], verifying: bool) -> None:
    context = Context()
    if verifying:
        verify_after(None, module)
    for step in steps:
        is_own = type(step).__module__.startswith("newel.")
        apply_pass(step, context, module, verifying or not is_own)


def prepare(
    origin: Origin, selection: Selection, tier: Tier, verifying: bool
) -> tuple[Unit, ModuleOp]:
    """The selected exports in the core, and all of their unit but its code."""
    translation = translate(origin, Wanted(selection.name, selection.shown))
    module, remarks, refused = translation[:3]
    names = [*map(export_name, exports_of(module)), *translation.unwanted]
    keep_exports(
        module,
        lambda it: (
            selection.name in (None, export_name(it)) and bool(it.resume) == selection.resume
        ),
    )
    authors = {it.partition(".")[0] for it in to_core(module, origin, tier, verifying)}
    require_definitions(module, c_functions=True)
    unit = Unit(
        signatures_of(module),
        [name for name in dict.fromkeys(names) if name != ENTRY_POINT],
        {name: str(error) for name, error in refused.items()},
        [str(remark) for remark in remarks if remark.severity == "warning"],
        printer_of(module),
        {package: fingerprints.of_plugin(package) for package in sorted(authors)},
        {path: None if data is None else digest(data) for path, data in translation.inputs.items()}
        | {path: fingerprints.of_file(path) for path in origin.libraries},
        sites=tuple(map(tuple, sites_of(module))) if origin.recording else (),
    )
    return unit, module


def require_definitions(module: ModuleOp, c_functions: bool) -> None:
    """Refuse a declaration that nothing defines. Without `c_functions`, C's are the linker's."""
    for name, function in functions_of(module).items():
        if function.is_declaration and (c_functions or "." in name) and not _is_defined(name):
            raise error_at(function, f"@{name} is declared, but defined nowhere")
    printer = printer_of(module)
    if "." not in printer or not _is_defined(printer):
        raise error_at(module, f"the printer `{printer}` is not a function of a run-time module")


def _is_defined(symbol: str) -> bool:
    holder, dot, name = symbol.rpartition(".")
    if not dot:
        return hasattr(ctypes.pythonapi, name)
    try:
        function = getattr(import_module(holder), name, None)
    except (ImportError, TypeError, ValueError):
        return False
    return inspect.isfunction(function) and subset.symbol(function) == symbol
