"""Names and types in expressions.

A type of `None` is not known: its value comes from a call that has not been typed yet, from
something unsupported or faulty, or from code that never ends. No rule complains of it.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Protocol

from ...dialects import harn
from ...support.diagnostics import Errors, SourceError, plural
from ...support.source import Span
from ..scopes import Scopes
from . import syntax
from .instances import (
    BOOL,
    BUILTIN_CONSTANTS,
    FLOAT,
    INT,
    Constant,
    Instance,
    Type,
    Variable,
    type_of_value,
)
from .outline import Declaration, Outline
from .unsupported import Unsupported, faulty

Meaning = Variable | Constant | Declaration | Unsupported | str
"""Of a name. A string says what an unsupported global is."""

_BUILTIN_TYPES = {harn.INT: INT, harn.FLOAT: FLOAT, harn.BOOL: BOOL}


class Program(Protocol):
    outline: Outline
    errors: Errors
    globals: dict[str, Meaning]

    def function(self, declaration: Declaration) -> syntax.Function | Unsupported: ...
    def instance(self, function: syntax.Function, arguments: tuple[str, ...]) -> Instance: ...


def with_article(type_name: str) -> str:
    return f"an {type_name}" if type_name == "int" else f"a {type_name}"


def _arithmetic(operands: Sequence[Type | None]) -> Type | None:
    known = [it for it in operands if it]
    if len(known) < len(operands):
        return None
    return Type(*("float" if "float" in names else "int" for names in zip(*known, strict=True)))


class ExpressionTyper(ABC):
    def __init__(self, program: Program, instance: Instance) -> None:
        self.program = program
        self.instance = instance
        self.scopes: Scopes[Meaning] = Scopes(program.globals)
        self.operand_depth = 0
        self.reachable = True

    @abstractmethod
    def choice(self, node: syntax.If | syntax.Match, gives_value: bool) -> Type | None: ...

    def block_on(self, construct: str, span: Span, cause: Unsupported | None = None) -> None:
        """Note what makes the function unsupported. Typing goes on, since errors still count."""
        self.instance.blocker = self.instance.blocker or Unsupported(construct, span, cause)

    def report(self, error: SourceError) -> None:
        self.program.errors.add(error)
        self.instance.blocker = self.instance.blocker or faulty(self.instance.function.span)

    def require_fit(self, value: Type | None, wanted: str, span: Span, place: str) -> None:
        """`float` admits ints; nothing else is admitted by another type."""
        if value and value.declared != wanted and (value.declared, wanted) != ("int", "float"):
            types = f"{with_article(wanted)}, but this is {with_article(value.declared)}"
            self.report(SourceError(f"{place} must be {types}", span))

    def needs_level_two(self, needed: object = True) -> None:
        if needed:
            self.instance.level = 2

    def expression(self, node: syntax.Expression) -> Type | None:
        try:
            match node:
                case syntax.Literal():
                    return type_of_value(node.value)
                case syntax.Name():
                    return self._name(node)
                case syntax.Binary():
                    return self._binary(node)
                case syntax.Unary() if node.span.text == "-":
                    return self._number(self.operand(node.operand), node.span)
                case syntax.Unary():
                    self.needs_level_two(self.operand(node.operand) != BOOL)
                    return BOOL
                case syntax.Call():
                    return self._call(node)
                case _:
                    self.needs_level_two(node.span.text != "?")
                    return self.choice(node, gives_value=True)
        except SourceError as error:
            return self.report(error)

    def operand(self, node: syntax.Expression) -> Type | None:
        self.operand_depth += 1
        type = self.expression(node)
        self.operand_depth -= 1
        return type

    def resolve(self, name: Span) -> Variable | Constant | None:
        """What a name that is read or assigned stands for, or `None` if that is unsupported."""
        # A constant's value is given by reading its own name, even if that is `_`.
        if name.text == "_" and name != self.instance.function.span:
            raise SourceError("`_` can be bound but not used", name)
        if self.scopes.find(name.text) is None and self.program.outline.has_imports:
            return self.block_on(f"the imported or unknown name `{name.text}`", name)
        match self.scopes.resolve(name):
            case Variable() | Constant() as meaning:
                return meaning
            case Declaration("const"):
                if self.instance.function.role == "constant" and name.text in BUILTIN_CONSTANTS:
                    return BUILTIN_CONSTANTS[name.text]
                raise SourceError(f"`{name.text}` is used before its value is worked out", name)
            case Declaration():
                return self.block_on("a function as a value", name)
            case Unsupported() as cause:
                return self.block_on(f"the unsupported constant `{name.text}`", name, cause)
            case construct:
                return self.block_on(construct, name)

    def _name(self, node: syntax.Name) -> Type | None:
        meaning = self.resolve(node.span)
        if meaning is None:
            return None
        self.needs_level_two(isinstance(meaning, Constant))
        self.instance.meanings[node] = meaning
        return meaning.type

    def _number(self, type: Type | None, span: Span) -> Type | None:
        if type == BOOL:
            raise SourceError(f"`{span.text}` needs a number, but has a bool", span)
        return type

    def _binary(self, node: syntax.Binary) -> Type | None:
        left, reachable = self.operand(node.left), self.reachable
        right = self.operand(node.right)
        self.needs_level_two(left != right)
        if node.operator in ("&&", "||"):
            self.needs_level_two(left != BOOL)
            self.reachable = reachable
        elif node.operator not in harn.COMPARISONS:
            self.needs_level_two(node.operator == "**" or (node.operator == "%" and left != INT))
            return _arithmetic([self._number(type, node.span) for type in (left, right)])
        elif BOOL in (left, right) and node.operator not in ("==", "!="):
            self.block_on("ordering bools", node.span)
        return BOOL

    def _call(self, node: syntax.Call) -> Type | None:
        self.needs_level_two()
        name, meaning = node.span.text, self.scopes.find(node.span.text)
        is_function = isinstance(meaning, Declaration) and meaning.keyword != "const"
        if isinstance(meaning, Variable | Constant):
            raise SourceError(f"`{name}` is not a function", node.span)
        if not is_function and (meaning is not None or name not in harn.BUILTINS):
            self.block_on(f"a call of {self._unknown_callee(meaning)}, `{name}`", node.span)
        types = [self.operand(argument) for argument in node.arguments]
        if isinstance(meaning, Declaration) and is_function:
            return self._call_function(node, meaning, types)
        if meaning is None and name in harn.BUILTINS:
            return self._call_builtin(node, types)
        return None

    def _unknown_callee(self, meaning: Meaning | None) -> str:
        if meaning:
            return "a function value"
        if self.program.outline.has_imports:
            return "an imported function or builtin"
        return "a builtin or unknown function"

    def _call_builtin(self, node: syntax.Call, types: list[Type | None]) -> Type | None:
        name = node.span.text
        least = harn.builtin_arity(name)
        _require_count(node, least, len(types) + least if name in ("min", "max") else least)
        if BOOL in types and name != "to_int":
            if name in harn.GIVE_NIL:
                return self.block_on(f"`{name}` of a bool, which is nil", node.span)
            self._number(BOOL, node.span)
        fixed = harn.BUILTINS[name]
        return _BUILTIN_TYPES[fixed] if fixed else _arithmetic(types)

    def _call_function(
        self, node: syntax.Call, declaration: Declaration, types: list[Type | None]
    ) -> Type | None:
        construct = f"a call of an unsupported function, `{node.span.text}`"
        function = self.program.function(declaration)
        if isinstance(function, Unsupported):
            return self.block_on(construct, node.span, function)
        if function.role != "function":
            return self.block_on("a call of the entry point", node.span)
        parameters = function.parameters
        _require_count(node, sum(it.default is None for it in parameters), len(parameters))
        for parameter, argument, type in zip(parameters, node.arguments, types, strict=False):
            place = f"the argument for `{parameter.span.text}`"
            self.require_fit(type, self.annotated(parameter.annotation), argument.span, place)
        if None in types:
            return None
        callee = self.program.instance(function, tuple(type.actual for type in types if type))
        callee.callers[self.instance] = None
        self.instance.meanings[node] = callee
        if callee.blocker:
            return self.block_on(construct, node.span, callee.blocker)
        return callee.result

    def annotated(self, annotation: Span) -> str:
        """The type that an annotation in a signature names."""
        type = self.program.outline.scalar_type(annotation)
        assert type is not None
        self.needs_level_two(type != annotation.text)
        return type


def _require_count(call: syntax.Call, least: int, most: int) -> None:
    count = len(call.arguments)
    if not least <= count <= most:
        bound = "" if least == most else "at least " if count < least else "at most "
        wanted = plural(least if count < least else most, "argument")
        raise SourceError(f"`{call.span.text}` takes {bound}{wanted}, but has {count}", call.span)
