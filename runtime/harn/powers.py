"""Harn's `**` of a float with an int exponent."""

from ..subset import inline, power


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
