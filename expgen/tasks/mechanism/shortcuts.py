"""The shortcut check: can a classifier on cheap statistics guess the label?"""

import warnings
from collections.abc import Sequence
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from expgen.graphs import statistics
from expgen.graphs.graphset import GraphSet
from expgen.store.manifest import Json
from expgen.support.arrays import Array
from expgen.support.imports import igraph
from expgen.target import Target

FOLDS = 5
LEAST_GROUPS = 10

HELD_OUT_NAMES = (
    "closed 11-walks (mean)",
    "closed 12-walks (mean)",
    "betweenness (max)",
    "betweenness (spread)",
    "closeness (max)",
    "closeness (min)",
    "mean eccentricity",
    "radius",
    "spectral radius",
    "graph energy",
    "Kirchhoff index",
    "log spanning forests",
    "third Laplacian eigenvalue",
)
WALK_NAMES = tuple(f"{steps}-step return probability (mean)" for steps in range(1, 21))

_WALK_DIGITS = 10
# Fewer bins and larger steps than the library's defaults find the same leaks, in half the time.
_BOOSTING = {"max_bins": 63, "learning_rate": 0.2, "max_iter": 50, "random_state": 0}
# Boosting stops once the loss on the training rows no longer falls. No rows are held out for that.
_UNTIL_CONVERGED = {"early_stopping": True, "validation_fraction": None, "n_iter_no_change": 2, "tol": 2e-3}


def return_probabilities(graphs: GraphSet) -> Array:
    """Return each graph's mean return probabilities, which a network with random-walk encodings gets by pooling."""
    table = np.zeros((len(graphs), len(WALK_NAMES)))
    for rows, _, adjacency in statistics.adjacency_stacks(graphs):
        scale = np.maximum(adjacency.sum(axis=2), 1) ** -0.5
        spectrum = np.linalg.eigvalsh(adjacency * scale[:, :, None] * scale[:, None, :])  # the transition matrix's
        table[rows] = (spectrum[..., None] ** np.arange(1, len(WALK_NAMES) + 1)).mean(axis=1)
    return statistics.rounded(table, _WALK_DIGITS)


def _whitened(table: Array) -> Array:
    """Rotate and rescale the columns to unit variance, leaving out the directions that hold only rounding error.

    The columns are nearly collinear, so a classifier would otherwise miss a leak in their faint directions.
    """
    centred = table - table.mean(axis=0)
    _, strengths, directions = np.linalg.svd(centred, full_matrices=False)
    spreads = strengths / len(table) ** 0.5
    kept = spreads > 10.0 ** (1 - _WALK_DIGITS)
    if not kept.any():
        return np.zeros((len(table), 1))
    # Equal rows must stay equal, and a matrix product may round each differently.
    distinct, picks = np.unique(centred, axis=0, return_inverse=True)
    return np.asarray((distinct @ directions[kept].T / spreads[kept])[picks.ravel()])


def held_out_statistics(graphs: GraphSet) -> Array:
    """Return the statistics that balancing never sees, which show how far its effect carries."""
    table = np.zeros((len(graphs), len(HELD_OUT_NAMES)))
    for rows, part, adjacency in statistics.adjacency_stacks(graphs):
        shapes = [igraph().GraphBase(graph.num_nodes, graph.edges.tolist()) for graph in part]
        betweenness = np.array([shape.betweenness() for shape in shapes])
        hops = statistics.distances(adjacency).astype(np.float64)
        closeness = np.count_nonzero(hops, axis=2) / np.maximum(hops.sum(2), 1)
        spectrum = np.linalg.eigvalsh(adjacency)
        laplacian = np.linalg.eigvalsh(statistics.laplacian(adjacency))
        non_zero = np.where(laplacian > 1e-9, laplacian, np.nan)
        columns = [
            *(counts.mean(1) for counts in statistics.closed_walks(adjacency, range(11, 13))),
            *(betweenness.max(1), betweenness.std(1), closeness.max(1), closeness.min(1)),
            *(hops.max(2).mean(1), hops.max(2).min(1), spectrum[:, -1], np.abs(spectrum).sum(1)),
            *(
                np.nansum(1 / non_zero, 1),
                np.nansum(np.log(non_zero), 1),
                laplacian[:, min(2, len(hops[0]) - 1)],
            ),
        ]
        table[rows] = np.stack(columns, axis=1)
    return statistics.rounded(table)


