"""CSL in PyG."""

from collections.abc import Iterator

import numpy as np
import torch
from torch_geometric.data import Data

from expgen.api import make_csl
from expgen.errors import ExpgenError, one_of, whole_number
from expgen.kinds.graph_tasks.kind import CSL, copy_numbers
from expgen.pyg.base import edge_index, graph_values
from expgen.pyg.folds import Fold
from expgen.pyg.graph_level import GraphLevelDataset


class CslDataset(GraphLevelDataset):
    """Items have `x` (ones), `edge_index`, and in `y` the number of their skip among those asked for.

    Of every five copies of a class, `get_idx_split` puts three in train, one in valid and one in test. The
    arguments are as for `ExpDataset`, with `make_csl`'s keywords.
    """

    _make, _kinds = staticmethod(make_csl), (CSL.name,)

    @property
    def num_classes(self) -> int:
        return int(self._manifest["classes"])

    def folds(self, k: int = 5, group: str = "copy") -> Iterator[Fold]:
        """Stratified folds. As in the published protocol, one block of copies tests and the next validates."""
        one_of("group", group, ["copy"])
        copies = copy_numbers(self._manifest, self._view_positions())
        numbers, ranks = np.unique(copies, return_inverse=True)
        if len(numbers) < whole_number("the number of folds", k, 3):
            raise ExpgenError(f"{k} folds need more copies of each class than the {len(numbers)} here")
        after_test = [(ranks * k // len(numbers) - fold) % k for fold in range(k)]
        return (
            Fold(*(torch.from_numpy(np.flatnonzero(mask)) for mask in (at > 1, at == 1, at == 0))) for at in after_test
        )

    def _raw(self, position: int) -> Data:
        graphs, place = self._source.locate(position)
        return Data(
            torch.ones(int(graphs.num_nodes[place]), 1), edge_index(graphs, place), **graph_values(graphs, place, "y")
        )
