"""The model as Nyash. Its arrays are references, so a list is copied where it gets a name."""

import math

from . import model
from .model import BOOL, FLOAT, INT, LIST
from .render_source import Braced, Holder, literal

_OPERATORS = {"band": "&", "bor": "|", "bxor": "^", "shl": "<<", "shrsi": ">>"}
_METHODS = {"to_float": "toFloat", "len": "length"}
_TYPES = {INT: "Integer", FLOAT: "Float", BOOL: "Bool"}
_INFINITY = f"({literal(1e300)} * {literal(1e300)})"


class Nyash(Braced):
    AND, OR, NOT = "and", "or", "not "
    HOLDERS = (
        Holder("new {kind}Cell({0})", "{0}.v"),
        # One field for values of every kind.
        Holder("new AnyCell({0})", "{0}.v"),
        Holder("[{0}]", "{0}[0]"),
    )

    def define_holder(self, holder, type):
        if "Cell" in holder.made:
            name = "Any" if "Any" in holder.made else self.kind(type)
            self.define(f"box {name}Cell {{ init {{ v }} birth(v) {{ me.v = v }} }}")

    def owned(self, value):
        is_shared = value.type == LIST and isinstance(value, model.Variable)
        return self.value(value) + ".slice(0, -1)" * is_shared

    def copied(self, name, holder, type):
        return self.made(name, model.Variable(name, type))

    def literal(self, value):
        """A float's division by zero is an error."""
        if value != value:
            return f"({_INFINITY} - {_INFINITY})"
        if math.isinf(value):
            return _INFINITY if value > 0 else f"(-{_INFINITY})"
        return literal(value)

    def builtin(self, name, operands):
        first, *rest = map(self.value, operands)
        if name == "list":
            return f"([{self.listed(operands)}])"
        if name == "item":
            return f"({first}[{rest[0]}] + 0)"
        if name in _OPERATORS:
            return f"({first} {_OPERATORS[name]} {rest[0]})"
        receiver = f"({first})" if first[0].isdigit() else first
        return f"{receiver}.{_METHODS.get(name, name)}({', '.join(rest)})"

    def function(self, function):
        parameters = ", ".join(it.name for it in function.parameters)
        clauses = [*(it.where for it in function.parameters if it.where), *function.pre]
        body = [*clauses, *function.body, function.result]
        name = function.name
        if function is self.program.entry and self.styled("typed", False, *[True] * 39):
            # Without this, the program is also compiled for arguments of any type.
            tests = " and ".join(f'{it.name}.is("{_TYPES[it.type]}")' for it in function.parameters)
            call = f"if {tests} {{ return typed_{name}({parameters}) }}"
            self.line(f"function {name}({parameters}) {{ {call}; return 0 }}")
            name = f"typed_{name}"
        self.braced(f"function {name}({parameters})", (), body)

    def statement(self, node):
        match node:
            case model.Let((name,), model.Call(caught=True) as call):
                # The model catches what fails in the callee, but not in its arguments.
                given = {f"{name}_in{at}": self.value(it) for at, it in enumerate(call.arguments)}
                ahead = "".join(f"local {own} = {value}; " for own, value in given.items())
                made = f"{call.callee}({', '.join(given)})"
                attempt = f"try {{ {name} = {made} }} catch (e) {{ {name} = 0 }}"
                self.line(f"{ahead}local {name} = 1; {attempt}", node)
            case model.Let((name,), value):
                self.line(f"local {name} = {self.holding(name, value)}", node)
            case model.Assign(_, model.Operation("put", operands)):
                self.line("{}[{}] = {}".format(*map(self.value, operands)), node)
            case model.Assign(_, model.Operation("push") as push):
                self.line(self.value(push), node)
            case model.Assign(name, value) if self.styled(self.value(value), *[False] * 9, True):
                # A closure shares the variable.
                update = f"fn(v) {{ {self.place(name)} = v }}"
                self.line(f"local {name}_{len(self.text)} = {update}", node)
                self.line(f"{name}_{len(self.text) - 1}({self.owned(value)})", node)
            case model.For(name, start, end, body):
                self.braced(f"loop {name} in {self.value(start)}..{self.value(end)}", node, body)
            case model.Require(kind, condition):
                self.line(f'if not {self.value(condition)} {{ throw "broken {kind}" }}', node)
            case model.Log(value):
                self.line(f"print({self.value(value)})", node)
            case _:
                super().statement(node)
