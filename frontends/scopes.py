"""Nested scopes of names."""

from collections import defaultdict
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
        self._outer = outer
        self._levels: list[dict[str, T]] = [{}]
        self._binders: dict[str, list[dict[str, T]]] = defaultdict(list)
        """The levels that bind each name, so that finding one takes no longer at any depth."""

    @contextmanager
    def nested(self) -> Iterator[None]:
        self._levels.append({})
        try:
            yield
        finally:
            for name in self._levels.pop():
                self._binders[name].pop()

    def bind(self, name: str, meaning: T) -> None:
        level = self._levels[-1]
        if name not in level:
            self._binders[name].append(level)
        level[name] = meaning

    def find(self, name: str) -> T | None:
        if binders := self._binders.get(name):
            return binders[-1][name]
        return next((scope[name] for scope in self._outer if name in scope), None)

    def find_innermost(self, name: str) -> T | None:
        """The meaning of a name that the current scope itself has bound."""
        return self._levels[-1].get(name)

    def names(self) -> list[str]:
        scopes = *reversed(self._outer), *self._levels
        return list(dict.fromkeys(name for scope in scopes for name in scope))

    def resolve(self, name: Span) -> T:
        """The meaning of the name that is written at `name`, which must have one."""
        meaning = self.find(name.text)
        if meaning is None:
            hint = suggestion(name.text, self.names())
            raise SourceError(f"`{name.text}` is not defined here", name, help=hint)
        return meaning