def classifier_scores(features: Array, labels: Array, groups: Array) -> Json:
    """Return the classifiers' accuracies, and the best of them, over folds that keep each group together."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    folds = np.random.RandomState(0).permutation(groups.max() + 1)[groups] % FOLDS
    squashed = np.arcsinh(features)  # walk counts span many orders of magnitude
    models = {
        "logistic_regression": make_pipeline(StandardScaler(), LogisticRegression(max_iter=500)),
        "gradient_boosting": HistGradientBoostingClassifier(**_BOOSTING, **_UNTIL_CONVERGED),
    }
    scores = {}
    with warnings.catch_warnings(), _thread_pools().limit(limits=1):
        warnings.simplefilter("ignore")  # a fit that has not converged still gives an honest test score
        for name, model in models.items():
            guesses = np.empty_like(labels)
            for fold in range(FOLDS):
                test, seen = folds == fold, labels[folds != fold]
                one_class = len(np.unique(seen)) == 1
                guesses[test] = seen[0] if one_class else model.fit(squashed[~test], seen).predict(squashed[test])
            scores[name] = round(float((guesses == labels).mean()), 4)
            if (guesses == labels).all():  # no other classifier can do better
                break
    return scores | {"best": max(scores.values())}


@cache
def _thread_pools() -> ThreadpoolController:
    """Find the thread pools, which is slow. scikit-learn must have been imported, or its own pool would be missed."""
    return ThreadpoolController()


def guessed_classes(graphs: GraphSet, target: Target) -> tuple[Array, str]:
    """Return the class of each graph that a classifier has to guess, and its meaning if it is not the label itself."""
    labels = target.labels(graphs).reshape(len(graphs), -1)[:, 0]
    name = (*target.values, "label")[0]
    if target.paired and (target.values or target.classes > 2):
        return (labels > labels[np.arange(len(labels)) ^ 1]).astype(
            np.int64
        ), f"whether a graph has the higher {name} of its pair"
    if target.values:
        return (labels > np.median(labels)).astype(np.int64), f"whether a graph's {name} lies above the median"
    return labels, ""


def cheap_score(pairs: GraphSet, target: Target) -> Json:
    """Return what the cheap statistics of one graph score on some pairs, and the strongest of those statistics."""
    table, (labels, _) = statistics.cheap_statistics(pairs), guessed_classes(pairs, target)
    strongest, share = next(
        iter(_ranked(statistics.NAMES, _pair_shares(table, labels), len(pairs))["statistics"].items())
    )
    score = classifier_scores(table, labels, np.arange(len(pairs)) // 2)["best"]
    return {"pairs": len(pairs) // 2, "score": score, "strongest": strongest, "share": share}


def _differences(table: Array, labels: Array) -> Array:
    return np.asarray((table[::2] - table[1::2]) * np.where(labels[::2] > labels[1::2], 1, -1)[:, None])


def _pair_shares(table: Array, labels: Array) -> Array:
    """Return the share of the pairs that each statistic orders one way. Ties count half."""
    return np.asarray(0.5 + np.abs(np.sign(_differences(table, labels)).mean(axis=0)) / 2)


def pair_shortcuts(table: Array, labels: Array, names: Sequence[str], whiten: bool = False) -> Json:
    """Check whether a table of statistics gives away the labels of pairs, which are rows 2i and 2i + 1."""
    differences = _differences(table, labels)
    pairs = np.arange(len(differences))
    # Each pair is shown both ways round, so the classifier has to tell which way it is looking at.
    features = np.vstack([differences, -differences])
    features = np.hstack([_whitened(features) if whiten else features, np.sign(features)])
    both_ways = features, np.repeat([1, 0], len(pairs)), np.tile(pairs, 2)
    return {
        "single_graph": classifier_scores(_whitened(table) if whiten else table, labels, np.repeat(pairs, 2)),
        "in_pair_differences": classifier_scores(*both_ways),
        **_ranked(names, _pair_shares(table, labels), len(pairs)),
    }


def graph_shortcuts(table: Array, labels: Array, names: Sequence[str], whiten: bool = False) -> Json:
    """Check whether a table of statistics gives away the labels of graphs that do not come in pairs.

    A statistic's share is its ROC-AUC for the commonest class against the rest.
    """
    from sklearn.metrics import roc_auc_score

    classes, counts = np.unique(labels, return_counts=True)
    commonest = labels == classes[np.argmax(counts)]
    shares = 0.5 + np.abs(np.array([roc_auc_score(commonest, column) for column in table.T]) - 0.5)
    return {
        "single_graph": classifier_scores(_whitened(table) if whiten else table, labels, np.arange(len(labels))),
        **_ranked(names, shares, int(min(commonest.sum(), (~commonest).sum()))),
    }


def _ranked(names: Sequence[str], shares: Array, sample: int) -> Json:
    """A statistic leaks if its share is above 56%, and above what chance gives in a sample this small."""
    threshold = max(0.56, 0.5 + 3 * 0.5 / sample**0.5)
    order = np.argsort(-shares, kind="stable")
    return {
        "statistics": {names[index]: round(float(shares[index]), 4) for index in order},
        "leaking": [names[index] for index in order if shares[index] > threshold],
    }
