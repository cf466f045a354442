"""The cheap statistics: what a shortcut could use to guess a label without solving the task."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from expgen.arrays import Array, owners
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
    from expgen.graphs.connectivity import connectivity_counts  # the default command does not load Numba

    table, connectivity = np.zeros((len(graphs), len(NAMES))), connectivity_counts(graphs)
    for rows, adjacency in adjacency_stacks(graphs):
        size = adjacency.shape[1]
        walks = closed_walks(adjacency, WALK_LENGTHS)
        columns = [summary for counts in walks for summary in (counts.sum(1) / size, counts.max(1), counts.min(1))]
        hops = distances(adjacency).astype(np.int64)
        columns += [hops.max((1, 2)), hops.sum((1, 2)) / np.maximum(np.count_nonzero(hops, axis=(1, 2)), 1)]
        columns += list(connectivity[rows].T)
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


def walks_differ(one: Array, other: Array) -> Array:
    """From rows of cheap statistics: whether the counts of closed walks, which 2-FWL sees, prove a difference."""
    columns = slice(0, 3 * len(WALK_LENGTHS))
    exact = np.maximum(one[..., columns], other[..., columns]) < 2**32  # far below where sums are rounded
    return np.asarray(((one[..., columns] != other[..., columns]) & exact).any(axis=-1))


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
