"""Statements, and the bodies of functions."""

from collections.abc import Iterator
from contextlib import contextmanager

from ....support.diagnostics import SourceError
from .. import syntax
from ..lexer import END
from ..syntax import Block, Expression, Routine, Statement
from ..unsupported import BLOCKS, DECLARATIONS, unsupported
from .expressions import ExpressionParser

_ASSIGNMENTS = ("=", "+=", "-=", "*=", "/=")


class StatementParser(ExpressionParser):
    @contextmanager
    def inside(self, routine: Routine) -> Iterator[None]:
        with (
            self.setting(routine=routine, in_loop=False, in_cleanup=False, in_head=False),
            self.scopes.nested(),
        ):
            if routine.receiver:
                self.scopes.bind("me", routine.receiver)
            yield

    # "(" list(param) ")"
    def parameters(self) -> None:
        def parameter() -> None:
            self.routine.parameters.append(self.declare(self.name()))
            self.routine.annotations.append(self.annotation())

        self.items("(", ")", parameter)

    def closure(self) -> Expression:
        routine = Routine(self.advance().span, "fn", self.routine.box, outer=self.routine)
        with self.inside(routine):
            self.parameters()
            routine.body = self.block().statements
        return syntax.Closure(routine.span, routine)

    # block = "{" { stmt } "}"
    def block(self) -> Block:
        block = Block(self.peek().span, [])
        with self.scopes.nested(), self.setting(in_head=False):
            for _ in self.until_brace():
                with self.recovering():
                    if self.at_declaration():
                        raise unsupported("a declaration inside a block", self.peek().span)
                    block.statements += self.statement()
        return block

    def at_declaration(self) -> bool:
        return (
            self.at("box", "static", "using")
            or (self.at("include") and isinstance(self.peek(1).value, str))
            or (self.at("interface") and self.at("box", ahead=1))
            or self.introduces_name("function", "fn", "interface", "global")
        )

    def statement(self) -> list[Statement]:
        span = self.peek().span
        if self.at("local") or self.introduces_name("outbox"):
            self.advance()
            found: list[Statement] = [self._local()]
            while self.accept(","):
                found.append(self._local())
            return found
        if self.at("if"):
            return [self._if()]
        if self.at("loop", "for") and self.at_name(1) and self.at("in", ahead=2):
            return [self._count()]
        if self.accept("loop", "while"):
            condition = None if self.at("{") else self.head()
            return [syntax.Loop(span, condition, self._loop_body())]
        if self.accept("try") or self.at("{"):
            return [self.with_handlers(self.block())]
        if self.at("fini") and self.at("{", ahead=1):
            return [syntax.Defer(span, self._cleanup())]
        if self.accept("nowait"):
            return [self._nowait()]
        self._refuse_unsupported()
        return [self.simple()]

    def _refuse_unsupported(self) -> None:
        token = self.peek()
        if self.at("catch", "finally") or (self.at("cleanup") and self.at("{", ahead=1)):
            raise unsupported("a handler that does not follow a block", token.span)
        is_import = self.at("import") and isinstance(self.peek(1).value, str)
        is_block = self.at(*BLOCKS) and self.at("{", ahead=1) and not self.peek(1).on_new_line
        if is_import or is_block or self.introduces_name(*DECLARATIONS, *BLOCKS):
            raise unsupported(f"`{token.text}`", token.span)

    def _local(self) -> Statement:
        name = self.name()
        self.annotation()
        value = self.expression() if self.accept("=") else None
        return syntax.Local(name, self.declare(name), value)

    # if = "if" expr block [ "else" ( if | block ) ]
    def _if(self) -> Statement:
        span, condition, body, other = self.advance().span, self.head(), self.block(), None
        if self.accept("else"):
            other = self._if() if self.at("if") else self.block()
        return syntax.If(span, condition, body, other)

    # ("loop" | "for") NAME "in" expr ".." expr block
    def _count(self) -> Statement:
        self.advance()
        name = self.name()
        self.expect("in")
        first, span, end = self.head(before_range=True), self.expect("..").span, self.head()
        with self.scopes.nested():
            variable = self.declare(name)
            variable.is_read_only = True
            return syntax.Count(span, variable, first, end, self._loop_body())

    def _loop_body(self) -> Block:
        with self.setting(in_loop=True):
            return self.block()

    # handlers = { "catch" [ "(" [ [NAME] NAME ] ")" ] block } [ ("finally" | "cleanup") block ]
    def with_handlers(self, body: Block) -> Statement:
        catches: list[syntax.Catch] = []
        while self.at("catch"):
            self.advance()
            with self.scopes.nested():
                type, variable = None, None
                if self.accept("("):
                    type = self.name().text if self.at_name() and self.at_name(1) else None
                    variable = self.declare(self.name()) if self.at_name() else None
                    self.expect(")")
                catches.append(syntax.Catch(type, variable, self.block()))
        has_cleanup = self.at("finally") or (self.at("cleanup") and self.at("{", ahead=1))
        cleanup = self._cleanup() if has_cleanup else None
        return syntax.Try(body.span, body, catches, cleanup) if catches or cleanup else body

    def _cleanup(self) -> Block:
        self.advance()
        with self.setting(in_loop=False, in_cleanup=True):
            return self.block()

    # "nowait" NAME "=" expr
    def _nowait(self) -> Statement:
        name = self.name()
        span = self.expect("=").span
        future = syntax.Unary(span, "nowait", self.expression())
        if self.scopes.find(name.text):
            return syntax.Assign(span, self._target(self.use(name, name.text), "="), "", future)
        variable = self.declare(name)
        variable.yields_to_global = True
        return syntax.Local(name, variable, future)

    def simple(self) -> Statement:
        token = self.peek()
        if self.accept("break", "continue"):
            if not self.in_loop:
                place = "cannot leave a cleanup" if self.in_cleanup else "outside a loop"
                raise SourceError(f"`{token.text}` {place}", token.span)
            return syntax.Leave(token.span)
        if self.accept("return"):
            if self.in_cleanup:
                raise SourceError("`return` cannot leave a cleanup", token.span)
            is_bare = self.peek().on_new_line or self.peek().kind in ("}", ";", ",", END)
            return syntax.Return(token.span, None if is_bare else self.expression())
        if self.accept("throw"):
            return syntax.Throw(token.span, self.expression())
        value = self.expression()
        return (
            self.assignment(value) if self.at(*_ASSIGNMENTS) else syntax.Evaluate(token.span, value)
        )

    def assignment(self, target: Expression) -> syntax.Assign:
        operator = self.advance()
        place = self._target(target, operator.text)
        return syntax.Assign(operator.span, place, operator.text[:-1], self.expression())

    def _target(
        self, target: Expression, operator: str
    ) -> syntax.Name | syntax.Member | syntax.Index:
        match target:
            case syntax.Name(span, None):
                if operator == "=" and self.routine is self.file.top_level:
                    self.file.globals.append(span)
                self.file.assigned.append(target)
                return target
            case syntax.Name(span, syntax.Variable() as variable) if variable.name != "me":
                if variable.is_read_only:
                    raise SourceError(f"the counter `{span.text}` cannot be assigned", span)
                variable.is_assigned = True
                return target
            case syntax.Member(span, receiver):
                if self.routine.box and syntax.is_me(receiver):
                    self.routine.box.assigned.append(span)
                return target
            case syntax.Index():
                return target
            case _:
                raise SourceError(
                    "only a variable, a field or an item can be assigned", target.span
                )
