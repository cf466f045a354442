"""Opening a stored dataset of any kind, or anyone's graph files."""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from expgen.arrays import Array
from expgen.errors import ExpgenError
from expgen.files import PathLike
from expgen.formats.collection import Chunks, Collection
from expgen.formats.reading import read_files
from expgen.graphs.graphset import GraphSet
from expgen.kinds import KINDS, target_of
from expgen.kinds.published_sets import published_name, read_published
from expgen.splits import MAIN
from expgen.store.manifest import FILE_NAME
from expgen.store.published import open_store
from expgen.store.reader import Split, Store, holds_dataset


def open_dataset(root: PathLike, *, check_checksum: bool = True) -> Store:
    """A store of a known kind, with the arrays and the whole items that the kind needs."""
    if published_name(root):
        raise ExpgenError(f"{root} is not a dataset that expgen made: open it with expgen.pyg.load, or audit it")
    store = open_store(root, check_checksum=check_checksum)
    kind, arrays, path = KINDS.get(store.kind), store.manifest["arrays"], store.path / FILE_NAME
    if kind is None:
        raise ExpgenError(f"{path} has the unknown kind {store.kind!r}: upgrade expgen")
    try:
        target = target_of(store.manifest)
    except (LookupError, TypeError) as error:
        raise ExpgenError(f"{path} is damaged: its options are not valid ({error})") from None
    if missing := kind.arrays.union(target.arrays) - {*arrays["node"], *arrays["graph"]}:
        raise ExpgenError(f"{path} is damaged: it lists no {min(missing)}")
    for split in store.splits.values():
        if any(shard["graphs"] % target.graphs_per_item for shard in split.entry["shards"]):
            raise ExpgenError(f"{path} is damaged: a shard of {split.name} holds half a pair")
    return store


def read_graphs(path: PathLike, *, tags: str = "auto", input_format: str | None = None) -> Collection:
    """A dataset's main split is divided into train, valid and test."""
    location = Path(path).expanduser()
    if published := published_name(path):
        return read_published(published)
    if not holds_dataset(location):
        return read_files(location, tags, input_format)
    store = open_dataset(location)
    data = _chunks(store)
    chunks, splits = list(data.numbered()), {}
    for name in data.split_sizes:
        splits[name] = np.concatenate([start + chunk.splits[name] for start, chunk in chunks if name in chunk.splits])
    graphs = GraphSet.joined([chunk.graphs for _, chunk in chunks])
    return Collection(store.name, "expgen", graphs, splits, data.target, store.manifest["digest"])


def read_chunks(path: PathLike, *, tags: str = "auto", input_format: str | None = None) -> Chunks:
    """The same, with a dataset read a shard at a time."""
    location = Path(path).expanduser()
    return (
        _chunks(open_dataset(location))
        if holds_dataset(location)
        else Chunks.of(read_graphs(path, tags=tags, input_format=input_format))
    )


def _shard_splits(store: Store) -> Iterator[tuple[Split, int, dict[str, Array]]]:
    """For each shard, by its split and number, the rows that belong to each split that a user sees."""
    division = target_of(store.manifest).division
    for name, split in store.splits.items():
        start = 0
        for number, shard in enumerate(split.entry["shards"]):
            rows = np.arange(shard["graphs"])
            parts = division.standard_split(start + rows) if name == MAIN else {name: rows}
            yield split, number, {part: picks for part, picks in parts.items() if len(picks)}
            start += shard["graphs"]


def require_labelled_split(store: Store) -> None:
    if not store.splits:
        raise ExpgenError(f"every split of {store.path} is blind: open one with expgen.pyg.load")


def _chunks(store: Store) -> Chunks:
    require_labelled_split(store)
    if store.blind:
        logging.getLogger("expgen").warning("skipped in %s, as blind: %s", store.path, ", ".join(store.blind))
    target, sizes = target_of(store.manifest), Counter[str]()
    for _, _, parts in _shard_splits(store):
        sizes.update({name: len(rows) for name, rows in parts.items()})

    def read() -> Iterator[Collection]:
        for split, number, parts in _shard_splits(store):
            yield Collection(store.name, "expgen", split.read_shard(number), parts, target)

    return Chunks(store.name, "expgen", dict(sizes), target, read)
