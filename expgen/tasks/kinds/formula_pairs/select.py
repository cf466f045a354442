"""The selector for pairs: it drops repeats, balances, and numbers the cores."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from expgen.engine.search import Notes, Selector
from expgen.graphs.graphset import GraphSet
from expgen.graphs.statistics import NAMES, bias_report
from expgen.store.manifest import Json
from expgen.tasks.kinds.formula_pairs.families.base import Family
from expgen.tasks.mechanism.balance import Balancer


@dataclass
class Seen:
    """What the splits of one dataset have kept so far. A graph is known by the hash of its 1-WL class."""

    excluded: set[int] = field(default_factory=set)
    classes: set[int] = field(default_factory=set)
    core_ids: dict[int, int] = field(default_factory=dict)
    core_of_class: dict[int, int] = field(default_factory=dict)


class PairSelector(Selector):
    def __init__(self, family: Family, seen: Seen, balancer: Balancer | None) -> None:
        self._family, self._seen, self._balancer = family, seen, balancer
        self._kept = 0
        self._sign_sums = np.zeros(len(NAMES))

    def choose(self, notes: Notes, rows: Sequence[int]) -> int | str:
        corrupted = self._family.is_corrupted(self._kept)
        fresh, reason = [], "no alternative of the kind due"
        for row in rows:
            if notes["corrupted"][row] == corrupted:
                classes = notes["classes"][row].tolist()
                if not self._seen.excluded.isdisjoint(classes):
                    reason = "excluded"
                elif not self._seen.classes.isdisjoint(classes):
                    reason = "repeat"
                elif self._family.traits.one_core_per_class and self._is_ambiguous(notes, row):
                    reason = "core may repeat another"
                else:
                    fresh.append(row)
        if not fresh:
            return reason
        return self._balancer.best(notes["statistics"], fresh) if self._balancer and len(fresh) > 1 else fresh[0]

    def _is_ambiguous(self, notes: Notes, row: int) -> bool:
        """Return whether the core has an earlier core's 1-WL class but is written differently, and so may repeat it."""
        core = int(notes["core"][row])
        return self._seen.core_of_class.get(int(notes["core_class"][row]), core) != core

    def keep(self, notes: Notes, row: int) -> None:
        self._kept += 1
        self._seen.classes.update(notes["classes"][row].tolist())
        self._seen.core_ids.setdefault(int(notes["core"][row]), len(self._seen.core_ids))
        self._seen.core_of_class.setdefault(int(notes["core_class"][row]), int(notes["core"][row]))
        if self._family.traits.reports_bias:
            statistics = notes["statistics"][row]
            self._sign_sums += np.sign(statistics[0] - statistics[1])
            if self._balancer:
                self._balancer.keep(statistics)

    def labelled(self, graphs: GraphSet, notes: Notes) -> GraphSet:
        ids = [self._seen.core_ids[key] for key in notes["core"].tolist()]
        return graphs.with_data(graphs={"core_id": np.repeat(ids, 2)})

    def summary(self) -> Json:
        return {"bias": bias_report(self._sign_sums, self._kept)} if self._family.traits.reports_bias else {}
