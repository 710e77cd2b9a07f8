"""Follows what may be true of a function's variables along each of its paths."""

from collections.abc import Container, Hashable
from typing import Any

from xdsl.ir import Block, SSAValue

from ...dialects.hhat import typed
from ...dialects.hhat.base import HatOp

State = dict[Hashable, frozenset[Any]]
"""For each subject, the facts that hold of it on some path."""


def _joined(first: State | None, second: State | None) -> State | None:
    if first is None or second is None:
        return second if first is None else first
    return {**first, **{key: facts | first.get(key, facts) for key, facts in second.items()}}


class Flow:
    repeats = True
    """Whether a loop's end leads back to its start."""

    def __init__(self, function: typed.FunctionOp) -> None:
        self.function = function
        self.state: State = {}
        self._open: dict[Block, list[typed.VariableOp]] = {}
        """The blocks that control is in, the outermost first, and their variables so far."""
        self._left: dict[SSAValue, State | None] = {}

    def step(self, op: HatOp) -> None:
        """An op runs. If it has regions, they follow."""

    def passed(self, op: HatOp) -> None:
        """Control has come out of an op."""

    def ends(self, variable: typed.VariableOp, where: HatOp | Block) -> None:
        """A variable's scope ends, ahead of an op or at the end of its block."""

    def closes(self, block: Block) -> None:
        """Control leaves a block, whose variables have ended."""

    def watched(self) -> Container[Block | None]:
        """The blocks without variables that `closes` must hear of."""
        return ()

    def falls_out(self, op: HatOp) -> None:
        """Control reaches the end of a scope or of the function."""

    def facts(self, subject: Hashable) -> frozenset[Any]:
        return self.state.get(subject, frozenset())

    def run(self) -> None:
        if self._block(self.function.block, {}) is not None:
            self.falls_out(self.function)

    def _block(self, block: Block, state: State) -> State | None:
        self.state = dict(state)
        self._open[block] = []
        goes_on = all(self._op(op) for op in block.ops if isinstance(op, HatOp))
        if goes_on:
            self._leave(block, block)
        del self._open[block]
        return self.state if goes_on else None

    def _leave(self, outermost: Block, where: HatOp | Block) -> None:
        watched = self.watched()
        for block, variables in reversed(self._open.items()):
            if variables or block in watched:
                for variable in reversed(variables):
                    self.ends(variable, where)
                    self.state.pop(variable.result, None)
                self.closes(block)
            if block is outermost:
                return

    def _op(self, op: HatOp) -> bool:
        """Whether control goes on after it."""
        self.step(op)
        if isinstance(op, typed.VariableOp):
            next(reversed(self._open.values())).append(op)
        elif isinstance(op, typed.ReturnOp):
            self._leave(self.function.block, op)
            return False
        elif isinstance(op, typed.LeaveOp):
            label = op.operands[0]
            assert isinstance(label.owner, Block)
            self._leave(label.owner, op)
            self._left[label] = _joined(self._left[label], self.state)
            return False
        elif op.regions:
            if (after := self._regions(op, self.state)) is None:
                return False
            self.state = after
        self.passed(op)
        return not (op.results and op.type.name == "!")

    def _regions(self, op: HatOp, entry: State) -> State | None:
        if isinstance(op, typed.ScopeOp):
            self._left[op.block.args[0]] = None
            if (end := self._block(op.block, entry)) is not None:
                self.falls_out(op)
            return _joined(end, self._left.pop(op.block.args[0]))
        if isinstance(op, typed.IfOp):
            # Not a generator: Python 3.12 has a fixed limit on recursion through C.
            return _joined(*[self._block(it.block, entry) for it in op.regions])
        if not isinstance(op, typed.LoopOp | typed.ForOp):
            return self._block(op.block, entry)
        while True:
            again = _joined(entry, self._block(op.block, entry)) or {}
            if again == entry or not self.repeats:
                return again if isinstance(op, typed.ForOp) else None
            entry = again
