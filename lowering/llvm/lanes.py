"""Runs several terms at once. Every block runs for all of them, under a mask of those it is for."""

from collections.abc import Sequence

from xdsl.dialects import func, llvm
from xdsl.dialects.builtin import i1, i64
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dialects import cells, check, heap, par
from ...dialects.llvm_parallel import IntToPtrOp, PtrToIntOp
from ...passes.analysis.cfg import Loop, edges
from ...passes.editing import constant_of
from ...passes.parallel.forms import RING, Forms
from ...passes.parallel.lanes import Variance, gives_up
from ...passes.parallel.plans import is_division
from ...runtime.pacing import LANES
from ...runtime.subset import WORD
from ..conversion import flatten
from .builder import POINTER
from .lane_integers import LaneIntegers
from .lane_values import is_vector, stored, wide
from .parts import PartBuilder

_Edge = tuple[Block, int]


class Lanes(LaneIntegers):
    MULTIPLIES_DOUBLES = True

    def __init__(
        self, ir: PartBuilder, term: func.FuncOp, first: SSAValue, varying: Sequence[SSAValue] = ()
    ) -> None:
        """`varying` are the parameters, but for the first, that are given as vectors."""
        self._variance = Variance(term.body, varying)
        super().__init__(ir, first, Forms(self._variance, self.MULTIPLIES_DOUBLES))
        self._loops = {it.header: it for it in self._variance.loops}
        self._masks: dict[_Edge, SSAValue] = {}
        self._returned: list[tuple[SSAValue, list[SSAValue]]] = []
        self._leaves_to: dict[Block, tuple[Block, SSAValue]] = {}
        """For each loop's header, the block after the loop, and the lanes that have entered it."""
        self._term, self._has_unsettled_bounds = term, False

    def results(self, arguments: Sequence[SSAValue]) -> list[SSAValue]:
        (number, *parameters), given = self._term.args, iter(arguments)
        self.define(number, self.counted_from(self.first))
        for parameter in parameters:
            parts = [next(given) for _ in self.ir.convert_type(parameter.type)]
            self.define(parameter, parts if parts[1:] else parts[0])
        entry, *rest = self._variance.dominators.order
        self._ops(entry)
        self._blocks(rest)
        self.settle()
        return [self.widened(it) for it in self._merged(self._returned)]

    def _merged(self, ways: Sequence[tuple[SSAValue, list[SSAValue]]]) -> list[SSAValue]:
        values = ways[0][1]
        for mask, others in ways[1:]:
            chosen = self.as_condition(mask)
            values = [self.select(chosen, *pair) for pair in zip(others, values, strict=True)]
        return values

    def _arrive(self, block: Block, sources: Sequence[_Edge]) -> list[SSAValue]:
        """Set the mask, and give the block's arguments, for these ways into it."""
        types = [self.forms.type_of(it) for it in block.args]
        ways = [
            (self._masks[source, side], list(map(self.get, edges(branch)[side].arguments, types)))
            for source, side in sources
            if (branch := source.last_op)
        ]
        self.mask = self.either(mask for mask, _ in ways)
        pairs = zip(block.args, self._merged(ways), strict=True)
        return [self.widened(new) if old in self._variance.varying else new for old, new in pairs]

    def _blocks(self, blocks: Sequence[Block]) -> None:
        done: set[Block] = set()
        for block in blocks:
            if block in self._loops and block not in done:
                self._loop(self._loops[block])
                done.update(self._loops[block].blocks)
            elif block not in done and not gives_up(block):
                self._enter(block, self._arrive(block, _ways_into(block)))

    def _enter(self, block: Block, arguments: Sequence[SSAValue]) -> None:
        for old, new in zip(block.args, arguments, strict=False):
            self.define(old, new)
        self._ops(block)

    def _loop(self, loop: Loop) -> None:
        ir, header, members = self.ir, loop.header, set(loop.blocks)
        ways, is_even = _ways_into(header), header in self._variance.even
        arguments = self._arrive(header, [it for it in ways if it[0] not in members])
        self.settle()
        entering, exits, kept = self.mask, _ways_out(loop), [] if is_even else _used_after(loop)
        # Lanes that have left keep what they had then, and remember by which way they went.
        forms = [self.forms.type_of(it) or ir.convert_type(it.type)[0] for it in kept]
        blanks = [self.zeros(wide(it)) for it in forms]
        masks = [] if is_even else [entering, *(self.zeros(entering.type) for _ in exits[1:])]
        carried = [*arguments, *blanks, *masks]
        after, turn = ir.new_block(), ir.new_block(*(it.type for it in carried))
        ir.branch(turn, carried)
        ir.block = turn
        old, words = turn.args[len(arguments) :], turn.args[len(arguments) + len(kept) :]
        active, *left = words or [entering]
        self.mask, self._leaves_to[header] = active, (after, entering)
        self._enter(header, turn.args)
        self._blocks(loop.blocks[1:])
        arguments = self._arrive(header, [it for it in ways if it[0] in members])
        self.settle()
        if is_even:
            ir.branch(turn, arguments)
            ir.block = after
            return
        new = [
            self.select(self.as_condition(active), self.get(value, form), was)
            for value, form, was in zip(kept, forms, old, strict=False)
        ]
        left = [
            self.op(llvm.OrOp, self._masks[way], was)
            for way, was in zip(exits[1:], left, strict=True)
        ]
        self.values.update(zip(kept, new, strict=True))
        passed = [*arguments, *new, self.mask, *left]
        ir.branch_if(self.any(self.mask), turn, after, passed)
        ir.block = after
        rest = self.without(entering, self.either(left)) if left else entering
        self._masks.update(zip(exits, (rest, *left), strict=False))

    def _ops(self, block: Block) -> None:
        *body, last = block.ops
        for op in body:
            self.ir.location = op.location
            if op.name not in ("arith.constant", "check.assume") and op not in self.forms.postponed:
                self._bind(op, self._op(op))
        if isinstance(last, func.ReturnOp):
            self._returned.append((self.mask, list(map(self.get, last.operands))))
        elif len(last.successors) == 1:
            self._masks[block, 0] = self.mask
            if gives_up(last.successors[0]):
                self.give_up_if(self.ir.constant(1, i1))
        else:
            self._fork(block, last)

    def _fork(self, block: Block, branch: Operation) -> None:
        condition = self.get(branch.operands[0])
        sides = condition, self.invert(condition)
        for header, way in self._variance.even.items():
            if way is block:
                after, entering = self._leaves_to[header]
                out = int(branch.successors[0] in self._loops[header].blocks)
                self._masks[block, 0] = self._masks[block, 1] = entering
                self.settle()
                onward = self.ir.new_block()
                is_idle = self.invert(self.any(entering))
                self.ir.branch_if(self.op(llvm.OrOp, sides[out], is_idle), after, onward)
                self.ir.block = onward
                return
        first = self.within(self.mask, condition)
        masks = first, self.op(llvm.XOrOp, self.mask, first)
        for side, target in enumerate(branch.successors):
            if gives_up(target):
                self.give_up_if(sides[side])
            is_only_way = gives_up(branch.successors[1 - side])
            self._masks[block, side] = self.mask if is_only_way else masks[side]

    def _bind(self, op: Operation, results: Sequence[SSAValue]) -> None:
        given = iter(results)
        for result in op.results:
            # A `failed` flag is false wherever the lanes have not given up.
            parts = [
                next(given, None) or self.ir.constant(0, i1)
                for _ in self.ir.convert_type(result.type)
            ]
            if result in self._variance.varying:
                parts = [self.widened(it) for it in parts]
            self.define(result, parts if parts[1:] else parts[0])

    def _op(self, op: Operation) -> Sequence[SSAValue]:
        if isinstance(op, heap.GetOp):
            return self._get(op)
        if isinstance(op, heap.LoadOp):
            return self._load(op)
        if isinstance(op, check.BoundsOp):
            self._bounds(op)
            return ()
        if result := self.in_other_form(op):
            return [result]
        operands = list(map(self.get, op.operands))
        match op:
            case par.SpendOp():
                return [self.ir.spend()]
            case check.OverflowOp():
                return [self.overflowing(op, *operands)]
            case check.RequireOp():
                self.give_up_if(self.invert(operands[0]))
            case check.DepthOp():
                self.give_up_if(self.compare("sge", operands[0], op.limit.value.data))
                return [self.op(llvm.AddOp, operands[0], 1)]
            case heap.IsNullOp() | cells.SameOp():
                left, *right = (self.cast(PtrToIntOp, it, i64) for it in operands)
                return [self.compare("eq", left, right[0] if right else 0)]
            case _ if is_division(op):
                return [self.wide_division(op, *operands)]
            case _ if op.name in RING:
                # Its promise not to wrap holds only for the turns that are reached.
                return [self.wrapping(op, *operands)]
            case _ if any(map(is_vector, operands)):
                return [self.plain(op, operands)]
            case _:
                return flatten([self.ir.apply_rule(op, operands)])
        return ()

    def _lowest_of(self, test: Operation) -> SSAValue | None:
        """Of its first operand, if that steps by one and the other is the same in all lanes."""
        moving, end = test.operands
        stride = self._variance.stride(moving, test.parent)
        if stride not in (1, -1) or is_vector(self.get(end)):
            return None
        return self.lowest(self.in_first_lane(moving), stride)

    def _overhangs(self, lowest: SSAValue, end: SSAValue) -> SSAValue:
        last = self.op(llvm.SubOp, end, LANES)
        return self.op(
            llvm.OrOp, self.compare("slt", end, LANES), self.compare("ugt", lowest, last)
        )

    def _bounds(self, op: check.BoundsOp) -> None:
        """Items side by side are tested lane by lane only near an end of their array."""

        def is_outside() -> SSAValue:
            index, end = map(self.get, op.operands)
            return self.op(
                llvm.OrOp, self.compare("slt", index, 0), self.compare("sge", index, end)
            )

        if lowest := self._lowest_of(op):
            self.give_up_rarely(self._overhangs(lowest, self.get(op.operands[1])), is_outside)
        else:
            self.give_up_if(outside := is_outside())
            self._has_unsettled_bounds |= is_vector(outside)

    def _get(self, op: heap.GetOp) -> Sequence[SSAValue]:
        """A `check.bounds` has spoken for the lanes under the mask, and only for those."""
        if self._has_unsettled_bounds:
            self.settle()
            self._has_unsettled_bounds = False
        ir, layout, index = self.ir, heap.layout(op.items), self.get(op.index)
        start, parts = flatten([self.values[op.array]])[1], ir.convert_types(op.items)
        offsets = [offset for own in layout.offsets for offset in own]
        distance = self.op(llvm.MulOp, index, layout.size)
        if not is_vector(index):
            return self._shared(ir.offset(start, distance), offsets, parts)
        stride = self._variance.stride(op.index, op.parent)
        if len(parts) == 1 and stride in (1, -1):
            lowest = self.lowest(self.in_first_lane(op.index), stride)
            place = ir.offset(start, self.op(llvm.MulOp, lowest, layout.size))
            return [self._masked("masked.load", place, parts[0], stride)]
        # A lane that has failed may hold a wrong index.
        self.settle()
        return self._gathered(self.op(llvm.AddOp, distance, ir.to_slot(start)), offsets, parts)

    def _load(self, op: heap.LoadOp) -> Sequence[SSAValue]:
        self.settle()
        cell, parts = self.get(op.object), self.ir.convert_types(op.result_types)
        fields = heap.layout(op.fields).offsets[op.first.value.data :]
        offsets = [WORD + offset for own in fields for offset in own][: len(parts)]
        if is_vector(cell):
            return self._gathered(self.cast(PtrToIntOp, cell, i64), offsets, parts)
        return self._shared(cell, offsets, parts)

    def _shared(
        self, start: SSAValue, offsets: Sequence[int], types: Sequence[Attribute]
    ) -> list[SSAValue]:
        """What all lanes read from one place, which need not exist if none is active."""
        spare = self.ir.table(bytes(WORD * (max(offsets, default=0) // WORD + 1)), i64)
        start = self.ir.select(self.any(self.mask), start, spare)
        return [self.ir.load_word(start, *it) for it in zip(offsets, types, strict=True)]

    def _gathered(
        self, addresses: SSAValue, offsets: Sequence[int], types: Sequence[Attribute]
    ) -> list[SSAValue]:
        places = (
            self.cast(IntToPtrOp, self.op(llvm.AddOp, addresses, it), POINTER) for it in offsets
        )
        return [self._masked("masked.gather", *it) for it in zip(places, types, strict=True)]

    def _masked(self, read: str, place: SSAValue, type: Attribute, stride: int = 1) -> SSAValue:
        mask, held = self.in_order(self.as_condition(self.mask), stride), wide(stored(type))
        (value,) = self.ir.intrinsic(
            read, (place, mask, self.zeros(held)), [held], [held, place.type]
        )
        return self.in_order(self.cast(llvm.TruncOp, value, i1) if type == i1 else value, stride)


def _ways_into(block: Block) -> list[_Edge]:
    return [(it.operation.parent, it.index) for it in block.uses if it.operation.parent]


def _ways_out(loop: Loop) -> list[_Edge]:
    return [
        (block, side)
        for block in loop.blocks
        for side, target in enumerate(block.last_op.successors if block.last_op else ())
        if target not in loop.blocks and not gives_up(target)
    ]


def _used_after(loop: Loop) -> list[SSAValue]:
    members = set(loop.blocks)
    passed = {
        it
        for block, side in _ways_out(loop)
        if block.last_op
        for it in edges(block.last_op)[side].arguments
    }
    made = [
        it
        for block in loop.blocks
        for it in (*block.args, *(r for op in block.ops for r in op.results))
    ]
    return [
        value
        for value in made
        if constant_of(value) is None
        and (value in passed or any(it.operation.parent not in members for it in value.uses))
    ]
