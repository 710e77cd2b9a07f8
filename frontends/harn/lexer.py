"""Harn's tokens: all of them, since any file must be read, whatever its functions use."""

import re
from collections.abc import Iterator, Sequence

from ...support.diagnostics import Errors, SourceError
from ...support.source import Source, Span
from ..grammar import Token, unexpected_character
from ..literals import GREATEST_INT, decimal_value

KEYWORDS = frozenset(
    """break catch const continue defer else enum extends false finally fn for guard if impl import
    in interface let match nil override parallel pipeline pub retry return spawn struct throw throws
    true try type var while yield""".split()  # noqa: SIM905
)
ASSIGNMENTS = frozenset(("=", "+=", "-=", "*=", "/=", "%="))
CLOSERS = {"(": ")", "[": "]", "{": "}"}


_INFIX = {
    *("||", "&&", "==", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "%", "**"),
    *("??", "|>", "?", ":", "..", "..="),
}
_LEADING = {"if": "LEADING_IF", "match": "LEADING_MATCH"}
"""What these words are where they start a statement, which no operator may then continue."""
_BEFORE_STATEMENT = ("NL", ";", "{")
_NO_BREAK_AFTER = {
    *(*_INFIX, *ASSIGNMENTS, *_BEFORE_STATEMENT, ",", "(", "->", "|", *_LEADING.values()),
    *("const", "fn", "for", "if", "in", "let", "match", "pipeline", "var", "while"),
}
_NO_BREAK_BEFORE = _INFIX - {"-"} | {")", "{", "}", "else", "in", "=", ".", "?.", "->", ","}

_TOKEN = re.compile(
    r"""
    (?:[^\S\n]|\\\n|//[^\n]*)*+
    (?:
        (?P<raw>r\#*")
      | (?P<word>[^\W\d]\w*)
      | (?P<FLOAT>[0-9]+\.[0-9]+)
      | (?P<DURATION>[0-9]+(?:ms|[smhdw])\b)
      | (?P<INT>[0-9]+)
      | (?P<NL>\n)
      | (?P<comment>/\*)
      | (?P<TYPE_ARGUMENTS>(?<=\w)<(?:[\w ,<>]|\|(?!\|)|\?(?=[>,])){1,200}>(?=\())
      | (?P<symbol>\.\.[.=]?|[=!<>+\-*/%]=|&&|\|[|>]|\?[?.]|\*\*|->|[{}()\[\],:;.=!+\-*/%<>?|&@])
      | (?P<LONG_STRING>\"\"\")
      | (?P<STRING>")
      | (?P<end>\Z)
      | (?P<other>.)
    )""",
    re.VERBOSE,
)
_COMMENT_MARK = re.compile(r"/\*|\*/")
_STRING_MARK = re.compile(r'\\[^\n]|\$\{|["\n]')
_LONG_STRING_MARK = re.compile(r'\\[\\$]|\$\{|"""')
_HOLE_MARK = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}\\"]', re.DOTALL)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "0": "\0", "\\": "\\", '"': '"', "$": "$"}


def tokenise(span: Span) -> list[Token]:
    """The tokens of a stretch of text, without the line breaks that end no statement."""
    tokens: list[Token] = []
    with Errors() as errors:
        scanned = list(_scan(span, errors))
    for token in scanned:
        if token.type == "NL" and (not tokens or tokens[-1].type in _NO_BREAK_AFTER):
            continue
        if token.type in _NO_BREAK_BEFORE and tokens and tokens[-1].type == "NL":
            assigns = token.type == "=" and len(tokens) > 2 and tokens[-3].type in _BEFORE_STATEMENT
            if not assigns:
                tokens.pop()
        if token.type in _LEADING and tokens and tokens[-1].type in _BEFORE_STATEMENT:
            token = token._replace(type=_LEADING[token.type])
        tokens.append(token)
    return tokens


