"""A place in a file's tokens, and the locals that are visible there."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TypeVar

from ....support.diagnostics import Errors, SourceError
from ....support.source import Source, Span
from ...cursor import TokenCursor
from ...recovery import braces_pair_up, item_end, next_definition
from ...scopes import Scopes
from ..lexer import END, RESERVED, Token, tokens_of
from ..limits import too_deep
from ..syntax import File, Name, Reference, Routine, Variable

T = TypeVar("T")
R = TypeVar("R", bound=Reference)

_SEQUELS = ("else", "catch", "finally", "cleanup")
_DEFINERS = ("box", "static", "function", "fn", "interface")


class Cursor(TokenCursor[Token]):
    def __init__(self, source: Source) -> None:
        super().__init__(tokens_of(source))
        self.routine = Routine(Span(source, 0, 0), "")
        self.file = File(self.routine)
        self.scopes: Scopes[Variable] = Scopes()
        self.errors = Errors()
        self.in_loop = False
        self.in_cleanup = False
        self.in_head = False
        """Whether a `{` would begin the block that follows the expression."""

    def at(self, *kinds: str, ahead: int = 0) -> bool:
        """A kind is a token's text, which may be a word that is special only in some places."""
        return self.peek(ahead).text in kinds

    def at_name(self, ahead: int = 0) -> bool:
        return self.peek(ahead).kind == "NAME"

    def at_word(self, ahead: int = 0) -> bool:
        return self.at_name(ahead) or self.peek(ahead).kind in RESERVED

    def introduces_name(self, *words: str) -> bool:
        """Whether one of these words is next, with a name after it on its line."""
        return self.at(*words) and self.at_name(1) and not self.peek(1).on_new_line

    def name(self, any_word: bool = False) -> Span:
        if not (self.at_word() if any_word else self.at_name()):
            raise self.unexpected("a name")
        return self.advance().span

    def names(self) -> list[Span]:
        found = [self.name()]
        while self.accept(","):
            found.append(self.name())
        return found

    def string(self) -> str:
        if not isinstance(text := self.peek().value, str):
            raise self.unexpected("a string")
        self.advance()
        return text

    def unexpected(self, wanted: str) -> SourceError:
        token = self.peek()
        shown = "a string" if isinstance(token.value, str) else f"`{token.text[:40]}`"
        found = "the end of the input" if token.kind == END else shown
        return token.error or SourceError(f"expected {wanted}, found {found}", token.span)

    @cached_property
    def _spans(self) -> list[Span]:
        return [it.span for it in self.tokens[:-1]]

    @cached_property
    def _braces_pair_up(self) -> bool:
        return braces_pair_up(self._spans)

    @contextmanager
    def recovering(self, at_top: bool = False) -> Iterator[None]:
        """Around an item of a block or of the file. An error in it is noted, and it is skipped."""
        start = self.position
        try:
            yield
        except RecursionError:
            raise too_deep(self.peek().span) from None
        except SourceError as error:
            if self._braces_pair_up:
                self.position = item_end(self._spans, start, self.position, _SEQUELS)
            elif at_top:
                onward = max(self.position, start + 1)
                self.position = next_definition(self._spans, onward, _DEFINERS)
            else:
                raise
            self.errors.add(error)

    def items(self, opener: str, closer: str, item: Callable[[], T]) -> list[T]:
        """A bracket of items, with commas between them and perhaps after them."""
        self.expect(opener)
        with self.setting(in_head=False):
            return self.items_until(closer, item)

    def until_brace(self) -> Iterator[None]:
        """One turn for each item between `{` and `}`."""
        opener = self.expect("{")
        while True:
            while self.accept(";"):
                pass
            if self.accept("}"):
                return
            if self.peek().kind == END:
                raise SourceError("this `{` is never closed", opener.span)
            yield

    def annotation(self) -> str:
        """[ ":" type ]. It gives the type's first word."""
        return self._type() if self.accept(":") else ""

    def _type(self) -> str:
        first = self.name(any_word=True)
        while self.accept("."):
            self.name()
        self.type_arguments()
        while self.at("[") and self.at("]", ahead=1) and not self.peek().on_new_line:
            self.position += 2
        return first.text

    def type_arguments(self) -> None:
        if not self.accept("<"):
            return
        while not self.at(">", ">>", ">="):
            self._type()
            if not self.accept(","):
                break
        token = self.peek()
        if token.kind in (">>", ">="):
            self.tokens[self.position] = token._replace(kind=token.text[1], text=token.text[1])
        else:
            self.expect(">")

    @contextmanager
    def setting(self, **state: object) -> Iterator[None]:
        before = {name: getattr(self, name) for name in state}
        vars(self).update(state)
        try:
            yield
        finally:
            vars(self).update(before)

    def declare(self, name: Span) -> Variable:
        if self.scopes.find_innermost(name.text):
            raise SourceError(f"`{name.text}` is declared twice in one block", name)
        variable = Variable(name.text, self.routine)
        self.scopes.bind(name.text, variable)
        return variable

    def use(self, span: Span, name: str) -> Name:
        variable = self.scopes.find(name)
        if variable and variable.owner is not self.routine:
            variable.is_captured = True
        return Name(span, variable)

    def refer(self, reference: R) -> R:
        self.file.references.append((reference, self.routine))
        return reference
