"""How lanes hold each integer of a term: in 32 bits, as a double, or as it is.

No CPU divides vectors of integers, and few multiply wide ones. Doubles do both, and are exact while
the numbers stay small. Where the ranges do not show that they do, the lanes test it.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import f32, f64, i32, i64
from xdsl.ir import Attribute, Block, BlockArgument, Operation, SSAValue, Use

from ...dialects.builder import INTEGER_PREDICATES, predicate_of
from ...dialects.check import OverflowOp, plain_name
from ...dialects.traits import Interval, integer_width
from ..analysis.cfg import home_of, incoming, receiver_of
from ..analysis.intervals import full, within
from ..analysis.ranges import Ranges
from ..editing import constant_of
from .lanes import Variance
from .plans import is_division

SMALL: Interval = (-(2**49), 2**49)
"""Such a number survives a division by way of a reciprocal."""
EXACT: Interval = (-(2**53), 2**53)
SIGNED_32, UNSIGNED_32 = full(32), (0, 2**32 - 1)
RING = ("arith.addi", "arith.subi", "arith.muli")
CASTS = ("arith.extsi", "arith.extui", "arith.trunci", "arith.index_cast")
CHOICES = ("arith.select", "arith.minsi", "arith.maxsi")
BITWISE = ("arith.andi", "arith.ori", "arith.xori")
_TURNS: Interval = (0, 2**16)
_TURNS_GUESSED = 8
_LARGEST_FACTOR = 2**24
"""A product with a larger constant is likely to be a hash, and so not small."""


class Product(NamedTuple):
    """A dividend that only its remainder needs, and that may be too large for one double."""

    dividend: Operation
    product: Operation
    addend: SSAValue | None


def is_number(value: SSAValue) -> bool:
    return integer_width(value.type) in (32, 64)


def power_of_two(value: SSAValue) -> int | None:
    """Its exponent."""
    number = constant_of(value)
    is_power = isinstance(number, int) and number > 0 and not number & number - 1
    return int(number or 0).bit_length() - 1 if is_power else None


class Forms:
    def __init__(self, variance: Variance, multiplies_doubles: bool = True) -> None:
        """Without `multiplies_doubles`, a product alone is no reason to convert its factors."""
        self._multiplies_doubles = multiplies_doubles
        blocks = variance.dominators.order
        assert blocks[0].parent is not None
        self.ranges = Ranges(blocks[0].parent, parameters={blocks[0].args[0]: _TURNS})
        self._depth = Counter[Block | None](
            block for loop in variance.loops for block in loop.blocks
        )
        ops = [op for block in blocks for op in block.ops]
        made = [
            *(it for block in blocks for it in block.args),
            *(r for o in ops for r in o.results),
        ]
        moving = [it for it in made if it in variance.varying and is_number(it)]
        uneven = {b for it in variance.loops if it.header not in variance.even for b in it.blocks}
        self.varying = variance.varying
        in_order = {it for it in moving if variance.stride(it, home_of(it)) == 1}
        self.consecutive = {it for it in in_order if home_of(it) not in uneven}
        """Those that can be made again from their first lane, wherever they are used."""
        self.products: dict[Operation, Product] = {}
        self._large = _made_from_large(ops)
        self._free = set(moving) - in_order - self._large
        self._narrow = set(self._free)
        while unfit := {it for it in self._narrow if not self._stays_narrow(it)}:
            self._narrow -= unfit
        self._free -= self._narrow

        self.products = {op: found for op in ops if (found := self._large_product(op))}
        self.postponed = {it.product for it in self.products.values()}
        self.postponed |= {it.dividend for it in self.products.values()}
        self._free -= {op.results[0] for op in self.postponed}
        self.in_doubles: set[Operation | SSAValue] = set()
        """The ops that work on doubles, and the block arguments that are doubles."""
        self._spread([op for op in ops if self._needs_doubles(op)])
        wide = [it for it in made if it in self.varying and integer_width(it.type) != 1]
        weights = Counter[bool]()
        for value in wide:
            is_half = (self.type_of(value) or value.type) in (i32, f32)
            weights[is_half] += _TURNS_GUESSED ** self._depth[home_of(value)]
        self.mask_type = i32 if weights[True] > weights[False] else i64
        """Masks are as wide as most of what they choose between."""
        self.limits: dict[SSAValue, Interval] = {}
        """Within which each integer must lie that becomes a double, or is one."""
        for user in self.in_doubles:
            is_lenient = isinstance(user, Operation) and plain_name(user) in (*RING, "arith.cmpi")
            for value in self._inputs(user):
                if not is_lenient or value.owner not in self.in_doubles:
                    self.limits[value] = SMALL

    def size(self, value: SSAValue) -> Interval:
        return self.ranges.results.get(value) or full(integer_width(value.type) or 64)

    def size_in(self, op: Operation, index: int) -> Interval:
        sizes = self.ranges.operands.get(op)
        return (sizes[index] if sizes else None) or self.size(op.operands[index])

    def type_of(self, value: SSAValue) -> Attribute | None:
        """The type of each lane, if it is not the value's own."""
        if value in self._narrow:
            return i32
        is_made_so = value.owner in self.in_doubles and value in self._free
        return f64 if is_made_so or value in self.in_doubles else None

    def is_fixed_for(self, value: SSAValue, user: Block | None) -> bool:
        """Whether what depends only on it is worked out far more rarely than the user runs."""
        return value not in self.varying or self._depth[home_of(value)] < self._depth[user]

    def keeps_value(self, cast: Operation) -> bool:
        low, high = self.size_in(cast, 0)
        is_signed = low >= 0 or cast.name != "arith.extui"
        return is_signed and within((low, high), full(integer_width(cast.results[0].type) or 0))

    def _stays_narrow(self, value: SSAValue) -> bool:
        op, block = value.owner, home_of(value)
        if not _fits_32(self.size(value)):
            is_safe = not isinstance(op, OverflowOp) or self.ranges.ruled_out.get(op)
            if not is_safe or not value.uses or not all(map(self._takes_low_bits, value.uses)):
                return False
        if not isinstance(op, Operation):
            return all(self._is_narrow_for(it, block) for it in self._inputs(value))
        name, right = plain_name(op), constant_of(op.operands[-1]) if op.operands else None
        if name in CASTS and not is_number(op.operands[0]):
            return False
        is_mask = is_division(op) and "rem" in name and power_of_two(op.operands[1]) == 32
        if (name == "arith.andi" and right == UNSIGNED_32[1]) or is_mask:
            return name == "arith.andi" or self.size_in(op, 0)[0] >= 0
        if not all(self._is_narrow_for(it, block) for it in self._inputs(op)):
            return False
        if name in (*RING, *BITWISE, *CASTS, "arith.select"):
            return True
        if name in CHOICES:
            return all(within(self.size_in(op, side), SIGNED_32) for side in (0, 1))
        if name == "arith.shli":
            return right in range(32)
        is_shift = name in ("arith.shrsi", "arith.shrui") and right in range(32)
        is_shift |= is_division(op) and power_of_two(op.operands[1]) in range(32)
        return is_shift and within(self.size_in(op, 0), UNSIGNED_32)

    def _takes_low_bits(self, use: Use) -> bool:
        op, name = use.operation, plain_name(use.operation)
        made = receiver_of(use) if op.successors else next(iter(op.results), None)
        is_mask = is_division(op) and "rem" in name and self.size_in(op, 0)[0] >= 0
        is_blind = is_mask or op.successors or name in (*RING, *BITWISE, "arith.trunci")
        return bool(is_blind) and made in self._narrow

    def _is_narrow_for(self, value: SSAValue, user: Block | None) -> bool:
        return value in self._narrow or value in self.consecutive or self.is_fixed_for(value, user)

    def _inputs(self, user: Operation | SSAValue) -> Sequence[SSAValue]:
        if isinstance(user, BlockArgument):
            return [passed[user.index] for _, passed in incoming(user.block) or ()]
        assert isinstance(user, Operation)
        if user in self.products:
            _, product, addend = self.products[user]
            return [*product.operands, user.operands[1], *([addend] if addend else [])]
        return list(filter(is_number, user.operands))

    def _large_product(self, op: Operation) -> Product | None:
        if not _divides(op) or "rem" not in op.name or op.results[0] not in self._free:
            return None
        dividend = self._own_op(op.operands[0], op)
        if dividend is None or within(self.size_in(op, 0), SMALL):
            return None
        found = [Product(dividend, dividend, None)]
        if plain_name(dividend) == "arith.addi":
            pairs = tuple(dividend.operands), tuple(dividend.operands)[::-1]
            found = [
                Product(dividend, it, b) for a, b in pairs if (it := self._own_op(a, dividend))
            ]
        for each in found:
            factors = [abs(constant_of(it) or _LARGEST_FACTOR) for it in each.product.operands]
            if plain_name(each.product) == "arith.muli" and min(factors) >= _LARGEST_FACTOR:
                return each
        return None

    def _own_op(self, value: SSAValue, user: Operation) -> Operation | None:
        op = value.owner
        is_own = value in self._free and value.has_one_use() and integer_width(value.type) == 64
        return op if is_own and isinstance(op, Operation) and op.parent is user.parent else None

    def _moves(self, op: Operation) -> bool:
        return any(it in self.varying for it in op.results)

    def _needs_doubles(self, op: Operation) -> bool:
        if not self._large.isdisjoint(self._inputs(op)) and op.name != "arith.sitofp":
            return not _is_small_division(op) and _divides(op) and self._moves(op)
        if op.name == "arith.fptosi" or _divides(op):
            return self._moves(op)
        if op.name == "arith.sitofp":
            return op.operands[0] in self._free or op.operands[0] in self.consecutive
        is_product = plain_name(op) == "arith.muli" and not any(map(constant_of, op.operands))
        # Items come as integers, and their conversion costs more than one product saves.
        is_product &= not all(_is_item(it) for it in op.operands if it in self.varying)
        return is_product and self._multiplies_doubles and self._can_use_doubles(op)

    def _can_use_doubles(self, op: Operation | SSAValue) -> bool:
        name = plain_name(op) if isinstance(op, Operation) else ""
        constants = [abs(constant_of(it) or 0) for it in self._inputs(op)]
        if not self._large.isdisjoint(self._inputs(op)):
            return False
        if not constants or max(constants) > (_LARGEST_FACTOR if "mul" in name else SMALL[1]):
            return False
        if not isinstance(op, Operation):
            return op in self._free
        if name == "arith.cmpi":
            is_natural = all(self.size_in(op, side)[0] >= 0 for side in (0, 1))
            return is_natural or predicate_of(op, INTEGER_PREDICATES)[0] != "u"
        if not op.results or op.results[0] not in self._free:
            return False
        if name in RING:
            if integer_width(op.results[0].type) == 32:
                return op.results[0] in self.ranges.exact
            is_bounded = all(within(self.size_in(op, side), SIGNED_32) for side in (0, 1))
            return not is_bounded or within(self.size(op.results[0]), SMALL)
        if name in CASTS:
            return self.keeps_value(op)
        return name in CHOICES or is_division(op)

    def _spread(self, seeds: Sequence[Operation]) -> None:
        """Converting costs more than most ops, so what touches a double is one if it can be,
        unless it runs far more often than the conversion would."""
        pending: list[Operation | SSAValue] = list(seeds)
        self.in_doubles.update(seeds)
        for user in pending:
            made = user.results if isinstance(user, Operation) else [user]
            near: list[Operation | SSAValue] = [
                it if isinstance(it.owner, Block) else it.owner for it in self._inputs(user)
            ]
            for use in (use for it in made if it in self._free for use in it.uses):
                near += [receiver_of(use) or use.operation]
            for it in near:
                is_deeper = self._depth[_block_of(it)] > self._depth[_block_of(user)]
                if it not in self.in_doubles and not is_deeper and self._can_use_doubles(it):
                    self.in_doubles.add(it)
                    pending.append(it)


