"""Pair datasets in PyG."""

import numpy as np
import torch
from torch_geometric.data import Data

from expgen.api import make_exp
from expgen.files import PathLike
from expgen.kinds import GRAPHS, PAIRS
from expgen.pyg.base import InMemorySplit, Transform, edge_index, graph_values
from expgen.pyg.graph_level import GraphLevelDataset
from expgen.pyg.published import published_pairs
from expgen.sat.encoding import decode
from expgen.sat.formula import Formula
from expgen.store.splits import MAIN

_ONE_HOT = np.eye(2, dtype=np.float32)


class ExpDataset(GraphLevelDataset):
    """Certified pairs: graphs 2i and 2i + 1 are pair i, satisfiable (y = 1) and then unsatisfiable.

    Items have `x` (one-hot: clause, literal), `edge_index`, `y`, `pair_id`, `core_id`, `level`, `corrupted`
    and `core_mask`, and `rounds` if it was made between two tests. A dataset made by `expgen encode` opens too:
    it has no pairs, and only the first three.

    `split` is "train", "valid", "test" or an extrapolation split; by default all of the main split.
    `digest` insists on that content. Any other keywords are `make_exp`'s: the dataset is then generated
    if it is absent, and refused if it was made with other options. `pre_filter` drops whole pairs.
    `pre_transform` results are cached on disk if it is one of PyG's or our transforms, or if `cache_key` names
    it; `force_reload` computes them again.
    """

    _make, _kinds = staticmethod(make_exp), (PAIRS, GRAPHS)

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
        dataset.split, dataset.graphs_per_item, dataset._manifest = MAIN, 2, {"kind": PAIRS}
        dataset._open(
            InMemorySplit(graphs), None, (transform, pre_transform, pre_filter), None, None, force_reload, log
        )
        return dataset

    def _raw(self, position: int) -> Data:
        graphs, place = self._source.locate(position)
        nodes = graphs.nodes_of(place)
        x = torch.from_numpy(_ONE_HOT.take(graphs.colours[nodes], axis=0))
        values = graph_values(graphs, place, "y", "core_id", "level", "rounds", "corrupted")
        if self.graphs_per_item == 2:
            values["pair_id"], values["corrupted"] = torch.tensor([position // 2]), values["corrupted"].bool()
            values["core_mask"] = torch.from_numpy(graphs.node_data["core_mask"][nodes].astype(bool))
        return Data(x, edge_index(graphs, place), **values)

    def formula(self, graph_index: int) -> Formula:
        """The stored graph's formula, whatever the transforms do to the graph."""
        graphs, place = self._source.locate(self._position(graph_index))
        return decode(graphs[place])
