"""The analyses against their definitions, on small random graphs and on every small interval."""

import itertools
import operator
import random

import pytest
from xdsl.dialects import func, test
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Region

from newel.dialects.builder import INTEGER_PREDICATES, Builder
from newel.dialects.functions import entry_block, new_function
from newel.interpreter.scalars import UndefinedBehaviour, integer_meaning, wrapper
from newel.passes.analysis import intervals
from newel.passes.analysis.calls import CallGraph
from newel.passes.analysis.cfg import Dominators, find_loops, has_cycle


def graphs(least_target):
    """For each node its successors. Many are irreducible, or have nodes that cannot be reached."""
    chance = random.Random(1)
    for _ in range(400):
        nodes = range(chance.randint(2, 9))
        yield [chance.choices(nodes[least_target:], k=chance.randint(0, 3)) for _ in nodes]


def reached(graph, starts, avoiding=None):
    found = {it for it in starts if it != avoiding}
    for _ in graph:
        found |= {target for node in found for target in graph[node] if target != avoiding}
    return found


def dominates(graph, above, below):
    return below not in reached(graph, [0], avoiding=above)


def region_of(graph):
    blocks = [Block() for _ in graph]
    for block, targets in zip(blocks, graph, strict=True):
        block.add_op(test.TestTermOp(successors=[blocks[it] for it in targets]))
    return Region(blocks), blocks


def test_dominators():
    for graph in graphs(1):
        region, blocks = region_of(graph)
        tree, live = Dominators(region), reached(graph, [0])
        assert sorted(map(blocks.index, tree.order)) == sorted(live), graph
        for a, b in itertools.product(live, repeat=2):
            assert tree.dominates(blocks[a], blocks[b]) == dominates(graph, a, b), graph


def test_only_an_edge_in_a_cycle_goes_back():
    for graph in graphs(1):
        region, blocks = region_of(graph)
        tree, live = Dominators(region), reached(graph, [0])
        entered = [blocks.index(block) for block, entering in tree.tour if entering]
        for order in (entered, [*map(blocks.index, tree.order)]):
            for node in live:
                for target in graph[node]:
                    goes_on = order.index(target) > order.index(node)
                    assert goes_on or node in reached(graph, [target]), graph
        assert has_cycle(region) == any(it in reached(graph, graph[it]) for it in live), graph


def test_loops():
    for graph in graphs(1):
        region, blocks = region_of(graph)
        live, expected = reached(graph, [0]), {}
        for header in live:
            if latches := {n for n in live if header in graph[n] and dominates(graph, header, n)}:
                members = {it for it in live if latches & reached(graph, [it], avoiding=header)}
                expected[header] = {header, *members}, latches
        found = {
            blocks.index(header): ({*map(blocks.index, members)}, {*map(blocks.index, latches)})
            for header, members, latches in find_loops(Dominators(region))
        }
        assert found == expected, graph
        for earlier, later in itertools.combinations(found, 2):
            assert later not in found[earlier][0], graph


def test_call_graph():
    for graph in graphs(0):
        nodes = range(len(graph))
        functions = [new_function(str(node), (), ()) for node in nodes]
        for function, callees in zip(functions, graph, strict=True):
            builder = Builder(entry_block(function))
            for callee in callees:
                builder.call(str(callee), (), ())
            builder.add(func.ReturnOp)
        calls, below = CallGraph(ModuleOp(functions)), [reached(graph, [it]) for it in nodes]
        rank = {int(name): at for at, group in enumerate(calls.components) for name in group}
        assert sum(map(len, calls.components)) == len(rank) == len(graph), graph
        for a, b in itertools.product(nodes, repeat=2):
            assert calls.in_cycle(str(a), str(b)) == (b in below[a] and a in below[b]), graph
            assert b not in below[a] or rank[b] <= rank[a], graph
        for node in nodes:
            assert calls.is_recursive(str(node)) == (node in reached(graph, graph[node])), graph
            assert calls.reachable([str(node)]) == {*map(str, below[node])}, graph
            callers = {str(it) for it in nodes if node in below[it]}
            assert calls.with_callers({str(node)}) == callers, graph


def every_interval(width):
    least, most = intervals.full(width)
    return list(itertools.combinations_with_replacement(range(least, most + 1), 2))


def points(*ranges):
    return itertools.product(*(range(low, high + 1) for low, high in ranges))


BINARY = "addi subi muli divsi remsi divui remui andi ori xori shli shrsi shrui"
RULES = {
    **{f"arith.{it}": 2 for it in [*BINARY.split(), "minsi", "maxsi", "minui", "maxui"]},
    **{f"arith.{it}": 1 for it in ("extsi", "extui", "trunci", "index_cast")},
    **{f"math.{it}": 1 for it in ("absi", "ctpop", "ctlz", "cttz")},
}


@pytest.mark.parametrize("name", RULES)
def test_an_interval_holds_every_result(name):
    claims = 0
    for width in (1, 2, 3):
        result_width = width + 1 if "ext" in name else max(width - ("trunc" in name), 1)
        compute = integer_meaning(name, width, result_width)
        for operands in itertools.product(every_interval(width), repeat=RULES[name]):
            claimed = intervals.exact_result(name, list(operands), width)
            if claimed is None:
                continue
            claims += 1
            results = {wrapper(result_width)(it) for (it,) in points(claimed)}
            for values in points(*operands):
                try:
                    result = compute(*values)
                except UndefinedBehaviour:
                    continue
                assert result in results, (width, operands, values, claimed)
    assert claims > 10


@pytest.mark.parametrize("name", ["add", "sub", "mul"])
def test_the_intervals_that_erase_overflow_checks_are_exact(name):
    for a, b in itertools.product(every_interval(3), repeat=2):
        results = [getattr(operator, name)(x, y) for x, y in points(a, b)]
        assert intervals.exact_result(f"arith.{name}i", [a, b], 3) == (min(results), max(results))


@pytest.mark.parametrize("predicate", INTEGER_PREDICATES)
def test_a_comparison_rules_out_no_pair_that_satisfies_it(predicate):
    def holds(predicate, x, y):
        mask = 7 if predicate[0] == "u" else -1
        return getattr(operator, predicate[-2:])(x & mask, y & mask)

    for a, b in itertools.product(every_interval(3), repeat=2):
        left = intervals.given(predicate, a, b)
        for x, y in points(a, b):
            assert holds(intervals.OPPOSITE[predicate], x, y) != holds(predicate, x, y)
            if holds(predicate, x, y):
                assert left and intervals.holds(left[0], x) and intervals.holds(left[1], y), (a, b)
