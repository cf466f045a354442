"""The one object that `expgen.data.open` returns for every source: graphs, their target and their splits."""

import hashlib
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from expgen.graphs.graphset import GraphSet
from expgen.graphs.legend import PLAIN, Legend
from expgen.graphs.splits import ALL, MAIN, STANDARD, Division, Parts
from expgen.store.manifest import About
from expgen.store.reader import Shard, Store
from expgen.support.arrays import Array
from expgen.support.errors import one_of
from expgen.target import Per, Target

LABEL_ARRAYS: dict[Per, str] = {"link": "edge_label", "node": "label", "graph": "y"}
"""The arrays in which the readers of other people's graphs put the labels."""

_MAPPED_SHARDS = 128  # each mapping holds a file descriptor


class Chunk(NamedTuple):
    start: int  # the position of its first graph in the dataset
    graphs: GraphSet
    splits: Parts  # positions within the chunk, for the splits that have any


@dataclass(frozen=True, eq=False)
class Dataset:
    """Graphs with their target and their splits.

    A graph is known by its position. Stored shards are read when they are needed, so they need not fit in memory.
    """

    name: str
    format: str
    target: Target
    shards: Sequence[GraphSet | Shard]
    splits: Parts  # the ascending positions of each split's graphs. Every graph is in one split
    digest: str | None = None
    default: str = ALL  # what PyG opens if no split is named: ALL, MAIN or a split
    store: Store | None = None  # with the manifest, if expgen made the dataset
    about: About | None = None  # from that manifest
    blind: Mapping[str, "Dataset"] = field(default_factory=dict)  # an upload's splits without labels, by name
    ids: Sequence[str] = ()  # the opaque ids of a blind split's graphs
    left_out: Sequence[str] = ()  # what someone else's files hold beside these graphs
    reading: str = ""  # for such files, one line that says what was read
    untrainable: str = ""  # why no model can be trained on someone else's graphs, although they have labels
    origins: Sequence[str] = ()  # where each graph stands in its file, if its number does not show that

    @classmethod
    def foreign(cls, name: str, format: str, graphs: GraphSet, splits: Parts, legend: Legend = PLAIN) -> "Dataset":
        """Make a dataset of graphs that declare no target.

        As in PyG, the classes are numbered from 0 in the order of their labels. The labels 0 and 1 stay as they are,
        also where only one of them occurs.
        """
        splits = {split: np.sort(rows) for split, rows in splits.items()} or {ALL: np.arange(len(graphs))}
        target = Target(node_types=tuple(np.unique(graphs.colours).tolist()), legend=legend)
        labelled = [per for per, array in LABEL_ARRAYS.items() if array in graphs.data_per(per)]
        if labelled:
            target = replace(target, arrays=(LABEL_ARRAYS[labelled[0]],), per=labelled[0])
        if target.arrays and not np.isin(target.labels(graphs), (0, 1)).all():
            names, numbers = np.unique(target.labels(graphs), return_inverse=True)
            renamed = tuple(names.tolist()) if (names != np.arange(len(names))).any() else ()
            target = replace(target, classes=len(names), class_names=renamed)
            graphs = target.with_labels(graphs, numbers)
        dataset = cls(name, format, target, [graphs], splits)
        standard = splits.keys() & set(STANDARD)
        # Nothing tells whether someone else's training and test graphs were drawn alike.
        division = Division(pooled="on request" if len(standard) > 1 else "by default")
        if not dataset.has_opposite_pairs:
            division = replace(division, stratified=target.graph_classes(graphs) is not None)
            return replace(dataset, target=replace(target, division=division))
        # An exported ladder: its splits have one size, and follow each other.
        first, *others = splits.values()
        steps = not standard and others and all(len(rows) == len(first) for rows in others)
        division = replace(division, together=2, period=len(first) if steps else None)
        return replace(dataset, target=replace(target, paired=True, division=division))

    def __len__(self) -> int:
        return self._bounds[-1]

    def __getstate__(self) -> dict[str, Any]:
        return {entry.name: getattr(self, entry.name) for entry in fields(self)}

    @cached_property
    def _bounds(self) -> list[int]:
        return [0, *accumulate(map(len, self.shards))]

    @cached_property
    def _open(self) -> dict[int, GraphSet]:
        return {number: shard for number, shard in enumerate(self.shards) if isinstance(shard, GraphSet)}

    def _read(self, number: int) -> GraphSet:
        shard = self._open.get(number, self.shards[number])
        return shard if isinstance(shard, GraphSet) else shard.read()

    @cached_property
    def graphs(self) -> GraphSet:
        """All the graphs, in memory."""
        return GraphSet.joined([chunk.graphs for chunk in self.chunks()])

    def with_graphs(self, graphs: GraphSet) -> "Dataset":
        """Return a copy that holds these graphs in memory.

        It refers to no file, so it can be sent to another machine.
        """
        return replace(self, shards=[graphs], store=None)

    def with_types(self, graphs: GraphSet, legend: Legend) -> "Dataset":
        """Return a copy that holds these graphs, whose types another legend explains."""
        node_types = self.target.node_types
        if legend.nodes != self.target.legend.nodes or not np.isin(graphs.colours, node_types).all():
            node_types = tuple(np.unique(graphs.colours).tolist())
        return replace(self.with_graphs(graphs), target=replace(self.target, legend=legend, node_types=node_types))

    def chunks(self) -> Iterator[Chunk]:
        """The graphs in order, a shard at a time."""
        for number, start in enumerate(self._bounds[:-1]):
            ends = self._bounds[number : number + 2]
            parts = {name: rows[slice(*np.searchsorted(rows, ends))] - start for name, rows in self.splits.items()}
            yield Chunk(start, self._read(number), {name: rows for name, rows in parts.items() if len(rows)})

    def locate(self, position: int) -> tuple[GraphSet, int]:
        """The shard that holds a graph, and the graph's place in that shard. The shard stays open."""
        number = bisect_right(self._bounds, position) - 1
        if number not in self._open:
            if len(self._open) >= _MAPPED_SHARDS and getattr(self.shards[number], "is_mapped", False):
                self._open.pop(next(iter(self._open)), None)
            self._open[number] = self._read(number)
        return self._open[number], position - self._bounds[number]

    def preload(self, positions: Array) -> None:
        """Read the shards of these graphs, so that damage shows before training.

        Mapped shards have only their size checked.
        """
        for number in np.flatnonzero(np.diff(np.searchsorted(positions, self._bounds))).tolist():
            shard = self.shards[number]
            if isinstance(shard, Shard) and not (shard.is_mapped and shard.has_its_size):
                self.locate(self._bounds[number])

    def positions(self, split: str) -> Array:
        """Return the positions of a split's graphs.

        `split` is a key of `splits`, or ALL. It may also be MAIN, where train, valid and test are stored as one split.
        """
        one_of("split", split, dict.fromkeys([self.default, *self.splits, ALL]))
        if split in self.splits:
            return self.splits[split]
        return np.arange(sum(len(rows) for name, rows in self.splits.items() if split != MAIN or name in STANDARD))

    @property
    def has_opposite_pairs(self) -> bool:
        """Whether graphs 2i and 2i + 1 always have opposite labels, and no split parts them."""
        return self.keeps_neighbours_together and are_opposite(self.target.graph_classes(self.graphs))

    @property
    def keeps_neighbours_together(self) -> bool:
        """Whether graphs 2i and 2i + 1 are always in one split."""
        return all(len(rows) % 2 == 0 and (rows[::2] ^ rows[1::2] == 1).all() for rows in self.splits.values())

    @property
    def edge_labels(self) -> list[str]:
        """The labels that the edges carried in the source.

        No test sees them, so equivalent graphs may differ in them.
        """
        return [item for item in self.left_out if item.startswith("edge")]

    @property
    def splits_digest(self) -> str:
        """A digest of which graph is in which split.

        For someone else's files, the content digest does not cover that.
        """
        return hashlib.sha256(repr([(name, rows.tolist()) for name, rows in self.splits.items()]).encode()).hexdigest()


def are_opposite(labels: Array | None) -> bool:
    """Whether labels 2i and 2i + 1 are always 0 and 1, in some order."""
    return labels is not None and len(labels) % 2 == 0 and bool((np.sort(labels.reshape(-1, 2)) == [0, 1]).all())
