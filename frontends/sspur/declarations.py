"""The top-level names of a program, and the types that its annotations stand for."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from ...support.diagnostics import SourceError, plural
from ...support.source import Span
from ..scopes import suggestion
from . import syntax, types
from .errors import Unsupported, error
from .types import Effect, Named, Type

Generics = Mapping[str, Type]
"""What the type parameters and row parameters in scope stand for."""

_SCALARS: dict[str, Type] = {
    "Int": types.INT,
    "F64": types.F64,
    "Bool": types.BOOL,
    "Unit": types.UNIT,
}
_LIBRARY_TYPES = {
    "Str": (0, "strings as values"),
    "StrBuf": (0, "strings as values"),
    "List": (1, "lists"),
    "Opt": (1, "`Opt`"),
    "Res": (2, "`Res`"),
    "Map": (2, "maps"),
    "Set": (1, "sets"),
    "DevBuf": (1, "kernels"),
}
"""The number of arguments that each takes, and the feature that it belongs to."""
_UNSUPPORTED_TYPES = {
    *("F32", "I8", "I16", "I32", "U8", "U16", "U32", "U64", "Ptr", "Array", "Secret", "Pii"),
    *("Untrusted", "Guess", "Heap", "HashMap", "HashSet", "Bits", "Bytes", "BigInt", "Dec"),
    *("Ratio", "Complex", "Regex", "Time", "Duration", "Locale", "View", "Atomic", "Chan"),
}
_EFFECTS = ("log", "fail", "div", "io", "time", "dev")
_UNSUPPORTED_EFFECTS = ("fs", "proc", "env", "net", "db", "rand", "conc", "ffi", "unsafe", "yield")


def require_distinct(names: Iterable[Span]) -> None:
    seen: dict[str, Span] = {}
    for name in names:
        if (first := seen.setdefault(name.text, name)) is not name:
            help = f"the first is on line {first.place.line}"
            raise error("E_DUPLICATE", f"`{name.text}` is defined twice", name, help)


def generics_of(definition: syntax.Function | syntax.TypeDefinition) -> Generics:
    require_distinct(definition.type_parameters)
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

        variants: list[Span] = []
        for name, definition in self.types.items():
            if name in _SCALARS or name in _LIBRARY_TYPES:
                raise error("E_DUPLICATE", f"`{name}` is a built-in type", definition.span)
            if self._is_lone_variant(definition):
                assert isinstance(definition.body, syntax.Node)
                definition.body = [syntax.Shape(definition.body.span, [])]
            if isinstance(definition.body, list):
                variants += [variant.span for variant in definition.body]
        require_distinct(variants)
        self.variants = {variant.text for variant in variants}
        for definition in self.types.values():
            with suppress(Unsupported):
                self._check_type(definition)

    def _is_lone_variant(self, definition: syntax.TypeDefinition) -> bool:
        body = definition.body
        if not isinstance(body, syntax.TypeName) or body.arguments:
            return False
        others = self.types.keys() - {definition.span.text}
        homes = (others, _SCALARS, _LIBRARY_TYPES, _UNSUPPORTED_TYPES, generics_of(definition))
        names_a_type = any(body.span.text in home for home in homes)
        return not (names_a_type or definition.is_new or definition.where)

    def _check_type(self, definition: syntax.TypeDefinition) -> None:
        body, generics = definition.body, generics_of(definition)
        for part in body if isinstance(body, list) else [body]:
            if isinstance(part, syntax.Shape):
                require_distinct(field.span for field in part.fields)
                for field in part.fields:
                    self.resolve(field.type, generics)
            else:
                self.resolve(part, generics)

    def signature(self, function: syntax.Function) -> types.Function:
        if function not in self._signatures:
            if isinstance(function.body, syntax.Kernel):
                raise Unsupported("kernels", function.span)
            require_distinct(parameter.span for parameter in function.parameters)
            generics = generics_of(function)
            self._signatures[function] = types.Function(
                tuple(self.resolve(it.type, generics) for it in function.parameters),
                self.resolve(function.result, generics),
                self.row(function.effects, generics),
            )
        return self._signatures[function]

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
            return {**_SCALARS, **generics}[name]
        if definition is None and name not in _LIBRARY_TYPES:
            raise self._unknown_type(node.span, generics)
        count = len(definition.type_parameters) if definition else _LIBRARY_TYPES[name][0]
        _require_arguments(node, count)
        arguments = tuple(self.resolve(argument, generics) for argument in node.arguments)
        if definition is None or (base := _aliased(definition)) is None:
            return Named(name, arguments)
        if definition in self._expanding:
            raise error("E_UNKNOWN_TYPE", f"the alias `{name}` stands for itself", node.span)
        self._expanding.append(definition)
        try:
            return self.resolve(base, dict(zip(generics_of(definition), arguments, strict=True)))
        finally:
            self._expanding.pop()

    def _unknown_type(self, name: Span, generics: Generics) -> SourceError:
        if name.text in _UNSUPPORTED_TYPES:
            return Unsupported(f"the type `{name.text}`", name)
        help = suggestion(name.text, [*generics, *self.types, *_SCALARS, *_LIBRARY_TYPES])
        return error("E_UNKNOWN_TYPE", f"there is no type `{name.text}`", name, help)

    def row(self, effects: Sequence[syntax.TypeName], generics: Generics) -> types.Row:
        found: list[Effect] = []
        for effect in effects:
            name = effect.span.text
            if name not in _EFFECTS and name not in generics:
                if name in _UNSUPPORTED_EFFECTS:
                    raise Unsupported(f"the effect `{name}`", effect.span)
                help = suggestion(name, _EFFECTS)
                raise error("E_UNKNOWN_NAME", f"there is no effect `{name}`", effect.span, help)
            _require_arguments(effect, max(len(effect.arguments), 1) if name == "fail" else 0)
            arguments = [self.resolve(argument, generics) for argument in effect.arguments]
            found += [Effect(name, argument) for argument in arguments or [None]]
        return tuple(found)

    def refinements(self, node: syntax.Node | None) -> list[tuple[str, syntax.Clause]]:
        """The aliases that a declared type is, each with its `where`. A base comes first."""
        definition = self.types.get(node.span.text) if isinstance(node, syntax.TypeName) else None
        if definition is None or (base := _aliased(definition)) is None:
            return []
        own = [(definition.span.text, definition.where)] if definition.where else []
        is_generic = base.span.text in generics_of(definition)
        return own if is_generic else self.refinements(base) + own

    def feature_of(self, type: Type) -> str:
        """What a type that is no scalar or tuple belongs to, for `Unsupported`."""
        match type:
            case Named(name) if name in _LIBRARY_TYPES:
                return _LIBRARY_TYPES[name][1]
            case Named(name) if isinstance(self.types[name].body, list):
                return "sum types"
            case Named(name):
                return "newtypes" if self.types[name].is_new else "records"
            case _:
                return "closures" if isinstance(type, types.Function) else "generics"


def _aliased(definition: syntax.TypeDefinition) -> syntax.Node | None:
    body = definition.body
    return None if definition.is_new or isinstance(body, list | syntax.Shape) else body


def _require_arguments(node: syntax.TypeName, count: int) -> None:
    if len(node.arguments) != count:
        wanted = plural(count, "type argument")
        message = f"`{node.span.text}` takes {wanted}, not {len(node.arguments)}"
        raise error("E_ARITY", message, node.span)
