"""What shared passes ask of an op, so that they work on dialects that they have never seen."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache

from xdsl.dialects.builtin import IndexType, IntegerType, Signedness
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.traits import IsTerminator, MemoryEffect, NoMemoryEffect, OpTrait, is_side_effect_free

Interval = tuple[int, int]
"""The least and the greatest value of an integer, read as signed. A true `i1` is -1."""
_SIGNLESS = Signedness.SIGNLESS
"""An enum's member takes longer to look up than all the rest of `integer_width`."""


class Repeatable(OpTrait):
    """The op may stop the program, but once it has passed, its twin passes with equal results."""


class Allocates(OpTrait):
    """The op may run out of memory. Two of them are never merged: each result is its own."""


class RangeInterface(Operation, ABC):
    """An op that knows how large its integer results can be."""

    @abstractmethod
    def result_ranges(self, operands: Sequence[Interval | None]) -> Sequence[Interval | None]:
        """One interval for each result, given one for each operand. `None` says nothing."""


class ConstantsInterface(Operation, ABC):
    """An op that folds to constants of its own dialect."""

    @abstractmethod
    def make_constant(self, value: Attribute, type: Attribute) -> SSAValue:
        """A new constant ahead of this op."""


def integer_width(type: Attribute) -> int | None:
    """The width of `index` or of a signless integer type."""
    if isinstance(type, IntegerType):
        return type.width.data if type.signedness.data is _SIGNLESS else None
    return 64 if isinstance(type, IndexType) else None


@cache
def _purity(kind: type[Operation]) -> bool | None:
    """Whether ops of this class are pure, or `None` if that depends on the op."""
    if kind.has_trait(IsTerminator) or not kind.has_trait(MemoryEffect):
        return False
    return True if kind.has_trait(NoMemoryEffect) else None


def is_pure(op: Operation) -> bool:
    """Whether the op only computes its results, and so can go when they are unused."""
    known = _purity(type(op))
    if known is None:
        # A region may loop for ever, and that must still happen.
        return not op.regions and is_side_effect_free(op)
    return known


@cache
def has_trait(kind: type[Operation], trait: type[OpTrait]) -> bool:
    """`Operation.has_trait`, fast enough to ask of every op."""
    return kind.has_trait(trait, value_if_unregistered=False)
