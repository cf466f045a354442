"""The audit: what a dataset's graphs really show, whatever is claimed for them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from expgen.audit.rounds import by_round, conflicts
from expgen.audit.separation import separation_findings
from expgen.audit.shortcut_jobs import checked_sets, skipped_because, start_checks
from expgen.data import open as open_data
from expgen.dataset import Dataset
from expgen.engine.workers import local_pool
from expgen.graphs.assembly import without
from expgen.graphs.cores import ComponentClasses
from expgen.graphs.graph import degrees
from expgen.graphs.graphset import GraphSet
from expgen.graphs.legend import PLAIN
from expgen.graphs.planarity import is_planar
from expgen.sat.encoding import decode_all
from expgen.sat.solver import solve_within
from expgen.store.manifest import Json
from expgen.store.summary import histogram, size_summary
from expgen.support.arrays import Array, first_of_each, segment_sums
from expgen.support.errors import ExpgenError, OptionError, one_of, whole_number
from expgen.support.options import listed, naming_keywords
from expgen.target import Target
from expgen.text.terminal import Progress
from expgen.wl import refinement

PAIRINGS = ("auto", "neighbours", "all")
IGNORABLE = ("edge-types", "directions")
MAX_NODES = 20_000

_SOLVER_SECONDS = 10
WORTH_A_POOL = 400  # graphs


@naming_keywords
def audit_dataset(
    path_or_dataset: Any,
    *,
    max_level: int = 2,
    pairs: str = "auto",
    tags: str = "auto",
    input_format: str | None = None,
    tests: Sequence[Any] = (),
    target: str | Sequence[str] = (),
    node_attr: str | Sequence[str] = (),
    edge_attr: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
) -> Json:
    """Audit one of our datasets, a graph file or folder, or any PyG dataset. The result is plain JSON data.

    `pairs` is "neighbours" (graphs 2i and 2i + 1), "all" (all against all), or "auto", which takes neighbours
    when labels or 1-WL classes come in twos. `tests` names further tests to run, such as "cycles-6" or a
    function of a networkx graph. `target`, `node_attr` and `edge_attr` name the columns or attributes that hold the
    labels and the types. `ignore` takes "edge-types" and "directions". docs/audit.md explains each finding.
    """
    data = open_data(
        path_or_dataset, tags=tags, input_format=input_format, target=target, node_attr=node_attr, edge_attr=edge_attr
    )
    return findings(ignoring(data, ignore), max_level, pairs, tests=tests)


def ignoring(data: Dataset, parts: str | Sequence[str]) -> Dataset:
    """Return the dataset without its edge types, or without its directions."""
    chosen = [one_of("--ignore", part, IGNORABLE) for part in listed(parts)]
    if not chosen:
        return data
    ignored = [name for name in data.target.legend.features if name.replace(" ", "-") in chosen]
    bare = data.with_types(*without(data.graphs, data.target.legend, "edge-types" in chosen, "directions" in chosen))
    return replace(bare, left_out=[*data.left_out, *ignored])


def findings(
    data: Dataset,
    max_level: int,
    pairing: str,
    progress: Progress | None = None,
    parallel: bool = False,
    tests: Sequence[Any] = (),
) -> Json:
    """Audit an open dataset. With `parallel`, a second process fits the shortcut check's classifiers."""
    max_level = whole_number("--max-level", max_level, 1, 16)
    data = data.with_graphs(data.target.coloured_by_input(data.graphs))
    graphs, target = data.graphs, data.target
    if graphs.num_nodes.max() > MAX_NODES:
        raise ExpgenError(
            f"audit takes graphs of up to {MAX_NODES:,} nodes, and {data.name} has {graphs.num_nodes.max():,}"
        )
    report = progress or (lambda *_: None)
    with threadpool_limits(1), ExitStack() as stack:
        pairing = chosen_pairing(data, one_of("--pairs", pairing, PAIRINGS))
        in_pairs = target.paired or (data.has_opposite_pairs and pairing == "neighbours")
        sets, pool = checked_sets(data, in_pairs), None
        if parallel and sets and len(graphs) >= WORTH_A_POOL:
            with suppress(ExpgenError):  # where no process can be started, this one does it all
                pool = stack.enter_context(local_pool(1))
        shortcut_findings = start_checks(data, in_pairs, sets, pool)
        parts = ComponentClasses(graphs, refinement.class_hashes)
        forms = parts.graph_classes()
        cores, core_sizes = _cores(graphs, parts) if pairing == "neighbours" else (None, None)
        result: Json = {"name": data.name, "format": data.format, "digest": data.digest, "pairing": pairing}
        result["edge_labels_left_out"] = data.edge_labels
        result["left_out"] = list(data.left_out)
        result |= {"directed": target.legend.directed, "edge_types": target.legend.edge_types}
        result["certified_only"] = bool(target.certified)
        result |= _counts(graphs, target, forms, cores) | _structure(graphs, parts) | {"core_sizes": core_sizes}
        result["splits"] = {
            name: _counts(graphs.take(rows), target, forms[rows], None if cores is None else cores[rows])
            for name, rows in data.splits.items()
        }
        result["repeats_across_splits"] = list(_repeats(data.splits, forms, cores))
        report("audit", 1, 4)
        result |= separation_findings(graphs, target, forms, max_level, pairing, tests)
        result |= _round_findings(data, forms)
        report("audit", 2, 4)
        classes = target.graph_classes(target.with_original_labels(graphs))
        result["formulas"] = _formula_findings(graphs, classes) if target.legend == PLAIN else None
        report("audit", 3, 4)
        result["shortcuts"] = shortcut_findings()
        result["shortcuts_skipped"] = None if sets else skipped_because(data)
        report("audit", 4, 4)
    return result


