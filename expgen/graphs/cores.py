"""Finding the cores of pairs from their graphs alone.

A pair's core is the components that have no isomorphic partner in the other graph.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from itertools import pairwise

import numpy as np

from expgen.graphs.graph import Graph, subgraph
from expgen.graphs.graphset import GraphSet, components
from expgen.graphs.isomorphism import canonical_key
from expgen.support.arrays import Array, dense_ids, first_of_each


class ComponentClasses:
    """The components of many graphs, numbered by isomorphism class."""

    def __init__(self, graphs: GraphSet, invariant: Callable[[GraphSet], Array] | None = None) -> None:
        """`invariant` gives each graph a number that isomorphic graphs share, which spares most canonical forms."""
        self.parts = components(graphs.union())
        self.classes = isomorphism_classes(self.parts, invariant(self.parts) if invariant else None)
        first_nodes = self.parts.node_data["origin"][self.parts.node_bounds[:-1]]
        self._spans = [slice(*span) for span in pairwise(np.searchsorted(first_nodes, graphs.node_bounds).tolist())]

    def by_graph(self, values: Array) -> list[Array]:
        """Split an array that has a value for each component into a part for each graph."""
        return [values[span] for span in self._spans]

    def graph_classes(self) -> Array:
        """Return a number for each graph. Two numbers are equal exactly if their graphs are isomorphic."""
        return _numbered(np.sort(own).tobytes() for own in self.by_graph(self.classes))

    @cached_property
    def in_core(self) -> Array:
        """Whether each component lies in its pair's core, where graphs 2i and 2i + 1 are a pair."""
        sides = [own.tolist() for own in self.by_graph(self.classes)]
        flags = []
        for index, side in enumerate(sides):
            partners = Counter(sides[index ^ 1])
            for number in side:
                partners[number] -= 1
                flags.append(partners[number] < 0)
        return np.array(flags, bool)

    def core_ids(self) -> Array:
        """Return a number for each pair.

        Pairs get one number exactly if their cores are isomorphic, in either order.
        """
        sides = zip(self.by_graph(self.classes), self.by_graph(self.in_core), strict=True)
        keys = [np.sort(own[flags]).tobytes() for own, flags in sides]
        return _numbered(map(frozenset, zip(keys[::2], keys[1::2], strict=True)))

    def core_mask(self) -> Array:
        """Return whether each node lies in its pair's core."""
        mask = np.empty(len(self.parts.colours), bool)
        mask[self.parts.node_data["origin"]] = np.repeat(self.in_core, self.parts.num_nodes)
        return mask


def isomorphism_classes(graphs: GraphSet, invariants: Array | None = None) -> Array:
    """Number the graphs by their isomorphism class, in order of appearance.

    `invariants` has a number for each graph that isomorphic graphs share. A graph that shares it with no other graph,
    or only with graphs that are written alike, needs no canonical form.
    """
    groups = np.zeros(len(graphs), np.int64) if invariants is None else dense_ids(invariants)
    firsts = np.arange(len(graphs))  # the first graph of each graph's class
    shared = np.flatnonzero(np.bincount(groups)[groups] > 1)
    written = _numbered(_as_written(graphs.take(shared)))
    distinct = shared[first_of_each(written)]
    rivals = distinct[np.bincount(groups[distinct])[groups[distinct]] > 1]
    forms = _numbered(map(canonical_key, graphs.take(rivals)))
    firsts[rivals] = rivals[first_of_each(forms)][forms]
    firsts[shared] = firsts[distinct][written]
    return dense_ids(firsts)


def _as_written(graphs: GraphSet) -> Iterable[Hashable]:
    joins, bounds = (graphs.arcs.rows, graphs.arcs.bounds) if graphs.arcs else (graphs.edges, graphs.edge_bounds)
    for nodes, rows in zip(pairwise(graphs.node_bounds.tolist()), pairwise(bounds.tolist()), strict=True):
        yield graphs.colours[slice(*nodes)].tobytes(), joins[slice(*rows)].tobytes()


def core_masks(one: Graph, other: Graph) -> tuple[Array, Array]:
    mask = ComponentClasses(GraphSet.of([one, other])).core_mask()
    return mask[: one.num_nodes], mask[one.num_nodes :]


def pair_cores(graphs: GraphSet) -> tuple[list[int], Array, list[tuple[Graph, Graph]]]:
    """Each pair's core number, a mask over all nodes, and the distinct cores, up to isomorphism."""
    found = ComponentClasses(graphs)
    ids, mask = found.core_ids(), found.core_mask()

    def core(index: int) -> Graph:
        return subgraph(graphs[index], mask[graphs.nodes_of(index)])

    return ids.tolist(), mask, [(core(2 * pair), core(2 * pair + 1)) for pair in first_of_each(ids).tolist()]


def _numbered(keys: Iterable[Hashable]) -> Array:
    """Number the distinct keys in order of their first appearance."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)
