"""The published EXP files, with the annotations that our own pairs carry."""

from dataclasses import replace

import numpy as np

from expgen.dataset import Dataset
from expgen.graphs.cores import pair_cores
from expgen.graphs.splits import ALL
from expgen.sat.encoding import decode_all
from expgen.support.errors import ExpgenError
from expgen.tasks.kinds.formula_pairs.kind import PAIR_TARGET
from expgen.wl.checker import level_above_one
from expgen.wl.refinement import class_keys

EXP_DRAWS = {
    "7c09139e932606854625ffb6e5d83b64ff3af3df0c6fe7e46f442e21099c0801": "published EXP (the draw in GRAPHSAT.pkl)",
    "c91ed447d8524c892e61df8f5de2da37341953ff7d3c82e889f89c4c262d474b": "published EXP (the draw in GRAPHSAT.txt)",
}
"""The content digests of the two different draws that Abboud et al. published."""


def as_formula_pairs(data: Dataset) -> Dataset:
    """Add each pair's core and level to an EXP file's graphs. The level 0 stands for a level above 3."""
    graphs = data.graphs
    if not data.target.paired:
        raise ExpgenError(f"{data.name} is not an EXP file: its graphs do not come in pairs labelled 1 and 0")
    try:
        decode_all(graphs)
    except ExpgenError as error:
        raise ExpgenError(f"{data.name} is not an EXP file: {error}") from None
    core_ids, mask, cores = pair_cores(graphs)
    equivalent = np.equal(*class_keys(graphs).reshape(-1, 2).T)
    levels: dict[int, int] = {}
    for pair in np.flatnonzero(equivalent).tolist():
        if core_ids[pair] not in levels:
            levels[core_ids[pair]] = level_above_one(*cores[core_ids[pair]], 3) or 0
    per_pair = {
        "core_id": core_ids,
        "level": [levels.get(core, 1) for core in core_ids],
        "corrupted": ~equivalent,
    }
    graphs = graphs.with_data(nodes={"core_mask": mask}, graphs={k: np.repeat(v, 2) for k, v in per_pair.items()})
    return replace(data, shards=[graphs], splits={ALL: np.arange(len(graphs))}, target=PAIR_TARGET)
