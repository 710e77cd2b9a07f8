"""From a checked program to the `sspur` dialect."""

from xdsl.dialects import func
from xdsl.dialects.builtin import ArrayAttr, FunctionType, ModuleOp, TupleType, UnitAttr
from xdsl.ir import Operation, TypeAttribute

from ....dialects import check, host, sspur
from ....dialects.attributes import symbol_name, text_attr
from ....dialects.builder import Builder
from ....dialects.functions import entry_block, new_function
from ....support.source import Span
from .. import syntax, types
from ..declarations import Declarations
from ..errors import Unsupported
from ..facts import Facts
from .functions import FunctionEmitter
from .values import SCALAR_TYPES, parts_of


class ModuleEmitter:
    """Emits each function that can be compiled, and keeps the reason for each of the others."""

    def __init__(self, declarations: Declarations, facts: Facts, testing: bool) -> None:
        self._declarations = declarations
        self._facts = facts
        self._testing = testing
        self.refused: dict[syntax.Function, Unsupported] = {}
        self._functions: dict[syntax.Function, func.FuncOp] = {}
        callers: dict[syntax.Function, list[tuple[syntax.Function, Span]]] = {}
        for function in declarations.functions.values():
            emitter = self._emitter()
            try:
                self._functions[function] = emitter.function(function)
            except Unsupported as refusal:
                self.refused[function] = refusal
            for callee, call in emitter.calls.items():
                callers.setdefault(callee, []).append((function, call))
        pending = list(self.refused)
        for callee in pending:
            for caller, call in callers.get(callee, ()):
                if self._functions.pop(caller, None):
                    self.refused[caller] = self.refused[callee].through(callee.span.text, call)
                    pending.append(caller)

    def _emitter(self) -> FunctionEmitter:
        return FunctionEmitter(self._declarations, self._facts, self._testing)

    def program(self) -> ModuleOp:
        """A module that exports every function, and `main` as the entry point too."""
        ops: list[Operation] = list(self._functions.values())
        for function, op in self._functions.items():
            parameters = [self._facts.variables[it] for it in function.parameters]
            names = [path for it in parameters for path, _ in parts_of(it.type, it.name)]
            export = _export(function.span.text, op, names)
            inputs = [_grouped(parameter.type) for parameter in parameters]
            result = _grouped(self._declarations.signature(function).result)
            if any(isinstance(type, TupleType) for type in (*inputs, result)):
                export.grouped_names = ArrayAttr([text_attr(it.name) for it in parameters])
                export.grouped_type = FunctionType.from_lists(inputs, [result])
            ops.append(export)
            if function.span.text == "main" and not parameters:
                entry = _entry_point(op)
                ops += entry, _export("main", entry, [], main=True)
        return ModuleOp(ops)

    def tests(self) -> ModuleOp:
        """A module that exports the examples and then the tests, in the order that they run."""
        cases: dict[str, syntax.Test | syntax.Clause] = {
            f"{name}.ex{number}": example
            for name, function in sorted(self._declarations.functions.items())
            for number, example in enumerate(function.clauses_of("ex"), 1)
        }
        cases.update((test.span.text, test) for test in self._declarations.tests)
        ops: list[Operation] = list(self._functions.values())
        for name, case in cases.items():
            op = self._test(name, case)
            ops += op, _export(name, op, [])
        return ModuleOp(ops, {sspur.UNDER_TEST: UnitAttr()})

    def _test(self, name: str, case: syntax.Test | syntax.Clause) -> func.FuncOp:
        emitter, symbol = self._emitter(), symbol_name(name)
        try:
            op = emitter.test(symbol, case)
            for callee in emitter.calls:
                if callee in self.refused:
                    raise self.refused[callee]
        except Unsupported as refusal:
            return emitter.failing_test(symbol, refusal.reason, case.span)
        return op


def _grouped(type: types.Type) -> TypeAttribute:
    if isinstance(type, types.Tuple):
        return TupleType(tuple(map(_grouped, type.items)))
    return SCALAR_TYPES[type]


def _export(name: str, op: func.FuncOp, parameters: list[str], main: bool = False) -> host.ExportOp:
    export = host.ExportOp.of(name, op.sym_name.data, parameters, main)
    export.location = op.location
    return export


def _entry_point(main: func.FuncOp) -> func.FuncOp:
    """Drops the result of `main`, which would otherwise be the exit status."""
    entry = new_function("main.entry", [], [], main.location)
    ir = Builder(entry_block(entry), main.location)
    ir.call(main.sym_name.data, [], main.function_type.outputs.data, {check.UNCOUNTED: UnitAttr()})
    ir.add(func.ReturnOp)
    return entry
