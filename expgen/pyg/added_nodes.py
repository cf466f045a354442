"""Transforms that add nodes to a graph, as PyG's `VirtualNode` does. Only the graph's own nodes are scored."""

from typing import Any

import numpy as np
from torch import Tensor

from expgen.graphs.graph import Graph


def appended_nodes(item: Any, graph: Graph) -> int:
    """Return how many nodes a transform has added after the graph's own nodes, or 0 if that is not what it did.

    The graph's own nodes must still have their edges, and each added node must be joined to one of them. Copies of the
    graph, such as a subgraph network's, do not pass.
    """
    own = graph.num_nodes
    if not isinstance(getattr(item, "edge_index", None), Tensor) or item.num_nodes <= own:
        return 0
    total = item.num_nodes
    low, high = np.sort(item.edge_index.cpu().numpy(), axis=0)
    keeps_edges = np.isin(graph.edges.astype(np.int64) @ [total, 1], low * total + high).all()
    are_joined = np.isin(np.arange(own, total), high[low < own]).all()
    return int(total - own) if keeps_edges and are_joined else 0
