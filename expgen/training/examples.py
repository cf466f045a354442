"""A dataset as one model meets it in training: its PyG items after the transforms, and their labels."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from expgen.dataset import Dataset
from expgen.graphs.graphset import GraphSet
from expgen.graphs.splits import ALL, STANDARD, Parts
from expgen.models.first_call import Sample, naming_size_limit
from expgen.models.leaks import require_no_leak
from expgen.models.record import Model, applied
from expgen.pyg.added_nodes import appended_nodes
from expgen.pyg.dataset import GraphDataset, labels_of
from expgen.support.arrays import Array, ranges
from expgen.support.errors import ExpgenError

_KEPT_ITEMS = 30_000  # building an item costs as much as a small model's step on it, and keeping it about 10 kB
_FIXED_NOISE = (
    "pre_transform draws random numbers, which then stay the same in every epoch: transform draws them afresh"
)


class Examples:
    """The graphs that one model is trained and tested on.

    A row is a position in the dataset, and the graphs of `test_on` follow the dataset's last graph. As in PyG,
    pre-transforms run once, and transforms run at every access. In each case the dataset's transform runs before the
    model's.
    """

    def __init__(self, model: Model, source: Any, test_on: Any = None, among: Array | None = None) -> None:
        views, others = _views(source, among), [] if test_on is None else _views(test_on)
        self._model, self._data, self.warnings = model, views[0]._data, list[str]()
        self.target = self._data.target
        if others:
            self.target = replace(self.target, node_types=self._shared_node_types(views[0], others[0]))
        self._places: dict[int, tuple[GraphDataset, int]] = {}
        for view in (*views, *others):
            view._target, start = replace(view._target, node_types=self.target.node_types), len(self._data)
            rows = view._view_positions() + start * any(view is other for other in others)
            self._places |= {row: (view, index) for index, row in enumerate(rows.tolist())}
        datasets = [view._data for view in (views[0], *others[:1])]
        self.graphs = GraphSet.joined([replace(data.graphs, node_data={}, graph_data={}) for data in datasets])
        self.num_nodes = self.graphs.num_nodes
        self.corrupted, constructions = (
            np.concatenate([data.graphs.graph_data.get(name, np.zeros(len(data))) for data in datasets])
            for name in ("corrupted", "construction")
        )
        self.is_certified = constructions == 0  # a motif task also trains on easier pairs
        items = np.array(sorted(self._places)).reshape(-1, self.target.graphs_per_item)
        fits, notes = model.fitting(self.num_nodes[items].max(1), self.target.item)
        self.rows, self.is_cut = items[fits].ravel(), not fits.all()
        self.warnings += [f"{note}, so the scores are not those of {self._data.name}" for note in notes]
        if not self.num_nodes[self.rows].all():
            raise ExpgenError(f"{self._data.name} holds a graph with no nodes, which no model can take")
        self._tested = {f"all of {view.name}": self.rows[self.rows >= len(self._data)] for view in others[:1]}

        sizes = self.num_nodes[self.rows]
        self.extremes = self.rows[[sizes.argmin(), sizes.argmax()]]
        self.sample = Sample(
            self._untransformed(self.extremes[1]),
            self._all_transforms(self.extremes[1]),
            lambda: self.items(self.extremes),
            self.sizes(self.extremes),
            self.target.per_node,
            left_out=self._data.left_out,
        )

        self._labels = np.concatenate([_labels_as_in(self._data, data) for data in datasets])
        owners: list[Model | GraphDataset] = [model, *views, *others]
        transformed = any(owner.transform is not None or owner.pre_transform is not None for owner in owners)
        with naming_size_limit(self.sample):
            self._run_pre_transform(transformed)
            if transformed:
                stored = self._labels.copy()
                self._read_labels_again()
                self._require_no_leak(stored)
        self.classes = np.zeros(0, int) if self.target.values else np.unique(self.labels(self.rows))  # those that occur
        if len(self.classes) == 1:
            raise ExpgenError(f"{self._data.name} has only one class, so there is nothing to learn")
        self._labels = self._labels if self.target.values else np.searchsorted(self.classes, self._labels)
        self.outputs = len(self.target.values) or len(self.classes)

    def _run_pre_transform(self, transformed: bool) -> None:
        state = torch.get_rng_state()
        self._kept: dict[int, Any] = {}
        if self._model.pre_transform is not None or (not transformed and len(self.rows) <= _KEPT_ITEMS):
            self._kept = {row: applied(self._stored(row), self._model.pre_transform) for row in self.rows.tolist()}
        if not torch.equal(state, torch.get_rng_state()):
            self.warnings.append(_FIXED_NOISE)

    def _read_labels_again(self) -> None:
        """Take the labels as the transforms leave them, and note whether the transforms add nodes."""
        target = self.target
        found = []
        appends_nodes = bool(target.per_node or target.motif)
        for row in self.rows.tolist():
            item, graph = self._item(row), self.graphs[row]
            found.append(labels_of(item, graph, target.per_node))
            if appends_nodes and getattr(item, "num_nodes", None) != graph.num_nodes:
                appends_nodes = appended_nodes(item, graph) > 0
        self.sample = self.sample._replace(appends_nodes=appends_nodes)

        stored, labels = self.labels(self.rows), np.concatenate(found)
        if target.values and not np.array_equal(labels, stored.ravel().astype(np.float32)):
            raise ExpgenError("the transform must leave the counts in y as they are: they are normalised in training")
        if not target.values and (labels.shape != stored.shape or (labels % 1).any()):
            raise ExpgenError(f"after the transform, y must still hold one class for each {target.per}")
        self._labels[self.label_rows(self.rows)] = stored if target.values else labels

    def _require_no_leak(self, stored_labels: Array) -> None:
        """Try the transforms on the smallest and the largest graph, and on one of each class and of each dataset."""
        rows = {*self.extremes.tolist(), int(self.rows[-1])}
        if not self.target.values and not self.target.per_node:
            rows.update(self.rows[np.unique(stored_labels[self.rows], return_index=True)[1]].tolist())
        for row in sorted(rows):
            require_no_leak(self._untransformed(row), self._all_transforms(row))

    def _untransformed(self, row: int) -> Any:
        view, index = self._places[row]
        return view._untransformed(index)

    def _all_transforms(self, row: int) -> Callable[[Any], Any]:
        view, model = self._places[row][0], self._model
        return lambda item: applied(item, view.pre_transform, model.pre_transform, view.transform, model.transform)

    def _stored(self, row: int) -> Any:
        view, index = self._places[row]
        return view.get(view.indices()[index])

    def _item(self, row: int) -> Any:
        transforms = self._places[row][0].transform, self._model.transform
        if row not in self._kept:
            return applied(self._stored(row), *transforms)
        # A transform may change tensors in place.
        return self._kept[row] if transforms == (None, None) else applied(copy.deepcopy(self._kept[row]), *transforms)

    def items(self, rows: Array) -> list[Any]:
        return list(map(self._item, rows.tolist()))

    def sizes(self, rows: Array) -> list[int]:
        return list(self.num_nodes[rows].tolist())

    def nodes(self, rows: Array) -> Array:
        """The places of these graphs' nodes among all nodes."""
        return ranges(self.graphs.node_bounds[rows], self.num_nodes[rows])

    def label_rows(self, rows: Array) -> Array:
        """The places of these graphs' labels among all labels."""
        return self.nodes(rows) if self.target.per_node else rows

    def labels(self, rows: Array) -> Array:
        """Return the labels of these graphs, as positions in `classes` or as rows of values."""
        return self._labels[self.label_rows(rows)]

    def units(self, rows: Array) -> Array:
        """For each label, the number of its pair, or else of its graph."""
        items = rows // self.target.graphs_per_item
        return np.repeat(items, self.num_nodes[rows]) if self.target.per_node else items

    def runs(self, folds: int | None) -> list[Parts]:
        """For each fold: the rows of train, of valid, and then of each test set."""
        splits = {
            name: kept for name, rows in self._data.splits.items() if len(kept := np.intersect1d(rows, self.rows))
        }
        runs = self.target.division.runs(splits, self._labels, folds)
        if "test" in self._data.blind:  # a row of that name would pass for the blind split
            tested = np.concatenate([run["test"] for run in runs])
            own = "held out from " + " and ".join(n for n in STANDARD if np.isin(splits.get(n, ()), tested).any())
            runs = [{own if name == "test" else name: rows for name, rows in run.items()} for run in runs]
        return [run | self._tested for run in runs]

    def _shared_node_types(self, dataset: GraphDataset, other: GraphDataset) -> tuple[int, ...]:
        """Check that a model of the first dataset can be tested on the second, and return the node types of both."""
        ours, theirs = dataset._target, other._target
        if (ours.per_node, ours.values) != (theirs.per_node, theirs.values) or (ours.paired and not theirs.paired):
            raise ExpgenError(f"{other.name}, which is to be tested on, has {theirs}, but {dataset.name} has {ours}")
        if bool(ours.ranks) != bool(theirs.ranks):
            raise ExpgenError(f"only one of {dataset.name} and {other.name} has node ranks for its input")
        if ours.meaning and theirs.meaning and ours.meaning != theirs.meaning:
            self.warnings.append(f"the labels of {other.name} are for {theirs.meaning}, and not for {ours.meaning}")
        types = tuple(sorted({*ours.node_types, *theirs.node_types}))
        if any(view.pre_transform and view._target.node_types != types for view in (dataset, other)):
            raise ExpgenError(
                f"{dataset.name} and {other.name} have different node types: use transform, not pre_transform"
            )
        return types


