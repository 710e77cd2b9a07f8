"""Types, and shorthands for making `llvm` ops."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    ArrayAttr,
    BytesAttr,
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    Float32Type,
    Float64Type,
    IndexType,
    ModuleOp,
    StringAttr,
    TensorType,
    UnitAttr,
    VectorType,
    f64,
    i1,
    i8,
    i32,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ...dialects.attributes import error_at, symbol_reference
from ...dialects.builder import INTEGER_PREDICATES, integer_attr, segment_sizes
from ...dialects.llvm import ATOMIC_KINDS, BRANCH_WEIGHTS, NO_INLINE, ORDERINGS
from ...dialects.traits import integer_width
from ..conversion import Conversion, Converted

POINTER = llvm.LLVMPointerType()
OCTET = VectorType(f64, [8])
"""The one vector that the core has, for the run-time library."""
IN_ONE_ORDER = integer_attr(ORDERINGS.index("seq_cst"))

_POINTERS = {"raw.ptr": (POINTER,), "heap.object": (POINTER,), "heap.array": (POINTER, POINTER)}
_POINTERS["par.room"] = (POINTER,)
_STACK_ALIGNMENT = 16
_RARELY_TAKEN = {BRANCH_WEIGHTS: DenseArrayBase.from_list(i32, (1, 2000))}
_STAYS_A_CALL = {NO_INLINE: UnitAttr()}
_BYTE_OFFSET: dict[str, Attribute] = {
    "rawConstantIndices": DenseArrayBase.from_list(i32, (llvm.GEP_USE_SSA_VAL,)),
    "elem_type": i8,
    "noWrapFlags": integer_attr(0, i32),
}

linkage = cache(llvm.LinkageAttr)
calling_convention = cache(llvm.CallingConventionAttr)
_array_type = lru_cache(maxsize=1024)(llvm.LLVMArrayType)


@cache
def packed_type(*types: Attribute) -> Attribute | None:
    """The one type in which LLVM returns these."""
    return llvm.LLVMStructType.from_type_list(types) if len(types) > 1 else next(iter(types), None)


@cache
def _function_type(inputs: tuple[Attribute, ...], *outputs: Attribute) -> llvm.LLVMFunctionType:
    return llvm.LLVMFunctionType(inputs, packed_type(*outputs))


@cache
def _position(index: int) -> dict[str, Attribute]:
    return {"position": DenseArrayBase.from_list(i64, (index,))}


@cache
def _fixed_offset(size: int) -> dict[str, Attribute]:
    return {**_BYTE_OFFSET, "rawConstantIndices": DenseArrayBase.from_list(i32, (size,))}


@cache
def _item_offset(size: int) -> dict[str, Attribute]:
    return {**_BYTE_OFFSET, "elem_type": llvm.LLVMArrayType(size, i8), "inbounds": UnitAttr()}


def _suffix(type: Attribute) -> str:
    if isinstance(type, VectorType):
        return f"v{type.get_shape()[0]}{_suffix(type.element_type)}"
    return "p0" if type == POINTER else f"i{width}" if (width := integer_width(type)) else type.name


class LlvmBuilder(Conversion):
    constant_op = llvm.ConstantOp
    branch_op, branch_if_op = llvm.BrOp, llvm.CondBrOp
    inlines = True
    """Whether LLVM may inline the calls of the run-time library that are being made."""

    def __init__(self, module: ModuleOp) -> None:
        super().__init__(module)
        self.declared = {op.sym_name.data for op in module.ops if isinstance(op, llvm.FuncOp)}
        self._tables: dict[tuple[Attribute, bytes], str] = {}

    def convert_type(self, type: Attribute) -> Sequence[Attribute]:
        if isinstance(type, IndexType):
            return (i64,)
        if integer_width(type) or isinstance(type, Float64Type | Float32Type) or type == OCTET:
            return (type,)
        if type.name not in _POINTERS and not type.name.startswith("llvm."):
            raise self.error(f"cannot lower the type {type}")
        return _POINTERS.get(type.name, (type,))

    def copy(self, op: Operation, *operands: Converted) -> Sequence[SSAValue]:
        if not self.is_legal(op):
            raise error_at(op, f"cannot lower `{op.name}`")
        return super().copy(op, *operands)

    def is_legal(self, op: Operation) -> bool:
        return op.name.startswith("llvm.")

    def add_function(
        self,
        name: str,
        inputs: Sequence[Attribute],
        outputs: Sequence[Attribute],
        visible: bool = True,
        convention: str = "ccc",
        flags: Sequence[Attribute] = (),
    ) -> llvm.FuncOp:
        """A function at the top of the module, with no body as yet."""
        properties: dict[str, Attribute] = {
            "sym_name": StringAttr(name),
            "function_type": _function_type(tuple(inputs), *outputs),
            "CConv": calling_convention(convention),
            "linkage": linkage("external" if visible else "internal"),
        }
        if flags:
            properties["passthrough"] = ArrayAttr(flags)
        self.declared.add(name)
        with self.inside(self.top):
            return self.add(llvm.FuncOp, properties=properties, regions=[Region()])

    @contextmanager
    def building(
        self,
        name: str,
        inputs: Sequence[Attribute],
        outputs: Sequence[Attribute],
        visible: bool = True,
    ) -> Iterator[Sequence[SSAValue]]:
        entry = Block(arg_types=inputs)
        self.add_function(name, inputs, outputs, visible).body.add_block(entry)
        with self.inside(entry):
            yield entry.args

    def call_symbol(
        self,
        name: str,
        arguments: Sequence[SSAValue],
        outputs: Sequence[Attribute] = (),
        flags: Sequence[Attribute] = (),
    ) -> list[SSAValue]:
        """Call a C function, and declare it on first use."""
        if name not in self.declared:
            self.add_function(name, [it.type for it in arguments], outputs, flags=flags)
        packed = self.call_packed(arguments, outputs, {"callee": symbol_reference(name)}, True)
        return self.unpack(packed, outputs)

    def call_packed(
        self,
        operands: Sequence[SSAValue],
        outputs: Sequence[Attribute],
        properties: Mapping[str, Attribute],
        is_declared: bool = False,
    ) -> Sequence[SSAValue]:
        type = packed_type(*outputs)
        properties = {**properties, **segment_sizes(len(operands), 0)}
        marks = _STAYS_A_CALL if is_declared and not self.inlines else {}
        return self.add(llvm.CallOp, operands, (type,) if type else (), properties, marks).results

    def intrinsic(
        self,
        name: str,
        arguments: Sequence[SSAValue],
        outputs: Sequence[Attribute] | None = None,
        overloads: Sequence[Attribute] | None = None,
    ) -> list[SSAValue]:
        """By default it is overloaded on, and gives, the type of its first argument."""
        first = [it.type for it in arguments[:1]]
        outputs = first if outputs is None else outputs
        suffixes = map(_suffix, first if overloads is None else overloads)
        properties = {
            "intrin": StringAttr(".".join(("llvm", name, *suffixes))),
            **segment_sizes(len(arguments), 0),
        }
        type = packed_type(*outputs)
        call = self.add(llvm.CallIntrinsicOp, arguments, (type,) if type else (), properties)
        return self.unpack(call.results, outputs)

    def unpack(self, packed: Sequence[SSAValue], types: Sequence[Attribute]) -> list[SSAValue]:
        if len(types) < 2:
            return list(packed)
        return [
            self.value(llvm.ExtractValueOp, packed, type, _position(index))
            for index, type in enumerate(types)
        ]

    def pack(self, values: Sequence[SSAValue | None], types: Sequence[Attribute]) -> SSAValue:
        """One or more values as one. One that is `None` is never read."""
        type = packed_type(*types)
        packed = values[0] if len(types) == 1 else None
        packed = packed or self.value(llvm.UndefOp, (), type)
        for index, value in enumerate(values if len(types) > 1 else ()):
            if value is not None:
                packed = self.value(llvm.InsertValueOp, (packed, value), type, _position(index))
        return packed

    def return_(self, values: Sequence[SSAValue | None], types: Sequence[Attribute]) -> None:
        self.add(llvm.ReturnOp, (self.pack(values, types),) if types else ())

    def zero(self, type: Attribute) -> SSAValue:
        if type != POINTER:
            return self.constant(0, type)
        return self.once("null", lambda: self.value(llvm.ZeroOp, (), type))

    def compare(self, predicate: str, left: SSAValue, right: SSAValue) -> SSAValue:
        number = integer_attr(INTEGER_PREDICATES.index(predicate))
        return self.value(llvm.ICmpOp, (left, right), i1, {"predicate": number})

    def invert(self, condition: SSAValue) -> SSAValue:
        return self.value(llvm.XOrOp, (condition, self.constant(1, i1)))

    def select(self, condition: SSAValue, if_true: SSAValue, if_false: SSAValue) -> SSAValue:
        return self.value(llvm.SelectOp, (condition, if_true, if_false), if_true.type)

    def resize(self, value: SSAValue, type: Attribute, signed: bool = True) -> SSAValue:
        old, new = integer_width(value.type) or 0, integer_width(type) or 0
        if old == new:
            return value
        kind = llvm.TruncOp if new < old else llvm.SExtOp if signed else llvm.ZExtOp
        return self.value(kind, (value,), type)

    def leave_if(self, condition: SSAValue, cold: Block, *arguments: SSAValue) -> None:
        """Branch to a cold block, and go on building where that has not happened."""
        onward = self.new_block()
        self.branch_if(condition, cold, onward, arguments, attributes=_RARELY_TAKEN)
        self.block = onward

    def offset(self, pointer: SSAValue, size: int | SSAValue) -> SSAValue:
        if size == 0:
            return pointer
        if isinstance(size, int):
            return self.value(llvm.GEPOp, (pointer,), POINTER, _fixed_offset(size))
        return self.value(llvm.GEPOp, (pointer, size), POINTER, _BYTE_OFFSET)

    def item_at(self, start: SSAValue, index: SSAValue, size: int) -> SSAValue:
        return self.value(llvm.GEPOp, (start, index), POINTER, _item_offset(size))

    def store(self, value: SSAValue, pointer: SSAValue, offset: int = 0) -> None:
        self.add(llvm.StoreOp, (value, self.offset(pointer, offset)))

    def allocate(self, type: Attribute, count: int = 1) -> SSAValue:
        """Room on the stack, taken in the entry block so that a loop does not take more."""
        size = self.constant(count)
        room = llvm.AllocaOp.create(
            operands=(size,),
            result_types=(POINTER,),
            properties={"elem_type": type, "alignment": integer_attr(_STACK_ALIGNMENT)},
            location=self.location,
        )
        assert isinstance(size.owner, Operation) and size.owner.parent is not None
        size.owner.parent.insert_op_after(room, size.owner)
        return room.res

    def address_of(self, name: str) -> SSAValue:
        named = {"global_name": symbol_reference(name)}
        return self.once(f"@{name}", lambda: self.value(llvm.AddressOfOp, (), POINTER, named))

    def table(self, data: bytes, item: Attribute = i8) -> SSAValue:
        """The address of constant integers, given in the host's byte order."""
        data = data or bytes((integer_width(item) or 8) // 8)
        if (item, data) not in self._tables:
            name = self._tables[item, data] = f"newel.table.{len(self._tables)}"
            self.add_global(name, data, item, constant=True)
        return self.address_of(self._tables[item, data])

    def static(self, size: int) -> SSAValue:
        """The address of some more bytes, which start as zeros and which only this module knows."""
        self.add_static(name := f"newel.static.{len(self.declared)}", size)
        return self.address_of(name)

    def add_static(self, name: str, size: int) -> llvm.GlobalOp:
        self.declared.add(name)
        return self.add_global(name, bytes(size + -size % 8), i64, constant=False, visible=False)

    def atomically(
        self, kind: str, pointer: SSAValue, *values: SSAValue, ordering: Attribute = IN_ONE_ORDER
    ) -> SSAValue:
        """Gives the old item. `kind` is "cas", or one of `ATOMIC_KINDS`."""
        from ...dialects.llvm_parallel import AtomicRMWOp, CmpXchgOp

        operands, type = (pointer, *values), values[0].type
        if kind == "cas":
            orderings = {"success_ordering": ordering, "failure_ordering": ordering}
            pair = self.value(CmpXchgOp, operands, packed_type(type, i1), orderings)
            return self.value(llvm.ExtractValueOp, [pair], type, _position(0))
        properties = {"bin_op": integer_attr(ATOMIC_KINDS.index(kind)), "ordering": ordering}
        return self.value(AtomicRMWOp, operands, type, properties)

    def add_global(
        self, name: str, data: bytes, item: Attribute, constant: bool, visible: bool = True
    ) -> llvm.GlobalOp:
        """An array of integers. Only one that can change may be visible outside the module."""
        count = len(data) * 8 // (integer_width(item) or 8)
        properties: dict[str, Attribute] = {
            "sym_name": StringAttr(name),
            "global_type": _array_type(count, item),
            "linkage": linkage("private" if constant or not visible else "external"),
            "addr_space": integer_attr(0, i32),
            **({"constant": UnitAttr()} if constant else {}),
            "value": _table_value(data, item, count),
        }
        with self.inside(self.top):
            return self.add(llvm.GlobalOp, properties=properties, regions=[Region()])


def _table_value(data: bytes, item: Attribute, count: int) -> Attribute:
    if item == i8:
        return StringAttr(data.decode()) if data.isascii() else BytesAttr(data)
    return DenseIntOrFPElementsAttr.new([TensorType(item, [count]), BytesAttr(data)])
