"""Types a whole file: its constants in order, then every function, until nothing changes."""

from collections.abc import Callable

from ...support.diagnostics import Errors, SourceError, Trap
from . import syntax
from .expression_types import Meaning
from .instances import BUILTIN_CONSTANTS, Constant, Instance, Type, type_of_value
from .outline import Declaration, Outline, parse_constant
from .statement_types import FunctionTyper
from .unsupported import Unsupported, faulty

MAX_INSTANCES = 256
"""Of one function. Each `float` parameter can double their number."""

_PREDEFINED: dict[str, Meaning] = {
    **BUILTIN_CONSTANTS,
    "argv": "the global `argv`",
    "harness": "the global `harness`",
    "_harness": "the global `harness`",
}


class Inference:
    def __init__(
        self,
        outline: Outline,
        evaluate: Callable[[Instance], int | float | bool | None],
        errors: Errors,
    ) -> None:
        self.errors = errors
        self.outline = outline
        self.globals: dict[str, Meaning] = {
            **_PREDEFINED,
            **outline.constants,
            **outline.others,
            **outline.functions,
        }
        self._functions: dict[int, syntax.Function | Unsupported] = {}
        self._instances: dict[syntax.Function, dict[tuple[str, ...], Instance]] = {}
        self._pending: dict[Instance, None] = {}
        self._untyped: list[Instance] = []
        for name, declaration in outline.constants.items():
            if self.globals[name] is declaration:
                try:
                    self.globals[name] = self._constant(declaration, evaluate)
                except SourceError as error:
                    errors.add(error)
                    self.globals[name] = faulty(declaration.name)

    def function(self, declaration: Declaration) -> syntax.Function | Unsupported:
        key = declaration.name.start
        if key not in self._functions:
            try:
                self._functions[key] = self.outline.parse_function(declaration)
            except Unsupported as blocker:
                self._functions[key] = blocker
            except SourceError as error:
                self.errors.add(error)
                self._functions[key] = faulty(declaration.name)
        return self._functions[key]

    def instance(self, function: syntax.Function, arguments: tuple[str, ...]) -> Instance:
        instances = self._instances.setdefault(function, {})
        if arguments not in instances:
            if len(instances) == MAX_INSTANCES:
                for it in instances.values():
                    it.blocker = it.blocker or faulty(function.span)
                    self._pending.pop(it, None)
                message = (
                    f"`{function.span.text}` is called with over {MAX_INSTANCES} lists of types"
                )
                raise SourceError(message, function.span, help="pass floats to `float` parameters")
            new = instances[arguments] = Instance(function, arguments)
            self._pending[new] = None
            self._untyped.append(new)
        return instances[arguments]

    def as_declared(self, function: syntax.Function) -> list[Instance]:
        """The instances that callers from outside use: with all arguments, then with fewer."""
        types = tuple(self.outline.scalar_type(it.annotation) or "" for it in function.parameters)
        required = sum(it.default is None for it in function.parameters)
        instances = [
            self.instance(function, types[:n]) for n in range(len(types), required - 1, -1)
        ]
        self._settle()
        return instances

    def _settle(self) -> None:
        while self._pending or self._untyped:
            if self._pending:
                self._retype(self._pending.popitem()[0])
            elif (stuck := self._untyped.pop()).result is None and not stuck.blocker:
                # It never returns, so any type is right.
                result = stuck.function.result
                name = (result and self.outline.scalar_type(result)) or "int"
                stuck.result = Type(name, name)
                self._pending.update(stuck.callers)

    def _retype(self, instance: Instance) -> None:
        before = instance.result, instance.blocker
        instance.result = FunctionTyper(self, instance).result() or instance.result
        if (instance.result, instance.blocker) != before:
            self._pending.update(instance.callers)

    def _constant(
        self, declaration: Declaration, evaluate: Callable[[Instance], int | float | bool | None]
    ) -> Constant | Unsupported:
        try:
            function = parse_constant(declaration)
        except Unsupported as blocker:
            return blocker
        (instance,) = self.as_declared(function)
        if instance.blocker or not instance.result:
            return instance.blocker or Unsupported("no value", declaration.name)
        try:
            match function.body[0]:
                case syntax.Binding(value=syntax.Literal(_, value)):
                    pass
                case _:
                    value = evaluate(instance)
        except Trap as trap:
            message = f"working out `{instance.name}` traps: {trap.message}"
            raise SourceError(message, declaration.name) from None
        if value is None:
            return Unsupported("a constant that is nil", declaration.name)
        actual = type_of_value(value).actual
        return Constant(
            value, Type(actual, actual if actual == "float" else instance.result.declared)
        )
