"""Takes a remainder by a constant in fewer steps than LLVM can, by the range of its dividend.

A generator or a hash waits in each turn for the remainder of the turn before.
"""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import arith
from xdsl.dialects.builtin import ModuleOp, i64
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass

from ..dialects import check
from ..dialects.builder import Builder
from .analysis.calls import CallGraph, left_alone
from .analysis.cfg import Dominators, find_loops, ops_in
from .analysis.summaries import Summaries
from .editing import constant_of, replace

_LEAST_DIVISOR = 1 << 16
"""A smaller one seldom has a chain through it, and its dividend often fits LLVM's 32-bit forms."""


@dataclass(frozen=True)
class ReduceRemaindersPass(ModulePass):
    """In a loop, replace a remainder by a large constant with cheaper ops, where ranges allow.

    `wide_products` says that one instruction gives the high word of a product.
    """

    name = "core-reduce-remainders"

    wide_products: bool = True

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        graph = CallGraph(op)
        names = [it for it in graph.having("check.remui") if any(map(_divisor, graph.ops[it]))]
        skipped, summaries = left_alone(op, graph) if names else (), Summaries(graph)
        found: dict[Operation, int] = {}
        for name in (it for it in names if it not in skipped):
            loops = find_loops(Dominators(graph.functions[name].body))
            for remainder in (it for loop in loops for it in ops_in(loop) if _divisor(it)):
                size, *_ = summaries.ranges(name).operands.get(remainder) or [None]
                if size and size[0] >= 0:
                    found[remainder] = size[1]
        for remainder, greatest in found.items():
            ir = Builder.ahead_of(remainder)
            given = ir, remainder.operands[0], greatest, _divisor(remainder)
            if result := _by_sums(*given) or (self.wide_products and _by_fraction(*given)):
                ir.add(check.AssumeOp, [ir.compare("ult", result, remainder.operands[1])])
                replace(remainder, [result])


def _divisor(op: Operation) -> int:
    """Zero, unless the op is a remainder that is worth a look."""
    if not isinstance(op, check.RemUOp) or op.result_types != (i64,):
        return 0
    divisor = int(constant_of(op.rhs) or 0)
    return divisor if divisor >= _LEAST_DIVISOR and divisor.bit_count() > 1 else 0


def _by_sums(ir: Builder, dividend: SSAValue, greatest: int, divisor: int) -> SSAValue | None:
    bits = divisor.bit_length()
    if greatest >= 2 * divisor:
        if divisor.bit_count() != bits or greatest >> bits >= divisor:
            return None
        # 2^bits leaves 1, so the sum of the two digits has the same remainder.
        low = ir.value(arith.AndIOp, (dividend, ir.constant(divisor)))
        high = ir.value(arith.ShRUIOp, (dividend, ir.constant(bits)))
        dividend = ir.value(arith.AddiOp, (low, high))
    less = ir.value(arith.SubiOp, (dividend, ir.constant(divisor)))
    return ir.value(arith.MinUIOp, (dividend, less))


def _by_fraction(ir: Builder, dividend: SSAValue, greatest: int, divisor: int) -> SSAValue | None:
    """The low word of a product with the inverse is the fractional part of the quotient."""
    inverse, error = 2**64 // divisor + 1, -(2**64) % divisor
    if greatest * error >= 2**64:
        return None
    fraction = ir.value(arith.MuliOp, (dividend, ir.constant(inverse)))
    return ir.add(arith.MulUIExtendedOp, (fraction, ir.constant(divisor)), (i64, i64)).results[1]
