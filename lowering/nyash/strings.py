"""Strings, each an array of bytes with its size and its number of characters, and traps."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, get_args

from xdsl.dialects import arith, func
from xdsl.dialects.builtin import (
    ArrayAttr,
    BytesAttr,
    DenseArrayBase,
    StringAttr,
    UnitAttr,
    i1,
    i8,
    i64,
)
from xdsl.ir import Attribute, SSAValue

from ...dialects import check, heap, host
from ...dialects.attributes import symbol_reference
from ...dialects.nyash.boxes import LIBRARY, type_symbol
from ...dialects.nyash.types import INT, STRING, Kind, only, type_of
from ...runtime import digits, text
from ...runtime.nyash import text as own_text
from ...runtime.nyash.text import TRAP_PREFIX
from .holding import Held, Holding, Parts

_BYTES: dict[str, Attribute] = {"items": ArrayAttr([i8])}
_NO_WRAP = {"overflowFlags": arith.IntegerOverflowAttr([arith.IntegerOverflowFlag.NSW])}
_TYPE_NAME, _MESSAGE = "type_name$", "message$"


def trap(first: str, *rest: str) -> check.TrapAttr:
    return check.trap(TRAP_PREFIX + first, *rest)


class Strings(Holding):
    def string(self, value: str) -> Parts:
        data = value.encode()
        if not data:
            return self.blank(self.types(only(STRING)))
        items = {"items": DenseArrayBase(i8, BytesAttr(data))}
        array = self.value(heap.ConstantOp, (), heap.ARRAY, items)
        return array, self.constant(len(data)), self.constant(len(value))

    def sum(self, left: SSAValue, right: SSAValue) -> SSAValue:
        """Of numbers that are known to fit."""
        return self.value(arith.AddiOp, (left, right), properties=_NO_WRAP)

    def length(self, count: SSAValue) -> SSAValue:
        self.add(heap.LengthOp, (count,))
        return count

    def joined(self, start: Parts, more: Held) -> Parts:
        array, size, characters = start
        if more.kinds == only(STRING):
            array = self.value(heap.AppendOp, (array, size, *more.parts[:2]), heap.ARRAY, _BYTES)
            added, new_characters = more.parts[1:]
        else:
            is_int = more.kinds == only(INT)
            writer = digits.write_in_room if is_int else own_text.write_float
            room = self.constant(digits.DECIMAL_ROOM if is_int else own_text.FLOAT_ROOM)
            array, added = self.written(start, room, writer, more.parts)
            new_characters = added
        return array, self.sum(size, added), self.sum(characters, new_characters)

    def written(
        self, start: Parts, room: SSAValue, writer: Callable[..., int], given: Parts
    ) -> Parts:
        """The array with what a compiled function adds to it, and the size of that."""
        name = self.declare_library(writer, [heap.ARRAY, *(it.type for it in given)], [i64])
        properties = {**_BYTES, "callee": symbol_reference(name)}
        return self.add(
            heap.WriteOp, (*start[:2], room, *given), (heap.ARRAY, i64), properties
        ).results

    def counted(self, array: SSAValue, size: SSAValue) -> Parts:
        return array, size, *self.call_library(text.char_count, (array, size), i64)

    def leaf(
        self, function: Callable[..., Any], arguments: Sequence[Held], result: Attribute
    ) -> Parts:
        given = [part for it in arguments for part in it.parts[:2]]
        if "heap" in function.__annotations__:
            given.insert(0, self.value(host.HeapOp, (), i64))
        if result != type_of(only(STRING)):
            flags = [i1] * bool(get_args(function.__annotations__["return"]))
            return self.call_library(function, given, result, *flags)[:1]
        return self.counted(*self.written(self.string(""), given[0], function, given[1:]))

    def piece(self, whole: Parts, start: SSAValue, size: SSAValue, characters: SSAValue) -> Parts:
        return (
            self.value(heap.SliceOp, (whole[0], start, size), heap.ARRAY, _BYTES),
            size,
            characters,
        )

    def with_room(self, start: Parts, room: SSAValue) -> Parts:
        return self.value(heap.ReserveOp, (*start[:2], room), heap.ARRAY, _BYTES), *start[1:]

    def byte(self, whole: Parts, offset: SSAValue) -> SSAValue:
        return self.value(
            arith.ExtUIOp, [self.value(heap.GetOp, (*whole[:2], offset), i8, _BYTES)], i64
        )

    def _name_of(self, kind: Kind) -> str:
        layout = self.layouts.get(kind)
        return layout.name if layout else type_symbol(kind).removeprefix(LIBRARY)

    def type_name(self, value: Held) -> Parts:
        types = self.types(only(STRING))
        if _TYPE_NAME not in self.declared:
            self.declared.add(_TYPE_NAME)
            with self.building(_TYPE_NAME, [i64], types) as (tag,):
                *others, (last, _) = [(n, [*it]) for n, it in groupby(self.tags, self._name_of)]
                for name, kinds in others:
                    other, fits = self.new_block(), self.new_block()
                    highest = self.constant(self.tags[kinds[-1]])
                    self.branch_if(self.compare("sle", tag, highest), fits, other)
                    self.block = fits
                    self.add(func.ReturnOp, self.string(name))
                    self.block = other
                self.add(func.ReturnOp, self.string(last))
        return self.call(_TYPE_NAME, [self.tag(value)], types, {check.UNCOUNTED: UnitAttr()})

    def stop(self, kind: str, message: Parts, place: Held | None) -> None:
        """End the program. Without a place of its own, the error has that of the op."""
        if _MESSAGE not in self.declared:
            self.declared.add(_MESSAGE)
            with self.building(_MESSAGE, (heap.ARRAY, i64), (heap.ARRAY, i64)) as given:
                self.add(func.ReturnOp, given)
        if place:
            message = self.joined(
                self.joined(message, Held(place.kinds, self.string("\n  at "))), place
            )
        properties = {
            "kind": StringAttr(kind),
            "failure": check.trap(TRAP_PREFIX, "", shows_place=place is None),
            "callee": symbol_reference(_MESSAGE),
        }
        self.add(check.RequireOp, (self.constant(0, i1), *message[:2]), (), properties)
