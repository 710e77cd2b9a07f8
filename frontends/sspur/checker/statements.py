"""The types of statements, and of the expressions that pass an expected type on to their parts."""

from .. import syntax, types
from ..errors import Unsupported, error, warning
from ..types import UNIT, Type, show
from .coverage import unmatched
from .expressions import ExpressionChecker


class BodyChecker(ExpressionChecker):
    def check(self, node: syntax.Node, expected: Type) -> None:
        self.facts.types[node] = expected
        match node:
            case syntax.Block():
                self._block(node, expected)
            case syntax.If():
                self._if(node, expected)
            case syntax.Match(span) | syntax.Leave(span) if span.text in ("catch", "raise"):
                raise Unsupported(f"`{span.text}`", span)
            case syntax.Match():
                self._match(node, expected)
            case syntax.Leave(span, value):
                if self.setting.result is None:
                    raise error("E_RETURN_IN_LAMBDA", "a clause has no function to leave", span)
                self.check(value, self.setting.result)
            case syntax.Tuple(span, items):
                item_types = self.require_tuple(expected, len(items))
                if item_types is None:
                    self.require(types.Tuple(tuple(map(self.infer, items))), expected, span)
                for item, item_type in zip(items, item_types or (), strict=True):
                    self.check(item, item_type)
            case syntax.Assignment() | syntax.For() | syntax.While():
                self._statement(node)
                self.require(UNIT, expected, node.span)
            case _:
                self.require(self.type_of(node), expected, node.span)

    def _block(self, block: syntax.Block, expected: Type) -> None:
        for statement in block.statements:
            if isinstance(statement, syntax.Function):
                raise Unsupported("local functions", statement.span)
        *earlier, last = block.statements
        with self.scopes.nested():
            for statement in earlier:
                if isinstance(statement, syntax.Binding):
                    self._binding(statement, expected)
                else:
                    self._dropped(statement)
            if isinstance(last, syntax.Binding):
                self._binding(last, expected)
                self.require(UNIT, expected, last.span, "a block's value is its last statement's")
            else:
                self.check(last, expected)

    def _dropped(self, statement: syntax.Node) -> None:
        effects = len(self.performed)
        type = self.infer(statement)
        if type != UNIT and not isinstance(type, types.Unknown) and effects == len(self.performed):
            message, help = f"this `{show(type)}` is dropped", "write `_ = ...` if that is meant"
            self.facts.warnings.append(warning("W_UNUSED_RESULT", message, statement.span, help))

    def _binding(self, node: syntax.Binding, block_type: Type) -> None:
        type = self.declarations.resolve(node.type, self.generics) if node.type else types.Unknown()
        self.check(node.value, type)
        if node.otherwise:
            self.check(node.otherwise, block_type)
        self.bind(node.pattern, type, node.mutable)
        if not node.otherwise and (missed := unmatched([node.pattern])):
            message, help = f"this pattern does not match `{missed}`", "add `else`, or use `match`"
            raise error("E_REFUTABLE_LET", message, node.pattern.span, help)

    def _statement(self, node: syntax.Assignment | syntax.For | syntax.While) -> None:
        with self.scopes.nested():
            match node:
                case syntax.Assignment():
                    self._assignment(node)
                case syntax.For(_, pattern, items, body):
                    item = types.Unknown()
                    self.check(items, types.Named("List", (item,)))
                    self.bind(pattern, item)
                    self.check(body, UNIT)
                case syntax.While(span, condition, body):
                    self.perform(types.DIV, span)
                    self.condition(condition)
                    self.check(body, UNIT)

    def _assignment(self, node: syntax.Assignment) -> None:
        root = node.target
        while isinstance(root, syntax.Member | syntax.Index):
            root = root.receiver
        assert isinstance(root, syntax.Name)
        name = root.span.text
        is_function = name in self.declarations.functions and not self.scopes.find(name)
        if is_function or not self.variable(root).mutable:
            help = f"only a name that is bound with `var {name} = ...` can be"
            raise error("E_ASSIGN_IMMUTABLE", f"`{name}` cannot be assigned", root.span, help)
        if root is not node.target:
            raise self.refuse_part(node, self.variable(root).type)
        self.check(node.value, self.variable(root).type)

    def _if(self, node: syntax.If, expected: Type) -> None:
        if node.if_false is None:
            self.require(UNIT, expected, node.span, "an `if` without `else` gives `()`")
        with self.scopes.nested():
            self.condition(node.condition)
            self.check(node.if_true, expected)
        if node.if_false:
            self.check(node.if_false, expected)

    def _match(self, node: syntax.Match, expected: Type) -> None:
        subject = self.infer(node.subject)
        covering: list[syntax.Node] = []
        for arm in node.arms:
            with self.scopes.nested():
                self.bind(arm.pattern, subject)
                if arm.guard:
                    self.check(arm.guard, types.BOOL)
                self.check(arm.body, expected)
            if not unmatched(covering, arm.pattern):
                message = "earlier arms take all that this one matches"
                self.facts.warnings.append(warning("W_ARM_UNREACHABLE", message, arm.pattern.span))
            covering += [] if arm.guard else [arm.pattern]
        if missed := unmatched(covering):
            help = "an arm with a guard covers nothing" if len(covering) < len(node.arms) else ""
            raise error("E_NONEXHAUSTIVE", f"no arm matches `{missed}`", node.span, help)
