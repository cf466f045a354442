"""The best score that any deterministic model can reach, if a test bounds it."""

import numpy as np

from expgen.audit.separation import best_accuracy, lowest_mae
from expgen.data import metrics
from expgen.graphs.graphset import GraphSet
from expgen.support.arrays import Array, dense_ids
from expgen.target import Target
from expgen.wl import refinement
from expgen.wl.base import WLTest
from expgen.wl.classes import refined


def graph_classes(test: WLTest, graphs: GraphSet) -> Array:
    classes = refinement.class_keys(graphs)
    return classes if test.level == 1 else refined(graphs, classes, test)


def best_score(test: WLTest, graphs: GraphSet, target: Target, labels: Array, deviations: Array) -> float:
    """Return the best score of a model that gives one answer for each of the test's classes.

    The score is on these very graphs, so it includes what a model could memorise.
    """
    graphs = target.coloured_by_input(graphs)
    classes = np.concatenate(list(map(test.node_hashes, graphs))) if target.per_node else graph_classes(test, graphs)
    if target.values:
        errors = np.array([lowest_mae(classes, column) for column in labels.T])
        return float(
            (errors[deviations > 0] / deviations[deviations > 0]).mean() if deviations.any() else errors.mean()
        )
    if not target.per_node:
        return best_accuracy(classes, labels)
    classes = dense_ids(classes)
    counts = np.zeros((classes.max() + 1, max(2, labels.max() + 1)))
    np.add.at(counts, (classes, labels), 1)
    shares = (counts / counts.sum(axis=1, keepdims=True))[classes]
    return metrics.means(metrics.roc_auc_shares(labels, shares, np.zeros(len(labels), int)))["rocauc"]
