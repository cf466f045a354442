"""Choosing, among alternatives, the pair that leaves the two classes most alike in the cheap statistics."""

from collections.abc import Sequence

import numpy as np

from expgen.arrays import Array
from expgen.randomness import Stream
from expgen.stats import NAMES

_THRESHOLDS = 9
_QUADRANTS = 1500
_SIGN_WEIGHT = 4
_HISTOGRAM_WEIGHT = 2


class Balancer:
    """Greedy vector balancing.

    A pair's features are the satisfiable graph's indicators minus the unsatisfiable one's. The indicators
    are: a statistic exceeds a threshold; two statistics both do; and it exceeds the partner's. The pair kept
    is the one that leaves the running sum shortest. All of it is integer arithmetic, so machines agree.
    """

    def __init__(self, pilot: Array) -> None:
        """`pilot` holds the statistics of some typical graphs, which set the thresholds."""
        ranks = np.arange(1, _THRESHOLDS + 1) * len(pilot) // (_THRESHOLDS + 1)
        self._thresholds = np.sort(pilot, axis=0)[ranks].T
        rng = Stream.at("quadrants")
        self._quadrants = np.array([[rng.below(len(NAMES) * _THRESHOLDS) for _ in range(_QUADRANTS)] for _ in range(2)])
        self._total = np.zeros(len(NAMES) * (1 + _THRESHOLDS) + _QUADRANTS, np.int64)

    def best(self, statistics: Array, rows: Sequence[int]) -> int:
        totals = self._total + self._features(statistics[rows])
        return rows[int(np.argmin(np.einsum("ij,ij->i", totals, totals)))]

    def keep(self, statistics: Array) -> None:
        self._total += self._features(statistics[None])[0]

    def _features(self, statistics: Array) -> Array:
        above = (statistics[..., None] > self._thresholds).reshape(len(statistics), 2, -1).astype(np.int8)
        both = above[..., self._quadrants[0]] & above[..., self._quadrants[1]]
        signs = np.sign(statistics[:, 0] - statistics[:, 1]).astype(np.int8)
        parts = [_SIGN_WEIGHT * signs, _HISTOGRAM_WEIGHT * (above[:, 0] - above[:, 1]), both[:, 0] - both[:, 1]]
        return np.concatenate(parts, axis=1)
