"""The one way that front ends, passes and lowerings make ops.

It stamps every op with a location, and is many times as fast as an op's own constructor.
"""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import ClassVar, TypeVar

from xdsl.dialects import arith, cf, func
from xdsl.dialects.builtin import (
    AnyFloat,
    DenseArrayBase,
    FloatAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    LocationAttr,
    StringAttr,
    UnknownLoc,
    i1,
    i32,
    i64,
)
from xdsl.ir import Attribute, Block, Dialect, Operation, Region, SSAValue

from . import check
from .attributes import symbol_reference
from .shortcuts import new_op

OpT = TypeVar("OpT", bound=Operation)

NOWHERE = UnknownLoc()

INTEGER_PREDICATES = arith.CMPI_COMPARISON_OPERATIONS
FLOAT_PREDICATES = arith.CMPF_COMPARISON_OPERATIONS


@cache
def segment_sizes(*sizes: int) -> dict[str, Attribute]:
    """The property that says how an op's operands divide among its groups."""
    return {"operandSegmentSizes": DenseArrayBase.from_list(i32, sizes)}


@lru_cache(maxsize=4096)
def integer_attr(value: int, type: IntegerType | IndexType = i64) -> IntegerAttr:
    return IntegerAttr(value, type, truncate_bits=True)


def number_attr(value: float, type: Attribute) -> IntegerAttr | FloatAttr:
    if isinstance(type, IntegerType | IndexType):
        return integer_attr(int(value), type)
    assert isinstance(type, AnyFloat)
    return FloatAttr(float(value), type)


def predicate_of(op: Operation, names: Sequence[str]) -> str:
    predicate = op.properties["predicate"]
    assert isinstance(predicate, IntegerAttr)
    return names[predicate.value.data]


def math_dialect() -> Dialect:
    """Most programs need no `math` op, and the dialect is slow to import."""
    from xdsl.dialects.math import Math

    return Math


class Builder:
    """Appends to `block`, or inserts ahead of the op `before`."""

    branch_op: ClassVar[type[Operation]] = cf.BranchOp
    branch_if_op: ClassVar[type[Operation]] = cf.ConditionalBranchOp

    def __init__(self, block: Block, location: LocationAttr = NOWHERE) -> None:
        self.block = block
        self.before: Operation | None = None
        self.location = location

    @staticmethod
    def ahead_of(op: Operation) -> "Builder":
        """A builder for what replaces or precedes `op`, and so has its location."""
        assert op.parent is not None
        builder = Builder(op.parent, op.location)
        builder.before = op
        return builder

    def add(
        self,
        kind: type[OpT],
        operands: Sequence[SSAValue] = (),
        types: Sequence[Attribute] = (),
        properties: Mapping[str, Attribute] = {},
        attributes: Mapping[str, Attribute] = {},
        successors: Sequence[Block] = (),
        regions: Sequence[Region] = (),
    ) -> OpT:
        op = new_op(
            kind, operands, types, properties, attributes, self.location, successors, regions
        )
        if self.before is None:
            self.block.add_op(op)
        else:
            self.block.insert_op_before(op, self.before)
        return op

    def value(
        self,
        kind: type[Operation],
        operands: Sequence[SSAValue],
        type: Attribute | None = None,
        properties: Mapping[str, Attribute] = {},
        attributes: Mapping[str, Attribute] = {},
    ) -> SSAValue:
        """The one result of a new op. Its type is the first operand's unless given."""
        type = operands[0].type if type is None else type
        return self.add(kind, operands, (type,), properties, attributes).results[0]

    def new_block(self, *argument_types: Attribute) -> Block:
        """A block placed after the current one."""
        region = self.block.parent
        assert region is not None
        block = Block(arg_types=argument_types)
        region.insert_block_after(block, self.block)
        return block

    def constant(self, value: float, type: Attribute = i64) -> SSAValue:
        return self.value(arith.ConstantOp, (), type, {"value": number_attr(value, type)})

    def compare(self, predicate: str, left: SSAValue, right: SSAValue) -> SSAValue:
        """`arith.cmpi` or `arith.cmpf`, as the operands ask."""
        if isinstance(left.type, IntegerType | IndexType):
            kind, number = arith.CmpiOp, INTEGER_PREDICATES.index(predicate)
        else:
            kind, number = arith.CmpfOp, FLOAT_PREDICATES.index(predicate)
        return self.value(kind, (left, right), i1, {"predicate": integer_attr(number)})

    def invert(self, condition: SSAValue) -> SSAValue:
        return self.value(arith.XOrIOp, (condition, self.constant(1, i1)))

    def select(self, condition: SSAValue, if_true: SSAValue, if_false: SSAValue) -> SSAValue:
        return self.value(arith.SelectOp, (condition, if_true, if_false), if_true.type)

    def math(self, name: str, *operands: SSAValue) -> SSAValue:
        """The op `math.NAME`."""
        kind = next(it for it in math_dialect().operations if it.name == f"math.{name}")
        return self.value(kind, operands)

    def fits_int(self, value: SSAValue) -> SSAValue:
        """Whether an `i64` can hold the whole part of a float."""
        above = self.compare("oge", value, self.constant(-(2.0**63), value.type))
        below = self.compare("olt", value, self.constant(2.0**63, value.type))
        return self.value(arith.AndIOp, (above, below))

    def require(
        self,
        kind: str,
        condition: SSAValue,
        failure: check.Stop,
        *reported: SSAValue,
        describer: Attribute | None = None,
    ) -> None:
        properties: dict[str, Attribute] = {"kind": StringAttr(kind), "failure": failure}
        if describer is not None:
            properties["callee"] = describer
        self.add(check.RequireOp, (condition, *reported), (), properties)

    def call(
        self,
        callee: str,
        arguments: Sequence[SSAValue],
        types: Sequence[Attribute],
        attributes: Mapping[str, Attribute] = {},
    ) -> Sequence[SSAValue]:
        properties = {"callee": symbol_reference(callee)}
        return self.add(func.CallOp, arguments, types, properties, attributes).results

    def branch(self, target: Block, arguments: Sequence[SSAValue] = ()) -> None:
        self.add(self.branch_op, arguments, successors=(target,))

    def branch_if(
        self,
        condition: SSAValue,
        if_true: Block,
        if_false: Block,
        true_arguments: Sequence[SSAValue] = (),
        false_arguments: Sequence[SSAValue] = (),
        *,
        attributes: Mapping[str, Attribute] = {},
    ) -> None:
        self.add(
            self.branch_if_op,
            (condition, *true_arguments, *false_arguments),
            properties=segment_sizes(1, len(true_arguments), len(false_arguments)),
            attributes=attributes,
            successors=(if_true, if_false),
        )
