"""Lets a GPU take the turns of a loop ahead of it, up to the first in which a check fails.

The loop as it was written then goes on from there, and fails by itself.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from xdsl.dialects import arith, func
from xdsl.dialects.builtin import UnitAttr, f64, i1, i64
from xdsl.ir import Block, BlockArgument, Operation, Region, SSAValue

from ...dialects import check, heap, par
from ...dialects.attributes import symbol_reference
from ...dialects.builder import Builder
from ...dialects.functions import entry_block, functions_of
from ...dialects.maps import add_map
from ...passes.analysis.calls import CallGraph
from ...passes.analysis.cfg import edges, is_plain_branch, ops_within, successors
from ...passes.editing import (
    constant_of,
    erase,
    remove_unreachable_blocks,
    replace,
    split_after,
)
from ...passes.loop_versions import add_preheader
from ...passes.parallel import RaiseLoopsPass
from ...passes.parallel.counters import home_of, turns_left
from ...passes.parallel.folds import raise_loop
from ...passes.parallel.plans import Plan, Planner
from ...passes.parallel.terms import make_harmless, predicted
from ...passes.scaffolding import Scaffold, Values, arithmetic, either, module_of, types_of
from ..maps import load
from .maps import OFFLOADED, size_in_bytes
from .outlining import is_worth_it, runs_on_device
from .sums import Sum, sum_of

_FIRST_BATCH = 1 << 18
_GROWTH = 8
_BATCH_BITS = 28
_TERMS_AT_ONCE = 1 << 20
_STEP_BITS = 60
"""Within one turn a checked sum may stray so far."""
_SUM_LIMIT = 3 << 61
"""That, and the sizes of a sum and of all its terms, leave room in an `i64`."""


@dataclass(frozen=True)
class OffloadLoopsPass(RaiseLoopsPass):
    """Make a `par.map` for the GPU of each loop's sums, or else of its terms.

    With `auto`, a loop stays whose result could change by a bit.
    """

    name = "offload-loops"

    lanes: bool = False
    auto: bool = False

    def raiser(self) -> Callable[..., bool]:
        return self._offload

    def _offload(
        self, function: func.FuncOp, plan: Plan, known: object, bodies: Mapping[str, Region]
    ) -> bool:
        if plan.generators or not _runs_to_its_end(plan):
            return False
        if (sums := _sums_of(plan, function)) and _Sums(function, plan, sums, self.auto).build(
            bodies
        ):
            return False
        earlier = set(ops_within(function))
        raise_loop(function, plan, known, bodies)  # pyright: ignore
        for op in ops_within(function):
            if isinstance(op, par.AheadOp) and op not in earlier:
                _take_terms(op, plan, self.auto)
        remove_unreachable_blocks(function.body)
        return False


def _runs_to_its_end(plan: Plan) -> bool:
    """A search would have the GPU started, and whole batches worked out, in vain."""
    members = set(plan.loop.blocks)
    exits = [to for it in members for to in successors(it) if to not in members]
    return sum(not isinstance(it.last_op, check.FailOp) for it in exits) == 1


def _sums_of(plan: Plan, function: func.FuncOp) -> list[Sum] | None:
    """If they are all that the loop does."""
    counters = {it.argument for it in plan.counters}
    sums = [sum_of(it, plan.loop) for it in plan.loop.header.args if it not in counters]
    if None in sums or f64 in types_of([*counters]):
        return None
    planner = Planner(CallGraph(module_of(function)), lanes=False, eager=False)
    ops = [op for block in plan.loop.blocks for op in block.ops if not is_plain_branch(op)]
    is_apart = all(planner.can_run_ahead(op) and not planner.reads_cells(op) for op in ops)
    return [it for it in sums if it] if is_apart else None


class _Batch:
    """The map of a harmless function of a turn's number, which may fail."""

    def __init__(self, term: func.FuncOp, arguments: Values, auto: bool) -> None:
        self._term, self._auto = term, auto
        self.arguments = arguments
        self._lists = _lists_in(term)
        graph, name = CallGraph(module_of(term)), term.sym_name.data
        self.is_possible = self._lists is not None and runs_on_device(name, graph, auto, True)

    def _sizes(self, ir: Builder) -> list[tuple[SSAValue, SSAValue]]:
        def outside(value: SSAValue) -> SSAValue:
            is_given = isinstance(value, BlockArgument)
            return (
                self.arguments[value.index - 1]
                if is_given
                else ir.constant(constant_of(value) or 0)
            )

        return [
            (outside(it.array), size_in_bytes(ir, outside(it.length), *it.items))
            for it in self._lists or ()
        ]

    def bytes_read(self, ir: Builder) -> SSAValue:
        total = ir.constant(0)
        for _, size in self._sizes(ir):
            total = ir.value(arith.AddiOp, (total, size))
        return total

    def at_least(self, ir: Builder, turns: int) -> SSAValue:
        """Each batch copies the lists again, so it is as long as they are."""
        words = arithmetic(ir, arith.ShRSIOp, self.bytes_read(ir), 3)
        return arithmetic(ir, arith.MaxSIOp, words, turns)

    def is_worth_it(self, ir: Builder, count: SSAValue, cost: int, stores: bool) -> SSAValue:
        made = self._term.function_type.outputs.data if stores else ()
        counted = arithmetic(ir, arith.MinSIOp, count, 1 << 48)
        moved = ir.value(arith.AddiOp, (self.bytes_read(ir), size_in_bytes(ir, counted, *made)))
        return is_worth_it(ir, counted, cost, moved, (), self._auto)

    def run(
        self,
        ir: Builder,
        count: SSAValue,
        ways: Sequence[tuple[type[Operation], int]] | None,
    ) -> Values:
        """Gives the term's results in arrays, or gathered in `ways`, and how many did not fail."""
        outputs = self._term.function_type.outputs.data
        item = Scaffold(
            self._term, f"{self._term.sym_name.data}.tried", self._term.function_type.inputs.data
        )
        callee = {"callee": symbol_reference(self._term.sym_name.data)}
        failed, *results = item.add(
            check.TryCallOp, item.parameters, (i1, *outputs), callee
        ).results
        item.finish([*results, item.select(failed, item.parameters[0], item.constant(2**63 - 1))])
        combiner = cache(self._combiner)
        reductions = [(combiner(kind), ir.constant(neutral)) for kind, neutral in ways or ()]
        reductions.append((combiner(arith.MinSIOp), count))
        sizes = self._sizes(ir)
        for pair in sizes:
            ir.add(par.LendOp, pair)
        made = outputs if ways is None else ()
        op = add_map(ir, item.name, count, (), made, reductions, self.arguments)
        op.attributes[OFFLOADED] = UnitAttr()
        for array, _ in sizes:
            ir.add(par.ForgetOp, [array])
        return op.results

    def _combiner(self, kind: type[Operation]) -> str:
        ir = Scaffold(self._term, f"{self._term.sym_name.data}.{kind.name[6:]}", (i64, i64))
        return ir.finish([ir.value(kind, ir.parameters)]).sym_name.data


