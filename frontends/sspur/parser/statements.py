"""Blocks, statements, and the expressions whose extent depends on columns."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from ....support.diagnostics import SourceError
from .. import syntax
from ..errors import Unsupported, error
from ..layout import LAYOUT_OFF, NEW_LINE, column_of
from ..lexer import OPENERS, Token
from .expressions import ExpressionParser

_IN_A_PATTERN = ("NAME", "UNAME", "_", "INT", "FLOAT", "STR", "true", "false", "-", "|", *OPENERS)


class StatementParser(ExpressionParser, ABC):
    _margin = 0
    """The column of the enclosing statement, arm or `=`. A block must be deeper."""
    _outer_arm = -1
    """The column of the arm that is being read, if there is one."""

    @abstractmethod
    def function(self) -> syntax.Function: ...

    @contextmanager
    def under(self, head: Token) -> Iterator[None]:
        """Read what belongs to the statement, arm or function body that starts at `head`."""
        outside = self._margin, self._outer_arm
        self._margin = head.indent
        if head.kind == "|":
            self._outer_arm = head.indent
        try:
            yield
        finally:
            self._margin, self._outer_arm = outside

    def block(self) -> syntax.Block:
        first = self.peek()
        if first.kind != NEW_LINE or first.indent <= self._margin:
            raise self.unexpected("an indented block", "E_PARSE_BLOCK")
        statements: list[syntax.Node] = []
        while self.at(NEW_LINE) and self.peek().indent >= first.indent:
            if statements and self.at("|", "else", ahead=1):
                break
            if self.peek().indent > first.indent:
                raise self.stray_indent()
            with self.under(self.advance()):
                statements.append(self._statement())
        if first.value:
            self.accept(LAYOUT_OFF)
        return syntax.Block(first.span, statements)

    def stray_indent(self) -> SourceError:
        message = "this line does not line up with the block that it is in"
        return error("E_PARSE_INDENT", message, self.peek().span)

    def block_or_expression(self) -> syntax.Node:
        return self.block() if self.at(NEW_LINE) else self.expression()

    def branch(self) -> syntax.Node:
        return self.block() if self.at(NEW_LINE) else self._assignment_or_expression()

    def sequence(self, first: syntax.Node) -> syntax.Node:
        statements = [first]
        while self.accept(";"):
            statements.append(self._statement())
        return first if len(statements) == 1 else syntax.Block(first.span, statements)

    def _assignment_or_expression(self) -> syntax.Node:
        found = self.expression()
        return self.assignment(found) if self.at(":=") else found

    def _statement(self) -> syntax.Node:
        span = self.peek().span
        if self.at("fn"):
            return self.function()
        if self.accept("while"):
            return syntax.While(span, self.expression(), self.branch())
        if self.accept("for"):
            pattern = self.pattern()
            self.expect("in")
            return syntax.For(span, pattern, self.expression(), self.branch())
        if self.at("let") and self.at("NAME", "_", "(", ahead=1) and self._at_binding():
            raise Unsupported("the borrowed spelling `let`", span, "leave it out")
        if self.at("var") or self._at_binding():
            return self._binding()
        return self._assignment_or_expression()

    def _at_binding(self) -> bool:
        ahead = 0
        while self.at(*_IN_A_PATTERN, ahead=ahead):
            ahead = self.past(ahead)
        return self.at("=", ahead=ahead) or (self.at("NAME") and self.at(":", ahead=1))

    def _binding(self) -> syntax.Binding:
        first, mutable = self.peek(), bool(self.accept("var"))
        if mutable and not self.at("NAME", "("):
            raise self.unexpected("a name or a tuple of names")
        pattern = self.pattern()
        type = self.type() if isinstance(pattern, syntax.Name) and self.accept(":") else None
        self.expect("=")
        value, otherwise = self.expression(), None
        if not (mutable or type) and self.accept_on_any_line("else", least_column=first.indent + 1):
            otherwise = self.branch()
        return syntax.Binding(first.span, pattern, mutable, type, value, otherwise)

    def keyed(self) -> syntax.Node:
        keyword = self.advance()
        match keyword.kind:
            case "do":
                return self.block()
            case "if":
                return self._if(keyword)
            case "match" | "catch":
                return syntax.Match(keyword.span, self.expression(), self._arms(keyword))
            case _:
                return syntax.Leave(keyword.span, self.expression())

    def _if(self, keyword: Token) -> syntax.If:
        condition = self.expression()
        self.expect("then")
        if_true, ahead = self.branch(), int(self.at(NEW_LINE))
        if self.at("elif", ahead=ahead) and not self.at("=", ":=", NEW_LINE, ahead=ahead + 1):
            span = self.peek(ahead).span
            raise Unsupported("the borrowed spelling `elif`", span, "write `else if`")
        has_else = self.accept_on_any_line("else", least_column=keyword.indent)
        return syntax.If(keyword.span, condition, if_true, self.branch() if has_else else None)

    def _arms(self, keyword: Token) -> list[syntax.Arm]:
        arms: list[syntax.Arm] = []
        least_column = keyword.indent
        while bar := self.accept_on_any_line("|", least_column=least_column):
            if not arms:
                # An arm that is shallower than these goes to the list around them, if it can.
                least_column = max(least_column, min(column_of(bar.span), self._outer_arm + 1))
            with self.under(bar):
                arms.append(self._arm(bar))
        if not arms:
            raise self.unexpected("an arm, `| pattern => value`", "E_PARSE_ARMS")
        return arms

    def _arm(self, bar: Token) -> syntax.Arm:
        pattern, guard = self.pattern(), self.guard() if self.accept("if") else None
        self.expect("=>")
        body = self.block() if self.at(NEW_LINE) else self.sequence(self.branch())
        return syntax.Arm(bar.span, pattern, guard, body)

    def guard(self) -> syntax.Node:
        was_in_guard, self.in_guard = self.in_guard, True
        found = self.expression()
        self.in_guard = was_in_guard
        return found
