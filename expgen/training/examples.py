"""A dataset as one model meets it in training: its PyG items after the transforms, and their labels."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from expgen.arrays import Array, ranges
from expgen.dataset import Dataset
from expgen.errors import ExpgenError
from expgen.graphs.graphset import GraphSet
from expgen.models.first_call import Sample, naming_size_limit
from expgen.models.record import Model, applied
from expgen.pyg.dataset import GraphDataset, labels_of
from expgen.splits import ALL, STANDARD, Parts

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

        self.extremes = self.rows[np.argsort(self.num_nodes[self.rows], kind="stable")[[0, -1]]]
        view, index = self._places[self.extremes[1]]
        transforms = view.pre_transform, model.pre_transform, view.transform, model.transform
        self.sample = Sample(
            view._untransformed(index),
            lambda item: applied(item, *transforms),
            lambda: self.items(self.extremes),
            self.sizes(self.extremes),
            self.target.per_node,
        )
        self._labels = np.concatenate([data.target.labels(data.graphs) for data in datasets])
        with naming_size_limit(self.sample):
            self._prepare(transformed=any(transforms) or any(v.transform or v.pre_transform for v in others))
        self.classes = np.zeros(0, int) if self.target.values else np.unique(self.labels(self.rows))  # those that occur
        if len(self.classes) == 1:
            raise ExpgenError(f"{self._data.name} has only one class, so there is nothing to learn")
        self._labels = self._labels if self.target.values else np.searchsorted(self.classes, self._labels)
        self.outputs = len(self.target.values) or len(self.classes)

    def _prepare(self, transformed: bool) -> None:
        """Run the pre-transform. A transform may change the labels, so the labels are then read again."""
        state, target, self._kept = torch.get_rng_state(), self.target, dict[int, Any]()
        if self._model.pre_transform is not None or (not transformed and len(self.rows) <= _KEPT_ITEMS):
            self._kept = {row: applied(self._stored(row), self._model.pre_transform) for row in self.rows.tolist()}
        self.warnings += [] if torch.equal(state, torch.get_rng_state()) else [_FIXED_NOISE]
        if not transformed:
            return
        stored = self.labels(self.rows)
        labels = np.concatenate([labels_of(self._item(row), target.per_node) for row in self.rows.tolist()])
        if target.values and not np.array_equal(labels, stored.ravel().astype(np.float32)):
            raise ExpgenError("the transform must leave the counts in y as they are: they are normalised in training")
        if not target.values and (labels.shape != stored.shape or (labels % 1).any()):
            raise ExpgenError(f"after the transform, y must still hold one class for each {target.owner}")
        self._labels[self.label_rows(self.rows)] = stored if target.values else labels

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
