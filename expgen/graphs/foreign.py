"""Reading the edges and colours of networkx and PyG graphs.

Neither library is imported here, since whoever has such a graph has imported its library.
"""

import math
import sys
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError

COLOUR_ATTRIBUTES = ("colour", "color")
_EDGE_ATTRIBUTES = ("edge_index", "adj_t", "adj")


class Colouring(NamedTuple):
    palette: list[Hashable]  # the distinct colours
    picks: Array  # which of them each node has
    tolerance: float = 0.0  # rounding error that the values themselves do not show
    given: bool = True  # False if the graph has no colours, and these stand in


def is_networkx(source: Any) -> bool:
    return "networkx" in sys.modules and isinstance(source, sys.modules["networkx"].Graph)


def _uncoloured(num_nodes: int) -> Colouring:
    return Colouring([0], np.zeros(num_nodes, np.int64), given=False)


def read_networkx(
    source: Any, node_attr: str | None, beside_pyg: bool = False
) -> tuple[list[tuple[int, int]], Colouring]:
    """Return each edge once, and the colours.

    When the graph is compared with a PyG graph, the attribute `x` also gives colours, since PyG's converter keeps that
    name.
    """
    if source.is_directed():
        raise ExpgenError("directed graphs are not supported: call to_undirected() first")
    numbers = {node: number for number, node in enumerate(source)}
    edges = [(numbers[one], numbers[other]) for one, other in source.edges()]
    present = {name for _, attributes in source.nodes(data=True) for name in attributes}
    if node_attr is not None and numbers and node_attr not in present:
        raise ExpgenError(f"no node has the attribute {node_attr!r}")
    usual = ("x", *COLOUR_ATTRIBUTES) if beside_pyg else COLOUR_ATTRIBUTES
    name = node_attr or next((name for name in usual if name in present), None)
    if name is None:
        return edges, _uncoloured(len(numbers))
    palette: dict[Hashable, int] = {}
    picks = [palette.setdefault(_hashable(colour), len(palette)) for _, colour in source.nodes(data=name)]
    return edges, Colouring(list(palette), np.array(picks, np.int64))


