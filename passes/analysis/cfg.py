"""The control-flow graph of a region: its edges, order, dominators and loops."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xdsl.dialects import cf
from xdsl.ir import Block, Operation, Region, SSAValue, Use

from ...dialects.shortcuts import operands_of, successors_of


class Edge(NamedTuple):
    target: Block
    arguments: Sequence[SSAValue]


def successors(block: Block) -> Sequence[Block]:
    last = block.last_op
    return () if last is None else successors_of(last)


def is_plain_branch(op: Operation | None) -> bool:
    """Whether the op does nothing but branch. Passes leave the edges of any other op alone."""
    return type(op) is cf.BranchOp or type(op) is cf.ConditionalBranchOp


def is_plain(op: Operation) -> bool:
    """Whether the op has no region, and no edge but those of a plain branch."""
    return not op.regions and (not successors_of(op) or is_plain_branch(op))


def has_only_plain_branches(region: Region) -> bool:
    """And no nested region, so that its blocks can be copied and rewired freely."""
    return all(is_plain(op) for block in region.blocks for op in block.ops)


def edges(branch: Operation) -> list[Edge]:
    """The edges of a branch whose last operands are its successors' arguments, in order."""
    operands = tuple(operands_of(branch))
    if type(branch) is cf.BranchOp:
        return [Edge(successors_of(branch)[0], operands)]
    found: list[Edge] = []
    end = len(operands)
    for target in reversed(successors_of(branch)):
        start = end - len(target.args)
        found.append(Edge(target, operands[start:end]))
        end = start
    return found[::-1]


def incoming(block: Block) -> list[tuple[Operation, Sequence[SSAValue]]] | None:
    """Each branch to the block with what it passes, or `None` if not all of them are known."""
    uses = list(block.uses)
    if block.prev_block is None or not all(is_plain_branch(use.operation) for use in uses):
        return None
    return [(use.operation, edges(use.operation)[use.index].arguments) for use in uses]


def receiver_of(use: Use) -> SSAValue | None:
    """The block argument that a branch's operand becomes, if any."""
    arguments = [it for block in use.operation.successors for it in block.args]
    position = use.index - (len(use.operation.operands) - len(arguments))
    return arguments[position] if position >= 0 and arguments else None


def home_of(value: SSAValue) -> Block | None:
    owner = value.owner
    return owner.parent if isinstance(owner, Operation) else owner


def ops_within(holder: Operation) -> list[Operation]:
    """Every op under this one, in order. It is several times as fast as `walk`."""
    found: list[Operation] = []
    _collect(holder, found)
    return found


def _collect(holder: Operation, found: list[Operation]) -> None:
    for region in holder.regions:
        block = region.first_block
        while block is not None:
            op = block.first_op
            while op is not None:
                found.append(op)
                if op.regions:
                    _collect(op, found)
                op = op.next_op
            block = block.next_block


def regions_within(op: Operation) -> list[Region]:
    """Every region under the op that has blocks, inner ones first."""
    holders = [op, *ops_within(op)]
    return [region for it in reversed(holders) for region in it.regions if region.first_block]


def reverse_postorder(region: Region) -> list[Block]:
    """The reachable blocks, each after all its predecessors but those that loop back to it."""
    entry = region.first_block
    if entry is None:
        return []
    order: list[Block] = []
    seen = {entry}
    path = [(entry, reversed(successors(entry)))]
    while path:
        block, rest = path[-1]
        for successor in rest:
            if successor not in seen:
                seen.add(successor)
                path.append((successor, reversed(successors(successor))))
                break
        else:
            order.append(block)
            path.pop()
    return order[::-1]


def back_edges(region: Region) -> list[tuple[Operation, int]]:
    """Each branch that closes a cycle, with the index of the successor by which it does."""
    rank = {block: rank for rank, block in enumerate(reverse_postorder(region))}
    return [
        (block.last_op, index)
        for block in rank
        for index, target in enumerate(successors(block))
        if block.last_op and rank[target] <= rank[block]
    ]


def has_cycle(region: Region) -> bool:
    return bool(back_edges(region))


class Dominators:
    """The dominator tree of a region's reachable blocks, by Cooper, Harvey and Kennedy's method."""

    def __init__(self, region: Region) -> None:
        self.order = reverse_postorder(region)
        self.rank = {block: rank for rank, block in enumerate(self.order)}
        self.predecessors: dict[Block, list[Block]] = {block: [] for block in self.order}
        for block in self.order:
            for successor in successors(block):
                self.predecessors[successor].append(block)

        self._children: dict[Block, list[Block]] = {block: [] for block in self.order}
        for block, parent in list(zip(self.order, self._parents(), strict=True))[1:]:
            self._children[self.order[parent]].append(block)
        self._entered: dict[Block, int] = {}
        self._left: dict[Block, int] = {}
        self.tour = list(self._tour())
        """Each block as it is entered (true) and left (false), in a depth-first walk of the tree.
        Blocks are entered after all their predecessors but those that loop back."""
        for time, (block, entering) in enumerate(self.tour):
            (self._entered if entering else self._left)[block] = time

    def dominates(self, above: Block, below: Block) -> bool:
        return self._entered[above] <= self._entered[below] < self._left[above]

    def children(self, block: Block) -> Sequence[Block]:
        return self._children[block]

    def only_way_into(self, block: Block) -> Block | None:
        """The one block that leads to it, not counting those that loop back."""
        ways = [it for it in self.predecessors[block] if not self.dominates(block, it)]
        return ways[0] if len(ways) == 1 else None

    def _parents(self) -> list[int]:
        parents = [0] + [-1] * (len(self.order) - 1)
        # Deepest first, so that a long `else if` chain is climbed only once.
        sources = [[self.rank[it] for it in reversed(own)] for own in self.predecessors.values()]
        changed = True
        while changed:
            changed = False
            for rank in range(1, len(sources)):
                common = -1
                for other in sources[rank]:
                    if parents[other] < 0:
                        continue
                    common = other if common < 0 else common
                    while common != other:
                        if common > other:
                            common = parents[common]
                        else:
                            other = parents[other]
                changed |= parents[rank] != common
                parents[rank] = common
        return parents[: len(self.order)]

    def _tour(self) -> Iterator[tuple[Block, bool]]:
        pending = [(block, True) for block in self.order[:1]]
        while pending:
            block, entering = pending.pop()
            yield block, entering
            if entering:
                pending.append((block, False))
                pending += [(child, True) for child in reversed(self._children[block])]


class Loop(NamedTuple):
    header: Block
    blocks: list[Block]
    """In reverse postorder, inner loops included."""
    latches: set[Block]


def ops_in(loop: Loop) -> list[Operation]:
    return [op for block in loop.blocks for op in block.ops]


def innermost(loops: Sequence[Loop]) -> list[Loop]:
    headers = {it.header for it in loops}
    return [it for it in loops if headers.isdisjoint(it.blocks[1:])]


def find_loops(dominators: Dominators) -> list[Loop]:
    """The cycles that can be entered only through one block, inner ones first."""
    loops: list[Loop] = []
    for header in reversed(dominators.order):
        latches = {it for it in dominators.predecessors[header] if dominators.dominates(header, it)}
        if not latches:
            continue
        members, pending = {header}, list(latches)
        while pending:
            if (block := pending.pop()) not in members:
                members.add(block)
                pending += dominators.predecessors[block]
        loops.append(Loop(header, sorted(members, key=dominators.rank.__getitem__), latches))
    return loops
