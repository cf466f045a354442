"""Finding the cores of pairs from their graphs alone.

A pair's core is the components that have no isomorphic partner in the other graph.
"""

from collections import Counter
from collections.abc import Hashable, Iterable
from functools import cached_property
from itertools import pairwise

import numpy as np

from expgen.graphs.graph import Graph, subgraph
from expgen.graphs.graphset import GraphSet, components
from expgen.graphs.isomorphism import canonical_key
from expgen.support.arrays import Array, first_of_each


class ComponentClasses:
    """The components of many graphs, numbered by isomorphism class."""

    def __init__(self, graphs: GraphSet) -> None:
        self.parts = components(graphs.union())
        written = _numbered(self.parts)  # tiny components are often written alike
        self.classes = _numbered(map(canonical_key, self.parts.take(first_of_each(written))))[written]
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