def _made_from_large(ops: Sequence[Operation]) -> set[SSAValue]:
    """Sums with a constant that no double could divide, and what is left as they are divided."""
    sums = [op for op in ops if plain_name(op) == "arith.addi"]
    found: list[SSAValue] = [
        op.results[0] for op in sums if any((constant_of(it) or 0) > SMALL[1] for it in op.operands)
    ]
    for value in found:
        for use in value.uses:
            op, name = use.operation, plain_name(use.operation)
            stays = name in (*RING, *CHOICES) or (_is_small_division(op) and "div" in name)
            made = receiver_of(use) if op.successors else op.results[0] if stays else None
            found += [made] if made and made not in found else []
    return set(found)


def _is_item(value: SSAValue) -> bool:
    return isinstance(value.owner, Operation) and value.owner.name in ("heap.get", "heap.load")


def _is_small_division(op: Operation) -> bool:
    return is_division(op) and 0 < (constant_of(op.operands[1]) or 0) < 2**31


def _block_of(user: Operation | SSAValue) -> Block | None:
    return user.parent if isinstance(user, Operation) else home_of(user)


def _fits_32(size: Interval) -> bool:
    return within(size, SIGNED_32) or within(size, UNSIGNED_32)


def _divides(op: Operation) -> bool:
    """Whether it is a division that no shift can do."""
    return is_division(op) and power_of_two(op.operands[1]) is None
