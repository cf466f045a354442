"""Arcs, which are rows (source, target, type).

An undirected edge is two opposite arcs of one type, and a loop is one arc from a node to itself. In their normal form,
a graph's arcs are sorted, and none occurs twice.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from expgen.support.arrays import Array, first_of_runs, offsets, ranges

NO_ARCS = np.zeros((0, 3), np.int64)


def _end_codes(arcs: Array) -> Array:
    return np.asarray(arcs[:, 0].astype(np.int64) << 32 | arcs[:, 1])


def in_normal_order(arcs: Array) -> Array:
    return np.asarray(arcs[np.lexsort((arcs[:, 2], _end_codes(arcs)))])


def opposites(arcs: Array) -> Array:
    return arcs[:, [1, 0, 2]]


def both_ways(edges: Array) -> Array:
    """Return the arcs of undirected edges, which are rows like those of arcs."""
    return np.concatenate([edges, opposites(edges[edges[:, 0] != edges[:, 1]])])


def repeated(arcs: Array) -> Array:
    """Mark each arc that equals the one before it."""
    return np.asarray(~first_of_runs(_end_codes(arcs)) & ~first_of_runs(arcs[:, 2]))


def distinct(arcs: Array) -> Array:
    ordered = in_normal_order(arcs)
    return np.asarray(ordered[~repeated(ordered)])


def is_symmetric(arcs: Array) -> bool:
    return np.array_equal(arcs, in_normal_order(opposites(arcs)))


def has_parallel(arcs: Array) -> bool:
    return not first_of_runs(_end_codes(arcs)).all()


def has_loops(arcs: Array) -> bool:
    return bool((arcs[:, 0] == arcs[:, 1]).any())


def renamed(arcs: Array, new_names: Array) -> Array:
    return in_normal_order(np.column_stack([new_names[arcs[:, :2]], arcs[:, 2]]))


def shifted(arcs: Array, shifts: Array) -> Array:
    """Add a number to both ends of each arc."""
    result = arcs.astype(np.int64)
    result[:, 0] += shifts
    result[:, 1] += shifts
    return result


@dataclass(frozen=True, eq=False)
class Arcs:
    """The arcs of many graphs, end to end, in each graph's own node numbers."""

    counts: Array
    rows: Array

    @classmethod
    def joined(cls, parts: Sequence["Arcs"]) -> "Arcs":
        return cls(np.concatenate([part.counts for part in parts]), np.concatenate([part.rows for part in parts]))

    @classmethod
    def cut(cls, arcs: Array, node_bounds: Array) -> "Arcs":
        """Divide sorted arcs among consecutive runs of nodes."""
        counts = np.diff(np.searchsorted(arcs[:, 0], node_bounds))
        return cls(counts, shifted(arcs, -np.repeat(node_bounds[:-1], counts)))

    @cached_property
    def bounds(self) -> Array:
        return offsets(self.counts)

    def of(self, graph: int) -> Array:
        return self.rows[self.bounds[graph] : self.bounds[graph + 1]]

    def run(self, start: int, stop: int) -> "Arcs":
        return Arcs(self.counts[start:stop], self.rows[self.bounds[start] : self.bounds[stop]])

    def take(self, graphs: Array) -> "Arcs":
        return Arcs(self.counts[graphs], self.rows.take(ranges(self.bounds[graphs], self.counts[graphs]), axis=0))

    def in_union(self, node_bounds: Array) -> Array:
        """Return the arcs with their ends as numbers among the nodes of all the graphs."""
        return shifted(self.rows, np.repeat(node_bounds[:-1], self.counts))
