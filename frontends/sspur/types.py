"""Types, effect rows, and unification."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class Unknown:
    """A type that inference has yet to find."""

    solution: Type | None = None


class Named(NamedTuple):
    """A built-in type, record, sum or newtype. Aliases have been expanded."""

    name: str
    arguments: tuple[Type, ...] = ()


class Tuple(NamedTuple):
    """With no items it is `Unit`."""

    items: tuple[Type, ...]


class Generic(NamedTuple):
    """A type parameter, seen from inside its definition."""

    name: str


class Effect(NamedTuple):
    """One member of a row: `log`, `fail` with one type, or a row parameter."""

    name: str
    argument: Type | None = None

    def __str__(self) -> str:
        return self.name if self.argument is None else f"{self.name}[{show(self.argument)}]"


Row = tuple[Effect, ...]


class Function(NamedTuple):
    parameters: tuple[Type, ...]
    result: Type
    effects: Row = ()


Type = Unknown | Named | Tuple | Generic | Function

INT, F64, BOOL, STR = Named("Int"), Named("F64"), Named("Bool"), Named("Str")
SCALARS = INT, F64, BOOL
UNIT = Tuple(())
LOG, DIV, TIME = Effect("log"), Effect("div"), Effect("time")


def known(type: Type) -> Type:
    """The type, with as much of its outermost part as has been found."""
    while isinstance(type, Unknown) and type.solution is not None:
        type = type.solution
    return type


def parts_of(type: Type) -> Sequence[Type]:
    match known(type):
        case Named(_, parts) | Tuple(parts):
            return parts
        case Function(parameters, result):
            return (*parameters, result)
        case _:
            return ()


def holds(type: Type, wanted: Unknown | type[Function]) -> bool:
    """Whether this unknown, or a type of this class, is the type or some part of it."""
    type = known(type)
    return wanted in (type, type.__class__) or any(holds(it, wanted) for it in parts_of(type))


def unify(left: Type, right: Type) -> bool:
    """Make two types the same. If they cannot be, this is false and changes nothing."""
    solved: list[Unknown] = []
    if _unify(left, right, solved):
        return True
    for unknown in solved:
        unknown.solution = None
    return False


def _unify(left: Type, right: Type, solved: list[Unknown]) -> bool:
    left, right = known(left), known(right)
    if left is right:
        return True
    for unknown, other in ((left, right), (right, left)):
        if isinstance(unknown, Unknown) and not holds(other, unknown):
            unknown.solution = other
            solved.append(unknown)
            return True
    pairs = zip(parts_of(left), parts_of(right), strict=True)
    return _head(left) == _head(right) and all(_unify(*pair, solved) for pair in pairs)


def _head(type: Type) -> object:
    """All of a type but its parts."""
    match type:
        case Named(name) | Generic(name):
            detail = name
        case Function():
            detail = set(type.effects)
        case _:
            detail = isinstance(type, Unknown) and type
    return type.__class__, detail, len(parts_of(type))


def show(type: Type) -> str:
    type = known(type)
    parts = [show(part) for part in parts_of(type)]
    match type:
        case Named(name) | Generic(name):
            return f"{name}[{', '.join(parts)}]" if parts else name
        case Tuple():
            return f"({', '.join(parts)})" if parts else "Unit"
        case Function(_, _, effects):
            row = f" ! {', '.join(map(str, effects))}" if effects else ""
            return f"({', '.join(parts[:-1])}) -> {parts[-1]}{row}"
        case _:
            return "_"
