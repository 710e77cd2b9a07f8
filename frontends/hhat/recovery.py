"""What is left to parse after an error."""

from bisect import bisect_left
from collections.abc import Sequence

from ..grammar import Token
from ..recovery import begins_line, braces_pair_up, item_end, next_definition
from .lexer import RESERVED

_JOINERS = ("=", ":", "::", ".", "*")
"""No item ends with one."""


def _begins_item(before: Token, token: Token) -> bool:
    goes_on = before.type in _JOINERS or token.type in ("{", "(", "<", "=", ":", ".", "*")
    return before.type == "{" or (not goes_on and begins_line(token.span))


def without_item(tokens: Sequence[Token], offset: int) -> tuple[list[Token], list[Token]]:
    """The headers of the blocks around the item at this offset, and all that follows the item."""
    spans = [it.span for it in tokens]
    failed = bisect_left(spans, offset + 1, key=lambda it: it.end)
    starts, braces, brackets = [0], list[int](), [0]
    for index, token in enumerate(tokens[:failed]):
        if braces:
            is_first = not brackets[-1] and _begins_item(tokens[index - 1], token)
        else:
            is_first = not brackets[-1] and token.type in RESERVED
        starts[-1] = index if is_first else starts[-1]
        brackets[-1] += (token.type in ("(", "[", "<")) - (token.type in (")", "]", ">"))
        if token.type == "{":
            for stack, first in ((starts, index + 1), (braces, index), (brackets, 0)):
                stack.append(first)
        elif token.type == "}" and braces:
            del starts[-1], braces[-1], brackets[-1]
    if not (braces and braces_pair_up(spans)) or tokens[starts[-1]].type == "}":
        onward = max(failed, starts[0] + 1)
        return [], list(tokens[next_definition(spans, onward, RESERVED) :])
    headers = [
        it for start, end in zip(starts, braces, strict=False) for it in tokens[start : end + 1]
    ]
    return headers, list(tokens[item_end(spans, starts[-1], failed) :])
