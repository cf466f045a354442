"""The tests that see local structure. They lie beside the ladder: most are incomparable with most of its tests."""

from dataclasses import dataclass, replace

import numpy as np

from expgen.graphs.graph import Graph, degrees, recoloured, sorted_arcs
from expgen.graphs.graphset import GraphSet
from expgen.graphs.homomorphisms import Edges, embeddings
from expgen.support.arrays import Array, hashed, offsets, scramble, segment_sums
from expgen.wl import refinement
from expgen.wl.base import WLTest
from expgen.wl.exact import one_blas_thread
from expgen.wl.steps import arc_sets, have_arcs, weight_matrix


class LocalTest(WLTest):
    @property
    def takes_directed(self) -> bool:
        return False


@dataclass(frozen=True)
class CountingTest(LocalTest):
    """1-WL, from each node's colour and its count of each pattern. The counts are those of the skeleton."""

    patterns: tuple[Edges, ...]

    def bytes_needed(self, num_nodes: int) -> int:
        return 120 * num_nodes**2

    def separating_round(self, one: Graph, other: Graph, confirm: bool = True) -> int | None:
        rows = np.concatenate([self._features(one), self._features(other)])
        ours, theirs = np.unique(rows, axis=0, return_inverse=True)[1].reshape(2, -1)
        return refinement.separating_round(recoloured(one, ours), recoloured(other, theirs))

    def node_hashes(self, graph: Graph) -> Array:
        colours = np.zeros(graph.num_nodes, np.uint64)
        for column in self._features(graph).T:
            colours = scramble(colours + hashed(column))
        return refinement.COLOUR_REFINEMENT.node_hashes(recoloured(graph, colours))

    def _features(self, graph: Graph) -> Array:
        self.require_memory(graph.num_nodes)
        with one_blas_thread(graph.num_nodes):
            return np.column_stack([graph.colours, embeddings(graph, self.patterns)])


class EdgeMarking(LocalTest):
    """1-WL on a copy of the graph for each edge (u, v), with u and v marked. It pools over nodes, v, then u."""

    def bytes_needed(self, num_nodes: int, num_edges: int | None = None) -> int:
        edges = 2 * num_nodes if num_edges is None else num_edges
        return 600 * edges * (num_nodes + edges)

    def separating_round(self, one: Graph, other: Graph, confirm: bool = True) -> int | None:
        one, other = _with_loops_as_colours([one, other])

        def separated(keys: Array) -> bool:
            return _pooled(one, keys[: 2 * one.num_edges]) != _pooled(other, keys[2 * one.num_edges :])

        if one.num_edges != other.num_edges or not one.num_edges:
            return None if one.num_edges == other.num_edges and not separated(np.zeros(0)) else 0
        copies = GraphSet.joined([self._copies(one), self._copies(other)])
        # The stable classes are exact, so they decide. Hashes then tell the round.
        if not separated((refinement.class_keys if confirm else refinement.class_hashes)(copies)):
            return None
        rounds = enumerate(refinement.hashed_rounds(copies.union()))
        return next(number for number, colours in rounds if separated(segment_sums(colours, copies.node_bounds)))

    def node_hashes(self, graph: Graph) -> Array:
        keys = hashed(refinement.class_hashes(self._copies(graph)))
        own = hashed(graph.colours) + (0 if graph.arcs is None else weight_matrix(graph, 0).diagonal())
        pooled = scramble(segment_sums(keys, offsets(degrees(graph))) + own)
        return scramble(pooled + pooled.sum())

    def _copies(self, graph: Graph) -> GraphSet:
        self.require_bytes(self.bytes_needed(graph.num_nodes, graph.num_edges), f"{graph.num_edges:,} edges")
        arcs = sorted_arcs(graph.edges)
        copies = np.arange(arcs.shape[1])
        colours = np.tile(hashed(graph.colours), (len(copies), 1))
        for mark, nodes in enumerate(arcs, 1):
            colours[copies, nodes] = hashed(graph.colours[nodes], 1 << 8 * mark)
        return replace(GraphSet.of([graph]).take(np.zeros(len(copies), int)), colours=colours.ravel().view(np.int64))


def _with_loops_as_colours(graphs: list[Graph]) -> list[Graph]:
    """Add each node's loops to its colour. A node without neighbours gets no copy, in which its loops would show."""
    if not have_arcs(graphs):
        return graphs
    rows = [
        np.column_stack([graph.colours, sets.diagonal()]) for graph, sets in zip(graphs, arc_sets(graphs), strict=True)
    ]
    colours = np.unique(np.concatenate(rows), axis=0, return_inverse=True)[1].reshape(len(graphs), -1)
    return list(map(recoloured, graphs, colours))


def _pooled(graph: Graph, keys: Array) -> list[tuple[int, list[int]]]:
    """Pool the edges' keys at each node. The node's own colour counts too, or an isolated node would have no colour."""
    by_node = np.split(keys, offsets(degrees(graph))[1:-1])
    return sorted((colour, sorted(own.tolist())) for colour, own in zip(graph.colours.tolist(), by_node, strict=False))


def _cycles(longest: int) -> CountingTest:
    patterns = tuple((*((v, v + 1) for v in range(k - 1)), (0, k - 1)) for k in range(3, longest + 1))
    weaker, stronger = "1-wl" if longest == 3 else f"cycles-{longest - 1}", "2-fwl" if longest < 8 else "3-fwl"
    counted = "triangles" if longest == 3 else f"cycles of up to {longest} nodes"
    names = f"cycles-{longest}", f"1-WL with counts of {counted}", f"GSN with {counted}"
    return CountingTest(*names, (weaker,), patterns, refined_by=(stronger,))


# Each place in each connected graph on 3 or 4 nodes. These counts and those of induced copies determine each other.
_GRAPHLETS = (
    *("01 12", "01 02", "01 02 12"),
    *("01 12 23", "01 02 23", "01 12 13", "01 02 03", "01 12 23 03"),
    *("01 12 13 23", "01 02 12 23", "01 02 12 03", "01 02 12 13 23", "01 02 03 12 13", "01 02 03 12 13 23"),
)

LOCAL = (
    *map(_cycles, range(3, 9)),
    CountingTest(
        "graphlets-4",
        "1-WL with graphlet counts",
        "GSN with motifs or 4-cliques",
        ("cycles-4",),
        tuple(tuple((int(edge[0]), int(edge[1])) for edge in edges.split()) for edges in _GRAPHLETS),
        refined_by=("3-fwl",),
    ),
    EdgeMarking("i2", "I2 (one marked edge)", "I²-GNN", ("swl",), refined_by=("3-fwl",)),
)
