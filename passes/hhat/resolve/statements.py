"""Declarations, assignments, and the modifiers on them."""

from abc import ABC
from collections.abc import Sequence
from dataclasses import replace

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Attribute, Block, SSAValue

from ....dialects.hhat import typed, written
from ....dialects.hhat.base import fault, flags
from ....dialects.hhat.typed import is_whole
from ....dialects.hhat.types import SHARED, VOID, Kind, Type, type_of
from ....dialects.hhat.written import Node, unmodified
from .casts import settings_attr
from .declarations import MARKS, SETTINGS, marks_of
from .expressions import Expressions
from .patterns import Declared, Overload, is_closed, substituted, unify
from .values import Bindings, Borrowed, Code, Context, Option, TypeName, Variable

_ON_VARIABLES = ("mut", "static", "&", "unsafe", "*", "lazy", "strict")


def _root_of(place: Node) -> Node:
    while isinstance(place, written.DotOp | written.ApplyOp):
        place = place.parts[0]
    return place


class Statements(Expressions, ABC):
    def statement(self, node: Node) -> None:
        parts = node.parts
        if isinstance(node, written.YieldOp):
            self.give(parts[0], node)
        elif isinstance(node, written.PairOp) and _is_option(node):
            if not self.here.in_metafn:
                raise fault(1, node, "an option stands only in a meta-call", "put it in `if( )`")
            option = Option(*(Code(it, self.here) for it in parts))
            self.meta_if([option], node, is_used=False)
        elif isinstance(node, written.PairOp):
            self._declaration(node, None)
        elif isinstance(node, written.SetOp) and isinstance(parts[0], written.PairOp):
            self._declaration(*parts)
        elif isinstance(node, written.SetOp):
            self._assignment(parts[0], parts[1], None)
        elif isinstance(node, written.FieldsOp) and self._is_place(parts[0].parts[0]):
            self._assignment(parts[0].parts[0], node, parts[1:])
        elif isinstance(node, written.HookOp):
            raise fault(1, node, "a hook stands only directly in a modifier")
        else:
            self.discard(self.expression(node, is_used=False), node)

    def _is_place(self, node: Node) -> bool:
        root = _root_of(node)
        found = self.here.find(root.text) if isinstance(root, written.NameOp) else None
        return isinstance(found, Variable)

    def _declaration(self, pair: Node, value: Node | None) -> None:
        name, type = pair.parts
        declared = self.types.declared(name, type, self.here, _ON_VARIABLES)
        marks, kind = declared.marks, declared.type.kind
        if "strict" in marks and kind == Kind.QPU:
            raise fault(27, marks["strict"], "QPU data is always lazy")
        if "lazy" in marks and declared.type.is_reference:
            raise fault(27, marks["lazy"], "a reference cannot be lazy")
        if value is None or ("lazy" in marks and kind == Kind.CPU):
            outer = self.here.find(declared.name)
            variable = self.declare(declared, None)
            if value is not None:
                with self.within(self.here.inner()) as context:
                    context.names.update({declared.name: outer} if outer else {})
                    self._record(variable, unmodified(name)[0], value, None)
            return
        given = self.initialiser(value, declared.type)
        self.declare(declared, self.settle(given, declared.type, value))

    def hidden(self, value: SSAValue, where: Node) -> SSAValue:
        """A variable that the source has no name for."""
        storage = self.emit(typed.VariableOp, where, (), type_of(value)).result
        self.emit(
            typed.AssignOp, where, [self.use(where, storage), value], None, None, flags(first=1)
        )
        return storage

    def declare(self, declared: Declared, value: SSAValue | None) -> Variable:
        name, type, where, marks = declared.name, declared.type, declared.where, declared.marks
        if name in self.here.names:
            raise fault(5, where, f"there is already a variable named `{name}` in this scope")
        is_recorded = "lazy" in marks and type.kind == Kind.CPU
        is_mutable = ("mut" in marks and not type.is_reference) or is_recorded
        attached = [self._attachment(it, type) for it in declared.modifiers]
        is_strict = "strict" in marks and type.kind == Kind.GPU
        attributes = flags(mut=is_mutable, lazy=is_recorded, strict=is_strict)
        shown = name if name.lstrip("?")[:1] not in "+@" or type.kind else ""
        shown = shown if shown.startswith(type.kind.sigil) else ""
        storage = self.emit(typed.VariableOp, where, (), type, shown, attributes).result
        variable = Variable(storage, is_mutable, value is None and type.is_reference)
        self.variables[storage] = variable
        for operands, hooks in attached:
            self.emit(typed.AttachOp, where, [storage, *operands], None, None, hooks)
        self._configure(variable, declared.settings, where)
        if value is not None:
            operands = [self.use(where, storage), value]
            self.emit(typed.AssignOp, where, operands, None, None, flags(first=True))
        self.here.names[name] = variable
        return variable

    def _configure(self, variable: Variable, modifiers: Sequence[Node], where: Node) -> None:
        if not modifiers:
            return
        storage = variable.storage
        is_recorded = isinstance(storage.owner, typed.VariableOp) and storage.owner.has("lazy")
        found = self.settings(modifiers, type_of(storage), is_recorded)
        self.emit(
            typed.SettingsOp,
            where,
            [storage, *found.values()],
            None,
            None,
            settings_attr(list(found)),
        )
        variable.settings = {**variable.settings, **found}

    def modify(self, variable: Variable, modifiers: Sequence[Node]) -> None:
        """Modifiers on a use of a variable, which hold from there on."""
        marks = marks_of([it for it in modifiers if it.text in MARKS], ("mut", "static"), "a use")
        type = type_of(variable.storage)
        if marks and type.is_reference:
            raise fault(27, modifiers[0], "a reference keeps the modifiers that it was made with")
        if marks:
            variable.is_mutable = "mut" in marks
        self._configure(variable, [it for it in modifiers if it.text in SETTINGS], modifiers[0])
        for it in modifiers:
            if it.text not in (*MARKS, *SETTINGS):
                operands, hooks = self._attachment(it, type)
                self.emit(typed.AttachOp, it, [variable.storage, *operands], None, None, hooks)

    def _assignment(self, target: Node, value: Node, fields: Sequence[Node] | None) -> None:
        root = _root_of(target)
        if isinstance(root, written.NameOp) and not self._is_place(target):
            if self.here.find(root.text) is None and self.here.file.one("const", root.text):
                raise fault(15, root, f"`{root.text}` is a constant")
            self.expression(root)
        if not self._is_place(target):
            raise fault(1, target, "only a variable or a part of one can be assigned")
        variable = self.here.find(root.text)
        assert isinstance(variable, Variable)
        declaration = variable.storage.owner
        if isinstance(declaration, typed.VariableOp) and declaration.has("lazy"):
            self._record(variable, target, value, fields)
        else:
            self._store(variable, target, value, fields)

    def _record(
        self, variable: Variable, target: Node, value: Node, fields: Sequence[Node] | None
    ) -> None:
        op = self.emit(typed.RecordOp, target, [variable.storage], blocks=[Block()])
        gives, self.gives = self.gives, None
        try:
            with self.inside(op.block), self.within(self.here.inner()) as context:
                context.target = context.loop = None
                self._store(variable, target, value, fields)
        finally:
            self.gives = gives

    def _store(
        self, variable: Variable, target: Node, value: Node, fields: Sequence[Node] | None
    ) -> None:
        is_variable = isinstance(target, written.NameOp)
        place = self.use(target, variable.storage) if is_variable else self.expression(target)
        assert isinstance(place, SSAValue)
        type = type_of(place)
        if fields is None:
            given = self.initialiser(value, type.target)
        else:
            given = self.record(TypeName(type.target), fields, value)
        known = self.natural_type(given)
        is_lent = isinstance(given, Borrowed) or (known is not None and known.is_reference)
        if not (variable.is_unbound and is_variable and is_lent):
            place = self.content(place, type.target)
            inner = type.target
            if inner.name == "box" and not self.fits(given, inner) and self.fits(given, inner.item):
                place = self.content(place, inner.item)
        is_once = is_whole(place) and not self.is_writable(place)
        is_once = is_once or (is_whole(place) and type.is_reference)
        if not is_once:
            self.require_writable(place, target)
        if not is_whole(place) and isinstance(given, Borrowed):
            self.require_storable(given, value)
        operands = [place, self.settle(given, type_of(place), value)]
        self.emit(typed.AssignOp, target, operands, None, None, flags(once=is_once))

    def _attachment(self, use: Node, holder: Type) -> tuple[list[SSAValue], dict[str, Attribute]]:
        """Evaluates a modifier's arguments, and makes a function of each of its hooks."""
        given = (
            {it.text: it.parts[0] for it in use.parts if it.has("valued")}
            if not use.has("valued")
            else {}
        )
        if len(given) != len(use.parts) and not use.has("valued"):
            raise fault(27, use, f"write `{use.text}=value`, or `{use.text}<a=1 b=2>`")
        fitting: list[tuple[Overload, Bindings]] = []
        sources = self.here.file.all("modifier", use.text)
        for overload in (it for source in sources for it in self.types.overloads_of(source)):
            bindings: Bindings = {}
            names = {it.name for it in overload.parameters}
            is_called = len(names) == 1 if use.has("valued") else names == set(given)
            if is_called and unify(overload.gives, holder, bindings, self.types):
                fitting.append((overload, bindings))
        fitting = [it for it in fitting if not it[0].is_generic] or fitting
        if len(fitting) != 1:
            problem = "several modifiers" if fitting else "no modifier"
            detail = f" for `{holder}` with these arguments" if sources else ""
            raise fault(27, use, f"{problem} `{use.text}`{detail} can be seen here")
        overload, bindings = fitting[0]
        if use.has("valued"):
            given = {overload.parameters[0].name: use.parts[0]}
        values: dict[str, SSAValue] = {}
        for name, node in given.items():
            pattern = next(it.type for it in overload.parameters if it.name == name)
            value = self.expression(node)
            if not is_closed(substituted(pattern, bindings)):
                unify(pattern, self.natural_type(value) or VOID, bindings, self.types)
            if not self.fits(value, type := substituted(pattern, bindings)):
                raise fault(27, node, f"`{name}` of `<{use.text}>` must be of the type `{type}`")
            values[name] = self.hidden(self.settle(value, type, node), use)
        assert overload.source is not None
        body = overload.source.node.parts[3]
        assert isinstance(body, written.BlockOp)
        hooks = [(it.text, it.parts[0]) for it in body.items if isinstance(it, written.HookOp)]
        if len(dict(hooks)) < len(hooks):
            raise fault(27, overload.source.node, f"`{use.text}` has one hook twice")
        made: dict[str, Attribute] = {}
        for name, arm in hooks or [("rt_init", body)]:
            context = Context(
                overload.source.file, bindings, also=(self.here.file,) * overload.is_generic
            )
            if name.startswith("ct_"):
                function = self._compile_time_hook(overload, given, Code(arm, context), use)
            else:
                function = self._hook(overload, name, holder, Code(arm, context), use)
            made[name] = StringAttr(function.text)
        return [values[it.name] for it in overload.parameters], made

    def _hook(
        self, modifier: Overload, name: str, holder: Type, arm: Code, where: Node
    ) -> typed.FunctionOp:
        """It takes the holder's value and gives it back, or for `rt_drop` only looks at it."""
        observes = name == "rt_drop"
        own = Type(SHARED, (holder,)) if observes else holder
        declared = [
            Declared("self", own, where, {} if observes else {"mut": where}),
            *(
                replace(it, type=substituted(it.type, arm.context.types))
                for it in modifier.parameters
            ),
        ]

        def body(*parameters: SSAValue) -> Type:
            self.gives = VOID if observes else holder
            with self.within(arm.context):
                for parameter, value in zip(declared, parameters, strict=True):
                    self.declare(parameter, self.take(self.use(where, value)))
                with self.scope(arm.node):
                    self.run_arm(arm, None)
                if not observes:
                    kept = arm.context.names["self"]
                    assert isinstance(kept, Variable)
                    self.emit(
                        typed.ReturnOp, arm.node, [self.take(self.use(arm.node, kept.storage))]
                    )
            return self.gives

        return self.function(modifier.name, "hook", [it.type for it in declared], where, body)

    def _compile_time_hook(
        self, modifier: Overload, given: dict[str, Node], arm: Code, where: Node
    ) -> typed.FunctionOp:
        caller = self.here

        def is_constant(node: Node) -> bool:
            is_variable = isinstance(node, written.NameOp) and caller.find(node.text) is not None
            return not is_variable and all(map(is_constant, node.parts))

        def body() -> Type:
            self.gives = None
            for parameter in modifier.parameters:
                if is_constant(node := given[parameter.name]):
                    type = substituted(parameter.type, arm.context.types)
                    value = self.settle(self.evaluate(Code(node, caller)), type, node)
                    with self.within(arm.context):
                        self.declare(replace(parameter, type=type), value)
            self.run_arm(arm, None)
            return VOID

        return self.function(modifier.name, "hook", [], where, body)


def _is_option(pair: Node) -> bool:
    name, type = (unmodified(it)[0] for it in pair.parts)
    is_type = isinstance(type, written.NameOp | written.DotOp | written.ArrayOp)
    return not (is_type and isinstance(name, written.NameOp))
