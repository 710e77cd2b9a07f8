"""The cases in tests/conformance/sspur, as far as they are scalar."""

import re

import pytest
from harness import execute, newel
from sspur_programs import CASES, PREFIX, outcome

from newel import engine
from newel.frontends.sspur.parser import parse
from newel.support.source import Source

SCALAR_ERRORS = {
    *("bad_assign_parameter", "bad_generic_comparison", "bad_impure_contract"),
    *("bad_is_after_and", "bad_mixed_numbers", "bad_unsupported_trait", "bad_while_needs_div"),
}
TRIPPED = {
    "binary_search": ["midpoint_by_sum", "midpoint_of_any_sign"],
    "gcd": ["divisor_of_any_sign", "divisor_of_any_sign", "lowest_terms_of_any", "multiple"],
    "hashing": ["times_mod_one_wider"],
    "matrix": ["cell_count_of_any_size"],
}


def text_of(path):
    return path.read_text(encoding="utf-8")


def cases(pattern, keep=lambda path: True):
    found = sorted(filter(keep, CASES.glob(pattern)))
    assert found
    return pytest.mark.parametrize("case", found, ids=lambda path: path.stem)


def calls_in(case):
    return re.findall(r"^// call: (.*) => (trap )?(.*)", text_of(case), re.MULTILINE)


def expected_run(case):
    error, output = case.with_suffix(".err"), text_of(case.with_suffix(".out"))
    return (1, output, text_of(error)) if error.exists() else (0, output, "")


@cases("scalar_*.ssp")
def test_program(command, case, tier):
    assert command("run", case, "--tier", tier) == expected_run(case)


@cases("scalar_*.ssp")
def test_program_as_executable(case, tmp_path):
    engine.build(case, tmp_path / "program")
    result = execute(tmp_path / "program")
    assert (result.returncode, result.stdout, result.stderr) == expected_run(case)


@cases("scalar_*.ssp", calls_in)
def test_calls_from_python(case, tier):
    program = engine.load(case, tier)
    for call, traps, expected in calls_in(case):
        name, *arguments = call.split()
        found = outcome(getattr(program, name), *map(int, arguments))
        assert found == (expected if traps else int(expected)), call


@cases("scalar_*.ssp", calls_in)
def test_last_call_from_the_command_line(case):
    call, traps, expected = calls_in(case)[-1]
    result = newel("run", case, "--call", *call.split())
    wanted = (1, "", f"{PREFIX}{expected}\n") if traps else (0, f"{expected}\n", "")
    assert (result.returncode, result.stdout, result.stderr) == wanted


@cases("**/*.ssp", lambda path: not path.stem.startswith(("bad_", "scalar_")))
def test_valid_program_parses_and_has_no_fault(case):
    written = re.findall(r"^(?:fn|kernel fn|rule|type|test) (\w+)", text_of(case), re.MULTILINE)
    assert [it.span.text for it in parse(Source(case.name, text_of(case)))] == written
    assert all(it.message.startswith("E_UNSUPPORTED: ") for it in engine.check(case))


@cases("bad_*.ssp")
def test_refused(command, case):
    code, line = re.match(r"// error: (\w+) (\d+)", text_of(case)).groups()
    if case.stem not in SCALAR_ERRORS:
        code, line = "E_UNSUPPORTED", r"\d+"
    status, output, error = command("check", case)
    assert (status, output) == (1, "")
    assert re.match(rf"{re.escape(str(case))}:{line}:\d+: error: {code}: ", error)


@pytest.mark.parametrize("name", TRIPPED)
def test_kept_checks_trip(name, tier):
    text = text_of(CASES / "prove" / f"{name}.ssp")
    trips = re.findall(r"// trips: ((\w+)\([-\d, ]*\)) => (.*)", text)
    assert [function for _, function, _ in trips] == TRIPPED[name]
    for index, (call, _, _) in enumerate(trips):
        text += f"\nfn trip{index}() {'! div' if name == 'gcd' else ''} = do\n  _ = {call}\n"
    program = engine.load_source(text, "ssp", tier)
    for index, (call, _, message) in enumerate(trips):
        assert outcome(getattr(program, f"trip{index}")) == message, call


def test_report(tier):
    """A test that needs lists or `raise` fails as unsupported. The others match the report."""
    result = newel("test", CASES / "tests.ssp", "--full", "--tier", tier)
    *lines, summary = result.stdout.splitlines()
    unsupported = [line.split()[1] for line in lines if "E_UNSUPPORTED" in line]
    assert unsupported == [
        *("triangle.ex1:", "triangle.ex2:", "first_false_comparison:", "trapped:", "raised:")
    ]
    report = text_of(CASES / "tests.report").splitlines()[:-1]
    assert [line for line in lines if line.startswith("FAIL") and "E_UNSUPPORTED" not in line] == [
        line for line in report if line.split()[1] not in unsupported
    ]
    assert [line for line in lines if line.startswith("pass")] == [
        "pass  quiet",
        "pass  still_runs",
    ]
    assert (result.returncode, summary, result.stderr) == (1, "2 passed, 8 failed", "")
