"""Deciding whether two graphs with a common equitable partition are a pair of the task."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from expgen.graphs.graph import Graph, neighbours_from_edges
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import canonical_edges
from expgen.graphs.legend import PLAIN
from expgen.graphs.planarity import is_connected
from expgen.tasks.kinds.any_label.conditions import Condition
from expgen.tasks.kinds.any_label.twins import Edges, Space, Twins
from expgen.tasks.labels.certificate import Items, unmatched
from expgen.tasks.labels.function import Label
from expgen.tasks.labels.values import Labels, differ
from expgen.wl.base import WLTest
from expgen.wl.invariant import Invariant
from expgen.wl.refinement import COLOUR_REFINEMENT, INCOMING_REFINEMENT

_MOST_RECENT = 500


class Pair(NamedTuple):
    twins: Twins
    labels: tuple[Labels, Labels]

    def graphs(self) -> list[Graph]:
        return list(map(self.twins.graph, self.twins.sides))


@dataclass(frozen=True)
class Judge:
    label: Label
    space: Space
    test: WLTest
    invariant: Invariant | None
    conditions: Sequence[Condition]
    needs_connected: bool
    is_grown: bool = False  # such graphs are so symmetric that a third of all moves give a recent graph again
    seen: set[Hashable] = field(default_factory=set, compare=False)  # the first two values that the label gave
    recent: dict[Hashable, Labels | None] = field(default_factory=dict, compare=False)  # by canonical form

    @property
    def base_test(self) -> WLTest:
        """The test under which the partition makes two graphs equivalent."""
        return INCOMING_REFINEMENT if self.space.incoming_only else COLOUR_REFINEMENT

    @cached_property
    def further_tests(self) -> list[WLTest]:
        stronger = [] if self.test in (COLOUR_REFINEMENT, INCOMING_REFINEMENT) else [self.test]
        return [*stronger, *filter(None, [self.invariant])]

    @property
    def takes_any_switch(self) -> bool:
        """Whether a graph and any switch of it are a pair as soon as their two labels differ."""
        return self.label.per == "graph" and not self.further_tests

    @property
    def has_user_code(self) -> bool:
        return (
            self.label.is_users or bool(self.invariant) or any(isinstance(one.record, dict) for one in self.conditions)
        )

    def pair_of(self, twins: Twins, before: Pair | None = None) -> Pair | None:
        """Return the pair with its labels, if it is wanted. `before` may spare a call of the label."""
        pair = self.labelled(twins, before)
        return pair and self.judged(pair)

    def labelled(self, twins: Twins, before: Pair | None = None) -> Pair | None:
        """Return two different graphs with their labels, if both fit."""
        known: dict[Edges, Labels] = {}
        if before and before.twins.nodes == twins.nodes:  # the same edges on more nodes are another graph
            known = dict(zip(before.twins.sides, before.labels, strict=True))
        if twins.one == twins.other or not all(edges in known or self.fits(twins, edges) for edges in twins.sides):
            return None
        one, other = (known[edges] if edges in known else self.labels(twins, edges) for edges in twins.sides)
        return None if one is None or other is None else Pair(twins, (one, other))

    def judged(self, pair: Pair) -> Pair | None:
        """Return a pair of labelled graphs that fit, if their labels differ and no further test separates them."""
        cells = [] if self.label.per == "graph" else pair.twins.cell_numbers()
        return pair if self._differ(pair, cells, cells) and self._is_equivalent(pair) else None

    def fits(self, twins: Twins, edges: Edges) -> bool:
        """Whether a graph may be in a pair. 1-WL identifies every tree, so the label never has to take one."""
        if self.needs_connected:
            if len(edges) < twins.nodes and not self.space.incoming_only:
                return False
            if not is_connected(neighbours_from_edges(twins.nodes, [edge[:2] for edge in edges])):
                return False
        if not self.conditions:
            return True
        graph = twins.graph(edges)
        return all(condition.holds(graph) for condition in self.conditions)

    def labels(self, twins: Twins, edges: Edges) -> Labels | None:
        if self._is_plain and not any(twins.colours):
            ends = [edge[:2] for edge in sorted(edges)]
            labels = (
                self._recent_labels(twins.nodes, ends) if self._remembers else self.label.of_edges(twins.nodes, ends)
            )
        else:
            labels = self.label.of(twins.graph(edges))
        if labels and len(self.seen) < 2:
            self.seen.update(labels.values())
        return labels

    @cached_property
    def _remembers(self) -> bool:
        """A built-in label is too quick for that, and a float could differ slightly on an isomorphic graph."""
        return self.is_grown and self.label.is_users and self.label.per == "graph" and not self.label.target.values

    def _recent_labels(self, nodes: int, ends: list[tuple[int, int]]) -> Labels | None:
        key = nodes, canonical_edges(nodes, ends)
        labels = self.recent.get(key) or self.label.of_edges(nodes, ends)
        if len(self.recent) >= _MOST_RECENT:
            self.recent.clear()
        self.recent[key] = labels
        return labels

    @cached_property
    def _is_plain(self) -> bool:
        return self.label.target.legend == PLAIN

    @property
    def constancy(self) -> str:
        """A sentence that says so if the label has had only one value, and otherwise nothing."""
        if len(self.seen) != 1:
            return ""
        (value,) = self.seen
        shown = value[0] if isinstance(value, tuple) and len(value) == 1 else value
        return f"{self.label.name} was constant: it gave {shown!r} on all the graphs that were tried. "

    def _differ(self, pair: Pair, *colours: Sequence[int]) -> bool:
        min_gap = self.label.target.claims.min_gap
        if self.label.per == "graph":
            return differ(pair.labels[0][()], pair.labels[1][()], min_gap)
        ours, theirs = map(self.items, pair.labels, colours, pair.twins.sides)
        return ours != theirs and bool(unmatched(ours, theirs, min_gap)[0])

    def items(self, labels: Labels, colours: Sequence[int], edges: Edges) -> Items:
        """Return the colour and the label of the graph, or of each of its nodes or links."""
        if self.label.per != "link":
            return [(colours[owner[0]] if owner else 0, label) for owner, label in labels.items()]
        types: dict[tuple[int, ...], tuple[int, ...]] = {}
        for source, target, kind in sorted(edges):
            types[source, target] = (*types.get((source, target), ()), kind)
        if self.space.directed:
            return [
                ((colours[u], colours[v], types.get((u, v)), types.get((v, u))), label)
                for (u, v), label in labels.items()
            ]
        return [((*sorted((colours[u], colours[v])), types.get((u, v))), label) for (u, v), label in labels.items()]

    def _is_equivalent(self, pair: Pair) -> bool:
        """Run any further test. A hash collision is possible here, and the certificate rules it out later."""
        if not self.further_tests:
            return True
        one, other = pair.graphs()
        if self.test in self.further_tests:
            if self.test.separating_round(one, other, confirm=False) is not None:
                return False
            if self.label.per != "graph" and not self._differ(
                pair, *(self.test.node_hashes(graph).tolist() for graph in (one, other))
            ):
                return False
        return not (self.invariant and self.invariant.fault(one, other))

    def graph_set(self, pairs: Sequence[Pair]) -> GraphSet:
        graphs = GraphSet.of([graph for pair in pairs for graph in pair.graphs()])
        return self.label.attached(graphs, [labels for pair in pairs for labels in pair.labels])

    @property
    def tests(self) -> str:
        name = "1-WL" if self.test.level == 1 else self.test.name
        return f"{name} together with {self.invariant.name}" if self.invariant else name

    @property
    def graphs_meant(self) -> str:
        """The graphs that may be in a pair, in words."""
        words = ["connected"] * self.needs_connected + ["directed"] * self.space.directed + ["graphs"]
        classes = " and ".join(condition.name for condition in self.conditions)
        return " ".join(words) + (classes and f" in the class {classes}")

    @property
    def no_pair(self) -> str:
        """Why equivalent graphs gave no pair."""
        alike = "closer in their labels than --min-gap" if self.label.target.claims.min_gap else "alike in their labels"
        return f"{alike}, or separated by {self.tests}" if self.further_tests else alike
