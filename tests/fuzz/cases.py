"""A program with its inputs, made from a seed."""

import itertools
from contextlib import suppress
from random import Random
from typing import NamedTuple

from . import model, probes, render_core, render_hhat, render_nyash, render_source
from .evaluator import evaluate
from .generator import Generator
from .semantics import Unusable

RENDERERS = {
    **{"mlir": render_core.Core, "harn": render_source.Harn, "ssp": render_source.Sspur},
    **{"nyash": render_nyash.Nyash, "hat": render_hhat.Hhat},
}
LANGUAGES = ("mlir", "harn", "ssp")
"""Those that are compared pass by pass."""

_TRIES_PER_INPUT = 3
_SIZES = {60: 18, 80: 20, 100: 8, 150: 3, 250: 1}
"""Limits on a program's nodes, with weights. Many small ones find more than a few large ones."""


class Case(NamedTuple):
    seed: int
    program: model.Program
    inputs: list

    def rendered(self):
        """The text, and the line of each node."""
        renderer = RENDERERS[self.program.language](self.program)
        return "\n".join(renderer.text) + "\n", renderer.lines


def generate(language, seed, count, kind=Generator, sizes=_SIZES):
    """A program with `count` different inputs, each of which it finishes or stops on quickly."""
    random = Random(f"{language} {seed}")
    (size,) = random.choices(list(sizes), list(sizes.values()))
    while True:
        generator, seen = kind(random, language), {}
        draft = generator.program(extra=size // 120)
        if sum(1 for _ in model.walk(draft)) > size:
            continue
        inputs = _usable_inputs(draft, generator, count, seen)
        if len(inputs) == count:
            program = probes.settle(draft, seen, generator)
            with suppress(Unusable):
                for arguments in inputs:
                    evaluate(program, arguments)
                return Case(seed, program, inputs)


def _usable_inputs(draft, generator, count, seen):
    """Half of them at most may stop the program."""
    inputs, tried, stopped = [], set(), 0
    for tries in itertools.count():
        if tries > 10 + _TRIES_PER_INPUT * len(inputs):
            break
        arguments, reached = generator.inputs(), {}
        if repr(arguments) in tried:
            continue
        tried.add(repr(arguments))
        try:
            expected = evaluate(draft, arguments, reached)
        except Unusable:
            continue
        stops = bool(expected.trapped_at or expected.deopted_at)
        if stops and 2 * stopped >= count:
            continue
        stopped += stops
        inputs.append(arguments)
        for probe, values in reached.items():
            seen.setdefault(probe, []).extend(values)
        if len(inputs) == count:
            break
    return inputs
