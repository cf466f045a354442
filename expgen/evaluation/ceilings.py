"""The best score that any deterministic model can reach, if a test bounds it."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from expgen.audit.separation import best_accuracy
from expgen.data import metrics
from expgen.dataset import Dataset
from expgen.evaluation.words import NO_CEILING
from expgen.graphs.graphset import GraphSet
from expgen.support.arrays import Array, dense_ids
from expgen.target import Target
from expgen.tasks.labels.certificate import item_colours, median_errors
from expgen.wl.base import WLTest
from expgen.wl.classes import classes_under


def ceilings_by_column(
    test: WLTest, data: Dataset, rows: Array, folds: int | None, column_of: Callable[[str], str | None]
) -> dict[str, str]:
    """Return the ceiling on the test sets among some rows. `column_of` names a split's column, if it has one."""
    graphs, target = data.graphs, data.target
    splits = {name: np.intersect1d(own, rows) for name, own in data.splits.items()}
    scores: dict[str, list[float]] = defaultdict(list)
    memorised = set()
    for parts in target.division.runs(splits, target.graph_classes(graphs), folds):
        trained = graphs.take(parts["train"])
        for split, own in parts.items():
            column, tested = column_of(split), graphs.take(own)
            if column is None or not (target.values or len(np.unique(target.labels(tested))) > 1):
                continue
            scores[column].append(best_score(test, tested, target, _deviations(target, trained)))
            if needs_memorising(test, tested, trained, target):
                memorised.add(column)
    return {
        column: NO_CEILING if column in memorised else metrics.score_text(target.metric, float(np.mean(found)))
        for column, found in scores.items()
    }


def _deviations(target: Target, trained: GraphSet) -> Array:
    if target.has_fixed_scale:
        return np.array([target.statistics[name]["std"] for name in target.values])
    return np.asarray(target.labels(trained).std(axis=0))


def item_classes(test: WLTest, graphs: GraphSet, target: Target) -> Array:
    """Return the test's class of each graph, node or link that is scored."""
    coloured = target.coloured_by_input(graphs)
    classes = classes_under(test, coloured) if target.per == "graph" else item_colours(coloured, test, target.per)
    return np.asarray(classes[target.scored(graphs)])


def needs_memorising(test: WLTest, tested: GraphSet, trained: GraphSet, target: Target) -> bool:
    """Return whether most test items lie in classes that training never meets.

    The best answer for each such class is a bound that says nothing: 1-WL tells nearly all random graphs apart, and
    yet no message passing counts their triangles. Pairs are made for the bound to mean something.
    """
    if target.paired or target.division.tests_on_training:
        return False
    classes = item_classes(test, GraphSet.joined([tested, trained]), target)
    of_tested, of_trained = np.split(classes, [int(target.scored(tested).sum())])
    return bool(np.isin(of_tested, of_trained).mean() < 0.5 and len(np.unique(of_tested)) > len(of_tested) / 20)


def best_score(test: WLTest, graphs: GraphSet, target: Target, deviations: Array) -> float:
    """Return the best score, on these very graphs, of a model that gives one answer for each of the test's classes."""
    classes = item_classes(test, graphs, target)
    labels = target.labels(graphs)[target.scored(graphs)]
    if target.values:
        errors = np.array([median_errors(classes, column).mean() for column in labels.T])
        varies = deviations > 0
        return float((errors[varies] / deviations[varies]).mean() if varies.any() else errors.mean())
    if target.metric == "accuracy":
        return best_accuracy(classes, labels)
    classes = dense_ids(classes)
    counts = np.zeros((classes.max() + 1, max(2, labels.max() + 1)))
    np.add.at(counts, (classes, labels), 1)
    shares = (counts / counts.sum(axis=1, keepdims=True))[classes]
    return metrics.means(metrics.roc_auc_shares(labels, shares, np.zeros(len(labels), int)))["rocauc"]
