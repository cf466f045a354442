"""Random connected base graphs of degree 2 to 4, with a chosen treewidth."""

from collections.abc import Callable, Sequence
from itertools import combinations

from expgen.graphs.graph import Graph
from expgen.support.randomness import Stream
from expgen.tasks.mechanism.sizes import Sizes

Neighbours = list[set[int]]

_MAX_DEGREE = 4

Size = Callable[[Sequence[int]], int]
"""A function from the degrees of a base to the number of nodes in the graphs that are built on that base."""


def complete_graph(size: int) -> Neighbours:
    return [set(range(size)) - {node} for node in range(size)]


def base_of_treewidth(rng: Stream, treewidth: int, sizes: Sizes, size_of: Size) -> Graph | None:
    """Grow a base from a complete graph, which stays a minor and so bounds the treewidth from below."""

    def size(neighbours: Neighbours) -> int:
        return size_of(list(map(len, neighbours)))

    neighbours = complete_graph(treewidth + 1)
    target = max(rng.between(*sizes), rng.between(*sizes))  # larger sizes hold more bases
    for _ in range(target):
        if size(neighbours) >= target:
            break
        grown = [set(around) for around in neighbours]
        rng.pick((_subdivide, _add_edge, _add_edge, _split_vertex, _add_ear))(rng, grown)
        if size(grown) <= sizes.most and (grown == neighbours or _eliminates(grown, treewidth)):
            neighbours = grown
    if not sizes.least <= size(neighbours) <= sizes.most:
        return None
    return Graph(len(neighbours), [(v, w) for v, around in enumerate(neighbours) for w in around if v < w])


def _attach(neighbours: Neighbours, to: list[int]) -> None:
    for node in to:
        neighbours[node].add(len(neighbours))
    neighbours.append(set(to))


def _detach(neighbours: Neighbours, node: int, others: list[int]) -> None:
    for other in others:
        neighbours[node].remove(other)
        neighbours[other].remove(node)


def _with_room(rng: Stream, neighbours: Neighbours) -> list[int]:
    return rng.shuffled(node for node, around in enumerate(neighbours) if len(around) < _MAX_DEGREE)[:2]


def _subdivide(rng: Stream, neighbours: Neighbours) -> None:
    node = rng.below(len(neighbours))
    other = rng.pick(sorted(neighbours[node]))
    _detach(neighbours, node, [other])
    _attach(neighbours, [node, other])


def _add_edge(rng: Stream, neighbours: Neighbours) -> None:
    for one, other in combinations(_with_room(rng, neighbours), 2):
        neighbours[one].add(other)
        neighbours[other].add(one)


def _add_ear(rng: Stream, neighbours: Neighbours) -> None:
    ends = _with_room(rng, neighbours)
    if len(ends) == 2:
        _attach(neighbours, ends)


def _split_vertex(rng: Stream, neighbours: Neighbours) -> None:
    if full := [node for node, around in enumerate(neighbours) if len(around) == _MAX_DEGREE]:
        node = rng.pick(full)
        moved = rng.shuffled(sorted(neighbours[node]))[:2]
        _detach(neighbours, node, moved)
        _attach(neighbours, [node, *moved])


def _eliminates(neighbours: Neighbours, width: int) -> bool:
    """Whether lowest-degree-first elimination stays within the width, which bounds the treewidth from above."""
    remaining = dict(enumerate(neighbours))
    while len(remaining) > width + 1:
        node = min(remaining, key=lambda node: len(remaining[node]))
        around = remaining.pop(node)
        if len(around) > width:
            return False
        for other in around:
            remaining[other] = (remaining[other] | around) - {node, other}
    return True
