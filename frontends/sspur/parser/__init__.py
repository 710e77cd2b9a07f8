"""A recursive-descent parser, since columns decide where `else` and `|` belong."""

from contextlib import suppress

from ....support.diagnostics import Errors, SourceError
from ....support.source import Source, Span
from .. import syntax
from ..errors import Unsupported, error
from ..layout import NEW_LINE, column_of, lay_out
from ..lexer import Lexer, Token
from .cursor import END
from .statements import StatementParser

_UNSUPPORTED_DEFINITIONS = {
    **dict.fromkeys(("trait", "impl"), "traits"),
    **dict.fromkeys(("use", "pub"), "packages"),
    **dict.fromkeys(("store", "svc", "queue"), "services"),
    "effect": "effect declarations",
    "profile": "profiles",
    "extern": "`extern` functions",
    "static": "`static` variables",
    "res": "resource types",
}


def parse(source: Source) -> list[syntax.Definition]:
    """After an error it goes on at the next definition, laid out anew, as a bracket may be open."""
    tokens = Lexer(source, _parse_hole).tokens()
    margin = column_of(tokens[0].span) if tokens else 0
    definitions: list[syntax.Definition] = []
    with Errors() as errors:
        while tokens:
            parser = _Parser(lay_out(tokens), Span(source, len(source.text), len(source.text)))
            with errors.caught():
                definitions = parser.program()
                break
            tokens = _from_next_definition(tokens, parser.definition_start, margin)
    return definitions


def _from_next_definition(tokens: list[Token], after: int, margin: int) -> list[Token]:
    for index, (kind, span, *_) in enumerate(tokens):
        is_keyword = kind in ("fn", "type", "test") or span.text in ("rule", "kernel")
        if is_keyword and span.start > after and column_of(span) == margin:
            return tokens[index:]
    return []


def _parse_hole(tokens: list[Token]) -> syntax.Node:
    parser = _Parser(tokens, tokens[-1].span)
    found = parser.expression()
    parser.expect(END)
    return found


class _Parser(StatementParser):
    definition_start = 0

    def program(self) -> list[syntax.Definition]:
        definitions: list[syntax.Definition] = []
        column = self.peek().indent
        while not self.at(END):
            self.definition_start = self.peek().span.start
            if self.at(NEW_LINE) and self.peek().indent > column and not self.at("|", ahead=1):
                raise self.stray_indent()
            self.expect(NEW_LINE)
            definitions.append(self._definition())
        return definitions

    def _definition(self) -> syntax.Definition:
        if self.at("fn", "rule", "kernel"):
            return self.function()
        if self.accept("type"):
            return self._type_definition()
        if self.accept("test"):
            name = self.expect("NAME").span
            with self.under(self._equals()):
                return syntax.Test(name, self.sequence(self.expression()))
        if feature := _UNSUPPORTED_DEFINITIONS.get(self.peek().span.text):
            raise Unsupported(feature, self.peek().span)
        raise self.unexpected("`fn`, `type`, `rule`, `kernel` or `test`")

    def _equals(self) -> Token:
        return self.accept_on_any_line("=") or self.expect("=")

    def _type_parameters(self) -> list[Span]:
        def parameter() -> Span:
            name = self.accept("NAME") or self.expect("UNAME")
            if self.at(":"):
                raise Unsupported("bounds on type parameters", self.peek().span)
            return name.span

        return self.items("[", parameter) if self.at("[") else []

    def _parameter(self) -> syntax.Parameter:
        name = self.expect("NAME").span
        self.expect(":")
        return syntax.Parameter(name, self.type(), self._clause(self.accept("where")))

    def _clause(self, word: Token | None) -> syntax.Clause | None:
        return syntax.Clause(word.span, self.condition()) if word else None

    def _type_definition(self) -> syntax.TypeDefinition:
        name, parameters = self.expect("UNAME").span, self._type_parameters()
        self.expect("=")
        is_new, where = bool(self.accept("new")), None
        if is_new:
            body = self.type()
        elif self.at("{"):
            body = syntax.Shape(name, self.items("{", self._parameter))
        elif self._at_variants():
            self.accept("|")
            body = [self._variant()]
            while self.accept_on_any_line("|"):
                body.append(self._variant())
        else:
            body, where = self.type(), self._clause(self.accept("where"))
        derives: list[Span] = []
        while self.accept(",") if derives else self.accept_on_any_line("derive"):
            derives.append(self.expect("UNAME").span)
        return syntax.TypeDefinition(name, parameters, body, is_new, where, derives)

    def _at_variants(self) -> bool:
        """A lone word is read as a type. If it names none, it becomes a variant later."""
        after = 2 if self.at(NEW_LINE, ahead=1) else 1
        return self.at("|") or (self.at("UNAME") and self.at("{", "|", ahead=after))

    def _variant(self) -> syntax.Shape:
        name = self.expect("UNAME").span
        return syntax.Shape(name, self.items("{", self._parameter) if self.at("{") else [])

    def function(self) -> syntax.Function:
        keyword = self.advance().span.text
        if keyword == "kernel":
            self.expect("fn")
        name, type_parameters = self.expect("NAME").span, self._type_parameters()
        parameters = self.items("(", self._parameter)
        result, effects = self.type() if self.accept("->") else None, self.effects()
        grid = self._grid() if keyword == "kernel" else None
        clauses: list[syntax.Clause] = []
        words = ("pre",) if grid else ("pre", "post", "ex")
        while clause := self._clause(self.accept_on_any_line(*words)):
            clauses.append(clause)
        if keyword == "rule":
            body = self._table()
        else:
            with self.under(self._equals()):
                body = syntax.Kernel(*grid, self.branch()) if grid else self._body()
        return syntax.Function(name, type_parameters, parameters, result, effects, clauses, body)

    def _grid(self) -> tuple[Span, list[syntax.Node]]:
        self.expect("@")
        word = self.accept("grid2") or self.expect("grid")
        return word.span, self.items("(", self.expression)

    def _body(self) -> syntax.Node:
        if not (self.at("alt") and self.at("|", ahead=1 + self.at(NEW_LINE, ahead=1))):
            return self.sequence(self.expression())
        alt = syntax.Alt(self.advance().span, [])
        while bar := self.accept_on_any_line("|"):
            with self.under(bar):
                alt.branches.append((self.expression(), self._clause(self.accept("when"))))
            if alt.branches[-1][1] is None:
                return alt
        message = "the last branch of an `alt` must have no `when`"
        raise error("E_PARSE_ARMS", message, alt.branches[-1][0].span)

    def _table(self) -> syntax.Table:
        table = syntax.Table(self.peek().span, [], set())
        while bar := self.accept_on_any_line("|"):
            cells = [self._cell(table)]
            while self.accept(","):
                cells.append(self._cell(table))
            self.expect("=>")
            with self.under(bar):
                table.rows.append((cells, self.block_or_expression()))
        if not table.rows:
            raise self.unexpected("a row, `| cells => value`", "E_PARSE_ARMS")
        return table

    def _cell(self, table: syntax.Table) -> syntax.Node:
        start = self.position
        with suppress(SourceError):
            pattern = self.pattern()
            if self.at(",", "=>"):
                table.patterns.add(pattern)
                return pattern
        self.position = start
        return self.guard()
