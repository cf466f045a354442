"""Components, bridges and cut nodes, by one compiled depth-first search."""

import numpy as np

from expgen.arrays import Array
from expgen.compiled import compiled
from expgen.graphs.graph import adjacency_lists
from expgen.graphs.graphset import GraphSet


def connectivity_counts(graphs: GraphSet) -> Array:
    """For each graph, the numbers of components, bridges and cut nodes."""
    bounds, neighbours = adjacency_lists(graphs.union())
    by_node = np.zeros((len(graphs.colours) + 1, 3), np.int64)
    depth, lowest, path = np.zeros((3, len(graphs.colours)), np.int64)
    _search(bounds, neighbours, bounds[:-1].copy(), depth, lowest, path, by_node[1:])
    by_node[:, 2] = by_node[:, 2] > 0
    return np.diff(by_node.cumsum(axis=0)[graphs.node_bounds], axis=0)


@compiled
def _search(
    bounds: Array, neighbours: Array, unread: Array, depth: Array, lowest: Array, path: Array, out: Array
) -> None:
    """A node's row of `out`: whether it is a root, whether a bridge leads to it, and the subtrees that it cuts off."""
    for root in range(len(depth)):
        if depth[root]:
            continue
        out[root, 0], out[root, 2] = 1, -1
        path[0], depth[root], lowest[root], length = root, 1, 1, 1
        while length:
            node = path[length - 1]
            if unread[node] < bounds[node + 1]:
                other = neighbours[unread[node]]
                unread[node] += 1
                if not depth[other]:
                    path[length] = other
                    length += 1
                    depth[other] = lowest[other] = length
                elif depth[other] != depth[node] - 1:
                    lowest[node] = min(lowest[node], depth[other])
            else:
                length -= 1
                if length:
                    parent = path[length - 1]
                    lowest[parent] = min(lowest[parent], lowest[node])
                    out[node, 1] = lowest[node] > depth[parent]
                    out[parent, 2] += lowest[node] >= depth[parent]
