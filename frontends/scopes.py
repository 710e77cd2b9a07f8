"""Nested scopes of names."""

from collections import ChainMap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Generic, TypeVar

from ..support.diagnostics import SourceError
from ..support.source import Span

T = TypeVar("T")


def suggestion(name: str, known: Iterable[str]) -> str:
    """The help for a name that is unknown, if a known one is near it."""
    similar = get_close_matches(name, list(known), n=1, cutoff=0.7)
    return f"did you mean `{similar[0]}`?" if similar else ""


class Scopes(Generic[T]):
    """What each name means at one point of a program. An inner binding hides an outer one."""

    def __init__(self, *outer: dict[str, T]) -> None:
        """`outer` are scopes that are already filled, innermost first."""
        self._names: ChainMap[str, T] = ChainMap({}, *outer)

    @contextmanager
    def nested(self) -> Iterator[None]:
        self._names.maps.insert(0, {})
        try:
            yield
        finally:
            del self._names.maps[0]

    def bind(self, name: str, meaning: T) -> None:
        self._names[name] = meaning

    def find(self, name: str) -> T | None:
        return next((scope[name] for scope in self._names.maps if name in scope), None)

    def find_innermost(self, name: str) -> T | None:
        """The meaning of a name that the current scope itself has bound."""
        return self._names.maps[0].get(name)

    def names(self) -> list[str]:
        return list(self._names)

    def resolve(self, name: Span) -> T:
        """The meaning of the name that is written at `name`, which must have one."""
        meaning = self.find(name.text)
        if meaning is None:
            hint = suggestion(name.text, self.names())
            raise SourceError(f"`{name.text}` is not defined here", name, help=hint)
        return meaning
