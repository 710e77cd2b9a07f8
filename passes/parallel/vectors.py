"""Lets a sweep store to a vector, whose array it borrows for as long as it runs."""

from collections.abc import Mapping, Sequence

from xdsl.dialects import func
from xdsl.dialects.builtin import ArrayAttr, FunctionType, i64
from xdsl.ir import Operation, SSAValue

from ...dialects import cells, heap
from ...dialects.builder import Builder, integer_attr
from ...dialects.functions import entry_block
from ..analysis.cfg import ops_within, successors
from ..cells.replacement import replace_cells
from ..cells.vectors import load_extent, read_as_array, store_array
from ..editing import erase
from .rivals import require_others

_FIELDS = ArrayAttr([heap.ARRAY, i64])


def take_array(ir: Builder, store: cells.VectorOp) -> Sequence[SSAValue]:
    """With its length. Nothing may fail before `store_array` has put it back."""
    extent = load_extent(ir, store)
    store_array(ir, store, ir.value(heap.NullOp, (), heap.ARRAY))
    return extent


def thaw(term: func.FuncOp, array: SSAValue) -> Mapping[SSAValue, SSAValue] | None:
    """Make a term that stores to a vector read `array` instead, and give that, updated, first.

    Gives what each read has become, or `None` if one may follow a store.
    """
    ops, entry = ops_within(term), entry_block(term)
    stores = [op for op in ops if isinstance(op, cells.VectorSetOp)]
    vector = stores[0].vector
    reads = [op for op in ops if isinstance(op, cells.VectorGetOp) and op.vector is vector]
    if not _following(stores).isdisjoint(reads):
        return None
    assert entry.last_op is not None
    ir = Builder.ahead_of(entry.last_op)
    unused, length = load_extent(ir, stores[0])
    assert isinstance(unused.owner, Operation)
    erase(unused.owner)
    extent = array, length
    made: dict[SSAValue, SSAValue] = {
        it.results[0]: read_as_array(it, extent).results[0] for it in reads
    }
    require_others(term, [(stores[0], vector)])
    # The stores go to a cell of the term's own, which then becomes values.
    own = ir.value(heap.CellOp, extent, heap.OBJECT)
    for store in stores:
        store.operands[0], store.fields = own, _FIELDS
    for end in (op for op in ops if isinstance(op, func.ReturnOp)):
        field = {"fields": _FIELDS, "first": integer_attr(0)}
        updated = Builder.ahead_of(end).value(heap.LoadOp, [own], heap.ARRAY, field)
        end.operands = updated, *end.operands
    outputs = heap.ARRAY, *term.function_type.outputs
    term.function_type = FunctionType.from_lists(entry.arg_types, outputs)
    replace_cells(term.body)
    return made


def _following(ops: Sequence[Operation]) -> set[Operation]:
    """All that can run after one of them."""
    found: set[Operation] = set()
    pending = list(ops)
    while pending:
        if (op := pending.pop()) not in found and op.parent:
            found.add(op)
            firsts = (it.first_op for it in successors(op.parent))
            pending += [op.next_op] if op.next_op else filter(None, firsts)
    return found
