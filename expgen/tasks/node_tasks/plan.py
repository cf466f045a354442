"""Turning the options of `make_triangle` into a manifest header, and into the searches that fill the dataset."""

from dataclasses import dataclass, replace

from expgen.engine.run import SearchRunner
from expgen.engine.schedule import Schedule
from expgen.engine.search import Search
from expgen.graphs.regular import expected_attempts
from expgen.store.manifest import Json
from expgen.support.errors import OptionError, one_of
from expgen.tasks.node_tasks.certify import NodeTaskSelector, RegularSource
from expgen.tasks.node_tasks.labels import TASKS
from expgen.tasks.size_classes import SizeClass, SizedPlan, regular_patience, require_enough_regular, size_classes

RECIPE_VERSION = 1


@dataclass(frozen=True)
class NodeTaskPlan(SizedPlan):
    source: RegularSource

    def header(self) -> Json:
        source, graphs = self.source, self.sizes[0].graphs
        task = TASKS[source.task]
        own = {"seed": source.seed, "task": source.task, "degree": source.degree, "positive_rate": source.positive_rate}
        return {
            "format_version": 1,
            "kind": "node-task",
            "name": f"expgen-{source.task}-{graphs}-s{source.seed}",
            "recipe": {"name": "regular", "version": RECIPE_VERSION},
            **self.request("make-triangle", own, {"task": "triangle", "degree": 3}),
            "arrays": {"node": ["label", "rank"] if task.ranked else ["label"], "graph": []},
            "classes": task.classes(source.degree),
            "metric": task.metric,
            "uniform": source.positive_rate is None,
        }

    def searches(self, runner: SearchRunner) -> list[Search]:
        return [_search(replace(self.source, nodes=part.nodes), part) for part in self.sizes]


def plan_node_task(options: Json) -> NodeTaskPlan:
    task, rate = one_of("--task", options["task"], TASKS), options["positive_rate"]
    if rate is not None and task != "triangle":
        raise OptionError(f"--positive-rate applies to the triangle task, not to {task}")
    if rate in (0, 1):
        raise OptionError("--positive-rate must lie strictly between 0 and 1, or only one class would occur")
    source = RegularSource(options["seed"], options["nodes"], options["degree"], task, rate)
    sizes = size_classes(options)
    for part in sizes:
        require_enough_regular(part, source.degree)
        if rate is not None and 2 * source.degree > part.nodes:
            raise OptionError(
                f"--positive-rate is unreachable: at degree {source.degree}, all {part.nodes} nodes lie in triangles"
            )
    return NodeTaskPlan(sizes, source)


def _search(source: RegularSource, part: SizeClass) -> Search:
    nodes, splits, count = part
    degree, steering = source.degree, source.positive_rate is not None
    seconds = 4e-4 + nodes * degree * (3e-8 * expected_attempts(nodes, degree) + (6e-6 if steering else 3e-7))
    chunk = max(1, min(256, int(0.1 / seconds)))
    patience = 400 if steering else regular_patience(nodes, degree)
    advice = f"lower --graphs, or raise {part.option}" + (", or change --positive-rate" if steering else "")
    schedule = Schedule(seconds, chunk, max(1, min(12_288, 2_000_000 // (nodes * degree))), patience)
    return Search(part.stream, splits, count, 1, source, NodeTaskSelector(source, len(splits)), schedule, advice)
