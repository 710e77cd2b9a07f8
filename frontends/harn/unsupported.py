"""Names the construct at which a function leaves the scalar subset.

The subset's grammar cannot tell valid Harn that it lacks from text that is not Harn at all. The
mistakes that no Harn could be are errors; all else counts as unsupported.
"""

from collections.abc import Sequence

from ...support.diagnostics import SourceError
from ...support.source import Span
from ..grammar import END, Token, UnexpectedToken
from .lexer import ASSIGNMENTS, BINARY_OPERATORS, KEYWORDS

_CONSTRUCTS = {
    **dict.fromkeys(("STRING", "LONG_STRING", "RAW_STRING"), "a string"),
    **dict.fromkeys((".", "?."), "a member access"),
    **dict.fromkeys(("..", "..="), "a range outside `for`"),
    "DURATION": "a duration",
    "[": "a list or an index",
    "{": "a dict or a closure",
    "fn": "a nested function or a closure",
    "...": "a spread or a rest parameter",
    "PRINT": "printing inside an expression",
    "@": "an attribute",
}
_NEEDS_OPERAND = BINARY_OPERATORS - {"<", ">"} | ASSIGNMENTS | {"**", "!", "while"}
_STARTS_NO_OPERAND = (
    BINARY_OPERATORS - {"-"}
    | ASSIGNMENTS
    | {END, ")", "}", ",", ";", ":", "**", "const", "let", "var", "while", "for", "return", "else"}
)
_STARTS_STATEMENT = {"const", "let", "var", "while", "return", "break", "continue"}


class Unsupported(Exception):
    """Valid Harn, for all we know, that cannot be compiled."""

    def __init__(self, construct: str, span: Span, cause: "Unsupported | None" = None) -> None:
        self.construct = construct
        self.span = span
        self.root: Unsupported = cause.root if cause else self
        """Where the chain of unsupported callees and constants ends."""


def explain(error: UnexpectedToken, tokens: Sequence[Token], rule: str) -> Exception:
    """What to raise for the first token that does not fit the subset's grammar."""
    token, index = error.token, error.index
    before = [it.type for it in tokens[max(index - 2, 0) : index]] or [""]
    following = tokens[index + 1].type if index + 1 < len(tokens) else END
    if rule == "signature" and (construct := _in_signature(tokens[:index], token)):
        return Unsupported(construct, token.span)
    if _is_mistake(before[-1], token.type, following) or _is_malformed_number(tokens, index):
        return SourceError(error.diagnostic.message, token.span)
    if before[0] == ":" and before[-1] == "NAME" and token.type in ("?", "<", "|", "&"):
        return Unsupported("a type that is not int, float or bool", tokens[index - 1].span)
    if token.type in _CONSTRUCTS:
        return Unsupported(_CONSTRUCTS[token.type], token.span)
    if token.type not in KEYWORDS and before[-1] == "NAME" and token.type.isupper() and index:
        # Words such as `require` and `emit` are keywords only at the start of their constructs.
        token = tokens[index - 1] if token.type not in ("NL", END) else token
    return Unsupported(
        f"`{token.text}` here" if token.text.strip() else "this line's end", token.span
    )


def _in_signature(read: Sequence[Token], token: Token) -> str | None:
    types = [it.type for it in read]
    if not types:
        return "type parameters" if token.type == "<" else None
    if types.count("(") == types.count(")"):
        return "a result type that is not int, float or bool" if "->" in types else None
    parameter = types[max(at for at, it in enumerate(types) if it in ("(", ",")) :]
    if ("=" in types and parameter[1:3] != ["NAME", ":"]) or "=" in parameter:
        return None
    if ":" in parameter:
        return "a parameter type that is not int, float or bool"
    return "a missing parameter type" if parameter[-1] == "NAME" and token.type in ",)=" else None


def _is_mistake(before: str, found: str, following: str) -> bool:
    return (
        (before in _NEEDS_OPERAND and found in _STARTS_NO_OPERAND)
        or (before in ("const", "let", "var") and found not in ("{", "[", "("))
        or (before in ("INT", "FLOAT", ")", "}") and found in _STARTS_STATEMENT)
        or (
            before in ("NL", "{", ";", "(", "return")
            and found in _STARTS_NO_OPERAND & (BINARY_OPERATORS | ASSIGNMENTS)
        )
        or (before not in ("NL", "}") and found == "NL" and following == "-")
    )


def _is_malformed_number(tokens: Sequence[Token], index: int) -> bool:
    """`1.`, `.5`, `1e5`, `0x1f` and `1_000`."""
    if index >= len(tokens):
        return False
    token, after = tokens[index], tokens[index + 1 : index + 2]
    if token.type == ".":
        return not after or not (after[0].type == "NAME" or after[0].type in (*KEYWORDS, "NL"))
    previous = tokens[index - 1]
    touches = index > 0 and previous.span.end == token.span.start
    return touches and previous.type in ("INT", "FLOAT") and token.type == "NAME"
