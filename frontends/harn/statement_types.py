"""Names, types and control flow in one instance of a function."""

from collections.abc import Sequence

from ...support.diagnostics import SourceError
from ...support.source import Span
from . import syntax
from .expression_types import ExpressionTyper, Program
from .instances import BOOL, INT, Instance, Type, Variable
from .returns import always_returns, jumps, missing_bools
from .unsupported import BINDING_TYPE


class FunctionTyper(ExpressionTyper):
    def __init__(self, program: Program, instance: Instance) -> None:
        super().__init__(program, instance)
        instance.level, instance.meanings = 1, {}
        self._function = instance.function
        self._is_entry = instance.function.role in ("main", "pipeline")
        self._declared = self._function.result and self.annotated(self._function.result)
        self._returned: Type | None = None
        self._loops_left: list[bool] = []
        """For each loop around this point, whether a `break` leaves it."""

    def result(self) -> Type | None:
        """Type the body, and give the type of what it returns."""
        function = self._function
        self._parameters()
        for statement in function.body:
            self._statement(statement)
        if self._declared and not always_returns(function.body):
            message = f"`{function.span.text}` can end without returning its {self._declared}"
            self.report(SourceError(message, function.span, help="only `return` gives a result"))
        if self._is_entry:
            return INT
        if self.reachable:
            self.block_on("no result on some path", function.span)
        returned = self._returned
        return returned and Type(returned.actual, self._declared or returned.declared)

    def _parameters(self) -> None:
        given, has_defaults = self.instance.arguments, False
        if self._function.harness:
            self.scopes.bind(self._function.harness, "the harness as a value")
        for index, parameter in enumerate(self._function.parameters):
            if has_defaults and not parameter.default:
                self.report(SourceError("parameters with defaults must come last", parameter.span))
            has_defaults = parameter.default is not None
            self.needs_level_two(has_defaults)
            declared = self.annotated(parameter.annotation)
            if index < len(given) or parameter.default is None:
                type = Type(given[index], declared) if index < len(given) else None
            else:
                default = self.operand(parameter.default)
                self.require_fit(default, declared, parameter.default.span, "the default")
                type = default and Type(default.actual, declared)
            self._bind(parameter, parameter.span, type, mutable=False)

    def _bind(self, node: syntax.Node, name: Span, type: Type | None, mutable: bool) -> None:
        earlier = self.scopes.find_innermost(name.text)
        if isinstance(earlier, Variable) and not (earlier.mutable or mutable or name.text == "_"):
            message = f"`{name.text}` is already bound in this scope, and immutable"
            self.report(SourceError(message, name))
        if name.text == self._function.harness:
            self.block_on("a binding that hides the harness", name)
        variable = Variable(name.text, type, mutable, self.operand_depth)
        self.instance.meanings[node] = variable
        self.scopes.bind(name.text, variable)

    def _statement(self, node: syntax.Statement) -> None:
        try:
            match node:
                case syntax.Binding():
                    self._binding(node)
                case syntax.Assignment():
                    self._assignment(node)
                case syntax.Return():
                    self._return(node)
                case syntax.If() | syntax.Match():
                    self.choice(node, gives_value=False)
                case syntax.While():
                    if jump := next(jumps(node.condition), None):
                        self.block_on(f"`{jump.span.text}` in the condition of a loop", jump.span)
                    self._condition(node.condition)
                    self._loop(node.body, can_finish=not syntax.loops_for_ever(node))
                case syntax.For():
                    self._for(node)
                case syntax.Jump():
                    if not self._loops_left:
                        raise SourceError(f"`{node.span.text}` stands outside any loop", node.span)
                    self.needs_level_two()
                    self._loops_left[-1] |= self.reachable and node.span.text == "break"
                    self.reachable = False
                case syntax.Print():
                    self.needs_level_two()
                    for part in node.parts:
                        if not isinstance(part, str):
                            self.operand(part)
                case _:
                    self.expression(node)
        except SourceError as error:
            self.report(error)

    def _binding(self, node: syntax.Binding) -> None:
        type = self.expression(node.value)
        if node.annotation and not self.program.outline.scalar_type(node.annotation):
            type = self.block_on(BINDING_TYPE, node.annotation)
        elif node.annotation:
            declared = self.annotated(node.annotation)
            self.require_fit(type, declared, node.value.span, f"`{node.span.text}`")
            type = type and Type(type.actual, declared)
        self._bind(node, node.span, type, mutable=node.keyword.text != "const")

    def _assignment(self, node: syntax.Assignment) -> None:
        variable, type = self.resolve(node.span), self.expression(node.value)
        if variable is None:
            return
        if not isinstance(variable, Variable) or not variable.mutable:
            hint = "only a name that is bound by `let` or `for` can be assigned"
            raise SourceError(f"`{node.span.text}` is immutable", node.span, help=hint)
        self.instance.meanings[node] = variable
        if variable.operand_depth < self.operand_depth:
            self.block_on("an assignment inside an operand", node.span)
        if variable.type:
            self.require_fit(type, variable.type.declared, node.value.span, f"`{variable.name}`")
            self._merge(variable.type, type, f"`{variable.name}`", node.span)

    def _return(self, node: syntax.Return) -> None:
        type = node.value and self.expression(node.value)
        if self._declared and node.value is None:
            raise SourceError(f"`return` must give the declared {self._declared}", node.span)
        if self._declared and node.value:
            self.require_fit(type, self._declared, node.value.span, "the result")
        if self.reachable and not self._is_entry:
            if node.value is None:
                self.block_on("no result on some path", node.span)
            self._returned = self._merge(self._returned, type, "the result", node.span)
        self.reachable = False

    def _merge(self, first: Type | None, second: Type | None, what: str, span: Span) -> Type | None:
        if not first or not second:
            return first or second
        if first.actual != second.actual:
            kinds = f"{first.actual} on one path and {second.actual} on another"
            return self.block_on(f"{what} is {kinds}", span)
        return second if second.declared == "float" else first

    def _condition(self, node: syntax.Expression) -> None:
        self.needs_level_two(self.expression(node) != BOOL)

    def _for(self, node: syntax.For) -> None:
        self.needs_level_two()
        if node.form == "range" and self.scopes.find("range") is not None:
            self.block_on("a loop over something other than a range", node.span)
        for bound in (node.start, node.end):
            if self.operand(bound) == BOOL and node.form == "range":
                raise SourceError(
                    "a bound of `range` must be an int, but this is a bool", bound.span
                )
        with self.scopes.nested():
            self._bind(node, node.span, INT, mutable=True)
            self._loop(node.body, can_finish=True)

    def _loop(self, body: syntax.Block, can_finish: bool) -> None:
        self._loops_left.append(self.reachable and can_finish)
        self._block(body)
        self.reachable = self._loops_left.pop()

    def _block(self, block: syntax.Block, value_for: Span | None = None) -> Type | None:
        """With `value_for`, the block gives a value to the `if` or `match` at that place."""
        last = block[-1] if block and value_for else None
        gives_value = isinstance(last, syntax.Expression)
        with self.scopes.nested():
            for statement in block[: len(block) - gives_value]:
                self._statement(statement)
            type = self.expression(last) if isinstance(last, syntax.Expression) else None
        if value_for and self.reachable and not gives_value:
            self.block_on("a value that is nil on some path", value_for)
        return type if self.reachable else None

    def choice(self, node: syntax.If | syntax.Match, gives_value: bool) -> Type | None:
        value_for = node.span if gives_value else None
        outcomes = (
            self._if(node, value_for)
            if isinstance(node, syntax.If)
            else self._match(node, value_for)
        )
        self.reachable = any(reachable for reachable, _ in outcomes)
        merged = None
        for _, type in outcomes:
            merged = self._merge(merged, type, "this value", node.span)
        return merged

    def _if(self, node: syntax.If, value_for: Span | None) -> Sequence[tuple[bool, Type | None]]:
        self._condition(node.condition)
        entered, outcomes = self.reachable, []
        for side in (node.if_true, node.if_false or []):
            self.reachable = entered
            type = self._block(side, value_for)
            outcomes.append((self.reachable, type))
        return outcomes

    def _match(
        self, node: syntax.Match, value_for: Span | None
    ) -> Sequence[tuple[bool, Type | None]]:
        self.needs_level_two()
        subject = self.expression(node.subject)
        takes_all = any(arm.binds and not arm.guard for arm in node.arms)
        if subject == BOOL and not takes_all and (missing := missing_bools(node.arms)):
            message = f"this `match` has no arm for `{str(missing[0]).lower()}`"
            raise SourceError(message, node.span)
        entered, outcomes = self.reachable, []
        for arm in node.arms:
            self.reachable = entered
            with self.scopes.nested():
                if arm.binds:
                    self._bind(arm, arm.binds, subject, mutable=False)
                if arm.guard:
                    self.operand(arm.guard)
                type = self._block(arm.body, value_for)
            outcomes.append((self.reachable, type))
            entered = entered and not (arm.binds and not arm.guard)
        return outcomes
