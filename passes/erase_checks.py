"""Erases the checks that the prover shows cannot fail, and passes on what else it has learnt."""

from collections.abc import Callable
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import arith, cf, func
from xdsl.dialects.builtin import ModuleOp, i32, i64
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ..dialects import check
from ..dialects.builder import Builder
from ..dialects.functions import is_tail_call
from ..dialects.traits import Interval
from . import erasure
from .analysis import intervals
from .analysis.calls import only_resumed
from .analysis.knowledge import type_range
from .analysis.ranges import Ranges
from .editing import constant_of, replace
from .prover.proofs import Prover, Verdict

_UNSIGNED = {check.DivSOp: check.DivUOp, check.RemSOp: check.RemUOp}
_UNSIGNED_32: Interval = (0, 2**32 - 1)

Listener = Callable[[Operation, Verdict, Ranges], None]
"""Hears of each check before anything is changed."""


@dataclass(frozen=True)
class EraseChecksPass(ModulePass):
    """Erase the checks that provably never fail; leave every other in place.

    Without `solver`, z3 is never asked. With `hints`, the range of what a call gives is stated
    as an assumption, for LLVM. With `audit`, all that is proved is asserted at run time.
    """

    name = "erase-checks"

    solver: bool = True
    hints: bool = False
    audit: bool = False

    def apply(self, ctx: Context, op: ModuleOp, listener: Listener | None = None) -> None:
        prover = Prover(op, self.solver, finds_examples=listener is not None)
        cold = only_resumed(op, prover.graph)
        # All proofs come first, so that a caller still finds its callee's contract.
        proofs = [
            (prover.summaries.ranges(name), prover.verdicts(name))
            for name, ops in prover.graph.ops.items()
            if name not in cold and any(isinstance(it, check.CheckOp) for it in ops)
        ]
        if listener:
            for ranges, verdicts in proofs:
                for checked, verdict in verdicts.items():
                    listener(checked, verdict, ranges)
        for ranges, verdicts in proofs:
            self._rewrite(ranges, verdicts)

    def _rewrite(self, ranges: Ranges, verdicts: dict[Operation, Verdict]) -> None:
        dead_ends = [
            op.parent for op, it in verdicts.items() if isinstance(op, check.FailOp) and it.proved
        ]
        for op, operands in ranges.operands.items():
            sizes = [interval for interval in operands if interval]
            if isinstance(op, check.CheckOp) and not isinstance(op, check.FailOp):
                self._erase(op, verdicts[op], sizes, ranges)
            elif isinstance(op, arith.CmpiOp | arith.CmpfOp) and op.next_op in ranges.operands:
                outcome = ranges.results.get(op.result)
                if outcome in (intervals.TRUE, intervals.FALSE) and op.next_op:
                    erasure.decide(op.result, outcome == intervals.TRUE, op.next_op, self.audit)
            elif isinstance(op, func.CallOp) and op.next_op in ranges.operands:
                if self.hints and not is_tail_call(op):
                    self._state_results(op, ranges)
            elif isinstance(op, cf.ConditionalBranchOp) and op.parent in ranges.dominators.rank:
                taken = [
                    index
                    for index, target in enumerate(op.successors)
                    if (op.parent, index) in ranges.passed.get(target, ())
                    and not (target in dead_ends and target.first_op is target.last_op)
                ]
                if len(taken) == 1:
                    erasure.take_only(op, taken[0], self.audit)

    def _erase(
        self, op: check.CheckOp, verdict: Verdict, sizes: list[Interval], ranges: Ranges
    ) -> None:
        is_promise = isinstance(op, check.RequireOp) and op.kind.data == check.RESULT_KIND
        if is_promise and "solver" in verdict.proved.values() and not self.audit:
            # Later analyses, which have no solver, would lose what the contract tells callers.
            erasure.assume(Builder.ahead_of(op), op.operands[0], self.audit)
        result = ranges.results.get(op.results[0]) if op.results else None
        natural = all(size[0] >= 0 for size in sizes)
        new = erasure.erase_failures(
            op, verdict.proved, self.audit, natural and bool(result and result[0] >= 0)
        )
        if isinstance(new, check.DivisionOp) and natural:
            _divide_unsigned(new, sizes)

    def _state_results(self, call: Operation, ranges: Ranges) -> None:
        """LLVM cannot see what a callee's checks have ruled out."""
        assert call.next_op is not None
        builder = Builder.ahead_of(call.next_op)
        builder.location = call.location
        for result in call.results:
            size, limits = ranges.results.get(result), type_range(result)
            if size and limits and result.type == i64 and result.uses:
                for predicate, bound, limit in zip(("sge", "sle"), size, limits, strict=True):
                    if bound != limit:
                        erasure.assume(
                            builder,
                            builder.compare(predicate, result, builder.constant(bound)),
                            self.audit,
                        )


def _divide_unsigned(op: check.DivisionOp, sizes: list[Interval]) -> None:
    """Without negative numbers a division needs no correction, and with small ones it is faster."""
    kind = _UNSIGNED.get(type(op), type(op))
    failures = {name: it for name, it in op.properties.items() if name != "overflow"}
    if op.has_flag():
        return
    builder = Builder.ahead_of(op)
    # A trap shows the operands as they were, and LLVM divides by a constant without dividing.
    can_narrow = not failures and op.result.type == i64 and constant_of(op.rhs) is None
    if can_narrow and all(intervals.within(size, _UNSIGNED_32) for size in sizes):
        operands = [builder.value(arith.TruncIOp, [operand], i32) for operand in op.operands]
        replace(op, [builder.value(arith.ExtUIOp, [builder.value(kind, operands)], i64)])
    elif kind is not type(op):
        replace(op, [builder.value(kind, op.operands, None, failures, op.attributes)])
