"""The pairs of nodes that have labels in a link task, for many graphs at once. A link need not be an edge."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from expgen.support.arrays import Array, offsets, owners, ranges


@dataclass(frozen=True, eq=False)
class Links:
    counts: Array  # for each graph
    ends: Array  # rows (low, high) in each graph's own node numbers, in ascending order within a graph
    data: dict[str, Array] = field(default_factory=dict)
    ordered: bool = False  # whether the rows are (source, target) instead, as in directed graphs

    @classmethod
    def joined(cls, parts: Sequence["Links"]) -> "Links":
        return cls(
            np.concatenate([part.counts for part in parts]),
            np.concatenate([part.ends for part in parts]),
            {name: np.concatenate([part.data[name] for part in parts]) for name in parts[0].data},
            parts[0].ordered,
        )

    @cached_property
    def bounds(self) -> Array:
        return offsets(self.counts)

    def take(self, graphs: Array) -> "Links":
        rows = ranges(self.bounds[graphs], self.counts[graphs])
        data = {name: values[rows] for name, values in self.data.items()}
        return Links(self.counts[graphs], self.ends[rows], data, self.ordered)

    def in_union(self, node_bounds: Array) -> Array:
        """Return the ends as numbers among the nodes of all the graphs."""
        return np.asarray(self.ends + node_bounds[owners(self.counts), None])

    def renamed(self, new_names: Array, node_bounds: Array) -> "Links":
        """Rename the nodes of all the graphs, and sort the links again."""
        ends = new_names[self.in_union(node_bounds)]
        ends = ends if self.ordered else np.sort(ends, axis=1)
        order = np.lexsort(ends.T[::-1])
        own = ends[order] - node_bounds[owners(self.counts), None]
        return Links(self.counts, own, {name: values[order] for name, values in self.data.items()}, self.ordered)
