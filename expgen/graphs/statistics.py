"""The cheap statistics: what a shortcut could use to guess a label without solving the task."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.support.arrays import Array, owners
from expgen.support.imports import igraph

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
    """Return a row for each graph, with a column for each of NAMES. Rounding makes machines and node orders agree."""
    # The default command does not load Numba.
    from expgen.graphs.spectrum import eigenvalues
    from expgen.graphs.walk_summaries import closed_walk_summaries, distance_summaries

    table = np.zeros((len(graphs), len(NAMES)))
    for rows, part, adjacency in adjacency_stacks(graphs):
        last = adjacency.shape[1] - 1
        laplacian_eigenvalues = eigenvalues(laplacian(adjacency), [min(1, last), last])
        columns = [
            closed_walk_summaries(part, WALK_LENGTHS).reshape(len(part), -1),
            distance_summaries(part),
            np.array(list(map(connectivity_counts, part))),
            eigenvalues(adjacency, [0, max(0, last - 1)]).T,
            laplacian_eigenvalues.T,
        ]
        table[rows] = np.concatenate(columns, axis=1)
    return rounded(table)


def connectivity_counts(graph: Graph) -> tuple[int, int, int]:
    """Return the numbers of components, bridges and cut nodes."""
    shape = igraph().GraphBase(graph.num_nodes, graph.edges.tolist())
    return max(shape.connected_components()) + 1, len(shape.bridges()), len(shape.articulation_points())


def separated_at_level_two(one: Array, other: Array) -> Array:
    """Return whether two rows of cheap statistics differ in closed walks or distances, both of which 2-FWL sees."""
    columns = slice(0, NAMES.index("mean distance") + 1)
    exact = np.maximum(one[..., columns], other[..., columns]) < 2**32  # far below where sums are rounded
    return np.asarray(((one[..., columns] != other[..., columns]) & exact).any(axis=-1))


def rounded(table: Array, digits: int = 6) -> Array:
    # The offset keeps short decimals, which exact values often are, away from the rounding boundary.
    result: Array = np.floor(table * 10.0**digits + 0.4142135) / 10.0**digits
    return result


def bias_report(sign_sums: Array, pairs: int) -> dict[str, Any]:
    """Report how often each statistic is larger in the satisfiable graph, given the summed signs of its differences."""
    shares = (0.5 + sign_sums / (2 * pairs)).round(4)
    worst = int(np.argmax(np.abs(sign_sums)))
    return {
        "worst_statistic": NAMES[worst],
        "worst_share": round(0.5 + abs(float(shares[worst]) - 0.5), 4),
        "share_larger_when_satisfiable": dict(zip(NAMES, shares.tolist(), strict=True)),
    }


def adjacency_stacks(graphs: GraphSet) -> Iterator[tuple[Array, GraphSet, Array]]:
    """Yield the positions, the graphs and the adjacency matrices of each run of non-empty graphs of one size."""
    for size in np.unique(graphs.num_nodes[graphs.num_nodes > 0]).tolist():
        alike = np.flatnonzero(graphs.num_nodes == size)
        step = max(1, _STACK_CELLS // size**2)
        for start in range(0, len(alike), step):
            rows = alike[start : start + step]
            part = graphs.take(rows)
            owner, (low, high) = owners(part.num_edges), part.edges.T
            adjacency = np.zeros((len(rows), size, size))
            adjacency[owner, low, high] = adjacency[owner, high, low] = 1
            yield rows, part, adjacency


def laplacian(adjacency: Array) -> Array:
    result: Array = 0.0 - adjacency
    nodes = np.arange(adjacency.shape[1])
    result[:, nodes, nodes] = adjacency.sum(2)
    return result


def closed_walks(adjacency: Array, lengths: range) -> list[Array]:
    """Return, for each length, the number of closed walks at every node."""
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
