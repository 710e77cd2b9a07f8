"""The tree of a function in Harn's scalar subset. A name is the span that it is written at."""

from __future__ import annotations

from typing import Literal as OneOf

from ...support.source import Span
from ..nodes import Node


class Literal(Node):
    span: Span
    value: int | float | bool


class Name(Node):
    span: Span


class Unary(Node):
    span: Span
    operand: Expression


class Binary(Node):
    span: Span
    """Of the operator."""
    operator: str
    left: Expression
    right: Expression


class Call(Node):
    span: Span
    arguments: list[Expression]


class If(Node):
    """Also `c ? a : b`, whose sides are blocks of one expression."""

    span: Span
    condition: Expression
    if_true: Block
    if_false: Block | None


class Arm(Node):
    binds: Span | None
    """The name that takes any value, or `_`."""
    literals: list[Literal]
    guard: Expression | None
    body: Block


class Match(Node):
    span: Span
    subject: Expression
    arms: list[Arm]


class Binding(Node):
    span: Span
    keyword: Span
    annotation: Span | None
    value: Expression


class Assignment(Node):
    span: Span
    value: Expression
    """For `x += y` this is `x + y`."""


class While(Node):
    span: Span
    condition: Expression
    body: Block


class For(Node):
    span: Span
    """Of the variable."""
    form: OneOf["..", "..=", "range"]
    start: Expression
    end: Expression
    body: Block


class Jump(Node):
    span: Span
    """Of `break` or `continue`."""


class Return(Node):
    span: Span
    value: Expression | None


class Print(Node):
    span: Span
    parts: list[str | Expression]


class Parameter(Node):
    span: Span
    annotation: Span
    default: Expression | None


class Function(Node):
    span: Span
    role: OneOf["function", "main", "pipeline", "constant"]
    parameters: list[Parameter]
    result: Span | None
    body: Block
    harness: str = ""
    """The name of an entry point's parameter, which is not among `parameters`."""


Expression = Literal | Name | Unary | Binary | Call | If | Match
Statement = Expression | Binding | Assignment | While | For | Jump | Return | Print
Block = list[Statement]


def loops_for_ever(loop: While) -> bool:
    """Whether only `break` and `return` can end the loop."""
    return isinstance(loop.condition, Literal) and loop.condition.value is True
