"""The one lexer of Harsh, of Rust, and of the runs in printed IR."""

import re
from typing import Literal

from ...support.diagnostics import MAX_ERRORS
from .tokens import (
    BLOCK,
    CLOSERS,
    GROUP,
    INDEX,
    KEYWORD,
    LIFETIME,
    LITERAL,
    NAME,
    NOTHING,
    PUNCTUATION,
    ZONE,
    Fault,
    Token,
    at,
    comment_end,
    new_token,
)

Spelling = Literal["harsh", "rust"]

MAX_DEPTH = 200


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


KEYWORDS = words(
    "as async await break const continue do dyn else enum extern fn for if impl in let loop match"
    " mod move mut pub ref return static struct trait type unsafe use where while"
)

_SPACE = r"\t\n\v\f\r \x85\u200e\u200f\u2028\u2029"
_LETTER = rf"[^\x00-@\[-^`{{-\x7f{_SPACE}]"
_WORD = rf"[^\x00-/:-@\[-^`{{-\x7f{_SPACE}]"
_TOKEN = re.compile(
    rf"""(?:[{_SPACE}]++|//[^\n]*+)*+(?:
      (?P<word>[A-Za-z_][A-Za-z0-9_]*+(?![\#"'\x80-\U0010ffff]))
    | (?P<open>[(\[{{])
    | (?P<close>[)\]}}])
    | (?P<literal>
        (?: [bc]?"(?:[^"\\]++|\\.)*+"
          | [bc]?r(?P<hashes>\#*+)".*?"(?P=hashes)
          | b?'(?:[^'\\\n]|\\.[^'\n]*+)'
          | 0[xob]
          | [0-9][0-9_]*+(?:\.[0-9][0-9_]*+)?(?:[eE][+-][0-9])?(?!\.(?![.]|{_LETTER}))
        ){_WORD}*+
        | [0-9][0-9_]*+(?:\.[0-9][0-9_]*+|\.))
    | (?P<unclosed>[bc]?(?:r\#*+)?")
    | (?P<name>(?:r\#)?{_LETTER}{_WORD}*+)
    | (?P<index>\.\ *+[0-9]++)
    | (?P<comment>/\*)
    | (?P<punctuation>
        ::|->|=>|<-|<\||\|>|\|\||&&|\.\.[.=]?|<<=?|>>=?|[-+*/%^&|=!<>]=?|[.,;:\#$?@~\\])
    | (?P<lifetime>'(?:r\#)?{_LETTER}{_WORD}*+)
    | (?P<block>`[0-9]++`)
    | (?P<end>\Z)
    | (?P<stray>.))""",
    re.VERBOSE | re.DOTALL,
)
_SHEBANG = re.compile(r"#!(?!\s*(?:\[|//|/\*))[^\n]*")
_KINDS = {"literal": LITERAL, "index": INDEX, "lifetime": LIFETIME, "block": BLOCK}
_ARROWS = ("<-", "<|", "|>")


def shebang_of(text: str) -> str:
    found = _SHEBANG.match(text)
    return found[0] if found else ""


def lex(
    text: str, spelling: Spelling | None = None, faults: list[Fault] | None = None
) -> list[Token]:
    """Tokens in their bracket groups, then one with no text that has the last gap.

    Without a spelling, the text is a run from IR. Rust's macro bodies are groups like any other.
    With `faults`, a stray character is noted there, and passes for a name.
    """
    match, is_rust = _TOKEN.match, spelling == "rust"
    run: list[Token] = []
    enclosing: list[tuple[Token, list[Token]]] = []
    gap_start = position = len(shebang_of(text)) if spelling else 0
    while True:
        found = match(text, position)
        assert found and found.lastgroup
        what = found.lastgroup
        start, position = found.span(what)
        word = text[start:position]
        if what == "word" or what == "name":
            kind = KEYWORD if word in KEYWORDS else NAME
        elif what == "comment":
            position = comment_end(text, start) or 0
            if not position:
                raise Fault("this comment is never closed", _here(word, start), "end it with `*/`")
            continue
        else:
            kind = _KINDS.get(what, PUNCTUATION)
        gap, gap_start = text[gap_start:start], position
        token = new_token((kind, word, gap, start, position, (), None))
        if what == "word" or (what == "punctuation" and not (is_rust and word in _ARROWS)):
            run.append(token)
        elif what == "open":
            if len(enclosing) == MAX_DEPTH:
                raise Fault(f"brackets nest more than {MAX_DEPTH} deep here", token)
            enclosing.append((token, run))
            run = []
        elif what == "close":
            items = tuple(run)
            opener, run = _opener_of(token, enclosing)
            if word == "}" and not is_rust and _wants_zone(run):
                whole = text[opener.start : position]
                run.append(Token(ZONE, whole, opener.gap, opener.start, position))
            else:
                run.append(new_token((GROUP, *opener[1:5], items, token)))
        elif what == "punctuation":
            # The space keeps the two apart when they are written out as Harsh.
            run.append(Token(kind, word[0], gap, start, start + 1))
            run.append(Token(kind, word[1], " ", start + 1, position))
        elif what == "end":
            if enclosing:
                opener = enclosing[-1][0]
                help = f"end it with `{CLOSERS[opener.text]}`"
                raise Fault(f"this `{opener.text}` is never closed", opener, help)
            return [*run, Token(NOTHING, "", gap, start, start)]
        elif what == "unclosed":
            raise Fault("this string is never closed", token)
        elif what == "stray" or (kind == BLOCK and spelling):
            _note_stray(word[0], start, faults)
            run.append(token._replace(kind=NAME))
        else:
            if what == "name":
                _check_name(word, start, faults)
            run.append(token)


def _here(text: str, start: int) -> Token:
    return Token(PUNCTUATION, text, "", start, start + len(text))


def _note_stray(character: str, start: int, faults: list[Fault] | None) -> None:
    shown = f"`{character}`" if character.isprintable() else f"U+{ord(character):04X}"
    fault = Fault(f"stray character {shown}", _here(character, start))
    if faults is None or len(faults) == MAX_ERRORS:
        raise fault
    faults.append(fault)


def _check_name(word: str, start: int, faults: list[Fault] | None) -> None:
    for offset, character in enumerate(word):
        if not character.isascii() and not f"a{character}".isidentifier():
            _note_stray(character, start + offset, faults)


def _opener_of(
    closer: Token, enclosing: list[tuple[Token, list[Token]]]
) -> tuple[Token, list[Token]]:
    if not enclosing:
        raise Fault(f"this `{closer.text}` closes nothing", closer)
    opener = enclosing[-1][0].text
    if CLOSERS[opener] != closer.text:
        raise Fault(f"expected `{CLOSERS[opener]}` to close a `{opener}`", closer)
    return enclosing.pop()


def _wants_zone(run: list[Token]) -> bool:
    """Whether `name!` or `macro_rules! name` has just been read."""
    last = len(run) - 1
    if at(run, last).kind == NAME and at(run, last - 2).text == "macro_rules":
        last -= 1
    return at(run, last)[1:3] == ("!", "") and at(run, last - 1).kind == NAME
