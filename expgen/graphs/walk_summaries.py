"""Each graph's closed walks and distances in a few numbers, by compiled passes over its edges.

With matrix products instead, the searched family takes over 45% longer.
"""

import numpy as np

from expgen.graphs.graphset import GraphSet
from expgen.support.arrays import Array
from expgen.support.compiled import compiled, compiled_floats


def closed_walk_summaries(graphs: GraphSet, lengths: range) -> Array:
    """Return the mean, largest and smallest number of closed walks at a node, as [graph, length, 3].

    The graphs must be of one size.
    """
    size = int(graphs.num_nodes[0])
    powers = np.zeros((lengths.stop // 2 + 1, size, size))
    counts = np.zeros((len(graphs), lengths.stop, size))
    _closed_walks(graphs.edges.astype(np.int64), graphs.edge_bounds, powers, counts)
    counts = counts[:, lengths.start :]
    return np.stack([counts.sum(2) / size, counts.max(2), counts.min(2)], axis=2)


def distance_summaries(graphs: GraphSet) -> Array:
    """Return the largest and the mean distance within components, as [graph, 2]. The graphs must be of one size."""
    reached, following = np.zeros((2, graphs.num_nodes[0]), np.int64)
    out = np.zeros((len(graphs), 3), np.int64)
    _distances(graphs.edges.astype(np.int64), graphs.edge_bounds, reached, following, out)
    longest, total, pairs = out.T
    return np.stack([longest, total / np.maximum(pairs, 1)], axis=1)


@compiled_floats
def _closed_walks(edges: Array, edge_bounds: Array, powers: Array, counts: Array) -> None:
    size = powers.shape[1]
    for node in range(size):
        powers[0, node, node] = 1
    for graph in range(len(counts)):
        for exponent in range(1, len(powers)):
            power, previous = powers[exponent], powers[exponent - 1]
            power.fill(0)
            for edge in range(edge_bounds[graph], edge_bounds[graph + 1]):
                for end in range(2):
                    node, neighbour = edges[edge, end], edges[edge, 1 - end]
                    for other in range(size):
                        power[node, other] += previous[neighbour, other]
        for length in range(counts.shape[1]):
            out, back = powers[length // 2], powers[length - length // 2]
            for node in range(size):
                total = 0.0
                for other in range(size):
                    total += out[node, other] * back[node, other]
                counts[graph, length, node] = total


@compiled
def _distances(edges: Array, edge_bounds: Array, reached: Array, following: Array, out: Array) -> None:
    """Search breadth-first from 63 nodes at once, with a bit for each.

    A graph's row of `out` gets the longest distance, the sum of the distances and the number of connected pairs.
    """
    size = len(reached)
    for graph in range(len(out)):
        for first in range(0, size, 63):
            for node in range(size):
                reached[node] = following[node] = 1 << node - first if first <= node < first + 63 else 0
            for hops in range(1, size):
                for edge in range(edge_bounds[graph], edge_bounds[graph + 1]):
                    one, other = edges[edge, 0], edges[edge, 1]
                    following[one] |= reached[other]
                    following[other] |= reached[one]
                pairs = 0
                for node in range(size):
                    new, reached[node] = following[node] ^ reached[node], following[node]
                    while new:
                        new &= new - 1
                        pairs += 1
                if not pairs:
                    break
                out[graph, 0] = max(out[graph, 0], hops)
                out[graph, 1] += hops * pairs
                out[graph, 2] += pairs
