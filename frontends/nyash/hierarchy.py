"""What each box has once its parents are counted in, and the rules of inheritance."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ...support.diagnostics import Errors, SourceError, plural
from ...support.source import Span
from ..scopes import suggestion
from . import unsupported
from .builtins import BUILT_IN_TYPES
from .syntax import Box, Interface, Routine


@dataclass(eq=False)
class Shape:
    box: Box
    parents: list["Shape"]
    lineage: list[Box] = field(default_factory=list)
    """Its ancestors, each once and ahead of its heirs, and last the box itself."""
    fields: list[str] = field(default_factory=list)
    methods: dict[str, list[Routine]] = field(default_factory=dict)
    """Only the library has several methods of one name."""
    constructor: Routine | None = None

    @property
    def name(self) -> str:
        return self.box.span.text

    @property
    def arity(self) -> int:
        return len(self.constructor.parameters) if self.constructor else 0


class Hierarchy:
    def __init__(
        self,
        boxes: Mapping[str, Box],
        interfaces: Mapping[str, Interface],
        is_library: bool,
        errors: Errors,
    ) -> None:
        self._boxes, self._interfaces, self._is_library = boxes, interfaces, is_library
        self.shapes: dict[str, Shape] = {}
        self._errors = errors
        self._incomplete: set[Shape] = set()
        """Those that lack an ancestor, so that nothing can be said of their members."""
        self._unfinished: set[str] = set()
        for box in boxes.values():
            self._shape(box.span)
        if self._incomplete:
            errors.stop_if_any()

    def _shape(self, name: Span) -> Shape:
        if name.text in self.shapes:
            return self.shapes[name.text]
        if name.text in self._unfinished:
            raise SourceError(f"`{name.text}` is among its own parents", name)
        if name.text not in self._boxes:
            if name.text in BUILT_IN_TYPES or unsupported.BOXES.fullmatch(name.text):
                raise unsupported.unsupported(f"delegating from the built-in {name.text}", name)
            hint = suggestion(name.text, self._boxes)
            raise SourceError(f"there is no box `{name.text}`", name, help=hint)
        self._unfinished.add(name.text)
        box = self._boxes[name.text]
        shape = Shape(box, [])
        for parent in box.parents:
            with self._errors.caught():
                shape.parents.append(self._shape(parent))
        shape.lineage = [
            *dict.fromkeys(it for parent in shape.parents for it in parent.lineage),
            box,
        ]
        constructors = [box.constructor, *(parent.constructor for parent in shape.parents)]
        shape.constructor = None if box.is_static else next(filter(None, constructors), None)
        self.shapes[name.text] = shape
        if len(shape.parents) < len(box.parents) or not self._incomplete.isdisjoint(shape.parents):
            self._incomplete.add(shape)
            return shape
        _gather_fields(shape, self._errors)
        self._gather_methods(shape)
        for interface in box.interfaces:
            with self._errors.caught():
                self._require(shape, interface)
        return shape

    def _gather_methods(self, shape: Shape) -> None:
        for method in shape.box.methods:
            if method.name in shape.methods and not self._is_library:
                message = f"`{shape.name}` has two methods `{method.name}`"
                self._errors.add(SourceError(message, method.span))
                continue
            shape.methods.setdefault(method.name, []).append(method)
            parent = next((it for it in shape.parents if method.name in it.methods), None)
            if parent and not method.is_override:
                message = f"`{method.name}` replaces a method of {parent.name} without `override`"
                self._errors.add(SourceError(message, method.span))
            if method.is_override and not parent:
                message = f"`{method.name}` is marked `override`, but replaces no method"
                self._errors.add(SourceError(message, method.span))
        own = set(shape.methods)
        for parent in shape.parents:
            for name, methods in parent.methods.items():
                if shape.methods.setdefault(name, methods) is not methods and name not in own:
                    message = f"`{shape.name}` must override `{name}`, in which its parents differ"
                    self._errors.add(SourceError(message, shape.box.span))

    def _require(self, shape: Shape, name: Span) -> None:
        if name.text not in self._interfaces:
            hint = suggestion(name.text, self._interfaces)
            raise SourceError(f"there is no interface `{name.text}`", name, help=hint)
        for wanted in self._interfaces[name.text].methods:
            count = len(wanted.parameters)
            if not any(len(it.parameters) == count for it in shape.methods.get(wanted.name, ())):
                method = f"method `{wanted.name}` with {plural(count, 'parameter')}"
                raise SourceError(f"`{shape.name}` has no {method}, which {name.text} needs", name)


def _gather_fields(shape: Shape, errors: Errors) -> None:
    declared: dict[str, None] = {}
    for it in shape.box.fields:
        if it.span.text in declared:
            errors.add(SourceError(f"`{shape.name}` has two fields `{it.span.text}`", it.span))
        declared[it.span.text] = None
    inherited = [name for parent in shape.parents for name in parent.fields]
    assigned = [name.text for name in shape.box.assigned]
    shape.fields = list(dict.fromkeys([*inherited, *declared, *assigned]))
