"""Text to tokens. Line breaks are left to `layout`."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from ...support.diagnostics import Errors, SourceError
from ...support.source import Source, Span
from ..characters import unexpected_character
from ..literals import GREATEST_INT, decimal_value
from . import syntax
from .errors import Unsupported, error

OPENERS = ("(", "[", "{")
CLOSERS = (")", "]", "}")

_RESERVED = {
    *("fn", "type", "test", "var", "for", "in", "if", "then", "else", "match", "catch", "handle"),
    *("do", "raise", "return", "with", "where", "true", "false", "and", "or", "not", "par"),
    *("while", "_"),
}

_GAP = re.compile(r"(?:[ \t\n]+|//.*)*")
_DIGITS = "[0-9](?:_*[0-9])*"
_TOKEN = re.compile(
    rf"""(?P<word>[A-Za-z_][A-Za-z0-9_]*)
    | (?P<hex>0x[0-9A-Fa-f](?:_*[0-9A-Fa-f])*)
    | (?P<number>{_DIGITS}(?P<fraction>(?:\.{_DIGITS})?(?:[eE]-?{_DIGITS})?))
    | (?P<quote>\\?["'])
    | (?P<foreign>&&|\|\||[-+*/%]=|\?)
    | (?P<symbol>:=|==|!=|<=|>=|->|=>|\*\*|\.\.|[][(){{}},:.=<>+*/%|!;&@-])""",
    re.VERBOSE,
)
_INDEX = re.compile("(?P<number>[0-9]{1,18})(?P<fraction>)")
_WORD_TAIL = re.compile(r"[A-Za-z0-9_]*")
_ESCAPE = re.compile(r"""\\(?:([nrt\\"'{}])|u\{([0-9A-Fa-f]{1,6})\})""")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}
_BRACE_OR_QUOTE = re.compile(r"""\\.|[{}"'\n]""")
_FOLLOWS_A_STRING = re.compile(r"\s*(?:[-+*/%=<>,.:;|)\]}]|!=|(?:then|else|and|or|is|if|with)\b)")
_OUR_SPELLINGS = {"&&": "write `and`", "||": "write `or`"}


class Token(NamedTuple):
    kind: str
    """`NAME`, `UNAME`, `INT`, `FLOAT`, `STR`, one of `layout`'s, or else the token's own text."""
    span: Span
    value: Any = None
    """A number, or the parts of a string."""
    indent: int = 0
    """The column of its line, or of the line that its line continues."""


class _Hole(NamedTuple):
    expression: syntax.Node
    end: int


class Lexer:
    def __init__(self, source: Source, parse: Callable[[list[Token]], syntax.Node]) -> None:
        """Braces in a string are an interpolation only if `parse` takes what they hold."""
        self._source = source
        self._text = source.text
        self._parse = parse
        # A brace is tried once for each brace around it, which would take exponential time.
        self._holes: dict[int, _Hole | None] = {}

    def tokens(self) -> list[Token]:
        tokens: list[Token] = []
        at = 0
        with Errors() as errors:
            while (at := self._skip(_GAP, at)) < len(self._text):
                try:
                    tokens.append(self._token(at, tokens, in_hole=False))
                    at = tokens[-1].span.end
                except SourceError as fault:
                    errors.add(fault)
                    at = self._source.line_end(at)
        return tokens

    def _skip(self, pattern: re.Pattern[str], at: int) -> int:
        match = pattern.match(self._text, at)
        return match.end() if match else at

    def _token(self, at: int, earlier: list[Token], in_hole: bool) -> Token:
        is_member = bool(earlier) and earlier[-1].kind == "."
        match = (is_member and _INDEX.match(self._text, at)) or _TOKEN.match(self._text, at)
        if match is None or (match[0][0] == "\\" and not in_hole):
            message = unexpected_character(self._source, at).diagnostic.message
            raise error("E_LEX_CHAR", message, Span(self._source, at, at + 1))
        text, span = match[0], Span(self._source, at, match.end())
        if text[0].isdigit():
            return self._number(match, span)
        match match.lastgroup:
            case "word" if is_member or text not in _RESERVED:
                return Token("UNAME" if text[0].isupper() else "NAME", span)
            case "quote":
                return self._string(span)
            case "foreign" if text == "?":
                raise Unsupported("typed holes", span)
            case "foreign":
                help = _OUR_SPELLINGS.get(text, f"write `x := x {text[0]} y`")
                raise Unsupported(f"the borrowed spelling `{text}`", span, help)
            case _:
                return Token(text, span)

    def _number(self, match: re.Match[str], span: Span) -> Token:
        whole = span._replace(end=self._skip(_WORD_TAIL, span.end))
        if whole != span:
            raise error("E_LEX_NUMBER", f"`{whole.text}` is not a number", whole)
        digits = match[0].replace("_", "")
        if match["fraction"]:
            return Token("FLOAT", span, float(digits))
        value = decimal_value(digits) if match["number"] else int(digits, 16)
        if value > GREATEST_INT:
            raise error("E_LEX_NUMBER", f"an `Int` literal is at most {GREATEST_INT}", span)
        return Token("INT", span, value)

    def _string(self, quote: Span) -> Token:
        parts: list[str | syntax.Node] = []
        characters: list[str] = []
        closer, at = quote.text, quote.end
        plain_until = at
        while not self._text.startswith(closer, at):
            character = self._text[at : at + 1]
            if character in ("", "\n"):
                raise error("E_LEX_STRING", "this string does not end on its line", quote)
            if character == "{" and at >= plain_until:
                if hole := self._hole(at):
                    parts += "".join(characters), hole.expression
                    characters, at = [], hole.end
                    continue
                plain_until = self._plain_group_end(at, closer)
            character, at = self._escape(at) if character == "\\" else (character, at + 1)
            characters.append(character)
        parts.append("".join(characters))
        return Token("STR", quote._replace(end=at + len(closer)), [it for it in parts if it != ""])

    def _escape(self, at: int) -> tuple[str, int]:
        match = _ESCAPE.match(self._text, at)
        if match is None:
            help = r"""the escapes are \n \r \t \\ \" \' \{ \} and \u{HEX}"""
            raise error("E_LEX_ESCAPE", "unknown escape", Span(self._source, at, at + 2), help)
        if match[1]:
            return _CONTROLS.get(match[1], match[1]), match.end()
        code = int(match[2], 16)
        if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
            span = Span(self._source, at, match.end())
            raise error("E_LEX_ESCAPE", f"U+{code:X} is not a character", span)
        return chr(code), match.end()

    def _plain_group_end(self, brace: int, closer: str) -> int:
        """Where the text that an unused `{` opens is over: at its `}`, unless a quote is first."""
        depth = 0
        for match in _BRACE_OR_QUOTE.finditer(self._text, brace):
            depth += (match[0] == "{") - (match[0] == "}")
            if match[0] in (closer, "\n"):
                break
            if depth == 0:
                return match.end()
        return brace

    def _hole(self, brace: int) -> _Hole | None:
        if brace not in self._holes:
            try:
                self._holes[brace] = self._read_hole(brace)
            except SourceError:
                self._holes[brace] = None
        return self._holes[brace]

    def _read_hole(self, brace: int) -> _Hole | None:
        tokens: list[Token] = []
        at, open_braces = brace + 1, [brace]
        try:
            while open_braces:
                start = self._skip(_GAP, at)
                if start == len(self._text) or "\n" in self._text[at:start]:
                    return None
                tokens.append(self._token(start, tokens, in_hole=True))
                if tokens[0].kind == "{":
                    return None
                if tokens[-1].kind == "{":
                    open_braces.append(start)
                elif tokens[-1].kind == "}":
                    open_braces.pop()
                at = tokens[-1].span.end
        finally:
            # Each that is still open would only be read up to the same point again.
            self._holes.update(dict.fromkeys(open_braces))
        kinds = [token.kind for token in tokens[:-1]]
        if kinds in ([], ["INT"], ["FLOAT"], ["-", "INT"], ["-", "FLOAT"]):
            return None
        if kinds == ["STR"] and _FOLLOWS_A_STRING.match(tokens[0].span.text, 1):
            return None
        return _Hole(self._parse(tokens[:-1]), at)
