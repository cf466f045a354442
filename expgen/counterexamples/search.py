"""Searching pools of graphs for pairs that some tests find equivalent, and that a further test may separate."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import isomorphic
from expgen.support.arrays import Array
from expgen.tasks.known_graphs.pools import Pool
from expgen.text.terminal import Progress
from expgen.wl import equivalent
from expgen.wl.base import WLTest
from expgen.wl.class_search import ClassSearch
from expgen.wl.invariant import Invariant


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
            search = ClassSearch(partial(self.progress, f"graphs of {nodes} nodes"))
            classes = search.classes(self.equivalent_under, graphs)
            found = [pair for rows in classes for pair in self._matched(search, graphs, rows)]
            self.undecided[nodes] += search.undecided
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

    def _matched(self, search: ClassSearch, graphs: GraphSet, rows: Array) -> Iterator[tuple[int, int]]:
        keys = np.arange(len(rows)) if self.separated_by is None else search.keys(self.separated_by, graphs.take(rows))
        waiting: dict[int, list[int]] = defaultdict(list)  # by class under that test. One class waits at a time
        for row, key in zip(rows.tolist(), keys.tolist(), strict=True):
            if rivals := next((own for other, own in waiting.items() if other != key and own), None):
                yield rivals.pop(0), row
            else:
                waiting[key].append(row)
