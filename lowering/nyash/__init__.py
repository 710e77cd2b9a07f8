"""From the specialised `box` dialect to the core."""

import re
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, ModuleOp, StringAttr, UnitAttr
from xdsl.ir import Operation, Region, SSAValue
from xdsl.passes import ModulePass

from ...dialects import check, heap
from ...dialects import nyash as box
from ...dialects.attributes import error_at, text_attr, user_name
from ...dialects.functions import AT_CALLER, SOURCE_NAME
from ...dialects.host import PRINTER, WRAPPER
from ...dialects.nyash.boxes import LIBRARY, TRUSTED
from ...dialects.nyash.layouts import LAYOUTS
from ...dialects.nyash.types import ANY, NOTHING, kinds_of
from ...passes.analysis.cfg import has_cycle, ops_within
from ...runtime.nyash.text import write_nyash_value
from ...runtime.subset import symbol
from ..conversion import Converted, flatten, rule
from .exports import Exports
from .holding import Parts
from .strings import trap

_TOO_DEEP = trap("Stack overflow")
_NEVER = trap("a place that cannot be reached has been reached")


def _source_name(symbol: str) -> str:
    """A method's symbol has its box and its name, and then the suffixes that any may have."""
    first, second, *_ = *symbol.removeprefix(LIBRARY).split("."), ""
    is_method = second and not second[0].isdigit() and second != "call$"
    if first in ("top$", "main$"):
        return "<top level>"
    if re.fullmatch(r"fn\$\d+", first):
        return "fn"
    # Only what the compiler has named, such as `new$`, has a `$` that ends no escape.
    parts = map(user_name, (first, second) if is_method else (first,))
    return ".".join(parts).removesuffix("$")


def _require_kinds(module: ModuleOp) -> None:
    for op in ops_within(module):
        is_name = isinstance(op, box.ConstOp) and op.value is None
        if op.name.startswith("box.") and not is_name and ANY in op.result_types:
            raise error_at(op, "cannot lower a `!box.any`; `box-specialise` gives it kinds")


@dataclass(frozen=True)
class ConvertBoxToCorePass(ModulePass):
    """Lower specialised boxes: values to their unboxed parts, and fields to fixed offsets."""

    name = "convert-box-to-core"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        _require_kinds(op)
        _Lowering(op).run()
        if op.attributes.pop(LAYOUTS, None) is not None:
            op.attributes[heap.OUT_OF_MEMORY] = trap("Out of memory")
            op.attributes[PRINTER] = StringAttr(symbol(write_nyash_value))


class _Lowering(Exports):
    def __init__(self, module: ModuleOp) -> None:
        super().__init__(module)
        self._looping = set(filter(has_cycle, [self.functions[it].body for it in self.boxed]))

    def convert(self, op: Operation) -> None:
        """Where there are loops, each box is vouched for, so that loads can leave them."""
        block = op.parent
        if block is None or block.parent not in self._looping:
            return super().convert(op)
        self.location = op.location
        if op.prev_op is None:
            if block.prev_block is None and len(self.block.args) > len(self.converted(block.args)):
                self.vouch_for(None)
            for argument in block.args:
                self.vouch_for(self.held(argument))
        super().convert(op)
        if op.results and op.results[0].first_use and not isinstance(op, box.ConstOp):
            self.vouch_for(self.held(op.results[0]))

    def function(self, op: func.FuncOp) -> func.FuncOp:
        name = op.sym_name.data
        if name not in self.boxed:
            return super().function(op)
        leading = [heap.OBJECT] * (name in self.given_statics)
        inputs, outputs = map(
            self.convert_types, (op.function_type.inputs, op.function_type.outputs)
        )
        type = FunctionType.from_lists([*leading, *inputs], outputs)
        attributes = {check.DEPTH_FAILURE: _TOO_DEEP, **op.attributes}
        self.is_trusted = attributes.pop(TRUSTED, None) is not None
        if self.is_trusted and AT_CALLER not in attributes:
            attributes[WRAPPER] = UnitAttr()
        if (shown := _source_name(name)) != user_name(name):
            attributes[SOURCE_NAME] = text_attr(shown)
        properties = {**op.properties, "function_type": type}
        new = self.add(func.FuncOp, (), (), properties, attributes, regions=[Region()])
        self.convert_region(op.body, new.body, isolated=True, leading=leading)
        return new

    @rule(box.CallOp)
    def direct_call(self, op: box.CallOp, _: object, *arguments: Converted) -> Parts:
        name = op.target("callee")
        if name is None:
            raise self.error("cannot lower a call of a method; `box-specialise` makes it direct")
        statics = [self.statics] if name in self.given_statics else []
        is_library = TRUSTED in self.functions[name].attributes
        uncounted = {check.UNCOUNTED: UnitAttr()} if is_library else {}
        types = self.convert_type(op.result.type)
        return self.call(name, [*statics, *flatten(arguments)], types, uncounted)

    @rule(box.LoadOp)
    def load_field(self, op: box.LoadOp, *_: object) -> Parts:
        return self.load(self.held(op.holder), op.field.data).parts

    @rule(box.StoreOp)
    def store_field(self, op: box.StoreOp, *_: object) -> None:
        self.store(self.held(op.operands[0]), op.field.data, self.held(op.value))

    @rule(box.JumpOp)
    def jump(self, op: box.JumpOp, *arguments: Converted) -> None:
        self.branch(self.target(op.target), flatten(arguments))

    @rule(box.BranchOp)
    def fork(self, op: box.BranchOp, condition: SSAValue, *_: object) -> None:
        passed = map(self.converted, (op.yes_arguments, op.no_arguments))
        self.branch_if(condition, self.target(op.yes), self.target(op.no), *passed)

    @rule(box.ReturnOp)
    def leave(self, op: box.ReturnOp, value: Converted) -> None:
        if kinds_of(op.value.type) != NOTHING:
            self.add(func.ReturnOp, flatten([value]))
        else:
            self.add(check.FailOp, (), (), {"failure": _NEVER}, {check.GUARD: UnitAttr()})
