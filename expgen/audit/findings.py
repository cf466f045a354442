"""The audit: what a dataset's graphs really show, whatever is claimed for them."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, suppress
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from expgen.arrays import Array, dense_ids
from expgen.audit import shortcuts
from expgen.audit.inputs import as_collection
from expgen.audit.separation import separation_findings
from expgen.engine.run import Progress
from expgen.engine.workers import local_pool
from expgen.errors import ExpgenError, OptionError, one_of, whole_number
from expgen.formats.collection import Collection, has_node_labels, stored_counts
from expgen.graphs import statistics
from expgen.graphs.cores import pair_cores
from expgen.graphs.graph import degrees
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import canonical_key
from expgen.graphs.planarity import is_planar
from expgen.kinds.summary import histogram, size_summary
from expgen.sat.encoding import decode_all
from expgen.sat.solver import solve_within
from expgen.store.manifest import Json
from expgen.wl import refinement

PAIRINGS = ("auto", "neighbours", "all")
MAX_NODES = 20_000

_SOLVER_SECONDS = 10
_PROBE_NODES = 1000
_PROBE_GRAPHS = 20_000
_WORTH_A_POOL = 400  # graphs

Later = Callable[..., Callable[[], Json]]
"""Takes a function and its arguments, and returns a function that gives the result."""


def audit_dataset(
    path_or_dataset: Any,
    *,
    max_level: int = 2,
    pairs: str = "auto",
    tags: str = "auto",
    input_format: str | None = None,
) -> Json:
    """Audit one of our datasets, a graph file or folder, or any PyG dataset. The result is plain JSON data.

    `pairs` is "neighbours" (graphs 2i and 2i + 1), "all" (all against all), or "auto", which takes neighbours
    when labels or 1-WL classes come in twos. docs/audit.md explains each finding.
    """
    return findings(as_collection(path_or_dataset, tags, input_format), max_level, pairs)


def findings(
    data: Collection, max_level: int, pairing: str, progress: Progress | None = None, parallel: bool = False
) -> Json:
    """With `parallel`, other processes fit the shortcut probe's classifiers, which is most of the work."""
    max_level = whole_number("--max-level", max_level, 1, 16)
    graphs = data.graphs
    if graphs.num_nodes.max() > MAX_NODES:
        raise ExpgenError(
            f"audit takes graphs of up to {MAX_NODES:,} nodes, and {data.name} has {graphs.num_nodes.max():,}"
        )
    report = progress or (lambda *_: None)
    with threadpool_limits(1), ExitStack() as stack:
        later: Later = partial
        if parallel and len(graphs) >= _WORTH_A_POOL:
            with suppress(ExpgenError):  # where no process can be started, this one does it all
                later = partial(_submitted, stack.enter_context(local_pool(2)))
        pairing = chosen_pairing(data, one_of("--pairs", pairing, PAIRINGS))
        shortcut_findings = _shortcuts(data, later)
        numbers: dict[bytes, int] = {}
        forms = np.array([numbers.setdefault(canonical_key(graph), len(numbers)) for graph in graphs])
        cores, core_sizes = _cores(graphs) if pairing == "neighbours" else (None, None)
        result: Json = {"name": data.name, "format": data.format, "digest": data.digest, "pairing": pairing}
        result |= _counts(graphs, forms, cores) | _structure(graphs) | {"core_sizes": core_sizes}
        result["splits"] = {
            name: _counts(graphs.take(rows), forms[rows], None if cores is None else cores[rows])
            for name, rows in data.splits.items()
        }
        result["repeats_across_splits"] = list(_repeats(data.splits, forms, cores))
        report("audit", 1, 4)
        result |= separation_findings(graphs, forms, max_level, pairing)
        report("audit", 2, 4)
        result["formulas"] = _formula_findings(graphs)
        report("audit", 3, 4)
        result["shortcuts"] = _finished(shortcut_findings)
        report("audit", 4, 4)
    return result


def chosen_pairing(data: Collection, requested: str) -> str:
    even = len(data.graphs) % 2 == 0
    if requested == "neighbours" and not even:
        raise OptionError(f"--pairs neighbours needs an even number of graphs, and {data.name} has {len(data.graphs)}")
    if requested != "auto":
        return requested
    if data.paired or data.has_opposite_pairs:
        return "neighbours"
    if not even or has_node_labels(data.graphs) or stored_counts(data.graphs)[0]:
        return "all"
    keys = refinement.class_hashes(data.graphs)
    in_twos = (keys[::2] == keys[1::2]).all() and (len(keys) == 2 or len(np.unique(keys)) > 1)
    return "neighbours" if in_twos else "all"


