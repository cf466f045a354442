"""Counts as a kind of dataset."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from expgen.errors import ExpgenError
from expgen.formats.collection import COUNT_PREFIX, stored_counts
from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import canonical_key
from expgen.kinds.base import Faults, Kind
from expgen.kinds.claims import checked, plan_faults
from expgen.kinds.counts.counting import second_counts
from expgen.kinds.counts.patterns import PATTERNS
from expgen.kinds.counts.plan import CountSource, plan_counts
from expgen.kinds.summary import shortened, size_summary
from expgen.store.manifest import Json


class CountVerifier:
    def __init__(self, manifest: Json) -> None:
        self._manifest, self._plan = manifest, plan_counts(manifest["options"])
        self._nodes = {split: part.nodes for part in self._plan.sizes for split in part.splits}
        self._owner_of_form: dict[bytes, str] = {}

    def shard_checks(self, split: str, shard: GraphSet, first: int) -> Callable[[int, str], Faults]:
        if split not in self._nodes:
            raise ExpgenError(f"the options call for no split {split}")
        source = replace(self._plan.source, nodes=self._nodes[split])
        return lambda item, where: self._check(source, checked(shard[item]), shard.take([item]), where)

    def _check(self, source: CountSource, graph: Graph, single: GraphSet, where: str) -> Faults:
        if not source.describes(graph):
            yield "shape", "its size, degrees or colours are not what the options call for"
            return
        for name in source.patterns:
            stored = (single.node_data if source.per_node else single.graph_data)[COUNT_PREFIX + name]
            expected = second_counts(graph, PATTERNS[name], source.induced, source.per_node)
            for place in np.flatnonzero(stored != expected)[:1]:
                owner = f"node {place}" if source.per_node else "it"
                yield "count", f"{owner} has {expected[place]} of {name}, not {stored[place]}"
        if (owner := self._owner_of_form.setdefault(canonical_key(graph), where)) != where:
            yield "no repeats", f"it is isomorphic to {owner}"

    def manifest_faults(self) -> Faults:
        return plan_faults(self._manifest, self._plan)


def _summary(shards: Iterable[GraphSet]) -> Json:
    """The deviation is that of the population. Integer sums keep it the same on every machine."""
    sizes, rows = [], 0
    sums: dict[str, list[int]] = {}
    for shard in shards:
        names, table = stored_counts(shard)
        sizes.append(shard.num_nodes)
        rows += len(table)
        for name, column in zip(names, table.T, strict=True):
            total, squares, most = sums.get(name, (0, 0, 0))
            sums[name] = [
                total + int(column.sum()),
                squares + int(np.square(column.astype(object)).sum()),
                max(most, int(column.max())),
            ]
    counts = {
        name: {"mean": total / rows, "std": math.sqrt(rows * squares - total**2) / rows, "max": most}
        for name, (total, squares, most) in sums.items()
    }
    return {"nodes": size_summary(np.concatenate(sizes)), "counts": counts}


def _describe(manifest: Json) -> Iterator[str]:
    options, train = manifest["options"], manifest["splits"][0]["summary"]["counts"]
    copies = "induced copies" if options["induced"] else "copies, induced or not,"
    if options["per"] == "node":
        yield f"Labels: for each node, the {copies} of each pattern in which it has this place:"
        yield from (f"    {name}: {PATTERNS[name].place}" for name in options["pattern"])
    else:
        yield f"Labels: for each graph, the {copies} of {', '.join(options['pattern'])}."
    yield "Metric: mean absolute error, raw and divided by the training deviation."
    if constant := [name for name, found in train.items() if not found["std"]]:
        yield f"Constant in train, so with no normalised error: {', '.join(constant)}. Raise --degree or --graphs."
    if options["source"] == "regular":
        yield f"Graphs: {options['degree']}-regular, drawn uniformly; no two are isomorphic. 1-WL sees only their size."
    else:
        yield f"Graphs: random, of mean degree {options['degree']}; no two are isomorphic."
        yield "1-WL tells nearly all their nodes apart, so message passing has no true floor here."


COUNTS = Kind(
    name="counts",
    graphs_per_item=1,
    arrays=frozenset(),
    plan=plan_counts,
    verifier=CountVerifier,
    claims=("sizes and degrees", "counts (second method)", "no isomorphic repeats"),
    describe=_describe,
    task="Count small patterns, at each node or in each graph. The metric is the mean absolute error.",
    credit=lambda manifest: ["Chen, Chen, Villar and Bruna (2020), for counting as a test of expressiveness"],
    loader='load({path}, split="train")',
    column=(
        "mean counts",
        lambda summary: shortened([f"{k}: {v['mean']:.3g}" for k, v in summary["counts"].items()], 4),
    ),
    counts=_summary,
)
