"""What programs print and how they end. Harn's own VM gives the same, except where noted."""

import pytest
from harness import MAX

from newel import engine

PRELUDE = """
const MAX = 9223372036854775807
const MIN = -MAX - 1
const TAU = pi * 2
const pi = 3
const _ = 1
const _ = 2
const WHOLE: float = 1
type Count = Size
type Size = int

fn half(x: float) -> float { return x / 2 }
fn same(n: int) -> int { return n }
fn twice(n: int) -> int { return n * 2 }
fn cut(x: float) -> int { return to_int(x * x) }
fn scaled(a: int, b: int = a * 2) -> int { return a + b }
fn counted(n: Count) -> Count { return n }
fn depth(n: int) -> int { if n == 0 { return 0 }; return depth(n - 1) + 1 }
fn spin(n: int) -> int { if n == 0 { return 0 }; return (spin(n - 1)) }
fn branch(n: int) -> int { return n > 0 ? branch(n - 1) : 0 }
fn pick(n: int) -> int { return match n { 1 | 2 -> { 10 } -1 -> { 20 } k if k > 5 -> { k } } }

fn jumps(n: int) -> int {
  let sum = 0
  for i in 0..n {
    sum += 1 + if i == 1 { continue } else if i == 4 { break } else { i }
    const _ = match sum { 8 if n == 4 -> { return -1 } _ -> { 0 } }
  }
  return sum
}

fn steps(from: int, last: int) -> int {
  let count = 0
  for i in from..=last { i = 0; count += 1 }
  return count
}

fn shadows(n: int) -> float {
  let n = n + 1
  if true { const n = 100 }
  let n = n * 0.5
  return n
}

fn broken_lines(a: int,
  b: int) -> int {
  let
    sum
    = a
  for i
    in
    0..b { sum += i }
  if
    sum > 0 { return match
      sum { 1 |
        4
        -> { 0 } _ -> { sum } } }
  return 1
}

fn leading(n: int) -> int {
  (if n > 0 { 1 } else { 2 }) + 3
  if n > 0 { 1 } else { 2 }
  -3
  return if n > 0 { 1 } else { 2 } + 3
}
"""

VALUES = [
    ("${TAU} ${pi} ${WHOLE / 2}", "6.283185307179586 3 0"),
    ("${half(3)} ${half(3.0)} ${counted(4)}", "1 1.5 4"),
    ("${scaled(2)} ${scaled(2, 1)} ${shadows(2)}", "6 3 1.5"),
    ("${-7 / 2} ${-7 % 2} ${7 % -2} ${MIN % -1} ${-7.5 % 2}", "-3 -1 1 0 -1.5"),
    ("${MAX + 1 - 1} ${MAX + 1 > MAX} ${(MAX + 1) / 0}", "9223372036854776000 false inf"),
    ("${MIN / -1 == -MIN} ${abs(MIN)}", "true 9223372036854776000"),
    ("${twice(MAX)} ${twice(4)}", "18446744073709552000 8"),
    ("${-2 ** 2} ${2 ** 3 ** 2} ${0 ** 0} ${2 ** -1} ${1 ** -1}", "-4 512 1 0.5 1.0"),
    ("${(-2) ** 63} ${1 ** 4294967296} ${(-1) ** 4294967295}", "-9223372036854775808 1.0 -1"),
    ("${9007199254740993 == 9007199254740992.0} ${0.0 == -0.0} ${1 == true}", "true true false"),
    ("${!0} ${!-0.0} ${!(0.0 / 0.0)} ${2 && 0.5} ${0 || 0}", "true true false true false"),
    ("${round(2.5)} ${round(-2.5)} ${floor(-0.5)} ${ceil(0.5)}", "3 -3 -1 1"),
    ("${max(0.0 / 0.0, 1)} ${min(3, 2, 1)} ${max(1, 2, 0.5)}", "1.0 1 2.0"),
    ("${sign(-0.5)} ${sign(0.0 / 0.0)} ${to_int(true)} ${to_int(-1.9)}", "-1 NaN 1 -1"),
    ("${cut(10000000000.0)} ${cut(2.5)} ${sqrt(cut(10000000000.0))}", "nil 6 nil"),
    ("${to_int(1 / 0.0) <= 1} ${to_int(1 / 0.0) < 1} ${!to_int(1 / 0.0)}", "true false true"),
    ("${pick(2)} ${pick(-1)} ${pick(9)} ${match 1.0 { 1 -> { 1 } _ -> { 2 } }}", "10 20 9 1"),
    ("${jumps(3)} ${jumps(4)} ${jumps(9)}", "4 -1 8"),
    ("${steps(MAX - 2, MAX)} ${steps(3, 1)}", "3 0"),
    ("${depth(509)} ${branch(509)} ${spin(2000)}", "509 0 0"),
    ("${broken_lines(1, 3)} ${broken_lines(2, 3)} ${leading(1)}", "0 5 4"),
    # The VM loses the 3 here, and traps.
    ("${3 * if true { match 1 { _ -> { let z = 1 } }; 2 } else { 0 }}", "6"),
    (r"\t\"\\ \q \${1} $ {}", '\t"\\ \\q ${1} $ {}'),
]


