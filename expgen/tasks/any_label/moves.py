"""Two graphs with a common equitable partition, and the random moves that keep it equitable.

In an *equitable partition*, all nodes of a cell have equally many neighbours in each cell. Two graphs that have the
same cells and the same such numbers are 1-WL-equivalent, node by node. Released digests depend on every draw here.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from expgen.graphs.graph import Graph
from expgen.support.randomness import Stream
from expgen.wl.refinement import node_colours

Edge = tuple[int, int]
Cell = tuple[int, ...]

_LARGEST_NEW_CELL = 8
_MOST_NEW_NEIGHBOURS = 4  # that one node gets from one regular set of edges
_SWITCH_TRIES = 12


class Twins(NamedTuple):
    cells: tuple[Cell, ...]
    one: frozenset[Edge]
    other: frozenset[Edge]

    @classmethod
    def of_graph(cls, graph: Graph) -> "Twins":
        """Return two copies of a graph, with its coarsest equitable partition."""
        cells: dict[int, list[int]] = {}
        for node, colour in enumerate(node_colours(graph).tolist()):
            cells.setdefault(colour, []).append(node)
        edges = frozenset(map(tuple, graph.edges.tolist()))
        return cls(tuple(map(tuple, cells.values())), edges, edges)

    @property
    def nodes(self) -> int:
        return sum(map(len, self.cells))

    def cell_numbers(self) -> list[int]:
        numbers = [0] * self.nodes
        for number, cell in enumerate(self.cells):
            for node in cell:
                numbers[node] = number
        return numbers

    def new_cell(self, size: int) -> Cell:
        return tuple(range(self.nodes, self.nodes + size))

    def with_cell(self, cell: Cell, edges: Iterable[Edge]) -> "Twins":
        added = frozenset(edges)
        return Twins((*self.cells, cell), self.one | added, self.other | added)


Move = Callable[[Stream, Twins], Twins | None]
"""A move returns None if its random choices do not fit the graphs."""


def _edge(one: int, other: int) -> Edge:
    return (one, other) if one < other else (other, one)


def _regular_between(rng: Stream, cell: Cell, other: Cell) -> list[Edge] | None:
    """Draw the fewest edges that meet all nodes of each of two cells equally often."""
    count = math.lcm(len(cell), len(other))
    if min(len(cell), len(other)) > 1 and count > _MOST_NEW_NEIGHBOURS * min(len(cell), len(other)):
        return None
    ours, theirs = rng.shuffled(cell), rng.shuffled(other)
    return [_edge(ours[turn % len(ours)], theirs[turn % len(theirs)]) for turn in range(count)]


def _regular_inside(rng: Stream, cell: Cell) -> list[Edge]:
    """Draw a perfect matching of a cell, or a cycle through it."""
    order = rng.shuffled(cell)
    if len(cell) % 2 == 0 and (len(cell) == 2 or rng.random() < 0.6):
        return list(map(_edge, order[::2], order[1::2]))
    return list(map(_edge, order, [*order[1:], order[0]])) if len(cell) > 2 else []


def first_cell(rng: Stream) -> Twins:
    cell = tuple(range(rng.pick((2, 2, 3, 4, 4, 6, 6, 8))))
    return Twins((), frozenset(), frozenset()).with_cell(cell, _regular_inside(rng, cell) if rng.below(2) else ())


def add_cell(rng: Stream, twins: Twins) -> Twins | None:
    """Add a cell that is joined regularly to one, two or three others."""
    partners = rng.shuffled(twins.cells)[: rng.pick((1, 2, 2, 2, 3))]
    first = len(partners[0])
    sizes = [size for size in range(1, _LARGEST_NEW_CELL + 1) if first % size == 0 or size in (2 * first, 3 * first)]
    cell = twins.new_cell(first if rng.below(2) else rng.pick(sizes))
    edges = _regular_inside(rng, cell) if rng.random() < 0.3 else []
    for partner in partners:
        joins = _regular_between(rng, cell, partner)
        if joins is None:
            return None
        edges += joins
    return twins.with_cell(cell, edges)


def add_hub(rng: Stream, twins: Twins) -> Twins:
    """Add one node that is joined to all the nodes of one or two cells."""
    (hub,) = twins.new_cell(1)
    partners = rng.shuffled(twins.cells)[: rng.between(1, 2)]
    return twins.with_cell((hub,), [(node, hub) for cell in partners for node in cell])


def add_leaves(rng: Stream, twins: Twins) -> Twins:
    cell = rng.pick(twins.cells)
    leaves = twins.new_cell(len(cell))
    return twins.with_cell(leaves, zip(cell, leaves, strict=True))


def copy_cell(rng: Stream, twins: Twins) -> Twins:
    """Give each node of a cell a copy with the same neighbours, which may also be joined to that node."""
    cell = rng.pick(twins.cells)
    copies = dict(zip(cell, twins.new_cell(len(cell)), strict=True))
    joins = set(copies.items()) if rng.below(2) else set()

    def with_copies(edges: frozenset[Edge]) -> frozenset[Edge]:
        ends = [([one, copies.get(one, one)], [other, copies.get(other, other)]) for one, other in edges]
        return frozenset(joins | {_edge(one, other) for ours, theirs in ends for one in ours for other in theirs})

    return Twins((*twins.cells, tuple(copies.values())), with_copies(twins.one), with_copies(twins.other))


def _between_same_cells(rng: Stream, twins: Twins) -> tuple[list[Edge], list[Edge]]:
    """Draw an edge, and return each graph's edges between the same two cells. Those that both have come first."""
    cell_of = twins.cell_numbers()
    drawn = {cell_of[node] for node in rng.pick(sorted(twins.one))}
    ours, theirs = ({e for e in edges if {cell_of[e[0]], cell_of[e[1]]} == drawn} for edges in twins[1:])
    common = sorted(ours & theirs)
    return common + sorted(ours - theirs), common + sorted(theirs - ours)


