"""Gives each op its backend kind, and checks that constants need no backend's state."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...dialects.hhat.base import KIND, fault
from ...dialects.hhat.typed import ops_in
from ...dialects.hhat.types import kind_attr
from ...support.diagnostics import Errors
from .effects import IMPURE, Effects


@dataclass(frozen=True)
class InferKindsPass(ModulePass):
    """Mark each of H-hat's GPU and QPU ops with the backend kind that runs it."""

    name = "hhat-infer-kinds"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for it in ops_in(op.body.block):
            if kind := it.inferred_kind():
                it.attributes[KIND] = kind_attr(kind)


@dataclass(frozen=True)
class CheckConstantsPass(ModulePass):
    """Check that each of H-hat's constants is pure, and does not depend on itself."""

    name = "hhat-check-constants"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        effects = Effects(op)
        constants = [it for it in effects.functions.values() if it.note("sort") == "const"]
        with Errors() as errors:
            for constant in constants:
                name = constant.text.rpartition(".")[0]
                if constant.text in effects.reached_from(*effects.callees[constant.text]):
                    errors.add(fault(32, constant, f"the constant `{name}` depends on itself"))
                elif effects.of_function[constant.text] & IMPURE:
                    message = f"the constant `{name}` needs input, output, a process or a lazy cast"
                    errors.add(fault(32, constant, message))
