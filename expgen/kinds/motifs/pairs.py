"""Four ways to draw a graph with a copy and a graph without. Each only proposes: labels are computed afterwards."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cache
from itertools import product

import numpy as np

from expgen.graphs.cfi import cfi_pair
from expgen.graphs.colourful import Blocks, Edges, blocks_of, has_copy, nodes_per_colour
from expgen.graphs.graph import Graph
from expgen.kinds.motifs.patterns import Motif
from expgen.randomness import Stream

Pair = tuple[Blocks, Blocks]
Slot = tuple[tuple[int, int], int, int]
"""An edge of the pattern, and a node of each of its colours."""

_DENSITY = 0.7
_TRIES = 200


def _empty(rng: Stream, motif: Motif, choices: Sequence[int]) -> tuple[Blocks, list[Slot]]:
    """A graph without edges, and those that it may have, in random order. Each colour picks its number of nodes."""
    sizes = [rng.pick(choices) for _ in range(motif.colours)]
    slots = [((a, b), u, v) for a, b in motif.edges for u, v in product(range(sizes[a]), range(sizes[b]))]
    return {(a, b): np.zeros((sizes[a], sizes[b])) for a, b in motif.edges}, rng.shuffled(slots)


def _with(blocks: Blocks, slots: list[Slot]) -> Blocks:
    result = {edge: block.copy() for edge, block in blocks.items()}
    for edge, u, v in slots:
        result[edge][u, v] = 1
    return result


@cache
def _cfi(pattern: Edges, part: Edges) -> Pair:
    """The coloured CFI pair of a part of the pattern, joined completely along the other edges."""
    plain, twisted, colours = cfi_pair(Graph(max(map(max, pattern)) + 1, part))
    one, other = (blocks_of(Graph(len(colours), graph.edges, colours), pattern) for graph in (plain, twisted))
    for edge in set(pattern) - set(part):
        one[edge][:] = other[edge][:] = 1
    return one, other


def _multiplied(rng: Stream, motif: Motif, part: Edges, choices: Sequence[int]) -> Pair | None:
    """By a random graph that has a copy and no isolated node, which keeps both labels."""
    for _ in range(_TRIES):
        empty, slots = _empty(rng, motif, choices)
        kept = [slot for slot in slots if rng.random() < _DENSITY]
        touched = {node for (a, b), u, v in kept for node in ((a, u), (b, v))}
        if len(touched) == sum(nodes_per_colour(empty)) and has_copy(factor := _with(empty, kept)):
            one, other = (
                {edge: np.kron(side[edge], factor[edge]) for edge in side} for side in _cfi(motif.edges, part)
            )
            return one, other
    return None


def _factor_sizes(motif: Motif, small: bool) -> Sequence[int]:
    return (1, 1, 1, 1, 2) if small else range(1, motif.factor + 1)


def certified(rng: Stream, motif: Motif, small: bool) -> Pair | None:
    """With fewer colours, there are too few small ones."""
    return _multiplied(rng, motif, motif.edges, _factor_sizes(motif, small and motif.colours > 7))


def larger(factor: int, rng: Stream, motif: Motif) -> Pair | None:
    return _multiplied(rng, motif, motif.edges, (factor - 1, factor))


def sub_pattern(rng: Stream, motif: Motif, small: bool) -> Pair | None:
    """The part is what has minimum degree 2 after some edges are dropped."""
    part = sorted(rng.shuffled(motif.edges)[rng.between(1, max(1, len(motif.edges) - motif.colours + 1)) :])
    for _ in motif.edges:
        part = [edge for edge in part if all(sum(end in other for other in part) > 1 for end in edge)]
    return _multiplied(rng, motif, tuple(part), _factor_sizes(motif, small)) if part else None


def _random_sizes(small: bool) -> Sequence[int]:
    return (2, 3) if small else (2, 3, 4)


def threshold(rng: Stream, motif: Motif, small: bool) -> Pair:
    """As random edges are added: the first graph with a copy, and the one before it."""
    empty, slots = _empty(rng, motif, _random_sizes(small))
    first = bisect_left(range(len(slots) + 1), True, key=lambda count: has_copy(_with(empty, slots[:count])))
    return _with(empty, slots[:first]), _with(empty, slots[: first - 1])


def saturated(rng: Stream, motif: Motif, small: bool) -> Pair:
    """A graph in which any further edge completes a copy, and that graph with one or two more."""
    blocks, slots = _empty(rng, motif, _random_sizes(small))
    refused = []
    for edge, u, v in slots:
        blocks[edge][u, v] = 1
        if has_copy(blocks):
            blocks[edge][u, v] = 0
            refused.append((edge, u, v))
    return _with(blocks, rng.shuffled(refused)[: rng.between(1, 2)]), blocks


Construction = Callable[[Stream, Motif, bool], Pair | None]

CONSTRUCTIONS: dict[str, Construction] = {
    "certified": certified,
    "threshold": threshold,
    "saturated": saturated,
    "sub-pattern": sub_pattern,
}
"""A pair stores the place of its own in this list."""
