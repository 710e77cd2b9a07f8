"""From Tally's text to its dialect."""

from pathlib import Path

from xdsl.dialects.builtin import ModuleOp, i64
from xdsl.dialects.func import ReturnOp

from newel.dialects.attributes import location
from newel.dialects.functions import new_function
from newel.dialects.host import ExportOp
from newel.frontends.grammar import Grammar
from newel.frontends.language import Translation
from newel.frontends.scopes import Scopes
from newel.frontends.ssa import SsaBuilder
from newel.support.diagnostics import SourceError, plural

from .dialect import AddOp, MulOp, PrintOp, SubOp

GRAMMAR = Grammar(
    Path(__file__).with_name("tally.lark").read_text(), summaries={"NUMBER": "an expression"}
)
OPERATORS = {"+": AddOp, "-": SubOp, "*": MulOp}


def translate(source, services):
    definitions = [it.children for it in GRAMMAR.parse(source, services).children]
    arities = Scopes()
    for name, parameters, _ in definitions:
        if arities.find(name.text) is not None:
            raise SourceError(f"`{name.text}` is defined twice", name.span)
        arities.bind(name.text, len(parameters.children))

    ops = []
    for name, parameters, body in definitions:
        names = [it.text for it in parameters.children]
        function = new_function(name.text, [i64] * len(names), [i64], location(name.span.place))
        FunctionEmitter(function, names, arities).finish(body)
        is_main = name.text == "main" and not names
        ops += function, ExportOp.of(name.text, name.text, names, main=is_main)
    return Translation(ModuleOp(ops))


class FunctionEmitter:
    """Has a method for each rule of the grammar."""

    def __init__(self, function, parameters, arities):
        self.builder = SsaBuilder(function.body, function.location)
        self.variables, self.arities = Scopes(), arities
        for name, value in zip(parameters, function.args, strict=True):
            self.store(name, value)

    def finish(self, body):
        self.emit(body)
        if self.builder.is_open:
            self.builder.add(ReturnOp, [self.builder.constant(0)])
        self.builder.finish()

    def emit(self, tree):
        return getattr(self, tree.data)(*tree.children)

    def store(self, name, value):
        if self.variables.find(name) is None:
            self.variables.bind(name, object())
        self.builder.write(self.variables.find(name), value, name)

    def block(self, *statements):
        with self.variables.nested():
            for statement in statements:
                if self.builder.is_open:
                    self.emit(statement)

    def assign(self, name, value):
        self.store(name.text, self.emit(value))

    def print(self, value):
        self.builder.add(PrintOp, [self.emit(value)])

    def leave(self, value):
        self.builder.add(ReturnOp, [self.emit(value)])

    def when(self, condition, body, repeat=None):
        inside, done = self.builder.label(), self.builder.label()
        self.builder.fork(self.emit(condition), inside, done)
        self.builder.enter(inside)
        self.emit(body)
        self.builder.jump(repeat or done)
        self.builder.enter(done)

    def loop(self, condition, body):
        self.when(condition, body, repeat=self.builder.start_loop())

    def condition(self, left, right):
        return self.builder.compare("slt", self.emit(left), self.emit(right))

    def binary(self, left, operator, right):
        operands = self.emit(left), self.emit(right)
        return self.builder.at(operator.span).value(OPERATORS[operator.text], operands)

    def number(self, digits):
        return self.builder.at(digits.span).constant(int(digits.text))

    def variable(self, name):
        return self.builder.read(self.variables.resolve(name.span))

    def call(self, name, arguments):
        arity, values = self.arities.resolve(name.span), [*map(self.emit, arguments.children)]
        if len(values) != arity:
            raise SourceError(f"`{name.text}` takes {plural(arity, 'argument')}", name.span)
        return self.builder.at(name.span).call(name.text, values, [i64])[0]
