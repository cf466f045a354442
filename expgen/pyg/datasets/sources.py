"""Where a PyG dataset's graphs come from: a stored dataset, a published folder, or anyone's files."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from expgen.arrays import Array
from expgen.errors import one_of
from expgen.formats.collection import Collection
from expgen.graphs.graphset import GraphSet
from expgen.kinds import target_of
from expgen.splits import MAIN, STANDARD, consecutive_rows
from expgen.store.published import PublishedStore
from expgen.store.reader import Split, Store
from expgen.target import Target

ALL = "all"


class InMemory(NamedTuple):
    """Graphs in the shape of a stored split."""

    graphs: GraphSet

    def locate(self, index: int) -> tuple[GraphSet, int]:
        return self.graphs, index

    def shards(self) -> Iterator[GraphSet]:
        yield self.graphs


class Selection(NamedTuple):
    """What one name for `split=` stands for."""

    graphs: Split | InMemory
    positions: Sequence[int] | Array
    splits: dict[str, Array] | None = None  # where "all" has the graphs of each split


@dataclass(frozen=True)
class Source:
    name: str
    digest: str
    target: Target
    select: Callable[[str], Selection]
    whole: Sequence[str]  # the selections that make up the dataset. The first is the default
    parts: Sequence[str] = ()  # any others
    root: Path | None = None
    options: dict[str, object] = field(default_factory=dict)
    blind: Sequence[str] = ()
    ids: Sequence[str] = ()  # of a blind split's graphs

    def split_name(self, split: str | None) -> str:
        return str(one_of("split", split or self.whole[0], dict.fromkeys([*self.whole, *self.parts])))


def collection_source(data: Collection, digest: str, whole: str = ALL) -> Source:
    graphs = InMemory(data.graphs)
    selections = {name: Selection(graphs, rows) for name, rows in data.splits.items()}
    selections[whole] = Selection(graphs, range(len(data.graphs)), data.splits if whole == ALL else None)
    return Source(data.name, digest, data.target, selections.__getitem__, [whole], list(data.splits))


def stored_source(store: Store) -> Source:
    """Train, valid and test are stored, or else parts of the main split. The steps of a ladder follow each other."""
    manifest, target, names = store.manifest, target_of(store.manifest), list(store.splits)
    whole, parts = ([ALL], names) if target.division.period else (names, STANDARD if MAIN in names else ())
    select = partial(_stored_selection, store.splits, target)
    return Source(
        store.name, manifest["digest"], target, select, whole, parts, store.path, manifest["options"], store.blind
    )


def _stored_selection(splits: dict[str, Split], target: Target, name: str) -> Selection:
    if name == ALL:
        graphs = GraphSet.joined([part.whole() for part in splits.values()])
        return Selection(InMemory(graphs), range(len(graphs)), consecutive_rows(splits))
    stored = splits[name if name in splits else MAIN]
    stored.preload()
    if name in splits:
        return Selection(stored, range(len(stored)))
    return Selection(stored, target.division.standard_split(np.arange(len(stored)))[name])


def blind_source(store: PublishedStore, split: str) -> Source:
    (_, graphs, ids), inputs = store.tables[split], replace(target_of(store.manifest), arrays=(), paired=False)
    return replace(
        collection_source(Collection(store.name, "", graphs, {}, inputs), store.manifest["digest"], split), ids=ids
    )
