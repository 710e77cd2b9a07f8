"""Many cases, and their failures."""

import os
from collections import Counter, deque
from contextlib import ExitStack
from itertools import groupby
from typing import NamedTuple

from .comparison import Difference, Stage
from .families import family_of
from .shrinker import shrink
from .workers import Death, Worker, spread

_SECONDS = 60
"""Of CPU time for one task, after which it is taken to hang."""
_SECONDS_WHILE_SHRINKING = 10


class Failure(NamedTuple):
    language: str
    seed: int
    inputs: int
    effort: str
    difference: Difference
    programs: int = 1

    def __str__(self):
        stage, _, _, error = self.difference
        options = f"--language {self.language} --seed {self.seed} --inputs {self.inputs}"
        options += f" --effort {self.effort} --programs {self.programs}"
        return f"{options}: {stage}: {error or 'the result differs'}"


def _try_seeds(language, seed, inputs, effort, programs):
    family, began = family_of(language, effort), _cpu_seconds()
    first, *others = (family.generate(language, seed + it, inputs) for it in range(programs))
    difference, counts = family.compare(first, effort, None, others)
    counts["seconds"] = _cpu_seconds() - began
    return difference, counts


def _cpu_seconds():
    """With those of the linker."""
    return sum(os.times()[:4])


def _outcome(result):
    if isinstance(result, Death):
        return Difference(Stage(tier=None), "", error=f"the process {result.cause}"), Counter()
    return result


def _tasks(seeds, inputs, language, effort):
    family = family_of(language, effort)
    for turn, group in groupby(seeds, lambda seed: seed // family.together):
        first, *others = group
        own = language or family.languages[turn % len(family.languages)]
        yield own, first, inputs, effort, 1 + len(others)


def _failures(worker, task, difference):
    """Programs that fail together are tried one by one. If each then passes, all are to blame."""
    language, first, inputs, effort, programs = task
    found = []
    for seed in range(first, first + programs) if programs > 1 else ():
        worker.start(_SECONDS, _try_seeds, language, seed, inputs, effort, 1)
        if alone := _outcome(worker.result())[0]:
            found.append(Failure(language, seed, inputs, effort, alone))
    return found or [Failure(language, first, inputs, effort, difference, programs)]


def _ignore(*_):
    pass


def run(seeds, inputs, jobs=1, language=None, effort="rotating", hear=_ignore, progress=_ignore):
    """The failures, and the counts. Without a language, each seed picks its own.

    `progress` gets the last seed so far, and the counts of just the seeds up to it.
    """
    tasks = list(_tasks(seeds, inputs, language, effort))
    failures, counts, done, waiting = [], Counter(), {}, deque(tasks)
    with ExitStack() as stack:
        together = family_of(language, effort).together
        spare, *workers = [stack.enter_context(Worker(together)) for _ in range(jobs + 1)]
        for task, result in spread(workers, _SECONDS + 4 * (together - 1), _try_seeds, tasks):
            difference, done[task] = _outcome(result)
            done[task]["programs"] = task[-1]
            for failure in _failures(spare, task, difference) if difference else ():
                done[task]["failed"] += failure.programs
                failures.append(failure)
                hear(failure)
            while waiting and waiting[0] in done:
                own, first, *_, programs = oldest = waiting.popleft()
                counts += (found := done.pop(oldest))
                counts += Counter({(own, key): it for key, it in found.items()})
                progress(first + programs - 1, counts)
    return sorted(failures, key=lambda it: it.seed), counts


def save(failure, folder, test=None):
    """As a lit test, by default of the whole program, with the options that repeat it."""
    family = family_of(failure.language, failure.effort)
    test = test or family.lit_test(family.generate(*failure[:3]), failure.difference)
    notes = f"{failure}\n{failure.difference.detail}".splitlines()
    extension = failure.language.partition("-")[0]
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / f"{failure.effort}_{failure.language}_{failure.seed}.{extension}"
    file.write_text(test + "".join(f"// {it}\n" for it in notes))
    return file


def explain(failure):
    """What went wrong in the smallest case that still shows it, and that case as a lit test."""
    family = family_of(failure.language, failure.effort)
    case, difference = family.generate(*failure[:3]), failure.difference
    if difference.arguments:
        case = case._replace(inputs=[difference.arguments])

    stage = difference.stage if difference.stage.tier else None

    def fails(smaller):
        nonlocal difference
        worker.start(_SECONDS_WHILE_SHRINKING, family.compare, smaller, failure.effort, stage)
        found, _ = _outcome(worker.result())
        # An edit can make a program invalid, and that shows at the first stage.
        is_same = found and found.error == difference.error and found.stage == difference.stage
        difference = found if is_same else difference
        return is_same

    with Worker() as worker:
        while not difference.arguments and len(case.inputs) > 1:
            middle = len(case.inputs) // 2
            halves = [
                case._replace(inputs=it) for it in (case.inputs[:middle], case.inputs[middle:])
            ]
            if not (half := next(filter(fails, halves), None)):
                break
            case = half
        case = shrink(case, fails, family.variants, family.is_runnable)
    return difference, family.lit_test(case, difference)
