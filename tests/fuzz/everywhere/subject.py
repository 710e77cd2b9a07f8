"""One file of programs in each mode. The modes share what Newel would work out alike for each."""

import gc
from collections import defaultdict
from contextlib import ExitStack, nullcontext
from random import Random
from unittest.mock import patch

from newel.dialects.attributes import callee_name
from newel.engine import backend, compiler, hot_code, interpreted, pipelines
from newel.engine.exports import export_name, exports_of, keep_exports, signatures_of
from newel.engine.runner import Runner
from newel.engine.targets import WASI
from newel.engine.units import Origin, Selection
from newel.engine.warming import Warmer
from newel.interpreter.machine import Interpreter
from newel.passes.analysis.calls import CallGraph
from newel.passes.analysis.cfg import ops_within

from ..parallel_loops import raising_all
from ..subject import invokers
from . import wasm

ALL, RESUMING = Selection(None), Selection(None, resume=True)
_WASM_STEPS = pipelines.optimisations(
    "release", Origin("", "", b"", cpu="baseline", triple=WASI.triple)
)


class _Runner(Runner):
    """All that follows a deopt is one unit, where Newel has one for each function."""

    def code(self, selection):
        code = super().code(selection._replace(name=None))
        if selection.name is None:
            return code
        own = [it for it in code.unit.signatures if it.name == selection.name]
        return code._replace(unit=code.unit._replace(signatures=own))


class Subject:
    """Use it in a `with`."""

    def __init__(self, text, language, entries, eager_tier):
        """In `eager_tier`, even loops too small to gain go to lanes and threads."""
        origin = Origin(f"fuzz.{language}", language, text.encode())
        with compiler.compiling(origin):
            translation = compiler.translate(origin)
            keep_exports(translation.module, lambda it: export_name(it) in entries)
        assert not translation.refused.keys() & entries, translation.refused
        self._origin = origin._replace(module=translation.module)
        self._entries, self._eager_tier = entries, eager_tier
        self._resumes = False
        self._cores, self._optimised, self._interpreters = {}, [], {}
        self.parallel = set()
        """The entries that reach a parallel loop in `release`."""
        self.recompiled = set()
        """Those that go through a door in `auto`."""

    def __enter__(self):
        self._patches = ExitStack()
        # Nearly all that is made lives until the end.
        gc.disable()
        self._patches.callback(gc.enable)
        for user in (backend, hot_code, interpreted):
            self._patches.enter_context(patch.object(user, "prepare", self._prepare))
        self._patches.enter_context(patch.object(interpreted, "Interpreter", self._interpreter))
        # Each program alone is far too small to be compiled in pieces.
        self._patches.enter_context(patch.object(backend, "is_worth_cutting", lambda *_: False))
        return self

    def __exit__(self, *_):
        self._patches.close()

    def _prepare(self, origin, selection, tier, verifying):
        """Every tier starts with the passes of `interp`."""
        if selection not in self._cores:
            self._cores[selection] = compiler.prepare(self._origin, selection, "interp", False)
        unit, module = self._cores[selection]
        return unit, module.clone()

    def _interpreter(self, module, leaves):
        """A new one for each call would translate the functions each time."""
        if module not in self._interpreters:
            self._interpreters[module] = Interpreter(module, leaves), leaves
        interpreter, first = self._interpreters[module]
        vars(first).update(vars(leaves))
        return interpreter

    def resume_only(self, entries):
        """The form that follows a deopt is several times as large, and only these need it."""
        self._resumes = bool(entries)
        if entries:
            unit, module = self._cores[RESUMING]
            keep_exports(module, lambda it: export_name(it) in entries)
            self._cores[RESUMING] = unit._replace(signatures=signatures_of(module)), module

    def _raising(self, tier):
        return raising_all() if tier == self._eager_tier else nullcontext()

    def tier(self, tier):
        """A function from an entry and its arguments to their `Outcome`. No door is open yet."""
        self._runner = runner = _Runner(self._origin, tier)
        optimise = self._optimise if tier == "release" else compiler.run_passes
        with (
            self._raising(tier),
            patch.object(backend, "run_passes", optimise),
            patch.object(Warmer, "_open"),
        ):
            invoke = invokers(runner, ALL, self._entries)
            if self._resumes:
                invokers(runner, RESUMING, ())
        return lambda entry, arguments: invoke[entry](arguments)

    def cold(self, run, calls):
        """Each call's `Outcome` in `auto`'s first code. Notes the doors that would have opened."""
        self._hot = {it: defaultdict(set) for it in self._runner._warmers if hasattr(it, "_closed")}
        for entry, arguments in calls:
            outcome = run(entry, arguments)
            for warmer, doors in self._hot.items():
                for door in warmer._closed.values():
                    if warmer._counters[door.counter] > warmer.after:
                        doors[entry].add(door)
                    warmer._counters[door.counter] = 0
            yield outcome

    def open_doors(self):
        """One of those for each entry."""
        with self._raising("auto"):
            for warmer, doors in self._hot.items():
                chosen = {Random(entry).choice(sorted(it)) for entry, it in doors.items()}
                self.recompiled |= doors.keys()
                if chosen:
                    warmer._open(sorted(chosen))

    def _optimise(self, module, steps, verifying):
        """Keeps a copy from where the passes for WebAssembly part from these."""
        shared = next(
            at for at, it in enumerate((*_WASM_STEPS, None)) if (it,) != steps[at : at + 1]
        )
        compiler.run_passes(module, steps[:shared], verifying)
        self._optimised.append((module.clone(), _WASM_STEPS[shared:]))
        compiler.run_passes(module, steps[shared:], verifying)
        self.parallel |= _parallel_entries(module)

    def as_wasm(self, calls):
        """The `Outcome` of each call, in turn."""
        if not self._optimised:
            self.tier("release")
        with compiler.compiling(self._origin):
            for module, steps in self._optimised:
                compiler.run_passes(module, steps, False)
            built = wasm.build([module for module, _ in self._optimised], calls)
        return wasm.run(*built)


def _parallel_entries(module):
    graph = CallGraph(module)
    holders = {
        name
        for name, function in graph.functions.items()
        if any(op.name.startswith("par.") for op in ops_within(function))
    }
    reaching = graph.with_callers(holders)
    return {export_name(it) for it in exports_of(module) if callee_name(it) in reaching}
