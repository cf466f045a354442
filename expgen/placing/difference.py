"""Whether a model's outputs on the relabelled copies of two graphs differ by more than noise and rounding error.

`place` asks for a wide margin, so that it counts the power of random features as noise. `probe` asks for a margin only
to rule out rounding, and then gives a p-value.
"""

import math
from functools import cache

import numpy as np

from expgen.support.arrays import Array

ROUNDING_ULPS = 32


def margins(one: Array, other: Array, rounding: float) -> Array:
    """Return each output's signed gap between two graphs' copies over their wider range, or 0 where they overlap.

    No range counts as narrower than `rounding`.
    """
    with np.errstate(all="ignore"):
        gaps = np.maximum(one.min(0) - other.max(0), 0) - np.maximum(other.min(0) - one.max(0), 0)
        ranges = np.maximum(np.ptp(one, axis=0), np.ptp(other, axis=0))
        return np.asarray(np.nan_to_num(gaps / np.maximum(ranges, rounding)))


def chance_of_a_gap(copies: int) -> float:
    """Return the chance that noise alone puts all the copies of one graph above as many copies of the other."""
    return 1 / math.comb(2 * copies, copies)


def holm(p_values: Array, alpha: float) -> Array:
    """Which hypotheses to reject, so that the chance of any false rejection stays below alpha."""
    order = np.argsort(p_values)
    rejected = np.zeros(len(order), bool)
    rejected[order] = np.logical_and.accumulate(p_values[order] <= alpha / np.arange(len(order), 0, -1))
    return rejected


def p_value(one: Array, other: Array, trial: int, precision: float, rng: np.random.Generator) -> float:
    scale = max(np.abs(one).max(), np.abs(other).max())
    if not scale:
        return 1.0
    one, other = one / scale, other / scale
    # Rounding differs systematically between two graphs, so an output that varies by no more needs a gap.
    is_noisy = np.maximum(one.std(axis=0), other.std(axis=0)) >= math.sqrt(precision)
    if not (is_noisy | (np.abs(margins(one, other, ROUNDING_ULPS * precision)) > 1)).any():
        return 1.0
    shift = one[:trial].mean(axis=0) - other[:trial].mean(axis=0)
    variance = one[:trial].var(axis=0) + other[:trial].var(axis=0)
    direction = shift / (variance + 0.1 * variance.mean() + max(precision, 1e-16) ** 2)
    scores = (np.concatenate([other[trial:], one[trial:]]) - other[0]) @ direction
    tested = len(one) - trial
    ranks = np.argsort(np.lexsort((rng.random(2 * tested), scores)))
    return _tail_probability(tested, int(ranks[tested:].sum()) - tested * (tested - 1) // 2)


@cache
def _tail_probability(size: int, statistic: int) -> float:
    """Return the exact chance that the Mann-Whitney U of two samples of one size is at least this."""
    from scipy.stats import mannwhitneyu  # which is slow to load, and `place` does not need it

    beaten = np.clip(statistic - size * np.arange(size), 0, size)  # by each entry of a sample with that U
    return float(mannwhitneyu(beaten - 0.5, np.arange(size), alternative="greater", method="exact").pvalue)
