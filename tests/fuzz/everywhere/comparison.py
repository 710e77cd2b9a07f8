"""Runs some cases of one language as one file in every mode, and finds the first difference."""

from dataclasses import replace

from .. import model
from ..cases import RENDERERS
from ..comparison import Comparison, Stage
from ..evaluator import evaluate
from ..parallel_loops import on_threads
from ..subject import ending_of
from .generator import LANGUAGES
from .subject import Subject

TOGETHER = 50
"""So many seeds in a row have one language, and share a file."""
THREADS = (1, 3)
MODES = ("dev", "release", "auto", "audit", "wasm")
_AUDIT_PERIOD = 5
"""One file in this many goes through `audit`, which costs as much as `release`."""


def _renamed(case):
    """Its functions then clash with no other case's."""

    def change(node):
        if isinstance(node, model.Function):
            return replace(node, name=f"{node.name}_{case.seed}")
        if isinstance(node, model.Call):
            return replace(node, callee=f"{node.callee}_{case.seed}")
        return node

    return model.rebuilt(case.program, change)


class ModesComparison(Comparison):
    def __init__(self, case, effort, *others):
        super().__init__(case, effort, *others)
        self.programs = [_renamed(it) for it in (case, *others)]
        self.calls = [
            (program.entry.name, arguments)
            for program, it in zip(self.programs, (case, *others), strict=True)
            for arguments in it.inputs
        ]

    def run(self, only):
        language = self.case.program.language
        source = RENDERERS[language](*self.programs)
        self.lines = source.lines
        entries = {it.entry.name: it for it in self.programs}
        turn = self.case.seed // (TOGETHER * len(LANGUAGES))
        eager_tier = ("release", "auto")[turn % 2]
        modes = [it for it in MODES if it != "audit" or turn % _AUDIT_PERIOD == 0]
        with Subject("\n".join(source.text) + "\n", language, entries, eager_tier) as subject:
            self.interpret(subject, entries)
            for mode in [only.tier] if only else modes:
                self.stage = Stage(mode)
                if mode == "wasm":
                    self.agree(mode, subject.as_wasm(self.calls))
                elif mode != "interp":
                    run = subject.tier(mode)
                    if mode == "auto":
                        self.agree("auto, cold", subject.cold(run, self.calls))
                        subject.open_doors()
                    for count in THREADS:
                        with on_threads(count):
                            self.agree(f"{mode}, threads: {count}", (run(*it) for it in self.calls))
        self.counts.update(
            parallel=len(subject.parallel), hot=len(subject.recompiled), lines=len(source.text)
        )

    def interpret(self, subject, entries):
        """The evaluator must agree with the interpreter, whose outcomes are then the reference."""
        run, self.reference, deopting = subject.tier("interp"), [], set()
        for entry, arguments in self.calls:
            self.arguments = arguments
            self.reference.append(outcome := run(entry, arguments))
            ending = ending_of(outcome)
            expected = evaluate(entries[entry], arguments)
            if ending.deopted:
                deopting.add(entry)
            self.counts["trapped" if ending.trap else "finished"] += 1
            self.counts["deopted"] += ending.deopted
            if self.case.program.language == "nyash":
                # Its deopts are the compiler's wrong guesses, and no part of its meaning.
                ending = ending._replace(deopted=False)
            self.require_evaluated(ending, expected)
        subject.resume_only(deopting)
        self.arguments = None

    def agree(self, configuration, outcomes):
        is_reported = configuration == "wasm"
        for (_, arguments), wanted in zip(self.calls, self.reference, strict=True):
            self.arguments = arguments
            self.require(_exactly(next(outcomes), is_reported), _exactly(wanted, is_reported))
            self.counts["agreed", configuration] += 1
        self.arguments = None


def _exactly(outcome, is_reported):
    """A command's report of a trap has its place only if the language shows that."""
    value, deopted, output, trap = outcome
    stop = trap and (str(trap), trap.exit_status, "" if is_reported else trap.place)
    return repr(value), deopted, output, stop
