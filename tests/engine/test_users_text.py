"""A name or a string means nothing to LLVM, an assembler, a linker or C."""

import re

import pytest
from harness import execute, succeed, write

from newel import engine
from newel.engine import backend, registry

C_NAMES = "malloc", "free", "exit", "write", "text", "outcome"
ODD_NAMES = (
    *(r"q\22r", r"n\0Al", r"zero\00", r"\01x", r"back\\slash", "*/", "%rax", ".L1", "line: 77"),
    *("fn.malloc", "newel.entry.main", "newel.runtime.values.write_int"),
)
ODD_TEXT = f'\x01piece.{"0" * 40}.0:99:1 "\\ %s @main'
ODD_FILE = '-a "b\\\n$(c) * é'
STRICT = "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only"

COUNTING = """
func.func @"NAME"(%n: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %ends = arith.cmpi sle, %n, %zero : i64
  cf.cond_br %ends, ^end, ^more
^end:
  func.return %zero : i64
^more:
  %one = arith.constant 1 : i64
  %less = arith.subi %n, %one : i64
  %rest = func.call @"NAME"(%less) : (i64) -> i64
  host.write %rest : i64
  %all = arith.addi %rest, %one : i64
  func.return %all : i64
}
"""


def run_everywhere(source, folder):
    """What the JIT, an executable and assembled text print."""
    engine.build(source, folder / "built")
    engine.build(source, folder / "text.s", "asm")
    succeed("cc", "text.s", "-lm", cwd=folder)
    jitted = engine.run(engine.load(source, "dev")).output
    return {jitted, succeed(folder / "built"), succeed(folder / "a.out")}


@pytest.mark.parametrize("pieces", [False, True], ids=["whole", "in pieces"])
def test_public_functions_beside_stated_exports(tmp_path, monkeypatch, pieces):
    monkeypatch.setattr(backend, "MIN_FUNCTIONS", 1 if pieces else 100)
    names = *C_NAMES, *ODD_NAMES
    text = "".join(COUNTING.replace("NAME", it) for it in names)
    text += "func.func @main() {\n%n = arith.constant 2 : i64\n"
    text += "".join(f'func.call @"{it}"(%n) : (i64) -> i64\n' for it in names)
    escaped = "".join(f"\\{it:02X}" for it in ODD_TEXT.encode())
    text += f'host.write_text "{escaped}"\nfunc.return }}\nhost.export "main" = @main [] main\n'
    source = write(tmp_path, f"{ODD_FILE}.mlir", text)
    assert run_everywhere(source, tmp_path) == {"01" * len(names) + ODD_TEXT}


@pytest.mark.parametrize(
    ("language", "function", "call", "main"),
    [
        (
            "ssp",
            "fn NAME(n: Int) -> Int ! div = if n < 1 then 0 else NAME(n - 1) + [n].len\n",
            "  log(NAME(9).str)\n",
            "fn main() ! log, div = do\n%s",
        ),
        (
            "nyash",
            "function NAME(n) { if n < 1 { return 0 }\n return NAME(n - 1) + 1 }\n",
            "print(NAME(9))\n",
            "function main() {\n%s}",
        ),
        (
            "hat",
            "fn NAME(n:i64) i64 { ::if(lt(n 1):0 true:add(NAME(sub(n 1)) 1)) }\n",
            "print(NAME(9))\n",
            "main {\n%s}",
        ),
    ],
    ids=["ssp", "nyash", "hat"],
)
def test_the_c_library_s_names_in_each_language(tmp_path, language, function, call, main):
    names = "malloc", "exit", "write"
    functions, calls = ("".join(it.replace("NAME", n) for n in names) for it in (function, call))
    source = write(tmp_path, f"{ODD_FILE}.{language}", functions + main % calls)
    assert run_everywhere(source, tmp_path) == {"9\n" * len(names)}


def header_of(source):
    engine.build(source, source.with_name("a.o"), "obj")
    result = execute("cc", *STRICT, write(source.parent, "a.c", '#include "a.h"\n'))
    assert (result.returncode, result.stderr) == (0, "")
    return source.with_name("a.h").read_text()


def test_a_function_does_not_take_a_name_of_the_header_s(tmp_path):
    text = "".join(COUNTING.replace("NAME", it) for it in C_NAMES)
    assert "void newel_text_(" in header_of(write(tmp_path, "a.mlir", text))


def test_a_language_without_a_prefix(tmp_path, monkeypatch):
    bare = registry.language("mlir")._replace(c_prefix="")
    monkeypatch.setattr(registry, "language", lambda extension: bare)
    text = "".join(COUNTING.replace("NAME", it) for it in ("malloc", "int", "once", "9"))
    declared = set(re.findall(r"(\w+)\(", header_of(write(tmp_path, "a.mlir", text))))
    assert declared >= {"malloc_", "call_malloc_", "int_", "once", "call_once_", "_9"}


def test_parameters_and_fields_hide_no_type_or_macro(tmp_path):
    text = """
type Odd = {newel_text: Str, uint8_t: Int, co_await: Str}
type Limit = SIZE_MAX{newel_text: Str} | NEWEL_OK{n: Int} | Least
fn f(newel_outcome: Int, sspur_Odd: Int, int64_t: Int, odd: Odd, limit: Limit) -> Odd = odd
"""
    header = header_of(write(tmp_path, "a.ssp", text))
    assert "sspur_Odd_," in header and "newel_text newel_text_;" in header


@pytest.mark.parametrize("name", ["malloc", "sin", "main", "int"])
def test_a_stated_name_that_c_has_taken(tmp_path, name):
    text = f'func.func private @f() {{ func.return }}\nhost.export "f" = @f [] as "{name}"'
    with pytest.raises(engine.SourceError, match=f"a.mlir:2:1: .* of its own for `{name}`"):
        engine.build(write(tmp_path, "a.mlir", text), tmp_path / "a.o", "obj")
