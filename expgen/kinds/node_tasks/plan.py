"""From `make_triangle`'s options to a manifest header and the searches that fill it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from expgen.engine.build import Plan
from expgen.engine.run import Runner
from expgen.engine.schedule import Schedule
from expgen.engine.search import Search
from expgen.errors import OptionError, one_of
from expgen.graphs.regular import expected_attempts, known_count, require_feasible
from expgen.kinds.node_tasks.certify import NodeTaskSelector, RegularSource
from expgen.kinds.node_tasks.labels import TASKS
from expgen.kinds.sizes import size_and_count
from expgen.options import command_line
from expgen.splits import STANDARD
from expgen.store.manifest import Json

RECIPE_VERSION = 1

_DEFAULT_EXTRAPOLATION = 100


class SizeClass(NamedTuple):
    """The splits whose graphs have one size, and so come from one search."""

    nodes: int
    splits: tuple[str, ...]
    graphs: int  # in each split

    @property
    def stream(self) -> str:
        return f"nodes-{self.nodes}"

    @property
    def option(self) -> str:
        return "--nodes" if self.splits == STANDARD else "--extrapolate"


@dataclass(frozen=True)
class NodeTaskPlan(Plan):
    source: RegularSource
    sizes: list[SizeClass]

    def header(self) -> Json:
        source, graphs = self.source, self.sizes[0].graphs
        task = TASKS[source.task]
        options = {
            "graphs": graphs,
            "nodes": source.nodes,
            "seed": source.seed,
            "task": source.task,
            "degree": source.degree,
            "positive_rate": source.positive_rate,
            "extrapolate": [f"{part.nodes}x{part.graphs}" for part in self.sizes[1:]],
        }
        printed = options | {"extrapolate": options["extrapolate"] or "none"}
        return {
            "format_version": 1,
            "kind": "node-task",
            "name": f"expgen-{source.task}-{graphs}-s{source.seed}",
            "recipe": {"name": "regular", "version": RECIPE_VERSION},
            "options": options,
            "command": command_line("make-triangle", printed, {"task": "triangle", "degree": 3}),
            "arrays": {"node": ["label", "rank"] if task.ranked else ["label"], "graph": []},
            "classes": task.classes(source.degree),
            "metric": task.metric,
            "uniform": source.positive_rate is None,
        }

    def split_table(self) -> list[tuple[str, int, str]]:
        return [(split, part.graphs, part.stream) for part in self.sizes for split in part.splits]

    def searches(self, runner: Runner) -> list[Search]:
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
    return NodeTaskPlan(source, sizes)


def size_classes(options: Json) -> list[SizeClass]:
    """From the options `graphs`, `nodes` and `extrapolate`."""
    graphs, nodes, extrapolate = options["graphs"], options["nodes"], options["extrapolate"]
    if extrapolate is None:
        extrapolate = [] if nodes == _DEFAULT_EXTRAPOLATION else [_DEFAULT_EXTRAPOLATION]
    sizes = [SizeClass(nodes, STANDARD, graphs)]
    for size, count in (
        size_and_count(entry, graphs, "NODES", "GRAPHS", "500x100") for entry in extrapolate if entry != "none"
    ):
        if any(part.nodes == size for part in sizes):
            raise OptionError(f"--extrapolate {size} repeats a size that the dataset has already")
        sizes.append(SizeClass(size, (f"extrapolation-{size}",), count))
    return sizes


def require_enough_regular(part: SizeClass, degree: int) -> None:
    require_feasible(part.nodes, degree, part.option)
    existing, wanted = known_count(part.nodes, degree), part.graphs * len(part.splits)
    if existing is not None and wanted > existing:
        raise OptionError(
            f"only {existing:,} different {degree}-regular graphs on {part.nodes} nodes exist, and "
            f"{', '.join(part.splits)} would need {wanted:,}: lower --graphs, or raise {part.option}"
        )


def regular_patience(nodes: int, degree: int) -> int:
    """The last few of a small, known supply are highly symmetric, and so rarely drawn."""
    return 200_000 if (known_count(nodes, degree) or 100) < 100 else 5000


def _search(source: RegularSource, part: SizeClass) -> Search:
    nodes, splits, count = part
    degree, steering = source.degree, source.positive_rate is not None
    seconds = 4e-4 + nodes * degree * (3e-8 * expected_attempts(nodes, degree) + (6e-6 if steering else 3e-7))
    chunk = max(1, min(256, int(0.1 / seconds)))
    patience = 400 if steering else regular_patience(nodes, degree)
    advice = f"lower --graphs, or raise {part.option}" + (", or change --positive-rate" if steering else "")
    schedule = Schedule(seconds, chunk, max(1, min(12_288, 2_000_000 // (nodes * degree))), patience)
    return Search(part.stream, splits, count, 1, source, NodeTaskSelector(source, len(splits)), schedule, advice)
