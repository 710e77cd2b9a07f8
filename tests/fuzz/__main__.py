"""Compare Newel's interpreter, passes and tiers on random programs."""

import argparse
import sys

from . import campaign
from .cases import LANGUAGES
from .comparison import EFFORTS


def positive(text):
    if int(text) < 1:
        raise ValueError
    return int(text)


def main():
    parser = argparse.ArgumentParser("python -m tests.fuzz", description=__doc__)
    parser.add_argument("--programs", type=positive, default=1000)
    parser.add_argument("--inputs", type=positive, default=50, help="for each program")
    parser.add_argument("--seed", type=int, default=0, help="of the first program")
    parser.add_argument("--jobs", type=positive, default=1, help="worker processes")
    parser.add_argument("--language", choices=LANGUAGES, help="by default, each in turn")
    parser.add_argument("--effort", choices=EFFORTS, default="rotating")
    parser.add_argument("--shrink", type=int, default=3, help="how many failures to shrink")
    options = parser.parse_args()

    seeds = range(options.seed, options.seed + options.programs)
    failures, counts = campaign.run(
        seeds,
        options.inputs,
        options.jobs,
        options.language,
        options.effort,
        lambda it: print(it, file=sys.stderr),
    )
    print(campaign.Figures(counts), f"{len(failures)} failures", sep="\n", flush=True)
    for index, failure in enumerate(failures):
        print(f"\n{failure}", flush=True)
        if index < options.shrink:
            difference, test = campaign.explain(failure)
            print(f"shrunk: {difference.stage}\n{difference.detail}\n\n{test}", flush=True)
    return bool(failures)


sys.exit(main())
