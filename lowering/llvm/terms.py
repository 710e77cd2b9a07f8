"""`par.ahead`, as a call of the run-time library with functions that fill a room on the stack.

A room is a `Run`, and then a column for each of the term's results.
"""

from collections.abc import Sequence
from ctypes import sizeof

from xdsl.dialects import func, llvm
from xdsl.dialects.builtin import VectorType, i1, i8, i64
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects import heap, par
from ...dialects.attributes import callee_name, error_at
from ...dialects.builder import integer_attr
from ...dialects.functions import TOTAL
from ...passes.analysis.cfg import ops_within
from ...passes.parallel.lanes import can_sweep, runs_in_lanes, runs_straight
from ...passes.parallel.terms import as_if_reached
from ...runtime import heap as library
from ...runtime import pacing, work_stacks
from ...runtime.layout import TERM_WORDS
from ...runtime.pacing import LANES, Run
from ...runtime.subset import WORD, symbol
from ..conversion import Converted, flatten, rule
from .builder import POINTER
from .lane_values import UNALIGNED, stored
from .parts import FUEL, PartBuilder

_HEAD = sizeof(Run.layout())
_FULL = {"value": integer_attr(FUEL)}


def _capacity(columns: int) -> int:
    return TERM_WORDS // max(columns, 1) // LANES * LANES


