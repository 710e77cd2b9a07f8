"""Arrays that never change, yet are updated in constant time while only the newest is used."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ..runtime.layout import Layout
from .scalars import UndefinedBehaviour

_ALWAYS_COPIED = 32


class _Version:
    """Either all the items, or the one in which they differ from a newer version's."""

    __slots__ = ("change", "items", "layout", "newer", "packed")

    def __init__(self, items: list[Any]) -> None:
        self.items: list[Any] | None = items
        self.layout: Layout | None = None
        """That of an item, if the array lies in the heap."""
        self.newer: _Version | None = None
        self.change: tuple[int, Any] = 0, None
        self.packed: tuple[tuple[int, int], bytes] = (0, 0), b""

    def current(self) -> list[Any]:
        if self.items is not None:
            return self.items
        changes, version = list[tuple[int, Any]](), self
        while version.newer is not None:
            changes.append(version.change)
            version = version.newer
        items = list(version.current())
        for index, item in reversed(changes):
            items[index] = item
        self.items, self.newer = items, None
        return items


class Array(NamedTuple):
    """Each item is a tuple of values, or `None` while it may not be read."""

    version: _Version
    start: int
    length: int

    @staticmethod
    def of(items: list[Any]) -> "Array":
        return Array(_Version(items), 0, len(items))

    def items(self) -> list[Any]:
        return self.version.current()[self.start : self.start + self.length]

    def get(self, index: int) -> Any:
        self.require_within(index, 1)
        item = self.version.current()[self.start + index]
        if item is None:
            raise UndefinedBehaviour("an item is read that has not been set")
        return item

    def require_within(self, start: int, count: int) -> None:
        if not 0 <= start <= start + count <= self.length:
            raise UndefinedBehaviour("an index is out of bounds")

    def slice(self, start: int, count: int) -> "Array":
        self.require_within(start, count)
        return Array(self.version, self.start + start, count)

    def set(self, index: int, item: Any) -> "Array":
        self.require_within(index, 1)
        old, items = self.version, self.version.current()
        if self.length < max(_ALWAYS_COPIED, len(items) // 2):
            items = self.items()
            items[index] = item
            return Array.of(items)
        index += self.start
        old.items, old.newer, old.change = None, _Version(items), (index, items[index])
        items[index] = item
        return Array(old.newer, self.start, self.length)

    def extended(self, more: list[Any]) -> "Array":
        items, length = self.version.current(), self.length + len(more)
        if self.length and self.start + self.length == len(items):
            # No other array reaches past the end, so none can see this.
            items += more
            return Array(self.version, self.start, length)
        if len(more) == 1 and self.length:
            return Array(self.version, self.start, length).set(self.length, more[0])
        return Array.of(self.items() + more)

    def bytes(self) -> bytes:
        """These `i8` items. A text is often searched many times, so the last answer is kept."""
        where, data = self.version.packed
        if where != (self.start, self.length):
            data = bytes([item[0] & 0xFF for item in self.items()])
            self.version.packed = (self.start, self.length), data
        return data


_BYTES = [(byte - (byte & 0x80) * 2,) for byte in range(256)]


def byte_items(data: Iterable[int]) -> list[Any]:
    return [_BYTES[byte] for byte in data]
