"""Small random changes to a connected graph. Released recipes depend on every draw here."""

from collections.abc import Callable

import numpy as np

from expgen.graphs.graph import Graph, neighbours_from_edges, unchecked_graph
from expgen.graphs.planarity import is_connected
from expgen.support.randomness import Stream

Edges = list[tuple[int, int]]


def _path(start: int, end: int, first_new: int, inner: int) -> Edges:
    nodes = [start, *range(first_new, first_new + inner), end]
    return [(nodes[place], nodes[place + 1]) for place in range(inner + 1)]


def _subdivide(rng: Stream, edges: Edges, size: int) -> Edges:
    start, end = edges.pop(rng.below(len(edges)))
    return edges + _path(start, end, size, 1)


def _add_parallel_path(rng: Stream, edges: Edges, size: int) -> Edges:
    start, end = rng.pick(edges)
    return edges + _path(start, end, size, rng.between(1, 3))


def _add_chord(rng: Stream, edges: Edges, size: int) -> Edges:
    return edges + _path(rng.below(size), rng.below(size), size, rng.below(3))


def _add_cycle(rng: Stream, edges: Edges, size: int) -> Edges:
    return [*edges, (rng.below(size), size), *_path(size, size, size + 1, rng.between(2, 4))]


def _add_leaf(rng: Stream, edges: Edges, size: int) -> Edges:
    return [*edges, (rng.below(size), size)]


def _contract(rng: Stream, edges: Edges, size: int) -> Edges:
    kept, merged = edges.pop(rng.below(len(edges)))
    return [(kept if one == merged else one, kept if other == merged else other) for one, other in edges]


def _delete(rng: Stream, edges: Edges, size: int) -> Edges:
    del edges[rng.below(len(edges))]
    return edges


def _move_end(rng: Stream, edges: Edges, size: int) -> Edges:
    ends = edges.pop(rng.below(len(edges)))
    return [*edges, (rng.pick(ends), rng.below(size))]


Mutation = Callable[[Stream, Edges, int], Edges]

GROWING: tuple[Mutation, ...] = (
    _subdivide,
    _subdivide,
    _subdivide,
    _add_parallel_path,
    _add_chord,
    _add_cycle,
    _add_leaf,
)
NOT_GROWING: tuple[Mutation, ...] = (_contract, _contract, _delete, _move_end)


def mutated(rng: Stream, graph: Graph, mutation: Mutation, max_degree: int) -> Graph | None:
    """Apply the mutation, and drop loops and repeated edges.

    A disconnected result, or too high a degree, gives None.
    """
    edges = mutation(rng, list(map(tuple, graph.edges.tolist())), graph.num_nodes)
    distinct = sorted({(min(ends), max(ends)) for ends in edges if ends[0] != ends[1]})
    names = {node: name for name, node in enumerate(sorted({node for ends in distinct for node in ends}))}
    renamed = [(names[one], names[other]) for one, other in distinct]
    neighbours = neighbours_from_edges(len(names), renamed)
    if not renamed or max(map(len, neighbours)) > max_degree or not is_connected(neighbours):
        return None
    return unchecked_graph(np.array(renamed), np.zeros(len(names), np.int64))
