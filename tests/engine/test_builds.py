import ctypes
import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from harness import BIN, ROOT, SCORE, execute, newel, succeed, system_program, write
from samples import DEEP, KIT, KIT_PRINTS, KIT_TRAP

from newel import engine
from newel.engine.machine_code import LlvmModule, describe

CALLER = Path(__file__).with_name("caller.c")
CALLER_PRINTS = "0 117\n0 -3\n1 0\n2 0\n0 8\n0 1\n0 500\n2 0\n0 -2.5\n"
STRICT = "-Wall", "-Wextra", "-pedantic", "-Werror", "-Wl,--fatal-warnings"


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    path = tmp_path_factory.mktemp("built") / "kit"
    engine.build(KIT, path)
    return path


def link_caller(folder, emit, *compiler):
    parts = [folder / f"{it.stem}.{'o' if emit == 'obj' else emit}" for it in (KIT, SCORE)]
    for source, part in zip((KIT, SCORE), parts, strict=True):
        engine.build(source, part, emit)
    output = folder / "caller"
    succeed(*compiler, CALLER, "-x", "none", *STRICT, "-I", folder, *parts, "-lm", "-o", output)
    return output


def test_an_executable_needs_no_python(kit):
    result = execute("env", "-i", kit)
    assert (result.returncode, result.stdout, result.stderr) == (1, KIT_PRINTS, KIT_TRAP)
    assert not re.search(rb"libpython|Py[A-Z_]\w+\0", kit.read_bytes())
    assert [path.name for path in kit.parent.iterdir()] == ["kit"]


def test_an_executable_reports_a_full_disk(kit):
    result = execute("sh", "-c", '"$0" >/dev/full', kit)
    assert (result.returncode, result.stderr) == (1, "error: cannot write the program's output\n")


def test_an_executable_recurs_whatever_its_stack(tmp_path):
    engine.build(DEEP, tmp_path / "deep")
    result = execute("sh", "-c", 'ulimit -s 128; "$0"', tmp_path / "deep")
    assert (result.returncode, result.stdout) == (1, "3")
    assert result.stderr == f"stack overflow: too many nested calls\n  at {DEEP}:11:3\n"


@pytest.mark.parametrize("emit", ["obj", "so"])
def test_c_links_two_builds(tmp_path, emit):
    assert succeed(link_caller(tmp_path, emit, "cc", "-std=c99")) == CALLER_PRINTS


@pytest.mark.system
def test_cxx_includes_the_headers(tmp_path):
    compiler = system_program("c++", "g++", "clang++")
    assert succeed(link_caller(tmp_path, "obj", compiler, "-x", "c++")) == CALLER_PRINTS


def test_two_objects_that_both_hold_the_library_link(tmp_path):
    for name in ("one", "two"):
        text = f"func.func @{name}(%x: f64) {{ host.write %x : f64\nfunc.return }}"
        engine.build(write(tmp_path, f"{name}.mlir", text), tmp_path / f"{name}.o", "obj")
    calls = "uint64_t x = 1; uint8_t s; newel_one(&x, 0, &s); newel_two(&x, 0, &s); return s;"
    write(tmp_path, "a.c", f'#include "one.h"\n#include "two.h"\nint main(void) {{ {calls} }}')
    succeed("cc", "a.c", "one.o", "two.o", cwd=tmp_path)
    assert succeed(tmp_path / "a.out") == "5e-3245e-324"


def test_export_chooses_the_functions(tmp_path):
    output = tmp_path / "kit.so"
    newel("build", KIT, "-o", output, "--emit", "so", "--export", "add", "--export", "mix")
    declared = re.findall(r"void harn_scalar_(\w+)", (tmp_path / "kit.h").read_text())
    library = ctypes.CDLL(output)
    defined = [it for it in ("add", "divide", "mix") if hasattr(library, f"harn_scalar_{it}")]
    assert declared == defined == ["add", "mix"]


