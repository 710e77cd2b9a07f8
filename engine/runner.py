"""Calls into a program in one tier, and sees each call through to its value or its trap."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from ..runtime import buffer, traps
from ..runtime.context import DEOPTED, OK, Context
from ..runtime.subset import symbol
from ..support.diagnostics import NewelError, RefusedError, Trap, UsageError
from . import fingerprints, jit, machine_code, slots
from .cache import cached, digest
from .units import Origin, Selection, Signature, Tier, Unit

_POINTER, _WORD = ctypes.c_void_p, ctypes.c_int64
_ENTRY = ctypes.CFUNCTYPE(_WORD, _POINTER, _POINTER, _POINTER)


class Outcome(NamedTuple):
    """How a call ended."""

    value: Any
    """The result, or a tuple of several. For an entry point, the exit status."""
    deopted: bool
    """Whether the fast code gave up, so that the value comes from running the call again."""
    output: str = ""
    trap: Trap | None = None

    def unwrap(self) -> "Outcome":
        if self.trap:
            raise self.trap
        return self


class Code(NamedTuple):
    """A unit that is ready to run."""

    unit: Unit
    entries: dict[str, Callable[..., int]]
    """By symbol. Each takes the address of a context, and the argument and result slots."""
    addresses: Any = None
    """By symbol, if the code is native. It stays loaded while this is held."""


class Runner:
    def __init__(self, origin: Origin, tier: Tier, verifying: bool = False) -> None:
        """With `verifying`, the IR is verified between passes."""
        self.origin = origin
        self.tier: Tier = tier
        self._verifying = verifying
        self._code: dict[Selection, Code] = {}

    def code(self, selection: Selection) -> Code:
        with jit.LOCK:
            if selection not in self._code:
                self._code[selection] = self._load(selection)
            return self._code[selection]

    def _load(self, selection: Selection) -> Code:
        request = self.origin, selection, self.tier, self._verifying
        if self.tier == "interp":
            from .interpreted import interpret

            return Code(*interpret(*request))

        def make() -> tuple[Any, ...]:
            from .compiler import compile_unit

            return compile_unit(*request).as_data()

        name, language, data, module = self.origin
        if module is None:
            compiler = fingerprints.of_newel(), machine_code.describe("native")
            key = name, language, digest(data), request[1:], compiler
            unit = Unit.from_data(cached(key, make, _has_current_plugins))
        else:
            unit = Unit.from_data(make())
        symbols = [signature.symbol for signature in unit.signatures]
        addresses = jit.load(unit.code, unit.needs, symbols) if symbols else {}
        return Code(unit, {it: _ENTRY(addresses[it]) for it in symbols}, addresses)

    def signatures(self, selection: Selection, name: str) -> list[Signature]:
        """The exports of this name. Only the entry point, whose name is empty, may have none."""
        unit = self.code(selection).unit
        if name in unit.refused:
            raise RefusedError(unit.refused[name])
        found = [signature for signature in unit.signatures if signature.name == name]
        if name and not found:
            raise unknown_function(self.origin, name, unit.functions)
        return found

    def invoke(
        self,
        selection: Selection,
        signature: Signature,
        arguments: Sequence[int],
        descriptor: int | None = None,
        show_result: bool = False,
    ) -> Outcome:
        """Output goes to `descriptor` as it is written, or without one into the outcome."""
        context = Context.layout()()
        if descriptor is not None:
            _call(buffer.attach, ctypes.addressof(context.output), descriptor)
        code, given = self.code(selection), (_WORD * len(arguments))(*arguments)
        results = (_WORD * len(signature.outputs))()
        status = code.entries[signature.symbol](ctypes.addressof(context), given, results)
        return self.conclude(code.unit, signature, context, given, status, results, show_result)

    def conclude(
        self,
        unit: Unit,
        signature: Signature,
        context: Any,
        arguments: Any,
        status: int,
        results: Any = (),
        show_result: bool = False,
    ) -> Outcome:
        """Take a call on from the status that its entry gave."""
        deopted = status == DEOPTED
        with _closing(context.output) as output:
            if deopted:
                signature, status, results = self._resume(signature, context, arguments)
            kinds = results[:1] if signature.tagged else map(slots.kind_of, signature.outputs)
            tagged = list(zip(kinds, results[signature.tagged :], strict=False))
            if status == OK and show_result:
                _show(tagged, ctypes.addressof(context.output), unit.printer)
        if status != OK:
            return Outcome(None, deopted, output[0], _trap(context, unit.printer))
        values = tuple(slots.from_bits(kind, bits) for kind, bits in tagged)
        return Outcome(values[0] if len(values) == 1 else values or None, deopted, output[0])

    def _resume(
        self, failed: Signature, context: Any, arguments: Any
    ) -> tuple[Signature, int, Any]:
        code = self.code(Selection(failed.name, resume=True))
        for twin in code.unit.signatures:
            if twin.inputs == failed.inputs:
                if context.output.written:
                    _call(buffer.rewind, ctypes.addressof(context.output))
                results = (_WORD * len(twin.outputs))()
                status = code.entries[twin.symbol](ctypes.addressof(context), arguments, results)
                if status != DEOPTED:
                    return twin, status, results
        raise NewelError("the program deopted, and has no `resume` export to go on in")


def unknown_function(origin: Origin, name: str, known: Sequence[str]) -> UsageError:
    from difflib import get_close_matches

    offered = ", ".join(f"`{it}`" for it in get_close_matches(name, known, n=8, cutoff=0))
    hint = f"; it has {offered}{' and more' if len(known) > 8 else ''}" if known else ""
    return UsageError(f"{origin.name} has no function `{name}`{hint}")


def _has_current_plugins(data: tuple[Any, ...]) -> bool:
    plugins = Unit.from_data(data).plugins
    return all(fingerprints.of_plugin(name) == then for name, then in plugins.items())


def _call(function: Callable[..., Any] | str, *words: Any) -> int:
    """Call a library function whose arguments are all ints and pointers."""
    name = function if isinstance(function, str) else symbol(function)
    types = [_WORD if isinstance(word, int) else _POINTER for word in words]
    return jit.native(name, _WORD, *types)(*words)


def write_text(address: int, text: str) -> None:
    data = text.encode()
    _call(buffer.write, address, data, len(data))


def write_value(address: int, printer: str, kind: int, bits: int) -> None:
    _call(printer, address, kind, bits)


def _show(values: Sequence[tuple[int, int]], address: int, printer: str) -> None:
    for index, (kind, bits) in enumerate(values, 1):
        write_value(address, printer, kind, bits)
        write_text(address, "\n" if index == len(values) else " ")


@contextmanager
def _closing(held: Any) -> Iterator[list[str]]:
    """Close a buffer afterwards, and put what it has kept in the list that this gives."""
    text = [""]
    try:
        yield text
    finally:
        if held.size and not held.descriptor:
            text[0] = ctypes.string_at(held.start, held.size).decode(errors="replace")
        if held.start:
            _call(buffer.close, ctypes.addressof(held))
    if held.lost:
        raise NewelError("cannot write the program's output")


def _trap(context: Any, printer: str) -> Trap:
    def text(writer: Callable[..., None], *extra: int) -> str:
        room = buffer.Buffer.layout()()
        with _closing(room) as written:
            _call(writer, ctypes.addressof(room), ctypes.addressof(context), *extra)
        return written[0]

    message = text(traps.write_message, jit.address_of(printer))
    return Trap(
        message, text(traps.write_place), _call(traps.exit_status, ctypes.addressof(context))
    )
