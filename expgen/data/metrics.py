"""Scoring predictions that have been checked. Each item's share of a score is kept, to compute an interval from."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction

import numpy as np

from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError
from expgen.target import Target

NAMES = {
    "accuracy": "accuracy",
    "pair_accuracy": "both of a pair",
    "accuracy_exp": "EXP half",
    "accuracy_corrupted": "corrupted half",
    "rocauc": "ROC-AUC",
    "normalised_mae": "MAE / sd",
    "floor_normalised_mae": "floor / sd",
    "constant_normalised_mae": "best constant",
    "mae": "MAE",
    "floor_mae": "floor",
    "order_accuracy": "pairs in order",
}

Shares = dict[str, dict[int, float]]
"""For each metric, the share of each unit, whose mean is the metric. A unit is a pair, or else a graph."""

_RESAMPLES = 2000
_TAIL = 0.025
_TIE = 1e-5  # of a guess's size and the values' deviation


def _by_unit(values: Array, units: Array) -> dict[int, float]:
    """Return each unit's share, which is the mean of all the values plus that unit's effect on the mean."""
    names, picks = np.unique(units, return_inverse=True)
    shares = values.mean() + len(names) / len(values) * np.bincount(picks, values - values.mean())
    return dict(zip(names.tolist(), shares.tolist(), strict=True))


def shares_of(target: Target, truth: Array, guess: Array, units: Array, subsets: Array | None = None) -> Shares:
    """Score the guesses. A guess is a row of raw values, a row of class scores, a class, or for ROC-AUC one score.

    `subsets` gives each label the number of its subset, where the target has subsets.
    """
    if target.values:
        if not target.statistics:
            raise ExpgenError("errors are divided by the deviation in train, and that split is blind")
        deviations = np.array([target.statistics[name]["std"] for name in target.values])
        shares = _error_shares(truth, guess, units, target.values, deviations)
        is_paired = target.claims.equivalent_under and target.per == "graph"
        if is_paired and (np.unique(units, return_counts=True)[1] == 2).all():
            shares |= _pair_shares(truth, guess, units, deviations)
        return shares
    if target.metric == "accuracy":
        right = (guess.argmax(axis=1) if guess.ndim == 2 else guess) == truth
        return _accuracy_shares(target, right.astype(float), units, subsets)
    if len(np.unique(truth)) < 2:
        raise ExpgenError("ROC-AUC is undefined: the true labels hold only one class")
    return roc_auc_shares(truth, guess, units)


def _accuracy_shares(target: Target, right: Array, units: Array, subsets: Array | None) -> Shares:
    shares = {"accuracy": _by_unit(right, units)}
    if target.paired and target.per == "graph":
        shares["pair_accuracy"] = {unit: float(share > 0.75) for unit, share in shares["accuracy"].items()}
    if target.subsets and subsets is not None and subsets.any():
        for number, name in enumerate(target.subsets.names):
            members = subsets == number
            if members.any():
                shares[f"accuracy_{name}"] = _by_unit(right[members], units[members])
    return shares


def roc_auc_shares(truth: Array, scores: Array, units: Array) -> Shares:
    """Return the shares of ROC-AUC, by DeLong's method for clustered data.

    With more than two columns, the metric is the macro one-vs-rest mean.
    """
    if scores.ndim == 1 or scores.shape[1] == 2:
        columns = {1: scores if scores.ndim == 1 else scores[:, 1] - scores[:, 0]}
    else:
        if scores.min() < 0 or not np.allclose(scores.sum(axis=1), 1, atol=1e-3):
            from scipy.special import softmax  # which is slow to import

            scores = softmax(scores, axis=1)  # logits do not compare across rows
        columns = {label: scores[:, label] for label in np.unique(truth).astype(int).tolist()}
    values = np.zeros(len(truth))
    for label, column in columns.items():
        positive = truth == label
        beaten = _share_below(column[positive], column[~positive])
        above = 1 - _share_below(column[~positive], column[positive])
        for side, placements in ((positive, beaten), (~positive, above)):
            values[side] += beaten.mean() + (placements - beaten.mean()) * len(truth) / len(placements)
    return {"rocauc": _by_unit(values / len(columns), units)}


def _share_below(scores: Array, others: Array) -> Array:
    """Return the share of the other scores that lie below each score. A tie counts as half."""
    ordered = np.sort(others)
    return np.asarray(ordered.searchsorted(scores, "left") + ordered.searchsorted(scores, "right")) / (2 * len(others))


def _error_shares(truth: Array, guess: Array, units: Array, patterns: Sequence[str], deviations: Array) -> Shares:
    """Return mean absolute errors, over all patterns and for each.

    The best constant is the median of the true counts.
    """
    shares = {}
    varies = deviations > 0
    for prefix, errors in (("", np.abs(guess - truth)), ("constant_", np.abs(np.median(truth, axis=0) - truth))):
        if varies.any():
            shares[f"{prefix}normalised_mae"] = _by_unit((errors[:, varies] / deviations[varies]).mean(axis=1), units)
        shares[f"{prefix}mae"] = _by_unit(errors.mean(axis=1), units)
        for pattern, column, deviation in zip(patterns, errors.T, deviations, strict=True):
            shares[f"{prefix}mae/{pattern}"] = _by_unit(column, units)
            if deviation:
                shares[f"{prefix}normalised_mae/{pattern}"] = _by_unit(column / deviation, units)
    return shares


def _pair_shares(truth: Array, guess: Array, units: Array, deviations: Array) -> Shares:
    """Return the floor, which is half the gap within a pair, and how often the guesses put a pair in the right order.

    Two guesses that differ only by rounding error are a tie, which counts a half.
    """
    first, second = np.argsort(units, kind="stable").reshape(-1, 2).T
    gaps, guessed = truth[first] - truth[second], guess[first] - guess[second]
    is_tie = np.abs(guessed) <= _TIE * (np.abs(guess[first]) + deviations)
    right = np.where(is_tie, 0.5, np.sign(guessed) == np.sign(gaps))
    order = (right * (gaps != 0)).sum(axis=1) / np.maximum((gaps != 0).sum(axis=1), 1)
    floors = floor_metrics(np.abs(gaps) / 2, deviations)
    return {name: _by_unit(values, units[first]) for name, values in (floors | {"order_accuracy": order}).items()}


def floor_metrics(errors: Array, deviations: Array) -> dict[str, Array]:
    """Return each row's part in the floors, given its unavoidable error in each value."""
    floors, varies = {"floor_mae": errors.mean(axis=1)}, deviations > 0
    if varies.any():
        floors["floor_normalised_mae"] = (errors[:, varies] / deviations[varies]).mean(axis=1)
    return floors


