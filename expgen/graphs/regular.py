"""Uniform random regular graphs, by the pairing model with whole rejection."""

import math
from itertools import count

import numpy as np

from expgen.graphs.graph import Graph, adjacency_matrix, edge_codes, edges_of_codes, unchecked_graph
from expgen.support.errors import OptionError
from expgen.support.randomness import Stream, counter_keys

MAX_EDGE_ENDS = 30_000_000

_MAX_ATTEMPTS = 10_000
_MAX_WORK = 300_000_000  # expected edge ends shuffled for one graph
_ENDS_PER_BLOCK = 20_000

# Isomorphism classes, disconnected graphs included, by (degree, nodes): OEIS A005638 and A033301.
_CUBIC = {4: 1, 6: 2, 8: 6, 10: 21, 12: 94, 14: 540, 16: 4207, 18: 42110, 20: 516344, 22: 7373924}
_QUARTIC = {9: 16, 10: 60, 11: 266, 12: 1547, 13: 10786, 14: 88193, 15: 805579}


def sparser_degree(nodes: int, degree: int) -> int:
    """Return the degree to draw at. A dense graph is drawn as the complement of a sparse graph."""
    return min(degree, nodes - 1 - degree)


def expected_attempts(nodes: int, degree: int) -> float:
    """McKay and Wormald's estimate of the pairings drawn for one simple graph."""
    sparse = sparser_degree(nodes, degree)
    return math.exp(min(100, max(0, (sparse**2 - 1) / 4 + sparse**3 / (12 * nodes))))


def known_count(nodes: int, degree: int) -> int | None:
    """Return how many regular graphs of this size and degree exist, if that number is small and known."""
    sparse = sparser_degree(nodes, degree)
    if sparse == 2 and nodes <= 200:  # unions of cycles: the partitions into parts of 3 or more
        ways = [1] + [0] * nodes
        for part in range(3, nodes + 1):
            for total in range(part, nodes + 1):
                ways[total] += ways[total - part]
        return ways[nodes]
    return 1 if sparse < 2 else {3: _CUBIC, 4: _QUARTIC}.get(sparse, {}).get(nodes)


def require_feasible(nodes: int, degree: int, option: str) -> None:
    if degree >= nodes:
        raise OptionError(f"--degree {degree} needs more than {degree} nodes, and {option} is {nodes}")
    if nodes * degree % 2:
        raise OptionError(f"no {degree}-regular graph has {nodes} nodes: {option} times --degree must be even")
    if nodes * degree > MAX_EDGE_ENDS:
        raise OptionError(f"{option} times --degree is over the limit of {MAX_EDGE_ENDS:,}")
    attempts = expected_attempts(nodes, degree)
    if attempts > _MAX_ATTEMPTS or attempts * nodes * sparser_degree(nodes, degree) > _MAX_WORK:
        raise OptionError(
            f"exact sampling at degree {degree} on {nodes:,} nodes would reject about {attempts:.0e} "
            "pairings for each graph: lower --degree"
        )


def random_regular(rng: Stream, nodes: int, degree: int) -> Graph:
    """Draw a regular graph exactly uniformly. Every labelled graph comes from the same number of pairings."""
    colours = np.zeros(nodes, np.int64)
    sparse = sparser_degree(nodes, degree)
    if sparse < degree:
        absent = adjacency_matrix(random_regular(rng, nodes, sparse), bool)
        return unchecked_graph(np.argwhere(np.triu(~absent, 1)), colours)
    ends, word = nodes * degree, np.uint64(rng.word())
    # Attempt i uses the same counters whatever the block size, so the block size is only a matter of speed.
    block = max(1, min(math.ceil(expected_attempts(nodes, degree)), _ENDS_PER_BLOCK // max(ends, 1)))
    for first in count(0, block):
        keys = counter_keys(word, np.arange(first * ends, (first + block) * ends)).reshape(block, ends)
        pairings = (np.argsort(keys) // max(degree, 1)).reshape(block, ends // 2, 2)
        for pairing in pairings[(pairings[..., 0] != pairings[..., 1]).all(axis=1)]:
            codes = edge_codes(pairing)
            if (codes[1:] != codes[:-1]).all():
                return unchecked_graph(edges_of_codes(codes), colours)
    raise AssertionError("count() does not end")
