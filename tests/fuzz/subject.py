"""Newel as the generator drives it. No other file of the package knows the engine."""

import ctypes
import operator
import os
import re
from collections import Counter
from functools import cache, partial
from itertools import cycle
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch

from xdsl.context import Context
from xdsl.passes import PassPipeline

from newel.dialects import check
from newel.dialects.attributes import callee_name, place_of
from newel.dialects.host import ExportOp
from newel.dialects.traits import integer_width
from newel.engine import compiler, pipelines, registry
from newel.engine.runner import Runner
from newel.engine.units import TIERS as TIERS
from newel.engine.units import Origin, Selection
from newel.interpreter.checks import Stopped
from newel.interpreter.machine import Interpreter
from newel.interpreter.scalars import UndefinedBehaviour
from newel.passes.parallel import RaiseLoopsPass
from newel.passes.prover.proofs import Prover
from newel.passes.verify import verify
from newel.runtime.trials import COUNTERS_SYMBOL
from newel.support.doors import Door

from .evaluator import shown
from .model import ENTRY
from .parallel_loops import on_threads, raising_all

_FLOAT = re.compile(r"-?(\d+(\.\d+)?e[-+]?\d+|\d+\.\d+|\bNaN\b|\bnan\b|\binf\b)")


_EXACT = {"arith.addi": operator.add, "arith.subi": operator.sub, "arith.muli": operator.mul}


class Ending(NamedTuple):
    """How a run ended, in a form that is the same for each stage and tier."""

    values: str | None
    output: str
    deopted: bool = False
    trap: str | None = None
    place: str = ""


def ending_of(outcome):
    value, deopted, output, trap = outcome
    if trap:
        return Ending(None, _respelled(output), deopted, _respelled(trap.message), trap.place)
    values = value if isinstance(value, tuple) else [value]
    return Ending(" ".join(map(shown, values)), _respelled(output), deopted)


def _respelled(text):
    """Each language has its own way to print a float, and that is tested elsewhere."""
    return _FLOAT.sub(lambda match: repr(float(match[0])), text)


def spec(step):
    return str(step.spec())


@cache
def _steps(language, tier):
    """The generator's loops are too small to be raised, so here `audit` raises them all."""
    steps = pipelines.passes_for({language: registry.language(language)}, tier)
    is_raising = [isinstance(it, RaiseLoopsPass) and tier == "audit" for it in steps]
    return [
        RaiseLoopsPass(eager=True) if its else it for it, its in zip(steps, is_raising, strict=True)
    ]


def meaning(language):
    """The passes that every tier starts with."""
    return [spec(it) for it in _steps(language, "interp")]


@cache
def optimisations():
    """Each different pass that some tier adds to those."""
    steps = [it for tier in ("dev", "release", "audit") for it in _steps("mlir", tier)]
    return [it for it in dict.fromkeys(map(spec, steps)) if it not in meaning("mlir")]


def fingerprint(module):
    return [
        (op, tuple(op.operands), tuple(op.successors), tuple(op.properties.values()))
        for op in module.walk()
    ]


class _StrictInterpreter(Interpreter):
    """Holds arithmetic to its `nsw` and `nuw`, which LLVM would only sometimes punish."""

    def _meaning(self, op):
        compute, promised = super()._meaning(op), op.properties.get("overflowFlags")
        if not promised or not promised.data or op.name not in _EXACT:
            return compute
        exact, flags = _EXACT[op.name], {it.value for it in promised.data}
        mask = (1 << integer_width(op.results[0].type)) - 1

        def kept(a, b):
            result = compute(a, b)
            if ("nsw" in flags and result != exact(a, b)) or (
                "nuw" in flags and result & mask != exact(a & mask, b & mask)
            ):
                raise UndefinedBehaviour(
                    f"`{op.name}` of {a} and {b} wraps, but has {sorted(flags)}"
                )
            return result

        return kept


class Interpretation:
    """Runs a module as it is now, up to a deopt at most."""

    def __init__(self, module, verifying):
        if verifying:
            verify(module)
        self._interpreter = _StrictInterpreter(module, self)
        (self._entry,) = [
            callee_name(op) for op in module.ops if isinstance(op, ExportOp) and not op.resume
        ]
        self.stops_in_fallbacks = 0

    def write(self, types, values):
        self._output += _text(types[0], values[0])

    def heap_limit(self):
        return 1 << 30

    def write_bytes(self, data, to_errors=False):
        text = data.decode()
        self._output += text

    def run(self, arguments):
        self._output = ""
        held = [-it if type(it) is bool else it for it in arguments]
        try:
            results = self._interpreter.call(self._entry, held)
        except Stopped as stop:
            self.stops_in_fallbacks += check.FALLBACK in stop.op.attributes
            place = str(place_of(stop.op))
            if stop.failure == check.DEOPT:
                return Ending(None, self._output, deopted=True, place=place)
            message, *pieces = stop.failure.data.pieces
            for value, held, piece in zip(stop.op.reported(), stop.reported, pieces, strict=False):
                message += _text(value.type, held) + piece
            return Ending(None, self._output, trap=_respelled(message), place=place)
        return Ending(" ".join(map(shown, results)), self._output)


