"""Reading the labels that someone else's graphs carry, and which of them are scored."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from expgen.dataset import LABEL_ARRAYS, Dataset
from expgen.graphs.assembly import NO_TYPES
from expgen.graphs.foreign import NETWORKX, Source, as_array
from expgen.graphs.graphset import GraphSet
from expgen.graphs.legend import Legend
from expgen.graphs.links import Links
from expgen.graphs.splits import Parts
from expgen.support.arrays import Array, owners
from expgen.support.errors import ExpgenError, OptionError
from expgen.target import MASK, MOST_CLASSES, Per, value_arrays

_NODE_SPLITS = ("train_mask", "val_mask", "valid_mask", "test_mask")
_MARKS_OF_NO_LABEL = (-1, -100)


class UnusableLabelsError(ExpgenError):
    """The graphs have labels that pose no task. Whatever needs no labels can still use the graphs."""


class Labels(NamedTuple):
    per: Per
    table: Array  # with a row for each graph, node or link
    links: Links | None = None
    certified: Array | None = None
    attributes: tuple[str, ...] = ()  # that the labels were read from
    are_named: bool = False  # whether the user chose those attributes, whose names then are those of any values
    are_values: bool = False  # whether they are known to be numbers to predict, although they may all be whole


def labels_of(sources: Sequence[Source], graphs: GraphSet, named: Sequence[str], directed: bool) -> Labels | None:
    """Return the labels, or None if the graphs have none. `named` lists their attributes, if not the usual ones."""
    held = [source.others for source in sources]
    if any("pos_edge_label_index" in own for own in held):
        raise UnusableLabelsError("its links are in pos_edge_label_index: split them with split_labels=False")
    links = _links(held, graphs, directed) if any("edge_label_index" in own for own in held) else None
    names = tuple(named) or _usual_name(sources, links)
    if not names:
        return None

    columns = [_column(sources, name, graphs, links) for name in names]
    per, table = columns[0]
    if len(columns) > 1:
        if any(owner != per or own.size != len(table) or own.dtype.kind == "U" for owner, own in columns):
            raise OptionError(f"with several of --target, each must give one number for each {per}")
        table = np.column_stack([own for _, own in columns])
    if per == "node":
        _require_no_split_of_nodes(held)
    certified = None if per == "graph" else _certified(held, links.counts if links else graphs.num_nodes)
    labels = Labels(per, table, links, certified, names, bool(named))
    return _with_sorted_links(labels) if links else labels


def _usual_name(sources: Sequence[Source], links: Links | None) -> tuple[str, ...]:
    def has(source: Source, name: str) -> bool:
        if source.library != NETWORKX:
            return name in source.others and name != "label"
        return name in source.others or None not in source.nodes.get(name, [None])

    usual = ["edge_label"] if links else ["y", "label"]
    return tuple(name for name in usual if any(has(source, name) for source in sources))[:1]


def _column(sources: Sequence[Source], name: str, graphs: GraphSet, links: Links | None) -> tuple[Per, Array]:
    given = [source.others.get(name, source.nodes.get(name)) for source in sources]
    lacking = [number for number, label in enumerate(given) if label is None]
    if len(lacking) == len(given) and not links:
        raise OptionError(f"no graph has the label {name!r} that --target names")
    if lacking:
        raise UnusableLabelsError(f"graph {lacking[0]} has no {name}")
    try:
        rows = [np.atleast_1d(as_array(label)) for label in given]
    except ValueError:
        raise UnusableLabelsError(f"the rows of {name} differ in their width") from None
    lengths = np.array([len(part) for part in rows])
    per = _owner(name, lengths, graphs, links)
    if len({part.shape[1:] for part in rows}) > 1:
        raise UnusableLabelsError(f"the rows of {name} differ in their width from graph to graph")
    table = np.concatenate(rows)
    table = table.astype(np.float64) if table.dtype.kind == "f" else table
    _require_all_known(name, table, owners(lengths))
    return per, table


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
        raise UnusableLabelsError(f"{name} has missing values, or holds neither numbers nor one text for each item")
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


def _require_no_split_of_nodes(held: list[dict[str, Any]]) -> None:
    for name in _NODE_SPLITS:
        masks = (own.get(name) for own in held)
        if any(mask is not None and not as_array(mask).all() for mask in masks):
            raise UnusableLabelsError(
                f"its {name} divides the nodes of a graph, and expgen trains and tests on whole graphs: give every "
                "node a label, and remove the masks"
            )


def _certified(held: list[dict[str, Any]], lengths: Array) -> Array | None:
    masks = [own.get(MASK) for own in held]
    if all(mask is None for mask in masks):
        return None
    for number, (mask, length) in enumerate(zip(masks, lengths, strict=True)):
        if mask is None or as_array(mask).shape != (length,):
            raise UnusableLabelsError(f"graph {number} lacks a {MASK} with an entry for each of its labels")
    return np.concatenate(list(map(as_array, masks))).astype(np.int64)


def _links(held: list[dict[str, Any]], graphs: GraphSet, ordered: bool) -> Links:
    ends = [as_array(own.get("edge_label_index")) for own in held]
    for number, (own, size) in enumerate(zip(ends, graphs.num_nodes, strict=True)):
        if own.ndim != 2 or len(own) != 2 or own.dtype.kind not in "iu" or ((own < 0) | (own >= size)).any():
            raise UnusableLabelsError(f"edge_label_index of graph {number} must hold two rows of its nodes' numbers")
    counts = np.array([own.shape[1] for own in ends])
    return Links(counts, np.concatenate(ends, axis=1).T.astype(np.int64), ordered=ordered)


def _with_sorted_links(labels: Labels) -> Labels:
    assert labels.links
    ends = labels.links.ends if labels.links.ordered else np.sort(labels.links.ends, axis=1)
    order = np.lexsort((ends[:, 1], ends[:, 0], owners(labels.links.counts)))
    certified = None if labels.certified is None else labels.certified[order]
    return labels._replace(
        table=labels.table[order], links=replace(labels.links, ends=ends[order]), certified=certified
    )


def labelled(name: str, format: str, graphs: GraphSet, legend: Legend, splits: Parts, labels: Labels | None) -> Dataset:
    """Make the dataset of someone else's graphs."""
    if len(legend.edges.names) == 1 and not legend.edges.attributes:  # PyG's edge features, which are constant
        legend = replace(legend, edges=NO_TYPES)
    if labels is None:
        return Dataset.foreign(name, format, graphs, splits, legend)
    per, table = labels.per, labels.table
    graphs = replace(graphs, links=labels.links)
    if labels.certified is not None:
        graphs = graphs.with_data_per(per, {MASK: labels.certified})

    if table.dtype.kind == "U":
        classes, numbers = np.unique(table.ravel(), return_inverse=True)
        data = Dataset.foreign(name, format, graphs.with_data_per(per, {LABEL_ARRAYS[per]: numbers}), splits, legend)
        target = replace(data.target, classes=len(classes), class_names=tuple(classes.tolist()))
    elif not _are_values(labels):
        numbers = table.ravel().astype(np.int64)
        data = Dataset.foreign(name, format, graphs.with_data_per(per, {LABEL_ARRAYS[per]: numbers}), splits, legend)
        target = data.target
    else:
        columns = table.reshape(len(table), -1).T
        arrays = values = tuple(f"column {number}" for number in range(len(columns)))
        if labels.are_named and len(labels.attributes) == len(columns):
            arrays, values = value_arrays(per, len(columns)), labels.attributes
        data = Dataset.foreign(name, format, graphs, splits, legend)
        data = data.with_graphs(graphs.with_data_per(per, dict(zip(arrays, columns, strict=True))))
        target = replace(data.target, arrays=arrays, values=values, per=per)
    if labels.certified is not None:
        target = replace(target, certified=MASK, annotations=(MASK,))
    return replace(data, target=target)


def _are_values(labels: Labels) -> bool:
    """As is usual in PyG, fractions and columns of floats are values to predict, and not classes."""
    table = labels.table
    is_float_column = table.ndim == 2 and table.dtype.kind == "f" and not np.isin(table, (0, 1)).all()
    has_many = labels.are_named and len(np.unique(table)) > MOST_CLASSES
    return bool(labels.are_values or table.size > len(table) or is_float_column or has_many or (table % 1).any())
