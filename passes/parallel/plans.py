"""Divides each counted loop into a term and a fold, and judges whether that is worth it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from xdsl.dialects import func
from xdsl.ir import Block, Operation, SSAValue

from ...dialects import check, libm
from ...dialects.attributes import callee_name, user_hint
from ...dialects.functions import TOTAL, source_name
from ...dialects.traits import is_pure
from ..analysis.calls import CallGraph
from ..analysis.cfg import (
    Dominators,
    Loop,
    edges,
    find_loops,
    home_of,
    incoming,
    is_plain_branch,
    ops_in,
)
from ..editing import constant_of
from . import Listener
from .counters import Counter, Limit, counters_of, limit_of
from .generators import Generator, generators_of

MAX_VALUES = 15
_MAX_SIZE = 500
_HARMLESS = {
    *("heap.get", "heap.length", "heap.magnitude", "heap.null", "heap.constant"),
    *("check.assume", "heap.is_null", "heap.same"),
}
_CELL_READS = ("heap.load", "heap.vector_get")

# Costs are in simple ops.
_UNKNOWN_TURNS = 16
_CALL = 40
_LEAST_COST = 16
WORTH_THREADS = 100_000
_WORTH_LANES = 20_000
_FREE = ("arith.constant", "arith.ext", "arith.trunci", "heap.length", "check.assume", "cf.br")


@dataclass
class Cut:
    """The part of a loop that is its term."""

    loop: Loop
    counters: list[Counter]
    generators: list[Generator]
    ahead: dict[Block, list[Operation]]
    """The blocks in which the term has a part, and its ops in each, but for branches."""
    whole: set[Block]
    """Those that are the term's alone. In the others the fold takes over."""


@dataclass
class Plan(Cut):
    limit: Limit
    cost: int
    """Of one term."""
    is_uneven: bool
    """Whether that is only a guess, since the term has a loop of unknown length."""
    lanes: bool
    eager: bool
    reason: str
    rivals: Sequence[Operation]
    """The stores to vectors that the term must not read."""


class _Cost(NamedTuple):
    time: int = 0
    size: int = 0
    is_guess: bool = False


def is_division(op: Operation) -> bool:
    return check.plain_name(op).startswith(("arith.divs", "arith.divu", "arith.rem"))


def has_safe_divisor(op: Operation) -> bool:
    return constant_of(op.operands[1]) not in (None, 0, -1)


def time_of(op: Operation) -> int:
    if is_division(op):
        divisor = int(constant_of(op.operands[1]) or 0)
        return 16 if not divisor else 4 if divisor & divisor - 1 else 1
    if op.name in libm.APPROXIMATE:
        return _CALL
    return 0 if op.name.startswith(_FREE) else 4 if op.name in ("arith.divf", "math.sqrt") else 1


def _is_fallback(blocks: Iterable[Block]) -> bool:
    return any(check.FALLBACK in op.attributes for block in blocks for op in block.ops)


