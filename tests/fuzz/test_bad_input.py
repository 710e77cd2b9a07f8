"""A sample of damaged programs, and proof that the fuzzer sees each kind of failure."""

import os
import signal

import pytest

from newel.support.diagnostics import SourceError

from . import bad_input


@pytest.mark.parametrize("language", bad_input.PARSERS)
def test_damaged_text_parses_or_is_refused(language):
    counts, faults = bad_input.campaign(language, False, range(200))
    assert faults == {}
    assert counts["accepted"] and counts["refused"]


@pytest.mark.parametrize("language", bad_input.PARSERS)
def test_damaged_programs_compile_or_are_refused(language):
    assert bad_input.campaign(language, True, range(1, 13), run_every=6)[1] == {}


def unlocated(source):
    raise SourceError("somewhere")


def endless(source):
    while True:
        pass


@pytest.mark.parametrize(
    ("parser", "kind"),
    [
        (lambda source: source.nothing, "AttributeError"),
        (unlocated, "no location"),
        (endless, "the compiler ran out of time"),
        (lambda _: os.kill(os.getpid(), signal.SIGKILL), "the compiler died of SIGKILL"),
    ],
)
def test_a_planted_failure_is_seen(monkeypatch, parser, kind):
    monkeypatch.setitem(bad_input.PARSERS, "ssp", parser)
    monkeypatch.setattr(bad_input, "_COMPILING_SECONDS", 0.8 if parser is endless else 30)
    (found,) = bad_input.campaign("ssp", False, range(1))[1]
    assert found.startswith(kind)
