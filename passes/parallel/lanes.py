"""Which values of a term differ between the lanes of a vector, and whether lanes would pay."""

from collections.abc import Iterable, Sequence

from xdsl.dialects import arith, func
from xdsl.dialects.builtin import f32, f64
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ...dialects import check, heap
from ...dialects.traits import integer_width
from ..analysis.cfg import (
    Dominators,
    Loop,
    back_edges,
    find_loops,
    home_of,
    incoming,
    ops_within,
    successors,
)
from ..editing import constant_of
from .chains import carried_by, chains_of
from .plans import is_division

LANEWISE = {
    *(f"arith.{it}" for it in ("addi", "subi", "muli", "andi", "ori", "xori", "cmpi", "select")),
    *(f"arith.{it}" for it in ("addf", "subf", "mulf", "divf", "negf", "cmpf", "bitcast")),
    *(f"arith.{it}" for it in ("shli", "shrsi", "shrui", "minsi", "maxsi", "minui", "maxui")),
    *(f"arith.{it}" for it in ("extsi", "extui", "trunci", "index_cast", "extf", "truncf")),
    *(f"math.{it}" for it in ("absf", "sqrt", "floor", "ceil", "trunc", "round", "ctpop")),
    *("arith.sitofp", "arith.fptosi"),
}
_OTHERS = (
    "cf.br",
    "cf.cond_br",
    "func.return",
    "par.spend",
    "par.defer",
    "heap.get",
    "heap.load",
    "heap.is_null",
    "heap.same",
    "check.assume",
)


def gives_up(block: Block) -> bool:
    return isinstance(block.last_op, check.FailOp)


class Variance:
    """A loop is *even* if all lanes leave it at once. After any other, all its values differ."""

    def __init__(self, body: Region, parameters: Iterable[SSAValue] = ()) -> None:
        self.dominators = Dominators(body)
        self.loops = find_loops(self.dominators)
        self.varying: set[SSAValue] = {self.dominators.order[0].args[0], *parameters}
        self.even = {it.header: way for it in self.loops if (way := self._only_way_out(it))}
        """For each even loop, the block that leaves it."""
        self._members = {it.header: set(it.blocks) for it in self.loops}
        while self._spread():
            pass

    def _only_way_out(self, loop: Loop) -> Block | None:
        ways = [
            block
            for block in loop.blocks
            for it in successors(block)
            if it not in loop.blocks and not gives_up(it)
        ]
        is_nested = any(
            ways[:1] and ways[0] in it.blocks for it in self.loops if it.header in loop.blocks[1:]
        )
        if len(ways) != 1 or is_nested:
            return None
        return (
            ways[0] if all(self.dominators.dominates(ways[0], it) for it in loop.latches) else None
        )

    def differs(self, value: SSAValue, user: Block) -> bool:
        return value in self.varying or self._has_left_loop(value, user)

    def _has_left_loop(self, value: SSAValue, user: Block | None) -> bool:
        home = home_of(value)
        return constant_of(value) is None and any(
            header not in self.even and home in members and user not in members
            for header, members in self._members.items()
        )

    def _spread(self) -> bool:
        before = len(self.varying), len(self.even)
        for block in self.dominators.order:
            ways = incoming(block) or []
            is_join = len(ways) > 1 + (block in self._members)
            for argument in block.args if ways else ():
                if is_join or any(self.differs(it[argument.index], block) for _, it in ways):
                    self.varying.add(argument)
            for op in block.ops:
                if any(self.differs(it, block) for it in op.operands):
                    self.varying.update(op.results)
        for header, way in list(self.even.items()):
            if way.last_op and self.differs(way.last_op.operands[0], way):
                del self.even[header]
        return before != (len(self.varying), len(self.even))

    def gathers(self, blocks: Iterable[Block] | None = None) -> bool:
        """Whether the lanes read items that are not side by side, in these blocks or in any."""
        return any(
            self._is_scattered(op, block)
            for block in (self.dominators.order if blocks is None else blocks)
            for op in block.ops
        )

    def _is_scattered(self, op: Operation, block: Block) -> bool:
        if op.name == "heap.get" and self.differs(index := op.operands[2], block):
            return self.stride(index, block) not in (1, -1)
        return op.name == "heap.load" and self.differs(op.operands[0], block)

    def stride(self, value: SSAValue, user: Block | None) -> int | None:
        """How much more each lane has than the lane before it, if that is one known number."""
        op = value.owner
        if not isinstance(op, Operation):
            return 1 if value is self.dominators.order[0].args[0] else None
        if op.parent is None or self._has_left_loop(value, user) or integer_width(value.type) != 64:
            return None
        sides = [side for side, it in enumerate(op.operands) if self.differs(it, op.parent)]
        if len(sides) != 1:
            return None
        factor = {
            "arith.addi": 1,
            "arith.index_cast": 1,
            "arith.subi": -1 if sides[0] else 1,
            "arith.muli": constant_of(op.operands[sides[0] - 1]),
        }.get(check.plain_name(op))
        stride = factor and self.stride(op.operands[sides[0]], op.parent)
        return int(factor * stride) if factor and stride else None


