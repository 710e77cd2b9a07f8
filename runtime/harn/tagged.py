"""Harn's operators on numbers whose kind is known only at run time.

None of these can fail. Their callers deal with nil and with a zero divisor, because only they
know the place of a trap.
"""

from .. import libc
from ..integers import int_power
from ..subset import (
    LEAST_INT,
    bits_float,
    float_bits,
    greatest,
    inline,
    least,
    magnitude,
    overflowing_add,
    overflowing_multiply,
    overflowing_subtract,
    power,
    quotient,
    remainder,
)
from ..values import FLOAT, INT, NOTHING, Value
from .powers import float_power

INT_LIMIT = float(2**63)
"""A float converts to an int if it lies from `-INT_LIMIT` up to, not including, this."""

# The answers of `compare`, one bit each.
LESS = 1
EQUAL = 2
GREATER = 4
UNORDERED = 8
ONE_IS_NIL = 16


@inline
def to_float(value: Value) -> float:
    return float(value.bits) if value.kind == INT else bits_float(value.bits)


def _float(value: float) -> Value:
    return Value(FLOAT, float_bits(value))


def _both_ints(left: Value, right: Value) -> bool:
    return left.kind == INT and right.kind == INT


@inline
def add(left: Value, right: Value) -> Value:
    exact, overflowed = overflowing_add(left.bits, right.bits)
    if _both_ints(left, right) and not overflowed:
        return Value(INT, exact)
    return _float(to_float(left) + to_float(right))


@inline
def subtract(left: Value, right: Value) -> Value:
    exact, overflowed = overflowing_subtract(left.bits, right.bits)
    if _both_ints(left, right) and not overflowed:
        return Value(INT, exact)
    return _float(to_float(left) - to_float(right))


@inline
def multiply(left: Value, right: Value) -> Value:
    exact, overflowed = overflowing_multiply(left.bits, right.bits)
    if _both_ints(left, right) and not overflowed:
        return Value(INT, exact)
    return _float(to_float(left) * to_float(right))


@inline
def divide(left: Value, right: Value) -> Value:
    if _both_ints(left, right) and (left.bits != LEAST_INT or right.bits != -1):
        return Value(INT, quotient(left.bits, right.bits))
    return _float(to_float(left) / to_float(right))


@inline
def modulo(left: Value, right: Value) -> Value:
    if _both_ints(left, right):
        return Value(INT, 0 if right.bits == -1 else remainder(left.bits, right.bits))
    return _float(libc.fmod(to_float(left), to_float(right)))


def raise_to(base: Value, exponent: Value) -> Value:
    if _both_ints(base, exponent):
        exact, promoted = int_power(base.bits, exponent.bits)
        if not promoted:
            return Value(INT, exact)
    elif exponent.kind == INT:
        return _float(float_power(to_float(base), exponent.bits))
    return _float(power(to_float(base), to_float(exponent)))


def negate(value: Value) -> Value:
    if value.kind == INT and value.bits != LEAST_INT:
        return Value(INT, -value.bits)
    return _float(-to_float(value))


def absolute(value: Value) -> Value:
    if value.kind == INT:
        return negate(value) if value.bits < 0 else value
    return _float(magnitude(to_float(value)))


def minimum(left: Value, right: Value) -> Value:
    if _both_ints(left, right):
        return Value(INT, min(left.bits, right.bits))
    return _float(least(to_float(left), to_float(right)))


def maximum(left: Value, right: Value) -> Value:
    if _both_ints(left, right):
        return Value(INT, max(left.bits, right.bits))
    return _float(greatest(to_float(left), to_float(right)))


def sign(value: Value) -> Value:
    number = to_float(value)
    return value if number != number else Value(INT, int(number > 0.0) - int(number < 0.0))


def to_int(value: Value) -> Value:
    if value.kind != FLOAT:
        return value
    number = bits_float(value.bits)
    return Value(INT, int(number)) if number >= -INT_LIMIT and number < INT_LIMIT else _nil()


def _nil() -> Value:
    return Value(NOTHING, 0)


@inline
def compare(left: Value, right: Value) -> int:
    if _both_ints(left, right):
        return LESS if left.bits < right.bits else EQUAL if left.bits == right.bits else GREATER
    if left.kind == NOTHING or right.kind == NOTHING:
        return EQUAL if left.kind == right.kind else ONE_IS_NIL
    first = to_float(left)
    second = to_float(right)
    if first == second:
        return EQUAL
    return LESS if first < second else GREATER if first > second else UNORDERED
