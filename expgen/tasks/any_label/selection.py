"""Choosing among a candidate's alternatives, so that the cheap statistics say little about the label."""

from collections.abc import Sequence

import numpy as np

from expgen.engine.search import Notes, Selector
from expgen.graphs.graphset import GraphSet
from expgen.graphs.statistics import NAMES, cheap_statistics
from expgen.store.manifest import Json
from expgen.support.arrays import Array
from expgen.tasks.balance import Balancer

_PILOT_PAIRS = 48


def statistics_notes(graphs: GraphSet) -> Notes:
    return {"statistics": cheap_statistics(graphs).reshape(-1, 2, len(NAMES))}


class BalancingSelector(Selector):
    """The first pairs are balanced only in which graph has the larger value of each statistic.

    A statistic that orders all those pairs one way, although the choice worked against that, is taken to define the
    label, as the number of cut nodes defines biconnectivity. The other statistics then go to a `Balancer`.
    """

    def __init__(self) -> None:
        self._pilot: list[Array] = []
        self._signs = np.zeros(len(NAMES))
        self._balanced = np.ones(len(NAMES), bool)
        self._balancer: Balancer | None = None

    def choose(self, notes: Notes, rows: Sequence[int]) -> int | str:
        statistics = notes["statistics"][rows]
        if self._balancer is None:
            return rows[int(np.argmin(np.sign(statistics[:, 0] - statistics[:, 1]) @ self._signs))]
        return rows[self._balancer.best(statistics[..., self._balanced], range(len(rows)))]

    def keep(self, notes: Notes, row: int) -> None:
        statistics = notes["statistics"][row]
        if self._balancer is not None:
            self._balancer.keep(statistics[:, self._balanced])
            return
        self._pilot.append(statistics)
        self._signs += np.sign(statistics[0] - statistics[1])
        if len(self._pilot) == _PILOT_PAIRS:
            self._balanced = np.abs(self._signs) < _PILOT_PAIRS
            self._balancer = Balancer(np.concatenate(self._pilot)[:, self._balanced])
            for earlier in self._pilot:
                self._balancer.keep(earlier[:, self._balanced])

    def summary(self) -> Json:
        return {"defining_statistics": [name for name, used in zip(NAMES, self._balanced, strict=True) if not used]}
