"""xDSL's parser, with places, limits, and the forms that `mlir-opt` prints."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import (
    AnyFloat,
    DenseIntOrFPElementsAttr,
    IntegerType,
    LocationAttr,
    ModuleOp,
    UnknownLoc,
)
from xdsl.ir import Operation
from xdsl.parser import Parser, ParserState
from xdsl.utils.exceptions import ParseError, VerifyException
from xdsl.utils.lexer import Input, Token
from xdsl.utils.mlir_lexer import MLIRLexer, MLIRToken, MLIRTokenKind, StringLiteral

from ...dialects import stock
from ...dialects.attributes import (
    HIGHER_DIALECTS,
    LOWER_FIRST,
    location,
)
from ...support.diagnostics import Errors, SourceError
from ...support.source import Place, Source, Span
from ..characters import unexpected_character
from . import syntax

_STOCK_DIALECTS = ("arith.", "func.", "math.", "memref.", "scf.")
OTHER_DIALECTS = (
    *HIGHER_DIALECTS,
    *("async.", "complex.", "index.", "omp.", "ptr.", "shape.", "sparse_tensor.", "tosa."),
    *("transform.", "ub.", "vector."),
)
"""Those of MLIR's that are met beside them, and of which nothing is lowered."""
_MLIRS_DIALECTS = (*_STOCK_DIALECTS, "cf.", *OTHER_DIALECTS)

MAX_WIDTH = (1 << 24) - 1
"""Of an integer type, as in MLIR."""
MAX_DENSE_ITEMS = 1 << 26
"""xDSL writes out each item, even where one stands for all."""

_SPLAT = re.compile(r"<\s*[-\w]")
_DEFINITION = re.compile(r'^[ \t]*(?:"?func\.func\b|[#!][\w.]+ *=)', re.MULTILINE)


def _full_name(name: str) -> str:
    """Within a function, `mlir-opt` leaves out `func.`."""
    return f"func.{name}" if name in ("constant", "call_indirect") else name


def not_lowered(name: str, where: Span | Place | None) -> SourceError:
    help = LOWER_FIRST if name.startswith(HIGHER_DIALECTS) else "docs/mlir.md lists what is lowered"
    return SourceError(f"cannot lower `{name}`", where, help=help)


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
            if self.input.content.endswith("@", 0, start_pos):
                raise ParseError(token.span, "this name is not UTF-8 text")
        return token


class _Bits(Parser._TensorLiteralElement):
    """An item in hexadecimal, as infinities and NaNs are written. xDSL takes it for an integer."""

    def to_type(self, parser: Any, type: Any) -> Any:
        if not isinstance(type, AnyFloat):
            return super().to_type(parser, type)
        if self.to_int(parser).bit_length() > type.bitwidth:
            parser.raise_error(f"these are too many bits for {type}", self.span)
        return next(
            type.iter_unpack(self.to_int(parser).to_bytes(type.compile_time_size, "little"))
        )


class _CustomForm:
    """Stands for an op's class while its custom form is read."""

    def __init__(self, kind: type[Operation]) -> None:
        self.kind = kind
        self.dialect_name = kind.dialect_name

    def parse(self, parser: Parser) -> Operation:
        return syntax.FORMS[self.kind.name](parser, self.kind)


