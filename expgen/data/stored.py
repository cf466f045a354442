"""Opening a dataset that expgen made: its own folder, or the upload that `publish` wrote from it."""

import logging
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from expgen.data.migration import migrated
from expgen.dataset import Dataset
from expgen.graphs.splits import ALL, MAIN, STANDARD, consecutive_rows
from expgen.store.manifest import FILE_NAME
from expgen.store.reader import UPLOAD_INDEX, Shard, Store
from expgen.store.upload import Upload
from expgen.support.errors import ExpgenError
from expgen.support.files import PathLike
from expgen.target import ANNOTATIONS, Target
from expgen.tasks.mechanism.kind import stored_about, stored_target
from expgen.tasks.mechanism.target_faults import target_faults


def open_store(root: PathLike, *, check_checksum: bool = True) -> tuple[Store, Target]:
    """Open a store, and check that it has the arrays and the whole pairs that its target needs."""
    folder = Path(root).expanduser()
    store = (Upload if (folder / UPLOAD_INDEX).is_file() else Store)(folder, check_checksum=check_checksum)
    manifest, path = store.manifest, store.path / FILE_NAME
    try:
        target = stored_target(migrated(manifest))
    except (LookupError, TypeError, msgspec.ValidationError) as error:
        raise ExpgenError(f"{path} is damaged: its kind or its options are not valid ({error})") from None

    needed = {
        target.per: [*target.arrays, target.certified],
        "any": [target.ranks, target.node_labels, target.easier, target.groups],
    }
    listed = manifest["arrays"] | {"any": [name for names in manifest["arrays"].values() for name in names]}
    for per, names in needed.items():
        if missing := set(filter(None, names)) - set(listed.get(per, ())):
            raise ExpgenError(f"{path} is damaged: it lists no {min(missing)}")
    if unknown := set(target.annotations) - ANNOTATIONS.keys():
        raise ExpgenError(f"{path} has the unknown annotation {min(unknown)!r}: upgrade expgen")
    for split in store.splits.values():
        if any(shard["graphs"] % target.graphs_per_item for shard in split.entry["shards"]):
            raise ExpgenError(f"{path} is damaged: a shard of {split.name} holds half a pair")
    return store, replace(target, statistics=target.statistics or manifest["splits"][0]["summary"].get("counts", {}))


def read_stored(root: PathLike, with_blind: bool = False) -> Dataset:
    """Open a stored dataset. The target's rule divides any main split into train, valid and test."""
    store, target = open_store(root)
    for fault in target_faults(target, store.manifest["arrays"]):
        raise ExpgenError(f"{store.path / FILE_NAME} is damaged: {fault}")
    if not store.splits and not with_blind:
        raise ExpgenError(f"every split of {store.path} is blind: open one with expgen.pyg.load")
    if store.blind and not with_blind:
        logging.getLogger("expgen").warning("skipped in %s, as blind: %s", store.path, ", ".join(store.blind))
    digest = store.manifest["digest"]
    splits = consecutive_rows(store.splits)
    default = ALL if target.division.period else next(iter(splits), ALL)
    if default == MAIN:
        parts = target.division.standard_split(splits.pop(MAIN))
        splits = {name: rows for name, rows in parts.items() if len(rows)} | splits
    elif target.division.opens_together and splits.keys() & set(STANDARD):
        default = MAIN

    blind = {}
    inputs = replace(target, arrays=(), paired=False, certified=None)
    for name, (table, graphs, ids) in store.tables.items() if isinstance(store, Upload) else ():
        if table.blind:
            whole = {name: np.arange(len(ids))}
            blind[name] = Dataset(store.name, "expgen", inputs, [graphs], whole, digest, default=name, ids=ids)
    shards = [Shard(split, number) for split in store.splits.values() for number in range(len(split.entry["shards"]))]
    about = stored_about(migrated(store.manifest))
    return Dataset(store.name, "expgen", target, shards, splits, digest, default, store, about, blind)
