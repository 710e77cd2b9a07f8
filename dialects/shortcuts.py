# pyright: reportPrivateUsage=false, reportAttributeAccessIssue=false
"""Quicker forms of the few methods of xDSL's IR in which a compilation spends half of its time.

Each does what xDSL's own does. They go by its private fields, so another version of xDSL needs
`tests/core/test_shortcuts.py`, which compares the two.
"""

from abc import ABCMeta
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from operator import attrgetter
from typing import Any, TypeVar

from xdsl.dialects.arith import SignlessIntegerBinaryOperation
from xdsl.dialects.builtin import IntegerType, UnknownLoc
from xdsl.ir import (
    Attribute,
    Block,
    BlockArgument,
    Operation,
    OpResult,
    Region,
    SSAValue,
    SSAValues,
    Use,
    core,
)
from xdsl.irdl import IRDLOperation, OptionalDef

_FIELDS: dict[type, dict[str, str]] = {
    Use: {"operation": "_operation", "index": "_index"},
    SSAValue: {"type": "_type"},
    OpResult: {"owner": "op"},
    BlockArgument: {"owner": "block"},
    Operation: {"next_op": "_next_op", "prev_op": "_prev_op"},
    Block: {it: f"_{it}" for it in ("args", "first_op", "last_op", "next_block", "prev_block")},
    Region: {"first_block": "_first_block", "last_block": "_last_block"},
}
"""The properties that only read a field."""

operands_of: Callable[[Operation], SSAValues] = attrgetter("_operands")
successors_of: Callable[[Operation], tuple[Block, ...]] = attrgetter("_successors")
"""As they are now, for the code that asks this of every op."""

OpT = TypeVar("OpT", bound=Operation)
AttributeT = TypeVar("AttributeT", bound=Attribute)

_NOWHERE = UnknownLoc()
_new = object.__new__
_create = Operation.create.__func__
_type_of = attrgetter("_type")
_NO_VALUES = SSAValues[Any]()
_item: Any = tuple.__getitem__


class _Nominal(ABCMeta):
    """No class of the IR has virtual subclasses, and `ABCMeta` looks for them in Python code."""

    __instancecheck__ = type.__instancecheck__  # pyright: ignore[reportAssignmentType]


def _make_nominal(kind: type) -> None:
    if type(kind) is ABCMeta:
        kind.__class__ = _Nominal
    for subclass in type.__subclasses__(kind):
        _make_nominal(subclass)


def _link(op: Operation, used: Sequence[SSAValue | Block]) -> tuple[Use, ...]:
    uses: list[Use] = []
    for it in used:
        use = _new(Use)
        use._operation, use._index, use._prev_use = op, len(uses), None
        use._next_use = first = it.first_use
        it.first_use = use
        if first is not None:
            first._prev_use = use
        uses.append(use)
    return tuple(uses)


def _fill(
    op: Operation,
    operands: Iterable[SSAValue],
    types: Iterable[Attribute],
    properties: dict[str, Attribute],
    attributes: dict[str, Attribute],
    location: Any,
    successors: Iterable[Block],
) -> None:
    op._operands = values = SSAValues(operands)
    op._operand_uses = _link(op, values) if values else ()
    results: list[OpResult] = []
    for type in types:
        result = _new(OpResult)
        result._type, result.op, result.index = type, op, len(results)
        result.first_use = result._name = None
        results.append(result)
    op.results = SSAValues(results) if results else _NO_VALUES
    op.properties, op.attributes, op.location = properties, attributes, location
    op._successors = targets = tuple(successors)
    op._successor_uses = _link(op, targets) if targets else ()
    op.regions = ()
    op.parent = op._next_op = op._prev_op = None


def _initialise(
    op: Operation,
    *,
    operands: Iterable[SSAValue] = (),
    result_types: Iterable[Attribute] = (),
    properties: Mapping[str, Attribute] = {},
    attributes: Mapping[str, Attribute] = {},
    location: Any = None,
    successors: Iterable[Block] = (),
    regions: Iterable[Region] = (),
) -> None:
    location = _NOWHERE if location is None else location
    _fill(op, operands, result_types, dict(properties), dict(attributes), location, successors)
    for region in regions:
        op.add_region(region)
    op.__post_init__()


@cache
def _recipe(kind: type[Operation]) -> tuple[dict[str, Attribute], bool]:
    """The default properties, and whether they are all that `kind.create` would add."""
    if not issubclass(kind, IRDLOperation):
        return {}, False
    definitions = kind.get_irdl_definition().properties.items()
    defaults = {name: it.default_value for name, it in definitions if it.default_value is not None}
    is_stock = kind.__post_init__ is _add_defaults and kind.create.__func__ is _create
    return defaults, is_stock and all(table == "properties" for table, _, _ in _defaults(kind))


