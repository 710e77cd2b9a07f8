"""Where parsing can go on after an error, in a language whose blocks stand in braces."""

import re
from collections.abc import Container, Sequence

from ..support.source import Span

_INDENTATION = re.compile(r"\s*")
_CONTINUATIONS = (")", "]", "{", ".")


def _change_of_depth(token: Span) -> int:
    return token.text.endswith("{") - (token.text == "}")


def braces_pair_up(tokens: Sequence[Span]) -> bool:
    """If they do not, nothing says which block a token is in."""
    depth = 0
    return all((depth := depth + _change_of_depth(it)) >= 0 for it in tokens) and not depth


def _indentation(token: Span) -> int:
    found = _INDENTATION.match(token.source.lines[token.place.line - 1])
    return found.end() if found else 0


def begins_line(token: Span) -> bool:
    return token.place.column == _indentation(token) + 1


def item_end(tokens: Sequence[Span], start: int, failed: int, sequels: Container[str] = ()) -> int:
    """Of the item of a block that begins at `start`, and was read as far as `failed`.

    That is the block's `}`, or the next line that is no deeper and begins with none of `sequels`.
    """
    depth, indentation = 0, _indentation(tokens[start])
    for index in range(start, len(tokens)):
        token = tokens[index]
        may_begin = not (depth or token.text in _CONTINUATIONS or token.text in sequels)
        is_past = index > start and index >= failed
        if may_begin and is_past and begins_line(token) and _indentation(token) <= indentation:
            return index
        if (depth := depth + _change_of_depth(token)) < 0:
            return index
    return len(tokens)


def next_definition(tokens: Sequence[Span], start: int, keywords: Container[str]) -> int:
    """The first from `start` on that begins in the first column."""
    found = (it for it in range(start, len(tokens)) if tokens[it].text in keywords)
    return next((it for it in found if tokens[it].place.column == 1), len(tokens))
