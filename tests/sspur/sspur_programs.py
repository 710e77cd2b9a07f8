"""Ways to run the small programs that SSPUR's tests write."""

from textwrap import dedent

from harness import ROOT, write

from newel import engine

CASES = ROOT / "tests" / "conformance" / "sspur"
PREFIX = "runtime error: "


def load(text, tier="interp", **options):
    return engine.load_source(dedent(text), "ssp", tier, **options)


def outcome(function, *arguments):
    """The call's value, or its trap's message."""
    result = engine.call(function, *arguments)
    return result.trap.message.removeprefix(PREFIX) if result.trap else result.value


def output(text, tier="interp"):
    return engine.run(load(text, tier)).unwrap().output


def remarks(folder, text):
    """What `newel check` reports, as `(severity, code, the text that is marked)`."""
    try:
        found = engine.check(write(folder, "case.ssp", dedent(text)))
    except engine.SourceError as error:
        found = [error.diagnostic]
    return [(it.severity, it.message.partition(":")[0], it.where.text) for it in found]
