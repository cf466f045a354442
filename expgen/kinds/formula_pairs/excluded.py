"""The datasets whose pairs a new one must not repeat."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from expgen.errors import ExpgenError
from expgen.files import PathLike
from expgen.graphs.cores import pair_cores
from expgen.graphs.graph import subgraph
from expgen.graphs.graphset import GraphSet
from expgen.store.published import open_store
from expgen.wl.refinement import class_hashes


class Excluded(NamedTuple):
    path: str
    digest: str
    shards: Callable[[], Iterable[GraphSet]]

    @classmethod
    def at(cls, path: PathLike) -> "Excluded":
        from expgen.kinds.published_sets import published_name, read_published  # the readers are slow to import

        if (name := published_name(path)) in ("exp", "cexp"):
            data = read_published(str(name))
            return cls(data.name, str(data.digest), lambda: [data.graphs])
        if name or (store := open_store(path)).kind != "pairs":
            raise ExpgenError(f"--exclude takes a pair dataset, and {path} is not one")
        splits = store.splits.values()
        return cls(
            os.fspath(store.path), store.manifest["digest"], lambda: (s for split in splits for s in split.shards())
        )


def excluded_classes(datasets: Sequence[Excluded], with_cores: bool) -> set[int]:
    classes: set[int] = set()
    for shard in (shard for dataset in datasets for shard in dataset.shards()):
        classes.update(class_hashes(shard).tolist())
        if with_cores:
            mask = (shard.node_data["core_mask"] if "core_mask" in shard.node_data else pair_cores(shard)[1]) > 0
            sizes = np.add.reduceat(mask, shard.node_bounds[:-1], dtype=np.int64)
            classes.update(class_hashes(GraphSet.cut(subgraph(shard.union(), mask), sizes)).tolist())
    return classes
