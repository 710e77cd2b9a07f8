"""Moves a function's entry checks to its callers, where more is known of the arguments."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ..dialects import check
from ..dialects.builder import Builder
from ..dialects.functions import PRIVATE, is_tail_call
from ..dialects.traits import Repeatable, has_trait, is_pure
from . import erasure
from .analysis.calls import CallGraph
from .analysis.cfg import Dominators, is_plain_branch
from .editing import erase, remove_unreachable_blocks
from .inline import can_inline, inline_call
from .prover.selection import is_entry_check

_CALL_KIND = StringAttr("call")
_MAX_CONTRACT_SIZE = 200


@dataclass(frozen=True)
class SplitContractsPass(ModulePass):
    """Make a function a wrapper of entry checks around a body that assumes them.

    The wrapper is inlined into each caller, so one that proves the checks skips them.
    """

    name = "split-contracts"

    audit: bool = False

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        graph = CallGraph(op)
        called = {callee for name in graph.functions for callee in graph.callees(name)}
        wrappers = {
            name: function
            for name, function in graph.functions.items()
            if name in called
            and f"{name}.body" not in graph.functions
            and any(map(is_entry_check, graph.ops[name]))
            # A tail call to a wrapper would have to stay one after inlining.
            and not any(
                is_tail_call(it) and graph.in_cycle(name, to) for it, to in graph.references[name]
            )
            and self._split(function, f"{name}.body")
        }
        if not wrappers:
            return
        graph = CallGraph(op)
        for caller, references in graph.references.items():
            for call, callee in reversed(references):
                if callee in wrappers and can_inline(
                    call, graph.functions[caller], wrappers[callee]
                ):
                    at_call = wrappers[callee].body.clone()
                    for inner in filter(is_entry_check, at_call.walk()):
                        inner.properties["kind"] = _CALL_KIND
                    inline_call(call, at_call)

    def _split(self, function: func.FuncOp, body_name: str) -> bool:
        if not _entry_ops(function) or check.DEPTH_LIMIT in function.attributes:
            return False
        body = function.clone()
        body.sym_name, body.sym_visibility = StringAttr(body_name), PRIVATE
        assert function.parent is not None
        function.parent.insert_op_after(body, function)
        for op in _entry_ops(body):
            if isinstance(op, check.RequireOp) and check.stops(op.failure) and not self.audit:
                erasure.assume(Builder.ahead_of(op), op.condition, self.audit)
            if isinstance(op, check.RequireOp | check.ArithmeticOp):
                stops = [name for name, it in op.properties.items() if check.stops(it)]
                erasure.erase_failures(op, stops, self.audit)

        last = _entry_ops(function)[-1]
        assert last.parent is not None
        while last.next_op is not None:
            erase(last.next_op)
        builder = Builder(last.parent, function.location)
        results = builder.call(body_name, function.args, function.function_type.outputs.data)
        builder.add(func.ReturnOp, results)
        remove_unreachable_blocks(function.body)
        return True


def _entry_ops(function: func.FuncOp) -> list[Operation]:
    """The ops up to the last entry check, if the body can run them again to the same effect."""
    dominators = Dominators(function.body)
    ops: list[Operation] = []
    found: list[Operation] = []
    for block in dominators.order:
        if any(
            dominators.rank[it] >= dominators.rank[block] for it in dominators.predecessors[block]
        ):
            break
        for op in block.ops:
            ops.append(op)
            is_repeatable = is_pure(op) or is_plain_branch(op) or has_trait(type(op), Repeatable)
            if not is_repeatable or len(ops) > _MAX_CONTRACT_SIZE:
                return found
            if is_entry_check(op) and all(
                dominators.dominates(block, it) for it in dominators.order[dominators.rank[block] :]
            ):
                found = list(ops)
    return found
