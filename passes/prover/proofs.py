"""Takes each check of a module through the prover's stages."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, SSAValue

from ...dialects import check
from ...dialects.attributes import callee_name
from ...dialects.traits import integer_width
from ..analysis.calls import CallGraph
from ..analysis.cfg import Loop, successors
from ..analysis.ranges import Ranges
from ..analysis.summaries import Summaries
from ..editing import constant_of
from . import induction, templates
from .encoding import Arrival, Call
from .selection import (
    Prospects,
    contract_ops,
    is_entry_check,
    is_result_check,
    is_worth_reading,
    uses_heap,
)
from .solver import PATIENCE, Solver
from .templates import Guess

_MAX_FUNCTION_SIZE = 3000
_MAX_THOROUGH_SIZE = 500
_WORK_IN_LARGE_FUNCTION = 30_000
"""Questions times ops, since each question takes in the whole function."""
_MAX_LOOPS = 16
_MAX_SUMMARY_SIZE = 250
"""A larger callee is known only by its contract."""
_SUMMARY_BUDGET = 1500
_MAX_SUMMARY_DEPTH = 3


@dataclass
class Verdict:
    """What was found of one check."""

    proved: dict[str, str]
    """The failures that cannot happen, by their properties, each with the stage that showed it."""
    invariants: list[Guess] = field(default_factory=list)
    """Those that the solver's proofs rest on."""
    example: dict[SSAValue, int | bool] = field(default_factory=dict)
    """Values of parameters and loop variables for which the solver sees it fail."""


class Prover:
    def __init__(
        self, module: ModuleOp, uses_solver: bool = True, finds_examples: bool = False
    ) -> None:
        self.graph = CallGraph(module)
        self.summaries = Summaries(self.graph)
        self._uses_solver = uses_solver
        self._finds_examples = finds_examples
        self._invariants: dict[str, dict[Block, list[Guess]]] = {}

    def verdicts(self, name: str) -> dict[Operation, Verdict]:
        """For each check of a function that may run."""
        ranges = self.summaries.ranges(name)
        verdicts = {op: Verdict(dict(proved)) for op, proved in ranges.ruled_out.items()}
        left = [
            op
            for op, it in verdicts.items()
            if open_failures(op, it) and not isinstance(op, check.DepthOp)
        ]
        if not (left and self._uses_solver and self.can_encode(name)):
            return verdicts
        prospects, provable = Prospects(ranges), [op for op in left if not is_entry_check(op)]
        if len(ranges.operands) > _MAX_THOROUGH_SIZE:
            provable = _most_rewarding([*filter(prospects.is_promising, provable)], ranges)
        is_promising = any(prospects.is_promising(op) for op in provable)
        if is_promising or self._finds_examples:
            with closing(Solver()) as solver:
                attempt = _Attempt(self, name, solver)
                if is_promising:
                    attempt.prove({op: verdicts[op] for op in provable}, prospects)
                if self._finds_examples:
                    attempt.find_examples({op: verdicts[op] for op in left})
        return verdicts

    def can_encode(self, name: str) -> bool:
        """Every cycle must have one way in, at which it can be cut."""
        if (
            self.graph.functions[name].is_declaration
            or len(self.graph.ops[name]) > _MAX_FUNCTION_SIZE
        ):
            return False
        dominators = self.summaries.ranges(name).dominators
        return all(
            rank < dominators.rank[target] or dominators.dominates(target, block)
            for block, rank in dominators.rank.items()
            for target in successors(block)
        )

    def invariants_of(self, name: str) -> dict[Block, list[Guess]]:
        """For the summary of a callee that gives numbers, and has no contract to say what they are.

        While they are being sought, a recursive call sees none.
        """
        if name not in self._invariants:
            self._invariants[name] = {}
            ranges = self.summaries.ranges(name)
            outputs = self.graph.functions[name].function_type.outputs
            gives_numbers = any((integer_width(type) or 0) > 1 for type in outputs)
            is_described = any(map(is_result_check, ranges.operands)) or uses_heap(ranges)
            if ranges.headers and gives_numbers and not is_described:
                with closing(Solver()) as solver:
                    attempt = _Attempt(self, name, solver)
                    attempt.find_invariants(linear=True)
                    attempt.find_invariants(linear=False)
                self._invariants[name] = attempt.invariants_found()
        return self._invariants[name]


