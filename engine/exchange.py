"""What the values of one call need as they cross: memory, and the program's helpers."""

import ctypes
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

from ..runtime.context import OK, TRAPPED, Context
from ..support.diagnostics import NewelError
from . import output
from .memory import Memory, Slots
from .units import Signature


class Helpers(NamedTuple):
    by_name: Mapping[str, tuple[Signature, Callable[..., int]]]
    printer: str
    places: Mapping[str, str] | None


class Exchange:
    """Helpers have a heap of their own, so the call itself can neither change nor free a map."""

    def __init__(self, memory: Memory, helpers: Helpers) -> None:
        self.memory = memory
        self.unchecked: list[tuple[Any, Slots]] = []
        """The fields of records that have come in, each after those that it holds."""
        self.lent: dict[tuple[int, int, str], Any] = {}
        """The arrays that the function may change, by their first and last address and item."""
        self.copied: dict[object, memoryview] = {}
        """The items of the lists that stand for such arrays."""
        self.at_exit: list[Callable[[], None]] = []
        """What carries the changes back, last first."""
        self._helpers = helpers
        self._context: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for write_back in reversed(self.at_exit):
            write_back()
        if self._context is not None:
            output.discard(self._context)

    def call(self, helper: str | None, arguments: Slots) -> Slots:
        """May raise `Trap`."""
        if helper is None:
            raise NewelError("the export names no helper to convert or print this value")
        if self._context is None:
            self._context = Context.layout()()
        memory, (signature, entry) = self.memory, self._helpers.by_name[helper]
        given, room = memory.arguments(signature.inputs, arguments), memory.room(signature.outputs)
        status = entry(ctypes.addressof(self._context), given, room)
        if status == TRAPPED:
            raise output.trap_of(self._context, self._helpers.printer, self._helpers.places)
        if status != OK:
            raise NewelError(f"the helper `{helper}` deopted")
        return memory.results(signature.outputs, room)
