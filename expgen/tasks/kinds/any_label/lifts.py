"""Pairs of lifts of one source graph.

A *k-lift* has k copies of each node, and joins the copies along each edge by a permutation. All k-lifts of a graph are
1-WL-equivalent, and every node keeps its type and the types of its arcs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations, product

import numpy as np

from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.support.randomness import Stream
from expgen.target import START_ID
from expgen.tasks.kinds.any_label.judge import Judge, Pair
from expgen.tasks.kinds.any_label.twins import Edge, Edges, Twins
from expgen.tasks.labels.values import Labels
from expgen.tasks.mechanism.sizes import Sizes

ALTERNATIVES = 2

_MOST_LIFTS = 32  # of one source, which are all its 2-lifts if it has up to 5 independent cycles

Permutation = tuple[int, ...]


@dataclass(frozen=True)
class Lifter:
    """Proposes the alternatives of one source."""

    judge: Judge
    copies: int
    sizes: Sizes
    alternatives: int

    def __call__(self, rng: Stream, numbered: tuple[int, Graph]) -> GraphSet | str:
        number, graph = numbered
        if not self.sizes.least <= self.copies * graph.num_nodes <= self.sizes.most:
            return f"with lifts that are not of {self.sizes.least} to {self.sizes.most} nodes"
        free, components = _edges_beyond_a_forest(graph.num_nodes, self.judge.space.edges_of(graph))
        if self.judge.needs_connected and components > 1:
            return "disconnected"
        if len(free) < 1 + self.judge.needs_connected:
            return "with fewer than two independent cycles" if self.judge.needs_connected else "without a cycle"

        source = Twins.of_graph(graph, self.judge.space)
        found = self._pairs(self._lifted_partition(source), self._lifts(rng, source, free))
        if isinstance(found, str):
            return found
        graphs = self.judge.graph_set(found)
        return graphs.with_data(graphs={START_ID: np.full(len(graphs), number)})

    def _lifted_partition(self, source: Twins) -> Twins:
        offsets = range(0, self.copies * source.nodes, source.nodes)
        cells = tuple(tuple(node + offset for offset in offsets for node in cell) for cell in source.cells)
        return Twins(source.space, cells, source.colours * self.copies)

    def _lifts(self, rng: Stream, source: Twins, free: list[Edge]) -> Iterator[Edges]:
        """Yield different lifts in a random order. Only the free edges need a permutation other than the identity."""
        space, nodes = source.space, source.nodes
        choices = list(permutations(range(self.copies)))
        if len(choices) ** len(free) <= _MOST_LIFTS:
            drawn = iter(rng.shuffled(product(choices, repeat=len(free))))
        else:
            drawn = (tuple(rng.pick(choices) for _ in free) for _ in range(_MOST_LIFTS))
        for chosen in drawn:
            by_edge: dict[Edge, Permutation] = dict(zip(free, chosen, strict=True))
            edges = []
            for u, v, kind in source.one:
                for low, high in enumerate(by_edge.get((min(u, v), max(u, v), kind), choices[0])):
                    ours, theirs = (low, high) if u <= v else (high, low)
                    edges.append(space.edge(u + nodes * ours, v + nodes * theirs, kind))
            yield frozenset(edges)

    def _pairs(self, twins: Twins, lifts: Iterator[Edges]) -> list[Pair] | str:
        """Label one lift after another, until there are enough pairs among them."""
        judge = self.judge
        pairs: list[Pair] = []
        labelled: dict[Edges, Labels] = {}
        for edges in lifts:
            labels = judge.labels(twins, edges) if edges not in labelled and judge.fits(twins, edges) else None
            if labels is None:
                continue
            tried = (Pair(twins.with_sides(edges, other), (labels, own)) for other, own in labelled.items())
            pairs += filter(None, map(judge.judged, tried))
            labelled[edges] = labels
            if len(pairs) >= self.alternatives:
                break
        if pairs:
            return pairs[: self.alternatives]
        return (
            f"without two lifts that are {judge.graphs_meant}"
            if len(labelled) < 2
            else f"with lifts that are {judge.no_pair}"
        )


def _edges_beyond_a_forest(nodes: int, edges: Edges) -> tuple[list[Edge], int]:
    """Return an edge (low, high, type) for each independent cycle, and the number of components.

    Two opposite arcs of one type count as one edge, and a loop stays a loop in every lift.
    """
    roots = list(range(nodes))

    def root(node: int) -> int:
        while roots[node] != node:
            node = roots[node]
        return node

    free, components = [], nodes
    for edge in sorted({(min(u, v), max(u, v), kind) for u, v, kind in edges if u != v}):
        one, other = root(edge[0]), root(edge[1])
        if one == other:
            free.append(edge)
        else:
            roots[one] = other
            components -= 1
    return free, components
