"""Looks through an array once, where a loop would look through the same items in each turn."""

from collections.abc import Sequence

from xdsl.ir import Operation, Region

from ...dialects import check
from ...dialects.builder import Builder
from ..analysis.cfg import Dominators, Loop, find_loops, home_of
from ..cse import share_repeats
from ..editing import can_run_early
from ..loop_versions import add_preheader


def lift_scans(scans: Sequence[Operation], region: Region) -> None:
    loops = find_loops(dominators := Dominators(region))
    for scan in scans:
        while _lift(scan, loops, dominators):
            loops = find_loops(dominators := Dominators(region))
    share_repeats(region)


def _lift(scan: Operation, loops: Sequence[Loop], dominators: Dominators) -> bool:
    home = scan.parent
    loop = next((it for it in loops if home in it.blocks), None)
    if not loop or not home or not all(dominators.dominates(home, it) for it in loop.latches):
        return False
    if (moved := _with_sources(scan, loop)) is None:
        return False
    preheader = add_preheader(loop)
    for op in [op for block in loop.blocks for op in block.ops if op in moved]:
        op.detach()
        preheader.add_op(op)
    Builder(preheader, scan.location).branch(loop.header, preheader.args)
    return True


def _with_sources(scan: Operation, loop: Loop) -> set[Operation] | None:
    """The scan and the ops in the loop that it needs, if all of them can run ahead of the loop."""
    inside, pending = set(loop.blocks), [scan]
    for op in pending:
        for source in (it.owner for it in op.operands if home_of(it) in inside):
            if not isinstance(source, Operation):
                return None
            is_harmless = isinstance(source, check.OverflowOp) and source.has_flag()
            if not can_run_early(source) and not is_harmless:
                return None
            pending += [source] * (source not in pending)
    return set(pending)
