"""Every operator and builtin at the edges of its type, against a model in Python."""

import math
import operator
import random
import struct
from decimal import ROUND_HALF_UP, Decimal
from functools import cache
from itertools import product

import pytest
from harness import MAX, MIN
from sspur_programs import load, outcome

from newel import engine

OVERFLOW = "integer overflow"
INTS = [MIN, MIN + 1, -(2**32), -64, -6, -2, -1, 0, 1, 2, 3, 39, 62, 63, 64, 3037000500, 2**32, MAX]
FLOATS = [
    *(-math.inf, -1e19, -(2.0**63), -2.5, -1.0, -0.5, -0.0, 0.0, 5e-324, 0.49999999999999994),
    *(1.0, 1.5, 2.0**52 + 1, 2.0**63 - 1024, 2.0**63, math.inf, math.nan),
]


def exact(value):
    return value if MIN <= value <= MAX else OVERFLOW


def wrapped(value):
    return (value - MIN) % 2**64 + MIN


def divided(a, b, remainder):
    if b == 0:
        return "division by zero"
    quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    return a - b * quotient if remainder and quotient <= MAX else exact(quotient)


def power(a, b):
    if b < 0:
        return "negative exponent"
    return OVERFLOW if b >= 2**32 or (abs(a) > 1 and b > 64) else exact(a**b)


def rank(x):
    """A key that sorts floats in SSPUR's total order."""
    return (1, 0) if x != x else (0, x)


def rounded(how):
    return lambda a, b: exact(how(a)) if math.isfinite(a) else OVERFLOW


ARITHMETIC = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
RELATIONS = dict(
    zip(["==", "!=", "<", "<=", ">", ">="], ["eq", "ne", "lt", "le", "gt", "ge"], strict=True)
)
ON_INTS = {
    "a + b": lambda a, b: exact(a + b),
    "a - b": lambda a, b: exact(a - b),
    "a * b": lambda a, b: exact(a * b),
    "a / b": lambda a, b: divided(a, b, remainder=False),
    "a % b": lambda a, b: divided(a, b, remainder=True),
    "a ** b": power,
    "2 ** b": lambda a, b: power(2, b),
    **{f"a ** {n}": lambda a, b, n=n: power(a, n) for n in (0, 1, 2, 8, 9, 63, -1)},
    "-a": lambda a, b: exact(-a),
    "a.abs": lambda a, b: exact(abs(a)),
    "a.bnot": lambda a, b: ~a,
    "a.popcount": lambda a, b: (a % 2**64).bit_count(),
    "a.clz": lambda a, b: 64 - (a % 2**64).bit_length(),
    "a.ctz": lambda a, b: (a & -a).bit_length() - 1 if a else 64,
    "a.band(b)": operator.and_,
    "a.bor(b)": operator.or_,
    "a.bxor(b)": operator.xor,
    "a.shl(b)": lambda a, b: wrapped(a << b) if 0 <= b < 64 else 0,
    "a.shr(b)": lambda a, b: wrapped(a % 2**64 >> b) if 0 <= b < 64 else 0,
    "a.shr(63) + a.shl(64)": lambda a, b: int(a < 0),
    "a.gcd(b)": lambda a, b: exact(math.gcd(a, b)),
    "a.lcm(b)": lambda a, b: exact(math.lcm(a, b)),
    **{
        f"a.wrapping_{name}(b)": lambda a, b, how=how: wrapped(how(a, b))
        for name, how in ARITHMETIC.items()
    },
    **{
        f"a.saturating_{name}(b)": lambda a, b, how=how: max(MIN, min(MAX, how(a, b)))
        for name, how in ARITHMETIC.items()
    },
    "min(a, b)": min,
    "max(a, b)": max,
    "clamp(a, b, 3)": lambda a, b: b if a < b else min(a, 3),
    "a.to_f64": lambda a, b: float(a),
    **{f"a {sign} b": getattr(operator, name) for sign, name in RELATIONS.items()},
    "(a, b) == (b, 2)": lambda a, b: (a, b) == (b, 2),
    "(a, (), b) != (b, (), 2)": lambda a, b: (a, b) != (b, 2),
    "min((a > 0, b), (b > 0, a)).1": lambda a, b: min((a > 0, b), (b > 0, a))[1],
    "max(a > 0, b > 0)": lambda a, b: a > 0 or b > 0,
}
ON_FLOATS = {
    "a + b": operator.add,
    "a - b": operator.sub,
    "a * b": operator.mul,
    "-a": lambda a, b: -a,
    "a.abs": lambda a, b: abs(a),
    "a % b": lambda a, b: math.nan if b == 0 or math.isinf(a) else math.fmod(a, b),
    "a.sqrt": lambda a, b: math.nan if a < 0 else math.sqrt(a),
    "a.atan2(b)": math.atan2,
    "a.is_nan": lambda a, b: math.isnan(a),
    "a.is_finite": lambda a, b: math.isfinite(a),
    "a.is_inf": lambda a, b: math.isinf(a),
    "a.round": rounded(lambda a: int(Decimal(a).to_integral_value(ROUND_HALF_UP))),
    "a.floor": rounded(math.floor),
    "a.ceil": rounded(math.ceil),
    "a.trunc": rounded(math.trunc),
    "min(a, b)": lambda a, b: min(a, b, key=rank),
    "max(a, b)": lambda a, b: max(a, b, key=rank),
    "clamp(a, b, 1.0)": lambda a, b: b if rank(a) < rank(b) else min(a, 1.0, key=rank),
    **{
        f"a {sign} b": lambda a, b, name=name: getattr(operator, name)(rank(a), rank(b))
        for sign, name in RELATIONS.items()
    },
}
AT_ONE_POINT = {
    **{
        f"a.{name}": lambda a, b, name=name: getattr(math, name)(a)
        for name in ("exp", "log2", "log10", "sin", "cos", "tan", "asin", "acos", "atan")
    },
    "a.ln": lambda a, b: math.log(a),
    "a.pow(b)": math.pow,
    "a ** b": math.pow,
    "a / b": operator.truediv,
    "a.hypot(b)": lambda a, b: 1.25,
    "pi()": lambda a, b: math.pi,
    "euler()": lambda a, b: math.e,
    "inf()": lambda a, b: math.inf,
    "nan()": lambda a, b: math.nan,
}
TABLES = {
    "ints": ("Int", ON_INTS, list(product(INTS, INTS)), (1, 1)),
    "floats": ("F64", ON_FLOATS, list(product(FLOATS, FLOATS)), (1.0, 1.0)),
    "libm": ("F64", AT_ONE_POINT, [(0.75, 1.0)], (0.75, 1.0)),
}


