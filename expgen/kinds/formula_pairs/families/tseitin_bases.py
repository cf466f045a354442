"""Base graphs for Tseitin formulas: connected, of degree 2 to 4, with a chosen treewidth."""

import threading
from functools import lru_cache
from itertools import combinations

from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.kinds.sizes import Sizes
from expgen.randomness import Stream
from expgen.wl.refinement import class_hashes

Neighbours = list[set[int]]

_MAX_DEGREE = 4
_DRAWS_PER_BLOCK = 100
_DRY_BLOCKS = 15


def formula_size(neighbours: Neighbours) -> int:
    """Two literals per edge, and 2**(d - 1) clauses per vertex of degree d."""
    return sum(len(around) + (1 << len(around) - 1) for around in neighbours)


def complete_graph(size: int) -> Neighbours:
    return [set(range(size)) - {node} for node in range(size)]


class Catalogue:
    """An ordered list of bases that are pairwise 1-WL-distinct, extended on demand until it runs out."""

    def __init__(self, rng: Stream, treewidth: int, sizes: Sizes) -> None:
        self._rng, self._treewidth, self._sizes = rng, treewidth, sizes
        self._bases: list[Graph] = []
        self._seen: set[int] = set()
        self._dry_blocks = 0
        self._lock = threading.Lock()  # the threads of one worker share a catalogue

    def reaching(self, index: int) -> list[Graph]:
        """The list, long enough to hold `index` unless it has run out."""
        with self._lock:
            while len(self._bases) <= index and self._dry_blocks < _DRY_BLOCKS:
                drawn = (base_of_treewidth(self._rng, self._treewidth, self._sizes) for _ in range(_DRAWS_PER_BLOCK))
                bases = [base for base in drawn if base]
                self._dry_blocks += 1
                for base, key in zip(bases, class_hashes(GraphSet.of(bases)).tolist(), strict=True):
                    if key not in self._seen:
                        self._seen.add(key)
                        self._bases.append(base)
                        self._dry_blocks = 0
            return self._bases


@lru_cache(maxsize=8)
def catalogue(seed: int, split: str, treewidth: int, sizes: Sizes) -> Catalogue:
    return Catalogue(Stream.at(seed, split, "bases"), treewidth, sizes)


def base_of_treewidth(rng: Stream, treewidth: int, sizes: Sizes) -> Graph | None:
    """Grow from a complete graph, which stays a minor and so bounds the treewidth from below."""
    neighbours = complete_graph(treewidth + 1)
    target = max(rng.between(*sizes), rng.between(*sizes))  # larger sizes hold more bases
    for _ in range(target):
        if formula_size(neighbours) >= target:
            break
        grown = [set(around) for around in neighbours]
        rng.pick((_subdivide, _add_edge, _add_edge, _split_vertex, _add_ear))(rng, grown)
        if formula_size(grown) <= sizes.most and (grown == neighbours or _eliminates(grown, treewidth)):
            neighbours = grown
    if not sizes.least <= formula_size(neighbours) <= sizes.most:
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
    if len(ends := _with_room(rng, neighbours)) == 2:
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
