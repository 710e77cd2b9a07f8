"""Loads, stores, calls and constants of the subset: the IR under its expressions."""

import ast
import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, get_args, get_origin

from xdsl.dialects import arith
from xdsl.dialects.builtin import DenseArrayBase, IntegerType, UnitAttr, i8, i64
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, SSAValue

from ...dialects import raw
from ...dialects.attributes import symbol_reference
from ...dialects.builder import integer_attr
from ...dialects.functions import COMPUTES, HINTS, hints_attr, new_function
from ...interpreter.scalars import wrapper
from ...runtime.subset import LEAST_INT, Narrow, Ptr, symbol
from ...support.diagnostics import SourceError
from ...support.source import Source, Span
from ..ssa import SsaBuilder
from .types import (
    Typed,
    Unsupported,
    is_pointer,
    is_struct,
    item_size,
    layout,
    machine_types,
    marker,
    type_name,
    widened,
)


@cache
def signature(function: Callable[..., Any]) -> tuple[list[Any], Any]:
    declared = inspect.signature(function, eval_str=True)
    parameters = declared.parameters.values()
    if any(it.kind != it.POSITIONAL_OR_KEYWORD or it.default is not it.empty for it in parameters):
        raise Unsupported("default values, or parameters of a special kind")
    types = [it.annotation for it in parameters]
    if declared.empty in (*types, declared.return_annotation):
        raise Unsupported("parameters or results without an annotation")
    return types, declared.return_annotation


def span_of(node: ast.expr | ast.stmt, source: Source) -> Span:
    # `ast` counts columns in bytes.
    column = len(source.lines[node.lineno - 1].encode()[: node.col_offset].decode())
    start = source.offset(node.lineno, column + 1)
    return Span(source, start, start + 1)


@contextmanager
def refusing(node: ast.expr | ast.stmt, source: Source) -> Iterator[None]:
    """What is unsupported in here is an error at this node."""
    try:
        yield
    except Unsupported as error:
        raise SourceError(f"the run-time subset has no {error}", span_of(node, source)) from None


class Emitter:
    def __init__(self, builder: SsaBuilder, source: Source) -> None:
        self.builder = builder
        self.source = source
        self.declarations: dict[str, FuncOp] = {}

    def at(self, node: ast.expr | ast.stmt) -> None:
        """Give the ops that follow their place."""
        self.builder.at(span_of(node, self.source))

    def signature_of(self, function: Callable[..., Any]) -> tuple[list[Any], Any]:
        return signature(function)

    def resolved(self, annotation: Any) -> Any:
        return annotation

    def literal(self, value: Any) -> Typed:
        """A Python object that is known now."""
        kind = type(value)
        if kind is int and not LEAST_INT <= value < 2**64:
            raise Unsupported("constants of more than 64 bits")
        if kind in (int, float, bool):
            return Typed(kind, [self.builder.constant(value, *machine_types(kind))])
        if kind is bytes:
            return Typed(
                bytes, [self._table(value or b"\0", i8), self.builder.constant(len(value))]
            )
        if hasattr(value, "is_table"):
            return Typed(Ptr[int], [self._table(list(value()), i64)])
        if inspect.isfunction(value):
            parameters, result = signature(value)
            inputs = [part for it in parameters for part in machine_types(it)]
            named = {"callee": symbol_reference(self.declare(value, inputs, machine_types(result)))}
            return Typed(object, [self.builder.value(raw.FunctionOp, (), raw.POINTER, named)])
        raise Unsupported(f"constants of type `{kind.__name__}`")

    def _table(self, items: Sequence[int], item: IntegerType) -> SSAValue:
        table = DenseArrayBase.from_list(item, list(map(wrapper(item.width.data), items)))
        return self.builder.value(raw.TableOp, (), raw.POINTER, {"items": table})

    def declare(
        self,
        function: Callable[..., Any],
        inputs: Sequence[Attribute],
        outputs: Sequence[Attribute],
    ) -> str:
        name = symbol(function)
        if name not in self.declarations:
            where = self.builder.location
            self.declarations[name] = new_function(name, inputs, outputs, where, declaration=True)
            if hasattr(function, "is_computing"):
                self.declarations[name].attributes[COMPUTES] = UnitAttr()
            if name == "_setjmp":
                self.declarations[name].attributes[HINTS] = hints_attr(["returns_twice"])
        return name

    def narrow(self, value: Typed, type: Any) -> Sequence[SSAValue]:
        """A value as a place of this type holds it. The type checker tells pointers apart."""
        wanted = widened(type)
        fits = is_pointer(value.type) and is_pointer(wanted)
        if not fits and [it.type for it in value.parts] != machine_types(wanted):
            raise Unsupported(f"conversion from `{type_name(value.type)}` to `{type_name(wanted)}`")
        if marker(type, Narrow):
            return [self.builder.value(arith.TruncIOp, value.parts, machine_types(type)[0])]
        return value.parts

    def widen(self, type: Any, parts: Sequence[SSAValue]) -> Typed:
        if narrow := marker(type, Narrow):
            parts = [
                self.builder.value(arith.ExtSIOp if narrow.signed else arith.ExtUIOp, parts, i64)
            ]
        return Typed(widened(type), parts)

    def offset(self, pointer: SSAValue, size: SSAValue) -> SSAValue:
        return self.builder.value(raw.OffsetOp, (pointer, size))

    def item(self, pointer: Typed, index: SSAValue) -> tuple[SSAValue, Any]:
        """The address and the type of `pointer[index]`."""
        if get_origin(pointer.type) is not Ptr:
            raise Unsupported(f"items of `{type_name(pointer.type)}`")
        (item,) = get_args(pointer.type)
        size = self.builder.value(arith.MuliOp, (index, self.builder.constant(item_size(item))))
        return self.offset(pointer.only, size), item

    def field(self, struct: Typed, name: str) -> tuple[SSAValue, Any]:
        if not is_struct(struct.type) or name not in struct.type.__annotations__:
            raise Unsupported(f"field `{name}` in `{type_name(struct.type)}`")
        size = self.builder.constant(getattr(layout(struct.type), name).offset)
        return self.offset(struct.only, size), struct.type.__annotations__[name]

    def load(self, address: SSAValue, type: Any) -> Typed:
        return self.widen(
            type, [self.builder.value(raw.LoadOp, (address,), machine_types(type)[0])]
        )

    def room(self, size: int) -> SSAValue:
        return self.builder.value(raw.StackOp, (), raw.POINTER, {"size": integer_attr(size)})
