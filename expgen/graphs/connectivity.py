"""Counting components, bridges and cut nodes. With igraph instead, the searched family takes a tenth longer."""

import numpy as np

from expgen.support.arrays import Array
from expgen.support.compiled import compiled


def connectivity_counts(adjacency: Array) -> Array:
    """Return the numbers of components, bridges and cut nodes of each graph in a stack, as [graph, 3]."""
    counts = np.zeros((len(adjacency), 3), np.int64)
    _search(adjacency, counts, *np.zeros((5, adjacency.shape[1]), np.int64))
    return counts


@compiled
def _search(
    adjacency: Array, counts: Array, depth: Array, low: Array, parent: Array, tried: Array, cuts: Array
) -> None:
    """Search depth-first, by the method of Hopcroft and Tarjan.

    `low` is the least depth that a node's subtree has an edge to, and `cuts` counts the subtrees that only the node
    holds to the rest. `tried` is how many columns of the node's row have been read.
    """
    size = len(depth)
    for graph in range(len(adjacency)):
        for node in range(size):
            depth[node] = tried[node] = cuts[node] = 0
        for root in range(size):
            if depth[root]:
                continue
            counts[graph, 0] += 1
            node, parent[root], depth[root], low[root] = root, -1, 1, 1
            cuts[root] = -1  # the root's first subtree is the rest
            while node >= 0:
                other = tried[node]
                while other < size and not adjacency[graph, node, other]:
                    other += 1
                tried[node] = other + 1
                if other >= size:
                    child, node = node, parent[node]
                    counts[graph, 2] += cuts[child] > 0
                    if node >= 0:
                        counts[graph, 1] += low[child] > depth[node]
                        cuts[node] += low[child] >= depth[node]
                        low[node] = min(low[node], low[child])
                elif not depth[other]:
                    parent[other], depth[other], low[other] = node, depth[node] + 1, depth[node] + 1
                    node = other
                elif other != parent[node]:
                    low[node] = min(low[node], depth[other])
