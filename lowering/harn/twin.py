"""The twin of a function, in which a number is a kind and its bits, as in Harn's own VM."""

from collections.abc import Sequence
from functools import reduce

from xdsl.dialects import arith, func
from xdsl.dialects.builtin import ModuleOp, StringAttr, UnitAttr, f64, i1, i64
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects import check, harn, host
from ...dialects.attributes import callee_name, symbol_reference, text_of
from ...dialects.functions import functions_of
from ...runtime.harn import tagged
from ...runtime.values import FLOAT, INT, NOTHING
from ..conversion import Conversion, Converted, flatten, rule
from .common import ZERO_DIVISOR, HarnLowering, operation_of

Tagged = Sequence[SSAValue]

_LIBRARY = {
    "harn.add": tagged.add,
    "harn.sub": tagged.subtract,
    "harn.mul": tagged.multiply,
    "harn.div": tagged.divide,
    "harn.rem": tagged.modulo,
    "harn.pow": tagged.raise_to,
    "harn.neg": tagged.negate,
    "pow": tagged.raise_to,
    "abs": tagged.absolute,
    "min": tagged.minimum,
    "max": tagged.maximum,
    "sign": tagged.sign,
    "to_int": tagged.to_int,
}
_SYMBOLS = {op.name: symbol for symbol, op in harn.OPERATORS.items()} | {"harn.neg": "-"}
_ANSWERS_THAT_SATISFY = {
    "==": tagged.EQUAL,
    "!=": ~tagged.EQUAL,
    "<": tagged.LESS,
    ">": tagged.GREATER,
    "<=": tagged.LESS | tagged.EQUAL | tagged.ONE_IS_NIL,
    ">=": tagged.GREATER | tagged.EQUAL | tagged.ONE_IS_NIL,
}
_NOTHING_TO_DO = "harn.no_work"


def _twin_name(name: str | None) -> str:
    return f"{name}.twin"


def _nil_message(operation: str, position: int) -> str:
    if operation not in harn.BUILTINS:
        return f"Type error: Cannot apply `{_SYMBOLS[operation]}` to nil"
    parameter = "yx"[position] if operation == "atan2" else "value"
    types = "int | float | decimal" if operation in harn.ROUNDINGS else "int | float"
    return f"Type error: '{operation}' parameter `{parameter}` expects {types}, got nil"


def _is_number(type: Attribute) -> bool:
    return type in (harn.INT, harn.FLOAT)


def _plain_type(type: Attribute) -> Attribute:
    return i64 if type == harn.INT else type


