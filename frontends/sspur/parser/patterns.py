"""Types and patterns: the parts of the grammar that hold no expression."""

from collections.abc import Callable

from .. import syntax
from ..errors import error
from .cursor import Cursor


class PatternParser(Cursor):
    def type(self) -> syntax.Node:
        start = self.peek().span
        if self.accept("&"):
            mutable = bool(self.accept("mut"))
            self.expect("[")
            found = [syntax.Borrow(start, self.type(), mutable)]
            self.expect("]")
        elif self.at("("):
            found = self.items("(", self.type)
        elif self.accept("UNAME"):
            found = [syntax.TypeName(start, self.items("[", self.type) if self.at("[") else [])]
        else:
            raise self.unexpected("a type")
        if self.accept("->"):
            return syntax.FunctionType(start, list(found), self.type(), self.effects())
        return found[0] if len(found) == 1 else syntax.Tuple(start, list(found))

    def effects(self) -> list[syntax.TypeName]:
        found: list[syntax.TypeName] = []
        while self.at("!") or (found and self._at_further_effect()):
            self.advance()
            found.append(syntax.TypeName(self.expect("NAME").span, []))
            if self.accept("["):
                found[-1].arguments.append(self.type())
                while self.accept("|", ","):
                    found[-1].arguments.append(self.type())
                self.expect("]")
        return found

    def _at_further_effect(self) -> bool:
        return self.at(",") and self.at("NAME", ahead=1) and not self.at(":", ahead=2)

    def fields(self, value: Callable[[], syntax.Node]) -> list[syntax.Field]:
        def field() -> syntax.Field:
            name = self.expect("NAME").span
            return syntax.Field(name, value() if self.accept(":") else syntax.Name(name))

        return self.items("{", field)

    def pattern(self) -> syntax.Node:
        options = [self._single_pattern()]
        while self.accept("|"):
            options.append(self._single_pattern())
        return options[0] if len(options) == 1 else syntax.Alternatives(options[0].span, options)

    def _single_pattern(self) -> syntax.Node:
        token = self.peek()
        span = token.span
        if self.at("("):
            items = self.items("(", self.pattern)
            return items[0] if len(items) == 1 else syntax.Tuple(span, items)
        if self.at("["):
            return self._list_pattern()
        if self.at("some", "ok", "err") and self.at("(", ahead=1):
            self.position += 2
            inner = self.pattern()
            self.expect(")")
            return syntax.Wrapped(span, inner)
        if self.at("-") and self.at("INT", ahead=1):
            self.position += 2
            return syntax.Literal(span.through(self.peek(-1).span), -self.peek(-1).value)
        if not self.accept("_", "NAME", "UNAME", "INT", "STR", "true", "false"):
            raise self.unexpected("a pattern", "E_PARSE_PATTERN")
        match token.kind:
            case "_":
                return syntax.Underscore(span)
            case "NAME":
                return syntax.Wrapped(span, None) if span.text == "none" else syntax.Name(span)
            case "UNAME":
                return syntax.Construct(span, self.fields(self.pattern) if self.at("{") else None)
            case "INT":
                return syntax.Literal(span, token.value)
            case "STR" if all(isinstance(part, str) for part in token.value):
                return syntax.Literal(span, "".join(token.value))
            case "STR":
                raise error("E_PARSE_PATTERN", "a string pattern cannot interpolate", span)
            case _:
                return syntax.Literal(span, token.kind == "true")

    def _list_pattern(self) -> syntax.List:
        def item() -> syntax.Node:
            if dots := self.accept(".."):
                name = self.accept("NAME")
                return syntax.Rest(dots.span, syntax.Name(name.span) if name else None)
            return self.pattern()

        found = syntax.List(self.peek().span, self.items("[", item))
        for rest in [it for it in found.items if isinstance(it, syntax.Rest)][1:]:
            raise error("E_PARSE_PATTERN", "a list pattern has at most one `..`", rest.span)
        return found
