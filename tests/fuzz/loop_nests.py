"""Random loop nests over grids and vectors, and random pure recursions, optimised and not.

`python -m tests.fuzz.loop_nests FIRST COUNT` compares that many seeds of each family.
"""

import os
import random
import sys
from collections import Counter
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from newel import engine
from newel.engine import registry
from newel.passes.analysis.cfg import ops_within

from .parallel_loops import ending

PASSES = (
    "heap-lift-items",
    "heap-freeze-vectors",
    "core-narrow",
    "core-select-branches",
    "core-share-calls",
    "heap-replace-cells",
    "core-loop-tail-calls",
    "heap-use-regions",
    "heap-loop-constructors",
    "heap-select-descents",
    "par-sweep-arrays",
    "raise-loops-to-par",
    "par-skip-turns",
    "par-drain-calls",
    "core-thread-branches",
    "heap-forward-loads",
    "heap-lift-scans",
    "core-inline-recursion",
    "core-mark-short-loops",
    "heap-mark-prefetches",
    "core-shorten-chains",
    "core-reduce-remainders",
)
_EDGES = (2**15, 46341, 2**31 - 1, 2**31, -(2**31), 2**62, 2**63 - 1, -(2**63) + 1)


class Writer:
    reference = "dev"
    """The tier that the others are compared with."""
    threads = (1,)

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def sum(self, terms):
        first, *rest = self.random.choices(terms, k=self.random.randint(1, 3))
        return first + "".join(f" {self.pick('++-*')} {it}" for it in rest)

    def near(self, name):
        return self.pick([name, name, name, f"{name} + 1", f"{name} - 1", "a", "0"])

    def items(self, count):
        found = [self.random.randrange(-20, 100) for _ in range(count)]
        if found and self.random.random() < 0.3:
            found[self.random.randrange(count)] = self.pick(_EDGES)
        return found


class Grids(Writer):
    """Rows that are read, updated, shared and of unequal lengths."""

    language = "ssp"

    def statement(self):
        cells = [f"{it}[{self.near('y')}][{self.near('x')}]" for it in ("g", "g", "old", "old")]
        value = self.sum([*cells, "x", "total % 7", f"flat[{self.near('y')}]", "flat[x]"])
        return self.pick(
            [
                *[f"g[y][{self.near('x')}] := {value}"] * 4,
                f"g[{self.near('y')}][x] := {value}",
                *[f"flat[y] := flat[y] + {value}"] * 2,
                f"flat[{self.near('x')}] := {value}",
                f"total := total + {value}",
                f"if {value} > 50 then g[y][x] := 0",
                f"if {value} == 77 then return g",
                "if x == a then old := g",
                "if x == a then g[y] := g[y].push(x)",
            ]
        )

    def program(self):
        body = "\n      ".join(self.statement() for _ in range(self.random.randint(1, 3)))
        return f"""
fn work(n: Int, a: Int, start: List[List[Int]], line: List[Int]) -> List[List[Int]] ! log
= do
  var g = start
  var old = start
  var flat = line
  var total = 0
  for y in 1..n
    for x in {self.pick(["1..n", "1..n", "1..y", "range(n - 1, 0, -1)"])}
      {body}
  log("{{total}} {{flat}} {{old}}")
  g

fn f(n: Int, a: Int, start: List[List[Int]], line: List[Int]) -> Unit ! log
= do
  log("{{work(n, a, start, line)}} {{start}} {{line}}")
  log("{{work(n, a, [start[0]].repeat(start.len), line)}}")
"""

    def inputs(self):
        for size in (0, 1, 2, 3, 3, 5, 5, 9, 9, 40):
            rows = [self.items(size + 1) for _ in range(size + 1)]
            self.pick(rows)[self.pick([size, size + 1, size + 1, size + 1]) :] = []
            yield size, self.pick([0, 1, 2, 2, size]), rows, self.items(size + 1)