def _scan(span: Span, errors: Errors) -> Iterator[Token]:
    source, position, end = span
    text = source.text
    if position == 0 and text.startswith("#!"):
        position = len(source.lines[0])
    while (match := _TOKEN.match(text, position, end)) and (kind := match.lastgroup or "") != "end":
        start, position = match.span(kind)
        if kind == "word":
            kind = match[kind] if match[kind] in KEYWORDS else "NAME"
        elif kind == "symbol":
            kind = match[kind]
        elif kind == "INT" and decimal_value(match[kind]) > GREATEST_INT:
            message = f"an integer literal can be at most {GREATEST_INT}"
            errors.add(SourceError(message, Span(source, start, position)))
        elif kind == "comment":
            position = _comment_end(source, start, end)
            continue
        elif kind == "raw":
            kind, position = "RAW_STRING", _raw_string_end(Span(source, start, position))
        elif kind.endswith("STRING"):
            position = _read_string(Span(source, start, position), end)[1]
        elif kind == "other":
            errors.add(unexpected_character(source, start))
            position = source.line_end(start)
        yield Token(kind, Span(source, start, position))


def _comment_end(source: Source, start: int, end: int) -> int:
    depth = 0
    for mark in _COMMENT_MARK.finditer(source.text, start, end):
        depth += 1 if mark[0] == "/*" else -1
        if depth == 0:
            return mark.end()
    raise SourceError("this comment is never closed", Span(source, start, start + 2))


def _raw_string_end(opening: Span) -> int:
    closing = '"' + opening.text[1:-1]
    found = re.compile(f"{closing}|\n").search(opening.source.text, opening.end)
    if found is None or found[0] != closing:
        raise SourceError("this string is not closed on its line", opening)
    return found.end()


def string_parts(string: Span) -> list[str | Span]:
    """The text of a `STRING` token, and the expression of each hole in it."""
    return _read_string(string._replace(end=string.start + 1), string.end)[0]


def _read_string(opening: Span, end: int) -> tuple[list[str | Span], int]:
    source, position = opening.source, opening.end
    marks = _STRING_MARK if opening.text == '"' else _LONG_STRING_MARK
    parts: list[str | Span] = []
    text = ""
    while (mark := marks.search(source.text, position, end)) and mark[0] != "\n":
        text += source.text[position : mark.start()]
        position = mark.end()
        if mark[0] == opening.text:
            return [part for part in (*parts, text) if part], position
        if mark[0] == "${":
            hole = _hole(Span(source, *mark.span()), end)
            parts += text, hole
            text, position = "", hole.end + 1
        else:
            text += _ESCAPES.get(mark[0][1], mark[0])
    raise SourceError("this string is never closed", opening)


def _hole(opening: Span, end: int) -> Span:
    source, depth = opening.source, 1
    for mark in _HOLE_MARK.finditer(source.text, opening.end, end):
        if mark[0] == "\\":
            raise SourceError("a `\\` cannot stand in a hole", Span(source, *mark.span()))
        if mark[0] == '"':
            break
        depth += (mark[0] == "{") - (mark[0] == "}")
        if depth == 0:
            hole = Span(source, opening.end, mark.start())
            if not hole.text.strip():
                raise SourceError("this hole is empty", opening._replace(end=mark.end()))
            return hole
    raise SourceError("this hole is never closed", opening)


def pair_brackets(tokens: Sequence[Token]) -> dict[int, int]:
    """For the index of each opening bracket, that of its closing one."""
    pairs: dict[int, int] = {}
    open_: list[int] = []
    for index, token in enumerate(tokens):
        if token.type in CLOSERS:
            open_.append(index)
        elif token.type in (")", "]", "}"):
            if not open_:
                raise SourceError(f"this `{token.type}` closes nothing", token.span)
            opening = tokens[open_[-1]]
            if CLOSERS[opening.type] != token.type:
                raise SourceError(
                    f"expected `{CLOSERS[opening.type]}`, found `{token.type}`",
                    token.span,
                    help=f"the `{opening.type}` on line {opening.span.place.line} is still open",
                )
            pairs[open_.pop()] = index
    if open_:
        raise SourceError(
            f"this `{tokens[open_[-1]].type}` is never closed", tokens[open_[-1]].span
        )
    return pairs
