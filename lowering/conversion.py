"""The conversion driver, which every lowering stands on.

It builds a new module beside the old one, op by op. A subclass says how types convert and gives a
rule for each op that must go; other ops are copied. What is still illegal at the end is an error.
"""

import struct
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, TypeVar

from xdsl.dialects import arith, cf, func
from xdsl.dialects.builtin import FunctionType, LocationAttr, ModuleOp, UnitAttr, i64
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.traits import IsolatedFromAbove

from ..dialects.attributes import error_at, place_at
from ..dialects.builder import Builder, number_attr
from ..dialects.functions import TOTAL, entry_block, functions_of, new_function
from ..dialects.shortcuts import operands_of, successors_of
from ..dialects.traits import has_trait, integer_width
from ..passes.analysis.cfg import ops_within, reverse_postorder
from ..runtime.subset import symbol
from ..support.diagnostics import SourceError

F = TypeVar("F", bound=Callable[..., Any])

Converted = SSAValue | Sequence[SSAValue]
"""What an old value has become: one value, or a sequence if its type converts to several."""


def rule(*ops: type[Operation] | str) -> Callable[[F], F]:
    """Mark a method as the conversion of these ops, given by class or by name.

    It is called with the old op and each converted operand, and with the builder at the op's
    place and location. It returns the new values of all results in order, or `None`.
    """

    def mark(method: F) -> F:
        vars(method)["converts"] = [op if isinstance(op, str) else op.name for op in ops]
        return method

    return mark


def flatten(values: Iterable[Converted]) -> list[SSAValue]:
    parts: list[SSAValue] = []
    for it in values:
        if isinstance(it, SSAValue):
            parts.append(it)
        else:
            parts += it
    return parts


def library_declaration(
    function: Callable[..., Any],
    inputs: Sequence[Attribute],
    outputs: Sequence[Attribute],
    location: LocationAttr,
) -> FuncOp:
    declared = new_function(symbol(function), inputs, outputs, location, declaration=True)
    declared.attributes |= {TOTAL: UnitAttr()} if hasattr(function, "is_total") else {}
    return declared


