"""The types of expressions that hold no statements."""

from abc import ABC

from .. import syntax, types
from ..errors import Unsupported, error
from ..types import BOOL, F64, INT, STR, Type, show
from .calls import CallChecker
from .patterns import LITERAL_TYPES, PatternChecker

_UNSUPPORTED = {
    syntax.List: "lists",
    syntax.Lambda: "closures",
    syntax.Borrow: "borrows",
    syntax.Table: "rules",
}


class ExpressionChecker(CallChecker, PatternChecker, ABC):
    def type_of(self, node: syntax.Node) -> Type:
        match node:
            case syntax.Literal(_, value):
                return LITERAL_TYPES[type(value)]
            case syntax.Name() | syntax.Underscore():
                return self.variable(node).type
            case syntax.Text(_, parts):
                for part in parts:
                    if not isinstance(part, str):
                        self.infer(part)
                return STR
            case syntax.Is() | syntax.Binary() if node.span.text in ("is", "and", "or"):
                with self.scopes.nested():
                    self.condition(node)
                return BOOL
            case syntax.Unary(span, operand) if span.text == "not":
                self.check(operand, BOOL)
                return BOOL
            case syntax.Unary(_, operand):
                return self._operator(node, self.infer(operand))
            case syntax.Binary():
                return self._binary(node)
            case syntax.Call():
                return self.call(node)
            case syntax.Member():
                return self.member(node)
            case syntax.Index(_, whole) | syntax.With(_, whole):
                raise self.refuse_part(node, self.infer(whole))
            case syntax.Construct():
                raise self.refuse_construct(node)
            case _:
                raise Unsupported(_UNSUPPORTED[type(node)], node.span)

    def refuse_part(self, node: syntax.Node, whole: Type) -> Exception:
        """For an index or an update, which no scalar or tuple allows."""
        whole = types.known(whole)
        if whole not in types.SCALARS and not isinstance(whole, types.Tuple):
            return self.unsupported(whole, node.span)
        if isinstance(node, syntax.Index):
            return error("E_TYPE_MISMATCH", f"expected a list, found `{show(whole)}`", node.span)
        return error("E_WITH_PATH", f"`{show(whole)}` has no field or element to update", node.span)

    def condition(self, node: syntax.Node) -> None:
        """Check a `Bool`. The names that it binds when it holds are left in the current scope."""
        match node:
            case syntax.Is(_, subject, pattern):
                self.bind(pattern, self.infer(subject))
            case syntax.Binary(span, left, right) if span.text == "and":
                self.condition(left)
                self.condition(right)
            case syntax.Binary(span, left, right) if span.text == "or":
                self.check(left, BOOL)
                self.check(right, BOOL)
            case _:
                self.check(node, BOOL)

    def _binary(self, node: syntax.Binary) -> Type:
        if node.span.text == "..":
            self.check(node.left, INT)
            self.check(node.right, INT)
            return types.Named("List", (INT,))
        left = self.infer(node.left)
        self.check(node.right, left)
        operand = self._operator(node, types.known(left))
        return BOOL if node.span.text in syntax.COMPARISONS else operand

    def _operator(self, node: syntax.Node, operand: Type) -> Type:
        """Check that the type has this operator, and give it back."""
        operator = node.span.text
        if operator in ("==", "!="):
            is_allowed = not types.holds(operand, types.Function)
        elif isinstance(operand, types.Unknown):
            message = f"the type that `{operator}` works on is not known here"
            raise error("E_INFER", message, node.span)
        elif operator in syntax.COMPARISONS:
            is_allowed = operand in (INT, F64, STR) or self._derives_order(operand)
        else:
            joins = isinstance(operand, types.Named) and operand.name in ("Str", "List")
            is_allowed = operand in (INT, F64) or (joins and operator == "+")
        if not is_allowed:
            raise error("E_OPERATOR", f"`{show(operand)}` has no `{operator}`", node.span)
        return operand

    def _derives_order(self, type: Type) -> bool:
        definition = isinstance(type, types.Named) and self.declarations.types.get(type.name)
        return any(name.text == "Ord" for name in definition.derives) if definition else False
