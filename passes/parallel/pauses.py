"""Makes a loop stop now and then between two turns, so that lanes can take some of the next."""

from collections.abc import Mapping

from xdsl.dialects import arith
from xdsl.dialects.builtin import LocationAttr, i64
from xdsl.ir import Block, SSAValue

from ...dialects import par
from ...dialects.builder import Builder
from ..analysis.cfg import Loop, edges, successors
from ..editing import erase
from ..loop_versions import builder_ahead_of, copy_loop, rejoin
from .counters import Limit, fixed_here, turns_left
from .plans import Cut
from .terms import predicted

_LEAST_CREDIT, _CREDIT_SHIFT = 160, 3
"""Turns that run as written may outnumber those in lanes by this many, or by an eighth of all."""


def ways_onward(loop: Loop) -> list[tuple[Block, int]]:
    return [
        (block, side)
        for block in loop.latches
        for side, target in enumerate(successors(block))
        if target is loop.header
    ]


def updates_of(cut: Cut) -> dict[SSAValue, SSAValue]:
    """What the next turn has for each variable that is not a counter."""
    (latch, side), counted = ways_onward(cut.loop)[0], [it.argument for it in cut.counters]
    assert latch.last_op is not None
    pairs = zip(cut.loop.header.args, edges(latch.last_op)[side].arguments, strict=True)
    return {old: new for old, new in pairs if old not in counted}


class Pause:
    """`ir` builds what happens in it, and `state` is what the header would have been given.

    With `doubtful`, the loop's limit, a copy that never pauses takes over if the loop is short or
    the pauses gain little. Counting down to them would cost it what LLVM can do for a plain loop.
    """

    def __init__(
        self,
        cut: Cut,
        first_wait: int,
        location: LocationAttr,
        doubtful: Limit | None = None,
        least_turns: int = _LEAST_CREDIT,
    ) -> None:
        self._cut, loop, header = cut, cut.loop, cut.loop.header
        ir = builder_ahead_of(loop)
        assert ir.before is not None and header.parent is not None
        entry, start = ir.before, list(ir.block.args)
        self._plain = None
        if doubtful:
            blocks, values = copy_loop(loop)
            rejoin(blocks, values)
            self._plain, entry = blocks[header], ir.block.last_op or entry
            ir, start = Builder.ahead_of(entry), list(ir.block.args)
            count, least = turns_left(ir, doubtful, start), ir.constant(_LEAST_CREDIT)
            share = ir.value(arith.ShRSIOp, (count, ir.constant(_CREDIT_SHIFT)))
            paused = [*start, ir.constant(first_wait), ir.value(arith.MaxSIOp, (share, least))]
            is_long = ir.compare("sge", count, ir.constant(least_turns))
            ir.branch_if(is_long, header, self._plain, paused, start)
        else:
            ir.branch(header, [*start, ir.constant(first_wait)])
        erase(entry)
        tick = Block(arg_types=header.arg_types)
        self.state = dict[SSAValue, SSAValue](zip(header.args, tick.args, strict=True))
        wait, *self._credit = (
            header.insert_arg(i64, len(header.args)) for _ in range(1 + bool(doubtful))
        )
        header.parent.insert_block_after(tick, loop.blocks[-1])
        for block, side in ways_onward(loop):
            assert block.last_op is not None
            block.last_op.successors[side] = tick

        self.ir = ir = Builder(tick, location)
        left, pause = ir.value(arith.SubiOp, (wait, ir.constant(1))), ir.new_block()
        is_due = ir.compare("eq", left, ir.constant(0))
        ir.branch_if(is_due, pause, header, (), [*tick.args, left, *self._credit])
        ir.block = pause

    def resume(self, done: SSAValue, wait: int, changed: Mapping[SSAValue, SSAValue] = {}) -> None:
        """Go on after `done` turns, and pause again after `wait` more."""
        ir, state, header = self.ir, {**self.state, **changed}, self._cut.loop.header
        for it in self._cut.counters:
            step = fixed_here(ir, it.step())
            state[it.argument] = predicted(ir, it, state[it.argument], step, done)
        is_cut_short = ir.compare("eq", done, ir.constant(par.MOST_SKIPPED))
        turns = ir.select(is_cut_short, ir.constant(1), ir.constant(wait))
        if self._plain is None:
            return ir.branch(header, [*state.values(), turns])
        gain = ir.value(arith.SubiOp, (done, turns))
        credit = ir.value(arith.AddiOp, (*self._credit, gain))
        pays = ir.compare("sge", credit, ir.constant(0))
        ir.branch_if(pays, header, self._plain, [*state.values(), turns, credit], [*state.values()])
