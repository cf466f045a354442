"""A dataset as the training loop sees it: items, labels, and which graphs are for what."""

import logging
import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from expgen.arrays import Array, offsets, ranges
from expgen.errors import ExpgenError, OptionError, whole_number
from expgen.graphs.graphset import GraphSet
from expgen.pyg.datasets.dataset import GraphDataset, Transform, labels_of
from expgen.pyg.datasets.named import opened
from expgen.pyg.models.first_call import naming_size_limit
from expgen.pyg.models.guarding import private_randomness
from expgen.pyg.training.items import Items
from expgen.splits import MAIN, STANDARD

Parts = dict[str, Array]
"""The rows of train, valid, and then each test set."""

_SMALL = 200


class Task:
    """Rows number the graphs of the dataset's splits, and then those of a second dataset that is only tested on.

    Each source is a path or one of our PyG datasets. `reading` has the options for files. With `sample`, each
    split keeps about so many graphs.
    """

    def __init__(
        self,
        source: Any,
        test_on: Any = None,
        transform: Transform = None,
        pre_transform: Transform = None,
        max_nodes: int | None = None,
        sample: int | None = None,
        **reading: Any,
    ) -> None:
        self.warnings: list[str] = []
        views = self._fitting(_views(source, reading), max_nodes)
        views = views if sample is None else [_sampled(view, sample) for view in views]
        others = [] if test_on is None else self._fitting(_views(test_on, reading), max_nodes)
        first = views[0]
        self.name, self.digest, self._blind = first.name, first.digest, first._source.blind
        self.target = first._target
        if others:
            self.target = replace(self.target, node_types=_require_alike(first, others[0]))
        for view in (*views, *others):
            view._target = replace(view._target, node_types=self.target.node_types)
        graphs = [view._graphs() for view in (*views, *others)]
        self._graph_sets, self.num_nodes = graphs, np.concatenate([part.num_nodes for part in graphs])
        if not self.num_nodes.all():
            raise ExpgenError(f"{self.name} holds a graph with no nodes, which no model can take")
        self.corrupted = np.concatenate([part.graph_data.get("corrupted", np.zeros(len(part))) for part in graphs])
        self._node_bounds = offsets(self.num_nodes)
        if name := self.target.node_labels:
            self._node_labels = np.concatenate([part.node_data[name] for part in graphs[: len(views)]])

        starts = offsets(np.array(list(map(len, graphs)))).tolist()
        self._tested = {f"all of {others[0].name}": np.arange(starts[len(views)], starts[-1])} if others else {}
        self._splits = {
            name: start + rows
            for view, start in zip(views, starts, strict=False)
            for name, rows in _splits_of(view).items()
            if len(rows)
        }
        # Splits that are stored apart are numbered on from each other.
        self._positions = first._view_positions() if first.split == MAIN or len(views) == 1 else np.arange(starts[-1])

        self._items = Items([*views, *others], transform, pre_transform)
        self.sample_rows = np.array([self.num_nodes.argmax(), self.num_nodes.argmin()])
        self.source = self._items.source(int(self.sample_rows[0]))
        with private_randomness(0), naming_size_limit(self.source):
            self.warnings += self._items.prepare()
            labels = self._final_labels([*views, *others])
            self.sample = list(map(self.item, self.sample_rows.tolist()))  # for a model's first call
        self.classes = np.zeros(0, int) if self.target.values else np.unique(labels)  # the labels that occur
        if len(self.classes) == 1:
            raise ExpgenError(f"{self.name} has only one class, so there is nothing to learn")
        self._labels = labels if self.target.values else np.searchsorted(self.classes, labels)
        self.outputs = len(self.target.values) or len(self.classes)

    def _fitting(self, views: list[GraphDataset], max_nodes: int | None) -> list[GraphDataset]:
        if max_nodes is None:
            return views
        limit, name, together = whole_number("max_nodes", max_nodes, 1), views[0].name, views[0].graphs_per_item
        fits = [np.repeat(view._graphs().num_nodes.reshape(-1, together).max(1) <= limit, together) for view in views]
        if not fits[0].any():
            raise OptionError(f"{name} has nothing of {limit} nodes or fewer")
        if left := sum(int((~mask).sum()) for mask in fits):
            self.warnings.append(f"max_nodes={limit} leaves out {left} graphs, so the scores are not those of {name}")
        return [view[np.flatnonzero(mask).tolist()] for view, mask in zip(views, fits, strict=True) if mask.any()]

    def _final_labels(self, views: list[GraphDataset]) -> Array:
        """A transform may change the labels, so they are read again."""
        stored, target = np.concatenate([view._stored_labels() for view in views]), self.target
        if not self._items.transformed:
            return stored
        labels = np.concatenate([labels_of(self.item(row), target.per_node) for row in range(len(self.num_nodes))])
        if target.values and not np.array_equal(labels, stored.ravel().astype(np.float32)):
            raise ExpgenError("the transform must leave the counts in y as they are: they are normalised in training")
        if not target.values and (labels.shape != stored.shape or (labels % 1).any()):
            raise ExpgenError(f"after the transform, y must still hold one class for each {target.owner}")
        return stored if target.values else labels.astype(np.int64)

    @cached_property
    def graphs(self) -> GraphSet:
        """Before any transform, for a task with no second dataset."""
        return GraphSet.joined(self._graph_sets)

    def item(self, row: int) -> Any:
        return self._items[row]

    def label_rows(self, rows: Array) -> Array:
        """Which labels belong to these graphs."""
        return ranges(self._node_bounds[rows], self.num_nodes[rows]) if self.target.per_node else rows

    def labels(self, rows: Array) -> Array:
        """Places in `classes`, or rows of values."""
        return self._labels[self.label_rows(rows)]

    def node_labels(self, rows: Array) -> Array:
        """Those that help with a graph's class."""
        return np.asarray(self._node_labels[ranges(self._node_bounds[rows], self.num_nodes[rows])])

    def units(self, rows: Array) -> Array:
        """For each label, the number of its pair, or else of its graph."""
        items = rows // self.target.graphs_per_item
        return np.repeat(items, self.num_nodes[rows]) if self.target.per_node else items

    def parts(self, folds: int | None) -> Iterator[Parts]:
        standard = {name: rows for name, rows in self._splits.items() if name in STANDARD}
        others = {name: rows for name, rows in self._splits.items() if name not in STANDARD}
        pool = np.sort(np.concatenate(list((standard or others).values())))
        # A row named "test" would pass for the blind split.
        test = f"held out from {' and '.join(standard)}" if "test" in self._blind and standard else "test"
        if folds:
            divisions = self._divided(pool, folds)
        elif len(standard) == 3:
            divisions = [[standard[name] for name in STANDARD]]
        elif standard.keys() == {"train", "test"}:
            ((train, valid, rest),) = self._divided(standard["train"], None)
            divisions = [[np.sort(np.concatenate([train, rest])), valid, standard["test"]]]
        else:
            divisions = self._divided(pool, None)
        for division in divisions:
            if not all(map(len, division)):
                raise ExpgenError(f"{self.name} is too small to give train, valid and test sets: try --folds 3")
            parts = dict(zip(("train", "valid", test), division, strict=True))
            if standard:
                parts |= others
            elif self.target.division.period and len(others) > 1:
                parts |= {f"test: {name}": np.intersect1d(division[2], rows) for name, rows in others.items()}
            yield parts | self._tested

    def _divided(self, pool: Array, folds: int | None) -> list[list[Array]]:
        rule, positions = self.target.division, self._positions[pool]
        labels = self.labels(pool) if rule.stratified else None
        divisions = rule.folds(positions, labels, folds) if folds else [rule.fresh_split(positions, labels)]
        return [[pool[part] for part in division] for division in divisions]


