"""Random loops in which each turn waits for a remainder or a choice of the turn before.

`python -m tests.fuzz.carried_values FIRST COUNT` compares that many seeds of each family.
"""

from .loop_nests import Writer, main

_MOST = 2**63 - 1
_MODULI = (65537, 2**17 - 1, 2**31 - 1, 998244353, 1000000007, 2**32 - 1, 2**40 + 15, 2**61 - 1)


class Remainders(Writer):
    """Dividends whose ranges end on either side of where a cheaper form stops being right."""

    language = "ssp"

    def program(self):
        modulus = self.pick(_MODULI)
        two_digits = modulus + self.pick([0, 1]) << modulus.bit_length()
        edges = 2 * modulus, two_digits, 2**64 // (-(2**64) % modulus)
        self.modulus, self.end = modulus, min(self.pick(edges) + self.pick([-1, 0, 1, 2]), _MOST)
        step = self.pick(["h + x % 1000", "h * 31 + x % 7", "h * 48271", "h * h", "h - x % 3"])
        return f"""fn f(start: Int, xs: List[Int]) -> Int ! log, div
= do
  var h = start.abs % {modulus}
  for x in xs
    if x >= 0 and x < {self.end} then log("{{x % {modulus}}}")
    h := ({step}) % {modulus}
  h
"""

    def inputs(self):
        last_multiple = self.end - self.end % self.modulus
        for middle in (0, self.modulus, 2 * self.modulus, last_multiple, self.end, self.end // 2):
            near = [min(middle + it, _MOST) for it in range(-3, 4)]
            yield self.pick([0, 1, self.modulus - 1, self.random.randrange(_MOST)]), near


class Choices(Writer):
    """Nested `min` and `max`, with sums that overflow only on the side that is not chosen."""

    language = "ssp"

    def program(self):
        choose, other = self.pick([("min", "min"), ("max", "max")] * 3 + [("min", "max")])
        late, added = self.pick(["out[j - 1]", "best"]), self.pick(["1", "a", "xs[j]", "j"])

        def either(name, *operands):
            return f"{name}({', '.join(self.random.sample(operands, 2))})"

        inner = either(other, late, self.pick(["out[j]", "xs[j]", "a"]))
        inner = self.pick([inner, inner, either(choose, inner, "xs[j - 1]")])
        shapes = ["{}", "{} + {}", "{} + {}", "{1} + {0}", "{} - {}", "{1} - {0}"]
        value = either(choose, self.pick(shapes).format(inner, added), self.sum(["xs[j]", "j"]))
        return f"""fn f(a: Int, xs: List[Int]) -> List[Int] ! log
= do
  var out = xs
  var best = a
  for j in 1..xs.len
    item = {value}
    out[j] := item
    best := item
  log("{{best}}")
  out
"""

    def inputs(self):
        for _ in range(40):
            edges = self.pick([[_MOST], [_MOST - 1, _MOST], [-_MOST - 1], [-_MOST, _MOST], [0]])
            numbers = [*edges, *range(-3, 4)]
            yield self.pick(numbers), self.random.choices(numbers, k=self.pick([2, 3, 6]))


FAMILIES = (Remainders, Choices)

if __name__ == "__main__":
    main(FAMILIES)
