"""Values as Harn prints them."""

from ..buffer import Buffer, write
from ..digits import MAX_DIGITS, shortest, unsigned_digits
from ..subset import U8, bits_float, magnitude, stack_array
from ..values import FLOAT, INFINITY, NOTHING, Value, write_positional, write_value

_POINT_LIMIT = 1e15
"""Whole floats below this magnitude end in `.0`."""


def write_harn_value(buffer: Buffer, value: Value) -> None:
    number = bits_float(value.bits)
    if value.kind == NOTHING:
        write(buffer, b"nil")
    elif value.kind != FLOAT or magnitude(number) == INFINITY:
        write_value(buffer, value)
    elif number != number:
        write(buffer, b"NaN")
    else:
        decimal = shortest(number, True)
        write(buffer, b"-" if value.bits < 0 else b"")
        digits = unsigned_digits(decimal.digits, stack_array(U8, MAX_DIGITS))
        write_positional(buffer, digits, decimal.exponent)
        if decimal.exponent >= 0 and magnitude(number) < _POINT_LIMIT:
            write(buffer, b".0")
