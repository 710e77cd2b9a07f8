"""IR as text, at any stage down to the core."""

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, UnknownLoc, i32, i64
from xdsl.ir import Operation
from xdsl.parser import Parser
from xdsl.utils.exceptions import ParseError, VerifyException

from ...dialects.attributes import location
from ...dialects.check import is_scalar
from ...dialects.functions import PRIVATE, functions_of, is_private
from ...dialects.host import ExportOp
from ...passes.verify import verify
from ...support.diagnostics import SourceError
from ...support.source import Source, Span
from ..language import Language, Services, Translation


class _LocatingParser(Parser):
    """Gives each op that states no location its own place in the text."""

    def __init__(self, context: Context, source: Source) -> None:
        super().__init__(context, source.text, source.name)
        self.source = source

    def here(self) -> Span:
        return Span(self.source, self.pos, self.pos + 1)

    def parse_operation(self) -> Operation:
        start = self.here()
        op = super().parse_operation()
        if isinstance(op.location, UnknownLoc):
            op.location = location(start.place)
        return op


def parse(source: Source, context: Context, implicit_module: bool = True) -> ModuleOp:
    parser = None
    try:
        parser = _LocatingParser(context, source)
        return parser.parse_module(implicit_module)
    except ParseError as error:
        raise SourceError(error.msg, Span(source, error.span.start, error.span.end)) from None
    except (VerifyException, ValueError) as error:
        raise SourceError(str(error), parser and parser.here()) from None


def export_public_functions(module: ModuleOp) -> None:
    """Export each public function over scalars, unless the module has exports of its own."""
    if any(isinstance(op, ExportOp) for op in module.ops):
        return
    for name, function in functions_of(module).items():
        inputs, outputs = function.function_type.inputs, function.function_type.outputs
        if is_private(function) or function.is_declaration:
            continue
        function.sym_visibility = PRIVATE
        if not all(is_scalar(type) for type in (*inputs, *outputs)):
            continue
        names = [it.name_hint or f"arg{it.index}" for it in function.args]
        exports = [ExportOp.of(name, name, names)]
        if name == "main" and not inputs and outputs.data in ((), (i32,), (i64,)):
            exports.append(ExportOp.of(name, name, names, main=True))
        for export in exports:
            export.location = function.location
            module.body.block.add_op(export)


def _translate(source: Source, services: Services) -> Translation:
    module = parse(source, services.context())
    verify(module)
    export_public_functions(module)
    return Translation(module)


MLIR = Language(_translate)
