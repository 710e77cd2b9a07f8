"""Patterns, scopes, tuples, contracts and `alt`, in every tier."""

import time
from functools import cache

import pytest
from harness import MAX
from sspur_programs import load, outcome

from newel import engine

PROGRAM = """
    type Natural = Int where _ >= 0
    type Digit = Natural where _ < 10
    type Pair[T] = (T, T)
    type Rising = Pair[Int] where _.0 <= _.1

    fn classify(n: Int, flag: Bool) -> Int
    = match (n, flag)
    | (0, _) => 10
    | (-1 | 1, true) => 20
    | (k, false) if k > 5 => k
    | (_, true) => 30
    | (_, false) => 40

    fn other(a: Int, b: Int) -> Int
    = if (a, b) is (0, x) | (x, 0) and x > 0 then x else -1

    fn skipping(n: Int) -> Int
    = do
      var total = 0
      for i in 0..n
        (1, half) = (i % 2, i / 2) else ()
        total := total + half
      for 2 | 3 in 0..n
        total := total + 100
      inner = do
        0 = n else -5
        7
      total + inner

    fn halvings(n: Int) -> Int ! div
    = do
      var (rest, count) = (n, 0)
      while (rest % 2, rest / 2) is (0, half) and half > 0
        rest := half
        count := count + 1
      count

    fn swapped(turns: Int) -> Pair[Int]
    = do
      var p = (1, 2)
      for _ in 0..turns
        p := (p.1, p.0)
      p

    fn early(n: Int) -> Int
      post r != 4
    = 1 + (if n < 0 then return -n else n) + min(n, if n == 9 then return 0 else 0)

    fn read_before_write(n: Int) -> Int
    = do
      var x = n
      x + (do
        x := 100
        x)

    fn abs(x: F64) -> F64 = 7.0
    fn max(a: Int, b: Int) -> Int = 8
    fn hidden(n: Int) -> (F64, Int, Int)
    = (n.to_f64.abs, n.abs, max(n, n) + n.max(1))

    fn digit(d: Digit) -> Digit = d + 1
    fn width(p: Rising, unit: (), scale: F64) -> (Int, (Bool, ()))
      pre scale > 0.0 or (p, unit) == ((0, 0), ())
      post r.0 < 100
    = (p.1 - p.0, (true, unit))

    fn chosen(n: Int) -> Int
      post r != 3
    = alt
      | 1 when n < 0
      | if n == 0 then return 3 else 2 when n < 10
      | 4

    fn noisy(n: Int) ! log = log("a {n} b {n + 1}")
    fn clock() -> Int ! time = mono_ns()
"""
VIOLATED = "contract violated: "
CALLS = [
    *(("classify", (n, flag), result) for n, flag, result in [(0, True, 10), (-1, True, 20)]),
    *(("classify", (n, flag), result) for n, flag, result in [(7, False, 7), (7, True, 30)]),
    ("classify", (1, False), 40),
    *(("other", pair, result) for pair, result in [((0, 5), 5), ((6, 0), 6), ((0, -2), -1)]),
    ("other", (1, 1), -1),
    ("skipping", (8,), 201),
    ("skipping", (0,), 7),
    ("halvings", (40,), 3),
    ("swapped", (3,), (2, 1)),
    *(("early", (n,), result) for n, result in [(-6, 6), (5, 6), (9, 0)]),
    ("early", (-4,), f"{VIOLATED}post r != 4 in early (r = 4)"),
    ("read_before_write", (1,), 101),
    ("hidden", (-3,), (7.0, 3, 16)),
    ("digit", (-1,), f"{VIOLATED}type Natural in parameter 'd' of digit where _ >= 0 (value = -1)"),
    ("digit", (9,), f"{VIOLATED}type Digit in result of digit where _ < 10 (value = 10)"),
    ("width", ((1, 4), (), 1.0), (3, (True, ()))),
    (
        "width",
        ((4, 1), (), 1.0),
        f"{VIOLATED}type Rising in parameter 'p' of width where _.0 <= _.1 (value = (4, 1))",
    ),
    (
        "width",
        ((1, 4), (), -1e16),
        f"{VIOLATED}pre scale > 0.0 or (p, unit) == ((0, 0), ()) in width"
        " (p = (1, 4), unit = (), scale = -1e16)",
    ),
    ("width", ((0, 100), (), 1.0), f"{VIOLATED}post r.0 < 100 in width (r = (100, (true, ())))"),
    *(("chosen", (n,), result) for n, result in [(-1, 1), (5, 2), (10, 4)]),
    ("chosen", (0,), f"{VIOLATED}post r != 3 in chosen (r = 3)"),
]


@cache
def program(tier):
    return load(PROGRAM, tier)


@pytest.mark.parametrize(("name", "arguments", "expected"), CALLS, ids=[it[0] for it in CALLS])
def test_call(name, arguments, expected, tier):
    assert outcome(getattr(program(tier), name), *arguments) == expected


def test_line_that_traps_writes_nothing(tier):
    assert engine.call(program(tier).noisy, 1).output == "a 1 b 2\n"
    result = engine.call(program(tier).noisy, MAX)
    assert (result.output, str(result.trap)) == ("", "runtime error: integer overflow")


def test_trap_knows_its_operator_or_clause():
    program = load("fn f(n: Int) -> Int\n  post r > 0\n= 1 / n", name="f.ssp")
    assert [engine.call(program.f, n).trap.place for n in (0, 2)] == ["f.ssp:3:5", "f.ssp:2:3"]


def test_clock(tier):
    clock = program(tier).clock
    assert time.monotonic_ns() <= clock() <= time.monotonic_ns()
