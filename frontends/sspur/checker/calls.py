"""Names, calls and members: what each refers to, and its type."""

from abc import ABC
from collections.abc import Sequence

from ....support.diagnostics import SourceError, plural
from ....support.source import Span
from ...scopes import suggestion
from .. import syntax, types
from ..errors import Unsupported, error
from ..facts import Variable
from ..types import Type, show
from . import builtins
from .context import Context


class CallChecker(Context, ABC):
    _open_arguments = 0
    """How many arguments are around this point. One would make a lambda of a `_`."""

    def variable(self, node: syntax.Name | syntax.Underscore) -> Variable:
        name = node.span.text
        if variable := self.scopes.find(name):
            self.facts.variables[node] = variable
            self.read.add(variable)
            return variable
        if name == "_" and not self._open_arguments:
            message = "`_` needs a call's argument or a list's element around it"
            raise error("E_PLACEHOLDER", message, node.span)
        if name == "_" or name in self.declarations.functions or name in builtins.GLOBALS:
            raise Unsupported("closures" if name == "_" else "functions as values", node.span)
        raise self._unknown_name(node.span)

    def _unknown_name(self, name: Span) -> SourceError:
        if name.text in builtins.UNSUPPORTED_GLOBALS:
            return Unsupported(builtins.UNSUPPORTED_GLOBALS[name.text], name)
        known = [*self.scopes.names(), *self.declarations.functions, *builtins.GLOBALS]
        help = suggestion(name.text, known)
        return error("E_UNKNOWN_NAME", f"`{name.text}` is not defined here", name, help)

    def call(self, node: syntax.Call) -> Type:
        name = node.span.text
        if not isinstance(node.callee, syntax.Name) or self.scopes.find(name):
            type = self.infer(node.callee)
            if isinstance(type, types.Function | types.Unknown):
                raise Unsupported("closures", node.span)
            raise error("E_NOT_CALLABLE", f"`{show(type)}` is not a function", node.span)
        if function := self.declarations.functions.get(name):
            signature = self._callee(node, function)
        elif name in builtins.GLOBALS:
            signature = builtins.GLOBALS[name](types.Unknown())
        else:
            raise self._unknown_name(node.span)
        return self._apply(node.span, signature, node.arguments)

    def _callee(self, node: syntax.Node, function: syntax.Function) -> types.Function:
        if function.type_parameters:
            raise Unsupported("generics", node.span)
        self.facts.callees[node] = function
        return self.declarations.signature(function)

    def _apply(self, name: Span, callee: types.Function, arguments: Sequence[syntax.Node]) -> Type:
        if len(arguments) != len(callee.parameters):
            wanted = plural(len(callee.parameters), "argument")
            raise error("E_ARITY", f"`{name.text}` takes {wanted}, not {len(arguments)}", name)
        self._open_arguments += 1
        for argument, parameter in zip(arguments, callee.parameters, strict=True):
            if isinstance(types.known(parameter), types.Function):
                raise Unsupported("closures", argument.span)
            self.check(argument, parameter)
        self._open_arguments -= 1
        for effect in callee.effects:
            self.perform(effect, name)
        return callee.result

    def member(self, node: syntax.Member) -> Type:
        receiver, name = self.infer(node.receiver), node.span.text
        if isinstance(receiver, types.Unknown):
            message = f"the type of what stands before `.{name}` is not known here"
            raise error("E_INFER", message, node.span)
        if name.isdigit():
            if not isinstance(receiver, types.Tuple) or int(name) >= len(receiver.items):
                raise error("E_TUPLE_INDEX", f"`{show(receiver)}` has no item {name}", node.span)
            return receiver.items[int(name)]
        if not isinstance(receiver, types.Tuple) and receiver not in types.SCALARS:
            raise self.unsupported(receiver, node.span)
        method = self._method(node, receiver)
        rest = method._replace(parameters=method.parameters[1:])
        return self._apply(node.span, rest, node.arguments or [])

    def _method(self, node: syntax.Member, receiver: Type) -> types.Function:
        name, methods = node.span.text, builtins.methods_of(receiver)
        function = self.declarations.functions.get(name)
        if function and function.parameters:
            any_types = {it.text: types.Unknown() for it in function.type_parameters}
            first = self.declarations.resolve(function.parameters[0].type, any_types)
            if types.unify(first, receiver):
                return self._callee(node, function)
        if name in methods:
            return methods[name]
        if name in builtins.UNSUPPORTED_METHODS:
            raise Unsupported(builtins.UNSUPPORTED_METHODS[name], node.span)
        help = suggestion(name, methods)
        if function:
            help = f"the function `{name}` does not take `{show(receiver)}` first"
        raise error("E_UNKNOWN_METHOD", f"`{show(receiver)}` has no `.{name}`", node.span, help)
