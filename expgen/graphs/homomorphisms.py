"""Counting small patterns at each node with matrix products, which stays quick on dense graphs.

The embeddings of a pattern are a signed sum of the homomorphisms from its quotients (Curticapean, Dell and Marx 2017).
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from expgen.graphs.graph import Graph, adjacency_matrix
from expgen.graphs.isomorphism import canonical_number
from expgen.support.arrays import Array
from expgen.support.errors import TooLargeError

Edges = tuple[tuple[int, int], ...]
"""A connected pattern, with the lower end of each edge first. Vertex 0 is its root."""


def embeddings(graph: Graph, patterns: Sequence[Edges]) -> Array:
    """Count, at [node, pattern], the one-to-one maps that keep the pattern's edges and take its root to the node."""
    adjacency = adjacency_matrix(graph)
    quotients = list(map(_quotients, patterns))
    needed = {quotient for terms in quotients for quotient in terms}
    counts = {quotient: _homomorphisms(quotient, adjacency) for quotient in needed}
    # No term is negative, so a result that float64 holds exactly was computed exactly.
    if any(count.max(initial=0) >= 2**53 for count in counts.values()):
        raise TooLargeError("the graph is too dense for its cycles to be counted exactly: use a weaker test")
    sums = [sum(factor * counts[edges].astype(np.int64) for edges, factor in terms.items()) for terms in quotients]
    return np.array(sums).T


@cache
def _quotients(pattern: Edges) -> Counter[Edges]:
    """Return each rooted graph that merging the pattern's vertices gives, with its factor from Möbius inversion."""
    factors = Counter[Edges]()
    for blocks in _partitions(pattern, (0,)):
        edges = {(min(blocks[u], blocks[v]), max(blocks[u], blocks[v])) for u, v in pattern}
        factor = math.prod((-1) ** (size - 1) * math.factorial(size - 1) for size in Counter(blocks).values())
        factors[_representative(tuple(sorted(edges)))] += factor
    return factors


def _partitions(pattern: Edges, blocks: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """Yield each way to give the remaining vertices a block, so that no edge lies inside a block."""
    taken = {blocks[u] for u, v in pattern if v == len(blocks)}
    if len(blocks) > max(map(max, pattern)):
        yield blocks
        return
    for block in range(max(blocks) + 2):
        if block not in taken:
            yield from _partitions(pattern, (*blocks, block))


_REPRESENTATIVES: dict[int, Edges] = {}


@cache
def _representative(edges: Edges) -> Edges:
    size = max(map(max, edges)) + 1
    return _REPRESENTATIVES.setdefault(canonical_number(Graph(size, edges, [1] + [0] * (size - 1))), edges)


def _homomorphisms(pattern: Edges, adjacency: Array) -> Array:
    """Count the homomorphisms at each node, for K4 or for a pattern of treewidth 2.

    A pattern of treewidth 2 always has a vertex beside the root with at most two neighbours, which is summed out next.
    """
    size = max(map(max, pattern)) + 1
    if (size, len(pattern)) == (4, 6):
        neighbourhoods = (adjacency[np.ix_(row, row)] for row in adjacency.astype(bool))
        return np.array([(part @ part * part).sum() for part in neighbourhoods])
    weights = {vertex: np.ones(len(adjacency)) for vertex in range(size)}
    links: dict[int, dict[int, Array]] = {vertex: {} for vertex in range(size)}
    for u, v in pattern:
        links[u][v] = links[v][u] = adjacency
    while len(links) > 1:
        vertex = min(filter(None, links), key=lambda vertex: len(links[vertex]))
        u, *others = links.pop(vertex)
        towards = links[u].pop(vertex) * weights[vertex]
        if others:
            (v,) = others
            links[u][v] = towards @ links[v].pop(vertex).T * links[u].get(v, 1)
            links[v][u] = links[u][v].T
        else:
            weights[u] = weights[u] * towards.sum(axis=1)
    return weights[0]
