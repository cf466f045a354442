"""A dataset as the training loop sees it: features, labels, and which graphs are for what."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch.utils.data import ConcatDataset
from torch_geometric.data import Batch, Data

from expgen.arrays import Array, offsets, owners, ranges
from expgen.errors import ExpgenError
from expgen.formats.collection import Collection, has_node_labels, stored_counts
from expgen.graphs.graphset import GraphSet
from expgen.kinds import GRAPHS, NODE_TASK, PAIRS
from expgen.kinds.counts.kind import COUNTS
from expgen.kinds.loading import open_dataset, read_graphs
from expgen.pyg.base import StoredDataset, Transform, edge_index
from expgen.pyg.evaluator import labels_of
from expgen.pyg.folds import contiguous_folds
from expgen.pyg.graph_level import GraphLevelDataset
from expgen.pyg.loading import load
from expgen.pyg.running import called, float_tensors
from expgen.store.splits import MAIN, STANDARD, standard_split
from expgen.wl.registry import TESTS

Parts = dict[str, Array]
"""The rows of train, valid, and then each test set."""


@dataclass(frozen=True)
class Task:
    """`graphs` holds the dataset's graphs, and after them those of a second dataset that is only tested on."""

    data: Collection
    other: Collection | None
    graphs: GraphSet
    kind: str
    node_types: Array
    labels: Array  # the label that each class number stands for, or the patterns that are counted
    fetch: Callable[[int], Any] | None = None  # a graph as the user's transforms leave it
    follow_batch: tuple[str, ...] = ()

    @property
    def largest(self) -> int:
        return int(self.graphs.num_nodes.max())

    @property
    def graphs_per_item(self) -> int:
        return 2 if self.kind == PAIRS else 1

    @property
    def per_node(self) -> bool:
        return has_node_labels(self.graphs)

    @property
    def is_regression(self) -> bool:
        return self.kind == COUNTS.name

    def units(self, rows: Array) -> Array:
        """For each target, the number of its pair, or else of its graph."""
        return np.repeat(rows, self.graphs.num_nodes[rows]) if self.per_node else rows // self.graphs_per_item

    def parts(self, folds: int | None, seed: int) -> Iterator[Parts]:
        splits = self.data.splits
        standard = [rows for name, rows in splits.items() if name in STANDARD]
        others = {name: rows for name, rows in splits.items() if name not in STANDARD}
        if folds is None and len(standard) == len(STANDARD):
            divisions = [[splits[name] for name in STANDARD]]
        else:
            pool = np.sort(np.concatenate(standard or list(others.values())))
            divisions = [[pool[part] for part in division] for division in self._divide(pool, folds, seed)]
        for division in divisions:
            if not all(map(len, division)):
                raise ExpgenError(f"{self.data.name} is too small to give train, valid and test sets: try --folds 3")
            parts = dict(zip(STANDARD, division, strict=True))
            if standard:
                parts |= others
            elif self._has_steps:
                parts |= {f"test: {name}": np.intersect1d(parts["test"], rows) for name, rows in others.items()}
            if self.other:
                parts[f"all of {self.other.name}"] = np.arange(len(self.data.graphs), len(self.graphs))
            yield parts

    @property
    def _has_steps(self) -> bool:
        """Whether it is a ladder, whose splits are of one size and all take part in training."""
        return (
            len(self.data.splits) > 1
            and set(self.data.splits) <= set(TESTS)
            and len(set(map(len, self.data.splits.values()))) == 1
        )

    def _divide(self, pool: Array, folds: int | None, seed: int) -> list[list[Array]]:
        groups = np.arange(len(pool)) // self.graphs_per_item
        if self._has_steps:
            groups %= (groups[-1] + 1) // len(self.data.splits)
        if self.kind == GRAPHS:  # files are often sorted by class, so spread each class evenly, in random order
            labels, place, rng = self.targets(pool), np.zeros(len(pool)), np.random.default_rng(seed)
            for label in np.unique(labels):
                members = np.flatnonzero(labels == label)
                place[members] = (rng.permutation(len(members)) + 0.5) / len(members)
            order = np.argsort(place, kind="stable")
            divisions = list(contiguous_folds(groups, folds or min(10, max(3, len(pool))), "graphs"))
            return [[order[part.numpy()] for part in fold] for fold in divisions[: folds or 1]]
        if folds is None:
            return [list(standard_split(groups).values())]
        return [[part.numpy() for part in fold] for fold in contiguous_folds(groups, folds, "items")]

    def targets(self, rows: Array) -> Array:
        """Class numbers, or a row of counts."""
        return self._targets[
            ranges(self.graphs.node_bounds[rows], self.graphs.num_nodes[rows]) if self.per_node else rows
        ]

    @cached_property
    def _targets(self) -> Array:
        labels = _labels(self.graphs, self.kind)
        return labels if self.is_regression else np.searchsorted(self.labels, labels)

    def batch(self, rows: Array, device: torch.device, dtype: torch.dtype) -> Any:
        """It holds nothing that gives the labels away."""
        if self.fetch is not None:
            items = [called("the transform", self.fetch, row) for row in rows.tolist()]
            batch = Batch.from_data_list(items, list(self.follow_batch), exclude_keys=["y"])
            return batch.update({name: values.to(dtype) for name, values in float_tensors(batch).items()}).to(device)
        graphs = self.graphs.take(rows)
        edges = graphs.union().edges.T
        batch = Batch(
            x=torch.tensor(graphs.features(self.node_types), dtype=dtype),
            edge_index=torch.from_numpy(np.concatenate([edges, edges[::-1]], axis=1)),
            batch=torch.from_numpy(owners(graphs.num_nodes)),
            ptr=torch.from_numpy(graphs.node_bounds),
        )
        return batch.to(device)


