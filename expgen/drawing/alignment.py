"""Renumbering one graph of a pair to match the other, so that few edges differ."""

from itertools import islice

import numpy as np

from expgen.graphs.graph import Graph, all_arcs, relabelled, subgraph
from expgen.graphs.isomorphism import canonical_order
from expgen.support.arrays import Array, hashed
from expgen.wl.refinement import hashed_rounds

_ATTEMPTS = 400
_CELL_BUDGET = 300_000_000
_ROUNDS = 6


def aligned(one: Graph, other: Graph, cores: tuple[Array, Array]) -> Graph | None:
    """Return `other` with its nodes renumbered to match `one`, or None if the two graphs have little in common.

    The search is a heuristic. The edges that still differ are a true difference, but not always the smallest.
    """
    if not np.array_equal(np.sort(one.colours), np.sort(other.colours)):
        return None
    new_names = np.empty(one.num_nodes, np.int64)
    ours, theirs = (
        np.flatnonzero(~mask)[canonical_order(subgraph(g, ~mask))] for g, mask in zip((one, other), cores, strict=True)
    )
    new_names[theirs] = ours
    if cores[0].any():
        match = _best_match(subgraph(one, cores[0]), subgraph(other, cores[1]))
        if match is None:
            return None
        new_names[cores[1]] = np.flatnonzero(cores[0])[match]
    return relabelled(other, new_names)


def _best_match(one: Graph, other: Graph) -> Array | None:
    """Return a partner in `one` for each node of `other`.

    Matchings grow greedily from random starts, and the best is kept.
    """
    size = one.num_nodes
    ours, theirs = _arc_codes(one), _arc_codes(other)
    rounds = islice(zip(hashed_rounds(other), hashed_rounds(one), strict=True), _ROUNDS)
    likeness = np.mean([a[:, None] == b for a, b in rounds], axis=0)
    likeness[other.colours[:, None] != one.colours] = -np.inf
    rng = np.random.RandomState(0)
    best, fewest = None, max(one.num_edges, 6) * 0.7
    for _ in range(max(3, min(_ATTEMPTS, _CELL_BUDGET // size**3))):
        # A pair of nodes scores for how long refinement keeps them alike, and for each pair of matched neighbours.
        scores = 1.5 * likeness + rng.uniform(0, 0.2, likeness.shape)
        match = np.empty(size, np.int64)
        for _ in range(size):
            node, partner = divmod(int(scores.argmax()), size)
            match[node] = partner
            neighbours = theirs[node] != 0
            scores[neighbours] += theirs[node, neighbours, None] == ours[partner]
            scores[node] = scores[:, partner] = -np.inf
        differing = int(np.count_nonzero(ours[np.ix_(match, match)] != theirs)) // 2
        if differing < fewest:
            best, fewest = match, differing
        if fewest <= (abs(one.num_edges - other.num_edges) or 4):  # equal degrees need two edges swapped
            break
    return best


def _arc_codes(graph: Graph) -> Array:
    """Return a number for each two nodes that tells which arcs join them, and is 0 if none does."""
    codes = np.zeros((graph.num_nodes, graph.num_nodes), np.uint64)
    sources, targets, types = all_arcs(graph).T
    np.add.at(codes, (sources, targets), hashed(2 * types + 1))
    np.add.at(codes, (targets, sources), hashed(2 * types + 2))
    return codes
