"""The passes for grids, vectors, narrow sums and recursions change no result and no trap."""

from collections import Counter

import pytest

from newel import engine
from newel.engine.machine_code import has_permutes, has_wide_vectors, has_widest_vectors

from .carried_values import Choices, Remainders
from .cell_loops import Boxes, Pushes, Tables
from .lane_loops import Chains, Counts, Records, Sweeps
from .loop_nests import Descents, Grids, Probes, Recursions, Sums, Vectors, compare
from .parallel_loops import ending, raised

LIMIT = 1_000_000


@pytest.mark.parametrize(
    ("family", "seeds", "passes"),
    [
        (Grids, 4, ["heap-lift-items"]),
        (Sums, 10, ["core-narrow", "core-select-branches"]),
        (Sweeps, 4, ["par-sweep-arrays"] * has_wide_vectors("native")),
        (Chains, 4, ["par-sweep-arrays"] * has_widest_vectors("native")),
        (Choices, 8, ["core-shorten-chains"]),
        (Remainders, 8, ["core-reduce-remainders"]),
        (Counts, 9, ["par-drain-calls"] * has_permutes("native")),
        (Records, 4, ["par-skip-turns"] * has_wide_vectors("native")),
        (Probes, 8, ["core-thread-branches"]),
        (Descents, 3, ["heap-mark-prefetches"]),
        (Vectors, 2, ["heap-freeze-vectors"]),
        (Tables, 3, ["par-sweep-arrays", "raise-loops-to-par"] * has_wide_vectors("native")),
        (Pushes, 2, ["raise-loops-to-par"] * has_wide_vectors("native")),
        (Boxes, 1, ["raise-loops-to-par"] * has_wide_vectors("native")),
        (Recursions, 4, ["core-share-calls"]),
    ],
)
def test_generated_programs(family, seeds, passes):
    counts = sum((compare(family, seed) for seed in range(seeds)), Counter())
    assert [it for it in passes if not counts[it]] == []


def test_a_shared_call_still_goes_too_deep():
    """The second long walk is known from the first, but is made where it no longer has room."""
    text = """
fn walk(n: Int, k: Int) -> Int ! div
= if n == 0 then 1
  else if k < 0 then walk(n - 1, k) + 1
  else if k == 0 then walk(n, -1)
  else if k == 1 then walk(n, -1) + walk(n, 2) + 1
  else if k < n then walk(n, k + 1) + 1
  else walk(n, -1) + 1

fn f(n: Int) -> Int ! div = walk(n, 1)
"""
    plain, shared = (engine.load_source(text, "ssp", tier).f for tier in ("dev", "release"))
    sizes = [10, *(LIMIT // 2 + it for it in range(-3, 3)), LIMIT - 5]
    endings = [ending(plain, (it,)) for it in sizes]
    assert [ending(shared, (it,)) for it in sizes] == endings
    assert [bool(it[2]) for it in (endings[1], endings[-2])] == [False, True]


def test_a_vector_is_scanned_again_once_it_has_changed():
    """The first round's items are too small to overflow, and the third's are not."""
    text = """
function work(v, n, depth) {
    if depth > 0 { return work(v, n, depth - 1) + 1 }
    print(v[0])
    loop round in 0..4 {
        local sum = 0
        loop i in 0..n { sum = sum + v[i] * v[i] }
        print(sum)
        v[5] = v[5] * 100000
    }
    return 0
}

function f(n) {
    local v = []
    loop i in 0..n { v.push(i) }
    return work(v, n, 1)
}
f(100)
"""
    outcome = engine.run(engine.load_source(text, "nyash", "release"))
    assert outcome.output == "0\n328350\n250000328325\n"
    assert "Integer overflow" in outcome.trap.message


def test_the_row_that_is_pushed_to_is_among_items_of_other_types():
    """An item is then several values, and the vector is not the first. Row 0 is also read."""
    text = """
function f(n, row) {
    local read = []
    loop i in 0..n { read.push(i * i % 100) }
    local rows = [read, 5, [1], 2.5]
    loop j in 0..2 * n {
        local sum = 0
        loop i in 0..n { sum += read[i] * read.length() % 13 + j }
        rows[row].push(sum)
    }
    print(rows)
}
f(2, 0)
"""
    plain, ahead = engine.load_source(text, "nyash", "interp").f, raised(text, "nyash").f
    for row in range(4):
        assert ending(ahead, (20, row)) == ending(plain, (20, row))


def test_a_row_of_choices_takes_no_exponential_time():
    """Each leaves `x` as it is on all ways but one, and the search for a descent follows `x`."""
    others = "".join(f"    else if c == {it} then t := t + xs[{it}]\n" for it in range(1, 14))
    choices = "".join(
        f"    c = xs[i + {it}]\n    if c == 0 then x := x + 1\n{others}" for it in range(8)
    )
    start = "fn f(xs: List[Int], n: Int) -> Int\n= do\n  var x = 0\n  var t = 0\n  for i in 0..n\n"
    program = engine.load_source(f"{start}{choices}  x + t\n", "ssp", "release")
    assert program.f([0] * 20, 3) == 24
