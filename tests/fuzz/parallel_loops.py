"""Random SSPUR loops whose turns are partly independent, run in order, in lanes and on threads.

`python -m tests.fuzz.parallel_loops FIRST COUNT` compares that many seeds.
"""

import os
import random
import sys
from collections import Counter
from types import SimpleNamespace
from unittest.mock import patch

from newel import engine
from newel.engine import pipelines
from newel.passes.parallel import RaiseLoopsPass, SkipTurnsPass

_NUMBERS = (0, 1, 2, 3, 7, 8, 100, 1009, 2**31 - 1, 2**31, 2**32, 2**49, 2**51, 2**62, 2**63 - 1)
_MODULI = (61, 256, 65536, 2**31 - 1, 2**32, 2**48 + 1)
_COUNTS = (0, 1, 15, 16, 17, 48, 100, 700)
_GENERATORS = (
    "seed * 48271 % 2147483647",
    "(seed * 1103515245 + 12345) % 2147483648",
    "(seed * 1664525 + 1013904223).band(4294967295)",
    "(seed * 75 + seed + 74) % 65537",
    "(seed * seed + 1) % 65537",
)
_FOLDS = (
    "total := total + v",
    "total := (total * 31 + v % 1000) % 1000003",
    "if v % 3 == 0 then total := total + 1",
    "real := real + v.to_f64 / 3.0",
    "kept := kept.push(v)",
    "if v % 5 == 1 then kept := kept.push(i)",
    'if v % 16 == 2 then log("{i} {v}")',
    "if v % 61 == 60 then return i",
    "real := real * 0.5 + (v.to_f64 + x).abs.sqrt",
)


class _Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def number(self, names, depth=2):
        pick = self.random.choice
        if depth == 0 or self.random.random() < 0.15:
            return pick([*names, *names, str(pick(_NUMBERS[:8] * 4 + _NUMBERS))])
        left, right = self.number(names, depth - 1), self.number(names, depth - 1)
        return pick(
            [
                *(f"({left} {it} {right})" for it in "+++-*"),
                f"({left} {pick('/%')} {pick(_NUMBERS[1:])})",
                f"({left} {pick('/%')} ({right} + 1))",
                f"(if {self.test(names, depth - 1)} then {left} else {right})",
                f"xs[{pick(['i', 'i + 1', 'a.abs % 9', f'({left}).abs % 701'])}]",
                f"pairs[({left}).abs % 5].1",
                f"({left}).{pick(['band', 'bxor', 'shr', 'gcd'])}({right})",
                f"min({left}, {right})",
                f"(({left}).abs * ({right}).abs + i) % {pick([1000000007, '(a * a + 2)'])}",
                f"({left} * {pick([48271, 2654435761, 70368744177643])}) % {pick(_MODULI)}",
                f"bits(({left}).abs % {pick(_MODULI)})",
                f"(({left}).band(4294967295) * 33 + {right}).band(4294967295)",
                f"(({left}).to_f64 * 0.37 + x).{pick(['floor', 'round', 'trunc'])}",
                f"steps(({left}).abs % 50, {right})",
                f"sought(xs, ({left}).abs % 1000, {pick(['0', 'a.abs', 'i'])})",
                f"digits({pick([2**49 + 1, 10**18, 2**63 - 600])} + {left})",
                f"seed % {pick([7, 1000])}",
            ]
        )

    def test(self, names, depth):
        relation = self.random.choice(["<", "<=", "==", "!=", ">"])
        return f"{self.number(names, depth)} {relation} {self.number(names, depth)}"

    def statement(self, names, indent, depth):
        number, kind = self.number(names), self.random.randrange(5 if depth else 2)
        if kind < 2:
            return [f"{indent}v := {number}" if kind else f"{indent}v := v % 5003 + {number}"]
        if kind == 2:
            return [f"{indent}if {self.test(names, 1)} then v := {number}"]
        counter = f"j{depth}"
        end = self.random.choice(["3", "a.abs % 4", "i % 5", "v.abs % 4"])
        body = self.statement([*names, counter], indent + "  ", depth - 1)
        return [f"{indent}for {counter} in 0..{end}", *body]

    def program(self, folds=_FOLDS, draws=(0, 1, 1, 2)):
        """`draws` has the choices of how many random numbers a turn takes."""
        pick = self.random.choice
        head, tail = pick(
            [
                (["for i in 0..n"], []),
                (["for i in range(n - 1, -1, -1)"], []),
                (["for i in range(1, n, 3)"], []),
                (
                    ["var i = 0", "while i <= n"],
                    ["  i := i + 1", f"  x := x + {pick([0.25, 0.1])}"],
                ),
            ]
        )
        generator = pick(_GENERATORS)
        term = [f"  var v = {pick(['xs[i]', 'i'])} {pick('+*')} {self.number(['i', 'a'])}"]
        for _ in range(pick(draws)):
            term.append(f"  seed := {generator}")
        for _ in range(self.random.randint(1, 3)):
            term += self.statement(["i", "a", "v"], "  ", 2)
        fold = [f"  {it}" for it in self.random.sample(folds, self.random.randint(1, 2))]
        loop = "\n  ".join([*head, *term, *fold, *tail])
        found = pick(["xs[k] == mark", "xs[k] + k > mark + 1300", "(mark * 9 + 1) % (k + 2) == 0"])
        return f"""fn steps(start: Int, mark: Int) -> Int ! div
= do
  var rest = start
  var count = 0
  while rest > 1
    if rest == mark then return -count
    rest := rest / 2 + rest % 2
    count := count + 1
  count

fn sought(xs: List[Int], mark: Int, start: Int) -> Int ! div
= do
  var k = start
  while {pick(["k < xs.len", "k * k < 400000", "650 >= k"])}
    if {found} then return k
    k := k + {pick([1, 1, 2])}
  -1

fn digits(start: Int) -> Int ! div
= do
  var rest = start
  var sum = 0
  while rest != 0
    sum := sum + rest % {pick([10, 3, 2**31 - 1])}
    rest := rest / {pick([10, 3, 16, 1000000007])}
  sum

fn bits(start: Int) -> Int
= do
  var rest = start
  var mirror = 0
  for k in 0..{pick([5, 31, 32, 33])}
    mirror := mirror * 2 + rest % 2
    rest := if rest > {pick([9, 2**31 + 5])} then rest / 2 else rest + k
  mirror

fn f(n: Int, a: Int, xs: List[Int], pairs: List[(F64, Int)]) -> Int ! log, div
= do
  var total = 0
  var real = 0.0
  var x = 0.5
  var seed = {pick(["a", "2025", "a * 1000"])}
  var kept = xs.take(0)
  {loop}
  log("{{total}} {{seed}} {{real}} {{kept}}")
  -1
"""

    def inputs(self):
        pick = self.random.choice
        for count in _COUNTS:
            items = [self.random.randrange(1000) for _ in range(pick([702, 702, 702, 90]))]
            items[pick([20, 40, 80])] = pick([-5, -(2**63), *_NUMBERS[-5:], 0])
            yield count, pick([1, 2, 3, 5, 40, -3, 2**40]), items, [(0.5, it) for it in range(5)]


