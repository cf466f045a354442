"""The dataset class that existing EXP scripts use."""

from pathlib import Path

import torch
from torch_geometric.data import Data, InMemoryDataset

from expgen.errors import ExpgenError
from expgen.pyg.base import Transform, edge_index
from expgen.pyg.published import read_published_exp
from expgen.store.manifest import NODE_TASK
from expgen.store.reader import PathLike, Store, holds_dataset
from expgen.store.splits import MAIN


class PlanarSATPairsDataset(InMemoryDataset):
    """Opens one of our pair datasets, or a folder with the published raw/GRAPHSAT.pkl.

    `x` is long [N, 1]: 0 for a clause, 1 for a literal. As in the original class, `pre_filter` judges single
    graphs. Nothing is written, and a processed/ folder is ignored, so `pre_transform` runs at each opening.
    """

    def __init__(
        self,
        root: PathLike,
        transform: Transform = None,
        pre_transform: Transform = None,
        pre_filter: Transform = None,
    ) -> None:
        super().__init__(None, transform, pre_transform, pre_filter, log=False)
        self.root = str(root)
        if holds_dataset(Path(root).expanduser()):
            store = Store(root)
            if store.kind == NODE_TASK:
                raise ExpgenError(f"{root} holds a node task: open it with TriangleDataset")
            graphs = store.splits[MAIN].whole()
        else:
            graphs = read_published_exp(root)
        items = [
            Data(
                torch.tensor(graphs[index].colours)[:, None],
                edge_index(graphs, index),
                y=torch.tensor([label]),
            )
            for index, label in enumerate(graphs.graph_data["y"].tolist())
        ]
        items = [item for item in items if pre_filter is None or pre_filter(item)]
        if not items:
            raise ExpgenError("pre_filter rejects every graph")
        self.data, self.slices = self.collate(
            [item if pre_transform is None else pre_transform(item) for item in items]
        )
