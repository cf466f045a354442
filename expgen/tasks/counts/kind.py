"""Counts as a kind of dataset."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from expgen.store.manifest import Json
from expgen.target import Target
from expgen.tasks.base import Kind
from expgen.tasks.counts.counting import second_counts
from expgen.tasks.counts.patterns import pattern_of
from expgen.tasks.counts.plan import COUNT_PREFIX, CountPlan, plan_counts
from expgen.tasks.summary import label_text
from expgen.tasks.verifier import Faults, Item, Verifier


def _target(manifest: Json) -> Target:
    options = manifest["options"]
    arrays = tuple(COUNT_PREFIX + name for name in options["pattern"])
    meaning = "counts of induced copies" if options["induced"] else "counts of all copies"
    return Target(arrays, options["per"] == "node", values=tuple(options["pattern"]), meaning=meaning)


class CountVerifier(Verifier[CountPlan]):
    planned = staticmethod(plan_counts)

    def item_faults(self, item: Item) -> Faults:
        (graph,), nodes = item.graphs, self.plan.nodes_in(item.split)
        source = replace(self.plan.source, nodes=nodes)
        if not source.describes(graph):
            yield "shape", "its size, degrees or colours are not what the options call for"
            return
        for name, stored in zip(source.patterns, _target(self.manifest).labels(item.stored).T, strict=True):
            expected = second_counts(graph, pattern_of(name), source.induced, source.per_node)
            for place in np.flatnonzero(stored != expected)[:1]:
                owner = f"node {place}" if source.per_node else "it"
                yield "count", f"{owner} has {expected[place]} of {name}, not {stored[place]}"
        yield from self.repeats(item)


def _describe(manifest: Json) -> Iterator[str]:
    options, train = manifest["options"], manifest["splits"][0]["summary"]["counts"]
    copies = "induced copies" if options["induced"] else "copies, induced or not,"
    if options["per"] == "node":
        yield f"Labels: for each node, the {copies} of each pattern in which it has this place:"
        yield from (f"    {name}: {pattern_of(name).place}" for name in options["pattern"])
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
    plan=plan_counts,
    target=_target,
    verifier=CountVerifier,
    claims=("sizes and degrees", "counts (second method)", "no isomorphic repeats"),
    describe=_describe,
    task="Count small patterns, at each node or in each graph. The metric is the mean absolute error.",
    credit=lambda manifest: ["Chen, Chen, Villar and Bruna (2020), for counting as a test of expressiveness"],
    loader='load({path}, split="train")',
    column=("mean counts", label_text),
)
