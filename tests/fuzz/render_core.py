"""The model as core IR: blocks with arguments, and one op to a line."""

import itertools
import struct
from typing import NamedTuple

from . import model
from .model import BOOL, FLOAT, INT

_CHECKED = {
    **{"+": "addi", "-": "subi", "*": "muli"},
    **{"/": "divsi", "%": "remsi", "divui": "divui", "remui": "remui"},
}
_ON_INTS = {
    **{"band": "arith.andi", "bor": "arith.ori", "bxor": "arith.xori", "abs": "math.absi"},
    **{"shl": "arith.shli", "shr": "arith.shrui", "shrsi": "arith.shrsi"},
    **{"min": "arith.minsi", "max": "arith.maxsi", "minui": "arith.minui", "maxui": "arith.maxui"},
    **{"popcount": "math.ctpop", "clz": "math.ctlz", "select": "arith.select"},
}
_ON_FLOATS = {
    **{"+": "arith.addf", "-": "arith.subf", "*": "arith.mulf", "/": "arith.divf"},
    **{"neg": "arith.negf", "abs": "math.absf", "sqrt": "math.sqrt", "select": "arith.select"},
}
_INT_PREDICATES = dict(
    zip(model.COMPARISONS, ["eq", "ne", "slt", "sle", "sgt", "sge"], strict=True)
)
_FLOAT_PREDICATES = dict(
    zip(model.COMPARISONS, ["oeq", "une", "olt", "ole", "ogt", "oge"], strict=True)
)
_CASTS = {"to_float": "arith.sitofp", "extsi": "arith.extsi", "extui": "arith.extui"}


class _Label(NamedTuple):
    name: str
    variables: list
    """Those whose values are its arguments."""


def _failure(policy, word, shows=0):
    pieces = [f"{word} ", *[" "] * (shows - 1), ""] if shows else [word]
    quoted = ", ".join(f'"{it}"' for it in pieces)
    return f"#check.trap<{quoted}>" if policy == "trap" else f"#check.{policy}"


