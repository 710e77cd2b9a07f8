"""MLIR's own dialects: what they compute, what they refuse, and how `mlir-opt` prints them."""

import ctypes
import math
import re
import shlex
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from guides import blocks, commands
from harness import BIN, ROOT, execute, mlir_tool, newel, succeed, system_program, write

from newel import engine

HERE = Path(__file__).parent
MEMREFS, EDGES = HERE / "memrefs.mlir", HERE / "edges.mlir"
GIVEN = {
    name: int(value)
    for value, name in re.findall(r"GIVES: (\d+)\nfunc.func @(\w+)", MEMREFS.read_text())
}
GRID = [[1, 2, 3], [4, 5, 6]]

load = cache(engine.load)


def byte(value):
    return (value + 128) % 256 - 128


def test_memrefs(tier):
    program = load(MEMREFS, tier)
    assert len(GIVEN) == 8
    assert {name: getattr(program, name)() for name in GIVEN} == GIVEN


def test_expanded_arithmetic(tier):
    program = load(EDGES, tier)
    for a, b in product((-128, -127, -7, -6, -1, 0, 1, 6, 7, 127), (-128, -3, -1, 1, 2, 3, 127)):
        exact = a // b, -(-a // b), -(-(a % 256) // (b % 256)), a + b
        assert program.divisions(a, b) == (*map(byte, exact), a % 256 + b % 256 > 255)
    assert program.powers(3, 1.5, 5) == (243, 1.5**5)
    assert program.powers(0, 0.0, 0) == (1, 1.0)
    assert [program.powers(it, 2.0, -3) for it in (1, -1, 2)] == [(it, 0.125) for it in (1, -1, 0)]
    assert program.powers(-1, 2.0, -(2**63)) == (1, 0.0)
    assert program.floats(6.25) == (0.4, math.sin(6.25), math.cos(6.25), math.erfc(6.25), 0.25, 2)
    kinds = {math.nan: "1000", -1e300: "0100", 1e-40: "0010", 0.0: "0010", -2.0: "0011"}
    assert {x: "".join(str(int(it)) for it in program.classes(x)) for x in kinds} == kinds
    assert program.unsigned(-2) == (254, 1)
    assert program.constants() == [-math.inf, 1.0]
    assert program.turns(-100, 127, 100) == 3


def test_views(tier):
    program = load(EDGES, tier)
    assert program.item(GRID, 1, 2) == 6
    assert program.fresh(2, 1) == [[0], [0]] and program.fresh(2, 0) == [[], []]
    assert program.slice([0, 1, 2, 3, 4], 4, 3, -2) == [4, 2, 0]
    assert program.slice([], 0, 0, 1) == []
    assert program.corner(GRID, 0, 3) == [1, 2, 3, 4, 5, 6]
    assert program.corner(GRID, 2, 1) == [3, 6]
    assert program.window([7, 8, 9], 0, 1) == [7, 8]
    assert program.pairs([True, False, False, True], 2) == [[True, False], [False, True]]
    assert [program.size(GRID, it) for it in (0, 1)] == [2, 3]


TRAPS = [
    ("item", (GRID, 0, 3), "index 3 is out of bounds: dimension 1 has size 3"),
    ("item", (GRID, -1, 0), "index -1 is out of bounds: dimension 0 has size 2"),
    ("size", (GRID, 2), "there is no dimension 2 in a memref of rank 2"),
    ("fresh", (-1, -1), "a memref cannot have the size -1"),
    ("fresh", (2**32, 2**32), "the sizes of a memref overflow"),
    ("fresh", (2**30, 2**30), "out of memory"),
    (
        "slice",
        ([1, 2, 3], 1, 2, 2),
        "a subview of 2 items from 1 by 2 leaves dimension 0, of size 3",
    ),
    ("slice", ([1, 2, 3], 0, 2, -1), "a subview of 2 items from 0 by -1 leaves dimension 0"),
    ("slice", ([1, 2, 3], 0, 5, 2**62), "the sizes of a memref overflow"),
    ("corner", (GRID, 1, 3), "a subview of 3 items from 1 by 1 leaves dimension 1, of size 3"),
    ("corner", (GRID, 0, 2), "cannot collapse dimensions that have gaps"),
    ("window", ([7, 8, 9], 2, 1), "a view of the items from 2 to 3 leaves its buffer of 3"),
    ("window", ([7, 8, 9], 0, -1), "a view of the items from -1 to 0 leaves its buffer of 3"),
    ("window", ([7, 8, 9], 0, 2), "a memref has the stride or offset 2, but its type says 1"),
    ("window", ([7, 8, 9], 1, 1), "a memref has the stride or offset 1, but its type says 0"),
    ("pairs", ([True] * 4, 3), "cannot expand a dimension of size 4 to 6 items"),
    ("pairs", ([True] * 6, 3), "dimension 0 has size 3, but its type says 2"),
    ("move", ([1.0], [1.0, 2.0]), "cannot copy: dimension 0 has size 1 in the source, and 2 in"),
    ("turns", (0, 5, 0), "a loop cannot have the step 0"),
    ("divisions", (1, 0), "division by zero"),
    ("powers", (0, 1.0, -1), "division by zero"),
]


