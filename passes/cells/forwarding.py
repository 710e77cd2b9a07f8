"""Moves loads out of loops, and drops each load whose result is already at hand."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import cells, heap
from ...dialects.cells import Place
from ..analysis.cfg import Dominators, Loop, find_loops, home_of, ops_in
from ..analysis.writes import NOWHERE, Places, Writes, changed_through, overlaps
from ..editing import erase, remove_unreachable_blocks, replace
from ..loop_versions import builder_ahead_of

_Known = dict[tuple[SSAValue, int | SSAValue], tuple[Place | None, SSAValue]]
"""What some fields hold, by cell and position, and some vectors, by their index."""


def forward_loads(region: Region, writes: Writes) -> None:
    remove_unreachable_blocks(region)
    tree = Dominators(region)
    loops = find_loops(tree)
    written = {
        loop.header: NOWHERE.union(*{writes.by(op) for block in loop.blocks for op in block.ops})
        for loop in loops
    }
    claims = Claims(tree)
    for loop in reversed(loops):
        _hoist(loop, written[loop.header], claims)
    _forward(Dominators(region), writes, written)


class Claims:
    """A load may run early only where its cell is known to be of the type that it takes it for."""

    def __init__(self, tree: Dominators) -> None:
        self._tree = tree
        self._shown: dict[tuple[SSAValue, str], list[Block]] = defaultdict(list)
        """The blocks by whose end a value has been shown to be a cell of some type."""
        self._sure: set[tuple[SSAValue, str]] = set()
        for block in tree.order:
            for op in block.ops:
                if place := cells.place_of(op):
                    self._shown[op.operands[0], place.type].append(block)
                if gives := cells.type_given_by(op):
                    self._sure.add((op.results[0], gives))

    def hold_ahead_of(self, access: Operation, loop: Loop) -> bool:
        """Whether its cell is there, and is what it takes it for, before the loop starts."""
        cell, place = access.operands[0], cells.place_of(access)
        if place is None or home_of(cell) in loop.blocks:
            return False
        return (cell, place.type) in self._sure or any(
            it not in loop.blocks and self._tree.dominates(it, loop.header)
            for it in self._shown[cell, place.type]
        )


def _hoist(loop: Loop, written: Places, claims: Claims) -> None:
    ahead = cache(lambda: builder_ahead_of(loop).before)
    for op in ops_in(loop):
        if not isinstance(op, heap.LoadOp) or not op.results:
            continue
        may_change = any(overlaps(written, changed_through(op, it.type)) for it in op.results)
        if not may_change and claims.hold_ahead_of(op, loop):
            promises = [
                it.operation for r in op.results for it in r.uses if it.operation is op.next_op
            ]
            for moved in (op, *(it for it in promises if isinstance(it, heap.LengthOp))):
                moved.detach()
                Rewriter.insert_op(moved, InsertPoint.before(ahead() or moved))


def _forward(tree: Dominators, writes: Writes, in_loops: dict[Block, Places]) -> None:
    at_end: dict[Block, _Known] = {}
    for block in tree.order:
        first, *others = [at_end[it] for it in tree.predecessors[block] if it in at_end] or [{}]
        known = {key: it for key, it in first.items() if all(o.get(key) == it for o in others)}
        if any(it not in at_end for it in tree.predecessors[block]):
            is_plain_loop = all(
                it in at_end or tree.dominates(block, it) for it in tree.predecessors[block]
            )
            known = _surviving(known, in_loops[block]) if is_plain_loop else {}
        for op in list(block.ops):
            known = _surviving(known, writes.by(op))
            if isinstance(op, heap.CellAccessOp):
                _access(op, known)
            elif isinstance(op, cells.VectorGetOp) and tuple(op.items) == (heap.OBJECT,):
                # LLVM can do as much for numbers, but cannot then lift the loads from the object.
                place, key = cells.place_of(op), (op.vector, op.index)
                if (held := known.setdefault(key, (place, op.results[0])))[1] is not op.results[
                    0
                ] and held[0] == place:
                    replace(op, held[1:])
        at_end[block] = known


def _surviving(known: _Known, written: Places) -> _Known:
    return (
        {key: it for key, it in known.items() if not overlaps(written, it[0])} if written else known
    )


def _access(op: heap.CellAccessOp, known: _Known) -> None:
    values: Sequence[SSAValue] = [*op.operands[1:], *op.results]
    fresh: _Known = {
        (op.operands[0], at): (changed_through(op, it.type), it)
        for at, it in enumerate(values, op.first.value.data)
    }
    held = [known[key][1] for key, it in fresh.items() if key in known and known[key][0] == it[0]]
    if not values:
        erase(op)
    elif op.results and [it.type for it in held] == list(op.result_types):
        replace(op, held)
    else:
        known.update(fresh)
