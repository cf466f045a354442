"""Steering the number of nodes in triangles, by edge switches that keep every degree."""

import math
from collections.abc import Sequence

import numpy as np

from expgen.engine.search import Notes, Selector
from expgen.graphs.graph import Graph, neighbour_lists
from expgen.graphs.graphset import GraphSet
from expgen.store.reader import Store
from expgen.support.randomness import Stream
from expgen.tasks.mechanism.verifier import Faults

_SWITCHES_PER_NODE = 10
_RATE_TOLERANCE = 0.01


def positive_target(rng: Stream, nodes: int, rate: float) -> int:
    """Draw a number of positive nodes with the mean rate * nodes, which varies as if triangles fell independently."""
    mean = rate * nodes
    spread = math.sqrt(3 * mean * (1 - rate))
    bell = 2 * (rng.random() + rng.random() + rng.random() - 1.5)  # variance 1, with no help from libm
    reach = min(mean, nodes - mean)
    target = mean + max(-reach, min(reach, spread * bell))
    if target < 3:  # no graph has just one or two positive nodes
        return 3 if 3 * rng.random() < target else 0
    return math.floor(target + rng.random())


def steered(rng: Stream, graph: Graph, target: int) -> Graph:
    """Switch edges until `target` nodes lie in triangles, or until a fixed number of attempts is used up."""
    neighbours = neighbour_lists(graph)

    def in_triangle(node: int) -> bool:
        around = set(neighbours[node])
        return not all(around.isdisjoint(neighbours[other]) for other in neighbours[node])

    def switch(a: int, b: int, c: int, d: int) -> None:
        """Replace the edges a-b and c-d by a-c and b-d."""
        for node, old, new in ((a, b, c), (b, a, d), (c, d, a), (d, c, b)):
            neighbours[node][neighbours[node].index(old)] = new

    positive = [in_triangle(node) for node in range(graph.num_nodes)]
    count = sum(positive)
    for _ in range(_SWITCHES_PER_NODE * graph.num_nodes):
        if count == target:
            break
        node = rng.below(graph.num_nodes)
        if count < target:  # join two neighbours of the node
            a = rng.pick(neighbours[node])
            c = rng.pick(neighbours[node])
        elif positive[node]:  # cut one of its edges
            a, c = node, rng.below(graph.num_nodes)
        else:
            continue
        b, d = rng.pick(neighbours[a]), rng.pick(neighbours[c])
        if len({a, b, c, d}) < 4 or c in neighbours[a] or d in neighbours[b]:
            continue
        switch(a, b, c, d)
        changes = {other: in_triangle(other) for end in (a, b, c, d) for other in neighbours[end]}
        new_count = count + sum(now - positive[other] for other, now in changes.items())
        if abs(new_count - target) <= abs(count - target):
            count = new_count
            for other, now in changes.items():
                positive[other] = now
        else:
            switch(a, c, b, d)
    return Graph(graph.num_nodes, [(v, w) for v, around in enumerate(neighbours) for w in around if v < w])


class RateSelector(Selector):
    """Holds the share of positive nodes at a rate, in each of the splits that take the kept graphs in turn."""

    def __init__(self, rate: float, nodes: int, splits: int) -> None:
        self._rate = rate
        self._nodes = nodes
        self._kept = 0
        self._positives = [0] * splits

    def choose(self, notes: Notes, rows: Sequence[int]) -> int | str:
        earlier, turn = divmod(self._kept, len(self._positives))
        total = (earlier + 1) * self._nodes
        # Every prefix stays within the tolerance, or as near as whole triangles allow, and the cap makes the share
        # converge while the count still varies from graph to graph.
        allowed = max(1.5, min(0.9 * _RATE_TOLERANCE * total, 6 + 4 * math.sqrt(self._rate * self._nodes)))
        if abs(self._positives[turn] + int(notes["positives"][rows[0]]) - self._rate * total) > allowed:
            return "off the positive rate"
        return rows[0]

    def keep(self, notes: Notes, row: int) -> None:
        self._positives[self._kept % len(self._positives)] += int(notes["positives"][row])
        self._kept += 1


def positives(graphs: GraphSet) -> Notes:
    return {"positives": np.count_nonzero(graphs.node_data["label"].reshape(len(graphs), -1), axis=1)}


def rate_faults(rate: float, store: Store) -> Faults:
    for split in store.manifest["splits"]:
        labels = split["summary"]["labels"]
        nodes = sum(labels.values())
        if abs(labels.get("1", 0) - rate * nodes) > max(1.5, _RATE_TOLERANCE * nodes):
            yield "positive rate", f"{split['name']} is more than a point from {rate}"
