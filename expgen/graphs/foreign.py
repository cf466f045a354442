"""Reading one networkx, PyG or expgen graph into a record that says all that the graph holds.

Neither library is imported here, since whoever has such a graph has imported its library.
"""

import sys
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from expgen.graphs.graph import Graph, all_arcs
from expgen.graphs.legend import EDGE_ATTRIBUTE, NODE_ATTRIBUTE
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError

NETWORKX, PYG, EXPGEN = "networkx", "PyG", "expgen"

_HOLDERS_OF_EDGES = ("edge_index", "adj_t", "adj")
_OF_NODES = ("x", "node_type", "colour", "color")
_OF_EDGES = ("edge_attr", "edge_type", "edge_weight")
_OF_NEITHER = ("y", "edge_label", "edge_label_index", "certified_mask", "num_nodes", "id", "name")


class Source(NamedTuple):
    """An attribute of nodes or edges has a value for each: in an array, or in a list with None where it is missing."""

    library: str
    num_nodes: int
    ends: Array  # rows (source, target)
    is_undirected: bool  # whether a row stands for an edge, and not for one arc
    nodes: dict[str, Any]
    edges: dict[str, Any]
    others: dict[str, Any]


def is_networkx(source: Any) -> bool:
    return "networkx" in sys.modules and isinstance(source, sys.modules["networkx"].Graph)


def source_of(graph: Any, node_attrs: Collection[str] = (), edge_attrs: Collection[str] = ()) -> Source:
    """Read a graph. The named attributes of a PyG graph belong to its nodes or its edges, whatever their length."""
    if isinstance(graph, Graph):
        arcs = all_arcs(graph)
        types = {EDGE_ATTRIBUTE: arcs[:, 2]}
        return Source(EXPGEN, graph.num_nodes, arcs[:, :2], False, {NODE_ATTRIBUTE: graph.colours}, types, {})
    if is_networkx(graph):
        return _of_networkx(graph)
    if hasattr(type(graph), "edge_types"):
        raise ExpgenError("heterogeneous graphs are not supported: call to_homogeneous() first")
    if not hasattr(type(graph), "edge_index") and not hasattr(graph, "edge_index"):
        advice = ": convert it with torch_geometric.utils.from_dgl" if hasattr(graph, "ndata") else ""
        raise ExpgenError(f"expected an expgen, networkx or PyG graph, not {type(graph).__name__}{advice}")
    held = graph.to_dict() if hasattr(type(graph), "to_dict") else vars(graph)
    return of_pyg_attributes(held, node_attrs, edge_attrs)


def _of_networkx(graph: Any) -> Source:
    def columns(rows: list[dict[Any, Any]]) -> dict[str, list[Any]]:
        return {str(name): [row.get(name) for row in rows] for name in set().union(*rows)}

    numbers = {node: number for number, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    ends = np.array([(numbers[one], numbers[other]) for one, other, _ in edges], np.int64).reshape(-1, 2)
    on_nodes, on_edges = columns(list(graph.nodes.values())), columns([attributes for *_, attributes in edges])
    others = {str(name): value for name, value in graph.graph.items()}
    return Source(NETWORKX, len(numbers), ends, not graph.is_directed(), on_nodes, on_edges, others)


def of_pyg_attributes(held: dict[str, Any], node_attrs: Collection[str], edge_attrs: Collection[str]) -> Source:
    others = {name: value for name, value in held.items() if value is not None}
    nodes = {name: as_array(others.pop(name)) for name in (*_OF_NODES, *node_attrs) if name in others}
    edges = {name: as_array(others.pop(name)) for name in (*_OF_EDGES, *edge_attrs) if name in others}
    holder = next((name for name in _HOLDERS_OF_EDGES if name in others), "")
    ends, matrix_size, entries = _ends(holder, others)
    if entries is not None:
        edges[holder] = entries

    sizes = [len(values) for values in nodes.values() if values.ndim]
    num_nodes = sizes[0] if sizes else matrix_size or _stated_size(others, ends)
    if holder == "adj" and "mask" in others:  # ToDense pads
        real = as_array(others.pop("mask")).astype(bool)
        if real.shape != (num_nodes,) or not real[: real.sum()].all():
            raise ExpgenError("beside adj, mask must mark the real nodes, with the padding last")
        num_nodes = int(real.sum())
        nodes = {name: values[:num_nodes] for name, values in nodes.items()}

    for name in [name for name in others if name not in _OF_NEITHER]:
        value = others[name]
        rows = len(value) if getattr(value, "ndim", isinstance(value, list | tuple)) else None
        # Where a graph has as many arcs as nodes, only the name shows what the rows belong to.
        if rows == len(ends) and (rows != num_nodes or "edge" in name or name == "weight"):
            edges[name] = others.pop(name)
    return Source(PYG, num_nodes, ends, False, nodes, edges, others)


def _stated_size(held: dict[str, Any], ends: Array) -> int:
    if "num_nodes" in held:
        return int(held["num_nodes"])
    lengths = (len(value) for name, value in held.items() if (name == "pos" or "node" in name) and np.ndim(value))
    return next(lengths, int(ends.max(initial=-1)) + 1)


def _ends(name: str, held: dict[str, Any]) -> tuple[Array, int, Array | None]:
    """Take the arcs out of a graph's attributes. For a matrix, also return its size and its entries."""
    if not name:
        for key in held.keys() - _OF_NEITHER:
            if any(word in key for word in ("adj", "edge", "face")):
                raise ExpgenError(f"cannot read edges from {key!r}: put them in edge_index, adj_t or adj")
        return np.zeros((0, 2), np.int64), 0, None
    edges = held.pop(name)
    if name == "edge_index":
        array = as_array(edges)
        if array.size and (array.ndim != 2 or len(array) != 2):
            raise ExpgenError(f"edge_index has the shape {array.shape}, which is not that of one graph's edges")
        return array.reshape(2, -1).T, 0, None

    if hasattr(edges, "coo"):  # torch_sparse
        *rows, entries = edges.coo()
        ends = np.stack(list(map(as_array, rows)), axis=1)
    elif "sparse" in str(getattr(edges, "layout", "")):
        edges = edges.to_sparse_coo().coalesce()
        ends, entries = as_array(edges.indices()).T, edges.values()
    else:
        edges = as_array(edges)
        if edges.ndim < 2 or edges.shape[0] != edges.shape[1]:
            raise ExpgenError(f"{name} has the shape {edges.shape}, which is not that of one graph's edges")
        ends = np.argwhere((edges != 0).any(axis=tuple(range(2, edges.ndim))))
        entries = edges[tuple(ends.T)]
    size = len(edges) if isinstance(edges, np.ndarray) else edges.size(0)
    return ends[:, ::-1] if name == "adj_t" else ends, size, None if entries is None else as_array(entries)


def as_array(values: Any) -> Array:
    """Convert a tensor, or anything else that NumPy takes. bfloat16 becomes float32 with a mark of its precision."""
    if not hasattr(values, "detach"):
        return np.asarray(values)
    try:
        # `force` costs three times as much as the conversion itself.
        return np.asarray(values.numpy(force=values.requires_grad or not values.is_cpu))
    except TypeError:  # NumPy has no sparse arrays and no bfloat16
        dense = values.detach().cpu().to_dense()
    if str(dense.dtype) != "torch.bfloat16":
        return np.asarray(dense)
    return np.asarray(dense.float()).view(np.dtype(np.float32, metadata={"tolerance": 2**-6}))
