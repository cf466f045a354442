"""Dividing many graphs into the classes that a test cannot tell apart."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

import numpy as np

from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet, components
from expgen.support.arrays import Array, dense_ids
from expgen.wl.base import WLTest
from expgen.wl.checker import first_round, level_above_one
from expgen.wl.refinement import ColourRefinement, class_keys


def classes_under(test: WLTest, graphs: GraphSet) -> Array:
    """Return a number for each graph. Two numbers are equal exactly if the test cannot tell their graphs apart."""
    if isinstance(test, ColourRefinement):
        return dense_ids(class_keys(graphs, test.incoming_only))
    return refined(graphs, class_keys(graphs), test)


def refined(graphs: GraphSet, classes: Array, test: WLTest) -> Array:
    """Split classes of 1-WL-equivalent graphs further. A class is numbered by the position of its first graph.

    Hashes sort a large class cheaply. Whatever they leave together is then compared properly.
    """

    def hashed(graph: Graph) -> Hashable:
        return tuple(sorted(map(test.class_hash, components(graph)))) if test.by_components else test.class_hash(graph)

    def equivalent(one: Graph, other: Graph) -> bool:
        return (level_above_one(one, other, test.level) if test.level else first_round(test, one, other)) is None

    result = np.arange(len(graphs))
    numbers = dense_ids(classes)
    shared = np.flatnonzero(np.bincount(numbers)[numbers] > 1)
    for group in _groups(shared.tolist(), numbers[shared].tolist()):
        for bucket in _groups(group, (hashed(graphs[row]) for row in group)) if len(group) > 2 else [group]:
            firsts: list[int] = []
            for row in bucket:
                result[row] = next((first for first in firsts if equivalent(graphs[first], graphs[row])), row)
                if result[row] == row:
                    firsts.append(row)
    return result


def _groups(positions: Iterable[int], keys: Iterable[Hashable]) -> list[list[int]]:
    """Return the groups of two or more positions that share a key."""
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for position, key in zip(positions, keys, strict=True):
        groups[key].append(position)
    return [group for group in groups.values() if len(group) > 1]
