"""Functions as they are compiled: once for each list of argument types."""

import math
from typing import NamedTuple

from . import syntax
from .unsupported import Unsupported


class Type(NamedTuple):
    """An annotation checks and never converts, so what is declared `float` may hold an int."""

    actual: str
    """What the value is. Eligibility and the generated code go by this."""
    declared: str
    """What Harn's checker takes it for. Compile errors go by this."""


INT, FLOAT, BOOL = (Type(name, name) for name in ("int", "float", "bool"))


class Constant(NamedTuple):
    value: int | float | bool
    type: Type


BUILTIN_CONSTANTS = {"pi": Constant(math.pi, FLOAT), "e": Constant(math.e, FLOAT)}


def type_of_value(value: int | float | bool) -> Type:
    return BOOL if isinstance(value, bool) else INT if isinstance(value, int) else FLOAT


class Variable(syntax.Node):
    name: str
    type: Type | None
    mutable: bool
    operand_depth: int
    """How many operands its binding lies within."""


class Instance:
    """A function for these argument types. Parameters beyond them take their defaults."""

    def __init__(self, function: syntax.Function, arguments: tuple[str, ...]) -> None:
        self.function = function
        self.arguments = arguments
        self.callers: dict[Instance, None] = {}
        self.result: Type | None = None
        self.blocker: Unsupported | None = None
        self.level = 1
        self.meanings: dict[syntax.Node, Variable | Constant | Instance] = {}
        """What each name, binding and call of a function stands for."""

    @property
    def name(self) -> str:
        return self.function.span.text

    def callees(self) -> list["Instance"]:
        return [it for it in self.meanings.values() if isinstance(it, Instance)]
