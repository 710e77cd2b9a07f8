"""Makes the function of a loop's term, and makes it harmless for turns that will never come.

What the prover has erased, it has erased only for turns that the loop reaches.
"""

from collections.abc import Iterable, Mapping, Sequence

from xdsl.dialects import arith, func
from xdsl.dialects.builtin import FunctionType, ModuleOp, UnitAttr, f64, i1, i64
from xdsl.ir import Block, Operation, OpResult, Region, SSAValue

from ...dialects import cells, check, heap, par
from ...dialects.attributes import callee_name
from ...dialects.builder import Builder
from ...dialects.functions import HINTS, entry_block, functions_of, hints_attr, new_function
from ...dialects.traits import Interval
from ..analysis.cfg import Dominators, Loop, back_edges, edges, find_loops, home_of, ops_within
from ..analysis.intervals import full
from ..analysis.ranges import Ranges
from ..cells.vectors import load_extent, read_as_array
from ..editing import constant_of, erase, remove_arguments, remove_unreachable_blocks
from ..erasure import NO_SIGNED_WRAP
from ..guard_recursion import unused_name
from ..inline import inline_call
from ..simplify_cfg import simplify
from .counters import Counter, counters_of, limit_of
from .plans import Cut, Plan, has_safe_divisor
from .rivals import require_others

_SHORT = 64
_EXACT = "par.exact"
"""On arithmetic in a term: it cannot wrap in a turn that the loop reaches."""

Exit = tuple[Block, int | None]
"""Where the fold takes over: along one edge of a block, or in the block itself."""


def exits_of(plan: Plan) -> list[Exit]:
    """The header's way out of the loop is not among them. A term that takes it fails."""
    header, found = plan.loop.header, list[Exit]()
    for block in plan.ahead:
        assert block.last_op is not None
        if block not in plan.whole:
            found.append((block, None))
            continue
        for side, target in enumerate(block.last_op.successors):
            ends = (
                block is header
                and block not in plan.loop.latches
                and target not in plan.loop.blocks
            )
            if (target is header or target not in plan.ahead) and not ends:
                found.append((block, side))
    return found


def predicted(
    ir: Builder, counter: Counter, start: SSAValue, step: SSAValue, number: SSAValue
) -> SSAValue:
    """A counter after a number of turns. For a float that is only likely."""
    if start.type == f64:
        distance = ir.value(arith.MulfOp, (ir.value(arith.SIToFPOp, [number], f64), step))
        return counter.after(ir, start, distance)
    if start.type != i64:
        number = ir.value(arith.IndexCastOp, [number], start.type)
    distance = number if constant_of(step) == 1 else ir.value(arith.MuliOp, (number, step))
    return counter.after(ir, start, distance)


