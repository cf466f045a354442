"""A dataset as one model meets it in training: its PyG items after the transforms, and their labels."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from expgen.data.view import View
from expgen.graphs.graphset import GraphSet
from expgen.graphs.splits import STANDARD, Parts
from expgen.models.leaks import require_no_leak
from expgen.models.record import Model, applied
from expgen.models.remedies import naming_size_limit
from expgen.models.sample import Sample
from expgen.pyg.added_nodes import appended_nodes
from expgen.pyg.items import item_of, labels_of
from expgen.support.arrays import Array, offsets, ranges
from expgen.support.errors import ExpgenError
from expgen.training.second_dataset import labels_as_in, made_alike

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

    def __init__(self, model: Model, view: View, test_on: View | None = None) -> None:
        self._model = model
        self.warnings: list[str] = []
        self._views = [view] if test_on is None else made_alike(view, test_on, self.warnings)
        self._data = self._views[0].dataset
        self.target = self._data.target
        self._read_arrays()
        self._choose_rows()

        sizes = self.num_nodes[self.rows]
        self.extremes = self.rows[[sizes.argmin(), sizes.argmax()]]
        self.sample = Sample(
            self._untransformed(self.extremes[1]),
            self._all_transforms(self.extremes[1]),
            lambda: self.items(self.extremes),
            self.sizes(self.extremes),
            self.target.per,
            left_out=view.left_out,
        )
        owners: list[Model | View] = [model, *self._views]
        transformed = any(owner.transform is not None or owner.pre_transform is not None for owner in owners)
        with naming_size_limit(self.sample):
            self._run_pre_transform(transformed)
            if transformed:
                stored = self._labels.copy()
                self._read_labels_again()
                self._require_no_leak(stored)
        self._number_classes()

    def _read_arrays(self) -> None:
        target = self.target
        datasets = [view.dataset for view in self._views]
        bare = [replace(data.graphs, node_data={}, graph_data={}, links=None) for data in datasets]
        self.graphs = GraphSet.joined(bare)
        self.num_nodes = self.graphs.num_nodes
        self._label_counts = np.concatenate([data.graphs.counts_per(target.per) for data in datasets])
        self._label_bounds = offsets(self._label_counts)
        self._labels = np.concatenate([labels_as_in(self._data, data) for data in datasets])
        self._scored = np.concatenate([data.target.scored(data.graphs) for data in datasets])
        self._subsets = np.concatenate([data.target.subset_numbers(data.graphs) for data in datasets])
        self.is_easier = np.concatenate([data.target.is_easier(data.graphs) for data in datasets])

    def _choose_rows(self) -> None:
        """Leave out the graphs or pairs that are too large for the model."""
        rows = np.concatenate([view.rows + number * len(self._data) for number, view in enumerate(self._views)])
        items = rows.reshape(-1, self.target.graphs_per_item)
        fits, notes = self._model.fitting(self.num_nodes[items].max(1), self.target.item)
        self.rows = items[fits].ravel()
        self.is_cut = not fits.all()
        self.warnings += [f"{note}, so the scores are not those of {self._data.name}" for note in notes]
        if not self.num_nodes[self.rows].all():
            raise ExpgenError(f"{self._data.name} holds a graph with no nodes, which no model can take")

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
        appends_nodes = target.per != "graph" or bool(target.motif)
        for row in self.rows.tolist():
            item, graph = self._item(row), self.graphs[row]
            found.append(labels_of(item, graph, target))
            if appends_nodes and getattr(item, "num_nodes", None) != graph.num_nodes:
                appends_nodes = appended_nodes(item, graph) > 0
        self.sample = self.sample._replace(appends_nodes=appends_nodes)

        labels = np.concatenate(found)
        places = self.label_rows(self.rows)
        before = np.concatenate(list(map(_labels_in_items, self._views)))[places].ravel()
        if np.array_equal(labels.astype(np.float32), before.astype(np.float32)):
            return
        if target.values:
            raise ExpgenError("the transform must leave the counts in y as they are: they are normalised in training")
        if labels.shape != before.shape or (labels % 1).any():
            raise ExpgenError(f"after the transform, y must still hold one class for each {target.per}")
        self._labels[places] = labels

    def _require_no_leak(self, stored_labels: Array) -> None:
        """Try the transforms on the smallest and the largest graph, and on one of each class and of each dataset."""
        rows = {*self.extremes.tolist(), int(self.rows[-1])}
        if not self.target.values and self.target.per == "graph":
            rows.update(self.rows[np.unique(stored_labels[self.rows], return_index=True)[1]].tolist())
        for row in sorted(rows):
            require_no_leak(self._untransformed(row), self._all_transforms(row))

    def _number_classes(self) -> None:
        self.classes = np.zeros(0, int) if self.target.values else np.unique(self.labels(self.rows))  # those that occur
        if len(self.classes) == 1:
            raise ExpgenError(f"{self._data.name} has only one class, so there is nothing to learn")
        if not self.target.values:
            self._labels = np.searchsorted(self.classes, self._labels)
        self.outputs = len(self.target.values) or len(self.classes)

    def _place(self, row: int) -> tuple[View, int]:
        return (self._views[0], row) if row < len(self._data) else (self._views[1], row - len(self._data))

    def _untransformed(self, row: int) -> Any:
        view, position = self._place(row)
        return copy.deepcopy(view.originals[position]) if view.originals else item_of(view.dataset, position)

    def _all_transforms(self, row: int) -> Callable[[Any], Any]:
        view, model = self._place(row)[0], self._model
        return lambda item: applied(item, view.pre_transform, model.pre_transform, view.transform, model.transform)

    def _stored(self, row: int) -> Any:
        """Return a graph after the dataset's pre-transform. It is a copy, since a transform may change it in place."""
        view, position = self._place(row)
        return copy.deepcopy(view.pre_transformed[position]) if view.pre_transform else self._untransformed(row)

    def _item(self, row: int) -> Any:
        transforms = self._place(row)[0].transform, self._model.transform
        if row not in self._kept:
            return applied(self._stored(row), *transforms)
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
        return ranges(self._label_bounds[rows], self._label_counts[rows])

    def labels(self, rows: Array) -> Array:
        """Return the labels of these graphs, as positions in `classes` or as rows of values."""
        return self._labels[self.label_rows(rows)]

    def scored(self, rows: Array) -> Array:
        """For each label, whether it counts in the score."""
        return self._scored[self.label_rows(rows)]

    def units(self, rows: Array) -> Array:
        """For each label, the number of its pair, or else of its graph."""
        return np.repeat(rows // self.target.graphs_per_item, self._label_counts[rows])

    def subsets(self, rows: Array) -> Array:
        return np.repeat(self._subsets[rows], self._label_counts[rows])

    def runs(self, folds: int | None) -> list[Parts]:
        """For each fold: the rows of train, of valid, and then of each test set."""
        splits = {name: np.intersect1d(rows, self.rows) for name, rows in self._data.splits.items()}
        splits = {name: rows for name, rows in splits.items() if len(rows)}
        runs = self.target.division.runs(splits, self._labels, folds)
        if "test" in self._data.blind:  # a row of that name would pass for the blind split
            tested = np.concatenate([run["test"] for run in runs])
            own = "held out from " + " and ".join(n for n in STANDARD if np.isin(splits.get(n, ()), tested).any())
            runs = [{own if name == "test" else name: rows for name, rows in run.items()} for run in runs]
        second = {f"all of {view.dataset.name}": self.rows[self.rows >= len(self._data)] for view in self._views[1:]}
        return [run | second for run in runs]


def _labels_in_items(view: View) -> Array:
    """Return the labels that a view's items have before any transform. Someone else's items keep their own."""
    target, graphs = view.dataset.target, view.dataset.graphs
    return target.labels(target.with_original_labels(graphs) if view.originals else graphs)
