"""Anyone's graph files as a PyG dataset."""

import numpy as np
import torch
from torch_geometric.data import Data

from expgen.errors import one_of
from expgen.files import PathLike
from expgen.kinds.loading import read_graphs
from expgen.pyg.base import InMemorySplit, StoredDataset, Transform, edge_index, graph_values
from expgen.store.shard import content_digest


class FileDataset(StoredDataset):
    """Whatever `audit` reads. `x` is the node type, one-hot, which is ones [N, 1] if there is only one type.

    Items have `y` if the file has labels. `split` is one of a folder's splits; by default all follow each other.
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
        log: bool = False,
        tags: str = "auto",
        input_format: str | None = None,
    ) -> None:
        data = read_graphs(root, tags=tags, input_format=input_format)
        self.name, self.split = data.name, one_of("split", split or "all", dict.fromkeys([*data.splits, "all"]))
        self.digest = content_digest("graphs", [("all", [data.graphs])])
        self._node_types = np.unique(data.graphs.colours)
        transforms = transform, pre_transform, pre_filter
        self._open(InMemorySplit(data.graphs), data.splits.get(self.split), transforms, None, None, force_reload, log)

    def _raw(self, position: int) -> Data:
        graphs, place = self._source.locate(position)
        nodes, values = graphs.nodes_of(place), graph_values(graphs, place, "y")
        if "label" in graphs.node_data:
            values["y"] = torch.from_numpy(graphs.node_data["label"][nodes].astype(np.int64))
        x = torch.tensor(graphs.colours[nodes, None] == self._node_types, dtype=torch.float32)
        return Data(x, edge_index(graphs, place), **values)
