"""The meaning of each op that gives a value, and of the calls of the host."""

from collections.abc import Callable, Sequence
from typing import NoReturn

from xdsl.dialects.builtin import FunctionType, ModuleOp, SymbolRefAttr
from xdsl.ir import Attribute, Operation

from ...dialects import nyash as box
from ...dialects.attributes import error_at, text_of, user_name
from ...dialects.nyash import primitives
from ...dialects.nyash.boxes import APPLY, BLANK, LIBRARY, NEW
from ...dialects.nyash.layouts import LAYOUTS
from ...dialects.nyash.types import FAILED, INT, NOTHING, NULL, STRING, kinds_of, only
from ...support.diagnostics import plural
from ..analysis.cfg import ops_within
from . import members, operators
from .machine import NONE, Machine, Value, literal

LIBRARY_FUNCTIONS = ("show", "raise", "spell", "message", "repeat", "equalNumbers")
"""Those that a meaning may call although the program does not name them."""

_IN_THE_LIBRARY = (
    *("arguments", "status", "outcome", "await", "entry", "error.take", "error.place"),
    *("env.get", "env.now_ms", "newBoolBox", "newFileBox", "message", "vacate"),
    *(f"handles.{it}" for it in ("keep", "put", "count", "given", "no_method", "wrong_count")),
)


def library_name(extern: str) -> str:
    """The library's function for a call of the host that has no meaning here."""
    return "await_" if extern == "await" else extern.replace(".", "_")


def uses_boxes(module: ModuleOp) -> bool:
    """Whether the module has ops of the dialect that are still to be specialised."""
    is_done = LAYOUTS in module.attributes
    return not is_done and any(op.name.startswith("box.") for op in ops_within(module))


def meaning(m: Machine, op: Operation, operands: Sequence[Value]) -> Value:
    match op:
        case box.CallOp():
            return _call(m, op, operands[0], operands[1:])
        case box.LoadOp():
            return members.load(m, operands[0], op.field.data, op.own is not None)
        case box.StoreOp():
            return members.store(m, operands[0], op.field.data, operands[1], op.own is not None)
        case box.BinaryOp():
            return operators.binary(m, op.operator.data, *operands)
        case box.CompareOp():
            return operators.compare(m, op.operator.data, *operands)
        case box.UnaryOp():
            return operators.unary(m, op.operator.data, *operands)
        case box.ExternCallOp():
            return _extern(m, op, operands)
        case box.TypeOp(wanted=SymbolRefAttr() as wanted):
            symbol = wanted.root_reference.data
            kinds = m.those(operands[0], symbol)
            if op.action.data == "is":
                return m.test(operands[0], kinds)
            name = (
                user_name(symbol.removeprefix(LIBRARY)) if op.called is None else text_of(op.called)
            )
            return m.expect(operands[0], kinds, lambda it: ("Type error: ", it, f" is not {name}"))
        case _:
            raise error_at(op, f"cannot specialise `{op.name}` in this form")


def _call(m: Machine, op: box.CallOp, receiver: Value, arguments: Sequence[Value]) -> Value:
    function, type, method = op.target("callee"), op.target("box_type"), op.method.data
    if function is None and type is None:
        return members.invoke(m, receiver, method, arguments)
    if function is not None and method == APPLY:
        is_fresh = bool(arguments) and m.instance.is_filling(op.operands[1])
        return m.call(function, *arguments, is_fresh=is_fresh)
    if type and type in m.facts.types and method == BLANK and not arguments:
        return members.new(m, type, (), is_blank=True)
    if type is None or type not in m.facts.types or method != NEW:
        raise error_at(op, f'only a function has "{APPLY}", and only a declared type "{NEW}"')
    if not m.facts.types[type].birth and len(arguments) > len(m.facts.types[type].fields):
        raise error_at(op, f"@{type} has not so many fields")
    return members.new(m, type, arguments)


def _print(m: Machine, value: Value) -> Value:
    return m.effect("print", operators.text(m, value))


