"""Node labels on regular graphs."""

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from expgen.graphs.graph import Graph, adjacency_lists, adjacency_matrix, neighbour_lists
from expgen.graphs.graphset import GraphSet
from expgen.support.arrays import Array

_DENSE_DEGREE = 8


@dataclass(frozen=True)
class NodeLabel:
    labels: Callable[[GraphSet, int], Array]  # for regular graphs, given their degree
    second_labels: Callable[[GraphSet], Array]  # for `verify`, by another method
    classes: Callable[[int], int] = lambda degree: 2
    metric: str = "ROC-AUC"
    ranked: bool = False  # whether the nodes get a random ranking first


def triangle_counts(graphs: GraphSet, degree: int) -> Array:
    """For each node of some regular graphs, how many pairs of its neighbours are adjacent."""
    if degree > _DENSE_DEGREE:
        closed = [(matrix @ matrix * matrix).sum(axis=1) for matrix in map(adjacency_matrix, graphs)]
        return np.concatenate(closed).astype(np.int64) // 2
    table = adjacency_lists(graphs.union())[1].reshape(-1, degree)
    counts = np.zeros(len(table), np.int64)
    for one, other in combinations(range(degree), 2):
        counts += (table[table[:, one]] == table[:, other, None]).any(axis=1)
    return counts


def greedy_dominating_set(graph: Graph, ranks: Array) -> Array:
    """Repeatedly take the node whose closed neighbourhood has most uncovered nodes, lowest rank first."""
    closed = [[node, *around] for node, around in enumerate(neighbour_lists(graph))]
    gains = [len(around) for around in closed]
    heap = [(-gains[node], rank, node) for node, rank in enumerate(ranks.tolist())]
    heapq.heapify(heap)
    covered = [False] * graph.num_nodes
    chosen = np.zeros(graph.num_nodes, np.int64)
    while heap:
        stale_gain, rank, node = heapq.heappop(heap)
        if gains[node] == -stale_gain:
            chosen[node] = 1
            for member in closed[node]:
                if not covered[member]:
                    covered[member] = True
                    for other in closed[member]:
                        gains[other] -= 1
        elif gains[node]:
            heapq.heappush(heap, (-gains[node], rank, node))
    return chosen


def _dominating_sets(graphs: GraphSet) -> Array:
    ranks = (graphs.node_data["rank"][graphs.nodes_of(index)] for index in range(len(graphs)))
    return np.concatenate(list(map(greedy_dominating_set, graphs, ranks)))


def _networkx_triangles(graphs: GraphSet) -> Array:
    import networkx

    return np.array(list(networkx.triangles(graphs.union().to_networkx()).values()))


def _dominating_sets_by_sweeps(graphs: GraphSet) -> Array:
    """Compute the greedy sets by a second method.

    Gains only fall, so one sweep through the ranks takes each gain's nodes.
    """
    graph = graphs.union().to_networkx()
    order = np.argsort(graphs.node_data["rank"]).tolist()
    uncovered, chosen = set(graph), np.zeros(len(graph), np.int64)
    for gain in range(max(degree for _, degree in graph.degree) + 1, 0, -1):
        for node in order:
            gained = uncovered & {node, *graph[node]}
            if len(gained) == gain:
                chosen[node] = 1
                uncovered -= gained
    return chosen


TASKS = {
    "triangle": NodeLabel(
        lambda graphs, degree: np.minimum(triangle_counts(graphs, degree), 1),
        lambda graphs: np.minimum(_networkx_triangles(graphs), 1),
    ),
    "lcc": NodeLabel(
        triangle_counts, _networkx_triangles, lambda degree: math.comb(degree, 2) + 1, "macro one-vs-rest ROC-AUC"
    ),
    "mds": NodeLabel(lambda graphs, degree: _dominating_sets(graphs), _dominating_sets_by_sweeps, ranked=True),
}
