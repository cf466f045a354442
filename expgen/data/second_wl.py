"""A second implementation of every test, for `verify`. It is written from the definitions, to be simple and not quick.

It shares no refinement code with `expgen.wl`, and uses no hash: two things get one number only if they are equal.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from expgen.graphs.graph import Graph, adjacency_matrix, all_arcs, neighbour_lists, skeleton
from expgen.graphs.graphset import GraphSet
from expgen.support.arrays import Array
from expgen.tasks.kinds.counts.counting import counts
from expgen.tasks.kinds.counts.patterns import Pattern
from expgen.wl.base import WLTest
from expgen.wl.local_tests import LOCAL, CountingTest
from expgen.wl.refinement import INCOMING_REFINEMENT
from expgen.wl.registry import LADDER

_PAIR_TESTS = ("swl", "pswl", "gswl", "sswl", "lfwl", "slfwl")


def has_version_of(test: WLTest) -> bool:
    return test in (*LADDER, *LOCAL, INCOMING_REFINEMENT) or test.level in (3, 4)


def separates(test: WLTest, one: Graph, other: Graph) -> bool:
    return first_round(test, one, other) is not None


def first_round(test: WLTest, one: Graph, other: Graph) -> int | None:
    """Return the first round that separates two graphs, or None. Round 0 is the initial colours."""
    if one.num_nodes != other.num_nodes:
        return 0
    return next((number for number, differ in enumerate(_verdicts(test, (one, other))) if differ), None)


def _verdicts(test: WLTest, graphs: Sequence[Graph]) -> Iterable[bool]:
    """Yield whether each round separates the graphs, until the colours are stable."""
    if test.level == 1 or test == INCOMING_REFINEMENT:
        return map(_differ, _refined(graphs, [graph.colours.tolist() for graph in graphs], test.level != 1))
    if test.level:
        return _separated_as_tuples(graphs, test.level)
    if test.name in _PAIR_TESTS:
        return _separated_as_pairs(graphs, test.name)
    if isinstance(test, CountingTest):
        return map(_differ, _refined(graphs, [_counts(graph, test) for graph in graphs]))
    if test.name == "i2":
        return _separated_by_marked_edges(graphs)
    common = math.lcm(*(len(around) or 1 for graph in graphs for around in neighbour_lists(graph)))
    if test.name == "rwse":
        returns = [[(int(g.colours[v]), row[v]) for v, row in enumerate(_walks(g, common))] for g in graphs]
        return map(_differ, _refined(graphs, returns))
    relation: Callable[[Graph], Any] = {"spd-wl": _distances, "rrwp-wl": lambda graph: _walks(graph, common)}[test.name]
    return _separated_by_relations(graphs, list(map(relation, graphs)))


def work(test: WLTest, graph: Graph) -> float:
    """Estimate how many entries one round of the test compares on this graph."""
    nodes, arcs = graph.num_nodes, 2 * graph.num_edges
    if isinstance(test, CountingTest):
        return float(arcs * (1 + arcs / max(nodes, 1)) ** (max(map(len, test.patterns)) - 2))
    return float(
        nodes + arcs
        if test.name.startswith("1-wl")
        else 20 * arcs**2
        if test.name == "i2"
        else nodes ** ((test.level or 2) + 1)
    )


def _numbered(sides: Iterable[Iterable[Hashable]]) -> list[list[int]]:
    numbers: dict[Hashable, int] = {}
    return [[numbers.setdefault(key, len(numbers)) for key in side] for side in sides]


def _differ(sides: Sequence[Iterable[Hashable]]) -> bool:
    return Counter(sides[0]).items() != Counter(sides[1]).items()


def _until_stable(start: Iterable[Iterable[Hashable]], signatures: Callable[..., Any]) -> Iterator[list[list[int]]]:
    """Yield the colours of each round, until a round splits no colour.

    `signatures` is called with a graph's number and with that graph's colours.
    """
    colours, classes = _numbered(start), 0
    while True:
        current = len({colour for side in colours for colour in side})
        if current <= classes:
            return
        yield colours
        colours = _numbered(signatures(number, side) for number, side in enumerate(colours))
        classes = current


def _steps(graph: Graph, incoming_only: bool = False) -> list[list[tuple[int, int, int]]]:
    """Return the other end, the type and the direction of each arc at each node."""
    steps: list[list[tuple[int, int, int]]] = [[] for _ in range(graph.num_nodes)]
    for source, target, kind in all_arcs(graph).tolist():
        steps[target].append((source, kind, 0))
        if not incoming_only:
            steps[source].append((target, kind, 1))
    return steps


def _heard(steps: list[tuple[int, int, int]], colours: Sequence[int]) -> Hashable:
    return tuple(sorted([(colours[other], kind, direction) for other, kind, direction in steps]))


def _arcs_between(graphs: Sequence[Graph]) -> list[Array]:
    """Number the sets of arcs between each two nodes, alike in all the graphs."""
    if all(graph.arcs is None for graph in graphs):
        return [adjacency_matrix(graph, np.int64) for graph in graphs]
    nodes = range(graphs[0].num_nodes)
    sets = [[frozenset(step[1:] for step in own if step[0] == v) for own in _steps(g) for v in nodes] for g in graphs]
    return [np.reshape(side, (len(nodes), len(nodes))) for side in _numbered(sets)]


def _refined(
    graphs: Sequence[Graph], start: Iterable[Iterable[Hashable]], incoming_only: bool = False
) -> Iterator[list[list[int]]]:
    """Yield the colours of each round of 1-WL, numbered over all the graphs together."""
    if any(graph.arcs is not None for graph in graphs):
        steps = [_steps(graph, incoming_only) for graph in graphs]
        return _until_stable(start, lambda side, own: [(own[v], _heard(at, own)) for v, at in enumerate(steps[side])])
    lists = list(map(neighbour_lists, graphs))

    def signatures(side: int, own: list[int]) -> list[Hashable]:
        return [(colour, *sorted([own[w] for w in around])) for colour, around in zip(own, lists[side], strict=True)]

    return _until_stable(start, signatures)


def _counts(graph: Graph, test: CountingTest) -> list[Hashable]:
    columns = [
        counts(GraphSet.of([skeleton(graph)]), Pattern(list(edges), ""), False, True).tolist()
        for edges in test.patterns
    ]
    return list(zip(graph.colours.tolist(), *columns, strict=True))


def _separated_by_marked_edges(graphs: Sequence[Graph]) -> Iterator[bool]:
    arcs = [
        (side, u, v)
        for side, graph in enumerate(graphs)
        for u, around in enumerate(neighbour_lists(graph))
        for v in around
    ]
    own_colours = [  # with the node's loops
        list(zip(graph.colours.tolist(), between.diagonal().tolist(), strict=True))
        for graph, between in zip(graphs, _arcs_between(graphs), strict=True)
    ]
    marked = [[(colour, w == u, w == v) for w, colour in enumerate(own_colours[side])] for side, u, v in arcs]
    for copies in _refined([graphs[side] for side, _, _ in arcs], marked) if arcs else [[]]:
        by_node: list[list[list[Hashable]]] = [[[] for _ in graph.colours] for graph in graphs]
        for (side, u, _), colours in zip(arcs, copies, strict=True):
            by_node[side][u].append(tuple(sorted(colours)))
        pooled = [[frozenset(Counter(own).items()) for own in side] for side in by_node]
        yield _differ([zip(own, side, strict=True) for own, side in zip(own_colours, pooled, strict=True)])


def _walks(graph: Graph, common: int) -> list[list[Hashable]]:
    """Return the chances of walking from v to w in 0 to n steps, at [v][w].

    The chances are multiplied by `common` for each step, which makes them whole numbers.
    """
    lists = neighbour_lists(graph)
    powers = [np.eye(graph.num_nodes, dtype=np.int64).astype(object)]
    for _ in lists:
        powers.append(np.array([powers[-1][around].sum(axis=0) * (common // (len(around) or 1)) for around in lists]))
    return [list(map(tuple, row)) for row in np.stack(powers, axis=2).tolist()]


def _distances(graph: Graph) -> list[list[Hashable]]:
    import networkx

    lengths = dict(networkx.shortest_path_length(skeleton(graph).to_networkx()))
    return [[lengths[v].get(w) for w in range(graph.num_nodes)] for v in range(graph.num_nodes)]


def _separated_by_relations(graphs: Sequence[Graph], relations: list[list[list[Hashable]]]) -> Iterator[bool]:
    """Run a test in which each node sees every node's colour, together with its relation to that node."""
    size = graphs[0].num_nodes
    rows = _numbered(row for side in relations for row in side)
    steps = list(map(_steps, graphs))

    def signatures(side: int, own: list[int]) -> list[Hashable]:
        seen = (sorted(zip(rows[side * size + v], own, strict=True)) for v in range(size))
        return [(own[v], _heard(steps[side][v], own), *related) for v, related in enumerate(seen)]

    return map(_differ, _until_stable((graph.colours.tolist() for graph in graphs), signatures))