class Conversion(Builder):
    illegal_dialects: ClassVar[tuple[str, ...]] = ()
    constant_op: ClassVar[type[Operation]] = arith.ConstantOp
    _rules: ClassVar[dict[str, str]] = {}

    def __init_subclass__(cls) -> None:
        cls._rules = {
            op_name: method_name
            for owner in reversed(cls.__mro__)
            for method_name, method in vars(owner).items()
            for op_name in getattr(method, "converts", ())
        }

    def __init__(self, module: ModuleOp, beside: "Conversion | None" = None) -> None:
        """With `beside`, this conversion adds to the module that the other is building."""
        self.top: Block = beside.top if beside else Region(Block()).block
        super().__init__(self.top)
        self.module = module
        self.declared: set[str] = beside.declared if beside else set(functions_of(module))
        self._illegal_prefixes = tuple(f"{name}." for name in self.illegal_dialects)
        self._values: dict[SSAValue, Converted] = {}
        self._blocks: dict[Block, Block] = {}
        self._constants: dict[Hashable, SSAValue] = {}
        self._constant_home: Block | None = None

    def convert_type(self, type: Attribute) -> Sequence[Attribute]:
        return (type,)

    def is_legal(self, op: Operation) -> bool:
        prefixes = self._illegal_prefixes
        for result in op.results:
            if result.type.name.startswith(prefixes):
                return False
        return not op.name.startswith(prefixes)

    def run(self) -> None:
        for op in self.module.ops:
            self.convert(op)
        self.finish()

    def finish(self) -> None:
        """Put what has been built in the place of the module's ops."""
        self.module.body.detach_block(self.module.body.block)
        if self.top.parent is not None:
            self.top.parent.detach_block(self.top)
        self.module.body.add_block(self.top)
        for op in ops_within(self.module):
            if not self.is_legal(op):
                raise error_at(op, f"cannot lower `{op.name}`")

    def error(self, message: str) -> SourceError:
        """An error at the op that is being converted."""
        return SourceError(message, place_at(self.location))

    def convert(self, op: Operation) -> None:
        self.location = op.location
        results = self.apply_rule(op, [*map(self._values.__getitem__, operands_of(op))])
        if op.results:
            self._bind(op.results, (results,) if isinstance(results, SSAValue) else results or ())

    def apply_rule(self, op: Operation, operands: Sequence[Converted]) -> Any:
        return getattr(self, self._rules.get(op.name, "copy"))(op, *operands)

    def convert_types(self, types: Iterable[Attribute]) -> list[Attribute]:
        return [new for old in types for new in self.convert_type(old)]

    def converted(self, values: Iterable[SSAValue]) -> list[SSAValue]:
        return flatten(self._values[value] for value in values)

    def target(self, old: Block) -> Block:
        return self._blocks[old]

    def copy(self, op: Operation, *operands: Converted) -> Sequence[SSAValue]:
        regions = [Region() for _ in op.regions]
        types = self.convert_types(op.result_types)
        targets = [self._blocks[it] for it in successors_of(op)]
        new = self.add(
            type(op), flatten(operands), types, op.properties, op.attributes, targets, regions
        )
        for old_region, new_region in zip(op.regions, regions, strict=True):
            self.convert_region(old_region, new_region, has_trait(type(op), IsolatedFromAbove))
        return new.results

    def convert_region(
        self, old: Region, new: Region, isolated: bool, leading: Sequence[Attribute] = ()
    ) -> None:
        """Fill an empty region. Its entry block gets the `leading` arguments before its own."""
        order = reverse_postorder(old)
        for block in order:
            extra = leading if block is order[0] else ()
            copy = Block(arg_types=[*extra, *self.convert_types(block.arg_types)])
            new.add_block(copy)
            self._blocks[block] = copy
            self._bind(block.args, copy.args[len(extra) :])
        with self.inside(new.first_block or self.block, isolated):
            for block in order:
                self.block = self._blocks[block]
                for op in block.ops:
                    self.convert(op)

    @contextmanager
    def inside(self, entry: Block, isolated: bool = True) -> Iterator[None]:
        """Build in another region for a while. An isolated one has constants of its own."""
        outside = self.block, self._constants, self._constant_home
        self.block = entry
        if isolated:
            self._constants, self._constant_home = {}, entry
        yield
        self.block, self._constants, self._constant_home = outside

    def convert_in_place_of(self, block: Block, arguments: Sequence[SSAValue]) -> list[SSAValue]:
        """Convert a block's ops here, all but its terminator, whose operands this gives."""
        location = self.location
        self._bind(block.args, arguments)
        *body, terminator = block.ops
        for op in body:
            self.convert(op)
        self.location = location
        return self.converted(terminator.operands)

    def convert_blocks_in_place_of(self, region: Region, after: Block) -> None:
        """Go on in a region's blocks. Each that would give results to its op goes to `after`."""
        order = reverse_postorder(region)
        if not order or order[0].args:
            raise self.error("this op needs a region without arguments")
        for block in reversed(order):
            self._blocks[block] = self.new_block(*self.convert_types(block.arg_types))
            self._bind(block.args, self._blocks[block].args)
        self.branch(self._blocks[order[0]])
        for block in order:
            self.block, last = self._blocks[block], block.last_op
            if last and last.name.startswith(("scf.yield", "memref.")):
                self.branch(after, self.convert_in_place_of(block, self.block.args))
            else:
                for op in block.ops:
                    self.convert(op)

    def _bind(self, old: Sequence[SSAValue], new: Sequence[SSAValue]) -> None:
        start = 0
        for value in old:
            count = len(self.convert_type(value.type)) if len(old) > 1 else len(new)
            self._values[value] = new[start] if count == 1 else tuple(new[start : start + count])
            if count and value.name_hint and not new[start + count - 1].name_hint:
                new[start + count - 1].name_hint = value.name_hint
            start += count

    def constant(self, value: float, type: Attribute = i64) -> SSAValue:
        """One op for each number in a function, at its start."""
        # As bits, to tell zeros and NaNs apart. Hashing the type would be the slowest step.
        bits = struct.pack("d", value) if isinstance(value, float) else value
        return self.once(
            (bits, type.name, integer_width(type)),
            lambda: self.value(self.constant_op, (), type, {"value": number_attr(value, type)}),
        )

    def once(self, key: Hashable, make: Callable[[], SSAValue]) -> SSAValue:
        """What `make` builds of nothing but the function's parameters, at the function's start."""
        if key not in self._constants:
            here, home = (self.block, self.before), self._constant_home or self.block
            self.block, self.before = home, home.first_op
            self._constants[key] = make()
            self.block, self.before = here
        return self._constants[key]

    def call_library(
        self, function: Callable[..., Any], arguments: Iterable[Converted], *types: Attribute
    ) -> Sequence[SSAValue]:
        """Call a function of the run-time library, whose results have these types."""
        values = flatten(arguments)
        name = self.declare_library(function, [value.type for value in values], types)
        return self.call(name, values, types)

    def declare_library(
        self,
        function: Callable[..., Any],
        inputs: Sequence[Attribute],
        outputs: Sequence[Attribute],
    ) -> str:
        name = symbol(function)
        if name not in self.declared:
            self.declared.add(name)
            self.top.add_op(library_declaration(function, inputs, outputs, self.location))
        return name

    @contextmanager
    def building(
        self, name: str, inputs: Sequence[Attribute], outputs: Sequence[Attribute]
    ) -> Iterator[Sequence[SSAValue]]:
        """Build the body of a new function, given its parameters."""
        function = new_function(name, inputs, outputs, self.location)
        self.top.add_op(function)
        with self.inside(entry_block(function)):
            yield self.block.args

    @rule(func.FuncOp)
    def _function(self, op: func.FuncOp) -> None:
        self.function(op)

    def function(self, op: func.FuncOp) -> func.FuncOp:
        type = FunctionType.from_lists(
            self.convert_types(op.function_type.inputs),
            self.convert_types(op.function_type.outputs),
        )
        properties = {**op.properties, "function_type": type}
        new = self.add(func.FuncOp, (), (), properties, op.attributes, regions=[Region()])
        self.convert_region(op.body, new.body, isolated=True)
        return new

    @rule(cf.ConditionalBranchOp)
    def conditional_branch(self, op: cf.ConditionalBranchOp, *operands: Converted) -> None:
        if_true, if_false = (self._blocks[it] for it in op.successors)
        condition, *passed = flatten(operands)
        count = len(if_true.args)
        sides = if_true, if_false, passed[:count], passed[count:]
        self.branch_if(condition, *sides, attributes=op.attributes)
