"""Runs the model directly, to learn what Newel must give."""

from typing import NamedTuple

from . import model
from .semantics import SEMANTICS, Stop, Unusable


class Expected(NamedTuple):
    values: tuple | None
    output: str
    deopted_at: model.Node | None = None
    trapped_at: model.Node | None = None
    message: str | None = None
    """A part of the trap's message."""


class _Leave(Exception):
    """A `break`, a `continue`, or a `return` with its values."""

    def __init__(self, word, values=()):
        self.word = word
        self.values = values


def shown(value):
    return str(value).lower()


def evaluate(program, arguments, seen=None):
    """Raises `Unusable`. `seen` gets a list for each probe, of the values that reach it."""
    run = _Run(program, seen)
    try:
        values = run.enter(program.entry, arguments)
    except Stop as stop:
        if stop.message is None:
            # The core's `resume` export gives zeros.
            zeros = (0,) * len(program.entry.result.values)
            return Expected(zeros, run.output, stop.node)
        return Expected(None, run.output, run.semantics.deopted_at, stop.node, stop.message)
    return Expected(values, run.output, run.semantics.deopted_at)


class _Run:
    def __init__(self, program, seen):
        self.program = program
        self.semantics = SEMANTICS[program.language](program.width)
        self.seen = seen
        self.output = ""
        self.fuel = program.fuel
        self.depth = 0

    def burn(self, fuel=1):
        self.fuel -= fuel
        if self.fuel < 0:
            raise Unusable

    def enter(self, function, arguments):
        self.burn(10)
        scope = {it.name: value for it, value in zip(function.parameters, arguments, strict=True)}
        self.depth += 1
        try:
            self.block([it.where for it in function.parameters if it.where], scope)
            self.block([*function.pre, *function.body, function.result], scope)
        except _Leave as leave:
            scope.update(zip(function.result_names(), leave.values, strict=True))
            self.block(function.post, scope)
            return leave.values
        finally:
            self.depth -= 1

    def call(self, call, scope):
        callee = self.program.function(call.callee)
        arguments = [self.value(it, scope) for it in call.arguments]
        for parameter, value in zip(callee.parameters, arguments, strict=True):
            self.semantics.admit(call, parameter, value)
        if self.depth == self.program.depth_limit:
            raise Stop(call, "too deep")
        try:
            return self.enter(callee, arguments)
        except Stop:
            if not call.caught:
                raise
            return (0,) * len(callee.result.values)

    def value(self, node, scope):
        kind = type(node)
        if kind is model.Variable:
            return scope[node.name]
        if kind is model.Constant:
            return node.value
        if kind is model.Operation:
            self.burn()
            return self.semantics.apply(node, *[self.value(it, scope) for it in node.operands])
        if kind is model.Choice:
            taken = node.if_true if self.value(node.condition, scope) else node.if_false
            return self.value(taken, scope)
        if kind is model.Call:
            return self.call(node, scope)[0]
        subject = self.value(node.subject, scope)
        other = self.value(node.other, scope) if node.other else 0
        self.seen.setdefault(node, []).append(subject - other)
        return True if node.type == model.BOOL else subject

    def block(self, statements, scope):
        for statement in statements:
            self.statement(statement, scope)

    def statement(self, node, scope):
        match node:
            case model.Assign(name, value) | model.Let((name,), value):
                scope[name] = self.value(value, scope)
            case model.Let(names, call):
                scope.update(zip(names, self.call(call, scope), strict=True))
            case model.If(condition, if_true, if_false):
                self.block(if_true if self.value(condition, scope) else if_false, scope)
            case model.Require(_, condition):
                if not self.value(condition, scope):
                    self.semantics.violated(node)
            case model.Return(values):
                raise _Leave("return", tuple(self.value(it, scope) for it in values))
            case model.While(condition, body, step, shortcut):
                if shortcut and self.value(shortcut, scope):
                    self.block(step, scope)
                while self.value(condition, scope) and self.turn(body, scope):
                    self.block(step, scope)
            case model.For(name, start, end, body, step):
                bounds = [self.value(it, scope) if it else 1 for it in (start, end, step)]
                for scope[name] in self.semantics.counted(node, *bounds):
                    if not self.turn(body, scope):
                        break
            case model.Jump(word):
                raise _Leave(word)
            case model.Log(value):
                line = self.value(value, scope)
                line = self.semantics.listed(line) if type(line) is tuple else shown(line)
                self.output += f"{line}\n"

    def turn(self, body, scope):
        """Whether the loop goes on."""
        self.burn(2)
        try:
            self.block(body, scope)
        except _Leave as leave:
            if leave.word == "return":
                raise
            return leave.word == "continue"
        return True
