"""Scalars that carry their kind, and their text."""

from collections.abc import Callable
from typing import NamedTuple

from .buffer import Buffer, write
from .digits import MAX_DIGITS, shortest, unsigned_digits
from .subset import U8, bits_float, data, float_bits, magnitude, stack_array, view

INT = 0
FLOAT = 1
BOOL = 2
NOTHING = 3

INFINITY = float("inf")


class Value(NamedTuple):
    kind: int
    bits: int


Printer = Callable[[Buffer, Value], None]
"""Writes a value as a language prints it."""


def write_value(buffer: Buffer, value: Value) -> None:
    """The default printer. Floats look as Python's `repr` gives them."""
    if value.kind == INT:
        write_int(buffer, value.bits)
    elif value.kind == BOOL:
        write(buffer, b"true" if value.bits != 0 else b"false")
    elif value.kind == FLOAT:
        _write_float(buffer, bits_float(value.bits))


def write_int(buffer: Buffer, value: int) -> None:
    if value < 0:
        write(buffer, b"-")
    write(buffer, unsigned_digits(-value if value < 0 else value, stack_array(U8, MAX_DIGITS)))


def write_positional(buffer: Buffer, digits: bytes, exponent: int) -> None:
    """Write `digits * 10 ** exponent` with no exponent, and with a point only before a fraction."""
    whole = len(digits) + exponent
    if exponent >= 0:
        write(buffer, digits)
        _write_zeros(buffer, exponent)
    elif whole > 0:
        write(buffer, view(data(digits), whole))
        write(buffer, b".")
        write(buffer, view(data(digits) + whole, -exponent))
    else:
        write(buffer, b"0.")
        _write_zeros(buffer, -whole)
        write(buffer, digits)


def _write_zeros(buffer: Buffer, count: int) -> None:
    for _ in range(count):
        write(buffer, b"0")


def write_mantissa(buffer: Buffer, value: float, ties_away: bool) -> int:
    """Write a finite float's shortest digits, and give the exponent that must follow, or 0.

    From 1e-4 up to 1e16 there is none, and there is at least one decimal.
    """
    decimal = shortest(value, ties_away)
    digits = unsigned_digits(decimal.digits, stack_array(U8, MAX_DIGITS))
    scale = len(digits) + decimal.exponent - 1
    write(buffer, b"-" if float_bits(value) < 0 else b"")
    if scale >= -4 and scale < 16:
        write_positional(buffer, digits, decimal.exponent)
        write(buffer, b".0" if decimal.exponent >= 0 else b"")
        return 0
    write_positional(buffer, digits, 1 - len(digits))
    return scale


def _write_float(buffer: Buffer, value: float) -> None:
    if value != value:
        write(buffer, b"nan")
    elif magnitude(value) == INFINITY:
        write(buffer, b"-inf" if value < 0.0 else b"inf")
    else:
        scale = write_mantissa(buffer, value, False)
        if scale != 0:
            write(buffer, b"e-" if scale < 0 else b"e+")
            _write_zeros(buffer, int(scale > -10 and scale < 10))
            write_int(buffer, max(scale, -scale))