def _round_findings(data: Dataset, forms: Array) -> Json:
    graphs, target = data.graphs, data.target
    keys = refinement.class_hashes(graphs.take(first_of_each(forms)))[forms]
    result = {"by_round": by_round(graphs, target, keys), "conflicts": conflicts(data, keys, forms)}
    if target.legend.edge_types > 1:
        untyped = without(graphs, target.legend, edge_types=True, directions=False)[0]
        keys = refinement.class_hashes(untyped.take(first_of_each(forms)))[forms]
        result["by_round_without_edge_types"] = by_round(untyped, target, keys)
    return result


def chosen_pairing(data: Dataset, requested: str) -> str:
    even = len(data.graphs) % 2 == 0
    if requested == "neighbours" and not even:
        raise OptionError(f"--pairs neighbours needs an even number of graphs, and {data.name} has {len(data.graphs)}")
    if requested != "auto":
        return requested
    if data.target.paired:
        return "neighbours"
    if not even or (data.graphs.num_nodes[::2] != data.graphs.num_nodes[1::2]).any():
        return "all"
    keys = refinement.class_hashes(data.graphs)
    in_twos = (keys[::2] == keys[1::2]).all() and (len(keys) == 2 or len(np.unique(keys)) > 1)
    return "neighbours" if in_twos else "all"


def _cores(graphs: GraphSet, parts: ComponentClasses) -> tuple[Array, dict[str, int]]:
    """Return the number of each graph's core, and how many pairs have a core of each size."""
    ids = parts.core_ids()
    sizes = segment_sums(parts.core_mask().astype(np.int64), graphs.node_bounds)[::2]
    return np.repeat(ids, 2), histogram(sizes[first_of_each(ids)][ids])


def _counts(graphs: GraphSet, target: Target, forms: Array, cores: Array | None) -> Json:
    sizes = graphs.num_nodes
    labels = target.labels(target.with_original_labels(graphs)) if target.arrays and not target.values else None
    return {
        "graphs": len(graphs),
        "distinct_graphs": len(np.unique(forms)),
        "distinct_cores": None if cores is None else len(np.unique(cores)),
        "nodes": size_summary(sizes),
        "labels_on": None if labels is None else f"{target.per}s",
        "labels": {} if labels is None else histogram(labels),
    }


def _structure(graphs: GraphSet, parts: ComponentClasses) -> Json:
    small = graphs.num_edges.sum() <= 100_000  # networkx's test is slow
    return {
        "sizes": histogram(graphs.num_nodes),
        "degrees": histogram(degrees(graphs.union())),
        "connected_graphs": sum(len(own) == 1 for own in parts.by_graph(parts.classes)),
        "planar_graphs": _planar_graphs(parts) if small else None,
    }


def _planar_graphs(parts: ComponentClasses) -> int:
    planar = np.array([is_planar(part.edges.tolist()) for part in parts.parts.take(first_of_each(parts.classes))], bool)
    return sum(bool(own.all()) for own in parts.by_graph(planar[parts.classes]))


def _repeats(splits: dict[str, Array], forms: Array, cores: Array | None) -> Iterator[Json]:
    for (first, earlier), (second, later) in combinations(splits.items(), 2):
        graphs = int(np.isin(forms[later], forms[earlier]).sum())
        shared = 0 if cores is None else len(np.intersect1d(cores[earlier], cores[later]))
        if graphs or shared:
            yield {"split": second, "also_in": first, "graphs": graphs, "cores": shared}


def _formula_findings(graphs: GraphSet, labels: Array | None) -> Json | None:
    try:
        formulas = decode_all(graphs)
    except ExpgenError:
        return None
    widths = np.array([len(clause) for formula in formulas for clause in formula.clauses], np.int64)
    if not widths.any():  # edgeless graphs decode too, and are no formulas
        return None
    result: Json = {"clause_widths": histogram(widths), "checked": 0, "wrong_labels": [], "unsolved": []}
    if labels is not None and np.isin(labels, (0, 1)).all():
        for index, (formula, label) in enumerate(zip(formulas, labels.tolist(), strict=True)):
            answer = solve_within(formula.clauses, _SOLVER_SECONDS)
            result["checked"] += answer is not None
            if answer != label:
                result["unsolved" if answer is None else "wrong_labels"].append(index)
    return result
