"""Several faults in one report."""

import pickle

import pytest

from newel.support.diagnostics import MAX_ERRORS, Errors, SourceError
from newel.support.source import Place


def fault(line):
    return SourceError(f"on {line}", Place("f", line, 1))


def test_faults_come_once_each_in_the_order_of_their_places():
    with pytest.raises(SourceError) as caught, Errors() as errors:
        for line in (10, 2, 10):
            with errors.caught():
                raise fault(line)
        raise fault(3)
    expected = "f:2:1: error: on 2\nf:3:1: error: on 3\nf:10:1: error: on 10"
    assert str(caught.value) == str(pickle.loads(pickle.dumps(caught.value))) == expected


def test_gathering_stops_at_the_limit():
    with pytest.raises(SourceError) as caught, Errors() as errors:
        for line in range(1, 1000):
            errors.add(fault(line))
    assert line == len(caught.value.diagnostics) == MAX_ERRORS


def test_another_exception_is_not_hidden():
    with pytest.raises(KeyError), Errors() as errors:
        errors.add(fault(1))
        raise KeyError
