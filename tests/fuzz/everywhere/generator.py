"""The scalar generator's programs, and also lists, copies, and loops that fill a vector."""

from dataclasses import replace

from .. import cases, model
from ..generator import Generator
from ..model import INT, LIST, Assign, Constant, For, If, compare, expression

LANGUAGES = ("harn", "ssp", "nyash", "hat")

_SIZES = {60: 20, 80: 20, 100: 8, 150: 2, 250: 0.5}
_FUEL = 1200


def generate(language, seed, count):
    return cases.generate(language, seed, count, _Wider, _SIZES)


class _Wider(Generator):
    def program(self, extra):
        return replace(super().program(extra), fuel=_FUEL, style=self.random.randint(1, 10**6))

    def weights(self, may_loop):
        weights = super().weights(may_loop) | {self.long_loop: 12 * (may_loop and not self.loops)}
        if self.language == "harn":
            return weights
        return weights | {self.lookup: 4, self.snapshot: 6, self.list_loop: 14 * may_loop}

    def lists(self):
        return [it for it in self.scope if it.type == LIST]

    def some_list(self):
        """A list, and the statements that make it if it is new."""
        if self.lists() and self.chance(0.8):
            return self.pick(*self.lists()), []
        count = self.pick(1, 2, 3, 5)
        items, let = self.let(self.op("list", *(self.atom() for _ in range(count)), type=LIST))
        self.numbers.append(count)
        if self.loops or self.chance(0.6):
            return items, [let]
        end = self.pick(self.count(), self.count(), self.turns())
        with self.nested("for"):
            counter = self.declare()
            body = (self.changed(items, "push", self.integer(1)),)
        return items, [let, For(counter.name, Constant(0), end, body)]

    def changed(self, items, how, *operands):
        return Assign(items.name, self.op(how, items, *operands, type=LIST))

    def change(self, items, index):
        """The value is an atom, since the languages differ in whether it precedes the index."""
        if self.chance(0.3):
            return self.changed(items, "push", self.atom())
        return self.changed(items, "put", index, self.atom())

    def near(self, value):
        return self.pick(*[value] * 4, self.op("+", value, 1), self.op("-", value, 1))

    def lookup(self):
        """An index under a guard that is just enough, or just not."""
        items, made = self.some_list()
        index, length = self.variable(), self.op("len", items)
        above = compare(">=", index, self.pick(0, 0, 0, -1, 1))
        guard = model.both(above, compare(self.pick("<", "<", "<="), index, self.near(length)))
        if self.chance(0.3):
            index, guard = self.op("%", index, length), above

        def use():
            if self.chance(0.5):
                return self.used(self.op("item", items, self.near(index)))
            return [self.change(items, self.near(index)), model.Log(items)]

        return [*made, If(guard, self.inner(use))]

    def snapshot(self):
        """A copy, and then a change to one of the two."""
        if self.assignable and self.chance(0.3):
            first, made = self.pick(*self.assignable), []
        else:
            first, made = self.some_list()
        second, let = self.let(first)
        one, other = self.pick((first, second), (second, first))
        if one.type == INT:
            change = Assign(one.name, self.integer(1))
        else:
            change = self.change(one, self.pick(0, 0, self.op("-", self.op("len", one), 1)))
        changes = [self.pick(change, If(self.condition(0), (change,)))]
        if self.chance(0.25):
            turn = f"x{next(self.names)}"
            changes = [For(turn, Constant(0), self.count(), (Assign(other.name, one), *changes))]
        return [*made, let, *changes, model.Log(first), model.Log(second)]

    def list_loop(self):
        """A loop at the edge of a list, which its body may change."""
        items, made = self.some_list()
        totals, lets = self.totals()
        start, end = self.pick(0, 0, 0, 1), self.near(self.op("len", items))
        end = self.pick(end, end, end, self.count())
        is_while = self.chance(0.3)
        with self.nested("while" if is_while else "for"):
            counter, first = self.let(start, False)
            item, read = self.let(
                self.op("item", self.pick(items, *self.lists()), self.near(counter))
            )
            body = [read, self.update(totals[0], item)]
            if self.chance(0.5):
                body += [*self.calculation(), self.change(items, self.near(counter))]
            body += self.loop_exit() if self.chance(0.2) else []
        if is_while:
            step = Assign(counter.name, self.op("+", counter, self.pick(1, 1, 2)))
            loop = [first, model.While(compare("<", counter, end), tuple(body), (step,))]
        else:
            loop = [For(counter.name, expression(start), end, tuple(body))]
        return [*made, *lets, *loop, model.Log(items), *self.used(totals[0])]

    def turns(self):
        """About as many as there are lanes, or twice that."""
        rest = self.op("%", self.variable(), self.pick(3, 9))
        return self.op("+", rest, self.pick(16, 17, 24, 33))

    def long_loop(self):
        """Each turn has a term that needs no other turn, so lanes and threads can take it."""
        end = self.turns()
        total, first = self.let(self.pick(0, 1, self.variable()), False)
        with self.nested("for"):
            self.assignable = []
            self.scope.remove(total)
            counter = self.declare()
            self.counts.append(self.op("%", counter, self.pick(3, 4)))
            mixed = self.op(self.pick("+", "-", "*"), counter, self.atom())
            if self.lists() and self.chance(0.6):
                items = self.pick(*self.lists())
                index = self.pick(counter, *[self.op("%", counter, self.op("len", items))] * 3)
                mixed = self.op("+", self.op("item", items, index), counter)
            body = [self.let(mixed)[1]]
            body += self.pick(
                self.branch, self.call if self.callees else list, self.range_loop, list, list
            )()
            term, let = self.let(self.integer(2))
            fold = self.pick(
                self.op("+", total, term),
                self.op("+", self.op("*", self.op("%", total, 101), 31), term),
                self.op(self.pick("min", "max"), total, term),
            )
            body += [
                let,
                Assign(total.name, fold),
                *(self.loop_exit() if self.chance(0.25) else ()),
            ]
        self.assignable.append(total)
        return [first, For(counter.name, Constant(0), end, tuple(body)), *self.used(total)]
