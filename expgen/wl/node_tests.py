"""The tests that colour nodes, and see more than 1-WL: return probabilities, distances, or walks to every node."""

from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from expgen.graphs.graph import Graph, adjacency_matrix
from expgen.graphs.graphset import GraphSet
from expgen.graphs.statistics import distances
from expgen.support.arrays import Array, class_count, hashed, representatives, scramble
from expgen.wl import refinement, walks
from expgen.wl.base import WLTest
from expgen.wl.exact import one_blas_thread, trials_needed
from expgen.wl.steps import have_arcs, weight_matrix

_ARC_FACTOR = np.uint64(0x2545F4914F6CDD1D)


class NodeTest(WLTest):
    """A test in which each node sees every node's colour, together with its relation to that node.

    The features are integer arrays. An array [graph, v] has what a node starts with, and an array [graph, v, w] has
    relations. The features come from the skeleton. In a graph with arcs, messages also go along those, as in 1-WL.
    """

    @property
    def takes_directed(self) -> bool:
        return False

    def features(self, adjacency: Array, salt: int, has_arcs: bool) -> list[Array]:
        raise NotImplementedError

    def confirming_features(self, adjacency: Array) -> list[Array]:
        """Return further features for confirming a result, if `features` are fingerprints that may collide."""
        return []

    def bytes_needed(self, num_nodes: int) -> int:
        return (300 + 16 * num_nodes.bit_length()) * num_nodes**2

    def separating_round(self, one: Graph, other: Graph, confirm: bool = True) -> int | None:
        self.require_memory(one.num_nodes)
        graphs = [one, other]
        adjacency, initial = _stacked(graphs)
        with one_blas_thread(one.num_nodes):
            for salt in count():
                features = [initial, *self.features(adjacency, salt, have_arcs(graphs))]
                for number, colours in enumerate(_rounds(graphs, features, salt)):
                    if colours[0].sum() != colours[1].sum():
                        return number
                if not confirm or (
                    _is_stable(features + self.confirming_features(adjacency), colours)
                    and _is_stable_along_arcs(graphs, colours)
                ):
                    break
        return None

    def node_hashes(self, graph: Graph) -> Array:
        self.require_memory(graph.num_nodes)
        adjacency, initial = _stacked([graph])
        with one_blas_thread(graph.num_nodes):
            *_, (colours,) = _rounds([graph], [initial, *self.features(adjacency, 0, have_arcs([graph]))], 0)
        return scramble(colours + colours.sum())


def _is_stable_along_arcs(graphs: Sequence[Graph], colours: Array) -> bool:
    return not have_arcs(graphs) or refinement.is_stable(GraphSet.of(graphs), np.zeros(2, np.uint64), colours.ravel())


def _stacked(graphs: Sequence[Graph]) -> tuple[Array, Array]:
    return np.array([adjacency_matrix(graph) for graph in graphs]), np.array([graph.colours for graph in graphs])


def _combined(features: list[Array], dimensions: int, salt: int) -> Array:
    parts = [feature for feature in features if feature.ndim == dimensions]
    combined = hashed(parts[0], salt + dimensions << 32)
    for part in parts[1:]:
        combined += part.view(np.uint64)
        scramble(combined)
    return combined


def _rounds(graphs: Sequence[Graph], features: list[Array], salt: int) -> Iterator[Array]:
    """Yield the colours of each round, up to the first round that splits no colour of the first graph."""
    colours, classes = _combined(features, 2, salt), 0
    yield colours
    relations = _combined(features, 3, salt)
    relations |= np.uint64(1)
    if have_arcs(graphs):  # a sum over the arcs, which a hash of each two nodes' arcs would not be
        relations += _ARC_FACTOR * np.array([weight_matrix(graph, salt) for graph in graphs])
    while True:
        current = class_count(colours[0])
        if current <= classes:
            return
        classes = current
        colours = scramble(hashed(colours) + np.einsum("gvw,gw->gv", relations, colours))
        yield colours


def _is_stable(features: list[Array], colours: Array) -> bool:
    """Whether nodes of one colour have the same features and see the same multiset, and the histograms agree.

    A hash only puts each node's row in order. The rows are then compared entry by entry.
    """
    size = colours.shape[1]
    models = representatives(colours.ravel())
    if not np.array_equal(*np.sort(models.reshape(2, size))):
        return False
    if not all(np.array_equal(feature.ravel()[models], feature.ravel()) for feature in features if feature.ndim == 2):
        return False
    rows = [feature for feature in features if feature.ndim == 3]
    seen = np.repeat(models.reshape(2, 1, size), size, axis=1)
    order = np.argsort((_combined(rows[:2], 3, 0) + colours[:, None, :]).reshape(2 * size, size))
    order += size * np.arange(2 * size)[:, None]
    model_order = order[models]
    return all(np.array_equal(values.take(order), values.take(model_order)) for values in (seen, *rows))


class Distances(NodeTest):
    def features(self, adjacency: Array, salt: int, has_arcs: bool) -> list[Array]:
        # 0 stands for "unreachable", so a node's distance from itself needs another value.
        return [distances(adjacency).astype(np.int64) - np.eye(adjacency.shape[1], dtype=np.int64)]


class ReturnProbabilities(NodeTest):
    def features(self, adjacency: Array, salt: int, has_arcs: bool) -> list[Array]:
        point = walks.fixed_point(adjacency.shape[1], salt)
        # Where messages go along arcs, none goes along the skeleton.
        return [walks.fingerprints(adjacency, point, diagonal=True), adjacency.astype(np.int64) * (not has_arcs)]

    def confirming_features(self, adjacency: Array) -> list[Array]:
        points = walks.random_points(adjacency.shape[1], trials_needed(walks.miss_probability(adjacency)))
        return [walks.fingerprints(adjacency, point, diagonal=True) for point in points]


class WalkProbabilities(NodeTest):
    def features(self, adjacency: Array, salt: int, has_arcs: bool) -> list[Array]:
        return [walks.fingerprints(adjacency, walks.fixed_point(adjacency.shape[1], salt), diagonal=False)]

    def confirming_features(self, adjacency: Array) -> list[Array]:
        # An entry that one row has too often could be confused with any of the n in the other.
        size = adjacency.shape[1]
        points = walks.random_points(size, trials_needed(walks.miss_probability(adjacency), size))
        return [walks.fingerprints(adjacency, point, diagonal=False) for point in points]


RWSE = ReturnProbabilities("rwse", "1-WL with RWSE", "message passing with random-walk encodings", ("1-wl",))
SPD_WL = Distances("spd-wl", "SPD-WL (distances)", "Graphormer", ("1-wl",))
RRWP_WL = WalkProbabilities("rrwp-wl", "RRWP-WL (walk probabilities)", "GRIT", ("rwse", "spd-wl"))
