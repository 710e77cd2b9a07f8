"""Which values some patterns leave unmatched, by Maranget's test of usefulness."""

from collections.abc import Iterator, Sequence
from itertools import count

from .. import syntax

_Row = Sequence[syntax.Node | None]
"""One pattern for each part of a value. `None` matches anything."""


def unmatched(earlier: Sequence[syntax.Node], pattern: syntax.Node | None = None) -> str | None:
    """A value that only `pattern` matches, by default any that `earlier` miss, written out."""
    found = _useful([[it] for it in earlier], [pattern])
    return found[0] if found else None


def _useful(rows: Sequence[_Row], row: _Row) -> list[str] | None:
    if not row:
        return None if rows else []
    if any(all(map(_matches_all, other)) for other in rows):
        return None
    rows = [(head, *other[1:]) for other in rows for head in _options(other[0])]
    heads = [other[0] for other in rows]
    for own in _options(row[0]):
        shape = next((it for it in (own, *heads) if isinstance(it, syntax.Tuple)), None)
        if shape is not None:
            size = len(shape.items)
            opened = [_opened(other, size) for other in rows]
            if (found := _useful(opened, _opened((own, *row[1:]), size))) is not None:
                return [f"({', '.join(found[:size])})", *found[size:]]
            continue
        for value in _values_to_try(own, heads):
            left = [it[1:] for it in rows if it[0] is None or _value_of(it[0]) == value]
            if (found := _useful(left, row[1:])) is not None:
                return ["_" if value is None else str(value).lower(), *found]
    return None


def _matches_all(pattern: syntax.Node | None) -> bool:
    return pattern is None or isinstance(pattern, syntax.Name | syntax.Underscore)


def _options(pattern: syntax.Node | None) -> Iterator[syntax.Node | None]:
    if isinstance(pattern, syntax.Alternatives):
        for option in pattern.options:
            yield from _options(option)
    else:
        yield None if _matches_all(pattern) else pattern


def _opened(row: _Row, size: int) -> _Row:
    """The row with its first pattern, a tuple, replaced by that tuple's items."""
    return (*(row[0].items if isinstance(row[0], syntax.Tuple) else [None] * size), *row[1:])


def _value_of(pattern: syntax.Node) -> object:
    assert isinstance(pattern, syntax.Literal)
    return pattern.value


def _values_to_try(own: syntax.Node | None, heads: _Row) -> Sequence[object]:
    """A value that no row names stands for all such values. `None` is one that has no name."""
    if own is not None:
        return [_value_of(own)]
    named = {_value_of(head) for head in heads if head is not None}
    if any(isinstance(value, bool) for value in named):
        return [value for value in (True, False) if value not in named] or [True, False]
    if any(isinstance(value, int) for value in named):
        return [next(value for value in count() if value not in named)]
    return [None]
