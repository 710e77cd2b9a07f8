"""Harsh programs, built and run by Rust's own tools."""

import os
import re
import subprocess
from http.client import HTTPConnection
from pathlib import Path
from shutil import copytree

import pytest
from harness import BIN, ROOT, execute, newel, system_program, write
from harsh_tools import CASES, PROGRAMS, project

pytestmark = pytest.mark.system


@pytest.fixture(autouse=True)
def cargo():
    return system_program("cargo")


@pytest.mark.parametrize("path", sorted(CASES.glob("*.out")), ids=lambda it: it.stem)
def test_conformance(path, command):
    status, output, _ = command("run", path.with_suffix(".hrs"), "--tier", "dev")
    assert (status, output) == (0, path.read_text(encoding="utf-8"))


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("path", sorted(CASES.glob("remap_*")), ids=lambda it: it.stem)
def test_an_error_of_rustc_is_at_its_place(path, ending, command):
    text = path.read_text(encoding="utf-8")
    Path("my file.hrs").write_text(text, encoding="utf-8-sig", newline=ending)
    code, place = re.match(r"// rustc: (\w+) (\S+)", text).groups()
    for _ in ("built", "replayed"):
        status, output, errors = command("check", "my file.hrs")
        assert (status, output) == (1, "")
        assert re.match(rf"my file.hrs:{place}: error: .*\[{code}\]\n", errors)


def test_errors_in_macros_and_in_comments_are_at_their_places(command):
    text = 'fn main$:\n    /// é\n    let _a = vec! {\n        "é"; missing }\n    assert! 1\n'
    Path("a.hrs").write_text(text, encoding="utf-8", newline="\r\n")
    places = re.findall(r"^a.hrs:(\d+:\d+): ", command("check", "a.hrs")[2], re.MULTILINE)
    assert {"2:5", "4:14"} < set(places) and any(it.startswith("5:") for it in places)


def test_clippy_is_remapped(command, tmp_path):
    system_program("cargo-clippy")
    write(tmp_path, "a.hrs", "pub fn f (v: &[u8]) -> (char, bool):\n    ('階', v <- len$ == 0)\n")
    assert command("check", "a.hrs") == (0, "", "")
    status, _, errors = command("check", "--lint", "a.hrs")
    assert status == 0 and re.match(r"a.hrs:2:11: warning: .*\[clippy::len_zero\]", errors)


def test_a_program_gets_arguments_input_and_folder_and_gives_its_status(tmp_path):
    main = """mod inner
fn main$:
    let words: Vec<_> = std.env.args$ <- skip 1 <- collect$
    let line = std.io.stdin$ <- lines$ <- next$ <- unwrap$ <- unwrap$
    println! "{words:?} {line} {} {}" inner.TEXT (std.path.Path.new "a" <- is_dir$)
    std.process.exit 7
"""
    (tmp_path / "a").mkdir()
    write(tmp_path, "a/main.hrs", main)
    write(tmp_path, "a/inner.hrs", 'pub const TEXT: &str = include_str! "../text.txt"')
    write(tmp_path, "text.txt", "oak")
    result = newel("run", "a/main.hrs", "--", "-x", "b c", input="in\n", cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr) == (
        7,
        '["-x", "b c"] in oak true\n',
        "",
    )
    assert sorted(it.name for it in tmp_path.rglob("*")) == [
        "a",
        "inner.hrs",
        "main.hrs",
        "text.txt",
    ]


@pytest.mark.parametrize("tier", ["dev", "release"])
def test_a_panic_is_at_its_place(tier, command, tmp_path):
    main = 'fn main$:\n\tlet n = std.hint.black_box 255u8\n\tprintln! "階段 {}" (n + 1)\n'
    write(tmp_path, "a.hrs", main)
    status, _, errors = command("run", "a.hrs", "--tier", tier)
    assert status == 101 and "panicked at a.hrs:3:20:\nattempt to add with overflow" in errors


def test_tests_are_run_and_a_failure_is_at_its_place(command, tmp_path):
    status, output, _ = command("test", CASES / "library.hrs")
    assert status == 0 and "2 passed" in output
    project(
        tmp_path, {"src/lib.hrs": "#[test]\nfn bad$:\n    assert_eq! 1 2\n#[test]\nfn good$: ()"}
    )
    status, output, _ = command("test", ".")
    assert status == 1 and "panicked at src/lib.hrs:3:5" in output
    assert command("test", ".", "--", "good")[0] == 0
    assert "it has no `fn main$`" in command("run", ".", "--tier", "dev")[2]
    assert Path("Cargo.lock").read_text() == Path("export/Cargo.lock").read_text()


