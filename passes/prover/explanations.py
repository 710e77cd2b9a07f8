"""Says why a check is gone or has stayed, in the programmer's own names."""

from collections.abc import Mapping

from xdsl.dialects import arith
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.traits import SymbolTable

from ...dialects import check
from ...dialects.attributes import callee_name, user_hint, user_name
from ...dialects.builder import FLOAT_PREDICATES, INTEGER_PREDICATES, predicate_of
from ...dialects.functions import source_name
from ...dialects.traits import Interval, integer_width
from ..analysis import intervals
from ..analysis.knowledge import type_range
from ..analysis.ranges import Ranges
from ..editing import constant_of
from .proofs import Verdict, is_certain, open_failures
from .templates import Guess, Start

_DEPTH = 3
_MAX_INVARIANTS = 3
_SYMBOLS = {
    **{"addi": "+", "subi": "-", "muli": "*", "addf": "+", "subf": "-", "mulf": "*", "divf": "/"},
    **{"divsi": "/", "divui": "/", "remsi": "%", "remui": "%"},
    **{"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="},
}
_STAGES = {
    "solver": "the solver",
    "relations": "how its operands are made or were compared",
    "bits": "its known bits",
}
_UNNAMED = "..."
_LIBRARY = "newel."


def kind_of_check(op: Operation) -> str:
    match op:
        case check.RequireOp():
            return op.kind.data
        case check.OverflowOp():
            return "overflow"
        case check.DivisionOp():
            return "division"
        case check.FailOp():
            return "unreachable"
        case _:
            return op.name.removeprefix("check.")


def _is_about_types(op: Operation) -> bool:
    """The numbers that stand for a value of any type, and for its type, mean nothing to a user."""
    return kind_of_check(op) == "type"


def _bound(value: int, width: int) -> str:
    least, greatest = intervals.full(width)
    near = {least: "MIN", least + 1: "MIN + 1", greatest: "MAX", greatest - 1: "MAX - 1"}
    return near.get(value, str(value)) if width > 8 else str(value)


