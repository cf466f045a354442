"""Graphs from any source, in one shape."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from expgen.arrays import Array
from expgen.graphs.graphset import GraphSet
from expgen.splits import STANDARD, Division
from expgen.target import Target


@dataclass(frozen=True)
class Collection:
    name: str
    format: str
    graphs: GraphSet
    splits: dict[str, Array]  # the positions of each split's graphs
    target: Target
    digest: str | None = None

    @classmethod
    def foreign(cls, name: str, format: str, graphs: GraphSet, splits: dict[str, Array]) -> "Collection":
        """Graphs that declare no target. Their readers put graph labels in `y`, and node labels in `label`."""
        splits = splits or {"all": np.arange(len(graphs))}
        target = Target(node_types=tuple(np.unique(graphs.colours).tolist()))
        for array, per_node, data in (("y", False, graphs.graph_data), ("label", True, graphs.node_data)):
            if array in data:
                classes = max(2, int(data[array].max(initial=0)) + 1)
                target = replace(target, arrays=(array,), per_node=per_node, classes=classes)
        data_set = cls(name, format, graphs, splits, target)
        if not data_set.has_opposite_pairs:
            stratified = target.graph_classes(graphs) is not None
            return replace(data_set, target=replace(target, division=Division(stratified=stratified)))
        # An exported ladder: its splits have one size, and follow each other.
        first, *others = splits.values()
        steps = splits.keys().isdisjoint(STANDARD) and others and all(len(rows) == len(first) for rows in others)
        division = Division(2, period=len(first) if steps else None)
        return replace(data_set, target=replace(target, paired=True, division=division))

    @property
    def has_opposite_pairs(self) -> bool:
        """Whether graphs 2i and 2i + 1 always have opposite labels, and no split parts them."""
        whole = all(len(rows) % 2 == 0 and (rows[::2] ^ rows[1::2] == 1).all() for rows in self.splits.values())
        return whole and are_opposite(self.target.graph_classes(self.graphs))


def are_opposite(labels: Array | None) -> bool:
    """Whether labels 2i and 2i + 1 are always 0 and 1, in some order."""
    return labels is not None and len(labels) % 2 == 0 and bool((np.sort(labels.reshape(-1, 2)) == [0, 1]).all())


@dataclass(frozen=True)
class Chunks:
    """A collection that need not fit in memory. Each chunk numbers its graphs from 0, and may lack some splits."""

    name: str
    format: str
    split_sizes: dict[str, int]
    target: Target
    read: Callable[[], Iterator[Collection]]

    @classmethod
    def of(cls, data: Collection) -> "Chunks":
        sizes = {name: len(rows) for name, rows in data.splits.items()}
        return cls(data.name, data.format, sizes, data.target, lambda: iter([data]))

    def numbered(self) -> Iterator[tuple[int, Collection]]:
        """Each chunk, after the number of its first graph."""
        start = 0
        for chunk in self.read():
            yield start, chunk
            start += len(chunk.graphs)