class Term:
    """Its function takes a turn's number, the counters at turn 0, and `captured`.

    It gives the `given` values, and the number of its exit if there are several. On any other way
    out it fails. A generator's value at turn 0 is among `captured`.
    """

    def __init__(
        self,
        holder: func.FuncOp,
        plan: Cut,
        exits: Sequence[Exit],
        given: Sequence[SSAValue],
        ranges: Ranges,
        rivals: Sequence[Operation] = (),
    ) -> None:
        module = holder.parent_op()
        assert isinstance(module, ModuleOp)
        name = unused_name(f"{holder.sym_name.data}.term", functions_of(module))
        inputs = [i64, *(it.argument.type for it in plan.counters)]
        self.function = new_function(name, inputs, [], holder.location)
        self.function.attributes[HINTS] = hints_attr(["alwaysinline"])
        module.body.block.insert_op_before(self.function, holder)
        self.captured: list[SSAValue] = []
        self._plan, self._entry = plan, entry_block(self.function)
        self._values: dict[SSAValue, SSAValue] = {}
        self._ir = ir = Builder(self._entry, holder.location)
        number, *starts = self._entry.args
        for counter, start in zip(plan.counters, starts, strict=True):
            step = self.copy_of(counter.step())
            self._values[counter.argument] = predicted(ir, counter, start, step, number)
            sum_ = self._values[counter.argument].owner
            is_exact = start.type == i64 and counter.update.results[0] in ranges.exact
            # No multiple of a small step wraps.
            is_small = 0 < abs(constant_of(counter.step()) or 0) < 2**32
            if is_exact and is_small and isinstance(sum_, Operation):
                sum_.attributes[_EXACT] = UnitAttr()
        for it in plan.generators:
            self._values[it.argument] = it.after(ir, self.copy_of(it.argument), number)
        self._blocks = {it: Block(arg_types=it.arg_types) for it in plan.ahead}
        self._blocks[plan.loop.header] = Block()
        self.function.body.add_block(self._blocks.values())
        self._exits = exits
        self._given, self._dominators = given, ranges.dominators
        for block in plan.ahead:
            self._copy(block)
        ir.branch(self._blocks[plan.loop.header])
        ir.before = self._entry.last_op
        self.rivals = [(it, self._ahead_of_loop(it.operands[0])) for it in rivals]
        outputs = [*(it.type for it in given), *[i64] * (len(self._exits) > 1)]
        self.function.function_type = FunctionType.from_lists(self._entry.arg_types, outputs)

    def state(self, sizes: Sequence[Interval | None]) -> None:
        """Say what is known of the counters at turn 0, and of the first of `captured`."""
        assert self._entry.first_op is not None
        ir = Builder.ahead_of(self._entry.first_op)
        for value, size in zip(self._entry.args[1:], sizes, strict=False):
            sides = zip(("sge", "sle"), size, full(64), strict=True) if size else ()
            for predicate, end, limit in sides if value.type == i64 else ():
                if end != limit:
                    ir.add(check.AssumeOp, [ir.compare(predicate, value, ir.constant(end))])

    def copy_of(self, old: SSAValue) -> SSAValue:
        """What the term has for a value of the loop. One from outside becomes a parameter."""
        if old not in self._values:
            if (number := constant_of(old)) is not None:
                self._values[old] = self._ir.constant(number, old.type)
            else:
                self.captured.append(old)
                self._values[old] = self._entry.insert_arg(old.type, len(self._entry.args))
        return self._values[old]

    def _ahead_of_loop(self, old: SSAValue) -> SSAValue:
        """The same for one that the loop reads from values outside it, in any of its turns."""
        if not isinstance(old, OpResult) or old.op.parent not in self._plan.loop.blocks:
            return self.copy_of(old)
        read = old.op
        operands = list(map(self.copy_of, read.operands))
        parts = operands, read.result_types, read.properties, read.attributes
        return self._ir.add(type(read), *parts).results[old.index]

    def move_last(self, *captured: SSAValue) -> None:
        for it in captured:
            old, self._values[it] = (
                self.copy_of(it),
                self._entry.insert_arg(it.type, len(self._entry.args)),
            )
            old.replace_all_uses_with(self._values[it])
            remove_arguments([old])
            self.captured.append(self.captured.pop(self.captured.index(it)))

    def _copy(self, block: Block) -> None:
        plan, copy, branch = self._plan, self._blocks[block], block.last_op
        assert branch is not None
        self._values.update(zip(block.args, copy.args, strict=False))
        for op in plan.ahead[block]:
            for operand in op.operands:
                self.copy_of(operand)
            copy.add_op(op.clone_without_regions(self._values))
        ir = Builder(copy, branch.location)
        if block not in plan.whole:
            return ir.branch(self._leave((block, None)))
        ways = [
            (self._blocks[target], [self.copy_of(it) for it in passed])
            if target in plan.ahead and target is not plan.loop.header
            else (self._leave((block, side)), [])
            for side, (target, passed) in enumerate(edges(branch))
        ]
        if len(ways) == 1:
            return ir.branch(*ways[0])
        (first, given), (second, others) = ways
        ir.branch_if(self.copy_of(branch.operands[0]), first, second, given, others)

    def _leave(self, exit: Exit) -> Block:
        ir = Builder(Block(), self.function.location)
        self.function.body.add_block(ir.block)
        if exit not in self._exits:
            ir.add(check.FailOp, properties={"failure": check.DEOPT})
            return ir.block
        results = [
            self.copy_of(it)
            if self._dominators.dominates(home_of(it) or exit[0], exit[0])
            else self._ir.constant(0, it.type)
            for it in self._given
        ]
        number = [self._ir.constant(self._exits.index(exit))] * (len(self._exits) > 1)
        ir.add(func.ReturnOp, [*results, *number])
        return ir.block


