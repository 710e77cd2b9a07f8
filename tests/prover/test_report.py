"""`newel prove`, and what the prover promises about itself."""

import json
import re
import sys
from collections import Counter

import pytest
from harness import MAX, ROOT, SCORE, newel, succeed, write

from newel import engine
from newel.passes.prover import induction, solver

MIDPOINT = ROOT / "examples" / "sspur" / "midpoint.ssp"


def prove(folder, text, name="program.harn"):
    return engine.prove(write(folder, name, text))


def test_text_lists_each_check_and_the_share():
    result = newel("prove", MIDPOINT)
    *lines, summary = result.stdout.splitlines()
    assert (result.returncode, result.stderr) == (0, "")
    assert len(lines) == 10
    assert all(re.match(rf"{re.escape(str(MIDPOINT))}:\d+:\d+: (erased|kept) ", it) for it in lines)
    assert summary == "10 checks: 5 erased (50%), 0 hoisted, 5 kept"


def test_json():
    checks = json.loads(newel("prove", SCORE, "--json").stdout)["checks"]
    assert [list(it) for it in checks] == [
        ["kind", "function", "line", "column", "status", "reason"]
    ] * 2
    assert [tuple(it.values())[:5] for it in checks] == [
        ("overflow", "score", 5, 12, "hoisted"),
        ("overflow", "score", 7, 17, "kept"),
    ]


def test_a_program_without_checks(tmp_path):
    path = write(tmp_path, "a.harn", "fn same(x: float) -> float { return x }")
    assert newel("prove", path).stdout == "0 checks\n"
    assert json.loads(newel("prove", path, "--json").stdout) == {"checks": []}


def test_errors_are_reported_as_by_check(tmp_path):
    result = newel("prove", write(tmp_path, "a.harn", "fn f() -> int { return x }"))
    assert (result.returncode, result.stdout) == (1, "")
    assert "a.harn:1:24: error: `x` is not defined" in result.stderr


def test_a_counterexample_is_in_the_users_names_and_really_fails(tmp_path):
    text = """fn größe(länge: int, part_1: int) -> int {
      if länge < 0 || part_1 < länge { return 0 }
      return länge + part_1
    }"""
    (check,) = prove(tmp_path, text)
    assert (check.function, check.status) == ("größe", "kept")
    assert "cannot prove that `länge + part_1` fits" in check.reason
    example = re.search(r"counterexample: länge = (\d+), part_1 = (\d+)$", check.reason)
    first, second = int(example[1]), int(example[2])
    assert first <= second <= MAX < first + second


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("return a % 10 + 1", "as `a % 10` is from -9 to 9"),
        ("return a / 7", "the divisor is a constant"),
        ("if b == 0 { return 0 }; return a % b", "`b` is not 0"),
        (
            "if a < 0 || b < a { return 0 }; return a + (b - a) / 2",
            "`a + ((b - a) / 2)` fits, by the solver",
        ),
    ],
)
def test_reasons(tmp_path, body, reason):
    checks = prove(tmp_path, f"fn f(a: int, b: int) -> int {{ {body} }}")
    assert {check.status for check in checks} == {"erased"}
    assert any(reason in check.reason for check in checks), checks


def test_a_reason_shows_neither_tags_nor_the_making_of_a_message(tmp_path):
    text = """function negated(x) { return -x }
function small(n: Integer) { if n > 3 { throw "large: " + n } return n }"""
    reasons = {(it.function, it.kind): it.reason for it in prove(tmp_path, text, "a.nyash")}
    assert reasons["negated", "type"] == "cannot prove that the types are right"
    thrown = r"cannot prove that this place is never reached; counterexample: n = \d+"
    assert re.fullmatch(thrown, reasons["small", "throw"])


def test_a_reason_names_the_invariant():
    checks = engine.prove(ROOT / "tests" / "prover" / "cases" / "sums.ssp")
    (post,) = [it for it in checks if (it.function, it.kind) == ("triangle", "post")]
    assert "total is the sum of i so far" in post.reason