def test_an_export_keeps_the_c_name_that_it_states(tmp_path):
    text = 'func.func private @f() { func.return }\nhost.export "f" = @f [] as "my_f"'
    engine.build(write(tmp_path, "a.mlir", text), tmp_path / "a.so", "so")
    assert hasattr(ctypes.CDLL(tmp_path / "a.so"), "my_f")


def test_two_names_that_are_one_in_c(tmp_path):
    text = 'func.func private @f() { func.return }\nhost.export "a-b" = @f []\n'
    path = write(tmp_path, "a.mlir", text + 'host.export "a+b" = @f []')
    with pytest.raises(engine.NewelError, match="would both be `newel_a_b` in C"):
        engine.build(path, tmp_path / "a.o", "obj")


@pytest.mark.parametrize("absolute", [False, True])
def test_assembly_assembles(tmp_path, monkeypatch, absolute):
    monkeypatch.chdir(tmp_path)
    source = write(tmp_path, "a é.harn", SCORE.read_text().replace("score(", "größe("))
    engine.build(source if absolute else source.name, "score.s", "asm")
    assert f'"{tmp_path if absolute else "."}/a ' in (tmp_path / "score.s").read_text()
    succeed("cc", "score.s", "-lm", cwd=tmp_path)
    assert succeed(tmp_path / "a.out") == "12 hits and 3 misses score 117\n"


def test_functions_named_as_the_c_library_s(tmp_path):
    names = "malloc", "realloc", "free", "write", "exit", "sin", "run", "count"
    text = "".join(
        f"fn {it}(n: int) -> int {{ return n < 1 ? 0 : {it}(n - 1) + 1 }}\n" for it in names
    )
    total = " + ".join(f"{it}(9)" for it in names)
    text += f"fn main(harness: Harness) {{ harness.stdio.println({total}) }}"
    source = write(tmp_path, "a.harn", text)
    engine.build(source, tmp_path / "a")
    assert succeed(tmp_path / "a") == "72\n"
    assert [getattr(engine.load(source), it)(9) for it in names] == [9] * len(names)


def test_llvm_text_to_stdout():
    text = succeed(BIN / "newel", "build", SCORE, "--emit", "llvm", "-o", "/dev/stdout")
    assert re.findall(r"^define (?!internal).*?@(\w+)", text, re.M) == ["harn_scalar_score", "main"]


def test_a_pipe_gets_no_header_beside_it(tmp_path):
    os.mkfifo(pipe := tmp_path / "out")
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        engine.build(SCORE, pipe, "obj")
        assert b"harn_scalar_score" in reader.read()
    assert list(tmp_path.iterdir()) == [pipe] and pipe.is_fifo()


def test_cpu(tmp_path):
    path = write(tmp_path, "a.harn", "fn f(x: float) -> float { return x * x }")
    for cpu in ("baseline", "native"):
        engine.build(path, tmp_path / cpu, "asm", cpu)
    assert "vmulsd" not in (tmp_path / "baseline").read_text()
    has_avx = "+avx" in describe("native")[2].split(",")
    assert ("vmulsd" in (tmp_path / "native").read_text()) == has_avx


@pytest.mark.parametrize(
    ("source", "emit"),
    [
        pytest.param(KIT, "exe", id="exe"),
        pytest.param(SCORE, "so", id="so"),
        *(
            pytest.param(ROOT / "examples" / name, emit, id=name, marks=pytest.mark.system)
            for name, emit in (
                ("sspur/library.ssp", "wasm"),
                ("nyash/tank.nyash", "exe"),
                ("hhat/spread.hat", "exe"),
            )
        ),
    ],
)
def test_builds_repeat_byte_for_byte(tmp_path, source, emit):
    for seed in (1, 2):
        (folder := tmp_path / str(seed)).mkdir()
        shutil.copy(source, folder)
        arguments = "build", source.name, "--emit", emit, "-o", "out"
        succeed(BIN / "newel", *arguments, env={"PYTHONHASHSEED": seed}, cwd=folder)
    assert (tmp_path / "1" / "out").read_bytes() == (tmp_path / "2" / "out").read_bytes()


