"""Keys that are equal for isomorphic regular graphs, on which plain colour refinement sees nothing."""

from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from expgen.graphs.graph import Graph, adjacency_lists, component_roots, unchecked_graph
from expgen.graphs.graphset import GraphSet
from expgen.support.arrays import Array, hashed, segment_sums
from expgen.tasks.mechanism.repeats import ISOMORPHIC, Repeats, canonical_numbers
from expgen.wl.refinement import hashed_rounds

# Up to this size a key is the canonical form. Above it BLISS grows quadratic and an invariant takes over;
# two different graphs then rarely share a key, and that only costs a candidate.
EXACT_NODES = 40

_BLISS_NODES = 2000  # the largest graphs whose canonical forms `verify` computes
_BLOCK_NODES = 8192


def regular_repeats(degree: int) -> Repeats:
    keys = partial(identity_keys, degree=degree)
    return replace(ISOMORPHIC, keys=keys, second_keys=partial(_second_keys, degree))


def _second_keys(degree: int, graphs: GraphSet) -> Array:
    return canonical_numbers(graphs) if graphs.num_nodes[0] <= _BLISS_NODES else identity_keys(graphs, degree)


def identity_keys(graphs: GraphSet, degree: int) -> Array:
    """Return a key for each of some regular graphs of one size. Graphs with different keys are never isomorphic."""
    nodes = int(graphs.num_nodes[0])
    if nodes <= EXACT_NODES:
        return canonical_numbers(graphs)
    if 2 * degree > nodes - 1:
        return np.array([_dense_key(graph, degree) for graph in graphs], np.uint64)
    union = graphs.union()
    if degree == 2:  # a union of cycles is known by their lengths
        roots = component_roots(union)
        return segment_sums(hashed(np.bincount(roots)[roots]), graphs.node_bounds)
    marked = unchecked_graph(union.edges, _short_cycle_marks(union, degree))
    colours = next(islice(hashed_rounds(marked), nodes.bit_length(), None))
    return segment_sums(colours, graphs.node_bounds)


def _dense_key(graph: Graph, degree: int) -> int:
    absent = np.triu(np.ones((graph.num_nodes,) * 2, bool), 1)
    absent[tuple(graph.edges.T)] = False
    complement = GraphSet.of([unchecked_graph(np.argwhere(absent), graph.colours)])
    sparse = graph.num_nodes - 1 - degree
    return int(identity_keys(complement, sparse)[0]) if sparse > 1 else 0


def _short_cycle_marks(graph: Graph, degree: int) -> Array:
    """For each node, how many different nodes its walks of up to 2, and up to 3, steps end at."""
    table = adjacency_lists(graph)[1].astype(np.int32).reshape(-1, degree)
    marks = np.zeros(graph.num_nodes, np.int64)
    step = _BLOCK_NODES
    for start in range(0, graph.num_nodes, step):
        reached = ends = table[start : start + step]
        for _ in range(2):
            ends = table.take(ends, axis=0).reshape(len(ends), -1)
            reached = np.sort(np.concatenate([reached, ends], axis=1))
            marks[start : start + step] *= 1024
            marks[start : start + step] += np.count_nonzero(reached[:, 1:] != reached[:, :-1], axis=1)
    return marks
