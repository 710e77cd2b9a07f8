"""The array that a vector holds."""

from collections.abc import Sequence

from xdsl.dialects.builtin import i64
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects import cells, heap
from ...dialects.builder import Builder, integer_attr
from ..editing import replace

_PARTS = heap.ARRAY, i64


def _field(access: cells.VectorOp, at: int) -> tuple[dict[str, Attribute], dict[str, Attribute]]:
    place = cells.place_of(access)
    marks = {cells.PLACE: place._replace(part=cells.EXTENT).attribute()} if place else {}
    return {"fields": access.fields, "first": integer_attr(at)}, marks


def load_extent(ir: Builder, access: cells.VectorOp) -> list[SSAValue]:
    """The array and the length of the vector that an op works on."""
    return [
        ir.value(heap.LoadOp, [access.vector], type, *_field(access, at))
        for at, type in enumerate(_PARTS)
    ]


def store_array(ir: Builder, access: cells.VectorOp, array: SSAValue) -> None:
    ir.add(heap.StoreOp, (access.vector, array), (), *_field(access, 0))


def read_as_array(read: Operation, extent: Sequence[SSAValue]) -> Operation:
    """Replace a `heap.vector_get` by a `heap.get`."""
    operands, items = (*extent, read.operands[1]), {"items": read.properties["items"]}
    made = Builder.ahead_of(read).add(
        heap.GetOp, operands, read.result_types, items, read.attributes
    )
    replace(read, made.results)
    return made
