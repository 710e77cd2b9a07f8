"""The typed C functions. `shop_caller.c` holds most of the claims."""

import ctypes
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import execute, succeed, system_program, write
from machines import run_on_aarch64

from newel import engine

SHOP = Path(__file__).with_name("shop.ssp")
CALLER = Path(__file__).with_name("shop_caller.c")
STRICT = "-Wall", "-Wextra", "-pedantic", "-Werror"
PRINTS = "said\n0 failures\n"


class Outcome(ctypes.Structure):
    _fields_ = (
        ("message", ctypes.c_char_p),
        ("message_length", ctypes.c_size_t),
        ("place", ctypes.c_char_p),
        ("memory", ctypes.c_void_p),
    )


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "shop.so"
    engine.build(SHOP, path, "so", recursion_limit=20_000)
    return path


def link_caller(library, *compiler):
    output = library.with_name(f"caller-{Path(compiler[0]).name}")
    found = "-I", library.parent
    succeed(*compiler, *STRICT, *found, CALLER, "-x", "none", library, "-lm", "-o", output)
    return output


def test_c_calls_the_library(shop):
    assert succeed(link_caller(shop, "cc", "-std=c99")) == PRINTS
    assert "keys" not in shop.with_suffix(".h").read_text()

    function = ctypes.CDLL(shop).call_sspur_ratio

    def call(divisor):
        result, outcome = ctypes.c_int64(), Outcome()
        numbers = map(ctypes.c_int64, (1000, divisor))
        status = function(*numbers, ctypes.byref(result), ctypes.byref(outcome))
        return status, result.value, outcome.message

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(call, [0, 8] * 200))
    assert found == [(1, 0, b"runtime error: division by zero"), (0, 125, b"")] * 200


@pytest.mark.system
def test_cxx_calls_it_and_valgrind_finds_nothing(shop):
    caller = link_caller(shop, system_program("c++"), "-x", "c++")
    options = "-q", "--error-exitcode=99", "--leak-check=full", "--errors-for-leak-kinds=all"
    for env in ({}, {"NEWEL_DEBUG_HEAP": 1}):
        assert succeed(system_program("valgrind"), *options, caller, env=env) == PRINTS


@pytest.mark.system
def test_c_calls_an_object_on_aarch64(tmp_path):
    engine.build(SHOP, tmp_path / "shop.o", "obj", target="aarch64-linux-gnu")
    zig = sys.executable, "-m", "ziglang", "cc", "-target", "aarch64-linux-gnu", "-O2"
    succeed(*zig, "-I.", CALLER, "shop.o", "-lm", "-o", "caller", cwd=tmp_path)
    result = run_on_aarch64(tmp_path / "caller")
    assert (result.returncode, result.stdout) == (0, PRINTS)


WIDE = "type Wide = {" + ", ".join(f"f{it}: Int" for it in range(25)) + "}\nfn f(w: Wide) = ()"


@pytest.mark.parametrize(
    ("text", "obstacle"),
    [
        ("fn f(m: List[Map[Int, Int]]) = ()", r"the map `Map\[Int, Int\]`"),
        ("fn f(s: Set[Int]) = ()", r"the set `Set\[Int\]`"),
        ("type Rose = {kids: List[Rose]}\nfn f(r: Rose) = ()", "`.*Rose.*`, which holds its own"),
        (WIDE, "`Wide`, which is too large"),
    ],
    ids=["map", "set", "recursive", "wide"],
)
def test_what_has_no_form_in_c(tmp_path, text, obstacle):
    path = write(tmp_path, "a.ssp", text)
    with pytest.raises(engine.SourceError, match=f"a.ssp:.*`f` cannot be exported.* {obstacle}"):
        engine.build(path, tmp_path / "a.o", "obj", functions=["f"])
    with pytest.raises(engine.NewelError, match=r"no function of .* has a form in C"):
        engine.build(path, tmp_path / "a.o", "obj")


def test_ir_that_asks_for_a_form_that_c_has_not(tmp_path):
    text = "func.func private @f(%x: f32) { func.return }\n"
    text += 'host.export "f" = @f ["x"] typed "g"'
    with pytest.raises(engine.SourceError, match="C has no form for `f32`"):
        engine.load(write(tmp_path, "a.mlir", text), "dev").f(1.0)


def test_two_headers_share_types_but_not_a_name_for_two(tmp_path):
    for name, field in (("a", "Int"), ("b", "Int"), ("c", "F64")):
        text = f"type P = {{x: {field}}}\nfn {name}(p: P) -> {field} = p.x"
        engine.build(write(tmp_path, f"{name}.ssp", text), tmp_path / f"{name}.o", "obj")

    def compiles(*headers):
        text = "".join(f'#include "{it}.h"\n' for it in headers)
        return execute("cc", *STRICT, "-fsyntax-only", write(tmp_path, "m.c", text)).returncode == 0

    assert compiles("a", "b") and not compiles("a", "c")


def test_a_deopt_and_lost_output_have_their_text(tmp_path):
    text = """
    func.func @give_up(%go_on: i1) {
      check.require "pre" %go_on else #check.deopt
      host.write_text "on"
      func.return
    }"""
    engine.build(write(tmp_path, "a.mlir", text), tmp_path / "a.o", "obj")
    calls = """
    #include <stdio.h>
    #include "a.h"
    int main(void) {
        newel_outcome outcome;
        for (int go_on = 0; go_on < 2; go_on++) {
            int status = call_newel_give_up(go_on, &outcome);
            fprintf(stderr, "%d %s\\n", status, outcome.message);
        }
    }"""
    succeed("cc", write(tmp_path, "m.c", calls), "a.o", "-lm", cwd=tmp_path)
    result = execute("sh", "-c", "./a.out >/dev/full", cwd=tmp_path)
    assert result.stderr == "2 the call deopted\n1 cannot write the program's output\n"