def _switch_to_inline(stores):
    cases = range(6)
    return "\n".join(
        [
            *(f"declare void @case{it}()" for it in cases),
            "define void @choose(i64 %x, ptr %p) {",
            *(f"store volatile i64 {it}, ptr %p" for it in range(stores)),
            f"switch i64 %x, label %none [{' '.join(f'i64 {it}, label %c{it}' for it in cases)}]",
            *(f"c{it}: call void @case{it}() ret void" for it in cases),
            "none: ret void }",
            "define void @caller(i64 %x, ptr %p) { call void @choose(i64 %x, ptr %p) ret void }",
        ]
    )


def test_inlining_does_not_depend_on_what_was_compiled_before():
    def optimised_after(triple, stores):
        LlvmModule("", "baseline", True, triple).object_code()
        code = LlvmModule(_switch_to_inline(stores), "baseline", True)
        code.optimise()
        return code.text()

    for stores in range(16):
        assert optimised_after("", stores) == optimised_after("wasm32-wasi", stores)


@pytest.mark.parametrize("target", [(), ("--target", "aarch64-linux-gnu")])
def test_a_drain_for_avx2_builds_for_other_machines(tmp_path, target):
    passes = "convert-sspur-to-core,guard-overflow,guard-recursion,core-simplify-cfg,core-fold,"
    passes += "core-dce,par-drain-calls{by_table=true}"
    source, drained = ROOT / "tests/lit/passes/drain-calls.ssp", tmp_path / "drained.mlir"
    succeed(BIN / "newel-opt", source, "-p", passes, "-o", drained)
    assert "par.drain by_table" in drained.read_text()
    succeed(BIN / "newel", "build", drained, "--emit", "asm", "-o", tmp_path / "out.s", *target)


@pytest.mark.parametrize(
    ("text", "linker", "message"),
    [
        ("fn f() -> int { return true }", "cc", "a.harn:1:"),
        (SCORE.read_text(), "false", "linking failed"),
        (SCORE.read_text(), "no-such-compiler", "cannot run the C compiler `no-such-compiler`"),
        (SCORE.read_text(), "'cc", "no closing quotation"),
    ],
    ids=["type error", "linker fails", "no linker", "bad $CC"],
)
def test_a_failure_keeps_the_old_output(tmp_path, monkeypatch, text, linker, message):
    monkeypatch.setenv("CC", linker)
    source, output = write(tmp_path, "a.harn", text), write(tmp_path, "a.so", "old")
    with pytest.raises(engine.NewelError, match=message):
        engine.build(source, output, "so")
    assert output.read_text() == "old" and set(tmp_path.iterdir()) == {source, output}


def test_the_input_is_never_replaced(tmp_path):
    source = write(tmp_path, "a.harn", SCORE.read_text())
    (tmp_path / "soft").symlink_to(source)
    (tmp_path / "hard").hardlink_to(source)
    for output in (source, tmp_path / "soft", tmp_path / "hard"):
        with pytest.raises(engine.UsageError, match="would replace the input"):
            engine.build(source, output)
    assert source.read_text() == SCORE.read_text()


@pytest.mark.parametrize(
    "words", [("build",), ("build", "--emit", "llvm"), ("explore",)], ids=" ".join
)
def test_an_included_file_is_never_replaced(command, tmp_path, words):
    part = write(tmp_path, "part.nyash", text := "static box Part { one() { return 1 } }\n")
    main = write(tmp_path, "main.nyash", 'include "part.nyash"\nprint(Part.one())\n')
    status, _, errors = command(*words, main, "-o", part)
    assert (status, part.read_text()) == (2, text) and "would replace the input" in errors


def test_the_main_file_of_a_project_is_never_replaced(tmp_path):
    (tmp_path / "src").mkdir()
    main = write(tmp_path / "src", "main.hat", "main { print(1) }\n")
    with pytest.raises(engine.UsageError, match="would replace the input"):
        engine.build(tmp_path, main)


def test_newel_opt_keeps_its_input(tmp_path):
    source = write(tmp_path, "a.harn", SCORE.read_text())
    result = execute(BIN / "newel-opt", source, "-o", source)
    assert (result.returncode, source.read_text()) == (2, SCORE.read_text())


