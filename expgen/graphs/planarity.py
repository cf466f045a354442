"""Two ways to establish planarity: checking a given embedding, and searching for one."""

from collections.abc import Iterable, Sequence

import numpy as np

from expgen.graphs.graph import unchecked_graph
from expgen.graphs.isomorphism import canonical_key

Rotation = Sequence[Sequence[int]]
"""For each node, its neighbours in clockwise order."""

# What is left of a padding is one of few graphs, and a canonical form is several times quicker than the test.
_RECURRING_NODES = 12
_MOST_KNOWN = 10_000
_known: dict[bytes, bool] = {}


def is_connected(neighbours: Sequence[Iterable[int]]) -> bool:
    """Return whether the graph is connected. With networkx instead, the default `make-exp` takes a quarter longer."""
    reached, frontier = {0}, [0]
    for node in frontier:
        for other in neighbours[node]:
            if other not in reached:
                reached.add(other)
                frontier.append(other)
    return len(reached) == len(neighbours)


def is_plane_embedding(edges: Sequence[tuple[int, int]], rotation: Rotation) -> bool:
    """Whether the rotation embeds exactly these edges, as one component, in the plane (Euler's formula)."""
    following = {
        (around[place - 1], node): (node, other)
        for node, around in enumerate(rotation)
        for place, other in enumerate(around)
    }
    arcs = {*edges, *((other, one) for one, other in edges)}
    if following.keys() != arcs or sum(map(len, rotation)) != len(arcs) or not is_connected(rotation):
        return False
    faces = 0
    while following:
        faces += 1
        start, arc = following.popitem()
        while arc != start:
            arc = following.pop(arc)
    return len(rotation) - len(arcs) // 2 + faces == 2


def is_planar(edges: Iterable[Sequence[int]]) -> bool:
    """Run networkx's planarity test, after removing the nodes of degree 2 or less, which never affect the answer."""
    neighbours: dict[int, set[int]] = {}
    for one, other in edges:
        neighbours.setdefault(one, set()).add(other)
        neighbours.setdefault(other, set()).add(one)
    pending = list(neighbours)
    for node in pending:
        if node in neighbours and len(neighbours[node]) <= 2:
            around = neighbours.pop(node)
            for other in around:
                neighbours[other] = (neighbours[other] | around) - {node, other}
            pending.extend(around)
    if len(neighbours) < 5:
        return True
    if len(neighbours) > _RECURRING_NODES:
        return _searched_for_embedding(neighbours)
    number = {node: place for place, node in enumerate(neighbours)}
    reduced = sorted((number[u], number[v]) for u in neighbours for v in neighbours[u] if number[u] < number[v])
    key = canonical_key(unchecked_graph(np.array(reduced), np.zeros(len(number))))
    planar = _known.get(key)
    if planar is None:
        if len(_known) >= _MOST_KNOWN:
            _known.clear()
        planar = _known[key] = _searched_for_embedding(neighbours)
    return planar


def _searched_for_embedding(neighbours: dict[int, set[int]]) -> bool:
    import networkx

    return bool(networkx.check_planarity(networkx.Graph(neighbours))[0])