def _keep(m: Machine, *values: Value) -> Value:
    held = [it for it in values if any(map(m.facts.is_allocated, it.kinds))]
    return m.effect("keep", *held) if held else NONE


def _throw(m: Machine, value: Value) -> NoReturn:
    m.fail(value) if value.kinds == only(STRING) else m.throw(value)


def _rethrow(m: Machine, error: Value, place: Value) -> NoReturn:
    m.throw(error, m.expect(place, only(STRING), lambda it: ("Type error: ", it, " is no place")))


def _present(m: Machine, value: Value) -> Value:
    kinds = value.kinds - only(NULL)
    return value.within(kinds) if kinds else m.primitive("never", NOTHING)


def _successor(m: Machine, value: Value) -> Value:
    counter = m.expect(value, only(INT), lambda it: ("Type error: ", it, " is not Integer"))
    return m.primitive("successor", only(INT), counter)


def _clear(m: Machine, value: Value) -> Value:
    return m.each_kind(value, lambda it: m.effect("clear", it))


_HOST: dict[str, tuple[Callable[..., Value], int | None]] = {
    "print": (_print, 1),
    "text": (operators.text, 1),
    "weak": (members.weak, 1),
    "throw": (_throw, 1),
    "error.pending": (lambda m, value: m.test(value, only(FAILED)), 1),
    "error.rethrow": (_rethrow, 2),
    "env.gc.collect": (lambda m: m.effect("collect"), 0),
    "keep": (_keep, None),
    "clear": (_clear, 1),
    "successor": (_successor, 1),
}
"""Each with its number of arguments."""

_FOR_THE_LIBRARY: dict[str, Callable[..., Value]] = {
    "text_of": operators.text_of,
    "type_name": Machine.type_name,
    "upgrade": members.upgrade,
    "present": _present,
    "failed": lambda m: m.primitive("failed", only(FAILED)),
}


def _call_c(
    m: Machine, op: box.ExternCallOp, type: FunctionType, arguments: Sequence[Value]
) -> Value:
    name = op.function.data

    def checked(value: Value, wanted: Attribute) -> Value:
        complaint = f"Type error: bad argument to {name}"
        return m.expect(value, kinds_of(wanted) or only(STRING), lambda _: [complaint])

    given = [checked(*pair) for pair in zip(arguments, type.inputs, strict=True)]
    m.facts.is_repeatable = False
    (result,) = [kinds_of(it) for it in type.outputs] or [None]
    return m.primitive(name, result or only(NULL), *given, c_type=type)


def _extern(m: Machine, op: box.ExternCallOp, arguments: Sequence[Value]) -> Value:
    def require_count(count: int | None) -> None:
        if count is not None and count != len(arguments):
            raise error_at(op, f'"{name}" takes {plural(count, "value")}, not {len(arguments)}')

    name = op.function.data
    if op.c_type is not None:
        return _call_c(m, op, op.c_type, arguments)
    if name in _HOST:
        require_count(_HOST[name][1])
        return _HOST[name][0](m, *arguments)
    if m.instance.is_trusted and name in _FOR_THE_LIBRARY:
        return _FOR_THE_LIBRARY[name](m, *arguments)
    if m.instance.is_trusted and name in primitives.RESULTS:
        if any(len(it.kinds) != 1 for it in arguments):
            raise error_at(op, f'the primitive "{name}" takes only values of one kind')
        m.facts.is_repeatable &= name not in primitives.UNREPEATABLE
        return m.primitive(name, only(primitives.RESULTS[name]), *arguments)
    if name not in _IN_THE_LIBRARY:
        raise error_at(op, f'the host has no function "{name}"')
    require_count(len(m.facts.functions[LIBRARY + library_name(name)].args))
    return m.library(library_name(name), *arguments)


def constant(op: box.ConstOp) -> Value:
    """A function or a type is no value, and only the call that names it looks at it."""
    return NONE if op.value is None else literal(op.literal)
