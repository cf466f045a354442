"""The immutable, array-backed graph."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from expgen.graphs import arcs as arc_rows
from expgen.graphs.legend import EDGE_ATTRIBUTE, NODE_ATTRIBUTE, PLAIN, Legend
from expgen.support.arrays import Array, dense_ids, first_of_runs, offsets
from expgen.support.errors import ExpgenError, whole_number


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Graph:
    """A graph on the nodes 0 .. num_nodes - 1, with an integer colour on each node.

    The constructor makes a *plain* graph, which is undirected and has no loops and no edge types. `from_arcs` makes any
    other. `edges` is the *skeleton*: each two nodes that an arc joins, once as (low, high), in ascending order.
    `==` compares node for node; it is no isomorphism test.
    """

    num_nodes: int
    edges: Array
    colours: Array
    arcs: Array | None  # sorted rows (source, target, type), or None exactly if the graph is plain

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
            raise ExpgenError(f"node {ends[loops][0, 0]} has a loop, which a plain graph cannot have")
        codes = edge_codes(ends)
        repeated = ~first_of_runs(codes)
        if repeated.any():
            low, high = edges_of_codes(codes[repeated])[0]
            raise ExpgenError(f"multi-edges are not supported: nodes {low} and {high} are joined twice")
        colour_values = np.zeros(num_nodes, np.int64) if colours is None else _integers(colours, "colours")
        if colour_values.shape != (num_nodes,):
            raise ExpgenError(f"colours must hold one integer for each of the {num_nodes} nodes")
        self._fill(edges_of_codes(codes), colour_values)

    def _fill(self, edges: Array, colours: Array, arcs: Array | None = None) -> None:
        edges.flags.writeable = colours.flags.writeable = False
        self.__dict__.update(num_nodes=len(colours), edges=edges, colours=colours, arcs=arcs)

    @classmethod
    def from_arcs(cls, num_nodes: int, arcs: Any, colours: Any = None) -> "Graph":
        """Make a graph of rows (source, target) or (source, target, type). An undirected edge is two opposite arcs."""
        colours = cls(num_nodes, (), colours).colours
        rows = _integers(arcs, "arcs")
        if rows.size and (rows.ndim != 2 or rows.shape[1] not in (2, 3)):
            raise ExpgenError("arcs must be rows of a source, a target and perhaps a type")
        rows = np.pad(rows, ((0, 0), (0, 3 - rows.shape[1]))) if rows.size else arc_rows.NO_ARCS
        if rows.size and (rows[:, :2].min() < 0 or rows[:, :2].max() >= num_nodes):
            raise ExpgenError(f"an edge names a node outside 0 to {num_nodes - 1}")
        rows = arc_rows.in_normal_order(rows)
        for source, target, _ in rows[arc_rows.repeated(rows)]:
            raise ExpgenError(f"multi-edges need different types: nodes {source} and {target} are joined twice")
        return graph_of_sorted_arcs(rows, colours)

    @classmethod
    def from_networkx(cls, graph: Any, node_attr: str | None = None, edge_attr: str | None = None) -> "Graph":
        """Convert a networkx graph, and keep the order of its nodes.

        Colours come from the attribute `node_attr`, or else from `colour` or `color`. The types of the edges come from
        `edge_attr`, or else from `type`. A value that is no integer, such as "C", becomes a hash of that value, which
        is the same in every graph. A warning names any other attribute in which the nodes or the edges differ.
        """
        from expgen.graphs.convert import lone_graph  # which builds on this module

        return lone_graph(graph, node_attr, edge_attr)

    def to_networkx(self, legend: Legend = PLAIN) -> Any:
        """Return a networkx graph in which each node has the attribute `colour`, and each typed edge has `type`.

        A dataset's `legend` gives the attributes the names and the values that the dataset's source had.
        """
        import networkx

        if self.arcs is None and legend == PLAIN:
            graph = networkx.Graph()
            graph.add_nodes_from(range(self.num_nodes), colour=0)  # quicker than a dict for each node
            for node in self.colours.nonzero()[0].tolist():
                graph.nodes[node]["colour"] = int(self.colours[node])
            graph.add_edges_from(self.edges.tolist())
            return graph

        arcs = all_arcs(self)
        is_directed = legend.directed or self.is_directed
        kinds = ((networkx.Graph, networkx.DiGraph), (networkx.MultiGraph, networkx.MultiDiGraph))
        graph = kinds[legend.multigraph or arc_rows.has_parallel(arcs)][is_directed]()
        colours = self.colours.tolist()
        of_colour = {colour: legend.nodes.as_attributes(colour, NODE_ATTRIBUTE) for colour in set(colours)}
        graph.add_nodes_from((node, of_colour[colour]) for node, colour in enumerate(colours))
        types = set(arcs[:, 2].tolist())
        is_typed = bool(legend.edges.names) or any(types)
        of_type = {kind: legend.edges.as_attributes(kind, EDGE_ATTRIBUTE) if is_typed else {} for kind in types}
        graph.add_edges_from((u, v, of_type[kind]) for u, v, kind in arcs.tolist() if is_directed or u <= v)
        return graph

    @cached_property
    def is_directed(self) -> bool:
        """Whether some arc lacks its opposite."""
        return self.arcs is not None and not arc_rows.is_symmetric(self.arcs)

    @property
    def num_edges(self) -> int:
        return len(self.edges)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Graph)
            and np.array_equal(self.edges, other.edges)
            and np.array_equal(self.colours, other.colours)
            and (self.arcs is other.arcs or np.array_equal(all_arcs(self), all_arcs(other)))
        )

    def __hash__(self) -> int:
        return hash(((self.edges if self.arcs is None else self.arcs).tobytes(), self.colours.tobytes()))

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


def unchecked_graph(edges: Array, colours: Array, arcs: Array | None = None) -> Graph:
    """Wrap arrays that are in normal form already. Arcs that say no more than the edges are left out."""
    if arcs is not None:
        is_plain = len(arcs) == 2 * len(edges) and not arcs[:, 2].any() and not arc_rows.has_loops(arcs)
        arcs = None if is_plain else arcs.astype(np.int64)
    graph = Graph.__new__(Graph)
    graph._fill(edges.astype(np.int64), colours.astype(np.int64), arcs)
    return graph


def graph_of_sorted_arcs(arcs: Array, colours: Array) -> Graph:
    return unchecked_graph(distinct_edges(arcs[arcs[:, 0] != arcs[:, 1]]), colours, arcs)


def all_arcs(graph: Graph) -> Array:
    """Return the sorted rows (source, target, type), also for a plain graph."""
    if graph.arcs is not None:
        return graph.arcs
    return np.column_stack([sorted_arcs(graph.edges).T, np.zeros(2 * graph.num_edges, np.int64)])


def recoloured(graph: Graph, colours: Array) -> Graph:
    return unchecked_graph(graph.edges, colours, graph.arcs)


def skeleton(graph: Graph) -> Graph:
    return graph if graph.arcs is None else unchecked_graph(graph.edges, graph.colours)


def ignoring(graph: Graph, edge_types: bool = False, directions: bool = False) -> Graph:
    """Return the graph without its edge types, or without its directions. Arcs that become equal are merged."""
    if graph.arcs is None or not (edge_types or directions):
        return graph
    arcs = graph.arcs * [1, 1, not edge_types]
    return unchecked_graph(
        graph.edges, graph.colours, arc_rows.distinct(arc_rows.both_ways(arcs) if directions else arcs)
    )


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
    arcs = None if graph.arcs is None else arc_rows.renamed(graph.arcs, new_names)
    return unchecked_graph(edges_of_codes(edge_codes(new_names[graph.edges])), colours, arcs)


def subgraph(graph: Graph, keep: Array) -> Graph:
    """The subgraph induced by a boolean mask, in the same node order."""
    new_names = np.cumsum(keep) - 1
    arcs = None if graph.arcs is None else arc_rows.renamed(graph.arcs[keep[graph.arcs[:, :2]].all(axis=1)], new_names)
    return unchecked_graph(new_names[graph.edges[keep[graph.edges].all(axis=1)]], graph.colours[keep], arcs)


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
