"""Guesses at a loop's invariants. Most are wrong; induction keeps those that are not."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, permutations
from typing import NamedTuple

from xdsl.dialects import arith
from xdsl.ir import Block, Operation, SSAValue

from ...dialects.check import plain_name
from ...dialects.traits import integer_width
from ..analysis.cfg import Loop, incoming
from ..analysis.ranges import Ranges
from ..editing import constant_of
from .selection import has_contract
from .solver import number

_MAX_VARIABLES = 6
_MAX_FIXED_VALUES = 8
_MAX_CONSTANTS = 8
_ORDERED = (
    "arith.add",
    "arith.sub",
    "arith.mul",
    "arith.div",
    "arith.rem",
    "arith.min",
    "arith.max",
    "arith.select",
    "check.bounds",
)
"""The ops whose operands may bound a variable."""


class Start(NamedTuple):
    """What a loop's variable was on the way in."""

    variable: SSAValue


class Guess(NamedTuple):
    """A fact about `values`, which fill the holes of both its texts."""

    formula: str
    words: str
    values: Sequence[SSAValue | Start | int]
    is_linear: bool = True

    def said_of(
        self,
        terms: Mapping[SSAValue, str],
        now: Mapping[SSAValue, str],
        start: Mapping[SSAValue, str],
    ) -> str:
        def term(it: SSAValue | Start | int) -> str:
            if isinstance(it, SSAValue):
                return now.get(it) or terms[it]
            return number(it) if isinstance(it, int) else start[it.variable]

        return self.formula.format(*map(term, self.values))


def _is_number(value: SSAValue) -> bool:
    return (integer_width(value.type) or 0) > 1 and constant_of(value) is None


def _block_of(value: SSAValue) -> Block | None:
    return value.owner if isinstance(value.owner, Block) else value.owner.parent


def guesses(loop: Loop, ranges: Ranges) -> list[Guess]:
    variables = [it for it in loop.header.args if _is_number(it)][:_MAX_VARIABLES]
    inside = [op for block in loop.blocks for op in block.ops]
    comparisons = [op for op in ranges.operands if type(op) is arith.CmpiOp]
    mentioned = [
        *(it for op in inside if type(op) is arith.CmpiOp for it in op.operands),
        *(it for op in comparisons for it in op.operands),
        *(it for op in inside if plain_name(op).startswith(_ORDERED) for it in op.operands),
    ]
    fixed = [
        it for it in dict.fromkeys(mentioned) if _is_number(it) and _is_fixed(it, loop, ranges)
    ]
    constants = dict.fromkeys(constant_of(it) for op in comparisons for it in op.operands)

    has_square = any(plain_name(op) == "arith.muli" and len(set(op.operands)) == 1 for op in inside)

    found: list[Guess] = []
    for variable in variables:
        found += _orders(variable, Start(variable), [0])
        for other in fixed[:_MAX_FIXED_VALUES]:
            found += _orders(variable, other, [-1, 0, 1])
            found += _orders_once_moved(variable, other)
            if has_square:
                found.append(
                    Guess("(<= (* {0} {0}) {1})", "{0} * {0} <= {1}", (variable, other), False)
                )
        low, high = ranges.results[variable]
        limits = [it for it in constants if isinstance(it, int) and low <= it <= high]
        for limit in limits[:_MAX_CONSTANTS]:
            found += _orders(variable, limit, [-1, 0] if low < limit < high else [-1])
    for first, second in combinations(variables, 2):
        found += _orders(first, second, [-1, 0, 1])
        found += _distances(first, second)
    # Only a contract would say that the values do not begin at 0.
    for first, second in permutations(variables, 2) if has_contract(ranges) else ():
        if _flows_back(second, first, loop):
            found.append(_not_zero_once_moved(first, second))
    for total, *parts in permutations(variables, 3):
        if variables.index(parts[0]) < variables.index(parts[1]):
            found += _sums(total, *parts)
    return [*found, *_in_step(variables, loop, ranges)]


def _is_fixed(value: SSAValue, loop: Loop, ranges: Ranges) -> bool:
    """Whether the value is made before the loop, on every path to it."""
    block = _block_of(value)
    rank = ranges.dominators.rank
    return (
        block is not None
        and block in rank
        and block is not loop.header
        and ranges.dominators.dominates(block, loop.header)
    )


def _orders(
    variable: SSAValue, other: SSAValue | Start | int, slacks: Sequence[int]
) -> Iterator[Guess]:
    for slack in slacks:
        for less, more in (("{0}", "{1}"), ("{1}", "{0}")):
            words = f"{less} < {more}" if slack < 0 else f"{less} <= {more}{' + 1' * slack}"
            yield Guess(f"(<= {less} (+ {more} {number(slack)}))", words, (variable, other))


