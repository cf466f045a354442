"""The PyG dataset of every kind: items are built straight from the shards, with no processed copy."""

import copy
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
import torch
import torch_geometric
from torch import Tensor
from torch_geometric.data import Data

from expgen.data.stored import read_stored
from expgen.data.view import Transform, View
from expgen.dataset import Dataset
from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.graphs.splits import ALL, MAIN, STANDARD, contiguous_folds
from expgen.pyg.cache import Processed, cached
from expgen.pyg.cache_key import certain_key
from expgen.pyg.generators import restoring_generators
from expgen.pyg.items import item_of, label_name, with_padded_masks
from expgen.pyg.labels import ItemLabels, labels_of, require_in_step
from expgen.pyg.node_order import appended_nodes
from expgen.store.manifest import FILE_NAME
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError, one_of
from expgen.support.files import PathLike
from expgen.support.randomness import mapped_in_random_order
from expgen.target import Target
from expgen.wl import compare
from expgen.wl.separation import NOT_COMPUTED, stored_profile

D = TypeVar("D", bound="GraphDataset")

_RUN_SETTINGS = {"jobs", "executor", "progress"}


class Fold(NamedTuple):
    """Index tensors: `dataset[fold.train]` is the training set."""

    train: Tensor
    valid: Tensor
    test: Tensor


def stored_as(root: PathLike, fits: Callable[[Target], bool]) -> Dataset:
    data = read_stored(root)
    if not fits(data.target):
        raise ExpgenError(f"{root} holds another kind of dataset, with {data.target}: open it with expgen.pyg.load")
    return data


@contextmanager
def logged(log: bool) -> Iterator[None]:
    """Say what PyG's own datasets say while they process."""
    if log:
        print("Processing...", file=sys.stderr)
    yield
    if log:
        print("Done!", file=sys.stderr)


