from pathlib import Path

from xdsl.dialects.builtin import SymbolRefAttr, i64

from newel.frontends import flow
from newel.frontends.grammar import Grammar
from newel.frontends.trees import Emitter, Functions
from newel.support.diagnostics import Errors

from . import dialect

RULES = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
GRAMMAR = Grammar(RULES, summaries={"NUMBER": "an expression"})
OPERATORS = {"+": dialect.AddOp, "-": dialect.SubOp, "*": dialect.MulOp}


def translate(source, services):
    functions, bodies = Functions(), []
    for definition in GRAMMAR.parse(source, services).children:
        name, names, *body = definition.children
        function = functions.declare(name, names.children, in_c=not body)
        bodies += [(function, body)] if body else []
    with Errors() as errors:
        for function, body in bodies:
            with errors.caught():
                Body(functions, function).fill(*body)
    return functions.translation()


class Body(Emitter):
    """A method for each rule. `block`, `assign`, `variable`, `integer` and `call` are inherited."""

    def print(self, value):
        self.write(self.emit(value), "\n")

    def give(self, value):
        self.leave(self.emit(value))

    def when(self, condition, body):
        flow.choice(self.ir, self.emit(condition), self.later(body))

    def repeat(self, condition, body):
        flow.while_loop(self.ir, self.later(condition), self.later(body))

    def condition(self, left, right):
        return self.ir.compare("slt", self.emit(left), self.emit(right))

    def binary(self, left, operator, right):
        operands = self.emit(left), self.emit(right)
        return self.at(operator).value(OPERATORS[operator.text], operands)

    def sum(self, name, count):
        callee, operands = self.functions.resolve(name, [i64]), [self.emit(count)]
        properties = {"callee": SymbolRefAttr(callee.symbol)}
        return self.at(name).value(dialect.SumOp, operands, i64, properties)
