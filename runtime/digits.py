"""The decimal digits of integers, and the shortest digits that read back as a float.

Floats follow Giulietti's Schubfach method: scale the rounding interval by a power of ten, so that
it holds at most one multiple of ten and at least one integer.
"""

from collections.abc import Iterator
from typing import NamedTuple

from .subset import LEAST_INT, U8, Ptr, float_bits, table, unsigned_quotient, view, wide_multiply

MAX_DIGITS = 20

_LEAST_POWER = -292
_GREATEST_POWER = 324
_FRACTION_BITS = 52
_EXPONENT_BIAS = 1075


@table
def _powers() -> Iterator[int]:
    """The leading 128 bits of each power of ten, rounded up: the high word, then the low."""
    for n in range(_LEAST_POWER, _GREATEST_POWER + 1):
        size = (10 ** abs(n)).bit_length()
        numerator, denominator = (10**n << 128, 1 << size) if n >= 0 else (1 << size + 127, 10**-n)
        yield from divmod(-(-numerator // denominator), 2**64)


class Decimal(NamedTuple):
    """The number `digits * 10 ** exponent`."""

    digits: int
    exponent: int


def unsigned_digits(value: int, room: Ptr[U8]) -> bytes:
    """The text of an unsigned value, written at the end of the `MAX_DIGITS` bytes of `room`."""
    start = MAX_DIGITS
    while value != 0 or start == MAX_DIGITS:
        rest = unsigned_quotient(value, 10)
        start -= 1
        room[start] = ord("0") + value - rest * 10
        value = rest
    return view(room + start, MAX_DIGITS - start)


def shortest(value: float, ties_away: bool) -> Decimal:
    """The fewest digits that read back as the finite `abs(value)`, and of those the nearest.

    Of two that are equally near, it is the even one, or with `ties_away` the greater.
    """
    bits = float_bits(value) & ~LEAST_INT
    if bits == 0:
        return Decimal(0, 0)
    digits, exponent = _nearest_in_interval(bits, ties_away)
    while digits % 10 == 0:
        digits //= 10
        exponent += 1
    return Decimal(digits, exponent)


def _nearest_in_interval(bits: int, ties_away: bool) -> Decimal:
    fraction = bits & ((1 << _FRACTION_BITS) - 1)
    biased = bits >> _FRACTION_BITS
    significand = fraction if biased == 0 else fraction | (1 << _FRACTION_BITS)
    binary_exponent = max(biased, 1) - _EXPONENT_BIAS

    # Below a power of two the floats lie twice as close, so the interval is lopsided.
    lopsided = int(fraction == 0 and biased > 1)
    # In fixed point: floor(log10(2 ** e)), or of three quarters of that, and floor(log2(10 ** e)).
    exponent = (binary_exponent * 1262611 - lopsided * 524031) >> 22
    shift = binary_exponent + ((-exponent * 1741647) >> 19) + 1

    # All in quarters of the last digit. An odd significand's interval leaves out its ends.
    middle = _scale((4 * significand) << shift, -exponent)
    low = _scale((4 * significand - 2 + lopsided) << shift, -exponent) + (significand & 1)
    high = _scale((4 * significand + 2) << shift, -exponent) - (significand & 1)

    below = middle >> 2
    tens = below // 10
    if tens > 0 and (low <= 40 * tens) != (40 * tens + 40 <= high):
        return Decimal(tens + int(40 * tens + 40 <= high), exponent + 1)
    if (low <= 4 * below) != (4 * below + 4 <= high):
        return Decimal(below + int(4 * below + 4 <= high), exponent)
    halfway = 4 * below + 2
    up = middle > halfway or (middle == halfway and (ties_away or below & 1 == 1))
    return Decimal(below + int(up), exponent)


def _scale(value: int, power_of_ten: int) -> int:
    """The top word of `value` times the power's leading bits, made odd if that is inexact."""
    power = _powers + 2 * (power_of_ten - _LEAST_POWER)
    _, carried = wide_multiply(power[1], value)
    middle, top = wide_multiply(power[0], value)
    middle += carried
    if middle ^ LEAST_INT < carried ^ LEAST_INT:
        top += 1
    return top | int(middle != 0 and middle != 1)
