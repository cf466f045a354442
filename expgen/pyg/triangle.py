"""Node-task datasets in PyG."""

from typing import Any

import numpy as np
import torch
from torch_geometric.data import Data

from expgen.api import make_triangle
from expgen.files import PathLike
from expgen.kinds import NODE_TASK
from expgen.pyg.base import InMemorySplit, StoredDataset, Transform, edge_index
from expgen.pyg.published import published_node_task


class TriangleDataset(StoredDataset):
    """One split of a node task on regular graphs: "train", "valid", "test", "extrapolation-100" and so on.

    Items have `x` (ones; for the mds task, (rank + 1) / N), `edge_index`, and a label per node in `y`.
    The other arguments are as for `ExpDataset`, with `make_triangle`'s keywords.
    """

    _make, _kinds = staticmethod(make_triangle), (NODE_TASK,)

    def __init__(
        self,
        root: PathLike,
        transform: Transform = None,
        pre_transform: Transform = None,
        pre_filter: Transform = None,
        force_reload: bool = False,
        *,
        split: str = "train",
        digest: str | None = None,
        cache_key: str | None = None,
        log: bool = False,
        **options: Any,
    ) -> None:
        transforms = transform, pre_transform, pre_filter
        super().__init__(
            root, *transforms, force_reload, split=split, digest=digest, cache_key=cache_key, log=log, **options
        )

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
    ) -> "TriangleDataset":
        """Open one adjacency-text file whose tags are node labels, such as TRIANGLE_train.txt."""
        dataset = cls.__new__(cls)
        graphs, dataset.name, dataset.digest = published_node_task(path)
        dataset.split = dataset.name
        dataset._manifest = {"kind": NODE_TASK, "classes": max(2, int(graphs.node_data["label"].max(initial=0)) + 1)}
        dataset._open(
            InMemorySplit(graphs), None, (transform, pre_transform, pre_filter), None, None, force_reload, log
        )
        return dataset

    @property
    def num_classes(self) -> int:
        return int(self._manifest["classes"])

    def _raw(self, position: int) -> Data:
        graphs, place = self._source.locate(position)
        labels = graphs.node_data["label"][graphs.nodes_of(place)].astype(np.int64)
        x = graphs.take([place]).scaled_ranks() if "rank" in graphs.node_data else np.ones(len(labels))
        return Data(
            torch.from_numpy(x.astype(np.float32)[:, None]),
            edge_index(graphs, place),
            y=torch.from_numpy(labels),
        )
