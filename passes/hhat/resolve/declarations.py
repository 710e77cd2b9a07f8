"""What written types, declarations and signatures mean."""

from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import islice

from ....dialects.hhat import written
from ....dialects.hhat.base import fault
from ....dialects.hhat.limits import MAX_COPIES, MAX_DEPTH, MAX_MEMBERS, MAX_TYPE_PARTS
from ....dialects.hhat.types import (
    MUTABLE,
    POINTER,
    PRIMITIVES,
    SHARED,
    U64,
    VOID,
    Definition,
    Definitions,
    Kind,
    Type,
    Variant,
    array_of,
    kind_of_name,
)
from ....dialects.hhat.written import Node, unmodified
from ....support.diagnostics import SourceError, plural
from . import core
from .files import File, Files, Global
from .patterns import (
    EXPRESSION,
    FUNCTION,
    IR,
    OPTION,
    STATIC_TYPES,
    TYPE,
    Bound,
    Declared,
    Overload,
    is_closed,
    is_variable,
    substituted,
    type_parameter,
    unify,
    variables_in,
)
from .values import Bindings, Context, TypeName

MARKS = ("mut", "static", "&", "unsafe", "*", "...", "pub", "pvt", "lazy", "strict")
SETTINGS = ("shots", "seed", "device", "passes")
_CLASHES = (("mut", "static"), ("pub", "pvt"), ("lazy", "strict"), ("&", "*"), ("&", "..."))
_LIBRARY_TYPES = ("hashmap", "sample_t", "pid_t")
_COMPLEX_TYPES = ("c64", "c128")


UNKNOWN = "is neither declared nor imported"


def unknown(where: Node, what: str, name: str, known: Sequence[str]) -> SourceError:
    similar = get_close_matches(name, known, n=1, cutoff=0.7)
    help = f"did you mean `{similar[0]}`?" if similar else ""
    return fault(4, where, f"{what} `{name}` {UNKNOWN}", help)


def marks_of(modifiers: Sequence[Node], allowed: Sequence[str], holder: str) -> dict[str, Node]:
    """Built-in modifiers without values, each of which must be allowed and must not clash."""
    marks: dict[str, Node] = {}
    for it in modifiers:
        if it.text not in allowed or it.operands:
            raise fault(27, it, f"`<{it.text}>` cannot stand like this on {holder}")
        for other in marks:
            if other == it.text or {other, it.text} in map(set, _CLASHES):
                raise fault(27, it, f"`<{it.text}>` clashes with `<{other}>`")
        marks[it.text] = it
    if "*" in marks and "unsafe" not in marks:
        raise fault(28, marks["*"], "a raw pointer is unsafe", "write `<unsafe *>`")
    if "unsafe" in marks and "*" not in marks:
        raise fault(27, marks["unsafe"], "`<unsafe>` stands only before `*`")
    return marks


def _depth(type: Type) -> int:
    return 1 + max(map(_depth, type.arguments), default=0)