def _hashable(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return tuple(map(_hashable, value))
    if isinstance(value, dict):
        return frozenset(map(_hashable, value.items()))
    return frozenset(value) if isinstance(value, set) else value


def read_pyg(source: Any, node_attr: str | None) -> tuple[Array, Colouring]:
    """Return each edge in both directions, and the colours, which are the rows of the features as tuples."""
    if hasattr(source, "edge_types"):
        raise ExpgenError("heterogeneous graphs are not supported: call to_homogeneous() first")
    held = (getattr(source, name, None) for name in ([node_attr] if node_attr else ["x", *COLOUR_ATTRIBUTES]))
    features = next((values for values in held if values is not None), None)
    if features is None and node_attr is not None:
        raise ExpgenError(f"the graph has no attribute {node_attr!r}")
    arcs, matrix_size = _arcs(source)
    num_nodes = len(features) if features is not None else matrix_size or int(source.num_nodes or 0)
    real = np.ones(num_nodes, bool)
    if getattr(source, "adj", None) is not None and getattr(source, "mask", None) is not None:  # ToDense pads
        real = as_array(source.mask).astype(bool)
        if real.shape != (num_nodes,) or not real[: real.sum()].all():
            raise ExpgenError("beside adj, mask must mark the real nodes, with the padding last")
    if features is None or not real.any():
        return arcs, _uncoloured(int(real.sum()))
    distinct, picks = np.unique(as_array(features).reshape(num_nodes, -1)[real], axis=0, return_inverse=True)
    tolerance = {"float16": 2**-9, "bfloat16": 2**-6}.get(_type_name(features), 0.0)
    return arcs, Colouring(list(map(tuple, distinct.tolist())), picks.ravel(), tolerance)


def _arcs(source: Any) -> tuple[Array, int]:
    """Return the arcs, and also the number of nodes if the graph holds its edges as a matrix."""
    name = next((name for name in _EDGE_ATTRIBUTES if getattr(source, name, None) is not None), None)
    if name is None:
        for key in source.keys() if hasattr(source, "keys") else ():
            if any(word in key for word in ("adj", "edge", "face")):
                raise ExpgenError(f"cannot read edges from {key!r}: put them in edge_index, adj_t or adj")
        return np.zeros((0, 2), np.int64), 0
    held = getattr(source, name)
    if hasattr(held, "coo"):  # torch_sparse
        return np.stack([as_array(ends) for ends in held.coo()[:2]], axis=1), held.size(0)
    if "sparse" in str(getattr(held, "layout", "")):
        return as_array(held.to_sparse_coo().coalesce().indices()).T, held.size(0)
    array = as_array(held)
    if name == "edge_index" and array.ndim == 2 and len(array) == 2:
        return array.T, 0
    if name != "edge_index" and array.ndim >= 2 and array.shape[0] == array.shape[1]:
        return np.argwhere((array != 0).any(axis=tuple(range(2, array.ndim)))), len(array)
    if not array.size:
        return np.zeros((0, 2), np.int64), 0
    raise ExpgenError(f"{name} has the shape {array.shape}, which is not that of one graph's edges")


def feature_rows(features: Any) -> Array:
    values = as_array(features)
    return values.reshape(len(values), math.prod(values.shape[1:]))


def _type_name(values: Any) -> str:
    return str(getattr(values, "dtype", "")).removeprefix("torch.")


def as_array(values: Any) -> Array:
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.to_dense() if "sparse" in str(values.layout) else values
        values = values.float() if _type_name(values) == "bfloat16" else values
    return np.asarray(values)


def varying_edge_attributes(sources: Sequence[Any]) -> list[str]:
    """Return the names of the attributes in which the edges of these networkx or PyG graphs differ from each other."""
    by_graph = [_edge_values(source) for source in sources]
    names = sorted({name for values in by_graph for name in values})
    # One value on every edge says nothing, just as one colour on every node does.
    return [name for name in names if len({value for values in by_graph for value in values.get(name, ())}) > 1]


def _edge_values(source: Any) -> dict[str, set[Hashable]]:
    """Return the distinct values of each edge attribute. An edge without the attribute has None."""
    if is_networkx(source):
        names = {name for *_, attributes in source.edges(data=True) for name in attributes}
        return {str(name): {_hashable(value) for *_, value in source.edges(data=name)} for name in names}
    if not hasattr(source, "is_edge_attr"):
        return {}
    held = {name: value for name, value in source.to_dict().items() if name != "edge_index" and value is not None}
    arcs = len(_arcs(source)[0])
    found = {}
    for name, value in held.items():
        if name in _EDGE_ATTRIBUTES:
            found[name] = _matrix_entries(value)
        elif _has_a_row_for_each_edge(source, name, arcs):
            found[name] = set(_hashable(value))
    return found


def _has_a_row_for_each_edge(source: Any, name: str, arcs: int) -> bool:
    value = source[name]
    if isinstance(value, str) or not getattr(value, "ndim", isinstance(value, list | tuple)) or len(value) != arcs:
        return False
    # Where a graph has as many arcs as nodes, only the name shows what the rows belong to.
    return arcs != source.num_nodes or "edge" in name or name == "weight"


def _matrix_entries(matrix: Any) -> set[Hashable]:
    if hasattr(matrix, "coo"):  # torch_sparse
        weights = matrix.coo()[2]
        return {1} if weights is None else set(_hashable(weights))
    if "sparse" in str(getattr(matrix, "layout", "")):
        return set(_hashable(matrix.to_sparse_coo().coalesce().values()))
    array = as_array(matrix)
    return set(_hashable(array[(array != 0).any(axis=tuple(range(2, array.ndim)))]))
