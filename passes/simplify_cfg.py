"""Clean-up of the control-flow graph."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import cf
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Region, SSAValue
from xdsl.passes import ModulePass

from .analysis.cfg import (
    Edge,
    Loop,
    edges,
    incoming,
    is_plain_branch,
    regions_within,
    reverse_postorder,
)
from .editing import erase, move_ops, rebranch, remove_arguments, remove_unreachable_blocks
from .loop_versions import builder_ahead_of


@dataclass(frozen=True)
class SimplifyCfgPass(ModulePass):
    """Drop unreachable blocks and one-valued arguments, skip empty blocks, and merge chains."""

    name = "core-simplify-cfg"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for region in regions_within(op):
            if region.first_block is not region.last_block:
                simplify(region)


def simplify(region: Region) -> None:
    for block in reversed(remove_unreachable_blocks(region)):
        _shorten_edges(block)
    blocks = remove_unreachable_blocks(region)
    _remove_one_valued_arguments(blocks)
    if _join_entries(blocks):
        _remove_one_valued_arguments(blocks := reverse_postorder(region))
    for block in blocks:
        while block.parent is not None and _absorb_successor(block, region):
            pass


def _shorten_edges(block: Block) -> None:
    branch = block.last_op
    if branch is None or not is_plain_branch(branch):
        return
    old = edges(branch)
    new = [_past_empty_block(edge) for edge in old]
    if len(new) == 2 and new[0] == new[1]:
        del new[1]
    if new != old:
        rebranch(branch, new)


def _past_empty_block(edge: Edge) -> Edge:
    """One step only, so that a cycle of empty blocks stays the endless loop that it is."""
    jump = edge.target.first_op
    if not isinstance(jump, cf.BranchOp):
        return edge
    if any(use.operation is not jump for it in edge.target.args for use in it.uses):
        return edge
    passed: dict[SSAValue, SSAValue] = dict(zip(edge.target.args, edge.arguments, strict=True))
    return Edge(jump.successors[0], tuple(passed.get(it, it) for it in jump.operands))


def _join_entries(order: list[Block]) -> bool:
    """Where the ways into a loop differ in a value that it never changes, so that it needs no
    variable for that. Gives whether there was such a loop."""
    rank, loops = {block: at for at, block in enumerate(order)}, list[Loop]()
    for header in (it for it in order if it.args):
        latches = {it for it in header.predecessors() if rank[it] >= rank[header]}
        ways = (incoming(header) or []) if latches else []
        turns = [passed for branch, passed in ways if branch.parent in latches]
        entries = [passed for branch, passed in ways if branch.parent not in latches]
        if any(
            all(passed[it.index] is it for passed in turns)
            and len({passed[it.index] for passed in entries}) > 1
            for it in header.args
        ):
            loops.append(Loop(header, [header], latches))
    for loop in loops:
        builder_ahead_of(loop)
    return bool(loops)


def _remove_one_valued_arguments(blocks: list[Block]) -> None:
    doomed: dict[SSAValue, None] = {}
    changed = True
    while changed:
        changed = False
        for block in blocks:
            branches = incoming(block) if block.args else None
            for argument in block.args if branches else ():
                values = {passed[argument.index] for _, passed in branches or ()} - {argument}
                if len(values) == 1 and argument not in doomed and not values & doomed.keys():
                    argument.replace_all_uses_with(values.pop())
                    doomed[argument] = None
                    changed = True
    remove_arguments(doomed)


def _absorb_successor(block: Block, region: Region) -> bool:
    jump = block.last_op
    if not isinstance(jump, cf.BranchOp):
        return False
    successor = jump.successors[0]
    if successor is block or not successor.has_one_use():
        return False
    for argument, value in zip(successor.args, jump.operands, strict=True):
        argument.replace_all_uses_with(value)
    erase(jump)
    move_ops(successor.first_op, block)
    region.detach_block(successor)
    return True
