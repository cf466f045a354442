"""Drawing a connected planar graph with straight edges and no crossings."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np

from expgen.graphs.graph import Graph, adjacency_matrix
from expgen.graphs.statistics import distances
from expgen.support.arrays import Array

_EMBEDDINGS = 10
_ROUGH_STEPS = 60
_FINE_STEPS = 240
_SMALL = 100  # nodes
_ALIKE = 0.1  # the weight of the distance between partners, beside the stress
_PULL = 0.2  # towards the partner in the other graph
_CLEARANCE = 0.45  # between a node and an edge, where an edge has length 1


def crossings(graph: Graph, points: Array) -> int:
    starts, ends = points[graph.edges.T]

    def side(of: Array) -> Array:
        """Return, at [e, f], the side of edge e on which the given end of edge f lies."""
        along, towards = (ends - starts)[:, None], of[None] - starts[:, None]
        return np.asarray(np.sign(along[..., 0] * towards[..., 1] - along[..., 1] * towards[..., 0]))

    straddles = side(starts) * side(ends) < 0
    apart = (graph.edges[:, None, :, None] != graph.edges[None, :, None, :]).all(axis=(2, 3))
    return int(np.count_nonzero(straddles & straddles.T & apart)) // 2


def _rough_drawings(graph: Graph, hops: Array) -> list[Array]:
    """Draw the graph roughly from several embeddings, since an unlucky embedding nests its parts inside each other."""
    import networkx

    drawings, rng = [], np.random.RandomState(0)
    for _ in range(_EMBEDDINGS if graph.num_nodes <= _SMALL else 1):
        embedding = networkx.check_planarity(networkx.Graph(rng.permutation(graph.edges).tolist()))[1]
        points = _tutte(graph, embedding)
        # Deep inside a large graph, Tutte's points can come closer than rounding allows.
        if crossings(graph, points) or _clearances(graph, points)[0].min() < 1e-7:
            grid = networkx.combinatorial_embedding_to_pos(embedding)
            points = np.array([grid[node] for node in range(graph.num_nodes)], float)
        points *= 1.3 * hops.max() / np.ptp(points, axis=0).max()
        for _ in range(_ROUGH_STEPS):
            points = _relaxed(graph, hops, points)
        drawings.append(points)
    return drawings


def plane_positions(graph: Graph, hops: Array) -> Array:
    points = min(_rough_drawings(graph, hops), key=partial(_stress, hops))
    for _ in range(_fine_steps(graph)):
        points = _relaxed(graph, hops, points)
    return points


def alike_plane_positions(one: Graph, other: Graph) -> list[Array]:
    """Draw two graphs whose nodes correspond, with corresponding nodes as near to each other as planarity allows."""
    our_hops, their_hops = hop_counts(one), hop_counts(other)

    def cost(pair: tuple[Array, Array]) -> float:
        apart = float(np.linalg.norm(pair[0] - pair[1], axis=1).mean())
        return _stress(our_hops, pair[0]) + _stress(their_hops, pair[1]) + _ALIKE * apart

    starts = product(_rough_drawings(one, our_hops), _rough_drawings(other, their_hops))
    ours, theirs = min(((first, turned_towards(second, first)) for first, second in starts), key=cost)
    for _ in range(_fine_steps(one)):
        ours = _relaxed(one, our_hops, ours, theirs)
        theirs = _relaxed(other, their_hops, theirs, ours)
    return [ours, theirs]


def hop_counts(graph: Graph) -> Array:
    return np.asarray(distances(adjacency_matrix(graph)[None])[0], np.float64)


def turned_towards(points: Array, target: Array) -> Array:
    centred = points - points.mean(axis=0)
    left, _, right = np.linalg.svd(centred.T @ (target - target.mean(axis=0)))
    return np.asarray(centred @ left @ right + target.mean(axis=0))


def _fine_steps(graph: Graph) -> int:
    return _FINE_STEPS if graph.num_nodes <= _SMALL else _FINE_STEPS // 6


def _stress(hops: Array, points: Array) -> float:
    """The mean squared relative error of the drawn distances."""
    lengths = np.linalg.norm(points[:, None] - points, axis=2)
    return float(np.mean((lengths[hops > 0] / hops[hops > 0] - 1) ** 2))


def _tutte(graph: Graph, embedding: Any) -> Array:
    """Put each node at the mean of its neighbours, by Tutte's method.

    The method needs a 3-connected graph, so each face first gets a ring of further nodes.
    """
    seen: set[tuple[int, int]] = set()
    faces = [embedding.traverse_face(*arc, seen) for arc in embedding.edges if arc not in seen]
    edges = graph.edges.tolist()
    size = graph.num_nodes
    outer = range(0)
    for face in sorted(faces, key=len, reverse=True):
        ring = range(size, size + len(face))
        for place, node in enumerate(ring):
            edges += [(node, face[place]), (node, face[place - 1]), (node, ring[place - 1]), (node, ring.stop)]
        outer, size = outer or ring, ring.stop + 1
    weights = np.zeros((size, size))
    weights[tuple(np.array(edges).T)] = 1
    weights += weights.T
    system = np.diag(weights.sum(axis=1)) - weights
    fixed = np.zeros((size, 2))
    system[outer] = np.eye(size)[outer]
    angles = np.linspace(0, 2 * np.pi, len(outer), endpoint=False)
    fixed[outer] = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return np.linalg.solve(system, fixed)[: graph.num_nodes]


def _clearances(graph: Graph, points: Array) -> tuple[Array, Array, Array]:
    """Return three arrays that are indexed by [node, edge].

    They hold the node's distance from the edge, the direction away from the edge, and how far along the edge the
    nearest point lies.
    """
    starts, ends = points[graph.edges.T]
    along, towards = ends - starts, points[:, None] - starts
    share = np.clip((towards * along).sum(axis=2) / (along**2).sum(axis=1), 0, 1)
    away = towards - share[..., None] * along
    distance = np.linalg.norm(away, axis=2)
    distance[graph.edges.T, np.arange(graph.num_edges)] = np.inf
    return distance, away / np.maximum(distance, 1e-300)[..., None], share


def _relaxed(graph: Graph, hops: Array, points: Array, partners: Array | None = None) -> Array:
    """Move the nodes one step towards their graph distances, and away from edges.

    No node passes through an edge, by Bertault's rule.
    """
    offsets = points[:, None] - points
    lengths = np.linalg.norm(offsets, axis=2) + 1e-12
    weights = np.where(hops > 0, np.maximum(hops, 1) ** -2.5, 0)
    moves = (offsets * (weights * (hops / lengths - 1))[..., None]).sum(axis=1) / weights.sum(axis=1, keepdims=True)
    if partners is not None:  # the pull fades with distance, or a node that cannot get there would distort the rest
        moves += _PULL * (partners - points) / (0.2 + ((partners - points) ** 2).sum(axis=1, keepdims=True))
    distance, away, share = _clearances(graph, points)
    pushes = away * (3 * np.maximum(_CLEARANCE - distance, 0) ** 2 / np.maximum(distance, 0.05))[..., None]
    moves += pushes.sum(axis=1)
    for ends, part in zip(graph.edges.T, (1 - share, share), strict=True):
        np.subtract.at(moves, ends, (pushes * part[..., None]).sum(axis=0))
    moves *= 0.1 / np.maximum(np.linalg.norm(moves, axis=1, keepdims=True), 0.4)
    # A node and an edge may each close a third of the gap between them.
    allowed = (distance / 3 / np.maximum(-(moves[:, None] * away).sum(axis=2), 1e-12)).min(axis=1, initial=1)
    for ends in graph.edges.T:
        np.minimum.at(allowed, ends, (distance / 3 / np.maximum((moves[ends] * away).sum(axis=2), 1e-12)).min(axis=0))
    return np.asarray(points + moves * allowed[:, None])
