"""The model as Harn and as SSPUR. A statement or clause is one line, which holds its checks."""

import math
from decimal import Decimal
from typing import NamedTuple
from zlib import crc32

from . import model
from .model import BOOL, FLOAT, INT, LIST


class Holder(NamedTuple):
    """A way to keep a variable. `{0}` is a name or a value, and `{kind}` names its type."""

    made: str = "{0}"
    place: str = "{0}"
    type: str = "{type}"


class Source:
    """One or more programs as one file. `definitions` are the types and helpers that they use."""

    HEAD = HOLDERS = ()

    def __init__(self, *programs):
        self.text = list(self.HEAD)
        self.lines = {}
        self.indent = 0
        self.renamed = {}
        self.definitions = {}
        for self.program in programs:
            for function in self.program.functions:
                self.held = {}
                self.function(function)
        self.text += self.definitions

    def define(self, text):
        self.definitions[text] = None

    def styled(self, key, *choices):
        """The choice goes by the key, so that it outlives the shrinking of other parts."""
        style = self.program.style
        return choices[style and crc32(f"{style} {key}".encode()) // 7 % len(choices)]

    def kind(self, type):
        return type.capitalize()

    def holding(self, name, value):
        """Declare a variable. A copy of another is held like it, so that the two can share."""
        if isinstance(value, model.Variable) and value.name in self.held:
            self.held[name] = self.held[value.name]
            return self.copied(value.name, self.held[name], value.type)
        self.held[name] = self.styled(
            name, *[Holder()] * 2 * len(self.HOLDERS), *self.HOLDERS, Holder()
        )
        return self.made(name, value)

    def made(self, name, value):
        holder, kind = self.held[name], self.kind(value.type)
        self.define_holder(holder, value.type)
        return holder.made.format(self.owned(value), kind=kind)

    def owned(self, value):
        """Its text, where it is kept."""
        return self.value(value)

    def copied(self, name, holder, type):
        return name

    def define_holder(self, holder, type):
        pass

    def place(self, name):
        return self.held.get(name, Holder()).place.format(name)

    def literal(self, value):
        return literal(value)

    def line(self, text, *nodes):
        """Later lines claim the nodes that are nested in these."""
        self.text.append("  " * self.indent + text)
        self.lines.update(dict.fromkeys(model.walk(nodes), len(self.text)))

    def block(self, statements):
        self.indent += 1
        for statement in statements:
            self.statement(statement)
        self.indent -= 1

    def listed(self, nodes):
        return ", ".join(map(self.value, nodes))

    def value(self, node):
        match node:
            case model.Constant(value):
                return self.literal(value)
            case model.Variable(name):
                return self.renamed.get(name) or self.place(name)
            case model.Call(callee, arguments):
                return f"{callee}({self.listed(arguments)})"
            case model.Choice(left, right, model.Constant(False)):
                return f"({self.value(left)} {self.AND} {self.value(right)})"
            case model.Choice(left, model.Constant(True), right):
                return f"({self.value(left)} {self.OR} {self.value(right)})"
            case model.Choice(condition, if_true, if_false):
                return self.CHOICE.format(*map(self.value, (condition, if_true, if_false)))
            case model.Operation("neg" | "not" as name, (operand,)):
                return f"({'-' if name == 'neg' else self.NOT}{self.value(operand)})"
            case model.Operation(name, (left, right)) if not name[0].isalpha():
                return f"({self.value(left)} {name} {self.value(right)})"
            case model.Operation(name, operands):
                return self.builtin(name, operands)


def literal(value):
    if type(value) is bool:
        return str(value).lower()
    if type(value) is int:
        return (
            f"({value + 1} - 1)" if value == -(2**63) else f"({value})" if value < 0 else f"{value}"
        )
    if not math.isfinite(value):
        return f"({0.0 if value != value else math.copysign(1, value)} / 0.0)"
    digits = format(Decimal(repr(value)), "f")
    digits += "" if "." in digits else ".0"
    return f"({digits})" if digits[0] == "-" else digits


class Braced(Source):
    AND, OR, NOT, CHOICE = "&&", "||", "!", "({} ? {} : {})"

    def braced(self, head, node, body):
        self.line(f"{head} {{", node)
        self.block(body)
        self.line("}")

    def statement(self, node):
        match node:
            case model.Assign(name, value):
                self.line(f"{self.place(name)} = {self.owned(value)}", node)
            case model.If(condition, if_true, if_false):
                self.braced(f"if {self.value(condition)}", node, if_true)
                if if_false:
                    self.text.pop()
                    self.braced("} else", (), if_false)
            case model.While(condition, body, step):
                self.braced(f"while {self.value(condition)}", node, body + step)
            case model.Jump(word):
                self.line(word)
            case model.Return((value,)):
                self.line(f"return {self.value(value)}", node)


class Harn(Braced):
    def builtin(self, name, operands):
        return f"{name}({self.listed(operands)})"

    def function(self, function):
        parameters = ", ".join(f"{it.name}: {it.type}" for it in function.parameters)
        self.line(f"fn {function.name}({parameters}) -> int {{")
        self.block([*function.body, function.result])
        self.line("}")

    def statement(self, node):
        match node:
            case model.Let((name,), value):
                self.line(f"let {name} = {self.value(value)}", node)
            case model.For(name, start, end, body, _, inclusive):
                items = f"{self.value(start)}..{'=' * inclusive}{self.value(end)}"
                self.braced(f"for {name} in {items}", node, body)
            case _:
                super().statement(node)


_SSPUR_TYPES = {INT: "Int", FLOAT: "F64", BOOL: "Bool", LIST: "List[Int]"}


def _tupled(items):
    return items[0] if len(items) == 1 else f"({', '.join(items)})"


class Sspur(Source):
    AND, OR, NOT, CHOICE = "and", "or", "not ", "(if {} then {} else {})"
    HOLDERS = (
        Holder('{kind}Cell{{tag: "a", v: {0}}}', "{0}.v"),
        Holder("[{0}]", "{0}[0]"),
        Holder('[{kind}Cell{{tag: "b", v: {0}}}]', "{0}[0].v"),
    )

    def define_holder(self, holder, type):
        if "Cell" in holder.made:
            self.define(f"type {self.kind(type)}Cell = {{tag: Str, v: {_SSPUR_TYPES[type]}}}")

    def builtin(self, name, operands):
        if name == "list":
            return f"[{self.listed(operands)}]"
        if name == "item":
            return "{}[{}]".format(*map(self.value, operands))
        if name in ("min", "max"):
            return f"{name}({self.listed(operands)})"
        rest = f"({self.listed(operands[1:])})" if operands[1:] else ""
        return f"{self.value(operands[0])}.{name.replace('to_float', 'to_f64')}{rest}"

    def parameter(self, parameter):
        self.renamed = {parameter.name: "_"}
        where = f" where {self.value(parameter.where.condition)}" if parameter.where else ""
        return f"{parameter.name}: {_SSPUR_TYPES[parameter.type]}{where}"

    def function(self, function):
        parameters, results = map(self.parameter, function.parameters), function.result_names()
        signature = f"{function.name}({', '.join(parameters)}) -> {_tupled(['Int'] * len(results))}"
        self.line(f"fn {signature} ! log, div", function.parameters)
        self.renamed = {"r0": "r.0", "r1": "r.1"} if results[1:] else {"r0": "r"}
        for clause in (*function.pre, *function.post):
            self.line(f"  {clause.kind} {self.value(clause.condition)}", clause)
        self.line("= do")
        self.block([*function.body, function.result])

    def nested(self, head, node, body):
        self.line(head, node)
        self.block(body)
        if not body:
            self.line("  ()")

    def statement(self, node):
        match node:
            case model.Let((name,), value):
                self.line(f"var {name} = {self.holding(name, value)}", node)
            case model.Let(names, value):
                self.line(f"var {_tupled(names)} = {self.value(value)}", node)
            case model.Assign(_, model.Operation("put", operands)):
                self.line("{}[{}] := {}".format(*map(self.value, operands)), node)
            case model.Assign(name, value):
                self.line(f"{self.place(name)} := {self.value(value)}", node)
            case model.If(condition, if_true, if_false):
                self.nested(f"if {self.value(condition)} then", node, if_true)
                if if_false:
                    self.nested("else", (), if_false)
            case model.While(condition, body, step):
                self.nested(f"while {self.value(condition)}", node, body + step)
            case model.For(name, start, end, body, None):
                self.nested(f"for {name} in {self.value(start)}..{self.value(end)}", node, body)
            case model.For(name, start, end, body, step):
                self.nested(f"for {name} in range({self.listed((start, end, step))})", node, body)
            case model.Log(value):
                self.line(f'log("{{{self.value(value)}}}")', node)
            case model.Return(values):
                self.line(f"return {_tupled([self.value(it) for it in values])}", node)
