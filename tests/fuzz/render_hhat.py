"""The model as H-hat. Variables live in structs, boxes, enums and arrays, which are moved,
borrowed and copied."""

import math

from . import model
from .model import BOOL, FLOAT, INT, LIST
from .render_source import Holder, Source, literal

_FUNCTIONS = {
    **{"+": "add", "-": "sub", "*": "mul", "/": "div", "%": "mod", "shrsi": "shr"},
    **{"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"},
    **{"band": "b-and", "bor": "b-or", "bxor": "b-xor"},
}
_UNSIGNED = {"shr": "shr", "divui": "div", "remui": "mod", "minui": "min", "maxui": "max"}
_SIDES = (
    "type side_t { LEFT right{ why:str } }",
    'fn side(test:bool) side_t { ::if(test: side_t.LEFT true: side_t.right.{"no"}) }',
)


class Hhat(Source):
    HEAD = tuple(f"use(fn:math.{it})" for it in ("sqrt", "floor", "ceil"))
    HOLDERS = (
        Holder('cell_{kind}.{{"a" {0}}}', "{0}.v", "cell_{kind}"),
        Holder('box(cell_{kind}.{{"b" {0}}})', "{0}.v", "box<%cell_{kind}>"),
        Holder("maybe_{kind}.some.{{{0}}}", "{0}.some.v", "maybe_{kind}"),
        Holder("[{0}]", "{0}.0", "[{type}]"),
        Holder('[cell_{kind}.{{"c" {0}}}]', "{0}.0.v", "[cell_{kind}]"),
    )

    def __init__(self, *programs):
        self._helpers = {}
        """For each operation that traps in a helper, how that one's definition starts."""
        super().__init__(*programs)
        self.line("main {}")
        for node, start in self._helpers.items():
            self.lines[node] = [it.startswith(start) for it in self.text].index(True) + 1

    def type(self, type):
        whole = f"i{self.program.width}"
        return {INT: whole, FLOAT: "f64", BOOL: "bool", LIST: f"[{whole}]"}[type]

    def kind(self, type):
        return self.type(type).replace("[", "list").removesuffix("]")

    def holders_type(self, name, type):
        return self.held[name].type.format(kind=self.kind(type), type=self.type(type))

    def define_holder(self, holder, type):
        kind, type = self.kind(type), self.type(type)
        if "cell" in holder.type:
            self.define(f"type cell_{kind} {{ tag:str v:{type} }}")
        if "maybe" in holder.type:
            self.define(f"type maybe_{kind} {{ NONE some{{ v:{type} }} }}")

    def owned(self, value):
        is_shared = value.type == LIST and isinstance(value, model.Variable)
        return f"copy({self.value(value)})" if is_shared else self.value(value)

    def copied(self, name, holder, type):
        return f"copy({name})"

    def literal(self, value):
        if type(value) is int:
            return f"{value}<%{self.type(INT)}>"
        if not math.isfinite(value):
            return f"div({0.0 if value != value else math.copysign(1, value)} 0.0)"
        return literal(value).strip("()")

    def listed(self, nodes):
        return " ".join(map(self.value, nodes))

    def value(self, node):
        match node:
            case model.Choice(condition, if_true, if_false):
                test, left, right = map(self.value, (condition, if_true, if_false))
                if self.styled(test, *[False] * 5, True):
                    self.definitions |= dict.fromkeys(_SIDES)
                    return f"match(side({test})) {{ side_t.LEFT: {left} side_t.right: {right} }}"
                return f"if({test}: {left} true: {right})"
            case model.Operation(name, operands):
                text = self.builtin(name, operands)
                if text.startswith(("item(", "unsigned-")):
                    self._helpers[node] = f"fn {text.partition('(')[0]}(a:{self.type(INT)} "
                return text
        return super().value(node)

    def helper(self, name, parameters, result, body, *arguments):
        """A call of a function that is defined on the way. Overloads tell the widths apart."""
        self.define(f"fn {name}({parameters}) {result} {{ {body} }}")
        return f"{name}({' '.join(arguments)})"

    def builtin(self, name, operands):
        whole, given = self.type(INT), [self.value(it) for it in operands]
        if name == "list":
            return f"[{' '.join(given)}]"
        if name == "item" and self.styled(given[1], False, False, True):
            parameters = f"a:{whole} xs<&>:[{whole}]"
            return self.helper("item", parameters, whole, "::xs.(a)", given[1], f"{given[0]}<&>")
        if name == "item":
            return "{}.({})".format(*given)
        if name in ("len", "floor", "ceil"):
            return f"{name}({given[0]}) * {whole}"
        if name == "to_float":
            return self.helper("real", f"a:{whole}", "f64", "::a * f64", *given)
        if name in _UNSIGNED:
            unsigned = f"u{self.program.width}"
            body = f"::{_UNSIGNED[name]}(a * {unsigned} b * {unsigned}) * {whole}"
            return self.helper(f"unsigned-{name}", f"a:{whole} b:{whole}", whole, body, *given)
        if name[1:5] == "ext_":
            narrow = {"s": "i", "z": "u"}[name[0]] + name[5:]
            body = f"b:{narrow} = a * {narrow}  ::b * {whole}"
            return self.helper(name, f"a:{whole}", whole, body, *given)
        return f"{_FUNCTIONS.get(name, name)}({' '.join(given)})"

    def nested(self, head, node, body, end="}"):
        self.line(f"{head} {{", node)
        self.block(body)
        self.line(end)

    def function(self, function):
        parameters = " ".join(f"{it.name}:{self.type(it.type)}" for it in function.parameters)
        clauses = [*(it.where for it in function.parameters if it.where), *function.pre]
        body = [*clauses, *function.body, function.result]
        self.nested(f"fn {function.name}({parameters}) {self.type(INT)}", (), body)

    def assignment(self, name, value):
        """In place, through a borrow, by a move there and back, or with a new holder."""
        text, type, place = self.owned(value), self.type(value.type), self.place(name)
        way = self.styled(text, "place", "place", "place", "borrow", "move", "anew")
        if way == "borrow":
            return self.helper(
                "set", f"v:{type} to<& mut>:{type}", "", "to = v", text, f"{place}<&>"
            )
        if way == "move" and self.held[name] != Holder():
            whole = self.holders_type(name, value.type)
            body = f"{self.held[name].place.format('it')} = v  ::it"
            return f"{name} = " + self.helper(
                "with", f"v:{type} it<mut>:{whole}", whole, body, text, name
            )
        return f"{name} = {self.made(name, value)}" if way == "anew" else f"{place} = {text}"

    def statement(self, node):
        match node:
            case model.Let((name,), value):
                text = self.holding(name, value)
                self.line(f"{name}<mut>:{self.holders_type(name, value.type)} = {text}", node)
            case model.Assign(_, model.Operation("put", operands)):
                self.line("{}.({}) = {}".format(*map(self.value, operands)), node)
            case model.Assign(_, model.Operation("push") as push):
                self.line(self.value(push), node)
            case model.Assign(name, value):
                self.line(self.assignment(name, value), node)
            case model.If(condition, if_true, ()):
                self.nested(f"if({self.value(condition)}:", node, if_true, "})")
            case model.If(condition, if_true, if_false):
                self.nested(f"if({self.value(condition)}:", node, if_true)
                self.nested("true:", (), if_false, "})")
            case model.While(condition, body, step):
                self.nested(f"while({self.value(condition)})", node, body + step)
            case model.For(name, start, end, body):
                self.nested(f"for({name} {self.listed((start, end))})", node, body)
            case model.Jump(word):
                self.line(f"{word}()")
            case model.Require(kind, condition):
                self.line(f'if(not({self.value(condition)}): panic("broken {kind}"))', node)
            case model.Log(value):
                self.line(f"print({self.value(value)})", node)
            case model.Return((value,)):
                self.line(f"::{self.value(value)}", node)
