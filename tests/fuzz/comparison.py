"""Runs one case in every way, and finds the first that differs."""

import traceback
from collections import Counter
from typing import NamedTuple

from . import subject
from .evaluator import evaluate, shown

_INPUTS_PER_STEP = 6
"""Between passes. Each step takes the next few, and the pipeline's end takes all."""
_INPUTS_IN_INTERP_TIER = 2
"""That tier is the same interpreter again, but slower to start."""
_PASSES_ALONE = 2
_TWIN_TIERS = ("release", "audit", *["dev"] * 9)


class Stage(NamedTuple):
    """A tier, after the passes that are applied first."""

    tier: str = "interp"
    passes: tuple = ()

    def __str__(self):
        if not self.passes:
            return f"the {self.tier} tier"
        before = len(self.passes) - 1
        return self.passes[-1] + (f", step {before + 1} of the pipeline" if before else " alone")


class Difference(NamedTuple):
    stage: Stage
    detail: str
    arguments: tuple | None = None
    """Without them, Newel has raised an exception or its process has died."""
    error: str = ""
    """The kind of that exception or death."""


class _Differs(Exception):
    pass


def compare(case, thorough=False):
    """The first difference, if any, and counts of what happened.

    To be `thorough` is to try every pass alone, and every input at every step.
    """
    comparison = _Comparison(case, thorough)
    try:
        comparison.run()
    except _Differs as differs:
        return differs.args[0], comparison.counts
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        detail = "".join(traceback.format_exception(error, limit=-4))
        kind = f"{type(error).__name__} in {frame.name}"
        return Difference(comparison.stage, detail, comparison.arguments, kind), comparison.counts
    return None, comparison.counts


def _line(place):
    return int(place.split(":")[1]) if place else None


class _Comparison:
    def __init__(self, case, thorough):
        self.case = case
        self.thorough = thorough
        self.text, self.lines = case.rendered()
        self.expected = [evaluate(case.program, it) for it in case.inputs]
        self.everything = range(len(case.inputs))
        self.counts = Counter(programs=1, runs=len(case.inputs))
        self.stage, self.arguments = Stage(), None
        self.taken = 0

    def run(self):
        seed, language = self.case.seed, self.case.program.language
        twin_tier = _TWIN_TIERS[seed % len(_TWIN_TIERS)] if language == "harn" else "dev"
        self.subject = subject.Subject(self.text, language, twin_tier)
        self.interpret_first()
        self.tier("interp", self.some(_INPUTS_IN_INTERP_TIER))
        self.tier("dev", self.everything)
        self.passes_alone()
        self.release()
        self.tier("audit", self.everything)

    def some(self, count):
        if self.thorough:
            return self.everything
        self.taken += count
        return {it % len(self.everything) for it in range(self.taken - count, self.taken)}

    def endings(self, run, indices):
        for index in indices:
            self.arguments = self.case.inputs[index]
            yield index, run(self.arguments)
        self.arguments = None

    def require(self, got, wanted):
        if got != wanted:
            raise _Differs(Difference(self.stage, f"wanted {wanted}\ngot    {got}", self.arguments))

    def require_expected(self, index, ending):
        """The evaluator knows a trap's line, and a part of its message."""
        values, output, deopted_at, trapped_at, message = self.expected[index]
        got = ending._replace(place=_line(ending.place))
        if message and message in (ending.trap or ""):
            message = ending.trap
        values = values and " ".join(map(shown, values))
        line = trapped_at and self.lines[trapped_at]
        self.require(got, subject.Ending(values, output, bool(deopted_at), message, line))

    def interpret_first(self):
        """What the interpreter makes of the unoptimised core is the reference for the passes."""
        run = subject.Interpretation(self.subject.core).run
        self.reference = []
        for index, ending in self.endings(run, self.everything):
            self.reference.append(ending)
            expected = self.expected[index]
            if expected.deopted_at:
                line = self.lines[expected.deopted_at]
                wanted = subject.Ending(None, expected.output, deopted=True, place=line)
                self.require(ending._replace(place=_line(ending.place)), wanted)
            else:
                self.require_expected(index, ending)
            self.counts[
                "deopted" if ending.deopted else "trapped" if ending.trap else "finished"
            ] += 1

    def interpret(self, module, indices):
        interpretation = subject.Interpretation(module)
        for index, ending in self.endings(interpretation.run, indices):
            self.require(ending, self.reference[index])
        return interpretation

    def tier(self, tier, indices, watch=None):
        self.stage = Stage(tier)
        run = self.subject.tier(tier, watch)
        self.stage = Stage(tier)
        for index, ending in self.endings(run, indices):
            self.require_expected(index, ending)
            if not ending.deopted:
                self.require(ending, self.reference[index])

    def passes_alone(self):
        names = subject.optimisations()
        first = self.case.seed * _PASSES_ALONE
        chosen = [names[it % len(names)] for it in range(first, first + _PASSES_ALONE)]
        for name in names if self.thorough else chosen:
            self.stage = Stage(passes=(name,))
            if module := self.subject.after(name):
                self.counts["alone", name.partition("{")[0]] += 1
                self.interpret(module, self.some(2 * _INPUTS_PER_STEP))

    def release(self):
        steps, fired, before = [], set(), None
        checks, left = subject.checks_of(self.subject.core), {}

        def watch(name, module):
            nonlocal before, left
            now = subject.fingerprint(module)
            steps.extend([name] if name else [])
            self.stage = Stage(passes=tuple(steps))
            if name and now != before:
                fired.add(name.partition("{")[0])
                # What the prover and the hoister do shows only on a few inputs.
                is_proof = "-checks" in name
                ran = self.interpret(
                    module, self.everything if is_proof else self.some(_INPUTS_PER_STEP)
                )
                if name.startswith("hoist-checks"):
                    self.counts["stops in fallbacks"] += ran.stops_in_fallbacks
                left = subject.checks_of(module)
            elif not name:
                left = checks
            before, self.stage = now, Stage("release")

        self.tier("release", self.everything, watch)
        self.counts.update(("fired", name) for name in fired)
        self.counts.update({("proved", name): it for name, it in self.subject.proofs.items()})
        self.counts.update(left.get(place, "erased") for place in checks)
