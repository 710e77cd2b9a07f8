"""Finds the place in the program at which the compiler's own recursion ran out."""

from traceback import walk_tb

from xdsl.ir import Operation

from ..dialects.attributes import place_of
from ..frontends.cursor import TokenCursor
from ..support.diagnostics import SourceError
from ..support.source import Place, Span

NESTING = 2000
"""So many levels of any construct compile."""
RECURSION_LIMIT = 25_000
"""Front ends recur as deep as the source nests. This many frames still fit the C stack."""


def too_deep(error: RecursionError, name: str) -> SourceError:
    """At what the innermost call was working on. So no front end or pass has to count levels."""
    frames = [frame for frame, _ in walk_tb(error.__traceback__)]
    places = (_place_in(value) for frame in reversed(frames) for value in frame.f_locals.values())
    where = next(filter(None, places), Place(name, 1, 1))
    help = f"up to {NESTING:,} levels compile; give some of the parts names of their own"
    return SourceError("the program nests too deeply here", where, help=help)


def _place_in(value: object) -> Span | Place | None:
    if isinstance(value, Operation):
        return place_of(value) if hasattr(value, "location") else None
    if isinstance(value, TokenCursor):
        value = value.peek()
    span = value if isinstance(value, Span) else getattr(value, "span", None)
    return span if isinstance(span, Span) else None