class Planner:
    def __init__(self, graph: CallGraph, lanes: bool, eager: bool) -> None:
        self._graph, self._lanes, self._eager = graph, lanes, eager
        self.callees: set[str] = set()
        """Those that a term may call."""
        self._obstacle_in = cache(self._find_obstacle_in)
        self._cost_of = cache(self._find_cost_of)
        self._accesses = None
        if graph.having(*_CELL_READS):
            # A program without cells does not wait for the import of their dialect.
            from ..analysis.writes import Accesses

            self._accesses = Accesses(graph)

    def plans(
        self, function: func.FuncOp, dominators: Dominators, loops: list[Loop], listener: Listener
    ) -> list[Plan]:
        """Loops that do not overlap, outer ones by preference."""
        found: list[Plan] = []
        taken: dict[Block, str] = {}
        for loop in reversed(loops):
            inner = [it for it in loops if it is not loop and it.header in loop.blocks]
            if not inner and any(op.name == "par.sweep" for op in ops_in(loop)):
                listener(function, loop, "sweep", "it stores item after item")
                continue
            if loop.header in taken:
                plan = taken[loop.header]
            elif self._graph.is_recursive(function.sym_name.data):
                plan = "its function is recursive"
            elif _is_fallback(set(loop.blocks).difference(*(it.blocks for it in inner))):
                plan = ""
                taken.update(dict.fromkeys(loop.blocks, ""))
            else:
                generators = generators_of(loop)
                plan = self._plan(loop, inner, dominators, generators)
                if generators and not isinstance(plan, Plan):
                    plan = self._plan(loop, inner, dominators, [])
            if isinstance(plan, Plan):
                found.append(plan)
                taken.update(dict.fromkeys(loop.blocks, "it is inside a loop that is parallel"))
            elif plan:
                listener(function, loop, "sequential", plan)
        return found

    def time_of(self, name: str) -> int:
        """Of a function without recursion, in simple ops."""
        return self._cost_of(name).time

    def can_run_ahead(self, op: Operation) -> bool:
        """Of its turn, if nothing writes what it reads from cells."""
        return not self._obstacle(op)

    def reads_cells(self, op: Operation) -> bool:
        return bool(self._accesses and self._accesses.reads.by(op))

    def _obstacles_in(
        self, loop: Loop, dominators: Dominators
    ) -> tuple[Callable[[Operation], str], Sequence[Operation]]:
        """And the stores that are none, if the term tests what it reads."""
        if self._accesses is None:
            return self._obstacle, ()
        from .rivals import reads_rival, rivals_in

        rivals = rivals_in(loop, self._accesses, dominators)
        is_stale = self._accesses.stale_in(it for it in ops_in(loop) if it not in rivals)

        def obstacle(op: Operation) -> str:
            is_changed = is_stale(op) or reads_rival(op, rivals)
            return "reads what it may also store" if is_changed else self._obstacle(op)

        return obstacle, rivals

    def _obstacle(self, op: Operation) -> str:
        """Why the op cannot run ahead of its turn, if it cannot."""
        if isinstance(op, func.CallOp):
            return self._obstacle_in(callee_name(op) or "")
        if isinstance(op, check.CheckOp) or op.name in _HARMLESS or op.name in _CELL_READS:
            return ""
        if op.name.startswith(("arith.", "math.")) and is_pure(op):
            is_safe = not is_division(op) or has_safe_divisor(op)
            if is_safe and all(map(check.is_scalar, op.result_types)):
                return ""
        if op.name.startswith("host."):
            return "writes output"
        if op.name.startswith("par."):
            return "works on a buffer"
        return "works on the heap" if op.name[:5] in ("heap.", "arith") else f"has `{op.name}`"

    def _find_obstacle_in(self, name: str) -> str:
        graph = self._graph
        if TOTAL in graph.functions[name].attributes:
            return ""
        if graph.functions[name].is_declaration:
            return f"calls `{name.rpartition('.')[2]}`, which is compiled apart"
        if graph.is_recursive(name):
            return f"calls `{source_name(graph.functions[name])}`, which is recursive"
        body = [
            op for op in graph.ops[name] if not is_plain_branch(op) and op.name != "func.return"
        ]
        return next(filter(None, map(self._obstacle, body)), "")

    def _find_cost_of(self, name: str) -> _Cost:
        if self._graph.functions[name].is_declaration:
            return _Cost(_CALL, 1)
        self.callees.add(name)
        dominators = Dominators(self._graph.functions[name].body)
        ops = {block: list(block.ops) for block in dominators.order}
        return self._cost(ops, find_loops(dominators), dominators)

    def _cost(
        self, ops: dict[Block, list[Operation]], loops: list[Loop], dominators: Dominators
    ) -> _Cost:
        turns, is_guess = dict.fromkeys(ops, 1), False
        for loop in (it for it in loops if it.header in ops):
            limit = limit_of(loop, counters_of(loop), dominators)
            count = limit and limit.constant(loop)
            is_guess |= count is None
            factor = _UNKNOWN_TURNS if count is None else max(count, 1)
            turns.update({it: turns[it] * factor for it in loop.blocks})
        time = size = 0
        for block, own in ops.items():
            for op in () if _is_fallback([block]) else own:
                is_call = isinstance(op, func.CallOp)
                cost = self._cost_of(callee_name(op) or "") if is_call else _Cost(time_of(op), 1)
                time, size = time + turns[block] * cost.time, size + cost.size
                is_guess |= cost.is_guess
        return _Cost(time, size, is_guess)

    def _plan(
        self, loop: Loop, inner: list[Loop], dominators: Dominators, generators: list[Generator]
    ) -> Plan | str:
        counters = counters_of(loop)
        if (limit := limit_of(loop, counters, dominators)) is None:
            return "it has no counter that steps to a fixed end"
        foreseen = [it.argument for it in (*counters, *generators)]
        obstacle, rivals = self._obstacles_in(loop, dominators)
        split = _Split(loop, foreseen, limit, obstacle, self.reads_cells)
        cost, count = self._cost(split.ahead, inner, dominators), limit.constant(loop)
        # Without checks and divisions LLVM has vectors of its own, which a fold only slows down.
        is_plain = not any(
            isinstance(op, check.ArithmeticOp) for ops in split.ahead.values() for op in ops
        )
        least = _LEAST_COST * (1 + is_plain + len(generators))
        if inner and not any(it.header in split.ahead for it in inner):
            # Only the fold has a loop, beside which a short term is nothing.
            least *= _UNKNOWN_TURNS
        if cost.time < (1 if self._eager else least):
            return "too little of a turn is independent" + (split.reason and f": {split.reason}")
        if cost.size > _MAX_SIZE or len(split.given) > MAX_VALUES:
            return "its turns are too large to copy"
        total = WORTH_THREADS if count is None else count * cost.time
        total *= _UNKNOWN_TURNS if cost.is_guess else 1
        if not self._eager and (total < _WORTH_LANES or count == 1):
            return "it does too little in all"
        reason = f"the rest runs in order, since {split.reason}" if split.reason else ""
        cut = loop, counters, generators, split.ahead, split.whole
        manner = self._lanes, self._eager, reason or "its turns are independent"
        return Plan(*cut, limit, cost.time, cost.is_guess, *manner, rivals)


