"""Random statements, in the shapes that each stage of the prover is made for."""

import itertools
from contextlib import contextmanager

from . import model
from .expressions import FLOATS, Expressions
from .model import FLOAT, INT, Assign, Constant, If, Probe, Variable, compare, expression


class Shapes(Expressions):
    """Each shape gives a list of statements, and leaves its variables in scope."""

    def __init__(self, *settings):
        super().__init__(*settings)
        self.callees = []
        self.names = itertools.count()

    def begin(self, variables, counts, results):
        """Start on a function. `counts` are the variables that are likely to be small."""
        self.scope, self.counts, self.results = list(variables), list(counts), results
        self.assignable, self.loops = [], []

    @contextmanager
    def nested(self, *loop):
        before = self.scope[:], self.counts[:], self.assignable[:], self.loops
        self.loops = [*self.loops, *loop]
        yield
        self.scope, self.counts, self.assignable, self.loops = before

    def declare(self, type=INT):
        self.scope.append(Variable(f"x{next(self.names)}", type))
        return self.scope[-1]

    def let(self, value, assignable=True):
        value = expression(value)
        variable = self.declare(value.type)
        self.assignable += [variable] if assignable and value.type == INT else []
        return variable, model.Let((variable.name,), value)

    def statements(self, count):
        weights = self.weights(len(self.loops) < 2 and (not self.loops or self.chance(0.4)))
        return [it for _ in range(count) for it in self.weighted(weights)()]

    def weights(self, may_loop):
        loops = {
            **{self.counted_loop: 9, self.range_loop: 5, self.meeting_loop: 2},
            **{self.shrinking_loop: 2, self.product_loop: 2, self.open_loop: 4},
        }
        return {
            **{self.calculation: 5, self.branch: 5, self.related: 5, self.bits: 3, self.flag: 2},
            **{self.conversion: 3, self.division: 3, self.call: 7 * bool(self.callees)},
            **(loops if may_loop else {}),
        }

    def leave(self):
        return model.Return(tuple(self.atom() for _ in range(self.results)))

    def used(self, value):
        """Show a value, so that a wrong one is seen."""
        if self.language != "harn" and self.chance(0.6):
            return [model.Log(value)]
        if self.assignable and self.chance(0.3):
            return [Assign(self.pick(*self.assignable).name, value)]
        return [self.let(value)[1]]

    def claim(self, condition):
        if self.is_core and self.chance(0.6):
            return [
                model.Require(
                    self.pick("claim", "claim", "fail", "fail", "pre", "post"),
                    condition,
                    self.stop(),
                )
            ]
        if self.language != "harn" and self.chance(0.5):
            return [model.Log(condition)]
        if self.chance(0.5):
            return [If(model.negated(condition), (self.leave(),))]
        return self.used(self.op("/", 1, model.Choice(condition, Constant(1), Constant(0))))

    def probe(self, subject=None, other=None):
        if other is None and self.chance(0.45):
            return self.used(Probe(subject or self.variable(), type=INT))
        return self.claim(Probe(subject or self.variable(), other))

    def indexed(self, index, length):
        if self.is_core:
            return self.used(self.op("index", index, length))
        return self.claim(model.both(compare(">=", index, 0), compare("<", index, length)))

    def inner(self, make):
        with self.nested():
            return tuple(make())

    def calculation(self):
        variable, let = self.let(self.integer())
        return [let, *self.probe(variable)]

    def branch(self):
        condition = self.condition()
        tested = [it for it in model.walk(condition) if isinstance(it, Variable) and it.type == INT]
        subject = self.pick(*tested) if tested else None

        def side():
            if self.assignable and self.chance(0.5):
                return [Assign(self.pick(*self.assignable).name, self.integer(1))]
            return self.probe(subject) if self.chance(0.8) else self.statements(1)

        if self.chance(0.3):
            return [If(condition, (self.leave(),)), *self.probe(subject)]
        return [If(condition, self.inner(side), self.inner(side) if self.chance(0.4) else ())]

    def flag(self):
        """A condition that is kept in a variable, and tested later."""
        flags = [it for it in self.scope if it.type == model.BOOL and it.name[0] == "x"]
        if flags:
            return [Assign(self.pick(*flags).name, self.condition(0))]
        flag, let = self.let(self.condition())
        return [let, *self.statements(self.pick(0, 1)), If(flag, self.inner(self.probe))]

    def related(self):
        """What follows from an order between two values, and what nearly does."""
        low, high = self.pair()
        condition = compare(self.pick("<", "<", "<=", "!=", "=="), low, high)
        if self.chance(0.25):
            # The second order may sharpen the first, or contradict it.
            parts = condition, compare(self.pick(*model.COMPARISONS), low, high)
            condition = (
                model.Operation("band", parts, model.BOOL) if self.is_core else model.both(*parts)
            )
        elif self.chance(0.7):
            condition = model.both(
                compare(self.pick(">=", ">"), low, self.pick(0, 0, -1)), condition
            )
        gap, moved = self.op("-", high, low), self.op(self.pick("+", "-"), low, self.pick(0, 1, 2))
        make = self.pick(
            lambda: self.used(self.op(self.pick("/", "%"), self.atom(), gap)),
            lambda: self.indexed(self.pick(low, moved, gap), high),
            lambda: self.probe(moved, high),
            lambda: self.probe(self.op("+", low, self.op("/", gap, 2)), self.pick(low, high)),
            lambda: self.probe(self.op(self.pick("/", "%", "min", "max"), low, high), high),
            lambda: self.used(self.op("-", gap, self.pick(1, 2, self.most))),
        )
        return [If(condition, self.inner(make))]

    def bits(self):
        scale = self.pick(2, 2, 4, 6, 8)
        value = self.op("*", self.variable(), scale)
        if self.language != "harn" and self.chance(0.5):
            value = self.op(self.pick("shl", "band", "bor"), self.variable(), self.pick(1, 2, 3, 6))
        value = self.op(self.pick("+", "-"), value, self.pick(0, 1, 1, 2, 3, 4))
        if self.chance(0.5):
            return self.used(self.op("/", self.atom(), value))
        remainder = self.op("%", value, self.pick(2, 4, 8))
        return self.pick(
            lambda: self.probe(remainder), lambda: self.claim(compare("!=", value, self.number()))
        )()

    def division(self):
        """Signs, and the one quotient that does not fit."""
        a, b = self.pair()
        if self.chance(0.5):
            self.numbers += [self.least, -1] * 3
            a = self.pick(a, a, self.op("min", a, self.least + self.pick(0, 1)))
            test = compare(self.pick("!=", "<", ">"), b, self.pick(0, 0, -1))
            return [If(test, self.inner(lambda: self.used(self.op(self.pick("/", "%"), a, b))))]
        by = self.pick(2, 3, 4, -2, -3)
        quotient = self.op("/", a, by)
        if self.chance(0.3):
            return self.probe(self.op("%", a, by))
        return self.probe(self.pick(self.op("*", quotient, by), quotient), a)

    def conversion(self):
        """A float that is bounded, or nearly, and what is then made of it."""
        whole = self.op("to_float", self.variable(), type=FLOAT)
        # Zero by zero is the shortest way to a NaN.
        ratio = self.op("/", self.pick(whole, self.real(0)), whole, type=FLOAT)
        real, let = self.let(self.pick(ratio, self.real(0), self.real(), self.real()))
        size = self.pick(1.0, 100.0, 1e9, 2.0 ** (self.width - 1), 2.0 ** (self.width - 1))

        def convert():
            if self.chance(0.3):
                return self.claim(self.float_test(real, self.pick(size, -size, real, 0.0)))
            scaled = self.pick(real, real, self.op("*", real, self.pick(*FLOATS), type=FLOAT))
            rounded, let = self.let(self.op(self.pick("floor", "ceil"), scaled))
            return [let, *self.probe(rounded)]

        above = compare(self.pick(">", ">="), real, -size)
        inside = model.both(above, compare(self.pick("<", "<="), real, size))
        outside = compare("<", real, -size), compare(">=", real, size)
        if self.chance(0.35):
            # This lets NaN through, where comparisons are IEEE's.
            return [let, *(If(it, (self.leave(),)) for it in outside), *convert()]
        test = self.pick(inside, inside, self.float_test(real, self.pick(*FLOATS)), Constant(True))
        return [let, If(test, self.inner(convert))]

    def arguments(self, callee):
        """Near what the callee's contract allows."""
        found = []
        for parameter, (low, high) in callee.domains:
            if parameter.type != INT:
                found.append(self.real(1) if parameter.type == FLOAT else self.condition(0))
                continue
            near = [self.clamped(it + self.pick(0, 0, 0, 0, -1, 1)) for it in (low, high)]
            clamped = self.op("min", self.op("max", self.variable(), near[0]), near[1])
            options = (
                clamped,
                clamped,
                self.count(),
                self.integer(1),
                Constant(self.pick(low, high)),
            )
            found.append(self.pick(*options))
        return tuple(found)

    def call(self):
        callee = self.pick(*self.callees)
        catches = {"mlir": 0.1, "nyash": 0.3}.get(self.language)
        call = model.Call(
            callee.name, self.arguments(callee), bool(catches and self.chance(catches))
        )
        given = [it for it in call.arguments if it.type == INT]
        results = [self.declare() for _ in range(callee.results)]
        other = self.pick(None, None, *given[:1], *results[1:])
        return [model.Let(tuple(it.name for it in results), call), *self.probe(results[0], other)]

    def count(self):
        """A number of turns."""
        if self.counts and self.chance(0.75):
            return self.pick(*self.counts)
        if self.chance(0.5):
            return self.op(self.pick("%", "min"), self.variable(), self.random.randint(2, 7))
        return Constant(self.pick(0, 1, 2, 3, 3, 4, 5, 6))

    def span(self):
        """Two ends of a loop, and a stride that takes few turns between them."""
        kind = self.weighted({"count": 8, "variables": 2, "edge": 2, "huge": 2})
        if kind == "count":
            return (
                self.pick(0, 0, 0, 0, 1, -2, self.count()),
                self.count(),
                self.pick(1, 1, 1, 2, 3),
            )
        if kind == "variables":
            low, high = self.pair()
            return low, self.pick(high, self.op("+", low, self.count())), self.pick(1, 1, 2)
        if kind == "edge":
            low = self.pick(self.least, self.most - self.random.randint(0, 6), self.edge())
            high = self.clamped(low + self.random.randint(0, 6))
            self.numbers += low, high
            return low, self.pick(high, self.op("min", self.variable(), high)), self.pick(1, 1, 2)
        stride = self.clamped(self.most // self.pick(1, 2, 3, 5) + self.pick(-1, 0, 1))
        high = self.pick(self.most, self.most - stride, self.most - stride + 1, self.variable())
        return self.pick(0, 1, self.least, self.variable()), high, stride

    def totals(self):
        starts = [
            self.pick(0, 0, 1, self.number(edges=0.4), self.variable())
            for _ in range(self.pick(1, 1, 2))
        ]
        return zip(*map(self.let, starts), strict=True)

    def update(self, total, counter):
        term = self.pick(
            1, self.number(), self.number(edges=0.5), counter, self.variable(), self.integer(1)
        )
        value = self.pick(
            *[self.op("+", total, term)] * 4,
            *[self.op("-", total, term)] * 2,
            self.op("+", total, self.op("*", counter, self.atom())),
            self.op("+", self.op("*", total, self.pick(2, 3, 10, -2, self.edge())), term),
            self.op(self.pick("max", "min", "%"), self.op("+", total, term), self.atom()),
            self.variable(),
        )
        assign = Assign(total.name, value)
        return If(self.condition(0), (assign,)) if self.chance(0.2) else assign

    def loop_exit(self):
        words = {"mlir": ["break", "continue"], "ssp": []}.get(self.language, ["break"])
        words += ["continue"] * (words == ["break"] and self.loops[-1] == "for")
        return [If(self.condition(0), (self.pick(self.leave(), *map(model.Jump, words * 2)),))]

    def loop_body(self, kind, counter, totals, limit):
        def shifted():
            return self.pick(counter, self.op(self.pick("+", "-", "*"), counter, self.atom()))

        extras = {
            lambda: self.probe(counter, self.pick(None, limit, totals[0])): 3,
            lambda: self.probe(totals[0]): 1,
            lambda: self.indexed(shifted(), self.pick(limit, self.variable())): 3,
            lambda: self.used(self.op(self.pick("/", "%"), self.atom(), shifted())): 2,
            lambda: self.used(shifted()): 1,
            lambda: self.claim(compare(self.pick("<", "<=", ">", ">="), shifted(), self.atom())): 1,
            self.loop_exit: 2,
            self.flag: 1,
            lambda: self.statements(1): 3,
        }
        with self.nested(kind):
            self.counts.append(counter)
            updates = [self.update(it, counter) for it in totals]
            more = [it for _ in range(self.pick(0, 1, 1, 1, 2)) for it in self.weighted(extras)()]
            return tuple(self.pick(updates + more, more + updates))

    def counted_loop(self):
        start, limit, stride = self.span()
        sign, relation = "+", self.pick("<", "<", "<", "<=", "<=", "!=" if stride == 1 else "<")
        if self.chance(0.35):
            start, limit, sign, relation = limit, start, "-", relation.replace("<", ">")
        if self.chance(0.1):
            stride = self.pick(self.count(), self.op("max", self.variable(), 1))
        totals, lets = self.totals()
        counter, let = self.let(start, assignable=self.chance(0.1))
        limit, step = expression(limit), Assign(counter.name, self.op(sign, counter, stride))
        body = self.loop_body("while", counter, totals, limit)
        parts = ((step, *body), ()) if self.chance(0.2) else (body, (step,))
        shortcut = self.condition(0) if self.is_core and self.chance(0.12) else None
        test = compare(relation, counter, limit)
        test = model.both(test, self.condition(0)) if self.chance(0.12) else test
        loop = model.While(test, *parts, shortcut)
        subject, other = self.pick(
            *[(totals[0], None)] * 3, (counter, None), (counter, limit), (totals[-1], counter)
        )
        return [*lets, let, loop, *self.probe(subject, other)]

    def range_loop(self):
        start, end, stride = self.span()
        step = None
        if self.language == "ssp" and (stride != 1 or self.chance(0.3)):
            start, end, step = self.pick(
                (start, end, stride), (end, start, -stride), (start, end, self.variable())
            )
            step = expression(step)
        elif stride > 3:
            start, end = 0, self.count()
        start, end = expression(start), expression(end)
        totals, lets = self.totals()
        with self.nested():
            counter = self.declare()
            body = self.loop_body("for", counter, totals, end)
        loop = model.For(
            counter.name, start, end, body, step, self.language == "harn" and self.chance(0.4)
        )
        return [*lets, loop, *self.probe(totals[0], self.pick(None, None, end, *totals[1:]))]

    def open_loop(self):
        """Checks that depend on what comes into a loop, and so can only be hoisted."""
        outer, start, end = self.pair(), expression(self.pick(0, 0, 1, -2)), self.count()
        falls = self.chance(0.3)
        total, first = self.let(self.pick(0, outer[0]))
        counter, second = self.let(end if falls else start, False)
        make = self.wrapping if self.chance(0.4) else self.op
        term = make(self.pick("+", "-", "*"), *self.pick((counter, outer[0]), (outer[0], counter)))
        with self.nested("while"):
            body = self.pick(
                lambda: [
                    Assign(total.name, self.op(self.pick("+", "-"), total, self.pick(term, *outer)))
                ],
                lambda: [Assign(total.name, self.op(self.pick("/", "%"), outer[1], term))],
                lambda: [
                    Assign(
                        total.name,
                        self.op("+", total, self.op(self.pick("/", "%"), term, outer[1])),
                    )
                ],
                lambda: [
                    Assign(total.name, term),
                    *self.indexed(self.pick(term, counter), outer[1]),
                ],
                lambda: self.claim(
                    compare(self.pick("<", "<=", ">", ">="), term, self.pick(outer[1], 0))
                ),
                lambda: self.indexed(counter, term),
            )()
        step = Assign(counter.name, self.op("-" if falls else "+", counter, self.pick(1, 1, 2)))
        relation = (">" if falls else "<") + self.pick("", "=")
        loop = model.While(
            compare(relation, counter, start if falls else end), tuple(body), (step,)
        )
        # Inputs at which the last turn, or the one after it, overflows.
        self.numbers += [
            it
            for turns in (2, 3, 4)
            for it in (self.most // turns, self.most - turns, self.least + turns)
        ]
        return [first, second, loop, *self.used(total)]

    def meeting_loop(self):
        """Two ends that close in on each other, by steps or by halves."""
        start, end, _ = self.span()
        (low, first), (high, second) = self.let(start, False), self.let(end, False)
        with self.nested("while"):
            if self.chance(0.5):
                half = self.op("+", low, self.op("/", self.op("-", high, low), 2))
                middle, let = self.let(
                    self.pick(half, self.op("/", self.op("+", low, high), 2)), False
                )
                raised = Assign(low.name, self.op("+", middle, 1))
                lowered = Assign(high.name, self.pick(middle, self.op("-", middle, 1)))
                body = [let, *self.indexed(middle, expression(end))]
                body.append(If(compare("<", middle, self.atom()), (raised,), (lowered,)))
            else:
                raised = Assign(low.name, self.op("+", low, self.pick(1, 1, 2)))
                lowered = Assign(high.name, self.op("-", high, 1))
                body = self.probe(low, self.pick(high, expression(end)))
                body += self.pick([raised, lowered], [If(self.condition(0), (raised,), (lowered,))])
        loop = model.While(compare(self.pick("<", "<", "<="), low, high), tuple(body))
        return [first, second, loop, *self.probe(low, self.pick(high, expression(end)))]

    def shrinking_loop(self):
        """Euclid's algorithm, or the digits of a number."""
        (a, first), (b, second) = [self.let(it, False) for it in self.pair()]
        with self.nested("while"):
            if self.chance(0.5):
                rest, let = self.let(self.op("%", a, b))
                body = let, Assign(a.name, b), Assign(b.name, rest)
            else:
                base = self.pick(2, 10, 100, -7, 1 << self.width // 4)
                digit = self.pick(Constant(1), self.op("%", b, base))
                body = Assign(a.name, self.op("+", a, digit)), Assign(b.name, self.op("/", b, base))
        loop = model.While(compare(self.pick("!=", ">"), b, 0), body)
        return [first, second, loop, *self.probe(self.pick(a, b))]

    def product_loop(self):
        """A loop that only computes, with products on either side of 32 bits."""
        turns, squares = self.random.randint(3, 5), self.chance(0.4)
        size = self.clamped(self.pick(1, -1) * (46341 if squares else 2**31 // (turns - 1)))
        near = self.op(
            "+", self.op("%", self.variable(), 3), self.clamped(size + self.pick(0, 0, -3, 3))
        )
        (factor, first), (total, second) = self.let(near, False), self.let(0)
        counter = Variable(f"x{next(self.names)}")
        product = self.op("*", factor, self.op("-", factor, counter) if squares else counter)
        body = (Assign(total.name, self.pick(self.op("+", total, product), product)),)
        loop = model.For(counter.name, Constant(0), Constant(turns), body)
        return [first, second, loop, *self.used(total)]