def _fits_lane(type: Attribute) -> bool:
    return type in (f32, f64, heap.OBJECT) or integer_width(type) in (1, 8, 32, 64)


def _has_lanes(op: Operation, variance: Variance) -> bool:
    assert op.parent is not None
    varying = [it for it in op.operands if variance.differs(it, op.parent)]
    if not all(
        _fits_lane(it.type) for it in (*varying, *variance.varying.intersection(op.results))
    ):
        return False
    if is_division(op):
        return integer_width(op.results[0].type) in (32, 64)
    if isinstance(op, check.OverflowOp | arith.FPToSIOp):
        return integer_width(op.results[0].type) == 64
    if isinstance(op, check.CheckOp) or op.name in _OTHERS or op.name in LANEWISE:
        return True
    return not varying and op.name.startswith(("arith.", "math.", "heap.constant", "heap.null"))


def runs_in_lanes(body: Region, varying: Iterable[SSAValue] = ()) -> bool:
    variance = Variance(body, varying)
    headers = {it.header for it in variance.loops}
    is_reducible = all(
        op.successors[side] in headers
        and variance.dominators.dominates(op.successors[side], op.parent or Block())
        for op, side in back_edges(body)
    )
    return is_reducible and all(
        all(_has_lanes(op, variance) for op in block.ops)
        and all(_fits_lane(it.type) for it in block.args if block.prev_block)
        for block in variance.dominators.order
    )


def runs_straight(body: Region, varying: Sequence[SSAValue] = ()) -> bool:
    """Whether it runs in lanes, with no loop, and reads only items that are side by side."""
    variance = Variance(body, varying)
    return not variance.loops and not variance.gathers() and runs_in_lanes(body, varying)


def can_sweep(term: func.FuncOp) -> bool:
    """Lanes must be able to tell which items of its last parameter the term reads."""
    if not all(it.operation.name == "heap.get" for it in term.args[-1].uses):
        return False
    carried = carried_by(term)
    # A conversion of a value that is only tried could be poison.
    converts = any(is_division(op) or op.name == "arith.fptosi" for op in ops_within(term))
    return (
        not (carried and converts)
        and runs_straight(term.body, carried)
        and chains_of(term) is not None
    )


def gains_from_lanes(body: Region) -> bool:
    """Where LLVM's own vectors would not do as well."""
    variance = Variance(body)
    inner = {block for loop in variance.loops for block in loop.blocks}
    ops = [op for block in variance.dominators.order for op in block.ops]
    moving = [op for op in ops if any(it in variance.varying for it in op.results)]
    if variance.gathers(inner) or len(variance.even) < len(variance.loops):
        return True
    divisors = [int(constant_of(op.operands[1]) or 3) for op in moving if is_division(op)]
    has_chain = any(it.type in (f32, f64) for loop in variance.loops for it in loop.header.args)
    has_checks = any(isinstance(op, check.OverflowOp) for op in moving)
    return has_chain or has_checks or any(it & it - 1 for it in divisors)
