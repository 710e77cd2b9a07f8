"""Compare Newel's interpreter, passes and tiers on random programs."""

import argparse
import sys
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from time import monotonic

from . import campaign, planted_bugs
from .cases import RENDERERS
from .comparison import EFFORTS
from .families import EVERYWHERE, HEAP, family_of
from .heap import planted_bugs as heap_bugs
from .heap.subject import restart_with_strict_malloc

BUGS = planted_bugs.BUGS | heap_bugs.BUGS

_SECONDS_BETWEEN_REPORTS = 60


def positive(text):
    if int(text) < 1:
        raise ValueError
    return int(text)


def parse_options():
    parser = argparse.ArgumentParser("python -m tests.fuzz", description=__doc__)
    parser.add_argument("--programs", type=positive, default=1000)
    parser.add_argument("--inputs", type=positive, default=50, help="for each program")
    parser.add_argument("--seed", type=int, default=0, help="of the first program")
    parser.add_argument("--jobs", type=positive, default=1, help="worker processes")
    parser.add_argument("--language", choices=(*RENDERERS, HEAP), help="by default, each in turn")
    parser.add_argument(
        "--effort", choices=(*EFFORTS, EVERYWHERE), default="rotating", help="for each program"
    )
    parser.add_argument("--shrink", type=int, default=3, help="how many failures to shrink")
    parser.add_argument("--save", type=Path, default="build/fuzz", help="where failures go")
    parser.add_argument("--plant", choices=BUGS, help="give Newel this bug")
    options = parser.parse_args()
    languages = family_of(None, options.effort).languages + (HEAP,) * (options.effort in EFFORTS)
    if options.language not in (None, *languages):
        parser.error(f"`--effort {options.effort}` takes only {', '.join(languages)}")
    return options


def fuzz(options):
    seeds = range(options.seed, options.seed + options.programs)
    warn = partial(print, file=sys.stderr)
    figures, reported = family_of(options.language, options.effort).figures, monotonic()

    def hear(failure):
        warn(failure)
        if failure.programs == 1:
            warn(f"saved as {campaign.save(failure, options.save)}")

    def progress(last, counts):
        nonlocal reported
        if monotonic() - reported > _SECONDS_BETWEEN_REPORTS and last != seeds[-1]:
            rest = f"--seed {last + 1} --programs {seeds[-1] - last}"
            warn(f"seeds {seeds[0]} to {last} are done; `{rest}` goes on\n{figures(counts)}\n")
            reported = monotonic()

    failures, counts = campaign.run(
        seeds, options.inputs, options.jobs, options.language, options.effort, hear, progress
    )
    print(figures(counts), f"failures: {len(failures)}", *failures, sep="\n", flush=True)
    for failure in [it for it in failures if it.programs == 1][: options.shrink]:
        difference, test = campaign.explain(failure)
        campaign.save(failure, options.save, test)
        print(f"\n{failure}\n{difference.detail}\n\n{test}", flush=True)
    return bool(failures)


options = parse_options()
if options.language == HEAP:
    restart_with_strict_malloc()
with BUGS.get(options.plant, nullcontext)():
    sys.exit(fuzz(options))
