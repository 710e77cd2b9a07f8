"""The `newel` command: in this process, unless the test is about the process."""

import os
import pty
import signal
import subprocess

import pytest
from harness import BIN, MAX, MIN, SCORE, execute, newel, write
from samples import ENDLESS, KIT, KIT_PRINTS, KIT_TRAP


def words(line):
    return [KIT if word == "KIT" else "" if word == "''" else word for word in line.split()]


def test_the_example():
    result = newel("run", SCORE, "--call", "score", 12, 3)
    assert (result.returncode, result.stdout, result.stderr) == (0, "117\n", "")


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        ("KIT --call add -1 -2", "-3"),
        (f"KIT --call add {MIN} +{MAX}", "-1"),
        (f"KIT --call add {'0' * 5000}1 1", "2"),
        (f"KIT --call add {MAX} 1", "9223372036854776000"),
        ("KIT --call same NaN", "NaN"),
        ("KIT --call same inf", "inf"),
        ("KIT --call same -inf", "-inf"),
        ("KIT --call same -1e3", "-1000.0"),
        ("KIT --call same -0.0", "-0.0"),
        ("KIT --call same 2", "2.0"),
        ("KIT --call pick true", "7"),
        ("KIT --call pick true -8", "-8"),
        ("KIT --call is_even 3", "false"),
        ("KIT --call=same -inf", "-inf"),
        ("KIT --call same -inf --tier dev", "-inf"),
        ("KIT --tier=interp --call same -inf", "-inf"),
        ("--tier dev KIT --call same -inf", "-inf"),
        ("--call same -inf --tier dev KIT", "-inf"),
        ("--call add 1 -2 KIT", "-1"),
        ("KIT --call add 1 2 -- --for the program", "3"),
        (f"KIT --call add {MAX} 1 --verify", "9223372036854776000"),
        ("KIT --verify --tier dev --call same NaN", "NaN"),
    ],
    ids=lambda text: text[:50],
)
def test_call(command, line, printed):
    assert command("run", *words(line)) == (0, f"{printed}\n", "")


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("run missing.harn", 2, "cannot read missing.harn: No such file or directory"),
        ("check missing.harn", 2, "cannot read missing.harn"),
        ("build missing.harn -o out", 2, "cannot read missing.harn"),
        ("run .", 2, "cannot read .: Is a directory"),
        ("run notes.txt", 2, "no language is installed for `.txt` files; there are .hako, .harn"),
        ("check notes", 2, "no language is installed for files without an extension"),
        ("run KIT --call ad", 2, "has no function `ad`; it has `add`"),
        ("run KIT --call add 1", 2, "`add(a, b)` takes 2 arguments, not 1"),
        ("run KIT --call pick", 2, "`pick(wanted, value)` takes 1 to 2 arguments, not 0"),
        ("run KIT --call add 1 x", 2, "the argument for `b` of `add` must be an int, not 'x'"),
        ("run KIT --call add 1 2.0", 2, "must be an int, not '2.0'"),
        ("run KIT --call add 1 true", 2, "must be an int, not 'true'"),
        ("run KIT --call add 1 ''", 2, "must be an int, not ''"),
        ("run KIT --call same one", 2, "must be a float, not 'one'"),
        ("run KIT --call pick 1", 2, "must be a bool, not '1'"),
        (f"run KIT --call add 1 {MAX + 1}", 2, "`b` of `add` is out of range for i64"),
        (f"run KIT --call add {MIN - 1} 1", 2, "`a` of `add` is out of range for i64"),
        (f"run KIT --call add 1 {'9' * 5000}", 2, "out of range for i64"),
        ("run KIT --call same -1e999", 2, "out of range for f64"),
        ("run KIT --call", 2, "--call: expected one argument"),
        ("run KIT --call ''", 2, "`--call` needs the name of a function"),
        ("run KIT --call add 1 2 --call add 3 4", 2, "`--call` can be given only once"),
        ("run KIT --tier fast", 2, "invalid choice: 'fast'"),
        ("run KIT --fast", 2, "unrecognized arguments: --fast"),
        ("run KIT 1", 2, "unrecognized arguments: 1"),
        ("run KIT --verify --tier interp", 2, "compares a native tier with the interpreter"),
        ("run", 2, "`newel run` needs a FILE"),
        ("", 2, "required: COMMAND"),
        ("walk", 2, "invalid choice: 'walk'"),
        ("build KIT", 2, "required: -o; see `newel build --help`"),
        ("build KIT -o out --emit pdf", 2, "invalid choice: 'pdf'"),
        ("build KIT -o out --cpu z80", 2, "invalid choice: 'z80'"),
        ("build KIT -o .", 2, "must be a file, not the folder `.`"),
        ("build KIT -o new/", 2, "must be a file, not the folder `new/`"),
        ("build KIT -o out --export add", 2, "an executable exports no functions"),
        ("build KIT -o out --emit obj --export ad", 2, "has no function `ad`"),
        ("build KIT -o out --emit obj --export ''", 2, "none of them empty"),
        ("build KIT -o out.h --emit obj", 2, "would both be out.h"),
        ("build KIT -o no/out --emit asm --export add", 1, "cannot write no/out: No such file"),
        ("build empty.harn -o out", 1, "empty.harn has no entry point"),
        ("build empty.harn -o out --emit so", 1, "has no function that can be compiled"),
    ],
    ids=lambda text: str(text)[:50],
)
def test_bad_input_gets_one_line(command, tmp_path, line, status, message):
    inputs = {write(tmp_path, name, "") for name in ("notes.txt", "notes", "empty.harn")}
    got, output, errors = command(*words(line))
    assert (got, output, errors.count("\n")) == (status, "", 1)
    assert errors.startswith("newel: error: ") and message in errors
    assert set(tmp_path.iterdir()) == inputs