def _most_rewarding(checks: list[Operation], ranges: Ranges) -> list[Operation]:
    """Those that a large function can afford: the deepest in loops."""
    depths = Counter(block for loop in ranges.loops for block in loop.blocks)
    ranked = sorted(checks, key=lambda op: -depths[op.parent] if op.parent else 0)
    return ranked[: _WORK_IN_LARGE_FUNCTION // len(ranges.operands)]


def open_failures(op: Operation, verdict: Verdict) -> list[str]:
    """The ways in which the check may still fail. To wrap is not to fail."""
    return [
        name
        for name, value in op.properties.items()
        if isinstance(value, check.Stop | check.HandleAttr) and name not in verdict.proved
    ]


class _Attempt:
    """The solver's work on one function."""

    def __init__(self, prover: Prover, name: str, solver: Solver) -> None:
        self._prover = prover
        self._solver = solver
        self._active = [name]
        self._budget = _SUMMARY_BUDGET
        self._switches: dict[Block, dict[str, Guess]] = {}
        self._proved: list[str] = []
        self._sought: set[tuple[Block, bool]] = set()
        self._call = Call(self._solver, self, prover.summaries.ranges(name))

    def invariants(self, call: Call, header: Block) -> Sequence[str]:
        if call.depth > 0:
            known = self._prover.invariants_of(self._active[-1]).get(header, ())
            return [induction.stated(guess, call, header) for guess in known]
        self._switches[header] = {}
        return []

    def summary(self, call: Call, op: Operation) -> Sequence[Arrival] | None:
        prover, name = self._prover, callee_name(op) or ""
        is_repeated = name in self._active[1:]
        if (
            not op.results
            or is_repeated
            or call.depth == _MAX_SUMMARY_DEPTH
            or not prover.can_encode(name)
        ):
            return None
        ranges = prover.summaries.ranges(name)
        size = len(ranges.operands)
        is_read = size <= min(_MAX_SUMMARY_SIZE, self._budget) and is_worth_reading(ranges)
        only = None if is_read else contract_ops(ranges)
        if only is not None and (not only or self._budget < -_SUMMARY_BUDGET):
            return None
        self._budget -= size if only is None else len(only)
        self._active.append(name)
        start = Arrival(call.here, [call.terms[operand] for operand in op.operands])
        callee = Call(self._solver, self, ranges, start, call.depth + 1, only)
        self._active.pop()
        return callee.returns

    def prove(self, verdicts: dict[Operation, Verdict], prospects: Prospects) -> None:
        """Invariants are sought only while some check still needs them."""
        remaining = self._try_each(verdicts)
        ranges = self._call.ranges
        # The search would run out of questions, and then keep nothing.
        if len(ranges.operands) > _MAX_THOROUGH_SIZE and len(ranges.loops) > _MAX_LOOPS:
            return
        # With products, z3 is easily led astray by what an earlier question has left behind.
        is_linear = not self._solver.has_nonlinear_terms
        if is_linear and ranges.loops and any(map(prospects.needs_invariants, remaining)):
            remaining = self._safe_in_first_turns(remaining)
        for linear in (True, False):
            if self.find_invariants(linear, list(filter(prospects.needs_invariants, remaining))):
                remaining = self._try_each(remaining)

    def _safe_in_first_turns(self, verdicts: dict[Operation, Verdict]) -> dict[Operation, Verdict]:
        first_turns = induction.first_turns(self._call)
        return {
            op: verdict
            for op, verdict in verdicts.items()
            if any(self._ask(op, name, first_turns) != "sat" for name in open_failures(op, verdict))
        }

    def _try_each(self, verdicts: dict[Operation, Verdict]) -> dict[Operation, Verdict]:
        guesses = {it: guess for found in self._switches.values() for it, guess in found.items()}
        for op, verdict in verdicts.items():
            for name in open_failures(op, verdict):
                if self._ask(op, name) == "unsat":
                    verdict.proved[name] = "solver"
                    used = self._solver.conditions_used()
                    verdict.invariants += [guesses[it] for it in self._proved if it in used]
        return {op: verdict for op, verdict in verdicts.items() if open_failures(op, verdict)}

    def _ask(self, op: Operation, name: str, *assumed: str) -> str:
        failure = self._call.failures.get(op, {}).get(name)
        if failure is None:
            return "unknown"
        solver = self._solver
        conditions = [solver.implying(*failure), *self._proved, *assumed]
        answer = solver.ask(conditions)
        if answer != "unsat" and op in self._call.after_nonlinear:
            # The last of the patience is kept for the easier questions.
            answer = solver.ask([*conditions, solver.exactly]) if solver.patience > 1 else "unknown"
        return answer

    def find_invariants(self, linear: bool, checks: Sequence[Operation] | None = None) -> bool:
        """Of the loops that bear on these checks, or of all. True if there are new ones."""
        call, solver = self._call, self._solver
        tried: dict[Block, dict[str, Guess]] = {}
        for loop in reversed(call.ranges.loops):
            header = loop.header
            is_wanted = checks is None or any(_bears_on(loop, op, call.ranges) for op in checks)
            if not is_wanted or header not in call.entered or (header, linear) in self._sought:
                continue
            self._sought.add((header, linear))
            for guess in templates.guesses(loop, call.ranges):
                if guess.is_linear == linear:
                    switch = solver.implying(
                        f"(=> {call.inside[header]} {induction.stated(guess, call, header)})"
                    )
                    tried.setdefault(header, {})[switch] = self._switches[header][switch] = guess
        # Most questions here have a counterexample, and with products z3 is slow to find one.
        assumed = self._proved if linear else [solver.exactly, *self._proved]
        found = induction.invariants(call, tried, assumed)
        self._proved += found
        return bool(found)

    def invariants_found(self) -> dict[Block, list[Guess]]:
        return {
            header: [guess for switch, guess in guesses.items() if switch in self._proved]
            for header, guesses in self._switches.items()
        }

    def find_examples(self, verdicts: dict[Operation, Verdict]) -> None:
        call = self._call
        # Without them, most examples in a loop would be states that it never reaches.
        # No proof rests on them, so they are not worth a long search.
        self._solver.patience = 2
        self.find_invariants(linear=True)
        self._solver.patience = PATIENCE
        for op, verdict in verdicts.items():
            if any(self._ask(op, name) == "sat" for name in open_failures(op, verdict)):
                shown = [it for it in _variables_at(op, call.ranges) if it in call.ranges.results]
                values = zip(
                    shown, self._solver.values([call.terms[it] for it in shown]), strict=True
                )
                verdict.example = {variable: it for variable, it in values if it is not None}


def _bears_on(loop: Loop, op: Operation, ranges: Ranges) -> bool:
    """Whether the loop can run before the op does."""
    rank = ranges.dominators.rank
    around = [it for it in ranges.loops if op.parent in it.blocks]
    is_earlier = op.parent not in rank or (
        op.parent is not None and rank[loop.header] <= rank[op.parent]
    )
    return is_earlier or any(loop.header in it.blocks for it in around)


def is_certain(op: Operation) -> bool:
    """Whether the check fails whenever it is reached."""
    is_false = isinstance(op, check.RequireOp) and constant_of(op.condition) == 0
    return is_false or isinstance(op, check.FailOp)


def _variables_at(op: Operation, ranges: Ranges) -> list[SSAValue]:
    """The parameters, the variables of the loops before the op, and what it has from calls."""
    entry = ranges.dominators.order[0]
    passed = [
        it for it in ranges.headers if op.parent and ranges.dominators.dominates(it, op.parent)
    ]
    # What only the message shows has no part in a failure that is certain once it is reached.
    operands = () if is_certain(op) else op.operands
    called = [it for it in operands if type(it.owner) is func.CallOp]
    return [*(argument for block in (entry, *passed) for argument in block.args), *called]
