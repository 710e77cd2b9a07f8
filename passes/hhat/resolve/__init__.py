"""From the program as it is written to typed functions.

Overload resolution, monomorphisation and the expansion of meta-functions share this one engine,
since each needs the others: types pick a meta-function, whose expansion gives further types.
"""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from xdsl.context import Context as IrContext
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Block, SSAValue
from xdsl.passes import ModulePass

from ....dialects.hhat import typed, written
from ....dialects.hhat.base import fault
from ....dialects.hhat.limits import MAX_DEPTH, MAX_TYPE_PARTS
from ....dialects.hhat.typed import ops_in
from ....dialects.hhat.types import VOID, Type, type_attr, type_of
from ....dialects.hhat.written import Node
from ....support.diagnostics import SourceError
from .base import Copies
from .declarations import MARKS, SETTINGS
from .files import File, Files, Global
from .patterns import STATIC_TYPES, Declared, Overload, is_closed, substituted
from .statements import Statements
from .values import Bindings, Code, Context, Static


class _Resolver(Statements):
    def __init__(self, files: Files) -> None:
        super().__init__(files)
        self.top = Block()
        self._count = 0
        self._instances: dict[Hashable, typed.FunctionOp] = {}
        self._unfilled: deque[tuple[Callable[[], None], Copies]] = deque()

    def run(self) -> None:
        main = self.here.file
        for file in self.files.values():
            if not file.is_library:
                self._check_overloads(file)
        self.errors.stop_if_any()
        for file in self.files.values():
            for meanings in () if file.is_library else file.visible.values():
                for source, where in meanings.items():
                    is_wanted = file is main or isinstance(where, written.ImportOp)
                    if is_wanted and not source.file.is_library:
                        with self.errors.caught():
                            self._require(source)
        while self._unfilled:
            fill, self.copies = self._unfilled.popleft()
            try:
                fill()
            except SourceError as error:
                self.errors.add(error)
                # The other copies for the same call may only repeat the error.
                self._unfilled = deque(it for it in self._unfilled if it[1] is not self.copies)
        self.errors.stop_if_any()
        self._define_types()

    def _check_overloads(self, file: File) -> None:
        for (space, name), meanings in file.visible.items():
            seen: list[object] = []
            for source, where in meanings.items() if space in ("call", "modifier") else ():
                if len(meanings) > 1 and not source.file.is_library:
                    with self.errors.caught():
                        (overload,) = self.types.overloads_of(source)
                        if overload.identity() in seen:
                            raise fault(6, where, f"there is already a `{name}` with these types")
                        seen.append(overload.identity())

    def _require(self, source: Global) -> None:
        """Check a definition, even if nothing uses it."""
        node = source.node
        if node.sort == "main":
            self._define(source, "main", [], VOID, Context(source.file), lambda *_: None)
        elif node.sort == "const":
            self._constant(source)
        elif node.sort == "type":
            self.types.pattern_of(source)
            self.types.find(self.types.generic_form(source))
        elif node.sort == "modifier" and node.text in (*MARKS, *SETTINGS):
            raise fault(27, node, f"`<{node.text}>` is built in, and cannot be defined again")
        elif node.sort != "super-type":
            (overload,) = self.types.overloads_of(source)
            is_special = any(it.name in STATIC_TYPES for it in overload.takes)
            if node.sort == "fn" and not overload.is_generic and not is_special:
                function = self._instance(overload, {}, (), node)
                if source.file is next(iter(self.files.values())) and node.text != "cast":
                    function.attributes["offered"] = StringAttr(node.text)

    def _new(self, name: str, sort: str, takes: Sequence[Type], where: Node) -> typed.FunctionOp:
        self._count += 1
        block, attributes = Block(arg_types=map(type_attr, takes)), {"sort": StringAttr(sort)}
        with self.inside(self.top):
            text = f"{name}.{self._count}"
            return self.emit(typed.FunctionOp, where, (), None, text, attributes, [block])

    def function(
        self, name: str, sort: str, takes: Sequence[Type], where: Node, body: Callable[..., Type]
    ) -> typed.FunctionOp:
        op = self._new(name, sort, takes, where)
        with self.expanding(name, where), self.inside(op.block):
            op.attributes["gives"] = type_attr(body(*op.block.args))
        return op

    def _define(
        self,
        source: Global,
        sort: str,
        takes: Sequence[Type],
        gives: Type,
        context: Context,
        begin: Callable[..., None],
    ) -> typed.FunctionOp:
        node, depth = source.node, self.depth
        op = self._new(node.text, sort, takes, node)
        op.attributes["gives"] = type_attr(gives)

        def fill() -> None:
            self.gives, self.depth = gives, depth
            with self.inside(op.block), self.within(context):
                begin(*op.block.args)
                if sort == "const":
                    value = self.settle(
                        self.initialiser(node.parts[3], gives), gives, node.parts[3]
                    )
                    self.emit(typed.ReturnOp, node, [value])
                else:
                    self.run_arm(Code(node.parts[3], context), None)

        self._unfilled.append((fill, self.copies if depth > 1 else Copies()))
        return op

    def instance(
        self, overload: Overload, bindings: Bindings, statics: Sequence[Static], where: Node
    ) -> str:
        return self._instance(overload, bindings, statics, where).text

    def _instance(
        self, overload: Overload, bindings: Bindings, statics: Sequence[Static], where: Node
    ) -> typed.FunctionOp:
        source = overload.source
        assert source is not None
        makers = (
            (self.here.file, *self.here.also) if bindings and not source.file.is_library else ()
        )
        also = tuple(it for it in self.files.values() if it in makers and it is not source.file)
        key = overload, frozenset(bindings.items()), tuple(statics), also
        if key in self._instances:
            return self._instances[key]
        is_cast = overload.name == "cast"
        takes = [
            Type("[]", (type,)) if "..." in it.marks else type
            for it in overload.parameters[: 1 if is_cast else None]
            if (type := substituted(it.type, bindings)).name not in STATIC_TYPES
        ]
        gives = substituted(overload.gives, bindings)
        size = sum(1 for type in bindings.values() for _ in type.walk())
        if self.depth >= MAX_DEPTH or size > MAX_TYPE_PARTS:
            raise fault(25, where, f"`{overload.name}` needs ever more copies of itself")
        for type in (*takes, gives):
            if not is_closed(type):
                raise fault(8, where, f"the type `{type}` of `{overload.name}` cannot be inferred")
            for part in type.walk():
                self.types.checked(part, where)
            if not is_cast and type.kind > overload.kind:
                raise fault(14, where, f"`{overload.name}` cannot take or give `{type}`")
        depth = self.depth
        self.depth = depth + 1 if bindings or statics else 0
        op = self._instances[key] = self._define(
            source,
            "cast" if is_cast else "fn",
            takes,
            gives,
            Context(source.file, bindings, also=also),
            lambda *values: self.bind_parameters(overload, values, statics),
        )
        self.depth = depth
        return op

    def _constant(self, source: Global) -> typed.FunctionOp:
        if source not in self._instances:
            context = Context(source.file)
            name, type = source.node.parts[1].parts[0].parts
            it: Declared = self.types.declared(name, type, context, ("pub", "pvt"))
            if extra := [*it.settings, *it.modifiers]:
                raise fault(27, extra[0], f"`<{extra[0].text}>` cannot stand on a constant")
            depth, self.depth = self.depth, 0
            op = self._define(source, "const", [], it.type, context, lambda: None)
            self._instances[source], self.depth = op, depth
        return self._instances[source]

    def constant_use(self, source: Global, where: Node) -> SSAValue:
        function, value = self._constant(source), source.node.parts[3]
        if isinstance(value, written.LiteralOp):
            with self.within(Context(source.file)):
                found = self.settle(self.expression(value), function.gives, value)
            # A constant has its type, and is no literal.
            return self.use(where, found)
        return self.emit(typed.InvokeOp, where, (), function.gives, function.text).result

    def _define_types(self) -> None:
        used = {type_of(it) for op in ops_in(self.top) for it in (*op.results, *op.operands)}
        for op in self.top.ops:
            assert isinstance(op, typed.FunctionOp)
            used.update(op.takes, [op.gives])
        pending, seen = sorted(used), set(used)
        first = self.top.first_op
        while pending:
            type = pending.pop()
            parts = list(type.arguments)
            if (definition := self.types.find(type)) and (source := self.types.source_of(type)):
                parts += [it for variant in definition.variants for it in variant.members.values()]
                with self.inside(self.top, first):
                    attributes = typed.TypeOp.describe(type, definition)
                    self.emit(typed.TypeOp, source.node, (), None, definition.form, attributes)
            pending += [it for it in dict.fromkeys(parts) if it not in seen]
            seen.update(parts)


@dataclass(frozen=True)
class ResolvePass(ModulePass):
    """Resolve H-hat's overloads, copy its generics and expand its meta-functions."""

    name = "hhat-resolve"

    def apply(self, ctx: IrContext, op: ModuleOp) -> None:
        if not (files := Files(op)):
            return
        resolver = _Resolver(files)
        with resolver.errors:
            resolver.run()
        op.body.detach_block(op.body.block)
        op.body.add_block(resolver.top)
