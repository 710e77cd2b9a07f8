"""A file's text, and positions in it."""

import errno
import io
import os
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

MAX_BYTES = 64 << 20
"""Of one source file."""


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    """A source file's. One that is too large, or has no end, is refused as unreadable."""
    with open(path, "rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise OSError(errno.EFBIG, f"a source file can have at most {MAX_BYTES >> 20} MiB")
    return data


class Source:
    """The text of one input, with line ends as `\\n` and no byte-order mark."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = io.StringIO(text.removeprefix("\ufeff"), newline=None).read()

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines[:-1])]

    def place(self, offset: int) -> "Place":
        line = bisect_right(self._line_starts, offset)
        return Place(self.name, line, offset - self._line_starts[line - 1] + 1)

    def offset(self, line: int, column: int) -> int:
        """The inverse of `place`. A column past its line's end gives that end."""
        return self._line_starts[line - 1] + min(max(column - 1, 0), len(self.lines[line - 1]))

    def line_end(self, offset: int) -> int:
        end = self.text.find("\n", offset)
        return len(self.text) if end < 0 else end


class Place(NamedTuple):
    """A position that needs no text: what IR and traps keep of a span. Both count from 1."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Span(NamedTuple):
    """The characters of `source` from `start` up to `end`."""

    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def place(self) -> Place:
        return self.source.place(self.start)

    def through(self, last: "Span") -> "Span":
        return Span(self.source, self.start, last.end)
