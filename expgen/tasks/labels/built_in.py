"""The labels that `make-task` knows by name. Each has a quick computation, and a second one that shares no code."""

from collections.abc import Callable
from functools import partial
from itertools import combinations, permutations
from typing import Any, NamedTuple

from expgen.graphs.graph import Graph, all_arcs
from expgen.graphs.planarity import is_planar
from expgen.support.imports import igraph
from expgen.target import Per, Target
from expgen.tasks.labels import searches, second
from expgen.tasks.labels.function import Edges, Label
from expgen.tasks.labels.values import Labels, labels_of


class Definition(NamedTuple):
    per: Per
    meaning: str
    first: Callable[[int, Edges], Any]  # from the number of nodes and the edges
    second: Callable[[Any, Any], Any]  # from the module networkx and one of its graphs
    is_directed: bool = False  # whether both get the arcs, and not the skeleton
    is_number: bool = False


def _shape(nodes: int, edges: Edges) -> Any:
    return igraph().GraphBase(nodes, edges)


def _neighbour_sets(nodes: int, edges: Edges) -> list[int]:
    neighbours = [0] * nodes
    for one, other in edges:
        neighbours[one] |= 1 << other
        neighbours[other] |= 1 << one
    return neighbours


def _is_biconnected(nodes: int, edges: Edges) -> bool:
    shape = _shape(nodes, edges)
    return bool(nodes > 1 and shape.is_connected() and not shape.articulation_points())


def _cut_vertices(nodes: int, edges: Edges) -> dict[int, bool]:
    found = set(_shape(nodes, edges).articulation_points())
    return {node: node in found for node in range(nodes)}


def _in_triangle(nodes: int, edges: Edges) -> dict[int, bool]:
    neighbours = _neighbour_sets(nodes, edges)
    found = {node for one, other in edges if neighbours[one] & neighbours[other] for node in (one, other)}
    return {node: node in found for node in range(nodes)}


def _bridges(nodes: int, edges: Edges) -> dict[tuple[int, int], bool]:
    found = set(_shape(nodes, edges).bridges())
    return {edge: number in found for number, edge in enumerate(edges)}


def _common_neighbours(nodes: int, edges: Edges) -> dict[tuple[int, int], bool]:
    neighbours = _neighbour_sets(nodes, edges)
    return {(one, other): bool(neighbours[one] & neighbours[other]) for one, other in combinations(range(nodes), 2)}


def _has_path_with_arc(nodes: int, arcs: Edges, back: bool) -> bool:
    """Whether some path u, v, w of three nodes has an arc from w `back` to u, or else from u to w."""
    successors, predecessors = [0] * nodes, [0] * nodes
    for source, target in arcs:
        successors[source] |= 1 << target
        predecessors[target] |= 1 << source
    return any(successors[v] & (predecessors if back else successors)[u] for u, v in arcs)


def _reachable(nodes: int, arcs: Edges) -> dict[tuple[int, int], bool]:
    distances = igraph().GraphBase(nodes, arcs, True).distances()
    return {(u, v): distances[u][v] < nodes for u, v in permutations(range(nodes), 2)}


def _wiener_index(nodes: int, edges: Edges) -> int:
    distances = _shape(nodes, edges).distances()
    return sum(distance for row in distances for distance in row if distance < nodes) // 2


def _among(everything: Any, chosen: Any) -> dict[Any, bool]:
    found = set(chosen)
    return {item: item in found for item in everything}


