"""Finding pairs among given graphs, by sorting the graphs into their classes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from expgen.graphs.graph import Graph, relabelled
from expgen.graphs.graphset import GraphSet
from expgen.tasks.any_label.judge import Judge, Pair, items
from expgen.tasks.any_label.moves import Twins
from expgen.wl import refinement


def shared_classes(graphs: GraphSet, judge: Judge) -> list[list[int]]:
    """Return the rows of each 1-WL class that has two or more graphs which may be in a pair."""
    keys = refinement.class_keys(graphs).tolist()
    allowed = graphs.component_counts() == 1 if judge.needs_connected else np.ones(len(graphs), bool)
    classes = defaultdict(list)
    for row in np.flatnonzero(allowed).tolist():
        classes[keys[row]].append(row)
    return [rows for rows in classes.values() if len(rows) > 1]


def pairs_within(members: GraphSet, judge: Judge) -> Iterator[Pair]:
    """Yield a pair from each class of the judge's test that has any. The graphs are 1-WL-equivalent."""
    graphs = _aligned(members)
    classes = defaultdict(list)
    for graph in graphs:
        classes[0 if judge.test.level == 1 else judge.test.class_hash(graph)].append(graph)
    for alike in classes.values():
        pair = _first_pair(alike, judge) if len(alike) > 1 else None
        if pair:
            yield pair


def _aligned(members: GraphSet) -> list[Graph]:
    """Renumber the nodes, so that each node has the same 1-WL colour in all the graphs."""
    hashes = refinement.node_hashes(members).reshape(len(members), -1)
    new_names = np.argsort(np.argsort(hashes, axis=1, kind="stable"), axis=1)
    return [relabelled(graph, names) for graph, names in zip(members, new_names, strict=True)]


def _first_pair(graphs: Sequence[Graph], judge: Judge) -> Pair | None:
    first = Twins.of_graph(graphs[0])
    colours = tuple(graphs[0].colours.tolist())
    by_cells = judge.test.level == 1 or judge.label.per == "graph"
    labelled, seen = [], set()
    for graph in graphs:
        edges = frozenset(map(tuple, graph.edges.tolist()))
        labels = judge.labels(first, edges, colours)
        if labels is None:
            continue
        node_colours = first.cell_numbers() if by_cells else judge.test.node_hashes(graph).tolist()
        tally = frozenset(Counter(items(labels, node_colours, edges)).items())
        # Of the graphs with one tally of labels, one will do, unless an invariant can separate them.
        if judge.invariant or tally not in seen:
            labelled.append((edges, labels))
        seen.add(tally)

    for (one, our_labels), (other, their_labels) in combinations(labelled, 2) if len(seen) > 1 else ():
        twins = Twins(first.cells, one, other)
        if pair := judge.pair_of(twins, Pair(twins, (our_labels, their_labels)), colours):
            return pair
    return None
