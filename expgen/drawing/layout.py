"""Where a picture's nodes go. Edges have about unit length, and a planar graph gets no crossings."""

from collections.abc import Sequence

import numpy as np

from expgen.drawing.planar import alike_plane_positions, crossings, hop_counts, plane_positions, turned_towards
from expgen.graphs.graph import Graph, distinct_edges, subgraph, unchecked_graph
from expgen.graphs.graphset import components
from expgen.graphs.planarity import is_planar
from expgen.support.arrays import Array

_GAP = 0.8
_NODE_GAP = 0.6
_PADDING_HEIGHT = 0.45  # of the core's


def node_positions(graph: Graph) -> Array:
    """Lay out each component by itself, and pack the components in rows."""
    parts = components(graph)
    positions = np.zeros((graph.num_nodes, 2))
    row_width = 1.3 * graph.num_nodes**0.5
    left = top = row_height = 0.0
    for index in np.argsort(-parts.num_nodes, kind="stable").tolist():
        points = _component_positions(parts[index])
        points -= points.min(axis=0)
        width, height = points.max(axis=0)
        if left and left + width > row_width:
            left, top, row_height = 0.0, top - row_height - _GAP, 0.0
        positions[parts.node_data["origin"][parts.nodes_of(index)]] = points + np.array([left, top - height])
        left, row_height = left + width + _GAP, max(row_height, height)
    return positions


def pair_positions(sides: Sequence[Graph], core: Array) -> list[Array]:
    """Lay out two graphs whose nodes correspond, and which are equal outside the core.

    The core is drawn on top, and larger.
    """
    if not core.any():
        return [node_positions(sides[0])] * 2
    one, other = (subgraph(side, core) for side in sides)
    both = unchecked_graph(distinct_edges(np.concatenate([one.edges, other.edges])), one.colours)
    layouts = [node_positions(both)] * 2
    planar = is_planar(one.edges.tolist()) and is_planar(other.edges.tolist())
    if planar and (crossings(one, layouts[0]) or crossings(other, layouts[0])):
        layouts = _separate_positions(one, other)
    result = [np.zeros((len(core), 2)) for _ in sides]
    for positions, layout in zip(result, layouts, strict=True):
        positions[core] = layout
    if not core.all():
        low = np.min(layouts, axis=(0, 1))
        high = np.max(layouts, axis=(0, 1))
        padding = node_positions(subgraph(sides[0], ~core))
        padding -= (padding.min(axis=0) + padding.max(axis=0)) / 2
        padding *= min(0.7, _PADDING_HEIGHT * (high - low).max() / max(np.ptp(padding[:, 1]), 1), 1)
        for positions in result:
            positions[~core] = padding + np.array([(low[0] + high[0]) / 2, low[1] - _GAP - padding[:, 1].max()])
    return result


def _separate_positions(one: Graph, other: Graph) -> list[Array]:
    """Lay out two planar graphs that share no drawing without crossings."""
    if len(components(one)) == len(components(other)) == 1:
        return alike_plane_positions(one, other)
    first = node_positions(one)
    return [first, turned_towards(node_positions(other), first)]


def _component_positions(graph: Graph) -> Array:
    """Lay out a component by Kamada and Kawai's method, unless that method draws a planar graph with crossings."""
    import networkx

    if graph.num_nodes == 1:
        return np.zeros((1, 2))
    hops = hop_counts(graph)
    start = dict(enumerate(_classical_scaling(hops)))
    points = np.array(list(networkx.kamada_kawai_layout(graph.to_networkx(), pos=start).values()))
    if not is_planar(graph.edges.tolist()):
        points = _spread(points / _edge_length(graph, points))
    elif crossings(graph, points):
        points = plane_positions(graph, hops)
    points -= points.mean(axis=0)
    points = points @ np.linalg.svd(points, full_matrices=False)[2].T  # the long axis lies level
    return np.asarray(points / _edge_length(graph, points))


def _edge_length(graph: Graph, points: Array) -> float:
    return float(np.linalg.norm(np.subtract(*points[graph.edges.T]), axis=1).mean())


def _spread(points: Array) -> Array:
    """Push close nodes apart.

    Nodes with nearly the same distances, as in a CFI graph, would otherwise hide each other.
    """
    for _ in range(50):
        offsets = points[:, None] - points
        lengths = np.linalg.norm(offsets, axis=2, keepdims=True) + 1e-9
        points = points + (offsets * np.maximum(_NODE_GAP / lengths - 1, 0)).sum(axis=1) / 4
    return points


def _classical_scaling(hops: Array) -> Array:
    """A starting layout that is rarely tangled. The jitter parts nodes that have the same distances."""
    squares = hops**2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
    values, vectors = np.linalg.eigh(-centred / 2)
    points: Array = vectors[:, [-1, -2]] * np.sqrt(np.abs(values[[-1, -2]]))
    return points + np.random.RandomState(0).normal(0, 0.1, points.shape)


def grouped_positions(pattern: Graph, colours: Array) -> Array:
    """Put the nodes of each colour on a small circle, at the place of that colour's vertex in the pattern's layout."""
    centres = node_positions(pattern)
    gaps = np.linalg.norm(centres[:, None] - centres, axis=2)
    ranks = np.array([np.count_nonzero(colours[:node] == colour) for node, colour in enumerate(colours)])
    angles = 2 * np.pi * ranks / np.bincount(colours)[colours] + 0.4
    return np.asarray(centres[colours] + 0.3 * gaps[gaps > 0].min() * np.stack([np.cos(angles), np.sin(angles)], 1))
