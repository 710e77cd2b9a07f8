"""What `newel-opt` says, and with which status, when it cannot do as it is asked."""

import pytest
from harness import BIN, CONFORMANCE, execute, write

VALID = "func.func @f(%a: i64) -> i64 { func.return %a : i64 }"
FOLDS_BY_ZERO = """func.func @f() -> i64 {
  %zero = arith.constant 0 : i64
  %r = arith.remsi %zero, %zero : i64
  func.return %r : i64
}"""


@pytest.mark.parametrize(
    ("arguments", "text", "status", "message"),
    [
        ("-p no-such-pass", VALID, 2, "no-such-pass"),
        ("-p core-inline{size=big}", VALID, 2, "big"),
        ("-p core-inline{colour=1}", VALID, 2, "colour"),
        ("-p core-inline{", VALID, 2, "core-inline{"),
        ("-t no-such-target", VALID, 2, "no-such-target"),
        ("-t llvm{", VALID, 2, "llvm{"),
        ("-t llvm{colour=1}", VALID, 2, "colour"),
        ("-f cobol", VALID, 2, "cobol"),
        ("missing.mlir", "", 2, "missing.mlir"),
        ("notes.txt", "", 2, "no language is installed for `.txt` files"),
        ("-o missing/out.mlir", VALID, 1, "missing/out.mlir"),
        ("", "func.func @f(", 1, "stdin:1:"),
        ("--no-implicit-module", VALID, 1, "builtin.module"),
        ("-p constant-fold-interp", FOLDS_BY_ZERO, 1, "the pass `constant-fold-interp` failed"),
        ("-t riscv-asm", VALID, 1, "error:"),
    ],
)
def test_error(arguments, text, status, message, tmp_path):
    write(tmp_path, "notes.txt", VALID)
    result = execute(BIN / "newel-opt", *arguments.split(), input=text, cwd=tmp_path)
    assert "Traceback" not in result.stderr
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr


def test_a_pass_that_breaks_the_ir_is_named():
    loop = """func.func @f(%c: i1) {
      scf.while () : () -> () { scf.if %c { host.write_text "." } scf.condition(%c) }
      do { scf.yield }
      func.return
    }"""
    result = execute(BIN / "newel-opt", "-p", "convert-scf-to-cf", input=loop)
    assert result.returncode == 1
    assert "help: `convert-scf-to-cf` left it so" in result.stderr


def test_output_does_not_depend_on_hashing():
    command = BIN / "newel-opt", CONFORMANCE / "loops.harn"
    options = "--tier", "release", "-p", "convert-core-to-llvm", "-t", "llvm"
    first, second = (execute(*command, *options, env={"PYTHONHASHSEED": it}) for it in (1, 2))
    assert first.stdout.startswith(("define", "declare"))
    assert first.stdout == second.stdout
