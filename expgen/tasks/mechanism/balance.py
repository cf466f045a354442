"""Choosing, among alternatives, the pair that leaves the two classes most alike in the cheap statistics."""

from collections.abc import Sequence

import numpy as np

from expgen.support.arrays import Array
from expgen.support.randomness import Stream

_THRESHOLDS = 63
_BOXES = 6000
_BOX_SIDES = 3
_SIGN_WEIGHT = 2
_PRIOR_SPLITS = 20
_PRECISION = 1024


class Balancer:
    """Greedy vector balancing.

    A pair's features are the first graph's indicators minus the second graph's. The indicators
    say that a statistic exceeds a threshold, that it exceeds the partner's, or that three statistics lie in
    a random box, which is what a small decision tree would ask. The pair kept is the one that points most
    against the running sum. (Keeping the sum shortest favours bland pairs, which correct too little.)
    All of it is integer arithmetic, so machines agree.
    """

    def __init__(self, pilot: Array) -> None:
        """`pilot` holds the statistics of some typical graphs, which set the thresholds."""
        ranks = np.arange(1, _THRESHOLDS + 1) * len(pilot) // (_THRESHOLDS + 1)
        self._thresholds = np.sort(pilot, axis=0)[ranks].T
        rng, half_lines = Stream.at("boxes"), 2 * self._thresholds.size
        self._boxes = np.array([[rng.below(half_lines) for _ in range(_BOXES)] for _ in range(_BOX_SIDES)])
        self._total = np.zeros(pilot.shape[1] + self._thresholds.size + _BOXES, np.int64)
        self._splits = np.zeros_like(self._total)  # the pairs whose two graphs differ in each indicator

    def best(self, statistics: Array, rows: Sequence[int]) -> int:
        return rows[_most_against(self._total, self._features(statistics[rows]))]

    def harms(self, statistics: Array) -> Array:
        """Return how far each pair points along the running sum. A pair below 0 improves the balance.

        Here an indicator counts by how one-sided it has been, so a rare one that always tells the class counts fully.
        """
        weights = (_PRECISION * self._total // (self._splits + _PRIOR_SPLITS)).astype(float)
        return np.asarray(weights @ self._features(statistics).astype(float) / np.sqrt(weights @ weights + 1))

    @property
    def imbalance(self) -> int:
        """By how many graphs the classes differ, on the threshold or the box that tells them apart best."""
        return int(np.abs(self._total[len(self._thresholds) :]).max())

    def best_in_turn(self, candidates: Sequence[Array]) -> list[slice]:
        """Return the best row of each candidate's statistics, supposing that the earlier best rows are kept.

        A row is given as a slice, which selects nothing from a candidate that has no rows.
        """
        total, picks = self._total.copy(), []
        for features in map(self._features, candidates):
            row = _most_against(total, features) if features.size else 0
            picks.append(slice(row, row + 1))
            total += features[:, picks[-1]].sum(axis=1)
        return picks

    def keep(self, statistics: Array) -> None:
        features = self._features(statistics[None])[:, 0]
        self._total += features
        self._splits += np.abs(features)

    def _features(self, statistics: Array) -> Array:
        """Return the features as a matrix with a column for each pair."""
        by_side = np.ascontiguousarray(statistics.transpose(1, 2, 0))[:, :, None]
        # The indicators are [side, feature, pair], with eight pairs packed into a byte for speed.
        above = np.packbits(by_side > self._thresholds[..., None], axis=-1).reshape(2, self._thresholds.size, -1)
        inside = np.bitwise_and.reduce(np.concatenate([above, ~above], axis=1).take(self._boxes, axis=1), axis=1)
        packed = np.concatenate([above, inside], axis=1)
        first, second = np.unpackbits(packed).view(np.int8).reshape(2, packed.shape[1], -1)
        signs = np.sign(statistics[:, 0] - statistics[:, 1]).astype(np.int8).T
        return np.concatenate([_SIGN_WEIGHT * signs, (first - second)[:, : len(statistics)]])


def _most_against(total: Array, features: Array) -> int:
    return int(np.argmin(total.astype(float) @ features.astype(float)))  # quicker than in integers, and as exact
