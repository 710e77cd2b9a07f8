"""Choosing a target and a linker, and what differs on other machines."""

import re
from pathlib import Path

import pytest
from harness import BIN, ROOT, SCORE, execute, succeed, write
from machines import run_in_wasmtime, run_on_aarch64, run_under_node

from newel import engine
from newel.dialects import libm
from newel.engine import linking
from newel.engine.backend import to_llvm
from newel.frontends.python import compile_library_module
from newel.runtime import fibers, wasi

RECURSION = Path(__file__).with_name("recursion.ssp")
RECURSION_ENDS = 1, "900000 603 (234567] 50000.0\n", "runtime error: stack overflow in endless\n"
HELLO = 'fn main() -> Unit ! log = log("hello, world")'
SMALL = 100_000


def ending(result):
    return result.returncode, result.stdout, result.stderr


def test_hello_world_is_small(tmp_path):
    engine.build(write(tmp_path, "a.ssp", HELLO), tmp_path / "a")
    assert succeed("env", "-i", tmp_path / "a") == "hello, world\n"
    assert (tmp_path / "a").stat().st_size < SMALL


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--target sparc-sun", "the target must be one of x86_64-linux-gnu, "),
        (
            "--emit wasm --target arm64-linux",
            "is for the target wasm32-wasi, not aarch64-linux-musl",
        ),
        ("--emit obj --target wasm32-wasip1", "`--emit obj` is not available for wasm32-wasi"),
        ("--emit so --target aarch64-linux-musl", "`--emit so` is not available for aarch64"),
        ("--emit wasm --cpu native", "this machine's processor, so not one of wasm32-wasi"),
        ("--emit wasm --export score", "an executable exports no functions"),
    ],
)
def test_options_that_do_not_go_together(command, options, message):
    status, _, error = command("build", SCORE, "-o", "out", *options.split())
    assert status == 2 and message in error


def test_without_any_linker(tmp_path, monkeypatch):
    monkeypatch.setattr(linking, "find_spec", lambda name: None)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CC", raising=False)
    with pytest.raises(engine.NewelError, match=r"needs a C compiler, .* or else Newel's `link`"):
        engine.build(SCORE, tmp_path / "a")
    with pytest.raises(engine.NewelError, match="for aarch64-linux-gnu needs Newel's `link` extra"):
        engine.build(SCORE, tmp_path / "a", target="aarch64-unknown-linux-gnu")
    engine.build(SCORE, tmp_path / "a.o", "obj", target="aarch64-linux-gnu")
    assert (tmp_path / "a.o").read_bytes()[18] == 183  # ELF's number for AArch64


def test_a_product_and_a_sum_round_twice_on_aarch64(tmp_path):
    path = write(tmp_path, "a.harn", "fn f(a: float, b: float) -> float { return a * b + a }")
    engine.build(path, tmp_path / "a.s", "asm", target="aarch64-linux-gnu")
    assert re.findall(r"\tf(mul|add|madd)\t", (tmp_path / "a.s").read_text()) == ["mul", "add"]


def test_memory_on_the_stack_cannot_outlive_a_flat_call(tmp_path):
    text = """
    func.func @f(%n: i64) -> i64 {
      %room = raw.stack 8
      raw.store %n, %room : i64
      %r = func.call @f(%n) : (i64) -> i64
      %back = raw.load %room : i64
      func.return %back : i64
    }"""
    passes = "guard-recursion,convert-core-to-llvm{flat_recursion=true}"
    result = execute(BIN / "newel-opt", write(tmp_path, "a.mlir", text), "-p", passes)
    assert re.search(r"a.mlir:5:\d+: error: cannot keep memory on the stack", result.stderr)


@pytest.mark.system
def test_zig_links_where_there_is_no_c_compiler(tmp_path):
    source, bare = write(tmp_path, "a.ssp", HELLO), {"PATH": tmp_path, "CC": ""}
    for name in "ab":
        succeed(BIN / "newel", "build", source, "-o", tmp_path / name, env=bare)
    assert succeed("env", "-i", tmp_path / "a") == "hello, world\n"
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert (tmp_path / "a").stat().st_size < SMALL


@pytest.mark.system
def test_recursion_is_as_deep_on_every_machine(tmp_path):
    engine.build(RECURSION, tmp_path / "a.wasm", "wasm")
    assert ending(run_in_wasmtime(tmp_path / "a.wasm")) == RECURSION_ENDS
    assert ending(run_under_node(tmp_path / "a.wasm")) == RECURSION_ENDS
    engine.build(RECURSION, tmp_path / "a", target="aarch64-linux-gnu")
    assert ending(run_on_aarch64(tmp_path / "a")) == RECURSION_ENDS


@pytest.mark.system
def test_a_module_traps_when_its_frames_fill_the_memory(tmp_path):
    text = "fn f(n: Int) -> Int = n + f(n + 1) / 2\nfn main() -> Unit ! log = do\n"
    path = write(tmp_path, "a.ssp", text + '  log("before")\n  log("{f(0)}")')
    engine.build(path, tmp_path / "a.wasm", "wasm", recursion_limit=2**62)
    expected = 1, "before\n", "out of memory: no room for the call stack\n"
    assert ending(run_in_wasmtime(tmp_path / "a.wasm")) == expected


