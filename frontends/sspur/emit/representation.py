"""The IR values, or slots, that a value of each type consists of.

A tuple or record is its fields side by side. A sum is a tag, and slots that its variants share. A
record or variant that is large, or that holds its own type, is one `heap.object` instead. The
collections are laid out as the run-time library has them.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from xdsl.dialects.builtin import f64, i1, i64
from xdsl.ir import Attribute, SSAValue

from ....dialects import heap
from ....dialects.builder import Builder
from ...arrays import blank
from .. import syntax, types
from ..declarations import Declarations
from ..limits import Instances
from ..types import Named, Type

Value = Sequence[SSAValue]

SCALAR_TYPES: dict[Type, Attribute] = {types.INT: i64, types.F64: f64, types.BOOL: i1}
STRINGS = (types.STR, Named("StrBuf"))

_MAX_UNBOXED_SLOTS = 24
_ARRAY = (("", heap.ARRAY), (".len", i64))
_TREE = (("", heap.ARRAY), (".roots", i64))
_BUILT_IN = {
    **{type.name: (("", slot),) for type, slot in SCALAR_TYPES.items() if isinstance(type, Named)},
    **dict.fromkeys(("Str", "StrBuf"), (("", heap.ARRAY), (".byte_len", i64))),
    **dict.fromkeys(("List", "DevBuf"), _ARRAY),
    **dict.fromkeys(("Map", "Set"), (*_TREE, (".len", i64))),
}


def name_of(type: Type) -> str:
    return type.name if isinstance(type, Named) else ""


def concrete(type: Type, bindings: Mapping[str, Type]) -> Type:
    """With its parameters put in and its effects left out. What was never inferred is `Unit`."""
    match type := types.known(type):
        case Named(name, arguments) if arguments:
            return Named(name, tuple(concrete(it, bindings) for it in arguments))
        case types.Tuple(items):
            return types.Tuple(tuple(concrete(it, bindings) for it in items))
        case types.Function(parameters, result):
            given = tuple(concrete(it, bindings) for it in parameters)
            return types.Function(given, concrete(result, bindings))
        case types.Generic(name):
            return bindings.get(name, types.UNIT)
        case _:
            return type if isinstance(type, Named) else types.UNIT


class Variant(NamedTuple):
    """Also all of a tuple, record or newtype, which has only one."""

    name: str
    fields: dict[str, Type]
    """Those without names are numbered."""
    shape: syntax.Shape | None
    is_boxed: bool = False
    tag: int = 0
    places: tuple[int, ...] = ()
    """The slots of the whole value that hold this variant's."""


class Layout(NamedTuple):
    slots: tuple[Attribute, ...]
    paths: tuple[str, ...]
    """What reports put after a variable's name for each slot."""
    variants: tuple[Variant, ...] = ()
    """In their order as values."""
    has_tag: bool = False
    """Two variants have none if one is empty and the other is boxed: null tells them apart."""