class _Split:
    """The term is all that can be reached from the header before a branch that needs the fold."""

    def __init__(
        self,
        loop: Loop,
        foreseen: Iterable[SSAValue],
        limit: Limit,
        obstacle: Callable[[Operation], str],
        reads_cells: Callable[[Operation], bool],
    ) -> None:
        self._test, self._reads_cells = limit.test, reads_cells
        self._loop, self._members, self._obstacle = loop, set(loop.blocks), obstacle
        self._foreseen = set(foreseen)
        self._barred: set[Block | Operation] = set()
        self.reason = ""
        while not self._attempt():
            pass

    def _is_known(self, value: SSAValue) -> bool:
        return value in self._known or home_of(value) not in self._members

    def _attempt(self) -> bool:
        """It hopes that each inner loop is the term's alone, and tries again if one is not."""
        self._known: set[SSAValue] = set(self._foreseen)
        self.ahead: dict[Block, list[Operation]] = {}
        self.whole: set[Block] = set()
        for rank, block in enumerate(blocks := self._loop.blocks):
            if rank == 0 or (block not in self._barred and self._is_fed(block, blocks[:rank])):
                self._take(block)
        barred: set[Block | Operation] = {
            it for it in list(self.ahead)[1:] if not self._is_fed(it, blocks)
        }
        self.given = {it for it in self._known - self._foreseen if self._is_given(it)}
        references = [it for it in self.given if not check.is_scalar(it.type)]
        barred.update(it.owner for it in references if not self._can_be_read_again(it))
        # A fold that counts for itself is one that LLVM can put in vectors.
        barred.update(it.owner for it in self.given if it.owner is self._test)
        self._barred |= barred
        return not barred

    def _can_be_read_again(self, value: SSAValue) -> bool:
        """By the fold, to which a term gives only scalars."""
        read = value.owner
        return (
            isinstance(read, Operation)
            and read.name in ("heap.get", "heap.vector_get")
            and all(
                it in self._foreseen or home_of(it) not in self._members for it in read.operands
            )
        )

    def _is_fed(self, block: Block, sources: list[Block]) -> bool:
        ways = [it for it in incoming(block) or () if it[0].parent in sources]
        if not all(branch.parent in self.whole for branch, _ in ways):
            return False
        return self._are_known(value for _, passed in ways for value in passed)

    def _are_known(self, values: Iterable[SSAValue]) -> bool:
        missing = next((it for it in values if not self._is_known(it)), None)
        if missing is not None and missing in self._loop.header.args and not self.reason:
            name = f"`{user_hint(missing.name_hint)}`" if missing.name_hint else "a value"
            self.reason = f"each turn needs {name} from the one before"
        return missing is None

    def _take(self, block: Block) -> None:
        *body, branch = block.ops
        self._known.update(block.args if self.ahead else ())
        own = self.ahead[block] = []
        is_vouched = True
        for op in body:
            if obstacle := self._obstacle(op):
                self.reason = self.reason or f"it {obstacle}"
            elif (
                op not in self._barred
                and (is_vouched or not self._reads_cells(op))
                and self._are_known(op.operands)
            ):
                own.append(op)
                self._known.update(op.results)
                continue
            # A check that is left to the fold may be what shows a cell to be there.
            is_vouched &= not isinstance(op, check.CheckOp) and "callee" not in op.properties
        if len(own) == len(body) and self._are_known(branch.operands[: len(branch.successors) - 1]):
            self.whole.add(block)

    def _is_given(self, value: SSAValue) -> bool:
        """Whether the fold needs it from the term."""
        for user in (use.operation for use in value.uses):
            if user.parent not in self.whole:
                if user not in self.ahead.get(user.parent or Block(), ()):
                    return constant_of(value) is None
            elif user.successors and any(
                value in passed and (target not in self.ahead or target is self._loop.header)
                for target, passed in edges(user)
            ):
                return constant_of(value) is None
        return False
