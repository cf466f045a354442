"""What is audited: a path, or any PyG dataset."""

import os
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from expgen.errors import ExpgenError
from expgen.formats.collection import Collection
from expgen.graphs.convert import as_graphs
from expgen.graphs.graphset import GraphSet
from expgen.kinds.loading import read_graphs


def as_collection(source: Any, tags: str = "auto", input_format: str | None = None) -> Collection:
    collection = (
        read_graphs(source, tags=tags, input_format=input_format)
        if isinstance(source, str | os.PathLike)
        else _from_pyg(source)
    )
    graphs = collection.graphs
    if "rank" not in graphs.node_data:
        return collection
    # Ranks are the model's input, so they count as node colours.
    return replace(collection, graphs=replace(graphs, colours=graphs.node_data["rank"].astype(np.int64)))


def _from_pyg(dataset: Any) -> Collection:
    try:
        items = [dataset[index] for index in range(len(dataset))]
    except (TypeError, KeyError):
        raise ExpgenError(f"expected a path, or a dataset of graphs, not {type(dataset).__name__}") from None
    if not items:
        raise ExpgenError("the dataset holds no graphs")
    graphs = GraphSet.of(as_graphs(items))
    targets: list[Any] = [getattr(item, "y", None) for item in items]
    if all(target is not None for target in targets):
        labels = [np.ravel(target.tolist() if hasattr(target, "tolist") else target) for target in targets]
        flat, lengths = np.concatenate(labels), np.array([len(row) for row in labels])
        if np.isfinite(flat).all() and (flat == flat.round()).all():  # otherwise it is no classification
            if (lengths == 1).all():
                graphs = graphs.with_data(graphs={"y": flat.astype(np.int64)})
            elif np.array_equal(lengths, graphs.num_nodes):
                graphs = graphs.with_data(nodes={"label": flat.astype(np.int64)})
    splits = {}
    with suppress(AttributeError, ExpgenError):  # it has no such splits
        splits = {name: np.asarray(rows, np.int64) for name, rows in dataset.get_idx_split().items() if len(rows)}
    if sum(map(len, splits.values())) != len(graphs):  # a subset that kept its parent's table, or node splits
        splits = {}
    paired = getattr(dataset, "graphs_per_item", 1) == 2 and getattr(dataset, "_indices", None) is None
    return Collection(str(getattr(dataset, "name", type(dataset).__name__)), "PyG", graphs, splits, paired=paired)
