"""Fits a module's calls to WASI: those of the C library go to the stand-ins of `runtime.wasi`."""

import inspect

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, StringAttr, SymbolRefAttr

from ...dialects.attributes import error_at, symbol_reference
from ...passes.analysis.calls import CallGraph
from ...runtime import containers, wasi
from ...runtime.subset import symbol

_STAND_INS = {
    name: symbol(function)
    for name, function in inspect.getmembers(wasi, inspect.isfunction)
    if function.__module__ == wasi.__name__ and function is not wasi.start
}
_STAND_INS[symbol(containers.container_limit)] = _STAND_INS.pop("container_limit")
_STARTS_A_PROGRAM = "newel.runtime.circuit.outside.hand_over"
"""By name, so that no build imports the simulator for it."""


def refuse_what_wasi_lacks(graph: CallGraph) -> None:
    for op in graph.process_ops():
        raise error_at(op, "WebAssembly cannot switch stacks, and so has no processes")
    for op, callee in (it for own in graph.references.values() for it in own):
        if callee == _STARTS_A_PROGRAM:
            raise error_at(op, "WebAssembly cannot start another program, such as a sub-compiler")


def use_stand_ins(module: ModuleOp) -> None:
    functions = {op.sym_name.data: op for op in module.ops if isinstance(op, llvm.FuncOp)}
    if symbol(wasi.start) in functions:
        return  # These are the stand-ins themselves, which call the real ones.
    renamed = {
        name: _STAND_INS[name]
        for name, function in functions.items()
        if name in _STAND_INS and function.body.first_block is None
    }
    for name, new in renamed.items():
        functions[name].sym_name = StringAttr(new)
    for op in module.walk() if renamed else ():
        for key in ("callee", "global_name"):
            named = op.properties.get(key)
            if isinstance(named, SymbolRefAttr) and named.string_value() in renamed:
                op.properties[key] = symbol_reference(renamed[named.string_value()])