class TermRules(PartBuilder):
    @rule(par.RoomOp)
    def room(self, op: Operation) -> SSAValue:
        # Loops that are raised never nest, so those of one function can share.
        room = self.room_for("terms", _HEAD // WORD + TERM_WORDS)
        for offset in range(0, _HEAD, WORD):
            self.store(self.constant(0), room, offset)
        return room

    @rule(par.SpendOp)
    def spend_fuel(self, op: Operation) -> SSAValue:
        def fill() -> SSAValue:
            self.before = fuel.owner.next_op  # pyright: ignore
            self.add(llvm.StoreOp, (self.value(llvm.ConstantOp, (), i64, _FULL), fuel))
            return fuel

        fuel = self.room_for("fuel", 1)
        self.once("full", fill)
        return self.spend()

    def _cells(self, room: SSAValue, index: SSAValue, types: Sequence[Attribute]) -> list[SSAValue]:
        size = _capacity(len(types)) * WORD
        return [
            self.item_at(self.offset(room, _HEAD + column * size), index, heap.layout([it]).size)
            for column, it in enumerate(types)
        ]

    @rule(par.TermOp)
    def term(self, op: Operation, room: SSAValue, index: SSAValue) -> Sequence[SSAValue]:
        types = self.convert_types(op.result_types)
        pairs = zip(self._cells(room, index, types), types, strict=True)
        return [self.resize(self.load_word(cell, 0, stored(it)), it) for cell, it in pairs]

    def _term_of(self, op: Operation) -> func.FuncOp:
        name = callee_name(op) or ""
        calls = [it for user, it in self.graph.references[name] if not isinstance(user, par.SkipOp)]
        if self.conventions[name].takes_context or any(
            TOTAL not in self.graph.functions[it].attributes for it in calls
        ):
            raise error_at(op, "a term must call only total functions, and fail only by a deopt")
        return self.graph.functions[name]

    @rule(par.SkipOp)
    def skip(self, op: par.SkipOp, *arguments: Converted) -> Sequence[SSAValue]:
        from .straight_lanes import StraightLanes

        term, given = as_if_reached(self._term_of(op)), flatten(arguments)
        if not runs_straight(term.body):
            return [self.constant(0)]

        def block(first: SSAValue) -> None:
            self.refuel()
            StraightLanes(self, term, first).results(own)

        name = self.fresh_name("skip")
        with self.building(name, [it.type for it in given], (i64,), visible=False) as own:
            end = self.constant(par.MOST_SKIPPED)
            self.count(self.constant(0), end, block, LANES)
            self.return_([end], (i64,))
        self.location = op.location
        (done,) = self.call_symbol(name, given, [i64])
        # Only a loop that is itself in a term has fuel.
        if any(isinstance(it, par.SpendOp) for it in ops_within(term)):
            self.spend(done)
        return [done]

    @rule(par.SweepOp)
    def sweep(
        self,
        op: par.SweepOp,
        array: Sequence[SSAValue],
        length: SSAValue,
        start: SSAValue,
        count: SSAValue,
        *arguments: Converted,
    ) -> Sequence[SSAValue]:
        from .sweeps import SweepLanes

        term, fixed = as_if_reached(self._term_of(op)), len(arguments) - len(op.carried)
        given, carried = flatten(arguments[:fixed]), flatten(arguments[fixed:])
        if not can_sweep(term):
            return *array, self.constant(0), *carried
        # Copying a shared array is left to a turn that really stores.
        (is_own,) = self.call_symbol(symbol(library.is_unique), array[:1], [i1])
        (count,) = self.intrinsic("smin", (count, self.constant(par.MOST_SKIPPED)))
        whole = self.value(llvm.AndOp, (count, self.constant(-LANES)))
        turns, state = self.select(is_own, whole, self.constant(0)), self.packed(carried)
        passed, name = [turns, start, length, state, *array, *given], self.fresh_name("sweep")

        def block(first: SSAValue) -> None:
            SweepLanes(self, term, first, op, start).sweep(own[2:], own[:2], length, words)

        with self.building(name, [it.type for it in passed], (i64,), visible=False) as parameters:
            turns, start, length, words, *own = parameters
            self.count(self.constant(0), turns, block, LANES)
            self.return_(self.intrinsic("smax", (turns, self.constant(0))), (i64,))
        self.location = op.location
        return *array, *self.call_symbol(name, passed, [i64]), *self.unpacked(state, carried)

    @rule(par.DeferOp)
    def defer(self, op: Operation, *arguments: SSAValue) -> None:
        """Only lanes run a term that has it."""

    @rule(par.DrainOp)
    def drain(self, op: par.DrainOp, *arguments: Converted) -> Sequence[SSAValue]:
        from .drains import WORK, DrainLanes, height_of, place_in

        term, changing = as_if_reached(self._term_of(op)), op.changing.get_values()
        if not runs_in_lanes(term.body, [term.args[1 + it] for it in changing]):
            return [self.constant(-1)]
        record, tried, done = (
            self.static(sizeof(work_stacks.Record.layout())),
            self.new_block(),
            self.new_block(i64),
        )
        (is_worth,) = self.call_symbol(symbol(work_stacks.is_worth_trying), [record], [i1])
        self.branch_if(is_worth, tried, done, (), [self.constant(-1)])
        self.block = tried
        work, bottom = self.room_for("terms", _HEAD // WORD + TERM_WORDS), work_stacks.BATCH
        self.store(self.constant(bottom + 1), work, WORK.top.offset)
        self.store(self.constant(0), work, WORK.total.offset)
        for column, it in enumerate(flatten([arguments[it] for it in changing])):
            self.store(it, place_in(self, op, work, column, self.constant(bottom)))

        def several(number: SSAValue) -> None:
            DrainLanes(self, term, number, op, own_work).run(fixed, end)

        given = [work, *flatten(arguments)]
        with self.part(part := self.fresh_name("calls"), given) as (first, end, own_work, *own):
            fixed = [[own.pop(0) for _ in flatten([it])] for it in arguments]
            self.refuel()
            self.count(first, end, several, LANES)
        self.location = op.location
        sizes = map(self.constant, (len(changing), height_of(op)))
        passed = work, *sizes, self.address_of(part), self.packed(given), record
        self.branch(done, self.call_symbol(symbol(work_stacks.drain), passed, [i64]))
        self.block = done
        return done.args

    @rule(par.AheadOp)
    def ahead(self, op: par.AheadOp, count: SSAValue, *arguments: Converted) -> Sequence[SSAValue]:
        name, given = callee_name(op) or "", flatten(arguments)
        term = as_if_reached(self._term_of(op))
        types = self.convert_types(term.function_type.outputs)

        def one(number: SSAValue) -> None:
            results, status = self.call_with_status(name, [number, *own])
            if status is not None:
                self.give_up_if(self.is_failure(status), number)
            for result, cell in zip(results, self._cells(room, number, types), strict=True):
                self.store(self.resize(result, stored(result.type), signed=False), cell)

        def several(number: SSAValue) -> None:
            from .lanes import Lanes

            # The last terms are worked out along with some of those before them.
            (number,) = self.intrinsic("smin", (number, self.sum(end, self.constant(-LANES))))
            self.give_up_if(self.compare("slt", number, first), first)
            self.refuel()
            results = Lanes(self, term, number).results(own)
            for result, cell in zip(results, self._cells(room, number, types), strict=True):
                if result.type == VectorType(i1, [LANES]):
                    result = self.value(llvm.ZExtOp, [result], VectorType(i8, [LANES]))
                self.add(llvm.StoreOp, (result, cell), (), UNALIGNED)

        parts = [self.zero(POINTER)] * 2
        for index in range(1 + bool(op.in_lanes and runs_in_lanes(term.body))):
            with self.part(part := self.fresh_name("terms"), given) as (first, end, room, *own):
                self.count(first, end, *((several, LANES) if index else (one, 1)))
            parts[index] = self.address_of(part)
        self.location, capacity = op.location, self.constant(_capacity(len(types)))
        passed = given[0], self.site(), *parts, self.packed(given), count, capacity
        return self.call_symbol(symbol(pacing.ahead), passed, [i64])
