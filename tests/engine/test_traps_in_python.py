"""A trap frees all that its call has taken, and the program goes on."""

from contextlib import suppress

import pytest
from leaks import assert_no_leak

from newel import engine

SSPUR = """
fn holding(n: Int) -> Str ! log
= do
  kept = (0..5000).map(_.str)
  log(kept[7])
  kept[n]

fn deep(n: Int) -> Int ! div = if n == 3 then 0 else [deep(n + 1), n].sum
"""
NYASH = """
box Link { init { next } }
function holding(n: Integer) {
    local link = new Link()
    link.next = [link, "a" + n]
    if n > 9 { throw "too large: " + n }
    return n
}
"""
HHAT = """
use(type:process.pid_t fn:process.{spawn wait})
fn work(n:i64) { print(concat("a" "{n}")) }
fn holding(n:i64) i64 {
  xs:[i64] = [4 5 6 7]
  other:pid_t = spawn(work n)
  found:i64 = xs.(n)
  ::if(wait(other): found  true: 0)
}
main { }
"""
SOURCES = {"ssp": SSPUR, "nyash": NYASH, "hat": HHAT}


@pytest.mark.parametrize(
    ("language", "name", "limit"),
    [*((it, "holding", None) for it in SOURCES), ("ssp", "deep", 50_000)],
)
def test_a_trap_leaks_nothing(language, name, limit):
    program = engine.load_source(SOURCES[language], language, "dev", recursion_limit=limit)
    function = getattr(program, name)
    expected = engine.call(function, 3)

    def traps():
        for _ in range(10):
            assert engine.call(function, 10**6).trap
            with suppress(engine.Trap):
                function(10**6)

    assert_no_leak(traps)
    assert expected.trap is None and engine.call(function, 3) == expected
