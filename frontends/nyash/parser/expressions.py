"""Expressions."""

from abc import ABC, abstractmethod

from ....support.diagnostics import SourceError
from ....support.source import Span
from .. import syntax
from ..syntax import Expression
from ..unsupported import unsupported
from .cursor import Cursor

_LEVELS = ("??", "or ||", "and &&", "|", "^", "&", "== !=", "< <= > >=", "+ -", "<< >>", "* / %")
_BINDING = {name: rank for rank, names in enumerate(_LEVELS) for name in names.split()}
_SPELLINGS = {"||": "or", "&&": "and", "!": "not"}
_WORD_LITERALS = {"true": True, "false": False, "null": None, "void": None}


class ExpressionParser(Cursor, ABC):
    @abstractmethod
    def block(self) -> syntax.Block: ...

    @abstractmethod
    def simple(self) -> syntax.Statement: ...

    @abstractmethod
    def assignment(self, target: Expression) -> syntax.Assign: ...

    @abstractmethod
    def closure(self) -> Expression: ...

    # expr = binary [ "?" expr ":" expr ]
    def expression(self, before_range: bool = False) -> Expression:
        value = self._binary(0)
        if mark := self.accept("?"):
            if_true = self.expression()
            self.expect(":")
            return syntax.Conditional(mark.span, value, if_true, self.expression(before_range))
        if self.at("..") and not before_range:
            raise unsupported("`..` as a value", self.peek().span)
        return value

    def head(self, before_range: bool = False) -> Expression:
        """An expression that a block follows."""
        with self.setting(in_head=True):
            return self.expression(before_range)

    def _goes_on(self, *texts: str) -> bool:
        token = self.peek()
        ends = token.on_new_line and not token.in_brackets and token.kind in ("(", "[", "-")
        return token.kind in texts and not ends

    # binary = unary { OPERATOR unary }
    def _binary(self, least: int) -> Expression:
        left = self._unary()
        while _BINDING.get(kind := self.peek().kind, -1) >= least and self._goes_on(kind):
            span = self.advance().span
            right = self._binary(_BINDING[kind] + 1)
            left = syntax.Binary(span, _SPELLINGS.get(kind, kind), left, right)
        return left

    # unary = ("-" | "!" | "not" | "~" | "await" | "weak") unary | postfix
    def _unary(self) -> Expression:
        token, following = self.peek(), self.peek(1)
        is_weak = (
            token.text == "weak"
            and following.kind in ("NAME", "me", "this", "new")
            and not following.on_new_line
        )
        if not is_weak and token.kind not in ("-", "!", "not", "~", "await"):
            return self._postfix()
        self.file.uses_weak |= is_weak
        self.advance()
        return syntax.Unary(token.span, _SPELLINGS.get(token.text, token.text), self._unary())

    # postfix = primary { ("." | "?.") WORD [args] | args | "[" expr "]" | "?" }
    def _postfix(self) -> Expression:
        value = self._primary()
        while self._goes_on(".", "?.", "(", "[", "?"):
            token = self.peek()
            if self.accept("."):
                value = self._member(value)
            elif self.accept("?."):
                held = syntax.Variable("", self.routine)
                step = self._member(syntax.Name(token.span, held))
                value = syntax.IfPresent(token.span, value, held, step)
            elif self.at("("):
                value = self.refer(syntax.Call(value.span, value, self._arguments()))
            elif self.accept("["):
                value = syntax.Index(token.span, value, self._enclosed("]"))
            elif self.peek(1).on_new_line or self.at(")", "]", "}", ",", ";", ahead=1):
                if self.in_cleanup:
                    raise SourceError("`?` cannot leave a cleanup", token.span)
                value = syntax.Propagate(self.advance().span, value)
            else:
                break
        return value

    def _member(self, receiver: Expression) -> Expression:
        name = self.name(any_word=True)
        if not self._goes_on("("):
            return self.refer(syntax.Member(name, receiver))
        arguments = self._arguments()
        if name.text in ("is", "as") and len(arguments) == 1:
            return syntax.TypeTest(name, name.text, receiver, type_name(arguments[0]))
        self.file.uses_fini |= name.text == "fini"
        return self.refer(syntax.Invoke(name, receiver, arguments))

    def _arguments(self) -> list[Expression]:
        return self.items("(", ")", self.expression)

    def _enclosed(self, closer: str) -> Expression:
        with self.setting(in_head=False):
            value = self.expression()
            if closer == ")" and isinstance(value, syntax.Name) and self.at("="):
                value = syntax.Assigned(value.span, self.assignment(value))
        self.expect(closer)
        return value

    def _primary(self) -> Expression:
        token = self.peek()
        if literal := self._literal():
            return literal
        if self.at("fn", "function") and self._at_closure():
            return self.closure()
        if token.kind == "NAME":
            return self.refer(self.use(self.advance().span, token.text))
        if self.accept("me", "this"):
            return self._receiver(token.span)
        if self.accept("("):
            return self._enclosed(")")
        if self.at("["):
            return syntax.ArrayLiteral(token.span, self.items("[", "]", self.expression))
        if self.at("%{"):
            return syntax.MapLiteral(token.span, self.items("%{", "}", self._entry))
        if self.accept("new"):
            name = self.name()
            self.type_arguments()
            return self.refer(syntax.New(name, self._arguments()))
        if self.accept("from"):
            receiver, parent = self._receiver(token.span), self.name()
            self.expect(".")
            name = self.name(any_word=True)
            return self.refer(syntax.From(name, parent, receiver, self._arguments()))
        if self.accept("peek", "match"):
            subject, arms = self.head(), list[syntax.Arm]()
            with self.setting(in_head=False):
                for _ in self.until_brace():
                    with self.recovering(), self.scopes.nested():
                        arms.append(self._arm())
                    self.accept(",")
            return syntax.Match(token.span, subject, arms)
        if self.at("{") and not self.in_head:
            help = 'a map is written `%{"key" => value}`'
            raise unsupported("`{ ... }` as an expression", token.span, help)
        raise self.unexpected("an expression")

    def _receiver(self, word: Span) -> syntax.Name:
        name = self.use(word, "me")
        if name.variable is None:
            raise SourceError(f"`{word.text}` outside a method", word)
        return name

    def _literal(self) -> syntax.Literal | None:
        token = self.peek()
        if token.kind != "LITERAL" and token.kind not in _WORD_LITERALS:
            return None
        return syntax.Literal(self.advance().span, _WORD_LITERALS.get(token.kind, token.value))

    def _at_closure(self) -> bool:
        """`fn(x) {` is a call before a block only where a variable is called `fn`."""
        if not self.at("(", ahead=1) or (self.in_head and self.scopes.find(self.peek().text)):
            return False
        ahead = 2
        while self.at_word(ahead) or self.at(*",:.<>[]", ">>", ahead=ahead):
            ahead += 1
        return self.at(")", ahead=ahead) and self.at("{", ahead=ahead + 1)

    def _entry(self) -> tuple[Expression, Expression]:
        key = syntax.Literal(self.peek().span, self.string())
        self.expect("=>")
        return key, self.expression()

    # pattern [ "if" expr ] "=>" ( block | simple )
    def _arm(self) -> syntax.Arm:
        span, literals, type, variable = self.peek().span, list[syntax.Literal](), None, None
        if self.at("[", "{", "%{"):
            raise unsupported("an array or map pattern", span)
        if self.at_name() and self.at("(", ahead=1):
            type = self.name().text
            self.expect("(")
            variable = self.declare(self.name()) if self.at_name() else None
            self.expect(")")
        elif not self.accept("_", "else"):
            literals.append(self._pattern_literal())
            while self.accept("|"):
                literals.append(self._pattern_literal())
        guard = self.expression() if self.accept("if") else None
        self.expect("=>")
        body = self.block() if self.at("{") else syntax.Block(span, [self.simple()])
        return syntax.Arm(span, literals, type, variable, guard, body)

    def _pattern_literal(self) -> syntax.Literal:
        minus = self.accept("-")
        if minus and not isinstance(self.peek().value, int | float):
            raise self.unexpected("a number")
        literal = self._literal()
        if literal is None:
            raise self.unexpected("a pattern")
        if minus and isinstance(literal.value, int | float):
            literal.value = -literal.value
        return literal


def type_name(argument: Expression) -> str:
    if not (isinstance(argument, syntax.Literal) and isinstance(argument.value, str)):
        raise SourceError("the name of a type must be a string literal", argument.span)
    return argument.value
