"""Finds what a call's shape makes of it, and expands the users' meta-functions."""

from abc import ABC
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from xdsl.ir import SSAValue

from ....dialects.hhat import written
from ....dialects.hhat.base import fault
from ....dialects.hhat.types import VOID, Type, array_of
from ....dialects.hhat.written import Node, unmodified
from . import core
from .declarations import unknown
from .meta import BuiltInMeta
from .overloads import Call, Match
from .patterns import EXPRESSION, IR, OPTION, STATIC_TYPES, Overload, substituted
from .values import Code, Codes, Context, Functions, Loose, Option, Target, TypeName, Variable

_OPTIONS, _EXPRESSIONS = array_of(OPTION), array_of(EXPRESSION)
_USAGE = {
    "if": "if(test: arm ...)",
    "@if": "@if(test: arm ...)",
    "+if": "+if(test: value ...)",
    "match": "match(value) { pattern: arm ... }",
    "pipe": "pipe(value) { stage ... }",
    "while": "while(test) { ... }",
    "for": "for(i low high) { ... }` or `for(x array) { ... }",
    "break": "break()",
    "continue": "continue()",
    "run": "run(code)",
}


class Shape(NamedTuple):
    """A call as it is written."""

    arguments: list[Code]
    options: list[Option]
    """Those that stand for arguments."""
    block: Code | None
    piped: Loose | None = None
    """A value that `pipe` puts first."""


