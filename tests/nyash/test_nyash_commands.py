"""Nyash from the command line and from Python."""

import json

import pytest
from harness import ROOT, execute, write

from newel import engine
from newel.support.diagnostics import UsageError

EXAMPLES = ROOT / "examples" / "nyash"
FUNCTIONS = """
function add(a, b) { return a + b }
function pair(a) { return [a, 2.0] }
static box Same { of(a) { return a } }
"""


def test_the_examples(command):
    poured = "no room for 4\n8 litres, 3.2 each\n"
    assert command("run", EXAMPLES / "tank.nyash", "--verify", "--", 4, 4, 4) == (0, poured, "")
    assert command("run", EXAMPLES / "counter.mlir", "--tier", "dev") == (0, "1\n2\n3\n", "")


def test_an_executable_gets_its_arguments_and_gives_its_status(tmp_path):
    path = write(tmp_path, "a.hako", "function main(words) { print(words); return -1 }")
    engine.build(path, tmp_path / "a")
    result = execute(tmp_path / "a", "é b", "", "a\udcffb")
    assert (result.returncode, result.stdout) == (255, "[é b, , a\ufffdb]\n")


@pytest.mark.parametrize(
    ("source", "status", "output"),
    [
        ("fini { print(1) }\nreturn true\nstatic box Main { main() { print(2) } }", 1, "1\n"),
        ("box Main { n = 300; main() { return me.n } }", 44, ""),
        ("global n = 3\nfunction main() { return n }", 3, ""),
        ("print(1)\nfunction main() { return 3 }", 0, "1\n"),
        ("\ufeffprint('a\r\nb')\r\n", 0, "a\nb\n"),
        ("", 0, ""),
    ],
)
def test_the_start_of_a_program(command, tmp_path, source, status, output):
    (tmp_path / "a.nyash").write_bytes(source.encode())
    assert command("run", "a.nyash", "--tier", "interp") == (status, output, "")


@pytest.mark.parametrize(
    ("words", "printed"),
    [
        (["add", "1.5", "0.5"], "2"),
        (["add", '"1"', "null"], "1null"),
        (["Same.of", "null"], "null"),
        (["pair", "a word"], "[a word, 2]"),
    ],
)
def test_call_takes_literals(command, tmp_path, words, printed):
    path = write(tmp_path, "a.nyash", FUNCTIONS)
    assert command("run", path, "--tier", "interp", "--call", *words) == (0, f"{printed}\n", "")


def test_python_passes_and_gets_values_of_any_kind():
    program = engine.load_source(FUNCTIONS, "nyash", "dev")
    values = [None, True, -(2**63), 0.5, "é\0"]
    assert repr([getattr(program, "Same.of")(it) for it in values]) == repr(values)
    assert (program.add(1, b=2), program.pair(None)) == (3, "[null, 2]")
    with pytest.raises(UsageError, match="must be None, a bool, an int, a float or a str"):
        program.add([], 1)


def test_a_change_to_an_included_file_is_compiled(command, tmp_path):
    (tmp_path / "parts").mkdir()
    write(tmp_path, "a.nyash", 'include "parts/b.nyash"\nprint(f())')
    for value in ("1", "2"):
        text = f'include "../a.nyash"\nfunction f() {{ return {value} }}\nfn main() {{ absent() }}'
        write(tmp_path, "parts/b.nyash", text)
        assert command("run", "a.nyash", "--tier", "dev") == (0, f"{value}\n", "")
    write(tmp_path, "parts/b.nyash", "fn f() {}\nprint(g)")
    assert command("run", "a.nyash")[2].startswith("parts/b.nyash:2:7: error: ")


def test_what_comes_from_outside_is_made_valid_text(command, tmp_path, monkeypatch):
    (tmp_path / "data").write_bytes(b"a\xe2\x82\xff\xed\xa0\x80\xe2\x82\xac\xe2")
    monkeypatch.setenv("GREETING", "h\udcffé")
    source = """
        local file = new FileBox()
        print([file.open("."), file.open("data", "x"), file.open("data"), file.read()])
        print(env.get("GREETING"))
        try { new FileBox("/dev/full").write(1) } catch (e) { print(e.message) }
    """
    expected = "[0, 0, 1, a??????€?]\nh?é\nFile error: cannot write\n".replace("?", "\ufffd")
    assert command("run", write(tmp_path, "a.nyash", source), "--tier", "interp")[1] == expected


def test_prove_lists_the_checks_of_the_source_alone(command, tmp_path):
    source = "local m = %{}, n = 0\nloop i in 0..9 { m[i] = i * i\n n += m.size() }\nprint(n)"
    _, report, _ = command("prove", write(tmp_path, "a.nyash", source), "--json")
    found = [(it["line"], it["kind"], it["status"]) for it in json.loads(report)["checks"]]
    assert (2, "overflow", "erased") in found
    assert {line for line, _, _ in found} == {2, 3}


def test_prove_names_functions_as_the_source_does(command, tmp_path):
    source = """
        function café(n) { return n * n }
        local n = env.now_ms(), f = fn(x) { return x * x }
        print(n * n + f(n) + café(n))"""
    _, report, _ = command("prove", write(tmp_path, "a.nyash", source), "--json")
    assert {it["function"] for it in json.loads(report)["checks"]} == {"café", "fn", "<top level>"}