def test_proofs_are_the_same_on_every_run():
    case = ROOT / "tests" / "prover" / "cases" / "money.ssp"
    reports = {newel("prove", case, env={"PYTHONHASHSEED": seed}).stdout for seed in (1, 2)}
    assert len(reports) == 1 and "by the solver" in reports.pop()


@pytest.mark.parametrize(("path", "imported"), [(SCORE, False), (MIDPOINT, True)])
def test_z3_is_imported_only_when_needed(path, imported, tmp_path):
    copy = write(tmp_path, path.name, path.read_text(encoding="utf-8"))
    script = "import sys, newel.engine as e; e.load(sys.argv[1]); print('z3' in sys.modules)"
    assert succeed(sys.executable, "-c", script, copy) == f"{imported}\n"


HOISTED = """
fn sum(n: int, k: int, d: int) -> int {
  let total = 0
  for i in 0..n {
    if i == 3 { total += k }
    total += (i * k + 1) / d
  }
  return total
}
"""


def test_hoisted_checks_fail_as_they_did(tmp_path):
    assert {check.status for check in prove(tmp_path, HOISTED)} == {"hoisted"}
    reference, *others = (
        engine.load_source(HOISTED, "harn", it) for it in ("interp", "release", "audit")
    )
    for n in (0, 1, 4, 9):
        for k in (0, -5, MAX // 8, MAX // 8 + 1, MAX // 40, MAX, -MAX - 1):
            for d in (1, 0, -1, -2, MAX):
                expected = repr(engine.call(reference.sum, n, k, d))
                assert [repr(engine.call(it.sum, n, k, d)) for it in others] == [expected] * 2


def test_a_check_of_an_alias_is_listed_for_each_function_that_makes_it(tmp_path):
    text = """type Small = Int where _ < 10
fn three() -> Small = 3
fn same(n: Int) -> Small = n
"""
    checks = prove(tmp_path, text, "program.ssp")
    assert {it.function: it.status for it in checks} == {"three": "erased", "same": "kept"}


def test_locals_and_tuple_items_keep_their_names(tmp_path):
    text = """fn f(a: Int, b: Int) -> Int
= do
  x_1 = a / 2
  p = (b / 3, a)
  x_1 * p.0
"""
    assert "cannot prove that `x_1 * p.0` fits" in prove(tmp_path, text, "a.ssp")[-1].reason


def test_z3_is_given_up_on_where_it_cannot_answer(monkeypatch):
    text = """
fn mix(i: Int) -> Int = (i * i % 1000003) * (i % 977) % 7919 + i / 3 % 11
fn total(xs: List[Int] where _.len == 1000) -> Int ! div = do
  var t = 0
  for i in 0..200000000
    t := t + mix(i) + mix(i + 5) + xs[i % 1000]
  for i in 0..900000000
    t := t + mix(i) + mix(i + 3) + xs[i / 200000]
  t
"""
    answers, send = [], solver.Solver._send

    def recording(self, command):
        answers.append((self, send(self, command)))
        return answers[-1][1]

    monkeypatch.setattr(solver, "_RESOURCE_LIMIT", 5_000)
    monkeypatch.setattr(solver.Solver, "_send", recording)
    engine.load_source(text, "ssp", name="hard.ssp")
    assert max(Counter(it for it, answer in answers if answer == "unknown").values()) <= 3


def test_no_invariant_is_sought_for_a_check_that_can_fail_in_the_first_turn(tmp_path, monkeypatch):
    searches, search = [], induction.invariants

    def recording(call, tried, proved):
        searches.append(tried)
        return search(call, tried, proved)

    monkeypatch.setattr(induction, "invariants", recording)
    text = """fn total(xs: List[Int], n: Int, start: Int) -> Int ! div
= do
  var found = 0
  var i = start
  while i < n and i < xs.len
    found := xs[i]
    i := i + 1
  found
"""
    program = engine.load(write(tmp_path, "total.ssp", text))
    assert program.total([4, 5], 9, 0) == 5
    assert not any(searches)