def _cores(graphs: GraphSet) -> tuple[Array, dict[str, int]]:
    """A core number per graph, and how many pairs have a core of each size."""
    ids, _, cores = pair_cores(graphs)
    return np.repeat(ids, 2), histogram(np.array([cores[core][0].num_nodes for core in ids]))


def _counts(graphs: GraphSet, forms: Array, cores: Array | None) -> Json:
    sizes, labels = graphs.num_nodes, graphs.node_data.get("label", graphs.graph_data.get("y"))
    return {
        "graphs": len(graphs),
        "distinct_graphs": len(np.unique(forms)),
        "distinct_cores": None if cores is None else len(np.unique(cores)),
        "nodes": size_summary(sizes),
        "labels_on": None if labels is None else "nodes" if "label" in graphs.node_data else "graphs",
        "labels": {} if labels is None else histogram(labels),
    }


def _structure(graphs: GraphSet) -> Json:
    small = graphs.num_edges.sum() <= 100_000  # networkx's test is slow
    return {
        "sizes": histogram(graphs.num_nodes),
        "degrees": histogram(degrees(graphs.union())),
        "connected_graphs": int(np.count_nonzero(graphs.component_counts() == 1)),
        "planar_graphs": sum(is_planar(graph.edges.tolist()) for graph in graphs) if small else None,
    }


def _repeats(splits: dict[str, Array], forms: Array, cores: Array | None) -> Iterator[Json]:
    for (first, earlier), (second, later) in combinations(splits.items(), 2):
        graphs = int(np.isin(forms[later], forms[earlier]).sum())
        shared = 0 if cores is None else len(np.intersect1d(cores[earlier], cores[later]))
        if graphs or shared:
            yield {"split": second, "also_in": first, "graphs": graphs, "cores": shared}


def _formula_findings(graphs: GraphSet) -> Json | None:
    try:
        formulas = decode_all(graphs)
    except ExpgenError:
        return None
    widths = np.array([len(clause) for formula in formulas for clause in formula.clauses], np.int64)
    if not widths.any():  # edgeless graphs decode too, and are no formulas
        return None
    result: Json = {"clause_widths": histogram(widths), "checked": 0, "wrong_labels": [], "unsolved": []}
    labels = graphs.graph_data.get("y")
    if labels is not None and np.isin(labels, (0, 1)).all():
        for index, (formula, label) in enumerate(zip(formulas, labels.tolist(), strict=True)):
            answer = solve_within(formula.clauses, _SOLVER_SECONDS)
            result["checked"] += answer is not None
            if answer != label:
                result["unsolved" if answer is None else "wrong_labels"].append(index)
    return result


def _submitted(pool: Executor, function: Callable[..., Json], *arguments: Any) -> Callable[[], Json]:
    return pool.submit(function, *arguments).result


def _finished(pending: Json) -> Json:
    return {
        name: counts | cheap() | {key: probe() for key, probe in others.items()}
        for name, (counts, cheap, others) in pending.items()
    }


def _shortcuts(data: Collection, later: Later) -> Json:
    """Start the probe on the whole dataset, and on each split that is large enough."""
    graphs, labels = data.graphs, data.graphs.graph_data.get("y")
    if labels is None or graphs.num_nodes.max() > _PROBE_NODES:
        return {}
    paired = data.has_opposite_pairs
    sets = {"all": np.arange(len(graphs))} | (data.splits if len(data.splits) > 1 else {})
    sets = {name: rows[:_PROBE_GRAPHS] for name, rows in sets.items()}
    sets = {name: rows for name, rows in sets.items() if _can_be_probed(labels[rows], paired)}
    if not sets:
        return {}
    used = np.unique(np.concatenate(list(sets.values())))
    cheap = statistics.cheap_statistics(graphs.take(used))
    probe = shortcuts.probe_pairs if paired else shortcuts.probe_graphs
    result: Json = {}
    for name, rows in sets.items():
        classes = dense_ids(labels[rows])
        counts = {"graphs": len(rows), "majority": round(float(np.bincount(classes).max() / len(rows)), 4)}
        others: Json = {}
        result[name] = counts, later(probe, cheap[np.searchsorted(used, rows)], classes, statistics.NAMES), others
        if len(result) == 1:
            held_out = shortcuts.held_out_statistics(graphs.take(rows))
            others["held_out"] = later(probe, held_out, classes, shortcuts.HELD_OUT_NAMES)
            walks = shortcuts.return_probabilities(graphs.take(rows))
            others["random_walks"] = later(probe, walks, classes, shortcuts.WALK_NAMES, True)
    return result


def _can_be_probed(labels: Array, paired: bool) -> bool:
    return len(labels) >= shortcuts.LEAST_GROUPS * (2 if paired else 1) and 2 <= len(np.unique(labels)) <= 20
