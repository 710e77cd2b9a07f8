"""Expressions."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from xdsl.ir import Block, SSAValue

from ....dialects import nyash as box
from ....dialects.nyash.boxes import APPLY, ARRAY, LIBRARY, MAP, NEW
from ....dialects.nyash.builder import flags, word
from ...flow import short_circuit
from ...ssa import Diverged
from .. import syntax
from ..hierarchy import Shape
from ..parser.expressions import type_name
from ..program import Global, OwnMethod
from ..syntax import Expression, Routine
from .base import Emitter, one_level

_ZEROS = {"StringBox": "", "IntegerBox": 0, "FloatBox": 0.0, "BoolBox": False, "NullBox": None}
_MADE_OF_ONE = {"ResultBox": "Ok", "Result.Ok": "Ok", "Result.Err": "Err"}
_SAME_AS = {"println": "print", "env.console.log": "print", "StringBox": "text"}


class ExpressionEmitter(Emitter, ABC):
    @abstractmethod
    def assign(self, assignment: syntax.Assign) -> SSAValue: ...

    @abstractmethod
    def match(self, node: syntax.Match) -> SSAValue: ...

    @abstractmethod
    def leave_with(self, value: SSAValue) -> None: ...

    @one_level
    def expression(self, node: Expression) -> SSAValue:
        """Raises `Diverged` if control never gets past it."""
        self.at(node.span)
        match node:
            case syntax.Literal(_, value):
                return self.ir.literal(value)
            case syntax.Name():
                meaning = self.program.meanings.get(node)
                is_box = isinstance(meaning, Shape)
                return self.static_box(meaning) if is_box else self.read(self.variable(node))
            case syntax.Unary(_, operator, operand):
                return self._unary(operator, *self.operands(node, operand))
            case syntax.Binary(_, "and" | "or"):
                yes, no = (partial(self.ir.literal, it) for it in (True, False))
                return self._choose(partial(self.branch_on, node), yes, no)
            case syntax.Binary(_, "??", left, right):
                value = self.expression(left)
                test = partial(self.ir.fork, self.is_null(value))
                return self._choose(test, partial(self.expression, right), lambda: value)
            case syntax.Binary(_, operator, left, right):
                return self.binary(operator, *self.operands(node, left, right))
            case syntax.Conditional(_, condition, if_true, if_false):
                sides = (partial(self.expression, it) for it in (if_true, if_false))
                return self._choose(partial(self.branch_on, condition), *sides)
            case syntax.IfPresent(_, receiver, variable, step):
                self.declare(variable, value := self.expression(receiver))
                test = partial(self.ir.fork, self.is_null(value))
                return self._choose(test, lambda: value, partial(self.expression, step))
            case syntax.Member(_, receiver):
                return self.field(node, *self.operands(node, receiver))
            case syntax.Index(_, receiver, index):
                holder, key = self.operands(node, receiver, index)
                return self.invoke(holder, "get", key)
            case syntax.TypeTest(_, action, operand, type):
                return self._type_test(action, self.operands(node, operand)[0], type)
            case syntax.Assigned(_, assignment):
                return self.assign(assignment)
            case syntax.Propagate(_, operand):
                return self._propagate(*self.operands(node, operand))
            case syntax.ArrayLiteral(_, items):
                array = self.make(ARRAY)
                for item in items:
                    self.invoke(array, "push", *self.operands(node, item))
                return array
            case syntax.MapLiteral(_, entries):
                map = self.make(MAP)
                for entry in entries:
                    self.invoke(map, "set", *self.operands(node, *entry))
                return map
            case syntax.Closure(_, routine):
                symbol, captured = self.module.closure(routine)
                return self.make(symbol, *[self.holder(it) for it in captured])
            case syntax.Match():
                return self.match(node)
            case _:
                assert isinstance(node, syntax.Call | syntax.Invoke | syntax.New | syntax.From)
                return self._call(node)

    def operands(self, node: Expression | syntax.Statement, *parts: Expression) -> list[SSAValue]:
        values = [self.expression(part) for part in parts]
        self.at(node.span)
        return values

    def variable(self, name: syntax.Name) -> syntax.Variable | str:
        meaning = self.program.meanings.get(name)
        return name.variable or (meaning.name if isinstance(meaning, Global) else "")

    def static_box(self, shape: Shape) -> SSAValue:
        maker = self.module.maker_of_static(shape)
        return self.call(maker) if maker else self.make(self.program.symbol(shape.name))

    def field(self, node: syntax.Member, holder: SSAValue, *stored: SSAValue) -> SSAValue:
        """A load, or a store if there is a value."""
        name = self.program.member(node.span.text)
        is_own = self.program.is_library or syntax.is_me(node.receiver)
        properties = {"field": word(name), **flags(own=is_own)}
        if stored:
            return self.fallible(box.StoreOp, (holder, *stored), properties)
        return self.fallible(box.LoadOp, (holder,), properties, name in self.module.weak_fields)

    def binary(self, operator: str, left: SSAValue, right: SSAValue) -> SSAValue:
        if operator in ("==", "!="):
            return self.equals(left, right, operator)
        kind = box.CompareOp if operator in box.CompareOp.MEANINGS else box.BinaryOp
        return self.fallible(kind, (left, right), {"operator": word(operator)})

    def _unary(self, operator: str, operand: SSAValue) -> SSAValue:
        if operator == "nowait":
            return self.make(f"{LIBRARY}FutureBox", operand)
        if operator in ("await", "weak"):
            return self.host(operator, operand)
        return self.fallible(box.UnaryOp, (operand,), {"operator": word(operator)})

    def _type_test(self, action: str, value: SSAValue, name: str) -> SSAValue:
        symbol = self.program.type_symbol(name)
        return self.is_a(value, symbol) if action == "is" else self.as_a(value, symbol, name)

    @one_level
    def branch_on(self, node: Expression, if_true: Block, if_false: Block) -> None:
        match node:
            case syntax.Unary(_, "not", operand):
                self.branch_on(operand, if_false, if_true)
            case syntax.Binary(_, "and" | "or" as operator, left, right):
                tests = [partial(self.branch_on, it) for it in (left, right)]
                short_circuit(self.ir, tests, operator == "and", if_true, if_false)
            case syntax.Literal(_, bool(value)):
                self.ir.jump(if_true if value else if_false)
            case _:
                with suppress(Diverged):
                    self._test(self.operands(node, node)[0], if_true, if_false)

    def _test(self, value: SSAValue, if_true: Block, if_false: Block) -> None:
        if self.handler and not isinstance(value.owner, box.CompareOp) and not _is_test(value):
            # A branch cannot be guarded, but `not` fails on the same values.
            self.ir.fork(self._unary("not", value), if_false, if_true)
        else:
            self.ir.fork(value, if_true, if_false)

    def _choose(
        self, test: Callable[[Block, Block], None], *sides: Callable[[], SSAValue]
    ) -> SSAValue:
        starts, done = (self.ir.label(), self.ir.label()), self.ir.label()
        test(*starts)
        for start, side in zip(starts, sides, strict=True):
            if self.ir.enter(start):
                self.give(done, side)
        return self.given(done)

    def give(self, done: Block, compute: Callable[[], SSAValue]) -> None:
        with suppress(Diverged):
            self.ir.write(done, compute())
            self.ir.jump(done)

    def given(self, done: Block) -> SSAValue:
        self.ir.go_on_in(done)
        return self.ir.read(done)

    def _propagate(self, result: SSAValue) -> SSAValue:
        failed, other, ok = self.ir.label(), self.ir.label(), self.ir.label()
        # The test of the type tells inference that no `Err` gets as far as `getValue`.
        self.ir.fork(self.is_a(result, f"{LIBRARY}Err"), failed, other)
        self.ir.enter(other)
        self._test(self.invoke(result, "isOk"), ok, failed)
        where = self.ir.location
        self.ir.enter(failed)
        self.leave_with(result)
        self.ir.enter(ok)
        self.ir.location = where
        return self.invoke(result, "getValue")

    def _call(self, node: syntax.Call | syntax.Invoke | syntax.New | syntax.From) -> SSAValue:
        meaning, arguments = self.program.meanings.get(node), node.arguments
        match node, meaning:
            case _, "isType" | "asType":
                (value,) = self.operands(node, arguments[0])
                return self._type_test(str(meaning)[:2], value, type_name(arguments[1]))
            case _, str(name):
                return self.built_in(name, self.operands(node, *arguments))
            case syntax.From(), Routine() as method:
                given = self.operands(node, node.receiver, *arguments)
                return self.call(self.module.symbol_of(method), *given)
            case _, Routine() as function:
                return self.call(self.module.symbol_of(function), *self.operands(node, *arguments))
            case _, Shape() as shape:
                given = self.operands(node, *arguments)
                return self.invoke(self.ir.box_type(self.program.symbol(shape.name)), NEW, *given)
            case _, OwnMethod(shape):
                receiver, method = self.static_box(shape), self.program.member(node.span.text)
                return self.invoke(receiver, method, *self.operands(node, *arguments))
            case syntax.Invoke(span, receiver), _:
                receiver, *given = self.operands(node, receiver, *arguments)
                return self.invoke(receiver, self.program.member(span.text), *given)
            case _:
                assert isinstance(node, syntax.Call)
                callee, *given = self.operands(node, node.callee, *arguments)
                return self.invoke(callee, APPLY, *given)

    def built_in(self, name: str, arguments: list[SSAValue]) -> SSAValue:
        if name == "nothing" or (name in _ZEROS and not arguments):
            return self.ir.literal(_ZEROS.get(name))
        if name in _MADE_OF_ONE:
            return self.make(LIBRARY + _MADE_OF_ONE[name], *arguments)
        if name in ("IntegerBox", "FloatBox"):
            return self.invoke(arguments[0], f"to{name.removesuffix('Box')}")
        if name in ("BoolBox", "FileBox") and arguments:
            return self.host(f"new{name}", *arguments)
        name = _SAME_AS.get(name, name)
        if name.endswith("Box"):
            return self.make(LIBRARY + name, *arguments)
        return self.host(name, *arguments, observes=name == "env.gc.collect")


def _is_test(value: SSAValue) -> bool:
    return isinstance(value.owner, box.TypeOp) and value.owner.action.data == "is"
