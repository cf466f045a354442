"""Opening a dataset of any kind."""

from typing import Any

from expgen.files import PathLike
from expgen.kinds.loading import open_dataset
from expgen.pyg.base import StoredDataset
from expgen.pyg.graph_pairs import GraphPairDataset
from expgen.pyg.pairs import ExpDataset
from expgen.pyg.triangle import TriangleDataset

_CLASSES: dict[str, type[StoredDataset]] = {
    "pairs": ExpDataset,
    "graphs": ExpDataset,
    "graph-pairs": GraphPairDataset,
    "node-task": TriangleDataset,
}


def load(path: PathLike, split: str | None = None, **options: Any) -> Any:
    """Open a dataset with the class that fits its kind. Keywords such as `transform` go to that class."""
    if split is not None:
        options["split"] = split
    return _CLASSES[open_dataset(path).kind](path, **options)