@pytest.mark.parametrize("action", ["run", "run --tier interp", "check", "build -o out"])
@pytest.mark.parametrize(
    ("name", "data", "start"),
    [
        ("a.harn", b"// ok\n// caf\xe9\n", "a.harn:2:7: error: this is not UTF-8 text\n2 | "),
        ("a.harn", b"fn f() -> int {\n  return 1 + * 2\n}", "a.harn:2:14: error: expected "),
        ("a.harn", b"fn f() -> int {\n  return true\n}", "a.harn:2:"),
        ("a.mlir", b"\nfunc.func @f(%x: ) {}", "a.mlir:2:"),
        ("a.mlir", b'\nfunc.func private @"\\FF"()', "a.mlir:2:20: error: this name is not UTF-8"),
        ("a.mlir", b'\nfunc.func @""() { return }', "a.mlir:2:1: error: a public function needs"),
    ],
)
def test_a_faulty_program_gets_its_place_and_line(command, tmp_path, action, name, data, start):
    (tmp_path / name).write_bytes(data)
    status, output, errors = command(*action.split(), name)
    assert (status, output, errors.count("error:")) == (1, "", 1)
    assert errors.startswith(start) and "\n2 | " in errors


@pytest.mark.parametrize(
    "line", ["run KIT --call greet x", "build KIT -o a --emit so --export greet"]
)
def test_an_unsupported_function_gives_its_reason(command, line):
    status, _, errors = command(*words(line))
    assert status == 1 and errors.startswith(f"{KIT}:6:16: error: `greet` is unsupported: ")


@pytest.mark.parametrize("action", ["run", "run --tier interp", "build -o out"])
@pytest.mark.parametrize("symbol", ["no.such.module", "os.getcwd", "newel.runtime.libc.free"])
def test_a_declaration_that_nothing_defines(command, tmp_path, action, symbol):
    body = f"func.call @{symbol}() : () -> ()\nfunc.return"
    write(tmp_path, "a.mlir", f"func.func private @{symbol}()\nfunc.func @main() {{ {body} }}")
    status, _, errors = command(*action.split(), "a.mlir")
    assert status == 1
    assert errors.startswith(f"a.mlir:1:1: error: @{symbol} is declared, but defined nowhere")


def test_deep_nesting_is_an_error_and_no_crash(tmp_path):
    path = write(tmp_path, "a.harn", f"fn f() -> int {{ return {'-(' * 30000}1{')' * 30000} }}")
    result = newel("run", path, "--call", "f")
    assert result.returncode == 1 and "too deep" in result.stderr


def test_check_goes_on_after_a_bad_file(command):
    status, output, errors = command("check", "missing.harn", SCORE)
    assert (status, output) == (2, "")
    assert "cannot read missing.harn" in errors and "`score` is eligible" in errors


@pytest.mark.parametrize("line", ["--help", "run -h", "run KIT --call add 1 -h", "build --help"])
def test_help(command, line):
    status, output, errors = command(*words(line))
    assert (status, errors) == (0, "") and output.startswith("usage: newel")


def test_a_trap_keeps_the_output_and_says_where(command, tier):
    assert command("run", KIT, "--tier", tier) == (1, KIT_PRINTS, KIT_TRAP)


def test_verify_prints_once_and_passes_a_trap_on(command):
    assert command("run", KIT, "--verify") == (1, KIT_PRINTS, KIT_TRAP)


def test_verify_fails_on_a_difference(command, tmp_path):
    # The C library's generator gives the second run another number.
    text = """
    func.func private @random() -> i64
    func.func @f() -> i64 {
      %r = func.call @random() : () -> i64
      func.return %r : i64
    }"""
    path = write(tmp_path, "a.mlir", text)
    assert command("run", path, "--call", "f")[0] == 0
    status, output, errors = command("run", path, "--call", "f", "--verify")
    assert (status, output) == (70, "")
    assert errors.startswith("newel: error: the native run differs from the interpreter's\n  value")


def test_spaces_and_non_ascii_in_paths(command, tmp_path, tier):
    (tmp_path / 'my "dir" 100%25').mkdir()
    path = write(tmp_path / 'my "dir" 100%25', "größe 表.harn", KIT.read_text())
    trap = KIT_TRAP.replace(str(KIT), str(path))
    assert command("run", path, "--tier", tier) == (1, KIT_PRINTS, trap)