def _labels_as_in(first: Dataset, data: Dataset) -> Array:
    """Return a dataset's labels, with each class under the number that its name has in the first dataset."""
    labels = data.target.labels(data.graphs)
    if not first.target.class_names and not data.target.class_names:
        return labels
    known = first.target.names_of_classes
    names = np.array(data.target.names_of_classes)[labels]
    if unknown := sorted(set(names.tolist()) - set(known)):
        raise ExpgenError(f"{data.name} has the label {unknown[0]}, but the labels of {first.name} are {known}")
    return np.searchsorted(known, names)


def _views(source: Dataset | GraphDataset, among: Array | None = None) -> list[GraphDataset]:
    """Return the PyG datasets to draw on.

    A whole dataset that was opened at its default split brings its other splits along.
    """
    if isinstance(source, Dataset):
        whole = GraphDataset._of(source, ALL)
        return [whole if among is None else whole.index_select(among.tolist())]
    view, data = copy.copy(source), source._data
    pairs = np.sort(view._view_positions()) // 2
    if data.target.paired and not np.array_equal(pairs[::2], pairs[1::2]):
        raise ExpgenError("this subset parts some pairs: select graphs 2i and 2i + 1 together")
    if len(source) < source.len() or source.split != data.default:
        return [view]
    last = data.positions(data.default)[-1]
    return [view, *(source._other_split(name) for name, rows in data.splits.items() if rows[0] > last)]
