"""Counting datasets in PyG."""

import torch
from torch_geometric.data import Data

from expgen.api import make_count
from expgen.arrays import Array
from expgen.formats.collection import stored_counts
from expgen.kinds.counts.kind import COUNTS
from expgen.pyg.base import StoredDataset, edge_index


class CountDataset(StoredDataset):
    """One split of a counting task: "train" (the default), "valid", "test", "extrapolation-100" and so on.

    Items have `x` (ones), `edge_index`, and the counts in `y`, as floats that are not normalised: [N, patterns] or
    [1, patterns], in the order of `patterns`. `mean` and `std` are the training split's, whichever this is.
    The arguments are as for `ExpDataset`, with `make_count`'s keywords.
    """

    _make, _kinds = staticmethod(make_count), (COUNTS.name,)

    @property
    def patterns(self) -> list[str]:
        return list(self._manifest["options"]["pattern"])

    @property
    def mean(self) -> torch.Tensor:
        return self._training("mean")

    @property
    def std(self) -> torch.Tensor:
        """The deviation of the population, with no Bessel correction."""
        return self._training("std")

    def _training(self, statistic: str) -> torch.Tensor:
        return torch.tensor(
            [self._manifest["splits"][0]["summary"]["counts"][name][statistic] for name in self.patterns]
        )

    def _stored_counts(self) -> Array:
        return stored_counts(self._graphs())[1]

    def _raw(self, position: int) -> Data:
        graphs, place = self._source.locate(position)
        y = torch.tensor(stored_counts(graphs.take([place]))[1], dtype=torch.float32)
        return Data(torch.ones(int(graphs.num_nodes[place]), 1), edge_index(graphs, place), y=y)
