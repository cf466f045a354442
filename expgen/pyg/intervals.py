"""Confidence intervals whose unit is the pair, or in other datasets the graph. Scores within one go together."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata
from torch import Tensor

from expgen.arrays import Array, owners
from expgen.kinds import NODE_TASK, PAIRS
from expgen.pyg.task import Task

UnitScores = dict[str, dict[int, float]]
"""For each metric, a score for each unit, by its first row. Their mean is the metric."""

_RESAMPLES = 2000
_TAIL = 0.025


def unit_scores(task: Task, rows: Array, draws: Sequence[Tensor]) -> UnitScores:
    truth, units = task.targets(rows), rows[:: task.graphs_per_item]
    if task.kind == NODE_TASK:
        shares = [_roc_auc_shares(truth, logits, owners(task.graphs.num_nodes[rows])) for logits in draws]
        return {"rocauc": dict(zip(units.tolist(), np.mean(shares, axis=0).tolist(), strict=True))}
    right = np.array([logits.argmax(1).numpy() == truth for logits in draws]).reshape(len(draws), len(units), -1)
    accuracy, everywhere = right.mean(axis=(0, 2)), np.ones(len(units), bool)
    metrics = {"accuracy": (accuracy, everywhere)}
    if task.kind == PAIRS:
        corrupted = task.graphs.graph_data["corrupted"][units] == 1
        metrics["pair_accuracy"] = right.all(axis=2).mean(axis=0), everywhere
        metrics |= {"accuracy_exp": (accuracy, ~corrupted), "accuracy_corrupted": (accuracy, corrupted)}
    return {
        name: dict(zip(units[mask].tolist(), values[mask].tolist(), strict=True))
        for name, (values, mask) in metrics.items()
    }


def _roc_auc_shares(truth: Array, logits: Tensor, graph_of: Array) -> Array:
    """ROC-AUC plus each graph's influence on it, which is DeLong's method with a graph's nodes taken together."""
    binary = logits.size(1) == 2
    table = (logits - logits[:, :1] if binary else logits.double().softmax(1)).numpy()
    shares = []
    for label in [1] if binary else np.unique(truth):
        positive, scores = truth == label, table[:, label]
        ranks, influence = rankdata(scores), np.zeros(len(truth))
        beaten = (ranks[positive] - rankdata(scores[positive])) / np.count_nonzero(~positive)
        above = 1 - (ranks[~positive] - rankdata(scores[~positive])) / np.count_nonzero(positive)
        area = beaten.mean()
        influence[positive], influence[~positive] = (beaten - area) / len(beaten), (above - area) / len(above)
        shares.append(area + (graph_of[-1] + 1) * np.bincount(graph_of, influence))
    return np.asarray(np.mean(shares, axis=0))


def interval(mean: float, by_seed: Sequence[Sequence[dict[int, float]]]) -> list[float]:
    """A 95% bootstrap interval around the mean, over both seeds and units. Each seed has a dict for each fold."""
    rows = []
    for folds in by_seed:
        scores = defaultdict(list)
        for fold in folds:
            for unit, score in fold.items():
                scores[unit].append(score)
        rows.append([np.mean(scores[unit]) for unit in sorted(scores)])
    table = np.array(rows)
    seeds, units = table.shape
    if round(mean, 12) in (0, 1):  # resampling a perfect score shows no doubt, so this is the exact binomial bound
        bound = _TAIL ** (1 / units)
        return [bound, 1.0] if mean > 0.5 else [0.0, 1 - bound]
    rng = np.random.default_rng(0)
    means = [
        table[rng.integers(seeds, size=seeds)].mean(axis=0)[rng.integers(units, size=units)].mean()
        for _ in range(_RESAMPLES)
    ]
    return [float(np.clip(mean + end - table.mean(), 0, 1)) for end in np.quantile(means, [_TAIL, 1 - _TAIL])]
