"""The tests that colour ordered pairs: c(u, v) is node v in the copy of the graph where u is marked.

These are the subgraph and local tests of Zhang et al. (2023, 2024). A round hashes each colour with one to three
terms, each a product of matrices of hashed colours. As for the levels, a hash can only merge colours, so
"separated" is always sound, and "equivalent" is confirmed with fresh random values.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from expgen.graphs.graph import Graph, adjacency_matrix
from expgen.graphs.graphset import GraphSet
from expgen.support.arrays import Array, class_count, hashed, representatives, scramble
from expgen.wl.base import WLTest
from expgen.wl.exact import exact_bits, one_blas_thread, random_values, trials_needed
from expgen.wl.steps import Steps, arc_sets, have_arcs, weight_matrix

_SPARSE_NODES = 300
MIX = np.uint64(0x2545F4914F6CDD1D)


class Edges:
    """The adjacency of some graphs of one size, for arrays of shape [graph, u, v]."""

    def __init__(self, graphs: Sequence[Graph]) -> None:
        self.matrices = np.array([adjacency_matrix(graph) for graph in graphs])
        self.identity = np.eye(graphs[0].num_nodes)
        self._sparse: list[Any] = []
        if graphs[0].num_nodes > _SPARSE_NODES:
            from scipy.sparse import csr_array

            self._sparse = list(map(csr_array, self.matrices))

    @cached_property
    def closed(self) -> Array:
        return np.asarray(self.matrices + self.identity)

    def relations(self, salt: int) -> Array:
        """Return a hash of what joins each two nodes."""
        return self.matrices.astype(np.uint64)

    def exact_relations(self) -> Array:
        return self.matrices

    def weigh(self, salt: int | None) -> None:
        """Choose the factors by which the sums tell the arcs apart: hashes with this salt, or else random values."""

    def sum_around_u(self, values: Array) -> Array:
        if self._sparse:
            return np.array([matrix @ part for matrix, part in zip(self._sparse, values, strict=True)])
        return np.asarray(self.matrices @ values)

    def sum_around_v(self, values: Array) -> Array:
        if self._sparse:
            return self.sum_around_u(values.swapaxes(1, 2)).swapaxes(1, 2)
        return np.asarray(values @ self.matrices)


class TypedEdges(Edges):
    """The adjacency of graphs with arcs. A sum takes each arc by itself, with a factor for its type and direction."""

    def __init__(self, graphs: Sequence[Graph]) -> None:
        super().__init__(graphs)
        self._graphs = graphs
        self._steps = Steps.of(GraphSet.of(graphs).union())

    def relations(self, salt: int) -> Array:
        return np.array([weight_matrix(graph, salt) for graph in self._graphs])

    def exact_relations(self) -> Array:
        return np.array(arc_sets(self._graphs))

    def weigh(self, salt: int | None) -> None:
        from scipy.sparse import csr_array

        steps, size = self._steps, len(self.identity)
        if salt is None:
            kinds = steps.kinds()
            weights = random_values(kinds.max(initial=0) + 1, exact_bits(size)).astype(np.uint64)[kinds]
        else:
            weights = steps.weights(salt)
        self._weights = csr_array((weights, (steps.nodes, steps.others)), shape=(len(self._graphs) * size,) * 2)

    def sum_around_u(self, values: Array) -> Array:
        return np.asarray(self._weights @ values.astype(np.uint64).reshape(-1, values.shape[2])).reshape(values.shape)

    def sum_around_v(self, values: Array) -> Array:
        return self.sum_around_u(values.swapaxes(1, 2)).swapaxes(1, 2)


def _edges_of(graphs: Sequence[Graph]) -> Edges:
    return TypedEdges(graphs) if have_arcs(graphs) else Edges(graphs)


Terms = Callable[[Array, Array, Edges], list[Array]]
"""A function from two independent hashes of the colours to the sums that stand for a round's multisets."""


