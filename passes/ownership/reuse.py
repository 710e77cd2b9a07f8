"""Lets an update change a part in place, and a new object take the place of an old one."""

from collections.abc import Iterable

from xdsl.ir import Block, Operation, Region, SSAValue

from ...dialects import cells, heap
from ...dialects.builder import Builder
from ..analysis.cfg import Edge, edges, reverse_postorder
from ..editing import is_same_number, rebranch, replace

_MAX_TAKERS = 32
_MAX_BLOCKS = 32


def update_after_reads(block: Block) -> None:
    """In `ys = set(xs, i, a); b = xs[j]` the read goes first, so that `xs` need not be copied."""
    positions = {op: position for position, op in enumerate(block.ops)}
    for update in [it for it in positions if isinstance(it, heap.SetOp)]:
        users = {it.operation for it in update.array.uses if isinstance(it.operation, heap.GetOp)}
        reads: set[Operation] = {it for it in users if positions.get(it, -1) > positions[update]}
        # The update moves, since a read has to stay behind the check of its index.
        moving, op = list[Operation]([update]), update.next_op
        made = set(update.results)
        while reads and op is not None:
            following = op.next_op
            if not made.isdisjoint(op.operands):
                if not isinstance(op, heap.SetOp):
                    break
                moving.append(op)
                made.update(op.results)
            elif op in reads:
                reads.remove(op)
                for it in moving:
                    it.detach()
                block.insert_ops_after(moving, op)
            op = following


def take_items_early(block: Block) -> None:
    """In `xs[i] = f(xs[i])` the array lets go of the item as it is read, and not as it is set."""
    positions = {op: position for position, op in enumerate(block.ops)}
    for update in list(positions):
        if (
            not isinstance(update, heap.SetOp | heap.TakeOp)
            or not heap.layout(update.items).references
        ):
            continue
        users = {it.operation for it in update.array.uses}
        earlier = [it for it in users if positions.get(it, len(positions)) < positions[update]]
        reads: list[Operation] = []
        for user in sorted(earlier, key=positions.__getitem__, reverse=True):
            if not isinstance(user, heap.GetOp) or not is_same_number(user.index, update.index):
                break
            reads.append(user)
        if not reads or update.array in update.operands[1:]:
            continue
        first = reads[-1]
        taken = Builder.ahead_of(first).add(
            heap.TakeOp, first.operands, (heap.ARRAY, *update.items), {"items": update.items}
        )
        for read in reads:
            replace(read, taken.results[1:])
        if isinstance(update, heap.TakeOp):
            replace(update, taken.results)
        else:
            update.operands[0] = taken.results[0]


def reuse_objects(region: Region) -> None:
    """Pair an object that may end with a later one of the same types, on each path that has one."""
    unpaired = [op for block in region.blocks for op in _pair_within(block)]
    made = [op for block in reverse_postorder(region) for op in block.ops if type(op) is heap.NewOp]
    for old in reversed(unpaired):
        _pair_beyond(old, [it for it in made if it.parent and _fits(old, it)][:_MAX_TAKERS])


def _fits(old: Operation, new: Operation) -> bool:
    return old.operand_types[1:] == new.operand_types


def _pair_within(block: Block) -> list[Operation]:
    """Gives the ends that are left."""
    opened: list[Operation] = []
    for op in list(block.ops):
        if isinstance(op, heap.OpenOp):
            opened.append(op)
        elif isinstance(op, heap.NewOp) and (fitting := [it for it in opened if _fits(it, op)]):
            opened.remove(fitting[-1])
            _renew(fitting[-1], [op])
    return opened


def _renew(old: Operation, takers: Iterable[Operation]) -> SSAValue:
    shell = Builder.ahead_of(old).value(heap.OpenOp, old.operands, heap.OBJECT, old.properties)
    replace(old, ())
    for op in takers:
        replace(op, [Builder.ahead_of(op).value(heap.RenewOp, (shell, *op.operands), heap.OBJECT)])
    return shell


def _pair_beyond(old: Operation, fitting: Iterable[Operation]) -> None:
    """No path may pass two takers. One that passes none frees the memory once that is certain."""
    assert old.parent is not None
    takers: dict[Block, Operation] = {}
    waiting: dict[Block, None] = {}
    for op in fitting:
        assert op.parent is not None
        way = _blocks_between(old.parent, op.parent)
        if way and op.parent not in (*way, *waiting, *takers) and takers.keys().isdisjoint(way):
            takers[op.parent] = op
            waiting.update(dict.fromkeys(way))
    if not takers:
        return
    start, shell = old.parent, _renew(old, takers.values())
    for branch in [it.last_op for it in waiting if it.last_op]:
        ways = edges(branch)
        for side, (target, passed) in enumerate(ways):
            if target is start or (target not in waiting and target not in takers):
                ir = Builder(Builder.ahead_of(branch).new_block(), branch.location)
                ir.add(cells.DiscardOp, [shell])
                ir.branch(target, passed)
                ways[side] = Edge(ir.block, ())
        if ways != edges(branch):
            rebranch(branch, ways)


def _blocks_between(start: Block, end: Block) -> list[Block]:
    """Those that lead to the end from the start, with it. None, if the end has other ways in."""
    found, pending = [start], [end]
    for block in pending:
        sources = [it for it in dict.fromkeys(block.predecessors()) if it not in found]
        if not block.uses or len(found) > _MAX_BLOCKS:
            return []
        found += sources
        pending += sources
    return found
