"""Runs one case in every way, and finds the first that differs."""

import traceback
from collections import Counter
from typing import NamedTuple

from . import subject
from .evaluator import evaluate, shown

EFFORTS = ("rotating", "tiers", "everything")

_PERIODS = {"audit": 2, "dev": 4, "auto": 7, "interp": 8, "verifier": 8, "alone": 2}
"""In a rotation, one program in this many gets the stage. Every one gets `release`."""
_INPUTS_PER_STEP = 6
"""Each step of the pipeline takes the next few."""
_INPUTS_IN_INTERP_TIER = 3
"""That tier is the same interpreter again, but slower to start."""
_TWIN_TIERS = ("release", "audit", *["dev"] * 17)


class Stage(NamedTuple):
    """A tier, after the passes that are applied first."""

    tier: str = "interp"
    passes: tuple = ()

    def __str__(self):
        if not self.passes:
            return f"the {self.tier} tier" if self.tier else "some stage"
        before = len(self.passes) - 1
        return self.passes[-1] + (f", step {before + 1} of the pipeline" if before else " alone")


class Difference(NamedTuple):
    stage: Stage
    detail: str
    arguments: tuple | None = None
    error: str = ""
    """The kind of exception that Newel has raised, how its process has died, or a leak."""


class _Differs(Exception):
    pass


class Comparison:
    """One case on its way through the stages, in the order that a subclass's `run` gives."""

    def __init__(self, case, effort, *others):
        self.case = case
        self.effort = effort
        self.counts = Counter(runs=sum(len(it.inputs) for it in (case, *others)))
        self.stage, self.arguments = Stage(), None

    @classmethod
    def of(cls, case, effort, only=None, others=()):
        """The first difference, if any, and counts of what happened. `only` is a `Stage`."""
        self = cls(case, effort, *others)
        try:
            self.run(only)
        except _Differs as differs:
            return differs.args[0], self.counts
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            detail = "".join(traceback.format_exception(error, limit=-4))
            kind = f"{type(error).__name__} in {frame.name}"
            return Difference(self.stage, detail, self.arguments, kind), self.counts
        return None, self.counts

    def require(self, got, wanted, error=""):
        if got != wanted:
            detail = f"wanted {wanted}\ngot    {got}"
            raise _Differs(Difference(self.stage, detail, self.arguments, error))

    def require_evaluated(self, ending, expected):
        """The evaluator knows a trap's line, and a part of its message."""
        values, output, deopted_at, trapped_at, message = expected
        got = ending._replace(place=_line(ending.place))
        if message and message in (ending.trap or ""):
            message = ending.trap
        values = values and " ".join(map(shown, values))
        line = trapped_at and self.lines[trapped_at]
        self.require(got, subject.Ending(values, output, bool(deopted_at), message, line))


def _line(place):
    return int(place.split(":")[1]) if place else None


def _family(name):
    return name.partition("{")[0]


class ScalarComparison(Comparison):
    def __init__(self, case, effort):
        super().__init__(case, effort)
        self.text, self.lines = case.rendered()
        self.expected = [evaluate(case.program, it) for it in case.inputs]
        self.all_inputs = range(len(case.inputs))
        self.taken = 0

    def run(self, only):
        seed, language = self.case.seed, self.case.program.language
        twin_tier = _TWIN_TIERS[seed % len(_TWIN_TIERS)] if language == "harn" else "dev"
        self.subject = subject.Subject(self.text, language, twin_tier)
        self.interpret_first()
        if only and only.passes:
            self.after(only.passes)
        elif only:
            self.tier(only.tier, self.all_inputs)
        else:
            self.every_stage()

    def every_stage(self):
        if self.is_due("interp"):
            self.tier("interp", self.some_inputs(_INPUTS_IN_INTERP_TIER))
        if self.is_due("dev"):
            self.tier("dev", self.all_inputs)
        if self.is_due("alone"):
            self.passes_alone()
        self.release()
        if self.is_due("audit"):
            self.tier("audit", self.all_inputs)
        if self.is_due("auto"):
            self.tier("auto", self.all_inputs)

    def is_due(self, stage):
        return self.effort != "rotating" or self.case.seed % _PERIODS[stage] == 0

    def some_inputs(self, count):
        if self.effort == "everything":
            return self.all_inputs
        self.taken += count
        return sorted({it % len(self.all_inputs) for it in range(self.taken - count, self.taken)})

    def endings(self, run, indices):
        for index in indices:
            self.arguments = self.case.inputs[index]
            yield index, run(self.arguments)
        self.arguments = None

    def interpret_first(self):
        """What the interpreter makes of the unoptimised core is the reference for the passes."""
        run = subject.Interpretation(self.subject.core, self.is_due("verifier")).run
        self.reference = []
        for index, ending in self.endings(run, self.all_inputs):
            self.reference.append(ending)
            expected = self.expected[index]
            if expected.deopted_at:
                line = self.lines[expected.deopted_at]
                wanted = subject.Ending(None, expected.output, deopted=True, place=line)
                self.require(ending._replace(place=_line(ending.place)), wanted)
            else:
                self.require_evaluated(ending, self.expected[index])
            word = "deopted" if ending.deopted else "trapped" if ending.trap else "finished"
            self.counts[word] += 1

    def interpret(self, module, indices, verifying):
        interpretation = subject.Interpretation(module, verifying)
        for index, ending in self.endings(interpretation.run, indices):
            self.require(ending, self.reference[index])
        return interpretation

    def tier(self, tier, indices, watch=None):
        self.stage = Stage(tier)
        self.counts["tier", tier] += 1
        for index, ending in self.endings(self.subject.tier(tier, watch), indices):
            self.require_evaluated(ending, self.expected[index])
            if not ending.deopted:
                self.require(ending, self.reference[index])

    def passes_alone(self):
        names = subject.optimisations()
        # Six seeds in a row hold every language, and every place in the rotation.
        chosen = names[self.case.seed // 6 % len(names)]
        for name in names if self.effort == "everything" else [chosen]:
            self.counts["alone", _family(name)] += bool(self.after((name,)))

    def after(self, passes):
        self.stage = Stage(passes=passes)
        module = self.subject.after(",".join(passes))
        return module and self.interpret(module, self.all_inputs, verifying=True)

    def release(self):
        steps, fired, before = [], set(), None
        checks = left = subject.checks_of(self.subject.core)

        def watch(name, module):
            nonlocal before, left
            now = subject.fingerprint(module)
            steps.extend([name] if name else [])
            if name and now != before:
                self.stage = Stage(passes=tuple(steps))
                fired.add(_family(name))
                self.step(_family(name), module)
                left = subject.checks_of(module)
            before, self.stage = now, Stage("release")

        self.tier("release", self.all_inputs, watch)
        self.counts.update(("fired", name) for name in fired)
        self.counts.update({("proved", name): it for name, it in self.subject.proofs.items()})
        self.counts.update(left.get(place, "erased") for place in checks)

    def step(self, name, module):
        hoists = name == "hoist-checks"
        inputs = self.all_inputs if hoists else self.some_inputs(_INPUTS_PER_STEP)
        interpretation = self.interpret(module, inputs, hoists or self.is_due("verifier"))
        self.counts["stops in fallbacks"] += hoists * interpretation.stops_in_fallbacks
