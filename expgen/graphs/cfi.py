"""The graphs of Cai, Fürer and Immerman, in Fürer's form, which has no nodes for the base's edges."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from expgen.graphs.graph import Graph, edge_codes, edges_of_codes, neighbour_lists, unchecked_graph
from expgen.support.arrays import Array


def cfi_size(degrees: Sequence[int]) -> int:
    return sum(1 << max(degree - 1, 0) for degree in degrees)


def cfi_pair(base: Graph) -> tuple[Graph, Graph, Array]:
    """The plain graph, the graph that is twisted on the base's first edge, and each node's base vertex.

    There is a node (x, S) for each base vertex x and even set S of its neighbours. For a base edge xy, the plain
    graph joins (x, S) to (y, R) when y is in S just if x is in R.
    """
    owners: list[int] = []
    holding: dict[tuple[int, int, bool], list[int]] = {}  # the nodes of x whose set holds y, or does not
    for x, around in enumerate(neighbour_lists(base)):
        sets = [members for size in range(0, len(around) + 1, 2) for members in combinations(around, size)]
        for y in around:
            for holds in (False, True):
                holding[x, y, holds] = [
                    node for node, members in enumerate(sets, len(owners)) if (y in members) == holds
                ]
        owners += [x] * len(sets)

    def joining(x: int, y: int, twisted: bool) -> list[tuple[int, int]]:
        return [
            (u, v) for holds in (False, True) for u in holding[x, y, holds] for v in holding[y, x, holds != twisted]
        ]

    first, *rest = base.edges.tolist()
    shared = [edge for x, y in rest for edge in joining(x, y, False)]
    plain, twisted = (
        unchecked_graph(
            edges_of_codes(edge_codes(np.array(shared + joining(first[0], first[1], twist)).reshape(-1, 2))),
            np.zeros(len(owners), np.int64),
        )
        for twist in (False, True)
    )
    return plain, twisted, np.array(owners)
