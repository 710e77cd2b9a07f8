"""Harn's `**` with an int exponent."""

from ..subset import inline, overflowing_multiply, power

_MAX_INT_EXPONENT = 2**32 - 1


@inline
def int_power(base: int, exponent: int) -> tuple[int, bool]:
    """The exact power, and whether there is none and Harn promotes instead."""
    if exponent < 0 or exponent > _MAX_INT_EXPONENT:
        return 0, True
    result = 1
    while True:
        if exponent & 1 == 1:
            result, overflowed = overflowing_multiply(result, base)
            if overflowed:
                return 0, True
        exponent >>= 1
        if exponent == 0:
            return result, False
        base, overflowed = overflowing_multiply(base, base)
        if overflowed:
            return 0, True


@inline
def float_power(base: float, exponent: int) -> float:
    if exponent < -(2**31) or exponent >= 2**31:
        return power(base, float(exponent))
    result = 1.0
    rest = max(exponent, -exponent)
    while rest != 0:
        if rest & 1 == 1:
            result *= base
        base *= base
        rest >>= 1
    return 1.0 / result if exponent < 0 else result
