"""The immutable, array-backed graph."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from expgen.graphs.colours import colour_numbers, without_rounding
from expgen.graphs.foreign import is_networkx, read_networkx
from expgen.support.arrays import Array, dense_ids, first_of_runs, offsets
from expgen.support.errors import ExpgenError, whole_number


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Graph:
    """A simple undirected graph on nodes 0 .. num_nodes - 1, with an integer colour on each node.

    `edges` lists each edge once as (low, high), in ascending order. Loops and multi-edges are refused.
    `==` compares node for node; it is no isomorphism test.
    """

    num_nodes: int
    edges: Array
    colours: Array

    def __init__(self, num_nodes: int, edges: Any = (), colours: Any = None) -> None:
        num_nodes = whole_number("num_nodes", num_nodes, 0, 2**31 - 1)
        ends = _integers(edges, "edges")
        if ends.size and (ends.ndim != 2 or ends.shape[1] != 2):
            raise ExpgenError("edges must be pairs of node numbers")
        ends = ends.reshape(-1, 2)
        if ends.size and (ends.min() < 0 or ends.max() >= num_nodes):
            raise ExpgenError(f"an edge names a node outside 0 to {num_nodes - 1}")
        loops = ends[:, 0] == ends[:, 1]
        if loops.any():
            raise ExpgenError(f"self-loops are not supported: node {ends[loops][0, 0]} has a loop")
        codes = edge_codes(ends)
        repeated = ~first_of_runs(codes)
        if repeated.any():
            low, high = edges_of_codes(codes[repeated])[0]
            raise ExpgenError(f"multi-edges are not supported: nodes {low} and {high} are joined twice")
        colour_values = np.zeros(num_nodes, np.int64) if colours is None else _integers(colours, "colours")
        if colour_values.shape != (num_nodes,):
            raise ExpgenError(f"colours must hold one integer for each of the {num_nodes} nodes")
        self._fill(edges_of_codes(codes), colour_values)

    def _fill(self, edges: Array, colours: Array) -> None:
        edges.flags.writeable = colours.flags.writeable = False
        self.__dict__.update(num_nodes=len(colours), edges=edges, colours=colours)

    @classmethod
    def from_networkx(cls, graph: Any, node_attr: str | None = None) -> "Graph":
        """Convert a networkx graph, and keep the order of its nodes.

        Colours come from the attribute `node_attr`, or else from `colour` or `color`. A colour that is no integer, such
        as "C", becomes a hash of its value, which is the same in every graph.
        """
        if not is_networkx(graph):
            raise ExpgenError(f"expected a networkx graph, not {type(graph).__name__}")
        edges, colouring = read_networkx(graph, node_attr)
        numbers = colour_numbers(without_rounding(colouring.palette), alone=True)
        return cls(len(colouring.picks), edges, numbers[colouring.picks])

    def to_networkx(self) -> Any:
        """Return a networkx graph in which each node has the attribute `colour`."""
        import networkx

        graph = networkx.Graph()
        graph.add_nodes_from(range(self.num_nodes), colour=0)  # quicker than a dict for each node
        for node in self.colours.nonzero()[0].tolist():
            graph.nodes[node]["colour"] = int(self.colours[node])
        graph.add_edges_from(self.edges.tolist())
        return graph

    @property
    def num_edges(self) -> int:
        return len(self.edges)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Graph)
            and np.array_equal(self.edges, other.edges)
            and np.array_equal(self.colours, other.colours)
        )

    def __hash__(self) -> int:
        return hash((self.edges.tobytes(), self.colours.tobytes()))

    def __repr__(self) -> str:
        return f"Graph(num_nodes={self.num_nodes}, num_edges={self.num_edges})"


def _integers(values: Any, name: str) -> Array:
    try:
        array = np.asarray(values if hasattr(values, "shape") else list(values))
    except (TypeError, ValueError):
        raise ExpgenError(f"{name} must be an array of integers") from None
    if array.size and array.dtype.kind not in "iub":
        raise ExpgenError(f"{name} must be integers, not {array.dtype}")
    return array.astype(np.int64)


def unchecked_graph(edges: Array, colours: Array) -> Graph:
    """Wrap arrays that are in normal form already."""
    graph = Graph.__new__(Graph)
    graph._fill(edges.astype(np.int64), colours.astype(np.int64))
    return graph


def edge_codes(edges: Array) -> Array:
    """Return one integer for each edge, which ignores the edge's direction. The integers are sorted."""
    one = edges[:, 0].astype(np.int64)
    other = edges[:, 1].astype(np.int64)
    return np.sort(np.minimum(one, other) << 32 | np.maximum(one, other))


