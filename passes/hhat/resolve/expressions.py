"""Names, literals, selections and the values that are put together."""

import math
import struct
from abc import ABC, abstractmethod
from collections.abc import Sequence

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import SSAValue

from ....dialects.hhat import typed, written
from ....dialects.hhat.base import fault
from ....dialects.hhat.types import (
    POINTER,
    STR,
    VOID,
    Kind,
    Type,
    array_of,
    type_of,
)
from ....dialects.hhat.written import Node, unmodified
from .base import describe
from .declarations import marks_of, unknown
from .dispatch import Dispatch
from .files import Global
from .overloads import Call
from .patterns import Overload, is_closed, substituted, unify
from .values import Bindings, Borrowed, Codes, Functions, Loose, Open, Option, TypeName, Variable

_MAX_QUBITS = 16


def _holds(type: Type, number: float) -> bool:
    if isinstance(number, int):
        least = -(1 << type.width - 1) if type.is_signed else 0
        return type.is_integer and least <= number < least + (1 << type.width)
    try:
        struct.pack("<f" if type.bare == "f32" else "<d", number)
    except OverflowError:
        return False
    return type.is_float and math.isfinite(number)


class Expressions(Dispatch, ABC):
    @abstractmethod
    def constant_use(self, source: Global, where: Node) -> SSAValue: ...

    @abstractmethod
    def modify(self, variable: Variable, modifiers: Sequence[Node]) -> None: ...

    def expression(self, node: Node, is_used: bool = True) -> Loose:
        with self.resolving(node):
            return self._expression(node, is_used)

    def _expression(self, node: Node, is_used: bool) -> Loose:
        parts = node.parts
        match node:
            case written.NameOp():
                return self._name(node)
            case written.LiteralOp():
                return self._literal(node)
            case written.CallOp():
                block = parts.pop() if node.has("block") else None
                callee = self.callee(parts[0])
                return self.dispatch(*callee, self.shape(parts[1:], block), node, is_used)
            case written.DotOp():
                return self._dot(self.selected_from(parts[0]), node)
            case written.ApplyOp():
                return self._apply(node, is_used)
            case written.CastOp():
                return self.cast(node)
            case written.ModifyOp():
                return self._modified(node)
            case written.ArrayOp():
                return self._array(node)
            case written.FieldsOp():
                return self._fields(node)
            case written.InterpolateOp():
                pieces = [self.in_place(self.expression(it), None, it) for it in parts]
                for piece, part in zip(pieces, parts, strict=True):
                    if type_of(piece).kind != Kind.CPU:
                        raise fault(14, part, f"a string cannot show `{type_of(piece)}`")
                return self.instruction(node, "text", pieces, STR)
            case _:
                raise fault(1, node, "expected an expression")

    def _name(self, node: Node) -> Loose:
        name, context = node.text, self.here
        if (local := context.find(name)) is not None:
            return self.use(node, local.storage) if isinstance(local, Variable) else local
        if constant := context.file.one("const", name):
            return self.constant_use(constant, node)
        if self.types.is_callable(name, context.file):
            return self.functions(name, context)
        if type := self.types.named_type(name, context):
            return TypeName(type)
        known = [*context.all_names(), *context.file.names("const", "call", "type")]
        raise unknown(node, "the name", name, known)

    def _literal(self, node: Node) -> Loose:
        if node.has("string"):
            return self.constant(node, node.text, STR)
        kind, text = node.kind, node.text.lstrip("+@")
        if text in ("true", "false"):
            return self.constant(node, int(text == "true"), Type(f"{kind.sigil}bool"))
        number = float(text) if "." in text else int(text, 0)
        default = Type(f"{kind.sigil}{'f' if '.' in text else 'i'}64")
        if kind == Kind.QPU:
            if not isinstance(number, int) or text[0] == "-" or number >> _MAX_QUBITS:
                raise fault(10, node, f"no QPU type holds `{node.text}`")
            default = Type(f"@u{max(number.bit_length(), 2)}")

        def fits(type: Type) -> bool:
            return type.kind == kind and type.is_scalar and _holds(type, number)

        def finish(type: Type | None) -> SSAValue:
            type = type or default
            if type == VOID:
                raise fault(9, node, f"expected no value, found `{node.text}`")
            if not fits(type):
                help = f"write `{node.text}.0`" if type.is_float and "." not in text else ""
                raise fault(10, node, f"`{node.text}` is not a value of the type `{type}`", help)
            return self.constant(node, text if type.is_float else number, type)

        return Open(fits, lambda: default, self.later(node, finish), is_literal=True)

    def _dot(self, base: Loose, node: Node) -> Loose:
        name = node.text
        is_index = name[0].isdigit()
        match base:
            case TypeName(type, None):
                if self.variant_of(type, node):
                    return TypeName(type, name)
                return self._built(type, name, [], [], node)
            case Option() if name in ("test", "body"):
                return getattr(base, name)
            case Codes(items) if is_index and int(name, 0) < len(items):
                return items[int(name, 0)]
            case SSAValue() | Open() | Borrowed():
                pass
            case _:
                raise fault(4, node, f"{describe(base)} has no member `{name}`")
        whole = self.content(self.located(base, None, node))
        if is_index:
            if int(name, 0) >> 63:
                raise fault(10, node, "no index is so large")
            return self._element(whole, self.constant(node, int(name, 0), Type("i64")), node)
        return self._member(whole, node)

    def _member(self, whole: SSAValue, node: Node) -> SSAValue:
        """`d.ajar` is only the first half of `d.ajar.cm`, which the next dot completes."""
        type, name = type_of(whole), node.text
        definition = None if self.types.is_opaque(type, self.here.file) else self.types.find(type)
        source = whole.owner
        variant = source.note("variant") if isinstance(source, typed.UseOp) else ""
        if definition is not None and definition.form == "enum" and not variant:
            self.variant_of(type, node)
            following = node.result.get_user_of_unique_use()
            if not isinstance(following, written.DotOp):
                raise fault(
                    4, node, f"`{name}` is a variant", f"select a member, as in `.{name}.x`"
                )
            attributes = {"variant": StringAttr(name)}
            return self.emit(typed.UseOp, node, [whole], type, None, attributes).result
        members = definition.variants[definition.position(variant)].members if definition else {}
        if name not in members:
            known = ", ".join(f"`{it}`" for it in members if it)
            holder = f"{type}.{variant}" if variant else type
            raise fault(4, node, f"`{holder}` has no member `{name}`", known and f"it has {known}")
        attributes = {"variant": StringAttr(variant)} if variant else {}
        if variant:
            assert isinstance(source, typed.UseOp)
            del source.attributes["variant"]
        return self.emit(typed.MemberOp, node, [whole], members[name], name, attributes).result

    def _element(self, whole: SSAValue, index: SSAValue, node: Node) -> SSAValue:
        type = type_of(whole)
        if type.is_array and type.kind != Kind.GPU:
            item = type.item
        elif type.is_integer and type.kind == Kind.QPU:
            item = Type("@bool")
        else:
            raise fault(9, node, f"`{type}` cannot be indexed")
        return self.emit(typed.IndexOp, node, [whole, index], item).result

    def _apply(self, node: Node, is_used: bool) -> Loose:
        first, *rest = node.parts
        base = self.expression(first)
        if isinstance(base, Functions):
            return self.dispatch(base, (), self.shape(rest, None), node, is_used)
        if not rest:
            raise fault(25, node, f"{describe(base)} cannot be called")
        value = self.located(base, None, first)
        for part in rest:
            value = self.content(value)
            index = self.take(self.content(self.located(self.expression(part), None, part)))
            if not type_of(index).is_integer or type_of(index).kind != Kind.CPU:
                raise fault(9, part, f"an index is a CPU integer, not `{type_of(index)}`")
            value = self._element(value, index, node)
        return value

    def _modified(self, node: Node) -> Loose:
        base, modifiers = unmodified(node)
        stated = [it.parts[0] for it in modifiers if it.text == "%"]
        rest = [it for it in modifiers if it.text != "%"]
        value = self.selected_from(base) if stated else self.expression(base)
        if isinstance(value, TypeName) and value.variant is None:
            return TypeName(self.types.type(node, self.here))
        types = [self.types.type(it, self.here) for it in stated]
        if isinstance(value, TypeName):
            return value._replace(type=self.types.applied(value.type, types, node))
        if types:
            value = self._stated(value, types, base)
        names = {it.text for it in rest}
        if names & {"&", "*", "unsafe"}:
            marks = marks_of(rest, ("&", "mut", "unsafe", "*"), "an argument")
            place = self.located(value, None, base)
            if "mut" in marks:
                self.require_writable(place, base)
            if "&" in marks:
                return Borrowed(place, base)
            if type_of(place).kind != Kind.CPU:
                raise fault(27, marks["*"], "a raw pointer points to CPU data")
            return self.following(typed.AddressOp, place, Type(POINTER, (type_of(place),)))
        if rest:
            variable = self.here.find(base.text) if isinstance(base, written.NameOp) else None
            if not isinstance(variable, Variable):
                raise fault(27, rest[0], f"`<{rest[0].text}>` stands only on a variable")
            self.modify(variable, rest)
            return self.use(base, variable.storage)
        return value

    def _stated(self, value: Loose, types: list[Type], base: Node) -> Loose:
        if len(types) == 1 and self.fits(value, types[0]):
            return value.finish(types[0]) if isinstance(value, Open) else value
        enum = base.parts[0] if isinstance(base, written.DotOp) else None
        generic = enum and self.types.named_type(enum.text, self.here)
        if generic and generic.arguments and isinstance(value, Open):
            return value.finish(self.types.applied(generic, types, base))
        if isinstance(base, written.CallOp):
            raise fault(7, base, f"this call does not give `{types[0]}`")
        return self.located(value, types[0], base)

    def _array(self, node: Node) -> Loose:
        values = [self.expression(it) for it in node.parts]
        if len(values) == 1 and isinstance(values[0], TypeName) and not values[0].variant:
            return TypeName(array_of(values[0].type))
        item = Type("?:item")
        return self._made(array_of(item), "", [item] * len(values), values, node.parts, node)

    def _fields(self, node: Node) -> Loose:
        before, *fields = node.parts
        if not before.parts:
            raise fault(1, node, "`.{ }` needs a type before it here")
        named = self.selected_from(before.parts[0])
        if not isinstance(named, TypeName):
            raise fault(1, node, "only a type or a variant stands before `.{ }` in an expression")
        return self.record(named, fields, node)

    def initialiser(self, node: Node, type: Type) -> Loose:
        if isinstance(node, written.FieldsOp) and not node.parts[0].parts:
            return self.record(TypeName(type), node.parts[1:], node)
        return self.expression(node)

    def record(self, named: TypeName, fields: Sequence[Node], node: Node) -> Loose:
        type, variant = named.type, named.variant or ""
        source = self.types.source_of(type)
        pattern = source and self.types.pattern_of(source)
        if not pattern or pattern.form == "wrapper" or (pattern.form == "enum" and not variant):
            raise fault(9, node, f"`{type}` is not a struct, and so has no `.{{ }}`")
        if type.name == "hashmap" and not fields:
            return self._made(type, "", [], [], [], node)
        if self.types.is_opaque(type, self.here.file):
            raise fault(4, node, f"the members of `{type.name}` are the library's own")
        members = self._members(type, variant)
        names = list(members)[: len(fields)]
        if fields and isinstance(fields[0], written.SetOp):
            names = [it.parts[0].text for it in fields]
            for at, (name, field) in enumerate(zip(names, fields, strict=True)):
                if name not in members:
                    raise fault(4, field, f"`{type.name}` has no member `{name}`")
                if name in names[:at]:
                    raise fault(5, field, f"the member `{name}` is given twice")
            fields = [it.parts[1] for it in fields]
        elif len(fields) > len(members):
            raise fault(4, fields[len(members)], f"`{type.name}` has no further member")
        if omitted := [it for it in members if it not in names]:
            raise fault(16, node, f"the member `{omitted[0]}` is given no value")
        values = [
            self.initialiser(it, members[name]) for name, it in zip(names, fields, strict=True)
        ]
        order = [names.index(it) for it in members]
        return self._built(
            type, variant, [values[it] for it in order], [fields[it] for it in order], node
        )

    def _members(self, type: Type, variant: str) -> dict[str, Type]:
        source = self.types.source_of(type)
        assert source is not None
        pattern = self.types.pattern_of(source)
        names = [it.name for it in self.types.generic_form(source).arguments]
        bindings = dict(zip(names, type.arguments, strict=True))
        members = pattern.variants[pattern.position(variant)].members
        return {name: substituted(it, bindings) for name, it in members.items()}

    def _built(
        self, type: Type, variant: str, values: list[Loose], nodes: Sequence[Node], node: Node
    ) -> Loose:
        takes = list(self._members(type, variant).values())
        return self._made(type, variant, takes, values, nodes, node)

    def _made(
        self,
        pattern: Type,
        variant: str,
        takes: list[Type],
        values: list[Loose],
        nodes: Sequence[Node],
        node: Node,
    ) -> Loose:
        """A value of some parts. Its type's arguments follow from those, or from its context."""
        for value, part in zip(values, nodes, strict=True):
            self.require_storable(value, part)
        call = Call("", [Overload("", takes, pattern)], values, node, ())

        def default() -> Type | None:
            found = self.matches(call, None)
            return found[0].gives if found and is_closed(found[0].gives) else None

        def finish(type: Type | None) -> SSAValue:
            bindings: Bindings = {}
            if type is not None and not unify(pattern, type, bindings, self.types):
                if (type := default()) is None:
                    raise fault(
                        9, node, f"a value of another type than `{pattern.name}` is expected"
                    )
                bindings.clear()
            if not unify(pattern, type or default() or VOID, bindings, self.types):
                # Let the first part that says anything decide, so that a later one is the error.
                for member, value in zip(takes, values, strict=True):
                    if known := self.natural_type(value):
                        unify(member, known, bindings, self.types)
            type = substituted(pattern, bindings)
            if not is_closed(type):
                raise fault(8, node, "the type of this value cannot be inferred")
            parts = zip(values, takes, nodes, strict=True)
            operands = [self.settle(it, substituted(of, bindings), at) for it, of, at in parts]
            self.types.checked(type, node)
            return self.emit(typed.BuildOp, node, operands, type, variant or None).result

        start = self.partial(call.overloads[0], call)
        if is_closed(pattern) or (start and is_closed(start.gives) and not start.distance):
            return finish(pattern if is_closed(pattern) else start and start.gives)
        return Open(lambda it: bool(self.matches(call, it)), default, self.later(node, finish))
