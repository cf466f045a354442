"""Choosing among a candidate's alternatives, and watching the pairs that are kept."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from expgen.engine.search import Notes, Selector
from expgen.graphs.graphset import GraphSet
from expgen.graphs.statistics import NAMES, cheap_statistics
from expgen.store.manifest import Json
from expgen.support.arrays import Array
from expgen.support.errors import OptionError
from expgen.target import MOST_CLASSES
from expgen.tasks.balance import Balancer
from expgen.tasks.labels.function import Label

SWITCHED = "switched"
"""An array that marks the pairs whose second graph was made by switches. Only their number is stored."""

_PILOT_PAIRS = 48


def task_notes(balances: bool, graphs: GraphSet) -> Notes:
    notes = {SWITCHED: graphs.graph_data[SWITCHED][::2]} if SWITCHED in graphs.graph_data else {}
    if balances:
        notes["statistics"] = cheap_statistics(graphs).reshape(-1, 2, len(NAMES))
    return notes


def require_few_classes(label: Label, classes: int) -> None:
    if classes > MOST_CLASSES:
        raise OptionError(
            f"{label.name} gives over {MOST_CLASSES} different labels, which are too many for classes: if they are "
            "numbers to predict, give --regression"
        )


class TaskSelector(Selector):
    def __init__(self, label: Label, balances: bool) -> None:
        self._label = label
        self._chooser = BalancingSelector() if balances else Selector()
        self._classes: set[int] = set()
        self._switched = 0

    def choose(self, notes: Notes, rows: Sequence[int]) -> int | str:
        return self._chooser.choose(notes, rows)

    def keep(self, notes: Notes, row: int) -> None:
        self._chooser.keep(notes, row)
        self._switched += bool(SWITCHED in notes and notes[SWITCHED][row])

    def labelled(self, graphs: GraphSet, notes: Notes) -> GraphSet:
        if not self._label.target.values:
            self._classes.update(np.unique(self._label.target.labels(graphs)).tolist())
            require_few_classes(self._label, len(self._classes))
        return replace(graphs, graph_data={name: own for name, own in graphs.graph_data.items() if name != SWITCHED})

    def summary(self) -> Json:
        return self._chooser.summary() | ({SWITCHED: self._switched} if self._switched else {})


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
