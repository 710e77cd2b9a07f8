"""Damaged programs must get a located diagnostic or run correctly. docs/limits.md is the guide."""

import argparse
import gc
import os
import resource
import sys
import traceback
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from newel.engine import compiler, registry
from newel.engine.harsh.directions import to_rust
from newel.engine.runner import Runner
from newel.engine.units import Origin, Selection
from newel.frontends import mlir
from newel.frontends.harn import outline
from newel.frontends.harn import parser as harn
from newel.frontends.harn.unsupported import Unsupported
from newel.frontends.harsh.layout import read_harsh
from newel.frontends.hhat import parser as hhat
from newel.frontends.language import ENTRY_POINT, Wanted
from newel.frontends.nyash import parser as nyash
from newel.frontends.sspur import parser as sspur
from newel.runtime.linked import NO_RESUME
from newel.support.diagnostics import NewelError, RefusedError, SourceError

from .mutations import damaged
from .workers import Death, Worker

_BATCH = {False: 500, True: 20}
"""How many inputs a worker gets at once, by whether they are whole."""
_COMPILING_SECONDS, _INTERPRETING_SECONDS = 30, 3
_ADDRESS_SPACE = 8 << 30
_SERVICES = compiler._Services(Origin("", "", b""), Wanted())
_CONTEXT = registry.new_context()


def _parse_harn(source):
    harn.GRAMMAR.load(_SERVICES)
    found = outline.read_outline(source)
    for declaration in (*found.functions.values(), *found.pipelines):
        with suppress(Unsupported):
            found.parse_function(declaration)
    for declaration in found.constants.values():
        with suppress(Unsupported):
            outline.parse_constant(declaration)


PARSERS = {
    "harn": _parse_harn,
    "ssp": sspur.parse,
    "nyash": nyash.parse,
    "hat": lambda source: hhat.parse(source, _SERVICES),
    "hrs": read_harsh,
    "mlir": lambda source: mlir.parse(source, _CONTEXT),
}


class Fault(NamedTuple):
    kind: str
    """The same for all inputs that meet the same fault."""
    detail: str = ""


def _origin(language, whole, seed):
    name, data = damaged(language, whole, seed)
    return Origin(name, language, data)


def _judged(action, *arguments):
    """What the action gives, or else "refused" or a `Fault`."""
    try:
        return action(*arguments)
    except Exception as error:
        if NO_RESUME.decode().strip() in str(error) and arguments[0].language == "mlir":
            # IR may ask for this end, and the run then has no place to name.
            return "refused"
        frame = traceback.extract_tb(error.__traceback__)[-1]
        raiser = f"{type(error).__name__} at {frame.filename}:{frame.lineno}"
        if not isinstance(error, NewelError):
            return Fault(raiser, "".join(traceback.format_exception(error, limit=-6)))
        # Rendering is tested too.
        text = str(error)
        if isinstance(error, SourceError) and error.diagnostic.place:
            return "refused"
        return Fault(f"no location: {raiser}", text)


def _compile(origin, whole):
    if whole and origin.language != "hrs":
        with compiler.compiling(origin):
            compiler.prepare(origin, Selection(None), "interp", verifying=False)
    else:
        with compiler.quoting(origin):
            (to_rust if whole else PARSERS[origin.language])(compiler.source_of(origin))
    return "accepted"


def _compile_all(language, whole, seeds):
    verdicts = [_judged(_compile, _origin(language, whole, it), whole) for it in seeds]
    gc.collect()
    return verdicts


def _run(origin, tier):
    """The outcomes of the entry point, and of the first few functions over integers."""
    # A damaged program may ask for any amount of memory, and may read its input.
    resource.setrlimit(resource.RLIMIT_AS, (_ADDRESS_SPACE, _ADDRESS_SPACE))
    os.dup2(empty := os.open(os.devnull, os.O_RDONLY), 0)
    os.close(empty)
    runner, everything, outcomes = Runner(origin, tier), Selection(None), []
    for signature in runner.code(everything).unit.signatures:
        is_plain = signature.grouped_result is None and set(signature.inputs) <= {"i64", "i32"}
        if not signature.is_helper and (signature.name == ENTRY_POINT or is_plain):
            with suppress(RefusedError):
                arguments = [3] * len(signature.inputs)
                outcomes.append(repr(runner.invoke(everything, signature, arguments)))
    return outcomes


def _ask(worker, seconds, function, *arguments):
    worker.start(seconds, function, *arguments)
    return worker.result()


def _verdicts(worker, language, whole, seeds):
    found = _ask(worker, _COMPILING_SECONDS, _compile_all, language, whole, seeds)
    if not isinstance(found, Death):
        return found
    if len(seeds) == 1:
        return [Fault(f"the compiler {found.cause}")]
    return [it for seed in seeds for it in _verdicts(worker, language, whole, [seed])]


def _compared(worker, origin):
    expected = _ask(worker, _INTERPRETING_SECONDS, _judged, _run, origin, "interp")
    if expected == Death("ran out of time"):
        # The damage may have made a loop endless.
        return "too long to interpret"
    if isinstance(expected, Death):
        return Fault(f"`interp` {expected.cause}")
    if not isinstance(expected, list):
        return "refused on loading" if expected == "refused" else expected
    got = _ask(worker, _COMPILING_SECONDS, _judged, _run, origin, "dev")
    if isinstance(got, Death):
        return Fault(f"`dev` {got.cause}")
    if isinstance(got, Fault):
        return got
    if got == "refused":
        return "refused on loading"
    return "ran alike" if got == expected else Fault("`dev` differs", f"{got}\n{expected}")


def campaign(language, whole, seeds, run_every=10):
    """How many inputs came to each end, and the first seed that meets each fault."""
    counts, faults = Counter(), {}
    with Worker() as worker:
        for start in range(0, len(seeds), _BATCH[whole]):
            batch = seeds[start : start + _BATCH[whole]]
            for seed, verdict in zip(batch, _verdicts(worker, language, whole, batch), strict=True):
                if verdict == "accepted" and whole and language != "hrs" and seed % run_every == 0:
                    counts[verdict] += 1
                    verdict = _compared(worker, _origin(language, whole, seed))
                if isinstance(verdict, Fault):
                    faults.setdefault(verdict.kind, (seed, verdict.detail))
                counts["failed" if isinstance(verdict, Fault) else verdict] += 1
    return counts, faults


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz.bad_input", description=__doc__)
    parser.add_argument("languages", nargs="+", choices=PARSERS)
    parser.add_argument("--inputs", type=int, default=1000, help="how many seeds, for each")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--whole", action="store_true", help="compile, and do not only parse")
    parser.add_argument("--run-every", type=int, default=10, help="run one seed in so many")
    parser.add_argument("--save", type=Path, help="a folder for the inputs that fail")
    options = parser.parse_args()
    seeds, failed = range(options.seed, options.seed + options.inputs), False
    for language in options.languages:
        counts, faults = campaign(language, options.whole, seeds, options.run_every)
        for kind, (seed, detail) in faults.items():
            print(f"{language} --seed {seed} --inputs 1: {kind}\n{detail}")
            if options.save:
                data = damaged(language, options.whole, seed).data
                (options.save / f"{seed}.{language}").write_bytes(data)
        figures = ", ".join(f"{count} {name}" for name, count in sorted(counts.items()))
        print(f"{language}: {len(seeds)} inputs: {figures}", flush=True)
        failed |= bool(faults)
    return failed


if __name__ == "__main__":
    sys.exit(main())
