"""Ctrl-C stops a call from Python, which leaks nothing and can be made again."""

import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from harness import execute
from leaks import assert_no_leak

from newel import engine
from newel.engine.functions import EVERYTHING
from newel.passes.prover import solver

LONG = 10**15

SSPUR = """
fn spin(n: Int) -> Int ! div
= do
  var x = 1
  var turns = 0
  while turns < n
    x := (x * 31 + turns) % 1000003
    turns := turns + 1
  x

fn churn(n: Int) -> Int ! div, log
= do
  var kept = [[0]]
  for turn in 0..n
    kept := if kept.len > 40 then [[0]] else kept.push((0..turn % 900).map(_ + 1))
    if turn % 100 == 0 then log("turn")
  kept.map(_.sum).sum

fn on_threads(n: Int) -> Int ! div
= do
  var total = 0
  for i in 0..64
    total := total + by_trial(n + i)
  total

fn by_trial(n: Int) -> Int
= do
  var x = 1
  for turn in 0..n
    x := (x * 31 + turn) % 1000003
  x

fn paths(a: Int, b: Int) -> Int ! div
= if a < 1 then b % 7 else (paths(a - 1, b * 3 % 1000003) + paths(a - 1, (b + 1) % 1000003)) % 9

fn remembering(n: Int) -> Int ! div = paths(if n > 60 then 60 else n, 1)
"""
HARN = """
fn deopting(n: int) -> int {
  let x = 9223372036854775807 + n
  for turn in 0..n { x = (x + turn) % 1000003 }
  return 3
}
"""
NYASH = """
box Link { init { next } }
function cycles(n: Integer) {
    loop turn in 0..n {
        local link = new Link()
        link.next = [link, "turn " + turn]
    }
    return n
}
"""
HHAT = """
use(type:process.pid_t fn:process.{spawn wait})
fn work(n:i64) {
  text<mut>:str = concat("a" "{n}")
  for(i 0 n) { text = concat("a" "{i}") }
  print(text)
}
fn in_a_process(n:i64) bool {
  held:str = concat("b" "{n}")
  ::and(wait(spawn(work n)) ne(held ""))
}
main { }
"""
SOURCES = {"ssp": SSPUR, "harn": HARN, "nyash": NYASH, "hat": HHAT}


def interrupt(function, *arguments, **named):
    timer = threading.Timer(0.02, os.kill, [os.getpid(), signal.SIGINT])
    with suppress(KeyboardInterrupt):
        timer.start()
        function(*arguments, **named)
        pytest.fail("the call has ended by itself")
    timer.join()


@pytest.mark.parametrize(
    ("language", "name", "options"),
    [
        *(("ssp", it, {}) for it in ("spin", "churn", "on_threads", "remembering")),
        ("ssp", "remembering", {"tier": "dev", "recursion_limit": 10**6}),
        ("ssp", "spin", {"tier": "auto"}),
        ("harn", "deopting", {"tier": "dev"}),
        ("nyash", "cycles", {"tier": "dev"}),
        ("hat", "in_a_process", {"tier": "dev"}),
    ],
)
def test_a_call_stops_and_leaks_nothing(monkeypatch, language, name, options):
    monkeypatch.setenv("NEWEL_THREADS", "3")
    monkeypatch.setenv("NEWEL_DEBUG_PARALLEL", "1")
    monkeypatch.setenv("NEWEL_HOT_AFTER", "2")
    function = getattr(engine.load_source(SOURCES[language], language, **options), name)
    expected = engine.call(function, 12)

    assert_no_leak(lambda: (interrupt(function, LONG), interrupt(function, n=LONG)))
    assert engine.call(function, 12) == expected


def test_another_thread_s_call_of_the_same_code_goes_on():
    program = engine.load_source(SSPUR, "ssp")
    expected = program.spin(30_000_000)
    with ThreadPoolExecutor() as pool:
        other = pool.submit(program.spin, 30_000_000)
        interrupt(program.spin, LONG)
        assert other.result() == expected


def test_a_handler_of_the_user_s_own_lets_the_call_end():
    program, heard = engine.load_source(SSPUR, "ssp"), []
    expected = program.spin(30_000_000)
    signal.signal(signal.SIGINT, lambda *_: heard.append(1))
    try:
        threading.Timer(0.01, os.kill, [os.getpid(), signal.SIGINT]).start()
        assert program.spin(30_000_000) == expected
        while not heard:
            time.sleep(0.01)
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    time.sleep(0.02)
    interrupt(program.spin, LONG)


def test_a_real_fault_after_a_stop_is_still_reported():
    script = f"""if True:
        import ctypes, os, signal, threading
        from newel import engine
        spin = engine.load_source({HARN!r}, "harn", "dev").deopting
        spin(1)
        try:
            threading.Timer(0.02, os.kill, [os.getpid(), signal.SIGINT]).start()
            spin({LONG})
        except KeyboardInterrupt:
            ctypes.string_at(8)
    """
    result = execute(sys.executable, "-X", "faulthandler", "-c", script)
    assert (result.returncode, "string_at" in result.stderr) == (-signal.SIGSEGV, True)


def test_the_prover_does_not_swallow_it(monkeypatch):
    monkeypatch.setattr(solver, "_RESOURCE_LIMIT", 1_500_000)
    prover = solver.Solver()
    pigeons = [prover.declare("Int") for _ in range(12)]
    prover.state(f"(distinct {' '.join(pigeons)})")
    prover.state(solver.all_of(solver.between(it, (0, 10)) for it in pigeons))
    interrupt(lambda: (prover.ask([]), time.sleep(5)))


def test_what_loops_without_a_loop_of_its_own_releases_the_gil():
    text = """
kernel fn double(xs: &mut [Int]) @grid(xs.len, 8) = xs[gid] := 2 * xs[gid]
fn doubled(xs: List[Int]) -> List[Int] ! dev
= do
  var ys = xs
  double(&mut ys)
  ys
fn add(a: Int, b: Int) -> Int = a + b
"""
    for tier in ("dev", "release"):
        runner = engine.load_source(text, "ssp", tier).add.__self__.function._runner
        signatures = [it for it in runner.code(EVERYTHING).unit.signatures if not it.is_helper]
        assert {it.name: it.may_run_long for it in signatures} == {"doubled": True, "add": False}