class Core:
    def __init__(self, program):
        self.text = []
        self.lines = {}
        self.program = program
        self.int = f"i{program.width}"
        self.types = {INT: self.int, FLOAT: "f64", BOOL: "i1"}
        for function in program.functions:
            self.function(function)
        self.exports(program.function(model.ENTRY))

    def exports(self, entry):
        names = ", ".join(f'"{it.name}"' for it in entry.parameters)
        self.text.append(f'host.export "{entry.name}" = @{entry.name} [{names}]')
        if any("#check.deopt" in line for line in self.text):
            self.text.append(f'host.export "{entry.name}" = @resumed [{names}] resume')
            self.text.append(f"func.func private @resumed{self.signature(entry)} {{")
            self.leave([self.constant(0)] * len(entry.result.values))
            self.text.append("}")

    def signature(self, function):
        parameters = ", ".join(f"%{it.name}: {self.types[it.type]}" for it in function.parameters)
        return f"({parameters}) -> ({', '.join(self.int for _ in function.result.values)})"

    def function(self, function):
        self.numbers = itertools.count()
        self.scope = {it.name: f"%{it.name}" for it in function.parameters}
        self.kinds = {it.name: it.type for it in function.parameters}
        self.kinds.update(dict.fromkeys(function.result_names(), INT))
        self.loops, self.is_open = [], True
        self.exit = self.label(function.result_names()) if function.post else None
        limit, attributes = self.program.depth_limit, ""
        if limit:
            failure = f"check.depth_failure = {_failure('trap', 'too deep')}"
            attributes = f" attributes {{check.depth_limit = {limit} : i64, {failure}}}"
        self.text.append(
            f"func.func private @{function.name}{self.signature(function)}{attributes} {{"
        )
        self.block([it.where for it in function.parameters if it.where])
        self.block([*function.pre, *function.body, function.result])
        if self.exit:
            self.enter(self.exit)
            self.block(function.post)
            self.leave([self.scope[it] for it in self.exit.variables])
        self.text.append("}")

    def emit(self, text, node=None):
        self.text.append(f"  {text}")
        self.lines[node] = len(self.text)

    def fresh(self):
        return f"%v{next(self.numbers)}"

    def define(self, text, node=None, count=1):
        names = [self.fresh() for _ in range(count)]
        self.emit(f"{', '.join(names)} = {text}", node)
        return names[0] if count == 1 else names

    def label(self, variables=()):
        return _Label(f"^b{next(self.numbers)}", list(variables))

    def changed_by(self, *statements):
        assigned = {it.name for it in model.walk(statements) if isinstance(it, model.Assign)}
        return [name for name in self.scope if name in assigned]

    def target(self, label):
        values = ", ".join(self.scope[it] for it in label.variables)
        types = ", ".join(self.types[self.kinds[it]] for it in label.variables)
        return f"{label.name}({values} : {types})" if values else label.name

    def enter(self, label):
        self.scope.update({it: self.fresh() for it in label.variables})
        arguments = [f"{self.scope[it]}: {self.types[self.kinds[it]]}" for it in label.variables]
        self.text.append(
            f"{label.name}({', '.join(arguments)}):" if arguments else f"{label.name}:"
        )
        self.is_open = True

    def end(self, text, node=None):
        self.emit(text, node)
        self.is_open = False

    def jump(self, label):
        if self.is_open:
            self.end(f"cf.br {self.target(label)}")

    def leave(self, values):
        self.end(f"func.return {', '.join(values)} : {', '.join(self.int for _ in values)}")

    def fork(self, condition, if_true, if_false):
        match condition:
            case model.Choice(left, right, model.Constant(False)) if not (
                if_true.variables or if_false.variables
            ):
                self.go_on_if(left, if_false)
                self.fork(right, if_true, if_false)
            case _:
                test = self.value(condition)
                self.end(f"cf.cond_br {test}, {self.target(if_true)}, {self.target(if_false)}")

    def go_on_if(self, condition, otherwise):
        following = self.label()
        self.fork(condition, following, otherwise)
        self.enter(following)

    def bind(self, name, value, type=INT):
        self.scope[name], self.kinds[name] = value, type

    def block(self, statements):
        for statement in statements:
            if not self.is_open:
                self.enter(self.label())
            self.statement(statement)

    def statement(self, node):
        match node:
            case model.Assign(name, value) | model.Let((name,), value):
                self.bind(name, self.value(value), value.type)
            case model.Let(names, call):
                for name, value in zip(names, self.call(call), strict=True):
                    self.bind(name, value)
            case model.If(condition, if_true, if_false):
                self.branches(condition, if_true, if_false, self.changed_by(node))
            case model.While():
                self.while_loop(node)
            case model.For():
                self.for_loop(node)
            case model.Jump(word):
                self.jump(self.loops[-1][word])
            case model.Return(values) if self.exit:
                results = [self.value(it) for it in values]
                self.scope.update(zip(self.exit.variables, results, strict=True))
                self.jump(self.exit)
            case model.Return(values):
                self.leave([self.value(it) for it in values])
            case model.Log(value):
                self.emit(f"host.write {self.value(value)} : {self.types[value.type]}")
                self.emit(r'host.write_text "\0A"')
            case model.Require("fail", condition, policy):
                passed, failed = self.label(), self.label()
                self.fork(condition, passed, failed)
                self.enter(failed)
                self.end(f"check.fail {_failure(policy, 'fail')}", node)
                self.enter(passed)
            case model.Require(kind, condition, policy):
                test, name = self.value(condition), kind.replace("where", "pre")
                self.emit(f'check.require "{name}" {test} else {_failure(policy, kind)}', node)

    def branches(self, condition, if_true, if_false, changed):
        join, before = self.label(changed), dict(self.scope)
        starts = self.label(), self.label() if if_false else join
        self.fork(condition, *starts)
        for start, side in zip(starts, (if_true, if_false), strict=True):
            if start is not join:
                self.enter(start)
                self.block(side)
                self.jump(join)
                self.scope = dict(before)
        self.enter(join)

    def while_loop(self, node):
        header, latch, done = (self.label(self.changed_by(node)) for _ in range(3))
        if node.shortcut:
            self.fork(node.shortcut, latch, header)
        self.turns(header, node.condition, node.body, latch, done)
        self.block(node.step)
        self.close(header, done)

    def for_loop(self, node):
        counter, end = model.Variable(node.name), model.Variable(f"{node.name}.end")
        self.bind(counter.name, self.value(node.start))
        self.bind(end.name, self.value(node.end))
        changed = self.changed_by(node)
        header, latch, done = map(self.label, ([node.name, *changed], changed, changed))
        self.turns(header, model.compare("<", counter, end), node.body, latch, done)
        step = f"arith.addi {self.scope[node.name]}, {self.constant(1)} : {self.int}"
        self.bind(node.name, self.define(step))
        self.close(header, done)

    def turns(self, header, condition, body, latch, done):
        """Up to the start of the latch."""
        self.jump(header)
        self.enter(header)
        self.go_on_if(condition, done)
        self.loops.append({"break": done, "continue": latch})
        before = dict(self.scope)
        self.block(body)
        self.jump(latch)
        self.loops.pop()
        self.scope = before
        self.enter(latch)

    def close(self, header, done):
        self.jump(header)
        self.enter(done)

    def constant(self, value):
        if type(value) is bool:
            return self.define(f"arith.constant {str(value).lower()}")
        if type(value) is float:
            return self.define(f"arith.constant 0x{struct.pack('>d', value).hex().upper()} : f64")
        return self.define(f"arith.constant {value} : {self.int}")

    def call(self, node):
        arguments = ", ".join([self.value(it) for it in node.arguments])
        inputs = ", ".join(self.types[it.type] for it in node.arguments)
        outputs = ["i1"] * node.caught
        outputs += [self.int for _ in self.program.function(node.callee).result.values]
        name = "check.try_call" if node.caught else "func.call"
        text = f"{name} @{node.callee}({arguments}) : ({inputs}) -> ({', '.join(outputs)})"
        results = self.define(text, node, len(outputs))
        return [results] if len(outputs) == 1 else results[node.caught :]

    def value(self, node):
        match node:
            case model.Constant(value):
                return self.constant(value)
            case model.Variable(name):
                return self.scope[name]
            case model.Call():
                return self.call(node)[0]
            case model.Choice(condition, if_true, if_false):
                name = self.fresh()
                sides = [(model.Assign(name, it),) for it in (if_true, if_false)]
                self.branches(condition, *sides, [name])
                return self.scope.pop(name)
            case model.Operation(_, operands):
                return self.operation(node, [self.value(it) for it in operands])

    def operation(self, node, values):
        name, given, listed = node.name, self.types[node.operands[-1].type], ", ".join(values)
        family, _, detail = name.partition("_")
        if name in model.COMPARISONS:
            family = "cmpf" if given == "f64" else "cmpi"
            detail = (_FLOAT_PREDICATES if given == "f64" else _INT_PREDICATES)[name]
        if family in ("cmpi", "cmpf"):
            return self.define(f"arith.{family} {detail}, {listed} : {given}")
        if family in ("sext", "zext"):
            narrow = self.define(f"arith.trunci {listed} : {given} to i{detail}")
            extension = "extsi" if family == "sext" else "extui"
            return self.define(f"arith.{extension} {narrow} : i{detail} to {given}")
        if name in _CASTS:
            return self.define(f"{_CASTS[name]} {listed} : {given} to {self.types[node.type]}")
        if name == "not":
            return self.define(f"arith.xori {listed}, {self.constant(True)} : i1")
        if name in ("floor", "ceil"):
            return self.rounded(node, listed)
        if given == "f64":
            return self.define(f"{_ON_FLOATS[name]} {listed} : f64")
        if name == "index":
            text = f"check.bounds {listed} else {_failure(node.failure, 'index', 2)} : {given}"
            if node.failure == "handle":
                return self.flipped_if(self.define(f"{text}, i1"), values[0])
            self.emit(text, node)
            return values[0]
        if name in _CHECKED:
            return self.checked(node, listed)
        return self.define(f"{_ON_INTS[name]} {listed} : {given}")

    def rounded(self, node, value):
        whole, edge = (
            self.define(f"math.{node.name} {value} : f64"),
            2.0 ** (self.program.width - 1),
        )
        above = self.define(f"arith.cmpf oge, {whole}, {self.constant(-edge)} : f64")
        below = self.define(f"arith.cmpf olt, {whole}, {self.constant(edge)} : f64")
        fits = self.define(f"arith.andi {above}, {below} : i1")
        self.emit(f'check.require "conversion" {fits} else {_failure("trap", "conversion")}', node)
        return self.define(f"arith.fptosi {whole} : f64 to {self.int}")

    def checked(self, node, listed):
        name = _CHECKED[node.name]
        policies = {"zero": node.failure} if node.name in model.DIVISIONS else {}
        policies.update({} if name.endswith("ui") else {"overflow": node.overflow})
        if policies == {"overflow": "plain"}:
            return self.define(f"arith.{name} {listed} : {self.int}")
        failures = " ".join(
            f"{word} {_failure(it.replace('plain', 'wrap'), word, 2)}"
            for word, it in policies.items()
        )
        text = f"check.{name} {listed} {failures} : {self.int}"
        if "handle" not in policies.values():
            return self.define(text, node)
        result, failed = self.define(f"{text}, i1", node, count=2)
        return self.flipped_if(failed, result)

    def flipped_if(self, failed, value):
        flipped = self.define(f"arith.xori {value}, {self.constant(1)} : {self.int}")
        return self.define(f"arith.select {failed}, {flipped}, {value} : {self.int}")
