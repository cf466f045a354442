"""A dataset as the training loop sees it: features, labels, and which graphs are for what."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch_geometric.data import Data

from expgen.arrays import Array, owners
from expgen.errors import ExpgenError
from expgen.files import PathLike
from expgen.formats.collection import Collection
from expgen.graphs.graphset import GraphSet
from expgen.kinds import GRAPHS, NODE_TASK, PAIRS
from expgen.kinds.loading import read_graphs
from expgen.pyg.folds import contiguous_folds
from expgen.store.splits import STANDARD, standard_split

Parts = dict[str, GraphSet]
"""Train, valid, and then each test set."""


@dataclass(frozen=True)
class Task:
    data: Collection
    other: Collection | None  # a second dataset, used only for testing
    kind: str
    node_types: Array
    labels: Array  # the label that each class number stands for

    @property
    def largest(self) -> int:
        return max(int(source.graphs.num_nodes.max()) for source in (self.data, self.other) if source)

    def parts(self, folds: int | None, seed: int) -> Iterator[Parts]:
        splits = self.data.splits
        extra = {name: rows for name, rows in splits.items() if name not in STANDARD} if len(splits) > 1 else {}
        if folds is None and all(len(splits.get(name, ())) for name in STANDARD):
            divisions = [[splits[name] for name in STANDARD]]
        else:
            pool = np.sort(
                np.concatenate([rows for name, rows in splits.items() if name not in extra] or [*extra.values()])
            )
            extra = extra if len(extra) < len(splits) else {}
            divisions = [[pool[part] for part in division] for division in self._divide(pool, folds, seed)]
        for division in divisions:
            rows = dict(zip(STANDARD, division, strict=True)) | extra
            if not all(map(len, rows.values())):
                raise ExpgenError(f"{self.data.name} is too small to give train, valid and test sets: try --folds 3")
            parts = {name: self.data.graphs.take(picks) for name, picks in rows.items()}
            yield parts | ({f"all of {self.other.name}": self.other.graphs} if self.other else {})

    def _divide(self, pool: Array, folds: int | None, seed: int) -> list[list[Array]]:
        groups = np.arange(len(pool)) // (2 if self.kind == PAIRS else 1)
        if self.kind == GRAPHS:  # files are often sorted by class, so deal each class out evenly, in random order
            labels = self.data.graphs.graph_data["y"][pool]
            place = np.zeros(len(pool))
            rng = np.random.default_rng(seed)
            for label in np.unique(labels):
                members = np.flatnonzero(labels == label)
                place[members] = (rng.permutation(len(members)) + 0.5) / len(members)
            order = np.argsort(place, kind="stable")
            divisions = list(contiguous_folds(groups, folds or min(10, max(3, len(pool))), "graphs"))
            return [[order[part.numpy()] for part in fold] for fold in divisions[: folds or 1]]
        if folds is None:
            return [list(standard_split(groups).values())]
        return [[part.numpy() for part in fold] for fold in contiguous_folds(groups, folds, "items")]

    def targets(self, graphs: GraphSet) -> Array:
        return np.searchsorted(self.labels, _labels(graphs, self.kind))

    def batch(self, graphs: GraphSet, device: torch.device, dtype: torch.dtype) -> Data:
        features = graphs.colours[:, None] == self.node_types
        if "rank" in graphs.node_data:
            features = graphs.scaled_ranks()[:, None]
        edges = graphs.union().edges.T
        return Data(
            torch.tensor(features, dtype=dtype),
            torch.from_numpy(np.concatenate([edges, edges[::-1]], axis=1)),
            y=torch.from_numpy(self.targets(graphs)),
            batch=torch.from_numpy(owners(graphs.num_nodes)),
            ptr=torch.from_numpy(graphs.node_bounds),
        ).to(device)


def load_task(
    path: PathLike, test_path: PathLike | None = None, tags: str = "auto", input_format: str | None = None
) -> Task:
    data, kind = _labelled(path, tags, input_format)
    other = None
    if test_path is not None:
        other, other_kind = _labelled(test_path, tags, input_format)
        if (other_kind == NODE_TASK) != (kind == NODE_TASK) or (kind == PAIRS and other_kind != PAIRS):
            raise ExpgenError(f"--test-on {test_path} holds {other_kind}, and {path} holds {kind}")
    sources = [source.graphs for source in (data, other) if source]
    labels = np.unique(np.concatenate([_labels(graphs, kind) for graphs in sources]))
    if len(labels) < 2:
        raise ExpgenError(f"{path} has only one class, so there is nothing to learn")
    return Task(data, other, kind, np.unique(np.concatenate([graphs.colours for graphs in sources])), labels)


def _labels(graphs: GraphSet, kind: str) -> Array:
    return graphs.node_data["label"] if kind == NODE_TASK else graphs.graph_data["y"]


def _labelled(path: PathLike, tags: str, input_format: str | None) -> tuple[Collection, str]:
    data = read_graphs(path, tags=tags, input_format=input_format)
    if not data.graphs.num_nodes.all():
        raise ExpgenError(f"{path} holds a graph with no nodes, which no model can take")
    if "label" in data.graphs.node_data:
        return data, NODE_TASK
    if "y" not in data.graphs.graph_data:
        raise ExpgenError(f"{path} has no labels to train on")
    return data, PAIRS if data.has_opposite_pairs else GRAPHS
