"""Reading graphs that are in memory already: a list or a dataset of PyG or networkx graphs, or a dict of splits."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from expgen.data.memory_labels import LABEL_NAMES, LINK_NAMES, Labels, UnusableLabelsError, labels_of, pair_numbers
from expgen.dataset import LABEL_ARRAYS, Dataset
from expgen.graphs.convert import as_graphs
from expgen.graphs.foreign import COLOUR_ATTRIBUTES, feature_rows, is_networkx, varying_edge_attributes
from expgen.graphs.graphset import GraphSet
from expgen.graphs.splits import ALL, Parts, consecutive_rows
from expgen.store.shard import content_digest
from expgen.support.errors import ExpgenError
from expgen.support.randomness import mapped_in_random_order
from expgen.target import ANNOTATIONS, Target

FEATURES = "node features"
_STRUCTURE = ("x", "y", "edge_index", "adj", "adj_t", "mask", "num_nodes", "id")


def read_in_memory(source: Any) -> Dataset:
    parts = {str(name): _items(part) for name, part in source.items()} if isinstance(source, Mapping) else {}
    items = [item for part in parts.values() for item in part] if parts else _items(source)
    splits = consecutive_rows(parts) if parts else _own_splits(source, len(items))
    graphs = GraphSet.of(as_graphs(items))
    name = str(
        getattr(source, "name", "graphs" if isinstance(source, list | tuple | Mapping) else type(source).__name__)
    )

    try:
        labels, fault = labels_of(items, graphs), ""
    except UnusableLabelsError as error:
        labels, fault = None, str(error)
    declared = getattr(next(iter(source.values())) if parts else source, "target", None)
    are_values = isinstance(declared, Target) and bool(declared.values)
    data = _labelled(name, graphs, splits, labels, are_values)
    data = _with_task_of_items(replace(data, untrainable=fault), items, labels)
    if isinstance(declared, Target) and not parts:
        is_whole = len(source) == source.len()
        data = replace(data, target=replace(data.target, paired=declared.paired and (is_whole or data.target.paired)))

    left_out = _left_out(items, has_labels=labels is not None)
    return replace(data, digest=_digest(graphs, labels), left_out=left_out)


def _with_task_of_items(data: Dataset, items: list[Any], labels: Labels | None) -> Dataset:
    """Give the dataset what the items of one of our datasets say of their task."""
    target, graphs = data.target, data.graphs
    if labels is None:
        return data
    if labels.certified is not None:
        graphs = graphs.with_data_per(target.per, {"certified_mask": labels.certified})
        target = replace(target, certified="certified_mask", annotations=("certified_mask",))
    if target.certified or all(getattr(item, "start_id", None) is not None for item in items):
        target = replace(target, protocol="task")

    numbers, fault = pair_numbers(items), ""
    if numbers is not None and len(np.unique(numbers)) < len(numbers):
        if data.keeps_neighbours_together and np.array_equal(numbers[::2], numbers[1::2]):
            target = replace(target, paired=True, division=replace(target.division, together=2, stratified=False))
        else:  # a model that has learned one graph of a pair would get the other one wrong
            fault = "its pair_id shows pairs that are parted: keep the graphs of each pair together, as 2i and 2i + 1"
    return replace(data.with_graphs(graphs), target=target, untrainable=fault)


def _items(source: Any) -> list[Any]:
    if is_networkx(source) or hasattr(source, "ndata") or isinstance(source, str):
        raise ExpgenError(f"expected a path, or a list or dataset of graphs, not one {type(source).__name__}")
    try:
        items = mapped_in_random_order(source.__getitem__, range(len(source)))
    except (TypeError, KeyError, AttributeError):
        raise ExpgenError(f"expected a path, or a list or dataset of graphs, not {type(source).__name__}") from None
    if not items:
        raise ExpgenError("the dataset, or one of its splits, holds no graphs")
    return items


def _own_splits(source: Any, size: int) -> Parts:
    splits = {}
    with suppress(AttributeError, ExpgenError):  # it has no such splits
        splits = {name: np.asarray(rows, np.int64) for name, rows in source.get_idx_split().items() if len(rows)}
    # A subset may have kept its parent's table, and the splits may be of nodes.
    covers_all = sorted(row for rows in splits.values() for row in rows.tolist()) == list(range(size))
    return splits if covers_all else {}


def _labelled(name: str, graphs: GraphSet, splits: Parts, labels: Labels | None, are_values: bool) -> Dataset:
    """Make the dataset. As is usual in PyG, fractions and columns of floats are values, and not classes."""
    if labels is None:
        return Dataset.foreign(name, "graphs in memory", graphs, splits)
    per, table = labels.per, labels.table
    graphs = replace(graphs, links=labels.links)
    array = LABEL_ARRAYS[per]
    if table.dtype.kind == "U":
        names, numbers = np.unique(table, return_inverse=True)
        data = Dataset.foreign(name, "graphs in memory", graphs.with_data_per(per, {array: numbers}), splits)
        return replace(data, target=replace(data.target, classes=len(names), class_names=tuple(names.tolist())))

    columns = table.reshape(len(table), -1).T
    is_float_column = table.ndim == 2 and table.dtype.kind == "f" and not np.isin(table, (0, 1)).all()
    if not (are_values or len(columns) > 1 or is_float_column or (table % 1).any()):
        graphs = graphs.with_data_per(per, {array: columns[0].astype(np.int64)})
        return Dataset.foreign(name, "graphs in memory", graphs, splits)
    values = {f"column {number}": column for number, column in enumerate(columns)}
    data = Dataset.foreign(name, "graphs in memory", graphs.with_data_per(per, values), splits)
    return replace(data, target=replace(data.target, arrays=tuple(values), values=tuple(values), per=per))


def _digest(graphs: GraphSet, labels: Labels | None) -> str:
    digest = hashlib.sha256(content_digest("graphs", [(ALL, [graphs])]).encode())
    digest.update(repr(labels and labels.table.tolist()).encode())
    if labels and labels.links:
        digest.update(repr(labels.links.ends.tolist()).encode())
    if labels and labels.certified is not None:
        digest.update(repr(labels.certified.tolist()).encode())
    return digest.hexdigest()


def _left_out(items: list[Any], has_labels: bool) -> list[str]:
    """Return what the graphs hold beside their edges, their node types and their labels."""
    on_edges = [name for name in varying_edge_attributes(items) if name not in (*LINK_NAMES, *ANNOTATIONS)]
    left_out = [f"edge attribute {name}" for name in on_edges]
    if not _are_node_types(items):
        left_out.append(FEATURES)
    kept = {*_STRUCTURE, *COLOUR_ATTRIBUTES, *ANNOTATIONS, *on_edges, "edge_attr", "edge_weight", "name"}
    kept = kept | {*LABEL_NAMES, *LINK_NAMES} if has_labels else kept - {"y"}
    others = set()
    for item in items:
        if is_networkx(item):
            on_nodes = {name for attributes in item.nodes.values() for name in attributes}
            others |= {f"node attribute {name}" for name in on_nodes - (kept - {"x"})}
            others |= {f"attribute {name}" for name in item.graph.keys() - kept}
        elif hasattr(item, "keys"):
            others |= {f"attribute {name}" for name in set(item.keys()) - kept}
    return left_out + sorted(others)


def _are_node_types(items: list[Any]) -> bool:
    """Return whether the PyG graphs' features say no more than a type for each node."""
    features = [feature_rows(item.x) for item in items if getattr(item, "x", None) is not None]
    if not features:
        return True
    if len({rows.shape[1] for rows in features}) > 1:
        return False
    rows = np.concatenate(features)
    is_one_hot = np.isin(rows, (0, 1)).all() and (rows.sum(axis=1) == 1).all()
    is_type_number = rows.shape[1] == 1 and not (rows % 1).any()
    return bool(is_one_hot or is_type_number or (rows == rows[:1]).all())
