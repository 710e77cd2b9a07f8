"""Text to tokens. A line break is no token, but each token knows whether one precedes it."""

import re
from typing import NamedTuple

from ...support.diagnostics import SourceError
from ...support.source import Source, Span
from ..characters import unexpected_character
from ..literals import GREATEST_INT, decimal_value
from .limits import MAX_BRACKETS
from .unsupported import unsupported

END, BAD = "END", "BAD"

RESERVED = frozenset(
    [
        "box",
        "static",
        "new",
        "me",
        "this",
        "local",
        "return",
        "if",
        "else",
        "loop",
        "while",
        "break",
        "continue",
        "true",
        "false",
        "null",
        "void",
        "and",
        "or",
        "not",
        "from",
        "try",
        "catch",
        "finally",
        "throw",
        "nowait",
        "await",
        "match",
        "peek",
        "using",
    ]
)

_TOKEN = re.compile(
    r"""
      (?P<SPACE>  (?: \s+ | (?://|\#).* | /\*[\s\S]*?\*/ )++ )
    | (?P<NAME>   [^\W\d]\w* )
    | (?P<NUMBER> [0-9]+ (?:\.[0-9]+)? (?P<suffix>\w*) )
    | (?P<STR>    "(?:[^"\\]|\\[\s\S])*+" | '(?:[^'\\]|\\[\s\S])*+' )
    | (?P<OPEN>   /\* | ["'] )
    | (?P<SYMBOL> %\{ | \?[.?] | \.\. | => | << | >> | && | \|[|>] | :: | [-+*/=!<>]=
                | [-+*/%<>=!~&|^?:;,.(){}\[\]@] )
    | (?P<STRAY>  . )
    """,
    re.VERBOSE,
)
_ESCAPES = dict(zip("ntrbf\\\"'/", "\n\t\r\b\f\\\"'/", strict=True))
_OUTSIDE_THE_CORE = {"::": "`::`", "|>": "`|>`", "@": "`@name = e`, `@rune` and macros"}


class Token(NamedTuple):
    kind: str
    """NAME, LITERAL, BAD or END, or the text of a symbol or a reserved word."""
    text: str
    span: Span
    on_new_line: bool
    in_brackets: bool
    """Whether the innermost open bracket is one that a line break does not matter in."""
    value: int | float | str | None = None
    error: SourceError | None = None
    """Of a BAD one. The parser raises it on coming to the token."""


def tokens_of(source: Source) -> list[Token]:
    tokens: list[Token] = []
    brackets = ["{"]
    on_new_line = True
    for match in _TOKEN.finditer(source.text):
        kind, text, span = match.lastgroup, match[0], Span(source, *match.span())
        value = error = None
        if kind == "SPACE":
            on_new_line = on_new_line or "\n" in text
            continue
        if kind == "OPEN":
            raise SourceError(f"this {'comment' if text == '/*' else 'string'} does not end", span)
        if kind == "STRAY":
            kind, error = BAD, unexpected_character(source, span.start)
        elif kind == "NUMBER":
            try:
                kind, value = "LITERAL", _number(span, match["suffix"])
            except SourceError as problem:
                kind, error = BAD, problem
        elif kind == "STR":
            kind = "LITERAL"
            value = re.sub(r"\\([\s\S])", lambda it: _ESCAPES.get(it[1], it[0]), text[1:-1])
        elif text in _OUTSIDE_THE_CORE:
            kind, error = BAD, unsupported(_OUTSIDE_THE_CORE[text], span)
        elif kind == "SYMBOL" or text in RESERVED:
            kind = text
        tokens.append(Token(kind or "", text, span, on_new_line, brackets[-1] != "{", value, error))
        on_new_line = False
        if kind in ("(", "[", "{", "%{"):
            if len(brackets) > MAX_BRACKETS:
                raise SourceError(f"brackets nest more than {MAX_BRACKETS} deep here", span)
            brackets.append(text)
        elif kind in (")", "]", "}") and len(brackets) > 1:
            brackets.pop()
    end = len(source.text.rstrip())
    return [*tokens, Token(END, "", Span(source, end, end), True, False)]


def _number(span: Span, suffix: str) -> int | float:
    if re.fullmatch(r"[iu](8|16|32|64|128|size)|f(32|64)", suffix):
        raise unsupported("a number with a suffix", span)
    if suffix:
        help = "numbers have no exponent, no hex digits and no `_`"
        raise SourceError("a letter cannot follow a number", span, help=help)
    if "." in span.text:
        return float(span.text)
    if (value := decimal_value(span.text)) > GREATEST_INT:
        raise SourceError("this number does not fit an Integer", span)
    return value
