"""The resolver's state, and how a loose value becomes what its context wants."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TypeVar

from xdsl.ir import Attribute, Block, Operation, SSAValue

from ....dialects.builder import Builder
from ....dialects.hhat import typed
from ....dialects.hhat.base import HatOp, add, fault, flags
from ....dialects.hhat.limits import MAX_COPIED, MAX_DEPTH, MAX_NESTING, TOO_DEEP
from ....dialects.hhat.typed import is_place, is_whole, path_of, reference_behind
from ....dialects.hhat.types import (
    MUTABLE,
    NEVER,
    SHARED,
    VOID,
    Kind,
    Type,
    type_of,
)
from ....dialects.hhat.written import Node
from ....support.diagnostics import Errors, SourceError
from .declarations import Declarations
from .files import Files
from .patterns import Declared, Overload, is_variable, unify
from .values import (
    Bindings,
    Borrowed,
    Code,
    Context,
    Functions,
    Loose,
    Open,
    Static,
    TypeName,
    Variable,
)

H = TypeVar("H", bound=HatOp)


def describe(value: Loose) -> str:
    match value:
        case SSAValue():
            return "no value" if type_of(value) == VOID else f"`{type_of(value)}`"
        case Borrowed(place):
            return f"`{type_of(place).target}<&>`"
        case Open():
            if (type := value.default()) is None:
                return "a value of unknown type"
            is_too_large = value.is_literal and not value.fits(type)
            return f"a literal too large for `{type}`" if is_too_large else f"`{type}`"
        case Functions(name):
            return f"the function `{name}`"
        case TypeName(type, variant):
            return f"the variant `{variant}`" if variant else f"the type `{type}`"
        case _:
            return "code"


def _is_holder(type: Type) -> bool:
    return type.is_reference or type.name == "box"


def peeled(type: Type) -> Iterator[Type]:
    """A type, and then all that it reads as."""
    yield type
    while _is_holder(type):
        yield (type := type.item)


class Copies:
    """Counts the code that is copied for one call from plain code."""

    def __init__(self) -> None:
        self._seen: set[Node] = set()
        self._repeats = 0

    def are_too_many_with(self, node: Node) -> bool:
        self._repeats += node in self._seen
        self._seen.add(node)
        return self._repeats > MAX_COPIED


class Base(ABC):
    def __init__(self, files: Files) -> None:
        self.files = files
        self.types = Declarations(files)
        self.ir = Builder(Block())
        self.here = Context(next(iter(files.values())))
        self.gives: Type | None = None
        """The type that `::` returns. None where code cannot return."""
        self.depth = 0
        """Of the expansions and copies that have led here."""
        self.copies = Copies()
        self._excess: Node | None = None
        """Where there first were too many. Further calls fail at once, with the same error."""
        self.nesting = 0
        self.errors = Errors()
        self.variables: dict[SSAValue, Variable] = {}

    @abstractmethod
    def expression(self, node: Node, is_used: bool = True) -> Loose: ...

    @abstractmethod
    def statement(self, node: Node) -> None: ...

    @abstractmethod
    def declare(self, declared: Declared, value: SSAValue | None) -> Variable: ...

    @abstractmethod
    def instance(
        self, overload: Overload, bindings: Bindings, statics: Sequence[Static], where: Node
    ) -> str:
        """The name of a function's copy for these types and compile-time arguments."""

    @abstractmethod
    def function(
        self, name: str, sort: str, takes: Sequence[Type], where: Node, body: Callable[..., Type]
    ) -> typed.FunctionOp:
        """A new function. `body` gets its parameters, and gives its result's type."""

    def emit(
        self,
        kind: type[H],
        where: Operation,
        operands: Sequence[SSAValue] = (),
        type: Type | None = None,
        text: str | None = None,
        attributes: Mapping[str, Attribute] = {},
        blocks: Sequence[Block] = (),
    ) -> H:
        self.ir.location = where.location
        return add(self.ir, kind, operands, type, text, attributes, blocks)

    def constant(self, where: Operation, value: object, type: Type) -> SSAValue:
        return self.emit(typed.ConstantOp, where, (), type, str(value)).result

    def nothing(self, where: Operation) -> SSAValue:
        return self.constant(where, "", VOID)

    def instruction(
        self, where: Operation, name: str, operands: Sequence[SSAValue], type: Type
    ) -> SSAValue:
        return self.emit(typed.InstructionOp, where, operands, type, name).result

    def use(self, where: Operation, value: SSAValue) -> SSAValue:
        return self.emit(typed.UseOp, where, [value], type_of(value)).result

    @contextmanager
    def inside(self, block: Block, before: Operation | None = None) -> Iterator[None]:
        outside = self.ir.block, self.ir.before
        self.ir.block, self.ir.before = block, before
        self.nesting += 1
        try:
            yield
        finally:
            self.ir.block, self.ir.before = outside
            self.nesting -= 1

    @contextmanager
    def within(self, context: Context) -> Iterator[Context]:
        outside, self.here = self.here, context
        try:
            yield context
        finally:
            self.here = outside

    @contextmanager
    def expanding(self, name: str, where: Node) -> Iterator[None]:
        if self.depth >= MAX_DEPTH:
            raise fault(25, where, f"`{name}` expands more than {MAX_DEPTH} levels deep")
        outside = self.depth, self.copies, self.gives
        self.depth, self.copies = self.depth + 1, self.copies if self.depth else Copies()
        try:
            yield
        finally:
            self.depth, self.copies, self.gives = outside

    @contextmanager
    def resolving(self, node: Node) -> Iterator[None]:
        if self.nesting >= MAX_NESTING:
            raise fault(1, node, TOO_DEEP)
        if self.depth and (self._excess or self.copies.are_too_many_with(node)):
            self._excess = self._excess or node
            message = f"the copies that one call needs have more than {MAX_COPIED} expressions"
            raise fault(25, self._excess, message, "move what is repeated into a plain function")
        self.nesting += 1
        try:
            yield
        finally:
            self.nesting -= 1

    def later(
        self, where: Node, finish: Callable[[Type | None], SSAValue]
    ) -> Callable[[Type | None], SSAValue]:
        """Keeps this point of the program for ops that are made when their type is known."""
        mark, context = self.emit(typed.ConstantOp, where, (), VOID), self.here

        def finish_here(type: Type | None) -> SSAValue:
            assert mark.parent is not None
            with self.inside(mark.parent, mark), self.within(context):
                value = finish(type)
            mark.parent.erase_op(mark)
            return value

        return finish_here

    def following(
        self,
        kind: type[HatOp],
        value: SSAValue,
        type: Type,
        attributes: dict[str, Attribute] | None = None,
    ) -> SSAValue:
        """An op on a value, straight after it, so that arguments are evaluated in order."""
        source = value.owner
        assert isinstance(source, Operation) and source.parent is not None
        with self.inside(source.parent, source.next_op):
            return self.emit(kind, source, [value], type, None, attributes or {}).result

    def content(self, value: SSAValue, type: Type | None = None) -> SSAValue:
        """What a reference or a box reads as: that of `type`, or else the innermost."""
        while type_of(value) != type and _is_holder(type_of(value)):
            value = self.following(typed.TargetOp, value, type_of(value).item)
        return value

    def take(self, value: SSAValue) -> SSAValue:
        """The value of a place, by a copy or a move."""
        type, source = type_of(value), value.owner
        if not is_place(value):
            return value
        if self.types.is_copied(type):
            return self.following(typed.CopyOp, value, type)
        box = source.operands[0] if isinstance(source, typed.TargetOp) else None
        if box is not None and is_whole(box) and not type_of(box).is_reference:
            content = self.following(typed.TargetOp, self.take(box), type)
            return self.following(typed.CopyOp, content, type)
        return self.following(typed.MoveOp, value, type)

    def is_lazy(self, root: SSAValue) -> bool:
        source = root.owner
        is_strict = isinstance(source, typed.VariableOp) and source.has("strict")
        return type_of(root).kind != Kind.CPU and not is_strict

    def is_writable(self, place: SSAValue) -> bool:
        root, _ = path_of(place)
        if reference := reference_behind(place):
            return reference.name == MUTABLE
        return root in self.variables and (self.variables[root].is_mutable or self.is_lazy(root))

    def require_writable(self, place: SSAValue, where: Node) -> None:
        if not self.is_writable(place):
            source = path_of(place)[0].owner
            name = f"`{source.text}`" if isinstance(source, typed.VariableOp) else "this value"
            mark = "<& mut>" if reference_behind(place) else "<mut>"
            help = f"declare it with `{mark}`" if isinstance(source, typed.VariableOp) else ""
            raise fault(15, where, f"{name} is immutable", help)

    def borrow(self, place: SSAValue, type: Type, where: Node) -> SSAValue:
        if type.name == MUTABLE:
            self.require_writable(place, where)
        root = path_of(place)[0]
        is_exclusive = self.is_writable(place) or self.is_lazy(root)
        return self.following(typed.BorrowOp, place, type, flags(exclusive=is_exclusive))

    def natural_type(self, value: Loose) -> Type | None:
        """The type that a value has where any will do."""
        if isinstance(value, Open):
            return value.default()
        if isinstance(value, Borrowed):
            return Type(SHARED, (type_of(value.place).target,))
        if not isinstance(value, SSAValue):
            return None
        type = type_of(value)
        return type.target if self.types.is_copied(type.target) else type

    def distance(
        self, pattern: Type, value: SSAValue | Borrowed, bindings: Bindings, in_place: bool = False
    ) -> int | None:
        """How many references and boxes lie between a value and a parameter that it fits."""
        is_lent = isinstance(value, Borrowed)
        type = type_of(value.place if isinstance(value, Borrowed) else value)
        if type == NEVER:
            return 0
        is_lent, type = is_lent or type.is_reference, type.target
        if pattern.is_reference and not (is_lent or in_place):
            return None
        keeps_reference = is_lent and not in_place and not self.types.is_copied(type)
        if keeps_reference and is_variable(pattern):
            reference = Type(SHARED, (type,))
            if unify(pattern, reference, bindings, self.types):
                return 1
        for steps, seen in enumerate(peeled(type)):
            trial = dict(bindings)
            if unify(pattern.target, seen, trial, self.types):
                bindings.update(trial)
                return 2 * steps + (is_lent and not pattern.is_reference)
        return None

    def fits(self, value: Loose, type: Type) -> bool:
        if isinstance(value, Open):
            return value.fits(type)
        return isinstance(value, SSAValue | Borrowed) and self.distance(type, value, {}) is not None

    def located(self, value: Loose, type: Type | None, where: Node) -> SSAValue:
        """A place or a temporary of this type, or of its own, which is not moved or copied yet."""
        if isinstance(value, Open):
            value = value.finish(type)
        elif isinstance(value, Borrowed):
            shared = Type(SHARED, (type_of(value.place).target,))
            value = self.borrow(self.content(value.place, shared.item), shared, value.where)
        if not isinstance(value, SSAValue) or (type and not self.fits(value, type)):
            raise self.mismatch(value, type, where)
        return self.content(value, type or type_of(value).target)

    def in_place(self, value: Loose, type: Type | None, where: Node) -> SSAValue:
        """An operand that is used where it lies. What can be copied is, since it may change."""
        found = self.located(value, type, where)
        is_copied = type_of(found).kind == Kind.CPU and self.types.is_copied(type_of(found))
        return self.take(found) if is_copied else found

    def settle(self, value: Loose, type: Type | None, where: Node) -> SSAValue:
        """A value of this type, or of its own, for its new holder."""
        if isinstance(value, Open):
            value = value.finish(type)
        type = type or self.natural_type(value)
        if type is None or not type.is_reference:
            return self.take(self.located(value, type, where))
        if not self.fits(value, type):
            raise self.mismatch(value, type, where)
        if isinstance(value, Borrowed):
            return self.borrow(self.content(value.place, type.item), type, value.where)
        assert isinstance(value, SSAValue)
        if type_of(value) == NEVER or (type_of(value) == type and not is_place(value)):
            return value
        return self.borrow(self.content(value, type.item), type, where)

    def mismatch(self, value: Loose, type: Type | None, where: Node) -> SourceError:
        is_literal = isinstance(value, SSAValue) and isinstance(value.owner, typed.ConstantOp)
        wanted = "a value" if type is None else "no value" if type == VOID else f"`{type}`"
        help = ""
        if type and isinstance(value, SSAValue) and type_of(value) != VOID:
            if type.is_reference:
                help = "borrow it with `<&>`"
            elif type.is_scalar and type_of(value).is_scalar:
                help = f"cast it with `* {type}`"
        is_literal = is_literal and type != VOID and describe(value) != "no value"
        return fault(
            10 if is_literal else 9, where, f"expected {wanted}, found {describe(value)}", help
        )

    def discard(self, value: Loose, where: Node) -> None:
        if isinstance(value, SSAValue) and not is_place(value):
            return
        if isinstance(value, Code):
            raise fault(25, where, "code does nothing by itself", "splice it in with `run( )`")
        found = self.located(value, None, where)
        if is_place(found) and type_of(found).kind == Kind.CPU:
            self.instruction(where, "ignore", [found], VOID)
