"""The plan of every task: its manifest's header, and a search for each of its proposers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from expgen.engine.build import Plan
from expgen.engine.run import SearchRunner
from expgen.engine.search import Search, Selector
from expgen.graphs.graphset import GraphSet
from expgen.store.manifest import About, Json, as_json, version_for
from expgen.store.reader import Store
from expgen.store.writer import Writer
from expgen.tasks.mechanism.invariants import invariant_staleness
from expgen.tasks.mechanism.loop import candidates
from expgen.tasks.mechanism.repeats import NoRepeats
from expgen.tasks.mechanism.task import Task


@dataclass(frozen=True)
class TaskPlan(Plan):
    task: Task

    @property
    def default_folder(self) -> str:
        return self.task.folder

    @property
    def has_user_proposer(self) -> bool:
        return self.task.has_user_proposer

    def header(self) -> Json:
        task = self.task
        usual = {
            "format_version": version_for(task.target, task.header.get("arrays") or {}),
            "name": task.name,
            "command": None,
            "target": as_json(task.target),
            "about": as_json(About(task.description)),
        }
        return usual | task.header

    def split_table(self) -> list[tuple[str, int, str]]:
        per_item = self.task.target.graphs_per_item
        return [(split, one.items * per_item, one.stream) for one in self.task.proposers for split in one.split_names]

    def searches(self, runner: SearchRunner) -> Iterator[Search]:
        task = self.task.prepared(self.task, runner) if self.task.prepared else self.task
        has_user_code = any(
            [task.has_user_proposer, task.has_user_checks, task.invariant, task.label and task.label.is_users]
        )
        seen: set[int] = set()
        for proposer in task.proposers:
            selector = proposer.selector()
            yield Search(
                name=proposer.stream,
                splits=proposer.split_names,
                items_per_split=proposer.items,
                graphs_per_item=task.target.graphs_per_item,
                source=partial(
                    candidates, replace(task, proposers=()), replace(proposer, given=None, selector=Selector)
                ),
                selector=NoRepeats(task.repeats, seen, selector) if task.repeats else selector,
                schedule=proposer.schedule,
                advice=proposer.advice,
                has_user_code=has_user_code,
                given=proposer.given,
            )

    def staleness(self, shards: Iterable[GraphSet], manifest: Json | None) -> str | None:
        invariant, label = self.task.invariant, self.task.label
        for shard in shards if invariant or (label and label.is_users) else ():
            if fault := invariant_staleness(invariant, [shard]) or (label and label.staleness(shard, manifest)):
                return fault
        return None

    def finished(self, store: Store, writer: Writer) -> Json:
        return self.task.label.finished(store, writer) if self.task.label else store.manifest


@dataclass(frozen=True)
class StoredPlan(TaskPlan):
    """The plan of a task that is known from its manifest alone, and so has no proposers."""

    splits: Sequence[tuple[str, int, str]]

    def split_table(self) -> list[tuple[str, int, str]]:
        return list(self.splits)
