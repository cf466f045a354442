"""Turning networkx and PyG graphs into ours."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from expgen.arrays import Array, first_of_runs, offsets
from expgen.errors import ExpgenError
from expgen.graphs.colours import colour_numbers, without_rounding
from expgen.graphs.foreign import Colouring, read_networkx, read_pyg
from expgen.graphs.graph import Graph, distinct_edges, unchecked_graph


def as_graphs(sources: Sequence[Any], node_attr: str | None = None) -> list[Graph]:
    """Convert graphs together, so that colours which differ only by rounding error get one number."""
    if all(isinstance(source, Graph) for source in sources):
        return list(sources)
    shapes, colourings = zip(*(_read(source, node_attr) for source in sources), strict=True)
    colours = without_rounding(
        list(chain.from_iterable(colouring.palette for colouring in colourings)),
        max(colouring.tolerance for colouring in colourings),
    )
    bounds = offsets(np.array([len(colouring.palette) for colouring in colourings]))
    for source, start, stop in zip(sources, bounds, bounds[1:], strict=False):
        if not hasattr(source, "is_multigraph"):
            colours[start:stop] = map(_row_colour, colours[start:stop])
    numbers = colour_numbers(colours, alone=False)
    return [
        unchecked_graph(shape.edges, numbers[start + colouring.picks])
        for shape, colouring, start in zip(shapes, colourings, bounds, strict=False)
    ]


def _read(source: Any, node_attr: str | None) -> tuple[Graph, Colouring]:
    if isinstance(source, Graph):
        palette, picks = np.unique(source.colours, return_inverse=True)
        return source, Colouring(palette.tolist(), picks)
    if hasattr(source, "is_multigraph"):
        edges, colouring = read_networkx(source, node_attr)
        return Graph(len(colouring.picks), edges), colouring
    if hasattr(source, "edge_index") or hasattr(source, "edge_types"):
        arcs, colouring = read_pyg(source, node_attr)
        return graph_of_arcs(len(colouring.picks), arcs), colouring
    raise ExpgenError(f"expected an expgen, networkx or PyG graph, not {type(source).__name__}")


def _row_colour(row: Any) -> Any:
    """One column is its value and a one-hot row its index, so that both match the graph they encode."""
    if not isinstance(row, tuple):
        return row
    if len(row) == 1:
        return row[0]
    return row.index(1) if row.count(1) == 1 and row.count(0) == len(row) - 1 else row


def graph_of_arcs(num_nodes: int, arcs: Array, colours: Any = None) -> Graph:
    """Build a graph from a list that holds every edge in both directions."""
    arcs = arcs.astype(np.int64)
    forward = arcs[:, 0] <= arcs[:, 1]
    graph = Graph(num_nodes, arcs[forward], colours)
    mirror = Graph(num_nodes, arcs[~forward])
    if not np.array_equal(graph.edges, mirror.edges):
        codes = np.sort(np.concatenate([graph.edges, mirror.edges]) @ np.array([1 << 32, 1]))
        alone = first_of_runs(codes) & first_of_runs(codes[::-1])[::-1]
        low, high = divmod(int(codes[alone][0]), 1 << 32)
        raise ExpgenError(f"directed graphs are not supported: the edge {low}-{high} is listed one way only")
    return graph


def graph_of_rows(num_nodes: int, rows: Array, colours: Any = None) -> Graph:
    """Build a graph from a list that holds every edge once, or every edge in both directions."""
    if len(distinct_edges(rows)) == len(rows):
        return Graph(num_nodes, rows, colours)
    return graph_of_arcs(num_nodes, rows, colours)