def test_a_file_of_a_project_picks_its_program(command, tmp_path):
    names = "src/main.hrs", "src/bin/b.hrs", "examples/c.hrs"
    project(tmp_path, {name: f'fn main$: print! "{name}"' for name in names})
    for name in names:
        assert command("run", name, "--tier", "dev")[:2] == (0, name)
    assert "several programs (b, sample)" in command("run", ".", "--tier", "dev")[2]


def test_build_writes_an_executable_but_not_over_a_users_file(command, tmp_path):
    write(tmp_path, "a.hrs", 'fn main$: print! "hi"')
    assert [command("build", "a.hrs", "-o", it)[0] for it in ("a", "a", "a.hrs")] == [0, 0, 1]
    assert execute(tmp_path / "a").stdout == "hi"
    status, _, errors = command("build", "a.hrs", "-o", "b", "--target", "no-such-machine")
    assert status == 1 and "no-such-machine" in errors


@pytest.mark.parametrize("name", ["-x", "@x", 'a"b\\ $(c)'])
def test_a_file_s_name_is_no_option(command, tmp_path, name):
    write(tmp_path, f"{name}.hrs", 'fn main$: panic! "here"')
    status, _, errors = command("run", f"./{name}.hrs", "--tier", "dev")
    assert status == 101 and f"panicked at {name}.hrs:1:11:" in errors


def test_a_damaged_or_unwritable_cache_costs_only_time(command, tmp_path, monkeypatch):
    monkeypatch.setenv("NEWEL_CACHE_DIR", str(tmp_path / "cache"))
    run = "run", write(tmp_path, "a.hrs", 'fn main$: print! "hi"'), "--tier", "dev"
    assert command(*run) == (0, "hi", "")
    (crate,) = tmp_path.glob("cache/crates/*")
    built = (program := crate / "target/debug/a").stat().st_ctime_ns
    assert command(*run) == (0, "hi", "") and program.stat().st_ctime_ns == built
    for file in (program, crate / "a.rs", crate / "Cargo.lock"):
        os.truncate(file, 20)
        assert command(*run) == (0, "hi", "")
    monkeypatch.setenv("NEWEL_CACHE_DIR", str(tmp_path / "a.hrs" / "cache"))
    assert command(*run) == (0, "hi", "")


def test_a_closed_pipe_ends_the_run_quietly(tmp_path):
    write(tmp_path, "a.hrs", 'fn main$:\n    loop:\n        println! "hi"\n')
    line = 'set -o pipefail; "$0" run a.hrs --tier dev | head -1'
    result = execute("bash", "-c", line, BIN / "newel", cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr) == (141, "hi\n", "")


def test_a_converted_crate_behaves_as_before(command, tmp_path):
    path = next(it for it in PROGRAMS if it.stem == "matching")
    project(tmp_path / "rust", {"src/main.rs": path.with_suffix(".rs").read_text(encoding="utf-8")})
    assert command("build", "rust", "--emit", "harsh", "-o", "harsh")[0] == 0
    output = command("run", "harsh", "--tier", "dev")[1]
    assert output == path.with_suffix(".out").read_text(encoding="utf-8")


def test_the_example(command):
    output = command("run", ROOT / "examples" / "harsh" / "stairs.hrs", "--tier", "dev")[1]
    assert output == "the stair rises 270 cm\n"


def test_the_axum_server_answers_both_routes(tmp_path):
    folder = copytree(CASES / "axum_server", tmp_path / "server")
    asked = re.findall(r"GET (\S+) +answers +(.*)", (folder / "src" / "main.hrs").read_text())
    words = [BIN / "newel", "run", folder, "--tier", "dev", "--", "0"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().removeprefix("listening on ").strip()
            assert address.startswith("127.0.0.1:") and len(asked) == 2
            connection = HTTPConnection(address, timeout=30)
            for route, answer in asked:
                connection.request("GET", route)
                assert connection.getresponse().read().decode() == answer
        finally:
            server.terminate()
        # The pipe ends only once the server itself has.
        assert server.stdout.read() == ""


def test_a_program_s_tests_are_not_taken_for_it(command, tmp_path):
    project(tmp_path, {"src/main.hrs": 'fn main$:\n    println! "program"\n', "tests/a.rs": ""})
    for option in ("--all-targets", "--bins"):
        ending = command("run", ".", "--tier", "dev", f"--tool-option={option}")
        assert ending[:2] == (0, "program\n")
