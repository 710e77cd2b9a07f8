"""A failing case as a lit test, which passes once the fault is mended."""

from .evaluator import evaluate, shown
from .model import ENTRY
from .subject import TIERS, meaning


def lit_test(case, difference):
    """The commands come last, so that the program's lines keep their numbers."""
    text, lines = case.rendered()
    arguments, (tier, passes) = difference.arguments or case.inputs[0], difference.stage
    expected = evaluate(case.program, arguments)
    commands, file = [], "%s"
    if passes:
        pipeline, file = ",".join([*meaning(case.program.language), *passes]), "%t.mlir"
        commands.append(f"newel-opt %s -p '{pipeline}' --print-debuginfo -o {file}")
    words = " ".join([ENTRY, *map(shown, arguments)])
    call = f"newel run {file} --tier {tier if tier in TIERS else 'release'} --call {words}"
    commands.append(f"{'not ' * bool(expected.trapped_at)}{call} > %t.out 2>&1")
    commands.append("filecheck %s --input-file %t.out")

    checks = [_whole(line) for line in expected.output.splitlines()]
    if expected.trapped_at:
        checks.append(expected.message.strip())
        # These print a trap without its place.
        if case.program.language not in ("ssp", "hat"):
            checks.append(f".{case.program.language}:{lines[expected.trapped_at]}:")
    else:
        checks.append(_whole(*map(shown, expected.values)))
    comments = [*(f"RUN: {it}" for it in commands), *(f"CHECK: {it}" for it in checks)]
    return text + "".join(f"// {it}\n" for it in comments)


def _whole(*words):
    """Only ints and bools are spelled alike in every language."""
    is_plain = [it.lstrip("-").isdigit() or it in ("true", "false") for it in words]
    return (
        "{{^"
        + " ".join(it if plain else ".+" for it, plain in zip(words, is_plain, strict=True))
        + "$}}"
    )
