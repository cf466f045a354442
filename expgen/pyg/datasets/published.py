"""The published EXP and TRIANGLE files, with the annotations that our own datasets carry."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from expgen.errors import ExpgenError
from expgen.files import PathLike
from expgen.formats.collection import Collection
from expgen.graphs.cores import pair_cores
from expgen.kinds.formula_pairs.kind import PAIR_TARGET
from expgen.kinds.loading import read_graphs
from expgen.kinds.published_sets import PREFIX, published_name, read_published
from expgen.pyg.datasets.sources import ALL, Source, collection_source
from expgen.sat.encoding import decode_all
from expgen.splits import MAIN
from expgen.store.shard import content_digest
from expgen.wl.checker import level_above_one
from expgen.wl.refinement import class_keys

# The content digests of the two different draws that Abboud et al. published.
_PUBLISHED_EXP = {
    "7c09139e932606854625ffb6e5d83b64ff3af3df0c6fe7e46f442e21099c0801": "published EXP (the draw in GRAPHSAT.pkl)",
    "c91ed447d8524c892e61df8f5de2da37341953ff7d3c82e889f89c4c262d474b": "published EXP (the draw in GRAPHSAT.txt)",
}


def read_published_exp(path: PathLike) -> Collection:
    data = read_graphs(path, tags="types")
    if data.target.graph_classes(data.graphs) is None:
        raise ExpgenError(f"{path} has no graph labels, so it is not an EXP file")
    return data


def published_pairs(path: PathLike) -> Source:
    """Cores and levels are computed. Level 0 means above 3."""
    data = read_published_exp(path)
    graphs = data.graphs
    if not data.target.paired:
        raise ExpgenError(f"{path} is not an EXP file: its graphs do not come in pairs labelled 1 and 0")
    try:
        decode_all(graphs)
    except ExpgenError as error:
        raise ExpgenError(f"{path} is not an EXP file: {error}") from None
    digest = content_digest("graphs", [("all", [graphs])])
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
    name = _PUBLISHED_EXP.get(digest, f"{Path(path).name} (neither published EXP file)")
    name = data.name if published_name(path) else name
    return collection_source(Collection(name, data.format, graphs, {}, PAIR_TARGET), digest, MAIN)


def published_node_task(path: PathLike) -> Source:
    data = read_graphs(path, tags="labels")
    if (labels := data.target.node_classes(data.graphs)) is None or labels.min(initial=0) < 0:
        raise ExpgenError(f"{path} has no node labels counted from 0")
    if len(data.splits) > 1:
        raise ExpgenError(f"{path} holds several splits ({', '.join(data.splits)}): name one file")
    return collection_source(replace(data, splits={}), content_digest("node-task", [("all", [data.graphs])]), data.name)


def published_source(name: str) -> Source:
    if name in ("exp", "cexp"):
        return published_pairs(PREFIX + name)
    data = read_published(name)
    if len(data.splits) == 1:
        return collection_source(replace(data, splits={}), str(data.digest), MAIN)
    source = collection_source(data, str(data.digest), ALL)
    return replace(source, whole=list(data.splits), parts=()) if "train" in data.splits else source
