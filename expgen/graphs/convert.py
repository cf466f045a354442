"""Turn networkx and PyG graphs into ours. Neither library is imported: both are recognised by shape."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from expgen.arrays import Array, first_of_runs
from expgen.errors import ExpgenError
from expgen.graphs.graph import Graph, unchecked_graph

_COLOUR_ATTRIBUTES = ("colour", "color")


def as_graphs(sources: Sequence[Any], node_attr: str | None = None) -> list[Graph]:
    """Convert graphs together, so that equal node colours get equal numbers in all of them."""
    if all(isinstance(source, Graph) for source in sources):
        return list(sources)
    parts = [_parts(source, node_attr) for source in sources]
    if not all(_is_small_integer(colour) for _, palette, _ in parts for colour in palette):
        numbers: dict[Hashable, int] = {}
        parts = [
            (shape, [numbers.setdefault(colour, len(numbers)) for colour in palette], picks)
            for shape, palette, picks in parts
        ]
    return [unchecked_graph(shape.edges, np.array(palette, np.int64)[picks]) for shape, palette, picks in parts]


def _is_small_integer(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) < 2**63 and value == int(value)


def _parts(source: Any, node_attr: str | None) -> tuple[Graph, list[Any], Array]:
    """The uncoloured graph, its distinct colours, and which of them each node has."""
    if isinstance(source, Graph):
        palette, picks = np.unique(source.colours, return_inverse=True)
        return source, palette.tolist(), picks
    if hasattr(source, "is_multigraph"):
        return _networkx_parts(source, node_attr)
    if hasattr(source, "edge_index"):
        return _pyg_parts(source, node_attr)
    raise ExpgenError(f"expected an expgen, networkx or PyG graph, not {type(source).__name__}")


def _networkx_parts(source: Any, node_attr: str | None) -> tuple[Graph, list[Any], Array]:
    if source.is_directed():
        raise ExpgenError("directed graphs are not supported: call to_undirected() first")
    numbers = {node: number for number, node in enumerate(source)}
    shape = Graph(len(numbers), [(numbers[one], numbers[other]) for one, other in source.edges()])
    present = {name for _, attributes in source.nodes(data=True) for name in attributes}
    if node_attr is not None and numbers and node_attr not in present:
        raise ExpgenError(f"no node has the attribute {node_attr!r}")
    name = node_attr or next((name for name in _COLOUR_ATTRIBUTES if name in present), None)
    if name is None:
        return shape, [0], np.zeros(len(numbers), np.int64)
    palette: dict[Hashable, int] = {}
    picks = [palette.setdefault(_hashable(colour), len(palette)) for _, colour in source.nodes(data=name)]
    return shape, list(palette), np.array(picks, np.int64)


def _hashable(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    return tuple(map(_hashable, value)) if isinstance(value, list) else value


def _numpy(tensor: Any) -> Array:
    return np.asarray(tensor.detach().cpu() if hasattr(tensor, "detach") else tensor)


def _pyg_parts(source: Any, node_attr: str | None) -> tuple[Graph, list[Any], Array]:
    arcs = np.zeros((0, 2), np.int64) if source.edge_index is None else _numpy(source.edge_index).T
    features = getattr(source, node_attr or "x", None)
    if features is None and node_attr is not None:
        raise ExpgenError(f"the graph has no attribute {node_attr!r}")
    num_nodes = int(source.num_nodes or 0) if features is None else len(features)
    shape = graph_of_arcs(num_nodes, arcs)
    if features is None or not num_nodes:
        return shape, [0], np.zeros(num_nodes, np.int64)
    rows = _numpy(features).reshape(num_nodes, -1)
    if np.isnan(rows).any():
        raise ExpgenError("node features hold NaN, which cannot serve as a colour")
    distinct, picks = np.unique(rows, axis=0, return_inverse=True)
    return shape, [_row_colour(row) for row in distinct.tolist()], picks.ravel()


def _row_colour(row: list[float]) -> Any:
    """One column is its value and a one-hot row its index, so that both match the graph they encode."""
    if len(row) == 1:
        return row[0]
    return row.index(1) if row.count(1) == 1 and row.count(0) == len(row) - 1 else tuple(row)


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
