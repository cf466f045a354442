"""Colour refinement (level 1) in NumPy rounds over many graphs at once.

Rounds use hashed colours. A hash can only merge colours, so a difference is always real; agreement
is then confirmed exactly, by checking that the final colouring is stable.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, islice

import numpy as np

from expgen.graphs.graph import Graph, adjacency_lists, degrees
from expgen.graphs.graphset import GraphSet
from expgen.support.arrays import (
    Array,
    dense_ids,
    first_of_runs,
    hash_classes,
    hashed,
    offsets,
    owners,
    ranges,
    representatives,
    scramble,
    segment_sums,
)
from expgen.wl.base import WLTest
from expgen.wl.steps import Steps

# A path needs a round per two nodes, so above this size the compiled O(m log n) method takes plain graphs over.
LARGE = 2000

_OWN_FACTOR = np.uint64(0x2545F4914F6CDD1D)  # keeps a node's own colour from counting as one more neighbour
_OWNER_BITS = 12
_BLOCK_NODES = 8192


@dataclass(frozen=True)
class ColourRefinement(WLTest):
    incoming_only: bool = False  # whether a node sees only the arcs that point to it

    @property
    def level(self) -> int | None:
        return None if self.incoming_only else 1

    def separating_round(self, one: Graph, other: Graph, confirm: bool = True) -> int | None:
        return separating_round(one, other, self.incoming_only)

    def node_hashes(self, graph: Graph) -> Array:
        return node_hashes(GraphSet.of([graph]), self.incoming_only)

    def bytes_needed(self, num_nodes: int) -> int:
        return 400 * num_nodes  # for sparse graphs; it grows with the edges, which are in memory already


COLOUR_REFINEMENT = ColourRefinement("1-wl", "1-WL (colour refinement)", "message passing: GCN, GIN, GAT", ())
INCOMING_REFINEMENT = ColourRefinement(
    "1-wl-in", "1-WL on incoming arcs", "a stock PyG layer, R-GCN without inverses", (), True, refined_by=("1-wl",)
)


def hashed_rounds(graph: Graph, salt: int = 0, incoming_only: bool = False) -> Iterator[Array]:
    """The colours after 0, 1, 2, ... rounds, without end."""
    weights = None
    if graph.arcs is None:
        bounds, neighbours = adjacency_lists(graph)
    else:
        steps = Steps.of(graph, incoming_only)
        bounds, neighbours, weights = steps.bounds(graph.num_nodes), steps.others, steps.weights(salt)
    colours = hashed(graph.colours, salt)
    while True:
        yield colours
        heard = colours.take(neighbours)
        if weights is not None:
            heard *= weights
        colours = scramble(segment_sums(heard, bounds) + colours * _OWN_FACTOR)


def class_hashes(graphs: GraphSet) -> Array:
    """A hash of each graph's 1-WL class, comparable between calls. Unequal hashes prove a difference."""
    return _stable(graphs, 0, False)[0]


def class_keys(graphs: GraphSet, incoming_only: bool = False) -> Array:
    """Return a key for each graph, like `class_hashes`.

    Within this set, keys are equal exactly for equivalent graphs.
    """
    return _confirmed(graphs, incoming_only)[0]


def node_hashes(graphs: GraphSet, incoming_only: bool = False) -> Array:
    """Stable node colours that compare across graphs, and include the graph's class."""
    return _stable(graphs, 0, incoming_only)[1]


def cover_hashes(graphs: GraphSet, incoming_only: bool = False) -> Array:
    """A hash of the set of each graph's stable colours, which a graph shares with all its lifts."""
    colours = np.split(_stable_colours(graphs, 0, incoming_only), graphs.node_bounds[1:-1])
    return np.array([np.unique(own).sum() for own in colours], np.uint64)


def node_colours(graph: Graph, incoming_only: bool = False) -> Array:
    if graph.num_nodes > LARGE and graph.arcs is None:
        from expgen.wl.partition import refine_partition

        return dense_ids(refine_partition(graph)[0])
    return dense_ids(_confirmed(GraphSet.of([graph]), incoming_only)[1])


def separating_round(one: Graph, other: Graph, incoming_only: bool = False) -> int | None:
    """The first round whose colour histograms differ, for graphs of one size."""
    both, size = GraphSet.of([one, other]), one.num_nodes
    if size > LARGE and not both.arcs:
        from expgen.wl.partition import refine_partition

        return refine_partition(both.union(), size)[1]
    keys, _, salt = _confirmed(both, incoming_only)
    if keys[0] == keys[1]:
        return None
    return next(
        number
        for number, colours in enumerate(hashed_rounds(both.union(), salt, incoming_only))
        if not np.array_equal(np.sort(colours[:size]), np.sort(colours[size:]))
    )


