"""A program's functions as Python's own built-in functions."""

import ctypes
import sys
from collections.abc import Callable
from functools import cache
from keyword import iskeyword
from typing import Any

from ..runtime import cpython
from ..runtime.layout import ARRAY
from ..runtime.subset import symbol
from ..runtime.values import BOOL, FLOAT, INT
from ..support.shapes import Shape
from . import jit, slots
from .runner import Outcome, Runner
from .units import Selection, Signature

EVERYTHING = Selection(None)

_FASTCALL_WITH_KEYWORDS = 0x80 | 0x02
_CLASSES = {INT: int, FLOAT: float, BOOL: bool, cpython.TEXT: str, cpython.LIST: list}
_SCALARS = ("i64", "f64", "i1")
_ARRAY_KINDS: dict[tuple[Shape, ...], int] = {
    ("text",): cpython.TEXT,
    **{("list", it): cpython.LIST + slots.kind_of(it) for it in _SCALARS},
}


class _MethodDefinition(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("body", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


_new_builtin = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
)(("PyCFunction_NewEx", ctypes.pythonapi))


@cache
def _definition(name: str, doc: str) -> _MethodDefinition:
    """Never freed: CPython reads it as late as when it frees the function."""
    body = jit.address_of(symbol(cpython.call))
    return _MethodDefinition(name.encode(), body, _FASTCALL_WITH_KEYWORDS, doc.encode())


class Function:
    """The exports of one name, with all that the plain case in `runtime.cpython` leaves out."""

    def __init__(self, runner: Runner, name: str) -> None:
        self._runner = runner
        self._name = name

    def outcome(self, /, *arguments: Any, **named: Any) -> Outcome:
        signatures = self._runner.signatures(EVERYTHING, self._name)
        signature = slots.choose(signatures, len(arguments) + len(named))
        rest = list(signature.arguments)[len(arguments) :]
        if named.keys() != set(rest):
            needed, got = (", ".join(f"`{it}`" for it in names) for names in (rest, named))
            raise slots.ArgumentError(f"`{signature}` needs {needed} by name here, not {got}")
        given = [*arguments, *(named[name] for name in rest)]
        return self._runner.invoke(EVERYTHING, signature, given)

    def value(self, /, *arguments: Any, **named: Any) -> Any:
        outcome = self.outcome(*arguments, **named)
        if outcome.output:
            sys.stdout.write(outcome.output)
        return outcome.unwrap().value

    def recover(self, signature: Signature, address: int) -> Any:
        call = cpython.Call.layout().from_address(address)
        results = (ctypes.c_int64 * cpython.MAX_WORDS).from_address(call.results)
        state = call.context, call.arguments, call.status, results
        return self._runner.conclude(EVERYTHING, signature, *state).unwrap().value


class Binding(bytes):
    """The `__self__` of a built-in function: a `cpython.Binding`, and what that points to."""

    function: Function
    held: tuple[object, ...]
    reopen: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        # A built-in function pickles as an attribute of its `__self__`, which the program has.
        return self.reopen


def bind(runner: Runner, name: str, reopen: tuple[Any, ...]) -> Callable[..., Any]:
    """`reopen` is how pickle gets the program back."""
    code, function = runner.code(EVERYTHING), Function(runner, name)
    signatures = [it for it in code.unit.signatures if it.name == name and not it.is_helper]
    longest = max(signatures, key=lambda signature: len(signature.inputs), default=None)
    held = function.value, lambda address: longest and function.recover(longest, address)

    layout = cpython.Binding.layout()(count=-1, general_call=id(held[0]), recover=id(held[1]))
    if longest and code.addresses and _is_plain(longest):
        layout.entry = code.addresses[longest.symbol]
        layout.count = len(longest.arguments)
        layout.kinds[: layout.count] = [_kind(it, longest) for it in longest.arguments.values()]
        result = longest.outputs[0] if longest.grouped_result is None else longest.grouped_result
        layout.result_kind = _kind(result, longest)
        items = [_kind(it, longest) for it in result] if isinstance(result, tuple) else []
        if 0 < len(items) <= cpython.MAX_ARGUMENTS and cpython.OTHER not in items:
            layout.result_kind, layout.item_count = cpython.TUPLE, len(items)
            layout.item_kinds[: len(items)] = items
        layout.code = runner.stoppable.address if longest.may_run_long else 0
        layout.true = id(True)
        for kind, type in _CLASSES.items():
            layout.types[kind] = id(type)
    binding = Binding(layout)
    binding.function, binding.held, binding.reopen = function, held, reopen
    required = min((len(it.arguments) for it in signatures), default=0)
    doc = f"{_text_signature(longest, required)}\n--\n\nCompiled by Newel." if longest else ""
    return _new_builtin(ctypes.addressof(_definition(name, doc)), binding, None)


def _text_signature(longest: Signature, required: int) -> str:
    """What `inspect.signature` parses. It takes only ASCII names that are not Python's keywords."""
    names = longest.arguments
    readable = all(it.isascii() and it.isidentifier() and not iskeyword(it) for it in names)
    shown = [
        (name if readable else f"arg{index}") + ("=..." if index >= required else "")
        for index, name in enumerate(names)
    ]
    return f"{longest.name}({', '.join(shown)}{'' if readable else ', /'})"


def _kind(shape: Shape, signature: Signature) -> int:
    if not isinstance(shape, str):
        return cpython.OTHER
    if shape not in signature.shapes:
        return slots.kind_of(shape) if shape in _SCALARS else cpython.OTHER
    definition = signature.shapes[shape]
    return _ARRAY_KINDS.get((definition["kind"], *definition.get("parts", ())), cpython.OTHER)


def _is_plain(signature: Signature) -> bool:
    return (
        not signature.writes
        and (len(signature.outputs) == 1 or signature.grouped_result is not None)
        and len(signature.arguments) <= cpython.MAX_ARGUMENTS
        and len(signature.outputs) + signature.outputs.count(ARRAY) <= cpython.MAX_WORDS
        and all(_kind(it, signature) != cpython.OTHER for it in signature.arguments.values())
    )
