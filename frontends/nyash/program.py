"""A program's declarations, and what each name that is no local stands for."""

from collections.abc import Sequence
from typing import NamedTuple

from ...dialects.attributes import symbol_name
from ...dialects.nyash.boxes import HIDDEN, LIBRARY
from ...support.diagnostics import Errors, SourceError, plural
from ...support.source import Span
from ..scopes import suggestion
from . import builtins, syntax, unsupported
from .hierarchy import Hierarchy, Shape
from .parser import CONSTRUCTORS
from .parser.expressions import type_name
from .syntax import Expression, File, Reference, Routine

PRIMITIVE = "__"
"""In the library, what the name of a primitive begins with. One `_` hides a method."""


class Global(NamedTuple):
    name: str


class OwnMethod(NamedTuple):
    """A method of the static box in which the call stands."""

    shape: Shape


Meaning = Global | Shape | Routine | OwnMethod | str
"""A string is the name of something built in."""


class Program:
    def __init__(
        self,
        files: Sequence[File],
        imports: Sequence[tuple[syntax.Import, File]] = (),
        is_library: bool = False,
    ) -> None:
        self.files, self.is_library = files, is_library
        self._declared: set[str] = set()
        self.uses_weak = any(file.uses_weak for file in files)
        self.uses_fini = any(file.uses_fini for file in files)
        self.meanings: dict[Expression, Meaning] = {}
        with Errors() as self._errors:
            self._declare_all(files, imports)
            for file in files:
                self._resolve_all(file)

    def _declare_all(
        self, files: Sequence[File], imports: Sequence[tuple[syntax.Import, File]]
    ) -> None:
        for file in files:
            named = [(it.span, it.name) for it in file.functions]
            named += [(it.span, "") for it in (*file.boxes, *file.interfaces)]
            named += [(it, "") for it in file.declared_globals]
            for span, name in sorted(named, key=lambda it: it[0].start):
                with self._errors.caught():
                    self._new(span, name)
        self._errors.stop_if_any()
        self.functions = {it.name: it for file in files for it in file.functions}
        boxes = {it.span.text: it for file in files for it in file.boxes}
        self.interfaces = {it.span.text: it for file in files for it in file.interfaces}
        self.shapes = Hierarchy(boxes, self.interfaces, self.is_library, self._errors).shapes
        self.globals = dict.fromkeys(it.text for file in files for it in file.declared_globals)
        assigned = dict.fromkeys(it.text for file in files for it in file.globals)
        self.globals |= {name: None for name in assigned if name not in self._declared}
        self.statics = {name: it for name, it in self.shapes.items() if it.box.is_static}
        for statement, file in imports:
            self._add_alias(statement.alias, file)

    def symbol(self, name: str) -> str:
        if self.is_library:
            return LIBRARY + name
        # A box called `lib` must not have its methods taken for the library's functions.
        return "$6c$ib" if f"{name}." == LIBRARY else symbol_name(name)

    def type_symbol(self, name: str) -> str:
        """A name that no type has gives a symbol that none has."""
        is_declared = name in self.shapes or name in self.interfaces
        return self.symbol(name) if is_declared else builtins.BUILT_IN_TYPES.get(name, "unknown$")

    def member(self, name: str) -> str:
        is_hidden = self.is_library and name.startswith("_")
        return HIDDEN + name[1:] if is_hidden else symbol_name(name)

    def _new(self, span: Span, name: str = "") -> str:
        name = name or span.text
        if name in self._declared:
            raise SourceError(f"`{name}` is declared twice", span)
        self._declared.add(name)
        return name

    def _add_alias(self, alias: Span | None, file: File) -> None:
        if alias is None or alias.text in self.shapes:
            return
        statics = [self.shapes[box.span.text] for box in file.boxes if box.is_static]
        if len(statics) != 1:
            message = f"`as` needs a file with one static box, and this one has {len(statics)}"
            raise SourceError(message, alias)
        if self.statics.get(alias.text) is not statics[0]:
            self.statics[self._new(alias)] = statics[0]

    def _resolve_all(self, file: File) -> None:
        # Calls first, since `a.b.c()` may be one name.
        self._taken: set[Expression] = set()
        for reference, routine in sorted(
            file.references, key=lambda it: type(it[0]) is syntax.Name
        ):
            try:
                if reference not in self._taken and (it := self._meaning(reference, routine)):
                    self.meanings[reference] = it
            except SourceError as error:
                self._errors.add(error)
        for target in file.assigned:
            if isinstance(self.meanings.get(target), Shape):
                self._errors.add(SourceError("a static box cannot be assigned", target.span))

    def _meaning(self, reference: Reference, routine: Routine) -> Meaning | None:
        match reference:
            case syntax.Name(span, None):
                return self._variable(span)
            case syntax.Call(_, syntax.Name(span, None)) if span.text not in self.globals:
                self._taken.add(reference.callee)
                return self._function(span, reference.arguments, routine)
            case syntax.Invoke():
                return self._qualified(reference, routine)
            case syntax.New():
                return self._new_box(reference.span, reference.arguments)
            case syntax.From():
                return self._inherited(reference, routine)
            case _:
                return None

    def _variable(self, span: Span) -> Meaning:
        name = span.text
        if name in self.globals:
            return Global(name)
        if name in self.statics:
            return self.statics[name]
        if name in self._declared:
            what = "function" if name in self.functions else "box"
            raise SourceError(f"the {what} `{name}` is not a value", span)
        if name in (*unsupported.NAMES, "env") or unsupported.BOXES.fullmatch(name):
            raise unsupported.unsupported("this use of `env`" if name == "env" else name, span)
        hint = suggestion(name, [*self.globals, *self.statics])
        help = hint or f"declare it with `local {name}` or `global {name} = ...`"
        raise SourceError(f"`{name}` is not declared", span, help=help)

    def _function(self, span: Span, arguments: list[Expression], routine: Routine) -> Meaning:
        name, box = span.text, routine.box
        shape = self.shapes[box.span.text] if box and box.is_static else None
        if shape and name in shape.methods:
            _count(span, f"{shape.name}.{name}", arguments, len(shape.methods[name][0].parameters))
            return OwnMethod(shape)
        if name in self.functions:
            _count(span, name, arguments, len(self.functions[name].parameters))
            return self.functions[name]
        if self.is_library and name.startswith(PRIMITIVE):
            return name.removeprefix(PRIMITIVE)
        if name in unsupported.NAMES:
            raise unsupported.unsupported(name, span)
        if name not in builtins.FUNCTIONS:
            hint = suggestion(name, [*self.functions, *builtins.FUNCTIONS])
            raise SourceError(f"there is no function `{name}`", span, help=hint)
        _count(span, name, arguments, builtins.FUNCTIONS[name])
        if name.endswith("Type"):
            type_name(arguments[1])
        return name

    def _qualified(self, call: syntax.Invoke, routine: Routine) -> Meaning | None:
        """`A.f()` and `env.gc.collect()`. Of a static box's method, it counts the arguments."""
        parts: list[Expression] = [call, call.receiver]
        while isinstance(last := parts[-1], syntax.Member):
            parts.append(last.receiver)
        root, method = last.span.text, call.span.text
        name = ".".join(it.span.text for it in reversed(parts))
        if syntax.is_me(call.receiver) and routine.box:
            root = routine.box.span.text
        elif not isinstance(last, syntax.Name) or last.variable or root in self.globals:
            return None
        elif name in self.functions or not (root in self._declared or root in self.statics):
            return self._dotted(name, parts, call.arguments)
        elif root in self.shapes and root not in self.statics:
            self._taken.update(parts)
            raise SourceError(f"there is no function `{name}`", call.span)
        if len(parts) == 2 and root in self.statics and method in self.statics[root].methods:
            wanted = [len(it.parameters) for it in self.statics[root].methods[method]]
            _count(call.span, f"{root}.{method}", call.arguments, *wanted)
        return None

    def _dotted(
        self, name: str, parts: list[Expression], arguments: list[Expression]
    ) -> Meaning | None:
        is_host = name.startswith("env.")
        if name not in self.functions and name not in builtins.DOTTED and not is_host:
            return None
        self._taken.update(parts)
        if function := self.functions.get(name):
            _count(parts[0].span, name, arguments, len(function.parameters))
            return function
        if name not in builtins.DOTTED:
            raise unsupported.unsupported(name, parts[-1].span.through(parts[0].span))
        _count(parts[0].span, name, arguments, builtins.DOTTED[name])
        return name

    def _new_box(self, span: Span, arguments: list[Expression]) -> Meaning:
        name = span.text
        if name in self.statics:
            raise SourceError(f"`{name}` is a static box, so `new` cannot make one", span)
        if shape := self.shapes.get(name):
            # In the library, the arguments for a box without a constructor are its fields.
            if shape.constructor or not self.is_library:
                _count(span, f"new {name}", arguments, shape.arity)
            return shape
        if name in builtins.CONSTRUCTIBLE:
            _count(span, f"new {name}", arguments, *builtins.CONSTRUCTIBLE[name])
            return name
        if unsupported.BOXES.fullmatch(name):
            raise unsupported.unsupported(name, span)
        hint = suggestion(name, [*self.shapes, *builtins.CONSTRUCTIBLE])
        raise SourceError(f"there is no box `{name}`", span, help=hint)

    def _inherited(self, call: syntax.From, routine: Routine) -> Meaning:
        assert routine.box is not None
        shape, name = self.shapes[routine.box.span.text], call.span.text
        parent = next((it for it in shape.parents if it.name == call.parent.text), None)
        if parent is None:
            raise SourceError(f"`{call.parent.text}` is not a parent of {shape.name}", call.parent)
        if name in parent.methods:
            method = parent.methods[name][0]
        elif name in (*CONSTRUCTORS, "constructor", "fini"):
            method = None if name == "fini" else parent.constructor
        else:
            hint = suggestion(name, parent.methods)
            raise SourceError(f"{parent.name} has no method `{name}`", call.span, help=hint)
        count = len(method.parameters) if method else 0
        _count(call.span, f"{parent.name}.{name}", call.arguments, count)
        return method or "nothing"


def _count(span: Span, name: str, arguments: list[Expression], *allowed: int) -> None:
    if len(arguments) not in allowed:
        fewest = f"{allowed[0]} or " * (len(allowed) > 1)
        wanted = f"{fewest}{plural(allowed[-1], 'argument')}"
        raise SourceError(f"`{name}` takes {wanted}, not {len(arguments)}", span)
