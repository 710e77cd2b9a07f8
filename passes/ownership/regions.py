"""Builds a structure that is only read, and then dies whole, in a region that is freed at once."""

from collections.abc import Iterable

from xdsl.dialects import func
from xdsl.dialects.builtin import StringAttr, UnitAttr
from xdsl.ir import BlockArgument, Operation, SSAValue, Use

from ...dialects import cells, heap
from ...dialects.attributes import callee_name, symbol_reference
from ...dialects.builder import Builder
from ...dialects.functions import COMPUTES, PRIVATE, TOTAL
from ..analysis.calls import CallGraph
from ..analysis.cfg import incoming, is_plain_branch, ops_within, receiver_of
from ..guard_recursion import unused_name

_MAKERS = heap.NewOp, heap.CellOp
_READERS = heap.FieldsOp, heap.LoadOp, heap.IsNullOp, cells.SameOp, cells.PinOp, cells.KeepOp
_MAX_OBJECT_SIZE = 128
"""In bytes. It must fit a region's first chunk."""


def use_regions(graph: CallGraph, candidates: Iterable[str]) -> None:
    makers = _may_make_objects(graph)
    for name in candidates:
        if not _only_builds(graph, name, makers):
            continue
        calls = [it for it in graph.calls_from_outside(name) if _dies_whole(graph, _root_of(it))]
        copy = _copy_for_regions(graph, name) if calls else ""
        for call in calls:
            assert call.next_op is not None
            call.callee = symbol_reference(copy)
            region = Builder.ahead_of(call.next_op).value(cells.RegionOp, (), heap.OBJECT)
            _root_of(call).replace_uses_with_if(
                region, lambda use: isinstance(use.operation, heap.ReleaseOp)
            )


def _root_of(call: Operation) -> SSAValue:
    (root,) = heap.references_among(call.results)
    return root


def _may_make_objects(graph: CallGraph) -> set[str]:
    """A heap has one open region, so a builder must call nothing that could close it."""
    opaque = {
        name
        for name, it in graph.functions.items()
        if (it.is_declaration and not it.attributes.keys() & {TOTAL, COMPUTES})
        or any(
            isinstance(op, _MAKERS) or op.name.startswith(("link.", "process."))
            for op in graph.ops[name]
        )
    }
    return graph.with_callers(opaque)


def _only_builds(graph: CallGraph, name: str, makers: set[str]) -> bool:
    """Whether its result holds all the objects that it makes, and no others."""
    ops, outputs = graph.ops[name], graph.functions[name].function_type.outputs
    calls = [op for op, callee in graph.references[name] if callee in makers]
    new = [op for op in ops if isinstance(op, _MAKERS)]
    if (
        [it for it in outputs if heap.is_reference(it)] != [heap.OBJECT]
        or any(not isinstance(op, func.CallOp) or callee_name(op) != name for op in calls)
        or any(op.name.startswith(("link.", "process.")) for op in ops)
        or any(heap.layout(op.operand_types).size > _MAX_OBJECT_SIZE for op in new)
    ):
        return False
    own, joins = set(map(_root_of, (*new, *calls))), list[BlockArgument]()
    pending, takers = list(own), [*new, *(op for op in ops if isinstance(op, func.ReturnOp))]
    while pending:
        for use in pending.pop().uses:
            op = use.operation
            if is_plain_branch(op) and isinstance(joined := receiver_of(use), BlockArgument):
                if joined not in own:
                    own.add(joined)
                    joins.append(joined)
                    pending.append(joined)
            elif isinstance(op, heap.StoreOp) and _fills_in(op):
                takers.append(op)
            elif not isinstance(op, (*_MAKERS, func.ReturnOp, heap.RetainOp, heap.IsNullOp)):
                return False
    taken = [it for op in takers for it in heap.references_among(op.operands)]
    for joined in joins:
        taken += [passed[joined.index] for _, passed in incoming(joined.owner) or ()]
    return all(it in own or isinstance(it.owner, heap.NullOp) for it in taken)


def _fills_in(store: heap.StoreOp) -> bool:
    """Whether it can overwrite no reference but a null."""
    cell, first = store.object.owner, store.first.value.data
    if not heap.references_among(store.values):
        return True
    if not isinstance(cell, heap.CellOp) or cell.parent is not store.parent:
        return False
    others = (use.operation for use in store.object.uses if use.operation is not store)
    return (
        len(store.values) == 1
        and isinstance(cell.operands[first].owner, heap.NullOp)
        and not any(
            isinstance(it, heap.StoreOp) and (it.first == store.first or len(it.values) > 1)
            for it in others
        )
    )


def _dies_whole(graph: CallGraph, root: SSAValue) -> bool:
    """Whether no count of it or of its parts changes, here or in any callee, until its release."""
    parts, pending = {root}, [root]
    while pending:
        value = pending.pop()
        for use in value.uses:
            if value is root and isinstance(use.operation, heap.ReleaseOp):
                continue
            if (found := _parts_from(graph, use)) is None:
                return False
            pending += [it for it in found if it not in parts]
            parts.update(found)
    return True


def _parts_from(graph: CallGraph, use: Use) -> list[SSAValue] | None:
    """`None` unless the use only reads, or stores numbers."""
    op = use.operation
    if is_plain_branch(op) and (joined := receiver_of(use)) is not None:
        return [joined]
    if isinstance(op, func.CallOp):
        callee = graph.functions[callee_name(op) or ""]
        return None if callee.is_declaration else [callee.args[use.index]]
    if isinstance(op, heap.StoreOp):
        return None if heap.references_among(op.values) else []
    parts = list(heap.references_among(op.results))
    is_counted = bool(parts) and isinstance(op, heap.LoadOp) and cells.LENT not in op.attributes
    return parts if isinstance(op, _READERS) and not is_counted else None


def _copy_for_regions(graph: CallGraph, name: str) -> str:
    original, new_name = graph.functions[name], unused_name(f"{name}.region", graph.functions)
    copy = original.clone()
    copy.sym_name, copy.sym_visibility = StringAttr(new_name), PRIVATE
    assert original.parent is not None
    original.parent.insert_op_after(copy, original)
    for op in ops_within(copy):
        if isinstance(op, _MAKERS):
            op.attributes[cells.IN_REGION] = UnitAttr()
        elif isinstance(op, func.CallOp) and callee_name(op) == name:
            op.callee = symbol_reference(new_name)
    return new_name
