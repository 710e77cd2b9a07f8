"""Puts a copy of a loop ahead of it, which takes each turn's term from `par.ahead`.

ahead of the loop -> refill <-> next turn <-> the fold
         |             |                         |
         +-------> the loop as written ---> after the loop
"""

from collections.abc import Mapping, Sequence

from xdsl.dialects import arith, func
from xdsl.dialects.builtin import UnitAttr, f64, i1, i64
from xdsl.ir import Block, Operation, OpResult, Region, SSAValue

from ...dialects import par
from ...dialects.attributes import symbol_reference
from ...dialects.builder import Builder
from ...dialects.check import is_scalar
from ...runtime.pacing import LANES
from ..analysis.cfg import Edge, edges
from ..analysis.ranges import Ranges
from ..editing import constant_of, erase, move_ops, rebranch
from ..loop_versions import add_preheader, copy_loop, rejoin
from .counters import fixed_here, turns_left
from .lanes import gains_from_lanes, runs_in_lanes
from .plans import WORTH_THREADS, Plan
from .terms import Term, exits_of, make_harmless, predicted


def raise_loop(
    function: func.FuncOp, plan: Plan, ranges: Ranges, bodies: Mapping[str, Region]
) -> bool:
    """Gives whether the term will run in lanes."""
    loop = plan.loop
    preheader = add_preheader(loop)
    Builder(preheader).branch(loop.header, preheader.args)
    blocks, values = copy_loop(loop)
    rejoin(blocks, values)
    fold = _Fold(plan, blocks, values)
    term = Term(function, plan, exits_of(plan), fold.given, ranges, plan.rivals)
    make_harmless(term.function, bodies, term.rivals)
    body = term.function.body
    in_lanes = plan.lanes and runs_in_lanes(body) and (plan.eager or gains_from_lanes(body))
    if in_lanes:
        inputs = [*(it.argument for it in plan.counters), *term.captured]
        term.state([ranges.results.get(it) for it in inputs])
    fold.connect(preheader, term, in_lanes)
    return in_lanes


def _read_again(reference: SSAValue, operands: Sequence[SSAValue]) -> None:
    """Ahead of each of its uses, since only there is the index sure to be in range."""
    for use in list(reference.uses):
        assert isinstance(reference, OpResult)
        read, ir = reference.op, Builder.ahead_of(use.operation)
        again = ir.add(type(read), operands, read.result_types, read.properties, read.attributes)
        use.operation.operands[use.index] = again.results[reference.index]


