"""Diagnostics, each of which begins with one of SSPUR's stable codes."""

from ...support.diagnostics import Diagnostic, SourceError
from ...support.source import Span


def error(code: str, message: str, where: Span, help: str = "") -> SourceError:
    return SourceError(f"{code}: {message}", where, help=help)


def warning(code: str, message: str, where: Span, help: str = "") -> Diagnostic:
    return Diagnostic("warning", f"{code}: {message}", where, help=help)


class Unsupported(SourceError):
    """Valid SSPUR that is not compiled. Once a file has parsed, this stops only one function."""

    def __init__(self, feature: str, where: Span, help: str = "") -> None:
        super().__init__(f"E_UNSUPPORTED: Newel does not compile {feature}", where, help=help)
        self.reason = f"{self.diagnostic.message}, at {where.place}"
        """The first cause, on one line."""

    def through(self, callee: str, call: Span) -> "Unsupported":
        """The refusal of a function that calls the one which this refuses."""
        refusal = Unsupported(f"`{callee}`", call, self.reason.removeprefix("E_UNSUPPORTED: "))
        refusal.reason = self.reason
        return refusal