def test_a_header_that_cannot_be_written_keeps_the_old_output(tmp_path):
    output, header = write(tmp_path, "a.o", "old"), tmp_path / "a.h"
    header.symlink_to(tmp_path / "missing" / "a.h")
    with pytest.raises(engine.NewelError, match="cannot write"):
        engine.build(SCORE, output, "obj")
    assert output.read_text() == "old" and set(tmp_path.iterdir()) == {output, header}


def test_an_output_with_the_longest_name(tmp_path):
    engine.build(SCORE, output := tmp_path / ("a" * 255), "llvm")
    assert list(tmp_path.iterdir()) == [output]


def test_only_our_own_header_is_replaced(tmp_path):
    engine.build(KIT, tmp_path / "a.o", "obj", functions=["add"])
    engine.build(SCORE, tmp_path / "a.o", "obj")
    assert "harn_scalar_score" in (tmp_path / "a.h").read_text()
    write(tmp_path, "a.h", "/* mine */")
    with pytest.raises(engine.UsageError, match="which Newel did not write"):
        engine.build(SCORE, tmp_path / "a.o", "obj")
    assert (tmp_path / "a.h").read_text() == "/* mine */"


@pytest.mark.system
def test_line_tables(tmp_path):
    engine.build(KIT, tmp_path / "kit.so", "so", functions=["mix"])
    table = succeed(system_program("readelf"), "--debug-dump=decodedline", tmp_path / "kit.so")
    lines = set(map(int, re.findall(r"kit\.harn +(\d+) ", table)))
    assert 15 in lines and lines <= {0, *range(13, 18)}


@pytest.mark.system
def test_gdb_stops_at_a_source_line(tmp_path):
    caller = link_caller(tmp_path, "obj", "cc")
    commands = "-ex", "break kit.harn:10", "-ex", "run"
    printed = succeed(system_program("gdb"), "-batch", "-nx", *commands, caller)
    assert re.search(r"^10\s+return 1 \+ depth\(n - 1\)", printed, re.M), printed


@pytest.mark.system
@pytest.mark.parametrize(
    ("source", "status"), [(SCORE, 0), (KIT, 1), (DEEP, 1)], ids=["plain", "deopt, trap", "stack"]
)
def test_valgrind_finds_nothing(tmp_path, source, status):
    engine.build(source, tmp_path / "program")
    options = "-q", "--error-exitcode=99", "--leak-check=full", "--errors-for-leak-kinds=all"
    result = execute(system_program("valgrind"), *options, tmp_path / "program")
    assert (result.returncode, result.stderr) == (status, execute(tmp_path / "program").stderr)


@pytest.mark.system
def test_the_wheel_runs_outside_the_checkout(tmp_path):
    """Needs a package index. It builds from a copy, where no old build can fill a gap."""
    folders = [path.parent.name for path in ROOT.glob("*/py.typed")]
    for name in folders:
        shutil.copytree(ROOT / name, tmp_path / "source" / name)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path / "source")
    succeed(sys.executable, "-m", "venv", tmp_path / "venv")
    programs = tmp_path / "venv" / "bin"
    succeed(programs / "pip", "wheel", "--no-deps", "-w", tmp_path, tmp_path / "source")
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = set(archive.namelist())
    wanted = [it for name in folders for it in (ROOT / name).rglob("*.*") if it.suffix != ".pyc"]
    assert packed >= {f"newel/{path.relative_to(ROOT)}" for path in wanted}
    assert {"newel/frontends/harn/harn.lark", "newel/tools/py.typed"} <= packed

    shutil.rmtree(tmp_path / "source")
    succeed(programs / "pip", "install", "--no-compile", wheel)
    options = {"cwd": tmp_path, "env": {"NEWEL_CACHE_DIR": tmp_path / "cache"}}
    example = shutil.copy(SCORE, tmp_path)
    assert (
        succeed(programs / "newel", "run", example, "--call", "score", 12, 3, **options) == "117\n"
    )
    assert "harn.add" in succeed(programs / "newel-opt", example, **options)
