"""The task of counting patterns."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from expgen.engine.schedule import Schedule
from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.graphs.regular import random_regular
from expgen.store.manifest import About, Json
from expgen.store.summary import label_text
from expgen.support.arrays import Array
from expgen.support.randomness import Stream
from expgen.target import Target
from expgen.tasks.kinds.counts.counting import counts, second_counts
from expgen.tasks.kinds.counts.patterns import pattern_of
from expgen.tasks.kinds.counts.request import CountRequest, count_request
from expgen.tasks.kinds.node_tasks.identity import EXACT_NODES, regular_repeats
from expgen.tasks.labels.base import ArrayLabel
from expgen.tasks.mechanism.kind import TaskKind
from expgen.tasks.mechanism.repeats import ISOMORPHIC, canonical_numbers
from expgen.tasks.mechanism.size_classes import SizeClass, regular_patience, shape_faults, sized_request
from expgen.tasks.mechanism.task import Proposer, Task
from expgen.wl.refinement import class_hashes

_PREFIX = "count_"


def count_task(options: Json) -> Task:
    request = count_request(options)
    own = {name: options[name] for name in ("seed", "pattern", "per", "induced", "source", "degree")}
    own["pattern"] = list(request.patterns)
    target = _target({"options": own})
    return Task(
        name=f"expgen-count-{options['graphs']}-s{options['seed']}",
        proposers=[_proposer(request, part) for part in request.sizes],
        label=ArrayLabel(partial(_counted, request), partial(_counted_again, request)),
        target=target,
        seed=options["seed"],
        repeats=regular_repeats(request.degree) if request.regular else _RANDOM_REPEATS,
        shuffles=False,
        has_user_proposer=False,
        header={
            "format_version": 2,
            "kind": "counts",
            "recipe": {"name": "count", "version": 1},
            **sized_request(request.sizes, "make-count", own, {"induced": False, "source": "regular", "degree": 3}),
            "arrays": {"node": [], "graph": [], target.per: list(target.arrays)},
        },
    )


def _target(manifest: Json) -> Target:
    options = manifest["options"]
    arrays = tuple(_PREFIX + name for name in options["pattern"])
    meaning = "counts of induced copies" if options["induced"] else "counts of all copies"
    return Target(arrays, options["per"], values=tuple(options["pattern"]), meaning=meaning)


def _proposer(request: CountRequest, part: SizeClass) -> Proposer:
    seconds = 4e-4 + 5e-8 * request.partial_matches(part.nodes)
    patience = regular_patience(part.nodes, request.degree) if request.regular else 5000
    return Proposer(
        partial(_drawn, request, part.nodes),
        part.splits,
        part.graphs,
        name=part.stream,
        checks=[partial(shape_faults, part.nodes, request.degree, request.regular)],
        schedule=Schedule(seconds, max(1, min(256, int(0.2 / seconds))), max(3, 500_000 // part.nodes), patience),
        advice=f"lower --graphs, or raise {part.option}",
    )


def _drawn(request: CountRequest, nodes: int, rng: Stream, index: int) -> Graph:
    """Draw a graph uniformly from the regular graphs, or from the labelled graphs with as many edges as those."""
    if request.regular:
        return random_regular(rng, nodes, request.degree)
    chosen: set[tuple[int, int]] = set()
    while len(chosen) < nodes * request.degree // 2:
        one, other = sorted((rng.below(nodes), rng.below(nodes)))
        if one != other:
            chosen.add((one, other))
    return Graph(nodes, sorted(chosen))


def _counted(request: CountRequest, graphs: GraphSet) -> GraphSet:
    count = partial(counts, graphs, induced=request.induced, per_node=request.per == "node")
    return graphs.with_data_per(request.per, {_PREFIX + name: count(pattern_of(name)) for name in request.patterns})


def _counted_again(request: CountRequest, graphs: GraphSet) -> GraphSet:
    count = partial(second_counts, graphs[0], induced=request.induced, per_node=request.per == "node")
    return graphs.with_data_per(request.per, {_PREFIX + name: count(pattern_of(name)) for name in request.patterns})


def _random_keys(graphs: GraphSet) -> Array:
    return class_hashes(graphs) if graphs.num_nodes[0] > EXACT_NODES else canonical_numbers(graphs)


_RANDOM_REPEATS = replace(ISOMORPHIC, keys=_random_keys, second_keys=canonical_numbers)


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


_ABOUT = About(
    "Count small patterns, at each node or in each graph. The metric is the mean absolute error.",
    ["Chen, Chen, Villar and Bruna (2020), for counting as a test of expressiveness"],
)

COUNTS = TaskKind(
    name="counts",
    task=count_task,
    target=_target,
    about=lambda manifest: _ABOUT,
    claims=("sizes and degrees", "counts (second method)", "no isomorphic repeats"),
    describe=_describe,
    loader='load({path}, split="train")',
    column=("mean counts", label_text),
)
