"""The tasks of classifying the nodes of random regular graphs."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from expgen.engine.schedule import Schedule
from expgen.engine.search import Selector
from expgen.graphs.graphset import GraphSet
from expgen.graphs.regular import expected_attempts, random_regular
from expgen.store.manifest import About, Json
from expgen.support.errors import OptionError, one_of
from expgen.support.randomness import Stream, counter_keys
from expgen.target import Target
from expgen.tasks.kinds.node_tasks.identity import regular_repeats
from expgen.tasks.kinds.node_tasks.labels import TASKS
from expgen.tasks.kinds.node_tasks.planting import RateSelector, positive_target, positives, rate_faults, steered
from expgen.tasks.labels.base import ArrayLabel
from expgen.tasks.mechanism.kind import TaskKind
from expgen.tasks.mechanism.size_classes import (
    SizeClass,
    regular_patience,
    require_enough_regular,
    shape_faults,
    size_classes,
    sized_request,
)
from expgen.tasks.mechanism.task import Proposer, Task
from expgen.tasks.mechanism.verifier import Faults


def node_task(options: Json) -> Task:
    name = one_of("--task", options["task"], TASKS)
    rate = options["positive_rate"]
    degree = options["degree"]
    if rate is not None and name != "triangle":
        raise OptionError(f"--positive-rate applies to the triangle task, not to {name}")
    if rate in (0, 1):
        raise OptionError("--positive-rate must lie strictly between 0 and 1, or only one class would occur")
    sizes = size_classes(options)
    label = TASKS[name]
    own = {"seed": options["seed"], "task": name, "degree": degree, "positive_rate": rate}
    header = {
        "format_version": 1,
        "kind": "node-task",
        "recipe": {"name": "regular", "version": 1},
        **sized_request(sizes, "make-triangle", own, {"task": "triangle", "degree": 3}),
        "arrays": {"node": ["label", "rank"] if label.ranked else ["label"], "graph": []},
        "classes": label.classes(degree),
        "metric": label.metric,
        "uniform": rate is None,
    }
    return Task(
        name=f"expgen-{name}-{options['graphs']}-s{options['seed']}",
        proposers=[_proposer(part, degree, rate, label.ranked) for part in sizes],
        label=ArrayLabel(partial(_labelled, name, degree), partial(_labelled_again, name)),
        target=_target(header),
        seed=options["seed"],
        repeats=regular_repeats(degree),
        shuffles=False,
        notes=positives,
        dataset_faults=None if rate is None else partial(rate_faults, rate),
        has_user_proposer=False,
        header=header,
    )


def _target(manifest: Json) -> Target:
    name = manifest["options"]["task"]
    ranks = "rank" if TASKS[name].ranked else None
    return Target(("label",), "node", manifest["classes"], meaning=f"the {name} task", ranks=ranks)


def _proposer(part: SizeClass, degree: int, rate: float | None, ranked: bool) -> Proposer:
    nodes, steering = part.nodes, rate is not None
    require_enough_regular(part, degree)
    if steering and 2 * degree > nodes:
        raise OptionError(f"--positive-rate is unreachable: at degree {degree}, all {nodes} nodes lie in triangles")
    seconds = 4e-4 + nodes * degree * (3e-8 * expected_attempts(nodes, degree) + (6e-6 if steering else 3e-7))
    patience = 400 if steering else regular_patience(nodes, degree)
    shard = max(1, min(12_288, 2_000_000 // (nodes * degree)))
    return Proposer(
        partial(_drawn, nodes, degree, rate, ranked),
        part.splits,
        part.graphs,
        name=part.stream,
        checks=[partial(shape_faults, nodes, degree, True), _rank_faults],
        selector=Selector if rate is None else partial(RateSelector, rate, nodes, len(part.splits)),
        schedule=Schedule(seconds, max(1, min(256, int(0.1 / seconds))), shard, patience),
        advice=f"lower --graphs, or raise {part.option}" + (", or change --positive-rate" if steering else ""),
    )


def _drawn(nodes: int, degree: int, rate: float | None, ranked: bool, rng: Stream, index: int) -> GraphSet:
    graph = random_regular(rng, nodes, degree)
    word = np.uint64(rng.word())
    if rate is not None:
        graph = steered(rng, graph, positive_target(rng, nodes, rate))
    ranks = {"rank": np.argsort(counter_keys(word, np.arange(nodes)))} if ranked else {}
    return GraphSet.of([graph]).with_data(nodes=ranks)


def _rank_faults(graphs: GraphSet) -> Faults:
    ranks = graphs.node_data.get("rank")
    if ranks is not None and not np.array_equal(np.sort(ranks), np.arange(len(ranks))):
        yield "rank", "the ranks are not a permutation of the nodes"


def _labelled(name: str, degree: int, graphs: GraphSet) -> GraphSet:
    return graphs.with_data(nodes={"label": TASKS[name].labels(graphs, degree)})


def _labelled_again(name: str, graphs: GraphSet) -> GraphSet:
    return graphs.with_data(nodes={"label": TASKS[name].second_labels(graphs)})


def _describe(manifest: Json) -> Iterator[str]:
    options = manifest["options"]
    yield f"Task: {options['task']}, {manifest['classes']} classes. Metric: {manifest['metric']}, not accuracy."
    sampling = "drawn uniformly"
    if not manifest["uniform"]:
        sampling = f"not uniform, but steered to {options['positive_rate']:.1%} positive nodes"
    yield f"Graphs: {options['degree']}-regular, {sampling}; no two are isomorphic."


_ABOUT = About(
    "Classify each node of a random regular graph, on which 1-WL sees nothing. The metric is ROC-AUC.",
    ["Sato, Yamada and Kashima (2021), for the tasks"],
)

NODE_TASKS = TaskKind(
    name="node-task",
    task=node_task,
    target=_target,
    about=lambda manifest: _ABOUT,
    claims=("regularity", "labels", "no isomorphic repeats"),
    describe=_describe,
    loader='TriangleDataset({path}, split="train")',
)
