"""The verifier: xDSL's, and what that leaves out."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from xdsl.context import Context
from xdsl.dialects import arith, cf
from xdsl.dialects.builtin import ModuleOp, StringAttr, i1, i32, i64
from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import IRDLOperation, OpDef, OptionalDef, traits_def
from xdsl.passes import ModulePass
from xdsl.traits import IsolatedFromAbove, IsTerminator, NoTerminator, SymbolUserOpInterface
from xdsl.utils.exceptions import VerifyException

from ..dialects import check
from ..dialects.attributes import callee_name, error_at, text_of
from ..dialects.builder import FLOAT_PREDICATES, INTEGER_PREDICATES
from ..dialects.functions import is_private
from ..dialects.host import PRINTER, ExportOp
from ..dialects.shapes import helpers_in, is_buffer, shape_of
from ..dialects.traits import has_trait, integer_width
from ..support.diagnostics import Errors
from ..support.shapes import slots_of
from .analysis.cfg import Dominators, ops_within

_CAST_WIDTHS = {
    "arith.bitcast": operator.eq,
    "arith.extf": operator.lt,
    "arith.truncf": operator.gt,
}
_CALLEE_KINDS = {
    **dict.fromkeys(("func.call", "check.try_call", "host.export", "raw.function"), "func.func"),
    **dict.fromkeys(("check.require", "heap.write", "par.launch", "par.ahead"), "func.func"),
    **dict.fromkeys(
        ("par.map", "par.reduction", "par.skip", "par.sweep", "par.drain"), "func.func"
    ),
    "llvm.call": "llvm.func",
}


@dataclass(frozen=True)
class VerifyPass(ModulePass):
    """Check each op, and also dominance, branch arguments, calls and exports."""

    name = "core-verify"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        verify(op)


def verify(module: ModuleOp) -> None:
    """Raise a located `SourceError`, with the first fault of each function."""
    _verify_region(module.body, set())
    _verify_op(module)


@cache
def _without_slow_traits(kind: type[IRDLOperation]) -> OpDef:
    """These search the module at each call, or climb the regions at each operand. We check both."""
    definition, slow = kind.get_irdl_definition(), (SymbolUserOpInterface, IsolatedFromAbove)
    kept = [trait for trait in definition.traits if not isinstance(trait, slow)]
    return replace(definition, traits=traits_def(*kept))


def _verify_op(op: Operation) -> None:
    if isinstance(op, ModuleOp) and [len(it.blocks) for it in op.regions] == [1]:
        _verify_symbols(op)
    # `Operation.verify` takes time in the square of the number of blocks, and gives no place.
    try:
        if isinstance(op, IRDLOperation) and op.name in ("func.func", "func.call", "llvm.call"):
            _without_slow_traits(type(op)).verify(op)
        else:
            op.verify_()
    except Exception as error:
        # A few of xDSL's own verifiers raise a bare `Exception`.
        if not isinstance(error, VerifyException) and type(error) is not Exception:
            raise
        raise error_at(op, f"`{op.name}`: {' '.join(str(error).split())}") from None
    if isinstance(op, FuncOp):
        if not isinstance(op.parent_op(), ModuleOp):
            raise error_at(op, "a function must stand at the top of a module")
        if (entry := op.body.first_block) is not None:
            _expect(op, "the entry's arguments", entry.arg_types, op.function_type.inputs.data)
    elif op.name in _CAST_WIDTHS:
        _verify_cast(op)
    elif op.name.startswith("scf."):
        _verify_structure(op)
    elif isinstance(op, arith.CmpiOp | arith.CmpfOp):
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


def _verify_cast(op: Operation) -> None:
    (source,), (target,) = op.operand_types, op.result_types
    old, new = (integer_width(it) or getattr(it, "bitwidth", 0) for it in (source, target))
    if old and new and not _CAST_WIDTHS[op.name](old, new):
        raise error_at(op, f"`{op.name}` cannot make {target} of {source}")


def _verify_structure(op: Operation) -> None:
    """What flows into and out of the regions of `scf` ops."""
    results = op.result_types
    if op.name in ("scf.if", "scf.index_switch"):
        flows = [((), results)] * len(op.regions)
    elif op.name == "scf.while":
        flows = [(op.operand_types, (i1, *results)), (results, op.operand_types)]
    elif op.name == "scf.execute_region":
        for block in op.regions[0].blocks:
            if block.last_op and block.last_op.name == "scf.yield":
                _expect(block.last_op, "the operands", block.last_op.operand_types, results)
        return
    elif op.name == "scf.for":
        flows = [((op.operand_types[0], *results), results)]
    elif op.name == "scf.reduce":
        flows = [((it, it), (it,)) for it in op.operand_types]
        _expect(op, "the operands", op.operand_types, (op.parent_op() or op).result_types)
        if len(flows) != len(op.regions):
            raise error_at(op, "`scf.reduce` needs a region for each operand")
    else:
        return
    for region, (entering, leaving) in zip(op.regions, flows, strict=True):
        block = region.first_block
        if block is None or block.last_op is None:
            _expect(op, "what an empty region gives", (), leaving)
        else:
            _expect(op, "the region's arguments", block.arg_types, entering)
            _expect(block.last_op, "the operands", block.last_op.operand_types, leaving)


def _expect(
    op: Operation, what: str, got: Sequence[Attribute | str], wanted: Sequence[Attribute | str]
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
    if isinstance(block.parent_op(), ModuleOp):
        with Errors() as errors:
            for op in block.ops:
                with errors.caught():
                    _verify_nested(op, visible)
                visible.update(op.results)
    else:
        for op in block.ops:
            _verify_nested(op, visible)
            visible.update(op.results)
    return _defined_in(block)


def _verify_nested(op: Operation, visible: set[SSAValue]) -> None:
    for index, operand in enumerate(op.operands):
        if operand not in visible:
            name = f"%{operand.name_hint}" if operand.name_hint else f"operand {index}"
            raise error_at(op, f"`{op.name}`: {name} is not defined on every path to here")
    if op.regions:
        _verify_properties(op)
        isolated = has_trait(type(op), IsolatedFromAbove)
        for region in op.regions:
            _verify_region(region, set() if isolated else visible)
    _verify_op(op)
    for target, passed in _branch_arguments(op):
        _expect(op, "the branch's arguments", [it.type for it in passed], target.arg_types)


def _verify_properties(op: Operation) -> None:
    """Ahead of its regions, since the ops in those read them."""
    declared = op.get_irdl_definition().properties if isinstance(op, IRDLOperation) else {}
    for name, definition in declared.items():
        if name not in op.properties:
            if not isinstance(definition, OptionalDef):
                raise error_at(op, f"`{op.name}` needs the property `{name}`")
        elif not definition.constr.verifies(op.properties[name]):
            raise error_at(op, f"`{op.name}`: `{name}` cannot be {op.properties[name]}")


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


def _verify_symbols(module: ModuleOp) -> None:
    symbols: dict[str, Operation] = {}
    for op in module.ops:
        name = op.get_attr_or_prop("sym_name")
        if isinstance(name, StringAttr) and symbols.setdefault(name.data, op) is not op:
            raise error_at(op, f"@{name.data} is defined twice")
    inside = ops_within(module)
    nested = {it for op in inside if isinstance(op, ModuleOp) for it in ops_within(op)}
    with Errors() as errors:
        for op in inside:
            if op.name in _CALLEE_KINDS and op not in nested:
                with errors.caught():
                    _verify_callee(op, symbols)
    if not isinstance(module.attributes.get(PRINTER, StringAttr("")), StringAttr):
        raise error_at(module, f"`{PRINTER}` must be a string")
    _verify_exports([op for op in module.ops if isinstance(op, ExportOp)], symbols)


def _verify_callee(op: Operation, symbols: dict[str, Operation]) -> None:
    if (name := callee_name(op)) is None:
        return
    callee = symbols.get(name)
    if callee is None or callee.name != _CALLEE_KINDS[op.name]:
        raise error_at(op, f"there is no function @{name}")
    if isinstance(callee, FuncOp) and op.name != "raw.function":
        _verify_use_of_function(op, callee)


def _verify_use_of_function(op: Operation, callee: FuncOp) -> None:
    inputs, outputs = callee.function_type.inputs.data, callee.function_type.outputs.data
    if op.name == "heap.write":
        if not callee.is_declaration:
            raise error_at(op, "`heap.write` needs a function of the run-time library")
        _expect(op, "the function's first parameter", inputs[:1], op.operand_types[:1])
        _expect(op, "the arguments", op.operand_types[3:], inputs[1:])
        _expect(op, "the function's results", outputs, [i64])
    elif not isinstance(op, CallOp) and callee.is_declaration:
        raise error_at(op, f"`{op.name}` needs a function with a body")
    elif isinstance(op, check.RequireOp):
        _expect(op, "the values", op.operand_types[1:], inputs)
        if list(map(str, outputs)) != ["!heap.array", "i64"]:
            raise error_at(op, "the function must give a `!heap.array` of bytes and its length")
    elif signature := getattr(op, "signature", None):
        taken, given = signature()
        _expect(op, "the function's parameters", inputs, taken)
        _expect(op, "the function's results", outputs, outputs if given is None else given)
    elif not isinstance(op, ExportOp):
        _expect(op, "the arguments", op.operand_types, inputs)
        flag = [i1] if isinstance(op, check.TryCallOp) else []
        _expect(op, "the results", op.result_types, [*flag, *outputs])
    elif len(op.parameters) != len(inputs):
        raise error_at(op, "`host.export` must name each of the function's parameters")
    elif op.grouped_type is not None:
        taken, given = (
            slots_of(map(shape_of, it), op.definitions())
            for it in (op.grouped_type.inputs, op.grouped_type.outputs)
        )
        _expect(op, "the grouped parameters", taken, list(map(str, inputs)))
        _expect(op, "the grouped results", given, list(map(str, outputs)))
    elif op.tagged:
        _expect(op, "the function's results", outputs, [i64, i64])
    elif op.main and (inputs or outputs not in ((), (i32,), (i64,))):
        raise error_at(op, "an entry point takes nothing, and gives nothing, an i32 or an i64")
    for type in (*inputs, *outputs) if isinstance(op, ExportOp) else ():
        # A language's own type may yet be lowered to a scalar.
        is_passed = check.is_scalar(type) or is_buffer(type)
        if not is_passed and type.name.rpartition(".")[0] in ("", "raw", "llvm"):
            raise error_at(op, f"cannot export a function over {type}")


def _verify_helpers(exports: list[ExportOp], symbols: dict[str, Operation]) -> None:
    types = {
        export: [tuple(map(str, it)) for it in (type.inputs, type.outputs)]
        for export in exports
        if isinstance(callee := symbols[callee_name(export) or ""], FuncOp)
        for type in [callee.function_type]
    }
    helpers = {text_of(it.export_name): types[it] for it in types if it.helper}
    for export in types:
        needed = list(helpers_in(export.definitions()))
        if export.shown_by is not None:
            needed.append((export.shown_by.data, types[export][1], ("!heap.array", "i64")))
        for name, *wanted in needed:
            if helpers.get(name) != wanted:
                type = " -> ".join(f"({', '.join(it)})" for it in wanted)
                raise error_at(export, f"`host.export` needs a helper `{name}` of the type {type}")


def _verify_exports(exports: list[ExportOp], symbols: dict[str, Operation]) -> None:
    _verify_helpers(exports, symbols)
    seen: set[str] = set()
    linked = {
        name
        for name, op in symbols.items()
        if not isinstance(op, FuncOp) or op.is_declaration or not is_private(op)
    }
    for export in exports:
        if export.entry_symbol() in seen:
            raise error_at(export, "`host.export` repeats an earlier export")
        seen.add(export.entry_symbol())
        if export.c_name is not None:
            if export.c_name.data in linked:
                raise error_at(export, f"the C name `{export.c_name.data}` is taken")
            linked.add(export.c_name.data)
