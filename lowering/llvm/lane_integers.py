"""Integers in lanes, each in the form that `passes.parallel.forms` has chosen for it.

Whatever cannot be given exactly, the lanes give up on, as on a failed check.
"""

from collections.abc import Sequence

from xdsl.dialects import llvm
from xdsl.dialects.builtin import f64, i1, i32, i64
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dialects import check
from ...dialects.builder import INTEGER_PREDICATES, predicate_of
from ...dialects.llvm_parallel import FPToSIOp
from ...dialects.traits import Interval, integer_width
from ...passes.analysis.intervals import exact_result, meet, within
from ...passes.editing import constant_of
from ...passes.parallel.forms import (
    CASTS,
    EXACT,
    RING,
    SIGNED_32,
    SMALL,
    UNSIGNED_32,
    Forms,
    is_number,
    power_of_two,
)
from ...passes.parallel.plans import is_division
from ..conversion import Converted
from .lane_values import LaneValues, is_vector, item_type, wide
from .parts import PartBuilder
from .scalars import SAME_MEANING

# Adding this double leaves a small integer in the low bits of the sum, in any CPU.
_SHIFT, _SHIFT_BITS = 1.5 * 2**52, 0x4338 << 48
_ON_DOUBLES = dict(zip(RING, (llvm.FAddOp, llvm.FSubOp, llvm.FMulOp), strict=True))


