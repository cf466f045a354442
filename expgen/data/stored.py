"""Opening a dataset that expgen made: its own folder, or the upload that `publish` wrote from it."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from expgen.dataset import Dataset
from expgen.graphs.splits import ALL, MAIN, consecutive_rows
from expgen.store.manifest import FILE_NAME
from expgen.store.reader import UPLOAD_INDEX, Shard, Store
from expgen.store.upload import Upload
from expgen.support.errors import ExpgenError
from expgen.support.files import PathLike
from expgen.tasks import KINDS, target_of


def open_store(root: PathLike, *, check_checksum: bool = True) -> Store:
    """Open a store, and check that its kind is known and that it has the arrays and whole pairs that the kind needs."""
    folder = Path(root).expanduser()
    store = (Upload if (folder / UPLOAD_INDEX).is_file() else Store)(folder, check_checksum=check_checksum)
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


def read_stored(root: PathLike, with_blind: bool = False) -> Dataset:
    """Open a stored dataset. If it has a main split, the kind's rule divides that split into train, valid and test."""
    store = open_store(root)
    if not store.splits and not with_blind:
        raise ExpgenError(f"every split of {store.path} is blind: open one with expgen.pyg.load")
    if store.blind and not with_blind:
        logging.getLogger("expgen").warning("skipped in %s, as blind: %s", store.path, ", ".join(store.blind))
    target, digest, splits = target_of(store.manifest), store.manifest["digest"], consecutive_rows(store.splits)
    default = ALL if target.division.period else next(iter(splits), ALL)
    if default == MAIN:
        parts = target.division.standard_split(splits.pop(MAIN))
        splits = {name: rows for name, rows in parts.items() if len(rows)} | splits
    blind, inputs = {}, replace(target, arrays=(), paired=False)
    for name, (table, graphs, ids) in store.tables.items() if isinstance(store, Upload) else ():
        if table.blind:
            whole = {name: np.arange(len(ids))}
            blind[name] = Dataset(store.name, "expgen", inputs, [graphs], whole, digest, default=name, ids=ids)
    shards = [Shard(split, number) for split in store.splits.values() for number in range(len(split.entry["shards"]))]
    return Dataset(store.name, "expgen", target, shards, splits, digest, default, store, blind)
