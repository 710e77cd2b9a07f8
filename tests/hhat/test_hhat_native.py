"""What the native code is like, and its use from Python."""

import re
import sys

import pytest
from harness import ROOT, execute

from newel import engine

KERNELS = sorted((ROOT / "benchmarks" / "hhat").glob("*.hat"))


@pytest.mark.parametrize("path", KERNELS, ids=lambda it: it.stem)
@pytest.mark.parametrize("tier", ["dev", pytest.param("audit", marks=pytest.mark.system)])
def test_a_kernel_gives_what_its_twin_does(path, tier):
    size, result = re.search(r"small n = (\d+) => (\d+)", path.read_text("utf-8")).groups()
    assert engine.load(path, tier).run(int(size)) == int(result)


def test_a_panic_is_an_exception_in_python():
    text = "fn at(i:i64) i64 { xs:[i64] = [4 5] ::xs.(i) } main {}"
    program = engine.load_source(text, "hat", "dev")
    with pytest.raises(engine.Trap, match="the index 2 is out of range"):
        program.at(2)
    assert program.at(1) == 5


def test_prove_lists_the_program_and_not_the_library():
    (found,) = engine.prove(ROOT / "examples" / "hhat" / "ledger.hat")
    assert (found.kind, found.function, found.status) == ("variant", "main", "erased")


def test_threads_share_the_input():
    script = """if True:
        import sys
        from concurrent.futures import ThreadPoolExecutor
        from ctypes import c_char_p, c_int64, create_string_buffer
        from newel.engine import jit
        read = jit.native("newel.runtime.hhat.lines.read_to_newline", c_int64, c_char_p)
        def lines(_):
            room = create_string_buffer(4096)
            return [room[:size] for size in iter(lambda: read(room), 0)]
        with ThreadPoolExecutor(4) as pool:
            sys.stdout.buffer.writelines(sorted(sum(pool.map(lines, range(4)), [])))
    """
    text = "".join(f"{it:0900}\n" for it in range(3000))
    assert execute(sys.executable, "-c", script, input=text).stdout.split() == text.split()
