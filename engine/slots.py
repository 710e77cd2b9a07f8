"""Python's values and the command line's, to and from the 64-bit slots of an export."""

import operator
import re
import struct
from collections.abc import Iterator, Sequence
from typing import Any

from ..runtime.values import BOOL, FLOAT, INFINITY, INT
from ..support.diagnostics import UsageError, plural
from .units import Shape, Signature


class ArgumentError(UsageError, TypeError):
    """An argument of the wrong type, or the wrong number of them."""


class ArgumentRangeError(UsageError, OverflowError):
    """An argument that its parameter's type cannot hold."""


def kind_of(type: str) -> int:
    return FLOAT if type[0] == "f" else BOOL if type == "i1" else INT


def to_bits(kind: int, value: float) -> int:
    if kind == FLOAT:
        return struct.unpack("q", struct.pack("d", value))[0]
    return int(value != 0 if kind == BOOL else value)


def from_bits(kind: int, bits: int) -> int | float | bool | None:
    if kind == FLOAT:
        return struct.unpack("d", struct.pack("q", bits))[0]
    return bits if kind == INT else bits != 0 if kind == BOOL else None


def choose(signatures: Sequence[Signature], count: int) -> Signature:
    """Of the exports of one name, the one that takes this many arguments."""
    for signature in signatures:
        if len(signature.arguments) == count:
            return signature
    counts = [len(signature.arguments) for signature in signatures]
    fewest = f"{min(counts)} to " if len(counts) > 1 else ""
    longest = signatures[counts.index(max(counts))]
    raise ArgumentError(f"`{longest}` takes {fewest}{plural(max(counts), 'argument')}, not {count}")


def grouped(shape: Shape, scalars: Iterator[Any]) -> Any:
    """As many of the scalars as the shape has, in its tuples."""
    return next(scalars) if isinstance(shape, str) else tuple(grouped(it, scalars) for it in shape)


def from_python(signature: Signature, arguments: Sequence[Any]) -> list[int]:
    pairs = zip(signature.arguments.items(), arguments, strict=True)
    return [it for (name, shape), value in pairs for it in _slots(signature, name, shape, value)]


def _slots(signature: Signature, name: str, shape: Shape, value: Any) -> Iterator[int]:
    subject = f"the argument for `{name}` of `{signature.name}`"
    if isinstance(shape, tuple):
        if not isinstance(value, tuple) or len(value) != len(shape):
            raise ArgumentError(f"{subject} must be a tuple of {plural(len(shape), 'item')}")
        for index, item in enumerate(value):
            yield from _slots(signature, f"{name}.{index}", shape[index], item)
        return
    kind = kind_of(shape)
    try:
        yield to_bits(kind, _checked(value, kind, shape))
    except TypeError:
        wanted = {INT: "an int", FLOAT: "a float", BOOL: "a bool"}[kind]
        got = f"{value!r:.40}" if isinstance(value, str) else value.__class__.__name__
        raise ArgumentError(f"{subject} must be {wanted}, not {got}") from None
    except OverflowError:
        raise ArgumentRangeError(f"{subject} is out of range for {shape}") from None


def _checked(value: Any, kind: int, type: str) -> float:
    # NumPy's bool is no subclass of Python's, but is called the same.
    if (value.__class__.__name__ in ("bool", "bool_")) != (kind == BOOL):
        raise TypeError
    if kind == FLOAT:
        if not hasattr(value, "__float__"):
            raise TypeError
        return float(value)
    if kind == BOOL:
        return value
    limit = 1 << (64 if type == "index" else int(type[1:])) - 1
    if not -limit <= operator.index(value) < limit:
        raise OverflowError
    return operator.index(value)


def from_text(signature: Signature, arguments: Sequence[str]) -> list[int]:
    pairs = zip(arguments, signature.arguments.values(), strict=True)
    return from_python(signature, [_parse(*pair) for pair in pairs])


def _items(text: str) -> list[str] | None:
    """The items of the tuple that the text spells, if it is in parentheses that pair up."""
    if not (text.startswith("(") and text.endswith(")") and text.count("(") == text.count(")")):
        return None
    items: list[str] = []
    for piece in text[1:-1].split(","):
        if items and items[-1].count("(") > items[-1].count(")"):
            items[-1] += f",{piece}"
        else:
            items.append(piece)
    return [item.strip() for item in (items if items[-1].strip() else items[:-1])]


def _parse(text: str, type: Shape) -> Any:
    """The value that the text spells for this type, or else the text, which is then refused."""
    if isinstance(type, tuple):
        items = _items(text)
        is_sized = items is not None and len(items) == len(type)
        return tuple(map(_parse, items or (), type)) if is_sized else text
    if kind_of(type) == BOOL:
        return {"true": True, "false": False}.get(text, text)
    if kind_of(type) == INT:
        # `int` refuses thousands of digits, and 30 are out of every range.
        match = re.fullmatch(r"([+-]?)0*([0-9]{1,30})[0-9]*", text)
        return int(match[1] + match[2]) if match else text
    try:
        value = float(text)
    except ValueError:
        return text
    # An int too large for a float stands for digits that `float` has rounded to infinity.
    return 10**400 if abs(value) == INFINITY and "inf" not in text.lower() else value
