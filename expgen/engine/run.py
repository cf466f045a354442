"""The runner reads a search's candidates in order, selects among them, and writes the kept items in shards."""

import logging
import math
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from expgen.engine.schedule import Exhaustion
from expgen.engine.search import Notes, PassedOver, Search
from expgen.engine.workers import Workers
from expgen.graphs.graphset import GraphSet
from expgen.store.manifest import Json
from expgen.store.writer import Writer
from expgen.support.errors import ExpgenError
from expgen.text.terminal import Progress

_NOTICE_SECONDS = 15

log = logging.getLogger("expgen")


@dataclass
class Tally:
    candidates: int = 0
    kept: int = 0
    rejected: Counter[str] = field(default_factory=Counter)

    def reasons(self) -> str:
        return ", ".join(f"{reason}: {count:,}" for reason, count in self.rejected.most_common())


@dataclass(frozen=True)
class SearchRunner:
    workers: Workers
    progress: Progress | None = None

    def collect(self, search: Search) -> GraphSet:
        """Run a search in memory."""
        return GraphSet.joined([graphs for graphs, _ in self._select(search, Tally())])

    def store(self, search: Search, writer: Writer, journal: Json) -> Json:
        """Run a search to disk from the point that the journal records, and return its entry in the journal."""
        blank = {
            "candidates": 0,
            "kept": 0,
            "rejected": {},
            "notes": [],
            "shards": {s: [] for s in search.splits},
        }
        entry: Json = journal.setdefault(search.name, blank)
        for name in entry["notes"]:
            notes = writer.read_notes(name)
            for row in range(len(next(iter(notes.values())))):
                search.selector.keep(notes, row)
        tally = Tally(entry["candidates"], entry["kept"], Counter(entry["rejected"]))
        for graphs, notes in self._select(search, tally):
            turns = (entry["kept"] + np.arange(len(graphs)) // search.graphs_per_item) % len(search.splits)
            for turn, split in enumerate(search.splits):
                share = graphs if len(search.splits) == 1 else graphs.take(np.flatnonzero(turns == turn))
                if len(share):
                    entry["shards"][split].append(writer.add_shard(share))
            entry["notes"].append(writer.add_notes(notes))
            entry.update(candidates=tally.candidates, kept=tally.kept, rejected=dict(sorted(tally.rejected.items())))
            writer.save_progress(journal)
        # Given candidates may go on after the last item that was kept.
        entry.update(candidates=tally.candidates, rejected=dict(sorted(tally.rejected.items())))
        return entry

    def _select(self, search: Search, tally: Tally) -> Iterator[tuple[GraphSet, Notes]]:
        """Yield the kept items a shard's worth at a time, with the tally up to date."""
        limit = math.inf if search.given is None else len(search.given)

        def is_done() -> bool:
            return tally.kept == search.wanted or tally.candidates == limit

        if is_done():
            return
        exhaustion = Exhaustion(search.wanted - tally.kept, search.schedule.patience)
        parts: list[tuple[GraphSet, Notes]] = []
        flushed = tally.kept
        notice = _SlowSearchNotice(search, tally)

        def still_needed() -> float:
            estimate = (search.wanted - tally.kept) * (tally.candidates + 1) / (tally.kept + 1)
            return min(estimate, limit - tally.candidates)

        self._report(search, tally)
        with closing(self.workers.batches(search, tally.candidates, still_needed)) as results:
            batches = chain.from_iterable(map(search.finish, results))
            while not is_done():
                batch, rows = next(batches), []
                for outcome in batch.outcomes:
                    if isinstance(outcome, Exception):
                        raise outcome
                    choice = outcome if isinstance(outcome, str) else search.selector.choose(batch.notes, outcome)
                    tally.candidates += 1
                    if isinstance(choice, str):
                        tally.rejected[choice] += 1
                    else:
                        search.selector.keep(batch.notes, choice)
                        rows.append(choice)
                        tally.kept += 1
                        if tally.kept == search.wanted:
                            break
                    is_usable = isinstance(choice, PassedOver) or not isinstance(choice, str)
                    if search.given is None and exhaustion.reached(is_usable):
                        raise _exhausted(search, tally)
                if rows:
                    per_item = search.graphs_per_item
                    graphs = batch.graphs.take((per_item * np.array(rows)[:, None] + np.arange(per_item)).ravel())
                    parts.append((graphs, {name: values[rows] for name, values in batch.notes.items()}))
                self._report(search, tally)
                notice.update()
                if parts and (tally.kept - flushed >= search.schedule.shard or is_done()):
                    notes = {name: np.concatenate([part[name] for _, part in parts]) for name in parts[0][1]}
                    graphs = GraphSet.joined([graphs for graphs, _ in parts])
                    parts, flushed = [], tally.kept
                    yield search.selector.labelled(graphs, notes), notes

    def _report(self, search: Search, tally: Tally) -> None:
        if self.progress and search.given and search.wanted >= len(search.given):
            self.progress(search.name, tally.candidates, len(search.given))
        elif self.progress:
            self.progress(search.name, tally.kept, search.wanted)


class _SlowSearchNotice:
    """Tells the user of a search that finds less than one item a second, also where no progress bar is shown."""

    def __init__(self, search: Search, tally: Tally) -> None:
        self._search, self._tally = search, tally
        self._since, self._kept = time.monotonic(), tally.kept

    def update(self) -> None:
        search = self._search
        tally = self._tally
        seconds = time.monotonic() - self._since
        if seconds < _NOTICE_SECONDS or tally.kept == search.wanted:
            return
        if tally.kept - self._kept < seconds:
            hint = f" (rejected as {tally.reasons()}); to go faster, {search.advice}" if tally.rejected else ""
            found = f"{tally.kept:,} of {search.wanted:,} {search.noun}s found in {tally.candidates:,} candidates"
            log.info("%s: %s%s", search.name, found, hint)
        self._since, self._kept = time.monotonic(), tally.kept


class ExhaustedError(ExpgenError):
    """The search ran out of new items, so resuming it would not help."""


def _exhausted(search: Search, tally: Tally) -> ExhaustedError:
    return ExhaustedError(
        f"the search ran dry with {tally.kept:,} of {search.wanted:,} {search.noun}s found for {search.name} "
        f"(rejected as {tally.reasons()}): {search.advice}"
    )
