"""The CPU's built-in functions and casts."""

from collections.abc import Callable, Sequence
from typing import Any, cast

from xdsl.dialects import arith, func
from xdsl.dialects.builtin import DenseArrayBase, i1, i8, i64
from xdsl.ir import Operation, SSAValue

from ...dialects import check, heap, host
from ...dialects.attributes import error_at, symbol_reference
from ...dialects.builder import Builder, number_attr
from ...dialects.hhat import typed
from ...dialects.hhat.base import SET
from ...dialects.hhat.types import I64, STR, Kind, Type, type_of
from ...passes.hhat.steps import STEP
from ...runtime import descriptors, open_files, utf8
from ...runtime import text as strings
from ...runtime.hhat import lines
from ...runtime.hhat import text as runtime_text
from ..arrays import Arrays, constant_array, promised_length
from . import numbers
from .layouts import SEQUENCE, TAG, scalar_of
from .locations import Held, Values, panic
from .text import Text

_TESTS = {"write-all": descriptors.write_all, "is-text": utf8.is_text}


def _is_appended(text: Operation) -> bool:
    """Whether it is the literal in `concat(s "{x}")`, whose pieces go straight onto `s`."""
    ops = text, text.next_op
    names = [it.text for it in ops if isinstance(it, typed.InstructionOp) and not it.has(STEP)]
    if names != ["text", "concat"] or text.next_op is None:
        return False
    return text.results[0].has_one_use() and text.next_op.operands[1] is text.results[0]


