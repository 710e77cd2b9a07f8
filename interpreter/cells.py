"""What the ops of `dialects.cells` do.

Python's own counts and collector stand for those of compiled code. So in a program that has weak
references, a register is emptied once its value is no longer used.
"""

import gc
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, SSAValue

from ..dialects import cells, check, heap
from ..runtime.layout import FIRST_COLLECTION
from .scalars import Meaning, UndefinedBehaviour

_OBSERVERS = (cells.StrongOp, cells.CollectOp, func.CallOp, check.TryCallOp)


class _Watched(list[Any]):
    __slots__ = ("__weakref__",)


class Cells:
    def __init__(self, module: ModuleOp) -> None:
        self._has_weak = any(isinstance(op, cells.StrongOp) for op in module.walk())
        self._new_tracked = 0
        self._allowance = FIRST_COLLECTION

    @contextmanager
    def running(self) -> Iterator[None]:
        """A weak reference can see when cycles go, so Python must not choose the time."""
        is_paused = self._has_weak and gc.isenabled()
        if is_paused:
            gc.disable()
        try:
            yield
        finally:
            if is_paused:
                gc.enable()

    def meaning(self, op: Operation) -> Meaning | None:
        match op:
            case cells.SameOp():
                return lambda left, right: -(left is right)
            case cells.VectorGetOp() if len(op.results) == 1:
                return lambda vector, index: _items(vector, index)[index][0]
            case cells.VectorGetOp():
                return lambda vector, index: _items(vector, index)[index]
            case cells.VectorSetOp():
                return lambda vector, index, *item: _items(vector, index).__setitem__(index, item)
            case cells.VectorPushOp():
                return _push
            case cells.VectorRemoveOp():
                return _remove
            case cells.WatchedCellOp():
                return self._tracked if op.tracked else lambda *fields: _Watched(fields)
            case cells.WeakOp():
                return weakref.ref
            case cells.PinOp():
                return lambda cell: cell
            case cells.RegionOp():
                return lambda: None
            case cells.StrongOp():
                return lambda handle: handle()
            case cells.CollectOp() if self._has_weak and not op.at_exit:
                return self._collect
            case cells.CollectOp() | cells.KeepOp():
                return lambda *_: ()
            case _:
                return None

    def _tracked(self, *fields: Any) -> _Watched:
        self._new_tracked += 1
        if self._has_weak and self._new_tracked > self._allowance:
            self._allowance *= 2
            self._collect()
        return _Watched(fields)

    def _collect(self) -> tuple[()]:
        self._new_tracked = 0
        gc.collect()
        return ()

    def unused_at(self, function: func.FuncOp) -> dict[Operation, list[SSAValue]]:
        """For each op that may look at a weak reference, the objects that are not used again."""
        if not self._has_weak:
            return {}
        blocks = list(function.body.blocks)
        values = [it for block in blocks for op in block.ops for it in op.results]
        objects = [
            it for it in (*values, *(a for b in blocks for a in b.args)) if it.type == heap.OBJECT
        ]
        live_in: dict[Block, set[SSAValue]] = {block: set() for block in blocks}
        live_at: dict[Operation, set[SSAValue]] = {}
        changed = True
        while changed:
            changed = False
            for block in reversed(blocks):
                live = set[SSAValue]()
                for op in reversed(block.ops):
                    live.update(*(live_in[target] for target in op.successors))
                    live.difference_update(op.results)
                    live.update(it for it in op.operands if it.type == heap.OBJECT)
                    if isinstance(op, _OBSERVERS):
                        live_at[op] = set(live)
                live.difference_update(block.args)
                changed |= live != live_in[block]
                live_in[block] = live
        return {op: [it for it in objects if it not in live] for op, live in live_at.items()}


def _items(vector: list[Any], index: int) -> list[Any]:
    if not 0 <= index < vector[1]:
        raise UndefinedBehaviour("an index is out of bounds")
    return vector[0]


def _push(vector: list[Any], *item: Any) -> None:
    if not vector[1]:
        vector[0] = []
    vector[0].append(item)
    vector[1] += 1


def _remove(vector: list[Any], index: int) -> None:
    del _items(vector, index)[index]
    vector[1] -= 1
