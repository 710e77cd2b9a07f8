"""Records and lists: building them, reading their parts, and updating those, with their checks."""

from abc import ABC
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial

from xdsl.dialects.builtin import DenseArrayBase, UnitAttr
from xdsl.ir import SSAValue

from ....dialects import check, sspur
from ....support.source import Span
from ...arrays import blank, constant_array
from .. import syntax, types
from ..reprint import reprint
from ..types import Type
from .base import Bindings
from .conduct import Conduct
from .failures import FailureEmitter
from .representation import SCALAR_TYPES, Value, Variant, concrete, name_of
from .text import Shown, Text

_Step = str | tuple[SSAValue, Span]
"""A field's name, or an index and its place."""
_Closer = Callable[[Value], Value]
"""From the new value at the end of a path, to the whole that then holds it."""
_EDITS = ("push", "push_front", "concat", "put", "remove", "add")

INDEX_MESSAGE = ("index ", " out of bounds for list of length ", "")


def number_in(node: syntax.Node) -> int | float | None:
    match node:
        case syntax.Literal(_, int() | float() as number):
            return number
        case syntax.Unary(span, syntax.Literal(_, int() | float() as number)) if span.text == "-":
            return -number
        case _:
            return None


def _matched(declared: Type, actual: Type) -> dict[str, Type]:
    declared = types.known(declared)
    if isinstance(declared, types.Generic):
        return {declared.name: actual}
    pairs = zip(types.parts_of(declared), types.parts_of(actual), strict=False)
    return {name: type for pair in pairs for name, type in _matched(*pair).items()}