class _Fold:
    def __init__(
        self, plan: Plan, blocks: Mapping[Block, Block], values: Mapping[SSAValue, SSAValue]
    ) -> None:
        """Cuts the term out of the copy."""
        self._plan, self._values, header = plan, values, plan.loop.header
        assert header.last_op is not None
        self._ir = Builder(blocks[header], plan.limit.test.location)
        self._counters = {it.argument.index: it for it in plan.counters}
        self._turn = self._ir.new_block(*header.arg_types, i64)
        carried = [it.type for it in header.args if it.index not in self._counters]
        self._latch = self._ir.new_block(*carried)
        for old, new in zip(blocks[header].args, self._turn.args, strict=False):
            old.replace_all_uses_with(new)
        for branch in dict.fromkeys(use.operation for use in list(blocks[header].uses)):
            ways = edges(branch)
            rebranch(
                branch, [self._onward(it) if it.target is blocks[header] else it for it in ways]
            )

        self._starts = [self._start(blocks[block], side) for block, side in exits_of(plan)]
        made: list[SSAValue] = []
        sources: dict[SSAValue, Sequence[SSAValue]] = {}
        for block, ahead in plan.ahead.items():
            copies = dict(zip(block.ops, blocks[block].ops, strict=True))
            for op in copies if block in plan.whole else ahead:
                sources.update(dict.fromkeys(copies[op].results, tuple(copies[op].operands)))
                erase(copies[op])
            made += [*(block.args if block is not header else ())]
            made += [result for op in ahead for result in op.results]
        for reference in (values[it] for it in made if not is_scalar(it.type)):
            _read_again(reference, sources.get(reference, ()))
        self._used = [it for it in made if values[it].first_use is not None]
        self.given = [it for it in self._used if constant_of(it) is None]
        self._emptied = [blocks[it] for it in plan.ahead]
        for start, (block, side) in zip(self._starts, exits_of(plan), strict=True):
            move_ops(blocks[block].first_op if side is None else None, start)

    def _onward(self, edge: Edge) -> Edge:
        passed = [it for index, it in enumerate(edge.arguments) if index not in self._counters]
        return Edge(self._latch, passed)

    def _start(self, block: Block, side: int | None) -> Block:
        assert block.last_op is not None
        start = self._ir.new_block()
        if side is not None:
            Builder(start, block.last_op.location).branch(*edges(block.last_op)[side])
        return start

    def connect(self, preheader: Block, term: Term, in_lanes: bool) -> None:
        plan, ir, header = self._plan, self._ir, self._plan.loop.header
        body, fetch, refill = ir.new_block(), ir.new_block(), ir.new_block(*header.arg_types)
        enter = ir.new_block()
        assert preheader.last_op is not None and preheader.parent is not None
        erase(preheader.last_op)
        for block in self._emptied:
            preheader.parent.detach_block(block)

        ir.block = preheader
        least = LANES if in_lanes else 2 if plan.is_uneven else max(WORTH_THREADS // plan.cost, 2)
        least = 1 if plan.eager else 2 if plan.cost * 2 > WORTH_THREADS or plan.is_uneven else least
        is_long = ir.compare("sge", self._left(preheader.args), ir.constant(least))
        ir.branch_if(is_long, enter, header, (), preheader.args)
        ir.block = enter
        room = ir.value(par.RoomOp, (), par.ROOM)
        ir.branch(refill, preheader.args)

        ir.block = refill
        firsts = [refill.args[index] for index in self._counters]
        properties = {"callee": symbol_reference(term.function.sym_name.data)}
        properties |= {"in_lanes": UnitAttr()} if in_lanes else {}
        now = dict[SSAValue, SSAValue](zip(header.args, refill.args, strict=True))
        operands = (
            self._left(refill.args),
            room,
            *firsts,
            *(now.get(it, it) for it in term.captured),
        )
        done, zero = ir.value(par.AheadOp, operands, i64, properties), ir.constant(0)
        has_terms = ir.compare("sgt", done, zero)
        ir.branch_if(has_terms, self._turn, header, [*refill.args, zero], refill.args)

        ir.block, (*state, number) = self._turn, self._turn.args
        ir.branch_if(ir.compare("slt", number, done), fetch, refill, (), state)
        ir.block = fetch
        as_foreseen = self._as_foreseen(firsts, state, number)
        ir.branch_if(as_foreseen, body, header, (), state)
        ir.block = body
        self._dispatch(ir.add(par.TermOp, (room, number), term.function.function_type.outputs.data))

        ir.block, carried = self._latch, iter(self._latch.args)
        following = [
            counter.after(ir, value, fixed_here(ir, counter.step()))
            if (counter := self._counters.get(index))
            else next(carried)
            for index, value in enumerate(state)
        ]
        ir.branch(self._turn, [*following, ir.value(arith.AddiOp, (number, ir.constant(1)))])

    def _left(self, state: Sequence[SSAValue]) -> SSAValue:
        return turns_left(self._ir, self._plan.limit, state)

    def _as_foreseen(
        self, firsts: Sequence[SSAValue], state: Sequence[SSAValue], number: SSAValue
    ) -> SSAValue:
        """Whether each float has, to the bit, the value for which the term was worked out."""
        ir = self._ir
        holds = ir.constant(1, i1)
        for (index, counter), first in zip(self._counters.items(), firsts, strict=True):
            if first.type == f64:
                foreseen = predicted(ir, counter, first, fixed_here(ir, counter.step()), number)
                bits = [ir.value(arith.BitcastOp, [it], i64) for it in (foreseen, state[index])]
                holds = ir.value(arith.AndIOp, (holds, ir.compare("eq", *bits)))
        return holds

    def _dispatch(self, term: Operation) -> None:
        ir, results = self._ir, dict(zip(self.given, term.results, strict=False))
        for value in self._used:
            self._values[value].replace_all_uses_with(results.get(value) or fixed_here(ir, value))
        for number, start in enumerate(self._starts[:-1]):
            other = ir.new_block()
            ir.branch_if(ir.compare("eq", term.results[-1], ir.constant(number)), start, other)
            ir.block = other
        ir.branch(self._starts[-1])
