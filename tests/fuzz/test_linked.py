"""The passes for trees and lists change no result and no trap, and leak nothing."""

from collections import Counter

from newel import engine

from .linked import Forests, Links, Trees
from .loop_nests import compare
from .parallel_loops import ending


def test_generated_trees(monkeypatch, capfd):
    monkeypatch.setenv("NEWEL_DEBUG_HEAP", "1")
    counts = sum((compare(Trees, seed) for seed in range(4)), Counter())
    passes = "core-loop-tail-calls", "heap-loop-constructors", "heap-select-descents"
    assert [it for it in passes if not counts[it]] == []
    assert set(capfd.readouterr().err.splitlines()) == {"live objects: 0"}


def test_generated_links(monkeypatch, capfd):
    monkeypatch.setenv("NEWEL_DEBUG_HEAP", "1")
    counts = sum((compare(Links, seed) for seed in range(4)), Counter())
    assert [it for it in ("heap-replace-cells", "heap-select-descents") if not counts[it]] == []
    for seed in range(4):
        engine.run(engine.load_source(Links(seed).program(), "nyash", "release"))
    assert set(capfd.readouterr().err.splitlines()) == {"live objects: 0"}


def test_generated_forests(monkeypatch, capfd):
    monkeypatch.setenv("NEWEL_DEBUG_HEAP", "1")
    assert all(compare(Forests, seed)["heap-use-regions"] for seed in (2, 4))
    engine.run(engine.load_source(Forests(2).program(), "nyash", "release"))
    assert set(capfd.readouterr().err.splitlines()) == {"live objects: 0"}


def test_a_descent_still_goes_too_deep():
    text = """
type Tree = Leaf | Node{left: Tree, key: Int, right: Tree}

fn put(t: Tree, x: Int) -> Tree
= match t
| Leaf => Node{left: Leaf, key: x, right: Leaf}
| Node{left, key, right} if x < key => Node{left: put(left, x), key, right}
| Node{left, key, right} => Node{left, key, right: put(right, x)}

fn least(t: Tree, x: Int) -> Int
= match t
| Leaf => x
| Node{left, key} => least(left, key)

fn f(n: Int) -> Int
= do
  var t = Leaf
  for i in 0..n
    t := Node{left: t, key: i, right: Leaf}
  least(put(t, -1), 0)
"""
    plain, looped = (engine.load_source(text, "ssp", tier).f for tier in ("dev", "release"))
    sizes = [3, *range(1_000_000 - 4, 1_000_001)]
    endings = [ending(plain, (it,)) for it in sizes]
    assert [ending(looped, (it,)) for it in sizes] == endings
    assert [bool(it[2]) for it in (endings[1], endings[-1])] == [False, True]
