"""Where a picture's nodes go."""

import numpy as np

from expgen.arrays import Array
from expgen.graphs.graph import Graph, adjacency_matrix
from expgen.graphs.graphset import components
from expgen.graphs.statistics import distances


def node_positions(graph: Graph) -> Array:
    """Each component by Kamada and Kawai's method, with edges of about unit length, packed in rows."""
    import networkx

    parts, positions = components(graph), np.zeros((graph.num_nodes, 2))
    row_width = 1.3 * graph.num_nodes**0.5
    left = top = row_height = 0.0
    for index in np.argsort(-parts.num_nodes, kind="stable").tolist():
        part = parts[index]
        points = np.zeros((1, 2))
        if part.num_nodes > 1:
            start = dict(enumerate(_classical_scaling(part)))
            points = np.array(list(networkx.kamada_kawai_layout(part.to_networkx(), pos=start).values()))
            points /= np.linalg.norm(np.subtract(*points[part.edges.T]), axis=1).mean()
        points -= points.min(axis=0)
        width, height = points.max(axis=0)
        if left and left + width > row_width:
            left, top, row_height = 0.0, top - row_height - 0.8, 0.0
        positions[parts.node_data["origin"][parts.nodes_of(index)]] = points + np.array([left, top - height])
        left, row_height = left + width + 0.8, max(row_height, height)
    return positions


def _classical_scaling(graph: Graph) -> Array:
    """A starting layout that is rarely tangled. The jitter parts nodes that have the same distances."""
    squares = distances(adjacency_matrix(graph)[None])[0].astype(np.float64) ** 2
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
    values, vectors = np.linalg.eigh(-centred / 2)
    points: Array = vectors[:, [-1, -2]] * np.sqrt(np.abs(values[[-1, -2]]))
    return points + np.random.RandomState(0).normal(0, 0.1, points.shape)
