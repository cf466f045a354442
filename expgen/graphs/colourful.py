"""Colourful copies of a pattern: one node of each colour, with every edge of the pattern present.

A graph is held as the blocks of its adjacency matrix, one for each edge of the pattern, and copies are counted by
contracting them.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from expgen.arrays import Array, offsets
from expgen.graphs.graph import Graph, adjacency_matrix

Edges = tuple[tuple[int, int], ...]
Blocks = dict[tuple[int, int], Array]
"""For the pattern's edge (a, b), which nodes of colour a are joined to which of colour b."""


def blocks_of(graph: Graph, pattern: Edges) -> Blocks:
    adjacency = adjacency_matrix(graph)
    return {(a, b): adjacency[np.ix_(graph.colours == a, graph.colours == b)] for a, b in pattern}


def nodes_per_colour(blocks: Blocks) -> list[int]:
    sizes = {colour: size for edge, block in blocks.items() for colour, size in zip(edge, block.shape, strict=True)}
    return [sizes[colour] for colour in range(len(sizes))]


def graph_of(blocks: Blocks) -> Graph:
    """Its nodes are in the order of their colours."""
    sizes = nodes_per_colour(blocks)
    starts = offsets(np.array(sizes))
    edges = [np.argwhere(block) + starts[list(edge)] for edge, block in blocks.items()]
    return Graph(starts[-1], np.concatenate(edges), np.repeat(range(len(sizes)), sizes))


@cache
def _contractions(pattern: Edges, kept: int) -> list[tuple[list[int], str]]:
    """Sum out one colour at a time, that with the fewest neighbours first. Each result joins the list of factors."""
    factors = {number: "".join(chr(97 + colour) for colour in edge) for number, edge in enumerate(pattern)}
    remaining, steps = sorted(set("".join(factors.values())) - {chr(97 + kept)}), list[tuple[list[int], str]]()

    def contract(numbers: list[int], dropped: str) -> None:
        terms = [factors.pop(number) for number in numbers]
        factors[len(pattern) + len(steps)] = result = "".join(sorted(set("".join(terms)) - {dropped}))
        steps.append((numbers, f"{','.join(terms)}->{result}"))

    while remaining:
        letter = min(
            remaining, key=lambda letter: len({c for term in factors.values() if letter in term for c in term})
        )
        remaining.remove(letter)
        contract([number for number, term in factors.items() if letter in term], letter)
    contract(list(factors), "")
    return steps


def copies_through(blocks: Blocks, colour: int) -> Array:
    """For each node of the colour. Floats may round a large count, but never to or from 0."""
    factors = list(blocks.values())
    for numbers, subscripts in _contractions(tuple(blocks), colour):
        factors.append(np.einsum(subscripts, *(factors[number] for number in numbers)))
    return factors[-1]


def has_copy(blocks: Blocks) -> bool:
    return bool(copies_through(blocks, 0).any())


def in_a_copy(blocks: Blocks) -> Array:
    """For each node, in the order of `graph_of`."""
    return np.concatenate([copies_through(blocks, colour) > 0 for colour in range(len(nodes_per_colour(blocks)))])


def one_copy(graph: Graph, pattern: Edges) -> Sequence[int]:
    """Its node of each colour, or nothing if there is no copy."""
    blocks, chosen = blocks_of(graph, pattern), []
    for colour in range(len(nodes_per_colour(blocks))) if has_copy(blocks) else ():
        through = copies_through(blocks, colour)
        only = np.arange(len(through)) == through.argmax()
        chosen.append(int(np.flatnonzero(graph.colours == colour)[only][0]))
        for (a, b), block in blocks.items():
            block *= only[:, None] if a == colour else only if b == colour else 1
    return chosen
