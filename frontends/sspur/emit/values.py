"""How the emitter holds values: a tuple is its items side by side, and so `()` is nothing."""

from collections.abc import Iterable, Iterator, Sequence

from xdsl.ir import SSAValue, TypeAttribute

from ....dialects import sspur
from .. import types

Value = SSAValue | tuple["Value", ...]
Text = list[str | Value]
"""A string, as the pieces that are written one after the other."""

SCALAR_TYPES: dict[types.Type, TypeAttribute] = {
    types.INT: sspur.INT,
    types.F64: sspur.F64,
    types.BOOL: sspur.BOOL,
}


def scalars_of(value: Value) -> list[SSAValue]:
    return (
        [it for item in value for it in scalars_of(item)] if isinstance(value, tuple) else [value]
    )


def parts_of(type: types.Type, name: str = "") -> list[tuple[str, types.Type]]:
    """What is left of a type when all tuples are opened, each with its path from `name`."""
    type = types.known(type)
    if not isinstance(type, types.Tuple):
        return [(name, type)]
    return [it for index, item in enumerate(type.items) for it in parts_of(item, f"{name}.{index}")]


def assembled(type: types.Type, scalars: Iterator[SSAValue]) -> Value:
    """A value of this type, made of as many of the scalars as it needs."""
    type = types.known(type)
    if isinstance(type, types.Tuple):
        return tuple(assembled(item, scalars) for item in type.items)
    return next(scalars)


def joined(texts: Iterable[Text]) -> Text:
    return [piece for text in texts for piece in (", ", *text)][1:]


def split_text(text: Sequence[str | Value]) -> tuple[list[str], list[SSAValue]]:
    """The scalars in a text, and the constant pieces before, between and after them."""
    pieces, scalars = [""], list[SSAValue]()
    pending = list(reversed(text))
    while pending:
        piece = pending.pop()
        if isinstance(piece, str):
            pieces[-1] += piece
        elif isinstance(piece, tuple):
            pending += reversed(["(", *joined([item] for item in piece), ")"])
        else:
            scalars.append(piece)
            pieces.append("")
    return pieces, scalars