def _keys(*columns: Array) -> list[bytes]:
    """Return a key for each pair of nodes.

    Each array has an axis for each of the two nodes, and a third for entries.
    """
    size = max(len(column) for column in columns)
    table = np.concatenate([np.broadcast_to(column, (size, size, column.shape[2])) for column in columns], axis=2)
    return list(map(bytes, table.astype(np.int64).reshape(size * size, -1)))


def _separated_as_pairs(graphs: Sequence[Graph], name: str) -> Iterator[bool]:
    """Run one of the tests of Zhang et al., in which (u, v) is node v in the copy of the graph that marks u."""
    size = graphs[0].num_nodes
    adjacency = [adjacency_matrix(graph, bool) for graph in graphs]
    itself = np.eye(size, dtype=bool)

    # For each type and direction, whether such an arc leads from v to w. In plain graphs, the edges are all there is.
    by_kind = [[edges] for edges in adjacency]
    if any(graph.arcs is not None for graph in graphs):
        kinds = sorted({step[1:] for graph in graphs for own in _steps(graph) for step in own})
        by_kind = [[np.zeros((size, size), bool) for _ in kinds] for _ in graphs]
        for matrices, graph in zip(by_kind, graphs, strict=True):
            for v, own in enumerate(_steps(graph)):
                for w, kind, direction in own:
                    matrices[kinds.index((kind, direction))][v, w] = True

    def start(graph: Graph, edges: Array) -> list[bytes]:
        of_u = [graph.colours[:, None, None], edges[..., None]] if name in ("sswl", "lfwl", "slfwl") else []
        return _keys(graph.colours[None, :, None], itself[..., None], *of_u)

    def signatures(side: int, own: list[int]) -> list[bytes]:
        def multiset(values: Array, chosen: Array | bool) -> Array:
            """Return the multiset of the chosen values over the node w, which is the last axis."""
            return np.sort(np.where(chosen, values, -1), axis=2)

        cells, edges = np.reshape(own, (size, size)), adjacency[side]
        uw, wv, near_u, near_v = cells[:, None, :], cells.T[None], edges[:, None, :], edges[None]
        around_v = [multiset(uw, arcs[None]) for arcs in by_kind[side]] if name.endswith("swl") else []
        seen: dict[str, Callable[[], list[Array]]] = {
            "swl": lambda: around_v,
            "pswl": lambda: [*around_v, cells.diagonal()[None, :, None]],
            "gswl": lambda: [*around_v, multiset(wv, True)],
            "sswl": lambda: [*around_v, *(multiset(wv, arcs[:, None, :]) for arcs in by_kind[side])],
            "lfwl": lambda: [multiset(uw << 32 | wv, near_v | itself[None])],
            "slfwl": lambda: [multiset(uw << 32 | wv, near_v | itself[None] | near_u | itself[:, None])],
        }
        return _keys(cells[..., None], *seen[name]())

    rounds = _until_stable(map(start, graphs, _arcs_between(graphs)), signatures)
    return (_differ([map(bytes, np.sort(np.reshape(side, (size, size)))) for side in colours]) for colours in rounds)


