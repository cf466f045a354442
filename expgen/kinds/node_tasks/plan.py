"""From `make_triangle`'s options to a manifest header and the searches that fill it."""

import re
import shlex
from dataclasses import replace
from typing import Any

from expgen.engine.schedule import Schedule
from expgen.engine.search import Search
from expgen.errors import OptionError, one_of, share, whole_number
from expgen.kinds.node_tasks.certify import NodeTaskSelector, RegularSource
from expgen.kinds.node_tasks.labels import TASKS, class_count, metric_name
from expgen.kinds.node_tasks.regular import expected_attempts, known_count, require_feasible
from expgen.options import MAX_ITEMS, checked_seed, flags, listed
from expgen.store.manifest import NODE_TASK, Json
from expgen.store.splits import STANDARD

RECIPE_VERSION = 1

_DEFAULT_EXTRAPOLATION = 100


def plan_triangle(
    graphs: int, nodes: int, extrapolate: Any, task: str, degree: int, positive_rate: float | None, seed: int
) -> tuple[Json, list[Search]]:
    graphs = whole_number("--graphs", graphs, 1, MAX_ITEMS)
    source = RegularSource(
        checked_seed(seed),
        whole_number("--nodes", nodes, 1),
        whole_number("--degree", degree, 2),
        one_of("--task", task, TASKS),
        None if positive_rate is None else _checked_rate(positive_rate, task),
    )
    searches = [_search(source, STANDARD, graphs, "--nodes")]
    if extrapolate is None:
        extrapolate = [] if nodes == _DEFAULT_EXTRAPOLATION else [_DEFAULT_EXTRAPOLATION]
    extra = [_extrapolation(entry, graphs) for entry in listed(extrapolate) if entry != "none"]
    for size, count in extra:
        if any(search.name == f"nodes-{size}" for search in searches):
            raise OptionError(f"--extrapolate {size} repeats a size that the dataset has already")
        searches.append(_search(replace(source, nodes=size), (f"extrapolation-{size}",), count, "--extrapolate"))

    options = {
        "graphs": graphs,
        "nodes": source.nodes,
        "seed": source.seed,
        "task": task,
        "degree": source.degree,
        "positive_rate": source.positive_rate,
        "extrapolate": [f"{size}x{count}" for size, count in extra],
    }
    words = flags(options | {"extrapolate": options["extrapolate"] or "none"}, {"task": "triangle", "degree": 3})
    header = {
        "kind": NODE_TASK,
        "name": f"expgen-{task}-{graphs}-s{source.seed}",
        "recipe": {"name": "regular", "version": RECIPE_VERSION},
        "options": options,
        "command": shlex.join(["expgen", "make-triangle", *words]),
        "arrays": {"node": ["label", "rank"] if task == "mds" else ["label"], "graph": []},
        "classes": class_count(task, source.degree),
        "metric": metric_name(task),
        "uniform": positive_rate is None,
    }
    return header, searches


def _checked_rate(value: float, task: str) -> float:
    if task != "triangle":
        raise OptionError(f"--positive-rate applies to the triangle task, not to {task}")
    if share("--positive-rate", value) in (0, 1):
        raise OptionError("--positive-rate must lie strictly between 0 and 1, or only one class would occur")
    return float(value)


def _extrapolation(entry: Any, default_count: int) -> tuple[int, int]:
    text = "x".join(map(str, entry)) if isinstance(entry, tuple | list) else str(entry).strip()
    match = re.fullmatch(r"(\d{1,12})(?:[xX](\d{1,9}))?", text)
    if not match:
        raise OptionError(f"--extrapolate takes NODES, NODESxGRAPHS (such as 500x100) or none, not {entry!r}")
    return int(match[1]), whole_number("--extrapolate's GRAPHS", int(match[2] or default_count), 1, MAX_ITEMS)


def _search(source: RegularSource, splits: tuple[str, ...], count: int, option: str) -> Search:
    nodes, degree = source.nodes, source.degree
    require_feasible(nodes, degree, option)
    existing, wanted = known_count(nodes, degree), count * len(splits)
    if existing is not None and wanted > existing:
        raise OptionError(
            f"only {existing:,} different {degree}-regular graphs on {nodes} nodes exist, and "
            f"{', '.join(splits)} would need {wanted:,}: lower --graphs, or raise {option}"
        )
    steering = source.positive_rate is not None
    if steering and 2 * degree > nodes:
        raise OptionError(f"--positive-rate is unreachable: at degree {degree}, all {nodes} nodes lie in triangles")
    seconds = 4e-4 + nodes * degree * (3e-8 * expected_attempts(nodes, degree) + (6e-6 if steering else 3e-7))
    chunk = max(1, min(256, int(0.1 / seconds)))
    # The last few of a small, known supply are highly symmetric, and so rarely drawn.
    patience = 400 if steering else 200_000 if existing is not None and existing < 100 else 5000
    advice = f"lower --graphs, or raise {option}" + (", or change --positive-rate" if steering else "")
    schedule = Schedule(seconds, chunk, max(1, min(12_288, 2_000_000 // (nodes * degree))), patience)
    return Search(f"nodes-{nodes}", splits, count, 1, source, NodeTaskSelector(source, len(splits)), schedule, advice)