class Dispatch(BuiltInMeta, ABC):
    def code(self, node: Node) -> Code:
        """Code that only names other code is that."""
        if isinstance(node, written.NameOp) and isinstance(
            found := self.here.find(node.text), Code
        ):
            return found
        return Code(node, self.here)

    def options(self, nodes: Sequence[Node], context: Context) -> list[Option]:
        for node in nodes:
            if not isinstance(node, written.PairOp):
                raise fault(1, node, "every item of this block is an option, `test: arm`")
        return [Option(*(Code(part, context) for part in it.parts)) for it in nodes]

    def shape(self, nodes: Sequence[Node], block: Node | None) -> Shape:
        found = Shape([], [], block and Code(block, self.here))
        for node in nodes:
            gathered = self.here.find(node.text) if isinstance(node, written.NameOp) else None
            if isinstance(node, written.PairOp):
                found.options.extend(self.options([node], self.here))
            elif isinstance(gathered, Option):
                found.options.append(gathered)
            else:
                found.arguments.append(self.code(node))
        return found

    def callee(self, node: Node) -> tuple[Functions, list[Type]]:
        name, modifiers = unmodified(node)
        if odd := [it for it in modifiers if it.text != "%"]:
            raise fault(27, odd[0], f"`<{odd[0].text}>` cannot stand on a function's name")
        stated = [self.types.type(it.parts[0], self.here) for it in modifiers]
        if not isinstance(name, written.NameOp):
            raise fault(
                4, name, f"a function is called by `{name.text}` alone, once it is imported"
            )
        local, context = self.here.find(name.text), self.here
        if isinstance(local, Code) and isinstance(local.node, written.NameOp):
            with self.within(local.context):
                return self.callee(local.node)[0], stated
        if isinstance(local, Functions):
            return local, stated
        if any(self.types.is_callable(name.text, it) for it in (context.file, *context.also)):
            return self.functions(name.text, context), stated
        if name.text in ("@nez", "@eq"):
            raise fault(25, name, f"`{name.text}` is only a test of `@if`")
        if isinstance(local, Variable):
            raise fault(7, name, f"`{name.text}` is a variable, not a function")
        known = [*core.CORE_NAMES, *context.file.names("call")]
        raise unknown(name, "the function", name.text, known)

    def dispatch(
        self, callee: Functions, stated: Sequence[Type], shape: Shape, where: Node, is_used: bool
    ) -> Loose:
        name = callee.name
        files = (callee.file, *callee.also)
        overloads = [it for file in files for it in self.types.overloads(name, file)]
        if len(shape.arguments) == 1 and shape.block is None:
            gathered = self._gathered(shape.arguments[0])
            if gathered is not None and name == "len":
                return self.constant(where, len(gathered.items), Type("u64"))
        shape = shape if name == "for" else self._spliced(shape)
        fitting = [it for it in overloads if self._has_shape(it, shape)]
        if not fitting and name in core.META:
            return self._built_in_meta(name, shape, where, is_used)
        is_plain = not shape.options and shape.block is None
        if not fitting and (not is_plain or any(it.is_meta for it in overloads)):
            is_meta = any(it.is_meta for it in overloads)
            if not is_plain or any(_wants_block(it) for it in overloads):
                message = (
                    "this call has the wrong shape for"
                    if is_meta
                    else "only arguments can be given to the function"
                )
                raise fault(25, where, f"{message} `{name}`")
        arguments, passed = self._evaluated(fitting, shape)
        if name in core.APPLYING and not fitting and not any(it.source for it in overloads):
            return self.applying(name, arguments, where)
        call = self.call_of(callee, arguments, where, stated)
        call.overloads = [it for it in call.overloads if it in fitting] or call.overloads
        if not any(it.is_meta for it in call.overloads):
            return self.call(call)
        match = self.choose(call, None)
        if not match.overload.is_meta:
            return self.emit_call(match, call)
        return self._expand(match, call, passed, is_used)

    def _gathered(self, code: Code) -> Codes | None:
        found = code.context.find(code.node.text) if isinstance(code.node, written.NameOp) else None
        return found if isinstance(found, Codes) else None

    def _spliced(self, shape: Shape) -> Shape:
        """A list of code among the arguments stands for its items."""
        items = [
            item
            for code in shape.arguments
            for item in ((self._gathered(code) or Codes((code,))).items)
        ]
        return shape._replace(
            arguments=[it for it in items if isinstance(it, Code)],
            options=[*shape.options, *(it for it in items if isinstance(it, Option))],
        )

    def _has_shape(self, overload: Overload, shape: Shape) -> bool:
        count = len(shape.arguments) + (shape.piped is not None)
        last, fixed = overload.takes[-1] if overload.takes else None, len(overload.takes) - 1
        if last == _OPTIONS:
            is_fit = shape.block is not None and not shape.options if fixed else shape.block is None
            return is_fit and count == fixed
        if shape.options:
            return False
        if shape.block is not None:
            return last == IR and count == fixed
        if last == _EXPRESSIONS:
            return count >= fixed
        return not _wants_block(overload) and overload.patterns(count) is not None

    def _evaluated(
        self, overloads: list[Overload], shape: Shape
    ) -> tuple[list[Loose], list[Context]]:
        """The arguments, of which code is left as it is, and the contexts of that code."""
        contexts: list[Context] = []

        def passed(code: Code) -> Code:
            context = code.context.inner()
            if not any(it.is_meta for it in overloads):
                # The same code must give the same copy of a function that recurs.
                return (
                    code
                    if code.context.outer is None
                    else Code(code.node, context.without_variables())
                )
            if code.context is self.here:
                contexts.append(context)
            return Code(code.node, context)

        found: list[Loose] = [] if shape.piped is None else [shape.piped]
        gathering = [it for it in overloads if it.takes[-1:] == [_EXPRESSIONS]]
        if len(gathering) < len(overloads):
            gathering = []
            overloads = [it for it in overloads if it.takes[-1:] != [_EXPRESSIONS]]
        fixed = max((len(it.takes) - 1 for it in gathering), default=len(shape.arguments) + 1)
        rest: list[Code] = []
        for code in shape.arguments:
            at = len(found)
            if at >= fixed:
                rest.append(passed(code))
            elif any(it.takes[at : at + 1] in ([IR], [EXPRESSION]) for it in overloads):
                found.append(passed(code))
            else:
                found.append(self.evaluate(code))
        options = shape.options
        if shape.block is not None:
            block = shape.block.node
            assert isinstance(block, written.BlockOp)
            are_options = block.items and all(isinstance(it, written.PairOp) for it in block.items)
            if not any(it.takes[-1] == IR for it in overloads) or (
                are_options and any(it.takes[-1] == _OPTIONS for it in overloads)
            ):
                options = self.options(block.items, shape.block.context)
            else:
                return [*found, passed(shape.block)], contexts
        if gathering:
            found.append(Codes(tuple(rest)))
        elif any(it.takes[-1:] == [_OPTIONS] for it in overloads):
            found.append(Codes(tuple(Option(*map(passed, it)) for it in options)))
        return found, contexts

    def _expand(self, match: Match, call: Call, passed: list[Context], is_used: bool) -> Loose:
        overload, where = match.overload, call.where
        assert overload.source is not None
        node, file = overload.source
        operands, statics = self.arguments(match, call)
        also = (self.here.file, *self.here.also) if overload.is_generic else ()
        context = Context(file, match.bindings, also=tuple(dict.fromkeys(also)), in_metafn=True)
        gives = None if match.gives in (IR, EXPRESSION) else match.gives
        with self.scope(where) as op, self.within(context):
            context.target = target = Target(op.block.args[0], is_used and gives != VOID, gives)
            for it in passed if target.is_used else ():
                it.target = target
            self.bind_parameters(overload, operands, statics)
            with self.expanding(call.name, where):
                self.run_arm(Code(node.parts[3], context), None)
        return self.result_of(op, target) if target.is_used else op.result

    def bind_parameters(
        self, overload: Overload, values: Sequence[SSAValue], statics: Sequence[Loose]
    ) -> None:
        context, given, known = self.here, iter(values), iter(statics)
        parameters = overload.parameters[: 1 if overload.name == "cast" else None]
        for parameter in parameters:
            type = substituted(parameter.type, context.types)
            if any(it.name in STATIC_TYPES for it in type.walk()):
                static = next(known)
                assert isinstance(static, Functions | Code | Codes | TypeName)
                context.names[parameter.name] = static
                continue
            type = array_of(type) if "..." in parameter.marks else type
            self.declare(replace(parameter, type=type), next(given))

    def _built_in_meta(self, name: str, shape: Shape, where: Node, is_used: bool) -> Loose:
        body = shape.block
        items = body.node.items if body and isinstance(body.node, written.BlockOp) else []
        match name, shape.arguments, shape.options, body, shape.piped:
            case "if", [], [_, *_] as options, None, None:
                return self.meta_if(options, where, is_used)
            case "+if", [], [_, *_] as options, None, None:
                return self.meta_gpu_if(options, where)
            case "@if", [], [_, *_] as options, None, None:
                self.meta_quantum_if(options, where)
            case "match", [subject], [], Code(), None:
                return self.meta_match(subject, self.options(items, self.here), where, is_used)
            case "while", [test], [], Code() as block, None:
                self.meta_while(test, block, where)
            case "for", [variable, _] | [variable, _, _], [], Code() as block, None:
                self.meta_for(variable.node, shape.arguments[1:], block, where)
            case "pipe", [first], [], Code(), None:
                return self._pipe(self.evaluate(first), items, is_used)
            case "break" | "continue", [], [], None, None:
                return self.meta_leave(name, where)
            case "run", [code], [], None, None:
                is_named = code.context is not self.here
                return self.meta_run(code if is_named else self.evaluate(code), where, is_used)
            case _:
                raise fault(
                    25,
                    where,
                    f"this call has the wrong shape for `{name}`",
                    f"write `{_USAGE[name]}`",
                )
        return self.nothing(where)

    def _pipe(self, value: Loose, stages: Sequence[Node], is_used: bool) -> Loose:
        for stage in stages:
            name, *arguments = stage.parts if isinstance(stage, written.CallOp) else [stage]
            if not isinstance(unmodified(name)[0], written.NameOp):
                raise fault(25, stage, "a stage is a function's name, perhaps with arguments")
            block = arguments.pop() if stage.has("block") else None
            shape = self.shape(arguments, block)._replace(piped=value)
            is_needed = is_used or stage is not stages[-1]
            value = self.dispatch(*self.callee(name), shape, stage, is_needed)
        return value


def _wants_block(overload: Overload) -> bool:
    return overload.is_meta and overload.takes[-1:] in ([IR], [_OPTIONS])