class Representation:
    def __init__(self, declarations: Declarations) -> None:
        self._declarations = declarations
        self._instances = Instances()
        self.layout = cache(self._layout)

    def slots(self, *parts: Type) -> list[Attribute]:
        return [slot for part in parts for slot in self.layout(part).slots]

    def variant(self, type: Type, name: str) -> Variant:
        return next(it for it in self.layout(type).variants if it.name == name)

    def divided(self, parts: Sequence[Type], value: Value) -> list[Value]:
        rest = iter(value)
        return [[next(rest) for _ in self.layout(part).slots] for part in parts]

    def build(self, ir: Builder, type: Type, variant: Variant, fields: Sequence[Value]) -> Value:
        layout, own = self.layout(type), [slot for field in fields for slot in field]
        if variant.is_boxed:
            own = [ir.value(heap.NewOp, own, heap.OBJECT)]
        value = dict(zip(variant.places, own, strict=True))
        if layout.has_tag:
            value[0] = ir.constant(variant.tag, layout.slots[0])
        unused = [at for at in range(len(layout.slots)) if at not in value]
        value.update(zip(unused, blank(ir, [layout.slots[at] for at in unused]), strict=True))
        return [value[at] for at in range(len(value))]

    def fields(self, ir: Builder, variant: Variant, value: Value) -> list[Value]:
        """Of a value that is known to be this variant."""
        parts, own = list(variant.fields.values()), [value[at] for at in variant.places]
        if variant.is_boxed:
            own = ir.add(heap.FieldsOp, own, self.slots(*parts)).results
        return self.divided(parts, own)

    def tag(self, ir: Builder, type: Type, value: Value) -> SSAValue:
        layout = self.layout(type)
        if layout.has_tag:
            return value[0]
        is_null = ir.value(heap.IsNullOp, value, i1)
        return is_null if layout.variants[0].is_boxed else ir.invert(is_null)

    def is_variant(self, ir: Builder, type: Type, variant: Variant, value: Value) -> SSAValue:
        tag = self.tag(ir, type, value)
        if tag.type == i1:
            return tag if variant.tag else ir.invert(tag)
        return ir.compare("eq", tag, ir.constant(variant.tag))

    def _layout(self, type: Type) -> Layout:
        if isinstance(type, types.Function):
            return Layout((i64, heap.OBJECT), (".code", ".captures"))
        if built_in := _BUILT_IN.get(name_of(type)):
            return Layout(tuple(slot for _, slot in built_in), tuple(path for path, _ in built_in))
        self._instances.note(self._declarations.definition_of(type), type)
        variants = list(self._variants(type))
        contents = [self._contents(it) for it in variants]
        is_nullable = sorted((it.is_boxed, bool(it.fields)) for it in variants) == [
            (False, False),
            (True, True),
        ]
        has_tag = len(variants) > 1 and not is_nullable
        slots: list[Attribute] = [i1 if len(variants) == 2 else i64] * has_tag
        paths = [".tag"] * has_tag
        for tag, content in enumerate(contents):
            places, taken = list[int](), Counter[Attribute]()
            for path, slot in content:
                free = [at for at in range(has_tag, len(slots)) if slots[at] == slot][taken[slot] :]
                places.append(free[0] if free else len(slots))
                taken[slot] += 1
                if not free:
                    slots.append(slot)
                    paths.append(path if path not in paths else f"{path}.{tag}")
            variants[tag] = variants[tag]._replace(tag=tag, places=tuple(places))
        return Layout(tuple(slots), tuple(paths), tuple(variants), has_tag)

    def _contents(self, variant: Variant) -> list[tuple[str, Attribute]]:
        if variant.is_boxed:
            return [("", heap.OBJECT)]
        return [
            (f".{name}{path}", slot)
            for name, field in variant.fields.items()
            for path, slot in zip(self.layout(field).paths, self.layout(field).slots, strict=True)
        ]

    def _variants(self, type: Type) -> Iterator[Variant]:
        match type:
            case types.Tuple(items):
                yield Variant("", {str(at): item for at, item in enumerate(items)}, None)
            case Named("Opt", (item,)):
                yield from (Variant("none", {}, None), Variant("some", {"0": item}, None))
            case Named("Res", (item, error)):
                yield from (Variant("ok", {"0": item}, None), Variant("err", {"0": error}, None))
            case Named(name):
                for label, fields, shape in self._declared(type):
                    own = {field: concrete(it, {}) for field, it in fields.items()}
                    is_boxed = name in self._held_by(name, label) or (
                        len(self.slots(*own.values())) > _MAX_UNBOXED_SLOTS
                    )
                    yield Variant(label, own, shape, is_boxed)
            case _:
                raise AssertionError(type)

    def _declared(self, type: Named) -> list[tuple[str, dict[str, Type], syntax.Shape | None]]:
        if (wrapped := self._declarations.wrapped(type)) is not None:
            return [(type.name, {"0": wrapped}, None)]
        found: list[tuple[str, dict[str, Type], syntax.Shape | None]] = []
        for shape in sorted(self._declarations.shapes(type), key=lambda it: it.span.text):
            names = [field.span.text for field in shape.fields]
            fields = zip(names, self._declarations.field_types(type, shape), strict=True)
            found.append((shape.span.text, dict(fields), shape))
        return found

    def _held_by(self, name: str, variant: str) -> set[str]:
        """The types that a variant holds other than in a collection, whatever its arguments."""
        found, pending = set[str](), self._open_fields(name, variant)
        while pending:
            part = types.known(pending.pop())
            if not isinstance(part, types.Function) and name_of(part) not in _BUILT_IN:
                pending += types.parts_of(part)
                if name_of(part) in self._declarations.types.keys() - found:
                    found.add(name_of(part))
                    pending += self._open_fields(name_of(part), None)
        return found

    def _open_fields(self, name: str, variant: str | None) -> list[Type]:
        parameters = self._declarations.types[name].type_parameters
        type = Named(name, tuple(types.Generic(it.text) for it in parameters))
        return [
            field
            for label, fields, _ in self._declared(type)
            if variant in (None, label)
            for field in fields.values()
        ]
