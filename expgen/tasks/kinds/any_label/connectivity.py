"""Finding out by experiment whether a label is about being connected. Only then may a pair's graphs be disconnected."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.support.errors import ExpgenError
from expgen.support.randomness import Stream
from expgen.tasks.kinds.any_label.twins import Space
from expgen.tasks.known_graphs.pools import listed_graphs
from expgen.tasks.labels.function import Label
from expgen.tasks.labels.values import NumbersError, Value

_SMALL = range(6, 9)
_LARGE = (12, 16, 24, 32)
_INVARIANCE_CHECKS = 12


def is_about_connectivity(label: Label, space: Space, is_sure_to_apply: bool) -> bool:
    """Return whether the label has one value on the connected graphs of each size, and another on a disconnected one.

    If the label `is_sure_to_apply` to any connected graph, then this experiment, which is its first use, also refuses a
    function that is no label of the first graphs. A label for an author's own graphs may fail on others.
    """
    rng = Stream.at("connectivity")
    values: dict[int, set[Value]] = defaultdict(set)
    try:
        for number, plain in enumerate(_connected_graphs()):
            graph = _with_random_types(rng, plain, space)
            if number < _INVARIANCE_CHECKS:
                label.require_invariance(graph)
            values[graph.num_nodes].update((label.of(graph) or {}).values())
            if len(values[graph.num_nodes]) > 1:
                return False
    except ExpgenError as error:
        if is_sure_to_apply or isinstance(error, NumbersError):
            raise
        return False

    plain_graphs = (graph for nodes in _SMALL for graph in _with_components(listed_graphs(nodes, shared=True), False))
    others = (_with_random_types(rng, graph, space) for graph in plain_graphs)
    try:
        return any(set((label.of(graph) or {}).values()) - values[graph.num_nodes] for graph in others)
    except ExpgenError:  # the label has no value there
        return False


def _with_random_types(rng: Stream, graph: Graph, space: Space) -> Graph:
    if space.is_plain:
        return graph
    arcs = []
    for u, v in graph.edges.tolist():
        kind = rng.below(space.edge_types)
        both_ways = [(u, v, kind), (v, u, kind)]
        arcs += [rng.pick(both_ways)] if space.directed and rng.below(4) else both_ways
    return Graph.from_arcs(graph.num_nodes, arcs, [rng.below(space.node_types) for _ in range(graph.num_nodes)])


def _with_components(graphs: GraphSet, connected: bool) -> Iterator[Graph]:
    return (graph for graph, count in zip(graphs, graphs.component_counts(), strict=True) if (count == 1) == connected)


def _connected_graphs() -> Iterator[Graph]:
    for nodes in _SMALL:
        yield from _with_components(listed_graphs(nodes, shared=True), True)
    for nodes in _LARGE:
        cycle = [(node, (node + 1) % nodes) for node in range(nodes)]
        yield Graph(nodes, cycle)
        yield Graph(nodes, [*cycle, *((0, node) for node in range(2, nodes - 1))])
        yield Graph(nodes, [*combinations(range(6), 2), *cycle[5:-1]])
