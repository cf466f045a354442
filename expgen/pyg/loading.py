"""Opening a dataset of any kind."""

from pathlib import Path
from typing import Any

from expgen.errors import one_of
from expgen.files import PathLike
from expgen.kinds.loading import open_dataset
from expgen.pyg.base import StoredDataset
from expgen.pyg.blind import BlindDataset
from expgen.pyg.counts import CountDataset
from expgen.pyg.csl import CslDataset
from expgen.pyg.files import FileDataset
from expgen.pyg.graph_pairs import GraphPairDataset
from expgen.pyg.pairs import ExpDataset
from expgen.pyg.triangle import TriangleDataset
from expgen.store.published import PublishedStore
from expgen.store.reader import holds_dataset

_CLASSES: dict[str, type[StoredDataset]] = {
    kind: loader
    for loader in (ExpDataset, GraphPairDataset, CslDataset, TriangleDataset, CountDataset)
    for kind in loader._kinds
}


def load(path: PathLike, split: str | None = None, **options: Any) -> Any:
    """Open one of our datasets with the class that fits its kind, or any file or folder that `audit` reads.

    Keywords such as `transform` go to that class.
    """
    if split is not None:
        options["split"] = split
    if not holds_dataset(Path(path).expanduser()):
        return FileDataset(path, **options)
    store = open_dataset(path)
    if isinstance(store, PublishedStore):
        options["split"] = split = split and {name.replace("-", "_"): name for name in store.tables}.get(split, split)
        if split in store.blind or not store.splits:
            options.pop("split")
            return BlindDataset(store, one_of("split", split or store.blind[0], store.blind), **options)
    return _CLASSES[store.kind](path, **options)
