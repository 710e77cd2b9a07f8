"""Printed floats against a model in exact arithmetic."""

import math
import random
from decimal import Decimal
from fractions import Fraction
from itertools import count

from newel import engine


def model(value):
    exact = abs(Fraction(value))
    for exponent in count(Decimal(value).adjusted(), -1):
        unit = Fraction(10) ** exponent
        around = (exact // unit + 1, exact // unit)
        readable = [it for it in around if float(f"{it}e{exponent}") == abs(value)]
        if readable:
            # `min` keeps the first of equals, so a tie goes away from zero.
            digits = min(readable, key=lambda it: abs(it * unit - exact))
            break
    text = format(Decimal(f"{digits}e{exponent}").normalize(), "f")
    point = ".0" if value.is_integer() and abs(value) < 1e15 else ""
    return "-" * (math.copysign(1, value) < 0) + text + point


def printed(tier, significands, exponents):
    """Each significand times each power of two, as a program prints them."""
    calls = "\n".join(
        f"for power in {exponents.start}..{exponents.stop} {{ "
        f"harness.stdio.println(scale({it}, power)) }}"
        for it in significands
    )
    text = f"""
    fn scale(significand: int, power: int) -> float {{
      return significand * 2.0 ** (power / 2) * 2.0 ** (power - power / 2)
    }}
    fn main(harness: Harness) {{ {calls} }}
    """
    return engine.run(engine.load_source(text, "harn", tier)).output.splitlines()


def test_the_model():
    values = [0.0, -0.0, 1e15, 1e15 - 1, 2.0**63, 1.2e-10, 1234567890123456.25]
    assert [model(value) for value in values] == [
        *("0.0", "-0.0", "1000000000000000", "999999999999999.0", "9223372036854776000"),
        *("0.00000000012", "1234567890123456.3"),
    ]


def test_every_exponent():
    chance = random.Random(1)
    significands = [2**52, chance.randrange(-(2**53), -(2**52))]
    exponents = range(-1130, 972)
    expected = [model(math.ldexp(it, power)) for it in significands for power in exponents]
    assert printed("release", significands, exponents) == expected


def test_short_numbers_ties_and_the_limit_of_the_point(tier):
    chance = random.Random(2)
    significands = [0, 1, -3, 10**15, 10**15 - 1]
    significands += [chance.getrandbits(bits) | 1 for bits in (10, 30, 50, 51, 52, 53, 53, 53)]
    exponents = range(-6, 4)
    expected = [model(math.ldexp(it, power)) for it in significands for power in exponents]
    assert printed(tier, significands, exponents) == expected
