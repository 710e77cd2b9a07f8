"""Lowers the functions that a program's exports reach."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Sequence
from copy import copy
from typing import Any

from xdsl.dialects import arith, func
from xdsl.dialects.builtin import LocationAttr, ModuleOp, i64
from xdsl.ir import Attribute, Block

from ...dialects import check, heap, host
from ...dialects.attributes import symbol_name
from ...dialects.builder import NOWHERE, Builder
from ...dialects.functions import new_function
from ...dialects.hhat import typed
from ...dialects.hhat.base import SET
from ...dialects.hhat.devices import devices_in
from ...dialects.hhat.types import BOOL, F64, MUTABLE, VOID, Kind, Type
from ...passes.hhat.effects import Effect, Effects
from ...runtime.subset import symbol
from ..conversion import library_declaration
from .backends import Backend
from .body import Body
from .gpu import Gpu
from .layouts import Layouts
from .locations import panic
from .processes import Processes
from .qpu import Qpu
from .qpu_casts import Casts

BACKENDS: list[Callable[["Program"], Backend]] = [Casts, Gpu, Qpu, Processes]


def _is_exportable(type: Type) -> bool:
    return type in (BOOL, F64, VOID) or (type.is_signed and type.kind == Kind.CPU)


class Program:
    def __init__(self, module: ModuleOp) -> None:
        self.module = module
        self.effects = Effects(module)
        self.sources = self.effects.functions
        self.definitions = typed.definitions_in(module)
        self.devices = devices_in(module)
        self.layouts = Layouts(self.definitions, self._foreign_slots)
        self.top = Block()
        self._made: dict[Hashable, func.FuncOp] = {}
        self._unfilled: deque[Callable[[], None]] = deque()
        self._last: deque[Callable[[], None]] = deque()
        self.pointed: dict[Type, list[Type]] = {}
        """For each type that is pointed to, those of the variables that it lies in."""
        self.backends = [make(self) for make in BACKENDS]
        self._suffix = ""

    def variant(self, name: str, backends: Sequence[type[Backend]]) -> "Program":
        """It lowers the functions anew with other backends, into the same module."""
        other = copy(self)
        other._suffix, other.pointed = f".{name}", {}
        other.layouts = Layouts(self.definitions, other._foreign_slots)
        other.backends = [make(other) for make in backends]
        return other

    def _foreign_slots(self, type: Type) -> Sequence[Attribute] | None:
        offers = (it.slots(type) for it in self.backends)
        return next((it for it in offers if it is not None), None)

    def may_exit(self, name: str) -> bool:
        return Effect.EXIT in self.effects.of_function[name]

    def function(self, name: str) -> func.FuncOp:
        """That of a typed function. It gives its result, then the new values of its mutable
        parameters, and if it may call `exit` the status."""
        if (key := name + self._suffix) not in self._made:
            source, slots = self.sources[name], self.layouts.slots
            inputs = [it for type in source.takes for it in slots(type.target)]
            lent = [it for type in source.takes if type.name == MUTABLE for it in slots(type.item)]
            outputs = [*slots(source.gives), *lent, *[i64] * self.may_exit(name)]
            word, _, number = name.rpartition(".")
            own = f"{symbol_name(word)}.{number}{self._suffix}"
            made = new_function(own, inputs, outputs, source.location)
            made.attributes[check.DEPTH_FAILURE] = panic("the recursion is too deep")
            self._add(key, made, lambda op: Body(self, op).fill(source))
        return self._made[key]

    def _add(self, key: Hashable, op: func.FuncOp, fill: Callable[[func.FuncOp], None]) -> None:
        self._made[key] = op
        self.top.add_op(op)
        self._unfilled.append(lambda: fill(op))

    def helper(
        self,
        key: tuple[Any, ...],
        inputs: Sequence[Attribute],
        outputs: Sequence[Attribute],
        where: LocationAttr,
        fill: Callable[[func.FuncOp], None],
        is_last: bool = False,
    ) -> str:
        """A function that the source does not have: one for each key, named by its first word.

        If it `is_last`, it is filled after the source's functions.
        """
        if (key := (*key, self._suffix)) not in self._made:
            made = new_function(f"{key[0]}.helper.{len(self._made)}", inputs, outputs, where)
            made.attributes |= {
                check.DEPTH_FAILURE: panic("the recursion is too deep"),
                host.WRAPPER: SET,
            }
            self._add(
                key, made, (lambda op: self._last.append(lambda: fill(op))) if is_last else fill
            )
        return self._made[key].sym_name.data

    def declare(
        self,
        function: Callable[..., Any],
        inputs: Sequence[Attribute],
        outputs: Sequence[Attribute],
    ) -> str:
        """The symbol of a function of the run-time library."""
        name = symbol(function)
        if function not in self._made:
            made = library_declaration(function, inputs, outputs, NOWHERE)
            self._add(function, made, lambda _: None)
        return name

    def offered(self) -> dict[str, typed.FunctionOp]:
        """The functions that can be called from outside, by name."""
        names = Counter(it.note("offered") for it in self.sources.values())
        return {
            name: it
            for it in self.sources.values()
            if (name := it.note("offered")) and names[name] == 1 and not self.may_exit(it.text)
            if it.note("sort") == "fn" and all(map(_is_exportable, (*it.takes, it.gives)))
        }

    def export(self, name: str, source: typed.FunctionOp) -> None:
        assigned = (op for op in source.block.ops if isinstance(op, typed.AssignOp))
        names = {op.operands[1]: typed.path_of(op.operands[0])[0].owner for op in assigned}
        parameters = [getattr(names[it], "text", "") for it in source.block.args]
        callee = self.function(source.text).sym_name.data
        self.top.add_op(host.ExportOp.of(name, callee, parameters))

    def export_main(self, source: typed.FunctionOp) -> None:
        main = self.function(source.text)

        def fill(op: func.FuncOp) -> None:
            ir = Builder(op.body.block, op.location)
            (status,) = ir.call(main.sym_name.data, (), [i64])
            ir.add(func.ReturnOp, [ir.value(arith.MaxSIOp, (status, ir.constant(0)))])

        callee = main.sym_name.data
        if self.may_exit(source.text):
            callee = self.helper(("status",), (), [i64], source.location, fill)
        self.top.add_op(host.ExportOp.of("main", callee, [], main=True))

    def finish(self, module: ModuleOp) -> None:
        """Put the core's functions in the place of a module's ops."""
        self.drain()
        for backend in self.backends:
            backend.finish()
            self.drain()
        module.body.detach_block(module.body.block)
        module.body.add_block(self.top)
        kept = {
            name: it for name, it in self.module.attributes.items() if not name.startswith("hhat.")
        }
        module.attributes = {**kept, heap.OUT_OF_MEMORY: panic("out of memory")}

    def drain(self) -> None:
        while self._unfilled or self._last:
            (self._unfilled or self._last).popleft()()