def _views(source: Any, reading: dict[str, Any]) -> list[GraphDataset]:
    """In their stored order. A whole dataset that was opened with its first split brings the others along."""
    if isinstance(source, str | os.PathLike):
        source = opened(source, **reading)
    if not isinstance(source, GraphDataset):
        raise ExpgenError(f"expected a path or one of expgen's datasets, not {type(source).__name__}")
    if not source._target.arrays:
        raise ExpgenError(f"{source.name} has no labels to train on")
    view = source.index_select(np.argsort(source._view_positions()).tolist())
    pairs = view._view_positions() // 2
    if source._target.paired and not np.array_equal(pairs[::2], pairs[1::2]):
        raise ExpgenError("this subset parts some pairs: select graphs 2i and 2i + 1 together")
    first, *rest = source._source.whole
    if len(source) < source.len() or source.split != first:
        return [view]
    if blind := source._source.blind:
        logging.getLogger("expgen").warning("skipped in %s, as blind: %s", source.root, ", ".join(blind))
    return [view, *map(source._other_split, rest)]


def _sampled(view: GraphDataset, graphs: int) -> GraphDataset:
    """The first of each split, and the largest of all. A small dataset stays whole, or it could lose classes."""
    if len(view) <= _SMALL:
        return view
    rows = np.concatenate([[view._graphs().num_nodes.argmax()], *(part[:graphs] for part in _splits_of(view).values())])
    return view.index_select(np.unique([rows, rows ^ 1] if view._target.paired else rows).tolist())  # type: ignore[no-any-return]


def _splits_of(view: GraphDataset) -> Parts:
    if view.split == MAIN:
        return view._target.division.standard_split(view._view_positions())
    splits = view._splits or {view.split: view._view_positions()}
    return {name: np.flatnonzero(np.isin(view._view_positions(), positions)) for name, positions in splits.items()}


def _require_alike(dataset: GraphDataset, other: GraphDataset) -> tuple[int, ...]:
    """Whether a model of the first can be tested on the second. Returns the node types that their inputs need."""
    ours, theirs = dataset._target, other._target
    if (ours.per_node, ours.values) != (theirs.per_node, theirs.values) or (ours.paired and not theirs.paired):
        raise ExpgenError(f"--test-on {other.name} has {theirs}, but {dataset.name} has {ours}")
    if bool(ours.ranks) != bool(theirs.ranks):
        raise ExpgenError(f"only one of {dataset.name} and {other.name} has node ranks for its input")
    if ours.meaning and theirs.meaning and ours.meaning != theirs.meaning:
        message = "--test-on poses another task: its labels are for %s, and those in training for %s"
        logging.getLogger("expgen").warning(message, theirs.meaning, ours.meaning)
    types = tuple(sorted({*ours.node_types, *theirs.node_types}))
    if any(view.pre_transform and view._target.node_types != types for view in (dataset, other)):
        raise ExpgenError(
            f"{dataset.name} and {other.name} have different node types: use transform, not pre_transform"
        )
    return types
