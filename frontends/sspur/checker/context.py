"""What every part of the checker needs: the names in scope, and the effects that are allowed."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from ....support.source import Span
from ...scopes import Scopes
from .. import syntax, types
from ..declarations import Declarations, Generics
from ..errors import Unsupported, error
from ..facts import Facts, Variable
from ..types import Effect, Type, show


class Setting(NamedTuple):
    """What the code that is being checked may do."""

    effects: types.Row | None
    """`None` allows all."""
    result: Type | None
    """What `return` takes, where it is allowed."""
    code: str = ""
    """For an effect that is not allowed."""
    subject: str = ""
    in_alt: bool = False


class Context(ABC):
    def __init__(self, declarations: Declarations, facts: Facts, generics: Generics) -> None:
        self.declarations = declarations
        self.facts = facts
        self.generics = generics
        self.scopes = Scopes[Variable]()
        self.setting = Setting(None, None)
        self.performed: list[Effect] = []
        self.read: set[Variable] = set()

    @abstractmethod
    def check(self, node: syntax.Node, expected: Type) -> None:
        """Check an expression or a statement against the type that its place needs."""

    def infer(self, node: syntax.Node) -> Type:
        found = types.Unknown()
        self.check(node, found)
        return types.known(found)

    def require(self, found: Type, expected: Type, where: Span, help: str = "") -> None:
        if types.unify(found, expected):
            return
        if {types.known(found), types.known(expected)} == {types.INT, types.F64}:
            help = "nothing converts by itself; use `.to_f64`, or `.round` and its like"
        message = f"expected `{show(expected)}`, found `{show(found)}`"
        raise error("E_TYPE_MISMATCH", message, where, help)

    def require_tuple(self, type: Type, size: int) -> tuple[Type, ...] | None:
        """The types of its items, if the type is or can be a tuple of this size."""
        items = tuple(types.Unknown() for _ in range(size))
        return items if types.unify(type, types.Tuple(items)) else None

    def unsupported(self, type: Type, where: Span) -> Unsupported:
        return Unsupported(self.declarations.feature_of(types.known(type)), where)

    def perform(self, effect: Effect, where: Span) -> None:
        allowed, _, code, subject, in_alt = self.setting
        if in_alt and effect != types.DIV:
            allowed, code, subject = (), "E_EFFECT_NOT_ALLOWED", "a branch of an `alt` may not"
        self.performed.append(effect)
        if allowed is not None and effect not in allowed:
            help = f"add `{effect}` to its effects, after `!`" if code == "E_EFFECT_MISSING" else ""
            raise error(code, f"this performs `{effect}`, which {subject}", where, help)

    def declare(self, node: syntax.Node, variable: Variable) -> None:
        self.facts.variables[node] = variable
        self.scopes.bind(variable.name, variable)

    def refuse_construct(self, node: syntax.Construct) -> Unsupported:
        """For a record, variant or newtype. One that does not exist is an error at once."""
        name, definition = node.span.text, self.declarations.types.get(node.span.text)
        if name in self.declarations.variants:
            return Unsupported("sum types", node.span)
        if definition and definition.is_new:
            return Unsupported("newtypes", node.span)
        if name == "{" or (definition and isinstance(definition.body, syntax.Shape)):
            return Unsupported("records", node.span)
        raise error("E_UNKNOWN_CTOR", f"there is no record or variant `{name}`", node.span)
