"""The top-level names of a program, and the types that its annotations stand for."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from ...support.diagnostics import Errors, SourceError, plural
from ...support.source import Span
from ..scopes import suggestion
from . import syntax, types
from .errors import Unsupported, error
from .limits import require_modest_as_written
from .types import Effect, Named, Type

Generics = Mapping[str, Type]
"""What the type parameters and row parameters in scope stand for."""

_SCALARS: dict[str, Type] = {
    "Int": types.INT,
    "F64": types.F64,
    "Bool": types.BOOL,
    "Unit": types.UNIT,
}
_LIBRARY_TYPES = {"Str": 0, "StrBuf": 0, "List": 1, "Opt": 1, "Res": 2, "Map": 2, "Set": 1}
"""The number of arguments that each takes."""
_LIBRARY_TYPES["DevBuf"] = 1
_SIZED = {it.name: it for it in (types.I32, types.U32, types.F32)}
_UNSUPPORTED_TYPES = {
    *("F32", "I8", "I16", "I32", "U8", "U16", "U32", "U64", "Ptr", "Array", "Secret", "Pii"),
    *("Untrusted", "Guess", "Heap", "HashMap", "HashSet", "Bits", "Bytes", "BigInt", "Dec"),
    *("Ratio", "Complex", "Regex", "Time", "Duration", "Locale", "View", "Atomic", "Chan"),
}
_UNSUPPORTED_EFFECTS = ("fs", "proc", "env", "net", "db", "rand", "conc", "ffi", "unsafe", "yield")


def require_distinct(names: Iterable[Span]) -> None:
    seen: dict[str, Span] = {}
    with Errors() as errors:
        for name in names:
            if (first := seen.setdefault(name.text, name)) is not name:
                help = f"the first is on line {first.place.line}"
                errors.add(error("E_DUPLICATE", f"`{name.text}` is defined twice", name, help))


def generics_of(definition: syntax.Function | syntax.TypeDefinition) -> Generics:
    require_distinct(definition.type_parameters)
    for name in definition.type_parameters:
        if name.text in types.EFFECT_NAMES:
            raise error("E_DUPLICATE", f"`{name.text}` is a built-in effect", name)
    return {name.text: types.Generic(name.text) for name in definition.type_parameters}


class Declarations:
    def __init__(self, definitions: Sequence[syntax.Definition]) -> None:
        require_distinct(definition.span for definition in definitions)
        self.functions = {it.span.text: it for it in definitions if isinstance(it, syntax.Function)}
        self.types = {
            it.span.text: it for it in definitions if isinstance(it, syntax.TypeDefinition)
        }
        self.tests = [it for it in definitions if isinstance(it, syntax.Test)]
        self._signatures: dict[syntax.Function, types.Function] = {}
        self._expanding: list[syntax.TypeDefinition] = []
        self._expanded: dict[syntax.TypeDefinition, Type] = {}
        """The aliases without parameters, so that a chain of them is followed once."""
        self._parameter_uses: set[syntax.Node] = set()
        """The names in annotations that are type parameters, and so hide any alias."""
        self.variants: dict[str, syntax.TypeDefinition] = {}
        self.refused_types: dict[syntax.TypeDefinition, Unsupported] = {}
        """Those with an unsupported type in them. To name one is to be refused too."""

        variants: list[Span] = []
        for name, definition in self.types.items():
            if name in _SCALARS or name in _LIBRARY_TYPES:
                raise error("E_DUPLICATE", f"`{name}` is a built-in type", definition.span)
            if self._is_lone_variant(definition):
                assert isinstance(definition.body, syntax.Node)
                definition.body = [syntax.Shape(definition.body.span, [])]
            if isinstance(definition.body, list):
                variants += [variant.span for variant in definition.body]
                self.variants.update((it.span.text, definition) for it in definition.body)
        require_distinct(variants)
        while self._refuse_more_types():
            pass

    def _refuse_more_types(self) -> bool:
        before = len(self.refused_types)
        self._expanded.clear()
        with Errors() as errors:
            for definition in self.types.values():
                try:
                    self._check_type(definition)
                except Unsupported as refusal:
                    self.refused_types.setdefault(definition, refusal)
                except SourceError as fault:
                    errors.add(fault)
        return len(self.refused_types) > before

    def _is_lone_variant(self, definition: syntax.TypeDefinition) -> bool:
        body = definition.body
        if not isinstance(body, syntax.TypeName) or body.arguments:
            return False
        others = () if body.span.text == definition.span.text else self.types
        homes = (others, _SCALARS, _LIBRARY_TYPES, _UNSUPPORTED_TYPES, generics_of(definition))
        names_a_type = any(body.span.text in home for home in homes)
        return not (names_a_type or definition.is_new or definition.where)

    def _check_type(self, definition: syntax.TypeDefinition) -> None:
        body, generics = definition.body, generics_of(definition)
        for name in definition.type_parameters:
            if not name.text[0].isupper():
                raise Unsupported("a row as the parameter of a type", name)
        for part in body if isinstance(body, list) else [body]:
            if isinstance(part, syntax.Shape):
                require_distinct(field.span for field in part.fields)
                for field in part.fields:
                    self.resolve(field.type, generics)
            else:
                self.resolve(part, generics)

    def signature(self, function: syntax.Function, outer: Generics | None = None) -> types.Function:
        """A local function needs `outer`, the parameters of the one around it, the first time."""
        if function not in self._signatures:
            require_distinct(parameter.span for parameter in function.parameters)
            generics = outer or generics_of(function)
            self._signatures[function] = types.Function(
                tuple(self.resolve(it.type, generics) for it in function.parameters),
                self.resolve(function.result, generics),
                self.row(function.effects, generics),
            )
        return self._signatures[function]

    def is_kernel_code(self, function: syntax.Function) -> bool:
        """Whether it is a kernel, or a function of the top level that only kernels may call."""
        written = function.result, *(parameter.type for parameter in function.parameters)
        return self.functions.get(function.span.text) is function and (
            isinstance(function.body, syntax.Kernel)
            or any(it and self._sized(it) for it in written)
        )

    def _sized(self, node: syntax.Node) -> Type | None:
        return None if node.span.text in self.types else _SIZED.get(node.span.text)

    def resolve(self, node: syntax.Node | None, generics: Generics) -> Type:
        """The type that an annotation stands for. A missing one is `Unit`."""
        match node:
            case None:
                return types.UNIT
            case syntax.Tuple(_, items):
                return types.Tuple(tuple(self.resolve(item, generics) for item in items))
            case syntax.FunctionType(_, parameters, result, effects):
                return types.Function(
                    tuple(self.resolve(parameter, generics) for parameter in parameters),
                    self.resolve(result, generics),
                    self.row(effects, generics),
                )
            case syntax.TypeName():
                return self._named(node, generics)
            case _:
                raise Unsupported("borrows", node.span)

    def _named(self, node: syntax.TypeName, generics: Generics) -> Type:
        name, definition = node.span.text, self.types.get(node.span.text)
        if name in generics or name in _SCALARS:
            _require_arguments(node, 0)
            self._parameter_uses.add(node)
            return {**_SCALARS, **generics}[name]
        if definition is None and name not in _LIBRARY_TYPES:
            raise self._unknown_type(node.span, generics)
        count = len(definition.type_parameters) if definition else _LIBRARY_TYPES[name]
        _require_arguments(node, count)
        if name == "DevBuf":
            item = self._sized(node.arguments[0]) or self.resolve(node.arguments[0], generics)
            if item not in (*_SIZED.values(), types.INT, types.F64):
                raise error("E_KERNEL_TYPE", "a `DevBuf` holds numbers", node.arguments[0].span)
            return types.buffer_of(item)
        arguments = tuple(self.resolve(argument, generics) for argument in node.arguments)
        return (
            self._applied(definition, arguments, node.span)
            if definition
            else Named(name, arguments)
        )

    def instance(self, definition: syntax.TypeDefinition, where: Span) -> Type:
        """The type, with arguments that are yet to be found."""
        arguments = tuple(types.Unknown() for _ in definition.type_parameters)
        return self._applied(definition, arguments, where)

    def _applied(
        self, definition: syntax.TypeDefinition, arguments: tuple[Type, ...], where: Span
    ) -> Type:
        name = definition.span.text
        if definition in self.refused_types:
            raise self.refused_types[definition].through(name, where)
        if (base := _aliased(definition)) is None:
            return Named(name, arguments)
        if definition in self._expanded:
            return self._expanded[definition]
        if definition in self._expanding:
            raise error("E_UNKNOWN_TYPE", f"the alias `{name}` stands for itself", where)
        self._expanding.append(definition)
        try:
            type = self.resolve(base, dict(zip(generics_of(definition), arguments, strict=True)))
        finally:
            self._expanding.pop()
        require_modest_as_written(type, definition.span)
        if not arguments:
            self._expanded[definition] = type
        return type

    def _unknown_type(self, name: Span, generics: Generics) -> SourceError:
        if name.text in _UNSUPPORTED_TYPES:
            return Unsupported(f"the type `{name.text}`", name)
        help = suggestion(name.text, [*generics, *self.types, *_SCALARS, *_LIBRARY_TYPES])
        return error("E_UNKNOWN_TYPE", f"there is no type `{name.text}`", name, help)

    def row(self, effects: Sequence[syntax.TypeName], generics: Generics) -> tuple[Effect, ...]:
        found: list[Effect] = []
        for effect in effects:
            name = effect.span.text
            if name not in types.EFFECT_NAMES and name not in generics:
                if name in _UNSUPPORTED_EFFECTS:
                    raise Unsupported(f"the effect `{name}`", effect.span)
                help = suggestion(name, types.EFFECT_NAMES)
                raise error("E_UNKNOWN_NAME", f"there is no effect `{name}`", effect.span, help)
            _require_arguments(effect, max(len(effect.arguments), 1) if name == "fail" else 0)
            arguments = [self.resolve(argument, generics) for argument in effect.arguments]
            found += [Effect(name, argument) for argument in arguments or [None]]
        return tuple(found)

    def refinements(self, node: syntax.Node | None) -> list[tuple[str, syntax.Clause]]:
        """The aliases that a declared type is, each with its `where`. A base comes first."""
        definition = self.types.get(node.span.text) if isinstance(node, syntax.TypeName) else None
        if definition is None or node in self._parameter_uses:
            return []
        if (base := _aliased(definition)) is None:
            return []
        own = [(definition.span.text, definition.where)] if definition.where else []
        return self.refinements(base) + own

    def definition_of(self, type: Type) -> syntax.TypeDefinition | None:
        """That of a record, sum or newtype."""
        type = types.known(type)
        return self.types.get(type.name) if isinstance(type, Named) else None

    def shapes(self, type: Type) -> list[syntax.Shape]:
        """A record's one shape, or a sum's variants as they are declared."""
        definition = self.definition_of(type)
        return shapes_in(definition) if definition else []

    def is_sum(self, type: Type) -> bool:
        definition = self.definition_of(type)
        return definition is not None and isinstance(definition.body, list)

    def record(self, type: Type) -> syntax.Shape | None:
        definition = self.definition_of(type)
        return definition.body if definition and isinstance(definition.body, syntax.Shape) else None

    def field_types(self, type: Type, shape: syntax.Shape) -> list[Type]:
        return [self._inside(type, field.type) for field in shape.fields]

    def wrapped(self, type: Type) -> Type | None:
        """What a newtype holds."""
        definition = self.definition_of(type)
        if definition is None or not definition.is_new:
            return None
        assert isinstance(definition.body, syntax.Node)
        return self._inside(type, definition.body)

    def _inside(self, type: Type, annotation: syntax.Node | None) -> Type:
        """What an annotation in a type's definition stands for, given that type's arguments."""
        definition = self.definition_of(type)
        assert definition
        arguments = zip(definition.type_parameters, types.parts_of(type), strict=True)
        return self.resolve(annotation, {name.text: argument for name, argument in arguments})

    def derives(self, type: Type, trait: str) -> bool:
        definition = self.definition_of(type)
        return definition is not None and any(name.text == trait for name in definition.derives)

    def holds_function(self, type: Type) -> bool:
        return self.holds(type, lambda part: isinstance(part, types.Function))

    def holds(self, type: Type, is_wanted: Callable[[Type], bool]) -> bool:
        """Whether such a type is this one, one of its arguments, or anywhere in its fields."""
        pending: list[Type] = [type]
        seen: set[syntax.TypeDefinition] = set()
        while pending:
            part = types.known(pending.pop())
            if is_wanted(part):
                return True
            pending += types.parts_of(part)
            if (definition := self.definition_of(part)) and definition not in seen:
                seen.add(definition)
                pending += [
                    it for shape in self.shapes(part) for it in self.field_types(part, shape)
                ]
                pending.append(self.wrapped(part) or types.UNIT)
        return False


def shapes_in(definition: syntax.TypeDefinition) -> list[syntax.Shape]:
    body = definition.body
    return body if isinstance(body, list) else [body] if isinstance(body, syntax.Shape) else []


def _aliased(definition: syntax.TypeDefinition) -> syntax.Node | None:
    body = definition.body
    return None if definition.is_new or isinstance(body, list | syntax.Shape) else body


def _require_arguments(node: syntax.TypeName, count: int) -> None:
    if len(node.arguments) != count:
        wanted = plural(count, "type argument")
        message = f"`{node.span.text}` takes {wanted}, not {len(node.arguments)}"
        raise error("E_ARITY", message, node.span)
