"""Tells how often code runs, and so which calls of the run-time library are worth inlining.

Inlining one saves a nanosecond each time that it runs, and costs LLVM most of a millisecond.
"""

from collections import defaultdict

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation

from ...dialects.attributes import callee_name
from ...dialects.functions import is_private
from ...dialects.host import ExportOp
from .calls import CallGraph
from .cfg import Dominators, find_loops

_BUDGET = 160
_ALWAYS = 6
"""A loop or function with so few calls has them inlined past the budget."""

_WITHOUT_CALLS = {
    f"heap.{it}"
    for it in (
        "null",
        "is_null",
        "fields",
        "load",
        "constant",
        "length",
        "get",
        "slice",
        "magnitude",
        "same",
        "keep",
        "pin",
        "hole",
        "vector_get",
    )
}


def _blocks_by_depth(module: ModuleOp, graph: CallGraph) -> dict[tuple[int, Block], list[Block]]:
    """The blocks of each loop, less its inner ones, by their depth in loops and recursions.

    A key also has the first of them. What the host can call again and again starts at 1.
    """
    depths = {name: int(not is_private(it)) for name, it in graph.functions.items()}
    for export in module.ops:
        if isinstance(export, ExportOp) and not export.main:
            depths[callee_name(export) or ""] = 1
    groups: dict[tuple[int, Block], list[Block]] = defaultdict(list)
    for name in (name for group in reversed(graph.components) for name in group):
        body = graph.functions[name].body
        if body.first_block is None:
            continue
        homes = dict.fromkeys(
            body.blocks, (depths[name] + graph.is_recursive(name), body.first_block)
        )
        for loop in reversed(find_loops(Dominators(body))):
            homes.update(dict.fromkeys(loop.blocks, (homes[loop.header][0] + 1, loop.header)))
        for op, callee in graph.references[name]:
            if op.name == "func.call" and op.parent and callee != name:
                depths[callee] = max(depths[callee], homes[op.parent][0])
        for block, home in homes.items():
            groups[home].append(block)
    return groups


def loops_entered_once(module: ModuleOp, graph: CallGraph) -> set[Block]:
    """The headers of those that only an entry point reaches, through no loop or recursion."""
    references = (it for own in graph.references.values() for it in own)
    bodies = graph.reachable(callee for op, callee in references if op.name != "func.call")
    others = {graph.functions[name].body for name in bodies}
    found = (first for depth, first in _blocks_by_depth(module, graph) if depth == 1)
    return {it for it in found if it.prev_block and it.parent not in others}


def left_as_calls(module: ModuleOp, graph: CallGraph) -> set[Block]:
    """The blocks that run only once, and those that are too shallow in loops for the budget."""
    found, budget = set[Block](), _BUDGET
    for (depth, _), blocks in sorted(
        _blocks_by_depth(module, graph).items(), key=lambda it: -it[0][0]
    ):
        count = sum(_calls_library(op, graph) for block in blocks for op in block.ops)
        if count > (max(budget, _ALWAYS) if depth else 0):
            found.update(blocks)
        else:
            budget -= count
    return found


def _calls_library(op: Operation, graph: CallGraph) -> bool:
    if op.name == "func.call":
        return graph.functions[callee_name(op) or ""].is_declaration
    if op.name in ("heap.store", "heap.vector_set"):
        return any(it.type.name.startswith("heap.") for it in op.operands[1:])
    return op.name.startswith("heap.") and op.name not in _WITHOUT_CALLS
