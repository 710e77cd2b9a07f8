"""Inlining."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import cf, func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.passes import ModulePass

from ..dialects import check
from ..dialects.attributes import callee_name
from ..dialects.builder import Builder
from ..dialects.functions import entry_block, is_private, is_tail_call, stays_apart
from ..dialects.traits import Allocates, has_trait, is_pure
from .analysis.calls import CallGraph
from .analysis.cfg import (
    Dominators,
    Edge,
    edges,
    find_loops,
    has_cycle,
    ops_within,
    reverse_postorder,
    successors,
)
from .dce import remove_dead_functions
from .editing import erase, rebranch, split_after
from .tail_recursion import returned_by

_MAX_CALLER_SIZE = 2000
_MAX_RECURSION_LEVELS = 3
_MAX_CHEAP_RESULTS = 4
"""More come back through memory, as the state that a step of a loop changes does."""
_MAX_BASE_CASE = 8
_REPEATABLE_READS = ("heap.load", "heap.fields", "heap.length")


@dataclass(frozen=True)
class InlinePass(ModulePass):
    """Inline functions of up to `size` ops, and larger ones that have few callers.

    A recursive function is left alone, and a private one that is no longer called is removed.
    """

    name = "core-inline"

    size: int = 60

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        graph = CallGraph(op)
        sizes = {name: len(ops) for name, ops in graph.ops.items()}
        calls = Counter(callee for name in graph.functions for callee in graph.callees(name))
        laden = set(graph.heap_users())
        exported = {callee_name(top) for top in op.ops}
        makers = set(graph.having("heap.cell"))

        def is_new_cell(value: SSAValue) -> bool:
            op = value.owner
            if not makers or not isinstance(op, Operation) or value.type.name != "heap.object":
                return False
            maker = callee_name(op) or ""
            return op.name == "heap.cell" or (maker in makers and sizes[maker] <= self.size)

        def size_limit(call: Operation, name: str) -> int:
            function = graph.functions[name]
            is_alone = calls[name] == 1 and is_private(function) and name not in exported
            is_dear = is_alone and len(function.function_type.outputs) > _MAX_CHEAP_RESULTS
            if any(map(is_new_cell, call.operands)) and calls[name] <= 3:
                # The cell may then need no memory.
                return self.size * (8 if is_alone else 4)
            if name in laden and not is_dear and not _has_loop_with_checks(function):
                return self.size
            if is_alone:
                return self.size * 8
            # What the caller knows of the arguments can erase the checks of a whole loop.
            return self.size * 4 if calls[name] <= 3 and has_cycle(function.body) else self.size

        for caller in (name for group in graph.components for name in group):
            # Last first, so that no op is moved by more than one split.
            for call, name in reversed(graph.references[caller]):
                callee = graph.functions[name]
                if (
                    sizes[name] <= size_limit(call, name)
                    and sizes[caller] + sizes[name] <= _MAX_CALLER_SIZE
                    and not graph.is_recursive(name)
                    and can_inline(call, graph.functions[caller], callee)
                ):
                    inline_call(call, callee.body)
                    sizes[caller] += sizes[name]
        if any(size != len(graph.ops[name]) for name, size in sizes.items()):
            remove_dead_functions(op)


def _has_loop_with_checks(function: func.FuncOp) -> bool:
    loops = find_loops(Dominators(function.body))
    return any(
        isinstance(op, check.CheckOp) for it in loops for block in it.blocks for op in block.ops
    )


def can_inline(call: Operation, caller: func.FuncOp, callee: func.FuncOp) -> bool:
    return (
        isinstance(call, func.CallOp)
        and not callee.is_declaration
        and not stays_apart(callee)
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
    for block in order:
        copy = blocks[block]
        values.update(zip(block.args, copy.args, strict=True))
        for op in block.ops:
            if isinstance(op, func.ReturnOp):
                Builder(copy, op.location).branch(rest, [values[it] for it in op.operands])
            elif op.regions:
                copy.add_op(op.clone(values, blocks))
            else:
                copy.add_op(op.clone_without_regions(values, blocks, clone_name_hints=False))


@dataclass(frozen=True)
class InlineRecursionPass(ModulePass):
    """Inline a function into itself while it stays under `size` ops, to spread a call's cost.

    The calls that are left are not made for a case in which the function returns at once.
    """

    name = "core-inline-recursion"

    size: int = 250

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        graph = CallGraph(op)
        for name, function in graph.functions.items():
            # A copy of a tail call would no longer replace its caller.
            if name not in graph.callees(name) or any(map(is_tail_call, graph.ops[name])):
                continue
            forks, size = _forks(function), len(graph.ops[name])
            shortcut = _with_base_case_first(function) if forks else None
            if not any(has_trait(type(it), Allocates) for it in graph.ops[name]):
                _unroll(function, size, self.size)
            elif forks:
                # An allocation is much more code than its one op. A chain may yet become a loop.
                _unroll(function, size, self.size // 3)
            if shortcut:
                for call in _own_calls(function):
                    inline_call(call, shortcut)


def _own_calls(function: func.FuncOp) -> list[Operation]:
    """Last first."""
    calls = [op for op in ops_within(function) if callee_name(op) == function.sym_name.data]
    return [op for op in reversed(calls) if can_inline(op, function, function)]


def _forks(function: func.FuncOp) -> bool:
    """Whether one call can make more than one, so that most calls make none."""
    homes = [op.parent for op in _own_calls(function) if op.parent]
    later = [it for block in homes for it in successors(block)]
    reached = set(later)
    for block in later:
        later += set(successors(block)) - reached
        reached.update(successors(block))
    return len(set(homes)) < len(homes) or not reached.isdisjoint(homes)


def _unroll(function: func.FuncOp, body_size: int, limit: int) -> None:
    original, size = function.body.clone(), body_size
    for _ in range(_MAX_RECURSION_LEVELS):
        calls = _own_calls(function)
        size += len(calls) * body_size
        if size > limit:
            return
        for call in calls:
            inline_call(call, original)


def _with_base_case_first(function: func.FuncOp) -> Region | None:
    """A body that does as the function's does, and calls it unless its first test ends it."""
    *tests, branch = entry_block(function).ops
    if not isinstance(branch, cf.ConditionalBranchOp) or not _is_short(tests):
        return None
    if not all(is_pure(it) or it.name in _REPEATABLE_READS for it in tests):
        return None
    ends = [returned_by(it) is not None and _is_short(it.ops) for it in branch.successors]
    if ends[0] == ends[1]:
        return None
    body = function.body.clone()
    entry = body.blocks[0]
    assert entry.last_op is not None
    ir, ways = Builder(Block(), function.location), edges(entry.last_op)
    body.add_block(ir.block)
    outputs = function.function_type.outputs.data
    ir.add(func.ReturnOp, ir.call(function.sym_name.data, entry.args, outputs))
    ways[ends.index(False)] = Edge(ir.block, ())
    rebranch(entry.last_op, ways)
    return body


def _is_short(ops: Iterable[Operation]) -> bool:
    work = [it for it in ops if it.operands]
    return len(work) <= _MAX_BASE_CASE and not any(callee_name(it) or it.regions for it in work)
