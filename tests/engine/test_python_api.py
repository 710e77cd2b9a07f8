import copy
import gc
import inspect
import math
import multiprocessing
import pickle
import sys
import threading
import weakref
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from fractions import Fraction

import pytest
from harness import MAX, MIN, SCORE, succeed, write
from samples import DEEP, KIT, KIT_PRINTS, KIT_TRAP
from xdsl.dialects import arith, func
from xdsl.dialects.builtin import ModuleOp, i32, i64

from newel import engine
from newel.dialects.builder import Builder
from newel.dialects.functions import entry_block, new_function


@pytest.fixture
def kit(tier):
    return engine.load(KIT, tier)


def mix(n):
    x = 1
    for i in range(n):
        x = (x * 31 + i) % 1000003
    return x


def test_load():
    assert engine.load(SCORE).score(12, 3) == engine.load(str(SCORE)).score(12, 3) == 117


def test_results_have_their_types(kit):
    assert repr([kit.add(MIN, MAX), kit.same(-0.0), kit.is_even(2)]) == "[-1, -0.0, True]"
    assert math.isnan(kit.same(math.nan))


def test_defaults_and_keywords(kit):
    assert [kit.pick(True), kit.pick(True, 8), kit.pick(False)] == [7, 8, 0]
    assert [kit.pick(wanted=True), kit.divide(b=2, a=8), kit.divide(8, b=4)] == [7, 4, 2]


def test_numbers_of_other_types(kit):
    class Index:
        def __index__(self):
            return 5

    assert repr([kit.add(Index(), 1), kit.same(3), kit.same(Fraction(1, 2))]) == "[6, 3.0, 0.5]"


@pytest.mark.parametrize(
    ("name", "arguments", "named", "error", "message"),
    [
        ("add", (2**64, 0), {}, OverflowError, "`a` of `add` is out of range for i64"),
        ("add", (0, MAX + 1), {}, OverflowError, "`b` of `add` is out of range"),
        ("add", (0,), {"b": MIN - 1}, OverflowError, "`b` of `add` is out of range"),
        ("same", (10**400,), {}, OverflowError, "out of range for f64"),
        ("add", (True, 0), {}, TypeError, "must be an int, not bool"),
        ("add", (1.0, 0), {}, TypeError, "must be an int, not float"),
        ("add", (None, 0), {}, TypeError, "must be an int, not NoneType"),
        ("same", ("1.0",), {}, TypeError, "must be a float, not '1.0'"),
        ("same", (True,), {}, TypeError, "must be a float, not bool"),
        ("pick", (10**5000,), {}, TypeError, "must be a bool, not int"),
        ("add", (1,), {}, TypeError, "takes 2 arguments, not 1"),
        ("add", (1, 2), {"c": 3}, TypeError, "takes 2 arguments, not 3"),
        ("add", (1,), {"a": 2}, TypeError, "needs `b` by name here, not `a`"),
        ("pick", (), {"value": 2}, TypeError, "needs `wanted` by name here, not `value`"),
    ],
)
def test_bad_arguments(name, arguments, named, error, message):
    with pytest.raises(error, match=message) as caught:
        getattr(engine.load(KIT), name)(*arguments, **named)
    assert isinstance(caught.value, engine.UsageError)


def test_deopts(kit):
    assert repr(kit.add(MAX, 1)) == repr(2.0**63)
    assert engine.call(kit.add, MAX, b=1) == engine.Outcome(2.0**63, deopted=True)
    assert engine.call(kit.add, MAX, 0) == engine.Outcome(MAX, deopted=False)


def test_traps(kit):
    with pytest.raises(engine.Trap) as caught:
        kit.divide(1, 0)
    trap = caught.value
    assert (trap.message, trap.place, trap.exit_status) == ("Division by zero", f"{KIT}:2:45", 1)
    assert str(engine.call(kit.divide, 1, 0).trap) == str(trap)
    assert kit.divide(6, 3) == 2


def test_run(kit):
    outcome = engine.run(kit)
    assert (outcome.value, outcome.output, f"{outcome.trap}\n") == (1, KIT_PRINTS, KIT_TRAP)


def test_run_without_an_entry_point():
    assert engine.run(engine.load_source("", ".harn")) == engine.Outcome(0, deopted=False)