def raising_all(listener=None):
    """While it lasts, the optimising tiers raise every loop that can be."""
    step = RaiseLoopsPass(eager=True)
    heard = SimpleNamespace(name=step.name, apply=lambda *given: step.apply(*given, listener))
    steps = dict.fromkeys(("release", "audit"), (heard if listener else step, SkipTurnsPass()))
    return patch.object(pipelines, "_parallel", lambda tier, _: steps.get(tier, ()))


def raised(text, language="ssp", tier="release", listener=None):
    """The program, compiled so. It is never cached."""
    with raising_all(listener):
        name = os.urandom(8).hex()
        return engine.load_source(text, language, tier, name=f"{name}.{language}")


def on_threads(count):
    """Lanes and this many threads are used, whatever they cost."""
    return patch.dict(os.environ, NEWEL_THREADS=str(count), NEWEL_DEBUG_PARALLEL="1")


def ending(function, arguments, threads=1):
    with on_threads(threads):
        outcome = engine.call(function, *arguments)
    return repr(outcome.value), outcome.output, outcome.trap and outcome.trap.message


def compare(seed):
    """Gives counts of what has happened. A difference is an `AssertionError`."""
    writer, counts = _Writer(seed), Counter()
    text = writer.program()
    parallel = raised(text, listener=lambda function, loop, status, _: counts.update([status])).f
    in_order = engine.load_source(text, "ssp", "dev").f
    for arguments in writer.inputs():
        expected = ending(in_order, arguments)
        counts["traps" if expected[2] else "finishes"] += 1
        for threads in (1, 3):
            found = ending(parallel, arguments, threads)
            assert found == expected, f"seed {seed}, {threads} threads, {arguments[:2]}:\n{text}"
    return counts


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    print(dict(sum(map(compare, range(first, first + count)), Counter())))
