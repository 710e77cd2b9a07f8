import pickle

import pytest

from newel.frontends.grammar import Grammar, Token, UnexpectedToken
from newel.support.diagnostics import SourceError
from newel.support.source import Source, Span

TEXT = r"""
start: "let" NAME "=" sum ";" | "use" (OPEN_STRING | /@\d/) | "op" ("a"|"b"|"c"|"d"|"e"|"f")
?sum: number | sum "+" number -> add
number: NUMBER
NAME: /[x-z]+/
NUMBER: /\d+/
OPEN_STRING: /'[^']*'/
%ignore /\s+/
"""


class Services(dict):
    def cached(self, key, make):
        return self[key] if key in self else self.setdefault(key, make())


SERVICES = Services()


class Calculator:
    def number(self, digits):
        return int(digits.text)

    def add(self, left, right):
        return left + right


def parse(text, **options):
    return Grammar(TEXT, **options).parse(Source("a", text), SERVICES)


def test_rules_go_to_the_builder_or_become_trees():
    tree = parse("let x =\n 1 + 2 + 3;", builder=Calculator())
    name, total = tree.children
    assert (tree.data, name.text, name.span.place, total) == ("start", "x", ("a", 1, 5), 6)


def test_tables_are_built_once_for_each_grammar(monkeypatch):
    services = Services()
    Grammar(TEXT).load(services)
    Grammar(TEXT + "\n").load(services)
    Grammar(TEXT, starts=["sum"]).load(services)
    assert len(services) == 3
    monkeypatch.setattr(Grammar, "_build_tables", None)
    assert Grammar(TEXT).parse(Source("a", "op a"), services).data == "start"


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("", {}, "1:1: error: expected `let`, `op` or `use`, found the end of the input"),
        ("let x\n\n", {}, "1:6: error: expected `=`, found the end of the input"),
        ("let 1", {}, "1:5: error: expected a name, found `1`"),
        ("let 1", {"words": {"NAME": "a variable"}}, "1:5: error: expected a variable, found `1`"),
        ("let x = ;", {"summaries": {"NUMBER": "a sum"}}, "1:9: error: expected a sum, found `;`"),
        ("let x = 1 1", {}, "1:11: error: expected `+` or `;`, found `1`"),
        ("use 1", {}, "1:5: error: expected a token or an open string, found `1`"),
        ("op a a", {}, "1:6: error: expected the end of the input, found `a`"),
        ("op 1", {}, "1:4: error: did not expect `1` here"),
        ("let 'one\ntwo'", {}, "1:5: error: expected a name, found `'one...`"),
        ("let " + "1" * 999, {}, f"1:5: error: expected a name, found `{'1' * 40}...`"),
        ("let\n  é", {}, "2:3: error: unexpected character `é`"),
        ("let \0", {}, "1:5: error: unexpected character U+0000"),
    ],
    ids=lambda it: str(it)[:20],
)
def test_errors(text, options, expected):
    with pytest.raises(SourceError) as caught:
        parse(text, **options)
    assert str(caught.value).splitlines()[0] == f"a:{expected}"
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_tokens_of_another_lexer():
    grammar, source = Grammar(TEXT, Calculator(), starts=["start", "sum"]), Source("a", "4+5")
    grammar.load(SERVICES)
    types = "NUMBER", "+", "NUMBER"
    tokens = [Token(type, Span(source, at, at + 1)) for at, type in enumerate(types)]
    assert grammar.parse_tokens(tokens, "sum", Span(source, 3, 3)) == 9
    with pytest.raises(UnexpectedToken) as caught:
        grammar.parse_tokens(tokens[::2], "sum", Span(source, 3, 3))
    assert (caught.value.token, caught.value.index) == (tokens[2], 1)
