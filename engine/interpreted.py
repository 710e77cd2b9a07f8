"""The `interp` tier: the interpreter, behind the same entries as compiled code."""

import ctypes
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute

from ..dialects import check, heap, host
from ..dialects.attributes import callee_name, error_at
from ..dialects.functions import functions_of
from ..dialects.traits import integer_width
from ..interpreter.arrays import Array, byte_items
from ..interpreter.checks import Stopped
from ..interpreter.heap import Writer
from ..interpreter.machine import Interpreter
from ..interpreter.scalars import Meaning, Number, wrapper
from ..lowering.trap_sites import encode_site
from ..runtime import allocator
from ..runtime.context import DEOPTED, OK, TRAPPED, Context
from ..runtime.subset import symbol
from . import jit, output, slots
from .compiler import compiling, prepare, quoting
from .exports import exports_of
from .units import Origin, Selection, Tier, Unit

_C_TYPES = {
    "i1": ctypes.c_bool,
    "i8": ctypes.c_int8,
    "i16": ctypes.c_int16,
    "i32": ctypes.c_int32,
    "i64": ctypes.c_int64,
    "index": ctypes.c_int64,
    "f32": ctypes.c_float,
    "f64": ctypes.c_double,
}

_PYTHON_COST = 16
"""Python takes up to about so many bytes for each that compiled code would."""

_constants: dict[bytes, Any] = {}
"""Trap sites stay at their addresses, as the constants of compiled code do."""


def _to_bits(type: Attribute, value: Number) -> int:
    return slots.to_bits(host.kind_of(type), value)


def _normalised(type: Attribute, value: Any) -> Number:
    """A value from outside as the interpreter holds it."""
    width = integer_width(type)
    return wrapper(width)(value) if width else _C_TYPES[str(type)](value).value


class _Leaves:
    def __init__(self, context: Any, printer: str) -> None:
        self._context, self._buffer = context, context.output
        self._printer = printer

    def words(self) -> tuple[Array, int]:
        data = ctypes.string_at(self._context.words, self._context.words_size)
        return Array.of(byte_items(data)), len(data)

    def heap(self) -> int:
        return ctypes.addressof(self._context.heap)

    def heap_limit(self) -> int:
        return jit.native(symbol(allocator.limit), ctypes.c_int64, ctypes.c_int64)(_PYTHON_COST)

    def _native(self, declaration: FuncOp) -> Meaning:
        inputs, outputs = declaration.function_type.inputs, declaration.function_type.outputs.data
        passed = {**_C_TYPES, "!heap.array": ctypes.c_char_p}
        if (
            len(outputs) > 2
            or any(str(type) not in passed for type in inputs)
            or any(str(type) not in _C_TYPES for type in outputs)
        ):
            raise error_at(declaration, "the interpreter calls only functions over scalars")
        fields = [(f"_{index}", _C_TYPES[str(type)]) for index, type in enumerate(outputs)]
        pair = type("Pair", (ctypes.Structure,), {"_fields_": fields})
        result = None if not fields else fields[0][1] if len(fields) == 1 else pair
        parameters = [passed[str(type)] for type in inputs]
        function = ctypes.CFUNCTYPE(result, *parameters)(jit.address_of(declaration.sym_name.data))
        return lambda *given: function(*[it.bytes() if type(it) is Array else it for it in given])

    def external(self, declaration: FuncOp) -> Meaning:
        function, outputs = self._native(declaration), declaration.function_type.outputs.data

        def call(*arguments: Any) -> Any:
            returned = function(*arguments)
            if len(outputs) == 1:
                return _normalised(outputs[0], returned)
            return [_normalised(it, getattr(returned, f"_{at}")) for at, it in enumerate(outputs)]

        return call

    def writer(self, declaration: FuncOp) -> Writer:
        function = self._native(declaration)

        def write(room: int, *arguments: Any) -> bytes:
            written = ctypes.create_string_buffer(room)
            count = function(written, *arguments)
            return written.raw[:count]

        return write

    def write(self, types: Sequence[Attribute], values: Sequence[Number]) -> None:
        kind = host.kind_of(types[0]) if len(values) == 1 else int(values[0])
        output.write_value(self._buffer, self._printer, kind, _to_bits(types[-1], values[-1]))

    def write_bytes(self, data: bytes, to_errors: bool = False) -> None:
        output.write_bytes(self._buffer, data, to_errors)

    def report(self, stop: Stopped, interpreter: Interpreter) -> None:
        if _record(self._context, stop, interpreter) == TRAPPED:
            output.report_trap(self._context, self._printer)


def _kept(data: bytes) -> int:
    return ctypes.addressof(_constants.setdefault(data, ctypes.create_string_buffer(data)))


def _record(context: Any, stop: Stopped, interpreter: Interpreter) -> int:
    """Leave in the context what compiled code would have. Gives the status."""
    if not isinstance(stop.failure, check.TrapAttr):
        return DEOPTED
    if describer := callee_name(stop.op):
        try:
            text: Any = interpreter.call(describer, stop.reported)[0]
        except Stopped as inner:
            return _record(context, inner, interpreter)
        context.trap_values[:2] = output.copy_to_heap(context.heap, text.bytes()), text.length
    elif isinstance(stop.op, check.CheckOp):
        for index, value in enumerate(stop.op.reported()[: len(stop.failure.data.pieces) - 1]):
            context.trap_values[index] = _to_bits(value.type, stop.reported[index])
    is_check = isinstance(stop.op, check.CheckOp)
    context.trap_site = _kept(encode_site(stop.op if is_check else None, stop.failure))
    return TRAPPED


def _enter(
    origin: Origin, module: ModuleOp, name: str, address: int, arguments: Any, results: Any
) -> int:
    context = Context.layout().from_address(address)
    type = functions_of(module)[name].function_type
    values = [
        slot if heap.is_reference(it) else _normalised(it, slots.from_bits(host.kind_of(it), slot))
        for it, slot in zip(type.inputs, arguments, strict=True)
    ]
    interpreter = Interpreter(module, _Leaves(context, host.printer_of(module)))
    with quoting(origin):
        try:
            returned = interpreter.call(name, values)
        except Stopped as stop:
            return _record(context, stop, interpreter)
    results[:] = [
        value if heap.is_reference(it) else _to_bits(it, value)
        for it, value in zip(type.outputs, returned, strict=True)
    ]
    return OK


def interpret(
    origin: Origin, selection: Selection, tier: Tier, verifying: bool
) -> tuple[Unit, dict[str, Callable[..., int]]]:
    with compiling(origin):
        unit, module = prepare(origin._replace(is_reference=True), selection, tier, verifying)
    return unit, {
        export.entry_symbol(): partial(_enter, origin, module, callee_name(export) or "")
        for export in exports_of(module, helpers=True)
    }