def load_task(
    source: Any,
    test_source: Any = None,
    transform: Transform = None,
    tags: str = "auto",
    input_format: str | None = None,
) -> Task:
    """Each source is a path, or one of our PyG datasets."""
    given = [source] if test_source is None else [source, test_source]
    loaded = [_collection(entry, tags, input_format) for entry in given]
    collections, kinds = [data for data, _ in loaded], [_kind(data) for data, _ in loaded]
    shapes = {(has_node_labels(data.graphs), *stored_counts(data.graphs)[0]) for data in collections}
    if len(shapes) > 1 or (kinds[0] == PAIRS and kinds[-1] != PAIRS):
        raise ExpgenError(
            f"--test-on {collections[-1].name} holds {kinds[-1]}, and {collections[0].name} holds {kinds[0]}"
        )
    if len({"rank" in data.graphs.node_data for data in collections}) > 1:
        raise ExpgenError(f"only one of {collections[0].name} and {collections[-1].name} has node ranks for its input")
    graphs = GraphSet.joined([_for_training(data.graphs, kinds[0]) for data in collections])
    other = None if test_source is None else collections[1]
    task = Task(collections[0], other, graphs, kinds[0], np.unique(graphs.colours), np.zeros(0))
    if transform is not None or any(items is not None for _, items in loaded):
        task = _with_transforms(task, [items or _PlainItems(task, data) for data, items in loaded], transform)
    if task.is_regression:
        return replace(task, labels=np.array(stored_counts(graphs)[0]))
    labels = np.unique(_labels(task.graphs, task.kind))
    if len(labels) < 2:
        raise ExpgenError(f"{task.data.name} has only one class, so there is nothing to learn")
    return replace(task, labels=labels)


def _labels(graphs: GraphSet, kind: str) -> Array:
    if kind == COUNTS.name:
        return stored_counts(graphs)[1]
    return graphs.node_data["label"] if kind == NODE_TASK else graphs.graph_data["y"]


def _kind(data: Collection) -> str:
    if not data.graphs.num_nodes.all():
        raise ExpgenError(f"{data.name} holds a graph with no nodes, which no model can take")
    if stored_counts(data.graphs)[0]:
        return COUNTS.name
    if "label" in data.graphs.node_data:
        return NODE_TASK
    if "y" not in data.graphs.graph_data:
        raise ExpgenError(f"{data.name} has no labels to train on")
    return PAIRS if data.has_opposite_pairs else GRAPHS


