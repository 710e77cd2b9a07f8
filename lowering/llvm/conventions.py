"""How each function is called, and how much stack a call of it can need."""

from typing import NamedTuple

from xdsl.dialects import func
from xdsl.ir import Operation

from ...dialects import check
from ...dialects.attributes import error_at
from ...dialects.functions import is_private, is_tail_call
from ...passes.analysis.calls import CallGraph

_FRAME_OVERHEAD = 64
_BYTES_PER_VALUE = 8


class Convention(NamedTuple):
    symbol: str
    takes_context: bool
    """It can trap or write, and so gets the context ahead of its own arguments."""
    can_fail: bool
    """It returns a status after its own results."""
    name: str
    """LLVM's name for it. `tailcc` lets a call with any arguments replace its caller."""


def _fails_by(op: Operation, kind: type) -> bool:
    return isinstance(op, check.CheckOp) and any(isinstance(it, kind) for it in op.failures())


def conventions(graph: CallGraph) -> dict[str, Convention]:
    checks = {
        name: [op for op in ops if isinstance(op, check.CheckOp)] for name, ops in graph.ops.items()
    }
    trapping, deopting = (
        graph.with_callers(
            {name for name, ops in checks.items() if any(_fails_by(op, kind) for op in ops)}
        )
        for kind in (check.TrapAttr, check.DeoptAttr)
    )
    with_context = trapping | graph.writers()
    looping = {
        name
        for caller, references in graph.references.items()
        for op, callee in references
        if is_tail_call(op) and graph.in_cycle(caller, callee)
        for name in (caller, callee)
    }
    return {
        name: Convention(
            _symbol(function),
            name in with_context,
            name in trapping or name in deopting,
            "tailcc" if name in looping else "ccc",
        )
        for name, function in graph.functions.items()
    }


def _symbol(function: func.FuncOp) -> str:
    name = function.sym_name.data
    if name.startswith("llvm."):
        raise error_at(function, "names that begin with `llvm.` are reserved")
    # The prefix keeps a user's `malloc` or `sin` apart from the C library's.
    return f"fn.{name}" if is_private(function) and not function.is_declaration else name


def stack_needs(graph: CallGraph) -> dict[str, int]:
    """An upper estimate for each function, as if every value were spilled and all else inlined."""
    flat: dict[str, int] = {}
    needs: dict[str, int] = {}
    limits = [
        op.limit.value.data
        for ops in graph.ops.values()
        for op in ops
        if isinstance(op, check.DepthOp)
    ]
    for group in graph.components:
        ops = [op for name in group for op in graph.ops[name]]
        below = [it for name in group for it in graph.callees(name) if it in needs]
        values = sum(len(op.results) + len(op.successors) for op in ops)
        values += sum(len(graph.functions[name].function_type.inputs) for name in group)
        frame = _FRAME_OVERHEAD + _BYTES_PER_VALUE * values
        frame += max((flat[it] for it in below), default=0)
        grows = any(
            graph.in_cycle(name, callee) and not is_tail_call(op)
            for name in group
            for op, callee in graph.references[name]
        )
        need = frame * (max(limits, default=1) if grows else 1)
        flat.update(dict.fromkeys(group, frame))
        needs.update(dict.fromkeys(group, need + max((needs[it] for it in below), default=0)))
    return needs
