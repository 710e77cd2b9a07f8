"""The ops of the `heap` dialect for cells that programs share: identity, vectors, weak references
and the cycle collector.

A vector is a cell whose first two fields are an array and its length. The ops here change that
array in place, so one that is loaded may be used only until its vector next changes.
"""

from abc import ABC
from collections.abc import Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import I64, ArrayAttr, IntegerAttr, StringAttr, UnitAttr, i1, i64
from xdsl.ir import Attribute, Dialect, Operation
from xdsl.irdl import (
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect, NoMemoryEffect, Pure
from xdsl.utils.exceptions import VerifyException

from . import heap
from .heap import ARRAY, OBJECT
from .raw import POINTER
from .traits import Allocates

PLACE = "heap.place"
"""On an op that reads or writes a cell: its `Place`, as two strings. Two places never overlap."""
GIVES = "heap.gives"
"""On a load of one object: that is always a cell of the type so named."""
CHOICE = "heap.choice"
"""On a comparison: it picks among a few types of cell, which a jump table would do more slowly."""
LENT = "heap.lent"
"""On an op that reads a cell: the cell goes on holding the results for as long as they are used."""
EARLY = "heap.early"
"""On a load: it must not wait for the condition by which its result is selected."""
DESCENDS = "heap.descends"
"""On a read of an item: the next will be at about twice its index, and so on."""
IN_REGION = "heap.in_region"
"""On an op that makes an object: it belongs to the next `heap.region`, and is never released."""

VECTOR_PARTS = ITEMS, EXTENT = "items$", "extent$"
"""The parts of a vector: what its array holds, and that array with its length."""


class Place(NamedTuple):
    type: str
    """A name for the cells that are laid out and used alike. A load of nothing only says this."""
    part: str

    def attribute(self) -> Attribute:
        return ArrayAttr(map(StringAttr, self))


def place_of(op: Operation) -> Place | None:
    match op.attributes.get(PLACE):
        case ArrayAttr(data=(StringAttr(data=type), StringAttr(data=part))):
            return Place(type, part)
        case _:
            return None


def type_given_by(op: Operation) -> str | None:
    name = op.attributes.get(GIVES)
    return name.data if isinstance(name, StringAttr) and op.results else None


_VALUES = "(`(` $values^ `:` type($values) `)`)?"


@irdl_op_definition
class SameOp(heap.HeapOp):
    """Whether two references name one cell."""

    name = "heap.same"
    lhs = operand_def(OBJECT)
    rhs = operand_def(OBJECT)
    result = result_def(i1)

    traits = traits_def(Pure())
    assembly_format = "$lhs `,` $rhs attr-dict"


class VectorOp(heap.ItemsOp, ABC):
    """`fields` are the types of all the cell's fields. No op checks its index."""

    vector = operand_def(OBJECT)
    fields = prop_def(ArrayAttr)

    def consumed(self) -> Sequence[int]:
        return range(1, len(self.operands))

    def verify_(self) -> None:
        if self.fields.data[:2] != (ARRAY, i64):
            raise VerifyException("a vector's first fields are a `!heap.array` and an `i64`")
        super().verify_()


@irdl_op_definition
class VectorGetOp(VectorOp):
    """`%x = heap.vector_get [f64] in [!heap.array, i64] %vector, %index -> f64`"""

    name = "heap.vector_get"
    vector = operand_def(OBJECT)
    index = operand_def(i64)
    values = var_result_def()

    traits = traits_def(MemoryReadEffect())
    assembly_format = "$items `in` $fields $vector `,` $index attr-dict (`->` type($values)^)?"


@irdl_op_definition
class VectorSetOp(VectorOp):
    name = "heap.vector_set"
    vector = operand_def(OBJECT)
    index = operand_def(i64)
    values = var_operand_def()

    traits = traits_def(MemoryWriteEffect())
    assembly_format = f"$items `in` $fields $vector `,` $index {_VALUES} attr-dict"


@irdl_op_definition
class VectorPushOp(VectorOp):
    name = "heap.vector_push"
    vector = operand_def(OBJECT)
    values = var_operand_def()

    traits = traits_def(MemoryWriteEffect(), Allocates())
    assembly_format = f"$items `in` $fields $vector {_VALUES} attr-dict"


@irdl_op_definition
class VectorRemoveOp(VectorOp):
    name = "heap.vector_remove"
    vector = operand_def(OBJECT)
    index = operand_def(i64)

    traits = traits_def(MemoryWriteEffect())
    assembly_format = "$items `in` $fields $vector `,` $index attr-dict"


@irdl_op_definition
class WatchedCellOp(heap.MakeOp):
    """A cell that `heap.weak` can take. If it is `tracked`, the cycles through it are collected.

    That happens now and then as such cells are made. Every cycle must have one.
    """

    name = "heap.watched_cell"
    tracked = opt_prop_def(UnitAttr)

    traits = traits_def(NoMemoryEffect(), Allocates())
    assembly_format = f"(`tracked` $tracked^)? {_VALUES} attr-dict"


@irdl_op_definition
class WeakOp(heap.HeapOp):
    """A handle that does not keep a watched cell alive. All handles to one cell are the same."""

    name = "heap.weak"
    cell = operand_def(OBJECT)
    result = result_def(OBJECT)

    traits = traits_def(Allocates())
    assembly_format = "$cell attr-dict"


@irdl_op_definition
class StrongOp(heap.HeapOp):
    """A handle's cell, or null once that has been freed."""

    name = "heap.strong"
    handle = operand_def(OBJECT)
    result = result_def(OBJECT)

    assembly_format = "$handle attr-dict"


@irdl_op_definition
class KeepOp(heap.HeapOp):
    """A use that does nothing. The objects are not freed before it, and no pass moves it."""

    name = "heap.keep"
    objects = var_operand_def(OBJECT)

    assembly_format = "$objects attr-dict"


@irdl_op_definition
class PinOp(heap.HeapOp):
    """Its operand, as a value that needs no count: a `heap.keep` follows each use of it."""

    name = "heap.pin"
    object = operand_def(OBJECT)
    result = result_def(OBJECT)

    assembly_format = "$object attr-dict"


@irdl_op_definition
class HoldOp(heap.HeapOp):
    """Its operand, with a count of its own. A walk without counts gives what it has found so."""

    name = "heap.hold"
    object = operand_def(OBJECT)
    result = result_def(OBJECT)

    assembly_format = PinOp.assembly_format


@irdl_op_definition
class DiscardOp(heap.HeapOp):
    """Frees the shell of a `heap.open`, if there is one, on a path where nothing renews it."""

    name = "heap.discard"
    shell = operand_def(OBJECT)

    assembly_format = "$shell attr-dict"

    def verify_(self) -> None:
        heap.opener_of(self.shell)


@irdl_op_definition
class HoleOp(heap.HeapOp):
    """The address of a field, for a `raw.store` that is made later or to one of two fields."""

    name = "heap.hole"
    object = operand_def(OBJECT)
    fields = prop_def(ArrayAttr)
    first = prop_def(IntegerAttr[I64])
    result = result_def(POINTER)

    assembly_format = "$fields $object `at` $first attr-dict"

    def verify_(self) -> None:
        heap.verify_storable(self.fields)
        if dict(enumerate(self.fields)).get(self.first.value.data) in (None, ARRAY):
            raise VerifyException("a hole is one of the fields, and not an array")


@irdl_op_definition
class RegionOp(heap.HeapOp):
    """Holds the objects made with `heap.in_region` since the last one. Its release frees them."""

    name = "heap.region"
    result = result_def(OBJECT)

    assembly_format = "attr-dict"


@irdl_op_definition
class CollectOp(heap.HeapOp):
    """Frees all cycles that nothing refers to.

    `at_exit`, it does so only if the heap is being debugged, since the heap is about to go whole.
    """

    name = "heap.collect"
    at_exit = opt_prop_def(UnitAttr)

    traits = traits_def(Allocates())
    assembly_format = "(`at_exit` $at_exit^)? attr-dict"


Heap = Dialect(
    "heap",
    [
        *heap.Heap.operations,
        *(SameOp, VectorGetOp, VectorSetOp, VectorPushOp, VectorRemoveOp),
        *(WatchedCellOp, WeakOp, StrongOp, CollectOp),
        *(KeepOp, PinOp, HoldOp, DiscardOp, HoleOp, RegionOp),
    ],
    list(heap.Heap.attributes),
)
