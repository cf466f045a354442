"""Renumbering one graph of a pair to match the other, so that few edges differ."""

import math
from itertools import islice

import numpy as np

from expgen.graphs.graph import Graph, adjacency_matrix, all_arcs, subgraph
from expgen.graphs.isomorphism import canonical_order
from expgen.graphs.statistics import closed_walks
from expgen.support.arrays import Array, hashed
from expgen.wl import equivalent
from expgen.wl.refinement import hashed_rounds

_ATTEMPTS = 200
_CELL_BUDGET = 150_000_000
_ROUNDS = 6
_REPAIRS = 3  # for each attempt
_WALK_LENGTHS = range(3, 13)


def matching(one: Graph, other: Graph, cores: tuple[Array, Array]) -> Array | None:
    """Return the node of `one` that matches each node of `other`, or None if the two graphs have little in common.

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
    return new_names


def neighbourhood(one: Graph, other: Graph, most: int) -> tuple[Array, Array]:
    """Mark the nodes that lie nearest to where two matched graphs differ, and those with no neighbour beyond them."""
    ours, theirs = _arc_codes(one), _arc_codes(other)
    joined, differing = (ours | theirs) != 0, ours != theirs
    shown = np.zeros(one.num_nodes, bool)
    shown[list(dict.fromkeys(np.argwhere(differing).ravel().tolist()))[:most]] = True
    while shown.sum() < most and (fringe := np.flatnonzero(joined[shown].any(axis=0) & ~shown)).size:
        # Nodes with several shown neighbours come first, since they close the cycles that tell the graphs apart.
        order = np.argsort(-joined[np.ix_(fringe, shown)].sum(axis=1), kind="stable")
        shown[fringe[order[: most - shown.sum()]]] = True
    return shown, ~joined[:, ~shown].any(axis=1)


def _best_match(one: Graph, other: Graph) -> Array | None:
    """Return a partner in `one` for each node of `other`.

    Matchings grow greedily from random starts. The best is then mended: the nodes around some wrong edges lose their
    partners, and the matching grows back over them.
    """
    matcher, size = _Matcher(one, other), one.num_nodes
    attempts = max(3, min(_ATTEMPTS, _CELL_BUDGET // size**3))
    least = abs(one.num_edges - other.num_edges) or 4  # equal degrees need two edges swapped
    best, fewest = np.full(size, -1), math.inf
    for attempt in range(attempts + _REPAIRS * attempts):
        match = matcher.completed(np.full(size, -1) if attempt < attempts else matcher.loosened(best))
        differing = int(matcher.wrong(match).sum()) // 2
        if differing <= fewest:
            best, fewest = match, differing
        if fewest <= least:
            break
    return best if fewest < max(one.num_edges, 6) * 0.7 or equivalent(one, other) else None


class _Matcher:
    def __init__(self, one: Graph, other: Graph) -> None:
        self._ours, self._theirs = _arc_codes(one), _arc_codes(other)
        rounds = islice(zip(hashed_rounds(other), hashed_rounds(one), strict=True), _ROUNDS)
        self._likeness = 1.5 * np.mean([a[:, None] == b for a, b in rounds], axis=0)
        # Far from the edges that differ, two nodes that belong together also have equally many closed walks.
        walks = (closed_walks(adjacency_matrix(graph)[None], _WALK_LENGTHS) for graph in (other, one))
        self._likeness += 0.5 * np.mean([a[0, :, None] == b[0] for a, b in zip(*walks, strict=True)], axis=0)
        self._likeness[other.colours[:, None] != one.colours] = -np.inf
        self._rng = np.random.RandomState(0)

    def wrong(self, match: Array) -> Array:
        return np.asarray(self._ours[np.ix_(match, match)] != self._theirs)

    def loosened(self, match: Array) -> Array:
        """Take the partners from the nodes that lie near some of the wrong edges."""
        is_free = self.wrong(match).any(axis=1) & (self._rng.random(len(match)) < self._rng.uniform(0.3, 1.2))
        for _ in range(self._rng.randint(4)):
            is_free |= self._theirs[is_free].any(axis=0)
        return np.where(is_free, -1, match)

    def completed(self, match: Array) -> Array:
        """Match the nodes that have -1. Two nodes score for being alike, and for each pair of matched neighbours."""
        match, free, matched = match.copy(), np.flatnonzero(match < 0), np.flatnonzero(match >= 0)
        spare = np.setdiff1d(np.arange(len(match)), match)
        ours, theirs = self._ours[:, spare], self._theirs[:, free]
        scores = self._likeness[np.ix_(free, spare)] + self._rng.uniform(0, 0.3, (len(free), len(free)))

        def count_neighbours(node: int) -> None:
            neighbours = theirs[node].nonzero()[0]
            scores[neighbours] += theirs[node, neighbours, None] == ours[match[node]]

        for node in matched[theirs[matched].any(axis=1)]:
            count_neighbours(node)
        for _ in free:
            row, column = divmod(int(scores.argmax()), len(free))
            match[free[row]] = spare[column]
            count_neighbours(free[row])
            scores[row] = scores[:, column] = -np.inf
        return match


def _arc_codes(graph: Graph) -> Array:
    """Return a number for each two nodes that tells which arcs join them, and is 0 if none does."""
    codes = np.zeros((graph.num_nodes, graph.num_nodes), np.uint64)
    sources, targets, types = all_arcs(graph).T
    np.add.at(codes, (sources, targets), hashed(2 * types + 1))
    np.add.at(codes, (targets, sources), hashed(2 * types + 2))
    return codes
