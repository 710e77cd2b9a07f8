"""Who calls whom."""

from collections.abc import Iterable
from operator import attrgetter

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import CallOp, ReturnOp
from xdsl.ir import Operation
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect

from ...dialects.attributes import callee_name
from ...dialects.check import CheckOp, TryCallOp
from ...dialects.functions import COLD, COMPUTES, TOTAL, functions_of
from ...dialects.host import ExportOp, WriteOp, WriteStringOp, WriteTextOp
from ...dialects.traits import Repeatable, has_trait, is_pure
from .cfg import is_plain, is_plain_branch, ops_within

_name_of = attrgetter("name")

_NEEDING_HEAP = ("heap.", "host.heap", "process.")
"""A `heap.length` can outlive every array."""


class CallGraph:
    def __init__(self, module: ModuleOp) -> None:
        self.functions = functions_of(module)
        self.ops = {name: ops_within(it) for name, it in self.functions.items()}
        self.references: dict[str, list[tuple[Operation, str]]] = {
            name: [
                (op, callee)
                for op in ops
                if "callee" in op.properties and (callee := callee_name(op)) in self.functions
            ]
            for name, ops in self.ops.items()
        }
        """For each function, the ops in it that name a function, with that function."""
        self.components = self._components()
        """The groups of functions that call each other, callees before their callers."""
        self._component = {name: group for group in self.components for name in group}

    def callees(self, name: str) -> list[str]:
        return [callee for _, callee in self.references[name]]

    def in_cycle(self, caller: str, callee: str) -> bool:
        """Whether the callee can lead back to its caller."""
        return self._component[caller] is self._component[callee]

    def is_recursive(self, name: str) -> bool:
        return any(self.in_cycle(name, callee) for callee in self.callees(name))

    def lone_recursions(self) -> list[str]:
        """The functions that call themselves, and are in a cycle with no other."""
        return [it for it, *rest in self.components if not rest and self.is_recursive(it)]

    def calls_from_outside(self, name: str) -> list[CallOp]:
        """The plain calls of a function that other functions make."""
        return [
            call
            for caller, references in self.references.items()
            for call, callee in references
            if callee == name != caller and isinstance(call, CallOp)
        ]

    def reachable(self, roots: Iterable[str]) -> set[str]:
        found, pending = set[str](), list(roots)
        while pending:
            if (name := pending.pop()) not in found:
                found.add(name)
                pending += self.callees(name)
        return found

    def tried(self) -> list[str]:
        """The functions whose failure some call catches."""
        references = (it for each in self.references.values() for it in each)
        return [name for op, name in references if isinstance(op, TryCallOp)]

    def with_callers(self, marked: set[str]) -> set[str]:
        """The marked functions, and all that can reach one."""
        found = set(marked)
        for group in self.components:
            if any(it in found for name in group for it in (name, *self.callees(name))):
                found.update(group)
        return found

    def writers(self) -> set[str]:
        """The functions that can write output."""
        writes = (WriteOp, WriteTextOp, WriteStringOp)
        return self.with_callers(
            {name for name, ops in self.ops.items() if any(type(op) in writes for op in ops)}
        )

    def having(self, *names: str) -> list[str]:
        """The functions with such an op, whose control flow is plain."""
        wanted = set(names)
        return [
            name
            for name, ops in self.ops.items()
            if not wanted.isdisjoint(map(_name_of, ops)) and all(map(is_plain, ops))
        ]

    def process_ops(self) -> list[Operation]:
        return [op for ops in self.ops.values() for op in ops if op.name.startswith("process.")]

    def only_computes(self, name: str, reading: bool = False) -> bool:
        """Whether a call gives its results or fails, and does no more. `reading` allows loads."""
        return all(
            all(_only_computes(op, reading) for op in self.ops[it])
            and (
                not self.functions[it].is_declaration
                or self.functions[it].attributes.keys() & {TOTAL, COMPUTES}
            )
            for it in self.reachable([name])
        )

    def heap_users(self) -> list[str]:
        """The functions in which a value of the `heap` dialect occurs, or the heap itself."""
        return [
            name
            for name, function in self.functions.items()
            if not function.is_declaration
            and (
                any(
                    value.type.name.startswith("heap.")
                    for values in (function.args, *(op.results for op in self.ops[name]))
                    for value in values
                )
                or any(op.name.startswith(_NEEDING_HEAP) for op in self.ops[name])
            )
        ]

    def _components(self) -> list[list[str]]:
        """Tarjan's algorithm, without recursion."""
        components: list[list[str]] = []
        unplaced: list[str] = []
        lowest: dict[str, int] = {}
        for root in self.functions:
            if root in lowest:
                continue
            lowest[root] = 0
            unplaced.append(root)
            path = [(root, 0, iter(self.callees(root)))]
            while path:
                name, position, callees = path[-1]
                if (callee := next((it for it in callees if it not in lowest), None)) is not None:
                    lowest[callee] = len(unplaced)
                    path.append((callee, len(unplaced), iter(self.callees(callee))))
                    unplaced.append(callee)
                    continue
                path.pop()
                lowest[name] = min(lowest[it] for it in (name, *self.callees(name)))
                if lowest[name] == position:
                    components.append(unplaced[position:])
                    lowest.update(dict.fromkeys(unplaced[position:], len(self.functions)))
                    del unplaced[position:]
        return components


def _only_computes(op: Operation, reading: bool) -> bool:
    kind = type(op)
    if op.regions or has_trait(kind, MemoryWriteEffect):
        return False
    return (
        isinstance(op, CallOp | ReturnOp | CheckOp)
        or is_plain_branch(op)
        or has_trait(kind, Repeatable)
        or (reading and has_trait(kind, MemoryReadEffect))
        or is_pure(op)
    )


def only_resumed(module: ModuleOp, graph: CallGraph) -> set[str]:
    """The functions that run only after a deopt, and so are worth little effort."""
    if COLD in module.attributes:
        return set(graph.functions)
    exports = [(op.resume, callee_name(op) or "") for op in module.ops if isinstance(op, ExportOp)]
    resumed = graph.reachable(name for resumes, name in exports if resumes)
    first = [name for resumes, name in exports if not resumes]
    return resumed - graph.reachable([*graph.tried(), *first])


def left_alone(module: ModuleOp, graph: CallGraph, but: str = "") -> set[str]:
    """What is cold, or already the body of some op of `par`."""
    named = [it for references in graph.references.values() for it in references]
    bodies = (name for user, name in named if user.name[:4] == "par." and user.name != but)
    messages = {name for user, name in named if user.name == "check.require"}
    return only_resumed(module, graph) | graph.reachable(bodies) | messages