class Sums(Writer):
    """Products that fit 32 bits for some inputs, and short branches on the data."""

    language = "ssp"

    def statement(self):
        value = self.sum(["i * j", "j * j", "j * a", "a * a", "i", "xs[j] * xs[j]", "xs[j] * i"])
        arms = [self.pick(["v / 2", "3 * v + 1", "v + a", "v * a", "v - xs[j]", "j"]) for _ in "ab"]
        test = self.pick(["v % 2 == 0", "v.band(1) != 0", "xs[j] < xs[i]", "xs[j] >= xs[j + 1]"])
        return self.pick(
            [
                *[f"total := total {self.pick('++-')} ({value})"] * 2,
                *[f"if {value} {self.pick(['<', '<=', '=='])} a * n then total := total + 1"] * 2,
                f"v := min(v, {value})",
                *[f"v := if {test} then {arms[0]} else {arms[1]}"] * 2,
                f"if {test} then out := out.push(v) else out := out.push(j)",
                f"if {test} then out[i] := v else out[j] := a",
            ]
        )

    def program(self):
        body = "\n      ".join(self.statement() for _ in range(self.pick([1, 1, 2])))
        return f"""fn f(n: Int, a: Int, xs: List[Int]) -> Int ! log
= do
  var total = {self.pick(["0", "0", "a", "9223372036854775000"])}
  var v = a
  var out = xs
  for i in 0..n
    for j in {self.pick(["0..n", "0..n", "i..n", "0..i"])}
      {body}
  log("{{v}} {{out}}")
  total
"""

    def inputs(self):
        for size in (0, 1, 2, 7, 7, 33, 33, 70, 70, 70):
            a = self.pick([1, 3, -5, 700, 40000, self.pick(_EDGES)])
            yield size, a, self.items(size + self.pick([0, 1, 1, 1, 1]))


class Probes(Writer):
    """Searches, after which the same question is asked again, or nearly the same."""

    language = "ssp"

    def program(self):
        relations = ["==", "!=", "<", ">=", ">"]
        item = self.pick(["xs[k]", "xs[k] + i", "xs[k - 1]"])
        again = self.pick([item, item, item, "xs[k]", "xs[i]"])
        return f"""fn f(n: Int, a: Int, start: List[Int]) -> Int ! div, log
= do
  var xs = start
  var k = a
  for i in 0..n
    while k > {self.pick("01")} and {item} {self.pick(relations[1:3])} start[i]
      k := k / 2
    {self.pick(["()", "()", "()", "xs[k] := i"])}
    if {again} {self.pick(relations)} start[i] then k := k + {self.pick("12")}
    log("{{k}}")
  k
"""

    def inputs(self):
        for size in (0, 1, 5, 5, 20, 20, 40, 40):
            yield (
                size,
                self.pick([0, 1, 3]),
                [it % 3 for it in self.items(size + self.pick([0, 3]))],
            )


class Descents(Writer):
    """Ways down a binary tree in a list, whose prefetches lie far past its end."""

    language = "ssp"

    def program(self):
        left = self.pick(["2 * at + 1", "at + at + 1", "at * 2"])
        return f"""
fn f(n: Int, a: Int) -> Int ! div
= do
  var xs = (0..n).map(i => (i * {self.random.randrange(3, 90)} + a) % 101)
  var at = 1
  while {left} + {self.pick("011")} < n
    left = {left}
    child = if xs[left + 1] {self.pick("<>")} xs[left] then left + 1 else left
    xs[at] := xs[child]
    at := child
  xs.fold(at, (h, x) => (h * 31 + x) % 1000003)
"""

    def inputs(self):
        return [(self.random.randrange(300), self.random.randrange(99)) for _ in range(20)]


