"""Turning networkx and PyG graphs into ours."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from expgen.graphs.colours import colour_numbers, without_rounding
from expgen.graphs.foreign import Colouring, is_networkx, read_networkx, read_pyg
from expgen.graphs.graph import Graph, distinct_edges, unchecked_graph
from expgen.support.arrays import Array, first_of_runs, offsets
from expgen.support.errors import ExpgenError


def as_graphs(sources: Sequence[Any], node_attr: str | None = None) -> list[Graph]:
    """Convert graphs together, so that colours which differ only by rounding error get one number."""
    if all(isinstance(source, Graph) for source in sources):
        return list(sources)
    libraries = set(map(_library, sources))
    shapes, colourings = zip(*(_read(source, node_attr, "PyG" in libraries) for source in sources), strict=True)
    if all(len(colouring.palette) <= 1 for colouring in colourings) and any(
        not colouring.given or (len(libraries) > 1 and _is_placeholder(colouring, _library(source)))
        for source, colouring in zip(sources, colourings, strict=True)
    ):
        return [Graph(shape.num_nodes, shape.edges) for shape in shapes]
    colours = without_rounding(
        list(chain.from_iterable(colouring.palette for colouring in colourings)),
        max(colouring.tolerance for colouring in colourings),
    )
    bounds = offsets(np.array([len(colouring.palette) for colouring in colourings]))
    numbers = colour_numbers(list(map(_row_colour, colours)) if "PyG" in libraries else colours, alone=False)
    return [
        unchecked_graph(shape.edges, numbers[start + colouring.picks])
        for shape, colouring, start in zip(shapes, colourings, bounds, strict=False)
    ]


def _library(source: Any) -> str:
    if isinstance(source, Graph):
        return "expgen"
    if is_networkx(source):
        return "networkx"
    if hasattr(source, "edge_index") or hasattr(source, "edge_types"):
        return "PyG"
    advice = ": convert it with torch_geometric.utils.from_dgl" if hasattr(source, "ndata") else ""
    raise ExpgenError(f"expected an expgen, networkx or PyG graph, not {type(source).__name__}{advice}")


def _is_placeholder(constant: Colouring, library: str) -> bool:
    """Return whether this is the colouring of a graph without colours, which is ones in PyG and 0 in expgen."""
    rows: list[Any] = constant.palette
    return all(set(row) == {1} for row in rows) if library == "PyG" else rows == [0]


def _read(source: Any, node_attr: str | None, beside_pyg: bool) -> tuple[Graph, Colouring]:
    if isinstance(source, Graph):
        palette, picks = np.unique(source.colours, return_inverse=True)
        return source, Colouring(palette.tolist(), picks)
    if _library(source) == "networkx":
        edges, colouring = read_networkx(source, node_attr, beside_pyg)
        return Graph(len(colouring.picks), edges), colouring
    arcs, colouring = read_pyg(source, node_attr)
    return graph_of_arcs(len(colouring.picks), arcs), colouring


def _row_colour(row: Any) -> Any:
    """Turn a row of features into a colour. A single column gives its value, and a one-hot row gives its index."""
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
