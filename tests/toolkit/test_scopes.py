import pytest

from newel.frontends.scopes import Scopes
from newel.support.diagnostics import SourceError
from newel.support.source import Source, Span


def name(text):
    return Span(Source("a", text), 0, len(text))


def test_an_inner_binding_hides_an_outer_one_for_a_while():
    builtins = {"x": 1}
    scopes = Scopes(builtins, {"x": 2, "y": 3})
    with scopes.nested():
        assert (scopes.find("x"), scopes.find_innermost("x")) == (1, None)
        scopes.bind("x", 0)
        assert (scopes.resolve(name("x")), scopes.find_innermost("x")) == (0, 0)
    assert [scopes.find(it) for it in "xyz"] == [1, 3, None]
    scopes.bind("z", 4)
    assert builtins == {"x": 1}


def test_an_error_ends_the_scope():
    scopes = Scopes()
    with pytest.raises(SourceError), scopes.nested():
        scopes.bind("x", 1)
        scopes.resolve(name("y"))
    assert scopes.find("x") is None


@pytest.mark.parametrize(("text", "hint"), [("totl", "did you mean `total`?"), ("other", "")])
def test_an_unknown_name(text, hint):
    with pytest.raises(SourceError, match=f"a:1:1: error: `{text}` is not defined here") as caught:
        Scopes({"total": 1}).resolve(name(text))
    assert caught.value.diagnostic.help == hint
