"""The published benchmarks, by name. Any command reads `published:exp` as it would a path."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from expgen.data.downloads import FILES, File, fetched
from expgen.data.exp_files import as_formula_pairs
from expgen.data.files import read_files
from expgen.data.substructures import read_substructures
from expgen.dataset import Dataset
from expgen.graphs.graphset import GraphSet
from expgen.graphs.splits import ALL, Division, consecutive_rows
from expgen.store.shard import content_digest
from expgen.support.errors import one_of
from expgen.support.files import PathLike
from expgen.target import Target
from expgen.tasks.kinds import csl
from expgen.tasks.mechanism.loop import candidates

PREFIX = "published:"


class Published(NamedTuple):
    """How a benchmark's files become a dataset. published_files.tsv lists the files."""

    read: Callable[[Path], Dataset] = partial(read_files, tags="types")  # for each file
    target: Target | None = None  # where the files do not show the task
    graphs: Callable[[GraphSet], GraphSet] = lambda graphs: graphs  # from the files' graphs to the benchmark's
    annotated: Callable[[Dataset], Dataset] = lambda dataset: dataset


def _csl_graphs(no_files: GraphSet) -> GraphSet:
    task = csl.csl_task(csl.PUBLISHED)
    (proposer,) = task.proposers
    return candidates(task, proposer, 0, proposer.items).graphs


PUBLISHED = {
    "exp": Published(annotated=as_formula_pairs),
    "cexp": Published(annotated=as_formula_pairs),
    "csl": Published(target=csl.CSL.target({"options": csl.PUBLISHED}), graphs=_csl_graphs),
    "sr25": Published(
        target=Target(("y",), classes=15, division=Division(tests_on_training=True)),
        graphs=lambda graphs: graphs.with_data(graphs={"y": np.arange(len(graphs))}),
    ),
    "graph8c": Published(target=Target(with_degrees=True)),
    "brec": Published(target=Target(paired=True, division=Division(2))),
    "triangle": Published(partial(read_files, tags="labels")),
    "substructures": Published(read_substructures),
}


def published_name(path: PathLike) -> str | None:
    """Return the NAME of `published:NAME`, or None for an ordinary path."""
    named = str(path).startswith(PREFIX)
    return one_of("a published dataset", str(path).removeprefix(PREFIX).lower(), PUBLISHED) if named else None


def files_of(name: str | None) -> list[File]:
    return [file for file in FILES if file.benchmark == name]


def read_published(name: str) -> Dataset:
    row = PUBLISHED[name]
    parts = {file.split: row.read(fetched(file)) for file in files_of(name)}
    graphs = row.graphs(GraphSet.joined([part.graphs for part in parts.values()]))
    format = next((part.format for part in parts.values()), "generated")
    dataset = Dataset.foreign(PREFIX + name, format, graphs, consecutive_rows(parts))
    if len(parts) == 1 and len(parts[ALL].splits) > 1:  # the file has splits of its own
        dataset = replace(parts[ALL], name=dataset.name)
    digest = content_digest("graphs", [(ALL, [graphs])])
    default = "train" if "train" in parts else ALL
    return row.annotated(replace(dataset, target=row.target or dataset.target, digest=digest, default=default))
