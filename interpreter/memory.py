"""Holds an interpreted call to the heap's limit. Values count as compiled code would store them."""

from collections.abc import Callable, Iterable
from typing import Any

from xdsl.ir import Operation

from ..dialects import heap
from ..runtime.subset import WORD
from .arrays import Array
from .scalars import Meaning

_ASK_FOR_LIMIT_AT = 1 << 20


class Meter:
    """It sees no value go. So once enough has been made, it measures what is still held."""

    def __init__(self, limit: Callable[[], int], roots: Callable[[], Iterable[Any]]) -> None:
        self._limit, self._roots = limit, roots
        self._allowance = _ASK_FOR_LIMIT_AT

    def metered(self, op: Operation, compute: Meaning) -> Meaning:
        """For an op that allocates. Past the limit it raises `MemoryError`."""
        if isinstance(op, heap.AllocateOp | heap.UpdateOp):
            return self._of_array(op, compute)
        size = WORD * (1 + len(op.operands))
        return lambda *operands: self._take(size) or compute(*operands)

    def _of_array(self, op: heap.AllocateOp | heap.UpdateOp, compute: Meaning) -> Meaning:
        layout, is_new = heap.layout(op.items), isinstance(op, heap.AllocateOp)
        reserves = isinstance(op, heap.ReserveOp | heap.WriteOp)

        def make(*operands: Any) -> Any:
            if is_new or reserves:
                self._take(max(operands[0 if is_new else 2], 0) * layout.size)
            old = [] if is_new else operands[0].version.current()
            old_length, results = len(old), compute(*operands)
            version = (results if type(results) is Array else results[0]).version
            version.layout, items = layout, version.current()
            if not is_new:
                added = len(items) - old_length if items is old else len(items)
                self._take(added * layout.size, version)
            return results

        return make

    def _take(self, size: int, made: Any = None) -> None:
        """`made` is the version of an array that holds those bytes already."""
        self._allowance -= size
        if self._allowance < 0:
            limit = self._limit()
            roots = [*self._roots(), *([Array(made, 0, 0)] if made else ())]
            free = limit - _size_of(roots) - (0 if made else size)
            self._allowance = max(free, limit // 8)
            if free < 0:
                raise MemoryError


def _size_of(pending: list[Any]) -> int:
    size, seen = 0, set[int]()
    while pending:
        value = pending.pop()
        if type(value) is Array:
            items, layout = value.version.items, value.version.layout
            # An array that no op has made is a constant, or the host's.
            if items and layout and id(items) not in seen:
                seen.add(id(items))
                size += len(items) * layout.size
                pending += items if layout.references else ()
        elif type(value) is tuple:
            pending += value
        elif isinstance(value, list) and id(value) not in seen:
            seen.add(id(value))
            size += WORD * (1 + len(value))
            pending += value
    return size
