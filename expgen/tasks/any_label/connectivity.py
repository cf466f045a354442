"""Finding out by experiment whether a label is about being connected. Only then may a pair's graphs be disconnected."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.support.errors import ExpgenError
from expgen.tasks.labels.function import Label
from expgen.tasks.labels.values import Value
from expgen.tasks.pools import listed_graphs

_SMALL = range(6, 9)
_LARGE = (12, 16, 24, 32)
_INVARIANCE_CHECKS = 12


def is_about_connectivity(label: Label) -> bool:
    """Return whether the label has one value on the connected graphs of each size, and another on a disconnected one.

    This is also the label's first use, so it refuses a function that is no label of the first graphs.
    """
    values: dict[int, set[Value]] = defaultdict(set)
    for number, graph in enumerate(_connected_graphs()):
        if number < _INVARIANCE_CHECKS:
            label.require_invariance(graph)
        values[graph.num_nodes].update((label.of(graph) or {}).values())
        if len(values[graph.num_nodes]) > 1:
            return False
    try:
        others = (graph for nodes in _SMALL for graph in _with_components(listed_graphs(nodes, shared=True), False))
        return any(set((label.of(graph) or {}).values()) - values[graph.num_nodes] for graph in others)
    except ExpgenError:  # the label has no value there
        return False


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
