"""Trying a user's function on renumbered copies of a graph, and naming the graph that shows a fault."""

import numpy as np

from expgen.graphs.graph import Graph, relabelled
from expgen.support.arrays import Array
from expgen.support.randomness import Stream

_SHOWN_EDGES = 200


def described(graph: Graph) -> str:
    if graph.arcs is None:
        edges = [f"{u}-{v}" for u, v in graph.edges[: _SHOWN_EDGES + 1].tolist()]
    else:
        arcs = graph.arcs if graph.is_directed else graph.arcs[graph.arcs[:, 0] <= graph.arcs[:, 1]]
        sign, is_typed = ">" if graph.is_directed else "-", arcs[:, 2].any()
        edges = [f"{u}{sign}{v}" + f":{kind}" * int(is_typed) for u, v, kind in arcs[: _SHOWN_EDGES + 1].tolist()]
    more = " ..." if len(edges) > _SHOWN_EDGES else ""
    return f"the graph with {graph.num_nodes} nodes and the edges [{' '.join(edges[:_SHOWN_EDGES])}{more}]"


def renumbering(nodes: int, seed: int) -> Array:
    return np.array(Stream.at("renumbered", seed).shuffled(range(nodes)), np.int64)


def renumbered_copies(graph: Graph, count: int) -> list[Graph]:
    """Return up to `count` copies whose edges differ as written, or the graph itself if it has no such copy."""
    copies: list[Graph] = []
    for seed in range(4 * count):
        copy = relabelled(graph, renumbering(graph.num_nodes, seed))
        if copy != graph and copy not in copies:
            copies.append(copy)
        if len(copies) == count:
            break
    return copies or [graph]
