"""The ops of `dialects.cells`. The name of what an op touches tells LLVM what cannot overlap."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from xdsl.dialects import llvm
from xdsl.dialects.builtin import StringAttr, i1, i64
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects import cells, heap
from ...dialects.builder import OpT, integer_attr
from ...dialects.llvm import ALIAS_CLASS, NO_JUMP_TABLES, ORDERINGS
from ...runtime import cycles
from ...runtime import heap as library
from ...runtime.subset import WORD
from ..conversion import Converted, rule
from .builder import POINTER
from .heap import OWNER, HeapRules

_UNORDERED = {
    "ordering": integer_attr(ORDERINGS.index("unordered")),
    "alignment": integer_attr(WORD),
}
_ROOM = "room$"
"""The part of a vector that is its array's `Owner`."""


class CellRules(HeapRules):
    _marks: Mapping[str, Attribute] = {}

    def add(self, kind: type[OpT], *parts: Any, **named: Any) -> OpT:  # pyright: ignore
        op = super().add(kind, *parts, **named)
        if self._marks and kind in (llvm.LoadOp, llvm.StoreOp):
            op.attributes.update(self._marks)
        return op

    def hints(self, op: FuncOp) -> Sequence[Attribute]:
        ops = self.graph.ops[op.sym_name.data]
        tests = Counter(it.operands[0] for it in ops if cells.CHOICE in it.attributes)
        chooses = max(tests.values(), default=0) > 1
        return [*super().hints(op), *[NO_JUMP_TABLES] * chooses]

    @contextmanager
    def _touching(self, op: Operation, part: str = "") -> Iterator[None]:
        outer = self._marks
        if place := cells.place_of(op):
            self._marks = {ALIAS_CLASS: StringAttr(f"{place.type} {part or place.part}")}
        yield
        self._marks = outer

    @rule(heap.LoadOp)
    def load_place(self, op: heap.LoadOp, cell: SSAValue) -> Sequence[SSAValue]:
        with self._touching(op):
            values = self.load_fields(op, cell)
        for load in (it.owner for it in values if cells.EARLY in op.attributes):
            # LLVM would select between the addresses of two plain loads, and load afterwards.
            if isinstance(load, llvm.LoadOp) and load.result_types[0] == POINTER:
                load.properties.update(_UNORDERED)
        return values

    @rule(heap.StoreOp)
    def store_place(self, op: heap.StoreOp, cell: SSAValue, *values: Converted) -> None:
        with self._touching(op):
            self.store_fields(op, cell, *values)

    @rule(heap.GetOp)
    def get_place(self, op: heap.GetOp, *operands: Any) -> Sequence[SSAValue]:
        with self._touching(op):
            return self.get(op, *operands)

    @rule(cells.SameOp)
    def same_cell(self, op: Operation, *pointers: SSAValue) -> SSAValue:
        return self.compare("eq", *(self.value(llvm.PtrToIntOp, (it,), i64) for it in pointers))

    def _array(self, op: cells.VectorOp, vector: SSAValue) -> list[SSAValue]:
        """Its owner, its first item and its length."""
        with self._touching(op, cells.EXTENT):
            array, length = self._places(vector, op.fields, WORD)[:2]
            pairs = zip((*array, *length), (POINTER, POINTER, i64), strict=True)
            return [self.value(llvm.LoadOp, (self.offset(*at),), type) for at, type in pairs]

    def _resized(self, op: cells.VectorOp, vector: SSAValue, *parts: Converted) -> None:
        with self._touching(op, cells.EXTENT):
            self._store(parts, self._places(vector, op.fields, WORD))

    @rule(cells.VectorGetOp)
    def vector_get(
        self, op: cells.VectorOp, vector: SSAValue, index: SSAValue
    ) -> Sequence[SSAValue]:
        array = self._array(op, vector)
        self._fetch_descendants(op, array, index)
        places = self._item_places(op, array, index)
        with self._touching(op):
            return self._load(op.results, places)

    @rule(cells.VectorSetOp)
    def vector_set(
        self, op: cells.VectorOp, vector: SSAValue, index: SSAValue, *values: Converted
    ) -> None:
        places = self._item_places(op, self._array(op, vector), index)
        with self._touching(op):
            self._replace(op.items.data, values, places)

    @rule(cells.VectorPushOp)
    def vector_push(self, op: cells.VectorOp, vector: SSAValue, *values: Converted) -> None:
        *array, length = self._array(op, vector)
        longer = self.value(llvm.AddOp, (length, self.constant(1)))
        if not self.inlines or not op.items.data:
            return self._resized(op, vector, self.push(op, array, length, *values), longer)
        with self._touching(op, _ROOM):
            array = self._room_for_one(op, array, length, partial(self._resized, op, vector))
        with self._touching(op):
            self._store(values, self._item_places(op, array, length))
        self._set_length(op, vector, array, longer)

    def _set_length(
        self, op: cells.VectorOp, vector: SSAValue, array: Sequence[SSAValue], length: SSAValue
    ) -> None:
        if heap.layout(op.items).references:
            with self._touching(op, _ROOM):
                self.store(self._item(op, array, length), array[0], OWNER.used.offset)
        with self._touching(op, cells.EXTENT):
            self._store([length], self._places(vector, op.fields, WORD)[1:])

    @rule(cells.VectorRemoveOp)
    def vector_remove(self, op: cells.VectorOp, vector: SSAValue, index: SSAValue) -> None:
        *array, length = self._array(op, vector)
        for address in self._counted(op.items, self._item_places(op, array, index)):
            self.release(op, self.value(llvm.LoadOp, (address,), POINTER))
        self._edit(library.close_gap, op, array, length, index)
        self._set_length(op, vector, array, self.value(llvm.SubOp, (length, self.constant(1))))

    @rule(cells.WatchedCellOp)
    def watched_cell(self, op: cells.WatchedCellOp, *values: Converted) -> SSAValue:
        shape = self.constant(heap.layout(op.operand_types).shape)
        arguments = self.heap(), shape, self.constant(op.tracked is not None, i1)
        (made,) = self._library(cycles.new_watched, arguments, POINTER)
        self._trap_if(self._is_null(op, made))
        self._store(values, self._places(made, op.operand_types, WORD))
        return made

    @rule(cells.WeakOp)
    def weak(self, op: Operation, cell: SSAValue) -> SSAValue:
        (handle,) = self._library(cycles.handle_to, (self.heap(), cell), POINTER)
        self._trap_if(self._is_null(op, handle))
        return handle

    @rule(cells.StrongOp)
    def strong(self, op: Operation, handle: SSAValue) -> Sequence[SSAValue]:
        return self._library(cycles.target_of, (handle,), POINTER)

    @rule(cells.KeepOp, cells.PinOp)
    def keep(self, op: Operation, *objects: SSAValue) -> Sequence[SSAValue]:
        return objects[: len(op.results)]

    @rule(cells.HoldOp)
    def hold(self, op: Operation, held: SSAValue) -> SSAValue:
        self.retain(op, held)
        return held

    @rule(cells.DiscardOp)
    def discard(self, op: cells.DiscardOp, shell: SSAValue) -> None:
        done, held = self.new_block(), self.new_block()
        self.branch_if(self._is_null(op, shell), done, held)
        self.block = held
        shape = self._shape(heap.opener_of(op.shell).operand_types[1:])
        self._library(library.free_shell, (self.heap(), shell, shape))
        self.branch(done)
        self.block = done

    @rule(cells.HoleOp)
    def hole(self, op: cells.HoleOp, made: SSAValue) -> SSAValue:
        return self.offset(*self._places(made, op.fields, WORD)[op.first.value.data][0])

    @rule(cells.CollectOp)
    def collect(self, op: cells.CollectOp) -> None:
        self._library(cycles.collect_if_debugged if op.at_exit else cycles.collect, [self.heap()])
