"""A dataset as one model meets it in training: its PyG items after the transforms, and their labels."""

import copy
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import torch

from expgen.data.view import View
from expgen.graphs.graphset import GraphSet
from expgen.graphs.splits import STANDARD, Parts
from expgen.models.edge_inputs import with_both_forms
from expgen.models.leaks import require_no_leak
from expgen.models.record import Model, applied
from expgen.models.remedies import naming_size_limit
from expgen.models.sample import Sample
from expgen.pyg.items import item_of, label_name
from expgen.pyg.labels import labels_of, require_in_step
from expgen.pyg.link_data import as_link_data
from expgen.pyg.node_order import appended_nodes
from expgen.support.arrays import Array, offsets, ranges
from expgen.support.errors import ExpgenError
from expgen.support.randomness import mapped_in_random_order
from expgen.training.registry import protocol_of
from expgen.training.second_dataset import labels_as_in, made_alike

_KEPT_ITEMS = 30_000  # building an item costs as much as a small model's step on it, and keeping it about 10 kB
_FIXED_NOISE = (
    "pre_transform draws random numbers, which then stay the same in every epoch: transform draws them afresh"
)


class Drawn(NamedTuple):
    """Some graphs at one access. A transform may put their nodes or links in another order at the next."""

    items: list[Any]
    labels: Array  # as positions in `Examples.classes`, or as rows of values
    scored: Array  # for each label, whether it counts in the score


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
        edge_types = self._give_both_forms_of_edge_types()
        self._data = self._views[0].dataset
        self.target = self._data.target
        self.protocol = protocol_of(self.target)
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
            edge_types=edge_types,
        )
        owners: list[Model | View] = [model, *self._views]
        self.is_transformed = any(owner.transform is not None or owner.pre_transform is not None for owner in owners)
        # Someone else's items have their nodes and links in an order of their own.
        has_own_order = self.target.per != "graph" and any(one.originals for one in self._views)
        self._rereads_labels = any(owner.transform is not None for owner in owners)
        self._has_new_labels = False  # whether the transforms do more to the labels than reorder them
        with naming_size_limit(self.sample):
            self._run_pre_transform()
            stored = self._labels.copy()
            if self.is_transformed or has_own_order:
                self._read_labels_again()
            if self.is_transformed:
                self._require_no_leak(stored)
        self._number_classes()

    def _give_both_forms_of_edge_types(self) -> int:
        """Complete the edge inputs of someone else's items, and return the number of edge types."""
        originals, count = with_both_forms([item for view in self._views for item in view.originals])
        remaining = iter(originals)
        self._views = [replace(view, originals=list(islice(remaining, len(view.originals)))) for view in self._views]
        return max([count, *(view.dataset.target.legend.edge_types for view in self._views if not view.originals)])

    def _read_arrays(self) -> None:
        target = self.target
        datasets = [view.dataset for view in self._views]
        bare = [replace(data.graphs, node_data={}, graph_data={}, links=None) for data in datasets]
        self.graphs = GraphSet.joined(bare)
        self.num_nodes = self.graphs.num_nodes
        self._label_counts = np.concatenate([data.graphs.counts_per(target.per) for data in datasets])
        self._label_bounds = offsets(self._label_counts)
        self._labels = np.concatenate([labels_as_in(self._data, data) for data in datasets])
        self._numbers = list(map(self._class_numbers, self._views))
        self._scored = np.concatenate([data.target.scored(data.graphs) for data in datasets])
        self._subsets = np.concatenate([data.target.subset_numbers(data.graphs) for data in datasets])
        self._starts = np.concatenate([data.target.starts(data.graphs) for data in datasets])
        self.is_easier = np.concatenate([data.target.is_easier(data.graphs) for data in datasets])

    def _class_numbers(self, view: View) -> dict[float, int]:
        """Return the number of the class that each label of the view's items stands for."""
        if self.target.values:
            return {}
        labels, firsts = np.unique(_labels_in_items(view), return_index=True)
        return dict(zip(labels.tolist(), labels_as_in(self._data, view.dataset)[firsts].tolist(), strict=True))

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

    def _run_pre_transform(self) -> None:
        state = torch.get_rng_state()
        self._kept: dict[int, Any] = {}
        if self._model.pre_transform is not None or (not self.is_transformed and len(self.rows) <= _KEPT_ITEMS):
            rows = self.rows.tolist()
            items = mapped_in_random_order(lambda row: applied(self._stored(row), self._model.pre_transform), rows)
            self._kept = dict(zip(rows, items, strict=True))
        if not torch.equal(state, torch.get_rng_state()):
            self.warnings.append(_FIXED_NOISE)

    def _read_labels_again(self) -> None:
        """Take the labels as the transforms leave them, and note whether the transforms add nodes."""
        target = self.target
        found = []
        appends_nodes = target.per != "graph" or self.protocol.reads_node_rows
        before = np.concatenate(list(map(_labels_in_items, self._views))).astype(np.float32)
        for row in self.rows.tolist():
            item, graph = self._item(row), self.graphs[row]
            found.append(self._labels_on(item, row))
            if target.per != "graph":
                require_in_step(self._untransformed(row), item, self._stored_graph(row), target)
            own = before[self._label_bounds[row] : self._label_bounds[row + 1]]
            self._has_new_labels |= not np.array_equal(np.sort(own, 0), np.sort(found[-1][0].astype(np.float32), 0))
            if appends_nodes and getattr(item, "num_nodes", None) != graph.num_nodes:
                appends_nodes = appended_nodes(item, graph) > 0
        self.sample = self.sample._replace(appends_nodes=appends_nodes)

        if self._has_new_labels and target.values:
            raise ExpgenError("the transform must leave the counts in y as they are: they are normalised in training")
        places = self.label_rows(self.rows)
        numbered = [self._numbered(labels, row) for row, (labels, _) in zip(self.rows.tolist(), found, strict=True)]
        self._labels[places] = np.concatenate(numbered)
        self._scored[places] = np.concatenate([scored for _, scored in found])

    def _labels_on(self, item: Any, row: int) -> tuple[Array, Array]:
        """Return the labels that an item carries, and which of them are scored."""
        target = self.target
        labels, scored = labels_of(item, self._stored_graph(row), self._place(row)[0].dataset.target)
        count = self._label_counts[row]
        if target.values and len(labels) == count * len(target.values):
            return labels.reshape(count, len(target.values)), scored
        if target.values:
            raise ExpgenError(f"after the transform, y must still hold the counts of each {target.per}")
        if len(labels) != count or len(scored) != count or (labels % 1).any():
            name = label_name(target)
            raise ExpgenError(f"after the transform, {name} must still hold one class for each {target.per}")
        return labels, scored

    def _numbered(self, labels: Array, row: int) -> Array:
        if self.target.values:
            return labels
        if self._has_new_labels:
            return labels.astype(np.int64)
        numbers = self._numbers[row >= len(self._data)]
        return np.array([numbers.get(label, -1) for label in labels.tolist()], np.int64)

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
        if view.originals:
            return as_link_data(copy.deepcopy(view.originals[position]))
        return item_of(view.dataset, position)

    def _stored_graph(self, row: int) -> GraphSet:
        view, position = self._place(row)
        return view.dataset.graphs.single(position)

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

    def drawn(self, rows: Array) -> Drawn:
        """Return these graphs with their labels, which are read from the very items that the model will get."""
        items = self.items(rows)
        if not self._rereads_labels:
            return Drawn(items, self.labels(rows), self.scored(rows))
        found = list(map(self._labels_on, items, rows.tolist()))
        labels = np.concatenate([self._numbered(own, row) for row, (own, _) in zip(rows.tolist(), found, strict=True)])
        if not self.target.values:
            if not np.isin(labels, self.classes).all():
                raise ExpgenError("the transform gives a class now that it did not give at first")
            labels = np.searchsorted(self.classes, labels)
        return Drawn(items, labels, np.concatenate([scored for _, scored in found]))

    def sizes(self, rows: Array) -> list[int]:
        return list(self.num_nodes[rows].tolist())

    def label_rows(self, rows: Array) -> Array:
        """The places of these graphs' labels among all labels."""
        return ranges(self._label_bounds[rows], self._label_counts[rows])

    def labels(self, rows: Array) -> Array:
        """Return the labels that these graphs had at their first access. Only `drawn` matches labels with items."""
        return self._labels[self.label_rows(rows)]

    def scored(self, rows: Array) -> Array:
        """For each label, whether it counts in the score."""
        return self._scored[self.label_rows(rows)]

    def units(self, rows: Array) -> Array:
        """For each label, the number of its pair, or else of its graph. In a lone graph, each label is a unit."""
        if len(rows) == 1:
            return self.label_rows(rows)
        return np.repeat(rows // self.target.graphs_per_item, self._label_counts[rows])

    def starts_of_units(self, rows: Array) -> dict[int, int]:
        if (self._starts[rows] < 0).any() or len(rows) == 1:
            return {}
        return dict(zip((rows // self.target.graphs_per_item).tolist(), self._starts[rows].tolist(), strict=True))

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
