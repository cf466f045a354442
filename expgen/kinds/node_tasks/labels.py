"""Node labels on regular graphs."""

import heapq
import math
from itertools import combinations

import numpy as np

from expgen.arrays import Array
from expgen.graphs.graph import Graph, adjacency_lists, adjacency_matrix, neighbour_lists
from expgen.graphs.graphset import GraphSet

TASKS = ("triangle", "lcc", "mds")

_DENSE_DEGREE = 8


def class_count(task: str, degree: int) -> int:
    return math.comb(degree, 2) + 1 if task == "lcc" else 2


def metric_name(task: str) -> str:
    return "macro one-vs-rest ROC-AUC" if task == "lcc" else "ROC-AUC"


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
    covered, chosen = [False] * graph.num_nodes, np.zeros(graph.num_nodes, np.int64)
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
