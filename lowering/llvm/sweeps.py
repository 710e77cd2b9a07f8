"""A block of the turns of `par.sweep`, in lanes. It reads all that it needs before it stores."""

from collections.abc import Sequence
from functools import partial

from xdsl.dialects import func, llvm
from xdsl.ir import SSAValue

from ...dialects import heap, par
from ...passes.parallel.chains import Chain, carried_by, chains_of
from ...runtime.pacing import LANES
from ...runtime.subset import WORD
from .lane_values import UNALIGNED, is_vector, wide
from .parts import PartBuilder
from .scalars import INTRINSICS
from .straight_lanes import StraightLanes

_FAR = 1 << 56
"""Beyond the numbers that a scan foresees, and yet a block's sum of it does not wrap."""


class SweepLanes(StraightLanes):
    def __init__(
        self, ir: PartBuilder, term: func.FuncOp, first: SSAValue, op: par.SweepOp, start: SSAValue
    ) -> None:
        super().__init__(ir, term, first, carried_by(term))
        self._step, self._item_size = op.step.value.data, heap.layout(op.items).size
        self._index = self.op(llvm.AddOp if self._step > 0 else llvm.SubOp, start, first)
        """Of the item that the first lane stores."""
        self.is_repeated = bool(carried_by(term))
        self._trial = partial(_Trial, ir, term, first, op, start)

    def sweep(
        self,
        given: Sequence[SSAValue],
        array: Sequence[SSAValue],
        length: SSAValue,
        state: SSAValue,
    ) -> None:
        """`state` points to the carried variables."""
        ir, lowest = self.ir, self.lowest(self._index, self._step)
        self.give_up_if(self._overhangs(lowest, length))
        starts = [ir.load_word(state, WORD * at) for at in range(len(carried_by(self._term)))]
        guesses = list(map(self.widened, starts))
        for chain in chains_of(self._term) or ():
            ends = self._foreseen(chain, starts[chain.position], guesses, given, array)
            guesses[chain.position] = self.moved_up(ends, 1, starts[chain.position])
        is_stored, item, *ends = self.results([*given, *guesses, *array])
        with self.under(self.everyone):
            for guess, start, end in zip(guesses, starts, ends, strict=True):
                self.give_up_if(self.compare("ne", guess, self.moved_up(end, 1, start)))
        self.settle()

        for at, end in enumerate(ends):
            ir.store(self.some_of(end, LANES - 1, 1), state, WORD * at)
        place = ir.item_at(array[1], lowest, self._item_size)
        # Nobody else holds the array, and some CPUs are slow to store under a mask.
        old = ir.value(llvm.LoadOp, [place], wide(item.type), UNALIGNED)
        is_stored, item = (self.in_order(it, self._step) for it in (is_stored, item))
        ir.add(llvm.StoreOp, (self.fenced(self.select(is_stored, item, old)), place), (), UNALIGNED)

    def _foreseen(
        self,
        chain: Chain,
        start: SSAValue,
        guesses: Sequence[SSAValue],
        given: Sequence[SSAValue],
        array: Sequence[SSAValue],
    ) -> SSAValue:
        """What the variable is after each lane's turn, probably."""

        def after(before: int) -> SSAValue:
            tried = list(guesses)
            tried[chain.position] = self.widened(self.ir.constant(before))
            return self._trial().results([*given, *tried, *array])[2 + chain.position]

        if not chain.choice:
            return after(0)
        # Far out on one side a turn gives its bound, and on the other it only adds.
        far, choose = _FAR if chain.choice == "arith.minsi" else -_FAR, INTRINSICS[chain.choice]
        bounds, sums = after(far), self.op(llvm.AddOp, after(-far), far)
        for distance in (1 << it for it in range(LANES.bit_length() - 1)):
            earlier = self.moved_up(bounds, distance, self.ir.constant(2 * far))
            bounds = self.intrinsic(choose, bounds, self.op(llvm.AddOp, earlier, sums))
            sums = self.op(llvm.AddOp, sums, self.moved_up(sums, distance, self.ir.constant(0)))
        return self.intrinsic(choose, bounds, self.op(llvm.AddOp, sums, start))

    def _get(self, op: heap.GetOp) -> Sequence[SSAValue]:
        if op.array is self._term.args[-1]:
            self.give_up_if(self._may_miss_store(op))
        return super()._get(op)

    def _may_miss_store(self, read: heap.GetOp) -> SSAValue:
        """Whether a lane reads an item that one before it would have stored."""
        stride = self._variance.stride(read.index, read.parent)
        first = self.in_first_lane(read.index)
        if stride == self._step:
            pair = (self._index, first) if self._step > 0 else (first, self._index)
            behind = self.op(llvm.SubOp, *pair)
            return self.compare("ult", self.op(llvm.SubOp, behind, 1), LANES - 1)
        beyond = LANES - 1 if stride else 0
        highest = self.op(llvm.AddOp, self.lowest(first, stride or 1), beyond)
        gap = self.op(llvm.SubOp, highest, self.lowest(self._index, self._step))
        return self.compare("ult", gap, LANES + beyond)


class _Trial(SweepLanes):
    """Works the term out for values that are only tried, and so minds no lane's failure."""

    def require_zero(self, words: SSAValue) -> None:
        if not is_vector(words):
            super().require_zero(words)
