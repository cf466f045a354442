"""What a kind of dataset provides."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

from expgen.arrays import Array
from expgen.engine.build import MadeDataset, Plan, build
from expgen.engine.run import Runner
from expgen.files import PathLike
from expgen.graphs.graphset import GraphSet
from expgen.kinds.summary import class_balance, size_and_label_counts
from expgen.store.manifest import Json
from expgen.store.reader import Store
from expgen.store.splits import standard_split

Faults = Iterator[tuple[str, str]]
"""(claim, what was found instead)"""


class Verifier(Protocol):
    """Recomputes one stored dataset's claims. It is given the shards in order."""

    def shard_checks(self, split: str, shard: GraphSet, first: int) -> Callable[[int, str], Faults]:
        """A check of the shard's nth item, given that item's name. `first` counts the split's earlier items."""

    def manifest_faults(self) -> Faults:
        """Called last."""


@dataclass(frozen=True)
class Kind:
    name: str  # as in the manifest
    graphs_per_item: int
    arrays: frozenset[str]  # those that every dataset of the kind has
    plan: Callable[[Json], Plan]  # from the options
    verifier: Callable[[Json], Verifier]  # from the manifest
    claims: tuple[str, ...]
    describe: Callable[[Json], Iterable[str]]  # from the manifest
    task: str  # in a sentence or two, for a dataset card
    credit: Callable[[Json], list[str]]  # the works that a dataset rests on
    loader: str  # the call that opens it in PyG
    column: tuple[str, Callable[[Json], str]] = ("class balance", lambda summary: class_balance(summary["labels"]))
    counts: Callable[[Iterable[GraphSet]], Json] = size_and_label_counts  # of one split
    totals: Callable[[Store], Json] = lambda store: {}
    own_split: Callable[[Json, Array], dict[str, Array]] | None = None  # in place of the usual rule

    @property
    def noun(self) -> str:
        return "pair" if self.graphs_per_item == 2 else "graph"

    def standard_split(self, manifest: Json, positions: Array) -> dict[str, Array]:
        """Which of these graphs of the main split are for train, valid and test."""
        return (
            self.own_split(manifest, positions) if self.own_split else standard_split(positions // self.graphs_per_item)
        )

    def summaries(self, store: Store) -> tuple[Json, dict[str, Json]]:
        """The counts that a manifest reports, for the whole dataset and for each split, from the stored graphs."""
        whole = {"graphs": sum(map(len, store.splits.values()))} | self.totals(store)
        return whole, {name: self.counts(split.shards()) for name, split in store.splits.items()}

    def make(self, options: Json, out: PathLike | None, runner: Runner, force: bool) -> MadeDataset:
        plan = self.plan(options)
        return build(plan.default_folder if out is None else out, plan, runner, self.summaries, force)
