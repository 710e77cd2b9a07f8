"""Entry points, `--call` with tuples, `newel test` and the recursion limit."""

import ctypes
import inspect
import struct

import pytest
from harness import ROOT, execute, write
from sspur_programs import PREFIX, load, outcome

from newel import engine

TUPLES = """
fn turn(p: (Int, (F64, Bool)), unit: ()) -> ((Bool, F64), Int, ())
= (((p.1).1, (p.1).0), p.0, unit)
fn single(n: Int) -> (Int, ()) = (n, ())
fn nothing() = ()
"""
RECURSION = """
fn down(n: Int) -> Int = if n == 0 then leaf() else other(n - 1) + 1
fn other(n: Int) -> Int = down(n)
fn leaf() -> Int = 0
fn main() ! log = log("{down(4)}")
test deep = down(4) == 4
"""
TESTS = """
fn zero(n: Int) -> Int
  ex zero(1) == 0
  ex zero(2) == 2
= alt | 0 when n < 5 | n - n when n > 100 | n / 4
fn a() -> F64 ex a() < 1.0 = nan()
fn mixed(n: Int) -> Int = alt | 1 when n < 0 | if n == 0 then return 2 else 3 when n < 9 | 3
test tuples = 1 < 2 and (1, 2.0) == (1, 2.5) and 1 / 0 == 0
test either = 1 == 2 or 2 == 3
test early = do
  if zero(1) == 0 then return true
  false
test first_false = false and 1 == 2
test trap = 1 / 0 == 0
test skips_a_branch = zero(4) == 0
test agreeing = mixed(1) == 3
test returning = mixed(0) == 2
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", (1, "", f"{PREFIX}no 'main' function\n")),
        ("fn main(n: Int) = ()", (1, "", f"{PREFIX}'main' must take no parameters\n")),
        ("fn main() -> Int = 7", (0, "", "")),
    ],
)
def test_entry_point(command, text, expected, tmp_path):
    path = write(tmp_path, "a.ssp", text)
    assert command("run", path, "--tier", "dev") == expected
    assert command("build", path, "-o", tmp_path / "a") == expected


def test_tuples_on_the_command_line(command, tmp_path):
    call = "run", write(tmp_path, "a.ssp", TUPLES), "--tier", "dev", "--call"
    assert command(*call, "turn", "(-1, ( 1e16,true ))", "()")[1] == "((true, 1e16), -1, ())\n"
    assert command(*call, "nothing") == (0, "()\n", "")
    for wrong, complaint in [
        ("(1, 2)", "`p.1` of `turn` must be a tuple of 2 items"),
        ("(1, (2.0, true)", "`p` of `turn` must be a tuple of 2 items"),
        ("(1, (x, true))", "`p.1.0` of `turn` must be a float"),
    ]:
        status, _, error = command(*call, "turn", wrong, "()")
        assert status == 2 and complaint in error


def test_tuples_from_python(tier):
    program = load(TUPLES, tier)
    assert program.turn(unit=(), p=(1, (2.5, True))) == ((True, 2.5), 1, ())
    assert (program.single(3), program.nothing()) == ((3, ()), None)
    assert str(inspect.signature(program.turn)) == "(p, unit)"
    with pytest.raises(TypeError, match=r"`turn\(p, unit\)` takes 2 arguments, not 3"):
        program.turn(1, 2.5, True)
    with pytest.raises(TypeError, match="must be a tuple of 2 items"):
        program.turn((1, 2.5, True), ())


def test_tuples_from_c(tmp_path):
    engine.build(write(tmp_path, "a.ssp", TUPLES), tmp_path / "a.so", "so")
    results, status = ctypes.create_string_buffer(24), ctypes.c_uint8(9)
    turn = ctypes.CDLL(str(tmp_path / "a.so")).sspur_turn
    turn(struct.pack("qdq", 4, 2.5, 1), results, ctypes.byref(status))
    assert (status.value, struct.unpack("qdq", results.raw)) == (0, (1, 2.5, 4))


def test_reasons(tmp_path, tier):
    assert engine.run_tests(write(tmp_path, "a.ssp", TESTS), tier) == [
        ("a.ex1", "left NaN, right 1.0"),
        ("zero.ex1", None),
        ("zero.ex2", "left 0, right 2"),
        ("tuples", "left (1, 2.0), right (1, 2.5)"),
        ("either", "evaluated to false"),
        ("early", None),
        ("first_false", "evaluated to false"),
        ("trap", "division by zero"),
        ("skips_a_branch", "alt branches 1 and 3 of zero disagree"),
        ("agreeing", None),
        ("returning", "alt branches 2 and 3 of mixed disagree"),
    ]


def test_passes_are_listed_only_in_full(command):
    example = ROOT / "examples" / "sspur" / "roots.ssp"
    summary = "3 passed, 0 failed\n"
    assert command("test", example) == (0, summary, "")
    listed = "pass  root.ex1\npass  root.ex2\npass  squares_leave_nothing\n"
    assert command("test", example, "--full") == (0, listed + summary, "")
    assert command("run", example)[1] == "10 = 3^2 + 1\n45 = 6^2 + 9\n80 = 8^2 + 16\n"


def test_file_without_tests(command, tmp_path):
    assert command("test", write(tmp_path, "a.ssp", "")) == (0, "0 passed, 0 failed\n", "")


def test_only_check_shows_warnings(command, tmp_path):
    path = write(tmp_path, "a.ssp", "fn f() ! log = ()\nfn main() = ()\ntest t = true")
    status, _, error = command("check", path)
    assert status == 0 and "warning: W_EFFECT_UNUSED" in error
    assert command("run", path, "--tier", "dev") == (0, "", "")
    assert command("build", path, "-o", tmp_path / "a") == (0, "", "")
    assert command("test", path, "--tier", "dev") == (0, "1 passed, 0 failed\n", "")


def test_check_reports_a_refused_test(command, tmp_path):
    status, _, error = command("check", write(tmp_path, "a.ssp", "test t = [1].hash == 1"))
    assert status == 1 and "E_UNSUPPORTED" in error


@pytest.mark.parametrize(
    ("limit", "expected"),
    [(10, 4), (9, "stack overflow in leaf"), (8, "stack overflow in down")],
)
def test_limit_names_the_function_being_entered(limit, expected, tier):
    assert outcome(load(RECURSION, tier, recursion_limit=limit).down, 4) == expected


def test_limit_on_the_command_line(command, tmp_path):
    path, trapped = write(tmp_path, "a.ssp", RECURSION), f"{PREFIX}stack overflow in leaf\n"
    assert command("run", path, "--recursion-limit", 11) == (0, "4\n", "")
    assert command("run", path, "--recursion-limit", 10) == (1, "", trapped)
    assert command("test", path, "--recursion-limit", 10)[1].startswith("FAIL  deep: stack over")
    command("build", path, "-o", tmp_path / "a", "--recursion-limit", 10)
    assert execute(tmp_path / "a").stderr == trapped


@pytest.mark.parametrize("tier", ["dev", "release"])
def test_default_limit_is_a_million(tier):
    count = load("fn f(n: Int) -> Int = if n == 1 then 1 else f(n - 1) + 1", tier).f
    assert [outcome(count, n) for n in (10**6, 10**6 + 1)] == [10**6, "stack overflow in f"]


def test_stack_larger_than_memory_is_only_reserved():
    count = load(RECURSION, "dev", recursion_limit=10**9).down
    assert count(1000) == 1000


def test_wide_values_in_messages():
    def wide(size):
        text = f"fn f(n: Int) -> ({'Int, ' * size}) post n > 0 = ({'n, ' * size})"
        return outcome(load(text, "dev").f, 0)

    for size in (32, 33):
        assert wide(size).endswith(f"(r = {(0,) * size})")
