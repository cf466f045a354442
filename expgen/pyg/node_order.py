"""Finding out what a transform did to a graph's nodes: whether it kept their order, renumbered them or added some."""

from typing import Any

import numpy as np
from torch import Tensor

from expgen.graphs.graph import Graph, distinct_edges, edge_codes, unchecked_graph
from expgen.support.arrays import Array
from expgen.wl import equivalent


def _arcs(item: Any) -> Array:
    if isinstance(getattr(item, "edge_index", None), Tensor):
        return np.asarray(item.edge_index.cpu().numpy().T)
    matrix = next(
        (getattr(item, name) for name in ("adj", "adj_t") if isinstance(getattr(item, name, 0), Tensor)), None
    )
    return np.zeros((0, 2), np.int64) if matrix is None else matrix.to_dense().nonzero()[:, :2].cpu().numpy()


def own_graph(item: Any, graph: Graph) -> Graph:
    """Return the item's edges among as many nodes as the stored graph has, without loops or colours."""
    arcs = _arcs(item)
    is_own = (arcs < graph.num_nodes).all(axis=1) & (arcs[:, 0] != arcs[:, 1])
    return unchecked_graph(distinct_edges(arcs[is_own]), np.zeros(graph.num_nodes))


def keeps_edges(item: Any, graph: Graph) -> bool:
    """Whether the item has all the stored graph's edges, between nodes of the same numbers."""
    return bool(np.isin(edge_codes(graph.edges), edge_codes(_arcs(item))).all())


def is_renumbered(item: Any, graph: Graph) -> bool:
    """Whether the item's first nodes are the stored graph in some order, as far as 1-WL can tell."""
    return equivalent(own_graph(item, graph), unchecked_graph(graph.edges, np.zeros(graph.num_nodes)))


def appended_nodes(item: Any, graph: Graph) -> int:
    """Return how many nodes a transform has added after the graph's own nodes, or 0 if that is not what it did.

    The graph's own nodes must still have their edges, and each added node must be joined to one of them, as by PyG's
    `VirtualNode`. Copies of the graph, such as a subgraph network's, do not pass.
    """
    own = graph.num_nodes
    if not isinstance(getattr(item, "edge_index", None), Tensor) or item.num_nodes <= own:
        return 0
    low, high = np.sort(_arcs(item), axis=1).T
    are_joined = np.isin(np.arange(own, item.num_nodes), high[low < own]).all()
    return int(item.num_nodes - own) if are_joined and (keeps_edges(item, graph) or is_renumbered(item, graph)) else 0