@pytest.mark.parametrize("table", TABLES)
def test_against_the_model(table, tier):
    operand, models, pairs, sample = TABLES[table]
    functions = [
        f"fn f{index}(a: {operand}, b: {operand}) -> {result} = {text}"
        for index, (text, model) in enumerate(models.items())
        for result in [{bool: "Bool", float: "F64"}.get(type(model(*sample)), "Int")]
    ]
    program = load("\n".join(functions), tier)
    for (index, (text, model)), pair in product(enumerate(models.items()), pairs):
        found = outcome(getattr(program, f"f{index}"), *pair)
        assert repr(found) == repr(model(*pair)), (text, pair)


@cache
def printer():
    return load('fn show(x: F64) ! log = log("{x}")', "dev").show


def test_floats_print_the_digits_that_read_back():
    draw = random.Random(4)
    values = [struct.unpack("d", draw.randbytes(8))[0] for _ in range(2000)]
    for value in [*values, *(10.0**n for n in range(-7, 24)), 9999999999999998.0, 0.000099]:
        digits, _, exponent = repr(value).replace("nan", "NaN").partition("e")
        expected = f"{digits}e{int(exponent)}" if exponent else digits
        printed = engine.call(printer(), value).output.strip()
        # Of two shortest forms that are equally near, Python takes the even one.
        assert printed == expected or (len(printed), float(printed)) == (len(expected), value)


RANGES = """
    fn walk(from: Int, to: Int, step: Int) -> (Int, Int)
    = do
      var (count, last) = (0, 0)
      for i in range(from, to, step)
        count := count + 1
        last := i
        if count == 4 then return (count, last)
      (count, last)
"""


@pytest.mark.parametrize("step", ["step", "1", "-1", "5", "-5", str(MAX)])
def test_ranges_never_overflow(step, tier):
    walk = load(RANGES.replace("to, step)", f"to, {step})"), tier).walk
    edges = [MIN, MIN + 3, -7, 0, 10, MAX - 6, MAX - 5, MAX]
    steps = [MIN, -MAX, -5, -1, 1, 5, MAX] if step == "step" else [int(step)]
    for arguments in product(edges, edges, steps):
        items = list(range(*arguments)[:4])
        assert walk(*arguments) == (len(items), items[-1] if items else 0), arguments


@pytest.mark.parametrize("step", ["step", "0"])
def test_range_refuses_a_step_of_zero(step, tier):
    walk = load(RANGES.replace("to, step)", f"to, {step})"), tier).walk
    assert outcome(walk, 3, 3, 0) == "range step must not be 0"
