"""Damaged programs, made from the repository's own. A seed gives the same one every time."""

import re
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

_ROOT = Path(__file__).parents[2]
_FOLDERS = ("tests/conformance", "tests/lit", "tests/mlir", "examples")
_EXTENSIONS = {"nyash": ("nyash", "hako")}
_LARGEST_PROGRAM, _LARGEST_PIECE = 4000, 300

_TOKEN = re.compile(r'"[^"\n]*"(?<!\}")|[%@^#!]?\w+(?:\.\d+)?|\s+|[-=<>!:.|&*+?]{2}|.')
_COMMENT = re.compile(r"(?m)^[ ]*//(?! -----).*\n")
_DEFINITION = re.compile(r"(?m)^(?=[^\s})\]|=^])")
_NUMBERS = ("0", "1", "-1", "63", "64", "2147483648", "9223372036854775807", "0.0", "1e400")
_ODD = (
    *_NUMBERS,
    *("9223372036854775808", "9" * 5000, "0x", "0xFFFFFFFFFFFFFFFFF", "1_", "1.", ".5", "1e"),
    *("é", "²", "٣", "世", "e\u0301", "🙂", "\ufeff", "\u2028", "\xa0", "\0", "\t", "\r", "\f"),
    *('"', '""', '"""', "'", "\\", '"\\', '"\\u{d800}"', '"\\u{110000}"', '"{', '"${', "/*", "//"),
    *"()[]{}<>_#@$`",
)


class Program(NamedTuple):
    name: str
    """Its path, so that its imports are found."""
    data: bytes


@cache
def _programs(language):
    """Each path with its text. A lit test may hold several programs."""
    paths = [
        path
        for folder in _FOLDERS
        for extension in _EXTENSIONS.get(language, [language])
        for path in sorted((_ROOT / folder).rglob(f"*.{extension}"))
    ]
    return [
        (str(path), text)
        for path in paths
        for text in _COMMENT.sub("", path.read_text(encoding="utf-8")).split("// -----\n")
        if text.strip()
    ]


@cache
def _originals(language, whole):
    """Whole programs, or the first lines of each of their definitions."""
    if whole:
        return [it for it in _programs(language) if len(it[1]) <= _LARGEST_PROGRAM]
    return [
        (name, piece if len(piece) <= _LARGEST_PIECE else _shortened(piece))
        for name, text in _programs(language)
        for piece in _DEFINITION.split(text)
        if piece.strip()
    ]


def _shortened(piece):
    first_lines = piece[:_LARGEST_PIECE].rpartition("\n")[0]
    return first_lines + "\n" + "}" * (first_lines.count("{") - first_lines.count("}"))


def _other_text(random, language):
    return random.choice(_originals(language, whole=False))[1]


def _edited(random, parts, others):
    """With one part deleted, repeated, moved, added or replaced."""
    parts, here = list(parts), random.randrange(len(parts))
    match random.randrange(5):
        case 0:
            del parts[here]
        case 1:
            parts.insert(random.randrange(len(parts)), parts[here])
        case 2:
            moved = parts.pop(here)
            parts.insert(random.randint(0, len(parts)), moved)
        case 3:
            parts.insert(here, random.choice(others))
        case _:
            parts[here] = random.choice(others)
    return "".join(parts)


def _sort_of(token):
    first = token[0]
    return "0" if first.isdigit() else "A" if first.isupper() else "a" if first.isalpha() else first


def _swap_like_for_like(random, text, language):
    """It mostly still parses, and so reaches the checks and the lowering."""
    tokens = _TOKEN.findall(text)
    here = random.choice([i for i, it in enumerate(tokens) if it.strip(" \n(){}[],")] or [0])
    others = tokens if random.random() < 0.7 else _TOKEN.findall(_other_text(random, language))
    sort = _sort_of(tokens[here])
    like = "+-*/%<>" if sort in "+-*/<>" else [it for it in others if _sort_of(it) == sort]
    tokens[here] = random.choice(_NUMBERS if sort == "0" else like or _ODD)
    return "".join(tokens)


def _edit_token(random, text, language):
    others = _ODD if random.random() < 0.5 else _TOKEN.findall(_other_text(random, language))
    return _edited(random, _TOKEN.findall(text), others)


def _edit_line(random, text, language):
    return _edited(random, text.splitlines(True), _other_text(random, language).splitlines(True))


def _edit_byte(random, text, language):
    byte = bytes([random.randrange(128 if random.random() < 0.9 else 256)])
    return _edited(random, text, [byte.decode(errors="surrogateescape")])


def _truncate(random, text, language):
    return text[: random.randrange(len(text))]


def _splice(random, text, language):
    other = _other_text(random, language)
    return _truncate(random, text, language) + other[random.randrange(len(other)) :]


def _soup(random, text, language):
    tokens = [*_TOKEN.findall(text + _other_text(random, language)), *random.sample(_ODD, 3)]
    return random.choice(("", " ")).join(random.choices(tokens, k=random.randint(1, 25)))


_MUTATIONS = (_swap_like_for_like, _edit_token, _edit_line, _edit_byte, _truncate, _splice, _soup)
_WEIGHTS = {False: (2, 6, 2, 4, 2, 2, 2), True: (14, 3, 6, 1, 1, 1, 0)}


def damaged(language, whole, seed):
    random = Random(seed)
    name, text = random.choice(_originals(language, whole))
    count = random.choice((1, 1, 1, 2) if whole else (1, 1, 2, 3))
    for mutation in random.choices(_MUTATIONS, _WEIGHTS[whole], k=count):
        text = text and mutation(random, text, language)
    return Program(name, text.encode(errors="surrogateescape"))
