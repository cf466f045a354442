"""The graphs that a search goes through, from small to large.

small_graphs.npz holds every graph of up to 9 nodes, and the graphs of 10 nodes that share their 1-WL class with
another. tools/small_graphs.py makes that file with nauty.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from expgen.graphs.cfi import cfi_pair
from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import canonical_number
from expgen.graphs.regular import random_regular
from expgen.graphs.strongly_regular import designs_within
from expgen.support.arrays import Array, first_of_each
from expgen.support.randomness import Stream
from expgen.tasks.kinds.graph_pairs.built_in import PAIRS_A_STEP, PLACING_STEPS, built_in_pair
from expgen.tasks.known_graphs.base_graphs import KNOWN_BASES, parsed

LISTS_FILE = Path(__file__).with_name("small_graphs.npz")
ALL_NODES, SHARED_NODES = 9, 10  # the largest graphs in each list

LARGER = "samples of 3-regular and 4-regular graphs, strongly regular graphs, CFI pairs and the pairs that place uses"

_REGULAR_DRAWS, _DESIGN_DRAWS = 100, 8


class Pool(NamedTuple):
    """Graphs of one size, of which no two are isomorphic."""

    graphs: GraphSet
    is_complete: bool  # whether the pools of this size hold every pair that could be a counterexample


def list_name(nodes: int, shared: bool) -> str:
    return f"{'shared' if shared else 'all'}-{nodes}"


def listed_graphs(nodes: int, shared: bool) -> GraphSet:
    """Return every graph with this many nodes, in order of their numbers of edges.

    With `shared`, the result has only the graphs that share their 1-WL class with another graph. A graph is stored as a
    number with a bit for each pair of nodes, and the file holds the gaps between the sorted numbers.
    """
    with np.load(LISTS_FILE) as lists:
        codes = lists[list_name(nodes, shared)].T.copy().view("<u8").ravel().cumsum()
    slots = np.column_stack(np.triu_indices(nodes, 1))
    present: Array = np.unpackbits(codes.astype("<u8").view(np.uint8).reshape(-1, 8), axis=1, bitorder="little")
    present = present[np.argsort(present.sum(1), kind="stable")]
    edges = slots[present.nonzero()[1]]
    sizes = np.full(len(codes), nodes)
    return GraphSet(sizes, present.sum(1, dtype=np.int64), edges, np.zeros(nodes * len(codes), np.int64))


def pools(implies_1_wl: bool, exhaustive: int, min_nodes: int) -> Iterator[Pool]:
    """Yield the pools of graphs in the order in which they are searched.

    If the tests imply 1-WL, then only graphs of one 1-WL class can form a pair. Such graphs have equally many edges, so
    each number of edges gets its own pool.
    """
    for nodes in range(min_nodes, SHARED_NODES + 1):
        if nodes <= exhaustive and not implies_1_wl:
            yield Pool(listed_graphs(nodes, False), True)
        elif implies_1_wl or nodes < SHARED_NODES:
            graphs = listed_graphs(nodes, True)
            for edges in np.unique(graphs.num_edges):
                yield Pool(graphs.take(np.flatnonzero(graphs.num_edges == edges)), implies_1_wl)
    yield from (
        pool for pool in larger_pools() if pool.graphs.num_nodes[0] >= max(min_nodes, SHARED_NODES + implies_1_wl)
    )


@cache
def larger_pools() -> list[Pool]:
    graphs = [graph for base in KNOWN_BASES for graph in cfi_pair(parsed(base))[:2]]
    graphs += [
        graph
        for step in PLACING_STEPS
        for number in range(PAIRS_A_STEP)
        for graph in built_in_pair(step, number).graphs
    ]
    for draw, order in designs_within(16, 36):
        graphs += [draw(Stream.at("pool", order, index), order) for index in range(_DESIGN_DRAWS)]
    for nodes, degree in ((nodes, degree) for nodes in range(10, 17) for degree in (3, 4) if nodes * degree % 2 == 0):
        graphs += [
            random_regular(Stream.at("pool", nodes, degree, index), nodes, degree) for index in range(_REGULAR_DRAWS)
        ]
    return pools_of(graphs, is_complete=False)


def pools_of(graphs: Sequence[Graph], is_complete: bool) -> list[Pool]:
    by_size = defaultdict(list)
    for graph in sorted(graphs, key=lambda graph: (graph.num_nodes, graph.num_edges)):
        by_size[graph.num_nodes].append(graph)
    distinct = [
        np.sort(first_of_each(np.array(list(map(canonical_number, own)), np.uint64))) for own in by_size.values()
    ]
    return [
        Pool(GraphSet.of(own).take(rows), is_complete) for own, rows in zip(by_size.values(), distinct, strict=True)
    ]
