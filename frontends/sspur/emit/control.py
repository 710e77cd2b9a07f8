"""Blocks, choices, patterns and loops, as branches."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from xdsl.dialects import arith
from xdsl.ir import Block

from ....dialects import sspur
from ....passes.editing import constant_of
from .. import syntax
from ..errors import Unsupported
from .base import Diverged, Join
from .expressions import ExpressionEmitter
from .ranges import Range
from .values import Value


class BodyEmitter(ExpressionEmitter):
    exit: Join

    def body(self, node: syntax.Node, value: Callable[[syntax.Node], Value] | None = None) -> Value:
        """The value of a function's body. Every `return` in it comes here too."""
        self.exit = Join(self, self.facts.types[node], "r")
        with suppress(Diverged):
            self.exit.arrive((value or self.value)(node))
        return self.exit.leave()

    def value(self, node: syntax.Node) -> Value:
        match node:
            case syntax.Block():
                return self._block(node)
            case syntax.If(_, condition, if_true, if_false):
                otherwise = partial(self.value, if_false) if if_false else tuple
                return self._choice(node, condition, partial(self.value, if_true), otherwise)
            case syntax.Is() | syntax.Binary() if node.span.text in ("is", "and", "or"):
                yes, no = (partial(self.ir.constant, it, sspur.BOOL) for it in (True, False))
                return self._choice(node, node, yes, no)
            case syntax.Match():
                return self._match(node)
            case syntax.Leave(_, value):
                self.exit.arrive(self.value(value))
                raise Diverged
            case syntax.Assignment(_, target, value):
                self.write(self.facts.variables[target], self.value(value))
            case syntax.While():
                self._while(node)
            case syntax.For():
                self._for(node)
            case _:
                return self.plain_value(node)
        return ()

    def _block(self, block: syntax.Block) -> Value:
        if not any(isinstance(it, syntax.Binding) and it.otherwise for it in block.statements):
            return self._statements(block, None)
        end = Join(self, self.facts.types[block])
        with suppress(Diverged):
            end.arrive(self._statements(block, end))
        return end.leave()

    def _statements(self, block: syntax.Block, end: Join | None) -> Value:
        result: Value = ()
        for statement in block.statements:
            if not isinstance(statement, syntax.Binding):
                result = self.value(statement)
                continue
            value, result = self.value(statement.value), ()
            if end is None or statement.otherwise is None:
                self._bind(statement.pattern, value, None)
                continue
            matched, missed = self.ir.label(), self.ir.label()
            self._bind(statement.pattern, value, missed)
            self.ir.jump(matched)
            end.side(missed, partial(self.value, statement.otherwise))
            self.enter(matched)
        return result

    def _choice(self, node: syntax.Node, test: syntax.Node, *sides: Callable[[], Value]) -> Value:
        starts, join = (self.ir.label(), self.ir.label()), Join(self, self.facts.types[node])
        self.branch_on(test, *starts)
        for start, side in zip(starts, sides, strict=True):
            join.side(start, side)
        return join.leave()

    def branch_on(self, node: syntax.Node, if_true: Block, if_false: Block) -> None:
        ir, word = self.ir, node.span.text
        with suppress(Diverged):
            match node:
                case syntax.Unary(_, operand) if word == "not":
                    self.branch_on(operand, if_false, if_true)
                case syntax.Binary(_, left, right) if word in ("and", "or"):
                    undecided = ir.label()
                    sides = (undecided, if_false) if word == "and" else (if_true, undecided)
                    self.branch_on(left, *sides)
                    self.enter(undecided)
                    self.branch_on(right, if_true, if_false)
                case syntax.Is(_, subject, pattern):
                    self._bind(pattern, self.value(subject), if_false)
                    ir.jump(if_true)
                case _:
                    truth = self.scalar(node)
                    ir.at(node.span).fork(truth, if_true, if_false)

    def _match(self, node: syntax.Match) -> Value:
        subject, join = self.value(node.subject), Join(self, self.facts.types[node])
        # The arms without a guard cover everything, so the last of them needs no test.
        last = [arm for arm in node.arms if not arm.guard][-1]
        for arm in node.arms:
            matched, missed = self.ir.label(), self.ir.label()
            self._bind(arm.pattern, subject, None if arm is last else missed)
            if arm.guard:
                self.branch_on(arm.guard, matched, missed)
            else:
                self.ir.jump(matched)
            join.side(matched, partial(self.value, arm.body))
            if not self.ir.enter(missed):
                break
        return join.leave()

    def _bind(self, pattern: syntax.Node, value: Value, missed: Block | None) -> None:
        """Go on with the pattern's names bound, or else to `missed`. Without that it must match."""
        ir = self.ir.at(pattern.span)
        match pattern:
            case syntax.Name():
                self.write(self.facts.variables[pattern], value)
            case syntax.Literal() if missed is not None:
                matched = ir.label()
                ir.fork(self.compare("==", value, self.plain_value(pattern)), matched, missed)
                ir.enter(matched)
            case syntax.Tuple(_, items):
                assert isinstance(value, tuple)
                for item, part in zip(items, value, strict=True):
                    self._bind(item, part, missed)
            case syntax.Alternatives(_, options):
                matched = ir.label()
                for option in options:
                    following = ir.label()
                    self._bind(option, value, missed if option is options[-1] else following)
                    ir.jump(matched)
                    if not ir.enter(following):
                        break
                ir.enter(matched)

    def _while(self, node: syntax.While) -> None:
        ir = self.ir.at(node.span)
        header, inside, done = ir.start_loop(), ir.label(), ir.label()
        self.branch_on(node.condition, inside, done)
        with suppress(Diverged):
            self.enter(inside)
            self.value(node.body)
            ir.jump(header)
        self.enter(done)

    def _for(self, node: syntax.For) -> None:
        items, ir = self._range(node.items), self.ir.at(node.span)
        name = node.pattern.span.text if isinstance(node.pattern, syntax.Name) else ""
        ir.write(node, items.start, name)
        header, inside, following, done = ir.start_loop(), ir.label(), ir.label(), ir.label()
        counter = ir.read(node)
        ir.fork(items.is_before(counter, items.end), inside, done)
        ir.enter(inside)
        with suppress(Diverged):
            self._bind(node.pattern, counter, following)
            self.value(node.body)
            ir.jump(following)
        if ir.at(node.span).enter(following):
            if items.step_limit is not None:
                again = ir.label()
                ir.fork(items.is_before(counter, items.step_limit), again, done)
                ir.enter(again)
            ir.write(node, ir.value(arith.AddiOp, (counter, items.step)), name)
            ir.jump(header)
        ir.enter(done)

    def _range(self, node: syntax.Node) -> Range:
        if isinstance(node, syntax.Binary) and node.span.text == "..":
            start, end = self.scalar(node.left), self.scalar(node.right)
            return Range(self.ir, start, end, self.ir.at(node.span).constant(1))
        if not (isinstance(node, syntax.Call) and self.is_builtin(node, "range")):
            raise Unsupported("lists", node.span)
        start, end, step = map(self.scalar, node.arguments)
        ir = self.ir.at(node.span)
        if not constant_of(step):
            is_moving = ir.compare("ne", step, ir.constant(0))
            self.require("step", is_moving, ["range step must not be 0"], node.span)
        return Range(ir, start, end, step)
