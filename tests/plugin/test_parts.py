"""Plug-ins that are a file, a pass, a dialect or a step, and ones that are broken or clash."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from harness import BIN, SCORE, execute, succeed, write
from plugin_sites import new_language, register

from newel import engine
from newel.engine import claims, fingerprints, plugins, registry

PARTS = Path(__file__).with_name("parts")
DICE, SEVEN, ROWS = (PARTS / f"{it}.py" for it in ("dice", "seven", "rows"))
SEVEN_HARN = "fn f() -> int {\n  return 7\n}\n"


def forget():
    for module in (claims, fingerprints, plugins, registry):
        for function in vars(module).values():
            if hasattr(function, "cache_clear") and function.__module__ == module.__name__:
                function.cache_clear()
    claims.loaded_claims.clear()


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    """A folder to install plug-ins in. This process forgets them afterwards."""
    (folder := tmp_path / "site").mkdir()
    monkeypatch.setattr(sys, "path", [str(folder), *sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    forget()
    yield folder
    forget()
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__file__", None)).startswith((str(tmp_path), str(PARTS))):
            del sys.modules[name]


@pytest.fixture
def newel(command):
    """Each command starts as a new process would."""

    def run(*words):
        forget()
        return command(*words)

    return run


def install(site, name, text, base=SEVEN):
    write(site, f"{name}.py", f"{base.read_text()}\nfrom newel.frontends.language import *\n{text}")
    register(site, name, f"[newel.plugins]\n{name} = {name}:PLUGIN")


@pytest.fixture
def tally(site, tmp_path):
    sys.path.insert(0, str(folder := new_language(tmp_path, "tally")))
    register(site, "newel-tally", "[newel.languages]\ntally = tally:LANGUAGE")
    forget()
    return folder / "tally"


def test_a_dialect_with_a_run_time_module_and_c(site, every_tier):
    shutil.copy(PARTS / "dice_library.py", site)
    install(site, "dice", "PLUGIN = Plugin([DICE], [ToCorePass])", DICE)
    assert every_tier(PARTS / "dice.mlir", "faces", 10).value == 25
    assert every_tier(PARTS / "dice.mlir", "sizes", -3, -4).value == 13


def test_ranges_erase_checks(newel):
    _, printed, _ = newel("prove", PARTS / "dice.mlir", "--load", DICE, "--json")
    assert [(it["function"], it["status"]) for it in json.loads(printed)["checks"]] == [
        *(("faces", "erased"), ("rolls", "kept"), ("sizes", "erased"), ("sizes", "kept"))
    ]


def test_calls_for_pure_ops_are_merged_and_dropped():
    ir = succeed(BIN / "newel-opt", "--load", DICE, PARTS / "dice.mlir", "--tier", "release")
    faces, rolls = (re.search(rf"(?s)@{it}\(.*?return", ir)[0] for it in ("faces", "rolls"))
    assert (faces.count("func.call"), rolls.count("func.call")) == (1, 3)


def test_the_interpreter_catches_a_wrong_range(newel, tmp_path):
    shutil.copy(PARTS / "dice_library.py", tmp_path)
    wrong = write(tmp_path, "wrong.py", DICE.read_text().replace("(1, 6)", "(1, 5)"))
    words = "run", PARTS / "dice.mlir", "--load", wrong, "--tier", "interp", "--call", "faces"
    assert newel(*words, 4) == (0, "25\n", "")
    status, _, errors = newel(*words, 5)
    assert status == 1 and "dice.mlir:2:3" in errors and "assum" in errors


def test_a_pass_is_run_only_when_it_is_tried(newel, site, tmp_path):
    install(site, "only", "PLUGIN = Plugin(passes=[SevenPass])")
    words = "run", write(tmp_path, "a.harn", SEVEN_HARN), "--call", "f"
    assert newel(*words) == (0, "7\n", "")
    assert newel(*words, "-p", "replace-seven") == (0, "8\n", "")
    assert newel(*words, "-p", "core-fold,replace-seven{by=9}", "--tier", "interp")[1] == "9\n"
    assert newel(*words, "-p", "replace-seven", "--verify")[0] == 70


@pytest.mark.parametrize(
    ("passes", "message"),
    [
        ("nothing", "Unrecognized passes: ['nothing']"),
        ("core-fold{", "core-fold{"),
        ("guard-recursion", "`guard-recursion` has a fixed place"),
        ("convert-harn-to-core", "`convert-harn-to-core` has a fixed place"),
    ],
)
def test_a_pass_that_cannot_be_tried(newel, passes, message):
    status, _, errors = newel("run", SCORE, "-p", passes)
    assert status == 2 and message in errors


def test_a_pass_that_breaks_the_ir_is_named(newel, tmp_path):
    broken = write(tmp_path, "b.py", SEVEN.read_text().replace("(self.by)", "(self.by, F())"))
    write(
        tmp_path, "b.py", f"from xdsl.dialects.builtin import IndexType as F\n{broken.read_text()}"
    )
    program = write(tmp_path, "a.harn", SEVEN_HARN)
    status, _, errors = newel(
        "run", program, "--load", broken, "-p", "replace-seven", "--call", "f"
    )
    assert status == 1 and "`replace-seven` left it so" in errors


def test_a_step_runs_in_the_tiers_that_have_its_place_and_is_in_the_key(newel, site, tmp_path):
    words = "run", write(tmp_path, "a.harn", SEVEN_HARN), "--call", "f", "--tier"
    assert newel(*words, "dev")[1] == "7\n"
    install(site, "step", "PLUGIN = Plugin(pipeline=[Step(SevenPass, after='core-inline')])")
    assert [newel(*words, it)[1] for it in ("interp", "dev", "release")] == ["7\n", "8\n", "8\n"]
    write(site, "step.py", (site / "step.py").read_text().replace("int = 8", "int = 9"))
    del sys.modules["step"]
    assert newel(*words, "dev")[1] == "9\n"


def test_a_loaded_file_is_read_again_after_an_edit(newel, tmp_path):
    program = write(tmp_path, "a.harn", SEVEN_HARN)
    for number in "89":
        path = write(tmp_path, "math.py", SEVEN.read_text().replace("= 8", f"= {number}"))
        ending = newel("run", program, "--load", path, "-p", "replace-seven", "--call", "f")
        assert ending == (0, f"{number}\n", "")


@pytest.mark.parametrize(
    ("text", "status", "message"),
    [
        (None, 2, "cannot load a.py: there is no such file"),
        ("x = 1", 1, "a.py defines no dialect, pass, target, `Language` or `Plugin`"),
        ("\nimport sys; sys.exit(0)", 1, "a.py:2 does not load: SystemExit(0)"),
        ("def", 1, "a.py does not load: SyntaxError("),
    ],
)
def test_a_file_that_cannot_be_loaded(newel, tmp_path, text, status, message):
    if text:
        write(tmp_path, "a.py", text)
    got, _, errors = newel("run", SCORE, "--load", "a.py")
    assert (got, errors.count("\n")) == (status, 1) and message in errors


def test_broken_and_clashing_plugins_are_named_and_the_rest_works(newel, site, tmp_path):
    install(site, "crash", "1 / 0")
    install(site, "odd", "PLUGIN = Plugin(passes=[len])")
    install(site, "lost", "PLUGIN = Plugin(pipeline=[Step(SevenPass, after='nothing')])")
    text = "SevenPass.name = 'core-fold'\nPLUGIN = Plugin([Dialect('arith')], passes=[SevenPass])"
    install(site, "clash", f"from xdsl.ir import Dialect\n{text}")
    register(site, "thief", "[newel.languages]\nharn = os:sep\n[xdsl.universe]\nthief = gone:X")
    of_any_program = {
        "thief claims `.harn` too, but newel has it",
        "the plug-in `crash` does not load: ZeroDivisionError('division by zero')",
        "the plug-in `odd` is not a `Plugin` with a list of dialects and a list of pass classes",
        "the plug-in `lost` puts `replace-seven` beside `nothing`, which no tier runs",
    }

    def warnings(text):
        return sorted(it.removeprefix("newel: warning: ") for it in text.splitlines())

    for _ in ("cold", "cached"):
        status, printed, errors = newel("run", SCORE, "--call", "score", 12, 3)
        assert (status, printed, warnings(errors)) == (0, "117\n", sorted(of_any_program))
    ir = "func.func @f() -> i64 { %0 = arith.constant 7 : i64  func.return %0 : i64 }"
    result = execute(BIN / "newel-opt", "-p", "core-fold", input=ir, env={"PYTHONPATH": site})
    assert "arith.constant 7" in result.stdout
    assert set(warnings(result.stderr)) == of_any_program | {
        "the dialect `arith` of the plug-in `clash` is hidden by that of Newel",
        "the pass `core-fold` of the plug-in `clash` is hidden by that of Newel",
        "the plug-in `thief` does not load: ModuleNotFoundError(\"No module named 'gone'\")",
    }


def test_stock_xdsl_opt_has_our_dialects_and_passes_and_those_of_plugins(site):
    shutil.copy(PARTS / "dice_library.py", site)
    text = "PLUGIN = Plugin([DICE], [ToCorePass])\nfrom xdsl.universe import Universe\n"
    install(site, "dice", f"{text}OWN = Universe(all_dialects={{'dice': lambda: DICE}})", DICE)
    register(site, "also", "[xdsl.universe]\ndice = dice:OWN")
    words = PARTS / "dice.mlir", "-p", "convert-dice-to-core,erase-checks"
    ir = succeed(BIN / "xdsl-opt", *words, env={"PYTHONPATH": site})
    assert (ir.count("check.muli"), ir.count("arith.muli"), ir.count("= dice.")) == (1, 2, 0)


def test_the_fixture_catches_a_wrong_optimisation(tally, every_tier):
    path = tally / "simplify.py"
    path.write_text(path.read_text().replace("MulOp: 1", "MulOp: 2"))
    with pytest.raises(pytest.fail.Exception, match=r"`dev` tier differs.*\n  value: 5 natively"):
        every_tier("def f(x) { return x * 2; }", "f", 5, language="tally")


def test_a_kernel_gives_the_first_trap_and_takes_any_count(tally, every_tier):
    text = "def f(i) { return i * 4611686018427387904; } def g(n) { return sum(f, n); }"
    ends = [every_tier(text, "g", it, language="tally") for it in (-5, 0, 2, 700)]
    assert [it.value for it in ends] == [0, 0, 2**62, None]
    assert ends[-1].trap.message == f"too big: 2 and {2**62}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def f(i) { print i; }", "`f` cannot run in parallel: it reads or prints"),
        ("def f(i) { return f(i); }", "it recurs"),
        ("def g(i) {} def f(i) { return sum(g, i); }", "it has a parallel part itself"),
        ("extern llabs(n); def f(i) { return llabs(i); }", "it calls `llabs`, which may have"),
        ("def f(i, i) {}", "there are two parameters `i`"),
        ("def f(i) {} def f(i) {}", "`f` is defined twice"),
        ("def f() {}", "`f` takes 0 arguments"),
        (f"def f(i) {{ return {2**63}; }}", "this number is too large"),
        ("extern missing(n); def f(i) {} def g() { return missing(1); }", "defined nowhere"),
    ],
)
def test_errors_of_the_template(tally, text, message):
    with pytest.raises(engine.SourceError, match=f"<string>:1:.*{message}"):
        engine.load_source(f"{text} def main() {{ return sum(f, 9); }}", "tally", "interp")


def test_a_library_of_the_users_own(tally, newel, tmp_path):
    source = write(tmp_path, "own.c", "long long newel_test_twice(long long n) { return 2 * n; }")
    succeed("cc", "-shared", "-fPIC", source, "-o", "libown.so")
    text = "extern newel_test_twice(n); def main() { print newel_test_twice(21); }"
    program = write(tmp_path, "a.tally", text)
    assert "defined nowhere" in newel("run", program)[2]
    assert newel("run", program, "--link", "own.c")[0] == 2
    assert newel("run", program, "--link", "libown.so", "--verify") == (0, "42\n", "")
    assert newel("build", program, "--link", "own.c", "-o", "a") == (0, "", "")
    assert succeed(tmp_path / "a") == "42\n"


def test_a_language_in_one_file(newel, tmp_path):
    text = (
        "def half() 0.5\ndef more(x) x + half()\nrow = []\nfor i 9\nif i < 1 next\nif 3 < i break\n"
        "row << more(i)\nend\ncopy = row\ncopy << 9\nshow row[0] + row[2]\n"
        "show copy[3]\nshow row[3]\n"
    )
    ending = newel("run", write(tmp_path, "a.rows", text), "--load", ROWS, "--verify")
    assert ending == (1, "5.0 9.0 ", f"no item 3 among 3\n  at {tmp_path / 'a.rows'}:13:6\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("show\n", "1:5: error: expected `(`, a name or a number, found the end of the line"),
        ("break\n", "1:1: error: `break` must stand in a loop"),
        ("if 1 show 1\n", "1:1: error: expected a truth value, not a float"),
        ("x = 1\nx = 1 < 2\n", "2:1: error: `x` holds a float, not a truth value"),
        ("def f(x) x < 1\n", "1:5: error: `f` must give a float, not a truth value"),
        ("def f(x) x\nshow f(1 < 2)\n", "2:6: error: `f` takes a float, not a truth value"),
        ("show (1 < 2) + 1\n", "1:14: error: `arith.addf`: "),
        ("a = []\na = 1\n", "2:1: error: `a` holds an array, not a float"),
        ("a = []\nshow a\n", "2:6: error: cannot print an array"),
        ("rows f(a)\nend\nshow f(1)\n", "3:6: error: `f` takes an array, not a float"),
        ("rows f(a)\ngive 1\nend\n", "1:6: error: `f` must give an array, not a float"),
        ("test a 1 < 2\ntest a 1 < 2\n", "2:6: error: there are two tests `a`"),
    ],
)
def test_errors_of_the_toolkit(newel, tmp_path, text, message):
    write(tmp_path, "a.rows", text)
    status, _, errors = newel("check", "a.rows", "--load", ROWS)
    assert status == 1 and errors.startswith(f"a.rows:{message}")


@pytest.fixture
def rows(newel, tmp_path):
    def run(command, text, *words, plugin=ROWS):
        write(tmp_path, "a.rows", text)
        return newel(command, "a.rows", "--load", plugin, *words)

    return run


def test_functions_take_and_give_arrays(rows):
    text = (
        "rows more(a)\na << a[0] + 1\ngive a\nend\nrows none(a)\nend\n"
        "a = []\na << 4\nb = more(a)\nshow b[1]\nb = none(b)\nshow b[0]\n"
    )
    assert rows("run", text, "--verify") == (1, "5.0 ", "no item 0 among 0\n  at a.rows:12:6\n")
    status, _, errors = rows("run", text, "--call", "more", 1)
    assert status == 1 and errors.startswith("a.rows:1:6: error: only the program can call `more`")
    _, printed, errors = rows("prove", text)
    assert "`0 <= 0 < b.length`" in printed and not errors
    assert "1 function cannot be compiled or called" in rows("prove", "rows f(a)\nend\n")[2]


def test_a_counted_loop_takes_any_step(rows):
    edge = 2**63 - 1024
    loops = [(5, 0, -2), (0, 5, 2), (0, 5, -1), (0, edge, 2**62), (-(2**62), -edge, -(2**62))]
    loops += [(2**62, edge, edge), (-edge, edge, edge)]
    text = "".join(f"from i {start} {end} {step}\nnext\nend\n" for start, end, step in loops)
    printed = "".join(f"{it} " for loop in loops for it in range(*loop))
    text += "from i 9 0 -1\nbreak\nend\nfrom i 0 1 0\nend\n"
    trap = "a loop's step is 0\n  at a.rows:25:6\n"
    assert rows("run", text, "--verify") == (1, f"{printed}9 ", trap)


def test_a_side_of_a_choice_gives_one_value(rows):
    assert rows("run", "def f(x) (x < 1 ? 2 : x)\nshow f(0) + f(7)\n", "--verify")[1] == "9.0 "


def test_main_is_a_plain_function_beside_statements_at_the_top(rows):
    assert rows("run", "def main() 1.5\nshow main()\n") == (0, "1.5 ", "")


def test_a_languages_own_tests(rows, tmp_path):
    text = "def f(x) x + 1\ntest f 1 < f(1)\ntest bad f(1) < 1\nshow 3\n"
    printed = "pass  f\nFAIL  bad: it does not hold\n1 passed, 1 failed\n"
    assert rows("test", text, "--full") == (1, printed, "")
    assert rows("run", text) == (0, "3.0 ", "")
    wrong = write(tmp_path, "rows.py", ROWS.read_text().replace("tests=True", "tests=False"))
    message = "newel: error: `translate_tests` exports `f`, but a test takes no arguments\n"
    assert rows("test", text, plugin=wrong) == (1, "", message)


@pytest.mark.parametrize("action", ["check", "run", "prove", "explore"])
def test_a_front_end_that_fails_is_named_with_both_places(rows, tmp_path, action):
    wrong = write(tmp_path, "rows.py", ROWS.read_text().replace("arith.AddfOp", "arith.Nothing"))
    status, _, errors = rows(action, "x = 1\nshow x + 2\n", plugin=wrong)
    first, second, *_, last = errors.splitlines()
    assert status == 1 and "the front end for `.rows` failed: AttributeError(" in first
    assert re.fullmatch(r"  at .*rows.py:\d+, in binary", second)
    assert last == "  = help: it had come to a.rows:2:8"


def test_a_type_of_the_languages_own(newel, tmp_path):
    def run(text, *words):
        write(tmp_path, "a.pairs", text)
        return newel("run", "a.pairs", "--load", PARTS / "pairs.py", *words)

    text = "def turn(p) { give flip p; }\nshow turn((1, 2)); show turn(turn((3, 4)));"
    assert run(text, "--verify") == (0, "2\n3\n", "")
    assert "it takes or gives a pair" in run(text, "--call", "turn", 1, 2)[2]
    assert newel("prove", "a.pairs", "--load", PARTS / "pairs.py")[0] == 0
    assert run("def f(p) {}")[2].startswith("a.pairs:1:5: error: `f` can reach its end without a")