def _for_training(graphs: GraphSet, kind: str) -> GraphSet:
    """With the same arrays, whichever dataset it is from."""
    if kind == COUNTS.name:
        return graphs
    if kind == NODE_TASK:
        return replace(graphs, graph_data={})
    corrupted = graphs.graph_data.get("corrupted", np.zeros(len(graphs), bool))
    return replace(graphs, node_data={}, graph_data={"y": graphs.graph_data["y"], "corrupted": corrupted})


def _collection(source: Any, tags: str, input_format: str | None) -> tuple[Collection, Any]:
    """Also the PyG items, if the source is a dataset object. A whole main or train split brings the others along."""
    if isinstance(source, str | os.PathLike):
        return read_graphs(source, tags=tags, input_format=input_format), None
    if not isinstance(source, StoredDataset):
        raise ExpgenError(f"expected a path or one of expgen's datasets, not {type(source).__name__}")
    views = {source.split: source.index_select(np.argsort(source._view_positions()).tolist())}
    if source.root is not None and len(source) == source.len() and source.split in (MAIN, "train", "all"):
        names = list(open_dataset(source.root).splits)
        transforms = {name: getattr(source, name) for name in ("transform", "pre_transform", "pre_filter")}
        if source.split in names or (source.split == "all" and source.pre_filter is None):
            views = {name: views.get(name) or load(source.root, name, **transforms) for name in names}
    splits: Parts = {}
    for (name, view), start in zip(views.items(), offsets(np.array(list(map(len, views.values())))), strict=False):
        if isinstance(view, GraphLevelDataset) and view.graphs_per_item == 2:
            pair_numbers = view._view_positions() // 2
            if not np.array_equal(pair_numbers[::2], pair_numbers[1::2]):
                raise ExpgenError("this subset parts some pairs: select graphs 2i and 2i + 1 together")
        parts = view.get_idx_split() if name == MAIN else {name: np.arange(len(view))}
        splits |= {part: start + np.asarray(rows) for part, rows in parts.items() if len(rows)}
    graphs = GraphSet.joined([view._graphs() for view in views.values()])
    return Collection(source.name, "expgen", graphs, splits, source.digest), ConcatDataset(list(views.values()))


@dataclass(frozen=True)
class _PlainItems:
    task: Task
    data: Collection

    def __len__(self) -> int:
        return len(self.data.graphs)

    def __getitem__(self, row: int) -> Data:
        graph = self.data.graphs.take([row])
        x = torch.tensor(graph.features(self.task.node_types), dtype=torch.get_default_dtype())
        return Data(x, edge_index(graph, 0), y=torch.tensor(_labels(graph, self.task.kind).astype(np.int64)))


def _with_transforms(task: Task, sources: list[Any], transform: Transform) -> Task:
    """A transform may change the labels too, so they are read again."""
    items: Any = ConcatDataset(sources)

    def fetch(row: int) -> Any:
        return items[row] if transform is None else transform(items[row])

    per_node = task.per_node
    labels = np.concatenate([labels_of(called("the transform", fetch, row), per_node) for row in range(len(items))])
    if task.is_regression:
        if not np.array_equal(labels, _labels(task.graphs, task.kind).ravel()):
            raise ExpgenError("the transform must leave the counts in y as they are: they are normalised in training")
        return replace(task, fetch=fetch)
    if labels.shape != _labels(task.graphs, task.kind).shape or (labels != labels.round()).any():
        raise ExpgenError(
            f"after the transform, y must still hold one class for each {'node' if per_node else 'graph'}"
        )
    classes = labels.astype(np.int64)
    graphs = (
        task.graphs.with_data(nodes={"label": classes}) if per_node else task.graphs.with_data(graphs={"y": classes})
    )
    return replace(task, graphs=graphs, fetch=fetch)
