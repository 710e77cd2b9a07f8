"""Loads, stores, calls and constants of the subset: the IR under its expressions."""

import ast
import inspect
from collections.abc import Callable, Sequence
from typing import Any, get_args

from xdsl.dialects import arith
from xdsl.dialects.builtin import DenseArrayBase, IntegerType, i8, i64
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from ...dialects import raw
from ...dialects.attributes import symbol_reference
from ...dialects.builder import integer_attr
from ...dialects.functions import new_function
from ...interpreter.scalars import wrapper
from ...runtime.subset import Narrow, Ptr, symbol
from ...support.diagnostics import SourceError
from ...support.source import Source, Span
from ..ssa import SsaBuilder
from .types import Typed, is_pointer, item_size, machine_types, marker, widened


def signature(function: Callable[..., Any]) -> tuple[list[Any], Any]:
    annotations = dict(inspect.get_annotations(function))
    result = annotations.pop("return")
    return list(annotations.values()), result


class Emitter:
    def __init__(self, builder: SsaBuilder, source: Source) -> None:
        self.builder = builder
        self.source = source
        self.declarations: dict[str, FuncOp] = {}

    def span(self, node: ast.expr | ast.stmt) -> Span:
        start = self.source.offset(node.lineno, node.col_offset + 1)
        return Span(self.source, start, start + 1)

    def refusal(self, node: ast.expr | ast.stmt, what: str) -> SourceError:
        return SourceError(f"the run-time subset has no {what}", self.span(node))

    def literal(self, value: Any, node: ast.expr) -> Typed:
        """A Python object that is known now."""
        kind = type(value)
        if kind in (int, float, bool):
            return Typed(kind, [self.builder.constant(value, *machine_types(kind))])
        if kind is bytes:
            return Typed(
                bytes, [self._table(value or b"\0", i8), self.builder.constant(len(value))]
            )
        if hasattr(value, "is_table"):
            return Typed(Ptr[int], [self._table(list(value()), i64)])
        if inspect.isfunction(value):
            named = {"callee": symbol_reference(self.declare(value))}
            return Typed(object, [self.builder.value(raw.FunctionOp, (), raw.POINTER, named)])
        raise self.refusal(node, f"constants of type {kind.__name__}")

    def _table(self, items: Sequence[int], item: IntegerType) -> SSAValue:
        table = DenseArrayBase.from_list(item, list(map(wrapper(item.width.data), items)))
        return self.builder.value(raw.TableOp, (), raw.POINTER, {"items": table})

    def declare(self, function: Callable[..., Any]) -> str:
        name = symbol(function)
        if name not in self.declarations:
            parameters, result = signature(function)
            inputs = [part for it in parameters for part in machine_types(it)]
            outputs = machine_types(result)
            self.declarations[name] = new_function(name, inputs, outputs, declaration=True)
        return name

    def narrow(self, value: Typed, type: Any, node: ast.expr | ast.stmt) -> Sequence[SSAValue]:
        """A value as a place of this type holds it. The type checker tells pointers apart."""
        wanted = widened(type)
        fits = is_pointer(value.type) and is_pointer(wanted)
        if not fits and [it.type for it in value.parts] != machine_types(wanted):
            raise self.refusal(node, f"conversion from {value.type} to {wanted}")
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
        (item,) = get_args(pointer.type)
        size = self.builder.value(arith.MuliOp, (index, self.builder.constant(item_size(item))))
        return self.offset(pointer.only, size), item

    def field(self, struct: Typed, name: str) -> tuple[SSAValue, Any]:
        size = self.builder.constant(getattr(struct.type.layout(), name).offset)
        return self.offset(struct.only, size), struct.type.__annotations__[name]

    def load(self, address: SSAValue, type: Any) -> Typed:
        return self.widen(
            type, [self.builder.value(raw.LoadOp, (address,), machine_types(type)[0])]
        )

    def room(self, size: int) -> SSAValue:
        return self.builder.value(raw.StackOp, (), raw.POINTER, {"size": integer_attr(size)})
