"""Random numbers, expressions and conditions over the variables in scope."""

import math

from . import model
from .model import BOOL, COMPARISONS, FLOAT, INT, Constant, Operation, compare, expression

FLOATS = (
    *(0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 2.0, 2.5, 100.0, -100.0, 127.0, 1e-9, 1e9, 1e18, 1e300),
    *(2.0**31, 2.0**53, 2.0**62, 2.0**63, -(2.0**63), math.inf, -math.inf, math.nan),
)

_BIT_OPERATIONS = ("band", "band", "bor", "bxor", "shl", "shr", "popcount")
_RARE = {
    "harn": ("abs", "neg", "min", "max"),
    "ssp": (
        *("abs", "neg", "min", "max", *_BIT_OPERATIONS, "wrapping_add", "wrapping_mul"),
        *("saturating_add", "saturating_sub", "saturating_mul"),
    ),
    "nyash": ("abs", "neg", "min", "max", "band", "bor", "bxor", "shl", "shrsi"),
    "hat": (
        *("abs", "neg", "min", "max", "band", "bor", "bxor", "shl", "shr", "shrsi"),
        *("divui", "remui", "minui", "maxui", "sext", "zext"),
    ),
    "mlir": (
        *("abs", "min", "max", *_BIT_OPERATIONS, "shrsi", "clz", "divui", "remui"),
        *("minui", "maxui", "sext", "zext", "extsi", "extui", "index"),
    ),
}
_UNARY = ("abs", "neg", "popcount", "clz")
_POLICIES = {"trap": 12, "deopt": 2, "handle": 2, "wrap": 1, "plain": 3}


