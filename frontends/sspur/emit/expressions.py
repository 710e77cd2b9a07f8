"""Operators, calls and builtins."""

import math
from abc import ABC
from collections.abc import Sequence

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import SSAValue

from ....dialects import sspur
from ....dialects.attributes import symbol_name
from .. import syntax, types
from ..checker.patterns import LITERAL_TYPES
from ..errors import Unsupported
from .base import Emitter
from .values import SCALAR_TYPES, Text, Value, assembled, scalars_of, split_text

_OPERATORS = {
    "+": sspur.AddOp,
    "-": sspur.SubOp,
    "*": sspur.MulOp,
    "/": sspur.DivOp,
    "%": sspur.RemOp,
    "**": sspur.PowOp,
}
_CONSTANTS = {"pi": math.pi, "euler": math.e, "inf": math.inf, "nan": math.nan}


class ExpressionEmitter(Emitter, ABC):
    def plain_value(self, node: syntax.Node) -> Value:
        """An expression that makes no branches of its own."""
        ir, word = self.ir, node.span.text
        match node:
            case syntax.Literal(_, int() | float() as number):
                return self._constant(number, node)
            case syntax.Name() | syntax.Underscore():
                return self.read(self.facts.variables[node])
            case syntax.Tuple(_, items):
                return tuple(self.value(item) for item in items)
            case syntax.Unary(_, syntax.Literal(_, int() | float() as number)) if word == "-":
                return self._constant(-number, node)
            case syntax.Unary(span, operand):
                value = self.scalar(operand)
                ir.at(span)
                return ir.value(sspur.NegOp, (value,)) if word == "-" else ir.invert(value)
            case syntax.Binary(span, left, right) if word in syntax.COMPARISONS:
                sides = self.value(left), self.value(right)
                ir.at(span)
                return self.compare(word, *sides)
            case syntax.Binary(span, left, right) if word in _OPERATORS:
                operands = self.scalar(left), self.scalar(right)
                return ir.at(span).value(_OPERATORS[word], operands)
            case syntax.Member(_, receiver) if word.isdigit():
                whole = self.value(receiver)
                assert isinstance(whole, tuple)
                return whole[int(word)]
            case syntax.Call(_, _, arguments):
                return self._call(node, arguments)
            case syntax.Member(_, receiver, arguments):
                return self._call(node, [receiver, *(arguments or ())])
            case _:
                raise Unsupported("lists" if word == ".." else "strings as values", node.span)

    def _constant(self, number: float, node: syntax.Node) -> SSAValue:
        return self.ir.at(node.span).constant(number, SCALAR_TYPES[LITERAL_TYPES[type(number)]])

    def is_builtin(self, node: syntax.Node, name: str) -> bool:
        is_call = isinstance(node, syntax.Call | syntax.Member)
        return is_call and node.span.text == name and node not in self.facts.callees

    def _call(self, node: syntax.Node, arguments: Sequence[syntax.Node]) -> Value:
        if self.is_builtin(node, "log"):
            self._log(node, arguments[0])
            return ()
        values = [self.value(argument) for argument in arguments]
        result, ir = self.facts.types[node], self.ir.at(node.span)
        outputs = self.ir_types(result, node.span)
        if callee := self.facts.callees.get(node):
            self.calls.setdefault(callee, node.span)
            symbol = symbol_name(callee.span.text)
            return assembled(result, iter(ir.call(symbol, scalars_of(tuple(values)), outputs)))
        name = node.span.text
        if name in _CONSTANTS:
            return ir.constant(_CONSTANTS[name], sspur.F64)
        if name == "clamp":
            value, low, high = values
            capped = self.select(self.compare(">", value, high), high, value)
            return self.select(self.compare("<", value, low), low, capped)
        if name in ("min", "max") and types.known(result) != types.INT:
            first, second = values
            beats = self.compare("<" if name == "min" else ">", second, first)
            return self.select(beats, second, first)
        operands = scalars_of(tuple(values))
        return ir.value(sspur.BuiltinOp, operands, outputs[0], {"function": StringAttr(name)})

    def _log(self, node: syntax.Node, line: syntax.Node) -> None:
        # Every hole is worked out first, so that a line which traps writes nothing.
        pieces, scalars = split_text(self._text(line))
        if not self.testing:
            self.ir.at(node.span).add(
                sspur.LogOp, scalars, (), {"pieces": sspur.pieces_attr(pieces)}
            )

    def _text(self, node: syntax.Node | str) -> Text:
        """What `.str` gives. A string that is only written needs no memory of its own."""
        match node:
            case str():
                return [node]
            case syntax.Text(_, parts):
                return [piece for part in parts for piece in self._text(part)]
            case syntax.Member(_, receiver) if self.is_builtin(node, "str"):
                return self._text(receiver)
            case syntax.Binary(_, left, right) if types.known(self.facts.types[node]) == types.STR:
                return self._text(left) + self._text(right)
            case _:
                return [self.value(node)]
