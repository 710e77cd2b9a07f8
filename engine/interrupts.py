"""Lets Ctrl-C stop a program that Python has called. `runtime.interrupts` says how."""

import _signal  # pyright: ignore[reportMissingImports]
import ctypes
import mmap
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

from ..runtime import interrupts
from ..runtime.subset import symbol
from . import elf, jit

_POINTER, _WORD = ctypes.c_void_p, ctypes.c_int64


@cache
def _call_long() -> Callable[..., int]:
    set_up = jit.native(symbol(interrupts.set_up), None, _WORD, *[ctypes.py_object] * 3)
    # `signal.getsignal` is Python code, in which another signal's handler could raise.
    objects = _signal.getsignal, _signal.default_int_handler, KeyboardInterrupt
    set_up(threading.main_thread().ident, *objects)
    os.register_at_fork(after_in_child=lambda: set_up(threading.get_ident(), *objects))
    return ctypes.PYFUNCTYPE(_WORD, *[_POINTER] * 5)(jit.address_of(symbol(interrupts.call_long)))


class StoppableCode:
    """All the code that a call of one program can run."""

    def __init__(self) -> None:
        self._call = _call_long()
        self._spans = [interrupts.Span.layout()()]
        self._loaded: list[Any] = []
        self.address = ctypes.addressof(self._spans[0])

    def load(self, objects: Sequence[bytes], needs: Iterable[str], symbols: Iterable[str]) -> Any:
        """As `jit.load`."""
        anchors = [it for it in map(elf.anchor_of_code, objects) if it]
        addresses = jit.load(objects, needs, {*symbols, *(it.symbol for it in anchors)})
        self._loaded.append(addresses)
        for name, offset, size in anchors:
            # The linker gives each object's code whole pages.
            start = addresses[name] - offset
            span = interrupts.Span.layout()(0, start & -mmap.PAGESIZE, size + start % mmap.PAGESIZE)
            self._spans[-1].next = ctypes.addressof(span)
            self._spans.append(span)
        return addresses

    def entry(self, address: int) -> Callable[..., int]:
        return lambda *given: self._call(address, *given, self.address)