class Instructions(Text):
    def constant(self, op: typed.ConstantOp) -> Values:
        if op.type == STR:
            return self.string(op.text)
        return [self.ir.constant(op.number, scalar_of(op.type))] if op.type.is_scalar else ()

    def built(self, op: typed.BuildOp) -> Values:
        type, parts = op.type, [self.value(it) for it in op.operands]
        if type.is_array:
            return self.array_of(op, type.item, parts)
        if type.name == "box":
            return [self.ir.value(heap.NewOp, parts[0], heap.OBJECT)]
        return self.build(type, op.text, parts)

    def array_of(self, op: typed.BuildOp, item: Type, parts: Sequence[Values]) -> Values:
        arrays = self.arrays(item)
        if not parts:
            return arrays.empty()
        known = [it.owner for it in op.operands if isinstance(it.owner, typed.ConstantOp)]
        is_number = item.kind == Kind.CPU and (item.is_integer or item.is_float)
        if len(known) == len(parts) and is_number:
            (slot,) = self.slots(item)
            data = [number_attr(it.number, slot).value.data for it in known]
            return constant_array(self.ir, DenseArrayBase.from_list(cast(Any, slot), data))
        array = arrays.allocate(self.ir.constant(len(parts)))
        for at, part in enumerate(parts):
            array = arrays.set(array, self.ir.constant(at), part)
        return array

    def length_from(self, value: SSAValue) -> SSAValue:
        """Any CPU integer, as the length of a new array."""
        count = self.count(value)
        is_natural = self.ir.compare("sge", count, self.ir.constant(0))
        self.ir.require("length", is_natural, panic("an array cannot have ", " elements"), count)
        return count

    def generated(self, item: Type, count: SSAValue, make: Callable[[SSAValue], Values]) -> Values:
        """An array of what `make` emits for each index."""
        ir, arrays, held = self.ir, self.arrays(item), Held(len(SEQUENCE))
        held.write(ir, arrays.allocate(count))
        with self.counting(ir.constant(0), count) as index:
            values = make(index)
            held.update(ir, lambda array: arrays.set(array, index, values))
        return held.read(ir)

    def optional(self, type: Type, is_some: SSAValue, value: Callable[[], Values]) -> Values:
        return self.choose(
            is_some,
            lambda: self.build(type, "some", [value()]),
            lambda: self.build(type, "NONE", []),
        )

    def convert(self, values: Values, source: Type, target: Type) -> Values:
        ir = self.ir
        if source == target or any(self._wraps(*it) for it in ((source, target), (target, source))):
            return values
        if source.is_array:
            arrays = self.arrays(source.item)
            return self.generated(
                target.item,
                arrays.length(values),
                lambda index: self.convert(arrays.get(values, index), source.item, target.item),
            )
        if target == STR:
            return self.shown(self.string(""), source, values)
        if source == STR:
            parser = runtime_text.parse_integer if target.item == I64 else runtime_text.parse_real
            number, is_number = self.library(parser, values, *self.slots(target.item), i1)
            return self.optional(target, is_number, lambda: [number])
        return [numbers.converted(ir, values[0], source, target)]

    def _wraps(self, wrapper: Type, wrapped: Type) -> bool:
        definition = self.program.definitions.get(wrapper)
        return definition is not None and definition.members.get("") == wrapped

    def instruction(self, op: typed.InstructionOp) -> Values:
        ir, name, operands = self.ir, op.text, op.operands
        type = type_of(operands[0]) if operands else op.type
        if name in numbers.NAMES and type != STR:
            return [
                numbers.compute(ir, self.library, name, type, [self.scalar(it) for it in operands])
            ]
        if name == "print":
            return self.print(operands) or ()
        if name == "text":
            return () if _is_appended(op) else self.interpolated(self.string(""), operands)
        if name == "concat" and op.prev_op and _is_appended(op.prev_op):
            return self.interpolated(self.value(operands[0]), op.prev_op.operands)
        if name in ("push", "pop"):
            return self._push(*operands) if name == "push" else self._pop(operands[0], op.type)
        values = [self.value(it) for it in operands]
        flat = [it for each in values for it in each]
        match name:
            case "eq" | "ne":
                (is_same,) = self.library(strings.same, flat, i1)
                return [is_same if name == "eq" else ir.invert(is_same)]
            case "lt" | "le" | "gt" | "ge":
                (order,) = self.library(strings.order, flat, i64)
                return [ir.compare(f"s{name}", order, ir.constant(0))]
            case "is":
                position = self.program.definitions[type].position(op.note("variant"))
                return [ir.compare("eq", flat[0], ir.constant(position, TAG))]
            case "len":
                return [promised_length(ir, flat[1])]
            case "concat":
                return (Arrays(ir, [i8]) if type == STR else self.arrays(type.item)).append(*values)
            case "fill":
                count = self.length_from(operands[0])
                return self.generated(op.type.item, count, lambda _: values[1])
            case "copy":
                return flat
            case "ignore":
                return ()
            case "panic":
                return self._panic(operands[0], flat)
            case "write-error":
                return self.write_error(flat)
            case "open-file":
                return self.library(open_files.open_file, [self._heap(), *flat], i64)
            case "close-file":
                return self.library(open_files.close_file, [self._heap(), *flat], i1)
            case "write-all" | "is-text":
                return self.library(_TESTS[name], flat, i1)
            case "read-all":
                return self._read(descriptors.read_some, [*flat, ir.constant(lines.ROOM)], False)
            case "read-one-line":
                return self._read(lines.read_to_newline, (), True)
            case "trimmed-line":
                room = ir.value(arith.MuliOp, (flat[1], ir.constant(3)))
                return self.written(self.string(""), room, lines.write_trimmed, flat)
            case "hash":
                if type == STR:
                    return self.library(strings.hash_text, flat, i64)
                return [numbers.widened(ir, flat[0], type)]
            case _:
                raise error_at(op, f"Newel cannot yet compile `{name}`")

    def _heap(self) -> SSAValue:
        return self.ir.value(host.HeapOp, (), i64)

    def _read(self, reader: Callable[..., int], arguments: Values, is_line: bool) -> Values:
        """Calls the reader until it gives nothing, or until the line has ended."""
        ir, text = self.ir, Held(len(SEQUENCE))
        text.write(ir, self.string(""))
        again, some, done = ir.start_loop(), ir.label(), ir.label()
        old = text.read(ir)
        text.write(ir, new := self.written(old, lines.ROOM, reader, arguments))
        ir.fork(ir.compare("sgt", new[1], old[1]), some if is_line else again, done)
        if ir.enter(some):
            (last,) = Arrays(ir, [i8]).get(new, ir.value(arith.SubiOp, (new[1], ir.constant(1))))
            ir.fork(ir.compare("ne", last, ir.constant(ord("\n"), i8)), again, done)
        ir.enter(done)
        return text.read(ir)

    def write_error(self, text: Values) -> Values:
        self.ir.add(host.WriteStringOp, self.joined(text, "\n"), (), {"to_errors": SET})
        return ()

    def _push(self, array: SSAValue, item: SSAValue) -> Values:
        arrays, values = self.arrays(type_of(item)), self.value(item)
        self.location(array).update(self.ir, lambda old: arrays.push(old, values))
        return ()

    def _pop(self, array: SSAValue, option: Type) -> Values:
        ir, arrays, location = self.ir, self.arrays(option.item), self.location(array)

        def popped() -> Values:
            item: list[SSAValue] = []

            def shortened(old: Values) -> Values:
                last = ir.value(arith.SubiOp, (old[1], ir.constant(1)))
                item.extend(arrays.get(old, last))
                if any(map(heap.is_reference, self.slots(option.item))):
                    return arrays.remove(old, last)
                return arrays.slice(old, ir.constant(0), last)

            location.update(ir, shortened)
            return item

        length = arrays.length(location.read(ir))
        return self.optional(option, ir.compare("sgt", length, ir.constant(0)), popped)

    def _panic(self, message: SSAValue, text: Values) -> Values:
        ir = self.ir
        if isinstance(message.owner, typed.ConstantOp):
            ir.add(check.FailOp, properties={"failure": panic(message.owner.text)})
            return ()

        def fill(function: func.FuncOp) -> None:
            Builder(function.body.block, function.location).add(func.ReturnOp, function.args)

        name = self.program.helper(("message",), SEQUENCE, SEQUENCE, ir.location, fill)
        ir.require(
            "panic", ir.constant(0, i1), panic("", ""), *text, describer=symbol_reference(name)
        )
        return self.unreachable()

    def unreachable(self) -> Values:
        self.ir.add(check.FailOp, properties={"failure": panic("control cannot come here")})
        return ()
