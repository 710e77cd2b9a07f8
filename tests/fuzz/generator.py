"""Random functions with their contracts, whole programs, and inputs for them."""

import math
from typing import NamedTuple

from . import model
from .expressions import FLOATS
from .model import BOOL, FLOAT, INT, Probe, Require, Variable, compare
from .shapes import Shapes

_FEW = 9
"""A domain within this of zero gives few turns of a loop."""


class Signature(NamedTuple):
    name: str
    domains: list
    """Each parameter, with the least and greatest value that it is meant to have."""
    results: int


class Generator(Shapes):
    def __init__(self, random, language):
        width = random.choice((64, 64, 64, 32, 16, 8, 8)) if language in ("mlir", "hat") else 64
        super().__init__(random, language, width)
        self._has_contracts = language in ("mlir", "ssp")
        self._edges = [self.edge() for _ in range(8)]

    def program(self, extra):
        """`extra` is how many more shapes than usual the entry function has."""
        functions = [self.open_function(extra)] if self.chance(0.06) else self.functions(extra)
        depth_limit = self.pick(2, 3, 5) if self.is_core and self.chance(0.15) else None
        program = model.Program(self.language, tuple(functions), self.width, depth_limit)
        return model.rebuilt(program)

    def open_function(self, extra):
        """Nothing is known of its parameters, so the checks in its loop are left to hoist."""
        turns, *free = [Variable(f"p{index}") for index in range(3)]
        domains = [(turns, (-1, 5)), *((it, (self.least, self.most)) for it in free)]
        self._entry = Signature(model.ENTRY, domains, 1)
        self.begin(free, [turns], 1)
        body = (*self.open_loop(), *self.statements(extra))
        parameters = tuple(model.Parameter(it.name) for it, _ in domains)
        return model.Function(model.ENTRY, parameters, (), body, model.Return((self.variable(),)))

    def functions(self, extra):
        functions = []
        for index in range(self.pick(0, 0, 1, 1, 1, 1, 2)):
            recurs = self.chance(0.4)
            first = self.signature(f"f{index}", recurs)
            group = [first, first._replace(name=f"g{index}")][: 1 + (recurs and self.chance(0.4))]
            for signature, partner in zip(group, reversed(group), strict=True):
                functions.append(self.function(signature, 1, partner if recurs else None))
            self.callees += group
        self._entry = self.signature(model.ENTRY, recurs=False)
        size = self.pick(0, 0, 1, 2) if functions else self.pick(1, 1, 2, 3)
        functions.append(self.function(self._entry, size + extra))
        return functions

    def domain(self):
        reach, edge = self.random.randint(1, _FEW), self.edge()
        low, high = sorted(
            self.pick(
                *[(self.pick(0, 0, 1, -1, -reach), reach)] * 5,
                *[(self.least, self.most)] * 3,
                (self.pick(0, 1, -1), self.most),
                (self.pick(0, 1, self.clamped(-edge)), edge),
                (edge, self.clamped(edge + self.pick(reach, -reach))),
                (self.pick(0, -100), 100),
            )
        )
        self.numbers += low, high
        return low, high

    def within(self, variable, low, high):
        tests = []
        if low > self.least:
            tests.append(self.pick(compare(">=", variable, low), compare(">", variable, low - 1)))
        if high < self.most:
            tests.append(self.pick(compare("<=", variable, high), compare("<", variable, high + 1)))
        return model.both(*tests) if tests[1:] else tests[0] if tests else None

    def signature(self, name, recurs):
        others = self.pick(0, 1, 1) + (name == model.ENTRY)
        types = [INT, *(self.weighted({INT: 8, FLOAT: 1.5, BOOL: 0.5}) for _ in range(others))]
        domains = [(Variable(f"p{index}", it), self.domain()) for index, it in enumerate(types)]
        if recurs:
            domains[0] = domains[0][0], (self.pick(0, 0, -2), self.random.randint(2, 6))
        return Signature(name, domains, 2 if self._has_contracts and self.chance(0.2) else 1)

    def function(self, signature, size, recurs_into=None):
        name, domains, results = signature
        # An unbounded parameter is mostly given small values too.
        counts = [
            it
            for it, (low, high) in domains
            if it.type == INT and (-_FEW <= low <= high <= _FEW or (low <= 1 and high == self.most))
        ]
        self.begin([it for it, _ in domains], counts, results)

        parameters, pre, body = self.contract(domains)
        body += self.recursion(recurs_into) if recurs_into else self.statements(size)
        if (
            name == model.ENTRY
            and self.callees
            and not any(isinstance(it, model.Call) for it in model.walk(tuple(body)))
        ):
            body += self.call()
        last = [it for it in self.scope if it.type == INT][-1]
        values = [self.pick(last, last, self.integer(1)), self.variable()][:results]
        post = []
        if self._has_contracts and self.chance(0.5):
            other = self.pick(None, None, domains[0][0], *[Variable("r1")] * (results - 1))
            post.append(Require("post", Probe(Variable("r0"), other), self.stop()))

        return model.Function(
            name, parameters, pre, tuple(body), model.Return(tuple(values)), tuple(post)
        )

    def contract(self, domains):
        """Parameters, `pre` clauses, and the early returns that stand for some of those."""
        tests = [(it, self.within(it, *domain)) for it, domain in domains if it.type == INT]
        if len(tests) > 1 and self.chance(0.3):
            a, b = self.pair()
            a = self.op("+", a, self.pick(1, b)) if self.chance(0.2) else a
            tests.append((None, compare(self.pick("<", "<=", "<=", "!="), a, b)))
        for real in [it for it, _ in domains if it.type == FLOAT and self.chance(0.4)]:
            tests.append(
                (real, compare("<", self.op("abs", real, type=FLOAT), self.pick(*FLOATS[8:])))
            )
        wheres, pre, guards = {}, [], []
        for variable, test in tests:
            if test is None or self.chance(0.08):
                continue
            if self.language == "harn" or self.chance(0.2):
                guards.append(model.If(model.negated(test), (self.leave(),)))
            elif variable and self.chance(0.5):
                wheres[variable] = Require("where", test, self.stop())
            else:
                pre.append(Require("pre", test, self.stop()))
        parameters = [model.Parameter(it.name, it.type, wheres.get(it)) for it, _ in domains]
        return tuple(parameters), tuple(pre), guards

    def recursion(self, signature):
        first, *others = [it for it, _ in signature.domains]
        base = model.If(
            compare(self.pick("<=", "<=", "<", "=="), first, self.pick(0, 0, 1)), (self.leave(),)
        )
        smaller = self.pick(
            *[self.op("-", first, 1)] * 3, self.op("-", first, 2), self.op("/", first, 2)
        )
        rest = [self.pick(it, self.integer(1)) if it.type == INT else it for it in others]
        call = model.Call(signature.name, (smaller, *rest))
        if signature.results == 1 and self.chance(0.5 if self.language == "harn" else 0.15):
            return [base, model.If(compare(">", first, self.pick(0, 1)), (model.Return((call,)),))]
        inner = [self.declare() for _ in range(signature.results)]
        checks = self.probe(inner[0], self.pick(None, first)) if self.chance(0.4) else []
        _, let = self.let(self.op(self.pick("+", "+", "-", "*", "max"), inner[0], self.atom()))
        return [base, model.Let(tuple(it.name for it in inner), call), *checks, let]

    def inputs(self):
        """Arguments for the entry function, at the ends of their domains and of the constants."""
        found = []
        for parameter, (low, high) in self._entry.domains:
            if parameter.type == BOOL:
                found.append(self.chance(0.5))
            elif parameter.type == FLOAT:
                real = self.pick(
                    *FLOATS, *[math.nan] * 3, 2.0 ** (self.width - 1), self.random.uniform(-9, 9)
                )
                found.append(
                    self.pick(real, real, math.nextafter(real, self.pick(-math.inf, math.inf)))
                )
            else:
                found.append(self.argument(low, high, [it for it in found if type(it) is int]))
        return tuple(found)

    def argument(self, low, high, earlier):
        if self.chance(0.04):
            return self.clamped(self.pick(low - 1, high + 1, self.edge()))
        near = self.pick(*self.numbers, *earlier * 4) + self.pick(-1, 0, 0, 1)
        small = self.random.randint(-3, _FEW - 2)
        number = self.pick(
            low,
            high,
            low + 1,
            high - 1,
            near,
            near,
            small,
            small,
            small,
            small,
            -1,
            0,
            self.pick(*self._edges),
        )
        return (
            number
            if low <= number <= high
            else self.pick(low, high, self.random.randint(low, high))
        )