def make_harmless(
    term: func.FuncOp,
    bodies: Mapping[str, Region],
    rivals: Iterable[tuple[Operation, SSAValue]] = (),
) -> None:
    def is_inlined(op: Operation) -> bool:
        return isinstance(op, func.CallOp) and callee_name(op) in bodies

    while calls := list(filter(is_inlined, ops_within(term))):
        for call in reversed(calls):
            inline_call(call, bodies[callee_name(call) or ""])
    # The slow copy of an inner loop is left to the loop as it was written.
    for block in term.body.blocks:
        if any(check.FALLBACK in op.attributes for op in block.ops):
            for op in reversed(list(block.ops)):
                erase(op)
            Builder(block, term.location).add(check.FailOp, properties={"failure": check.DEOPT})
    remove_unreachable_blocks(term.body)
    simplify(term.body)
    require_others(term, rivals)
    _read_without_counts(term)
    dominators = Dominators(term.body)
    for op in ops_within(term):
        _guard(op, dominators)
    # Fuel would keep LLVM from unrolling these.
    short = {loop.header for loop in find_loops(dominators) if _is_short(loop, dominators)}
    for header in dict.fromkeys(op.successors[side] for op, side in back_edges(term.body)):
        if header not in short and header.first_op is not None:
            ir = Builder.ahead_of(header.first_op)
            ir.require("fuel", ir.value(par.SpendOp, (), i1), check.DEOPT)
    for op in ops_within(term):
        if isinstance(op, check.CheckOp):
            op.attributes[check.GUARD] = UnitAttr()


def _read_without_counts(term: func.FuncOp) -> None:
    """No cell changes while terms are worked out, and threads must leave its counts alone."""
    for op in ops_within(term):
        if isinstance(op, cells.VectorGetOp):
            read_as_array(op, load_extent(Builder.ahead_of(op), op))
    for op in ops_within(term):
        if isinstance(op, heap.LoadOp) and heap.references_among(op.results):
            op.attributes[cells.LENT] = UnitAttr()


def as_if_reached(term: func.FuncOp) -> func.FuncOp:
    """A copy for lanes. What its analyses find holds for each turn whose term is of any use."""
    copy = term.clone()
    for op in ops_within(copy):
        if _EXACT in op.attributes:
            op.properties["overflowFlags"] = NO_SIGNED_WRAP
        elif isinstance(op, par.SkipOp) and op.parent:
            # Lanes have no lanes within them.
            for branch in [use.operation for use in op.parent.uses]:
                Builder.ahead_of(branch).branch(*edges(branch)[1])
                erase(branch)
    remove_unreachable_blocks(copy.body)
    return copy


def _is_short(loop: Loop, dominators: Dominators) -> bool:
    limit = limit_of(loop, counters_of(loop), dominators)
    is_sure = limit and limit.bound().type == i64 and abs(limit.stride()) == 1
    turns = limit.constant(loop) if limit and is_sure else None
    is_small = limit and abs(constant_of(limit.bound()) or 0) < 2**62
    return bool(is_small) and turns is not None and 1 < turns <= _SHORT


def _guard(op: Operation, dominators: Dominators) -> None:
    if op.name in ("check.assume", "heap.length"):
        return erase(op)
    if "overflowFlags" in op.properties:
        if check.is_exact(op):
            op.attributes[_EXACT] = UnitAttr()
        op.properties["overflowFlags"] = arith.IntegerOverflowAttr("none")
    elif op.name == "heap.get":
        _require_below(op, op.operands[2], op.operands[1])
    elif op.name == "heap.magnitude":
        ir, (array, start, count) = Builder.ahead_of(op), op.operands
        length = _length_of(array, op, dominators) or ir.constant(-1)
        end = ir.value(arith.AddiOp, (length, ir.constant(1)))
        _require_below(op, start, end)
        _require_below(op, count, ir.value(arith.SubiOp, (end, start)))
    elif isinstance(op, check.CheckOp):
        op.properties.pop("callee", None)
        op.properties.update({k: check.DEOPT for k, it in op.properties.items() if check.stops(it)})
        if isinstance(op, check.RequireOp | check.FailOp):
            op.operands = op.operands[: isinstance(op, check.RequireOp)]
        if isinstance(op, check.DivisionOp) and not has_safe_divisor(op):
            for name in ("zero", "overflow")[: 1 + op.SIGNED]:
                op.properties.setdefault(name, check.DEOPT)


def _require_below(user: Operation, index: SSAValue, end: SSAValue) -> None:
    Builder.ahead_of(user).add(check.BoundsOp, (index, end), (), {"failure": check.DEOPT})


def _length_of(array: SSAValue, user: Operation, dominators: Dominators) -> SSAValue | None:
    """As some read of the array states it."""
    assert user.parent is not None
    for length in (
        it.operation.operands[1] for it in array.uses if it.operation.name == "heap.get"
    ):
        home = home_of(length) or user.parent
        if home is not user.parent and dominators.dominates(home, user.parent):
            return length
        if home is user.parent and (
            not isinstance(length.owner, Operation) or length.owner.is_before_in_block(user)
        ):
            return length
    return None
