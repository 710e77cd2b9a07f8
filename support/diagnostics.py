"""Messages for the programmer: data first, rendered in one place."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

from .source import Place, Source, Span

Severity = Literal["error", "warning", "note"]

MAX_ERRORS = 20

_EXCERPT_WIDTH = 160


class Diagnostic(NamedTuple):
    severity: Severity
    message: str
    where: Span | Place | None = None
    label: str = ""
    help: str = ""

    @property
    def place(self) -> Place | None:
        return self.where.place if isinstance(self.where, Span) else self.where

    def quoting(self, source: Source) -> "Diagnostic":
        """This diagnostic with its source line, if it has only a place and that is in `source`."""
        place = self.where
        if not isinstance(place, Place) or place.file != source.name:
            return self
        if not 1 <= place.line <= len(source.lines):
            return self
        start = source.offset(place.line, place.column)
        return self._replace(where=Span(source, start, start + 1))

    def __str__(self) -> str:
        lines = [f"{self.place or 'newel'}: {self.severity}: {self.message}"]
        if isinstance(self.where, Span):
            lines += excerpt(self.where, self.label)
        if self.help:
            lines.append(f"  = help: {self.help}")
        return "\n".join(lines)


def excerpt(span: Span, label: str, mark: str = "^") -> list[str]:
    _, number, column = span.place
    first = max(column - 1 - _EXCERPT_WIDTH // 2, 0)
    line = span.source.lines[number - 1][first : first + _EXCERPT_WIDTH]
    line = "".join(c if c.isprintable() or c == "\t" else "\ufffd" for c in line)
    before = line[: column - 1 - first]
    indent = "".join(c if c == "\t" else " " * width_of(c) for c in before)
    marks = mark * max(sum(map(width_of, line[len(before) :][: span.end - span.start])), 1)
    return [f"{number} | {line}", f"{' ' * len(str(number))} | {indent}{marks} {label}".rstrip()]


def width_of(character: str) -> int:
    """The columns that it takes on a terminal."""
    from unicodedata import combining, east_asian_width

    return 0 if combining(character) else 2 if east_asian_width(character) in "WF" else 1


class NewelError(Exception):
    """A problem that the user can mend. Its text is the whole report."""

    exit_status = 1

    def __str__(self) -> str:
        return str(Diagnostic("error", self.args[0]))

    def __reduce__(self) -> tuple[Any, ...]:
        # The default calls the class with `args`, which a subclass's `__init__` may not take.
        return Exception.__new__, (type(self), *self.args), vars(self)


class UsageError(NewelError):
    """A request that makes no sense, whatever the program says."""

    exit_status = 2


class RefusedError(NewelError):
    """A valid function that cannot be compiled was asked for. Its text is already rendered."""

    def __str__(self) -> str:
        return self.args[0]


class SourceError(NewelError):
    """A fault in the program, at a place in it."""

    others: Sequence[Diagnostic] = ()
    """Further faults, which do not follow from this one."""

    def __init__(
        self, message: str, where: Span | Place | None = None, label: str = "", help: str = ""
    ) -> None:
        super().__init__(message)
        self.diagnostic = Diagnostic("error", message, where, label, help)

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return [self.diagnostic, *self.others]

    def revise(self, change: Callable[[Diagnostic], Diagnostic]) -> None:
        self.diagnostic, *self.others = map(change, self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class Errors:
    """Gathers independent faults. Its `with` ends by raising them, in the order of their places.

    That block stops at a fault which is not `caught`, and at the `MAX_ERRORS`th.
    """

    def __init__(self) -> None:
        self._found: dict[tuple[Place | None, str], Diagnostic] = {}
        self._first: SourceError | None = None

    def __bool__(self) -> bool:
        return bool(self._found)

    def __enter__(self) -> "Errors":
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, SourceError):
            self._keep(error)
        elif error:
            return
        self.stop_if_any()

    def _keep(self, error: SourceError) -> None:
        self._first = self._first or error
        for it in error.diagnostics:
            self._found.setdefault((it.place, it.message), it)

    def add(self, error: SourceError) -> None:
        self._keep(error)
        if len(self._found) >= MAX_ERRORS:
            self.stop_if_any()

    @contextmanager
    def caught(self) -> Iterator[None]:
        """A fault ends only this block."""
        try:
            yield
        except SourceError as error:
            self.add(error)

    def stop_if_any(self) -> None:
        """For the point from which a fault could give rise to others."""
        if error := self._first:
            found = sorted(self._found.values(), key=lambda it: it.place or ())
            error.diagnostic, *error.others = found[:MAX_ERRORS]
            error.args = (error.diagnostic.message,)
            raise error from None


def load_failure(subject: str, error: BaseException) -> NewelError:
    # From Python 3.15, an `ImportError`'s own form repeats the module's name.
    return NewelError(f"{subject} does not load: {BaseException.__repr__(error)}")


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


class Trap(NewelError):
    """The program stopped itself, as its language says it must. Its text is the language's."""

    def __init__(
        self, message: str, place: str = "", exit_status: int = 1, shows_place: bool = True
    ) -> None:
        super().__init__(message, place, exit_status)
        self.message = message
        self.place = place
        self.exit_status = exit_status
        self._report = f"{message}\n  at {place}" if place and shows_place else message

    def __str__(self) -> str:
        return self._report
