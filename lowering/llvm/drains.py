"""Some calls of `par.drain`, in lanes. They come from a `WorkStack`, and push those they make."""

from array import array
from collections.abc import Sequence
from ctypes import sizeof

from xdsl.dialects import func, llvm
from xdsl.dialects.builtin import IntegerType, VectorType, f64, i32, i64
from xdsl.ir import Operation, SSAValue

from ...dialects import par
from ...runtime.layout import TERM_WORDS
from ...runtime.pacing import LANES
from ...runtime.subset import WORD
from ...runtime.work_stacks import WorkStack
from .lane_values import UNALIGNED, wide
from .lanes import Lanes
from .parts import PartBuilder

WORK = WorkStack.layout()
_PACKED = 8
"""LLVM packs a longer vector by way of memory."""
_PERMUTED = 4
_SIGNS, _HALVES = VectorType(f64, [_PERMUTED]), VectorType(i32, [2 * _PERMUTED])
_ORDERS = b"".join(
    array("i", sorted(range(2 * _PERMUTED), key=lambda half: not chosen >> half // 2 & 1)).tobytes()
    for chosen in range(1 << _PERMUTED)
)
"""For each choice of lanes, the halves of those ahead of the rest."""
_TOTAL_BITS = 58
"""The sum of all lanes cannot wrap."""


def height_of(op: par.DrainOp) -> int:
    return (TERM_WORDS - sizeof(WORK) // WORD) // len(op.changing)


def place_in(
    ir: PartBuilder, op: par.DrainOp, work: SSAValue, column: int, row: SSAValue
) -> SSAValue:
    return ir.item_at(ir.offset(work, sizeof(WORK) + column * height_of(op) * WORD), row, WORD)


class DrainLanes(Lanes):
    def __init__(
        self, ir: PartBuilder, term: func.FuncOp, first: SSAValue, op: par.DrainOp, work: SSAValue
    ) -> None:
        self._changing = [term.args[1 + it] for it in op.changing.get_values()]
        super().__init__(ir, term, first, self._changing)
        self._drain, self._work = op, work

    def run(self, fixed: Sequence[Sequence[SSAValue]], end: SSAValue) -> None:
        """`fixed` has the parts of each argument of the first call."""
        ir, arguments = self.ir, list(fixed)
        is_call = self.compare("slt", self.counted_from(self.first), end)
        self.mask = calls = self.as_mask(is_call)
        for column, it in enumerate(self._changing):
            place = place_in(ir, self._drain, self._work, column, self.first)
            loaded = ir.value(llvm.LoadOp, [place], wide(it.type), UNALIGNED)
            arguments[it.index - 1] = [self.select(is_call, loaded, self.zeros(loaded.type))]
        (own,) = self.results([part for it in arguments for part in it])
        own, self.mask = self.select(is_call, own, self.zeros(own.type)), calls
        self.require_zero(self.op(llvm.LShrOp, own, _TOTAL_BITS))
        self.settle()
        (added,) = ir.intrinsic("vector.reduce.add", [own], [i64])
        total = self.op(llvm.AddOp, ir.load_word(self._work, WORK.total.offset), added)
        self.give_up_if(self.compare("slt", total, 0))
        ir.store(total, self._work, WORK.total.offset)

    def _op(self, op: Operation) -> Sequence[SSAValue]:
        if not isinstance(op, par.DeferOp):
            return super()._op(op)
        ir, top = self.ir, self.ir.load_word(self._work, WORK.top.offset)
        with self.under(self.everyone):
            self.give_up_if(self.compare("sgt", top, height_of(self._drain) - LANES))
        columns = [self.widened(self.get(it)) for it in op.operands]
        size, pack = (
            (_PERMUTED, self._permuted) if self._drain.by_table else (_PACKED, self._packed)
        )
        for start in range(0, LANES, size):
            chosen, parts = pack(start, [self.some_of(it, start, size) for it in columns])
            for column, part in enumerate(parts):
                place = place_in(ir, self._drain, self._work, column, top)
                ir.add(llvm.StoreOp, (part, place), (), UNALIGNED)
            top = self.op(llvm.AddOp, top, self.intrinsic("ctpop", chosen))
        ir.store(top, self._work, WORK.top.offset)
        return ()

    def _packed(self, start: int, parts: Sequence[SSAValue]) -> tuple[SSAValue, list[SSAValue]]:
        """A bit for each of these lanes that is under the mask, and the parts with those first."""
        ir, chosen = self.ir, self.some_of(self.as_condition(self.mask), start, _PACKED)
        given = [(it, chosen, ir.value(llvm.UndefOp, (), it.type)) for it in parts]
        bits = ir.resize(ir.value(llvm.BitcastOp, [chosen], IntegerType(_PACKED)), i64, False)
        return bits, [ir.intrinsic("experimental.vector.compress", it)[0] for it in given]

    def _permuted(self, start: int, parts: Sequence[SSAValue]) -> tuple[SSAValue, list[SSAValue]]:
        """The same for AVX2, for which LLVM would move each lane by way of memory."""
        ir = self.ir
        mask = self.mask if self.mask_type == i64 else self.cast(llvm.SExtOp, self.mask, i64)
        signs = ir.value(llvm.BitcastOp, [self.some_of(mask, start, _PERMUTED)], _SIGNS)
        bits = ir.resize(ir.intrinsic("x86.avx.movmsk.pd.256", [signs], [i32], ())[0], i64, False)
        row = ir.item_at(ir.table(_ORDERS, i32), bits, _PERMUTED * WORD)
        order = ir.value(llvm.LoadOp, [row], _HALVES, UNALIGNED)
        given = [(ir.value(llvm.BitcastOp, [it], _HALVES), order) for it in parts]
        return bits, [ir.intrinsic("x86.avx2.permd", it, overloads=())[0] for it in given]
