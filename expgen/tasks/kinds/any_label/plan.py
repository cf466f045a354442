"""The plan of `make-task`, which joins a specification to the origin of its pairs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from expgen.engine.run import ExhaustedError, SearchRunner
from expgen.engine.search import Search
from expgen.graphs.graphset import GraphSet
from expgen.store.manifest import Json
from expgen.store.reader import Split, Store
from expgen.store.writer import Writer
from expgen.support.errors import OptionError
from expgen.tasks.kinds.any_label.description import reasons_text
from expgen.tasks.kinds.any_label.origin import Origin
from expgen.tasks.kinds.any_label.selection import require_few_classes
from expgen.tasks.kinds.any_label.specification import POOL
from expgen.tasks.mechanism.kind import with_findings
from expgen.tasks.mechanism.plan import TaskPlan
from expgen.tasks.mechanism.shortcuts import cheap_score

_LEAST_MEASURED_PAIRS, _MOST_MEASURED_PAIRS = 100, 2000


@dataclass(frozen=True)
class LabelPlan(TaskPlan):
    origin: Origin

    def searches(self, runner: SearchRunner) -> Iterator[Search]:
        return TaskPlan(replace(self.task, proposers=self.origin.proposers(runner))).searches(runner)

    def fill(self, runner: SearchRunner, writer: Writer, journal: Json) -> list[Json]:
        splits = []
        for found in super().fill(runner, writer, journal):
            if found["name"] == POOL:
                self._require_enough(found)
                splits += self._divided(found, writer)
            elif found["graphs"]:  # the few sources that were set aside for larger graphs may give no pair
                splits.append(found)
        return splits

    def _require_enough(self, pool: Json) -> None:
        specification, judge = self.origin.specification, self.origin.judge
        pairs, search = pool["graphs"] // 2, pool["summary"]["search"]
        candidates = "sources" if specification["like"] else "classes of equivalent graphs"
        if not pairs:
            raise ExhaustedError(
                f"no pair was found for {judge.label.name}, and nothing was stored. The {search['candidates']:,} "
                f"{candidates} were: {reasons_text(search['rejected'])}"
            )
        if pairs < (specification["pairs"] or 0):
            raise OptionError(
                f"the {search['candidates']:,} {candidates} give {pairs:,} pairs: lower --pairs, or leave it out"
            )

    def _divided(self, pool: Json, writer: Writer) -> list[Json]:
        """Cut the pool's pairs, which are in a random order, into train, valid and test."""
        parts = self.origin.specification.main_parts(pool["graphs"] // 2)
        splits = [pool | {"name": part.name, "graphs": 2 * part.pairs, "shards": []} for part in parts]
        owners = np.repeat(np.arange(len(parts)), [2 * part.pairs for part in parts])
        for shard in Split(writer.root, pool, self.task.header["arrays"]).shards():
            own, owners = owners[: len(shard)], owners[len(shard) :]
            for number in np.unique(own).tolist():
                splits[number]["shards"].append(writer.add_shard(shard.take(np.flatnonzero(own == number))))
        return splits

    def staleness(self, shards: Iterable[GraphSet], manifest: Json | None) -> str | None:
        own = [condition for condition in self.origin.judge.conditions if isinstance(condition.record, dict)]
        for shard in shards:
            for _, fault in (fault for condition in own for fault in condition.faults(shard)):
                return f"one of its graphs is now {fault}"
            if stale := super().staleness([shard], manifest):
                return stale
        return None

    def finished(self, store: Store, writer: Writer) -> Json:
        manifest = super().finished(store, writer)
        require_few_classes(self.origin.judge.label, manifest["target"]["classes"])
        return manifest | self._shortcuts(Store(store.path, manifest))

    def _shortcuts(self, store: Store) -> Json:
        """Measure what the cheap statistics give away. A library's classifier does that, so nothing depends on it."""
        first = next(iter(store.splits.values()))
        if self.task.target.per != "graph" or len(first) < 2 * _LEAST_MEASURED_PAIRS:
            return {}
        pairs = first.whole()
        target = with_findings(self.task.target, store.manifest)
        return {
            "shortcuts": {
                "split": first.name,
                **cheap_score(pairs.take(range(min(len(pairs), 2 * _MOST_MEASURED_PAIRS))), target),
            }
        }