def _separated_as_tuples(graphs: Sequence[Graph], level: int) -> Iterator[bool]:
    """Run k-FWL. For each node w, a tuple sees the colours of the k tuples that have w in one of its positions."""
    shape = (graphs[0].num_nodes,) * level
    nodes = np.indices(shape).reshape(level, -1)

    def start(graph: Graph, between: Array) -> Iterator[bytes]:
        relations = 2 * between + np.eye(graph.num_nodes, dtype=np.int64)
        columns = [*graph.colours[nodes], *(relations[u, v] for u, v in combinations(nodes, 2))]
        return map(bytes, np.column_stack(columns))

    def signatures(side: int, own: list[int]) -> Iterator[Hashable]:
        cells = np.reshape(own, shape)
        bits = (2 * len(own)).bit_length()
        # [position][tuple..., w], as views. Two colours fill a real number and two an imaginary one, exactly.
        replaced = [
            np.broadcast_to(np.expand_dims(np.moveaxis(cells, at, -1), at), (*shape, shape[0])) for at in range(level)
        ]
        for first in range(shape[0]):  # a slice at a time, to spare memory
            halves = [
                sum(view[first] << bits * place for place, view in enumerate(part))
                for part in (replaced[:2], replaced[2:])
            ]
            seen = np.sort(np.reshape(halves[0] + 1j * halves[1] if level > 2 else halves[0], (-1, shape[0])))
            yield from zip(cells[first].ravel().tolist(), map(bytes, seen), strict=True)

    if 2 * nodes.shape[1] >= 2**26:  # two colours would no longer fit in a float
        raise MemoryError
    return map(_differ, _until_stable(map(start, graphs, _arcs_between(graphs)), signatures))
