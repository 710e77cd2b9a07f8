"""Finds the part of each turn of a loop that needs nothing from the turns before it.

That part, the *term*, is worked out ahead for many turns at once. The rest, the *fold*, still runs
turn by turn, with all of the loop's effects. If a term fails, the loop goes on as it was written.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.passes import ModulePass

from ...dialects.functions import HINTS, hints_attr
from ..analysis.calls import CallGraph, left_alone
from ..analysis.cfg import Dominators, Loop, find_loops, innermost, is_plain_branch
from ..analysis.ranges import Ranges
from ..analysis.summaries import Summaries
from ..simplify_cfg import simplify

Listener = Callable[[FuncOp, Loop, str, str], None]
"""Hears of each loop: "lanes", "threads", "sweep", "search" or "sequential", and why."""


@dataclass(frozen=True)
class RaiseLoopsPass(ModulePass):
    """Work out the independent part of a counted loop's turns ahead, with `par.ahead`.

    `lanes` says that the target has wide vectors. `eager` takes even loops too small to gain.
    """

    name = "raise-loops-to-par"

    lanes: bool = True
    eager: bool = False

    def raiser(self) -> Callable[..., bool]:
        from .folds import raise_loop

        return raise_loop

    def apply(self, ctx: Context, op: ModuleOp, listener: Listener | None = None) -> None:
        graph = CallGraph(op)
        skipped = left_alone(op, graph)
        recurring = graph.reachable(filter(graph.is_recursive, graph.functions))
        found: list[tuple[FuncOp, Dominators, list[Loop]]] = []
        for name, function in graph.functions.items():
            if name not in skipped and function.body.first_block is not function.body.last_block:
                dominators = Dominators(function.body)
                if (loops := find_loops(dominators)) and _is_plain(graph, name, dominators):
                    found.append((function, dominators, loops))
        if not found:
            return
        from .plans import Planner

        planner = Planner(graph, self.lanes, self.eager)
        # Every plan is made first, so that each sees its callees as they were written.
        plans = [planner.plans(*it, listener or (lambda *_: None)) for it in found]
        if not any(plans):
            return
        raise_loop = self.raiser()

        bodies = {name: graph.functions[name].body.clone() for name in planner.callees}
        raised = [(it[0], own) for it, own in zip(found, plans, strict=True) if own]
        summaries = Summaries(graph)
        known = [summaries.ranges(function.sym_name.data) for function, _ in raised]
        for (function, own), ranges in zip(raised, known, strict=True):
            # Later loops first: raising one renames the values that it gives the next.
            for plan in sorted(own, key=lambda it: -ranges.dominators.rank[it.loop.header]):
                in_lanes = raise_loop(function, plan, ranges, bodies)
                if listener:
                    status = "lanes" if in_lanes else "threads"
                    listener(function, plan.loop, status, plan.reason)
            simplify(function.body)
            if function.sym_name.data in recurring:
                # Its room would be taken again by each call of the recursion.
                function.attributes[HINTS] = hints_attr(["noinline"])


@dataclass(frozen=True)
class SkipTurnsPass(ModulePass):
    """Let each innermost loop that only searches pass over turns in lanes, with `par.skip`."""

    name = "par-skip-turns"

    def apply(self, ctx: Context, op: ModuleOp, listener: Listener | None = None) -> None:
        graph = CallGraph(op)
        for function, dominators, loops in _with_loops(op, graph, graph.functions):
            from .plans import Planner
            from .searches import search_of, skip_turns

            planner = Planner(graph, lanes=True, eager=False)
            repeated = {block for it in loops for block in it.blocks[1:]}
            found = (
                search_of(it, dominators, planner, it.header in repeated) for it in innermost(loops)
            )
            if cuts := list(filter(None, found)):
                ranges = Ranges(function.body)
                # Later loops first: copying one renames the values that it gives the next.
                for cut in sorted(cuts, key=lambda it: -dominators.rank[it.loop.header]):
                    if skip_turns(function, cut, ranges) and listener:
                        reason = "a turn that finds nothing only steps its counters"
                        listener(function, cut.loop, "search", reason)


@dataclass(frozen=True)
class SweepArraysPass(ModulePass):
    """Let each short innermost loop that stores item after item take its turns by `par.sweep`.

    `scans` also takes loops whose turns need the one before, which pays only with wider vectors.
    """

    name = "par-sweep-arrays"

    scans: bool = True

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        graph = CallGraph(op)
        storing = graph.having("heap.set", "heap.vector_set")
        for function, dominators, loops in _with_loops(op, graph, storing):
            from .plans import Planner
            from .sweeps import sweep_array, sweep_of

            planner = Planner(graph, lanes=True, eager=False)
            if found := list(
                filter(None, (sweep_of(it, dominators, planner) for it in innermost(loops)))
            ):
                ranges = Ranges(function.body)
                for cut, limit in found:
                    sweep_array(function, cut, limit, ranges, self.scans)


@dataclass(frozen=True)
class DrainCallsPass(ModulePass):
    """Let each pure recursion that only sums its own results make its calls by `par.drain`.

    `by_table` is for a CPU that has AVX2, and not AVX-512.
    """

    name = "par-drain-calls"

    by_table: bool = False

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        graph = CallGraph(op)
        recurring = graph.lone_recursions()
        skipped = left_alone(op, graph) if recurring else ()
        for name in (it for it in recurring if it not in skipped):
            from .recursions import drain_calls

            drain_calls(op, graph, name, self.by_table)


def _with_loops(
    module: ModuleOp, graph: CallGraph, names: Iterable[str]
) -> Iterator[tuple[FuncOp, Dominators, list[Loop]]]:
    skipped = left_alone(module, graph, but="par.ahead")
    for function in (graph.functions[name] for name in names if name not in skipped):
        if function.body.first_block is not function.body.last_block:
            dominators = Dominators(function.body)
            if loops := find_loops(dominators):
                yield function, dominators, loops


def _is_plain(graph: CallGraph, name: str, dominators: Dominators) -> bool:
    return len(dominators.order) == len(graph.functions[name].body.blocks) and all(
        not op.regions and (not op.successors or is_plain_branch(op)) and op.name != "par.ahead"
        for op in graph.ops[name]
    )
