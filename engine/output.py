"""What a call leaves in its context, its output and its trap, through the run-time library."""

import ctypes
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..runtime import allocator, buffer, traps
from ..runtime.subset import WORD, symbol
from ..support.diagnostics import NewelError, Trap
from ..support.shapes import Shape
from . import jit


def _call(function: Callable[..., Any] | str, record: Any, *words: int | bytes) -> int:
    """Call a library function whose arguments are a record, and then ints and bytes."""
    name = function if isinstance(function, str) else symbol(function)
    types = [ctypes.c_int64 if isinstance(word, int) else ctypes.c_void_p for word in words]
    return jit.native(name, ctypes.c_int64, ctypes.c_void_p, *types)(ctypes.byref(record), *words)


def attach(output: Any, descriptor: int) -> None:
    _call(buffer.attach, output, descriptor)


def rewind(output: Any) -> None:
    if output.written:
        _call(buffer.rewind, output)


def write_text(output: Any, text: str) -> None:
    write_bytes(output, text.encode())


def write_bytes(output: Any, data: bytes, to_errors: bool = False) -> None:
    _call(buffer.write_error if to_errors else buffer.write, output, data, len(data))


def write_value(output: Any, printer: str, kind: int, bits: int) -> None:
    _call(printer, output, kind, bits)


def write_line(
    output: Any, printer: str, values: Sequence[tuple[int, int]], shape: Shape | None = None
) -> None:
    """Write a line of values, each a kind and its bits. Without a shape, spaces divide them."""
    if shape is None and not values:
        return
    template = " ".join("_" * len(values)) if shape is None else _template(shape)
    *leads, end = f"{template}\n".split("_")
    for lead, (kind, bits) in zip(leads, values, strict=True):
        write_text(output, lead)
        write_value(output, printer, kind, bits)
    write_text(output, end)


def _template(shape: Shape) -> str:
    return "_" if isinstance(shape, str) else f"({', '.join(map(_template, shape))})"


def close(output: Any) -> str:
    """Flush and free a buffer, and give the text that it has kept."""
    text = ""
    if output.size and not output.descriptor:
        text = ctypes.string_at(output.start, output.size).decode(errors="replace")
    if output.start:
        _call(buffer.close, output)
    if output.lost:
        raise NewelError("cannot write the program's output")
    return text


def copy_to_heap(heap: Any, data: bytes) -> int:
    """The address of a copy that lives as long as the heap."""
    start = _call(allocator.allocate, heap, (len(data) // WORD + 1) * WORD)
    if not start:
        raise MemoryError
    return ctypes.memmove(start, data, len(data))


def free_heap(heap: Any) -> None:
    if heap.blocks or heap.outside:
        _call(allocator.free_all, heap)


def discard(context: Any) -> None:
    free_heap(context.heap)
    if context.output.start:
        _call(buffer.close, context.output)


def report_trap(context: Any, printer: str) -> None:
    _call(traps.report, context, jit.address_of(printer))
    if context.heap.lab:
        from ..runtime.circuit.lab import recover

        _call(recover, context.heap)


def trap_of(context: Any, printer: str, places: Mapping[str, str] | None) -> Trap:
    def text(writer: Callable[..., None], *extra: int) -> str:
        room = buffer.Buffer.layout()()
        _call(writer, room, ctypes.addressof(context), *extra)
        return close(room)

    message = text(traps.write_message, jit.address_of(printer))
    status, shows_place = _call(traps.exit_status, context), _call(traps.shows_place, context)
    place = text(traps.write_place)
    if place and places:
        file, line, _ = place.split(":")
        place = places[file.rpartition(".")[0]].split("\0")[int(line) - 1]
    return Trap(message, place, status, bool(shows_place))
