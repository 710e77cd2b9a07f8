"""Expands meta-functions: the built-in ones, and the users' own."""

from abc import ABC
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Block, SSAValue
from xdsl.rewriter import Rewriter

from ....dialects.hhat import typed, written
from ....dialects.hhat.base import fault
from ....dialects.hhat.limits import MAX_NESTING, TOO_DEEP
from ....dialects.hhat.types import (
    BOOL,
    LABEL,
    NEVER,
    SHARED,
    STR,
    VOID,
    Kind,
    Type,
    type_attr,
    type_of,
)
from ....dialects.hhat.written import Node, unmodified
from ....support.diagnostics import SourceError
from . import core
from .base import describe
from .casts import Casts
from .overloads import Call
from .patterns import Declared
from .values import (
    Code,
    Codes,
    Context,
    Functions,
    Loop,
    Loose,
    Open,
    Option,
    Target,
    TypeName,
    Yield,
)

_QUBIT = Type("@bool")


def _is_word(code: Code, word: str) -> bool:
    node = code.node
    is_plain = isinstance(node, written.NameOp | written.LiteralOp) and not node.has("string")
    return is_plain and node.text == word


def _mentions(root: Node, names: set[str]) -> bool:
    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, written.NameOp) and node.text in names:
            return True
        pending += node.items if isinstance(node, written.BlockOp) else node.parts
    return False


