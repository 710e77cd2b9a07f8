"""The limits that keep a few lines from asking for exponentially large types or code."""

from collections import defaultdict
from collections.abc import Hashable

from ...support.diagnostics import SourceError
from ...support.source import Place, Span
from . import syntax, types

MAX_TYPE_SIZE = 256
MAX_INSTANCES = 1000
"""Of one generic function or type."""

_HELP = "a generic function or type must not use itself with ever larger types"


def _refusal(what: str, where: Span | Place | None, help: str) -> SourceError:
    """No `Unsupported`, since it stops the whole file."""
    return SourceError(f"E_UNSUPPORTED: Newel does not compile {what}", where, help=help)


def require_modest(type: types.Type, where: Span | Place | None, help: str = _HELP) -> None:
    parts = [type]
    for part in parts:
        parts += types.parts_of(part)
        if len(parts) > MAX_TYPE_SIZE:
            raise _refusal(f"a type of over {MAX_TYPE_SIZE} parts", where, help)


def require_modest_as_written(type: types.Type, where: Span) -> None:
    require_modest(type, where, "declare a record for some of its parts")


class Instances:
    """Counts the lists of types that each generic definition is used with."""

    def __init__(self) -> None:
        self._seen: dict[syntax.Node, set[Hashable]] = defaultdict(set)

    def note(self, definition: syntax.Node | None, arguments: Hashable) -> None:
        if definition:
            self._seen[definition].add(arguments)
            if len(self._seen[definition]) > MAX_INSTANCES:
                what = f"`{definition.span.text}` for over {MAX_INSTANCES:,} lists of types"
                raise _refusal(what, definition.span, _HELP)
