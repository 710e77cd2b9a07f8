"""Values as SSPUR prints them."""

from ..buffer import Buffer, write
from ..digits import MAX_DIGITS, shortest, unsigned_digits
from ..subset import U8, bits_float, magnitude, stack_array
from ..values import FLOAT, INFINITY, Value, write_int, write_positional, write_value


def write_sspur_value(buffer: Buffer, value: Value) -> None:
    number = bits_float(value.bits)
    if value.kind != FLOAT or magnitude(number) == INFINITY:
        write_value(buffer, value)
    elif number != number:
        write(buffer, b"NaN")
    else:
        decimal = shortest(number, True)
        write(buffer, b"-" if value.bits < 0 else b"")
        digits = unsigned_digits(decimal.digits, stack_array(U8, MAX_DIGITS))
        scale = len(digits) + decimal.exponent - 1
        if scale >= -4 and scale < 16:
            write_positional(buffer, digits, decimal.exponent)
            write(buffer, b".0" if decimal.exponent >= 0 else b"")
        else:
            write_positional(buffer, digits, 1 - len(digits))
            write(buffer, b"e")
            write_int(buffer, scale)
