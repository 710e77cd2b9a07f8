"""Lets a term read vectors of the sort that its loop stores to, by testing that they are others."""

from collections.abc import Iterable, Sequence

from xdsl.dialects import func
from xdsl.dialects.builtin import i1
from xdsl.ir import Operation, SSAValue

from ...dialects import cells, check, heap
from ...dialects.builder import Builder
from ..analysis.cfg import Dominators, Loop, home_of, ops_in, ops_within
from ..analysis.writes import Accesses, overlaps, read_by, written_by
from ..cells.forwarding import Claims

_Store = cells.VectorSetOp | cells.VectorPushOp


def rivals_in(loop: Loop, accesses: Accesses, dominators: Dominators) -> list[_Store]:
    """What puts numbers in a vector that is known ahead of the loop, or in a row that is."""
    ops = ops_in(loop)
    is_stale = accesses.stale_in(ops)

    def is_known(vector: SSAValue) -> bool:
        row = vector.owner
        if home_of(vector) not in loop.blocks:
            return True
        return (
            isinstance(row, heap.GetOp | cells.VectorGetOp)
            and all(home_of(it) not in loop.blocks for it in row.operands)
            and not is_stale(row)
            and (isinstance(row, heap.GetOp) or Claims(dominators).hold_ahead_of(row, loop))
        )

    stores = (op for op in ops if isinstance(op, _Store) and cells.place_of(op))
    return [op for op in stores if not heap.layout(op.items).references and is_known(op.vector)]


def reads_rival(op: Operation, rivals: Sequence[_Store]) -> bool:
    """Whether a test would surely fail."""

    def origin(vector: SSAValue) -> object:
        row = vector.owner
        return tuple(row.operands) if isinstance(row, heap.GetOp | cells.VectorGetOp) else vector

    return any(_meets(op, it) and origin(op.operands[0]) == origin(it.vector) for it in rivals)


def _meets(read: Operation, store: Operation) -> bool:
    return any(overlaps(written_by(store), it) for it in read_by(read))


def require_others(term: func.FuncOp, rivals: Iterable[tuple[Operation, SSAValue]]) -> None:
    """Each store comes with the term's value for its vector."""
    reads = [op for op in ops_within(term) if read_by(op)]
    for store, vector in rivals:
        for read in (it for it in reads if it.parent and _meets(it, store)):
            ir = Builder.ahead_of(read)
            is_other = ir.invert(ir.value(cells.SameOp, (read.operands[0], vector), i1))
            ir.require("alias", is_other, check.DEOPT)
