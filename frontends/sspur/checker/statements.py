"""The types of statements, and of the expressions that pass an expected type on to their parts."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from .. import syntax, types
from ..declarations import require_distinct
from ..errors import Unsupported, error, warning
from ..facts import Variable
from ..limits import require_modest_as_written
from ..types import UNIT, Type, show
from .context import Use
from .coverage import Search
from .effects import names_in
from .matches import MatchChecker


class BodyChecker(MatchChecker, ABC):
    @abstractmethod
    def function(self, function: syntax.Function) -> None: ...

    def check(self, node: syntax.Node, expected: Type) -> None:
        self.facts.types[node] = expected
        match node:
            case syntax.Block():
                self._block(node, expected)
            case syntax.If():
                self._if(node, expected)
            case syntax.Match(span):
                (self.check_catch if span.text == "catch" else self.check_match)(node, expected)
            case syntax.Leave(span):
                (self._raise if span.text == "raise" else self._return)(node)
            case syntax.Lambda():
                self.check_lambda(node, expected)
            case syntax.Assignment() | syntax.For() | syntax.While():
                self._statement(node)
                self.require(UNIT, expected, node.span)
            case _:
                found = self.type_of(node, expected)
                require_modest_as_written(found, node.span)
                self.require(found, expected, node.span)

    def _return(self, node: syntax.Leave) -> None:
        result, tails = self.setting.result, self.setting.tails
        if result is None:
            raise error("E_RETURN_IN_LAMBDA", "a clause has no function to leave", node.span)
        if tails is not None and node not in tails:
            message = "in a lambda, `return` can only be the last thing that is done"
            raise error("E_RETURN_IN_LAMBDA", message, node.span, "use `else`, or a local `fn`")
        self.check(node.value, result)

    def _raise(self, node: syntax.Leave) -> None:
        raised = self.infer(node.value)

        def require_declared() -> None:
            is_open = isinstance(types.known(raised), types.Unknown)
            if not is_open and not self.declarations.definition_of(raised):
                message = f"only a declared type can be raised, not `{show(raised)}`"
                raise error("E_RAISE_TYPE", message, node.span)

        self.when_known(raised, require_declared)
        self.perform(node, (types.Effect("fail", raised),))

    def _block(self, block: syntax.Block, expected: Type) -> None:
        functions = [it for it in block.statements if isinstance(it, syntax.Function)]
        require_distinct(function.span for function in functions)
        uses: dict[syntax.Node, list[Use]] = {}
        bound_by: dict[Variable, syntax.Node] = {}
        with self.scopes.nested():
            for function in functions:
                self._declare_function(function)
            for statement in block.statements:
                start, is_last = len(self.uses), statement is block.statements[-1]
                if isinstance(statement, syntax.Binding | syntax.Function):
                    bound_by.update(dict.fromkeys(self._definition(statement, expected), statement))
                    if is_last:
                        help = "a block's value is its last statement's"
                        self.require(UNIT, expected, statement.span, help)
                elif is_last:
                    self.check(statement, expected)
                else:
                    self._dropped(statement)
                if functions:
                    uses[statement] = self.uses[start:]
        _require_bound_before_use(uses, bound_by)

    def _declare_function(self, function: syntax.Function) -> None:
        if function.type_parameters:
            where = function.type_parameters[0]
            raise Unsupported("generic local functions", where, "define it at the top level")
        self.declarations.signature(function, self.generics)
        self.scopes.bind(function.span.text, function)
        # A variable hides a function, but never a method.
        self.scopes.bind(f".{function.span.text}", function)

    def _definition(
        self, node: syntax.Binding | syntax.Function, block_type: Type
    ) -> Sequence[Variable]:
        self.facts.types[node] = UNIT
        if isinstance(node, syntax.Function):
            self._declare_function(node)
            self.function(node)
            return []
        type = self.declarations.resolve(node.type, self.generics) if node.type else types.Unknown()
        self.check(node.value, type)
        if node.otherwise:
            self.check(node.otherwise, block_type)
        variables = self.bind(node.pattern, type, node.mutable)
        if not node.otherwise and (
            missed := Search(node.span).unmatched([self.space_of(node.pattern)])
        ):
            message, help = f"this pattern does not match `{missed}`", "add `else`, or use `match`"
            raise error("E_REFUTABLE_LET", message, node.pattern.span, help)
        return variables

    def _dropped(self, statement: syntax.Node) -> None:
        start = len(self.performed)
        type = self.infer(statement)
        if type == UNIT or isinstance(type, types.Unknown):
            return
        rows = self.performed[start:]

        def warn() -> None:
            message, help = f"this `{show(type)}` is dropped", "write `_ = ...` if that is meant"
            if not names_in(rows):
                self.facts.warnings.append(
                    warning("W_UNUSED_RESULT", message, statement.span, help)
                )

        self.at_end.append(warn)

    def _statement(self, node: syntax.Assignment | syntax.For | syntax.While) -> None:
        with self.scopes.nested():
            match node:
                case syntax.Assignment():
                    self._assignment(node)
                case syntax.For(_, pattern, items, body):
                    item = types.Unknown()
                    self.check(items, types.list_of(item))
                    self.bind(pattern, item)
                    self.check(body, UNIT)
                case syntax.While(_, condition, body):
                    self.perform(node, (types.DIV,))
                    self.condition(condition)
                    self.check(body, UNIT)

    def _assignment(self, node: syntax.Assignment) -> None:
        root = node.target
        while isinstance(root, syntax.Member | syntax.Index):
            root = root.receiver
        name, type = root.span.text, self.name(root, root.span)
        if root not in self.facts.variables or not self.facts.variables[root].mutable:
            help = f"only a name that is bound with `var {name} = ...` can be"
            raise error("E_ASSIGN_IMMUTABLE", f"`{name}` cannot be assigned", root.span, help)
        self.update(node, type)

    def _if(self, node: syntax.If, expected: Type) -> None:
        if node.if_false is None:
            self.require(UNIT, expected, node.span, "an `if` without `else` gives `()`")
        with self.scopes.nested():
            self.condition(node.condition)
            self.check(node.if_true, expected)
        if node.if_false:
            self.check(node.if_false, expected)


def _require_bound_before_use(
    uses: dict[syntax.Node, list[Use]], bound_by: dict[Variable, syntax.Node]
) -> None:
    """A local function is visible in its whole block, but its variables are there only later."""
    done: set[syntax.Node] = set()
    ready: set[syntax.Function] = set()
    for statement, own in uses.items():
        for first, where in () if isinstance(statement, syntax.Function) else own:
            pending = [first] if isinstance(first, syntax.Function) else []
            while pending:
                target = pending.pop()
                if isinstance(target, syntax.Function) and target in uses and target not in ready:
                    ready.add(target)
                    pending += [use.target for use in uses[target]]
                elif target in bound_by and bound_by[target] not in done:
                    message = f"`{where.text}` needs `{target.name}`, which is not yet bound here"
                    raise error("E_UNKNOWN_NAME", message, where)
        done.add(statement)
