"""The `auto` tier at run time: a thread watches the counters, and opens the doors that are hot.

A run that finds all of its code in the cache imports no part of the compiler.
"""

import atexit
import ctypes
import marshal
import os
import threading
import weakref
from collections.abc import Callable, Sequence
from functools import cached_property
from time import perf_counter
from typing import TYPE_CHECKING, Any

from ..runtime.trials import COUNTERS_SYMBOL
from ..support.diagnostics import NewelError, UsageError
from ..support.doors import Door, Stretch, best_door
from .cache import cached, digest
from .importing import importing_compiler
from .machine_code import LOCK
from .stages import Stopwatch, listener, listening, stage
from .units import Origin, Selection, Unit

if TYPE_CHECKING:
    from .hot_code import HotCompiler

_HOT = 100_000
"""Passes of a door."""
_LOOK = 0.01
_IDLE_LOOK = 0.25
"""Seconds between looks at counters that have stood still for long."""
_TURN = 0.02
"""Seconds after which a recompilation lets other threads compile or load."""

_ending = threading.Event()
_busy = threading.Lock()
"""Held through each recompilation, so that neither an exit nor a fork comes in the middle."""
os.register_at_fork(
    before=_busy.acquire, after_in_parent=_busy.release, after_in_child=_busy.release
)


@atexit.register
def _wait_for_recompilation() -> None:
    """LLVM must not be in use when its globals are destroyed."""
    _ending.set()
    with _busy:
        pass


class _Abandoned(BaseException):
    pass


class _Background(Stopwatch):
    """Between stages it gives up if the process is ending, and else lets other threads in."""

    def __init__(self) -> None:
        super().__init__()
        self._turn_began = perf_counter()

    def enter(self, name: str) -> None:
        if _ending.is_set():
            raise _Abandoned
        if perf_counter() - self._turn_began > _TURN:
            with (turn := threading.Condition(LOCK)):
                turn.wait(0.001)
            self._turn_began = perf_counter()
        super().enter(name)


def _fixed_threshold() -> int:
    """With one, all is recompiled ahead of the run, so each door opens at a known pass."""
    given = os.environ.get("NEWEL_HOT_AFTER", "")
    if given and not (given.isascii() and given.isdigit() and len(given) < 19 and int(given)):
        raise UsageError(f"NEWEL_HOT_AFTER must be a positive number of passes, not {given!r}")
    return int(given or 0)


class Warmer:
    """One unit. The thread ends when this is dropped, so it must be held while the code can run."""

    def __init__(self, origin: Origin, selection: Selection, verifying: bool) -> None:
        self.after = _fixed_threshold()
        self._request = origin, selection, verifying
        self._remarks = watch.remarks if (watch := listener()) else []
        self._loaded: list[Any] = []

    @cached_property
    def _compiler(self) -> "HotCompiler":
        with importing_compiler():
            from .hot_code import HotCompiler

        return HotCompiler(*self._request)

    def first_unit(self) -> Unit:
        return self._compiler.first_unit(self.after)

    def start(self, unit: Unit, addresses: Any, key: object, load: Callable[..., Any]) -> None:
        """`key` is the unit's in the cache, if it has one. `load` is as `jit.load`."""
        self._load = load
        # The unit's code changes with whatever else it was made from, such as a plug-in.
        self._key = key and (key, digest(marshal.dumps(unit.as_data(), 2)))
        self._unit = unit
        self._stretches = [Stretch(it and Door(*it), *rest) for it, *rest in unit.stretches]
        self._closed = {at: it.door for at, it in enumerate(self._stretches) if it.door}
        self._loaded.append(addresses)
        self._counters = ctypes.cast(addresses[COUNTERS_SYMBOL], ctypes.POINTER(ctypes.c_int64))
        self._seen = self._counts()
        self._started = perf_counter()
        if self.after:
            self._open(list(self._closed.values()))
        else:
            arguments = [weakref.ref(self)]
            threading.Thread(target=_watch, args=arguments, name="newel auto", daemon=True).start()

    def _counts(self) -> dict[int, int]:
        return {number: self._counters[door.counter] for number, door in self._closed.items()}

    def look(self) -> bool:
        """Recompile one thing, if any is hot and still running. Gives whether anything runs."""
        before, self._seen = self._seen, self._counts()
        recent = {it: now - before[it] for it, now in self._seen.items() if now != before[it]}
        if hot := [it for it in recent if before[it] >= _HOT]:
            hottest = max(hot, key=recent.__getitem__)
            self._recompile(self._closed.pop(best_door(self._stretches, hottest, recent)))
            self._seen = self._counts()
        return bool(recent)

    def _recompile(self, door: Door) -> None:
        began = perf_counter() - self._started
        with _busy, listening(watch := _Background()):
            try:
                with stage("cache and loading"):
                    is_open = self._open([door])
                verb = "reused" if watch.reused["hot code"] else "recompiled"
                ending = f"{verb} at {perf_counter() - self._started:.2f} s"
                ending = ending if is_open else "left as it was: it would need too much stack"
            except NewelError as error:
                ending = f"left as it was: {error}"
        self._remarks.append(f"{door} was hot at {began:.2f} s of the run, and {ending}")

    def _open(self, doors: Sequence[Door]) -> bool:
        def make() -> tuple[bytes, list[str], dict[int, str]]:
            return self._compiler.behind(self._unit, doors)

        key = self._key, [door.counter for door in doors]
        code, needs, symbols = cached(key, make, kind="hot code") if self._key else make()
        if symbols:
            with listening(None):
                self._loaded.append(addresses := self._load([code], needs, symbols.values()))
            for counter, symbol in symbols.items():
                self._counters[counter] = addresses[symbol]
        return bool(symbols)


def _watch(held: "weakref.ref[Warmer]") -> None:
    pause = _LOOK
    try:
        while not _ending.wait(pause) and (warmer := held()):
            pause = _LOOK if warmer.look() else min(pause * 1.1, _IDLE_LOOK)
            del warmer
    except _Abandoned:
        pass
