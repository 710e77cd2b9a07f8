"""Calls into a program in one tier, and sees each call through to its value or its trap."""

import ctypes
import os
import signal
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from ..runtime.context import DEOPTED, OK, Context
from ..runtime.trials import COUNTERS_SYMBOL
from ..support.diagnostics import NewelError, RefusedError, Trap, UsageError
from ..support.shapes import are_buffers, leaves_of
from . import fingerprints, jit, machine_code, output, slots
from .cache import cached, digest
from .claims import fingerprints_of_additions
from .importing import importing_compiler
from .stages import stage
from .units import Origin, Selection, Signature, Tier, Unit

if TYPE_CHECKING:
    from .boundary import Boundary
    from .interrupts import StoppableCode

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

    def differences(self, interpreted: "Outcome") -> str:
        """A line for each part in which a native run differs from the interpreter's."""
        # By their text, so that NaN equals NaN and 0.0 differs from -0.0.
        return "".join(
            f"\n  {part}: {got!r:.300} natively, but {expected!r:.300} in the interpreter"
            for part, got, expected in zip(self._fields, self, interpreted, strict=True)
            if repr(got) != repr(expected)
        )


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
        jit.load_c_libraries(origin.libraries)
        # Code for a GPU is made of the whole program at once.
        self.tier: Tier = "release" if (tier, origin.device) == ("auto", "cuda") else tier
        self.words: Sequence[bytes] = ()
        """The program's own arguments."""
        self._verifying = verifying
        self._code: dict[Selection, Code] = {}
        self._warmers: list[object] = []
        self._boundaries: dict[Selection, Boundary] = {}

    @cached_property
    def stoppable(self) -> "StoppableCode":
        from .interrupts import StoppableCode

        return StoppableCode()

    def code(self, selection: Selection) -> Code:
        # A call of code that is loaded must not wait while another thread compiles.
        if selection not in self._code:
            with machine_code.LOCK:
                if selection not in self._code:
                    self._code[selection] = self._load(selection)
        return self._code[selection]

    @stage("cache and loading")
    def _load(self, selection: Selection) -> Code:
        request = self.origin, selection, self.tier, self._verifying
        if self.tier == "interp":
            with importing_compiler():
                from .interpreted import interpret

            return Code(*interpret(*request))

        warmer = None
        if self.tier == "auto":
            from .warming import Warmer

            self._warmers.append(warmer := Warmer(self.origin, selection, self._verifying))

        def make() -> tuple[Any, ...]:
            if warmer:
                return warmer.first_unit().as_data()
            with importing_compiler():
                from .backend import compile_unit

            return compile_unit(*request).as_data()

        name, language, data, module, *options = self.origin
        if module is None:
            compiler = fingerprints.of_newel(), machine_code.describe("native")
            compiler += (fingerprints_of_additions(),)
            # Where a file lies can decide what it means, such as whether it is part of a project.
            home = os.path.exists(name) and os.path.abspath(name)
            key = name, home, language, digest(data), options, request[1:], compiler
            key += (warmer.after,) if warmer else ()
            unit = Unit.from_data(cached(key, make, _is_current, "programs"))
        else:
            key, unit = None, Unit.from_data(make())
        symbols = [signature.symbol for signature in unit.signatures]
        counters = [COUNTERS_SYMBOL] if unit.sites or unit.stretches else []
        objects = unit.code, *unit.pieces
        load, enter = jit.load, _ENTRY
        # Where Ctrl-C ends the process, as it does a command, there is no call to stop.
        if signal.getsignal(signal.SIGINT) != signal.SIG_DFL:
            load, enter = self.stoppable.load, self.stoppable.entry
        addresses = load(objects, unit.needs, symbols + counters) if symbols else {}
        if warmer and unit.stretches:
            warmer.start(unit, addresses, key, load)
        return Code(unit, {it: enter(addresses[it]) for it in symbols}, addresses)

    def signatures(self, selection: Selection, name: str) -> list[Signature]:
        """The exports of this name. Only the entry point, whose name is empty, may have none."""
        unit = self.code(selection).unit
        if name in unit.refused:
            raise RefusedError(unit.refused[name])
        found = [it for it in unit.signatures if it.name == name and not it.is_helper]
        if name and not found:
            raise unknown_function(self.origin, name, unit.functions)
        return found

    def invoke(
        self,
        selection: Selection,
        signature: Signature,
        arguments: Sequence[Any],
        descriptor: int | None = None,
        show_result: bool = False,
    ) -> Outcome:
        """Call with Python's values.

        Output goes to `descriptor` as it is written, or without one into the outcome.
        """
        if signature.grouped_result is None:
            given = (_WORD * len(arguments))(*slots.scalars_from_python(signature, arguments))
            return self._enter(selection, signature, given, descriptor, show_result)
        boundary = self._boundary(selection)
        with boundary.exchange() as exchange:
            try:
                given = boundary.arguments(exchange, signature, arguments)
            except Trap as trap:
                return Outcome(None, False, trap=trap)
            return self._enter(selection, signature, given, descriptor, show_result)

    def _enter(
        self,
        selection: Selection,
        signature: Signature,
        given: Any,
        descriptor: int | None,
        show_result: bool,
    ) -> Outcome:
        context, results = Context.layout()(), self._room(selection, signature)
        if self.words:
            words = ctypes.create_string_buffer(b"\0".join(self.words))
            context.words, context.words_size = ctypes.addressof(words), len(words)
        if descriptor is not None:
            output.attach(context.output, descriptor)
        entry = self.code(selection).entries[signature.symbol]
        try:
            status = entry(ctypes.addressof(context), given, results)
            return self.conclude(selection, signature, context, given, status, results, show_result)
        except BaseException:
            output.discard(context)
            raise

    def _room(self, selection: Selection, signature: Signature) -> Any:
        if signature.grouped_result is None:
            return (_WORD * len(signature.outputs))()
        return self._boundary(selection).room(signature)

    def conclude(
        self,
        selection: Selection,
        signature: Signature,
        context: Any,
        arguments: Any,
        status: int,
        results: Any,
        show_result: bool = False,
    ) -> Outcome:
        """Take a call on from the status that its entry gave."""
        deopted, value, trap = status == DEOPTED, None, None
        try:
            if deopted:
                selection = selection._replace(name=signature.name, resume=True)
                signature, status, results = self._resume(selection, signature, context, arguments)
            if status != OK:
                unit = self.code(selection).unit
                raise output.trap_of(context, unit.printer, unit.places)
            value = self._value(selection, signature, results, context, show_result)
        except Trap as failure:
            trap = failure.with_traceback(None)
        finally:
            output.free_heap(context.heap)
            text = output.close(context.output)
        return Outcome(value, deopted, text, trap)

    def _value(
        self, selection: Selection, signature: Signature, results: Any, context: Any, show: bool
    ) -> Any:
        """A result that only the program can print is not read as well."""
        shape = signature.grouped_result
        if shape == () and are_buffers(signature.shapes):
            return None
        if show and isinstance(shape, str) and signature.shapes.get(shape, {}).get("kind") == "any":
            value = self._boundary(selection).value(signature, results)
            if isinstance(value, str):
                return output.write_text(context.output, f"{value}\n")
            return output.write_line(
                context.output, self.code(selection).unit.printer, [results[:2]]
            )
        if show and shape and signature.shapes.keys() & leaves_of([shape]):
            text = self._boundary(selection).text(signature, results)
            return output.write_bytes(context.output, text + b"\n")
        if show or shape is None:
            kinds = results[:1] if signature.tagged else map(slots.kind_of, signature.outputs)
            tagged = list(zip(kinds, results[signature.tagged :], strict=False))
            if show:
                output.write_line(context.output, self.code(selection).unit.printer, tagged, shape)
            if shape is None:
                values = tuple(slots.from_bits(kind, bits) for kind, bits in tagged)
                return values[0] if len(values) == 1 else values or None
        return self._boundary(selection).value(signature, results)

    def _boundary(self, selection: Selection) -> "Boundary":
        if selection not in self._boundaries:
            # A run over scalars alone does not wait for this import.
            from .boundary import Boundary

            unit, entries, _ = self.code(selection)
            self._boundaries[selection] = Boundary(unit, entries, self.tier)
        return self._boundaries[selection]

    def _resume(
        self, selection: Selection, failed: Signature, context: Any, arguments: Any
    ) -> tuple[Signature, int, Any]:
        code = self.code(selection)
        for twin in code.unit.signatures:
            if twin.inputs == failed.inputs and not twin.is_helper:
                output.rewind(context.output)
                output.free_heap(context.heap)
                results = self._room(selection, twin)
                status = code.entries[twin.symbol](ctypes.addressof(context), arguments, results)
                if status != DEOPTED:
                    return twin, status, results
        raise NewelError("the program deopted, and has no `resume` export to go on in")


def unknown_function(origin: Origin, name: str, known: Sequence[str]) -> UsageError:
    from difflib import get_close_matches

    offered = ", ".join(f"`{it}`" for it in get_close_matches(name, known, n=8, cutoff=0))
    hint = f"; it has {offered}{' and more' if len(known) > 8 else ''}" if known else ""
    return UsageError(f"{origin.name} has no function `{name}`{hint}")


def _is_current(data: tuple[Any, ...]) -> bool:
    unit = Unit.from_data(data)
    return all(fingerprints.of_plugin(name) == then for name, then in unit.plugins.items()) and all(
        fingerprints.of_file(path) == then for path, then in unit.inputs.items()
    )
