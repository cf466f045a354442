"""The dataset class that existing EXP scripts use."""

from pathlib import Path
from typing import Any

import torch
from torch_geometric.data import Data, InMemoryDataset

from expgen.data import open as open_data
from expgen.data.view import Transform
from expgen.pyg.dataset import logged, stored_as
from expgen.pyg.items import edge_index
from expgen.pyg.named import is_satisfiability
from expgen.store.reader import holds_dataset
from expgen.support.errors import ExpgenError
from expgen.support.files import PathLike
from expgen.support.randomness import mapped_in_random_order


class PlanarSATPairsDataset(InMemoryDataset):
    """Opens one of our pair datasets, or a folder with the published raw/GRAPHSAT.pkl.

    `x` is long [N, 1], with 0 for a clause and 1 for a literal. As in the original class, `pre_filter` judges single
    graphs. Nothing is written, and a processed/ folder is ignored, so `pre_transform` runs at each opening.
    """

    def __init__(
        self,
        root: PathLike,
        transform: Transform = None,
        pre_transform: Transform = None,
        pre_filter: Transform = None,
        force_reload: bool = False,
        *,
        log: bool = False,
    ) -> None:
        super().__init__(None, transform, pre_transform, pre_filter, log=log, force_reload=force_reload)
        self.root = str(root)
        stored = holds_dataset(Path(root).expanduser())
        data = stored_as(root, is_satisfiability) if stored else open_data(root, tags="types")
        if data.target.graph_classes(data.graphs) is None:
            raise ExpgenError(f"{root} has no graph labels, so it is not an EXP file")
        graphs = data.graphs.take(data.positions(data.default))
        self._graphs = graphs
        with logged(log):
            self._kept = [at for at in range(len(graphs)) if pre_filter is None or pre_filter(self._raw(at))]
            items = list(map(self._raw, self._kept))
            items = items if pre_transform is None else mapped_in_random_order(pre_transform, items)
        if not items:
            raise ExpgenError("pre_filter rejects every graph")
        self.data, self.slices = self.collate(items)

    def _raw(self, position: int) -> Data:
        graphs = self._graphs
        label = torch.tensor([int(graphs.graph_data["y"][position])])
        return Data(torch.tensor(graphs[position].colours)[:, None], edge_index(graphs[position]), y=label)

    def _untransformed(self, index: int) -> Data:
        return self._raw(self._kept[self.indices()[index]])

    def get(self, idx: int) -> Any:
        return super().get(idx).clone()  # a transform may change tensors in place
