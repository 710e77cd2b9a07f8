"""Spares an update the question whether anyone else holds its array."""

from xdsl.dialects import arith
from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Block, BlockArgument, Operation, Region, SSAValue

from ...dialects import heap
from ...dialects.builder import Builder
from ..analysis.cfg import Dominators, Edge, Loop, edges, find_loops, reverse_postorder
from ..editing import rebranch

_IN_PLACE = (heap.SetOp, heap.TakeOp)


def copy_ahead_of_loops(region: Region) -> None:
    """Make an array a loop's own before the loop starts, if every whole turn updates it."""
    dominators = Dominators(region)
    ahead: dict[Block, Block] = {}
    for loop in find_loops(dominators):
        members = set(loop.blocks)
        entries = [it for it in loop.header.uses if it.operation.parent not in members]
        arrays = [it for it in loop.header.args if it.type == heap.ARRAY]
        if len(entries) != 1:
            continue
        branch, side = entries[0].operation, entries[0].index
        assert branch.parent is not None
        ways = edges(branch)
        passed, builder = list(ways[side].arguments), Builder(Block(), branch.location)
        for array in arrays:
            if update := _certain_update(array, loop, dominators, ahead):
                length = update.length
                if isinstance(length, BlockArgument) and length.block is loop.header:
                    length = passed[length.index]
                elif _block_of(length, ahead) in members:
                    continue
                operands = passed[array.index], length, builder.constant(0)
                marks = {heap.SNUG: UnitAttr()} if heap.SNUG in update.attributes else {}
                passed[array.index] = builder.value(
                    heap.ReserveOp, operands, heap.ARRAY, {"items": update.items}, marks
                )
        if builder.block.first_op:
            builder.branch(loop.header, passed)
            region.insert_block_before(builder.block, loop.header)
            ahead[builder.block] = branch.parent
            ways[side] = Edge(builder.block, ())
            rebranch(branch, ways)


def _block_of(value: SSAValue, ahead: dict[Block, Block]) -> Block | None:
    """A block that has been put ahead of a loop counts as the one that leads to it."""
    block = value.owner.parent if isinstance(value.owner, Operation) else value.owner
    return ahead.get(block, block) if block else None


def _certain_update(
    array: SSAValue, loop: Loop, dominators: Dominators, ahead: dict[Block, Block]
) -> heap.UpdateOp | None:
    for use in array.uses:
        op = use.operation
        if use.index == 0 and isinstance(op, heap.UpdateOp):
            block = _block_of(op.result, ahead)
            if (
                (isinstance(op, _IN_PLACE) or op.parent in ahead)
                and block is not None
                and block in dominators.rank
                and all(dominators.dominates(block, latch) for latch in loop.latches)
            ):
                return op
    return None


def mark_unique_updates(region: Region) -> None:
    """An array that an op has made stays unique until it, or a slice of it, is retained.

    The empty array has no owner to share, and so always is.
    """
    order = reverse_postorder(region)
    if not any(isinstance(op, heap.UpdateOp) for block in order for op in block.ops):
        return
    unique: dict[Block, set[SSAValue]] = {order[0]: set()}
    marked: dict[Operation, bool] = {}
    changed = True
    while changed:
        changed = False
        for block in order:
            known = set(unique[block])
            for op in block.ops:
                _step(op, known, marked)
            assert block.last_op is not None
            for target, passed in edges(block.last_op) if block.last_op.successors else ():
                arriving = known - {*passed, *target.args}
                arriving.update(it for it in target.args if _is_unique(passed[it.index], known))
                changed |= target not in unique or not unique[target] <= arriving
                unique[target] = unique.get(target, arriving) & arriving
    for op, is_unique in marked.items():
        if is_unique:
            op.properties["unique"] = UnitAttr()


def _is_unique(array: SSAValue, known: set[SSAValue]) -> bool:
    return array in known or (isinstance(array.owner, heap.NullOp) and array.type == heap.ARRAY)


def _step(op: Operation, known: set[SSAValue], marked: dict[Operation, bool]) -> None:
    if isinstance(op, heap.UpdateOp | heap.AllocateOp):
        marked[op] = isinstance(op, heap.UpdateOp) and _is_unique(op.array, known)
        known.difference_update(op.operands[it] for it in op.consumed())
        known.add(op.results[0])
    elif op.name == "par.sweep" and op.operands[0] in known:
        known.remove(op.operands[0])
        known.add(op.results[0])
    elif isinstance(op, heap.RetainOp | arith.SelectOp):
        for shared in op.operands:
            while isinstance(shared.owner, heap.SliceOp):
                shared = shared.owner.array
            known.discard(shared)
