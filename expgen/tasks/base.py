"""What a kind of dataset provides."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from expgen.engine.build import MadeDataset, Plan, build
from expgen.engine.run import SearchRunner
from expgen.graphs.graphset import GraphSet
from expgen.store.manifest import Json
from expgen.store.reader import Store
from expgen.support.files import PathLike
from expgen.target import Target
from expgen.tasks.summary import label_text, split_summary
from expgen.tasks.verifier import Verifier
from expgen.tasks.versions import of_version


def pair_totals(store: Store) -> Json:
    return {"pairs": sum(map(len, store.splits.values())) // 2}


@dataclass(frozen=True)
class Kind:
    name: str  # as in the manifest
    plan: Callable[[Json], Plan]  # from the options
    target: Callable[[Json], Target]  # from the manifest, as are the next three
    verifier: Callable[[Json], Verifier[Any]]
    describe: Callable[[Json], Iterable[str]]
    credit: Callable[[Json], list[str]]  # the works that a dataset rests on
    claims: tuple[str, ...]
    task: str  # in a sentence or two, for a dataset card
    arrays: frozenset[str] = frozenset()  # those that every dataset of the kind has, beside its labels
    loader: str = "load({path})"  # the call that opens it in PyG
    column: tuple[str, Callable[[Json], str]] = ("class balance", label_text)  # in the table of splits
    counts: Callable[[Iterable[GraphSet], Target], Json] = split_summary  # of one split
    totals: Callable[[Store], Json] = lambda store: {}

    def target_of(self, manifest: Json) -> Target:
        return replace(self.target(manifest), statistics=manifest["splits"][0]["summary"].get("counts", {}))

    def split_summaries(self, store: Store) -> dict[str, Json]:
        return {name: self.counts(split.shards(), self.target(store.manifest)) for name, split in store.splits.items()}

    def summaries(self, store: Store) -> tuple[Json, dict[str, Json]]:
        """The counts that a manifest reports, for the whole dataset and for each split, from the stored graphs."""
        return {"graphs": sum(map(len, store.splits.values()))} | self.totals(store), self.split_summaries(store)

    def make(self, options: Json, out: PathLike | None, runner: SearchRunner, force: bool) -> MadeDataset:
        version = options.pop("recipe_version", None)
        plan = of_version(self.plan(options), version)
        return build(plan.default_folder if out is None else out, plan, runner, self.summaries, force)
