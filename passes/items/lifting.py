"""Keeps at hand the item that a loop comes back to in every turn, such as a row of a grid.

The first turn is done ahead of the loop. It shows that the index is in range, so later turns need
not look the item up again, nor put it back before the loop ends.
"""

from collections.abc import Callable, Sequence
from functools import reduce

from xdsl.dialects import arith
from xdsl.ir import Block, Operation, Region, SSAValue

from ...dialects import cells, heap
from ...dialects.builder import Builder
from ..analysis.cfg import (
    Dominators,
    Loop,
    find_loops,
    home_of,
    innermost,
    ops_in,
)
from ..analysis.writes import Writes, overlaps
from ..cells.forwarding import forward_loads
from ..cse import share_repeats
from ..editing import remove_unreachable_blocks
from ..loop_versions import add_preheader, copy_loop, peel, rejoin
from ..simplify_cfg import simplify
from .carried import ACCESSES, Carried, is_fixed

_MAX_LOOP_SIZE = 120


def lift_items(region: Region, writes: Callable[[], Writes]) -> None:
    tree = Dominators(region)
    small = [it for it in innermost(find_loops(tree)) if len(ops_in(it)) <= _MAX_LOOP_SIZE]
    loops = [it for it in small if _reads_fixed_cell(it, tree, writes) or _comes_back(it, tree)]
    if not loops:
        return
    loads = any(op.name in ("heap.load", "heap.vector_get") for it in loops for op in ops_in(it))
    remove_unreachable_blocks(region)
    for loop in loops:
        peel(loop)
    simplify(region)
    share_repeats(region)
    if loads:
        forward_loads(region, writes())
        share_repeats(region)
    for header in [it.header for it in loops]:
        while header.parent and _promote_one(header, region):
            simplify(region)
            share_repeats(region)


def _in_every_turn(loop: Loop, tree: Dominators) -> list[Operation]:
    sure = [it for it in loop.blocks if all(tree.dominates(it, latch) for latch in loop.latches)]
    return [op for block in sure for op in block.ops]


def _reads_fixed_cell(loop: Loop, tree: Dominators, writes: Callable[[], Writes]) -> bool:
    return any(
        isinstance(op, cells.VectorGetOp)
        and tuple(op.items) == (heap.OBJECT,)
        and all(is_fixed(it, loop.blocks) for it in op.operands)
        and not any(overlaps(writes().by(it), cells.place_of(op)) for it in ops_in(loop))
        for op in _in_every_turn(loop, tree)
    )


def _comes_back(loop: Loop, tree: Dominators) -> bool:
    certain = [
        op
        for op in _in_every_turn(loop, tree)
        if isinstance(op, ACCESSES) and is_fixed(op.index, loop.blocks)
    ]
    if not certain:
        return False
    if any(heap.layout(op.items).references and is_fixed(op.array, loop.blocks) for op in certain):
        return True
    carried = (Carried(it, loop) for it in loop.header.args if it.type == heap.ARRAY)
    return any(it.index and not set(it.accesses).isdisjoint(certain) for it in carried)


def _promote_one(header: Block, region: Region) -> bool:
    tree = Dominators(region)
    loop = next((it for it in find_loops(tree) if it.header is header), None)
    for array in [it for it in header.args if it.type == heap.ARRAY] if loop else ():
        assert loop is not None
        carried = Carried(array, loop)
        if carried.index is None:
            continue
        made = {it for it in carried.accesses if _has_been_made(it, loop, tree)}
        own, doubts = {it for it in carried.accesses if it.index is carried.index}, carried.doubts()
        if own <= made and all(home_of(it) not in loop.blocks for it in doubts):
            tests = [("ne", carried.index, it) for it in doubts]
            for read in [it for it in carried.accesses if it not in made]:
                is_ahead = all(home_of(it) not in loop.blocks for it in (read.index, read.length))
                if is_ahead and heap.layout(read.items).references:
                    tests.append(("ult", read.index, read.length))
                    made.add(read)
            if tests:
                _run_only_if(loop, tests)
            Carried(array, loop).promote(made)
            return True
    return False


def _run_only_if(loop: Loop, tests: Sequence[tuple[str, SSAValue, SSAValue]]) -> None:
    """Where one of these comparisons fails, a copy runs in the place of the loop."""
    assert loop.header.last_op is not None
    ir = Builder(add_preheader(loop), loop.header.last_op.location)
    blocks, values = copy_loop(loop)
    results, start = [ir.compare(*it) for it in dict.fromkeys(tests)], ir.block.args
    passes = reduce(lambda *both: ir.value(arith.AndIOp, both), results)
    ir.branch_if(passes, loop.header, blocks[loop.header], start, start)
    rejoin(blocks, values)


def _has_been_made(access: Operation, loop: Loop, tree: Dominators) -> bool:
    """Whether one with the same length and index has surely run ahead of the loop."""
    _, length, index, *_ = access.operands
    return any(
        isinstance(op := use.operation, ACCESSES)
        and (op.length, op.index) == (length, index)
        and op.parent in tree.rank
        and op.parent not in loop.blocks
        and tree.dominates(op.parent or loop.header, loop.header)
        for use in index.uses
    )
