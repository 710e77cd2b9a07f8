"""Inlining."""

from collections import Counter
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.passes import ModulePass

from ..dialects import check
from ..dialects.attributes import callee_name
from ..dialects.builder import Builder
from ..dialects.functions import is_private
from .analysis.calls import CallGraph
from .analysis.cfg import reverse_postorder
from .editing import erase, split_after

_MAX_CALLER_SIZE = 2000


@dataclass(frozen=True)
class InlinePass(ModulePass):
    """Inline functions of up to `size` ops, and private ones with one caller; none that recurs."""

    name = "core-inline"

    size: int = 60

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        graph = CallGraph(op)
        sizes = {name: len(ops) for name, ops in graph.ops.items()}
        uses = Counter(callee for name in graph.functions for callee in graph.callees(name))
        uses.update(name for top in op.ops if (name := callee_name(top)))
        for caller in (name for group in graph.components for name in group):
            # Last first, so that no op is moved by more than one split.
            for call, name in reversed(graph.references[caller]):
                callee = graph.functions[name]
                is_only_use = uses[name] == 1 and is_private(callee)
                if (
                    sizes[name] <= (self.size * 8 if is_only_use else self.size)
                    and sizes[caller] + sizes[name] <= _MAX_CALLER_SIZE
                    and not graph.is_recursive(name)
                    and can_inline(call, graph.functions[caller], callee)
                ):
                    inline_call(call, callee.body)
                    sizes[caller] += sizes[name]


def can_inline(call: Operation, caller: func.FuncOp, callee: func.FuncOp) -> bool:
    return (
        isinstance(call, func.CallOp)
        and not callee.is_declaration
        # A region of another op may have to stay one block.
        and call.parent_op() is caller
        # Until `guard-recursion` has made the depth a value, the call itself is what counts.
        and check.DEPTH_LIMIT not in caller.attributes
        and check.DEPTH_LIMIT not in callee.attributes
    )


def inline_call(call: Operation, body: Region) -> None:
    rest = split_after(call)
    builder = Builder.ahead_of(call)
    order = reverse_postorder(body)
    blocks = {block: Block(arg_types=block.arg_types) for block in order}
    assert rest.parent is not None
    rest.parent.insert_block_before(blocks.values(), rest)
    builder.branch(blocks[order[0]], call.operands)
    erase(call)

    values: dict[SSAValue, SSAValue] = {}
    for block, copy in blocks.items():
        values.update(zip(block.args, copy.args, strict=True))
        for op in block.ops:
            if isinstance(op, func.ReturnOp):
                Builder(copy, op.location).branch(rest, [values[it] for it in op.operands])
            elif op.regions:
                copy.add_op(op.clone(values, blocks))
            else:
                copy.add_op(op.clone_without_regions(values, blocks, clone_name_hints=False))
