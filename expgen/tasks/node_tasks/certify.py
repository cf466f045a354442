"""Certifying and selecting the graphs of a node task."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from expgen.engine.search import Candidates, Notes, Selector
from expgen.graphs.graph import degrees
from expgen.graphs.graphset import GraphSet
from expgen.graphs.regular import random_regular
from expgen.support.randomness import Stream, counter_keys
from expgen.tasks.node_tasks.identity import identity_keys
from expgen.tasks.node_tasks.labels import TASKS
from expgen.tasks.node_tasks.planting import positive_target, steered

RATE_TOLERANCE = 0.01


@dataclass(frozen=True)
class RegularSource:
    seed: int
    nodes: int
    degree: int
    task: str
    positive_rate: float | None

    def describes(self, graphs: GraphSet) -> bool:
        regular = (graphs.num_nodes == self.nodes).all() and (degrees(graphs.union()) == self.degree).all()
        return bool(regular and not graphs.colours.any())

    def __call__(self, start: int, stop: int) -> Candidates:
        drawn, words = [], []
        for index in range(start, stop):
            rng = Stream.at(self.seed, f"nodes-{self.nodes}", index)
            graph = random_regular(rng, self.nodes, self.degree)
            words.append(rng.word())
            if self.positive_rate is not None:
                graph = steered(rng, graph, positive_target(rng, self.nodes, self.positive_rate))
            drawn.append(graph)
        graphs = GraphSet.of(drawn)
        if not self.describes(graphs):
            raise AssertionError("the sampler gave an irregular graph")

        task = TASKS[self.task]
        if task.ranked:
            ranks = [np.argsort(counter_keys(np.uint64(word), np.arange(self.nodes))) for word in words]
            graphs = graphs.with_data(nodes={"rank": np.concatenate(ranks)})
        labels = task.labels(graphs, self.degree)
        positives = np.count_nonzero(labels.reshape(len(graphs), -1), axis=1)
        notes = {"key": identity_keys(graphs, self.degree), "positives": positives}
        return Candidates(graphs.with_data(nodes={"label": labels}), notes, [[row] for row in range(len(graphs))])


class NodeTaskSelector(Selector):
    """A selector that drops isomorphic repeats, and can hold each split's share of positive nodes at a rate."""

    def __init__(self, source: RegularSource, splits: int) -> None:
        self._source = source
        self._keys: set[int] = set()
        self._positives = [0] * splits

    def choose(self, notes: Notes, rows: Sequence[int]) -> int | str:
        (row,) = rows
        if int(notes["key"][row]) in self._keys:
            return "isomorphic repeat"
        rate, nodes = self._source.positive_rate, self._source.nodes
        if rate is not None:
            earlier, turn = divmod(len(self._keys), len(self._positives))
            total = (earlier + 1) * nodes
            # Every prefix stays within the tolerance, or as near as whole triangles allow, and the cap
            # makes the share converge while the count still varies from graph to graph.
            allowed = max(1.5, min(0.9 * RATE_TOLERANCE * total, 6 + 4 * math.sqrt(rate * nodes)))
            if abs(self._positives[turn] + int(notes["positives"][row]) - rate * total) > allowed:
                return "off the positive rate"
        return row

    def keep(self, notes: Notes, row: int) -> None:
        self._positives[len(self._keys) % len(self._positives)] += int(notes["positives"][row])
        self._keys.add(int(notes["key"][row]))
