"""The `heap` dialect, as loads, stores and calls of the run-time library, which LLVM inlines."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, i1, i8, i32, i64
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ...dialects import cells, heap
from ...dialects.functions import hints_attr
from ...passes.analysis.call_sites import left_as_calls
from ...passes.analysis.cfg import home_of
from ...passes.editing import constant_of
from ...runtime import heap as library
from ...runtime import radix, regions, words
from ...runtime.layout import MAX_LENGTH
from ...runtime.subset import WORD, symbol
from ..conversion import Converted, flatten, rule
from ..trap_sites import encode_site
from .builder import POINTER
from .checks import CheckRules

OWNER = library.Owner.layout()

_CACHE_LINE = 64
_MAX_INLINED_SIZE = 40
_MAX_INLINED_SCANS = 6
"""LLVM takes longer to vectorise a scan than to compile the loop that it guards."""

_Pair = Sequence[SSAValue]
"""An array: its owner, and the address of its first item."""
_Places = Sequence[Sequence[tuple[SSAValue, int]]]
"""For each of some values, the address and the offset of each of its words."""


class HeapRules(CheckRules):
    def __init__(self, module: ModuleOp) -> None:
        super().__init__(module)
        self._left_as_calls = left_as_calls(module, self.graph)
        scans = [
            it for ops in self.graph.ops.values() for it in ops if type(it) is heap.MagnitudeOp
        ]
        self._shares_scans = len(scans) > _MAX_INLINED_SCANS
        self._exhausted: tuple[Region | None, Block | None] = None, None
        self._promised: set[tuple[SSAValue, Block | None]] = set()
        """The lengths that have been met, each with the block of its promise."""

    def convert(self, op: Operation) -> None:
        self.inlines = op.parent not in self._left_as_calls
        super().convert(op)

    def is_too_large_to_inline(self, op: FuncOp) -> bool:
        is_large = len(self.graph.ops[op.sym_name.data]) > _MAX_INLINED_SIZE
        is_laden = any(block in self._left_as_calls for block in op.body.blocks)
        return (is_large and is_laden) or super().is_too_large_to_inline(op)

    def _library(
        self, function: Callable[..., Any], arguments: Iterable[Converted], *types: Attribute
    ) -> list[SSAValue]:
        return self.call_symbol(symbol(function), flatten(arguments), types)

    def _trap_if(self, is_exhausted: SSAValue) -> None:
        region, cold = self._exhausted
        if cold is None or region is not self.block.parent:
            cold = self.cold_block()
            self._exhausted = self.block.parent, cold
            with self.inside(cold, isolated=False):
                self.trap(encode_site(None, heap.out_of_memory(self.module)))
        self.leave_if(is_exhausted, cold)

    def _places(self, start: SSAValue, types: Iterable[Attribute], skip: int = 0) -> _Places:
        return [[(start, skip + it) for it in own] for own in heap.layout(types).offsets]

    def _load(self, results: Sequence[SSAValue], places: _Places) -> list[SSAValue]:
        return [
            self.value(llvm.LoadOp, (self.offset(*place),), part)
            if result.uses
            else self.zero(part)
            for result, own in zip(results, places, strict=False)
            for part, place in zip(self.convert_type(result.type), own, strict=True)
        ]

    def _store(self, values: Iterable[Converted], places: _Places) -> None:
        for value, own in zip(values, places, strict=False):
            for part, place in zip(flatten([value]), own, strict=True):
                self.store(part, *place)

    def _counted(self, types: Iterable[Attribute], places: _Places) -> list[SSAValue]:
        """The addresses of the references among some values in memory."""
        pairs = zip(types, places, strict=False)
        return [self.offset(*own[0]) for type, own in pairs if heap.is_reference(type)]

    def _replace(
        self,
        types: Sequence[Attribute],
        values: Sequence[Converted],
        places: _Places,
    ) -> None:
        old = [self.value(llvm.LoadOp, (it,), POINTER) for it in self._counted(types, places)]
        self._store(values, places)
        for reference in old:
            self._library(library.release, (self.heap(), reference))

    @rule(heap.NullOp)
    def null_reference(self, op: heap.NullOp) -> Sequence[SSAValue]:
        return [self.zero(it) for it in self.convert_type(op.result.type)]

    @rule(heap.IsNullOp)
    def _is_null(self, op: Operation | None, pointer: SSAValue) -> SSAValue:
        return self.compare("eq", self.value(llvm.PtrToIntOp, (pointer,), i64), self.constant(0))

    def _shape(self, types: Sequence[Attribute]) -> SSAValue:
        return self.constant(heap.layout(types).shape)

    def _new(
        self, types: Sequence[Attribute], values: Sequence[Converted], in_region: bool = False
    ) -> SSAValue:
        make = regions.place_object if in_region else library.new_object
        (made,) = self._library(make, (self.heap(), self._shape(types)), POINTER)
        self._trap_if(self._is_null(None, made))
        self._store(values, self._places(made, types, WORD))
        return made

    @rule(heap.NewOp, heap.CellOp)
    def new(self, op: Operation, *values: Converted) -> SSAValue:
        return self._new(op.operand_types, values, cells.IN_REGION in op.attributes)

    @rule(cells.RegionOp)
    def region(self, op: Operation) -> Sequence[SSAValue]:
        return self._library(regions.close_region, [self.heap()], POINTER)

    @rule(heap.FieldsOp)
    def fields(self, op: Operation, held: SSAValue) -> Sequence[SSAValue]:
        return self._load(op.results, self._places(held, op.result_types, WORD))

    @rule(heap.LoadOp)
    def load_fields(self, op: heap.LoadOp, cell: SSAValue) -> Sequence[SSAValue]:
        places = self._places(cell, op.fields, WORD)[op.first.value.data :]
        return self._load(op.results, places)

    @rule(heap.StoreOp)
    def store_fields(self, op: heap.StoreOp, cell: SSAValue, *values: Converted) -> None:
        places = self._places(cell, op.fields, WORD)[op.first.value.data :]
        self._replace(op.operand_types[1:], values, places)

    @rule(heap.RetainOp)
    def retain(self, op: Operation, value: Converted) -> None:
        self._library(library.retain, flatten([value])[:1])

    @rule(heap.ReleaseOp)
    def release(self, op: Operation, value: Converted) -> None:
        held, *start = flatten([value])
        self._library(library.release_array if start else library.release, (self.heap(), held))

    @rule(heap.OpenOp)
    def open(self, op: heap.OpenOp, held: SSAValue, *fields: Converted) -> Sequence[SSAValue]:
        types, kept = op.operand_types[1:], op.kept.get_values()
        null = self.zero(POINTER)
        (is_last,) = self._library(library.was_last, [held], i1)
        done = self.new_block(*[POINTER] * len(op.results))
        shared, last = self.new_block(), self.new_block()
        self.branch_if(is_last, last, shared)
        for block, count, shell in (
            (shared, self.retain, null),
            (last, self.release, held),
        ):
            self.block = block
            for index, field in enumerate(fields):
                if heap.is_reference(types[index]) and (index in kept) == (block is shared):
                    count(op, field)
            if block is last and not op.results:
                self._library(library.free_shell, (self.heap(), held, self._shape(types)))
            self.branch(done, [shell] * len(op.results))
        self.block = done
        return done.args

    @rule(heap.RenewOp)
    def renew(self, op: heap.RenewOp, shell: SSAValue, *values: Converted) -> SSAValue:
        opened = heap.opener_of(op.shell)
        types, done = op.operand_types[1:], self.new_block(POINTER)
        fresh, reused = self.new_block(), self.new_block()
        self.branch_if(self._is_null(op, shell), fresh, reused)
        self.block = fresh
        self.branch(done, [self._new(types, values)])
        self.block = reused
        for index, place in enumerate(self._places(shell, types, WORD)):
            if op.values[index] is not opened.operands[1 + index]:
                self._store([values[index]], [place])
        self.branch(done, [shell])
        self.block = done
        return done.args[0]

    @rule(heap.ConstantOp)
    def constant_array(self, op: heap.ConstantOp) -> _Pair:
        item, data = op.items.elt_type, op.items.data.data
        if item.size > 1:
            item, data = i64, data + bytes(-len(data) % i64.size)
        return self.zero(POINTER), self.table(data, item)

    @rule(heap.LengthOp)
    def length(self, op: heap.LengthOp, length: SSAValue) -> None:
        self._promised.add((op.length, op.parent))

    def is_natural(self, value: SSAValue, user: Operation) -> bool:
        return any((value, it) in self._promised for it in (user.parent, home_of(value)))

    def _item(self, op: heap.ItemsOp, array: _Pair, index: SSAValue) -> SSAValue:
        return self.item_at(array[1], index, heap.layout(op.items).size)

    def _item_places(self, op: heap.ItemsOp, array: _Pair, index: SSAValue) -> _Places:
        return self._places(self._item(op, array, index), op.items)

    def _sizes(self, op: heap.ItemsOp) -> Sequence[SSAValue]:
        layout = heap.layout(op.items)
        return self.constant(layout.size), self.constant(layout.shape if layout.references else 0)

    def _edit(self, function: Callable[..., Any], op: heap.ItemsOp, *given: Converted) -> None:
        if op.items.data:
            self._library(function, (*given, self._sizes(op)))

    def _writable(self, op: heap.ItemsOp, array: _Pair, *counts: SSAValue) -> _Pair:
        """`counts` are the length, and the room that is wanted after it, if any."""
        if not op.items.data:
            # Items of no size need no memory, but their number still has its limit.
            most = self.value(llvm.SubOp, (self.constant(MAX_LENGTH), counts[0]))
            for extra in counts[1:]:
                self._trap_if(self.compare("ugt", extra, most))
            return array
        if "unique" not in op.properties:
            function = library.own if len(counts) == 1 else library.reserve
        elif len(counts) == 1:
            return array
        else:
            function = library.reserve_in_own
        arguments = self.heap(), array, counts, self._sizes(op)
        array = self._library(function, arguments, POINTER, POINTER)
        self._trap_if(self._is_null(op, array[0]))
        return array

    def _room_for_one(
        self,
        op: heap.ItemsOp,
        array: _Pair,
        length: SSAValue,
        note_move: Callable[[_Pair], None] | None = None,
    ) -> _Pair:
        """For an array that nobody else holds, and whose owner holds nothing past its end."""
        ready, grow = self.new_block(POINTER, POINTER), self.cold_block()
        self.leave_if(self._is_null(op, array[0]), grow)
        end = self.value(llvm.LoadOp, (self.offset(array[0], OWNER.end.offset),), POINTER)
        # Not the next `_item`, which would promise to lie within the array.
        needed = self.offset(self._item(op, array, length), heap.layout(op.items).size)
        ends = (self.value(llvm.PtrToIntOp, (it,), i64) for it in (needed, end))
        self.leave_if(self.compare("ugt", *ends), grow)
        self.branch(ready, array)
        self.block = grow
        given = self.heap(), array, length, self.constant(1), self._sizes(op)
        grown = self._library(library.make_room, given, POINTER, POINTER)
        self._trap_if(self._is_null(op, grown[0]))
        if note_move:
            note_move(grown)
        self.branch(ready, grown)
        self.block = ready
        return ready.args

    def _trimmed(self, op: heap.ItemsOp, array: _Pair, length: SSAValue) -> _Pair:
        """Writable, and without the references that its owner held past its end."""
        extra = [self.constant(0)] if heap.layout(op.items).references else []
        return self._writable(op, array, length, *extra)

    @rule(heap.AllocateOp)
    def allocate_array(self, op: heap.ItemsOp, length: SSAValue) -> _Pair:
        array = self._writable(op, [self.zero(POINTER)] * 2, self.constant(0), length)
        if heap.layout(op.items).references:
            self._edit(library.clear, op, array, length)
        return array

    @rule(heap.GetOp)
    def get(
        self, op: heap.ItemsOp, array: _Pair, length: SSAValue, index: SSAValue
    ) -> Sequence[SSAValue]:
        self._fetch_descendants(op, array, index)
        return self._load(op.results, self._item_places(op, array, index))

    def _fetch_descendants(self, op: heap.ItemsOp, array: _Pair, index: SSAValue) -> None:
        """Those of the item and its sibling, at the deepest level that fills two cache lines."""
        size = heap.layout(op.items).size
        if cells.DESCENDS not in op.attributes or not 0 < 2 * size <= _CACHE_LINE:
            return
        each = 1 << (_CACHE_LINE // size).bit_length() - 1
        first = self.offset(array[1], self.value(llvm.MulOp, (index, self.constant(each * size))))
        for_reading = [self.constant(it, i32) for it in (0, 3, 1)]
        # A tree whose root is at 0 has them further on than one whose root is at 1.
        for distance in range(0, 3 * _CACHE_LINE, _CACHE_LINE):
            place = self.offset(first, distance + (each - 2) * size)
            self.intrinsic("prefetch", (place, *for_reading), ())

    @rule(heap.MagnitudeOp)
    def magnitude(
        self, op: heap.MagnitudeOp, array: _Pair, start: SSAValue, count: SSAValue
    ) -> Sequence[SSAValue]:
        (place,) = self._item_places(op, array, start)[op.position.value.data]
        first, step = self.offset(*place), heap.layout(op.items).size // WORD
        if not self._shares_scans:
            return self._scan(first, count, step)
        if (name := f"scan.{step}") not in self.declared:
            entry = Block(arg_types=(POINTER, i64))
            flags = hints_attr(["noinline"]).data
            self.add_function(name, entry.arg_types, (i64,), False, flags=flags).body.add_block(
                entry
            )
            with self.inside(entry):
                self.add(llvm.ReturnOp, self._scan(entry.args[0], entry.args[1], step))
        return self.call_symbol(name, (first, count), (i64,))

    def _scan(self, first: SSAValue, count: SSAValue, step: int) -> Sequence[SSAValue]:
        # Only once inlined is it compiled for this processor's vectors.
        self.inlines = True
        return self._library(library.magnitude, (first, count, self.constant(step)), i64)

    @rule(heap.OrderOp)
    def order(self, op: heap.OrderOp, array: _Pair, length: SSAValue) -> _Pair:
        zero, nothing = self.constant(0), [self.zero(POINTER)] * 2
        arguments = self.heap(), nothing, zero, length, self.constant(2 * WORD), zero
        positions = self._library(library.reserve, arguments, POINTER, POINTER)
        self._trap_if(self._is_null(op, positions[0]))
        self._library(radix.order, (array[1], length, positions[1]))
        return positions

    @rule(heap.SliceOp)
    def slice(self, op: heap.ItemsOp, array: _Pair, start: SSAValue, count: SSAValue) -> _Pair:
        return array[0], self._item(op, array, start)

    @rule(heap.ReserveOp)
    def reserve(self, op: heap.ReserveOp, array: _Pair, *counts: SSAValue) -> _Pair:
        if heap.SNUG in op.attributes and op.items.data:
            given = self.heap(), array, counts[0], self._sizes(op)
            array = self._library(library.own_snugly, given, POINTER, POINTER)
            self._trap_if(self._is_null(op, array[0]))
            return array
        if constant_of(op.extra) == 0:
            return self._trimmed(op, array, counts[0])
        return self._writable(op, array, *counts)

    @rule(heap.SetOp)
    def set(
        self, op: heap.SetOp, array: _Pair, length: SSAValue, index: SSAValue, *values: Converted
    ) -> _Pair:
        array = self._writable(op, array, length)
        places, source = self._item_places(op, array, index), op.array.owner
        if isinstance(source, heap.TakeOp) and (source.result, source.index) == (
            op.array,
            op.index,
        ):
            self._store(values, places)
        else:
            self._replace(op.items.data, values, places)
        return array

    @rule(heap.TakeOp)
    def take(
        self, op: heap.ItemsOp, array: _Pair, length: SSAValue, index: SSAValue
    ) -> Sequence[SSAValue]:
        array = self._writable(op, array, length)
        places = self._item_places(op, array, index)
        values = self._load(op.results[1:], places)
        for address in self._counted(op.items, places):
            self.store(self.zero(POINTER), address)
        return *array, *values

    @rule(heap.PushOp)
    def push(self, op: heap.ItemsOp, array: _Pair, length: SSAValue, *values: Converted) -> _Pair:
        layout = heap.layout(op.items)
        if self.inlines and "unique" in op.properties and layout.size and not layout.references:
            array = self._room_for_one(op, array, length)
        else:
            array = self._writable(op, array, length, self.constant(1))
        self._store(values, self._item_places(op, array, length))
        if layout.references:
            longer = self.value(llvm.AddOp, (length, self.constant(1)))
            self._edit(library.resize, op, array, longer)
        return array

    @rule(heap.InsertOp)
    def insert(
        self, op: heap.ItemsOp, array: _Pair, length: SSAValue, index: SSAValue, *values: Converted
    ) -> _Pair:
        array = self._writable(op, array, length, self.constant(1))
        self._edit(library.open_gap, op, array, length, index)
        self._store(values, self._item_places(op, array, index))
        return array

    @rule(heap.RemoveOp)
    def remove(self, op: heap.ItemsOp, array: _Pair, length: SSAValue, index: SSAValue) -> _Pair:
        array = self._trimmed(op, array, length)
        for address in self._counted(op.items, self._item_places(op, array, index)):
            self.release(op, self.value(llvm.LoadOp, (address,), POINTER))
        self._edit(library.close_gap, op, array, length, index)
        return array

    @rule(heap.AppendOp)
    def append(
        self, op: heap.AppendOp, array: _Pair, length: SSAValue, source: _Pair, count: SSAValue
    ) -> _Pair:
        array = self._writable(op, array, length, count)
        if op.items.data == (i8,) and constant_of(op.count) is None:
            self._library(words.copy, (self._item(op, array, length), source[1], count))
        else:
            self._edit(library.append, op, array, length, source[1], count)
        return array

    @rule(heap.WriteOp)
    def write_bytes(
        self, op: heap.WriteOp, array: _Pair, length: SSAValue, room: SSAValue, *given: Converted
    ) -> Sequence[SSAValue]:
        array = self._writable(op, array, length, room)
        arguments = [self._item(op, array, length), *(flatten([it])[-1] for it in given)]
        return *array, *self.call_with_status(op.callee.string_value(), arguments)[0]