@pytest.mark.system
@pytest.mark.parametrize("count", [2**28, 2**29 + 1], ids=["2 GiB", "wraps in 32 bits"])
def test_a_list_too_long_for_32_bits_is_a_trap(tmp_path, count):
    text = f'fn main() -> Unit ! log = log("{{[1].repeat({count}).reverse.last}}")'
    engine.build(write(tmp_path, "a.ssp", text), tmp_path / "a.wasm", "wasm")
    assert ending(run_in_wasmtime(tmp_path / "a.wasm")) == (1, "", "runtime error: out of memory\n")


@pytest.mark.system
def test_a_c_function_with_another_signature_there_does_not_link(tmp_path):
    text = """
    func.func private @strnlen(i64, i64) -> i64
    func.func @main() -> i64 {
      %n = arith.constant 0 : i64
      %r = func.call @strnlen(%n, %n) : (i64, i64) -> i64
      func.return %r : i64
    }"""
    with pytest.raises(engine.NewelError, match=r"(?s)linking failed.*mismatch: strnlen"):
        engine.build(write(tmp_path, "a.mlir", text), tmp_path / "a.wasm", "wasm")


def float_program():
    """A line for each op on floats. A call of the clock keeps the operands from being folded."""
    binary = ["math.powf", "math.atan2", "math.copysign", "arith.remf"]
    binary += [f"arith.{it}f" for it in ("minnum", "maxnum", "minimum", "maximum", "div")]
    lines = [
        "func.func private @newel.runtime.clock.monotonic_nanoseconds() -> i64",
        "func.func @main() {",
        "%t = func.call @newel.runtime.clock.monotonic_nanoseconds() : () -> i64",
        "%zero = arith.constant 0 : i64",
        "%runs = arith.cmpi sgt, %t, %zero : i64",
    ]
    names = list(dict.fromkeys([*libm.APPROXIMATE, *libm.EXACT, *binary]))
    for type in ("f64", "f32"):
        lines += [
            f"%c{type} = arith.constant 0.75 : {type}",
            f"%d{type} = arith.constant 2.5 : {type}",
        ]
        lines += [f"%x{type} = arith.select %runs, %c{type}, %d{type} : {type}"]
        lines += [f"%y{type} = arith.select %runs, %d{type}, %c{type} : {type}"]
        for index, name in enumerate(names):
            count = 3 if name == "math.fma" else 1 + (name in binary)
            order = "y" if name == "math.acosh" else "xyx"[:count]
            operands = ", ".join(f"%{it}{type}" for it in order)
            lines += [f"%r{index}{type} = {name} {operands} : {type}", f'host.write_text "{name} "']
            lines += [f"host.write %r{index}{type} : {type}", 'host.write_text "\\n"']
    return "\n".join([*lines, "func.return }"])


@pytest.mark.system
def test_floats_agree_but_for_the_c_library_s_last_digits(tmp_path):
    path = write(tmp_path, "a.mlir", float_program())
    engine.build(path, tmp_path / "here")
    engine.build(path, tmp_path / "a.wasm", "wasm")
    engine.build(path, tmp_path / "there", target="aarch64-linux-gnu")
    engine.build(path, tmp_path / "static", target="x86_64-linux-musl")
    here = [line.split() for line in succeed(tmp_path / "here").splitlines()]
    assert ["math.fma", "2.625"] in here
    others = run_in_wasmtime(tmp_path / "a.wasm"), run_on_aarch64(tmp_path / "there")
    for result in (*others, execute(tmp_path / "static")):
        there = [line.split() for line in result.stdout.splitlines()]
        for index, ((name, value), (_, found)) in enumerate(zip(here, there, strict=True)):
            epsilon = 2**-52 if index < len(here) // 2 else 2**-23
            error = 4 * epsilon * (name in libm.APPROXIMATE)
            assert float(found) == pytest.approx(float(value), rel=error, abs=0), name


def test_each_c_function_of_the_library_is_provided_for_in_wasi():
    """A new one needs a stand-in, or a place in one of these lists."""
    alike = {"access", "atoll", "close", "fmod", "free", "getenv", "hypot", "isatty", "strtod"}
    alike |= {"__errno_location", "sched_yield", "unlink"}
    never_linked = {"mmap", "mprotect", "munmap", "pthread_attr_setstack", "pthread_join"}
    never_linked |= {"dlopen", "dlsym", "library_word", "_setjmp", "_longjmp", "abort"}
    for_python = "cpython", "python_api", "interrupts"
    declared = {
        name
        for path in (ROOT / "runtime").rglob("*.py")
        if path.stem not in (*for_python, "wasi_libc", "handles", "trials", "outside")
        for name in re.findall(r"^@extern\ndef (\w+)", path.read_text(encoding="utf-8"), re.M)
    }
    assert "malloc" in declared
    assert declared - alike - never_linked - vars(wasi).keys() == set()


@pytest.mark.system
def test_a_module_gets_its_arguments_and_variables(tmp_path):
    text = 'static box Main { main(words) { print(words.join("|") + env.get("MARK")) } }'
    engine.build(write(tmp_path, "a.nyash", text), tmp_path / "a.wasm", "wasm")
    result = run_in_wasmtime(tmp_path / "a.wasm", "é", "", "b c", env={"MARK": "!"})
    assert ending(result) == (0, "é||b c!\n", "")


def test_llvm_is_told_that_setjmp_returns_twice():
    code, _ = to_llvm(compile_library_module(fibers), "baseline", optimised=False)
    assert re.search(r"returns_twice\ndeclare i32 @_setjmp", code.text())
