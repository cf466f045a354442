"""Which tests tell a dataset's graphs apart, and how many labels a model that one of them bounds can get right."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np

from expgen.graphs.graphset import GraphSet
from expgen.store.manifest import Json
from expgen.support.arrays import Array, dense_ids, first_of_each
from expgen.support.errors import TooLargeError
from expgen.target import Target
from expgen.tasks.profiles import profile_name
from expgen.tasks.summary import histogram
from expgen.wl import refinement
from expgen.wl.base import WLTest
from expgen.wl.classes import refined
from expgen.wl.pair_tests import SWL
from expgen.wl.registry import level_test, refines, up_to_level, with_named

_BETWEEN_NODES = 1000  # for the tests between the levels, which cannot go component by component
_SWL_NODES = 2000
_NODE_LABEL_NODES = 1000
_ROUND_CELLS = 20_000_000
_PERFECT = {"best_accuracy": 1.0, "lowest_mae": 0.0}


def separation_findings(
    graphs: GraphSet, target: Target, forms: Array, max_level: int, pairing: str, named: Sequence[str] = ()
) -> Json:
    """Count the pairs that each test separates, and find the best score of a model that the test bounds.

    `forms` gives each graph the number of its isomorphism class. A test is run only on the graphs that all weaker tests
    leave together.
    """
    distinct = graphs.take(first_of_each(forms))
    classes: dict[WLTest, Array] = {}
    entries: dict[WLTest, Json] = {}
    usual = up_to_level(max_level) if max_level > 1 else [level_test(1), SWL]
    for test in with_named(usual, named):
        weaker = [other for other in classes if refines(test, other)]
        node_hashes = cache(test.node_hashes)  # a node task asks twice
        entry: Json = {"test": test.name, "name": test.label, "bounds": test.bounds}
        entries[test] = entry
        try:
            if test.level == 1:
                classes[test] = dense_ids(refinement.class_keys(distinct))
            else:
                start = np.unique([classes[other] for other in weaker], axis=1, return_inverse=True)[1].ravel()
                _require_small(test, distinct.num_nodes[np.bincount(start)[start] > 1])
                by_nodes = target.per_node and test.level is None
                classes[test] = refined(distinct, start, test, node_hashes if by_nodes else None)
        except TooLargeError as error:
            entry["skipped"] = str(error)
            continue
        entry |= _counts(classes[test][forms], pairing)
        perfect = [
            {key: best} for key, best in _PERFECT.items() if any(entries[other].get(key) == best for other in weaker)
        ]
        if not target.per_node:
            entry |= _ceiling(classes[test][forms], graphs, target)
        elif perfect:
            entry |= perfect[0]
        elif test.level == 1:
            entry |= _ceiling(refinement.node_hashes(graphs), graphs, target)
        elif test.level in (None, 2) and graphs.num_nodes.max() <= _NODE_LABEL_NODES:
            entry |= _ceiling(
                np.concatenate([node_hashes(graph) for graph in graphs if graph.num_nodes]), graphs, target
            )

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
        if (second := level_test(2)) in separated:
            entries[second] |= _rounds(graphs, 2 * np.flatnonzero(separated[second] & ~separated[level_test(1)]))
    return result


def _require_small(test: WLTest, sizes: Array) -> None:
    limit = _SWL_NODES if test == SWL else _BETWEEN_NODES
    if test.level is None and sizes.max(initial=0) > limit:
        raise TooLargeError(f"the audit limits it to graphs of {limit:,} nodes")


def _counts(classes: Array, pairing: str) -> Json:
    sizes = np.unique(classes, return_counts=True)[1].tolist()
    if pairing == "neighbours":
        total, separated = len(classes) // 2, int(np.count_nonzero(classes[::2] != classes[1::2]))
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


def _ceiling(class_of: Array, graphs: GraphSet, target: Target) -> Json:
    """Return the best score of a model that gives one answer for each class of labelled nodes or graphs."""
    if target.values:
        return {"lowest_mae": float(np.mean([lowest_mae(class_of, column) for column in target.labels(graphs).T]))}
    return {"best_accuracy": best_accuracy(class_of, target.labels(graphs))} if target.arrays else {}


def lowest_mae(class_of: Array, values: Array) -> float:
    """Return the lowest error of a model that gives one answer for each class, which is the class's median."""
    order = np.lexsort((values, class_of))
    _, starts, sizes = np.unique(class_of[order], return_index=True, return_counts=True)
    return float(np.abs(values[order] - np.repeat(values[order][starts + sizes // 2], sizes)).mean())


def best_accuracy(class_of: Array, labels: Array) -> float:
    """Return the best accuracy of a model that gives one answer for each class: the class's commonest label."""
    labels = dense_ids(labels)
    cells, counts = np.unique(dense_ids(class_of) * (labels.max() + 1) + labels, return_counts=True)
    starts = first_of_each(cells // (labels.max() + 1))
    right = int(np.maximum.reduceat(counts, starts).sum())
    return min(round(right / len(labels), 4), 1.0 if right == len(labels) else 0.9999)
