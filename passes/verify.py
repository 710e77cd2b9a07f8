"""The verifier: xDSL's, and what that leaves out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from xdsl.context import Context
from xdsl.dialects import arith, cf
from xdsl.dialects.builtin import ModuleOp, i1, i32, i64
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.passes import ModulePass
from xdsl.traits import IsolatedFromAbove, IsTerminator, NoTerminator
from xdsl.utils.exceptions import VerifyException

from ..dialects import check
from ..dialects.attributes import callee_name, error_at
from ..dialects.builder import FLOAT_PREDICATES, INTEGER_PREDICATES
from ..dialects.functions import functions_of
from ..dialects.host import ExportOp
from ..dialects.traits import has_trait
from .analysis.cfg import Dominators


@dataclass(frozen=True)
class VerifyPass(ModulePass):
    """Check each op, and also dominance, branch arguments, calls and exports."""

    name = "core-verify"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        verify(op)


def verify(module: ModuleOp) -> None:
    """Raise a located `SourceError` for the first fault."""
    _verify_op(module)
    _verify_region(module.body, set())
    functions = functions_of(module)
    for op in module.walk():
        if isinstance(op, CallOp | check.TryCallOp | ExportOp):
            callee = functions.get(callee_name(op) or "")
            if callee is None:
                raise error_at(op, f"there is no function @{callee_name(op)}")
            _verify_use_of_function(op, callee)
    _verify_exports([op for op in module.ops if isinstance(op, ExportOp)])


def _verify_op(op: Operation) -> None:
    # `Operation.verify` takes time in the square of the number of blocks, and gives no place.
    try:
        op.verify_()
    except VerifyException as error:
        raise error_at(op, f"`{op.name}`: {' '.join(str(error).split())}") from None
    if isinstance(op, arith.CmpiOp | arith.CmpfOp):
        names = INTEGER_PREDICATES if isinstance(op, arith.CmpiOp) else FLOAT_PREDICATES
        _expect(op, "the right operand", op.operand_types[1:], op.operand_types[:1])
        if not 0 <= op.predicate.value.data < len(names):
            raise error_at(op, f"`{op.name}` has no predicate {op.predicate.value.data}")
    elif op.name == "llvm.return":
        function: Any = op.parent_op()
        if function.name == "llvm.func":
            output = function.function_type.output
            expected = [] if output.name == "llvm.void" else [output]
            _expect(op, "the result", op.operand_types, expected)


def _expect(
    op: Operation, what: str, got: Sequence[Attribute], wanted: Sequence[Attribute]
) -> None:
    if tuple(got) != tuple(wanted):
        have, want = (", ".join(map(str, types)) for types in (got, wanted))
        raise error_at(op, f"`{op.name}`: {what} must be ({want}), not ({have})")


def _verify_region(region: Region, visible: set[SSAValue]) -> None:
    for block in region.blocks:
        _verify_ending(block, region)
    dominators = Dominators(region)
    defined: list[list[SSAValue]] = []
    for block, entering in dominators.tour:
        if entering:
            defined.append(_verify_block(block, visible))
        else:
            visible.difference_update(defined.pop())
    unreachable = [block for block in region.blocks if block not in dominators.rank]
    if unreachable:
        # Every block dominates one that cannot be reached.
        everything = visible | {value for it in region.blocks for value in _defined_in(it)}
        for block in unreachable:
            everything.difference_update(_defined_in(block))
            _verify_block(block, everything)


def _defined_in(block: Block) -> list[SSAValue]:
    return [*block.args, *(result for op in block.ops for result in op.results)]


def _verify_block(block: Block, visible: set[SSAValue]) -> list[SSAValue]:
    visible.update(block.args)
    for op in block.ops:
        for index, operand in enumerate(op.operands):
            if operand not in visible:
                name = f"%{operand.name_hint}" if operand.name_hint else f"operand {index}"
                raise error_at(op, f"`{op.name}`: {name} is not defined on every path to here")
        isolated = has_trait(type(op), IsolatedFromAbove)
        for region in op.regions:
            _verify_region(region, set() if isolated else visible)
        _verify_op(op)
        for target, passed in _branch_arguments(op):
            _expect(op, "the branch's arguments", [it.type for it in passed], target.arg_types)
        visible.update(op.results)
    return _defined_in(block)


def _verify_ending(block: Block, region: Region) -> None:
    holder, last = region.parent, block.last_op
    assert holder is not None
    is_exempt = region.first_block is region.last_block and holder.has_trait(NoTerminator)
    if not is_exempt and (last is None or not last.has_trait(IsTerminator)):
        raise error_at(last or holder, "a block must end with a terminator")
    for op in block.ops:
        if op is not last and (op.successors or has_trait(type(op), IsTerminator)):
            raise error_at(op, f"`{op.name}` must be the last op of its block")
        for target in op.successors:
            if target.parent is not region or target is region.first_block:
                raise error_at(
                    op, "a branch must stay in its region, and not go to the entry block"
                )


def _branch_arguments(op: Any) -> list[tuple[Block, Sequence[SSAValue]]]:
    if op.name in ("cf.br", "llvm.br"):
        return [(op.successor, op.arguments)]
    if op.name in ("cf.cond_br", "llvm.cond_br"):
        return [(op.then_block, op.then_arguments), (op.else_block, op.else_arguments)]
    if isinstance(op, cf.SwitchOp):
        cases = zip(op.case_blocks, op.case_operand, strict=False)
        return [(op.default_block, op.default_operands), *cases]
    return []


def _verify_use_of_function(op: Operation, callee: FuncOp) -> None:
    inputs, outputs = callee.function_type.inputs.data, callee.function_type.outputs.data
    if not isinstance(op, CallOp) and callee.is_declaration:
        raise error_at(op, f"`{op.name}` needs a function with a body")
    if not isinstance(op, ExportOp):
        _expect(op, "the arguments", op.operand_types, inputs)
        flag = [i1] if isinstance(op, check.TryCallOp) else []
        _expect(op, "the results", op.result_types, [*flag, *outputs])
    elif len(op.parameters) != len(inputs):
        raise error_at(op, "`host.export` must name each of the function's parameters")
    elif op.tagged:
        _expect(op, "the function's results", outputs, [i64, i64])
    elif op.main and (inputs or outputs not in ((), (i32,), (i64,))):
        raise error_at(op, "an entry point takes nothing, and gives nothing, an i32 or an i64")


def _verify_exports(exports: list[ExportOp]) -> None:
    seen: set[str] = set()
    for export in exports:
        if export.entry_symbol() in seen:
            raise error_at(export, "`host.export` repeats an earlier export")
        seen.add(export.entry_symbol())