class BuiltInMeta(Casts, ABC):
    def evaluate(self, code: Code, is_used: bool = True) -> Loose:
        with self.within(code.context):
            return self.expression(code.node, is_used)

    @contextmanager
    def scope(self, where: Node) -> Iterator[typed.ScopeOp]:
        block = Block(arg_types=[type_attr(LABEL)])
        op = self.emit(typed.ScopeOp, where, (), VOID, blocks=[block])
        with self.inside(block):
            yield op

    def run_arm(self, arm: Code, target: Target | None) -> None:
        """Emit an arm. With a target, that gets its value."""
        node = arm.node
        with self.within(arm.context.inner()) as context:
            context.target = target or context.target
            if isinstance(node, written.BlockOp):
                self._run_items(node.items)
            elif target is None or isinstance(node, written.YieldOp):
                self.statement(node)
            else:
                self.give(node, node)

    def _run_items(self, items: Sequence[Node]) -> None:
        """In plain code an error ends only its item, and those that need what that declares."""
        missing, failure = set[str](), None
        for item in items:
            if not (missing and _mentions(item, missing)):
                try:
                    self.statement(item)
                    continue
                except SourceError as error:
                    if self.depth:
                        raise
                    self.errors.add(failure := error)
            first = item.parts[0] if isinstance(item, written.SetOp) else item
            if isinstance(first, written.PairOp):
                missing.add(unmodified(first.parts[0])[0].text)
        if failure and self.here.target:
            # The value that is awaited may be lacking.
            raise failure

    def give(self, node: Node, where: Node) -> None:
        """`::node`"""
        target = self.here.target
        if target is None:
            if self.gives is None:
                raise fault(1, where, "there is nothing here for `::` to end")
            value = self.settle(self.expression(node), self.gives, node)
            self.emit(typed.ReturnOp, where, [value] * (self.gives != VOID))
            return
        value = self.expression(node, target.is_used or target.declared is not None)
        if target.declared is not None:
            value = self.settle(value, target.declared, node)
        if not target.is_used:
            self.discard(value, node)
        leave = self.emit(typed.LeaveOp, where, [target.label])
        if target.is_used and not (isinstance(value, SSAValue) and type_of(value) == NEVER):
            target.yields.append(Yield(value, leave, node))

    def meta_call(
        self, where: Node, is_used: bool, expand: Callable[[Target | None], None]
    ) -> Loose:
        if not is_used:
            expand(None)
            return self.nothing(where)
        with self.scope(where) as op:
            target = Target(op.block.args[0])
            expand(target)
        return self.result_of(op, target)

    def result_of(self, op: typed.ScopeOp, target: Target) -> Loose:
        yields = target.yields

        def fits(type: Type) -> bool:
            return all(self.fits(it.value, type) for it in yields)

        ordered = sorted(yields, key=lambda it: isinstance(it.value, Open))
        offered = [type for it in ordered if (type := self.natural_type(it.value))]

        def default() -> Type | None:
            return next((it for each in offered for it in (each, each.target) if fits(it)), None)

        def finish(type: Type | None) -> SSAValue:
            type = type or default()
            if type is None and offered:
                odd = next(it for it in yields if not self.fits(it.value, offered[0]))
                message = f"this arm gives {describe(odd.value)}, but another `{offered[0]}`"
                raise fault(9, odd.where, message)
            for value, leave, where in yields:
                assert leave.parent is not None
                with self.inside(leave.parent, leave):
                    given = self.settle(value, type, where)
                type = type or type_of(given)
                leave.operands = [target.label, *[given] * (type != VOID)]
            return Rewriter.replace_value_with_new_type(op.result, type_attr(type or NEVER))

        is_plain = ordered and isinstance(ordered[0].value, SSAValue)
        if not yields or (is_plain and not any(it.is_reference for it in offered)):
            return finish(None)
        return Open(fits, default, finish)

    def choice(
        self,
        options: Sequence[Option],
        target: Target | None,
        test_of: Callable[[Code], SSAValue | None],
    ) -> None:
        """Each option's test is tried if those before have failed. `None` stands for success."""
        if len(options) > MAX_NESTING:
            raise fault(1, options[MAX_NESTING].test.node, TOO_DEEP)
        with ExitStack() as nesting:
            for option in options:
                test, where = test_of(option.test), option.test.node
                if test is None:
                    with self.scope(where):
                        self.run_arm(option.body, target)
                    if option is options[-1]:
                        return
                    # What follows cannot run, and is only checked.
                    test = self.constant(where, 0, BOOL)
                    blocks = Block(), Block()
                    self.emit(typed.IfOp, where, [test], blocks=blocks)
                    nesting.enter_context(self.inside(blocks[0]))
                    continue
                blocks = Block(), Block()
                self.emit(typed.IfOp, where, [test], blocks=blocks)
                with self.inside(blocks[0]):
                    self.run_arm(option.body, target)
                nesting.enter_context(self.inside(blocks[1]))

    def _on_cpu(self, value: Loose, name: str, where: Node) -> Loose:
        if (type := self.natural_type(value)) and type.kind != Kind.CPU:
            raise fault(14, where, f"`{name}` cannot take `{type}`", "cast it to a CPU type first")
        return value

    def condition(self, test: Code) -> SSAValue | None:
        if _is_word(test, "true"):
            return None
        return self.settle(self._on_cpu(self.evaluate(test), "if", test.node), BOOL, test.node)

    def meta_if(self, options: Sequence[Option], where: Node, is_used: bool) -> Loose:
        if is_used and not any(_is_word(it.test, "true") for it in options):
            raise fault(24, where, "an `if` whose value is used must end in `true:`")
        return self.meta_call(where, is_used, lambda it: self.choice(options, it, self.condition))

    def meta_match(
        self, subject: Code, options: Sequence[Option], where: Node, is_used: bool
    ) -> Loose:
        given = self._on_cpu(self.evaluate(subject), "match", subject.node)
        value = self.content(self.located(given, None, subject.node))
        value = self.in_place(value, None, subject.node)
        type = type_of(value)
        definition = self.types.find(type)
        missing: list[str] = ["any other value"]
        if definition is not None and definition.form == "enum":
            missing = [it.name for it in definition.variants]
        elif type == BOOL:
            missing = ["true", "false"]

        def test_of(pattern: Code) -> SSAValue | None:
            node = pattern.node
            if _is_word(pattern, "_"):
                missing.clear()
                return None
            variant = self._variant_in(pattern, type)
            case = variant or (node.text if _is_word(pattern, node.text) else "")
            if missing == [case]:
                missing.clear()
                return None
            if case in missing and (variant or type == BOOL):
                missing.remove(case)
            if variant is not None:
                attributes = {"variant": StringAttr(variant)}
                return self.emit(typed.InstructionOp, node, [value], BOOL, "is", attributes).result
            expected = self.in_place(self.evaluate(pattern), type, node)
            if not (type.is_scalar or type == STR or (definition and definition.is_plain_enum)):
                raise fault(9, node, f"a value of the type `{type}` cannot be compared")
            return self.instruction(node, "eq", [value, expected], BOOL)

        def expand(target: Target | None) -> None:
            self.choice(options, target, test_of)
            if missing:
                listed = ", ".join(it if " " in it else f"`{it}`" for it in missing)
                raise fault(24, where, f"this `match` has no arm for {listed}", "add `_: ...`")

        return self.meta_call(where, is_used, expand)

    def _variant_in(self, pattern: Code, subject: Type) -> str | None:
        """The variant that a pattern names. Any other must be a literal or a constant."""
        node, context = unmodified(pattern.node)[0], pattern.context
        if isinstance(node, written.DotOp):
            with self.within(context):
                enum = self.selected_from(node.parts[0])
            if isinstance(enum, TypeName) and enum.variant is None:
                self.variant_of(enum.type, node)
                if enum.type.name != subject.name:
                    raise fault(
                        9, node, f"expected a pattern for `{subject}`, not `{enum.type.name}`"
                    )
                return node.text
        elif isinstance(node, written.LiteralOp) or (
            isinstance(node, written.NameOp) and context.find(node.text) is None
        ):
            return None
        raise fault(9, node, "a pattern is a literal, a constant, `Enum.variant` or `_`")

    def selected_from(self, node: Node) -> Loose:
        """What stands before a dot, where a type comes before a function of its name."""
        name = unmodified(node)[0]
        if isinstance(name, written.NameOp) and self.here.find(name.text) is None:
            type = self.types.named_type(name.text, self.here)
            if type is not None and not self.here.file.one("const", name.text):
                return TypeName(type if name is node else self.types.type(node, self.here))
        return self.expression(node)

    def variant_of(self, enum: Type, node: Node) -> dict[str, Type]:
        source = self.types.source_of(enum)
        variants = self.types.pattern_of(source).variants if source else ()
        for variant in variants:
            if variant.name == node.text:
                return variant.members
        known = ", ".join(f"`{it.name}`" for it in variants if it.name)
        message = f"`{enum.name}` has no variant `{node.text}`"
        raise fault(4, node, message, known and f"it has {known}")

    def _turn(self, whole: SSAValue, body: Code, bind: Callable[[], object]) -> None:
        with self.scope(body.node) as turn, self.within(body.context.inner()) as context:
            context.loop = Loop(whole, turn.block.args[0])
            bind()
            self.run_arm(Code(body.node, context), None)

    def meta_while(self, test: Code, body: Code, where: Node) -> None:
        with self.scope(where) as whole:
            loop = self.emit(typed.LoopOp, where, blocks=[Block()])
            with self.inside(loop.block):
                if (going := self.condition(test)) is not None:
                    blocks = Block(), Block()
                    self.emit(typed.IfOp, test.node, [going], blocks=blocks)
                    with self.inside(blocks[1]):
                        self.emit(typed.LeaveOp, test.node, whole.block.args)
                self._turn(whole.block.args[0], body, lambda: None)

    def meta_for(self, name: Node, over: Sequence[Code], body: Code, where: Node) -> None:
        if not isinstance(name, written.NameOp):
            raise fault(25, name, "`for` first takes the name of its variable")
        with self.scope(where) as whole:
            label = whole.block.args[0]
            values = [self._on_cpu(self.evaluate(it), "for", it.node) for it in over]
            if len(values) == 1 and isinstance(values[0], Codes):
                for item in values[0].items:
                    self._turn(label, body, lambda it=item: self.here.names.update({name.text: it}))
                return
            operands, type = self._range(values, where)
            if name.kind != type.kind:
                raise fault(12, name, f"`{name.text}` lacks the sigil of its type `{type}`")
            block = Block(arg_types=[type_attr(type)])
            self.emit(typed.ForOp, where, operands, blocks=[block])
            with self.inside(block):
                declared = Declared(name.text, type, name)
                self._turn(label, body, lambda: self.declare(declared, block.args[0]))

    def _range(self, values: list[Loose], where: Node) -> tuple[list[SSAValue], Type]:
        if len(values) == 2:
            call = Call("for", core.built_in("b-and"), values, where, ())
            if not self.matches(call, None):
                given = " and ".join(map(describe, values))
                raise fault(7, where, f"`for` needs two integers of one type, not {given}")
            type = self.choose(call, None).gives
            return [self.settle(it, type, where) for it in values], type
        array = self.content(self.located(values[0], None, where))
        if not type_of(array).is_array:
            raise fault(7, where, f"`for` needs an array or two bounds, not `{type_of(array)}`")
        item = type_of(array).item
        return [array], item if self.types.is_copied(item) else Type(SHARED, (item,))

    def meta_leave(self, name: str, where: Node) -> SSAValue:
        if (loop := self.here.loop) is None:
            raise fault(1, where, f"`{name}()` stands outside any loop")
        self.emit(typed.LeaveOp, where, [loop.whole if name == "break" else loop.turn])
        return self.constant(where, "", NEVER)

    def meta_run(self, code: Loose, where: Node, is_used: bool) -> Loose:
        if not isinstance(code, Code):
            raise fault(7, where, f"`run` needs code, not {describe(code)}")
        if not isinstance(code.node, written.BlockOp | written.YieldOp):
            return self.evaluate(code, is_used)
        with self.scope(code.node) as op:
            self.run_arm(code, None)
        # Only a `::` of the call site's can give a block's value.
        return self.result_of(op, Target(op.block.args[0])) if is_used else op.result

    def meta_quantum_if(self, options: Sequence[Option], where: Node) -> None:
        def test_of(test: Code) -> SSAValue | None:
            node = test.node
            if _is_word(test, "@true"):
                return None
            with self.within(test.context):
                callee = node.parts[0].text if isinstance(node, written.CallOp) else ""
                if callee not in ("@nez", "@eq"):
                    return self.located(self.expression(node), _QUBIT, node)
                arguments = [self.expression(it) for it in node.parts[1:]]
                call = Call(callee, core.built_in(callee), arguments, node, ())
                return self.emit_call(self.choose(call, None), call)

        self.choice(options, None, test_of)

    def meta_gpu_if(self, options: Sequence[Option], where: Node) -> Loose:
        if not options or not _is_word(options[-1].test, "+true"):
            raise fault(24, where, "`+if` must end in `+true:`")

        def value_of(arm: Code) -> Loose:
            return (
                self.meta_call(arm.node, True, lambda it: self.run_arm(arm, it))
                if isinstance(arm.node, written.BlockOp | written.YieldOp)
                else self.evaluate(arm)
            )

        earlier = [(self.evaluate(it.test), value_of(it.body), it) for it in options[:-1]]
        result = value_of(options[-1].body)
        for test, value, option in reversed(earlier):
            call = Call("+if", core.built_in("+select"), [test, value, result], where, ())
            if not self.matches(call, None):
                given = ", ".join(map(describe, call.arguments))
                message = f"`+if` needs `+bool` tests and values of one element type, not {given}"
                raise fault(9, option.test.node, message)
            call.name = "+select"
            result = self.call(call)
        return result

    def functions(self, name: str, context: Context) -> Functions:
        return Functions(name, context.file, context.also)
