"""Searching pools of graphs for pairs that some tests find equivalent, and that a further test may separate."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import isomorphic
from expgen.graphs.statistics import adjacency_stacks
from expgen.support.arrays import Array, hashed
from expgen.tasks.pools import Pool
from expgen.text.terminal import Progress
from expgen.wl import equivalent, refinement, walks
from expgen.wl.base import WLTest
from expgen.wl.classes import classes_under, refined
from expgen.wl.invariant import Invariant
from expgen.wl.node_tests import RWSE
from expgen.wl.registry import refines


@dataclass
class CounterexampleSearch:
    equivalent_under: Sequence[WLTest]
    separated_by: WLTest | None
    connected: bool
    progress: Progress
    searched: Counter[tuple[int, bool]] = field(default_factory=Counter)  # graphs, by their nodes and `is_complete`
    undecided: Counter[int] = field(default_factory=Counter)  # comparisons that were too close to call, by nodes
    nodes: int = 0  # of the graphs that the search has reached

    def pairs(self, pools: Iterable[Pool]) -> Iterator[tuple[Graph, Graph]]:
        """Yield the pairs in order of their numbers of nodes, and then of edges. No graph is in two pairs."""
        for graphs, is_complete in pools:
            nodes = self.nodes = int(graphs.num_nodes[0])
            self.progress(f"graphs of {nodes} nodes", 0, len(graphs))
            graphs = graphs.take(np.flatnonzero(graphs.component_counts() == 1)) if self.connected else graphs
            self.searched[nodes, is_complete] += len(graphs)
            found = [pair for rows in self._classes(graphs) for pair in self._matched(graphs, rows)]
            for one, other in sorted(found, key=lambda pair: (graphs.num_edges[list(pair)].sum(), pair)):
                # Each class was formed around one graph, so its other members are compared once more.
                if self._is_counterexample(graphs[one], graphs[other]):
                    yield graphs[one], graphs[other]
                else:
                    self.undecided[nodes] += 1

    def _is_counterexample(self, one: Graph, other: Graph) -> bool:
        def verdict(test: WLTest) -> bool | None:
            if isinstance(test, Invariant):
                return test.equivalent(one, other)
            return equivalent(one, other, test=test.name)

        is_separated = self.separated_by is None or verdict(self.separated_by) is False
        return is_separated and all(map(verdict, self.equivalent_under)) and not isomorphic(one, other)

    def _classes(self, graphs: GraphSet) -> list[Array]:
        """Return the rows of each class of two or more graphs.

        Each test runs only on graphs that earlier tests left together.
        """
        rows = np.arange(len(graphs))
        keys = np.zeros(len(graphs), np.int64)
        for test in sorted(self.equivalent_under, key=lambda test: isinstance(test, Invariant)):
            if len(rows):
                keys = np.unique([keys, self._keys(test, graphs.take(rows))], axis=1, return_inverse=True)[1].ravel()
                shared = np.bincount(keys)[keys] > 1
                rows, keys = rows[shared], keys[shared]
        order = np.argsort(keys, kind="stable")
        return np.split(rows[order], np.flatnonzero(np.diff(keys[order])) + 1) if len(rows) else []

    def _keys(self, test: WLTest, graphs: GraphSet) -> Array:
        nodes = int(graphs.num_nodes[0])

        def counted() -> Iterator[Graph]:
            for done, graph in enumerate(graphs, 1):
                yield graph
                self.progress(f"graphs of {nodes} nodes", done, len(graphs))

        if isinstance(test, Invariant):
            keys, undecided = test.classes(counted())
            self.undecided[nodes] += undecided
            return keys
        if isinstance(test, refinement.ColourRefinement):
            return classes_under(test, graphs)
        keys = refinement.class_keys(graphs)
        if refines(test, RWSE) and not graphs.arcs:  # which separates nearly all small graphs, and runs on many at once
            keys += _walk_hashes(graphs)
        return refined(graphs, keys, test)

    def _matched(self, graphs: GraphSet, rows: Array) -> Iterator[tuple[int, int]]:
        keys = np.arange(len(rows)) if self.separated_by is None else self._keys(self.separated_by, graphs.take(rows))
        waiting: dict[int, list[int]] = defaultdict(list)  # by class under that test. One class waits at a time
        for row, key in zip(rows.tolist(), keys.tolist(), strict=True):
            if rivals := next((own for other, own in waiting.items() if other != key and own), None):
                yield rivals.pop(0), row
            else:
                waiting[key].append(row)


def _walk_hashes(graphs: GraphSet) -> Array:
    """Hash the return probabilities of graphs of one size. Unequal hashes prove that the probabilities differ."""
    point = walks.fixed_point(int(graphs.num_nodes[0]), 0)
    stacks = adjacency_stacks(graphs)
    return np.concatenate([hashed(walks.fingerprints(stack, point, diagonal=True)).sum(1) for *_, stack in stacks])
