"""Opening a stored dataset of any kind, or anyone's graph files."""

import logging
from pathlib import Path

import numpy as np

from expgen.arrays import Array
from expgen.errors import ExpgenError
from expgen.files import PathLike
from expgen.formats.collection import Collection
from expgen.formats.reading import read_files
from expgen.graphs.graphset import GraphSet
from expgen.kinds import KINDS
from expgen.store.manifest import FILE_NAME
from expgen.store.published import PublishedStore, open_store
from expgen.store.reader import Store, holds_dataset
from expgen.store.splits import MAIN


def open_dataset(root: PathLike, *, check_checksum: bool = True) -> Store:
    """A store of a known kind, with the arrays and the whole items that the kind needs."""
    store = open_store(root, check_checksum=check_checksum)
    kind, arrays, path = KINDS.get(store.kind), store.manifest["arrays"], store.path / FILE_NAME
    if kind is None:
        raise ExpgenError(f"{path} has the unknown kind {store.kind!r}: upgrade expgen")
    if missing := kind.arrays - {*arrays["node"], *arrays["graph"]}:
        raise ExpgenError(f"{path} is damaged: it lists no {min(missing)}")
    for split in store.splits.values():
        if any(shard["graphs"] % kind.graphs_per_item for shard in split.entry["shards"]):
            raise ExpgenError(f"{path} is damaged: a shard of {split.name} holds half a {kind.noun}")
    return store


def read_graphs(path: PathLike, *, tags: str = "auto", input_format: str | None = None) -> Collection:
    """A dataset's main split is divided into train, valid and test."""
    location = Path(path).expanduser()
    if not holds_dataset(location):
        return read_files(location, tags, input_format)
    store = open_dataset(location)
    if isinstance(store, PublishedStore) and store.blind:
        if not store.splits:
            raise ExpgenError(f"every split of {location} is blind: open one with expgen.pyg.load")
        logging.getLogger("expgen").warning("skipped in %s, as blind: %s", location, ", ".join(store.blind))
    splits: dict[str, Array] = {}
    kind, start = KINDS[store.kind], 0
    for name, split in store.splits.items():
        rows = np.arange(len(split))
        parts = kind.standard_split(store.manifest, rows) if name == MAIN else {name: rows}
        splits |= {part: start + picks for part, picks in parts.items() if len(picks)}
        start += len(split)
    graphs = GraphSet.joined([shard for split in store.splits.values() for shard in split.shards()])
    return Collection(store.name, "expgen", graphs, splits, store.manifest["digest"], paired=kind.graphs_per_item == 2)
