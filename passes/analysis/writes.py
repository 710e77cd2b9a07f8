"""Which places in cells an op may write or read, also through the calls that it makes."""

from collections.abc import Callable, Iterable

from xdsl.ir import Attribute, Operation

from ...dialects import cells, heap
from ...dialects.attributes import callee_name
from ...dialects.cells import Place
from .calls import CallGraph

Places = frozenset[Place | None]
"""`None` is a place without a name, which may be any."""

NOWHERE: Places = frozenset()


def written_by(op: Operation) -> Places:
    if op.name == "link.call":
        return frozenset({None})
    if not isinstance(op, heap.StoreOp | cells.VectorOp) or isinstance(op, cells.VectorGetOp):
        return NOWHERE
    place = cells.place_of(op)
    if place is None or isinstance(op, cells.VectorSetOp) or place.part not in cells.VECTOR_PARTS:
        return frozenset({place})
    return frozenset(place._replace(part=part) for part in cells.VECTOR_PARTS)


def read_by(op: Operation) -> Places:
    if not isinstance(op, heap.LoadOp | cells.VectorGetOp):
        return NOWHERE
    return frozenset(changed_through(op, it) for it in op.result_types or [None])


def changed_through(access: Operation, type: Attribute | None) -> Place | None:
    """A vector's array is another value once an item is set, though it is where it was."""
    place = cells.place_of(access)
    if place and place.part == cells.EXTENT and type == heap.ARRAY:
        return place._replace(part=cells.ITEMS)
    return place


def overlaps(places: Places, place: Place | None) -> bool:
    return bool(places) and (place is None or place in places or None in places)


class Writes:
    def __init__(self, graph: CallGraph, own: Callable[[Operation], Places] = written_by) -> None:
        self._own = own
        self._of_functions: dict[str, Places] = {}
        for group in graph.components:
            places = NOWHERE.union(*{self.by(op) for name in group for op in graph.ops[name]})
            self._of_functions.update(dict.fromkeys(group, places))

    def by(self, op: Operation) -> Places:
        if "callee" in op.properties:
            return self._of_functions.get(callee_name(op) or "", NOWHERE)
        return self._own(op)


class Accesses:
    def __init__(self, graph: CallGraph) -> None:
        self.reads, self._writes = Writes(graph, read_by), Writes(graph)

    def stale_in(self, ops: Iterable[Operation]) -> Callable[[Operation], bool]:
        """A test whether an op reads what one of these may write."""
        written = NOWHERE.union(*set(map(self._writes.by, ops)))
        return lambda op: any(overlaps(written, it) for it in self.reads.by(op))