class GraphDataset(torch_geometric.data.Dataset):
    """One split of a dataset. The dataset's `Target` decides what an item holds, and how the dataset is divided."""

    graphs_per_item = 1

    _make: ClassVar[Callable[..., Any]]

    @staticmethod
    def _fits(target: Target) -> bool:
        return True

    def __init__(
        self,
        root: PathLike,
        transform: Transform = None,
        pre_transform: Transform = None,
        pre_filter: Transform = None,
        force_reload: bool = False,
        *,
        split: str | None = None,
        digest: str | None = None,
        cache_key: str | None = None,
        log: bool = False,
        **options: Any,
    ) -> None:
        if "out" in options or "force" in options:
            raise TypeError(f"{', '.join(options)} cannot all be dataset options: call the make_ function")
        # With options, generate the dataset if it is absent, and insist on them if it is not.
        if options.keys() - _RUN_SETTINGS or (options and not Path(root, FILE_NAME).expanduser().exists()):
            type(self)._make(out=root, **options)
        data = stored_as(root, self._fits)
        self._open(data, split, transform, pre_transform, pre_filter, force_reload, log, cache_key, digest)

    @classmethod
    def _of(cls: type[D], data: Dataset, split: str | None, *settings: Any, **options: Any) -> D:
        dataset = cls.__new__(cls)
        dataset._open(data, split, *settings, **options)
        return dataset

    def _open(
        self,
        data: Dataset,
        split: str | None,
        transform: Transform = None,
        pre_transform: Transform = None,
        pre_filter: Transform = None,
        force_reload: bool = False,
        log: bool = False,
        cache_key: str | None = None,
        digest: str | None = None,
    ) -> None:
        if digest is not None:
            actual = data.store.computed_digest() if data.store else data.digest
            if actual != digest:
                raise ExpgenError(f"{data.name} has the digest {actual}, not the required {digest}")
        super().__init__(None, transform, pre_transform, pre_filter, log=log, force_reload=force_reload)
        self.name, self.digest, self.split = data.name, data.digest, split or data.default
        self.root = data.store and str(data.store.path)
        self.graphs_per_item = data.target.graphs_per_item
        self._data, self.target, self._cache_key = data, data.target, cache_key
        self._positions = data.positions(self.split)
        # Each stored split numbers its pairs from 0.
        self._start = int(self._positions[0]) if data.store and self.split in data.store.splits else 0
        self._items: list[Any] | None = None
        data.preload(self._positions)
        if pre_transform is None and pre_filter is None:
            return
        settings = (
            (pre_transform, pre_filter) if cache_key is None else (str(cache_key), not pre_transform, not pre_filter)
        )
        key = certain_key([self.digest, self.split, self._start, settings]) if self.root else None
        if self.root and key:
            path = Path(self.root, "cache", f"{key}.pt")
            kept, items = cached(path, self._preprocess, self._pre_transformed, force_reload)
        else:
            kept, items = self._preprocess()
        self._positions = np.array(kept, np.int64)
        self._items = None if pre_transform is None else items

    def _other_split(self: D, split: str) -> D:
        """Open another split of the dataset, with the same transforms."""
        other = copy.copy(self)
        transforms = self.transform, self.pre_transform, self.pre_filter
        other._open(self._data, split, *transforms, self.force_reload, False, self._cache_key)
        return other

    def _preprocess(self) -> Processed:
        items = self._positions.reshape(-1, self.graphs_per_item).tolist()
        with logged(self.log):
            if self.pre_filter is not None:  # a pair stays only if both its graphs do
                items = [item for item in items if all(self.pre_filter(self._raw(position)) for position in item)]
            kept = [position for item in items for position in item]
            return kept, [] if self.pre_transform is None else mapped_in_random_order(self._pre_transformed, kept)

    def _pre_transformed(self, position: int) -> Any:
        return with_padded_masks(self.pre_transform(self._raw(position)))

    def _raw(self, position: int) -> Data:
        return item_of(self._data, position, self._start)

    def as_view(self) -> View:
        """Return the graphs and the transforms that training uses.

        A whole dataset that was opened at its default split brings its other splits along.
        """
        data = self._data
        parts = [self]
        if len(self) == self.len() and self.split == data.default:
            last = data.positions(data.default)[-1]
            parts += [self._other_split(name) for name, rows in data.splits.items() if rows[0] > last]
        return self._view_of(parts)

    def as_view_of_splits(self, splits: Mapping[str, Any]) -> View | None:
        """Return a view with these splits, if they are all parts of this dataset that have its transforms."""

        def settings(part: Any) -> Any:
            return isinstance(part, GraphDataset) and (part.digest, part.target, part.pre_transform, part.transform)

        if any(settings(part) != settings(self) or not len(part) for part in splits.values()):
            return None
        view = self._view_of(list(splits.values()))
        division = self.target.division
        if division.pooled == "by default" and len(splits.keys() & set(STANDARD)) > 1:
            division = replace(division, pooled="on request")
        rows = {str(name): np.unique(part._view_positions()) for name, part in splits.items()}
        return replace(view, dataset=replace(self._data, splits=rows, target=replace(self.target, division=division)))

    def _view_of(self, parts: list["GraphDataset"]) -> View:
        for part in parts if self.target.paired else ():
            pairs = np.sort(part._view_positions()) // 2
            if not np.array_equal(pairs[::2], pairs[1::2]):
                raise ExpgenError("this subset parts some pairs: select graphs 2i and 2i + 1 together")
        rows = np.unique(np.concatenate([part._view_positions() for part in parts]))
        items = {
            row: item for part in parts for row, item in zip(part._positions.tolist(), part._items or (), strict=False)
        }
        return View(self._data, rows, self.pre_transform, self.transform, items)

    def _view_positions(self) -> Array:
        """Where the graphs of this dataset, or of this subset of it, are stored."""
        return self._positions if self._indices is None else self._positions[np.asarray(self._indices, np.int64)]

    def _position(self, index: int) -> int:
        return int(self._positions[self.indices()[index]])

    def _graph(self, index: int) -> Graph:
        graphs, place = self._data.locate(self._position(index))
        return graphs[place]

    def _graphs(self) -> GraphSet:
        return self._data.graphs.take(self._view_positions())

    def _column(self, name: str) -> Array | None:
        """A stored value for each graph, without reading the edges."""
        columns = [graphs.graph_data[name].copy() for _, graphs, _ in self._data.chunks() if name in graphs.graph_data]
        return np.concatenate(columns)[self._view_positions()] if columns else None

    def _untransformed(self, index: int) -> Data:
        return self._raw(self._position(index))

    def _stored_labels(self) -> Array:
        if not self.target.arrays:
            raise ExpgenError(f"{self.name} has no labels")
        column = None if self.target.values else self._column(self.target.arrays[0])
        return self.target.labels(self._graphs()) if column is None else column.astype(np.int64)

    def _final_labels(self) -> ItemLabels | None:
        """Return the labels as the transforms leave them, or None if they differ from one access to the next."""
        if self.transform is None and self.pre_transform is None:
            return ItemLabels(self._stored_labels().ravel(), self.target.scored(self._graphs()))
        with restoring_generators():
            first, second = self._labels_at_one_access(), self._labels_at_one_access()
        return first if all(map(np.array_equal, first, second)) else None

    def _labels_at_one_access(self) -> ItemLabels:
        stored = self._graphs()
        found = [ItemLabels(np.zeros(0), np.zeros(0, bool))]
        for index in range(len(self)):
            item = self[index]
            require_in_step(self._untransformed(index), item, stored.single(index), self.target)
            found.append(labels_of(item, stored.single(index), self.target))
        return ItemLabels(*map(np.concatenate, zip(*found, strict=True)))

    def _own_nodes(self) -> Array:
        """Return for each node, as the transforms leave the graphs, whether it is a graph's own and not added."""
        masks = [np.zeros(0, bool)]
        with restoring_generators():
            for index in range(len(self)):
                graph = self._graph(index)
                masks.append(np.arange(graph.num_nodes + appended_nodes(self[index], graph)) < graph.num_nodes)
        return np.concatenate(masks)

    @property
    def y(self) -> Tensor:
        """The labels of this dataset or subset. As in PyG, `pre_transform` has been applied and `transform` not."""
        if self._items is None or not self.target.arrays or not len(self):
            return torch.from_numpy(self._stored_labels()).to(torch.float32 if self.target.values else torch.long)
        return torch.cat(
            [torch.atleast_1d(torch.as_tensor(self._items[index][label_name(self.target)])) for index in self.indices()]
        )

    @property
    def num_classes(self) -> int:
        """The number of classes in the labels as the transforms leave them.

        For counts it is the number of columns, as in PyG.
        """
        declared = len(self.target.values) or self.target.classes
        if not self.target.arrays or (self.transform is None and self.pre_transform is None):
            return declared
        whole = copy.copy(self)
        whole._indices = None
        with restoring_generators():
            labels = whole._labels_at_one_access().values
        stored = whole._stored_labels().ravel()
        if np.array_equal(np.sort(labels), np.sort(stored)):
            return declared
        if len(labels) > len(stored) and not self.target.values:  # one-hot
            return len(labels) // len(stored)
        return int(super(GraphDataset, whole).num_classes if (labels % 1).any() else labels.max() + 1)

    @property
    def left_out(self) -> list[str]:
        """What someone else's files hold beside these graphs, such as further columns."""
        return list(self._data.left_out)

    @property
    def class_names(self) -> list[int | str]:
        """The label that each class stands for, before any transform."""
        return self.target.names_of_classes if self.target.arrays and not self.target.values else []

    @property
    def node_type_names(self) -> list[Any]:
        """What each column of `x` stands for, before any transform."""
        return self.target.names_of_node_types

    @property
    def edge_type_names(self) -> list[Any]:
        """What each value of `edge_type` stands for. The list is empty if the edges have no types."""
        return list(self.target.legend.edges.names)

    @property
    def patterns(self) -> list[str]:
        """In a counting task, the pattern of each column of `y`."""
        return list(self.target.values)

    @property
    def mean(self) -> Tensor:
        """In a counting task, each pattern's mean over the training split, whichever split this is."""
        return self._in_training("mean")

    @property
    def std(self) -> Tensor:
        """The standard deviation that goes with `mean`. For `substructures`, both are those of all the graphs."""
        return self._in_training("std")

    def _in_training(self, statistic: str) -> Tensor:
        if not self.target.statistics:
            raise ExpgenError(f"{self.name} has no counts in a training split, so their {statistic} is not known")
        return torch.tensor([self.target.statistics[name][statistic] for name in self.patterns])

    def _pair_position(self, i: int) -> int:
        one, other = self._position(2 * i), self._position(2 * i + 1)
        if not self.target.paired or one ^ other != 1:
            raise ExpgenError(f"graphs {2 * i} and {2 * i + 1} of this dataset or subset are not a pair")
        return one

    def pair(self, i: int) -> tuple[Any, Any]:
        """Return the graphs 2i and 2i + 1. A subset that has parted the two raises `ExpgenError`."""
        self._pair_position(i)
        return self[2 * i], self[2 * i + 1]

    def profile(self, i: int) -> dict[str, int]:
        """Return the tests that separate pair i, weakest first, with the round in which each test does so.

        The profile covers the tests up to 2-fwl. If none of them separates the pair, it holds the first level that
        does.
        """
        graphs, place = self._data.locate(self._pair_position(i))
        if "rounds" not in graphs.graph_data or graphs.graph_data["rounds"][place] == NOT_COMPUTED:
            advice = f"use expgen.wl.separating_tests(*dataset.pair({i}))"
            raise ExpgenError(f"{self.name} stores no profile for this pair: {advice}")
        profile = stored_profile(graphs.graph_data, place)
        named = self.target.claims.separated_by
        if "2-fwl" in profile or named is None or named in profile:
            return profile
        # The stored rounds are those of the named test, which is not the first level that separates the pair.
        return {test: compare(graphs[place], graphs[place ^ 1], test=test).round or 0 for test in profile}

    def get_idx_split(self) -> dict[str, Tensor]:
        """Return the indices of train, valid and test.

        Of every 20 pairs, 16 go to train, two to valid and two to test.
        """
        positions, data = self._view_positions(), self._data
        if data.default in STANDARD and self.split != ALL:
            raise ExpgenError(f"{self.name} is stored split by split: open each with split=")
        if data.default == MAIN and self.split not in (MAIN, ALL, *STANDARD):
            raise ExpgenError(f"{self.split} is for testing only: the main split holds train, valid and test")
        if data.default == MAIN or data.splits.keys() >= set(STANDARD):
            parts = {name: np.flatnonzero(np.isin(positions, data.splits.get(name, ()))) for name in STANDARD}
        else:
            parts = self.target.division.standard_split(positions)
        return {name: torch.from_numpy(indices) for name, indices in parts.items()}

    def folds(self, k: int | None = None, group: str = "pair") -> Iterator[Fold]:
        """The (train, valid, test) indices that `cross_validate` uses: by default ten folds, or five for CSL.

        `group="core"` also keeps the pairs that share a core in one fold.
        """
        k = (5 if self.target.division.block_validates else 10) if k is None else k
        if self.split == ALL:
            self.target.division.require_poolable(self._data.splits)
        if one_of("group", group, ("pair", "core")) == "pair":
            labels = self._stored_labels() if self.target.division.stratified else None
            folds = self.target.division.folds(self._view_positions(), labels, k)
        else:
            cores = self._column(self.target.groups or "")
            if cores is None:
                raise ExpgenError(f"{self.name} has no cores")
            folds = contiguous_folds(cores, k, "cores")
        return (Fold(*map(torch.from_numpy, fold)) for fold in folds)

    def len(self) -> int:
        return len(self._positions)

    def get(self, idx: int) -> Any:
        # A whole copy, since a transform may change tensors in place.
        return self._raw(int(self._positions[idx])) if self._items is None else copy.deepcopy(self._items[idx])

    def __getitem__(self, idx: Any) -> Any:
        return with_padded_masks(super().__getitem__(idx))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self)}, name={self.name!r}, split={self.split!r})"
