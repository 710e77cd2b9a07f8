"""Places retains and releases.

At each point a reference has one count if it is alive, and nothing that it is a part of is. So the
counts follow from the set of live references, and change only where that set does.
"""

from collections import Counter
from collections.abc import Collection, Iterable

from xdsl.dialects import arith
from xdsl.dialects.builtin import DenseArrayBase, i32
from xdsl.ir import Block, Operation, Region, SSAValue

from ...dialects import cells, heap
from ...dialects.builder import Builder
from ...dialects.shortcuts import operands_of
from ..analysis.cfg import Edge, edges, successors
from ..editing import rebranch, remove_unreachable_blocks
from .loans import Loans, lender_of, lenders_of

_Live = set[SSAValue]


def insert_counts(region: Region, loans: Loans) -> None:
    _Counter(region, loans).run()


class _Counter:
    def __init__(self, region: Region, loans: Loans) -> None:
        self._loans = loans
        self._order = remove_unreachable_blocks(region)
        defined = [
            value
            for block in self._order
            for values in (block.args, *(op.results for op in block.ops))
            for value in heap.references_among(values)
        ]
        self._holders = {it: loans.holder_of(it) for it in defined if loans.needs_count(it)}
        self._rank = {it: rank for rank, it in enumerate(defined) if self._holders.get(it) is it}
        self._lenders = {value: set(lenders_of(value)) for value in self._rank}
        self._live_in: dict[Block, _Live] = {block: set() for block in self._order}

    def run(self) -> None:
        self._find_liveness()
        for block in self._order:
            self._block(block)

    def _counted(self, values: Iterable[SSAValue]) -> _Live:
        return {value for value in values if value in self._rank}

    def _needed(self, operands: Iterable[SSAValue]) -> _Live:
        return {self._holders[value] for value in operands if value in self._holders}

    def _find_liveness(self) -> None:
        defined: dict[Block, _Live] = {}
        for block in self._order:
            defined[block] = self._counted(
                [*block.args, *(it for op in block.ops for it in op.results)]
            )
            used = self._needed(it for op in block.ops for it in operands_of(op))
            self._live_in[block] = used - defined[block]
        changed = True
        while changed:
            changed = False
            for block in reversed(self._order):
                live, size = self._live_in[block], len(self._live_in[block])
                for target in successors(block):
                    live |= self._live_in[target] - defined[block]
                changed |= len(live) != size

    def _holding(self, live: _Live) -> _Live:
        return {value for value in live if live.isdisjoint(self._lenders[value])}

    def _block(self, block: Block) -> None:
        ops = list(block.ops)
        live = self._leave(ops.pop()) if ops[-1].successors else set[SSAValue]()
        for op in reversed(ops):
            if heap.references_among((*operands_of(op), *op.results)):
                live = self._op(op, live)
        assert block.first_op is not None
        arriving = (self._live_in[block] if block.prev_block else set()) | self._counted(block.args)
        self._change(Builder.ahead_of(block.first_op), self._holding(arriving), self._holding(live))

    def _leave(self, branch: Operation) -> _Live:
        """Gives what is alive ahead of the branch."""
        ways = edges(branch)
        live = {
            it for target, passed in ways for it in self._live_in[target] | self._counted(passed)
        }
        held, new_ways = self._holding(live), list[Edge]()
        for target, passed in ways:
            pairs = zip(target.args, passed, strict=True)
            given = [value for argument, value in pairs if argument in self._rank]
            builder = Builder.ahead_of(branch)
            if len(ways) > 1:
                builder = Builder(Block(), branch.location)
            self._change(builder, held, [*self._holding(self._live_in[target]), *given])
            if len(ways) > 1 and builder.block.first_op:
                builder.branch(target, passed)
                assert target.parent is not None
                target.parent.insert_block_before(builder.block, target)
                target, passed = builder.block, ()
            new_ways.append(Edge(target, passed))
        if new_ways != ways:
            rebranch(branch, new_ways)
        return live

    def _op(self, op: Operation, after: _Live) -> _Live:
        """Gives what is alive ahead of the op."""
        positions, operands = self._loans.consumed(op), list(operands_of(op))
        consumed = heap.references_among(operands[it] for it in positions)
        borrowed = self._needed(it for at, it in enumerate(operands) if at not in positions)
        results = self._counted(op.results)
        during = (after - results) | borrowed
        before = during | self._counted(consumed)
        held = self._holding(during)
        # These give what someone else holds, yet are no part of an operand that never changes.
        shares = isinstance(op, arith.SelectOp | heap.LoadOp | cells.VectorGetOp)
        made = [] if shares else [it for it in results if not lender_of(it)]
        if op.next_op is not None:
            builder = Builder.ahead_of(op.next_op)
            builder.location = op.location
            self._change(builder, [*held, *made], self._holding(after))
        self._change(Builder.ahead_of(op), self._holding(before), [*held, *consumed])
        return before

    def _change(self, ir: Builder, have: Collection[SSAValue], need: Iterable[SSAValue]) -> None:
        taken = [it for it in need if not _is_constant(it)]
        if sorted(map(id, taken)) == sorted(map(id, have)):
            return
        change = Counter(taken)
        change.subtract(have)
        values = sorted((it for it in change if change[it]), key=lambda it: self._rank.get(it, -1))
        for value in values:
            # A slice shares the count of its array.
            if change[value] > 0 and (whole := _released_whole(value, change)):
                change.update({value: -1, whole: 1})
        opened = [it for value in values if (it := _opening(value, change))]
        for value in values:
            for _ in range(change[value]):
                ir.add(heap.RetainOp, (value,))
        for fields, kept in opened:
            properties = {"kept": DenseArrayBase.from_list(i32, kept)}
            ir.add(heap.OpenOp, (fields.object, *fields.results), (), properties)
        for value in values:
            if change[value] < 0:
                ir.add(heap.ReleaseOp, (value,))


def _is_constant(value: SSAValue) -> bool:
    return isinstance(value.owner, heap.NullOp | heap.ConstantOp)


def _released_whole(value: SSAValue, change: Counter[SSAValue]) -> SSAValue | None:
    while isinstance(value.owner, heap.SliceOp):
        value = value.owner.array
        if change[value] < 0:
            return value
    return None


def _opening(field: SSAValue, change: Counter[SSAValue]) -> tuple[heap.FieldsOp, list[int]] | None:
    """If a field is retained as its object is released, takes both out of the changes."""
    fields = field.owner
    if change[field] <= 0 or not isinstance(fields, heap.FieldsOp) or change[fields.object] >= 0:
        return None
    kept = [result for result in fields.results if change[result] > 0]
    change.subtract(kept)
    change[fields.object] += 1
    return fields, [result.index for result in kept]
