"""Functions, calls and branches, and how a failure travels back through them."""

from collections.abc import Sequence

from xdsl.dialects import cf, func, llvm
from xdsl.dialects.builtin import ArrayAttr, Float32Type, ModuleOp, f64, i1, i64
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dialects import check
from ...dialects.attributes import (
    NEVER_UNROLL,
    STAY_ROLLED,
    UNROLL,
    callee_name,
    error_at,
    symbol_reference,
)
from ...dialects.functions import HINTS, hints_attr, is_private, is_tail_call
from ...dialects.llvm import NO_MEMORY
from ...dialects.traits import integer_width
from ...passes.analysis.calls import CallGraph
from ...runtime.context import OK, Context
from ..conversion import Converted, flatten, rule
from .builder import POINTER, LlvmBuilder, calling_convention, packed_type
from .conventions import conventions

_TOP_LEVEL = ("func.func", "host.export", "llvm.func", "llvm.mlir.global")
_MAX_INLINED_SIZE = 500
_MUST_TAIL = llvm.TailCallKindAttr(llvm.TailCallKind.MUST_TAIL)


class FunctionRules(LlvmBuilder):
    def __init__(self, module: ModuleOp) -> None:
        super().__init__(module)
        self.graph = CallGraph(module)
        self.conventions = conventions(self.graph)
        self.declared.update(it.symbol for it in self.conventions.values())
        self._current = ""
        self._failure_exit: Block | None = None
        self._has_returned = False

    def run(self) -> None:
        for op in self.module.ops:
            if op.name not in _TOP_LEVEL:
                raise error_at(op, f"cannot lower `{op.name}` outside a function")
        super().run()

    def _own_outputs(self, name: str) -> list[Attribute]:
        return self.convert_types(self.graph.functions[name].function_type.outputs)

    def _outputs(self, name: str) -> list[Attribute]:
        convention = self.conventions[name]
        own = [] if convention.returns_in_memory else self._own_outputs(name)
        return [*own, i64] if convention.can_fail else own

    def _parameters(self) -> Sequence[SSAValue]:
        region = self.block.parent
        assert region is not None and region.first_block is not None
        return region.first_block.args

    def context(self) -> SSAValue:
        return self._parameters()[0]

    def heap(self) -> SSAValue:
        return self.once("heap", lambda: self.offset(self.context(), Context.layout().heap.offset))

    def _result_room(self) -> SSAValue:
        return self._parameters()[int(self.conventions[self._current].takes_context)]

    def cold_block(self, *argument_types: Attribute) -> Block:
        """A block at the end of the function."""
        assert self.block.parent is not None
        block = Block(arg_types=argument_types)
        self.block.parent.add_block(block)
        return block

    def failure_exit(self) -> Block:
        """The block that returns the status which it is given."""
        if self._failure_exit is None:
            self._failure_exit = self.cold_block(i64)
            outputs = self._outputs(self._current)
            with self.inside(self._failure_exit, isolated=False):
                self.return_([*[None] * (len(outputs) - 1), self.block.args[0]], outputs)
        return self._failure_exit

    def hints(self, op: func.FuncOp) -> Sequence[Attribute]:
        """LLVM inlines any function with one caller, and then optimises all of it again."""
        if isinstance(stated := op.attributes.get(HINTS), ArrayAttr):
            return stated.data
        return hints_attr(["noinline"]).data if self.is_too_large_to_inline(op) else ()

    def is_too_large_to_inline(self, op: func.FuncOp) -> bool:
        return len(self.graph.ops[op.sym_name.data]) > _MAX_INLINED_SIZE

    @rule(func.FuncOp)
    def define(self, op: func.FuncOp) -> None:
        self._current, self._failure_exit = op.sym_name.data, None
        convention = self.conventions[self._current]
        leading = [POINTER] * (convention.takes_context + convention.returns_in_memory)
        inputs = [self.convert_type(it) for it in op.function_type.inputs]
        new = self.add_function(
            convention.symbol,
            [*leading, *(part for it in inputs for part in (it[-1:] if op.is_declaration else it))],
            self._outputs(self._current),
            visible=op.is_declaration or not is_private(op),
            convention=convention.name,
            flags=[
                *[NO_MEMORY] * convention.is_pure,
                *self.hints(op),
            ],
        )
        self.convert_region(op.body, new.body, isolated=True, leading=leading)

    @rule(func.ReturnOp)
    def return_from(self, op: Operation, *given: Converted) -> None:
        values = flatten(given)
        if self._has_returned:
            self._has_returned = False
            return
        convention = self.conventions[self._current]
        if convention.returns_in_memory:
            self.store(self.pack(values, self._own_outputs(self._current)), self._result_room())
            values = []
        status = [self.constant(OK)] if convention.can_fail else []
        self.return_([*values, *status], self._outputs(self._current))

    def _call(
        self, name: str, arguments: Sequence[SSAValue], tail: bool = False
    ) -> Sequence[SSAValue]:
        convention = self.conventions[name]
        properties: dict[str, Attribute] = {
            "callee": symbol_reference(convention.symbol),
            "CConv": calling_convention(convention.name),
        }
        if tail:
            properties["TailCallKind"] = _MUST_TAIL
        context = [self.context()] if convention.takes_context else []
        is_declared = self.graph.functions[name].is_declaration
        return self.call_packed(
            [*context, *arguments], self._outputs(name), properties, is_declared
        )

    def call_with_status(
        self, name: str, arguments: Sequence[SSAValue]
    ) -> tuple[list[SSAValue], SSAValue | None]:
        convention, room, type = self.conventions[name], [], None
        if convention.returns_in_memory and (type := packed_type(*self._own_outputs(name))):
            room = [self.allocate(type)]
        results = self.unpack(self._call(name, [*room, *arguments]), self._outputs(name))
        status = results.pop() if convention.can_fail else None
        if room:
            results = self.unpack([self.value(llvm.LoadOp, room, type)], self._own_outputs(name))
        return results, status

    def is_failure(self, status: SSAValue) -> SSAValue:
        return self.compare("ne", status, self.constant(OK))

    @rule(func.CallOp)
    def plain_call(self, op: Operation, *given: Converted) -> Sequence[SSAValue]:
        name, arguments = callee_name(op) or "", flatten(given)
        if self.graph.functions[name].is_declaration:
            # The library knows an array only by the address of its items.
            arguments = [flatten([it])[-1] for it in given]
        if is_tail_call(op) and self.graph.in_cycle(self._current, name):
            room = [self._result_room()] if self.conventions[name].returns_in_memory else []
            unread = [self.value(llvm.UndefOp, (), it) for it in self._own_outputs(name)]
            self.add(llvm.ReturnOp, self._call(name, [*room, *arguments], tail=True))
            self._has_returned = True
            return unread
        return self.call_or_leave(name, arguments)

    def call_or_leave(self, name: str, arguments: Sequence[SSAValue]) -> list[SSAValue]:
        results, status = self.call_with_status(name, arguments)
        if status is not None:
            self.leave_if(self.is_failure(status), self.failure_exit(), status)
        return results

    @rule(check.TryCallOp)
    def try_call(self, op: Operation, *arguments: Converted) -> Sequence[SSAValue]:
        results, status = self.call_with_status(callee_name(op) or "", flatten(arguments))
        if status is None:
            return [self.constant(0, i1), *results]
        failed = self.is_failure(status)
        return [failed, *(self.select(failed, self.zero(it.type), it) for it in results)]

    @rule(cf.BranchOp)
    def jump(self, op: cf.BranchOp, *arguments: Converted) -> None:
        self.branch(self.target(op.successors[0]), flatten(arguments))
        for hint in (UNROLL, STAY_ROLLED, NEVER_UNROLL):
            if hint in op.attributes and self.block.last_op:
                self.block.last_op.attributes[hint] = op.attributes[hint]

    def to_slot(self, value: SSAValue) -> SSAValue:
        """A scalar as 64 bits: an int sign-extended, a bool as 0 or 1, a float as a double."""
        if value.type == POINTER:
            return self.value(llvm.PtrToIntOp, (value,), i64)
        if width := integer_width(value.type):
            return self.resize(value, i64, signed=width > 1)
        if isinstance(value.type, Float32Type):
            value = self.value(llvm.FPExtOp, (value,), f64)
        return self.value(llvm.BitcastOp, (value,), i64)

    def from_slot(self, slot: SSAValue, type: Attribute) -> SSAValue:
        if type == POINTER:
            return self.value(llvm.IntToPtrOp, (slot,), POINTER)
        if type == i1:
            return self.compare("ne", slot, self.constant(0))
        if integer_width(type):
            return self.resize(slot, type)
        value = self.value(llvm.BitcastOp, (slot,), f64)
        return value if type == f64 else self.value(llvm.FPTruncOp, (value,), type)
