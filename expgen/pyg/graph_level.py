"""What datasets with a label per graph share: pairs, profiles, splits and folds."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from expgen.arrays import Array
from expgen.errors import ExpgenError, one_of
from expgen.kinds import KINDS
from expgen.kinds.profiles import stored_profile
from expgen.pyg.base import StoredDataset
from expgen.pyg.folds import Fold, contiguous_folds
from expgen.store.splits import MAIN, STANDARD


class GraphLevelDataset(StoredDataset):
    @property
    def num_classes(self) -> int:
        return 2

    @property
    def y(self) -> torch.Tensor:
        return torch.from_numpy(self._column("y").astype(np.int64)) if self._items is None else super().y

    def _column(self, name: str) -> Array:
        """A stored value for each graph of this dataset or subset."""
        shards = list(self._source.shards())
        if name not in shards[0].graph_data:
            raise ExpgenError(f"{self.name} has no {'labels' if name == 'y' else name}")
        return np.concatenate([shard.graph_data[name] for shard in shards])[self._view_positions()]

    def _pair_position(self, i: int) -> int:
        one, other = self._position(2 * i), self._position(2 * i + 1)
        if self.graphs_per_item == 1 or one ^ other != 1:
            raise ExpgenError(f"graphs {2 * i} and {2 * i + 1} of this dataset or subset are not a pair")
        return one

    def pair(self, i: int) -> tuple[Any, Any]:
        """Graphs 2i and 2i + 1. On a subset that has parted them, this raises."""
        self._pair_position(i)
        return self[2 * i], self[2 * i + 1]

    def profile(self, i: int) -> dict[str, int]:
        """The tests that separate pair i, weakest first, with the round in which each does.

        It covers the tests up to 2-fwl. If none of those separates the pair, it holds the first level that does.
        """
        graphs, place = self._source.locate(self._pair_position(i))
        if "rounds" not in graphs.graph_data:
            raise ExpgenError(f"{self.name} stores no profiles: use expgen.wl.separating_tests(*dataset.pair({i}))")
        return stored_profile(graphs.graph_data, place)

    def _split_positions(self) -> Array:
        """The numbers by which graphs go to splits and folds."""
        return self._view_positions()

    def get_idx_split(self) -> dict[str, torch.Tensor]:
        """Indices into this dataset or subset. Pair i goes by (i // 2) mod 10: 0-7 train, 8 valid, 9 test."""
        if self.split in STANDARD and all(entry["name"] != MAIN for entry in self._manifest.get("splits", ())):
            raise ExpgenError(f"{self.name} was published split by split: open each with split=")
        if self.split.startswith("extrapolation"):
            raise ExpgenError(f"{self.split} is for testing only: the main split holds train, valid and test")
        parts = KINDS[self._manifest["kind"]].standard_split(self._manifest, self._split_positions())
        return {name: torch.from_numpy(indices) for name, indices in parts.items()}

    def folds(self, k: int = 10, group: str = "pair") -> Iterator[Fold]:
        """(train, valid, test) indices with contiguous test blocks. `group="core"` also keeps cores apart."""
        if one_of("group", group, ("pair", "core")) == "core":
            return contiguous_folds(self._column("core_id"), k, "cores")
        return contiguous_folds(self._split_positions() // self.graphs_per_item, k, "pairs")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self)}, name={self.name!r})"
