"""Steering the number of nodes in triangles, by edge switches that keep every degree."""

import math

from expgen.graphs.graph import Graph, neighbour_lists
from expgen.support.randomness import Stream

_SWITCHES_PER_NODE = 10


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
            a, c = rng.pick(neighbours[node]), rng.pick(neighbours[node])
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