class LaneIntegers(LaneValues):
    def __init__(self, ir: PartBuilder, first: SSAValue, forms: Forms) -> None:
        super().__init__(ir, first, forms.mask_type)
        self.first, self.forms = first, forms
        self.values: dict[SSAValue, Converted] = {}
        self._sizes: dict[SSAValue, Interval] = {}
        """What has been tested of a value, beyond what the ranges say."""

    def counted_from(self, start: SSAValue) -> SSAValue:
        (steps,) = self.ir.intrinsic("stepvector", (), [wide(i64)], [wide(i64)])
        if start.type == f64:
            return self.op(llvm.FAddOp, self.cast(llvm.SIToFPOp, steps, f64), start)
        return self.op(llvm.AddOp, steps, start)

    def in_first_lane(self, value: SSAValue) -> SSAValue:
        """Of a value that has a stride, or is the same in all lanes."""
        op = value.owner
        if value not in self.forms.varying:
            return self.get(value)
        if not isinstance(op, Operation):
            return self.first
        operands = [self.in_first_lane(it) for it in op.operands]
        name = check.plain_name(op)
        return self.op(SAME_MEANING[name], *operands) if name in RING else operands[0]

    def define(self, old: SSAValue, new: Converted) -> None:
        self.values[old] = new
        if not isinstance(new, SSAValue) or not is_number(old):
            return
        is_double, size = item_type(new) == f64, self._sizes.get(old) or self.forms.size(old)
        limit = self.forms.limits.get(old)
        if is_double and not limit:
            # It may still become an integer again.
            users = [it.operation for it in old.uses]
            limit = EXACT if all(it in self.forms.in_doubles for it in users) else SMALL
        if not limit or within(size, limit):
            return
        if is_double and not isinstance(old.owner, Block):
            magnitude = new if size[0] >= 0 else self.intrinsic("fabs", new)
            self.give_up_if(self.compare_floats("ugt", magnitude, SMALL[1]))
        elif not is_double:
            tested = self.in_first_lane(old) if old in self.forms.consecutive else new
            # Half the limit leaves room for the lanes after the first.
            self._give_up_beyond(SMALL[1].bit_length() - 2, tested, size)
        self._sizes[old] = meet(size, SMALL) or SMALL

    def _give_up_beyond(self, bits: int, value: SSAValue, size: Interval) -> None:
        if size[0] < 0:
            value, bits = self.op(llvm.AddOp, value, 1 << bits), bits + 1
        self.require_zero(self.op(llvm.LShrOp, value, bits))

    def _require_no_sign(self, value: SSAValue) -> None:
        self.require_zero(self.op(llvm.LShrOp, value, (integer_width(item_type(value)) or 0) - 1))

    def _size(self, op: Operation, index: int) -> Interval:
        size = self.forms.size_in(op, index)
        return meet(size, self._sizes.get(op.operands[index], size)) or size

    def get(self, old: SSAValue, type: Attribute | None = None) -> SSAValue:
        """In lanes of this type, or of its own. An `i32` has the low bits of a wider number."""
        type = type or self.ir.convert_type(old.type)[0]
        if (number := constant_of(old)) is not None:
            if type == f64 and is_number(old) and abs(number) > SMALL[1]:
                self.give_up_if(self.ir.constant(1, i1))
            return self.ir.constant(number, type)
        value = self.values[old]
        assert isinstance(value, SSAValue)
        now, is_signed = item_type(value), within(self.forms.size(old), SIGNED_32)
        if now == type:
            return value
        if type == f64 and old in self.forms.consecutive:
            return self.counted_from(self.cast(llvm.SIToFPOp, self.in_first_lane(old), f64))
        if type == f64 and (not is_vector(value) or (now == i32 and is_signed)):
            return self.cast(llvm.SIToFPOp, value, f64)
        if now == f64:
            bits = self.cast(llvm.BitcastOp, self.op(llvm.FAddOp, value, _SHIFT), i64)
            value = self.op(llvm.SubOp, bits, _SHIFT_BITS)
        elif now == i32:
            value = self.cast(llvm.SExtOp if is_signed else llvm.ZExtOp, value, i64)
        if type == f64:
            return self._as_double(value)
        return self.cast(llvm.TruncOp, value, i32) if type == i32 else value

    def _as_double(self, value: SSAValue) -> SSAValue:
        shifted = self.cast(llvm.BitcastOp, self.op(llvm.AddOp, value, _SHIFT_BITS), f64)
        return self.op(llvm.FSubOp, shifted, _SHIFT)

    def in_other_form(self, op: Operation) -> SSAValue | None:
        """The op's result, unless it is to be worked out in its own types."""
        if op in self.forms.in_doubles:
            return self._in_doubles(op)
        if op.results and self.forms.type_of(op.results[0]) == i32:
            return self._in_32_bits(op)
        if op.name != "arith.cmpi" or not is_number(op.operands[0]):
            return None
        if i32 not in map(self.forms.type_of, op.operands):
            return None
        predicate, sizes = (
            predicate_of(op, INTEGER_PREDICATES),
            [self._size(op, 0), self._size(op, 1)],
        )
        if not all(within(it, SIGNED_32) for it in sizes):
            if not all(within(it, UNSIGNED_32) for it in sizes):
                return None
            predicate = predicate.replace("s", "u")
        return self.compare(predicate, *(self.get(it, i32) for it in op.operands))

    def _in_32_bits(self, op: Operation) -> SSAValue:
        name = check.plain_name(op)
        operands = [self.get(it, i32 if is_number(it) else None) for it in op.operands]
        if name in CASTS:
            return operands[0]
        if is_division(op):
            return self._shifted(op, operands[0])
        if name == "arith.shrsi":
            return self.op(llvm.LShrOp, *operands)
        if name in SAME_MEANING:
            return self.op(SAME_MEANING[name], *operands)
        return self.plain(op, operands)

    def _shifted(self, division: Operation, natural: SSAValue) -> SSAValue:
        bits = power_of_two(division.operands[1]) or 0
        if "rem" in division.name:
            return self.op(llvm.AndOp, natural, (1 << bits) - 1)
        return self.op(llvm.LShrOp, natural, bits)

    def _in_doubles(self, op: Operation) -> SSAValue:
        name = check.plain_name(op)
        if op in self.forms.products:
            return self._remainder_of_product(op)
        operands = [self.get(it, f64 if is_number(it) else None) for it in op.operands]
        value = operands[0]
        if name in RING:
            size = exact_result(name, [self._size(op, 0), self._size(op, 1)], 64)
            assert size is not None
            is_exact = op.results[0] in self.forms.ranges.exact
            self._sizes[op.results[0]] = (
                is_exact and meet(size, self.forms.size(op.results[0]))
            ) or size
            return self.op(_ON_DOUBLES[name], *operands)
        if name == "arith.cmpi":
            predicate = predicate_of(op, INTEGER_PREDICATES)[-2:]
            return self.compare_floats("une" if predicate == "ne" else f"o{predicate}", *operands)
        if name == "arith.sitofp":
            # No integer is minus zero.
            value, type = self.op(llvm.FAddOp, value, 0), op.results[0].type
            return value if type == f64 else self.cast(llvm.FPTruncOp, value, type)
        if name == "arith.fptosi":
            value = value if item_type(value) == f64 else self.cast(llvm.FPExtOp, value, f64)
            self._sizes[op.results[0]] = -(2**63), 2**63
            return self.intrinsic("trunc", value)
        self._sizes[op.results[0]] = meet(self.forms.size(op.results[0]), SMALL) or SMALL
        if is_division(op):
            return self._divided(op, *operands)
        if name == "arith.select":
            return self.select(*operands)
        if name in CASTS:
            return value
        is_chosen = self.compare_floats("olt" if name == "arith.minsi" else "ogt", *operands)
        return self.select(is_chosen, *operands)

    def _require_natural(self, value: SSAValue, size: Interval, least: int = 0) -> None:
        if size[0] < least:
            self.give_up_if(self.compare_floats("ult", value, least))

    def _divided(self, op: Operation, dividend: SSAValue, divisor: SSAValue) -> SSAValue:
        is_signed = op.name.endswith("si") and self._size(op, 0)[0] < 0
        if not is_signed:
            self._require_natural(dividend, self._size(op, 0))
        self._require_natural(divisor, self._size(op, 1), least=1)
        if (bits := power_of_two(op.operands[1])) is not None:
            quotient = self.op(llvm.FMulOp, dividend, 2.0**-bits)
        elif self.forms.is_fixed_for(op.operands[1], op.parent):
            quotient = self._nearly_divided(dividend, self._inverse(divisor), is_signed)
        else:
            quotient = self.op(llvm.FDivOp, dividend, divisor)
        whole = self.intrinsic("trunc", quotient)
        return self._left_over(dividend, whole, divisor) if "rem" in op.name else whole

    def _inverse(self, divisor: SSAValue) -> SSAValue:
        return self.op(llvm.FDivOp, self.ir.constant(1, f64), divisor)

    def _nearly_divided(self, dividend: SSAValue, inverse: SSAValue, signed: bool) -> SSAValue:
        """Half a unit further from zero, the dividend is too far from any multiple for the two
        roundings to matter."""
        half = self.op(llvm.FMulOp, inverse, 0.5)
        half = self.intrinsic("copysign", half, dividend) if signed else half
        return self.intrinsic("fma", dividend, inverse, half)

    def _left_over(self, dividend: SSAValue, quotient: SSAValue, divisor: SSAValue) -> SSAValue:
        return self.intrinsic("fma", self.op(llvm.FNegOp, quotient), divisor, dividend)

    def _remainder_of_product(self, op: Operation) -> SSAValue:
        """The product is held exactly by two doubles. Taking off about the right multiple of the
        divisor leaves a small number with the same remainder."""
        dividend, product, addend = self.forms.products[op]
        left, right, divisor = (self.get(it, f64) for it in (*product.operands, op.operands[1]))
        high = self.op(llvm.FMulOp, left, right)
        low = self.intrinsic("fma", left, right, self.op(llvm.FNegOp, high))
        size = exact_result("arith.muli", [self._size(product, 0), self._size(product, 1)], 64)
        assert size is not None
        if product.operands[0] is not product.operands[1]:
            self._require_natural(high, size)
        if size[1] > 2**62:
            self.give_up_if(self.compare_floats("ugt", high, 2**62))
        if addend:
            extra = self.get(addend, f64)
            self._require_natural(extra, self._size(dividend, dividend.operands[1] is addend))
            low = self.op(llvm.FAddOp, low, extra)
        self._require_natural(divisor, self._size(op, 1), least=1)
        inverse = self._inverse(divisor)
        about = self.intrinsic("trunc", self.op(llvm.FMulOp, high, inverse))
        rest = self.op(llvm.FAddOp, self._left_over(high, about, divisor), low)
        whole = self.intrinsic("floor", self._nearly_divided(rest, inverse, signed=False))
        self._sizes[op.results[0]] = meet(self.forms.size(op.results[0]), (0, SMALL[1])) or SMALL
        return self._left_over(rest, whole, divisor)

    def overflowing(self, op: Operation, left: SSAValue, right: SSAValue) -> SSAValue:
        name = check.plain_name(op)
        if "overflow" in self.forms.ranges.ruled_out.get(op, ()):
            return self.wrapping(op, left, right)
        if name == "arith.muli" and (is_vector(left) or is_vector(right)):
            return self._product((left, right), self._limit_factors(op, left, right))
        result = self.op(SAME_MEANING[name], left, right)
        if not is_vector(result):
            overflow = f"s{name[6:9]}.with.overflow"
            self.give_up_if(self.ir.intrinsic(overflow, (left, right), (i64, i1))[1])
        else:
            other = self.op(llvm.XOrOp, right, result if name == "arith.addi" else left)
            signs = self.op(llvm.AndOp, self.op(llvm.XOrOp, left, result), other)
            self._require_no_sign(signs)
        return result

    def wrapping(self, op: Operation, *operands: SSAValue) -> SSAValue:
        name = check.plain_name(op)
        if name == "arith.muli" and item_type(operands[0]) == i64 and any(map(is_vector, operands)):
            return self._product(operands, [self._size(op, 0), self._size(op, 1)])
        return self.op(SAME_MEANING[name], *operands)

    def _product(self, factors: Sequence[SSAValue], sizes: Sequence[Interval]) -> SSAValue:
        """Once LLVM sees that both have 32 bits, it needs one multiplication and not three."""
        for limits, extend in ((SIGNED_32, llvm.SExtOp), (UNSIGNED_32, llvm.ZExtOp)):
            if all(within(it, limits) for it in sizes):
                halves = (self.cast(llvm.TruncOp, self.widened(it), i32) for it in factors)
                return self.op(llvm.MulOp, *(self.cast(extend, it, i64) for it in halves))
        return self.op(llvm.MulOp, *factors)

    def _limit_factors(self, op: Operation, *factors: SSAValue) -> Sequence[Interval]:
        """Two factors that have 62 bits between them cannot overflow. Gives their new ranges."""
        sizes = [self._size(op, 0), self._size(op, 1)]
        needed = [max(map(abs, it)).bit_length() for it in sizes]
        lesser = needed.index(min(needed))
        share = needed[lesser] if sizes[lesser][0] == sizes[lesser][1] else min(needed[lesser], 31)
        for side, bits in ((lesser, share), (1 - lesser, 62 - share)):
            if bits < 0:
                self.give_up_if(self.ir.constant(1, i1))
            elif needed[side] > bits:
                self._give_up_beyond(bits, factors[side], sizes[side])
                sizes[side] = -(1 << bits), (1 << bits) - 1
        return sizes

    def _in_two_steps(self, op: Operation, dividend: SSAValue, divisor: SSAValue) -> SSAValue:
        """A quotient that is surely not too large leaves a rest that a double holds exactly."""
        if self._size(op, 0)[0] < 0:
            self._require_no_sign(dividend)
        # Lanes that are masked out may hold anything, which must not make a conversion poison.
        dividend = self.op(llvm.AndOp, dividend, 2**63 - 1)
        inverse = self._inverse(self.cast(llvm.SIToFPOp, divisor, f64))
        lower = self.op(llvm.FMulOp, inverse, 1 - 2**-50)
        about = self.op(llvm.FMulOp, self.cast(llvm.SIToFPOp, dividend, f64), lower)
        first = self.cast(FPToSIOp, about, i64)
        rest = self.op(llvm.SubOp, dividend, self.op(llvm.MulOp, first, divisor))
        rest = self.cast(llvm.SIToFPOp, rest, f64)
        second = self.intrinsic("trunc", self._nearly_divided(rest, inverse, signed=False))
        if "rem" in op.name:
            left = self._left_over(rest, second, self.cast(llvm.SIToFPOp, divisor, f64))
            return self.cast(FPToSIOp, left, i64)
        return self.op(llvm.AddOp, first, self.cast(FPToSIOp, second, i64))

    def wide_division(self, op: Operation, left: SSAValue, right: SSAValue) -> SSAValue:
        """One that is the same in all lanes, or is by a power of two or a small constant."""
        kind = SAME_MEANING[check.plain_name(op)]
        if is_vector(left) and power_of_two(op.operands[1]) is None:
            return self._in_two_steps(op, left, right)
        if is_vector(left):
            is_natural = self._size(op, 0)[0] >= 0
            return self._shifted(op, left) if is_natural else self.op(kind, left, right)
        is_usable = self.compare("sgt", right, 0)
        self.give_up_if(self.invert(is_usable))
        return self.op(kind, left, self.select(is_usable, right, self.ir.constant(1, right.type)))
