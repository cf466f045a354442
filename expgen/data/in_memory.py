"""Reading graphs that are in memory already, such as a PyG dataset after its transforms."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from expgen.dataset import Dataset
from expgen.graphs.convert import as_graphs
from expgen.graphs.foreign import varying_edge_attributes
from expgen.graphs.graphset import GraphSet
from expgen.support.errors import ExpgenError
from expgen.target import Target


def read_in_memory(dataset: Any) -> Dataset:
    try:
        items = [dataset[index] for index in range(len(dataset))]
    except (TypeError, KeyError):
        raise ExpgenError(f"expected a path, or a dataset of graphs, not {type(dataset).__name__}") from None
    if not items:
        raise ExpgenError("the dataset holds no graphs")
    splits = {}
    with suppress(AttributeError, ExpgenError):  # it has no such splits
        splits = {name: np.asarray(rows, np.int64) for name, rows in dataset.get_idx_split().items() if len(rows)}
    if sum(map(len, splits.values())) != len(items):  # a subset that kept its parent's table, or node splits
        splits = {}
    graphs, values = _labelled(GraphSet.of(as_graphs(items)), [getattr(item, "y", None) for item in items])
    data = Dataset.foreign(str(getattr(dataset, "name", type(dataset).__name__)), "PyG", graphs, splits)
    target = (
        replace(data.target, arrays=values, values=values, per_node=bool(graphs.node_data)) if values else data.target
    )
    if isinstance(declared := getattr(dataset, "_target", None), Target):
        whole = getattr(dataset, "_indices", None) is None
        target = replace(target, paired=declared.paired and (whole or target.paired))
        if declared.values and target.arrays and not values:  # counts of 0 and 1 pass for classes
            data = data.with_graphs(graphs)
            target = replace(target, values=target.arrays, class_names=())
    return replace(data, target=target, left_out=[f"edge attribute {name}" for name in varying_edge_attributes(items)])


def _labelled(graphs: GraphSet, targets: list[Any]) -> tuple[GraphSet, tuple[str, ...]]:
    """Return the graphs with their labels, and the names of the label arrays if the labels are values.

    As is usual in PyG, columns of floats are taken for values, and not for classes.
    """
    if any(target is None for target in targets):
        return graphs, ()
    labels = [np.atleast_1d(target.tolist() if hasattr(target, "tolist") else target) for target in targets]
    lengths = np.array([len(part) for part in labels])
    per_graph = bool((lengths == 1).all())
    if len({part.shape[1:] for part in labels}) > 1 or not (per_graph or np.array_equal(lengths, graphs.num_nodes)):
        return graphs, ()
    table = np.concatenate(labels)
    columns = table.reshape(len(table), -1).T
    if table.dtype.kind not in "biuf" or not np.isfinite(table).all():
        return graphs, ()
    if table.ndim == 2 and table.dtype.kind == "f" and (len(columns) > 1 or not np.isin(table, (0, 1)).all()):
        values = arrays = {f"column {number}": column for number, column in enumerate(columns)}
    elif len(columns) == 1 and not (table % 1).any():
        values, arrays = {}, {"y" if per_graph else "label": columns[0].astype(np.int64)}
    else:
        return graphs, ()
    return graphs.with_data(graphs=arrays) if per_graph else graphs.with_data(nodes=arrays), tuple(values)