def test_check(tmp_path):
    first = engine.check(SCORE)[0]
    assert (first.severity, first.place) == ("note", (str(SCORE), 2, 4))
    with pytest.raises(engine.SourceError) as caught:
        engine.check(write(tmp_path, "a.harn", "fn f() -> int { return true }"))
    assert caught.value.diagnostic.place.line == 1


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: engine.load("missing.harn"), engine.NewelError, "cannot read missing.harn"),
        (lambda: engine.load(KIT, "fast"), engine.UsageError, "release, auto, audit, not 'fast'"),
        (lambda: engine.load_source("", "cobol"), engine.UsageError, "`.cobol` files"),
        (lambda: engine.load_source("\ud800", "harn"), engine.SourceError, "not UTF-8"),
        (lambda: engine.load_source("@", "mlir", name="x"), engine.SourceError, "^x:1:"),
        (lambda: engine.load_source("@", "mlir", name=KIT), engine.SourceError, "kit.harn:1:"),
        (lambda: engine.load(bytes(KIT)).greet("a"), engine.RefusedError, "kit.harn:"),
        (lambda: engine.build(KIT, "a", "so", functions=iter(["no"])), engine.UsageError, "`no`"),
        (lambda: engine.load(KIT).greet("a"), engine.RefusedError, "`greet` is unsupported"),
        (lambda: engine.load(KIT).missing, AttributeError, "missing"),
        (lambda: engine.call(len), TypeError, "not a function of a Newel program"),
        (lambda: engine.run(KIT), TypeError, "not a Newel program"),
        (lambda: engine.build(KIT, "a", "pdf"), engine.UsageError, "not 'pdf'"),
        (lambda: engine.build(KIT, "a", "so", "z80"), engine.UsageError, "not 'z80'"),
        (lambda: engine.build(KIT, "a", "so", functions="add"), engine.UsageError, "list of names"),
    ],
)
def test_mistakes(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()


@pytest.mark.parametrize(
    "failing",
    [
        lambda: engine.load(KIT).divide(1, 0),
        lambda: engine.load(KIT).add(2**64, 0),
        lambda: engine.load(KIT).greet(),
        lambda: engine.load_source("fn f() -> int { return true }", "harn"),
        lambda: engine.load_source("fn f() -> int { return 1 + * 2 }", "harn"),
    ],
)
def test_errors_pickle(failing):
    with pytest.raises(engine.NewelError) as caught:
        failing()
    error, twin = caught.value, pickle.loads(pickle.dumps(caught.value))
    assert (type(twin), str(twin), twin.args) == (type(error), str(error), error.args)


def sum_and_product(type):
    function = new_function("both", [type, type], [type, type], public=True)
    builder = Builder(entry_block(function))
    results = [builder.value(kind, function.args) for kind in (arith.AddiOp, arith.MuliOp)]
    builder.add(func.ReturnOp, results)
    return ModuleOp([function])


def test_compile_module(tier):
    module = sum_and_product(i32)
    before = str(module)
    program = engine.compile_module(module, tier)
    assert program.both(-3, 4) == pickle.loads(pickle.dumps(program.both))(-3, 4) == (1, -12)
    assert str(module) == before
    with pytest.raises(OverflowError, match="out of range for i32"):
        program.both(2**31, 0)


def test_compile_module_verifies():
    module = ModuleOp([function := new_function("f", [], [i64], public=True)])
    Builder(entry_block(function)).add(func.ReturnOp)
    with pytest.raises(engine.SourceError):
        engine.compile_module(module)


def test_functions_and_programs_pickle_without_their_file(tmp_path, tier):
    path = write(tmp_path, "a.harn", SCORE.read_text())
    program = engine.load(path, tier)
    path.unlink()
    twin, score = pickle.loads(pickle.dumps((program, program.score)))
    assert twin.score(12, 3) == score(12, 3) == copy.deepcopy(program).score(12, 3) == 117
    assert repr(twin) == repr(program)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing(method):
    kit = engine.load(KIT)
    with ProcessPoolExecutor(2, multiprocessing.get_context(method)) as pool:
        assert list(pool.map(kit.add, [1, MAX], [2, 1], timeout=120)) == [3, 2.0**63]
        assert pool.submit(kit.divide, 1, 0).exception(120).message == "Division by zero"


def test_a_fork_while_another_thread_compiles():
    script = """if True:
        import os, signal, sys, threading, time
        from newel import engine
        from newel.engine.compiler import compiling
        begun = threading.Event()
        def work():
            with compiling():
                begun.set()
                time.sleep(0.2)
        threading.Thread(target=work).start()
        begun.wait()
        if os.fork() == 0:
            signal.alarm(60)
            os._exit(engine.load(sys.argv[1]).score(12, 3))
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert succeed(sys.executable, "-c", script, SCORE) == "117\n"


def test_threads_call_one_program(kit):
    def work(n):
        return kit.mix(500 + n), kit.add(MAX, n + 1), engine.call(kit.divide, n, 0).trap.message

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(work, range(40)))
    assert results == [(mix(500 + n), 2.0**63, "Division by zero") for n in range(40)]


def test_threads_compile_and_leave_python_as_it_was(tmp_path):
    def work(n):
        path = write(tmp_path, f"{n}.harn", f"fn f() -> int {{ return {n} }}")
        return len(engine.check(path)), engine.load(path, "dev").f()

    limit, interval = sys.getrecursionlimit(), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(work, range(12))) == [(1, n) for n in range(12)]
    finally:
        sys.setswitchinterval(interval)
    assert (sys.getrecursionlimit(), gc.isenabled()) == (limit, True)


def test_a_loop_lets_other_threads_run():
    script = """if True:
        import os, threading, time
        from newel import engine
        text = "fn spin(n: int) -> int { while n > 0 {} \\n return 0 }"
        program = engine.load_source(text, "harn")
        thread = threading.Thread(target=program.spin, args=[1])
        thread.start()
        time.sleep(0.1)
        print(thread.is_alive(), flush=True)
        os._exit(0)
    """
    assert succeed(sys.executable, "-c", script) == "True\n"


def test_a_function_outlives_its_program(tier):
    program = engine.load(KIT, tier)
    add, watcher = program.add, weakref.ref(program)
    del program
    gc.collect()
    assert watcher() is None
    assert engine.load(SCORE).score(1, 1) == 9
    assert (add(1, 2), add(MAX, 1)) == (3, 2.0**63)


def test_calls_leak_nothing():
    kit, big, real = engine.load(KIT), MAX - 1, 1.5

    def calls():
        for _ in range(1000):
            kit.add(big, 1), kit.add(big, b=1), kit.add(big, big), kit.same(real), kit.is_even(big)
            kit.mix(3), engine.call(kit.divide, big, 0)
            for arguments in ((big, 0), (big, real)):
                try:  # noqa: SIM105
                    kit.divide(*arguments)
                except engine.NewelError:
                    pass
        gc.collect()
        return sys.getallocatedblocks(), *map(sys.getrefcount, (big, real, True, kit.add.__self__))

    first, second = calls(), calls()
    assert max(abs(a - b) for a, b in zip(first, second, strict=True)) < 200


def test_names_that_mean_something_elsewhere(tier):
    names = ("run", "main", "malloc", "sin", "exit", "count", "write", "function", "__reduce__")
    template = (
        "func.func @{}() -> i64 {{ %n = arith.constant {} : i64\n"
        "host.write %n : i64\nfunc.return %n : i64 }}\n"
    )
    text = "".join(template.format(name, index) for index, name in enumerate(names))
    program = engine.load_source(text, "mlir", tier)
    for index, name in enumerate(names):
        function = pickle.loads(pickle.dumps(getattr(program, name)))
        assert engine.call(function) == engine.Outcome(index, False, str(index))


def test_output_goes_to_sys_stdout(capsys):
    text = 'func.func @f() { host.write_text "hello"\nfunc.return }'
    assert engine.load_source(text, "mlir").f() is None
    assert capsys.readouterr().out == "hello"


def test_recursion_on_a_small_stack(tier):
    kit, deep = engine.load(KIT, tier), engine.load(DEEP, tier)
    expected = 0
    for n in range(1, 90_001):
        expected = (expected ^ n) + 1

    def work():
        traps = [engine.call(it, -1).trap.message.lower() for it in (kit.depth, deep.descend)]
        return kit.depth(500), deep.descend(90_000), ["stack overflow" in it for it in traps]

    assert engine.call(kit.depth, -1).deopted
    before = threading.stack_size(128 << 10)
    try:
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(work).result() == (500, expected, [True, True])
    finally:
        threading.stack_size(before)


def test_signatures(kit):
    assert (kit.add.__name__, str(inspect.signature(kit.add))) == ("add", "(a, b)")
    assert inspect.signature(kit.pick).bind(True).arguments == {"wanted": True}


def test_a_signature_with_names_that_python_cannot_read():
    program = engine.load_source("fn f(lambda: int, b: int) -> int { return lambda - b }", "harn")
    assert str(inspect.signature(program.f)) == "(arg0, arg1, /)"
    assert program.f(**{"lambda": 3, "b": 1}) == 2


def test_an_unknown_printer_is_an_error(tier):
    with pytest.raises(engine.SourceError, match="the printer `nope` is not a function"):
        engine.load_source('builtin.module attributes {host.printer = "nope"} {}', "mlir", tier)
