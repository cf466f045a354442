"""Finding pairs among given graphs, by sorting the graphs into their classes."""

from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import combinations

import numpy as np

from expgen.graphs.graph import Graph, relabelled
from expgen.graphs.graphset import GraphSet
from expgen.support.arrays import Array
from expgen.tasks.kinds.any_label.judge import Judge, Pair
from expgen.tasks.kinds.any_label.twins import Edges, Twins
from expgen.tasks.labels.values import Labels
from expgen.wl import refinement
from expgen.wl.class_search import ClassSearch


def base_classes(graphs: GraphSet, judge: Judge) -> list[Array]:
    """Return the rows of each class of the base test that has two or more graphs, connected ones if they must be."""
    allowed = np.flatnonzero(graphs.component_counts() == 1) if judge.needs_connected else np.arange(len(graphs))
    return [allowed[rows] for rows in sorted(ClassSearch().classes([judge.base_test], graphs.take(allowed)), key=min)]


def subclasses(members: GraphSet, judge: Judge) -> Iterator[GraphSet]:
    """Divide a class of the base test by the further tests, whose cost is then spent only on the classes in use."""
    if not judge.further_tests:
        yield members
    else:
        yield from map(members.take, sorted(ClassSearch().classes(judge.further_tests, members), key=min))


def pair_within(members: GraphSet, judge: Judge) -> Pair | None:
    """Return the first pair among graphs that are equivalent under the base test."""
    if judge.label.per == "graph" and not _has_two_labels(members, judge):
        return None  # which is the usual case, and needs no partition
    graphs = _aligned(members, judge)
    first = Twins.of_graph(graphs[0], judge.space)
    by_cells = judge.test not in judge.further_tests or judge.label.per == "graph"
    labelled: dict[Hashable, tuple[Edges, Labels]] = {}  # of the graphs with one tally of labels, one will do
    for graph in graphs:
        edges = judge.space.edges_of(graph)
        labels = judge.labels(first, edges) if judge.fits(first, edges) else None
        if labels is not None:
            colours = first.cell_numbers() if by_cells else judge.test.node_hashes(graph).tolist()
            labelled.setdefault(frozenset(Counter(judge.items(labels, colours, edges)).items()), (edges, labels))

    for (one, ours), (other, theirs) in combinations(labelled.values(), 2):
        if pair := judge.judged(Pair(first.with_sides(one, other), (ours, theirs))):
            return pair
    return None


def _has_two_labels(members: GraphSet, judge: Judge) -> bool:
    found: set[Hashable] = set()
    for graph in members:
        twins, edges = Twins(judge.space, colours=tuple(graph.colours.tolist())), judge.space.edges_of(graph)
        found.update((judge.labels(twins, edges) or {}).values() if judge.fits(twins, edges) else ())
        if len(found) > 1:
            return True
    return False


def _aligned(members: GraphSet, judge: Judge) -> list[Graph]:
    """Renumber the nodes, so that each node has the same colour in all the graphs."""
    hashes = refinement.node_hashes(members, judge.space.incoming_only).reshape(len(members), -1)
    new_names = np.argsort(np.argsort(hashes, axis=1, kind="stable"), axis=1)
    return [relabelled(graph, names) for graph, names in zip(members, new_names, strict=True)]
