"""Compiles a module of the run-time library, in the subset of `runtime.subset`, to the core.

The module is imported first, so that annotations and constants are the objects that CPython made.
"""

import ast
import inspect
from types import ModuleType

from xdsl.dialects.builtin import ModuleOp

from ...dialects.functions import functions_of
from ...support.source import Source
from .memory import refusing
from .statements import FunctionCompiler


def compile_library_module(library: ModuleType) -> ModuleOp:
    """Each function becomes a public one, named by its symbol, that C could call."""
    source = Source(f"{library.__name__.replace('.', '/')}.py", inspect.getsource(library))
    module = ModuleOp([])
    compilers: list[FunctionCompiler] = []
    for node in ast.parse(source.text).body:
        if isinstance(node, ast.FunctionDef) and not _has_no_body(getattr(library, node.name)):
            with refusing(node, source):
                compilers.append(FunctionCompiler(getattr(library, node.name), node, source))
                module.body.block.add_op(compilers[-1].compile())
    defined = functions_of(module)
    used = {name: it for compiler in compilers for name, it in compiler.declarations.items()}
    module.body.block.add_ops(it for name, it in used.items() if name not in defined)
    return module


def _has_no_body(function: object) -> bool:
    return any(hasattr(function, mark) for mark in ("is_extern", "is_table", "op_name"))
