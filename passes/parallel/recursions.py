"""Lets a recursion that only sums its own results make its calls in any order, many at once.

Its result is then the sum of what each call adds itself. If no part is negative and the sum fits,
no partial sum can have overflowed. On any failure the recursion runs as it was written.
"""

from xdsl.dialects import arith, func
from xdsl.dialects.builtin import (
    DenseArrayBase,
    FunctionType,
    ModuleOp,
    StringAttr,
    UnitAttr,
    f64,
    i32,
    i64,
)
from xdsl.ir import Block, Operation, SSAValue

from ...dialects import check, par
from ...dialects.attributes import symbol_reference
from ...dialects.builder import INTEGER_PREDICATES, Builder, predicate_of
from ...dialects.functions import HINTS, entry_block, functions_of, hints_attr, new_function
from ...dialects.traits import is_pure
from ..analysis.calls import CallGraph
from ..analysis.cfg import (
    Dominators,
    Loop,
    edges,
    find_loops,
    is_plain_branch,
    ops_within,
    receiver_of,
)
from ..editing import constant_of, erase, replace
from ..guard_recursion import unused_name
from .counters import counters_of, limit_of
from .lanes import runs_in_lanes
from .plans import Planner
from .terms import make_harmless

_MAX_SIZE = 200


def drain_calls(module: ModuleOp, graph: CallGraph, name: str, by_table: bool) -> None:
    """For a function that is alone in its recursion. It stays as it is unless it suits lanes."""
    function, planner = graph.functions[name], Planner(graph, lanes=True, eager=False)
    calls = [call for call, callee in graph.references[name] if callee == name]
    outside = graph.calls_from_outside(name)
    changing = [it for it in function.args if any(op.operands[it.index] is not it for op in calls)]
    rest = [op for op in graph.ops[name] if op not in calls and op.name != "func.return"]
    if (
        not outside
        or len(rest) > _MAX_SIZE
        or function.function_type.outputs.data != (i64,)
        or not 0 < len(changing) <= par.MOST_DEFERRED
        or any(it.type not in (i64, f64) for it in changing)
        or not all(isinstance(op, func.CallOp) for op in calls)
        or not _is_backtracking(function, calls)
        or any(isinstance(op, func.CallOp) for op in rest)
        or not all(is_plain_branch(op) or planner.can_run_ahead(op) for op in rest)
    ):
        return
    positions = [it.index for it in changing]
    term = function.clone()
    if not _defer_calls(term, positions):
        return
    if runs_in_lanes(term.body, [term.args[1 + it] for it in positions]):
        term.sym_name = StringAttr(unused_name(f"{name}.term", functions_of(module)))
        module.body.block.insert_op_after(term, function)
        entry = _entry(module, function, term, positions, by_table)
        for call in outside:
            call.callee = symbol_reference(entry)


def _is_backtracking(function: func.FuncOp, calls: list[Operation]) -> bool:
    """Whether it calls from a loop, more often in one call than in another. Lanes gain only by the
    branches that a processor cannot foresee."""
    tree = Dominators(function.body)

    def is_uneven(loop: Loop, home: Block) -> bool:
        limit = limit_of(loop, counters_of(loop), tree)
        is_certain = all(tree.dominates(home, it) for it in loop.latches)
        return not (is_certain and limit and limit.constant(loop))

    homes = [op.parent for op in calls if op.parent]
    return any(
        it in loop.blocks and is_uneven(loop, it) for loop in find_loops(tree) for it in homes
    )


def _defer_calls(term: func.FuncOp, changing: list[int]) -> bool:
    """Make a copy of the function give only what it adds itself, if that is all it does."""
    term.attributes, term.sym_visibility = {}, StringAttr("private")
    make_harmless(term, {})
    calls = [op for op in ops_within(term) if isinstance(op, func.CallOp)]
    sums = _sums_of(calls)
    for op in [it for it in ops_within(term) if _only_expects_natural(it, sums)]:
        erase(op)
    if not _adds_each_once(entry_block(term), sums):
        return False
    for op in ops_within(term):
        if isinstance(op, func.ReturnOp) or not sums.isdisjoint(op.results):
            for it in () if isinstance(op, func.CallOp) else op.operands:
                _require_natural(op, it)
    for call in calls:
        ir = Builder.ahead_of(call)
        ir.add(par.DeferOp, [call.operands[it] for it in changing])
        replace(call, [ir.constant(0)])
    entry_block(term).insert_arg(i64, 0)
    term.function_type = FunctionType.from_lists(entry_block(term).arg_types, [i64])
    return True


