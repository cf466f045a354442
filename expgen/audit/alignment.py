"""Renumbering one graph of a pair to match the other, so that few edges differ."""

from collections.abc import Iterator
from itertools import combinations, islice

import numpy as np

from expgen.arrays import Array
from expgen.graph import Graph, relabelled, subgraph, unchecked_graph
from expgen.graphset import GraphSet
from expgen.isomorphism import canonical_order, isomorphic
from expgen.wl.refinement import class_hashes

_SEARCH_NODES = 300_000


def aligned(one: Graph, other: Graph, cores: tuple[Array, Array]) -> Graph | None:
    """`other`, renumbered. None if the cores are not isomorphic once a couple of edges are taken from each.

    That covers our families' usual differences: one swap of two edges, or an added edge or two.
    """
    if one.num_nodes != other.num_nodes:
        return None
    parts = subgraph(one, cores[0]), subgraph(other, cores[1])
    remainders = _common_remainder(*parts)
    if remainders is None:
        return None
    new_names = np.empty(one.num_nodes, np.int64)
    padding = subgraph(one, ~cores[0]), subgraph(other, ~cores[1])
    for masks, (ours, theirs) in ((cores, remainders), ((~cores[0], ~cores[1]), padding)):
        new_names[np.flatnonzero(masks[1])[canonical_order(theirs)]] = np.flatnonzero(masks[0])[canonical_order(ours)]
    return relabelled(other, new_names)


def _common_remainder(one: Graph, other: Graph) -> tuple[Graph, Graph] | None:
    surplus = one.num_edges - other.num_edges
    for removed in range(abs(surplus), 3):
        ours = list(_without(one, removed - max(0, -surplus)))
        theirs = list(_without(other, removed - max(0, surplus)))
        by_class = dict(zip(class_hashes(GraphSet.of(ours)).tolist(), ours, strict=True))
        for key, graph in zip(class_hashes(GraphSet.of(theirs)).tolist(), theirs, strict=True):
            if key in by_class and isomorphic(by_class[key], graph):
                return by_class[key], graph
    return None


def _without(graph: Graph, count: int) -> Iterator[Graph]:
    choices = islice(combinations(range(graph.num_edges), count), _SEARCH_NODES // max(1, graph.num_nodes))
    return (unchecked_graph(np.delete(graph.edges, list(chosen), axis=0), graph.colours) for chosen in choices)
