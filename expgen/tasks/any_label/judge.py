"""Deciding whether two 1-WL-equivalent graphs are a pair of the task."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from expgen.graphs.graph import Graph, neighbours_from_edges, unchecked_graph
from expgen.graphs.graphset import GraphSet
from expgen.graphs.planarity import is_connected
from expgen.tasks.any_label.moves import Edge, Twins
from expgen.tasks.labels.certificate import unmatched
from expgen.tasks.labels.function import Label
from expgen.tasks.labels.values import Labels
from expgen.wl.base import WLTest
from expgen.wl.invariant import Invariant


class Pair(NamedTuple):
    twins: Twins
    labels: tuple[Labels, Labels]
    colours: Sequence[int] = ()  # of the nodes, if the graphs are the author's own

    def graphs(self) -> list[Graph]:
        return [graph_of(self.twins, edges, self.colours) for edges in (self.twins.one, self.twins.other)]


def graph_of(twins: Twins, edges: Iterable[Edge], colours: Sequence[int] = ()) -> Graph:
    return unchecked_graph(np.array(sorted(edges)).reshape(-1, 2), np.array(colours or [0] * twins.nodes))


@dataclass(frozen=True)
class Judge:
    label: Label
    test: WLTest
    invariant: Invariant | None
    needs_connected: bool
    seen: set[Hashable] = field(default_factory=set, compare=False)  # the first two values that the label gave

    def pair_of(self, twins: Twins, before: Pair | None = None, colours: Sequence[int] = ()) -> Pair | None:
        """Return the pair with its labels, if it is wanted. `before` may spare a call of the label."""
        if twins.one == twins.other or not self.fits(twins.nodes, twins.one) or not self.fits(twins.nodes, twins.other):
            return None
        known = dict(zip(before.twins[1:], before.labels, strict=True)) if before else {}
        one, other = (known[edges] if edges in known else self.labels(twins, edges, colours) for edges in twins[1:])
        if one is None or other is None:
            return None
        pair = Pair(twins, (one, other), colours)
        cells = twins.cell_numbers()
        if not differ(items(one, cells, twins.one), items(other, cells, twins.other)):
            return None
        return pair if self._is_equivalent(pair) else None

    def fits(self, nodes: int, edges: frozenset[Edge]) -> bool:
        """Whether a graph may be in a pair. 1-WL identifies every tree, so the label never has to take one."""
        if not self.needs_connected:
            return True
        return len(edges) >= nodes and is_connected(neighbours_from_edges(nodes, edges))

    def labels(self, twins: Twins, edges: frozenset[Edge], colours: Sequence[int] = ()) -> Labels | None:
        if any(colours):
            labels = self.label.of(graph_of(twins, edges, colours))
        else:
            labels = self.label.of_edges(twins.nodes, sorted(edges))
        if labels and len(self.seen) < 2:
            self.seen.update(labels.values())
        return labels

    @property
    def constancy(self) -> str:
        """A sentence that says so if the label has had only one value, and otherwise nothing."""
        if len(self.seen) != 1:
            return ""
        return f"{self.label.name} was constant: it gave {next(iter(self.seen))!r} on all the graphs that were tried. "

    def _is_equivalent(self, pair: Pair) -> bool:
        """Run any test beyond 1-WL. A hash collision is possible here, and the certificate rules it out later."""
        if self.test.level == 1 and not self.invariant:
            return True
        one, other = pair.graphs()
        if self.test.level != 1 and self.test.separating_round(one, other, confirm=False) is not None:
            return False
        if self.test.level != 1 and self.label.per != "graph":
            ours, theirs = (self.test.node_hashes(graph).tolist() for graph in (one, other))
            if not differ(items(pair.labels[0], ours, pair.twins.one), items(pair.labels[1], theirs, pair.twins.other)):
                return False
        return not (self.invariant and self.invariant.fault(one, other))

    def graph_set(self, pairs: Sequence[Pair]) -> GraphSet:
        graphs = GraphSet.of([graph for pair in pairs for graph in pair.graphs()])
        return self.label.attached(graphs, [labels for pair in pairs for labels in pair.labels])

    @property
    def tests(self) -> str:
        name = "1-WL" if self.test.level == 1 else self.test.name
        return f"{name} together with {self.invariant.name}" if self.invariant else name


Items = list[tuple[Hashable, Hashable]]


def items(labels: Labels, colours: Sequence[int], edges: frozenset[Edge]) -> Items:
    """Return the colour and the label of the graph, or of each of its nodes or links."""
    return [((*sorted(map(colours.__getitem__, owner)), owner in edges), label) for owner, label in labels.items()]


def differ(ours: Items, theirs: Items) -> bool:
    return ours != theirs and bool(unmatched(ours, theirs)[0])
