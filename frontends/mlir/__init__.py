"""IR as text, at any stage down to the core."""

import re
from contextlib import suppress

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, UnknownLoc, i32, i64
from xdsl.ir import Operation
from xdsl.parser import Parser, ParserState
from xdsl.utils.exceptions import ParseError, VerifyException
from xdsl.utils.lexer import Input, Token
from xdsl.utils.mlir_lexer import MLIRLexer, MLIRToken, MLIRTokenKind, StringLiteral

from ...dialects.attributes import location
from ...dialects.check import is_scalar
from ...dialects.functions import PRIVATE, functions_of, is_private
from ...dialects.host import ExportOp
from ...passes.verify import verify
from ...support.diagnostics import SourceError
from ...support.source import Source, Span
from ..language import Language, Services, Translation


class _Lexer(MLIRLexer):
    """Reads any UTF-8 as a string, so that all the text which xDSL prints comes back as it was."""

    # xDSL's pattern takes exponential time to refuse a string that does not end.
    _unescaped_characters_regex = re.compile(r'"(?:[^"\\\n\v\f]|\\["nt\\]|\\[0-9A-Fa-f]{2})*+"')

    def _lex_string_literal(self, start_pos: int) -> MLIRToken:
        token = super()._lex_string_literal(start_pos)
        if token.kind is MLIRTokenKind.BYTES_LIT:
            with suppress(UnicodeDecodeError):
                StringLiteral.from_span(token.span).bytes_contents.decode()
                return Token(MLIRTokenKind.STRING_LIT, token.span)
        return token


class _LocatingParser(Parser):
    """Gives each op that states no location its own place in the text."""

    def __init__(self, context: Context, source: Source) -> None:
        super().__init__(context, "", source.name)
        self._parser_state = ParserState(_Lexer(Input(source.text, source.name)))
        self.source = source

    def here(self) -> Span:
        return Span(self.source, self.pos, self.pos + 1)

    def _get_op_by_name(self, name: str) -> type[Operation]:
        try:
            return super()._get_op_by_name(name)
        except ParseError:
            # xDSL points at what follows the name, which may be on the next line.
            start = self.source.text.rfind(name, 0, self.pos)
            span = Span(self.source, start, start + len(name))
            raise SourceError(f"there is no op `{name}`", span) from None

    def parse_operation(self) -> Operation:
        start = self.here()
        try:
            op = super().parse_operation()
        except (ParseError, SourceError, RecursionError):
            raise
        except Exception as error:
            # The parsers of ops and attributes refuse what they cannot read with any exception.
            raise SourceError(str(error) or "cannot read this op", start) from None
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
        if len(set(names)) < len(names):
            # xDSL reads `%x_1` and `%x_2` both as `x`.
            names = [f"arg{it.index}" for it in function.args]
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
