"""The library's text of numbers, against Python's own, and its buffer."""

import math
import random
import struct

import pytest
from harness import MAX, MIN

from newel.engine import output
from newel.runtime.buffer import Buffer
from newel.runtime.subset import symbol
from newel.runtime.values import BOOL, FLOAT, INT, write_value
from newel.support.diagnostics import NewelError


def printed(kind, slots):
    buffer = Buffer.layout()()
    output.write_line(buffer, symbol(write_value), [(kind, bits) for bits in slots])
    return output.close(buffer).split()


def assert_floats_print_as_repr(values):
    values = [it for value in values for it in (value, -value)]
    texts = printed(
        FLOAT, struct.unpack(f"{len(values)}q", struct.pack(f"{len(values)}d", *values))
    )
    assert [pair for pair in zip(values, texts, strict=True) if repr(pair[0]) != pair[1]] == []


def with_neighbours(values):
    return [math.nextafter(it, toward) for it in values for toward in (0, it, math.inf)]


def from_bits(bits):
    return struct.unpack("d", struct.pack("Q", bits))[0]


def test_ints():
    generator = random.Random(1)
    powers = [*(2**n for n in range(63)), *(10**n for n in range(19))]
    values = [sign * it + step for it in powers for sign in (1, -1) for step in (-1, 0, 1)]
    values += [MIN, MAX, *(generator.randint(MIN, MAX) >> n % 64 for n in range(5000))]
    assert printed(INT, values) == [*map(str, values)]


def test_bools():
    assert printed(BOOL, [0, 1]) == ["false", "true"]


def test_special_floats():
    limits = 5e-324, 2.2250738585072014e-308, 1.7976931348623157e308
    assert_floats_print_as_repr([math.nan, math.inf, 0.0, *with_neighbours(limits)])


def test_powers_of_two():
    assert_floats_print_as_repr(with_neighbours([2.0**n for n in range(-1074, 1024)]))


def test_powers_of_ten():
    assert_floats_print_as_repr(with_neighbours([float(f"1e{n}") for n in range(-323, 309)]))


def test_subnormals():
    generator = random.Random(2)
    bits = [*range(1, 1000), *(generator.getrandbits(1 + n % 52) for n in range(3000))]
    assert_floats_print_as_repr(map(from_bits, bits))


def test_random_bits():
    generator = random.Random(3)
    assert_floats_print_as_repr(from_bits(generator.getrandbits(63)) for _ in range(10_000))


def test_short_decimals_and_ties():
    generator = random.Random(4)
    digits = [generator.randrange(10 ** (1 + n % 17)) for n in range(4000)]
    assert_floats_print_as_repr(float(f"{it}e{generator.randint(-30, 30)}") for it in digits)
    # Each lies halfway between two decimals of the shortest length.
    assert_floats_print_as_repr(2.0**50 + n / 4 for n in range(1, 1000, 2))


def test_a_replay_repeats_no_output(tmp_path):
    long = "é" * 50_000
    with open(tmp_path / "out", "wb") as file:
        buffer = Buffer.layout()()
        output.attach(buffer, file.fileno())
        for text in (long, "ab"):
            output.write_text(buffer, text)
        output.rewind(buffer)
        for text in (long, "", "abc"):
            output.write_text(buffer, text)
        assert output.close(buffer) == ""
    assert (tmp_path / "out").read_text(encoding="utf-8") == long + "abc"


def test_lost_output_is_reported():
    with open("/dev/full", "wb") as file:
        buffer = Buffer.layout()()
        output.attach(buffer, file.fileno())
        output.write_text(buffer, "a")
        with pytest.raises(NewelError, match="cannot write"):
            output.close(buffer)
