"""The datasets whose pairs a new one must not repeat."""

from collections.abc import Sequence

import numpy as np

from expgen.dataset import Dataset
from expgen.graphs.graph import subgraph
from expgen.graphs.graphset import GraphSet
from expgen.wl.refinement import class_hashes


def excluded_classes(datasets: Sequence[Dataset], with_cores: bool) -> set[int]:
    classes: set[int] = set()
    for shard in (chunk.graphs for dataset in datasets for chunk in dataset.chunks()):
        classes.update(class_hashes(shard).tolist())
        if with_cores:
            mask = shard.node_data["core_mask"] > 0
            sizes = np.add.reduceat(mask, shard.node_bounds[:-1], dtype=np.int64)
            classes.update(class_hashes(GraphSet.cut(subgraph(shard.union(), mask), sizes)).tolist())
    return classes
