import random

import pytest
from xdsl.dialects import arith, func, scf
from xdsl.dialects.builtin import ModuleOp, f64, i1, i64
from xdsl.ir import Block, Region

from newel import engine
from newel.dialects.attributes import place_of
from newel.dialects.functions import new_function
from newel.frontends.ssa import SsaBuilder, UndefinedVariable
from newel.passes.verify import verify
from newel.support.source import Source, Span


def start(*inputs, name="f"):
    function = new_function(name, inputs, [i64], public=True)
    return function, SsaBuilder(function.body), *function.args


def finish(function, builder, result):
    builder.add(func.ReturnOp, [result])
    builder.finish()
    verify(ModuleOp([function]))
    return [[it.name_hint for it in block.args] for block in function.body.blocks][1:]


def when(builder, condition, body):
    inside, done = builder.label(), builder.label()
    builder.fork(condition, inside, done)
    builder.enter(inside)
    body()
    builder.jump(done)
    builder.enter(done)


def test_only_a_variable_that_differs_gets_an_argument():
    function, builder, flag, x = start(i1, i64)
    builder.write("kept", x, "kept")
    builder.write("changed", x, "changed")
    when(builder, flag, lambda: builder.write("changed", builder.constant(1)))
    total = builder.value(arith.AddiOp, [builder.read("kept"), builder.read("changed")])
    assert finish(function, builder, total) == [[], ["changed"]]
    assert total.owner.operands[0] is x


def test_a_loop_that_only_reads_gets_no_argument():
    function, builder, flag, x = start(i1, i64)
    builder.write("x", x)
    builder.write("flag", flag)
    header, done = builder.start_loop(), builder.label()
    builder.fork(builder.read("flag"), header, done)
    builder.enter(done)
    assert finish(function, builder, builder.read("x")) == [[], []]


def test_a_variable_may_be_reused_with_another_type():
    function, builder, flag, x = start(i1, i64)
    builder.write("x", x, "x")
    when(builder, flag, lambda: builder.write("x", builder.constant(1)))
    when(builder, flag, lambda: None)
    result = builder.read("x")
    builder.write("x", builder.constant(1.5, f64))
    assert finish(function, builder, result) == [[], ["x"], [], []]


def test_a_variable_that_some_path_has_not_written():
    _, builder, flag = start(i1)
    with pytest.raises(UndefinedVariable):
        builder.read("x")
    when(builder, flag, lambda: builder.write("x", builder.constant(1)))
    builder.read("x")
    with pytest.raises(UndefinedVariable):
        builder.finish()


def test_nothing_follows_the_end_of_a_block():
    _, builder, flag, x = start(i1, i64)
    builder.add(func.ReturnOp, [x])
    after = builder.label()
    builder.jump(after)
    builder.fork(flag, after, after)
    assert not builder.enter(after) and not builder.is_open


def test_ops_get_their_place():
    _, builder = start()
    value = builder.at(Span(Source("a", "one\ntwo"), 5, 6)).constant(1)
    assert place_of(value.owner) == ("a", 2, 2)


def test_a_nested_region_reads_but_cannot_assign_outer_variables():
    _, builder, x = start(i64)
    builder.write("x", x)
    with builder.nested(Region(Block())) as middle, middle.nested(Region(Block())) as inner:
        inner.write("own", inner.read("x"))
        assert inner.read("own") is x
        with pytest.raises(ValueError, match="cannot assign"):
            inner.write("x", x)
    with pytest.raises(UndefinedVariable):
        builder.read("own")


def test_a_long_chain_of_joins_needs_no_recursion():
    function, builder, flag, x = start(i1, i64)
    builder.write("x", x)
    for _ in range(1500):
        when(builder, flag, lambda: None)
    assert not any(finish(function, builder, builder.read("x")))


VARIABLES = "abcd"


