"""Statements. A cleanup is emitted once for each way out of what it guards."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from xdsl.ir import Block, SSAValue

from ....dialects import nyash as box
from ....dialects.nyash.boxes import PLAIN_TYPES
from ....dialects.nyash.types import INT, STRING
from ....support.diagnostics import SourceError
from ...ssa import Diverged
from .. import syntax
from ..builtins import CATCH_ALL
from ..limits import MAX_CLEANUP_COPIES, MAX_NESTED_CLEANUPS
from ..syntax import Statement
from .base import Guard, Loop, one_level
from .expressions import ExpressionEmitter


class StatementEmitter(ExpressionEmitter):
    gives_status = False
    """Whether a result stands for the program's exit status."""
    _cleanup_depth = _inner_cleanups = 0

    @contextmanager
    def _scope(self) -> Iterator[None]:
        outer = self.held
        self.held = list(outer)
        try:
            yield
        finally:
            self.held = outer

    def run(self, statements: Sequence[Statement]) -> None:
        with suppress(Diverged):
            self.block(statements, gives_value=False)

    def block(self, statements: Sequence[Statement], gives_value: bool) -> SSAValue | None:
        """Its value is that of its last statement, if that is an expression."""
        with self._scope():
            if self.program.uses_weak and any(isinstance(it, syntax.Defer) for it in statements):
                # A `fini` block sees even the locals after it alive, whichever have a value yet.
                for local in (it for it in statements if isinstance(it, syntax.Local)):
                    self.ir.write(local.variable, self.ir.literal(None))
                    self.held.append(local.variable)
            value = self._sequence(statements)
        return (value or self.ir.literal(None)) if gives_value else None

    def value_of(self, statements: Sequence[Statement]) -> SSAValue:
        value = self.block(statements, gives_value=True)
        assert value is not None
        return value

    def _sequence(self, statements: Sequence[Statement]) -> SSAValue | None:
        value = None
        for index, statement in enumerate(statements):
            if isinstance(statement, syntax.Defer):
                rest = partial(self._sequence, statements[index + 1 :])
                return self._with_cleanup(statement.body, rest)
            self.at(statement.span)
            value = self._statement(statement)
            if not self.ir.is_open:
                raise Diverged
        return value

    @one_level
    def _statement(self, node: Statement) -> SSAValue | None:
        match node:
            case syntax.Evaluate(_, expression):
                return self.expression(expression)
            case syntax.Assign():
                self.assign(node)
            case syntax.Local(_, variable, value):
                self.declare(variable, self.expression(value) if value else self.ir.literal(None))
            case syntax.Block() | syntax.Import(body=syntax.Block()):
                block = node.body if isinstance(node, syntax.Import) else node
                self.run(block.statements if block else ())
            case syntax.If(_, condition, if_true, if_false):
                starts, done = (self.ir.label(), self.ir.label()), self.ir.label()
                self.branch_on(condition, starts[0], starts[1] if if_false else done)
                for start, side in zip(starts, (if_true, if_false), strict=True):
                    if side and self.ir.enter(start):
                        self.run([side])
                        self.ir.jump(done)
                self.ir.enter(done)
            case syntax.Loop(_, condition, body):
                header, inside, done = self.ir.start_loop(), self.ir.label(), self.ir.label()
                self.branch_on(condition or syntax.Literal(node.span, True), inside, done)
                if self.ir.enter(inside):
                    self._turn(body, Loop(header, done))
                self.ir.enter(done)
            case syntax.Count():
                self._count(node)
            case syntax.Try(cleanup=syntax.Block() as cleanup):
                self._with_cleanup(cleanup, partial(self._try, node))
            case syntax.Try():
                self._try(node)
            case syntax.Leave(span):
                loop = next(it for it in reversed(self.frames) if isinstance(it, Loop))
                self._unwind(self.frames.index(loop))
                self.ir.jump(loop.done if span.text == "break" else loop.again)
            case syntax.Return(_, value):
                self.leave_with(self.operands(node, value)[0] if value else self.ir.literal(None))
            case syntax.Throw(_, value):
                self.throw("throw", *self.operands(node, value))
            case _:
                pass
        return None

    def assign(self, assignment: syntax.Assign) -> SSAValue:
        target, entry = assignment.target, ()
        if isinstance(target, syntax.Name):
            variable = self.variable(target)
            read, write = partial(self.read, variable), partial(self.write, variable)
        elif isinstance(target, syntax.Member):
            read = write = partial(self.field, target, *self.operands(target, target.receiver))
        else:
            holder, key = entry = self.operands(target, target.receiver, target.index)
            write = partial(self.invoke, holder, "set", key)
            read = partial(self._entry, holder, key)
        old = read() if assignment.operator else None
        (value,) = self.operands(assignment, assignment.value)
        if old is not None:
            if entry and assignment.operator == "+" and not self.program.is_library:
                self._let_go(entry, old, value)
            value = self.binary(assignment.operator, old, value)
        self.at(target.span)
        write(value)
        return value

    def _let_go(self, entry: Sequence[SSAValue], old: SSAValue, more: SSAValue) -> None:
        """A String that its array or map holds no more can grow in place."""
        done = self.ir.label()
        self.ir.go_on_if(self.is_a(old, PLAIN_TYPES[STRING]), done)
        self.sure("vacate", *entry, more)
        self.ir.jump(done)
        self.ir.enter(done)

    def _entry(self, holder: SSAValue, key: SSAValue) -> SSAValue:
        return self.sure("entry", holder, self.invoke(holder, "get", key))

    def _turn(self, body: syntax.Block, loop: Loop) -> None:
        with self.within(loop):
            self.run(body.statements)
        self.ir.jump(loop.again)

    def _count(self, node: syntax.Count) -> None:
        bounds = self.operands(node, node.first, node.end)
        first, end = (self.as_a(it, PLAIN_TYPES[INT], "Integer") for it in bounds)
        self.ir.write(node, first, node.variable.name)
        header, step, done = self.ir.start_loop(), self.ir.label(), self.ir.label()
        counter = self.ir.read(node)
        self.ir.go_on_if(self.equals(counter, end, "<"), done)
        with self._scope():
            self.declare(node.variable, counter)
            self._turn(node.body, Loop(step, done))
        if self.ir.enter(step):
            self.at(node.span)
            self.ir.write(node, self.sure("successor", counter))
            self.ir.jump(header)
        self.ir.enter(done)

    def match(self, node: syntax.Match) -> SSAValue:
        subject, done = self.expression(node.subject), self.ir.label()
        for arm in node.arms:
            following = self.ir.label()
            with self._scope():
                if self._pattern(arm, subject, following):
                    self.give(done, partial(self.value_of, arm.body.statements))
            if not self.ir.enter(following):
                return self.given(done)
        self.give(done, partial(self.ir.literal, None))
        return self.given(done)

    def _pattern(self, arm: syntax.Arm, subject: SSAValue, following: Block) -> bool:
        """Go on here if the arm is taken. False if it never is."""
        self.at(arm.span)
        if arm.literals:
            fits = self.ir.label()
            for literal in arm.literals:
                self.ir.go_on_if(self.equals(subject, self.expression(literal), "!="), fits)
            self.ir.jump(following)
            self.ir.enter(fits)
        self._bind(subject, arm.type, arm.variable, following)
        if arm.guard is None:
            return True
        self.branch_on(arm.guard, taken := self.ir.label(), following)
        return self.ir.enter(taken)

    def _bind(
        self, value: SSAValue, type: str | None, variable: syntax.Variable | None, other: Block
    ) -> None:
        if type is not None:
            self.ir.go_on_if(self.is_a(value, self.program.type_symbol(type)), other)
        if variable:
            self.declare(variable, value)

    def _try(self, node: syntax.Try) -> None:
        if not node.catches:
            return self.run(node.body.statements)
        handler, done = self.ir.label(), self.ir.label()
        with self.within(Guard(handler, None, len(self.held))):
            self.run(node.body.statements)
        self.ir.jump(done)
        if self.ir.enter(handler):
            self.at(node.span)
            error, place = self.take_error()
            for catch in node.catches:
                following = self.ir.label()
                with self._scope():
                    type = None if catch.type in CATCH_ALL else catch.type
                    self._bind(error, type, catch.variable, following)
                    self.run(catch.body.statements)
                self.ir.jump(done)
                if not self.ir.enter(following):
                    break
            else:
                self.rethrow(error, place)
        self.ir.enter(done)

    @one_level
    def _with_cleanup(
        self, cleanup: syntax.Block, body: Callable[[], SSAValue | None]
    ) -> SSAValue | None:
        guard, done, value = Guard(self.ir.label(), cleanup, len(self.held)), self.ir.label(), None
        with self.within(guard), suppress(Diverged):
            value = body()
            self._unwind(len(self.frames) - 1)
        self.ir.jump(done)
        if self.ir.enter(guard.handler):
            self.at(cleanup.span)
            error, place = self.take_error()
            self._clean_up(guard, self.frames)
            if self.ir.is_open:
                self.rethrow(error, place)
        if not self.ir.enter(done):
            raise Diverged
        return value

    def _unwind(self, depth: int) -> None:
        """Run the cleanups of all but the outermost `depth` frames."""
        for index in reversed(range(depth, len(self.frames))):
            if isinstance(guard := self.frames[index], Guard):
                self._clean_up(guard, self.frames[:index])

    def _clean_up(self, guard: Guard, frames: list[Loop | Guard]) -> None:
        if guard.cleanup is None or not self.ir.is_open:
            return
        if self._cleanup_depth == MAX_NESTED_CLEANUPS:
            message = f"cleanups can stand at most {MAX_NESTED_CLEANUPS} deep in one another"
            raise SourceError(message, guard.cleanup.span)
        self._inner_cleanups = self._inner_cleanups + 1 if self._cleanup_depth else 0
        if self._inner_cleanups > MAX_CLEANUP_COPIES:
            message = (
                f"the cleanups inside a cleanup can have at most {MAX_CLEANUP_COPIES} ways out"
            )
            raise SourceError(message, guard.cleanup.span, help="move some into a function")
        outer = self.frames, self.held, self._cleanup_depth
        self.frames, self.held = frames, self.held[: guard.held]
        self._cleanup_depth += 1
        self.run(guard.cleanup.statements)
        self.frames, self.held, self._cleanup_depth = outer

    def leave_with(self, value: SSAValue) -> None:
        self._unwind(0)
        if self.ir.is_open:
            self.ir.add(box.ReturnOp, [self.sure("status", value) if self.gives_status else value])