class _LocatingParser(Parser):
    """Gives each op that states no location its own place in the text."""

    def __init__(self, context: Context, source: Source) -> None:
        super().__init__(context, "", source.name)
        self._first_uses: dict[str, Span] = {}
        self.source = source
        self.unsigned_loops: list[Operation] = []
        self._opened: list[str] = []
        """The names of the ops that are being read, the outermost first."""

    def start_at(self, offset: int) -> None:
        lexer = _Lexer(Input(self.source.text, self.source.name))
        lexer.pos = offset
        self._parser_state = ParserState(lexer)

    @property
    def is_in_function(self) -> bool:
        return "func.func" in self._opened

    def parse_definition(self) -> None:
        is_alias = self._current_token.text[0] in "#!"
        self._parse_alias_def() if is_alias else self.parse_operation()

    def resolve_operand(self, operand: Any, type: Any) -> Any:
        name = operand.operand_name
        if name not in self.ssa_values and name not in self.forward_ssa_references:
            self._first_uses[name] = Span(self.source, operand.span.start, operand.span.end)
        return super().resolve_operand(operand, type)

    def parse_module(self, allow_implicit_module: bool = True) -> ModuleOp:
        if allow_implicit_module and self._current_token.kind is MLIRTokenKind.EOF:
            return ModuleOp([])
        try:
            return super().parse_module(allow_implicit_module)
        except ParseError as error:
            # xDSL lists them all at the end of the file.
            if error.msg.startswith("values used but not defined"):
                with Errors() as errors:
                    for name in self.forward_ssa_references:
                        errors.add(SourceError(f"%{name} is not defined", self._first_uses[name]))
            raise

    def _parse_optional_integer_or_float_type(self) -> Any:
        span, type = self._current_token.span, super()._parse_optional_integer_or_float_type()
        if isinstance(type, IntegerType) and type.bitwidth > MAX_WIDTH:
            self.raise_error(f"an integer type has at most {MAX_WIDTH:,} bits", span)
        return type

    def _parse_dense_literal_type(self) -> Any:
        return self._modest(super()._parse_dense_literal_type())

    def parse_dense_int_or_fp_elements_attr(self, type: Any) -> Any:
        type = type and self._modest(type)
        if not _SPLAT.match(self.source.text, self.pos):
            return super().parse_dense_int_or_fp_elements_attr(type)
        # xDSL would check and pack the one item anew for each place that it fills.
        self.parse_punctuation("<")
        item = self._parse_tensor_literal_element()
        self.parse_punctuation(">", " in dense attribute")
        if type is None:
            self.parse_punctuation(":", " in dense attribute")
            type = self._parse_dense_literal_type()
        return DenseIntOrFPElementsAttr.from_list(type, [item.to_type(self, type.element_type)])

    def _modest(self, type: Any) -> Any:
        if math.prod(type.get_shape()) > MAX_DENSE_ITEMS:
            start = self.source.text.rfind("dense", 0, self.pos)
            self.raise_error(f"a `dense` has at most {MAX_DENSE_ITEMS:,} items", start, start + 5)
        return type

    @property
    def span(self) -> Span:
        return Span(self.source, self.pos, self.pos + 1)

    def _get_op_by_name(self, name: str) -> Any:
        self._opened.append(name)
        kind = stock.OPS.get(name) or self._registered(name)
        return _CustomForm(kind) if kind.name in syntax.FORMS else kind

    def _parse_generic_operation(self, op_type: Any) -> Operation:
        is_stand_in = isinstance(op_type, _CustomForm)
        return super()._parse_generic_operation(op_type.kind if is_stand_in else op_type)

    def _registered(self, name: str) -> type[Operation]:
        try:
            return super()._get_op_by_name(name)
        except ParseError:
            # xDSL points at what follows the name, which may be on the next line.
            start = self.source.text.rfind(name, 0, self.pos)
            span, name = Span(self.source, start, start + len(name)), _full_name(name)
            if name.startswith(_MLIRS_DIALECTS):
                raise not_lowered(name, span) from None
            raise SourceError(f"there is no op `{name}`", span) from None

    def parse_comma_separated_list(self, delimiter: Any, parse: Any, context_msg: str = "") -> Any:
        # In MLIR the one type of `-> i32` needs no parentheses.
        is_bare = delimiter is self.Delimiter.PAREN and self._current_token.text != "("
        if is_bare and parse in (self.parse_type, self.parse_attribute) and self._follows("->"):
            return [parse()]
        return super().parse_comma_separated_list(delimiter, parse, context_msg)

    def _follows(self, text: str) -> bool:
        return self.source.text[max(self.pos - 200, 0) : self.pos].rstrip().endswith(text)

    def _parse_tensor_literal_element(self) -> Any:
        is_hexadecimal = self._current_token.text.startswith("0x")
        item = super()._parse_tensor_literal_element()
        return _Bits(item.is_negative, item.value, item.span) if is_hexadecimal else item

    def _parse_location(self) -> LocationAttr:
        # MLIR defines most aliases at the end. The op's own place in the text serves as well.
        token = self._current_token
        if token.kind is MLIRTokenKind.HASH_IDENT and token.text not in self.attribute_aliases:
            self._consume_token()
            return UnknownLoc()
        return super()._parse_location()

    def parse_operation(self) -> Operation:
        start, depth = self.span, len(self._opened)
        try:
            op = super().parse_operation()
            if op.name.startswith(_STOCK_DIALECTS):
                syntax.adapt(op)
                self.unsigned_loops += [op] * (syntax.UNSIGNED in op.properties)
            del self._opened[depth:]
        except ParseError:
            if (name := "".join(self._opened[depth : depth + 1])).startswith(OTHER_DIALECTS):
                raise not_lowered(name, start) from None
            raise
        except (SourceError, RecursionError):
            raise
        except Exception as error:
            # The parsers of ops and attributes refuse what they cannot read with any exception.
            raise SourceError(str(error) or "cannot read this op", start) from None
        if isinstance(op.location, UnknownLoc):
            op.location = location(start.place)
        return op


@contextmanager
def _reading(parser: _LocatingParser, offset: int) -> Iterator[None]:
    try:
        parser.start_at(offset)
        yield
    except ParseError as error:
        if error.msg.startswith("Unexpected character"):
            # xDSL would show one that is invisible as it is.
            raise unexpected_character(parser.source, error.span.start) from None
        span = Span(parser.source, error.span.start, error.span.end)
        raise SourceError(error.msg, span) from None
    except (VerifyException, ValueError) as error:
        raise SourceError(str(error), parser.span) from None


def parse(source: Source, context: Context, implicit_module: bool = True) -> ModuleOp:
    parser = _LocatingParser(context, source)
    try:
        with _reading(parser, 0):
            module = parser.parse_module(implicit_module)
            for loop in parser.unsigned_loops:
                syntax.make_signed(loop)
            if isinstance(module.location, UnknownLoc):
                module.location = location(source.place(0))
            return module
    except SourceError:
        if not parser.is_in_function:
            raise
        with Errors() as errors:
            _read_further_functions(parser, errors)
            raise


def _read_further_functions(failed: _LocatingParser, errors: Errors) -> None:
    """For their errors. Each has a parser of its own, which knows only the aliases."""
    for found in _DEFINITION.finditer(failed.source.text, failed.pos):
        parser = _LocatingParser(failed.ctx, failed.source)
        parser.attribute_aliases = failed.attribute_aliases
        with errors.caught(), _reading(parser, found.start()):
            parser.parse_definition()