def test_a_path_that_is_not_utf8(tmp_path):
    path = write(tmp_path, os.fsdecode(b"caf\xe9 \xc3\xa9.harn"), KIT.read_text())
    assert newel("build", path, "-o", path.with_suffix("")).returncode == 0
    for result in (newel("run", path), execute(path.with_suffix(""))):
        assert result.stdout == KIT_PRINTS and result.stderr.endswith("caf? é.harn:2:45\n")


@pytest.mark.parametrize("encoding", ["ascii", "latin-1", "utf-8"])
def test_reports_are_utf8_in_any_locale(tmp_path, encoding):
    name = b"caf\xe9.harn"
    write(tmp_path, os.fsdecode(name), "fn 表(a: int) -> int { return a + 1 }")
    environment = {**os.environ, "PYTHONIOENCODING": f"{encoding}:strict"}
    printed = subprocess.check_output([BIN / "newel", "prove", name], cwd=tmp_path, env=environment)
    assert printed.startswith(name) and "`表`".encode() in printed


@pytest.mark.parametrize("command", [("newel", "check"), ("newel-opt",)])
def test_a_current_folder_that_has_been_deleted(tmp_path, command):
    line = BIN / command[0], *command[1:], SCORE
    result = execute("sh", "-c", 'rmdir "$PWD" && exec "$@"', "sh", *line, cwd=tmp_path)
    assert result.returncode == 1
    assert result.stderr == "newel: error: the current folder has been deleted\n"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_split_file_keeps_its_line_numbers(tmp_path, end):
    (tmp_path / "a.mlir").write_bytes(end.join(["", "", "// -----", "?"]).encode())
    result = execute(BIN / "newel-opt", "a.mlir", "--split-input-file", cwd=tmp_path)
    assert result.stderr.startswith("a.mlir:4:1: error: ")


def redirected(redirection, *arguments):
    return execute("sh", "-c", f'"$@" {redirection}', "sh", *arguments)


@pytest.mark.parametrize(
    ("redirection", "arguments"),
    [
        (">/dev/full", ("newel", "run", SCORE)),
        (">/dev/full", ("newel", "run", SCORE, "--verify")),
        (">/dev/full", ("newel", "--help")),
        (">/dev/full", ("newel-opt", KIT, "--tier", "dev")),
        (">&-", ("newel", "run", SCORE)),
    ],
)
def test_output_that_cannot_be_written(redirection, arguments):
    # Unbuffered, argparse itself would meet the failure, and hide it.
    result = redirected(
        redirection, "env", "-u", "PYTHONUNBUFFERED", BIN / arguments[0], *arguments[1:]
    )
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert result.stderr.startswith("newel: error: ")


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
def test_the_status_stands_if_errors_cannot_be_written(redirection):
    result = redirected(redirection, BIN / "newel", "run", KIT, "--tier", "fast")
    assert (result.returncode, result.stdout) == (2, "")


def test_a_closed_stdin_is_empty():
    closed, empty = (redirected(it, BIN / "newel-opt") for it in ("<&-", "</dev/null"))
    assert (closed.returncode, closed.stderr) == (empty.returncode, empty.stderr)


def start(path, **options):
    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    arguments = [BIN / "newel", "run", path]
    return subprocess.Popen(
        arguments, stderr=subprocess.PIPE, preexec_fn=as_in_a_terminal, **options
    )


def ending(process):
    try:
        return process.wait(timeout=60), process.stderr.read()
    finally:
        process.kill()


def test_a_closed_pipe_ends_the_run_quietly(tmp_path):
    path = write(tmp_path, "a.harn", ENDLESS % "harness.stdio.println(1)")
    with start(path, stdout=subprocess.PIPE) as process:
        first = process.stdout.readline()
        process.stdout.close()
        assert (*ending(process), first) == (-signal.SIGPIPE, b"", b"started\n")


def test_ctrl_c_stops_a_native_loop(tmp_path):
    # A terminal gets each line at once, which shows that the loop has been reached.
    ours, theirs = pty.openpty()
    with start(write(tmp_path, "a.harn", ENDLESS % ""), stdout=theirs) as process:
        os.close(theirs)
        with open(ours, "rb") as terminal:
            first = terminal.readline()
        process.send_signal(signal.SIGINT)
        assert (*ending(process), first) == (-signal.SIGINT, b"", b"started\r\n")


@pytest.mark.parametrize("limit", ["0", "-1", "many", str(2**63)])
def test_recursion_limit_must_be_a_count(command, limit):
    status, _, error = command("run", KIT, "--recursion-limit", limit)
    assert status == 2 and "limit" in error


def test_recursion_limit_replaces_the_languages_own(command):
    call = "run", KIT, "--tier", "dev", "--call", "depth", 2000
    assert "Stack overflow" in command(*call)[2]
    assert command(*call, "--recursion-limit", 3000) == (0, "2000\n", "")


def test_a_language_may_have_no_tests(command):
    assert command("test", KIT) == (
        2,
        "",
        "newel: error: the language of `.harn` files has no tests\n",
    )
