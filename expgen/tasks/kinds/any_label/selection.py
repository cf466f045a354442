"""Choosing among a candidate's alternatives, and watching the pairs that are kept."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from expgen.engine.search import Notes, Selector
from expgen.graphs.graphset import GraphSet
from expgen.graphs.statistics import NAMES, cheap_statistics
from expgen.store.manifest import Json
from expgen.support.arrays import Array, hashed
from expgen.support.errors import OptionError
from expgen.target import MOST_CLASSES
from expgen.tasks.labels.function import Label
from expgen.tasks.mechanism.balance import Balancer
from expgen.tasks.mechanism.repeats import KEYS_NOTE

SWITCHED = "switched"
"""An array that marks the pairs whose second graph was made by switches. Only their number is stored."""

_PILOT_PAIRS = 48
_ONE_SAMPLE_IN, _USUAL_HARMS = 8, 32
_KEPT_SHARE = 0.3
_HARMLESS_IMBALANCE = 20  # one pair in so many, with which a single threshold scores 52.5%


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
    def __init__(self, label: Label, balances: bool, drops: bool) -> None:
        self._label = label
        self._chooser = BalancingSelector(not label.target.values, drops) if balances else Selector()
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

    A statistic that gives all the labels of those pairs away is taken to define the label, as the number of cut nodes
    defines biconnectivity. The other statistics then go to a `Balancer`. If none defines the label, and the selector
    `drops` candidates, it drops those whose best alternative harms the balance most, for as long as the balance is
    poor. One candidate in eight is never
    dropped, and those show how much harm is usual.
    """

    def __init__(self, has_classes: bool, drops: bool) -> None:
        self._has_classes, self._drops = has_classes, drops
        self._kept = 0
        self._pilot: list[Array] = []
        self._signs = np.zeros(len(NAMES))
        self._balanced = np.ones(len(NAMES), bool)
        self._balancer: Balancer | None = None
        self._usual_harms: deque[float] = deque(maxlen=_USUAL_HARMS)

    def choose(self, notes: Notes, rows: Sequence[int]) -> int | str:
        statistics = notes["statistics"][rows]
        if self._balancer is None:
            return rows[int(np.argmin(np.sign(statistics[:, 0] - statistics[:, 1]) @ self._signs))]
        harms = self._balancer.harms(statistics[..., self._balanced])
        best = rows[int(np.argmin(harms))]
        is_leaking = self._balancer.imbalance > _PILOT_PAIRS + self._kept // _HARMLESS_IMBALANCE
        is_hopeless = np.abs(self._signs).max() == self._kept  # a statistic has followed the label in every pair
        if is_leaking and not is_hopeless and self._usual_harms and not _is_sample(notes, best):
            bearable = sorted(self._usual_harms)[int(_KEPT_SHARE * len(self._usual_harms))]
            if harms.min() > max(bearable, 0):
                return "given away by the cheap statistics"
        return best

    def keep(self, notes: Notes, row: int) -> None:
        statistics = notes["statistics"][row]
        self._kept += 1
        self._signs += np.sign(statistics[0] - statistics[1])
        if self._balancer is not None:
            if self._drops and self._balanced.all() and _is_sample(notes, row):
                self._usual_harms.append(self._balancer.harms(statistics[None])[0])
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


def _is_sample(notes: Notes, row: int) -> bool:
    """All the alternatives of a candidate are 1-WL-equivalent, so they agree on this."""
    return bool(hashed(notes[KEYS_NOTE][row])[0] % _ONE_SAMPLE_IN == 0)
