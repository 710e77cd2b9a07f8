"""Calls, and functions as values.

The whole program is known, so a function value is a number and an object of what it has captured.
A call of one is a chain of compares, and then a direct call.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Self

from xdsl.dialects import func
from xdsl.dialects.builtin import UnitAttr, i64

from ....dialects import check, heap
from ....dialects.attributes import location, symbol_name
from ...arrays import blank
from ...flow import Join
from ...ssa import Diverged
from .. import syntax, types
from ..limits import require_modest
from ..types import Type
from .base import Bindings
from .failures import ERROR
from .patterns import PatternEmitter
from .program import Target
from .representation import Value, concrete


class CallEmitter(PatternEmitter, ABC):
    exit: Join

    @abstractmethod
    def function_body(self, function: syntax.Function) -> Value:
        """The result, with all contracts checked, given that the parameters are bound."""

    @abstractmethod
    def global_builtin(self, node: syntax.Node, type: Type, arguments: Sequence[Value]) -> Value:
        """A call of the builtin that the node names, which has this function type here."""

    def body(self, node: syntax.Node, value: Callable[[syntax.Node], Value] | None = None) -> Value:
        """The value of the body of a function or lambda. Every `return` in it comes here too."""
        outer, paths = getattr(self, "exit", None), self.values.layout(self.type_of(node)).paths
        join = self.exit = Join(self.ir, lambda index: f"r{paths[index]}")
        with suppress(Diverged):
            join.arrive((value or self.value)(node))
        self.exit = outer or join
        return join.leave()

    def returning(self, raises: bool, body: Callable[[], Value]) -> None:
        """Emit all of a function's body and its returns."""
        ir, failed = self.ir, Join(self.ir)
        self.handlers = [failed] if raises else []
        with suppress(Diverged):
            result = body()
            ir.location = self.op.location
            ir.add(func.ReturnOp, [*result, *blank(ir, ERROR if raises else ())])
        error = failed.leave()
        outputs = self.op.function_type.outputs.data[: -len(ERROR)]
        ir.add(func.ReturnOp, [*blank(ir, outputs), *error])

    def _define(
        self, node: syntax.Node, name: str, declared: Type, bindings: Bindings, captured: Value
    ) -> Target:
        """The function for a named function, a lambda, or a builtin that is used as a value."""
        self.program.instances.note(node, tuple(bindings.values()))
        type, raises = concrete(declared, bindings), types.may_raise(declared)
        assert isinstance(type, types.Function)

        def result(emitter: Self) -> Value:
            arguments = iter(emitter.op.args)
            emitter.take_captured(node, arguments)
            given = self.values.divided(type.parameters, list(arguments))
            if not isinstance(node, syntax.Function | syntax.Lambda):
                return emitter.global_builtin(node, type, given)
            emitter.bind_parameters(node, given)
            if isinstance(node, syntax.Lambda):
                return emitter.body(node.body)
            return emitter.function_body(node)

        taken, results = [it.type for it in captured], self.values.slots(type.result)
        symbol = self.program.define(
            (node, *bindings.items()),
            name,
            [*taken, *self.values.slots(*type.parameters)],
            [*results, *(ERROR if raises else ())],
            location(node.span.place),
            self.filler(bindings, lambda it: it.returning(raises, lambda: result(it))),
        )
        return Target(symbol, taken, results, raises)

    def bind_parameters(
        self, node: syntax.Function | syntax.Lambda, given: Sequence[Value]
    ) -> None:
        for parameter, value in zip(node.parameters, given, strict=True):
            if parameter in self.facts.variables:
                self.bind(self.facts.variables[parameter], value)

    def top_level(self, function: syntax.Function, bindings: Bindings) -> Target:
        name = symbol_name(function.span.text) + ("." if bindings else "")
        return self._define(
            function, name, self.program.declarations.signature(function), bindings, ()
        )

    def target(self, use: syntax.Node) -> tuple[Target, Value]:
        """What a call, a name or a lambda refers to, and what that takes from here."""
        function = self.facts.callees.get(use)
        if function is None:
            name, captured = (
                f"{self.op.sym_name.data.partition('.')[0]}.lambda.",
                self.captured(use),
            )
            return self._define(use, name, self.facts.types[use], self.bindings, captured), captured
        if function in self.program.captures.of:
            name, captured = f"{symbol_name(function.span.text)}.", self.captured(function)
            declared = self.program.declarations.signature(function)
            return self._define(function, name, declared, self.bindings, captured), captured
        instance = self.facts.instances.get(use, {})
        bindings = {name: concrete(type, self.bindings) for name, type in instance.items()}
        for type in bindings.values():
            require_modest(type, use.span.place)
        return self.top_level(function, bindings), ()

    def call(self, target: Target, arguments: Value, uncounted: bool = False) -> Value:
        outputs = [*target.results, *(ERROR if target.raises else ())]
        attributes = {check.UNCOUNTED: UnitAttr()} if uncounted else {}
        results = self.ir.call(target.symbol, arguments, outputs, attributes)
        if target.raises:
            self.pass_on_any(results[len(target.results) :])
        return results[: len(target.results)]

    def call_named(self, use: syntax.Node, arguments: Sequence[Value]) -> Value:
        target, captured = self.target(use)
        self.ir.at(use.span)
        return self.call(target, [*captured, *(slot for it in arguments for slot in it)])

    def closure(self, node: syntax.Node) -> Value:
        target, captured = self.target(node)
        known, ir = self.program.closures.setdefault(self.type_of(node), []), self.ir.at(node.span)
        if target not in known:
            known.append(target)
        held = (
            [ir.value(heap.NewOp, captured, heap.OBJECT)] if captured else blank(ir, [heap.OBJECT])
        )
        return [ir.constant(known.index(target)), *held]

    def call_closure(
        self, callee: syntax.Node, closure: Value, arguments: Sequence[Value]
    ) -> Value:
        type, raises = self.type_of(callee), types.may_raise(self.facts.types[callee])
        assert isinstance(type, types.Function)
        operands = [*closure, *(slot for it in arguments for slot in it)]
        results = self.values.slots(type.result)
        symbol = self.program.define(
            (type, raises),
            "closure.",
            [it.type for it in operands],
            [*results, *(ERROR if raises else ())],
            self.ir.location,
            self.filler({}, lambda it: it.returning(raises, lambda: it._dispatch(type))),
            last=True,
        )
        return self.call(Target(symbol, (), results, raises), operands)

    def _dispatch(self, type: types.Function) -> Value:
        ir, (code, held, *arguments) = self.ir, self.op.args
        self.op.attributes[check.UNCOUNTED] = UnitAttr()
        join, targets = Join(ir), self.program.closures.get(type)
        if not targets:
            # No value of this type is ever made.
            return blank(ir, self.values.slots(type.result))
        for number, target in enumerate(targets):
            taken, skipped = ir.label(), ir.label()
            if target is targets[-1]:
                ir.jump(taken)
            else:
                ir.fork(ir.compare("eq", code, ir.constant(number, i64)), taken, skipped)
            ir.enter(taken)
            captured = (
                ir.add(heap.FieldsOp, [held], target.captured).results if target.captured else ()
            )
            join.arrive(self.call(target, [*captured, *arguments]))
            ir.enter(skipped)
        return join.leave()