class Declarations(Definitions):
    def __init__(self, files: Files) -> None:
        self.files = files
        self._sources: dict[str, Global] = {}
        self._names: dict[Global, str] = {}
        self._copies = Counter[Global]()
        self._sizes: dict[Type, int] = {}
        self._patterns: dict[Global, Definition] = {}
        self._overloads: dict[Global, list[Overload]] = {}
        for file in sorted(files.values(), key=lambda it: not it.is_library):
            for node in file.own:
                if node.sort == "type":
                    self._name_type(Global(node, file))

    def _name_type(self, source: Global) -> None:
        name, number = source.node.text, 1
        if name in (*PRIMITIVES, *STATIC_TYPES, *_COMPLEX_TYPES, "box", "_") or name[0] == "?":
            raise fault(5, source.node, f"the name `{name}` is taken by the language")
        while name in self._sources or (name in _LIBRARY_TYPES and not source.file.is_library):
            number += 1
            name = f"{source.node.text}'{number}"
        self._sources[name], self._names[source] = source, name

    def source_of(self, type: Type) -> Global | None:
        return self._sources.get(type.name)

    def is_opaque(self, type: Type, file: File) -> bool:
        """Whether only the library may see its members."""
        return type.name in _LIBRARY_TYPES and not file.is_library

    def named_type(self, name: str, context: Context) -> Type | None:
        """A generic one has its own variables for arguments."""
        if isinstance(given := context.find(name), TypeName):
            return given.type
        if name in context.types:
            return context.types[name]
        if source := context.file.one("type", name):
            return self.generic_form(source)
        if name == "box":
            return Type(name, (Type("?T"),))
        return Type(name) if name in PRIMITIVES else None

    def generic_form(self, source: Global) -> Type:
        names = [unmodified(it.parts[0])[0] for it in source.node.modifiers if it.text == "%"]
        for name in names:
            if not name.text.startswith("?"):
                raise fault(1, name, "a type's parameter begins with `?`")
        return Type(self._names[source], tuple(Type(it.text) for it in names))

    def applied(self, generic: Type, arguments: Sequence[Type], where: Node) -> Type:
        if len(arguments) != len(generic.arguments):
            wanted = plural(len(generic.arguments), "type argument")
            raise fault(9, where, f"`{generic.name}` takes {wanted}, not {len(arguments)}")
        for variable, argument in zip(generic.arguments, arguments, strict=True):
            if argument.kind != variable.kind and not argument.name.startswith("?:"):
                code = 13 if argument.kind > generic.kind else 9
                raise fault(code, where, f"`{variable}` of `{generic.name}` cannot be `{argument}`")
        return self.checked(Type(generic.name, tuple(arguments)), where)

    def checked(self, type: Type, where: Node) -> Type:
        """A type that has been put together, once its arguments are known to be allowed."""
        if not type.is_reference and any(it.is_reference for it in type.arguments):
            raise fault(20, where, "a reference cannot be stored in another value")
        if type.arguments and (source := self.source_of(type)) and is_closed(type):
            given = [it.parts[0] for it in source.node.modifiers if it.text == "%"]
            for parameter, argument in zip(given, type.arguments, strict=True):
                for bound in self._bounds(argument, unmodified(parameter)[1], source.file):
                    self.require_member(bound, [source.file], where)
        return type

    def type(self, node: Node, context: Context, bounds: list[Bound] | None = None) -> Type:
        """With `bounds`, the type may have variables, and gets their demands added."""
        declared = self.declared(None, node, context, ("&", "mut", "unsafe", "*"), bounds)
        if extra := [*declared.settings, *declared.modifiers]:
            raise fault(27, extra[0], f"`<{extra[0].text}>` is unknown, or cannot stand on a type")
        if "mut" in declared.marks and "&" not in declared.marks:
            raise fault(27, declared.marks["mut"], "`<mut>` cannot stand on a type alone")
        return declared.type

    def _plain_type(
        self, node: Node, given: list[Node], context: Context, bounds: list[Bound] | None
    ) -> Type:
        arguments = [self.type(it.parts[0], context, bounds) for it in given]
        if isinstance(node, written.ArrayOp) and len(node.operands) == 1 and not given:
            return self.checked(array_of(self.type(node.parts[0], context, bounds)), node)
        if isinstance(node, written.DotOp):
            raise fault(4, node, f"a type is named by `{node.text}` alone, once it is imported")
        if not isinstance(node, written.NameOp):
            raise fault(1, node, "expected a type")
        name = node.text
        found = self.named_type(name, context)
        if found is None and bounds is not None:
            found = Type(name) if name[0] == "?" else STATIC_TYPES.get(name)
        if found is None:
            raise unknown(node, "the type", name, [*PRIMITIVES, *context.file.names("type")])
        if not arguments and (name in context.types or isinstance(context.find(name), TypeName)):
            return found
        if found.name == "hashmap" and not arguments:
            arguments = [U64, U64]
        return self.applied(found, arguments, node)

    def _bounds(self, type: Type, modifiers: Sequence[Node], file: File) -> list[Bound]:
        return [
            Bound(type, found) for it in modifiers if (found := file.one("super-type", it.text))
        ]

    def declared(
        self,
        name_node: Node | None,
        type_node: Node,
        context: Context,
        allowed: Sequence[str],
        bounds: list[Bound] | None = None,
    ) -> Declared:
        name, before = unmodified(name_node) if name_node else (None, [])
        if name is not None and not isinstance(name, written.NameOp):
            raise fault(1, name, "expected the name of a variable before `:`")
        base, after = unmodified(type_node)
        modifiers, file = [*before, *after], context.file
        type = self._plain_type(base, [it for it in modifiers if it.text == "%"], context, bounds)
        found = Declared(name.text if name else "", type, name or base)
        found.bounds = self._bounds(type, modifiers, file)
        for it in modifiers:
            if it.text in SETTINGS:
                found.settings.append(it)
            elif it.text not in (*MARKS, "%") and not file.one("super-type", it.text):
                if not file.all("modifier", it.text) and is_variable(type):
                    raise unknown(it, "the super-type", it.text, file.names("super-type"))
                found.modifiers.append(it)
        holder = f"`{found.name}`" if name else "a type"
        found.marks = marks_of([it for it in modifiers if it.text in MARKS], allowed, holder)
        if "&" in found.marks:
            found.type = Type(MUTABLE if "mut" in found.marks else SHARED, (type.target,))
        elif "*" in found.marks:
            found.type = Type(POINTER, (type,))
        for bound in found.bounds:
            if bounds is not None and not is_closed(type):
                bounds.append(bound)
            else:
                self.require_member(bound, [file, *context.also], base)
        if name and kind_of_name(name.text) != type.kind and not _is_sigil_free(type):
            right = type.kind.sigil + name.text.lstrip("+@")
            message = f"`{name.text}` lacks the sigil of its type `{type}`"
            raise fault(12, name, message, f"call it `{right}`")
        return found

    def pattern_of(self, source: Global) -> Definition:
        """A type's definition, in terms of its variables."""
        if source not in self._patterns:
            node, generic = source.node, self.generic_form(source)
            marks = [it for it in node.modifiers if it.text != "%"]
            marks_of(marks, ("pub", "pvt"), "a definition")
            context = Context(source.file, {it.name: it for it in generic.arguments})
            _, members, wrapped, _ = (it.parts for it in node.parts)
            if wrapped:
                inner = self._member(generic, self.type(wrapped[0], context), wrapped[0])
                definition = Definition("wrapper", (Variant("", {"": inner}),))
            elif isinstance(members[0], written.PairOp):
                own = self._members(generic, members, context)
                definition = Definition("struct", (Variant("", own),))
            else:
                _require_distinct(members, "variant")
                variants = (
                    Variant(it.text, self._members(generic, it.parts, context)) for it in members
                )
                definition = Definition("enum", tuple(variants))
            self._patterns[source] = definition
        return self._patterns[source]

    def _members(self, holder: Type, pairs: list[Node], context: Context) -> dict[str, Type]:
        _require_distinct([unmodified(it.parts[0])[0] for it in pairs], "member")
        members: dict[str, Type] = {}
        for pair in pairs:
            it = self.declared(pair.parts[0], pair.parts[1], context, ("&", "mut", "unsafe", "*"))
            members[it.name] = self._member(holder, it.type, it.where)
            if extra := [*it.settings, *it.modifiers, *filter(None, [it.marks.get("mut")])]:
                raise fault(27, extra[0], f"`<{extra[0].text}>` cannot stand on a member")
        return members

    def _member(self, holder: Type, type: Type, where: Node) -> Type:
        if type.is_reference:
            raise fault(20, where, "a reference cannot be stored in another value")
        if type.kind > holder.kind:
            message = f"a {holder.kind.name} type cannot have the {type.kind.name} member `{type}`"
            raise fault(13, where, message)
        return type

    def find(self, type: Type) -> Definition | None:
        if type in self or (source := self.source_of(type)) is None:
            return self.get(type)
        node = source.node
        if any(islice(type.walk(), MAX_TYPE_PARTS, None)) or _depth(type) > MAX_DEPTH:
            raise fault(29, node, f"`{node.text}` holds ever larger copies of itself")
        if self._copies[source] == MAX_COPIES:
            raise fault(
                29, node, f"the program needs more than {MAX_COPIES} copies of `{node.text}`"
            )
        names = [it.name for it in self.generic_form(source).arguments]
        bindings = dict(zip(names, type.arguments, strict=True))
        pattern = self.pattern_of(source)
        variants = (
            Variant(it.name, {name: substituted(of, bindings) for name, of in it.members.items()})
            for it in pattern.variants
        )
        definition = self[type] = Definition(pattern.form, tuple(variants))
        self._copies[source] += 1
        try:
            self._require_finite(type, type, node, set())
            if self._size(type) > MAX_MEMBERS:
                message = f"`{type}` has more than {MAX_MEMBERS} members, with those of its members"
                raise fault(29, node, message, "hold some in a `box` or an array")
        except SourceError:
            del self[type]
            self._copies[source] -= 1
            raise
        return definition

    def _size(self, type: Type) -> int:
        if type not in self._sizes and (definition := self.get(type)):
            members = (it for variant in definition.variants for it in variant.members.values())
            self._sizes[type] = sum(map(self._size, members)) or 1
        return self._sizes.get(type, 1)

    def _require_finite(self, whole: Type, part: Type, where: Node, seen: set[Type]) -> None:
        definition = self.find(part)
        for variant in definition.variants if definition else ():
            for name, member in variant.members.items():
                # Qubits are packed, so that an array does not hold them apart.
                while member.is_array and whole.kind == Kind.QPU:
                    member = member.item
                if member == whole:
                    closing = self._sources[part.name].node
                    at = [it for it in _member_names(closing) if it.text == name] or [where]
                    help = f"hold it in a `box<%{whole}>` or an array"
                    help = "a QPU type cannot, even in an array" if whole.kind == Kind.QPU else help
                    raise fault(29, at[0], f"`{whole}` contains itself", help)
                if member not in seen:
                    seen.add(member)
                    self._require_finite(whole, member, where, seen)

    def overloads(self, name: str, file: File) -> list[Overload]:
        found = [it for source in file.all("call", name) for it in self.overloads_of(source)]
        if name in core.CORE_NAMES or (file.is_library and name in core.HIDDEN_NAMES):
            found += core.built_in(name)
        return list(dict.fromkeys(found))

    def overloads_of(self, source: Global) -> list[Overload]:
        if source not in self._overloads:
            is_built_in = source.file.is_library and any(
                it.text == "builtin" for it in source.node.modifiers
            )
            name = source.node.text
            self._overloads[source] = core.built_in(name) if is_built_in else [self._read(source)]
        return self._overloads[source]

    def _read(self, source: Global) -> Overload:
        node = source.node
        modifiers, pairs, result, _ = (it.parts for it in node.parts)
        marks_of(modifiers, ("pub", "pvt"), "a definition")
        _require_distinct([unmodified(it.parts[0])[0] for it in pairs], "parameter")
        context = Context(source.file)
        found = Overload(node.text, [], VOID, source=source)
        for pair in pairs:
            allowed = ("mut", "static", "&", "unsafe", "*", "...")
            it = self.declared(pair.parts[0], pair.parts[1], context, allowed, found.bounds)
            if found.is_variadic:
                raise fault(34, found.parameters[-1].where, "a variadic parameter must be last")
            found.is_variadic = "..." in it.marks
            found.parameters.append(it)
            found.takes.append(it.type)
            if it.type == TYPE:
                context.types[it.name] = Type(type_parameter(it.name))
        if result:
            found.gives = self.type(result[0], context, found.bounds)
        found.is_generic = bool(variables_in(*found.takes, found.gives))
        self._check_signature(found, node)
        return found

    def _check_signature(self, overload: Overload, node: written.DefineOp) -> None:
        is_meta = node.sort == "metafn"
        places = [*(it.where for it in overload.parameters), node]
        for type, where in zip((*overload.takes, overload.gives), places, strict=True):
            allowed = [FUNCTION, TYPE, IR] if where is not node else [IR] * is_meta
            allowed += [EXPRESSION] * is_meta
            if is_meta and where is places[-2 % len(places)]:
                allowed += [array_of(EXPRESSION), array_of(OPTION)]
            if type not in allowed and any(it.name in STATIC_TYPES for it in type.walk()):
                raise fault(25, where, f"the type `{type}` cannot stand here")
            if node.sort != "modifier" and node.text != "cast" and type.kind > overload.kind:
                message = f"a {overload.kind.name} function cannot take or give `{type}`"
                raise fault(14, where, message, f"call it `{type.kind.sigil}{node.text}`")
        if node.text == "cast" and node.sort != "modifier":
            names = [it.name.lstrip("+@") for it in overload.parameters]
            if names != ["data", "to"] or overload.takes[1] != overload.gives or is_meta:
                raise fault(34, node, "a cast has the form `fn cast(data:A to:B) B`")

    def is_member(self, bound: Bound, files: Sequence[File]) -> bool:
        node, home = bound.super_type
        context = Context(home)
        for entry in node.parts[1].parts:
            name, modifiers = unmodified(entry)
            stated = {it.text: it.parts[0] for it in modifiers if it.has("valued")}
            if odd := [it for it in modifiers if it.text not in {"arity", "type"} & {*stated}]:
                raise fault(27, odd[0], "an entry has only `arity=` and `type=`")
            if "arity" in stated and not stated["arity"].text.isdigit():
                raise fault(27, stated["arity"], "an arity is a whole number")
            arity = int(stated["arity"].text) if "arity" in stated else None
            gives = self.type(stated["type"], context, []) if "type" in stated else None
            gives = gives and substituted(gives, dict.fromkeys(variables_in(gives), bound.type))
            offered = (
                it
                for file in ([home] if home.is_library else [*files, home])
                for it in self.overloads(name.text, file)
            )
            if not any(self._serves(it, bound.type, arity, gives) for it in offered):
                return False
        return True

    def _serves(self, it: Overload, type: Type, arity: int | None, gives: Type | None) -> bool:
        for pattern in it.patterns(len(it.takes) if arity is None else arity) or ():
            bindings: Bindings = {}
            if unify(pattern.target, type.target, bindings, self) and (
                gives is None or unify(it.gives, gives, bindings, self)
            ):
                return True
        return False

    def require_member(self, bound: Bound, files: Sequence[File], where: Node) -> None:
        if not self.is_member(bound, files):
            name = bound.super_type.node.text
            raise fault(26, where, f"`{bound.type}` does not belong to the super-type `{name}`")

    def is_callable(self, name: str, file: File) -> bool:
        is_hidden = file.is_library and name in core.HIDDEN_NAMES
        return name in core.CORE_NAMES or is_hidden or bool(file.all("call", name))


def _is_sigil_free(type: Type) -> bool:
    return any(it.name in STATIC_TYPES or it.name.startswith("?:") for it in type.walk())


def _member_names(node: written.DefineOp) -> list[Node]:
    members = node.parts[1].parts
    pairs = [
        pair for it in members for pair in ([it] if isinstance(it, written.PairOp) else it.parts)
    ]
    return [unmodified(it.parts[0])[0] for it in pairs]


def _require_distinct(names: Sequence[Node], what: str) -> None:
    seen: set[str] = set()
    for name in names:
        if name.text in seen:
            raise fault(5, name, f"there is already a {what} named `{name.text}`")
        seen.add(name.text)
