"""Pairs of plain graphs in PyG."""

import numpy as np
import torch
from torch_geometric.data import Data

from expgen.api import make_ladder
from expgen.arrays import Array
from expgen.errors import one_of
from expgen.graphs.graphset import GraphSet
from expgen.kinds.graph_pairs.kind import GRAPH_PAIRS
from expgen.pyg.base import InMemorySplit, Selection, edge_index, graph_values
from expgen.pyg.graph_level import GraphLevelDataset
from expgen.store.reader import Store


class GraphPairDataset(GraphLevelDataset):
    """What `make_ladder` and `make_pairs` make: graphs 2i and 2i + 1 are pair i.

    Items have `x` (ones), `edge_index`, `pair_id`, `level`, and the `rounds` that the separating test needs. CFI pairs
    also have `y`: 1 for the plain graph and 0 for the twisted one. For the ladder, `split` is a step; by default all
    follow each other. The other arguments are as for `ExpDataset`, with `make_ladder`'s keywords.
    """

    _make, _kinds = staticmethod(make_ladder), (GRAPH_PAIRS.name,)

    def _select(self, store: Store, split: str | None) -> Selection:
        if "step" not in store.manifest["options"]:
            return super()._select(store, split)
        split = one_of("split", split or "all", [*store.splits, "all"])
        parts = [part.whole() for name, part in store.splits.items() if split in (name, "all")]
        return split, InMemorySplit(GraphSet.joined(parts)), None

    def _split_positions(self) -> Array:
        """Counted within each step, so that every split and fold has all the steps."""
        return np.asarray(self._view_positions() % (2 * self._manifest["options"]["pairs"]))

    def _raw(self, position: int) -> Data:
        graphs, place = self._source.locate(position)
        return Data(
            torch.ones(int(graphs.num_nodes[place]), 1),
            edge_index(graphs, place),
            pair_id=torch.tensor([position // 2]),
            **graph_values(graphs, place, "y", "level", "rounds"),
        )