def _text(type, value):
    return shown(bool(value) if integer_width(type) == 1 else value)


class _Runner(Runner):
    """Takes the code that follows a deopt from `twin`, so that tiers can share one."""

    twin = None

    def code(self, selection):
        return (
            self.twin.code(selection) if selection.resume and self.twin else super().code(selection)
        )


def invokers(runner, selection, names):
    """In `auto` every call starts cold, and goes over to recompiled code at a third pass."""
    with patch.dict(os.environ, NEWEL_HOT_AFTER="2"):
        unit, _, addresses = runner.code(selection)
    doors = [Door(*it) for it, *_ in unit.stretches if it]
    counters = [
        ctypes.c_int64.from_address(addresses[COUNTERS_SYMBOL] + 8 * it.counter) for it in doors
    ]

    def invoke(signature, arguments):
        for counter in counters:
            counter.value = 0
        return runner.invoke(selection, signature, arguments)

    return {name: partial(invoke, *runner.signatures(selection, name)) for name in names}


def invoker(runner):
    return invokers(runner, Selection(ENTRY), [ENTRY])[ENTRY]


class Subject:
    """One program. An origin that holds a module is never cached."""

    def __init__(self, text, language, twin_tier):
        origin = Origin(f"fuzz.{language}", language, text.encode())
        with compiler.compiling(origin):
            translation = compiler.translate(origin)
        assert ENTRY not in translation.refused, translation.refused[ENTRY]
        self._origin = origin._replace(module=translation.module)
        self._twin = Runner(self._origin, twin_tier)
        with compiler.compiling(origin):
            _, self.core = compiler.prepare(self._origin, Selection(ENTRY), "interp", False)
        self.proofs = Counter()
        """How many failures each stage of the prover has ruled out, in the watched compilation."""

    def after(self, passes):
        """A copy of the core after these passes, or `None` if they change nothing."""
        module = self.core.clone()
        before = fingerprint(module)
        with compiler.compiling():
            PassPipeline.parse_spec(registry.SHARED_PASSES, passes).apply(Context(), module)
        return module if fingerprint(module) != before else None

    def tier(self, tier, watch=None):
        """A function from arguments to their `Ending`.

        `watch` hears of the module before the tier's own passes, and after each with its name.
        """
        runner = _Runner(self._origin, tier)
        runner.twin = self._twin
        if watch:
            self._compile_watched(runner, watch)
        elif tier == "audit":
            with raising_all():
                runner.code(Selection(ENTRY))
        counts = cycle([1, 3])
        invoke = invoker(runner)

        def run(arguments):
            with on_threads(next(counts)):
                return ending_of(invoke(arguments))

        return run

    def _compile_watched(self, runner, watch):
        """Watching the real compilation spares a second run of the prover."""
        find_verdicts = Prover.verdicts

        def watcher(name):
            return SimpleNamespace(name="watch", apply=lambda context, module: watch(name, module))

        def verdicts(prover, name):
            found = find_verdicts(prover, name)
            for verdict in found.values():
                self.proofs.update(verdict.proved.values())
                self.proofs["invariants"] += bool(verdict.invariants)
            return found

        own = pipelines.optimisations(runner.tier, runner.origin)
        steps = [watcher(None), *(it for step in own for it in (step, watcher(spec(step))))]
        with (
            patch.object(
                pipelines, "optimisations", lambda tier, _: () if tier == "interp" else steps
            ),
            patch.object(Prover, "verdicts", verdicts),
        ):
            runner.code(Selection(ENTRY))


def checks_of(module):
    """The place of each check that can fail, with "kept" or "hoisted"."""
    found = {}
    for op in module.walk():
        is_check = isinstance(op, check.CheckOp) and not isinstance(op, check.DepthOp)
        if (
            is_check
            and check.GUARD not in op.attributes
            and any(it != check.WRAP for it in op.failures())
        ):
            place = place_of(op)
            is_hoisted = check.FALLBACK in op.attributes and found.get(place) != "kept"
            found[place] = "hoisted" if is_hoisted else "kept"
    return found
