"""Comparing and printing values of any type. Each compound type gets a function for each."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from xdsl.dialects import arith, func
from xdsl.dialects.builtin import StringAttr, i1, i8, i64
from xdsl.ir import Attribute, SSAValue

from ....dialects import heap, sspur
from ....dialects.attributes import place_at
from ....runtime import lists, maps, streams, strings, text
from ....runtime.sspur.numbers import ordinal
from ....runtime.sspur.strings import with_float
from ....support.diagnostics import SourceError
from ...arrays import Arrays, constant_bytes
from ...python.generic_types import Foreign
from ...python.types import TEXT, Typed
from ...ssa import SsaBuilder
from .. import types
from ..limits import require_modest
from ..types import Named, Type
from .program import Program
from .representation import SCALAR_TYPES, STRINGS, Value, Variant, name_of

_TEXT = (heap.ARRAY, i64)
_MAX_SCALARS = 4
_NUMBER_WRITERS: dict[Type, Callable[..., object]] = {
    types.INT: strings.with_int,
    types.F64: with_float,
}


class Derived:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._values = program.values
        self.foreign = cache(lambda type: _Foreign(self, type))

    def slots(self, type: Type) -> Sequence[Attribute]:
        return self._values.layout(type).slots

    def typed(self, type: Type, value: Value) -> Typed:
        """A value as the run-time library takes it."""
        return Typed(self.foreign(type), value)

    def library(self, ir: SsaBuilder, function: Callable[..., object], *given: Typed) -> Typed:
        return self._program.library.call(ir, function, *given)

    def add_text(self, ir: SsaBuilder, start: Value, more: str) -> Value:
        return Arrays(ir, [i8]).append(start, constant_bytes(ir, more.encode())) if more else start

    def is_flat(self, type: Type) -> bool:
        """Whether values of the type are in the order of their slots, which are scalars."""
        variants = self._values.layout(type).variants
        if len(variants) == 1 and not variants[0].is_boxed:
            return all(map(self.is_flat, variants[0].fields.values()))
        return type in SCALAR_TYPES or (bool(variants) and not any(it.fields for it in variants))

    def compare(
        self, ir: SsaBuilder, type: Type, relation: str, left: Value, right: Value
    ) -> SSAValue:
        if self.is_flat(type):
            return _compare_slots(ir, relation, left, right)
        sides = self.typed(type, left), self.typed(type, right)
        if relation in ("==", "!=") and (type in STRINGS or name_of(type) == "List"):
            (equal,) = self.library(
                ir, text.same if type in STRINGS else lists.are_equal, *sides
            ).parts
            return equal if relation == "==" else ir.invert(equal)
        return _compare_slots(ir, relation, [self.order(ir, type, left, right)], [ir.constant(0)])

    def order(self, ir: SsaBuilder, type: Type, left: Value, right: Value) -> SSAValue:
        """Negative, zero or positive."""
        if self.is_flat(type):
            return _order_slots(ir, left, right)
        if type in STRINGS:
            return self.library(
                ir, text.order, self.typed(type, left), self.typed(type, right)
            ).only
        if name_of(type) == "DevBuf":
            raise SourceError("E_OPERATOR: a `DevBuf` cannot be compared", place_at(ir.location))
        if isinstance(type, types.Function):
            message = (
                f"E_OPERATOR: functions cannot be compared, and here a `{types.show(type)}` is"
            )
            raise SourceError(message, place_at(ir.location))
        return self._call(ir, "order", type, [*left, *right], [i64], self._order_body)[0]

    def scalars(self, ir: SsaBuilder, type: Type, value: Value) -> tuple[list[Typed], bool]:
        """As `Foreign.scalars`."""
        found, pending = list[Typed](), [(type, value)]
        while pending and len(found) < _MAX_SCALARS:
            type, value = pending.pop()
            layout = self._values.layout(type)
            if type in STRINGS:
                found.append(Typed(TEXT, value))
            elif type == types.F64:
                found.append(self.library(ir, ordinal, Typed(float, value)))
            elif type in SCALAR_TYPES or layout.has_tag:
                is_wide = value[0].type == i64
                found.append(
                    Typed(int, value[:1] if is_wide else [ir.value(arith.ExtUIOp, value[:1], i64)])
                )
                if any(it.fields for it in layout.variants):
                    return found, False
            elif len(layout.variants) == 1 and not layout.variants[0].is_boxed:
                fields = self._values.fields(ir, layout.variants[0], value)
                pending += [*zip(layout.variants[0].fields.values(), fields, strict=True)][::-1]
            else:
                return found, False
        return found, not pending

    def show(self, ir: SsaBuilder, type: Type, start: Value, value: Value) -> Value:
        """The text, and then the value as it is printed inside another."""
        if isinstance(type, types.Function):
            return self.add_text(ir, start, "<fn>")
        if name_of(type) == "DevBuf":
            return self.add_text(ir, start, f"<{types.show(type)}>")
        if type == types.BOOL:
            words = zip(constant_bytes(ir, b"true"), constant_bytes(ir, b"false"), strict=True)
            return Arrays(ir, [i8]).append(start, [ir.select(value[0], *it) for it in words])
        if type in SCALAR_TYPES or type in STRINGS:
            writer = _NUMBER_WRITERS.get(type, strings.with_quoted)
            return self.library(
                ir, writer, self.typed(types.STR, start), self.typed(type, value)
            ).parts
        return self._call(ir, "str", type, [*start, *value], _TEXT, self._show_body)

    def _call(
        self,
        ir: SsaBuilder,
        name: str,
        type: Type,
        arguments: Value,
        outputs: Sequence[Attribute],
        body: Callable[[SsaBuilder, Type, Value], None],
    ) -> Value:
        def fill(op: func.FuncOp) -> None:
            inner = SsaBuilder(op.body, op.location)
            body(inner, type, op.args)
            inner.finish()

        require_modest(type, place_at(ir.location))
        inputs = [argument.type for argument in arguments]
        symbol = self._program.define((name, type), f"{name}.", inputs, outputs, ir.location, fill)
        return ir.call(symbol, arguments, outputs)

    def _each_variant(self, ir: SsaBuilder, type: Type, value: Value) -> Iterator[Variant]:
        """Goes on in the case of each variant in turn, which must end in a return."""
        *tested, last = self._values.layout(type).variants
        for variant in tested:
            taken, skipped = ir.label(), ir.label()
            ir.fork(self._values.is_variant(ir, type, variant, value), taken, skipped)
            ir.enter(taken)
            yield variant
            ir.enter(skipped)
        yield last

    def _order_body(self, ir: SsaBuilder, type: Type, arguments: Value) -> None:
        def decide(difference: SSAValue) -> None:
            differs, same = ir.label(), ir.label()
            ir.fork(ir.compare("ne", difference, ir.constant(0)), differs, same)
            ir.enter(differs)
            ir.add(func.ReturnOp, [difference])
            ir.enter(same)

        left, right = self._values.divided([type, type], arguments)
        variants = self._values.layout(type).variants
        if not variants:
            sides = [self._as_list(ir, type, it) for it in (left, right)]
            ir.add(func.ReturnOp, self.library(ir, lists.order_of, *sides).parts)
            return
        if len(variants) > 1:
            decide(_order_slots(ir, *([self._values.tag(ir, type, it)] for it in (left, right))))
        for variant in self._each_variant(ir, type, left):
            sides = [self._values.fields(ir, variant, it) for it in (left, right)]
            fields = list(zip(variant.fields.values(), *sides, strict=True))
            for field in fields[:-1]:
                decide(self.order(ir, *field))
            ir.add(func.ReturnOp, [self.order(ir, *fields[-1]) if fields else ir.constant(0)])

    def _as_list(self, ir: SsaBuilder, type: Type, value: Value) -> Typed:
        if name_of(type) == "List":
            return self.typed(type, value)
        entries = self.library(ir, maps.entries, self.typed(type, value))
        listed = types.list_of(types.Tuple(tuple(types.parts_of(type))))
        return self.typed(listed, self.library(ir, streams.collected, entries).parts)

    def _show_body(self, ir: SsaBuilder, type: Type, arguments: Value) -> None:
        start, value = arguments[:2], arguments[2:]
        if not self._values.layout(type).variants:
            ir.add(func.ReturnOp, self._show_items(ir, type, start, value))
            return
        for variant in self._each_variant(ir, type, value):
            brackets = "{}" if variant.shape else "()"
            is_bare = not variant.fields and variant.name and not self._is_record(type)
            shown, pending = start, variant.name + ("" if is_bare else brackets[0])
            fields = zip(
                variant.fields.items(), self._values.fields(ir, variant, value), strict=True
            )
            for index, ((name, field_type), field) in enumerate(fields):
                pending += (", " if index else "") + (f"{name}: " if variant.shape else "")
                shown, pending = (
                    self.show(ir, field_type, self.add_text(ir, shown, pending), field),
                    "",
                )
            ir.add(
                func.ReturnOp, self.add_text(ir, shown, pending + ("" if is_bare else brackets[1]))
            )

    def _is_record(self, type: Type) -> bool:
        return self._program.declarations.record(type) is not None

    def _show_items(self, ir: SsaBuilder, type: Type, start: Value, value: Value) -> Value:
        name, items = name_of(type), self.typed(type, value)
        opening, closing = "[]" if name == "List" else "{}"
        shown = self.typed(types.STR, self.add_text(ir, start, opening))
        if name != "List":
            items = self.library(ir, maps.entries if name == "Map" else maps.keys_of, items)
        lister = streams.listed_pairs if name == "Map" else streams.listed
        return self.add_text(ir, self.library(ir, lister, shown, items).parts, closing)


def _compare_slots(ir: SsaBuilder, relation: str, left: Value, right: Value) -> SSAValue:
    """The first pair that differs decides."""
    pairs = list(zip(left, right, strict=True))
    if not pairs:
        return ir.constant(relation in ("==", "<=", ">="), i1)

    def test(relation: str, pair: tuple[SSAValue, SSAValue]) -> SSAValue:
        return ir.value(sspur.CompareOp, pair, i1, {"relation": StringAttr(relation)})

    result = test(relation, pairs.pop())
    for pair in reversed(pairs):
        if relation in ("==", "!="):
            link = arith.AndIOp if relation == "==" else arith.OrIOp
            result = ir.value(link, (test(relation, pair), result))
        else:
            result = ir.select(test("==", pair), result, test(relation, pair))
    return result


def _order_slots(ir: SsaBuilder, left: Value, right: Value) -> SSAValue:
    signs = [ir.value(arith.ExtUIOp, [_compare_slots(ir, it, left, right)], i64) for it in "><"]
    return ir.value(arith.SubiOp, signs)


class _Foreign(Foreign):
    def __init__(self, derived: Derived, type: Type) -> None:
        self._derived = derived
        self._type = type

    def __repr__(self) -> str:
        return types.show(self._type)

    def slots(self) -> Sequence[Attribute]:
        return self._derived.slots(self._type)

    def arguments(self) -> Sequence[Foreign]:
        parts = types.parts_of(self._type)
        is_set = isinstance(self._type, Named) and self._type.name == "Set"
        return [self._derived.foreign(it) for it in (*parts, *[types.UNIT] * is_set)]

    def compare(self, ir: SsaBuilder, relation: str, left: Value, right: Value) -> SSAValue:
        return self._derived.compare(ir, self._type, relation, left, right)

    def order(self, ir: SsaBuilder, left: Value, right: Value) -> SSAValue:
        return self._derived.order(ir, self._type, left, right)

    def scalars(self, ir: SsaBuilder, value: Value) -> tuple[Sequence[Typed], bool]:
        return self._derived.scalars(ir, self._type, value)

    def show(self, ir: SsaBuilder, text: Value, value: Value) -> Value:
        return self._derived.show(ir, self._type, text, value)
