"""Reading the task that graphs in memory carry: their labels, which of those are scored, and their pairs."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from expgen.graphs.foreign import as_array, is_networkx
from expgen.graphs.graphset import GraphSet
from expgen.graphs.links import Links
from expgen.support.arrays import Array, owners
from expgen.support.errors import ExpgenError
from expgen.target import Per

LABEL_NAMES = ("y", "label")  # of a networkx graph's attribute, or of its nodes'
LINK_NAMES = ("edge_label_index", "edge_label")

_MASK = "certified_mask"
_NODE_SPLITS = ("train_mask", "val_mask", "valid_mask", "test_mask")
_MARKS_OF_NO_LABEL = (-1, -100)


class UnusableLabelsError(ExpgenError):
    """The graphs have labels that pose no task. Whatever needs no labels can still use the graphs."""


class Labels(NamedTuple):
    per: Per
    table: Array  # with a row for each graph, node or link
    links: Links | None = None
    certified: Array | None = None


def labels_of(items: list[Any], graphs: GraphSet) -> Labels | None:
    """Return the labels, or None if the graphs have none."""
    if any(_attribute(item, "pos_edge_label_index") is not None for item in items):
        raise UnusableLabelsError("its links are in pos_edge_label_index: split them with split_labels=False")
    has_links = any(_attribute(item, "edge_label_index") is not None for item in items)
    name = "edge_label" if has_links else "y"
    given = [_attribute(item, name) if has_links else _own_label(item) for item in items]
    lacking = [number for number, label in enumerate(given) if label is None]
    if len(lacking) == len(items):
        return None
    if lacking:
        raise UnusableLabelsError(f"graph {lacking[0]} has no {name}, although other graphs have")

    rows = [np.atleast_1d(as_array(label)) for label in given]
    lengths = np.array([len(part) for part in rows])
    links = _links(items, graphs) if has_links else None
    per = _owner(name, lengths, graphs, links)
    if len({part.shape[1:] for part in rows}) > 1:
        raise UnusableLabelsError(f"the rows of {name} differ in their width from graph to graph")
    table = np.concatenate(rows)
    table = table.astype(np.float64) if table.dtype.kind == "f" else table
    _require_all_known(name, table, owners(lengths))
    if per == "node":
        _require_no_split_of_nodes(items)

    labels = Labels(per, table, links, None if per == "graph" else _certified(items, lengths))
    return _with_sorted_links(labels) if links else labels


def _attribute(item: Any, name: str) -> Any:
    return None if is_networkx(item) else getattr(item, name, None)


def _own_label(item: Any) -> Any:
    if not is_networkx(item):
        return getattr(item, "y", None)
    for name in LABEL_NAMES:
        if name in item.graph:
            return item.graph[name]
        if len(item) and all(name in attributes for attributes in item.nodes.values()):
            return [label for _, label in item.nodes(data=name)]
    return None


def _owner(name: str, lengths: Array, graphs: GraphSet, links: Links | None) -> Per:
    """Return what the rows of labels belong to, given their number in each graph."""
    options: dict[Per, Array] = {"link": links.counts} if links else {"graph": np.array(1), "node": graphs.num_nodes}
    for per, counts in options.items():
        if (lengths == counts).all():
            return per
    wrong = np.all([lengths != counts for counts in options.values()], axis=0)
    wanted = "one for each link" if links else "one in every graph, or one for each node in every graph"
    raise UnusableLabelsError(
        f"{name} has {lengths[wrong.argmax()]} rows in graph {wrong.argmax()}, and needs {wanted}"
    )


def _require_all_known(name: str, table: Array, graph_of_row: Array) -> None:
    if table.dtype.kind == "U" and table.ndim == 1:
        return
    if table.dtype.kind not in "biuf":
        raise UnusableLabelsError(f"{name} holds neither numbers nor one text for each item")
    unknown = ~np.isfinite(table).reshape(len(table), -1).all(axis=1)
    if unknown.any():
        raise UnusableLabelsError(
            f"{name} of graph {graph_of_row[unknown.argmax()]} holds NaN or infinity: leave out the graphs whose "
            "labels are missing"
        )
    negative = np.unique(table[table < 0]).tolist()
    if len(negative) == 1 and negative[0] in _MARKS_OF_NO_LABEL and 0 in table and not (table % 1).any():
        raise UnusableLabelsError(
            f"{name} holds {negative[0]:g} beside classes that start at 0, which may mean that a label is missing: "
            "leave out what has no label, or number all the classes from 0"
        )


def _require_no_split_of_nodes(items: list[Any]) -> None:
    for name in _NODE_SPLITS:
        masks = (_attribute(item, name) for item in items)
        if any(mask is not None and not as_array(mask).all() for mask in masks):
            raise UnusableLabelsError(
                f"its {name} divides the nodes of a graph, and expgen trains and tests on whole graphs: give every "
                "node a label, and remove the masks"
            )


def _certified(items: list[Any], lengths: Array) -> Array | None:
    masks = [_attribute(item, _MASK) for item in items]
    if all(mask is None for mask in masks):
        return None
    for number, (mask, length) in enumerate(zip(masks, lengths, strict=True)):
        if mask is None or as_array(mask).shape != (length,):
            raise UnusableLabelsError(f"graph {number} lacks a {_MASK} with an entry for each of its labels")
    return np.concatenate(list(map(as_array, masks))).astype(np.int64)


def _links(items: list[Any], graphs: GraphSet) -> Links:
    ends = [as_array(_attribute(item, "edge_label_index")) for item in items]
    for number, (own, size) in enumerate(zip(ends, graphs.num_nodes, strict=True)):
        if own.ndim != 2 or len(own) != 2 or own.dtype.kind not in "iu" or ((own < 0) | (own >= size)).any():
            raise UnusableLabelsError(f"edge_label_index of graph {number} must hold two rows of its nodes' numbers")
    return Links(np.array([own.shape[1] for own in ends]), np.concatenate(ends, axis=1).T.astype(np.int64))


def _with_sorted_links(labels: Labels) -> Labels:
    assert labels.links
    ends = np.sort(labels.links.ends, axis=1)
    order = np.lexsort((ends[:, 1], ends[:, 0], owners(labels.links.counts)))
    certified = None if labels.certified is None else labels.certified[order]
    return Labels("link", labels.table[order], replace(labels.links, ends=ends[order]), certified)


def pair_numbers(items: list[Any]) -> Array | None:
    """Return each graph's `pair_id`, if all the graphs have one."""
    numbers = [_attribute(item, "pair_id") for item in items]
    if any(number is None or as_array(number).size != 1 for number in numbers):
        return None
    return np.array([as_array(number).item() for number in numbers])
