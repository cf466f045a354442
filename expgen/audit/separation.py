"""Which tests tell a dataset's graphs apart, and how many labels a model that one of them bounds can get right."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from expgen.graphs.graphset import GraphSet
from expgen.graphs.legend import Legend
from expgen.store.manifest import Json
from expgen.store.summary import histogram
from expgen.support.arrays import Array, dense_ids, first_of_each
from expgen.support.errors import TooLargeError
from expgen.support.options import listed
from expgen.target import Target
from expgen.tasks.labels.certificate import item_colours, median_errors
from expgen.wl import refinement
from expgen.wl.base import WLTest
from expgen.wl.classes import classes_under, refined
from expgen.wl.invariant import Invariant, chosen_test, with_legend
from expgen.wl.pair_tests import SWL
from expgen.wl.registry import level_test, refines, up_to_level
from expgen.wl.separation import profile_name

_BETWEEN_NODES = 1000  # for the tests between the levels, which cannot go component by component
_SWL_NODES = 2000
_NODE_LABEL_NODES = 1000
_ROUND_CELLS = 20_000_000
_PERFECT = {"best_accuracy": 1.0, "lowest_mae": 0.0}


def separation_findings(
    graphs: GraphSet, target: Target, forms: Array, max_level: int, pairing: str, named: Sequence[Any] = ()
) -> Json:
    """Count the pairs that each test separates, and find the best score of a model that the test bounds.

    `forms` gives each graph the number of its isomorphism class. A test is run only on the graphs that all weaker tests
    leave together.
    """
    legend = target.legend
    usual = up_to_level(max_level, legend.directed) + [SWL] * (max_level == 1)
    tests = dict.fromkeys([*usual, *(with_legend(chosen_test(test, "--test"), legend) for test in listed(named))])
    for test in tests:
        test.require_defined(legend.directed)
    distinct = graphs.take(first_of_each(forms))
    classes: dict[WLTest, Array] = {}
    entries: dict[WLTest, Json] = {}
    for test in tests:
        entry: Json = {"test": test.name, "name": test.label, "bounds": test.bounds}
        entries[test] = entry
        weaker = [] if isinstance(test, Invariant) else [other for other in classes if _refines(test, other, legend)]
        try:
            classes[test] = _classes(test, distinct, [classes[other] for other in weaker])
        except TooLargeError as error:
            entry["skipped"] = str(error)
            continue
        entry |= _counts(classes[test][forms], pairing)
        if target.per == "graph":
            entry |= ceiling(classes[test][forms], target.labels(graphs) if target.arrays else None, target)
        elif not isinstance(test, Invariant):  # which says nothing of single nodes
            entry |= _item_ceiling(test, graphs, target, [entries[other] for other in weaker])

    result: Json = {"tests": list(entries.values()), "profiles": None}
    if pairing == "neighbours":
        separated = {
            test: np.not_equal(*numbers[forms].reshape(-1, 2).T) for test, numbers in classes.items() if test in usual
        }
        profiles = Counter(zip(*(flags.tolist() for flags in separated.values()), strict=True))
        result["profiles"] = {
            profile_name(test.name for test, flag in zip(separated, flags, strict=True) if flag): count
            for flags, count in profiles.most_common()
        }
        second = level_test(2)
        if second in separated:
            entries[second] |= _rounds(graphs, 2 * np.flatnonzero(separated[second] & ~separated[level_test(1)]))
    return result


def _refines(test: WLTest, other: WLTest, legend: Legend) -> bool:
    return not isinstance(other, Invariant) and refines(test, other, legend.multigraph)


def _classes(test: WLTest, graphs: GraphSet, weaker: list[Array]) -> Array:
    """Return a number for each graph's class under the test, given its classes under the weaker tests."""
    if isinstance(test, Invariant):
        return test.confirmed_classes(graphs)
    if isinstance(test, refinement.ColourRefinement):
        return classes_under(test, graphs)
    start = weaker[0]
    for numbers in weaker[1:]:
        start = dense_ids(start * len(graphs) + numbers)
    _require_small(test, graphs.num_nodes[np.bincount(start)[start] > 1])
    return refined(graphs, start, test)


def _item_ceiling(test: WLTest, graphs: GraphSet, target: Target, weaker: list[Json]) -> Json:
    """Return the best score on the nodes or links that count, unless it costs too much to compute."""
    for key, best in _PERFECT.items():
        if any(entry.get(key) == best for entry in weaker):
            return {key: best}
    if not isinstance(test, refinement.ColourRefinement) and (
        test.level not in (None, 2) or graphs.num_nodes.max() > _NODE_LABEL_NODES
    ):
        return {}
    scored = target.scored(graphs)
    return ceiling(item_colours(graphs, test, target.per)[scored], target.labels(graphs)[scored], target)


def _require_small(test: WLTest, sizes: Array) -> None:
    limit = _SWL_NODES if test == SWL else _BETWEEN_NODES
    if test.level is None and sizes.max(initial=0) > limit:
        raise TooLargeError(f"the audit limits it to graphs of {limit:,} nodes")


def _counts(classes: Array, pairing: str) -> Json:
    sizes = np.unique(classes, return_counts=True)[1].tolist()
    if pairing == "neighbours":
        total = len(classes) // 2
        separated = int(np.count_nonzero(classes[::2] != classes[1::2]))
    else:
        total = math.comb(len(classes), 2)
        separated = total - sum(math.comb(size, 2) for size in sizes)
    return {"pairs": total, "separated": separated, "classes": len(sizes)}


def _rounds(graphs: GraphSet, firsts: Array) -> Json:
    """Count the pairs that 2-FWL separates in each round. `firsts` has the first graph of each pair."""
    if (graphs.num_nodes[firsts] ** 2).sum() > _ROUND_CELLS:
        return {}
    rounds = [level_test(2).separating_round(graphs[row], graphs[row + 1]) for row in firsts.tolist()]
    return {"rounds": histogram(np.array(rounds))}


def ceiling(class_of: Array, labels: Array | None, target: Target) -> Json:
    """Return the best score of a model that gives one answer for each class of graphs, nodes or links."""
    if labels is None:
        return {}
    if target.values:
        return {"lowest_mae": float(np.mean([median_errors(class_of, column).mean() for column in labels.T]))}
    return {"best_accuracy": best_accuracy(class_of, labels)}


def best_accuracy(class_of: Array, labels: Array) -> float:
    """Return the best accuracy of a model that gives one answer for each class: the class's commonest label."""
    labels = dense_ids(labels)
    cells, counts = np.unique(dense_ids(class_of) * (labels.max() + 1) + labels, return_counts=True)
    starts = first_of_each(cells // (labels.max() + 1))
    right = int(np.maximum.reduceat(counts, starts).sum())
    return min(round(right / len(labels), 4), 1.0 if right == len(labels) else 0.9999)
