"""Values that come from outside or go there: their shapes, and the helpers that those name."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from xdsl.ir import SSAValue

from ....runtime import maps, sets, streams
from ....support import shapes
from ....support.source import Span
from ...arrays import blank
from ...ranges import Range
from .. import types
from ..declarations import Declarations
from ..limits import Instances, require_modest
from ..types import Type
from .functions import FunctionEmitter
from .program import Program
from .representation import SCALAR_TYPES, STRINGS, Value, Variant, concrete, name_of
from .text import Shown

Helper = Callable[[str, Type, Type, Span, Callable[[FunctionEmitter], Value]], str]
"""Exports a function from one type to another, unless one has that name. Gives the name."""

_COLLECTIONS = {"List": "list", "Set": "set", "Map": "map"}


def types_within(roots: Iterable[Type], declarations: Declarations, where: Span) -> Iterator[Type]:
    """The types that values of these can hold. Raises `SourceError` if there is no end to them."""
    found, pending, instances = set[Type](), list(roots), Instances()
    while pending:
        if (type := concrete(pending.pop(), {})) not in found:
            require_modest(type, where.place)
            instances.note(declarations.definition_of(type), type)
            found.add(type)
            yield type
            if not declarations.definition_of(type):
                pending += types.parts_of(type)
            for shape in declarations.shapes(type):
                pending += declarations.field_types(type, shape)
            if (wrapped := declarations.wrapped(type)) is not None:
                pending.append(wrapped)


def shape_of(type: Type) -> shapes.Shape:
    if isinstance(type, types.Tuple):
        return tuple(map(shape_of, type.items))
    return str(SCALAR_TYPES[type]) if type in SCALAR_TYPES else types.show(type)


class Boundary:
    """Only the helpers that an export needs are emitted, and those once for each type."""

    def __init__(self, program: Program, helper: Helper) -> None:
        self._declarations = program.declarations
        self._values = program.values
        self._helper = helper

    def definitions(self, type: types.Function, where: Span, shown: bool | None) -> dict[str, Any]:
        """Of all that a function takes and gives. `shown` is as in `Wanted`."""
        coming = list(types_within(type.parameters, self._declarations, where))
        going = list(types_within([type.result], self._declarations, where))
        return {
            types.show(it): self._definition(it, it in coming, it in going and not shown, where)
            for it in dict.fromkeys(coming + going)
            if isinstance(it, types.Named) and it not in SCALAR_TYPES
        }

    def printer(self, type: Type, where: Span) -> str:
        def body(emitter: FunctionEmitter) -> Value:
            return emitter.string([Shown(type, emitter.op.args, is_nested=False)])

        return self._helper(f"show {types.show(type)}", type, types.STR, where, body)

    def _definition(self, type: Type, comes: bool, goes: bool, where: Span) -> dict[str, Any]:
        layout, name, parts = self._values.layout(type), types.show(type), types.parts_of(type)
        found: dict[str, Any] = {"kind": self._kind(type), "slots": tuple(map(str, layout.slots))}
        if layout.variants:
            found["tagged"] = layout.has_tag
            found["variants"] = tuple(self._variant(name, it, comes) for it in layout.variants)
        elif parts:
            found["parts"] = tuple(map(shape_of, parts))
        if name_of(type) in ("Set", "Map"):
            listed = _list_of(parts)
            if comes:
                body = partial(_build, type)
                found["build"] = self._helper(f"build {name}", listed, type, where, body)
            if goes:
                body = partial(_entries, type)
                found["entries"] = self._helper(f"list {name}", type, listed, where, body)
        return found

    def _kind(self, type: Type) -> str:
        if type in STRINGS:
            return "text"
        if self._declarations.record(type):
            return "record"
        if self._declarations.wrapped(type) is not None:
            return "wrapper"
        return {**_COLLECTIONS, "Opt": "option"}.get(name_of(type), "sum")

    def _variant(self, holder: str, variant: Variant, comes: bool) -> shapes.Variant:
        found: shapes.Variant = {
            "name": variant.name,
            "fields": tuple(variant.fields),
            "parts": tuple(map(shape_of, variant.fields.values())),
            "places": variant.places,
            "boxed": variant.is_boxed,
        }
        shape, refinements = variant.shape, self._declarations.refinements
        if comes and shape and any(it.where or refinements(it.type) for it in shape.fields):
            name, listed = f"check {variant.name} of {holder}", _list_of(variant.fields.values())
            body = partial(_check, variant, shape.span)
            found["check"] = self._helper(name, listed, types.UNIT, shape.span, body)
        return found


def _list_of(parts: Iterable[Type]) -> Type:
    return types.list_of(types.Tuple(tuple(parts)))


def _for_each(emitter: FunctionEmitter, parts: Sequence[Type], body: Callable[..., None]) -> None:
    """Of the items of the list that the function takes. `body` gets their parts."""
    ir, arrays, items = emitter.ir, emitter.arrays(_list_of(parts)), emitter.op.args

    def turn(index: Sequence[SSAValue]) -> None:
        body(*emitter.values.divided(parts, arrays.get(items, index[0])))

    Range(ir, ir.constant(0), arrays.length(items), ir.constant(1), "").emit(turn)


def _check(variant: Variant, where: Span, emitter: FunctionEmitter) -> Value:
    def check(*fields: Value) -> None:
        emitter.check_fields(variant, dict(zip(variant.fields, fields, strict=True)), where)

    _for_each(emitter, list(variant.fields.values()), check)
    return ()


def _build(type: Type, emitter: FunctionEmitter) -> Value:
    ir, parts, slots = emitter.ir, types.parts_of(type), emitter.values.slots(type)

    def write(value: Value) -> None:
        for index, slot in enumerate(value):
            ir.write((type, index), slot)

    def read() -> Value:
        return [ir.read((type, index)) for index in range(len(slots))]

    def add(*entry: Value) -> None:
        adder = maps.put if name_of(type) == "Map" else sets.added
        write(emitter.library(adder, (type, read()), *zip(parts, entry, strict=True)))

    write(blank(ir, slots))
    _for_each(emitter, parts, add)
    return read()


def _entries(type: Type, emitter: FunctionEmitter) -> Value:
    ir, derived = emitter.ir, emitter.derived
    entries = derived.library(ir, maps.entries, derived.typed(type, emitter.op.args))
    return derived.library(ir, streams.collected, entries).parts