def new_op(
    kind: type[OpT],
    operands: Sequence[SSAValue],
    types: Sequence[Attribute],
    properties: Mapping[str, Attribute],
    attributes: Mapping[str, Attribute],
    location: Any,
    successors: Sequence[Block],
    regions: Sequence[Region],
) -> OpT:
    """`kind.create`, with every property that has a default."""
    defaults, is_plain = _recipe(kind)
    all_properties = {**defaults, **properties}
    if is_plain and not regions:
        op = _new(kind)
        _fill(op, operands, types, all_properties, {**attributes}, location, successors)
        return op
    return kind.create(
        operands=operands,
        result_types=types,
        properties=all_properties,
        attributes=attributes,
        location=location,
        successors=successors,
        regions=regions,
    )


def unverified(kind: type[AttributeT], **parameters: object) -> AttributeT:
    """An attribute that is known to be valid, in a tenth of the time."""
    attribute = _new(kind)
    vars(attribute).update(parameters)
    return attribute


@cache
def _defaults(kind: type[IRDLOperation]) -> list[tuple[str, str, Attribute]]:
    definition = kind.get_irdl_definition()
    return [
        (table, name, it.default_value)
        for table in ("properties", "attributes")
        for name, it in getattr(definition, table).items()
        if not isinstance(it, OptionalDef) and it.default_value is not None
    ]


def _add_defaults(op: IRDLOperation) -> None:
    for table, name, value in _defaults(type(op)):
        getattr(op, table).setdefault(name, value)
    # An `ImplicitBuilder` replaces this method while it is in use.
    Operation.__post_init__(op)


_attach_holder = Block._attach_op


def _attach(block: Block, op: Operation) -> None:
    """Only an op with regions can hold the block, which xDSL climbs to the module to rule out."""
    if op.regions or op.parent is not None:
        _attach_holder(block, op)
    op.parent = block


def _append(block: Block, op: Operation) -> None:
    _attach(block, op)
    last, block._last_op = block._last_op, op
    if last is None:
        block._first_op = op
    else:
        last._next_op, op._prev_op, op._next_op = op, last, None


def _ops_from(op: Operation | None) -> Iterator[Operation]:
    while op is not None:
        current, op = op, op._next_op
        yield current


def _blocks_from(block: Block | None) -> Iterator[Block]:
    while block is not None:
        current, block = block, block._next_block
        yield current


def _value_at(values: SSAValues, index: Any) -> Any:
    return SSAValues(_item(values, index)) if type(index) is slice else _item(values, index)


def _operand_at(operands: core.OpOperands, index: Any) -> Any:
    values = operands._op._operands
    return SSAValues(_item(values, index)) if type(index) is slice else _item(values, index)


def _result_types(op: Operation) -> tuple[Attribute, ...]:
    return tuple(map(_type_of, op.results))


class _View:
    """Makes an op's view of its operands or successors when it is first wanted, and keeps it."""

    def __init__(self, name: str, kind: type) -> None:
        self._name, self._kind = name, kind

    def __get__(self, op: Operation | None, owner: type) -> Any:
        if op is None:
            return self
        setattr(op, self._name, view := self._kind(op))
        return view


def _keep_view(name: str, kind: type) -> None:
    kept = f"_view_of_{name}"
    setattr(Operation, kept, _View(kept, kind))
    setattr(Operation, name, getattr(Operation, name).getter(attrgetter(kept)))
    for method in ("__iter__", "__len__"):
        setattr(kind, method, property(attrgetter(f"_op._{name}.{method}")))


def _keep_hash(kind: type[Attribute]) -> None:
    """It must stay xDSL's, since the dialects that are already imported have sets of types."""
    stock = kind.__hash__
    kind._hash = cached_property(lambda it: stock(it).__index__)
    kind._hash.__set_name__(kind, "_hash")
    kind.__hash__ = property(attrgetter("_hash"))
    # Another process hashes differently.
    kind.__getstate__ = lambda it: {name: v for name, v in vars(it).items() if name != "_hash"}


def install() -> None:
    for kind in (core._IRNode, IRDLOperation, SignlessIntegerBinaryOperation, SSAValue, Use):
        kind.__eq__, kind.__hash__ = object.__eq__, object.__hash__
    _keep_hash(IntegerType)
    for kind in (core._IRNode, SSAValue, Attribute):
        _make_nominal(kind)
    for kind, fields in _FIELDS.items():
        for name, field in fields.items():
            setattr(kind, name, property(attrgetter(field)))
    core.IRWithName.name_hint = core.IRWithName.name_hint.getter(attrgetter("_name"))
    valid_name = core.IRWithName.extract_valid_name.__func__
    core.IRWithName.extract_valid_name = classmethod(lru_cache(maxsize=4096)(valid_name))
    core.IRWithUses.uses = property(core.IRUses)
    _keep_view("operands", core.OpOperands)
    _keep_view("successors", core.OpSuccessors)
    Operation.result_types = property(_result_types)
    Operation.__init__ = _initialise
    IRDLOperation.__post_init__ = _add_defaults
    Block.ops = property(core.BlockOps)
    Block._attach_op, Block.add_op = _attach, _append
    core.BlockOps.__iter__ = lambda self: _ops_from(self.block._first_op)
    core.RegionBlocks.__iter__ = lambda self: _blocks_from(self._region._first_block)
    core.OpOperands.__getitem__ = _operand_at
    SSAValues.__getitem__ = _value_at
