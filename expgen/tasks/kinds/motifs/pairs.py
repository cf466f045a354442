"""Four ways to draw a graph with a copy and a graph without one. They only propose: the labels are computed later."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import accumulate, chain, product

import numpy as np

from expgen.graphs.cfi import cfi_pair
from expgen.graphs.colourful import CopyFinder, Edges
from expgen.graphs.graph import Graph, adjacency_matrix, unchecked_graph
from expgen.support.arrays import Array
from expgen.support.randomness import Stream
from expgen.tasks.kinds.motifs.patterns import Motif

Pair = Iterator[Graph]
"""The two graphs, which are built on demand since many pairs are dropped for their first graph."""

Slots = list[tuple[int, int]]
"""Edges that the pattern allows."""

_DENSITY = 0.7
_TRIES = 200


def _empty(rng: Stream, motif: Motif, choices: Sequence[int]) -> tuple[list[int], Slots]:
    """Draw a size for each colour, and return the nodes' colours with all the allowed edges in random order."""
    colours, slots = _slots(motif.edges, tuple([rng.pick(choices) for _ in range(motif.colours)]))
    return colours, rng.shuffled(slots)


@lru_cache(maxsize=512)
def _slots(pattern: Edges, sizes: tuple[int, ...]) -> tuple[list[int], Slots]:
    nodes = [range(end - size, end) for size, end in zip(sizes, accumulate(sizes), strict=True)]
    colours = [colour for colour, own in enumerate(nodes) for _ in own]
    return colours, [slot for a, b in pattern for slot in product(nodes[a], nodes[b])]


def _graph(colours: list[int], edges: Slots) -> Graph:
    return unchecked_graph(np.fromiter(chain(*sorted(edges)), np.int64).reshape(-1, 2), np.array(colours))


@cache
def _cfi(pattern: Edges, part: Edges) -> tuple[Array, Array]:
    """Return the colours and both adjacency matrices of a part's CFI pair.

    The other edges of the pattern join all nodes.
    """
    size = max(map(max, pattern)) + 1
    *pair, colours = cfi_pair(Graph(size, part))
    joined = adjacency_matrix(Graph(size, sorted(set(pattern) - set(part))), bool)[np.ix_(colours, colours)]
    return colours, np.array([np.triu(adjacency_matrix(graph, bool) | joined) for graph in pair])


def _multiplied(rng: Stream, motif: Motif, part: Edges, choices: Sequence[int]) -> Pair | None:
    """Multiply the CFI pair by a random graph that has a copy and no isolated node. The product keeps both labels."""
    for _ in range(_TRIES):
        colours, slots = _empty(rng, motif, choices)
        kept = [slot for slot in slots if rng.random() < _DENSITY]
        if len(set(chain(*kept))) == len(colours) and CopyFinder(motif.edges, colours, kept).find():
            cfi_colours, sides = _cfi(motif.edges, part)
            in_cfi, in_factor = np.nonzero(cfi_colours[:, None] == colours)
            factor = adjacency_matrix(_graph(colours, kept), bool).take(in_factor, 0).take(in_factor, 1)
            return (
                unchecked_graph(
                    np.array((side.take(in_cfi, 0).take(in_cfi, 1) & factor).nonzero()).T, cfi_colours[in_cfi]
                )
                for side in sides
            )
    return None


def _factor_sizes(motif: Motif, small: bool) -> Sequence[int]:
    return (1, 1, 1, 1, 2) if small else range(1, motif.factor + 1)


def certified(rng: Stream, motif: Motif, small: bool) -> Pair | None:
    """Draw a pair from the whole pattern.

    Only patterns of over 7 colours have enough small pairs for `small` to apply.
    """
    return _multiplied(rng, motif, motif.edges, _factor_sizes(motif, small and motif.colours > 7))


def larger(factor: int, rng: Stream, motif: Motif) -> Pair | None:
    return _multiplied(rng, motif, motif.edges, (factor - 1, factor))


def sub_pattern(rng: Stream, motif: Motif, small: bool) -> Pair | None:
    """Draw a pair from a part of the pattern.

    Some edges are dropped, and then all vertices with fewer than two edges.
    """
    part = sorted(rng.shuffled(motif.edges)[rng.between(1, max(1, len(motif.edges) - motif.colours + 1)) :])
    for _ in motif.edges:
        part = [edge for edge in part if all(sum(end in other for other in part) > 1 for end in edge)]
    return _multiplied(rng, motif, tuple(part), _factor_sizes(motif, small)) if part else None


def _random_sizes(small: bool) -> Sequence[int]:
    return (2, 3) if small else (2, 3, 4)


def threshold(rng: Stream, motif: Motif, small: bool) -> Pair:
    """Add random edges, and return the first graph that has a copy together with the graph before it."""
    colours, slots = _empty(rng, motif, _random_sizes(small))
    finder, added = CopyFinder(motif.edges, colours), 0

    def has_copy(edges: int) -> bool:
        nonlocal added
        finder.toggle(slots[min(added, edges) : max(added, edges)])
        added = edges
        return bool(finder.find())

    first = bisect_left(range(len(slots)), True, key=has_copy)
    return (_graph(colours, slots[:count]) for count in (first, first - 1))


def saturated(rng: Stream, motif: Motif, small: bool) -> Pair:
    """Draw a graph in which any further edge completes a copy. Its partner has one or two of those edges."""
    colours, slots = _empty(rng, motif, _random_sizes(small))
    finder = CopyFinder(motif.edges, colours)
    kept = []
    refused = []
    for slot in slots:
        finder.toggle([slot])
        if finder.find(through=slot):
            finder.toggle([slot])
            refused.append(slot)
        else:
            kept.append(slot)
    return (_graph(colours, edges) for edges in (kept + rng.shuffled(refused)[: rng.between(1, 2)], kept))


Construction = Callable[[Stream, Motif, bool], Pair | None]

CONSTRUCTIONS: dict[str, Construction] = {
    "certified": certified,
    "threshold": threshold,
    "saturated": saturated,
    "sub-pattern": sub_pattern,
}
"""A stored pair gives its construction as a position in this dictionary."""