def edges_of_codes(codes: Array) -> Array:
    return np.stack([codes >> 32, codes & 0xFFFFFFFF], axis=1)


def distinct_edges(edges: Array) -> Array:
    codes = edge_codes(edges)
    return edges_of_codes(codes[first_of_runs(codes)])


def sorted_arcs(edges: Array) -> Array:
    """Return every edge in both directions as a [2, 2E] array, sorted by source and then by target as in PyG."""
    low, high = edges.astype(np.int64, copy=False).T
    codes = np.sort(np.concatenate([low << 32 | high, high << 32 | low]))
    return np.stack([codes >> 32, codes & 0xFFFFFFFF])


def adjacency_lists(graph: Graph) -> tuple[Array, Array]:
    """Return (bounds, neighbours). The neighbours of node v are neighbours[bounds[v]:bounds[v + 1]], ascending."""
    return offsets(degrees(graph)), sorted_arcs(graph.edges)[1]


def neighbour_lists(graph: Graph) -> list[list[int]]:
    """Each list is ascending, since the edges are in normal form."""
    return neighbours_from_edges(graph.num_nodes, graph.edges.tolist())


def neighbours_from_edges(nodes: int, edges: Iterable[Sequence[int]]) -> list[list[int]]:
    neighbours: list[list[int]] = [[] for _ in range(nodes)]
    for one, other in edges:
        neighbours[one].append(other)
        neighbours[other].append(one)
    return neighbours


def degrees(graph: Graph) -> Array:
    return np.bincount(graph.edges.ravel(), minlength=graph.num_nodes)


def adjacency_matrix(graph: Graph, dtype: Any = np.float64) -> Array:
    matrix = np.zeros((graph.num_nodes, graph.num_nodes), dtype)
    matrix.put(graph.edges * graph.num_nodes + graph.edges[:, ::-1], 1)
    return matrix


def relabelled(graph: Graph, new_names: Array) -> Graph:
    """The same graph with node v renamed to new_names[v]."""
    colours = np.empty_like(graph.colours)
    colours[new_names] = graph.colours
    return unchecked_graph(edges_of_codes(edge_codes(new_names[graph.edges])), colours)


def subgraph(graph: Graph, keep: Array) -> Graph:
    """The subgraph induced by a boolean mask, in the same node order."""
    new_names = np.cumsum(keep) - 1
    return unchecked_graph(new_names[graph.edges[keep[graph.edges].all(axis=1)]], graph.colours[keep])


def component_roots(graph: Graph) -> Array:
    """The lowest node of each node's component."""
    roots = np.arange(graph.num_nodes)
    low, high = graph.edges.T
    while len(low):
        roots[high] = low
        jumped = roots[roots]
        while not np.array_equal(jumped, roots):
            roots = jumped
            jumped = roots[roots]
        one, other = roots[low], roots[high]
        apart = one != other
        low = np.minimum(one, other)[apart]
        high = np.maximum(one, other)[apart]
        # Hooking each root to its lowest neighbour, written last, keeps the number of passes logarithmic.
        order = np.argsort(-low)
        low, high = low[order], high[order]
    return roots


def component_ids(graph: Graph) -> Array:
    return dense_ids(component_roots(graph))
