"""The `heap` dialect: objects and arrays, as values.

An update gives a new array and leaves the old one as it was. `heap-insert-counts`, a late pass,
makes that an update in place wherever nobody else holds the array.

An array's length travels beside it as a plain `i64`, so that all passes reason about it as about
any integer. Each item is some values side by side, whose types every op states. No op checks an
index: a `check.bounds` ahead of it does. A negative number of items is more than memory holds.
"""

from abc import ABC
from collections.abc import Iterable, Sequence
from functools import cache

from xdsl.dialects.builtin import (
    I64,
    ArrayAttr,
    DenseArrayBase,
    IntegerAttr,
    ModuleOp,
    SymbolRefAttr,
    UnitAttr,
    f32,
    f64,
    i1,
    i8,
    i16,
    i32,
    i64,
)
from xdsl.ir import Attribute, Dialect, ParametrizedAttribute, SSAValue, TypeAttribute
from xdsl.irdl import (
    AnyOf,
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    opt_result_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect, NoMemoryEffect, OpTrait, Pure
from xdsl.utils.exceptions import VerifyException

from ..runtime.layout import MAX_WORDS, Layout, layout_of
from ..runtime.subset import WORD
from . import check
from .traits import Allocates, Interval, RangeInterface, Repeatable

OUT_OF_MEMORY = "heap.out_of_memory"
"""On a module: the trap of an op that finds no memory."""
COUNTED = "heap.counted"
"""On a module: its counts have been inserted, and no op may be moved any more."""
SNUG = "heap.snug"
"""On an update: its result stands for a new array, and so must not keep a far larger one alive."""


def out_of_memory(module: ModuleOp) -> check.TrapAttr:
    stated = module.attributes.get(OUT_OF_MEMORY)
    return stated if isinstance(stated, check.TrapAttr) else check.trap("out of memory")


@irdl_attr_definition
class ObjectType(ParametrizedAttribute, TypeAttribute):
    """A reference to some fields, or null."""

    name = "heap.object"


@irdl_attr_definition
class ArrayType(ParametrizedAttribute, TypeAttribute):
    name = "heap.array"


OBJECT = ObjectType()
ARRAY = ArrayType()
_REFERENCE = AnyOf.get(OBJECT, ARRAY)


def is_reference(type: Attribute) -> bool:
    return type.__class__ is ArrayType or type.__class__ is ObjectType


def layout(types: Iterable[Attribute]) -> Layout:
    return _layout(tuple(types))


@cache
def _layout(types: tuple[Attribute, ...]) -> Layout:
    return layout_of([str(type) for type in types])


def verify_storable(types: Iterable[Attribute]) -> None:
    for type in types:
        if not is_reference(type) and not check.is_scalar(type):
            raise VerifyException(f"the heap cannot hold a value of type {type}")
    if layout(types).size > MAX_WORDS * WORD:
        raise VerifyException(f"an object or an item has at most {MAX_WORDS} words")


def _verify_types(got: Iterable[Attribute], wanted: Iterable[Attribute]) -> None:
    if tuple(got) != tuple(wanted):
        raise VerifyException(f"the values must be of the types [{', '.join(map(str, wanted))}]")


class Lends(OpTrait):
    """The op's results are held by its first operand, and need no count while that lives."""


class HeapOp(IRDLOperation, ABC):
    def consumed(self) -> Sequence[int]:
        """The positions of the operands whose counts the op takes over. It borrows the others."""
        return ()


def _list(name: str) -> str:
    return f"(`(` ${name}^ `:` type(${name}) `)`)?"


def _results(name: str) -> str:
    return f"attr-dict (`->` type(${name})^)?"


@irdl_op_definition
class NullOp(HeapOp):
    """The null object, or the empty array: `heap.null : !heap.array`."""

    name = "heap.null"
    result = result_def(_REFERENCE)

    traits = traits_def(Pure())
    assembly_format = "attr-dict `:` type($result)"


@irdl_op_definition
class IsNullOp(HeapOp):
    name = "heap.is_null"
    object = operand_def(OBJECT)
    result = result_def(i1)

    traits = traits_def(Pure())
    assembly_format = "$object attr-dict"


class MakeOp(HeapOp, ABC):
    values = var_operand_def()
    result = result_def(OBJECT)

    traits = traits_def(NoMemoryEffect(), Allocates())
    assembly_format = f"{_list('values')} attr-dict"

    def consumed(self) -> Sequence[int]:
        return range(len(self.operands))

    def verify_(self) -> None:
        verify_storable(self.operand_types)


@irdl_op_definition
class NewOp(MakeOp):
    """An object that never changes: `heap.new (%key, %next : i64, !heap.object)`."""

    name = "heap.new"


@irdl_op_definition
class FieldsOp(HeapOp):
    """All that `heap.new` was given: `heap.fields %node -> i64, !heap.object`."""

    name = "heap.fields"
    object = operand_def(OBJECT)
    values = var_result_def()

    traits = traits_def(NoMemoryEffect(), Lends())
    assembly_format = f"$object {_results('values')}"

    def verify_(self) -> None:
        verify_storable(self.result_types)


@irdl_op_definition
class CellOp(MakeOp):
    """An object whose fields can be stored to, so that all who hold it see the change."""

    name = "heap.cell"


class CellAccessOp(HeapOp, ABC):
    """`fields` are the types of all the cell's fields. The op takes some, from `first` on."""

    object = operand_def(OBJECT)
    fields = prop_def(ArrayAttr)
    first = prop_def(IntegerAttr[I64])

    def verify_(self) -> None:
        verify_storable(self.fields)
        types, first = (*self.operand_types[1:], *self.result_types), self.first.value.data
        if not 0 <= first <= len(self.fields) - len(types):
            raise VerifyException("the cell has no such field")
        _verify_types(types, self.fields.data[first : first + len(types)])


@irdl_op_definition
class LoadOp(CellAccessOp):
    """`%y = heap.load [i64, f64] %cell at 1 -> f64`"""

    name = "heap.load"
    values = var_result_def()

    traits = traits_def(MemoryReadEffect())
    assembly_format = f"$fields $object `at` $first {_results('values')}"


@irdl_op_definition
class StoreOp(CellAccessOp):
    """`heap.store [i64, f64] %cell at 1 (%y : f64)`"""

    name = "heap.store"
    object = operand_def(OBJECT)
    values = var_operand_def()

    traits = traits_def(MemoryWriteEffect())
    assembly_format = f"$fields $object `at` $first {_list('values')} attr-dict"

    def consumed(self) -> Sequence[int]:
        return range(1, len(self.operands))


@irdl_op_definition
class ConstantOp(HeapOp):
    """An array that needs no memory of its own: `heap.constant array<i8: 104, 105>`."""

    name = "heap.constant"
    items = prop_def(DenseArrayBase)
    result = result_def(ARRAY)

    traits = traits_def(Pure())
    assembly_format = "qualified($items) attr-dict"

    def verify_(self) -> None:
        if self.items.elt_type not in (i8, i16, i32, i64, f32, f64):
            raise VerifyException("a constant array holds integers of 8 to 64 bits, or floats")


@irdl_op_definition
class LengthOp(HeapOp):
    """Promises that a number is some array's length, and so is from 0 to 2**47."""

    name = "heap.length"
    length = operand_def(i64)

    traits = traits_def(Repeatable())
    assembly_format = "$length attr-dict"


class ItemsOp(HeapOp, ABC):
    """An op on an array whose items are each of these types."""

    items = prop_def(ArrayAttr)

    def verify_(self) -> None:
        verify_storable(self.items)
        if (values := getattr(self, "values", None)) is not None:
            _verify_types([value.type for value in values], self.items)


@irdl_op_definition
class AllocateOp(ItemsOp):
    """An array, each of whose items must be set before it is read: `heap.allocate [i64] %n`."""

    name = "heap.allocate"
    length = operand_def(i64)
    result = result_def(ARRAY)

    traits = traits_def(NoMemoryEffect(), Allocates())
    assembly_format = "$items $length attr-dict"


@irdl_op_definition
class GetOp(ItemsOp):
    """`%x, %y = heap.get [i64, f64] %array, %length, %index -> i64, f64`"""

    name = "heap.get"
    array = operand_def(ARRAY)
    length = operand_def(i64)
    index = operand_def(i64)
    values = var_result_def()

    traits = traits_def(NoMemoryEffect(), Lends())
    assembly_format = f"$items $array `,` $length `,` $index {_results('values')}"


@irdl_op_definition
class MagnitudeOp(ItemsOp, RangeInterface):
    """A bound `m` on one `i64` in each of some items: all lie from `-m - 1` to `m`.

    `%m = heap.magnitude [f64, i64] %array, %start, %count at 1`
    """

    name = "heap.magnitude"
    array = operand_def(ARRAY)
    start = operand_def(i64)
    count = operand_def(i64)
    position = prop_def(IntegerAttr[I64])
    result = result_def(i64)

    traits = traits_def(NoMemoryEffect())
    assembly_format = "$items $array `,` $start `,` $count `at` $position attr-dict"

    def verify_(self) -> None:
        super().verify_()
        position = self.position.value.data
        if position < 0 or self.items.data[position : position + 1] != (i64,):
            raise VerifyException("the items have no `i64` at that position")

    def result_ranges(self, operands: Sequence[Interval | None]) -> Sequence[Interval | None]:
        return [(0, 2**63 - 1)]


@irdl_op_definition
class OrderOp(HeapOp):
    """The positions of an array's `i64` items, from the least up, and of equal ones in order."""

    name = "heap.order"
    array = operand_def(ARRAY)
    length = operand_def(i64)
    result = result_def(ARRAY)

    traits = traits_def(NoMemoryEffect(), Allocates())
    assembly_format = "$array `,` $length attr-dict"


@irdl_op_definition
class SliceOp(ItemsOp):
    """Some items in a row, which are not copied: `heap.slice [i8] %array, %start, %count`."""

    name = "heap.slice"
    array = operand_def(ARRAY)
    start = operand_def(i64)
    count = operand_def(i64)
    result = result_def(ARRAY)

    traits = traits_def(NoMemoryEffect(), Lends())
    assembly_format = "$items $array `,` $start `,` $count attr-dict"


class UpdateOp(ItemsOp, ABC):
    """Gives a changed array. `unique` says that nobody else can hold the old one.

    IRDL puts a subclass's operands and results first, so each one repeats those that it adds to.
    """

    array = operand_def(ARRAY)
    length = operand_def(i64)
    result = result_def(ARRAY)
    unique = opt_prop_def(UnitAttr)

    traits = traits_def(NoMemoryEffect(), Allocates())

    def consumed(self) -> Sequence[int]:
        return range(len(self.operands))


def _update(*operands: str, rest: str = "attr-dict") -> str:
    listed = " `,` ".join(f"${name}" for name in ("array", "length", *operands))
    return f"(`unique` $unique^)? $items {listed} {rest}"


@irdl_op_definition
class ReserveOp(UpdateOp):
    """The same items, with room for `extra` more."""

    name = "heap.reserve"
    array = operand_def(ARRAY)
    length = operand_def(i64)
    extra = operand_def(i64)

    assembly_format = _update("extra")


@irdl_op_definition
class SetOp(UpdateOp):
    """`%new = heap.set [i64] %array, %length, %index (%x : i64)`"""

    name = "heap.set"
    array = operand_def(ARRAY)
    length = operand_def(i64)
    index = operand_def(i64)
    values = var_operand_def()

    assembly_format = _update("index", rest=f"{_list('values')} attr-dict")


@irdl_op_definition
class TakeOp(UpdateOp):
    """Moves an item out, so that it can be updated in place. Its place must be set again."""

    name = "heap.take"
    array = operand_def(ARRAY)
    length = operand_def(i64)
    result = result_def(ARRAY)
    index = operand_def(i64)
    values = var_result_def()

    assembly_format = _update("index", rest=_results("values"))


@irdl_op_definition
class PushOp(UpdateOp):
    """Adds an item at the end."""

    name = "heap.push"
    array = operand_def(ARRAY)
    length = operand_def(i64)
    values = var_operand_def()

    assembly_format = _update(rest=f"{_list('values')} attr-dict")


@irdl_op_definition
class InsertOp(UpdateOp):
    """Adds an item ahead of the one at `index`, which may be the length."""

    name = "heap.insert"
    array = operand_def(ARRAY)
    length = operand_def(i64)
    index = operand_def(i64)
    values = var_operand_def()

    assembly_format = SetOp.assembly_format


@irdl_op_definition
class RemoveOp(UpdateOp):
    name = "heap.remove"
    array = operand_def(ARRAY)
    length = operand_def(i64)
    index = operand_def(i64)

    assembly_format = _update("index")


@irdl_op_definition
class AppendOp(UpdateOp):
    """Adds the items of another array at the end."""

    name = "heap.append"
    array = operand_def(ARRAY)
    length = operand_def(i64)
    source = operand_def(ARRAY)
    count = operand_def(i64)

    assembly_format = _update("source", "count")

    def consumed(self) -> Sequence[int]:
        return (0,)


@irdl_op_definition
class WriteOp(UpdateOp):
    """Adds at most `room` bytes, which a function of the run-time library writes.

    The function gets their address and the arguments, and gives `count`. As in any call of a
    declared function, an array is passed as the address of its first item.
    """

    name = "heap.write"
    array = operand_def(ARRAY)
    length = operand_def(i64)
    result = result_def(ARRAY)
    room = operand_def(i64)
    arguments = var_operand_def()
    count = result_def(i64)
    callee = prop_def(SymbolRefAttr)

    assembly_format = _update("room", rest=f"`by` $callee {_list('arguments')} attr-dict")

    def consumed(self) -> Sequence[int]:
        return (0,)

    def verify_(self) -> None:
        _verify_types(self.items, [i8])


@irdl_op_definition
class RetainOp(HeapOp):
    """Adds one to a count."""

    name = "heap.retain"
    value = operand_def(_REFERENCE)

    assembly_format = "$value attr-dict `:` type($value)"


@irdl_op_definition
class ReleaseOp(HeapOp):
    """Takes one from a count. The last frees the object, and releases all that it holds."""

    name = "heap.release"
    value = operand_def(_REFERENCE)

    assembly_format = RetainOp.assembly_format


@irdl_op_definition
class OpenOp(HeapOp):
    """Retains the fields at the positions `kept`, and releases the object.

    If that is its end, the counts simply pass to the fields' new holder. Then `shell`, if the op
    has one, is the object's memory, for a `heap.renew` or `heap.discard`; otherwise it is null.
    """

    name = "heap.open"
    object = operand_def(OBJECT)
    values = var_operand_def()
    kept = prop_def(DenseArrayBase.constr(i32))
    shell = opt_result_def(OBJECT)

    assembly_format = f"$object {_list('values')} `keeping` qualified($kept) {_results('shell')}"

    def verify_(self) -> None:
        types = self.operand_types[1:]
        verify_storable(types)
        references = {at for at, type in enumerate(types) if is_reference(type)}
        if not references.issuperset(self.kept.get_values()):
            raise VerifyException("only a field that is a reference can be kept")


@irdl_op_definition
class RenewOp(HeapOp):
    """`heap.new`, in the shell of a `heap.open` with values of the same types, if there is one."""

    name = "heap.renew"
    shell = operand_def(OBJECT)
    values = var_operand_def()
    result = result_def(OBJECT)

    traits = traits_def(Allocates())
    assembly_format = f"$shell {_list('values')} attr-dict"

    def verify_(self) -> None:
        _verify_types(self.operand_types[1:], opener_of(self.shell).operand_types[1:])


def opener_of(shell: SSAValue) -> OpenOp:
    if not isinstance(shell.owner, OpenOp):
        raise VerifyException("the shell must come from a `heap.open`")
    return shell.owner


def references_among(values: Iterable[SSAValue]) -> list[SSAValue]:
    return [value for value in values if is_reference(value.type)]


Heap = Dialect(
    "heap",
    [
        *(NullOp, IsNullOp, NewOp, FieldsOp, CellOp, LoadOp, StoreOp),
        *(ConstantOp, LengthOp, AllocateOp, GetOp, MagnitudeOp, OrderOp, SliceOp),
        *(ReserveOp, SetOp, TakeOp, PushOp, InsertOp, RemoveOp, AppendOp, WriteOp),
        *(RetainOp, ReleaseOp, OpenOp, RenewOp),
    ],
    [ObjectType, ArrayType],
)
