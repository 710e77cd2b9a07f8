"""The cases in tests/conformance/harn, whose expected results come from Harn's own VM."""

import ctypes
import re
import struct
from typing import NamedTuple

import pytest
from harness import CONFORMANCE, execute, newel

from newel import engine


def cases(pattern):
    found = sorted(CONFORMANCE.glob(pattern))
    assert found
    return pytest.mark.parametrize("case", found, ids=lambda path: path.stem)


def assert_ran_as_expected(result, case):
    error = case.with_suffix(".err")
    stated = re.match(r"// exit: (\d+)", case.with_suffix(".harn").read_text(encoding="utf-8"))
    assert result.stdout == case.read_text(encoding="utf-8")
    assert result.returncode == (1 if error.exists() else int(stated[1]) if stated else 0)
    if error.exists():
        assert error.read_text(encoding="utf-8").strip() in result.stderr
    else:
        assert result.stderr == ""


@cases("*.out")
def test_program(case, tier):
    assert_ran_as_expected(newel("run", case.with_suffix(".harn"), "--tier", tier), case)


@cases("*.out")
def test_program_as_executable(case, tmp_path):
    engine.build(case.with_suffix(".harn"), tmp_path / "program")
    assert_ran_as_expected(execute(tmp_path / "program"), case)


def parse_value(text):
    known = {"true": True, "false": False, "nil": None}
    if text in known:
        return known[text]
    return int(text) if re.fullmatch(r"-?\d+", text) else float(text)


class Call(NamedTuple):
    line: str
    function: str
    arguments: list
    deopts: bool
    trap: str | None
    printed: str

    @property
    def status(self):
        if self.trap and not self.deopts:
            return 1 if self.trap == "Division by zero" else 2
        return 2 if self.deopts else 0

    def gives(self, value):
        # A large whole float is printed as an int would be.
        expected = float(self.printed) if isinstance(value, float) else parse_value(self.printed)
        if isinstance(value, float) and abs(value) < 1e15 and "." not in self.printed:
            return False
        return repr(value) == repr(expected)


def read_calls(case):
    for line in case.read_text(encoding="utf-8").splitlines():
        call, result = line.split(" => ")
        function, *arguments = call.split()
        printed = result.removeprefix("deopt ")
        trap = printed.removeprefix("trap ") if printed.startswith("trap ") else None
        yield Call(line, function, [*map(parse_value, arguments)], printed != result, trap, printed)


@cases("*.calls")
def test_calls_from_python(case, tier):
    program = engine.load(case.with_suffix(".harn"), tier)
    for call in read_calls(case):
        function = getattr(program, call.function)
        outcome = engine.call(function, *call.arguments)
        assert outcome.deopted == (call.status == 2), call.line
        if call.trap:
            assert outcome.trap.message == call.trap, call.line
            with pytest.raises(engine.Trap, match=re.escape(call.trap)):
                function(*call.arguments)
        else:
            assert call.gives(outcome.unwrap().value), (call.line, outcome)
            assert call.gives(function(*call.arguments)), call.line


@cases("*.calls")
def test_calls_through_the_c_interface(case, tmp_path):
    source = case.with_suffix(".harn")
    engine.build(source, tmp_path / "library.so", "so")
    library, program = ctypes.CDLL(str(tmp_path / "library.so")), engine.load(source)
    for call in read_calls(case):
        slots = b"".join(
            struct.pack("d" if type(it) is float else "q", it) for it in call.arguments
        )
        result, status = ctypes.create_string_buffer(b"\xaa" * 8, 8), ctypes.c_uint8(0xAA)
        library[f"harn_scalar_{call.function}"](slots, result, ctypes.byref(status))
        assert status.value == call.status, call.line
        if call.status:
            assert result.raw == bytes(8), call.line
        else:
            kind = type(getattr(program, call.function)(*call.arguments))
            (value,) = struct.unpack("d" if kind is float else "q", result.raw)
            assert call.gives(kind(value)) and (kind is not bool or value in (0, 1)), call.line


@cases("*.calls")
def test_calls_from_the_command_line(case):
    """The first and last call, and the first of each status."""
    calls = list(read_calls(case))
    for call in [calls[0], calls[-1], *{it.status: it for it in reversed(calls)}.values()]:
        words = call.line.split(" => ")[0].split()
        result = newel("run", case.with_suffix(".harn"), "--call", *words)
        if call.trap:
            assert (result.returncode, result.stdout) == (1, "") and call.trap in result.stderr
        else:
            assert (result.returncode, result.stdout) == (0, f"{call.printed}\n"), call.line


@cases("bad_*.harn")
@pytest.mark.parametrize("command", ["check", "run"])
def test_refused(case, command):
    line = re.match(r"// error: (\d+):", case.read_text(encoding="utf-8"))[1]
    result = newel(command, case)
    assert (result.returncode, result.stdout) == (1, "")
    assert re.match(rf"{re.escape(str(case))}:{line}:\d+: error: ", result.stderr)


def test_verdicts():
    case = CONFORMANCE / "mixed.harn"
    tags = r"^// (level \d|unsupported: .*)\n(?:@.*\n)?(?:pub |gen )?fn (\w+)"
    expected = re.findall(tags, case.read_text(encoding="utf-8"), re.MULTILINE)
    result = newel("check", case)
    verdicts = dict(re.findall(r":\d+:\d+: note: `(\w+)` is (.*)", result.stderr))
    assert result.returncode == 0
    assert list(verdicts) == [name for _, name in expected]
    for tag, name in expected:
        if tag.startswith("level"):
            assert verdicts[name] == f"eligible ({tag})"
        else:
            assert verdicts[name].startswith("unsupported: ")
            assert tag.removeprefix("unsupported: ") in verdicts[name]
