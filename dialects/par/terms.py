"""The parts of a loop or a recursion that run ahead of their turn, and may be given up."""

from collections.abc import Sequence

from xdsl.dialects.builtin import (
    I64,
    DenseArrayBase,
    IntegerAttr,
    SymbolRefAttr,
    UnitAttr,
    f32,
    f64,
    i1,
    i32,
    i64,
)
from xdsl.ir import Attribute, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import (
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    var_operand_def,
    var_result_def,
)
from xdsl.utils.exceptions import VerifyException

from ..check import is_scalar
from ..heap import ARRAY, ItemsOp
from .common import ARGUMENTS

MAX_TERM_VALUES = 16
MOST_DEFERRED = 6
MOST_SKIPPED = 1 << 16
SWEPT_ITEMS = ((i32,), (i64,), (f32,), (f64,))


@irdl_attr_definition
class RoomType(ParametrizedAttribute, TypeAttribute):
    name = "par.room"


ROOM = RoomType()


@irdl_op_definition
class RoomOp(IRDLOperation):
    """Room for the terms of one run of a loop."""

    name = "par.room"
    result = result_def(ROOM)

    assembly_format = "attr-dict"


@irdl_op_definition
class AheadOp(IRDLOperation):
    """Works out `@term(0, ...)`, `@term(1, ...)` and so on, ahead of the loop that needs them.

    `%done = par.ahead @term %count into %room in_lanes (%xs, %length : !heap.array, i64)`

    It stops where it likes, but by `count`, and before any call that fails. `done` may be 0, so the
    loop must be able to go on by itself. The term must be harmless for any number: it has no
    effect, calls only total functions, checks all that it needs, and spends fuel in long loops.
    `in_lanes` asks for vectors too.
    """

    name = "par.ahead"
    count = operand_def(i64)
    room = operand_def(ROOM)
    arguments = var_operand_def()
    done = result_def(i64)
    callee = prop_def(SymbolRefAttr)
    in_lanes = opt_prop_def(UnitAttr)

    assembly_format = f"$callee $count `into` $room (`in_lanes` $in_lanes^)? {ARGUMENTS} attr-dict"

    def signature(self) -> tuple[Sequence[Attribute], Sequence[Attribute] | None]:
        reads = [use.operation for use in self.room.uses if isinstance(use.operation, TermOp)]
        return (i64, *self.operand_types[2:]), reads[0].result_types if reads else None


@irdl_op_definition
class TermOp(IRDLOperation):
    """The results of one of the calls that were made last: `par.term %room[%k] -> f64, i1`."""

    name = "par.term"
    room = operand_def(ROOM)
    index = operand_def(i64)
    values = var_result_def()

    assembly_format = "$room `[` $index `]` attr-dict (`->` type($values)^)?"

    def verify_(self) -> None:
        if len(self.values) > MAX_TERM_VALUES or not all(map(is_scalar, self.result_types)):
            raise VerifyException(f"a term gives at most {MAX_TERM_VALUES} scalars")


@irdl_op_definition
class SkipOp(IRDLOperation):
    """A number of calls `@term(0, ...)`, `@term(1, ...)` and so on that all succeed.

    `%done = par.skip @term (%xs, %length : !heap.array, i64)`

    It stops where it likes, but by 65,536. The term is as for `par.ahead`, and its results are
    lost. Within another term, each call spends that one's fuel.
    """

    name = "par.skip"
    arguments = var_operand_def()
    done = result_def(i64)
    callee = prop_def(SymbolRefAttr)

    assembly_format = f"$callee {ARGUMENTS} attr-dict"

    def signature(self) -> tuple[Sequence[Attribute], Sequence[Attribute] | None]:
        return (i64, *self.operand_types), None


@irdl_op_definition
class SweepOp(ItemsOp):
    """Takes up to `count` turns that each may set one item of an array, and gives how many.

    `%new, %done = par.sweep [i64] @term %array, %length, %start, %count step -1 (%x : i64)`

    Turn `n` calls `@term(n, ..., array)` with the array as it is by then. The term gives whether to
    set the item at `start + n * step`, and to what. The op stops where it likes, but by 65,536
    turns, and ahead of a term that fails or an index that is out of range.

    With further results, as in `-> i64`, so many of the last arguments are carried: the term gives
    their values for the next turn too, and the op gives those after its last.
    """

    name = "par.sweep"
    array = operand_def(ARRAY)
    length = operand_def(i64)
    start = operand_def(i64)
    count = operand_def(i64)
    arguments = var_operand_def()
    result = result_def(ARRAY)
    done = result_def(i64)
    carried = var_result_def(i64)
    callee = prop_def(SymbolRefAttr)
    step = prop_def(IntegerAttr[I64])

    assembly_format = (
        "$items $callee $array `,` $length `,` $start `,` $count `step` $step "
        f"{ARGUMENTS} attr-dict (`->` type($carried)^)?"
    )

    def verify_(self) -> None:
        if self.arguments.types[::-1][: len(self.carried)] != self.carried.types:
            raise VerifyException("each carried result needs an `i64` among the last arguments")
        if self.items.data not in SWEPT_ITEMS or abs(self.step.value.data) != 1:
            raise VerifyException("a sweep steps by 1 or -1 over numbers of 32 or 64 bits")

    def consumed(self) -> Sequence[int]:
        return (0,)

    def signature(self) -> tuple[Sequence[Attribute], Sequence[Attribute] | None]:
        return (i64, *self.arguments.types, ARRAY), (i1, *self.items, *self.carried.types)


@irdl_op_definition
class DrainOp(IRDLOperation):
    """The sum of `@term(0, ...)` and of all the calls that are deferred from there on, or -1.

    `%total = par.drain @term changing [1] (%all, %free : i64, i64)`

    The calls are made in any order. They differ only in the arguments at the `changing` positions.
    It gives -1 where it likes, and surely if a term fails or is negative, or if the sum overflows.
    `by_table` has x86's AVX2 pack the deferred calls, which it has no one instruction for.
    """

    name = "par.drain"
    arguments = var_operand_def()
    total = result_def(i64)
    callee = prop_def(SymbolRefAttr)
    changing = prop_def(DenseArrayBase.constr(i32))
    by_table = opt_prop_def(UnitAttr)

    assembly_format = f"(`by_table` $by_table^)? $callee `changing` $changing {ARGUMENTS} attr-dict"

    def verify_(self) -> None:
        numbers = [at for at, it in enumerate(self.operand_types) if it in (i64, f64)]
        changing = list(self.changing.get_values())
        if (
            changing != [it for it in numbers if it in changing]
            or not 0 < len(changing) <= MOST_DEFERRED
        ):
            raise VerifyException(
                f"1 to {MOST_DEFERRED} arguments of `i64` or `f64` must change, in order"
            )

    def signature(self) -> tuple[Sequence[Attribute], Sequence[Attribute] | None]:
        return (i64, *self.operand_types), (i64,)


@irdl_op_definition
class DeferOp(IRDLOperation):
    """In the term of a `par.drain`: asks for one more call, with these changing arguments."""

    name = "par.defer"
    arguments = var_operand_def()

    assembly_format = f"{ARGUMENTS} attr-dict"


@irdl_op_definition
class SpendOp(IRDLOperation):
    """In a term: uses up some fuel, and gives whether there was any left.

    So a term that would never end cannot hide the trap of an earlier turn.
    """

    name = "par.spend"
    result = result_def(i1)

    assembly_format = "attr-dict"
