"""From `make_triangle`'s options to a manifest header and the searches that fill it."""

import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from expgen.engine.build import Plan
from expgen.engine.run import Runner
from expgen.engine.schedule import Schedule
from expgen.engine.search import Search
from expgen.errors import OptionError, one_of, whole_number
from expgen.kinds.node_tasks.certify import NodeTaskSelector, RegularSource
from expgen.kinds.node_tasks.labels import TASKS
from expgen.kinds.node_tasks.regular import expected_attempts, known_count, require_feasible
from expgen.options import MAX_ITEMS, command_line
from expgen.store.manifest import Json
from expgen.store.splits import STANDARD

RECIPE_VERSION = 1

_DEFAULT_EXTRAPOLATION = 100


class Part(NamedTuple):
    """The graphs of one size."""

    source: RegularSource
    splits: tuple[str, ...]
    graphs: int  # in each split


@dataclass(frozen=True)
class NodeTaskPlan(Plan):
    parts: list[Part]

    def header(self) -> Json:
        source, _, graphs = self.parts[0]
        task = TASKS[source.task]
        options = {
            "graphs": graphs,
            "nodes": source.nodes,
            "seed": source.seed,
            "task": source.task,
            "degree": source.degree,
            "positive_rate": source.positive_rate,
            "extrapolate": [f"{part.source.nodes}x{part.graphs}" for part in self.parts[1:]],
        }
        printed = options | {"extrapolate": options["extrapolate"] or "none"}
        return {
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
        return [(split, part.graphs, _search(part).name) for part in self.parts for split in part.splits]

    def searches(self, runner: Runner) -> list[Search]:
        return [_search(part) for part in self.parts]


def plan_node_task(options: Json) -> NodeTaskPlan:
    task, rate, extrapolate = one_of("--task", options["task"], TASKS), options["positive_rate"], options["extrapolate"]
    if rate is not None and task != "triangle":
        raise OptionError(f"--positive-rate applies to the triangle task, not to {task}")
    if rate in (0, 1):
        raise OptionError("--positive-rate must lie strictly between 0 and 1, or only one class would occur")
    source = RegularSource(options["seed"], options["nodes"], options["degree"], task, rate)
    if extrapolate is None:
        extrapolate = [] if source.nodes == _DEFAULT_EXTRAPOLATION else [_DEFAULT_EXTRAPOLATION]
    parts = [Part(source, STANDARD, options["graphs"])]
    for size, count in (_extrapolation(entry, options["graphs"]) for entry in extrapolate if entry != "none"):
        if any(part.source.nodes == size for part in parts):
            raise OptionError(f"--extrapolate {size} repeats a size that the dataset has already")
        parts.append(Part(replace(source, nodes=size), (f"extrapolation-{size}",), count))
    for part in parts:
        _require_possible(part)
    return NodeTaskPlan(parts)


def _extrapolation(entry: Any, default_count: int) -> tuple[int, int]:
    text = "x".join(map(str, entry)) if isinstance(entry, tuple | list) else str(entry).strip()
    match = re.fullmatch(r"(\d{1,12})(?:[xX](\d{1,9}))?", text)
    if not match:
        raise OptionError(f"--extrapolate takes NODES, NODESxGRAPHS (such as 500x100) or none, not {entry!r}")
    return int(match[1]), whole_number("--extrapolate's GRAPHS", int(match[2] or default_count), 1, MAX_ITEMS)


def _size_option(part: Part) -> str:
    return "--nodes" if part.splits == STANDARD else "--extrapolate"


def _require_possible(part: Part) -> None:
    source, splits, count = part
    nodes, degree, option = source.nodes, source.degree, _size_option(part)
    require_feasible(nodes, degree, option)
    existing, wanted = known_count(nodes, degree), count * len(splits)
    if existing is not None and wanted > existing:
        raise OptionError(
            f"only {existing:,} different {degree}-regular graphs on {nodes} nodes exist, and "
            f"{', '.join(splits)} would need {wanted:,}: lower --graphs, or raise {option}"
        )
    if source.positive_rate is not None and 2 * degree > nodes:
        raise OptionError(f"--positive-rate is unreachable: at degree {degree}, all {nodes} nodes lie in triangles")


def _search(part: Part) -> Search:
    source, splits, count = part
    nodes, degree, steering = source.nodes, source.degree, source.positive_rate is not None
    existing = known_count(nodes, degree)
    seconds = 4e-4 + nodes * degree * (3e-8 * expected_attempts(nodes, degree) + (6e-6 if steering else 3e-7))
    chunk = max(1, min(256, int(0.1 / seconds)))
    # The last few of a small, known supply are highly symmetric, and so rarely drawn.
    patience = 400 if steering else 200_000 if existing is not None and existing < 100 else 5000
    advice = f"lower --graphs, or raise {_size_option(part)}" + (", or change --positive-rate" if steering else "")
    schedule = Schedule(seconds, chunk, max(1, min(12_288, 2_000_000 // (nodes * degree))), patience)
    return Search(f"nodes-{nodes}", splits, count, 1, source, NodeTaskSelector(source, len(splits)), schedule, advice)
