"""Pair datasets in PyG."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch_geometric.data import Data

from expgen.api import make_exp
from expgen.arrays import Array
from expgen.errors import ExpgenError, one_of
from expgen.files import PathLike
from expgen.kinds import KINDS, NODE_TASK
from expgen.pyg.base import InMemorySplit, StoredDataset, Transform, edge_index, open_store
from expgen.pyg.folds import Fold, contiguous_folds
from expgen.pyg.published import published_pairs
from expgen.sat.encoding import decode
from expgen.sat.formula import Formula
from expgen.store.splits import MAIN, STANDARD, standard_split

_ONE_HOT = np.eye(2, dtype=np.float32)


class ExpDataset(StoredDataset):
    """Certified pairs: graphs 2i and 2i + 1 are pair i, satisfiable (y = 1) and then unsatisfiable.

    Items have `x` (one-hot: clause, literal), `edge_index`, `y`, `pair_id`, `core_id`, `level`, `corrupted`
    and `core_mask`. A dataset made by `expgen encode` opens too: it has no pairs, and only the first three.

    `split` is "train", "valid", "test" or an extrapolation split; by default all of the main split.
    `digest` insists on that content. Any other keywords are `make_exp`'s: the dataset is then generated
    if it is absent, and refused if it was made with other options. `pre_filter` drops whole pairs.
    `pre_transform` results are cached on disk if it is one of PyG's or our transforms, or if `cache_key` names
    it; `force_reload` computes them again.
    """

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
        store = open_store(root, make_exp, options, digest)
        if store.kind == NODE_TASK:
            raise ExpgenError(f"{store.path} holds a node task: open it with TriangleDataset")
        self.name, self.digest = store.name, store.manifest["digest"]
        self.split = one_of("split", split or MAIN, [*store.splits, *STANDARD])
        self.graphs_per_item = KINDS[store.kind].graphs_per_item
        source, selection = store.splits[MAIN if self.split in STANDARD else self.split], None
        if self.split in STANDARD:
            selection = standard_split(np.arange(len(source)) // self.graphs_per_item)[self.split]
        cache = store.path, f"{self.digest} {self.split}"
        self._open(source, selection, (transform, pre_transform, pre_filter), cache, cache_key, force_reload, log)

    @classmethod
    def from_published(
        cls,
        path: PathLike,
        transform: Transform = None,
        pre_transform: Transform = None,
        pre_filter: Transform = None,
        force_reload: bool = False,
        *,
        log: bool = False,
    ) -> "ExpDataset":
        """Open GRAPHSAT.pkl, without running its code, or GRAPHSAT.txt, or a folder that holds one.

        The two published files are different draws: `name` says which this is. Cores and levels are computed.
        """
        dataset = cls.__new__(cls)
        graphs, dataset.name, dataset.digest = published_pairs(path)
        dataset.split, dataset.graphs_per_item = MAIN, 2
        dataset._open(
            InMemorySplit(graphs), None, (transform, pre_transform, pre_filter), None, None, force_reload, log
        )
        return dataset

    @property
    def num_classes(self) -> int:
        return 2

    @property
    def y(self) -> torch.Tensor:
        return torch.from_numpy(self._column("y").astype(np.int64)) if self._items is None else super().y

    def _raw(self, position: int) -> Data:
        graphs, place = self._source.locate(position)
        nodes = graphs.nodes_of(place)

        def scalar(name: str, dtype: type = np.int64) -> torch.Tensor:
            return torch.from_numpy(graphs.graph_data[name][place : place + 1].astype(dtype))

        x = torch.from_numpy(_ONE_HOT.take(graphs.colours[nodes], axis=0))
        if self.graphs_per_item == 1:
            return Data(x, edge_index(graphs, place), y=scalar("y"))
        return Data(
            x,
            edge_index(graphs, place),
            y=scalar("y"),
            pair_id=torch.tensor([position // 2]),
            core_id=scalar("core_id"),
            level=scalar("level"),
            corrupted=scalar("corrupted", bool),
            core_mask=torch.from_numpy(graphs.node_data["core_mask"][nodes].astype(bool)),
        )

    def _column(self, name: str) -> Array:
        """A stored value for each graph of this dataset or subset."""
        if name != "y" and self.graphs_per_item == 1:
            raise ExpgenError(f"{self.name} holds single graphs, not pairs")
        return np.concatenate([shard.graph_data[name] for shard in self._source.shards()])[self._view_positions()]

    def pair(self, i: int) -> tuple[Any, Any]:
        """Graphs 2i and 2i + 1. On a subset that has parted them, this raises."""
        one, other = self._position(2 * i), self._position(2 * i + 1)
        if self.graphs_per_item == 1 or one ^ other != 1:
            raise ExpgenError(f"graphs {2 * i} and {2 * i + 1} of this dataset or subset are not a pair")
        return self[2 * i], self[2 * i + 1]

    def formula(self, graph_index: int) -> Formula:
        """The stored graph's formula, whatever the transforms do to the graph."""
        graphs, place = self._source.locate(self._position(graph_index))
        return decode(graphs[place])

    def get_idx_split(self) -> dict[str, torch.Tensor]:
        """Indices into this dataset or subset. Pair i goes by (i // 2) mod 10: 0-7 train, 8 valid, 9 test."""
        if self.split not in (MAIN, *STANDARD):
            raise ExpgenError(f"{self.split} is for testing only: the main split holds train, valid and test")
        parts = standard_split(self._view_positions() // self.graphs_per_item)
        return {name: torch.from_numpy(indices) for name, indices in parts.items()}

    def folds(self, k: int = 10, group: str = "pair") -> Iterator[Fold]:
        """(train, valid, test) indices with contiguous test blocks. `group="core"` also keeps cores apart."""
        if one_of("group", group, ("pair", "core")) == "core":
            return contiguous_folds(self._column("core_id"), k, "cores")
        return contiguous_folds(self._view_positions() // self.graphs_per_item, k, "pairs")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self)}, name={self.name!r})"