def _orders_once_moved(variable: SSAValue, limit: SSAValue) -> Iterator[Guess]:
    """A counter may begin past its limit, and the loop then never turns."""
    for relation, slack in (("<=", ""), (">=", ""), ("<=", " + 1"), (">=", " - 1")):
        bound = f"({slack[1]} {{1}} 1)" if slack else "{1}"
        formula = f"(or ({relation} {{0}} {bound}) (= {{0}} {{2}}))"
        yield Guess(
            formula,
            f"{{0}} {relation} {{1}}{slack} once it has moved",
            (variable, limit, Start(variable)),
        )


def _not_zero_once_moved(heir: SSAValue, source: SSAValue) -> Guess:
    """A variable takes over another's value, which the loop may have tested, as Euclid's does."""
    formula = "(or (distinct {0} 0) (and (= {0} {2}) (= {1} {3})))"
    return Guess(formula, "{0} != 0 once it has moved", (heir, source, Start(heir), Start(source)))


def _distances(first: SSAValue, second: SSAValue) -> Iterator[Guess]:
    values = first, second, Start(first), Start(second)
    for sign in "+-":
        for relation, words in (("<=", "never grows"), (">=", "never shrinks")):
            formula = f"({relation} ({sign} {{0}} {{1}}) ({sign} {{2}} {{3}}))"
            yield Guess(formula, f"{{0}} {sign} {{1}} {words}", values)


def _sums(total: SSAValue, first: SSAValue, second: SSAValue) -> Iterator[Guess]:
    values = total, first, second, Start(total), Start(first), Start(second)
    for relation, words in (("<=", "no more"), (">=", "no less")):
        formula = f"({relation} (- {{0}} {{1}} {{2}}) (- {{3}} {{4}} {{5}}))"
        yield Guess(formula, f"{{0}} grows {words} than {{1}} + {{2}}", values)


def _in_step(variables: Sequence[SSAValue], loop: Loop, ranges: Ranges) -> Iterator[Guess]:
    """Variables that move with a counter: by a bounded term, a fixed value, or the counter."""
    steps = {variable: _steps(variable, loop, ranges) for variable in variables}
    for counter, variable in permutations(variables, 2):
        strides = {
            sign * int(it) if (it := constant_of(term)) else 0 for sign, term, _ in steps[counter]
        }
        if len(strides) != 1 or 0 in strides:
            continue
        stride, values = strides.pop(), (variable, Start(variable), counter, Start(counter))
        moved, turns = (
            f"(* {abs(stride)} (- {{0}} {{1}}))",
            "(- {2} {3})" if stride > 0 else "(- {3} {2})",
        )
        for sign, term, (low, high) in steps[variable]:
            for relation, extent in (("<=", "at most"), (">=", "at least")):
                formula = f"({relation} (* {number(sign)} {moved}) (* {{4}} {turns}))"
                words = (
                    f"{{0}} {'grows' if sign > 0 else 'falls'} by {extent} {{4}} a step of {{2}}"
                )
                for bound in dict.fromkeys((low, high, 0)):
                    if abs(bound) < 1 << 62:
                        yield Guess(formula, words, (*values, bound))
                if _is_number(term) and _is_fixed(term, loop, ranges):
                    yield Guess(formula, words, (*values, term), is_linear=False)
            if stride == sign == 1 and (offset := _offset_from(term, counter)) is not None:
                ends = f"(+ {{2}} {{3}} {number(2 * offset - 1)})"
                formula = f"(= (* 2 (- {{0}} {{1}})) (* (- {{2}} {{3}}) {ends}))"
                yield Guess(formula, "{0} is the sum of {2} so far", values, is_linear=False)


def _offset_from(term: SSAValue, counter: SSAValue) -> int | None:
    op = term.owner
    if isinstance(op, Operation) and plain_name(op) == "arith.addi" and op.operands[0] is counter:
        offset = constant_of(op.operands[1])
        return offset if isinstance(offset, int) else None
    return 0 if term is counter else None


def _steps(
    variable: SSAValue, loop: Loop, ranges: Ranges
) -> list[tuple[int, SSAValue, tuple[int, int]]]:
    """Each term that some turn adds (1) to the variable or subtracts (-1), with its interval."""
    found: list[tuple[int, SSAValue, tuple[int, int]]] = []
    for op, index in [(use.operation, use.index) for use in variable.uses]:
        sign = {"arith.addi": 1, "arith.subi": -1 if index == 0 else 0}.get(plain_name(op))
        if sign and op in ranges.operands and _flows_back(op.results[0], variable, loop):
            size = ranges.operands[op][1 - index]
            found += [(sign, op.operands[1 - index], size)] if size else []
    return found


def _flows_back(value: SSAValue, variable: SSAValue, loop: Loop) -> bool:
    """Whether the value can become the variable in the next turn."""
    sources = [variable]
    for source in sources:
        block = source.owner
        if isinstance(block, Block) and block in loop.blocks:
            passed = [values[block.args.index(source)] for _, values in incoming(block) or ()]
            sources += [it for it in dict.fromkeys(passed) if it not in sources]
    return value in sources