DEFINITIONS = {
    "connected": Definition(
        "graph",
        "whether the graph is connected",
        lambda nodes, edges: _shape(nodes, edges).is_connected(),
        lambda nx, graph: nx.is_connected(graph),
    ),
    "biconnected": Definition(
        "graph",
        "whether the graph stays connected without any one of its nodes",
        _is_biconnected,
        lambda nx, graph: nx.is_biconnected(graph),
    ),
    "has-bridge": Definition(
        "graph",
        "whether the graph has a bridge, which is an edge on no cycle",
        lambda nodes, edges: bool(_shape(nodes, edges).bridges()),
        lambda nx, graph: nx.has_bridges(graph),
    ),
    "bipartite": Definition(
        "graph",
        "whether the graph is bipartite",
        lambda nodes, edges: _shape(nodes, edges).is_bipartite(),
        lambda nx, graph: nx.is_bipartite(graph),
    ),
    "planar": Definition(
        "graph",
        "whether the graph is planar",
        lambda nodes, edges: is_planar(edges),
        lambda nx, graph: second.is_planar(graph),
    ),
    "chordal": Definition(
        "graph",
        "whether every cycle of four or more nodes has a chord",
        lambda nodes, edges: _shape(nodes, edges).is_chordal(),
        lambda nx, graph: nx.is_chordal(graph),
    ),
    "hamiltonian": Definition(
        "graph",
        "whether some cycle passes through every node",
        lambda nodes, edges: searches.is_hamiltonian(_neighbour_sets(nodes, edges)),
        lambda nx, graph: second.is_hamiltonian(graph),
    ),
    "3-colourable": Definition(
        "graph",
        "whether three colours suffice to give the ends of every edge different colours",
        lambda nodes, edges: searches.is_3_colourable(_neighbour_sets(nodes, edges)),
        lambda nx, graph: second.is_3_colourable(graph),
    ),
    "perfect-matching": Definition(
        "graph",
        "whether some set of edges meets every node exactly once",
        lambda nodes, edges: searches.has_perfect_matching(_neighbour_sets(nodes, edges)),
        lambda nx, graph: 2 * len(nx.max_weight_matching(graph, maxcardinality=True)) == len(graph),
    ),
    "diameter": Definition(
        "graph",
        "the greatest distance between two nodes",
        lambda nodes, edges: int(_shape(nodes, edges).diameter()),
        lambda nx, graph: nx.diameter(graph),
    ),
    "wiener-index": Definition(
        "graph",
        "the sum of the distances between all pairs of nodes",
        _wiener_index,
        lambda nx, graph: nx.wiener_index(graph),
        is_number=True,
    ),
    "directed-triangle": Definition(
        "graph",
        "whether the graph has a directed cycle through three nodes",
        partial(_has_path_with_arc, back=True),
        lambda nx, graph: any(len(cycle) == 3 for cycle in nx.simple_cycles(graph, length_bound=3)),
        is_directed=True,
    ),
    "feed-forward-loop": Definition(
        "graph",
        "whether three nodes u, v and w have arcs from u to v, from v to w and from u to w",
        partial(_has_path_with_arc, back=False),
        lambda nx, graph: nx.isomorphism.DiGraphMatcher(
            graph, nx.DiGraph([(0, 1), (1, 2), (0, 2)])
        ).subgraph_is_monomorphic(),
        is_directed=True,
    ),
    "cut-vertex": Definition(
        "node",
        "whether the graph falls apart without the node",
        _cut_vertices,
        lambda nx, graph: _among(graph, nx.articulation_points(graph)),
    ),
    "in-triangle": Definition(
        "node",
        "whether the node lies in a triangle",
        _in_triangle,
        lambda nx, graph: {node: count > 0 for node, count in nx.triangles(graph).items()},
    ),
    "bridge": Definition(
        "link",
        "whether the edge is a bridge, which lies on no cycle",
        _bridges,
        lambda nx, graph: _among(map(frozenset, graph.edges), map(frozenset, nx.bridges(graph))),
    ),
    "common-neighbour": Definition(
        "link",
        "whether the two nodes, adjacent or not, have a common neighbour",
        _common_neighbours,
        lambda nx, graph: {link: bool(set(nx.common_neighbors(graph, *link))) for link in combinations(graph, 2)},
    ),
    "reaches": Definition(
        "link",
        "whether a directed path leads from the first node to the second",
        _reachable,
        lambda nx, graph: _among(permutations(graph, 2), nx.transitive_closure(graph).edges),
        is_directed=True,
    ),
}


class BuiltInLabel(Label):
    def __init__(self, name: str) -> None:
        self._name = name
        self._second = None
        self.per = DEFINITIONS[name].per
        self.target = Target(per=self.per)

    @property
    def is_users(self) -> bool:
        return False

    @property
    def name(self) -> str:
        return self._name

    @property
    def record(self) -> str:
        return self._name

    def of_edges(self, nodes: int, edges: Edges) -> Labels | None:
        try:
            found = DEFINITIONS[self._name].first(nodes, edges)
        except searches.OutOfStepsError:
            return None
        if self.per == "link" and not self.target.values:  # of which there are many, and which are in order already
            return {link: int(label) for link, label in self._in_both_orders(found).items()}
        return labels_of(self._in_both_orders(found), self.form, nodes)

    def of(self, graph: Graph) -> Labels | None:
        return self.of_edges(graph.num_nodes, self._edges(graph))

    def second_of(self, graph: Graph) -> Labels:
        import networkx

        definition = DEFINITIONS[self._name]
        given = networkx.empty_graph(graph.num_nodes, networkx.DiGraph if definition.is_directed else networkx.Graph)
        given.add_edges_from(self._edges(graph))
        return labels_of(self._in_both_orders(definition.second(networkx, given)), self.form, graph.num_nodes)

    def _edges(self, graph: Graph) -> Edges:
        """Return the edges of the skeleton, or for a directed label the arcs without their types and the loops."""
        if not DEFINITIONS[self._name].is_directed:
            return list(map(tuple, graph.edges.tolist()))
        return sorted({(source, target) for source, target, _ in all_arcs(graph).tolist() if source != target})

    def _in_both_orders(self, found: Any) -> Any:
        """Give a label of undirected links to both ordered pairs, if the task is directed."""
        if self.per != "link" or not self.target.legend.directed or DEFINITIONS[self._name].is_directed:
            return found
        return {ends: label for link, label in found.items() for ends in permutations(link)}

    def require_invariance(self, graph: Graph) -> None:
        """The tests check that of the built-in labels."""
