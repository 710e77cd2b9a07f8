"""Values as SSPUR prints them."""

from ..buffer import Buffer, write
from ..subset import bits_float, magnitude
from ..values import FLOAT, INFINITY, Value, write_int, write_mantissa, write_value


def write_sspur_value(buffer: Buffer, value: Value) -> None:
    number = bits_float(value.bits)
    if value.kind != FLOAT or magnitude(number) == INFINITY:
        write_value(buffer, value)
    elif number != number:
        write(buffer, b"NaN")
    else:
        scale = write_mantissa(buffer, number, True)
        if scale != 0:
            write(buffer, b"e")
            write_int(buffer, scale)