class RecordEmitter(FailureEmitter, ABC):
    def contract(self, kind: str, clause: syntax.Clause, message: Text, where: Span) -> None:
        holds = self.scalar(clause.condition)
        self.require(kind, holds, ["contract violated: ", *message], where)

    @contextmanager
    def _checking(self, clause: syntax.Clause, checked: Shown, outer: Bindings) -> Iterator[None]:
        """The clause of a type has that type's parameters, and not those of the function."""
        variable, bindings = self.facts.variables[clause], self.bindings
        self.bindings = {**outer, **_matched(variable.type, checked.type)}
        try:
            self.bind(variable, checked.value)
            yield
        finally:
            self.bindings = bindings

    def refinement(
        self, kind: str, clause: syntax.Clause, subject: str, checked: Shown, where: Span
    ) -> None:
        text = f"{subject} where {reprint(clause.condition)} (value = "
        with self._checking(clause, checked, self.bindings):
            self.contract(kind, clause, [text, checked, ")"], where)

    def _clauses(self, field: syntax.Parameter) -> tuple[list[syntax.Clause], list[syntax.Clause]]:
        """A field's own `where`, and those of its alias."""
        aliases = self.program.declarations.refinements(field.type)
        return [field.where] if field.where else [], [clause for _, clause in aliases]

    def check_fields(self, variant: Variant, fields: dict[str, Value], where: Span) -> None:
        declared = (
            [it for it in variant.shape.fields if it.span.text in fields] if variant.shape else []
        )
        for origin in (0, 1):
            for field in declared:
                name = field.span.text
                for clause in self._clauses(field)[origin]:
                    checked = Shown(variant.fields[name], fields[name])
                    self.refinement(
                        "field", clause, f"field '{name}' of {variant.name}", checked, where
                    )

    def construct(self, node: syntax.Construct) -> Value:
        type = self.type_of(node)
        variant = self.values.variant(type, self.facts.shapes[node].span.text)
        fields = {name.text: self.value(value) for name, value in node.fields or ()}
        self.check_fields(variant, fields, node.span)
        ordered = [fields[name] for name in variant.fields]
        return self.values.build(self.ir.at(node.span), type, variant, ordered)

    def read_field(self, variant: Variant, fields: Sequence[Value], name: str) -> Value:
        """The prover is told what the field was checked for when it was built."""
        index = list(variant.fields).index(name)
        own, aliased = self._clauses(variant.shape.fields[index]) if variant.shape else ([], [])
        where = self.ir.location
        # The checker may have given up on a clause; then no value of the type is ever built.
        is_checked = not any(isinstance(it, syntax.TypeDefinition) for it in self.facts.refused)
        for clause in (*own, *aliased) if is_checked else ():
            with self._checking(clause, Shown(variant.fields[name], fields[index]), {}):
                for fact in self._plain_facts(clause.condition):
                    self.ir.add(
                        check.AssumeOp, self.value(fact), (), {}, {check.INCIDENTAL: UnitAttr()}
                    )
        self.ir.location = where
        return fields[index]

    def _plain_facts(self, node: syntax.Node) -> list[syntax.Node]:
        """The parts of a condition that compare integers and lengths, at no cost."""
        if not isinstance(node, syntax.Binary):
            return []
        if node.span.text == "and":
            return self._plain_facts(node.left) + self._plain_facts(node.right)
        is_plain = node.span.text in syntax.COMPARISONS and self.type_of(node.left) == types.INT
        return [node] if is_plain and self._is_free(node.left) and self._is_free(node.right) else []

    def _is_free(self, node: syntax.Node) -> bool:
        if not isinstance(node, syntax.Member):
            return isinstance(node, syntax.Underscore) or number_in(node) is not None
        builtin = self.facts.builtins.get(node)
        is_length = builtin == "len" and self.type_of(node.receiver) != types.STR
        is_field = builtin is None and node not in self.facts.callees
        return (is_length or is_field) and self._is_free(node.receiver)

    def member(self, node: syntax.Member) -> Value:
        whole = self.value(node.receiver)
        (variant,) = self.values.layout(self.type_of(node.receiver)).variants
        fields = self.values.fields(self.ir.at(node.span), variant, whole)
        name = node.span.text
        return self.read_field(variant, fields, str(int(name)) if name.isdigit() else name)

    def list_literal(self, node: syntax.List) -> Value:
        type, ir = self.type_of(node), self.ir.at(node.span)
        (item,) = types.parts_of(type)
        numbers = [it for it in map(number_in, node.items) if it is not None]
        if not node.items:
            return blank(ir, self.values.slots(type))
        if item in (types.INT, types.F64) and len(numbers) == len(node.items):
            return constant_array(ir, DenseArrayBase.from_list(SCALAR_TYPES[item], numbers))  # pyright: ignore
        items, arrays = [self.value(it) for it in node.items], self.arrays(type)
        result = arrays.allocate(ir.at(node.span).constant(len(items)))
        for index, value in enumerate(items):
            result = arrays.set(result, ir.constant(index), value)
        return result

    def require_index(
        self, index: SSAValue, length: SSAValue, message: Sequence[str], where: Span
    ) -> None:
        pieces = {"pieces": sspur.pieces_attr(message)}
        self.ir.at(where).add(sspur.BoundsOp, (index, length), (), pieces)

    def index(self, node: syntax.Index) -> Value:
        items, index = self.value(node.receiver), self.scalar(node.index)
        arrays = self.arrays(self.type_of(node.receiver))
        self.require_index(index, arrays.length(items), INDEX_MESSAGE, node.span)
        return arrays.get(items, index)

    def _steps(self, path: syntax.Node) -> list[_Step]:
        """Evaluates the indices. The first step is the name that the path begins with."""
        match path:
            case syntax.Member(span, receiver):
                return [*self._steps(receiver), span.text]
            case syntax.Index(span, receiver, index):
                return [*self._steps(receiver), (self.scalar(index), span)]
            case _:
                return [path.span.text]

    def with_updates(self, node: syntax.With) -> Value:
        result, type = self.value(node.original), self.type_of(node)
        for update in node.updates:
            steps = self._steps(update.target)
            result = self._updated(
                update.value, partial(self._opened, type, result, steps, node.span)
            )
        return result

    def assignment(self, node: syntax.Assignment, root: syntax.Node) -> None:
        variable, conducts = self.facts.variables[root], self.program.conducts
        is_unseen = self.holds_references_in_cell(variable) and not conducts.of(node) & (
            Conduct.ESCAPES | Conduct.CALLS_LOCAL
        )
        with self.out_of_cell(variable) if is_unseen else nullcontext():
            old = () if root is node.target else self.read(variable)
            type, steps = concrete(variable.type, self.bindings), self._steps(node.target)[1:]

            def open(empties: bool) -> _Closer:
                # No closure runs from here on, unless the check of a field calls one.
                is_watched = conducts.of_checks & Conduct.ESCAPES
                if (steps and not is_watched) or (empties and not steps):
                    self.vacate(variable)
                return self._opened(type, old, steps, node.span, empties)

            new = self._updated(node.value, open)
        self.assign(variable, new)

    def _updated(self, value: syntax.Node, open: Callable[[bool], _Closer]) -> Value:
        """A place lets go of its value before an edit, which may well be of that value."""
        if not self.is_edit(value):
            part = self.value(value)
            return open(False)(part)
        closers = list[_Closer]()
        self.ahead_of_edit(value, lambda: closers.append(open(True)))
        part = self.value(value)
        return closers[0](part)

    def is_edit(self, node: syntax.Node) -> bool:
        """Whether it changes a collection, and after its operands can only run out of memory."""
        if isinstance(node, syntax.Text | syntax.Binary) and node.span.text != "..":
            return name_of(self.type_of(node)) in ("Str", "List")
        return self.facts.builtins.get(node) in _EDITS

    def _opened(
        self, type: Type, whole: Value, steps: Sequence[_Step], where: Span, empties: bool
    ) -> _Closer:
        """Takes a value apart along a path. With `empties`, a list at its end loses the item."""
        if not steps:
            return lambda new: new
        step, rest = steps[0], steps[1:]
        if isinstance(step, str):
            (variant,) = self.values.layout(type).variants
            fields = self.values.fields(self.ir.at(where), variant, whole)
            at = list(variant.fields).index(step)
            inner = self._opened(variant.fields[step], fields[at], rest, where, empties)

            def close(new: Value) -> Value:
                fields[at] = inner(new)
                self.check_fields(variant, {step: fields[at]}, where)
                return self.values.build(self.ir.at(where), type, variant, fields)

            return close
        (index, place), arrays = step, self.arrays(type)
        self.require_index(index, arrays.length(whole), INDEX_MESSAGE, place)
        taken = arrays.take(whole, index) if rest or empties else whole
        inner = self._opened(types.parts_of(type)[0], taken[2:], rest, where, empties)
        return lambda new: arrays.set(taken[:2], index, inner(new))