class Expressions:
    def __init__(self, random, language, width):
        self.random = random
        self.language = language
        self.is_core = language == "mlir"
        self.width = width
        self.least, self.most = model.limits(width)
        self.scope = []
        self.numbers = []
        """Those used so far. Programs and inputs keep coming back to them."""

    def chance(self, share):
        return self.random.random() < share

    def pick(self, *options):
        return options[int(self.random.random() * len(options))]

    def weighted(self, weights):
        return self.random.choices(list(weights), list(weights.values()))[0]

    def clamped(self, number):
        return min(max(number, self.least), self.most)

    def edge(self):
        """A number at which something stops fitting."""
        power = 1 << self.pick(7, 8, 15, 16, 31, 31, 32, 32, 53, 62) % (self.width - 1)
        size = self.pick(math.isqrt(self.most), self.most // self.pick(2, 3, 5, 8), power)
        centre = self.pick(self.most, self.most, self.least, self.least, size, size, -size)
        return self.clamped(centre + self.pick(0, 0, 0, -1, 1, self.random.randint(-6, 6)))

    def number(self, edges=0.15):
        if self.numbers and self.chance(0.2):
            return self.clamped(self.pick(*self.numbers) + self.pick(-1, 0, 0, 1))
        small = self.pick(-1, 0, 1, 2, self.random.randint(-4, 9), self.random.randint(2, 100))
        self.numbers.append(self.edge() if self.chance(edges) else small)
        return self.numbers[-1]

    def stop(self):
        return "deopt" if self.is_core and self.chance(0.12) else "trap"

    def op(self, name, *operands, type=INT):
        operands = tuple(map(expression, operands))
        if not self.is_core:
            return Operation(name, operands, type)
        failure = self.pick(*[self.stop()] * 6, "handle", "handle" if name == "index" else "wrap")
        return Operation(name, operands, type, self.weighted(_POLICIES), failure)

    def wrapping(self, name, *operands):
        """Arithmetic that goes on after it has overflowed, where the language has any."""
        if self.language == "ssp":
            return self.op(
                {"+": "wrapping_add", "-": "wrapping_sub", "*": "wrapping_mul"}[name], *operands
            )
        return Operation(
            name, tuple(map(expression, operands)), overflow=self.pick("plain", "wrap")
        )

    def variable(self, type=INT):
        """By preference a recent one."""
        found = [it for it in self.scope if it.type == type]
        if not found:
            return Constant({INT: 1, FLOAT: 1.5, BOOL: True}[type])
        return self.pick(*found, *found[-2:])

    def pair(self):
        first = self.variable()
        return first, self.pick(
            *[it for it in self.scope if it.type == INT and it is not first] or [first]
        )

    def atom(self):
        return self.variable() if self.chance(0.6) else Constant(self.number())

    def integer(self, depth=2):
        if depth == 0 or self.chance(0.15):
            return self.variable()
        left = self.integer(depth - 1)
        right = self.integer(depth - 1) if self.chance(0.25) else self.atom()
        name = self.weighted({"+": 5, "-": 5, "*": 3, "/": 2, "%": 2, "rare": 5, "choice": 1})
        if name == "rare":
            return self.rare(left, right)
        if name == "choice":
            parts = self.condition(0), left, right
            is_select = self.is_core and self.chance(0.6)
            return Operation("select", parts) if is_select else model.Choice(*parts)
        if name in ("/", "%") and self.chance(0.6):
            return self.op(name, left, self.pick(-1, 2, 2, 3, 4, -2, -3, 7, 8, 10, self.edge()))
        return self.op(name, *((right, left) if self.chance(0.2) else (left, right)))

    def rare(self, left, right):
        name = self.pick(*_RARE[self.language])
        if name in _UNARY:
            return self.op(name, left)
        if name in ("sext", "zext"):
            width = self.width // self.pick(2, 4)
            return self.op(f"{name}_{width if self.is_core else max(width, 8)}", left)
        if name in ("extsi", "extui"):
            return self.op(name, self.condition(0))
        if name.startswith("sh") and self.chance(0.7):
            return self.op(
                name, left, self.pick(0, 1, 2, 3, *range(self.width - 2, self.width + 1))
            )
        if name in ("band", "bor") and self.chance(0.6):
            return self.op(name, left, self.pick(1, 3, 7, 6, 63, -2, -8, self.most, self.least))
        return self.op(name, left, right)

    def real(self, depth=2):
        if depth == 0 or self.chance(0.2):
            is_at_hand = any(it.type == FLOAT for it in self.scope) and self.chance(0.7)
            return (
                self.variable(FLOAT)
                if is_at_hand
                else self.op("to_float", self.variable(), type=FLOAT)
            )
        left, name = self.real(depth - 1), self.pick("+", "-", "*", "*", "/", "neg", "abs", "sqrt")
        right = self.pick(left, self.real(0), *[self.pick(*FLOATS)] * 2)
        return self.op(name, *([left] if name.isalpha() else [left, right]), type=FLOAT)

    def float_test(self, left, right):
        if self.is_core and self.chance(0.4):
            predicate = self.pick("ult", "ule", "ugt", "uge", "ueq", "one", "uno")
            return compare(f"cmpf_{predicate}", left, right)
        return compare(self.pick(*COMPARISONS), left, right)

    def condition(self, depth=1):
        if depth and self.chance(0.3):
            parts = self.condition(depth - 1), self.condition(depth - 1)
            if self.is_core and self.chance(0.6):
                return Operation(self.pick("band", "bor", "band", "bor", "bxor"), parts, BOOL)
            return self.pick(model.both(*parts), model.either(*parts), model.negated(parts[0]))
        types = {it.type for it in self.scope}
        if FLOAT in types and self.chance(0.25):
            return self.float_test(self.real(1), self.pick(self.real(0), *FLOATS))
        if BOOL in types and self.chance(0.3):
            return self.variable(BOOL)
        if depth and self.chance(0.05):
            return compare(self.pick("==", "!="), self.condition(0), self.condition(0))
        left, right = self.pair()
        left = self.integer(1) if self.chance(0.25) else left
        right = self.number(edges=0.25) if self.chance(0.55) else right
        if self.is_core and self.chance(0.2):
            return compare(f"cmpi_{self.pick('ult', 'ule', 'ugt', 'uge')}", left, right)
        return compare(self.pick(*COMPARISONS), left, right)
