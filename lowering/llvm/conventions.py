"""How each function is called, and how much stack a call of it can need."""

from collections.abc import Iterable
from typing import NamedTuple

from xdsl.dialects import func
from xdsl.ir import Attribute, Operation

from ...dialects import check
from ...dialects.attributes import error_at
from ...dialects.functions import is_private, is_tail_call
from ...dialects.traits import integer_width
from ...interpreter.scalars import number_of
from ...passes.analysis.calls import CallGraph
from ...runtime.subset import WORD

_FRAME_OVERHEAD = 64
_RESULT_REGISTERS = 2
"""Besides the one for the status."""


class Convention(NamedTuple):
    symbol: str
    takes_context: bool
    """It can trap or write, and so gets the context ahead of its own arguments."""
    can_fail: bool
    """It returns a status after its own results."""
    name: str
    """LLVM's name for it. `tailcc` lets a call with any arguments replace its caller."""
    returns_in_memory: bool
    """It stores its own results through a pointer that follows the context. LLVM cannot make a
    tail call whose results do not fit the registers."""

    def is_plain(self) -> bool:
        """Whether C could call the function by its own signature."""
        return not self.takes_context and not self.can_fail and self.name == "ccc"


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
            name in looping and _words(function.function_type.outputs) > _RESULT_REGISTERS,
        )
        for name, function in graph.functions.items()
    }


def _words(types: Iterable[Attribute]) -> int:
    return sum(-(-(integer_width(type) or 64) // 64) for type in types)


def _frame_size(function: func.FuncOp, ops: list[Operation]) -> int:
    words = _words(argument.type for block in function.body.blocks for argument in block.args)
    words += _words(result.type for op in ops for result in op.results)
    words += sum(len(op.operands) for op in ops if "callee" in op.properties)
    reserved = [number_of(op.properties["size"]) or 0 for op in ops if op.name == "raw.stack"]
    return _FRAME_OVERHEAD + WORD * words + sum(int(size) + 2 * WORD for size in reserved)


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
        below = [it for name in group for it in graph.callees(name) if it in needs]
        frame = sum(_frame_size(graph.functions[name], graph.ops[name]) for name in group)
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
