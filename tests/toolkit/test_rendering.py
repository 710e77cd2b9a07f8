"""Source positions, and the text of diagnostics."""

import pytest

from newel.support.diagnostics import Diagnostic, NewelError, SourceError, Trap
from newel.support.source import Place, Source, Span


def test_line_ends_and_the_byte_order_mark():
    source = Source("a", "\ufeffone\r\ntwo\rthree\x0c\u2028\n")
    assert source.lines == ["one", "two", "three\x0c\u2028", ""]
    assert [str(source.place(at)) for at in (0, 3, 4, 16)] == ["a:1:1", "a:1:4", "a:2:1", "a:4:1"]
    assert all(source.offset(*source.place(at)[1:]) == at for at in range(17))
    assert source.offset(1, 99) == 3
    assert Span(source, 1, 2).through(Span(source, 4, 5)).text == "ne\nt"


def test_an_error_in_full():
    source = Source("mean.src", "\n" * 9 + "return total / count\n")
    error = SourceError("it may be zero", Span(source, 24, 29), "in 0..=255", "test it")
    assert str(error).split("\n") == [
        "mean.src:10:16: error: it may be zero",
        "10 | return total / count",
        "   |                ^^^^^ in 0..=255",
        "  = help: test it",
    ]


@pytest.mark.parametrize(
    ("text", "start", "end", "line", "marks"),
    [
        ("\ta b", 3, 4, "\ta b", "\t  ^"),
        ("表 表x", 2, 4, "表 表x", "   ^^^"),
        ("e\u0301 x", 3, 4, "e\u0301 x", "  ^"),
        ("a \x1b[0m", 2, 3, "a \ufffd[0m", "  ^"),
        ("ab\ncd", 1, 5, "ab", " ^"),
        ("ab", 2, 2, "ab", "  ^"),
        ("", 0, 0, "", "^"),
        ("a" * 500 + "X" + "b" * 500, 500, 501, "a" * 80 + "X" + "b" * 79, " " * 80 + "^"),
    ],
    ids=["tab", "wide", "combining", "control", "two lines", "end", "empty", "long"],
)
def test_the_marks_stand_under_the_span(text, start, end, line, marks):
    rendered = str(Diagnostic("note", "here", Span(Source("a", text), start, end)))
    assert rendered.split("\n")[1:] == [f"1 | {line}", f"  | {marks}"]


def test_a_place_is_quoted_only_from_its_own_file():
    source, warning = Source("a", "one"), Diagnostic("warning", "odd", Place("a", 1, 2))
    assert str(warning) == "a:1:2: warning: odd"
    assert str(warning.quoting(source)) == "a:1:2: warning: odd\n1 | one\n  |  ^"
    for place in (Place("b", 1, 2), Place("a", 2, 1), Place("a", 0, 0), None):
        assert warning._replace(where=place).quoting(source).where == place


def test_errors_without_a_source():
    assert str(NewelError("no")) == "newel: error: no"
    assert (str(Trap("stop")), str(Trap("stop", "a:1:2"))) == ("stop", "stop\n  at a:1:2")
