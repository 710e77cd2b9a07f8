"""The wrong spellings that a token and its neighbours show, with no need for the layout."""

from itertools import pairwise

from ...dialects.harsh.atoms import takes_dollar
from ...dialects.harsh.lexer import lex
from ...dialects.harsh.rules import ends_value, is_bang, is_where, positions
from ...dialects.harsh.tokens import (
    KEYWORD,
    NAME,
    ZONE,
    Fault,
    Run,
    Token,
    at,
    flattened,
    unsupported,
)

_SUSPECTS = frozenset({"::", "~", "<-", "$", "(", "[", "{", ".", "<", "use", "hrs_std"})


def check_spelling(run: Run, faults: list[Fault], in_use: bool = False) -> None:
    inherited = in_use
    for index, token in enumerate(run):
        if in_use and "\n" in token.gap and "." not in (token.text, at(run, index - 1).text):
            in_use = inherited
        try:
            if token.kind == ZONE:
                _check_zone(token, is_bang(run, index - 1))
            elif token.text in _SUSPECTS:
                in_use = in_use or token.text == "use"
                _check(run, index, in_use)
                check_spelling(token.items, faults, in_use)
        except Fault as fault:
            faults.append(fault)


def _check(run: Run, index: int, in_use: bool) -> None:
    before, token, following = at(run, index - 1), run[index], at(run, index + 1)
    match token.text:
        case "::":
            raise Fault("`::` is not Harsh", token, "the path separator is `.`")
        case "~":
            raise unsupported("Harsh's own macros, written with `~`", token, "use a Rust macro")
        case "hrs_std":
            raise unsupported("the `hrs_std` library", token)
        case "<-":
            _check_arrow(token, following)
        case "$":
            if token.gap or not takes_dollar(before):
                help = "write `f$`; to call anything else, put it in parentheses: `(v[0])$`"
                raise Fault("`$` is a tight suffix of a name", token, help)
        case "(" if not token.gap and (before.kind in (NAME, KEYWORD) or is_bang(run, index - 1)):
            word = run[index - 2].text + "!" if before.text == "!" else before.text
            help = f"write `{word} (…)` for one argument, `{word} a b` for two, `{word}$` for none"
            help = f"write `{word} (…)`" if before.kind == KEYWORD else help
            if at(run, index - 2).text == "fn":
                help = f"write `fn {word} (a: A) (b: B)`, or `fn {word}$` for no parameters"
            raise Fault(
                f"`{word}` needs a space before `(`: this reads as a Rust call", token, help
            )
        case "[" if not token.gap and ends_value(before) and not is_where(token):
            if commas := positions(token.items, (",",)):
                raise unsupported("an index with several axes", token.items[commas[0]])
        case "." if not in_use and following.text in ("*", "+", "-", "/"):
            raise unsupported(f"the element-wise operator `.{following.text}`", token)
        case "." if following.text == "{":
            raise Fault("a `use` group takes parentheses", following, "write `use a.(b, c)`")
        case "." if not in_use and following.text == "(":
            raise Fault("`.(` opens a group only in `use`", token, "a call is `f (…)`")
        case "<" if following.text == ">" and not following.gap:
            raise unsupported("the element-wise `<>`", token, "empty generics are `< >`")
        case _:
            pass


def _check_arrow(arrow: Token, following: Token) -> None:
    if not arrow.gap or not following.gap:
        help = "a field or method is `a <- b`, and a comparison is `a < -b`"
        raise Fault("`<-` needs a space on each side", arrow, help)
    if following.kind != NAME and following.text != "await":
        help = "a tuple's item is `t.1`, and a comparison is `a < -1`"
        raise Fault("`<-` needs a name after it", arrow, help)


def _check_zone(zone: Token, is_call: bool) -> None:
    if is_call and "@:" in zone.text:
        tokens = list(flattened(lex(zone.text, "rust")))
        pairs = [a.text + b.gap + b.text for a, b in pairwise(tokens)]
        if "@:" in pairs and ":@" in pairs:
            start = zone.start + tokens[pairs.index("@:")].start
            hole = zone._replace(start=start, end=start + 2)
            raise unsupported("a hole of Harsh in a macro's braces", hole, "write Rust there")