class Explainer:
    def __init__(self, ranges: Ranges, parameters: Mapping[SSAValue, str]) -> None:
        self._ranges = ranges
        self._parameters = parameters

    def _name(self, value: SSAValue) -> str | None:
        return self._parameters.get(value, value.name_hint and user_hint(value.name_hint))

    def text(self, value: SSAValue, depth: int = _DEPTH, nested: bool = False) -> str:
        if (number := constant_of(value)) is not None:
            return str(number != 0).lower() if integer_width(value.type) == 1 else str(number)
        if name := self._name(value):
            return name
        return (
            self._expression(value.owner, depth, nested)
            if isinstance(value.owner, Operation)
            else _UNNAMED
        )

    def _expression(self, op: Operation, depth: int = _DEPTH, nested: bool = False) -> str:
        if depth == 0:
            return _UNNAMED
        name = check.plain_name(op).partition(".")[2]
        if isinstance(op, arith.CmpiOp | arith.CmpfOp):
            name = predicate_of(
                op, INTEGER_PREDICATES if isinstance(op, arith.CmpiOp) else FLOAT_PREDICATES
            )[-2:]
        symbol = (
            {"andi": "and", "ori": "or"}.get(name)
            if integer_width(op.results[0].type) == 1
            else None
        )
        symbol = symbol or _SYMBOLS.get(name)
        operands = [
            self.text(
                it,
                depth - 1,
                nested=symbol not in (None, "and", "or")
                and name not in ("eq", "ne", "lt", "le", "gt", "ge"),
            )
            for it in op.operands
        ]
        if name == "subi" and constant_of(op.operands[0]) == 0:
            return f"-{operands[1]}"
        if symbol:
            text = f" {symbol} ".join(operands)
            return f"({text})" if nested else text
        if callee := callee_name(op):
            if callee.startswith(_LIBRARY):
                return f"{callee.rpartition('.')[2]}({_UNNAMED})"
            function = SymbolTable.lookup_symbol(op, callee)
            name = source_name(function) if isinstance(function, FuncOp) else user_name(callee)
            return f"{name}({_UNNAMED})"
        return operands[0] if len(operands) == 1 and op.name.startswith("arith.") else _UNNAMED

    def _claim(self, op: Operation, failure: str) -> str:
        """What must be true for the check not to fail in this way."""
        texts = [self.text(operand) for operand in op.operands[:2]]
        match op:
            case check.OverflowOp():
                return f"`{self._expression(op)}` fits"
            case check.DivisionOp() if failure == "zero":
                return f"`{texts[1]}` is not 0"
            case check.DivisionOp():
                return f"`{self._expression(op)}` is not MIN by -1"
            case check.BoundsOp():
                return f"`0 <= {texts[0]} < {texts[1]}`"
            case check.RequireOp() if _is_about_types(op):
                return "the types are right"
            case check.RequireOp() if not is_certain(op):
                is_told = _UNNAMED not in texts[0] and texts[0] != "true"
                return f"`{texts[0]}`" if is_told else "the condition holds"
            case _:
                return "this place is never reached"

    def _known(self, op: Operation) -> str:
        """The intervals of what the check is about."""
        tested = op.operands[0].owner if isinstance(op, check.RequireOp) else op
        if not isinstance(tested, Operation) or is_certain(op) or _is_about_types(op):
            return ""
        facts: dict[str, None] = {}
        for value, size in zip(
            tested.operands, self._ranges.operands.get(tested, ()), strict=False
        ):
            text, width = self.text(value), integer_width(value.type) or 0
            is_idle = (
                isinstance(op, check.DivisionOp)
                and value is not op.rhs
                and not check.stops(op.overflow)
            )
            if (
                size
                and width > 1
                and not is_idle
                and constant_of(value) is None
                and text != _UNNAMED
            ):
                facts[f"`{text}` {self._extent(size, value)}"] = None
        return " and ".join(facts)

    def _extent(self, size: Interval, value: SSAValue) -> str:
        if size == type_range(value):
            return "can be anything"
        low, high = (_bound(it, integer_width(value.type) or 0) for it in size)
        return f"is {low}" if low == high else f"is from {low} to {high}"

    def _invariant(self, guess: Guess) -> str:
        def word(it: SSAValue | Start | int) -> str:
            if isinstance(it, Start):
                return f"the first {self.text(it.variable)}"
            return self.text(it, nested=True) if isinstance(it, SSAValue) else str(it)

        return guess.words.format(*map(word, guess.values))

    def reason(self, op: Operation, verdict: Verdict) -> str:
        missing = sorted(open_failures(op, verdict), reverse=True)
        return self._why_kept(op, verdict, missing) if missing else self._why_erased(op, verdict)

    def _why_kept(self, op: Operation, verdict: Verdict, missing: list[str]) -> str:
        claims = " and that ".join(self._claim(op, failure) for failure in missing)
        values = [
            f"{self.text(variable)} = {str(value).lower()}"
            for variable, value in verdict.example.items()
            if self.text(variable) != _UNNAMED and not _is_about_types(op)
        ]
        example = f"counterexample: {', '.join(dict.fromkeys(values))}" if values else ""
        return "; ".join(filter(None, [f"cannot prove that {claims}", self._known(op), example]))

    def _why_erased(self, op: Operation, verdict: Verdict) -> str:
        if isinstance(op, check.DivisionOp) and constant_of(op.rhs) not in (None, 0, -1):
            return "the divisor is a constant other than 0 and -1"
        claim, stages = self._claim(op, max(verdict.proved)), verdict.proved.values()
        if used := list(dict.fromkeys(map(self._invariant, verdict.invariants))):
            invariants = "; ".join(
                used[:_MAX_INVARIANTS] + ["and more"] * (len(used) > _MAX_INVARIANTS)
            )
            return f"{claim}, by the solver and what the loop keeps true: {invariants}"
        for stage, words in _STAGES.items():
            if stage in stages:
                return f"{claim}, by {words}"
        return f"{claim}, as {self._known(op) or 'the tests before it show'}"