@dataclass(frozen=True)
class PairTest(WLTest):
    terms: Terms
    sees_marked_node: bool = False  # whether c(u, v) starts with u's colour and adjacency

    def bytes_needed(self, num_nodes: int) -> int:
        return 280 * num_nodes**2

    def separating_round(self, one: Graph, other: Graph, confirm: bool = True) -> int | None:
        self.require_memory(one.num_nodes)
        graphs, edges = (one, other), _edges_of((one, other))
        with one_blas_thread(one.num_nodes):
            for salt in count():
                for number, colours in enumerate(self._rounds(graphs, edges, salt)):
                    pooled = colours.sum(axis=2)  # over v
                    pooled.sort()
                    if pooled[0].tobytes() != pooled[1].tobytes():
                        return number
                if not confirm or self._is_stable(graphs, edges, colours):
                    break
        return None

    def node_hashes(self, graph: Graph) -> Array:
        self.require_memory(graph.num_nodes)
        with one_blas_thread(graph.num_nodes):
            *_, (colours,) = self._rounds([graph], _edges_of([graph]), 0)
        pooled = scramble(colours.sum(axis=1))
        return scramble(pooled + pooled.sum())

    def _features(self, graphs: Sequence[Graph], edges: Edges) -> list[Array]:
        """What the initial colours are made of."""
        colours = np.array([graph.colours for graph in graphs])
        features = [colours[:, None, :], edges.identity[None]]
        return [*features, colours[:, :, None], edges.exact_relations()] if self.sees_marked_node else features

    def _initial_colours(self, graphs: Sequence[Graph], edges: Edges, salt: int) -> Array:
        nodes = hashed(np.array([graph.colours for graph in graphs]), salt)
        colours = nodes[:, None, :] + edges.identity.astype(np.uint64)
        if self.sees_marked_node:
            colours += MIX * nodes[:, :, None] + np.uint64(2) * edges.relations(salt)
        return scramble(colours)

    def _mix(self, colours: Array) -> None:
        scramble(colours)

    def _rounds(self, graphs: Sequence[Graph], edges: Edges, salt: int) -> Iterator[Array]:
        """Refine in place, until no colour of the first graph has split for two rounds."""
        colours = self._initial_colours(graphs, edges, salt)
        edges.weigh(salt)
        mask, classes = 2 ** exact_bits(graphs[0].num_nodes) - 1, 0
        for number in count():
            yield colours
            if number and number % 2 == 0:  # counting costs as much as a round
                previous = classes
                classes = class_count(colours[0].astype(np.uint32))
                if classes <= previous:
                    return
            signed = colours.view(np.int64)
            for term in self.terms((signed & mask).astype(np.float64), (signed >> 32 & mask).astype(np.float64), edges):
                colours *= MIX
                colours += term.astype(np.int64).view(np.uint64)
            self._mix(colours)

    def _is_stable(self, graphs: Sequence[Graph], edges: Edges, colours: Array) -> bool:
        """Whether the colouring refines the initial one, pools alike in both graphs, and is stable.

        That proves equivalence, whatever collisions came before. Two pairs that should split differ in a term by
        a non-zero polynomial of degree at most 2, which a random point misses with probability at most 2 / 2**bits.
        """
        models = representatives(colours.ravel()).reshape(colours.shape)

        def follows_colour(values: Array) -> bool:
            whole = np.broadcast_to(values, colours.shape)
            return bool((whole.ravel().take(models) == whole).all())

        rows = [sorted(map(bytes, np.sort(part, axis=1))) for part in models]
        if rows[0] != rows[1] or not all(map(follows_colour, self._features(graphs, edges))):
            return False
        bits = exact_bits(graphs[0].num_nodes)
        for _ in range(trials_needed(2 / 2**bits)):
            edges.weigh(None)
            first, second = random_values(2 * colours.size, bits).astype(np.float64).reshape(2, -1)
            if not all(map(follows_colour, self.terms(first.take(models), second.take(models), edges))):
                return False
        return True


def _swl(first: Array, second: Array, edges: Edges) -> list[Array]:
    return [edges.sum_around_v(first)]


def _pswl(first: Array, second: Array, edges: Edges) -> list[Array]:
    return [edges.sum_around_v(first), second.diagonal(axis1=1, axis2=2)[:, None, :]]


def _gswl(first: Array, second: Array, edges: Edges) -> list[Array]:
    return [edges.sum_around_v(first), second.sum(axis=1, keepdims=True)]


def _sswl(first: Array, second: Array, edges: Edges) -> list[Array]:
    return [edges.sum_around_v(first), edges.sum_around_u(second)]


# The two folklore tests step along the skeleton. That says as much as each arc does, since c(w, v) holds those arcs.
def _lfwl(first: Array, second: Array, edges: Edges) -> list[Array]:
    return [first @ (second * edges.closed)]


def _slfwl(first: Array, second: Array, edges: Edges) -> list[Array]:
    # The union of N[u] and N[v] is N[v], and the part of N[u] outside it.
    near = second * edges.closed
    return [first @ near + (first * edges.closed) @ (second - near)]


SWL = PairTest("swl", "SWL (one marked node)", "ID-GNN, DS-GNN", ("1-wl",), _swl)
PSWL = PairTest("pswl", "PSWL", "GNN-AK", ("rrwp-wl", "swl"), _pswl, refines_without_parallel_edges=("rrwp-wl",))
GSWL = PairTest("gswl", "GSWL", "DSS-GNN (ESAN), SUN", ("pswl",), _gswl)
SSWL = PairTest("sswl", "SSWL", "local 2-GNN, GNN-SSWL", ("gswl",), _sswl, True)
LFWL = PairTest("lfwl", "LFWL", "localised folklore networks", ("pswl",), _lfwl, True)
SLFWL = PairTest("slfwl", "SLFWL", "local 2-FGNN", ("sswl", "lfwl"), _slfwl, True)
