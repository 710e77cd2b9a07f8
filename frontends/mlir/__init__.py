"""IR as text, at any stage down to the core."""

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp, i32, i64

from ...dialects.attributes import LOWER_FIRST, error_at, place_of, text_of
from ...dialects.check import is_scalar
from ...dialects.functions import PRIVATE, functions_of, is_private
from ...dialects.host import ExportOp
from ...dialects.shapes import is_buffer
from ...passes.analysis.cfg import ops_within
from ...passes.verify import verify
from ...support.diagnostics import Diagnostic
from ...support.source import Source
from ..language import ENTRY_POINT, Language, Services, Translation
from .parser import OTHER_DIALECTS, not_lowered, parse

_CODE = (
    *("func.call", "cf.", "scf.", "memref.alloca_scope"),
    *("check.", "heap.", "host.write", "par.", "raw."),
)


def require_code_in_functions(module: ModuleOp) -> None:
    """Nothing would run the rest, unless it is a plug-in's, whose lowering may."""
    if all(type(op).__module__.startswith(("newel.", "xdsl.")) for op in module.ops):
        for op in module.ops:
            # A language's op that holds definitions may have a result.
            if (op.results and not op.regions) or op.name.startswith(_CODE):
                raise error_at(op, f"`{op.name}` must stand in a function")


def export_public_functions(module: ModuleOp) -> dict[str, Diagnostic]:
    """Export each public function over scalars and memrefs, unless the module has exports.

    Gives the reason for each that one of MLIR's other types keeps from being called.
    """
    refused: dict[str, Diagnostic] = {}
    if any(isinstance(op, ExportOp) for op in module.ops):
        return refused
    for name, function in functions_of(module).items():
        inputs, outputs = function.function_type.inputs, function.function_type.outputs
        if is_private(function) or function.is_declaration:
            continue
        if name == ENTRY_POINT:
            raise error_at(function, "a public function needs a name")
        function.sym_visibility = PRIVATE
        is_entry = name == "main" and not inputs and outputs.data in ((), (i32,), (i64,))
        if name == "main" and not is_entry:
            message = "an entry point takes nothing, and gives nothing, an i32 or an i64"
            refused[ENTRY_POINT] = error_at(function, message, "use `--call main`").diagnostic
        if others := [it for it in (*inputs, *outputs) if not is_scalar(it) and not is_buffer(it)]:
            if "." not in others[0].name:
                message = f"cannot call a function over {others[0]}"
                help = LOWER_FIRST if others[0].name == "tensor" else ""
                refused[name] = error_at(function, message, help).diagnostic
            continue
        names = [it.name_hint or f"arg{it.index}" for it in function.args]
        if len(set(names)) < len(names):
            # xDSL reads `%x_1` and `%x_2` both as `x`.
            names = [f"arg{it.index}" for it in function.args]
        exports = [ExportOp.of(name, name, names)]
        if is_entry:
            exports.append(ExportOp.of(name, name, names, main=True))
        for export in exports:
            export.location = function.location
            module.body.block.add_op(export)
    return refused


def _translate(source: Source, services: Services) -> Translation:
    module = parse(source, services.context())
    verify(module)
    require_code_in_functions(module)
    refused = export_public_functions(module)
    if inner := next((it for it in module.ops if isinstance(it, ModuleOp)), None):
        fault = error_at(inner, "cannot lower a module within a module").diagnostic
        if not any(isinstance(it, ExportOp) and it.main for it in module.ops):
            refused.setdefault(ENTRY_POINT, fault)
        refused |= {it: fault for it in functions_of(inner) if it not in functions_of(module)}
    return Translation(module, list(_remarks(module)), refused)


def _remarks(module: ModuleOp) -> Iterator[Diagnostic]:
    exported = {text_of(it.export_name) for it in module.ops if isinstance(it, ExportOp)}
    is_program = exported <= {"main"}
    for op in ops_within(module):
        if op.name.startswith(OTHER_DIALECTS):
            yield not_lowered(op.name, place_of(op)).diagnostic
            return
        if op.name == "memref.global" and "constant" not in op.properties and not is_program:
            message = "this global has its first value again at each call from outside"
            yield Diagnostic("warning", message, place_of(op))


MLIR = Language(_translate)
