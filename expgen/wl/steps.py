"""The steps along a graph's arcs, as the tests take them: each arc by itself, with its type and its direction."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from expgen.graphs.graph import Graph, all_arcs
from expgen.support.arrays import Array, dense_ids, hashed, offsets


class Steps(NamedTuple):
    """Each arc as its target sees it, and unless only incoming arcs count, also as its source sees it."""

    nodes: Array  # that see the arc, in ascending order
    others: Array  # the arc's other end
    types: Array
    outgoing: Array
    incoming_only: bool

    @classmethod
    def of(cls, graph: Graph, incoming_only: bool = False) -> "Steps":
        sources, targets, types = all_arcs(graph).T
        if incoming_only:
            columns = [targets, sources, types, np.zeros(len(types), bool)]
        else:
            halves = ((targets, sources), (sources, targets), (types, types))
            columns = [*map(np.concatenate, halves), np.repeat([False, True], len(types))]
        order = np.argsort(columns[0], kind="stable")
        nodes, others, types, outgoing = (column[order] for column in columns)
        return cls(nodes, others, types, outgoing, incoming_only)

    def bounds(self, num_nodes: int) -> Array:
        return offsets(np.bincount(self.nodes, minlength=num_nodes))

    def kinds(self) -> Array:
        """Number the steps by their type and their direction."""
        return np.asarray(2 * dense_ids(self.types) + self.outgoing)

    def weights(self, salt: int) -> Array:
        """Return a factor for each step, which is a hash of its type and its direction.

        The factors of an undirected edge of type 0 add up to 1. So a plain graph gets the hashes that it gets without
        any factors, and those compare with the hashes of other graphs.
        """
        one = np.uint64(1)
        inwards, outwards = (hashed(hashed(self.types, salt), side) | one for side in (0, 1))
        if self.incoming_only:
            return np.where(self.types == 0, one, inwards)
        return np.where(self.outgoing, np.where(self.types == 0, one - inwards, outwards), inwards)

    def matrix(self, num_nodes: int, weights: Array) -> Array:
        """Return the sum of the weights of the steps from v to w, at [v, w]."""
        sums = np.zeros((num_nodes, num_nodes), np.uint64)
        np.add.at(sums, (self.nodes, self.others), weights)
        return sums


def weight_matrix(graph: Graph, salt: int) -> Array:
    """Return a hash of the set of arcs between each two nodes. For a plain graph, that is its adjacency matrix."""
    steps = Steps.of(graph)
    return steps.matrix(graph.num_nodes, steps.weights(salt))


def arc_sets(graphs: Sequence[Graph]) -> list[Array]:
    """Number the sets of arcs between each two nodes exactly, and alike in all the graphs. The empty set is 0."""
    numbers: dict[frozenset[tuple[int, bool]], int] = {frozenset(): 0}
    matrices = []
    for graph in graphs:
        sets: dict[tuple[int, int], set[tuple[int, bool]]] = {}
        for source, target, kind in all_arcs(graph).tolist():
            sets.setdefault((source, target), set()).add((kind, True))
            sets.setdefault((target, source), set()).add((kind, False))
        matrices.append(np.zeros((graph.num_nodes, graph.num_nodes), np.int64))
        for pair, arcs in sets.items():
            matrices[-1][pair] = numbers.setdefault(frozenset(arcs), len(numbers))
    return matrices


def have_arcs(graphs: Sequence[Graph]) -> bool:
    return any(graph.arcs is not None for graph in graphs)