def test_traps(tier):
    program = load(EDGES, tier)
    for name, arguments, message in TRAPS:
        with pytest.raises(engine.Trap, match=re.escape(message)):
            getattr(program, name)(*arguments)


def test_arguments_are_changed_in_place(tier):
    move = load(EDGES, tier).move
    for make in (list, lambda it: np.array(it, np.float32)):
        source, target = make([1.5, 2.5]), make([0.0, 0.0])
        assert (move(source, target), list(source), list(target)) == (1.5, [-1, 2.5], [1.5, 2.5])
        assert (move(target, target), list(target)) == (-1, [-1, 2.5])


def test_arguments_that_do_not_fit():
    program, row = load(EDGES, "dev"), np.zeros(4, np.float32)
    for call, complaint in [
        (
            lambda: program.move(row.astype(float), row),
            "must have items of the type f32, not float64",
        ),
        (lambda: program.move(row[::2], row), "must be writable and contiguous"),
        (lambda: program.move(np.frombuffer(bytes(4), np.float32), row), "must be writable"),
        (lambda: program.move(row[:3], row[1:]), "overlaps another argument in part"),
        (lambda: program.move(row.reshape(2, 2), row), "must have 1 dimension, not 2"),
        (lambda: program.move("row", row), "must be an array or a list"),
        (lambda: program.size(np.zeros((2, 2), np.int16), 0), "the shape (any, 3), not (2, 2)"),
        (lambda: program.size([[1, 2, 3], [4]], 0), "with rows of one length"),
        (lambda: program.size([[1, 2, 2**15]], 0), "out of range for i16"),
    ]:
        with pytest.raises(engine.UsageError, match=re.escape(complaint)):
            call()


def test_the_command_line(command):
    assert command("run", EDGES, "--call", "corner", GRID, 2, 1)[:2] == (0, "[3, 6]\n")
    assert command("run", EDGES, "--call", "item", GRID, 1, 0, "--verify")[:2] == (0, "4\n")
    status, _, errors = command("check", MEMREFS)
    assert status == 0 and "7:1: warning: this global has its first value again" in errors
    status, _, errors = command("check", ROOT / "examples" / "mlir" / "matmul.mlir")
    assert status == 1 and "4:3: error: cannot lower `linalg.matmul`" in errors


def test_what_cannot_be_called_says_why(command, tmp_path):
    example = ROOT / "examples" / "mlir" / "matmul.mlir"
    status, _, errors = command("run", example, "--call", "trace_of_square", 1)
    assert status == 1 and "8:1: error: cannot call a function over tensor<2x2xf32>" in errors
    write(
        tmp_path,
        "a.mlir",
        "func.func @main() -> f32 { %x = arith.constant 1.5 : f32 return %x : f32 }",
    )
    status, _, errors = command("run", "a.mlir")
    assert status == 1 and "help: use `--call main`" in errors
    assert command("run", "a.mlir", "--call", "main")[:2] == (0, "1.5\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("func.func @f(%a: i128) { return }", "1:1: error: cannot call a function over i128"),
        ("func.func @f(%a: f16) { return }", "1:1: error: cannot call a function over f16"),
        ("func.func @f(%a: i32) {\nvector.print %a : i32 }", "2:1: error: cannot lower `vector.p"),
        ("func.func @f(%a: index) {\n%b = index.add %a, %a }", "2:6: error: cannot lower `index."),
        ("func.func @f() {\n%b = constant @f : () -> () }", "2:6: error: cannot lower `func.const"),
        ("func.func @f() {\nmemref.prefetch }", "2:1: error: cannot lower `memref.prefetch`"),
        ("memref.global @g : memref<i8> = dense_resource<b>", "1:1: error: cannot lower a `dense_"),
        ("module {\nmodule { func.func @f() { return } } }", "2:1: error: cannot lower a module"),
    ],
)
def test_what_is_not_lowered_is_named(command, tmp_path, text, message):
    write(tmp_path, "a.mlir", text)
    status, _, errors = command("run", "a.mlir", "--call", "f")
    assert status == 1 and errors.startswith(f"a.mlir:{message}")


def test_main_in_an_inner_module_is_not_passed_over(command, tmp_path):
    write(tmp_path, "a.mlir", "module { module { func.func @main() { return } } }")
    assert "cannot lower a module within a module" in command("run", "a.mlir")[2]


