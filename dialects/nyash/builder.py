"""Makes the ops of the `box` dialect."""

from collections.abc import Mapping
from functools import lru_cache

from xdsl.dialects.builtin import StringAttr, UnitAttr
from xdsl.ir import Attribute, SSAValue

from ..attributes import symbol_reference
from ..builder import Builder
from . import BranchOp, ConstOp, JumpOp, Literal, literal_attr
from .types import ANY

word = lru_cache(maxsize=4096)(StringAttr)
_UNIT = UnitAttr()


def flags(**wanted: bool) -> Mapping[str, Attribute]:
    return {name: _UNIT for name, on in wanted.items() if on}


class BoxBuilder(Builder):
    branch_op, branch_if_op = JumpOp, BranchOp

    def literal(self, value: Literal, type: Attribute = ANY) -> SSAValue:
        return self.value(ConstOp, (), type, {"value": literal_attr(value)})

    def function(self, symbol: str) -> SSAValue:
        return self.value(ConstOp, (), ANY, {"callee": symbol_reference(symbol)})

    def box_type(self, symbol: str) -> SSAValue:
        return self.value(ConstOp, (), ANY, {"box_type": symbol_reference(symbol)})
