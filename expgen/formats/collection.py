"""Graphs from any source, in one shape."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from expgen.arrays import Array
from expgen.graphs.graphset import GraphSet

COUNT_PREFIX = "count_"


def stored_counts(graphs: GraphSet) -> tuple[list[str], Array]:
    """The patterns that are counted, if any, and a column for each. The rows are nodes or graphs."""
    columns = {
        name: values for name, values in (graphs.node_data | graphs.graph_data).items() if name.startswith(COUNT_PREFIX)
    }
    return [name.removeprefix(COUNT_PREFIX) for name in columns], np.array(list(columns.values()), np.int64).T


def has_node_labels(graphs: GraphSet) -> bool:
    return any(name == "label" or name.startswith(COUNT_PREFIX) for name in graphs.node_data)


@dataclass(frozen=True)
class Collection:
    """Graph labels are `graphs.graph_data["y"]`, and node labels `graphs.node_data["label"]`, where present."""

    name: str
    format: str
    graphs: GraphSet
    splits: dict[str, Array] = field(default_factory=dict)  # the positions of each split's graphs
    digest: str | None = None
    paired: bool = False  # whether graphs 2i and 2i + 1 are known to be a pair

    def __post_init__(self) -> None:
        if not self.splits:
            self.splits["all"] = np.arange(len(self.graphs))

    @property
    def has_opposite_pairs(self) -> bool:
        """Whether graphs 2i and 2i + 1 always have opposite labels, and no split parts them."""
        whole = all(len(rows) % 2 == 0 and (rows[::2] ^ rows[1::2] == 1).all() for rows in self.splits.values())
        return whole and self.graphs.has_opposite_labels


@dataclass(frozen=True)
class Chunks:
    """A collection that need not fit in memory. Each chunk numbers its graphs from 0, and may lack some splits."""

    name: str
    format: str
    split_sizes: dict[str, int]
    read: Callable[[], Iterator[Collection]]

    @classmethod
    def of(cls, data: Collection) -> "Chunks":
        return cls(
            data.name, data.format, {name: len(rows) for name, rows in data.splits.items()}, lambda: iter([data])
        )

    @property
    def sample(self) -> GraphSet:
        """Some of the graphs, with the arrays that all have."""
        return next(self.read()).graphs

    def numbered(self) -> Iterator[tuple[int, Collection]]:
        """Each chunk, after the number of its first graph."""
        start = 0
        for chunk in self.read():
            yield start, chunk
            start += len(chunk.graphs)