def run(text, tier):
    return engine.run(engine.load_source(text, "harn", tier))


def main(*statements):
    return "fn main(harness: Harness) {\n" + "\n".join(statements) + "\n}\n"


def println(text):
    return f'harness.stdio.println("{text}")'


def test_values(tier):
    outcome = run(PRELUDE + main(*(println(holes) for holes, _ in VALUES)), tier)
    assert (outcome.trap, outcome.value) == (None, 0)
    assert outcome.output.splitlines() == [printed for _, printed in VALUES]


NIL = "to_int(1 / 0.0)"
TOO_DEEP = "Runtime error: Stack overflow: too many nested calls"
TRAPS = [
    ("1 % 0", "Division by zero"),
    ("1.5 % -0.0", "Division by zero"),
    (
        "same(MAX + 1)",
        "Type error: function 'same' parameter 'n' expected int, got float (9223372036854776000)",
    ),
    (f"same({NIL})", "Type error: function 'same' parameter 'n' expected int, got nil (nil)"),
    ("half(1 / 0.0)", "Type error: function 'half' parameter 'x': null is not of type \"number\""),
    ("scaled(MAX)", "Type error: parameter 'b' expected int, got float (18446744073709552000)"),
    ("const n: int = MAX + 1", "Type error: binding `n` expects int, got float"),
    ("depth(510)", TOO_DEEP),
    ("branch(510)", TOO_DEEP),
    ("pick(3)", "Thrown: No match arm matched the value"),
    ("floor(0.0 / 0.0)", "Runtime error: cannot convert non-finite float to int"),
    ("round(MAX + 1)", "Runtime error: float is outside the representable int range"),
    ("for i in range(MAX + 1) {}", "Type error: range: `end` must be an int, got float"),
    (f"abs({NIL})", "Type error: 'abs' parameter `value` expects int | float, got nil"),
    (f"atan2(1, {NIL})", "Type error: 'atan2' parameter `x` expects int | float, got nil"),
    (f"ceil({NIL})", "Type error: 'ceil' parameter `value` expects int | float | decimal, got nil"),
    # The VM words this one otherwise.
    (f"{NIL} + 1", "Type error: Cannot apply `+` to nil"),
]


def test_traps(tier):
    arms = "\n".join(f"{number} -> {{ {cause} }}" for number, (cause, _) in enumerate(TRAPS))
    text = f"{PRELUDE}fn fail(number: int) -> int {{ match number {{ {arms} }}; return 0 }}"
    fail = engine.load_source(text, "harn", tier).fail
    messages = [engine.call(fail, number).trap.message for number in range(len(TRAPS))]
    assert messages == [message for _, message in TRAPS]


def test_a_deopt_prints_nothing_twice_and_a_trap_no_part_of_its_line(tier):
    body = println("before"), println(f"${{{MAX} + 1}}"), println("after"), println("a ${1 / 0}")
    outcome = run(main(*body), tier)
    assert outcome.output == "before\n9223372036854776000\nafter\n"
    assert (outcome.value, outcome.trap.message) == (1, "Division by zero")


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("fn other() -> int { return 3 }", 0),
        (main("return 7"), 7),
        (main("return 300"), 255),
        (main("return -1"), 0),
        (main("return 2.0"), 0),
        (main(f"return {MAX} + 1"), 0),
        (main("5"), 0),
        ("pipeline first(h: Harness) { if true { 4 } }\n" + main("return 9"), 4),
        ("pipeline first() { 1 }\npipeline second() { 2 }", 1),
        ("pipeline first() { 1 }\npipeline default() { 2 }", 2),
    ],
)
def test_entry_point_and_status(text, status):
    outcome = run(text, "interp")
    assert (outcome.value, outcome.trap) == (status, None)


def test_a_pipeline_is_not_counted_as_a_call(tier):
    body = f"{println('${depth(510)}')}\n{println('${depth(511)}')}"
    outcome = run(f"{PRELUDE}pipeline p(harness: Harness) {{\n{body}\n}}", tier)
    assert (outcome.output, outcome.trap.message) == ("510\n", TOO_DEEP)


def test_an_unsupported_function_is_an_error_only_when_reached():
    functions = 'fn greet() { return "hi" }\n'
    assert run(functions + main("return 3"), "interp").value == 3
    with pytest.raises(engine.NewelError, match="unsupported function, `greet`"):
        run(functions + main("greet()"), "interp")


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff#!harn\n" + text,
        lambda text: text.replace(" ", "\t").rstrip(),
    ],
    ids=["crlf", "byte-order-mark", "tabs-and-no-last-line-feed"],
)
def test_a_file_may_be_saved_in_any_usual_way(respell):
    assert run(respell(main("let n = 3 \\", "- 1 // two", "return n")), "interp").value == 2


def test_long_sums_and_chains():
    terms = " + ".join(["n"] * 2000)
    arms = " else ".join(f"if n == {it} {{ return {-it} }}" for it in range(2000))
    text = f"fn sum(n: int) {{ return {terms} }}\nfn chain(n: int) {{ {arms}; return 1 }}"
    program = engine.load_source(text, "harn", "interp")
    assert (program.sum(7), program.chain(1999), program.chain(2000)) == (14000, -1999, 1)