def _lists_in(term: func.FuncOp) -> list[heap.GetOp] | None:
    """A read of each list that it is given, if the sizes of all can be told from outside."""
    entry, reads = entry_block(term), list[heap.GetOp]()
    for array in heap.references_among(entry.args):
        users = [use.operation for use in array.uses]
        own = [it for it in users if isinstance(it, heap.GetOp)]
        lengths = {constant_of(it.length) or it.length for it in own}
        if (
            len(lengths) != 1
            or any(not isinstance(it, heap.GetOp | heap.MagnitudeOp) for it in users)
            or any(it.properties["items"] != own[0].items for it in users)
            or heap.layout(own[0].items).references
            or (own[0].length not in entry.args[1:] and constant_of(own[0].length) is None)
        ):
            return None
        reads.append(own[0])
    return reads


def _take_terms(ahead: par.AheadOp, plan: Plan, auto: bool) -> None:
    """The terms come back in arrays, and the fold takes them in order as it would from a room."""
    term = functions_of(module_of(ahead))[ahead.callee.string_value()]
    batch, types = _Batch(term, ahead.arguments, auto), term.function_type.outputs.data
    room, refill = ahead.room, ahead.parent
    assert refill is not None and isinstance(room.owner, Operation)
    rest, ir = split_after(ahead), Builder(refill, ahead.location)

    def work_out() -> Values:
        most = batch.at_least(ir, _TERMS_AT_ONCE)
        return batch.run(ir, ir.value(arith.MinSIOp, (ahead.count, most)), None)

    def leave() -> Values:
        return *(ir.value(heap.NullOp, (), heap.ARRAY) for _ in types), ir.constant(0)

    if batch.is_possible:
        is_taken = batch.is_worth_it(ir, ahead.count, plan.cost, stores=True)
        *columns, done = either(ir, is_taken, work_out, leave)
        ir.branch(rest, [done])
        for read in [it.operation for it in room.uses if isinstance(it.operation, par.TermOp)]:
            replace(read, load(Builder.ahead_of(read), columns, read.index, types))
    else:
        ir.branch(plan.loop.header, refill.args)
    erase(ahead)
    erase(room.owner)


