"""Which references need no count of their own, since someone else is sure to hold them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from xdsl.dialects import arith, func
from xdsl.ir import Operation, SSAValue

from ...dialects import check, heap
from ...dialects.attributes import callee_name, error_at
from ...dialects.cells import LENT, PinOp
from ...dialects.functions import ENTRY, entry_block, is_tail_call
from ...dialects.traits import has_trait
from ..analysis.calls import CallGraph
from ..analysis.cfg import edges, is_plain, ops_within


def lender_of(value: SSAValue) -> SSAValue | None:
    """The object or array that this is a part of."""
    op = value.owner
    if isinstance(op, Operation) and (has_trait(type(op), heap.Lends) or LENT in op.attributes):
        return op.operands[0]
    return None


def lenders_of(value: SSAValue) -> Iterator[SSAValue]:
    while (lender := lender_of(value)) is not None:
        yield lender
        value = lender


class Loans:
    """A parameter is borrowed unless its function keeps it, or could reuse its memory.

    So is a block argument that gets only constants, borrowed parameters and their parts.
    """

    def __init__(self, graph: CallGraph, functions: Mapping[str, func.FuncOp]) -> None:
        self._graph = graph
        self._owned: set[SSAValue] = set()
        self._kept: set[SSAValue] = set()
        self._always_borrowed: set[SSAValue] = set()
        self._sources: dict[SSAValue, list[SSAValue]] = defaultdict(list)
        """What branches pass for a block argument, and calls for a parameter."""
        self._followers: dict[SSAValue, list[SSAValue]] = defaultdict(list)
        """The block arguments that get a value, or a part of it."""
        self._parameters = {it for function in functions.values() for it in function.args}
        self._building: set[Operation | None] = set()

        owned, kept = list[SSAValue](), list[SSAValue]()
        for function in functions.values():
            owned += heap.references_among(function.args) if ENTRY in function.attributes else ()
            for op in ops_within(function):
                self._note(op, function, owned, kept)
        while owned or kept:
            if owned:
                self._own(owned.pop(), owned, kept)
            else:
                self._keep(kept.pop(), owned, kept)
        self._handed_on = {it for value in self._kept for it in (value, *lenders_of(value))}

    def holder_of(self, value: SSAValue) -> SSAValue:
        """What is kept alive for a value: all that it is part of, if that is only ever read."""
        while (lender := lender_of(value)) is not None and lender not in self._handed_on:
            value = lender
        return value

    def needs_count(self, value: SSAValue) -> bool:
        """Whether the value has a count of its own wherever none of its lenders is alive."""
        return _root(value) in self._owned

    def consumed(self, op: Operation) -> Sequence[int]:
        """The positions of the operands for each of which the op takes one count."""
        if callee := self._callee_of(op):
            return [it.index for it in entry_block(callee).args if it in self._owned]
        return _consumed(op)

    def _callee_of(self, op: Operation) -> func.FuncOp | None:
        is_call = isinstance(op, func.CallOp | check.TryCallOp)
        callee = self._graph.functions[callee_name(op) or ""] if is_call else None
        return callee if callee and not callee.is_declaration else None

    def _note(
        self, op: Operation, function: func.FuncOp, owned: list[SSAValue], kept: list[SSAValue]
    ) -> None:
        if not is_plain(op):
            raise error_at(op, f"`{op.name}` must be lowered before counts are inserted")
        if not isinstance(op, heap.NullOp | heap.ConstantOp | PinOp):
            owned += [it for it in heap.references_among(op.results) if not lender_of(it)]
        if isinstance(op, heap.NewOp):
            self._building.add(function)
        if op.successors:
            for target, passed in edges(op):
                for argument, value in zip(target.args, passed, strict=True):
                    if heap.is_reference(value.type):
                        self._sources[argument].append(value)
                        self._followers[_root(value)].append(argument)
        elif callee := self._callee_of(op):
            for parameter, value in zip(callee.args, op.operands, strict=True):
                self._sources[parameter].append(value)
            # Nothing can be released after a tail call.
            owned += heap.references_among(callee.args) if is_tail_call(op) else ()
        elif isinstance(op, check.CheckOp) and (describer := callee_name(op)):
            self._always_borrowed.update(self._graph.functions[describer].args)
        elif isinstance(op, arith.SelectOp):
            kept += heap.references_among(op.operands)
        else:
            kept += heap.references_among(op.operands[it] for it in _consumed(op))

    def _own(self, value: SSAValue, owned: list[SSAValue], kept: list[SSAValue]) -> None:
        if value not in self._owned and value not in self._always_borrowed:
            self._owned.add(value)
            owned += self._followers.get(value, ())
            kept += self._sources.get(value, ())

    def _keep(self, value: SSAValue, owned: list[SSAValue], kept: list[SSAValue]) -> None:
        """Something takes a count of this value, which is best had from where the value came."""
        if value in self._kept:
            return
        self._kept.add(value)
        op = value.owner
        if isinstance(op, heap.SliceOp) or (
            isinstance(op, heap.FieldsOp) and op.parent_op() in self._building
        ):
            kept.append(op.operands[0])
        elif value in self._parameters:
            owned.append(value)
        else:
            kept += self._sources.get(value, ())


def _root(value: SSAValue) -> SSAValue:
    return [value, *lenders_of(value)][-1]


def _consumed(op: Operation) -> Sequence[int]:
    if isinstance(op, heap.HeapOp):
        return op.consumed()
    takes_all = isinstance(op, func.ReturnOp) or op.name in ("link.call", "process.send")
    return range(len(op.operands)) if takes_all else ()
