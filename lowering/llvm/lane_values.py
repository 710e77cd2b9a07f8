"""Ops on vectors, under a mask. If a check fails in any lane, all of them give up."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, reduce

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    DenseArrayBase,
    IntegerType,
    VectorType,
    f32,
    f64,
    i1,
    i8,
    i32,
    i64,
)
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects.builder import FLOAT_PREDICATES, INTEGER_PREDICATES, integer_attr
from ...dialects.llvm_parallel import FCmpOp, SelectOp
from ...dialects.traits import integer_width
from ...passes.parallel.forms import BITWISE
from ...runtime.pacing import LANES
from .parts import PartBuilder
from .scalars import INTRINSICS, SAME_MEANING, SHIFTS

UNALIGNED = {"alignment": integer_attr(1)}
_REGISTER_BITS = 256
_AS_FLOAT: dict[Attribute, Attribute] = {i32: f32, f32: f32, i64: f64, f64: f64}


@cache
def _picking(lanes: Sequence[int]) -> dict[str, Attribute]:
    return {"mask": DenseArrayBase.from_list(i32, list(lanes))}


@cache
def wide(type: Attribute) -> Attribute:
    return type if isinstance(type, VectorType) else VectorType(type, [LANES])


def stored(type: Attribute) -> Attribute:
    return i8 if type == i1 else type


def is_vector(value: SSAValue) -> bool:
    return isinstance(value.type, VectorType)


def item_type(value: SSAValue) -> Attribute:
    return value.type.element_type if isinstance(value.type, VectorType) else value.type


def _is_choice(value: SSAValue) -> bool:
    return is_vector(value) and isinstance(value.owner, SelectOp)


class LaneValues:
    """A value that is the same in all lanes stays a scalar until it meets one that is not."""

    def __init__(self, ir: PartBuilder, reached: SSAValue, mask_type: Attribute) -> None:
        self.ir, self.mask_type = ir, mask_type
        self._gives_up = ir.cold_block()
        with ir.inside(self._gives_up, isolated=False):
            ir.return_([reached], (i64,))
        self._masks_behind: dict[SSAValue, SSAValue] = {}
        """For each condition that was made from a mask, that mask."""
        self.mask = self.everyone = self.as_mask(ir.constant(1, i1))
        """The lanes whose terms have come to the block that is being built, as all ones."""
        self._failed: dict[tuple[SSAValue, Attribute], SSAValue] = {}
        """For each mask and width, words that are not zero where something has gone wrong."""

    @contextmanager
    def under(self, mask: SSAValue) -> Iterator[None]:
        outside, self.mask = self.mask, mask
        yield
        self.mask = outside

    def widened(self, value: SSAValue) -> SSAValue:
        if isinstance(value.type, VectorType):
            return value
        ir, type = self.ir, wide(value.type)
        blank = ir.once(("undef", type), lambda: ir.value(llvm.UndefOp, (), type))
        first = ir.value(llvm.InsertElementOp, (blank, value, ir.constant(0)))
        return ir.value(llvm.ShuffleVectorOp, (first, blank), type, _picking((0,) * LANES))

    def lowest(self, first: SSAValue, stride: int) -> SSAValue:
        """Of the numbers that go up or down by one from the first lane's."""
        return first if stride > 0 else self.op(llvm.SubOp, first, LANES - 1)

    def in_order(self, value: SSAValue, stride: int) -> SSAValue:
        """From the order of the lanes to that of memory, or back."""
        if stride > 0:
            return value
        backwards = _picking(range(LANES)[::-1])
        return self.ir.value(llvm.ShuffleVectorOp, (value, value), value.type, backwards)

    def moved_up(self, value: SSAValue, distance: int, filling: SSAValue) -> SSAValue:
        """Each lane has what the one so far before it had."""
        lanes = _picking(range(LANES - distance, 2 * LANES - distance))
        return self.ir.value(
            llvm.ShuffleVectorOp, (self.widened(filling), value), value.type, lanes
        )

    def some_of(self, value: SSAValue, start: int, count: int) -> SSAValue:
        """A shorter vector."""
        type, lanes = VectorType(item_type(value), [count]), range(start, start + count)
        return self.ir.value(llvm.ShuffleVectorOp, (value, value), type, _picking(lanes))

    def zeros(self, type: Attribute) -> SSAValue:
        assert isinstance(type, VectorType)
        return self.widened(self.ir.zero(type.element_type))

    def _alike(self, operands: Sequence[SSAValue | float]) -> list[SSAValue]:
        """A number takes the type of the first operand."""
        first = operands[0]
        assert isinstance(first, SSAValue)
        values = [
            it if isinstance(it, SSAValue) else self.ir.constant(it, item_type(first))
            for it in operands
        ]
        is_wide = any(isinstance(it.type, VectorType) for it in values)
        return [self.widened(it) for it in values] if is_wide else values

    def op(self, kind: type[Operation], *operands: SSAValue | float) -> SSAValue:
        return self.ir.value(kind, self._alike(operands))

    def cast(self, kind: type[Operation], value: SSAValue, type: Attribute) -> SSAValue:
        return self.ir.value(kind, [value], wide(type) if value.type != item_type(value) else type)

    def _test(
        self, kind: type[Operation], predicate: Attribute, *given: SSAValue | float
    ) -> SSAValue:
        # LLVM would turn a test of a choice into a combination of conditions.
        operands = [self.fenced(it) if _is_choice(it) else it for it in self._alike(given)]
        type = wide(i1) if isinstance(operands[0].type, VectorType) else i1
        return self.ir.value(kind, operands, type, {"predicate": predicate})

    def compare(self, predicate: str, left: SSAValue, right: SSAValue | int) -> SSAValue:
        return self._test(
            llvm.ICmpOp, integer_attr(INTEGER_PREDICATES.index(predicate)), left, right
        )

    def invert(self, condition: SSAValue) -> SSAValue:
        return self.op(llvm.XOrOp, condition, 1)

    def select(self, condition: SSAValue, if_true: SSAValue, if_false: SSAValue) -> SSAValue:
        operands = self._alike([condition, if_true, if_false])
        if operands[1].type != wide(i1):
            return self.ir.value(SelectOp, operands, operands[1].type)
        chosen, first, second = map(self.as_mask, (condition, if_true, if_false))
        parts = self.op(llvm.AndOp, first, chosen), self.without(second, chosen)
        return self.as_condition(self.either(parts))

    def as_mask(self, condition: SSAValue) -> SSAValue:
        """Unfenced, LLVM goes back to bits, which it packs and unpacks between any two blocks."""
        if mask := self._masks_behind.get(condition):
            return mask
        words = self.cast(llvm.SExtOp, condition, self.mask_type)
        return self.fenced(words) if is_vector(words) else self.widened(words)

    def fenced(self, vector: SSAValue) -> SSAValue:
        """The same, at no cost, but LLVM no longer sees how it was made."""
        type = item_type(vector)
        if type not in _AS_FLOAT:
            return vector
        floats = self.cast(llvm.BitcastOp, vector, _AS_FLOAT[type])
        return self.cast(llvm.BitcastOp, self.intrinsic("arithmetic.fence", floats), type)

    def as_condition(self, mask: SSAValue) -> SSAValue:
        self._masks_behind[condition := self.compare("slt", mask, 0)] = mask
        return condition

    def within(self, mask: SSAValue, condition: SSAValue) -> SSAValue:
        return self.op(llvm.AndOp, mask, self.as_mask(condition))

    def without(self, mask: SSAValue, other: SSAValue) -> SSAValue:
        return self.op(llvm.AndOp, mask, self.op(llvm.XOrOp, other, -1))

    def any(self, mask: SSAValue) -> SSAValue:
        ir, count = self.ir, _REGISTER_BITS // (integer_width(self.mask_type) or 0)
        parts = [self.some_of(mask, at, count) for at in range(0, LANES, count)]
        zeros = self.some_of(self.zeros(mask.type), 0, count)
        test = {"predicate": integer_attr(INTEGER_PREDICATES.index("slt"))}
        signs = ir.value(llvm.ICmpOp, (self.either(parts), zeros), VectorType(i1, [count]), test)
        return self.compare("ne", ir.value(llvm.BitcastOp, [signs], IntegerType(count)), 0)

    def compare_floats(self, predicate: str, left: SSAValue, right: SSAValue | float) -> SSAValue:
        return self._test(FCmpOp, integer_attr(FLOAT_PREDICATES.index(predicate)), left, right)

    def intrinsic(self, name: str, *operands: SSAValue | float) -> SSAValue:
        return self.ir.intrinsic(name, self._alike(operands))[0]

    def give_up_if(self, condition: SSAValue) -> None:
        if is_vector(condition):
            self.require_zero(self.as_mask(condition))
        else:
            self.give_up_rarely(condition)

    def require_zero(self, words: SSAValue) -> None:
        """A vector is not tested before `settle`. Until then the lanes compute with wrong numbers.

        Words are cheaper to gather than conditions, which AVX2 would pack and unpack.
        """
        if not is_vector(words):
            return self.give_up_rarely(self.compare("ne", words, 0))
        earlier = self._failed.get(key := (self.mask, item_type(words)))
        self._failed[key] = self.op(llvm.OrOp, earlier, words) if earlier else words

    def give_up_rarely(
        self, suspect: SSAValue, failed: Callable[[], SSAValue] | None = None
    ) -> None:
        """At once, if `suspect` holds and a lane under the mask has `failed`, as by default."""
        ir = self.ir
        cold = ir.cold_block()
        ir.leave_if(suspect, cold)
        onward = ir.block
        with ir.inside(cold, isolated=False):
            mask = self.within(self.mask, failed()) if failed else self.mask
            ir.branch_if(self.any(mask), self._gives_up, onward)

    def settle(self) -> None:
        failed: dict[Attribute, list[SSAValue]] = {}
        for (mask, type), words in self._failed.items():
            if type != self.mask_type:
                mask = self.cast(llvm.SExtOp if type == i64 else llvm.TruncOp, mask, type)
            failed.setdefault(type, []).append(self.op(llvm.AndOp, words, mask))
        for type, parts in failed.items():
            (bits,) = self.ir.intrinsic("vector.reduce.or", [self.either(parts)], [type])
            self.ir.leave_if(self.compare("ne", bits, 0), self._gives_up)
        self._failed.clear()

    def either(self, conditions: Iterable[SSAValue]) -> SSAValue:
        return reduce(lambda *both: self.op(llvm.OrOp, *both), conditions)

    def plain(self, op: Operation, operands: Sequence[SSAValue]) -> SSAValue:
        """One of `LANEWISE` in its own types, some of whose operands are vectors."""
        name, (value, *_) = op.name, operands
        (type,) = self.ir.convert_type(op.results[0].type)
        old, new = integer_width(item_type(value)) or 0, integer_width(type) or 0
        if name in ("arith.cmpi", "arith.cmpf"):
            kind = llvm.ICmpOp if name == "arith.cmpi" else FCmpOp
            return self._test(kind, op.properties["predicate"], *operands)
        if name == "arith.select":
            return self.select(*operands)
        if name in SHIFTS:
            return self.op(SHIFTS[name], value, self.op(llvm.AndOp, operands[1], old - 1))
        if name in INTRINSICS:
            return self.intrinsic(INTRINSICS[name], *operands)
        if name in BITWISE and type == i1:
            return self.as_condition(self.op(SAME_MEANING[name], *map(self.as_mask, operands)))
        if name in SAME_MEANING:
            return self.ir.value(SAME_MEANING[name], self._alike(operands), wide(type))
        kind = llvm.TruncOp if new < old else llvm.ZExtOp if name == "arith.extui" else llvm.SExtOp
        return value if new == old else self.cast(kind, value, type)
