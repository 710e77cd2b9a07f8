"""Lets a loop that looks for something pass over, in lanes, the turns in which it finds nothing.

Such a turn only steps the counters. One that leaves the loop, fails, has an effect or changes
another variable, such as the best item so far, is run as written.
"""

from collections.abc import Iterable

from xdsl.dialects import arith, func
from xdsl.dialects.builtin import FunctionType, f32, f64, i32, i64
from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from ...dialects import check, par
from ...dialects.attributes import symbol_reference
from ...dialects.builder import Builder
from ...dialects.functions import entry_block
from ..analysis.cfg import (
    Dominators,
    Loop,
    incoming,
    is_plain_branch,
    ops_in,
    ops_within,
    successors,
)
from ..analysis.ranges import Ranges
from ..editing import erase
from .counters import counters_of, limit_of
from .forms import CHOICES
from .lanes import runs_straight
from .pauses import Pause, updates_of, ways_onward
from .plans import Cut, Planner, time_of
from .terms import Term, make_harmless

_ITEM_READS = ("heap.get", "heap.vector_get")
_MAX_SIZE = 100
_FIRST_WAIT = 160
"""In simple ops. Most searches end soon, and then lanes would only cost."""
_LATER_WAIT = 64
"""In turns. Lanes have stopped short of the loop's end, or at numbers too large for them."""


def search_of(loop: Loop, dominators: Dominators, planner: Planner, is_nested: bool) -> Cut | None:
    """For an innermost loop."""
    counters, ops = counters_of(loop), ops_in(loop)
    if (
        len(ops) > _MAX_SIZE
        or not counters
        or any(it.argument.type != i64 for it in counters)
        or any(check.FALLBACK in op.attributes for op in ops)
    ):
        return None
    quiet = _quiet_blocks(loop, planner)
    cut = Cut(loop, counters, [], {block: list(block.ops)[:-1] for block in quiet}, set(quiet))
    limit = limit_of(loop, counters, dominators)
    if not loop.latches <= cut.whole or (
        limit and (limit.constant(loop) or _LATER_WAIT) < _LATER_WAIT
    ):
        return None
    exits = [to for block in loop.blocks for to in successors(block) if to not in loop.blocks]
    if _only_leaves(cut):
        # LLVM works out where a loop ends that only counts.
        return None if limit and len(exits) == 1 else cut
    # One pass over some items seldom repays the time that its lanes take to compile.
    if not is_nested or not limit or len(ways_onward(loop)) != 1:
        return None
    updates = updates_of(cut)
    if not all(new is not old and _may_keep(new, old, cut) for old, new in updates.items()):
        return None
    users = {check.plain_name(use.operation) for it in updates for use in it.uses}
    is_extreme = [it.type for it in updates] == [i64] and users.isdisjoint(_ITEM_READS)
    is_count = not users.isdisjoint(("arith.addi", "arith.subi"))
    # LLVM has vectors of its own for these, which are as fast however often they change.
    return None if len(quiet) == len(loop.blocks) and (is_extreme or is_count) else cut


def _quiet_blocks(loop: Loop, planner: Planner) -> list[Block]:
    """Those that a turn can pass through without any effect."""

    def is_quiet(op: Operation) -> bool:
        is_harmless = not isinstance(op, func.CallOp) and planner.can_run_ahead(op)
        return is_harmless or is_plain_branch(op) or isinstance(op, par.SpendOp)

    reached, found = {loop.header}, list[Block]()
    for block in loop.blocks:
        if block in reached and all(map(is_quiet, block.ops)):
            found.append(block)
            reached.update(successors(block))
    return found


def _only_leaves(cut: Cut) -> bool:
    """Whether a turn that finds something always ends the loop."""
    return len(cut.whole) == len(cut.loop.blocks) and len(cut.counters) == len(cut.loop.header.args)


def _may_keep(new: SSAValue, old: SSAValue, cut: Cut) -> bool:
    """Whether some quiet turn chooses the old value."""
    found = [new]
    for value in found:
        op, sources = value.owner, list[SSAValue]()
        if isinstance(value, BlockArgument) and op is not cut.loop.header and op in cut.whole:
            ways = incoming(value.block) or ()
            sources = [passed[value.index] for branch, passed in ways if branch.parent in cut.whole]
        elif isinstance(op, Operation) and op.name in CHOICES and op.parent in cut.whole:
            sources = op.operands[-2:]
        found += [it for it in sources if it not in found]
    return old in found


def skip_turns(function: func.FuncOp, cut: Cut, ranges: Ranges) -> bool:
    """Gives whether the loop suits lanes. If not, it stays as it is."""
    loop, updates = cut.loop, updates_of(cut)
    term = Term(function, cut, ways_onward(loop), list(updates.values()), ranges)
    make_harmless(term.function, {})
    if not _require_unchanged(term, updates) or not runs_straight(term.function.body):
        erase(term.function)
        return False
    inputs = *(it.argument for it in cut.counters), *term.captured
    term.state([ranges.results.get(it) for it in inputs])

    turns = min(max(_FIRST_WAIT // sum(map(time_of, ops_in(loop))), 8), _LATER_WAIT // 2)
    doubtful = None if _only_leaves(cut) else limit_of(loop, cut.counters, ranges.dominators)
    pause = Pause(cut, turns, term.function.location, doubtful)
    callee = {"callee": symbol_reference(term.function.sym_name.data)}
    operands = [pause.state.get(it, it) for it in inputs]
    pause.resume(pause.ir.value(par.SkipOp, operands, i64, callee), _LATER_WAIT)
    return True


def _require_unchanged(term: Term, carried: Iterable[SSAValue]) -> bool:
    """Make a term that gives these variables' next values fail unless they are the old ones."""
    function = term.function
    for end in [op for op in ops_within(function) if isinstance(op, func.ReturnOp)]:
        ir = Builder.ahead_of(end)
        for new, old in zip(end.operands, map(term.copy_of, carried), strict=False):
            if new is old:
                continue
            if not check.is_scalar(new.type):
                return False
            if new.type in (f32, f64):
                bits = i32 if new.type == f32 else i64
                new, old = (ir.value(arith.BitcastOp, [it], bits) for it in (new, old))
            ir.require("search", ir.compare("eq", new, old), check.DEOPT)
        end.operands = ()
    function.function_type = FunctionType.from_lists(entry_block(function).arg_types, [])
    return True
