"""How far a program may go. docs/limits.md lists these."""

from ...support.diagnostics import SourceError
from ...support.source import Span

MAX_BRACKETS = 200

MAX_DEPTH = 3000
"""Of the syntax tree, in which each operator of a chain and each `else if` is a level."""

MAX_NESTED_CLEANUPS = 6
"""Each level of a cleanup inside a cleanup at least doubles the code."""

MAX_CLEANUP_COPIES = 1000
"""Of those inside one cleanup."""


def too_deep(where: Span) -> SourceError:
    message = f"expressions and statements nest more than {MAX_DEPTH} deep here"
    return SourceError(message, where, help="each operator of a chain, or `else if`, is a level")
