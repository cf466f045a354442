"""Exact isomorphism through BLISS canonical forms."""

import hashlib
from functools import cache

import numpy as np

from expgen.graphs.graph import Graph, relabelled
from expgen.support.arrays import Array, dense_ids
from expgen.support.imports import igraph


def canonical_order(graph: Graph) -> Array:
    """The nodes in an order that makes isomorphic graphs equal."""
    if graph.arcs is None:
        shape, colours = igraph().GraphBase(graph.num_nodes, graph.edges.tolist()), dense_ids(graph.colours)
    else:  # each arc passes through a node of its own, which has the arc's type for a colour
        sources, targets, types = graph.arcs.T
        middles = graph.num_nodes + np.arange(len(types))
        steps = np.concatenate([np.column_stack([sources, middles]), np.column_stack([middles, targets])])
        shape = igraph().GraphBase(graph.num_nodes + len(types), steps.tolist(), True)
        colours = np.concatenate([dense_ids(graph.colours), graph.num_nodes + dense_ids(types)])
    permutation = np.array(shape.canonical_permutation(color=colours.tolist()), np.int64)
    order = permutation if _lists_old_names() else np.argsort(permutation)
    return order[order < graph.num_nodes]


@cache
def _lists_old_names() -> bool:
    """Return whether a permutation lists the old names of the nodes.

    igraph 1.0 inverted the meaning of a permutation.
    """
    return bool(igraph().GraphBase(3, [(0, 1)]).permute_vertices([1, 2, 0]).degree(0) == 1)


def canonical_key(graph: Graph) -> bytes:
    """Return bytes that are equal exactly for isomorphic graphs, with their colours and their arcs.

    They may change with igraph: never store them.
    """
    form = relabelled(graph, np.argsort(canonical_order(graph)))
    joins = form.edges.tobytes() if form.arcs is None else b"arcs" + form.arcs.tobytes()
    return hashlib.sha256(b"%d:" % form.num_nodes + form.colours.tobytes() + joins).digest()


def canonical_edges(nodes: int, edges: list[tuple[int, int]]) -> frozenset[tuple[int, int]]:
    """Return the edges of a plain graph's canonical form. On a small graph this is quicker than `canonical_key`."""
    shape = igraph().GraphBase(nodes, edges)
    return frozenset(shape.permute_vertices(shape.canonical_permutation()).get_edgelist())


def canonical_number(graph: Graph) -> int:
    """64 bits of the canonical key."""
    return int.from_bytes(canonical_key(graph)[:8], "little")


def isomorphic(one: Graph, other: Graph) -> bool:
    if (one.num_nodes, one.num_edges) != (other.num_nodes, other.num_edges):
        return False
    return one == other or canonical_key(one) == canonical_key(other)