def _with_paths(edges: Sequence[Edge], middles: Cell) -> set[Edge]:
    return {(end, middle) for edge, middle in zip(edges, middles, strict=True) for end in edge}


def subdivide(rng: Stream, twins: Twins) -> Twins:
    ours, theirs = _between_same_cells(rng, twins)
    cell = twins.new_cell(len(ours))
    one = twins.one.difference(ours) | _with_paths(ours, cell)
    return Twins((*twins.cells, cell), one, twins.other.difference(theirs) | _with_paths(theirs, cell))


def add_triangles(rng: Stream, twins: Twins) -> Twins:
    """Put a triangle on every edge between two cells."""
    ours, theirs = _between_same_cells(rng, twins)
    cell = twins.new_cell(len(ours))
    return Twins((*twins.cells, cell), twins.one | _with_paths(ours, cell), twins.other | _with_paths(theirs, cell))


def add_edges(rng: Stream, twins: Twins) -> Twins | None:
    cell, other = rng.pick(twins.cells), rng.pick(twins.cells)
    edges = _regular_inside(rng, cell) if cell == other else _regular_between(rng, cell, other)
    if not edges or not twins.one.isdisjoint(edges) or not twins.other.isdisjoint(edges):
        return None
    return Twins(twins.cells, twins.one.union(edges), twins.other.union(edges))


def remove_edges(rng: Stream, twins: Twins) -> Twins | None:
    ours, theirs = _between_same_cells(rng, twins)
    if len(ours) == len(twins.one):
        return None
    return Twins(twins.cells, twins.one.difference(ours), twins.other.difference(theirs))


def _switch(rng: Stream, twins: Twins, present: frozenset[Edge], taken: frozenset[Edge]) -> set[Edge] | None:
    """Draw a *switch*: the edges ab and cd become ad and cb, where a and c share a cell, and so do b and d.

    The result holds all four edges.
    """
    cell_of = twins.cell_numbers()
    arcs = [arc for edge in sorted(present) for arc in (edge, edge[::-1])]
    for _ in range(_SWITCH_TRIES if arcs else 0):
        a, b = rng.pick(arcs)
        c, d = rng.pick([(c, d) for c, d in arcs if cell_of[c] == cell_of[a] and cell_of[d] == cell_of[b]])
        if len({a, b, c, d}) == 4 and taken.isdisjoint([_edge(a, d), _edge(c, b)]):
            return {_edge(a, b), _edge(c, d), _edge(a, d), _edge(c, b)}
    return None


def switch_in_both(rng: Stream, twins: Twins) -> Twins | None:
    changed = _switch(rng, twins, twins.one & twins.other, twins.one | twins.other)
    return Twins(twins.cells, twins.one ^ changed, twins.other ^ changed) if changed else None


def switch_in_other(rng: Stream, twins: Twins) -> Twins | None:
    changed = _switch(rng, twins, twins.other, twins.other)
    return twins._replace(other=twins.other ^ changed) if changed else None


def switch_in_either(rng: Stream, twins: Twins) -> Twins | None:
    return switch_in_other(rng, Twins(twins.cells, twins.other, twins.one) if rng.below(2) else twins)


# How often each move is tried at first. The moves of weight 1 that add nodes treat all the nodes of a cell alike, so
# they also keep a pair equivalent under most of the stronger tests.
GROWING: dict[Move, int] = {add_cell: 6, subdivide: 2, add_hub: 1, add_leaves: 1, copy_cell: 1, add_triangles: 1}
MIXING: dict[Move, int] = {add_edges: 2, remove_edges: 2, switch_in_both: 2, switch_in_either: 2}
