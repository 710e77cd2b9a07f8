"""H-hat's tokens."""

import re
from string import hexdigits

from ...dialects.hhat.limits import MAX_BRACKETS, MAX_NESTING, TOO_DEEP
from ...support.diagnostics import SourceError
from ...support.source import Source, Span
from ..characters import unexpected_character
from ..grammar import Token

NAME = r"\??[@+]?[A-Za-z_][A-Za-z0-9_-]*"

BAD = "BAD"
"""The type of a token that no rule takes. `error_in` says what is wrong with it."""

_MAX_DIGITS = 400
_LINKS = (".", "*", "(", "<")
"""What puts an expression one level further down."""
RESERVED = frozenset(("use", "type", "fn", "metafn", "modifier", "super-type", "const", "main"))
_TOKEN = re.compile(
    rf"""(?P<blank>[ \t\n,;]+|//.*|/-(?s:.*?)-/|/\*(?s:.*?)\*/)
    |(?P<NAME>{NAME})
    |(?P<FLOAT>[@+]?-?(?:0|[1-9][0-9]*)\.[0-9]+)
    |(?P<INT>[@+]?-?(?:0[xX][0-9a-fA-F]+|0|[1-9][0-9]*))
    |(?P<STRING>"(?:[^"\\\n]|\\.)*")
    |(?P<HOOK>\#(?:ct|rt)_(?:init|read|write|drop)\b)
    |(?P<mark>\.\.\.|::(?!:)|[][(){{}}<>:=.*&%])
    |(?P<BAD>".*|.)""",
    re.VERBOSE,
)


def shape_error(message: str, where: Span, help: str = "") -> SourceError:
    return SourceError(f"H01: {message}", where, help=help)


def tokens_of(source: Source) -> list[Token]:
    tokens: list[Token] = []
    text, start = source.text, 0
    while found := _TOKEN.match(text, start):
        type, word = found.lastgroup or "", found[0]
        if type == "FLOAT" and tokens and tokens[-1].type == ".":
            type, word = "INT", word.partition(".")[0]
        if type == "mark" or word in RESERVED:
            type = word
        elif type == "NAME" and word.lstrip("@+") in ("true", "false"):
            type = "BOOL"
        span = Span(source, start, start + len(word))
        is_glued = type in ("INT", "FLOAT") and text[span.end : span.end + 1].isalnum()
        if is_glued or (type == "INT" and len(word) > _MAX_DIGITS):
            type = BAD
        elif type == BAD and text.startswith(("/-", "/*"), start):
            raise shape_error("this comment is never closed", span)
        if type != "blank":
            tokens.append(Token(type, span))
        start = span.end
    _check_nesting(tokens)
    return tokens


def _check_nesting(tokens: list[Token]) -> None:
    """Refuses what is surely too deep, before time goes into its ops."""
    enclosing: list[tuple[str, int, int]] = []
    opener, before, links, options, brackets = "", "", 0, 0, 0
    for type, span in tokens:
        if type in _LINKS:
            links += 1
        elif before not in (".", "*"):
            links = 0
        options += type == ":" and opener == "("
        if type in ("(", "[", "{", "<"):
            enclosing.append((opener, links, options))
            opener, links, options, brackets = type, 0, 0, brackets + (type != "(")
        elif type in (")", "]", "}", ">") and enclosing:
            brackets -= opener != "("
            opener, links, options = enclosing.pop()
        if brackets > MAX_BRACKETS:
            raise shape_error(f"brackets nest more than {MAX_BRACKETS} deep here", span)
        if max(len(enclosing), links, options) > MAX_NESTING:
            raise shape_error(TOO_DEEP, span)
        before = type


def token_at(source: Source, start: int) -> Span:
    found = _TOKEN.match(source.text, start)
    return Span(source, start, found.end() if found and not found["blank"] else start + 1)


def error_in(bad: Token) -> SourceError:
    source, start, end = bad.span
    text, span = source.text, Span(source, start, start + 1)
    if text[end - 1] in hexdigits and text[start] != '"':
        if not text[end : end + 1].isalnum():
            return SourceError("H10: no type holds this number", bad.span)
        help = "a number has no leading zero, exponent or suffix"
        return shape_error("this is not a number", bad.span, help)
    if text[start] == '"':
        return shape_error("this string does not end on its line", span)
    if text[start] in "+-/!|^":
        return shape_error("H-hat has no operators", span, "call a function, as in `add(a b)`")
    return shape_error(unexpected_character(source, start).diagnostic.message, span)
