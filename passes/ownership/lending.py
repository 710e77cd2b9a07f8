"""Spares a count for what is read from a cell, where nothing can overwrite it while it is used."""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import TypeGuard

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation, SSAValue

from ...dialects import cells, heap
from ...dialects.traits import has_trait
from ..analysis.calls import CallGraph
from ..analysis.cfg import edges
from ..analysis.writes import NOWHERE, Places, Writes, overlaps, written_by

_READS = (heap.LoadOp, cells.VectorGetOp)
_STORES = (heap.StoreOp, cells.VectorSetOp)
_CELLS = (heap.CellOp, cells.WatchedCellOp)
_MAX_STEPS = 2000
"""Of the search from one read."""
_MAX_GAP = 200
"""Ops from a new cell to a store that is still known to be its first."""


class Lending:
    def __init__(self, graph: CallGraph) -> None:
        self._graph = graph

    @cached_property
    def _writes(self) -> Writes:
        return Writes(self._graph, cache(_released_by))

    def mark(self, reads: Iterable[Operation]) -> None:
        for read in reads:
            if _stays(read, self._writes):
                read.attributes[cells.LENT] = UnitAttr()

    def may_overwrite(self, ops: Iterable[Operation], reads: Iterable[Operation]) -> bool:
        written = NOWHERE.union(*map(self._writes.by, ops))
        return any(overlaps(written, cells.place_of(it)) for it in reads)


def is_read(op: object) -> TypeGuard[Operation]:
    return isinstance(op, _READS) and bool(heap.references_among(op.results))


def _released_by(op: Operation) -> Places:
    if isinstance(op, cells.StrongOp | cells.CollectOp):
        # A loan keeps its lender alive, and these could see that.
        return frozenset({None})
    return NOWHERE if isinstance(op, cells.VectorPushOp) or _fills_new_cell(op) else written_by(op)


def _fills_new_cell(store: Operation) -> bool:
    """Whether it stores to fields that are still as null as their cell was made with."""
    if not isinstance(store, heap.StoreOp) or not isinstance(made := store.object.owner, _CELLS):
        return False
    filled = _positions(store)
    old = heap.references_among(it for at, it in enumerate(made.operands) if at in filled)
    if made.parent is not store.parent or not all(isinstance(it.owner, heap.NullOp) for it in old):
        return False
    op = made.next_op
    for _ in range(_MAX_GAP):
        if op is None or op is store:
            break
        is_elsewhere = isinstance(op, heap.CellAccessOp) and not filled & _positions(op)
        if store.object in op.operands[is_elsewhere:]:
            return False
        op = op.next_op
    return op is store


def _positions(access: heap.CellAccessOp) -> set[int]:
    first = access.first.value.data
    return set(range(first, first + len(access.operands) - 1 + len(access.results)))


def _stays(read: Operation, writes: Writes) -> bool:
    """Whether no op may overwrite it while what it gives, or what comes of that, is alive."""
    place = cells.place_of(read)
    passed = (op for value in derived_from(read.results) for op in _while_alive(value))
    return not any(
        step > _MAX_STEPS or overlaps(writes.by(op), place) for step, op in enumerate(passed)
    )


def _while_alive(value: SSAValue) -> Iterator[Operation]:
    def before(op: Operation) -> list[Operation]:
        if op.prev_op is not None or op.parent is None or op.parent is value.owner:
            return [op.prev_op] if op.prev_op else []
        return [use.operation for use in op.parent.uses]

    users = [use.operation for use in value.uses]
    # A store lets go of the old value last of all, when it has done with its operands.
    pending = [it for op in users for it in (before(op) if isinstance(op, _STORES) else [op])]
    seen = {value.owner}
    while pending:
        if (op := pending.pop()) not in seen:
            seen.add(op)
            yield op
            pending += before(op)


def derived_from(values: Iterable[SSAValue]) -> list[SSAValue]:
    """These references, and all that may go without a count for as long as they do."""
    found = dict.fromkeys(heap.references_among(values))
    pending = list(found)
    while pending:
        value = pending.pop()
        for use in value.uses:
            op, derived = use.operation, list[SSAValue]()
            if use.index == 0 and (isinstance(op, _READS) or has_trait(type(op), heap.Lends)):
                derived += heap.references_among(op.results)
            for target, passed in edges(op) if op.successors else ():
                derived += [it for it in target.args if passed[it.index] is value]
            pending += [it for it in derived if it not in found]
            found.update(dict.fromkeys(derived))
    return list(found)