class TwinLowering(HarnLowering):
    def __init__(self, module: ModuleOp, fast: Conversion, entry_points: set[str]) -> None:
        super().__init__(module, beside=fast)
        self._functions = functions_of(module)
        self._entry_points = entry_points
        self._in_entry_point = False
        self._may_be_nil = any(operation_of(op) == "to_int" for op in module.walk())

    def convert_type(self, type: Attribute) -> Sequence[Attribute]:
        return (i64, i64) if _is_number(type) else (type,)

    def stop(self, *message: str) -> check.Stop:
        return check.trap(*message)

    def int_of(self, value: SSAValue) -> Tagged:
        return self.constant(INT), value

    def _float_of(self, value: Tagged) -> SSAValue:
        return self.call_library(tagged.to_float, [value], f64)[0]

    def _tag(self, value: SSAValue, type: Attribute) -> Converted:
        if type == harn.FLOAT:
            return self.constant(FLOAT), self.value(arith.BitcastOp, (value,), i64)
        return self.int_of(value) if type == harn.INT else value

    def _tag_each(self, values: Sequence[SSAValue], types: Sequence[Attribute]) -> list[SSAValue]:
        return flatten(self._tag(value, type) for value, type in zip(values, types, strict=True))

    def _untag(self, value: Converted, type: Attribute) -> SSAValue:
        if isinstance(value, SSAValue):
            return value
        return value[1] if type == harn.INT else self.value(arith.BitcastOp, value[1:], f64)

    def _is(self, kind: int, value: Tagged) -> SSAValue:
        return self.compare("eq", value[0], self.constant(kind))

    def _all(self, conditions: Sequence[SSAValue]) -> SSAValue:
        return reduce(
            lambda *both: self.value(arith.AndIOp, both), conditions, self.constant(1, i1)
        )

    def _refuse(self, kind: int, value: Tagged, *message: str) -> None:
        """Trap if the value is of this kind. A hole in the message shows it as a float."""
        if kind != NOTHING or self._may_be_nil:
            shown = [self._untag(value, harn.FLOAT) for _ in message[1:]]
            self.require("type", self.invert(self._is(kind, value)), check.trap(*message), *shown)

    def copy(self, op: Operation, *operands: Converted) -> Sequence[SSAValue]:
        if op.successors or isinstance(op, func.ReturnOp):
            return super().copy(op, *operands)
        plain = [self._untag(*pair) for pair in zip(operands, op.operand_types, strict=True)]
        types = [_plain_type(type) for type in op.result_types]
        new = self.add(type(op), plain, types, op.properties, op.attributes)
        return self._tag_each(new.results, op.result_types)

    def function(self, op: func.FuncOp) -> func.FuncOp:
        self._in_entry_point = op.sym_name.data in self._entry_points
        new = super().function(op)
        new.sym_name = StringAttr(_twin_name(op.sym_name.data))
        return new

    @rule(host.ExportOp)
    def export(self, op: host.ExportOp) -> None:
        """The twin, behind a function that takes untagged arguments as every export does."""
        type = self._functions[callee_name(op) or ""].function_type
        name, outputs = f"{op.entry_symbol()}.untagged", self.convert_types(type.outputs)
        with self.building(name, [_plain_type(it) for it in type.inputs], outputs) as parameters:
            arguments = self._tag_each(parameters, type.inputs.data)
            uncounted = {check.UNCOUNTED: UnitAttr()}
            results = self.call(_twin_name(callee_name(op)), arguments, outputs, uncounted)
            self.add(func.ReturnOp, results)
        flag = {"tagged": UnitAttr()} if any(map(_is_number, type.outputs)) else {}
        properties = {**op.properties, **flag, "callee": symbol_reference(name)}
        self.add(host.ExportOp, properties=properties)

    @rule(func.CallOp)
    def call_twin(self, op: func.CallOp, *arguments: Converted) -> Sequence[SSAValue]:
        name, types = _twin_name(callee_name(op)), self.convert_types(op.result_types)
        if not self._in_entry_point:
            return self.call(name, flatten(arguments), types, op.attributes)

        # The entry point may go on for long after a deopt, so each of its calls starts fast again.
        done, slow, fast = self.new_block(*types), self.new_block(), self.new_block()
        typed = list(zip(arguments, op.operand_types, strict=True))
        in_type = [
            self._is(INT if type == harn.INT else FLOAT, value)
            for value, type in typed
            if not isinstance(value, SSAValue)
        ]
        self.branch_if(self._all(in_type), fast, slow)
        self.block = fast
        plain = [self._untag(value, type) for value, type in typed]
        outputs = [i1, *map(_plain_type, op.result_types)]
        failed, *results = self.add(
            check.TryCallOp, plain, outputs, op.properties, op.attributes
        ).results
        self.branch_if(failed, slow, done, (), self._tag_each(results, op.result_types))
        self.block = slow
        self.branch(done, self.call(name, flatten(arguments), types, op.attributes))
        self.block = done
        return done.args

    def on_numbers(self, operation: str, *operands: Tagged) -> Converted:
        if operation not in harn.GIVE_NIL:
            for position, operand in enumerate(operands):
                self._refuse(NOTHING, operand, _nil_message(operation, position))
        result = self._ignoring_nil(operation, *operands)
        if operation in harn.GIVE_NIL and self._may_be_nil:
            fine = self._all([self.invert(self._is(NOTHING, it)) for it in operands])
            parts = zip(flatten([result]), (NOTHING, 0), strict=True)
            return [self.select(fine, part, self.constant(nil)) for part, nil in parts]
        return result

    def _ignoring_nil(self, operation: str, *operands: Tagged) -> Converted:
        if operation == "harn.rem":
            self.require_nonzero(self._float_of(operands[1]))
        elif operation == "harn.div":
            is_zero = self.compare("eq", operands[1][1], self.constant(0))
            traps = self._all([is_zero, *(self._is(INT, it) for it in operands)])
            self.require("division", self.invert(traps), ZERO_DIVISOR)
        if operation in _LIBRARY:
            return self.call_library(_LIBRARY[operation], operands, i64, i64)
        floats = [self._float_of(operand) for operand in operands]
        if operation not in harn.ROUNDINGS:
            result = self.float_builtin(operation, *floats)
            return self._tag(result, result.type)
        is_int = self._is(INT, operands[0])
        whole = self.rounded(operation, self.select(is_int, self.constant(0, f64), floats[0]))
        return self.int_of(self.select(is_int, operands[0][1], whole))

    def compare_numbers(self, relation: str, left: Tagged, right: Tagged) -> SSAValue:
        (answer,) = self.call_library(tagged.compare, (left, right), i64)
        kept = self.value(arith.AndIOp, (answer, self.constant(_ANSWERS_THAT_SATISFY[relation])))
        return self.compare("ne", kept, self.constant(0))

    @rule(harn.TruthOp)
    def truth(self, op: Operation, value: Tagged) -> SSAValue:
        # Nil's bits are those of 0.0.
        return self.compare("une", self._float_of(value), self.constant(0, f64))

    @rule(harn.ExpectOp)
    def expect(self, op: harn.ExpectOp, value: Tagged) -> None:
        start, wanted = f"Type error: {text_of(op.subject)}", op.wanted.data
        if op.role.data == "bound":
            on_nil, on_float = f"{start} is required", [f"{start} must be an int, got float"]
        elif op.role.data == "binding":
            on_nil, on_float = (
                f"{start} expects {wanted}, got nil",
                [f"{start} expects int, got float"],
            )
        else:
            on_nil = f"{start} expected {wanted}, got nil (nil)"
            on_float = [f"{start} expected int, got float (", ")"]
            self._check_depth_first(op)
        self._refuse(NOTHING, value, on_nil)
        if wanted == "int":
            self._refuse(FLOAT, value, *on_float)
        elif op.needs_finite():
            self.require_finite_argument(op, self._float_of(value))

    def _check_depth_first(self, op: harn.ExpectOp) -> None:
        """The VM finds a call too deep before it looks at the arguments. An empty call does too."""
        call = op.next_op
        while isinstance(call, harn.ExpectOp):
            call = call.next_op
        is_first = not (isinstance(op.prev_op, harn.ExpectOp) and op.prev_op.role == op.role)
        if (
            op.role.data == "argument"
            and is_first
            and call
            and check.UNCOUNTED not in call.attributes
        ):
            if _NOTHING_TO_DO not in self.declared:
                self.declared.add(_NOTHING_TO_DO)
                with self.building(_NOTHING_TO_DO, (), ()):
                    self.add(func.ReturnOp)
            self.call(_NOTHING_TO_DO, (), ())

    @rule(harn.ToCounterOp)
    def to_counter(self, op: Operation, value: Tagged) -> SSAValue:
        return self.select(self._is(INT, value), value[1], self.constant(0))

    @rule(harn.PrintOp)
    def print(self, op: Operation, value: Converted) -> None:
        self.add(host.WriteOp, flatten([value]))
