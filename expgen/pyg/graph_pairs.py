"""Pairs of plain graphs in PyG."""

import numpy as np
import torch
from torch_geometric.data import Data

from expgen.api import make_ladder
from expgen.arrays import Array
from expgen.errors import ExpgenError, one_of
from expgen.files import PathLike
from expgen.graphs.graphset import GraphSet
from expgen.kinds.graph_pairs.kind import GRAPH_PAIRS
from expgen.pyg.base import InMemorySplit, Transform, edge_index, graph_values, open_store
from expgen.pyg.graph_level import GraphLevelDataset


class GraphPairDataset(GraphLevelDataset):
    """The ladder: graphs 2i and 2i + 1 are pair i, plain (y = 1) and then twisted.

    Items have `x` (ones), `edge_index`, `y`, `pair_id`, `level`, and the `rounds` that the step's test needs.
    `split` is a step; by default all follow each other. The other arguments are as for `ExpDataset`, with
    `make_ladder`'s keywords.
    """

    graphs_per_item = 2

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
        **options: object,
    ) -> None:
        store = open_store(root, make_ladder, options, digest)
        if store.kind != GRAPH_PAIRS.name:
            raise ExpgenError(f"{store.path} holds no graph pairs: open it with expgen.pyg.load")
        self.name, self.digest = store.name, store.manifest["digest"]
        self.split = one_of("split", split or "all", [*store.splits, "all"])
        parts = [part.whole() for name, part in store.splits.items() if self.split in (name, "all")]
        self._pairs_per_step = len(parts[0]) // 2
        transforms, cache = (transform, pre_transform, pre_filter), (store.path, f"{self.digest} {self.split}")
        self._open(InMemorySplit(GraphSet.joined(parts)), None, transforms, cache, cache_key, force_reload, log)

    def _item_numbers(self) -> Array:
        """Counted within each step, so that every split and fold has all the steps."""
        return np.asarray(super()._item_numbers() % self._pairs_per_step)

    def _raw(self, position: int) -> Data:
        graphs, place = self._source.locate(position)
        return Data(
            torch.ones(int(graphs.num_nodes[place]), 1),
            edge_index(graphs, place),
            pair_id=torch.tensor([position // 2]),
            **graph_values(graphs, place, "y", "level", "rounds"),
        )
