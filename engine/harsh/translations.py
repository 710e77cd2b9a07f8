"""The files of a program, translated through the cache and on all cores."""

import gc
import os
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

from ...support.diagnostics import RefusedError
from .. import fingerprints
from ..cache import cached, digest, look_up
from ..units import Origin

T = TypeVar("T")

_WORTH_A_PROCESS = 20_000
"""Bytes of source that take longer to translate than a process takes to start."""

Arities = dict[str, list[int]]
Known = tuple[Arities, list[str]]
"""Arities and constructors, sorted, so that they can be part of a key."""


class Translated(NamedTuple):
    """Plain data. Of a Rust file, only what it declares and needs is known."""

    error: str = ""
    rust: str = ""
    origins: Sequence[tuple[int, int, int, int]] = ()
    declares: Known = ({}, [])
    asks: tuple[list[str], list[str]] = ([], [])
    """The names whose arities, and those whose being constructors, can change the result."""
    needs: Sequence[tuple[tuple[str, ...], str, str]] = ()
    """Each `mod` and included file: the inline modules around it, the module's name, the path."""
    has_main: bool = False


def on_all_cores(work: Callable[..., T], jobs: Sequence[tuple[Any, ...]], size: int) -> list[T]:
    """`work(*job)` for each job. `size` is the bytes of source that they hold in all."""
    workers = min(len(jobs), os.cpu_count() or 1, size // _WORTH_A_PROCESS)
    # The IR is full of cycles, and a crate makes much of it.
    gc.enable()
    if workers < 2:
        return [work(*job) for job in jobs]
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    # Here, so that each forked process need not import the compiler again.
    import_module(".jobs", __package__)
    with ProcessPoolExecutor(workers, get_context("fork")) as pool:
        return list(pool.map(work, *zip(*jobs, strict=True)))


class Translator:
    def __init__(self) -> None:
        self.fresh: set[str] = set()
        """The Harsh files that the cache did not have."""

    def alone(self, origins: Sequence[Origin]) -> list[Translated]:
        """Each file by its own facts, which are most often all that it uses."""
        return self._all([(origin, None) for origin in origins])

    def together(
        self, origins: Sequence[Origin], wanted: Iterable[Origin]
    ) -> dict[str, Translated]:
        """The wanted files, by the facts of all. Raises the first error of each."""
        first = dict(zip((it.name for it in origins), self.alone(origins), strict=True))
        project = _merged(it.declares for it in first.values())
        wanted = list(wanted)
        again = [
            (origin, known)
            for origin in wanted
            if (known := _asked(project, first[origin.name]))
            != _asked(first[origin.name].declares, first[origin.name])
        ]
        first.update(zip((it.name for it, _ in again), self._all(again), strict=True))
        if errors := [first[it.name].error for it in wanted if first[it.name].error]:
            raise RefusedError("\n".join(errors))
        return {it.name: first[it.name] for it in wanted}

    def _all(self, jobs: Sequence[tuple[Origin, Known | None]]) -> list[Translated]:
        found = [look_up(_key(*job)) for job in jobs]
        missing = [job for job, result in zip(jobs, found, strict=True) if result is None]
        self.fresh.update(origin.name for origin, _ in missing if origin.language == "hrs")
        made = iter(on_all_cores(_translate, missing, sum(len(it.data) for it, _ in missing)))
        return [Translated(*result or next(made)) for result in found]


def _key(origin: Origin, known: Known | None) -> object:
    return "harsh", fingerprints.of_newel(), origin.name, digest(origin.data), known


def _translate(origin: Origin, known: Known | None) -> tuple[Any, ...]:
    from .jobs import translate

    return cached(_key(origin, known), lambda: tuple(translate(origin, known)))


def _merged(parts: Iterable[Known]) -> Known:
    arities: dict[str, set[int]] = {}
    constructors: set[str] = set()
    for theirs, names in parts:
        constructors.update(names)
        for name, counts in theirs.items():
            arities.setdefault(name, set()).update(counts)
    return {name: sorted(counts) for name, counts in arities.items()}, sorted(constructors)


def _asked(known: Known, file: Translated) -> Known:
    (arities, constructors), (functions, names) = known, file.asks
    return {it: arities[it] for it in functions if it in arities}, sorted(
        {*names} & {*constructors}
    )
