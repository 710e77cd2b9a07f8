"""Lets a loop read a vector that it does not change as the array that the vector holds.

An array is a value, so all that the other passes do for loops over arrays then applies.
"""

from xdsl.dialects.builtin import UnitAttr, i1
from xdsl.ir import Block, Operation, Region, SSAValue

from ...dialects import cells, check, heap
from ..analysis.cfg import Dominators, Loop, find_loops, home_of, innermost, ops_in
from ..analysis.writes import Writes, overlaps
from ..editing import remove_unreachable_blocks
from ..loop_guards import Test, guarded_copies
from ..loop_versions import builder_ahead_of
from .forwarding import Claims
from .vectors import load_extent, read_as_array

_MAX_COPIED_SIZE = 150


def freeze_vectors(region: Region, writes: Writes) -> bool:
    remove_unreachable_blocks(region)
    tree = Dominators(region)
    loops, claims = find_loops(tree), Claims(tree)
    leaves, taken = innermost(loops), set[Block]()
    planned: list[tuple[Loop, list[cells.VectorGetOp], list[tuple[SSAValue, SSAValue]]]] = []
    for loop in reversed(loops):
        if loop.header in taken:
            continue
        reads = [op for op in ops_in(loop) if isinstance(op, cells.VectorGetOp)]
        reads = [op for op in reads if _reads_numbers(op, loop, claims)]
        rivals = {op: _rivals(op, loop, writes) for op in reads}
        is_nest = loop not in leaves and len(ops_in(loop)) <= _MAX_COPIED_SIZE
        # A test costs a copy of the loop. Only a nest of loops stands to gain much by it.
        frozen = [op for op, it in rivals.items() if it is not None and (is_nest or not it)]
        if frozen and (len(frozen) == len(reads) or not _gains_inside(loop, loops, leaves)):
            pairs = dict.fromkeys((op.vector, it) for op in frozen for it in rivals[op] or ())
            planned.append((loop, frozen, list(pairs)))
            taken.update(loop.blocks)
    # Later loops first: copying one renames the values that it gives the next.
    for loop, reads, pairs in sorted(planned, key=lambda it: -tree.rank[it[0].header]):
        _freeze(loop, reads, pairs)
    return bool(planned)


def _gains_inside(loop: Loop, loops: list[Loop], leaves: list[Loop]) -> bool:
    """Whether it holds a nest of loops, which may have more vectors to itself."""
    return any(it.header in loop.blocks[1:] and it not in leaves for it in loops)


def _reads_numbers(op: cells.VectorGetOp, loop: Loop, claims: Claims) -> bool:
    return not heap.layout(op.items).references and claims.hold_ahead_of(op, loop)


def _rivals(read: Operation, loop: Loop, writes: Writes) -> list[SSAValue] | None:
    """The vectors that the loop changes and that may be this one. `None` if they are not known."""
    vector, found = read.operands[0], list[SSAValue]()
    for op in ops_in(loop):
        if not overlaps(writes.by(op), cells.place_of(read)):
            continue
        if not isinstance(op, cells.VectorOp) or op.vector is vector:
            return None
        if all(isinstance(it.owner, heap.MakeOp) for it in (op.vector, vector)):
            continue
        if home_of(op.vector) in loop.blocks:
            return None
        found.append(op.vector)
    return found


def _freeze(
    loop: Loop, reads: list[cells.VectorGetOp], pairs: list[tuple[SSAValue, SSAValue]]
) -> None:
    ir = builder_ahead_of(loop)
    arrays: dict[SSAValue, list[SSAValue]] = {}
    for read in reads:
        if read.vector not in arrays:
            arrays[read.vector] = load_extent(ir, read)
    changed: list[Operation] = list(reads)
    if pairs:
        differ = [ir.invert(ir.value(cells.SameOp, it, i1)) for it in pairs]
        ((copies, _),) = guarded_copies(
            [(loop, [Test(reads[0], (), condition=it) for it in differ])]
        )
        changed = [copies[it] for it in reads]
        for original in copies:
            if isinstance(original, check.CheckOp) or original is reads[0]:
                original.attributes[check.FALLBACK] = UnitAttr()
    for read in changed:
        read_as_array(read, arrays[read.operands[0]])