def by_start(shares: Shares, starts: Mapping[int, int]) -> Shares:
    """Join the shares of the pairs that have one start, since those pairs are not independent. The means stay."""
    if not starts:
        return shares
    return {
        name: _by_unit(np.array(list(own.values())), np.array([starts[unit] for unit in own]))
        for name, own in shares.items()
    }


def means(shares: Shares) -> dict[str, float]:
    return {name: _tidied(float(np.mean(list(values.values())))) for name, values in shares.items()}


def _tidied(value: float) -> float:
    """Remove rounding error, so that a fraction such as 1/2 comes out exactly however it was added up."""
    simple = float(Fraction(value).limit_denominator(10**5)) if np.isfinite(value) else value
    return simple if abs(simple - value) < 1e-13 else value


def interval(metric: str, mean: float, by_seed: Sequence[Sequence[dict[int, float]]]) -> list[float]:
    """Return a 95% bootstrap interval for the mean, over both seeds and units.

    `by_seed` has the shares of each seed's runs.
    """
    rows = []
    for runs in by_seed:
        shares = defaultdict(list)
        for run in runs:
            for unit, share in run.items():
                shares[unit].append(share)
        rows.append([sum(shares[unit]) / len(shares[unit]) for unit in sorted(shares, key=int)])
    table, highest = np.array(rows), np.inf if "mae" in metric else 1
    seeds, units = table.shape
    if highest == 1 and mean in (0, 1):  # resampling a perfect score shows no doubt: this is the binomial bound
        return [_TAIL ** (1 / units), 1.0] if mean else [0.0, 1 - _TAIL ** (1 / units)]
    rng = np.random.default_rng(0)
    block, resampled = max(1, 10**6 // units), []
    for start in range(0, _RESAMPLES, block):
        draws = min(block, _RESAMPLES - start)
        by_unit = rng.multinomial(seeds, [1 / seeds] * seeds, draws) @ table / seeds
        resampled += np.take_along_axis(by_unit, rng.integers(units, size=by_unit.shape), 1).mean(axis=1).tolist()
    ends = mean + np.quantile(resampled, [_TAIL, 1 - _TAIL]) - table.mean()
    return [round(end, 12) for end in np.clip(ends, 0, highest).tolist()]


def score_text(metric: str, value: float) -> str:
    return format(value, ".1%" if "accuracy" in metric else ".3f")