def _sums_of(calls: list[func.CallOp]) -> set[SSAValue]:
    """The calls' results, and all that they are added to or passed on as."""
    found: list[SSAValue] = [op.results[0] for op in calls]
    for value in found:
        for use in value.uses:
            is_sum = check.plain_name(use.operation) == "arith.addi"
            made = use.operation.results[0] if is_sum else receiver_of(use)
            found += [made] if made and made not in found else []
    return set(found)


def _only_expects_natural(op: Operation, sums: set[SSAValue]) -> bool:
    """Whether it checks that a sum is not negative, as none is unless the term fails."""
    test = op.operands[0].owner if isinstance(op, check.RequireOp) else None
    if not isinstance(test, arith.CmpiOp) or test.lhs not in sums or constant_of(test.rhs) != 0:
        return False
    return predicate_of(test, INTEGER_PREDICATES) == "sge"


def _adds_each_once(entry: Block, sums: set[SSAValue]) -> bool:
    """Whether, on every way to a return, each call's result goes into the result exactly once."""
    arriving, pending = {entry: frozenset[SSAValue]()}, [entry]
    for block in pending:
        held = set(arriving[block])
        for op in block.ops:
            taken = [it for it in op.operands if it in sums]
            if op.successors:
                ways = edges(op)
                if len(ways) > 1 and op.operands[0] in sums:
                    return False
                for target, passed in ways:
                    left = _without(held, [it for it in passed if it in sums])
                    if left is None or not left.isdisjoint(target.args):
                        return False
                    pending += [target] * (target not in arriving)
                    left = frozenset(left | sums.intersection(target.args))
                    if arriving.setdefault(target, left) != left:
                        return False
            elif isinstance(op, func.ReturnOp):
                if held != set(taken):
                    return False
            elif not taken:
                held |= sums.intersection(op.results)
            elif check.plain_name(op) == "arith.addi" and not any(it.uses for it in op.results[1:]):
                if (left := _without(held, taken)) is None:
                    return False
                held = left | {op.results[0]}
            elif not is_pure(op) or any(it.uses for it in op.results):
                return False
    return True


def _without(held: set[SSAValue], taken: list[SSAValue]) -> set[SSAValue] | None:
    is_held = len(set(taken)) == len(taken) and held.issuperset(taken)
    return held.difference(taken) if is_held else None


def _require_natural(user: Operation, value: SSAValue) -> None:
    """A sum of two such numbers that has wrapped is negative too."""
    ir = Builder.ahead_of(user)
    ir.require("natural", ir.compare("sge", value, ir.constant(0)), check.DEOPT)


def _entry(
    module: ModuleOp, function: func.FuncOp, term: func.FuncOp, changing: list[int], by_table: bool
) -> str:
    name, type = function.sym_name.data, function.function_type
    entry_name = unused_name(f"{name}.drained", functions_of(module))
    entry = new_function(entry_name, type.inputs.data, [i64], function.location)
    # Its room would be taken again by each call of a recursion around it.
    entry.attributes[HINTS] = hints_attr(["noinline"])
    module.body.block.insert_op_after(entry, function)
    ir = Builder(entry_block(entry), function.location)
    properties = {
        "callee": symbol_reference(term.sym_name.data),
        "changing": DenseArrayBase.from_list(i32, changing),
        **({"by_table": UnitAttr()} if by_table else {}),
    }
    total, done, plain = (
        ir.value(par.DrainOp, entry.args, i64, properties),
        ir.new_block(),
        ir.new_block(),
    )
    ir.branch_if(ir.compare("slt", total, ir.constant(0)), plain, done)
    Builder(done, ir.location).add(func.ReturnOp, [total])
    ir.block = plain
    ir.add(func.ReturnOp, ir.call(name, entry.args, [i64]))
    return entry_name
