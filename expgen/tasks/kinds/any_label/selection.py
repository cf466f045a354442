"""Choosing among a candidate's alternatives, and watching the pairs that are kept."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from expgen.engine.search import Notes, PassedOver, Selector
from expgen.graphs.graphset import GraphSet
from expgen.graphs.statistics import NAMES, cheap_statistics
from expgen.store.manifest import Json
from expgen.support.arrays import Array
from expgen.support.errors import OptionError
from expgen.target import MOST_CLASSES, START_ID
from expgen.tasks.labels.function import Label
from expgen.tasks.mechanism.balance import Balancer

SWITCHED = "switched"
"""An array that marks the pairs whose second graph was made by switches. Only their number is stored."""

CANDIDATE = "candidate"
"""An array with the number of the candidate that a grown pair is an alternative of. It is not stored."""

ENOUGH_STARTS = 54  # for a split

_PILOT_PAIRS = 48
_HARMLESS_IMBALANCE = 40  # one pair in so many, with which a single threshold scores 51.25%
_HARM_FOR_SLACK = 0.1  # that is borne for each pair by which the imbalance is below that
_HOPELESS = 0.99  # the share of the pairs in which a statistic follows the label
_LOST = 0.1  # the further imbalance, as a share of the pairs, from which dropping is given up
_CANDIDATES_FOR_A_PAIR = 3  # that dropping may cost
_HARM_FOR_A_CANDIDATE = 0.02  # that is borne for each candidate by which that cost has been exceeded
_MOST_DROPPED_IN_A_ROW = 24
_LARGEST_START = 20  # one start should give at most one pair in so many


def task_notes(balances: bool, graphs: GraphSet) -> Notes:
    notes = {name: own[::2] for name, own in graphs.graph_data.items() if name in (SWITCHED, CANDIDATE, START_ID)}
    if balances:
        notes["statistics"] = cheap_statistics(graphs).reshape(-1, 2, len(NAMES))
    return notes


def require_few_classes(label: Label, classes: int) -> None:
    if classes > MOST_CLASSES:
        raise OptionError(
            f"{label.name} gives over {MOST_CLASSES} different labels, which are too many for classes: if they are "
            "numbers to predict, give --regression"
        )


class BalancingSelector(Selector):
    """The first pairs are balanced only in which graph has the larger value of each statistic.

    A statistic that gives all the labels of those pairs away is taken to define the label, as the number of cut nodes
    defines biconnectivity. The other statistics then go to a `Balancer`.
    """

    def __init__(self, has_classes: bool) -> None:
        self._has_classes = has_classes
        self._kept = 0
        self._pilot: list[Array] = []
        self._signs = np.zeros(len(NAMES))
        self._balanced = np.ones(len(NAMES), bool)
        self._balancer: Balancer | None = None

    def choose(self, notes: Notes, rows: Sequence[int]) -> int:
        return self.best_with_harm(notes, rows)[0]

    def best_with_harm(self, notes: Notes, rows: Sequence[int]) -> tuple[int, float]:
        """The harm is 0 if the balance can bear it, or if no choice of pairs could hide the label."""
        statistics = notes["statistics"][rows]
        if self._balancer is None:
            return rows[int(np.argmin(np.sign(statistics[:, 0] - statistics[:, 1]) @ self._signs))], 0
        harms = self._balancer.harms(statistics[..., self._balanced])
        slack = _PILOT_PAIRS + self._kept // _HARMLESS_IMBALANCE - self._balancer.imbalance
        is_hopeless = np.abs(self._signs).max() >= _HOPELESS * self._kept or -slack > _LOST * self._kept
        can_hide = self._has_classes and self._balanced.all() and not is_hopeless
        return rows[int(np.argmin(harms))], harms.min() if can_hide and harms.min() > slack * _HARM_FOR_SLACK else 0

    def keep(self, notes: Notes, row: int) -> None:
        statistics = notes["statistics"][row]
        self._kept += 1
        self._signs += np.sign(statistics[0] - statistics[1])
        if self._balancer is not None:
            self._balancer.keep(statistics[:, self._balanced])
            return
        self._pilot.append(statistics)
        if len(self._pilot) == _PILOT_PAIRS:
            self._balanced = ~self._defining()
            self._balancer = Balancer(np.concatenate(self._pilot)[:, self._balanced])
            for earlier in self._pilot:
                self._balancer.keep(earlier[:, self._balanced])

    def _defining(self) -> Array:
        if not self._has_classes:  # balancing a statistic that follows a number would only shrink the gaps
            return np.asarray(np.abs(self._signs) == _PILOT_PAIRS)
        higher, lower = np.array(self._pilot).transpose(1, 0, 2)
        is_whole = (higher % 1 == 0).all(axis=0) & (lower % 1 == 0).all(axis=0)
        is_apart = (higher.min(axis=0) > lower.max(axis=0)) | (higher.max(axis=0) < lower.min(axis=0))
        return np.asarray(is_apart | (is_whole & (np.abs(self._signs) == _PILOT_PAIRS)))

    def summary(self) -> Json:
        return {"defining_statistics": [name for name, used in zip(NAMES, self._balanced, strict=True) if not used]}


class TaskSelector(Selector):
    def __init__(self, label: Label, balancing: BalancingSelector | None) -> None:
        self._label = label
        self._chooser = balancing or Selector()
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
        stored = {name: own for name, own in graphs.graph_data.items() if name not in (SWITCHED, CANDIDATE)}
        return replace(graphs, graph_data=stored)

    def summary(self) -> Json:
        return self._chooser.summary() | ({SWITCHED: self._switched} if self._switched else {})


class GrownSelector(TaskSelector):
    """Grown candidates are plentiful, so this selector also drops some of them.

    It drops a candidate whose start has had its share of the split, or whose best alternative gives the label away. It
    keeps a start's first pair while the split has few starts, and it keeps any pair after a long run of drops.
    """

    def __init__(self, label: Label, balancing: BalancingSelector | None, pairs: int, starts: int) -> None:
        super().__init__(label, balancing)
        self._balancing = balancing
        self._share = max(pairs // _LARGEST_START, math.ceil(2 * pairs / starts))
        self._of_start: Counter[int] = Counter()
        self._last = -1  # the candidate that was kept last

    def choose(self, notes: Notes, rows: Sequence[int]) -> int | str:
        best, harm = self._balancing.best_with_harm(notes, rows) if self._balancing else (rows[0], 0)
        candidate, earlier = int(notes[CANDIDATE][best]), self._of_start[int(notes[START_ID][best])]
        is_needed = not earlier and len(self._of_start) < ENOUGH_STARTS
        if is_needed or candidate - self._last > _MOST_DROPPED_IN_A_ROW:
            return best
        if earlier >= self._share:
            return PassedOver("from a start that has had its share")
        overspent = candidate - _CANDIDATES_FOR_A_PAIR * self._of_start.total()
        if harm > max(0, overspent) * _HARM_FOR_A_CANDIDATE:
            return PassedOver("given away by the cheap statistics")
        return best

    def keep(self, notes: Notes, row: int) -> None:
        super().keep(notes, row)
        self._of_start[int(notes[START_ID][row])] += 1
        self._last = int(notes[CANDIDATE][row])
