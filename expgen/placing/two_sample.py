"""Whether two sets of outputs differ by more than noise and rounding error."""

import math
from functools import cache

import numpy as np

from expgen.support.arrays import Array

ROUNDING_ULPS = 32
_ROUNDING_SPREADS = 8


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
    # Rounding differs systematically between two graphs, so a shift no larger than it is no evidence.
    spread = np.sqrt((one.var(axis=0) + other.var(axis=0)) / 2)
    rounding = np.maximum(ROUNDING_ULPS * precision, _ROUNDING_SPREADS * spread * (spread < math.sqrt(precision)))
    if (np.abs(one.mean(axis=0) - other.mean(axis=0)) <= rounding).all():
        return 1.0
    shift = one[:trial].mean(axis=0) - other[:trial].mean(axis=0)
    variance = one[:trial].var(axis=0) + other[:trial].var(axis=0)
    direction = shift / (variance + 0.1 * variance.mean() + max(precision, 1e-16) ** 2)
    scores = (np.concatenate([other[trial:], one[trial:]]) - other[0]) @ direction
    tested = len(one) - trial
    ranks = np.argsort(np.lexsort((rng.random(2 * tested), scores)))
    return float(tail_probabilities(tested)[ranks[tested:].sum() - tested * (tested - 1) // 2])


@cache
def tail_probabilities(size: int) -> Array:
    """P(U >= u) for the Mann-Whitney statistic of two samples of one size, from the Gaussian binomial."""
    counts = np.zeros(size * size + 1, object)
    counts[0] = 1
    for factor in range(1, size + 1):
        counts[size + factor :] -= counts[: -(size + factor)].copy()
        for residue in range(factor):
            counts[residue::factor] = np.cumsum(counts[residue::factor])
    return np.asarray(np.cumsum(counts[::-1])[::-1] / math.comb(2 * size, size), np.float64)
