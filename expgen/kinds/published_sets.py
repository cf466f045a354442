"""The published datasets, by name. Any command reads `published:exp` as it would a path."""

from dataclasses import replace

import numpy as np

from expgen.errors import one_of
from expgen.files import PathLike
from expgen.formats.collection import Collection
from expgen.formats.downloads import FILES, fetched
from expgen.formats.reading import read_files
from expgen.graphs.graphset import GraphSet
from expgen.kinds.graph_tasks import csl
from expgen.kinds.graph_tasks.kind import CSL
from expgen.splits import Division, consecutive_rows
from expgen.store.shard import content_digest
from expgen.target import Target

PREFIX = "published:"

_TARGETS = {
    "sr25": Target(("y",), classes=15, division=Division(tests_on_training=True)),
    "brec": Target(paired=True, division=Division(2)),
}


def published_name(path: PathLike) -> str | None:
    """None for an ordinary path."""
    named = str(path).startswith(PREFIX)
    return one_of("a published dataset", str(path).removeprefix(PREFIX).lower(), FILES) if named else None


def read_published(name: str) -> Collection:
    if name == "csl":
        plan = csl.CslPlan(csl.PUBLISHED_NODES, csl.PUBLISHED_SKIPS, copies=15, seed=0)
        graphs, target = plan.relabelled_copies(0, plan.copies * len(plan.skips)).graphs, CSL.target(plan.header())
        data = Collection(PREFIX + name, "generated", graphs, {"all": np.arange(len(graphs))}, target)
    else:
        tags = "labels" if name == "triangle" else "types"
        parts = {split: read_files(fetched(file), tags) for split, file in FILES[name].items()}
        graphs = GraphSet.joined([part.graphs for part in parts.values()])
        graphs = graphs.with_data(graphs={"y": np.arange(len(graphs))}) if name == "sr25" else graphs
        splits = consecutive_rows({split: part.graphs for split, part in parts.items()})
        data = Collection.foreign(PREFIX + name, next(iter(parts.values())).format, graphs, splits)
    return replace(data, target=_TARGETS.get(name, data.target), digest=content_digest("graphs", [("all", [graphs])]))
