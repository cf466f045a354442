"""The counting benchmark of Chen et al. (2020), from the copy of its graphs kept by Zhang et al. (2024)."""

import io
from pathlib import Path

import numpy as np

from expgen.dataset import Dataset
from expgen.formats import safe_pickle
from expgen.formats.source import naming, read_bytes
from expgen.graphs.assembly import graph_of_arcs
from expgen.graphs.graphset import GraphSet
from expgen.graphs.splits import Division
from expgen.target import Target
from expgen.tasks.kinds.counts.counting import counts
from expgen.tasks.kinds.counts.patterns import COUNTED_PATTERNS

TARGETS = {
    "triangle": "cycle-3",
    "tailed-triangle": "tailed-triangle",
    "star": "star-3",
    "4-cycle": "cycle-4",
    "5-cycle": "cycle-5",
    "6-cycle": "cycle-6",
}
"""Our pattern for each target, under the name that papers give it."""


def read_substructures(path: Path) -> Dataset:
    """Read the pickle of adjacency matrices and splits, and count the six patterns in each graph."""
    with naming(path):
        file = io.BytesIO(read_bytes(path))
        np.lib.format.read_magic(file)
        np.lib.format.read_array_header_1_0(file)
        matrices, indices = safe_pickle.with_arrays(safe_pickle.load(file.read()))
    graphs = GraphSet.of([graph_of_arcs(len(matrix), np.argwhere(matrix)) for matrix in matrices])
    labels = {
        name: counts(graphs, COUNTED_PATTERNS[pattern], induced=False, per_node=False)
        for name, pattern in TARGETS.items()
    }
    target = Target(
        tuple(TARGETS),
        values=tuple(TARGETS),
        meaning="counts of all copies",
        division=Division(pooled="on request"),
        statistics={
            name: {"mean": float(values.mean()), "std": float(values.std(ddof=1))} for name, values in labels.items()
        },
        has_fixed_scale=True,
    )
    splits = {
        ours: np.sort(indices[theirs]) for ours, theirs in (("train", "train"), ("valid", "val"), ("test", "test"))
    }
    return Dataset(path.name, "pickled arrays", target, [graphs.with_data(graphs=labels)], splits)
