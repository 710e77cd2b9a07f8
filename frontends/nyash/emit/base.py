"""What emitting one function rests on: its variables, and the ops that can fail."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, SSAValue

from ....dialects import nyash as box
from ....dialects.attributes import symbol_name, symbol_reference, text_attr
from ....dialects.nyash.boxes import APPLY, NEW
from ....dialects.nyash.builder import BoxBuilder, flags, word
from ....dialects.nyash.types import ANY
from ....support.source import Span
from ...ssa import SsaBuilder
from .. import syntax
from ..limits import MAX_DEPTH, too_deep
from ..syntax import Variable

if TYPE_CHECKING:
    from . import ModuleEmitter

F = TypeVar("F", bound=Callable[..., Any])

GLOBALS = "globals$"
"""The static box whose fields are the globals."""
CELL = "cell$"
"""The box in which a variable lives if a closure shares it."""


class Loop(NamedTuple):
    again: Block
    done: Block


class Guard(NamedTuple):
    """Code whose errors go to `handler`."""

    handler: Block
    cleanup: syntax.Block | None
    """What runs on every other way out of it."""
    held: int
    """How many of the variables that are held are still alive then."""


class _Builder(BoxBuilder, SsaBuilder):
    pass


def one_level(method: F) -> F:
    """For a method that emits a node, which is its first argument, and perhaps recurs."""

    def counted(self: Emitter, node: Any, *rest: Any) -> Any:
        if self.module.depth == MAX_DEPTH:
            raise too_deep(node.span)
        self.module.depth += 1
        try:
            return method(self, node, *rest)
        finally:
            self.module.depth -= 1

    return cast(F, counted)


class Emitter:
    def __init__(self, module: ModuleEmitter, function: FuncOp) -> None:
        self.module, self.program = module, module.program
        self.ir = _Builder(function.body, function.location)
        self.frames: list[Loop | Guard] = []
        self.held: list[object] = []
        """The variables whose values must not be freed yet."""
        self.captures: dict[Variable, str] = {}
        """For a closure, the field that holds each variable of its surroundings."""
        self.closure: SSAValue | None = None
        self._own: set[Variable] = set()
        self._unhandled: Block | None = None

    def finish(self) -> None:
        if self._unhandled and self.ir.enter(self._unhandled):
            self.rethrow(*self.take_error())
        self.ir.finish()

    def at(self, span: Span) -> None:
        self.ir.at(span)

    @contextmanager
    def within(self, frame: Loop | Guard) -> Iterator[None]:
        outer, self.frames = self.frames, [*self.frames, frame]
        try:
            yield
        finally:
            self.frames = outer

    @property
    def handler(self) -> Block | None:
        return next((it.handler for it in reversed(self.frames) if isinstance(it, Guard)), None)

    def fallible(
        self,
        kind: type[box.Instruction],
        operands: Sequence[SSAValue],
        properties: Mapping[str, Attribute],
        observes: bool = False,
    ) -> SSAValue:
        """`observes` says that the op may look at a weak reference.

        Only then does it matter what is alive. So the op always comes back here, where all that
        is held is used once more.
        """
        handler, observes = self.handler, observes and self.program.uses_weak
        if observes and handler is None:
            handler = self._unhandled = self._unhandled or self.ir.label()
        result = self.ir.value(kind, operands, ANY, {**properties, **flags(guarded=bool(handler))})
        if observes:
            self.sure("keep", *map(self.ir.read, self.held))
        if handler:
            onward = self.ir.label()
            self.ir.fork(self.sure("error.pending", result), handler, onward)
            self.ir.enter(onward)
        return result

    def sure(self, name: str, *arguments: SSAValue) -> SSAValue:
        """A call of the host that cannot fail."""
        return self.ir.value(box.ExternCallOp, arguments, ANY, {"function": word(name)})

    def host(self, name: str, *arguments: SSAValue, observes: bool = False) -> SSAValue:
        return self.fallible(box.ExternCallOp, arguments, {"function": word(name)}, observes)

    def invoke(self, receiver: SSAValue, method: str, *arguments: SSAValue) -> SSAValue:
        observes = method in self.module.observers
        return self.fallible(box.CallOp, (receiver, *arguments), {"method": word(method)}, observes)

    def call(self, symbol: str, *arguments: SSAValue) -> SSAValue:
        return self.invoke(self.ir.function(symbol), APPLY, *arguments)

    def make(self, symbol: str, *fields: SSAValue) -> SSAValue:
        """A box of a type whose making runs nothing that could fail."""
        operands = self.ir.box_type(symbol), *fields
        return self.ir.value(box.CallOp, operands, ANY, {"method": word(NEW)})

    def load(self, holder: SSAValue, field: str) -> SSAValue:
        """Of a field that the compiler has made, and so without a way to fail."""
        return self.ir.value(box.LoadOp, (holder,), ANY, {"field": word(field), **flags(own=True)})

    def store(self, holder: SSAValue, field: str, value: SSAValue) -> None:
        self.ir.value(box.StoreOp, (holder, value), ANY, {"field": word(field), **flags(own=True)})

    def equals(self, left: SSAValue, right: SSAValue, relation: str = "==") -> SSAValue:
        return self.ir.value(box.CompareOp, (left, right), ANY, {"operator": word(relation)})

    def is_null(self, value: SSAValue) -> SSAValue:
        return self.equals(value, self.ir.literal(None))

    def is_a(self, value: SSAValue, symbol: str) -> SSAValue:
        properties = {"action": word("is"), "wanted": symbol_reference(symbol)}
        return self.ir.value(box.TypeOp, (value,), ANY, properties)

    def as_a(self, value: SSAValue, symbol: str, name: str) -> SSAValue:
        named = {"wanted": symbol_reference(symbol), "called": text_attr(name)}
        return self.fallible(box.TypeOp, (value,), {"action": word("as"), **named})

    def take_error(self) -> tuple[SSAValue, SSAValue]:
        """The pending error and its place. It is pending no more."""
        return self.sure("error.take"), self.sure("error.place")

    def rethrow(self, error: SSAValue, place: SSAValue) -> None:
        self.throw("error.rethrow", error, place)

    def throw(self, name: str, *arguments: SSAValue) -> None:
        # It never gives a value, but the block must end.
        self.ir.add(box.ReturnOp, [self.host(name, *arguments)])

    def declare(self, variable: Variable, value: SSAValue) -> None:
        if self._is_global(variable):
            return self.write(variable, value)
        self._own.add(variable)
        self.ir.write(
            variable, self.make(CELL, value) if variable.is_shared else value, variable.name
        )
        if variable.name and variable not in self.held:
            self.held.append(variable)

    def holder(self, variable: Variable) -> SSAValue:
        """Its value, or its cell if it has one."""
        if variable in self._own:
            return self.ir.read(variable)
        assert self.closure is not None
        field = f"{symbol_name(variable.name)}.{len(self.captures)}"
        return self.load(self.closure, self.captures.setdefault(variable, field))

    def read(self, variable: Variable | str) -> SSAValue:
        """A string is a global's name."""
        if isinstance(variable, str) or self._is_global(variable):
            return self.load(self.make(GLOBALS), _global_field(variable))
        holder = self.holder(variable)
        return self.load(holder, "value") if variable.is_shared else holder

    def write(self, variable: Variable | str, value: SSAValue) -> None:
        if isinstance(variable, str) or self._is_global(variable):
            self.store(self.make(GLOBALS), _global_field(variable), value)
        elif variable.is_shared:
            self.store(self.holder(variable), "value", value)
        else:
            self.ir.write(variable, value, variable.name)

    def _is_global(self, variable: Variable) -> bool:
        return variable.yields_to_global and variable.name in self.program.globals


def _global_field(variable: Variable | str) -> str:
    return symbol_name(variable if isinstance(variable, str) else variable.name)