class _Sums:
    """A whole turn runs on the GPU, with each sum starting anew."""

    def __init__(self, function: func.FuncOp, plan: Plan, sums: list[Sum], auto: bool) -> None:
        self._plan, self._sums, self._auto = plan, sums, auto
        inputs = i64, *(it.argument.type for it in plan.counters)
        self._turn = Scaffold(function, f"{function.sym_name.data}.turn", inputs)
        self._captured: list[SSAValue] = []
        self._values: dict[SSAValue, SSAValue] = {}

    def _inside(self, value: SSAValue) -> SSAValue:
        if value not in self._values:
            if (number := constant_of(value)) is not None:
                ir = Builder(entry_block(self._turn.function), self._turn.location)
                ir.before = ir.block.first_op
                self._values[value] = ir.constant(number, value.type)
            else:
                self._captured.append(value)
                self._values[value] = self._turn.parameter(value.type)
        return self._values[value]

    def _copy_turn(self) -> func.FuncOp:
        """It gives each sum, and then a bound on those that are checked, in coarse units."""
        ir, loop, (number, *starts) = self._turn, self._plan.loop, self._turn.parameters
        state = {it.variable: ir.constant(it.neutral) for it in self._sums}
        for counter, start in zip(self._plan.counters, starts, strict=True):
            state[counter.argument] = predicted(
                ir, counter, start, self._inside(counter.step()), number
            )
        end, left = ir.new_block(*loop.header.arg_types), ir.new_block()
        Builder(left, ir.location).add(check.FailOp, properties={"failure": check.DEOPT})
        blocks = {it: Block(arg_types=it.arg_types) for it in loop.blocks}
        ir.function.body.add_block(blocks.values())
        ir.branch(blocks[loop.header], [state[it] for it in loop.header.args])
        for block, copy in blocks.items():
            self._values.update(zip(block.args, copy.args, strict=True))
            *_, branch = block.ops
            for op in block.ops:
                for operand in op.operands:
                    self._inside(operand)
                if op is not branch:
                    copy.add_op(op.clone_without_regions(self._values))
            ways = [
                (end if to is loop.header else blocks[to], [self._values[it] for it in passed])
                if to in blocks
                else (left, [])
                for to, passed in edges(branch)
            ]
            here, targets, passed = Builder(copy, branch.location), *zip(*ways, strict=True)
            if len(ways) == 1:
                here.branch(*targets, *passed)
            else:
                here.branch_if(self._values[branch.operands[0]], *targets, *passed)
        for op in (self._values[op.results[0]].owner for it in self._sums for op in it.checks):
            assert isinstance(op, Operation) and op.next_op is not None
            here = Builder.ahead_of(op.next_op)
            is_near = here.compare(
                "slt", _size_of(here, op.results[0]), here.constant(1 << _STEP_BITS)
            )
            here.require("overflow", is_near, check.DEOPT)
        ir.block = end
        totals = [end.args[it.variable.index] for it in self._sums]
        return ir.finish([*totals, self._bound(ir, totals)])

    def _bound(self, ir: Builder, totals: Values) -> SSAValue:
        bits = ir.constant(0)
        for total in (it for it, own in zip(totals, self._sums, strict=True) if own.checks):
            bits = ir.value(arith.OrIOp, (bits, _size_of(ir, total)))
        return arithmetic(ir, arith.AddiOp, arithmetic(ir, arith.ShRSIOp, bits, _BATCH_BITS), 1)

    def build(self, bodies: Mapping[str, Region]) -> bool:
        """Gives whether it can be done."""
        plan, header, turn = self._plan, self._plan.loop.header, self._copy_turn()
        planner = Planner(graph := CallGraph(module_of(turn)), lanes=False, eager=False)
        cost = planner.time_of(turn.sym_name.data)
        make_harmless(
            turn, {it: bodies.get(it) or graph.functions[it].body for it in planner.callees}
        )
        # The counters take their places once there is a block that has them.
        batch = _Batch(turn, [*(it.argument for it in plan.counters), *self._captured], self._auto)
        if not batch.is_possible:
            return False
        ir = Builder(add_preheader(plan.loop), plan.limit.test.location)
        attempt, choose = (ir.new_block(*header.arg_types, i64, *more) for more in ([i1], []))

        def remaining(state: Values) -> SSAValue:
            """The last turn may leave the loop."""
            return arithmetic(ir, arith.SubiOp, turns_left(ir, plan.limit, state), 1)

        state = ir.block.args
        is_taken = batch.is_worth_it(ir, remaining(state), cost, stores=False)
        ir.branch_if(is_taken, choose, header, [*state, batch.at_least(ir, _FIRST_BATCH)], state)

        ir.block, (*state, most) = choose, choose.args
        count = ir.value(arith.MinSIOp, (remaining(state), most))
        count = arithmetic(ir, arith.MinSIOp, count, 1 << _BATCH_BITS)
        ir.branch(attempt, [*state, count, ir.constant(1, i1)])

        ir.block, (*state, count, goes_on) = attempt, attempt.args
        accept, judge, run = ir.new_block(), ir.new_block(), ir.new_block()
        ir.branch_if(ir.compare("sgt", count, ir.constant(0)), run, header, (), state)
        ir.block = run
        batch.arguments = [*(state[it.argument.index] for it in plan.counters), *self._captured]
        ways = [*((it.combine, it.neutral) for it in self._sums), (arith.AddiOp, 0)]
        *totals, bound, passed = batch.run(ir, count, ways)
        # After a failure, the turns before it are taken once more.
        again = *state, passed, ir.constant(0, i1)
        ir.branch_if(ir.compare("slt", passed, count), attempt, judge, again)

        ir.block, before = judge, [state[it.variable.index] for it in self._sums]
        bound = ir.value(arith.AddiOp, (bound, self._bound(ir, before)))
        fits = ir.compare("ult", bound, ir.constant(_SUM_LIMIT >> _BATCH_BITS))
        ir.branch_if(fits, accept, header, (), state)

        ir.block, state = accept, list[SSAValue](state)
        for it, *pair in zip(self._sums, before, totals, strict=True):
            state[it.variable.index] = ir.value(it.combine, pair)
        for it in plan.counters:
            is_inside = home_of(it.step()) in plan.loop.blocks
            step = (
                ir.constant(constant_of(it.step()) or 0, it.step().type) if is_inside else it.step()
            )
            state[it.argument.index] = predicted(ir, it, state[it.argument.index], step, count)
        most = arithmetic(ir, arith.MuliOp, count, _GROWTH)
        ir.branch_if(goes_on, choose, header, [*state, most], state)
        return True


def _size_of(ir: Builder, value: SSAValue) -> SSAValue:
    """Its magnitude, or for a negative number one less."""
    return ir.value(arith.XOrIOp, (value, arithmetic(ir, arith.ShRSIOp, value, 63)))
