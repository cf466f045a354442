"""A published split whose labels are hidden."""

import numpy as np
import torch
from torch_geometric.data import Data

from expgen.kinds import GRAPHS, PAIRS
from expgen.pyg.base import InMemorySplit, StoredDataset, Transform, edge_index
from expgen.store.published import PublishedStore


class BlindDataset(StoredDataset):
    """Items have `x` as in the other splits, `edge_index`, and the `id` to give with a prediction."""

    def __init__(
        self,
        store: PublishedStore,
        split: str,
        transform: Transform = None,
        pre_transform: Transform = None,
        pre_filter: Transform = None,
        force_reload: bool = False,
        *,
        log: bool = False,
    ) -> None:
        _, graphs, self._ids = store.tables[split]
        self.name, self.digest, self.split = store.name, store.manifest["digest"], split
        self._node_types = np.arange(2 if store.kind in (PAIRS, GRAPHS) else 1)
        self._open(InMemorySplit(graphs), None, (transform, pre_transform, pre_filter), None, None, force_reload, log)

    def _raw(self, position: int) -> Data:
        graphs, place = self._source.locate(position)
        x = torch.tensor(graphs.take([place]).features(self._node_types), dtype=torch.float32)
        return Data(x, edge_index(graphs, place), id=self._ids[position])