class RandomFunction:
    """Builds a random function twice, statement by statement: as IR, and as Python's text."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.function, self.builder, *values = start(*[i64] * 4, name=f"f{seed}")
        self.lines, self.loops = ["def f(a, b, c, d):"], []
        for name, value in zip(VARIABLES, values, strict=True):
            self.builder.write(name, value, name)
        self.block(1)
        if self.builder.is_open:
            self.leave(1)
        self.builder.finish()

    def say(self, depth, line):
        self.lines.append(" " * depth + line)

    def block(self, depth):
        kinds = [self.assign, self.assign, self.choose] + [self.branch, self.loop] * (depth < 4)
        for _ in range(self.random.randint(1, 4) + 3 * (depth == 1)):
            if self.builder.is_open:
                self.random.choice(kinds)(depth)
        if self.builder.is_open and depth > 1 and self.random.random() < 0.3:
            self.random.choice([self.leave] + [self.skip] * 3 * bool(self.loops))(depth)

    def condition(self):
        left, right = self.random.sample(VARIABLES, 2)
        return f"{left} < {right}", self.builder.compare(
            "slt", *map(self.builder.read, left + right)
        )

    def assign(self, depth):
        builder, (target, left, right) = self.builder, self.random.choices(VARIABLES, k=3)
        if self.random.random() < 0.3:
            self.say(depth, f"{target} = {left}")
            builder.write(target, builder.read(left))
            return
        self.say(depth, f"{target} = ({left} - {right}) & 1023")
        difference = builder.value(arith.SubiOp, [builder.read(left), builder.read(right)])
        builder.write(target, builder.value(arith.AndIOp, [difference, builder.constant(1023)]))

    def choose(self, depth):
        (text, condition), (target, *sources) = (
            self.condition(),
            self.random.choices(VARIABLES, k=3),
        )
        self.say(depth, f"{target} = {sources[0]} if {text} else {sources[1]}")
        regions = [Region(Block()), Region(Block())]
        for region, source in zip(regions, sources, strict=True):
            with self.builder.nested(region) as inner:
                inner.add(scf.YieldOp, [inner.read(source)])
        choice = self.builder.add(scf.IfOp, [condition], [i64], regions=regions)
        self.builder.write(target, choice.results[0])

    def branch(self, depth):
        (text, condition), builder = self.condition(), self.builder
        *sides, done = [builder.label() for _ in range(3)]
        builder.fork(condition, *sides)
        for side, line in zip(sides, (f"if {text}:", "else:"), strict=True):
            self.say(depth, line)
            builder.enter(side)
            self.block(depth + 1)
            builder.jump(done)
        builder.enter(done)

    def loop(self, depth):
        builder, counter = self.builder, object()
        self.say(depth, "for _ in range(3):")
        builder.write(counter, builder.constant(0))
        header, inside, done = builder.start_loop(), builder.label(), builder.label()
        builder.fork(
            builder.compare("slt", builder.read(counter), builder.constant(3)), inside, done
        )
        builder.enter(inside)
        builder.write(
            counter, builder.value(arith.AddiOp, [builder.read(counter), builder.constant(1)])
        )
        self.loops.append({"continue": header, "break": done})
        self.block(depth + 1)
        self.loops.pop()
        builder.jump(header)
        builder.enter(done)

    def skip(self, depth):
        word = self.random.choice(["continue", "break"])
        self.say(depth, word)
        self.builder.jump(self.loops[-1][word])

    def leave(self, depth):
        self.say(depth, "return ((a * 1024 + b) * 1024 + c) * 1024 + d")
        builder, total = self.builder, self.builder.read("a")
        for name in "bcd":
            shifted = builder.value(arith.MuliOp, [total, builder.constant(1024)])
            total = builder.value(arith.AddiOp, [shifted, builder.read(name)])
        builder.add(func.ReturnOp, [total])


@pytest.mark.parametrize("seed", range(25))
def test_random_functions_agree_with_python(seed):
    made, names = RandomFunction(seed), {}
    text = "\n".join(made.lines)
    exec(text, names)
    built = getattr(engine.compile_module(ModuleOp([made.function]), "interp"), f"f{seed}")
    for _ in range(10):
        arguments = made.random.choices(range(1024), k=4)
        assert built(*arguments) == names["f"](*arguments), (arguments, text)
