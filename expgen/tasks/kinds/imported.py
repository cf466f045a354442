"""Someone else's graphs, stored so that they can be published. Nothing is claimed of them."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from expgen.dataset import Dataset
from expgen.engine.build import MadeDataset, Plan
from expgen.engine.run import SearchRunner
from expgen.engine.workers import Workers
from expgen.graphs.columns import Column
from expgen.graphs.graphset import GraphSet
from expgen.graphs.splits import STANDARD, Parts
from expgen.store.manifest import About, Json, as_json, version_for
from expgen.store.writer import Writer
from expgen.support.errors import ExpgenError
from expgen.support.files import PathLike
from expgen.target import Claims, Target
from expgen.tasks.kinds.declared import SelfDescribed

IMPORTED = SelfDescribed(
    name="imported",
    has_findings=True,
    claims=("nothing about the labels, which came with the graphs",),
    describe=lambda manifest: [],
)


@dataclass(frozen=True)
class _ImportPlan(Plan):
    source: Dataset
    graphs: GraphSet
    splits: Parts
    target: Target

    def header(self) -> Json:
        options = {
            "items": {name: len(rows) // self.target.graphs_per_item for name, rows in self.splits.items()},
            "source": {"format": self.source.format, "digest": self.source.digest},
            "dropped": list(self.source.left_out),
        }
        return {
            "format_version": version_for(self.target, self.graphs.schema),
            "kind": IMPORTED.name,
            "name": self.source.name,
            "recipe": {"name": "import", "version": 1},
            "options": options,
            "command": None,
            "arrays": self.graphs.schema,
            "target": as_json(self.target),
            "about": as_json(About(_task(self.target))),
        }

    def fill(self, runner: SearchRunner, writer: Writer, journal: Json) -> list[Json]:
        return [
            {
                "name": name,
                "graphs": len(rows),
                "summary": {
                    "search": {"stream": name, "candidates": len(rows) // self.target.graphs_per_item, "rejected": {}}
                },
                "shards": [writer.add_shard(self.graphs.take(rows))],
            }
            for name, rows in self.splits.items()
        ]


def imported(data: Dataset, out: PathLike) -> MadeDataset:
    """Store any graphs with their labels and their splits. Labelled graphs without splits get those of training."""
    target = data.target
    needed = {*target.arrays, target.ranks, target.certified, target.subsets and target.subsets.array}
    graphs = replace(
        data.graphs,
        node_data={name: values for name, values in data.graphs.node_data.items() if name in needed},
        graph_data={name: values for name, values in data.graphs.graph_data.items() if name in needed},
    )
    if np.abs(graphs.colours).max(initial=0) >= 2**31:  # too large to store, so they become names
        colours, types = Column.of_values(graphs.colours.tolist()).as_types(target.legend.nodes.attributes)
        graphs, target = replace(graphs, colours=colours), replace(target, legend=replace(target.legend, nodes=types))
    if target.values and any(graphs.data_per(target.per)[name].dtype.kind == "f" for name in target.arrays):
        columns = target.labels(graphs).astype(np.float64).T
        graphs = graphs.with_data_per(target.per, dict(zip(target.arrays, columns, strict=True)))
    graphs = graphs.with_arcs() if target.legend.has_arcs else replace(graphs, arcs=None)
    labels = target.graph_classes(graphs)
    if target.paired and labels is not None:  # in a stored pair, the graph with the label 1 comes first
        graphs = graphs.take(np.arange(len(graphs)) ^ np.repeat(labels[::2] < labels[1::2], 2))

    splits = data.splits
    if len(splits) == 1 and target.arrays and not target.division.tests_on_training:
        with suppress(ExpgenError):  # graphs that are too few to divide stay one split
            (splits,) = target.division.runs(splits, labels, None)
    target = replace(
        target,
        node_types=tuple(np.unique(graphs.colours).tolist()),
        division=replace(target.division, period=None, opens_together=splits.keys() >= set(STANDARD)),
        claims=Claims(),
        annotations=(target.certified,) if target.certified else (),
        groups=None,
    )
    plan = _ImportPlan(data, graphs, _plainly_named(splits), target)
    return IMPORTED.make(plan, out, SearchRunner(Workers()), force=False)


def _plainly_named(splits: Parts) -> Parts:
    """Return the splits under names that suit a file, with train, valid and test first."""
    order = [name for name in STANDARD if name in splits] + [name for name in splits if name not in STANDARD]
    named = {re.sub("[^a-z0-9]+", "-", name.lower()).strip("-"): np.sort(splits[name]) for name in order}
    if len(named) < len(splits) or "" in named:
        raise ExpgenError(f"the splits {', '.join(splits)} must differ in their Latin letters or digits")
    return named


def _task(target: Target) -> str:
    if not target.arrays:
        return "These graphs have no labels."
    return f"Predict {str(target).removesuffix(', in pairs')}."
