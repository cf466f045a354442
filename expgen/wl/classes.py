"""Dividing many graphs into the classes that a test cannot tell apart."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache, partial

import numpy as np

from expgen.arrays import Array, hashed
from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet, components
from expgen.wl.checker import level_above_one
from expgen.wl.refinement import class_hashes, class_keys
from expgen.wl.registry import level_test

Groups = list[list[int]]
"""Positions of graphs that nothing has told apart so far. Lone graphs are left out."""


def grouped(positions: Iterable[int], keys: Iterable[Hashable]) -> Groups:
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for position, key in zip(positions, keys, strict=True):
        groups[key].append(position)
    return [group for group in groups.values() if len(group) > 1]


def split_by_marking(graphs: GraphSet, groups: Groups) -> Groups:
    """1-WL with one node marked: a graph is known by the multiset of classes of its n marked copies."""
    return _split(graphs, groups, _marked_hash, _marked_equivalent)


def split_at_level(graphs: GraphSet, groups: Groups, level: int) -> Groups:
    """For groups that are 1-WL-equivalent."""
    return _split(graphs, groups, partial(_level_hash, level), lambda g, h: level_above_one(g, h, level) is None)


def _split(
    graphs: GraphSet,
    groups: Groups,
    hashing: Callable[[Graph], Hashable],
    same: Callable[[Graph, Graph], bool],
) -> Groups:
    """Hashes sort a large group cheaply. Whatever they leave together is then compared properly."""
    result: Groups = []
    for group in groups:
        for bucket in grouped(group, (hashing(graphs[i]) for i in group)) if len(group) > 2 else [group]:
            classes: Groups = []
            for position in bucket:
                home = next((c for c in classes if same(graphs[c[0]], graphs[position])), None)
                if home is None:
                    classes.append([position])
                else:
                    home.append(position)
            result += [members for members in classes if len(members) > 1]
    return result


def _level_hash(level: int, graph: Graph) -> Hashable:
    return tuple(sorted(level_test(level).class_hash(part) for part in components(graph)))


def _marked_copies(graphs: Sequence[Graph]) -> GraphSet:
    size = graphs[0].num_nodes
    colour_values = hashed(np.array([graph.colours for graph in graphs])).view(np.int64)
    copies = GraphSet.of(graphs).take(np.repeat(np.arange(len(graphs)), size))
    marked: Array = (colour_values[:, None, :] + np.eye(size, dtype=np.int64)).ravel()
    return GraphSet(copies.num_nodes, copies.num_edges, copies.edges, marked)


def _marked_hash(graph: Graph) -> Hashable:
    return int(marked_node_hashes(graph).sum())


@lru_cache(maxsize=8192)  # an audit of a node task asks twice
def marked_node_hashes(graph: Graph) -> Array:
    """For each node, the hash of the graph's 1-WL class when that node is marked."""
    return class_hashes(_marked_copies([graph]))


def _marked_equivalent(one: Graph, other: Graph) -> bool:
    keys = np.sort(class_keys(_marked_copies([one, other])).reshape(2, -1))
    return np.array_equal(keys[0], keys[1])
