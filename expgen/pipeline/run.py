"""The runner: reads a lane's candidates in order, selects, and streams the kept items out in shards."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np

from expgen.errors import ExpgenError
from expgen.graphset import GraphSet
from expgen.pipeline.lane import Lane, Notes
from expgen.pipeline.workers import Workers
from expgen.store.manifest import Json
from expgen.store.writer import Writer
from expgen.supply import Supply

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the items done and the items wanted."""


@dataclass
class Tally:
    candidates: int = 0
    kept: int = 0
    rejected: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Runner:
    workers: Workers
    progress: Progress | None = None

    def collect(self, lane: Lane) -> GraphSet:
        """Run a lane in memory."""
        return GraphSet.joined([graphs for graphs, _ in self._select(lane, Tally())])

    def store(self, lane: Lane, writer: Writer, journal: Json) -> Json:
        """Run a lane to disk, from where the journal says it stopped. Returns its entry in the journal."""
        blank = {
            "candidates": 0,
            "kept": 0,
            "rejected": {},
            "notes": [],
            "shards": {s: [] for s in lane.splits},
        }
        entry: Json = journal.setdefault(lane.name, blank)
        for name in entry["notes"]:
            notes = writer.read_notes(name)
            for row in range(len(next(iter(notes.values())))):
                lane.selector.keep(notes, row)
        tally = Tally(entry["candidates"], entry["kept"], Counter(entry["rejected"]))
        for graphs, notes in self._select(lane, tally):
            turns = (entry["kept"] + np.arange(len(graphs)) // lane.graphs_per_item) % len(lane.splits)
            for turn, split in enumerate(lane.splits):
                share = graphs if len(lane.splits) == 1 else graphs.take(np.flatnonzero(turns == turn))
                if len(share):
                    entry["shards"][split].append(writer.add_shard(share))
            entry["notes"].append(writer.add_notes(notes))
            entry.update(candidates=tally.candidates, kept=tally.kept, rejected=dict(sorted(tally.rejected.items())))
            writer.save_progress(journal)
        return entry

    def _select(self, lane: Lane, tally: Tally) -> Iterator[tuple[GraphSet, Notes]]:
        """Yield the kept items a shard's worth at a time, with the tally up to date."""
        if tally.kept == lane.wanted:
            return
        supply = Supply(lane.wanted - tally.kept, lane.pace.patience)
        parts: list[tuple[GraphSet, Notes]] = []
        flushed = tally.kept

        def still_needed() -> float:
            return (lane.wanted - tally.kept) * (tally.candidates + 1) / (tally.kept + 1)

        self._report(lane, tally)
        with closing(self.workers.batches(lane, tally.candidates, still_needed)) as batches:
            while tally.kept < lane.wanted:
                batch, rows = next(batches), []
                for outcome in batch.outcomes:
                    choice = outcome if isinstance(outcome, str) else lane.selector.choose(batch.notes, outcome)
                    tally.candidates += 1
                    if isinstance(choice, str):
                        tally.rejected[choice] += 1
                    else:
                        lane.selector.keep(batch.notes, choice)
                        rows.append(choice)
                        tally.kept += 1
                        if tally.kept == lane.wanted:
                            break
                    if supply.runs_dry(not isinstance(choice, str)):
                        raise _ran_dry(lane, tally)
                if rows:
                    per_item = lane.graphs_per_item
                    graphs = batch.graphs.take((per_item * np.array(rows)[:, None] + np.arange(per_item)).ravel())
                    parts.append((graphs, {name: values[rows] for name, values in batch.notes.items()}))
                self._report(lane, tally)
                if tally.kept - flushed >= lane.pace.shard or tally.kept == lane.wanted:
                    notes = {name: np.concatenate([part[name] for _, part in parts]) for name in parts[0][1]}
                    graphs = GraphSet.joined([graphs for graphs, _ in parts])
                    parts, flushed = [], tally.kept
                    yield lane.selector.labelled(graphs, notes), notes

    def _report(self, lane: Lane, tally: Tally) -> None:
        if self.progress:
            self.progress(lane.name, tally.kept, lane.wanted)


class RanDryError(ExpgenError):
    """Too few items exist. Resuming would not help."""


def _ran_dry(lane: Lane, tally: Tally) -> RanDryError:
    reasons = ", ".join(f"{reason}: {count:,}" for reason, count in tally.rejected.most_common())
    noun = "pairs" if lane.graphs_per_item == 2 else "graphs"
    return RanDryError(
        f"the search ran dry with {tally.kept:,} of {lane.wanted:,} {noun} found for {lane.name} "
        f"(rejected as {reasons}): {lane.advice}"
    )
