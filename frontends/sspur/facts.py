"""What the checker has found out about a program's tree, for the emitter."""

from ...support.diagnostics import Diagnostic
from . import syntax
from .errors import Unsupported
from .types import Type


class Variable:
    """One binding. Two of the same name are different variables."""

    def __init__(self, name: str, type: Type, mutable: bool = False) -> None:
        self.name = name
        self.type = type
        self.mutable = mutable


class Facts:
    def __init__(self) -> None:
        self.types: dict[syntax.Node, Type] = {}
        """Of each expression."""
        self.variables: dict[syntax.Node, Variable] = {}
        """What a name binds or reads. For a `where` or `post`, the value that it checks."""
        self.callees: dict[syntax.Node, syntax.Function] = {}
        """For each call of one of the program's functions. Any other call is of a builtin."""
        self.mentions: dict[syntax.Clause, set[Variable]] = {}
        """The variables that each clause reads."""
        self.refused: dict[syntax.Node, Unsupported] = {}
        """The functions, tests and aliases whose checking stopped at something unsupported."""
        self.warnings: list[Diagnostic] = []
