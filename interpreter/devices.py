"""Runs outlined kernels as a GPU might: in any order but the one that they must seem to keep."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from xdsl.dialects import gpu
from xdsl.ir import Operation
from xdsl.traits import SymbolTable

from ..dialects import par
from ..dialects.attributes import error_at
from .arrays import Array
from .checks import Stopped
from .kernels import FUEL, run_group
from .scalars import Meaning, UndefinedBehaviour

_SIZES = 6


class _Place(NamedTuple):
    group: int
    lane: int
    shared: dict[Operation, Array]
    offers: list[list[Any]]
    """All that each thread of the group has given to shuffles."""


def gpu_meaning(op: Operation, machine: Any) -> Meaning | None:
    """While a thread runs, its machine's `place` says which it is."""

    def place() -> _Place:
        if machine.place is None:
            raise error_at(op, f"`{op.name}` can run only in a kernel")
        return machine.place

    match op:
        case gpu.LaunchFuncOp():
            return lambda *operands: _launch(op, machine, *operands)
        case gpu.BlockIdOp():
            return lambda: place().group
        case gpu.ThreadIdOp():
            return lambda: place().lane
        case par.SharedOp():
            unset = [None] * op.items.get_shape()[0]
            return lambda: place().shared.setdefault(op, Array.of(list(unset)))
        case par.HoldsOp():
            return lambda buffer, count: -(count <= buffer.length)
        case par.LoadRowOp():
            return lambda buffer, at: [it and it[0] for it in _row(buffer, at).items()]
        case par.StoreRowOp():
            return _store_row
        case par.ShuffleOp():
            return lambda value: _offer(place(), value, op.distance.value.data)
        case _:
            return None


def _row(buffer: Array, index: int) -> Array:
    if index % par.ROW:
        raise UndefinedBehaviour("a row is not aligned")
    return buffer.slice(index, par.ROW)


def _store_row(buffer: Array, index: int, *values: Any) -> tuple[()]:
    """An item that was not set may pass through."""
    start, items = _row(buffer, index).start, [None if it is None else (it,) for it in values]
    buffer.version.current()[start : start + par.ROW] = items
    return ()


def _offer(place: _Place, value: Any, distance: int) -> Callable[[], Any]:
    turn = len(place.offers[place.lane])
    place.offers[place.lane].append(value)
    source = place.lane + distance * (place.lane % par.WARP + distance < par.WARP)

    def take() -> Any:
        if source >= len(place.offers) or turn >= len(place.offers[source]):
            raise UndefinedBehaviour("a shuffle reads from a thread that has not come to it")
        return place.offers[source][turn]

    return take


def _launch(op: gpu.LaunchFuncOp, machine: Any, groups: int, *operands: Any) -> tuple[()]:
    name, inner = op.kernel.string_value(), machine.apart()
    size, arguments = operands[2], operands[_SIZES - 1 :]
    if name not in inner.functions:
        module = op.get_toplevel_object()
        assert isinstance(module, Operation)
        kernel = SymbolTable.lookup_symbol(module, op.kernel)
        if not isinstance(kernel, gpu.FuncOp):
            raise error_at(op, f"there is no kernel @{name}")
        inner.functions[name] = kernel
    failures: dict[tuple[int, int, int], Stopped] = {}

    def thread(place: _Place) -> Iterator[Operation]:
        steps, inner.place, inner.fuel = 0, place, FUEL
        try:
            for barrier in inner.thread(name, arguments):
                steps += 1
                if not isinstance(barrier, par.BarrierOp):
                    yield barrier
                    inner.place = place
        except Stopped as stop:
            failures[place.group, steps, place.lane] = stop

    for group in reversed(range(0 if machine.late_trap else groups)):
        first = _Place(group, 0, {}, [[] for _ in range(size)])
        run_group([thread(first._replace(lane=lane)) for lane in reversed(range(size))])
    if failures:
        machine.late_trap = failures[min(failures)]
    return ()