class Vectors(Writer):
    """Loops over vectors that may be one and the same."""

    language = "nyash"

    def program(self):
        reads = [f"{it}[{self.near(at)}]" for it, at in ("pj", "pj", "qj", "qi")]
        inner = [
            *[f"sum = sum + {self.sum([*reads, 'j'])}"] * 4,
            f"r[j] = {self.sum([*reads, 'i'])}",
            f"grid[i][j] = grid[{self.near('i')}][j] + {self.sum(reads)}",
        ]
        after = ["r[i] = sum % 1000", "r[i] = sum", "r.push(sum % 9)", "r.pop()", "print(sum)"]
        return f"""function filled(count, start) {{
    local list = []
    loop i in 0..count {{ list.push((start + i * i) % 100 + (i == 3 ? start : 0)) }}
    return list
}}

function work(n, a, p, q, r, grid) {{
    loop i in 1..n {{
        local sum = 0
        loop j in 1..n {{ {self.pick(inner)} }}
        {self.pick(after)}
    }}
}}

function f(n, a, spare, start, same) {{
    local p = filled(n + spare, start), q = same == 1 ? p : filled(n + 1, 5)
    local r = same == 2 ? p : (same == 3 ? q : filled(n + 1, 9)), grid = []
    loop i in 0..n + 1 {{ grid.push(same == 4 && i == 2 ? p : filled(n + 1, i)) }}
    try {{ work(n, a, p, q, r, grid) }} catch (e) {{ print(e) }}
    print([p, q, r, grid])
}}
f(0, 0, 0, 0, 0)
"""

    def inputs(self):
        for size in (0, 2, 3, 5, 5, 5, 20, 20, 20, 40):
            start = self.pick([1, 7, 7, 7, self.pick(_EDGES[:6])])
            yield size, self.pick([0, 1]), self.pick([0, 1, 1, 1]), start, self.random.randrange(5)


class Recursions(Writer):
    """Equal calls that end, overflow, divide by zero or go too deep."""

    language = "ssp"

    def program(self):
        calls = [
            f"g(n - {self.pick('112')}, {self.pick(['k', 'k', 'k - 1', '(k + n) % 5', 'k * 2'])})"
            for _ in range(self.pick([2, 2, 3]))
        ]
        joined = f" {self.pick('+++-*')} ".join(calls)
        last = self.pick(["1", "k", "k % 3", "100 / (k + 9)", "k * 1000000007"])
        return f"""fn g(n: Int, k: Int) -> Int ! div
= if n < 1 then {last} else if n > 40 then g(n - 1, k) else ({joined}){self.pick(["", " % 1009"])}

fn f(n: Int, k: Int) -> Int ! div = g(n, k) + g(n - 1, k)
"""

    def inputs(self):
        for size in (0, 1, 5, 9, 12, 13, 14, 15):
            yield size, self.pick([0, 1, 4, -3, 2**50, 2**62])


FAMILIES = (Grids, Sums, Probes, Descents, Vectors, Recursions)


@contextmanager
def _counting_changes(counts):
    def state(module):
        return [(op, len(op.attributes)) for op in ops_within(module)]

    def counted(name, apply):
        def run(step, context, module):
            before = state(module)
            apply(step, context, module)
            counts[name] += before != state(module)

        return run

    with ExitStack() as stack:
        for name in PASSES:
            kind = registry.SHARED_PASSES[name]()
            stack.enter_context(patch.object(kind, "apply", counted(name, kind.apply)))
        yield


def compare(family, seed):
    """Gives counts of what has happened. A difference is an `AssertionError`."""
    writer, counts = family(seed), Counter()
    text, name = writer.program(), f"{os.urandom(8).hex()}.{family.language}"
    plain = engine.load_source(text, family.language, family.reference, name=name).f
    with _counting_changes(counts):
        optimised = engine.load_source(text, family.language, "release", name=name).f
    for arguments in writer.inputs():
        expected = ending(plain, arguments)
        counts["traps" if expected[2] else "finishes"] += 1
        for threads in writer.threads:
            found = ending(optimised, arguments, threads)
            assert found == expected, f"seed {seed}, {threads} threads, {arguments}:\n{text}"
    return counts


def main(families):
    first, count = map(int, sys.argv[1:])
    for family in families:
        found = (compare(family, seed) for seed in range(first, first + count))
        print(family.__name__, dict(sum(found, Counter())), flush=True)


if __name__ == "__main__":
    main(FAMILIES)
