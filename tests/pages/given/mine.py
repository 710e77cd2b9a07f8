"""The fragments of docs/plugins.md, in a plug-in that works."""

from dataclasses import dataclass

from mine_library import digit_count
from xdsl.dialects import arith, func
from xdsl.dialects.builtin import ModuleOp, f64, i64
from xdsl.ir import Dialect, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import (
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    result_def,
    var_operand_def,
)
from xdsl.passes import ModulePass

from newel.dialects import check
from newel.dialects.attributes import location
from newel.dialects.functions import new_function
from newel.dialects.host import ExportOp
from newel.frontends.arrays import Arrays
from newel.frontends.grammar import Grammar
from newel.frontends.language import Language, Translation
from newel.frontends.trees import Emitter, Functions
from newel.lowering.conversion import rule
from newel.lowering.to_core import Lowering
from newel.support.source import Span

GRAMMAR = Grammar(r"""
    start: definition*
    definition: "def" NAME "(" names ")" block
    names: NAME*
    block: "{" statement* "}"
    ?statement: NAME "=" atom ";" -> assign | "row" NAME NAME ";" -> row | "give" atom ";" -> give
        | "while" less block -> repeat
    less: atom "<" atom
    ?atom: NAME -> variable | REAL -> real | NAME "+" atom -> plus
    NAME: /[a-z]+/
    REAL: /[0-9.]+/
    %ignore " "
""")


def translate(source, services):
    functions = Functions()
    for definition in GRAMMAR.parse(source, services).children:
        name, parameters, body = definition.children
        function = functions.declare(name, parameters.children, inputs=f64, outputs=[f64])
        Body(functions, function).fill(body)  # Body is your Emitter
    return functions.translation()


class Body(Emitter):
    def give(self, value):
        self.leave(self.emit(value))

    def plus(self, name, right):
        return self.ir.value(arith.AddfOp, [self.variable(name), self.emit(right)])

    def less(self, left, right):
        return self.ir.compare("olt", self.emit(left), self.emit(right))

    def row(self, name, variable):
        number, index = self.variable(variable), self.ir.constant(0)
        arrays = Arrays(self.ir, [f64])
        array = arrays.push(arrays.empty(), [number])
        arrays.require_index(array, index, check.trap("no item ", " among ", ""))
        (item,) = arrays.get(array, index)
        self.store(name, arrays.set(array, index, [item]))

    def repeat(self, condition, body):
        builder, emit = self.ir, self.emit
        header, inside, done = builder.start_loop(), builder.label(), builder.label()
        builder.fork(emit(condition), inside, done)
        builder.enter(inside)
        emit(body)
        builder.jump(header)
        builder.enter(done)


def translate_bare(source, services):
    """A name and its parameters make a function that gives the first."""

    def exported(name, parameters, span):
        function = new_function(name, [i64] * len(parameters), [i64], location(span.place))
        export = ExportOp.of(name, name, parameters, main=name == "main")
        return Translation(ModuleOp([function, export]))

    name, *parameters = source.text.split()
    translation = exported(name, parameters, Span(source, 0, len(name)))
    function = translation.module.body.block.first_op
    function.body.block.add_op(func.ReturnOp(function.args[0]))
    return translation


@irdl_attr_definition
class ComplexType(ParametrizedAttribute, TypeAttribute):
    name = "tally.complex"


def define_op(name):
    members = {"name": f"tally.{name}", "given": var_operand_def(), "result": result_def()}
    return irdl_op_definition(type(name, (IRDLOperation,), members))


COMPLEX = ComplexType()
OPS = [define_op(it) for it in ("add", "conjugate", "imaginary", "height", "digits")]
AddOp, ConjugateOp, ImaginaryOp, HeightOp, DigitsOp = OPS
DIALECT = Dialect("tally", OPS, [ComplexType])
TOO_BIG = check.trap("too big: ", " and ", "", exit_status=3)


class ToCore(Lowering):
    illegal_dialects = ("tally",)

    @rule(AddOp)
    def addition(self, op, left, right):
        return self.value(arith.AddiOp, (left, right), attributes={check.OVERFLOW: TOO_BIG})

    def convert_type(self, type):
        return [f64, f64] if type == COMPLEX else [type]

    @rule(ConjugateOp)
    def conjugate(self, op, number):
        return [number[0], self.value(arith.NegfOp, [number[1]])]

    @rule(ImaginaryOp)
    def imaginary(self, op, height):
        return [self.constant(0.0, f64), height]

    @rule(HeightOp)
    def height(self, op, number):
        return number[1]

    @rule(DigitsOp)
    def digits(self, op, value):
        return self.call_library(digit_count, [value], i64)


@dataclass(frozen=True)
class MyPass(ModulePass):
    """Leave the module as it is."""

    name = "my-pass"

    def apply(self, ctx, op):
        pass


LANGUAGE = Language(translate, [DIALECT], [ToCore.as_pass()], c_prefix="tally_")
BARE = Language(translate_bare)
