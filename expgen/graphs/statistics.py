"""The cheap statistics: what a shortcut could use to guess a label without solving the task."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from expgen.arrays import Array, owners
from expgen.graphs.graph import Graph, neighbour_lists
from expgen.graphs.graphset import GraphSet

WALK_LENGTHS = range(3, 11)
NAMES = (
    *(f"closed {length}-walks ({how})" for length in WALK_LENGTHS for how in ("mean", "max", "min")),
    "diameter",
    "mean distance",
    "components",
    "bridges",
    "cut nodes",
    "smallest adjacency eigenvalue",
    "second largest adjacency eigenvalue",
    "second Laplacian eigenvalue",
    "largest Laplacian eigenvalue",
)

_STACK_CELLS = 200_000


def cheap_statistics(graphs: GraphSet) -> Array:
    """A row per graph and a column per name. Rounded, so that machines and node orders agree."""
    table = np.zeros((len(graphs), len(NAMES)))
    for rows, adjacency in adjacency_stacks(graphs):
        size = adjacency.shape[1]
        walks = closed_walks(adjacency, WALK_LENGTHS)
        columns = [summary for counts in walks for summary in (counts.sum(1) / size, counts.max(1), counts.min(1))]
        hops = distances(adjacency).astype(np.int64)
        columns += [hops.max((1, 2)), hops.sum((1, 2)) / np.maximum(np.count_nonzero(hops, axis=(1, 2)), 1)]
        columns += list(np.array([_weak_points(graphs[row]) for row in rows]).T)
        spectrum, laplacian_spectrum = np.linalg.eigvalsh(adjacency), np.linalg.eigvalsh(laplacian(adjacency))
        second = min(1, size - 1)
        columns += [
            spectrum[:, 0],
            spectrum[:, -1 - second],
            laplacian_spectrum[:, second],
            laplacian_spectrum[:, -1],
        ]
        table[rows] = np.stack(columns, axis=1)
    return rounded(table)


def rounded(table: Array, digits: int = 6) -> Array:
    # The offset keeps short decimals, which exact values often are, away from the rounding boundary.
    result: Array = np.floor(table * 10.0**digits + 0.4142135) / 10.0**digits
    return result


def bias_report(sign_sums: Array, pairs: int) -> dict[str, Any]:
    """From each statistic's sum, over the pairs, of the sign of satisfiable minus unsatisfiable."""
    shares = (0.5 + sign_sums / (2 * pairs)).round(4)
    worst = int(np.argmax(np.abs(sign_sums)))
    return {
        "worst_statistic": NAMES[worst],
        "worst_share": round(0.5 + abs(float(shares[worst]) - 0.5), 4),
        "share_larger_when_satisfiable": dict(zip(NAMES, shares.tolist(), strict=True)),
    }


def adjacency_stacks(graphs: GraphSet) -> Iterator[tuple[Array, Array]]:
    """(positions, adjacency matrices) for runs of non-empty graphs of one size."""
    for size in np.unique(graphs.num_nodes[graphs.num_nodes > 0]).tolist():
        alike = np.flatnonzero(graphs.num_nodes == size)
        step = max(1, _STACK_CELLS // size**2)
        for start in range(0, len(alike), step):
            rows = alike[start : start + step]
            part = graphs.take(rows)
            owner, (low, high) = owners(part.num_edges), part.edges.T
            adjacency = np.zeros((len(rows), size, size))
            adjacency[owner, low, high] = adjacency[owner, high, low] = 1
            yield rows, adjacency


def laplacian(adjacency: Array) -> Array:
    result: Array = np.eye(adjacency.shape[1]) * adjacency.sum(2, keepdims=True) - adjacency
    return result


def closed_walks(adjacency: Array, lengths: range) -> list[Array]:
    """For each length, the count at every node."""
    powers = {1: adjacency}
    for exponent in range(2, (lengths[-1] + 1) // 2 + 1):
        powers[exponent] = powers[exponent - 1] @ adjacency
    return [np.einsum("gij,gij->gi", powers[length // 2], powers[length - length // 2]) for length in lengths]


def distances(adjacency: Array) -> Array:
    """Shortest-path lengths in a stack of graphs, with 0 between components, by Seidel's algorithm."""
    size = adjacency.shape[-1]
    dtype = np.float32 if size < 4096 else np.float64  # sums stay below size**2, and must be exact
    powers: list[Array] = [adjacency.astype(dtype)]
    while True:
        square = np.minimum(powers[-1] @ powers[-1] + powers[-1], 1 - np.eye(size, dtype=dtype))
        if np.array_equal(square, powers[-1]):
            break
        powers.append(square)
    hops: Array = powers.pop()
    for power in reversed(powers):
        hops = 2 * hops - (hops @ power < hops * power.sum(axis=-2, keepdims=True))
    return hops


def _weak_points(graph: Graph) -> tuple[int, int, int]:
    """The numbers of components, bridges and cut nodes, by one depth-first search."""
    neighbours = neighbour_lists(graph)
    depth, lowest = [-1] * graph.num_nodes, [0] * graph.num_nodes
    cut_off = [0] * graph.num_nodes  # subtrees that removing the node would detach
    components = bridges = 0
    for root in range(graph.num_nodes):
        if depth[root] >= 0:
            continue
        components += 1
        depth[root], cut_off[root] = 0, -1
        path = [(root, iter(neighbours[root]))]
        while path:
            node, pending = path[-1]
            for other in pending:
                if depth[other] < 0:
                    depth[other] = lowest[other] = len(path)
                    path.append((other, iter(neighbours[other])))
                    break
                if depth[other] < lowest[node] and depth[other] != depth[node] - 1:
                    lowest[node] = depth[other]
            else:
                path.pop()
                if path:
                    parent = path[-1][0]
                    lowest[parent] = min(lowest[parent], lowest[node])
                    bridges += lowest[node] > depth[parent]
                    cut_off[parent] += lowest[node] >= depth[parent]
    return components, bridges, sum(count > 0 for count in cut_off)
