"""Turns plain arithmetic into checks, as its front end has asked."""

from dataclasses import dataclass
from typing import Literal

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation
from xdsl.passes import ModulePass

from ..dialects import check
from ..dialects.attributes import error_at
from ..dialects.builder import Builder
from ..dialects.traits import integer_width
from .analysis.cfg import ops_within
from .editing import replace

_CHECKED = {kind.PLAIN: kind for kind in (*check.OVERFLOW_OPS, *check.DIVISION_OPS)}
_OVERFLOW_TRAP = check.trap("integer overflow")
_ZERO_TRAP = check.trap("division by zero")


@dataclass(frozen=True)
class GuardOverflowPass(ModulePass):
    """Check integer arithmetic that has a `check.overflow` policy, and every division.

    `unmarked` is the policy of ops that have none. A division with no `check.zero` traps.
    """

    name = "guard-overflow"

    unmarked: Literal["wrap", "trap"] = "wrap"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        default = check.WRAP if self.unmarked == "wrap" else _OVERFLOW_TRAP
        for inner in ops_within(op):
            if inner.name in _CHECKED and integer_width(inner.results[0].type):
                _guard(inner, default)
            elif check.OVERFLOW in inner.attributes:
                raise error_at(inner, f"`{inner.name}` cannot have an overflow policy here")


def _guard(op: Operation, default: check.Failure) -> None:
    kind = _CHECKED[op.name]
    failures: dict[str, Attribute] = {"overflow": _policy(op, check.OVERFLOW, default)}
    if issubclass(kind, check.DivisionOp):
        failures["zero"] = _policy(op, check.ZERO_DIVISOR, _ZERO_TRAP)
        if not kind.SIGNED:
            del failures["overflow"]
    elif failures["overflow"] == check.WRAP:
        return
    checked = Builder.ahead_of(op).add(kind, op.operands, op.result_types, failures, op.attributes)
    replace(op, checked.results)


def _policy(op: Operation, name: str, default: check.Failure) -> Attribute:
    policy = op.attributes.pop(name, default)
    if not isinstance(policy, check.Stop | check.WrapAttr):
        raise error_at(op, f"`{name}` must be a trap, a deopt or `#check.wrap`")
    return policy
