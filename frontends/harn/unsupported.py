"""What stops a function that is valid Harn from being compiled."""

from ...support.source import Span

PARAMETER_TYPE = "a parameter type that is not int, float or bool"
RESULT_TYPE = "a result type that is not int, float or bool"
BINDING_TYPE = "a type that is not int, float or bool"


class Unsupported(Exception):
    """Valid Harn, for all we know, that cannot be compiled."""

    def __init__(self, construct: str, span: Span, cause: "Unsupported | None" = None) -> None:
        self.construct = construct
        self.span = span
        self.root: Unsupported = cause.root if cause else self
        """Where the chain of unsupported callees and constants ends."""


def faulty(name: Span) -> Unsupported:
    """Stands for what has an error, so that those which use it report none of their own."""
    return Unsupported("an error", name)
