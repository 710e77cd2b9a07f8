"""The functions of a module, each of which is emitted some time after it is first asked for."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import LocationAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute

from ....dialects.functions import new_function
from ...python.generics import Library
from ..declarations import Declarations
from ..facts import Facts
from ..limits import Instances
from ..types import Type
from .captures import Captures
from .conduct import Conducts
from .representation import Representation


class Target(NamedTuple):
    """A function that can be called. It takes what it has captured ahead of its arguments."""

    symbol: str
    captured: Sequence[Attribute]
    results: Sequence[Attribute]
    raises: bool
    """Whether two more results follow: the number of the type that it has raised or 0, and an
    object that holds the value."""


class Program:
    def __init__(self, declarations: Declarations, facts: Facts, testing: bool) -> None:
        self.declarations = declarations
        self.facts = facts
        self.testing = testing
        self.values = Representation(declarations)
        self.conducts = Conducts(declarations, facts)
        self.captures = Captures(
            facts,
            [
                it
                for it in (
                    *declarations.functions.values(),
                    *declarations.types.values(),
                    *declarations.tests,
                )
                if it not in facts.refused and it not in facts.kernels
            ],
        )
        self.library = Library()
        self.instances = Instances()
        self.closures: dict[Type, list[Target]] = {}
        """For each function type, all that a value of it can be. Its code is the position."""
        self.errors: list[Type] = []
        """The types that are raised or caught, numbered from 1."""
        self._functions: dict[Hashable, FuncOp] = {}
        self._unfilled: list[Callable[[], None]] = []
        self._unfilled_last: list[Callable[[], None]] = []

    def define(
        self,
        key: Hashable,
        name: str,
        inputs: Sequence[Attribute],
        outputs: Sequence[Attribute],
        where: LocationAttr,
        fill: Callable[[FuncOp], None],
        last: bool = False,
    ) -> str:
        """The symbol of the function with this key. A name that ends in a dot gets a number.

        A `last` one is filled only once all closures and errors are known.
        """
        if key not in self._functions:
            symbol = f"{name}{len(self._functions)}" if name.endswith(".") else name
            op = self._functions[key] = new_function(symbol, inputs, outputs, where)
            (self._unfilled_last if last else self._unfilled).append(lambda: fill(op))
        return self._functions[key].sym_name.data

    def error_number(self, type: Type) -> int:
        if type not in self.errors:
            self.errors.append(type)
        return self.errors.index(type) + 1

    def finish(self) -> list[FuncOp]:
        # Newest first, so that types which grow without end soon meet their limit.
        while self._unfilled or self.library.fill_one() or self._unfilled_last:
            if self._unfilled:
                self._unfilled.pop()()
            elif not self.library.fill_one() and self._unfilled_last:
                self._unfilled_last.pop()()
        return [*self._functions.values(), *self.library.functions.values()]
