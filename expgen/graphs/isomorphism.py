"""Exact isomorphism through BLISS canonical forms."""

import hashlib

import numpy as np

from expgen.arrays import Array, dense_ids
from expgen.graphs.graph import Graph, relabelled


def canonical_order(graph: Graph) -> Array:
    """The nodes in an order that makes isomorphic graphs equal."""
    import igraph

    shape = igraph.Graph(n=graph.num_nodes, edges=graph.edges.tolist())
    shape.vs["origin"] = range(graph.num_nodes)
    # igraph 1.0 inverted the meaning of both calls, so only their composition is the same in every version.
    ordered = shape.permute_vertices(shape.canonical_permutation(color=dense_ids(graph.colours).tolist()))
    return np.array(ordered.vs["origin"], np.int64)


def canonical_key(graph: Graph) -> bytes:
    """Equal exactly for isomorphic coloured graphs. The bytes may change with igraph: never store them."""
    form = relabelled(graph, np.argsort(canonical_order(graph)))
    return hashlib.sha256(b"%d:" % form.num_nodes + form.colours.tobytes() + form.edges.tobytes()).digest()


def canonical_number(graph: Graph) -> int:
    """64 bits of the canonical key."""
    return int.from_bytes(canonical_key(graph)[:8], "little")


def isomorphic(one: Graph, other: Graph) -> bool:
    if (one.num_nodes, one.num_edges) != (other.num_nodes, other.num_edges):
        return False
    return one == other or canonical_key(one) == canonical_key(other)
