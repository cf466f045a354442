"""A kind of dataset: how its options become a plan and a verifier, and how its datasets are described."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import msgspec

from expgen.engine.build import MadeDataset, Plan, build
from expgen.engine.run import SearchRunner
from expgen.graphs.graphset import GraphSet
from expgen.store.manifest import About, Json, as_json
from expgen.store.reader import Store
from expgen.store.summary import label_text, split_summary
from expgen.support.files import PathLike
from expgen.support.options import with_folders
from expgen.target import Target
from expgen.tasks.mechanism.plan import TaskPlan
from expgen.tasks.mechanism.task import Task
from expgen.tasks.mechanism.task_verifier import TaskVerifier
from expgen.tasks.mechanism.verifier import Verifier


def pair_totals(store: Store) -> Json:
    return {"pairs": sum(map(len, store.splits.values())) // 2}


def stored_target(manifest: Json) -> Target:
    return msgspec.convert(manifest["target"], Target)


def with_findings(target: Target, manifest: Json) -> Target:
    """Give a target the classes, the node types and the legend that were found in the stored graphs."""
    found = stored_target(manifest)
    return replace(
        target, classes=found.classes, class_names=found.class_names, node_types=found.node_types, legend=found.legend
    )


def stored_about(manifest: Json) -> About:
    return msgspec.convert(manifest["about"], About)


@dataclass(frozen=True, kw_only=True)
class Kind:
    name: str  # as in the manifest
    claims: tuple[str, ...]  # what `verify` checks
    describe: Callable[[Json], Iterable[str]]  # from the manifest, as are the next four
    certified: Callable[[Json], Iterable[str]] | None = None  # the claims for a card, if `describe` says more
    method: Callable[[Json], Iterable[str]] = lambda manifest: ()  # for a card
    target: Callable[[Json], Target] = stored_target
    about: Callable[[Json], About] = stored_about
    has_findings: bool = False  # whether the target's classes and node types are those found in the graphs
    loader: str = "load({path})"  # the call that opens a dataset in PyG
    column: tuple[str, Callable[[Json], str]] = ("class balance", label_text)  # in the table of splits
    counts: Callable[[Iterable[GraphSet], Target], Json] = split_summary  # of one split
    totals: Callable[[Store], Json] = lambda store: {}

    def plan(self, options: Json) -> Plan:
        raise NotImplementedError

    def verifier(self, manifest: Json) -> Verifier:
        raise NotImplementedError

    def split_summaries(self, store: Store) -> dict[str, Json]:
        return {name: self.counts(split.shards(), self.target(store.manifest)) for name, split in store.splits.items()}

    def summary(self, store: Store) -> Json:
        return {"graphs": sum(map(len, store.splits.values()))} | self.totals(store)

    def described(self, manifest: Json) -> Json:
        """Return the manifest with its `Target`, and with what its card needs."""
        about = self.about(manifest)
        stored = {"node_type", *(name for names in manifest["arrays"].values() for name in names)}
        columns = {name: meaning for name, meaning in about.columns.items() if name in stored}
        about = About(about.task, about.credits, columns)
        return manifest | {"target": as_json(self.target(manifest)), "about": as_json(about)}

    def make(
        self, plan: Plan, out: PathLike | None, runner: SearchRunner, force: bool, typed: Json | None = None
    ) -> MadeDataset:
        """Make the dataset. `typed` has the options as the user gave them, with the paths of any files."""
        completed = partial(self._completed, typed or {})
        return build(plan.default_folder if out is None else out, plan, runner, completed, force)

    def _completed(self, typed: Json, store: Store) -> Json:
        counts = self.split_summaries(store)
        splits = [split | {"summary": split["summary"] | counts[split["name"]]} for split in store.manifest["splits"]]
        manifest: Json = store.manifest | {"splits": splits, "summary": self.summary(store)}
        if manifest.get("command"):
            manifest["command"] = with_folders(manifest["command"], typed)
        return self.described(manifest)


@dataclass(frozen=True, kw_only=True)
class TaskKind(Kind):
    """A kind whose options declare a `Task`."""

    task: Callable[[Json], Task]  # from the options
    stored_task: Callable[[Json], Task] | None = None  # from a manifest, if its options would make `task` run code

    def plan(self, options: Json) -> Plan:
        return TaskPlan(self.task(options))

    def verifier(self, manifest: Json) -> Verifier:
        task = self.stored_task(manifest) if self.stored_task else self.task(manifest["options"])
        return TaskVerifier.of(manifest, task)