def test_one_result_type_needs_no_parentheses():
    text = """func.func @f(%c: i1, %a: i64, %b: i64) -> i64 {
      %r = scf.if %c -> i64 { scf.yield %a : i64 } else { scf.yield %b : i64 }
      %s = scf.for %i = %a to %b step %a iter_args(%t = %r) -> i64 : i64 {
        %u = arith.addi %t, %i : i64
        scf.yield %u : i64
      }
      return %s : i64
    }"""
    program = engine.load_source(text, "mlir", "interp")
    assert (program.f(True, 1, 4), program.f(False, 1, 4)) == (7, 10)


def test_c_passes_a_memref_as_slots(tmp_path):
    engine.build(EDGES, tmp_path / "edges.so", "so", functions=["item"])
    grid, slots = np.array(GRID, np.int16), ctypes.c_int64 * 6
    result, status = slots(), ctypes.c_uint8(9)
    arguments = slots(0, grid.ctypes.data, 2, 3, 1, 1)
    ctypes.CDLL(tmp_path / "edges.so").newel_item(arguments, result, ctypes.byref(status))
    assert (status.value, result[0]) == (0, 5)


@pytest.mark.system
@pytest.mark.parametrize(
    "form", ["--canonicalize", "--mlir-print-op-generic", "--mlir-print-debuginfo"]
)
def test_what_mlir_opt_prints(form, tmp_path):
    printed = write(tmp_path, "printed.mlir", succeed(mlir_tool("mlir-opt"), MEMREFS, form))
    program = engine.load(printed, "interp")
    assert {name: getattr(program, name)() for name in GIVEN} == GIVEN
    edges = engine.load_source(succeed(mlir_tool("mlir-opt"), EDGES, form), "mlir", "interp")
    assert (edges.unsigned(-2), edges.constants()) == ((254, 1), [-math.inf, 1.0])


@pytest.mark.system
@pytest.mark.parametrize("source", [MEMREFS, EDGES], ids=lambda it: it.name)
def test_mlir_opt_reads_our_generic_form(source):
    # An unsigned loop is read as a signed one, which has other bounds.
    text = source.read_text().replace("scf.for unsigned", "scf.for")
    ours = succeed(BIN / "newel-opt", "--print-op-generic", input=text)
    names = re.compile(r"%[\w#]+|fastmath<\w+>|to_nearest_even|exact|\"public\"|\s+")
    back, theirs = (succeed(mlir_tool("mlir-opt"), input=it) for it in (ours, text))
    assert names.sub("", back) == names.sub("", theirs)
    core = succeed(BIN / "newel-opt", source, "--tier", "release", "--print-op-generic")
    assert "par.load" in succeed(mlir_tool("mlir-opt"), "--allow-unregistered-dialect", input=core)


def documented_passes():
    command, _ = commands(*blocks(ROOT / "docs" / "mlir.md")[0])[0]
    return [it for it in shlex.split(command) if it.startswith("--")]


@pytest.mark.system
def test_the_documented_way_down(tmp_path):
    lowered = succeed(
        mlir_tool("mlir-opt"), ROOT / "examples/mlir/matmul.mlir", *documented_passes()
    )
    write(tmp_path, "lowered.mlir", lowered)
    a, b = np.arange(6, dtype=np.float32).reshape(2, 3), np.ones((3, 4), np.float32)
    engine.load(tmp_path / "lowered.mlir").matmul(a, b, c := np.zeros((2, 4), np.float32))
    assert (c == a @ b).all()


@pytest.mark.system
def test_linalg_and_affine_agree_with_mlir_runner(tmp_path):
    passes = documented_passes()
    text = succeed(mlir_tool("mlir-opt"), HERE / "higher.mlir", *passes)
    down = "--expand-strided-metadata --lower-affine --convert-scf-to-cf --arith-expand"
    down += " --convert-to-llvm --reconcile-unrealized-casts"
    theirs = succeed(mlir_tool("mlir-opt"), *down.split(), input=text)
    (library,) = (
        Path(mlir_tool("mlir-runner")).resolve().parents[1].glob("lib/*_c_runner_utils.so.*")
    )
    runner = mlir_tool("mlir-runner"), "--entry-point-result=i64", f"--shared-libs={library}"
    lowered = write(tmp_path, "lowered.mlir", text)
    for name in re.findall(r"func.func @(\w+)", text):
        ours = newel("run", lowered, "--call", name, "--verify")
        assert ours.stdout == succeed(*runner, "-e", name, input=theirs)


@pytest.mark.system
def test_an_executable_leaves_nothing_behind(tmp_path):
    calls = "".join(f"%{name} = call @{name}() : () -> i64\n" for name in GIVEN)
    main = f"func.func @main() -> i64 {{\n{calls}return %structured : i64 }}"
    engine.build(write(tmp_path, "all.mlir", MEMREFS.read_text() + main), tmp_path / "all")
    watched = system_program("valgrind"), "-q", "--error-exitcode=9", tmp_path / "all"
    result = execute(*watched, env={"NEWEL_DEBUG_HEAP": 1})
    assert (result.returncode, result.stderr) == (GIVEN["structured"], "live objects: 0\n")