def _confirmed(graphs: GraphSet, incoming_only: bool) -> tuple[Array, Array, int]:
    for salt in count():
        keys, colours = _stable(graphs, salt, incoming_only)
        if is_stable(graphs, keys, colours, incoming_only):
            break
    return keys, colours, salt


def _stable(graphs: GraphSet, salt: int, incoming_only: bool) -> tuple[Array, Array]:
    """Each graph's key and each node's colour, taken once that graph has stopped refining."""
    graphs = _with_large_graphs_refined(graphs)
    colours = _stable_colours(graphs, salt, incoming_only)
    keys = segment_sums(colours, graphs.node_bounds)
    colours += np.repeat(hashed(keys), graphs.num_nodes)
    return keys, colours


def _stable_colours(graphs: GraphSet, salt: int, incoming_only: bool) -> Array:
    colours = np.empty(len(graphs.colours), np.uint64)
    start = 0
    while start < len(graphs):
        # Blocks stay in the CPU cache, and a slow graph holds up only its own.
        fitting = int(np.searchsorted(graphs.node_bounds, graphs.node_bounds[start] + _BLOCK_NODES))
        stop = min(max(fitting, start + 1), start + 2**_OWNER_BITS, len(graphs))
        nodes = slice(graphs.node_bounds[start], graphs.node_bounds[stop])
        edges = graphs.edges[graphs.edge_bounds[start] : graphs.edge_bounds[stop]]
        sizes = graphs.num_nodes[start:stop], graphs.num_edges[start:stop]
        block = GraphSet(*sizes, edges, graphs.colours[nodes], arcs=graphs.arcs and graphs.arcs.run(start, stop))
        colours[nodes] = _stable_block(block, salt, incoming_only)
        start = stop
    return colours


def _with_large_graphs_refined(graphs: GraphSet) -> GraphSet:
    large = np.flatnonzero(graphs.num_nodes > LARGE)
    if not len(large) or graphs.arcs:
        return graphs
    from expgen.wl.partition import refine_partition

    colours = graphs.colours.astype(np.int64)
    for index in large.tolist():
        nodes = graphs.nodes_of(index)
        cells = refine_partition(graphs[index])[0]
        colours[nodes] = hashed(colours[nodes]).view(np.int64) + cells
    return replace(graphs, colours=colours)


def _stable_block(graphs: GraphSet, salt: int, incoming_only: bool) -> Array:
    owner_tags = owners(graphs.num_nodes).astype(np.uint64) << np.uint64(64 - _OWNER_BITS)
    result = np.empty(len(owner_tags), np.uint64)
    counts = np.full(len(graphs), -1)
    running = np.ones(len(graphs), bool)
    # Counting colours costs more than a round, so it is done every other round.
    for colours in islice(hashed_rounds(graphs.union(), salt, incoming_only), 2, None, 2):
        tagged = owner_tags | colours >> np.uint64(_OWNER_BITS)
        tagged.sort()
        previous, counts = (
            counts,
            np.diff(np.searchsorted(np.flatnonzero(first_of_runs(tagged)), graphs.node_bounds)),
        )
        finished = running & (counts <= previous)
        if finished.any():
            np.copyto(result, colours, where=np.repeat(finished, graphs.num_nodes))
            running &= ~finished
        if not running.any():
            break
    return result


def is_stable(graphs: GraphSet, keys: Array, colours: Array, incoming_only: bool = False) -> bool:
    """Check, with no hashing, that the colouring is stable and that equal keys mean equal histograms."""
    model_nodes = representatives(colours)
    model_graphs = representatives(keys)
    if not np.array_equal(graphs.colours.take(model_nodes), graphs.colours):
        return False
    # Each node must have the neighbours' colours of its model, and each graph the node colours of its model.
    union = graphs.union()
    if union.arcs is None:
        heard, counts = union.edges << 32, degrees(union)
        for end in (0, 1):
            heard[:, end] |= model_nodes.take(union.edges[:, 1 - end])
    else:
        steps = Steps.of(union, incoming_only)
        messages = hash_classes(hashed(steps.kinds() << 32 | model_nodes.take(steps.others)))[0]
        heard, counts = steps.nodes << 32 | messages, np.diff(steps.bounds(union.num_nodes))
    return _rows_match(heard.ravel(), counts, model_nodes) and _rows_match(
        owners(graphs.num_nodes) << 32 | model_nodes, graphs.num_nodes, model_graphs
    )


def _rows_match(entries: Array, lengths: Array, models: Array) -> bool:
    """Whether each row holds the same multiset as its model row. An entry is row << 32 | value."""
    if not np.array_equal(lengths.take(models), lengths):
        return False
    entries.sort()
    values = entries.astype(np.uint32)
    return np.array_equal(values.take(ranges(offsets(lengths).take(models), lengths)), values)
