"""A program's functions as Python's own built-in functions."""

import ctypes
import sys
from collections.abc import Callable
from functools import cache
from keyword import iskeyword
from typing import Any

from ..runtime import cpython
from ..runtime.subset import symbol
from ..runtime.values import BOOL, FLOAT, INT
from . import jit, slots
from .runner import Outcome, Runner
from .units import Selection, Signature

EVERYTHING = Selection(None)

_FASTCALL_WITH_KEYWORDS = 0x80 | 0x02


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
        given = slots.from_python(signature, [*arguments, *(named[name] for name in rest)])
        return self._runner.invoke(EVERYTHING, signature, given)

    def value(self, /, *arguments: Any, **named: Any) -> Any:
        outcome = self.outcome(*arguments, **named)
        if outcome.output:
            sys.stdout.write(outcome.output)
        return outcome.unwrap().value

    def recover(self, signature: Signature, address: int) -> Any:
        call = cpython.Call.layout().from_address(address)
        unit = self._runner.code(EVERYTHING).unit
        outcome = self._runner.conclude(unit, signature, call.context, call.arguments, call.status)
        return outcome.unwrap().value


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
    signatures = [it for it in code.unit.signatures if it.name == name]
    longest = max(signatures, key=lambda signature: len(signature.inputs), default=None)
    held = function.value, lambda address: longest and function.recover(longest, address)

    layout = cpython.Binding.layout()(count=-1, general_call=id(held[0]), recover=id(held[1]))
    if longest and code.addresses and _is_plain(longest):
        layout.entry = code.addresses[longest.symbol]
        layout.count = len(longest.inputs)
        layout.kinds[: layout.count] = [slots.kind_of(type) for type in longest.inputs]
        layout.result_kind = slots.kind_of(longest.outputs[0])
        layout.may_run_long = longest.may_run_long
        layout.true = id(True)
        for kind, type in ((INT, int), (FLOAT, float), (BOOL, bool)):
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


def _is_plain(signature: Signature) -> bool:
    return (
        not signature.writes
        and signature.grouped_result is None
        and len(signature.outputs) == 1
        and len(signature.inputs) <= cpython.MAX_ARGUMENTS
        and set(signature.inputs) <= {"i64", "f64", "i1"}
    )
