"""The text of floats, and what strings need beyond the shared leaves."""

from .. import libc
from ..buffer import Buffer, write
from ..digits import MAX_DIGITS, shortest, unsigned_digits
from ..subset import (
    LEAST_INT,
    U8,
    WORD,
    Ptr,
    bits_float,
    computing,
    data,
    float_bits,
    inline,
    magnitude,
    stack_array,
    trailing_zeros,
    view,
)
from ..text import hash_text
from ..values import FLOAT, INFINITY, NOTHING, POSITIONAL_ROOM, Value, place_point, write_value
from ..words import first_word

TRAP_PREFIX = "runtime error: "
FLOAT_ROOM = len("-") + POSITIONAL_ROOM


def write_float(out: Ptr[U8], value: float) -> int:
    """The shortest digits that read back, with no exponent and no `.0`."""
    if value != value:
        return _put(out, b"NaN")
    sign = _put(out, b"-" if float_bits(value) < 0 else b"")
    if magnitude(value) == INFINITY:
        return sign + _put(out + sign, b"inf")
    decimal = shortest(value, True)
    digits = unsigned_digits(decimal.digits, stack_array(U8, MAX_DIGITS))
    return sign + place_point(out + sign, digits, decimal.exponent)


def write_nyash_value(buffer: Buffer, value: Value) -> None:
    room = stack_array(U8, FLOAT_ROOM)
    if value.kind == FLOAT:
        write(buffer, view(room, write_float(room, bits_float(value.bits))))
    elif value.kind == NOTHING:
        write(buffer, b"null")
    else:
        write_value(buffer, value)


def _put(out: Ptr[U8], text: bytes) -> int:
    libc.memcpy(out, data(text), len(text))
    return len(text)


def write_flipped(out: Ptr[U8], text: bytes, first: int) -> int:
    """The text, with the 26 letters from `first` on in their other case."""
    for offset in range(len(text)):
        out[offset] = text[offset] ^ 0x20 * int(first <= text[offset] and text[offset] < first + 26)
    return len(text)


@inline
def _is_space(byte: int) -> bool:
    return byte == ord(" ") or (byte >= ord("\t") and byte <= ord("\r"))


@inline
@computing
def trimmed_start(text: bytes) -> int:
    start = 0
    while start < len(text) and _is_space(text[start]):
        start += 1
    return start


@inline
@computing
def trimmed_end(text: bytes, start: int) -> int:
    end = len(text)
    while end > max(start, 0) and _is_space(text[end - 1]):
        end -= 1
    return end


@inline
def code_of(text: bytes) -> int:
    """All of a text of under a word, or else a negative hash."""
    if len(text) < WORD:
        return first_word(text) | len(text) << 56
    return hash_text(text) | LEAST_INT


@inline
def lowest_bit(flags: int) -> int:
    return trailing_zeros(flags)
