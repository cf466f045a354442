"""The random moves that keep the partition of two graphs equitable. Released digests depend on every draw here.

No move makes a loop, or two edges with the same source and target.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from expgen.support.randomness import Stream
from expgen.tasks.kinds.any_label.twins import Cell, Edge, Edges, Space, Twins

_FIRST_CELLS = 2, 2, 3, 4, 4, 6, 6, 8
_LARGEST_NEW_CELL = 8
_MOST_NEW_NEIGHBOURS = 4  # that one node gets from one regular set of edges
_SWITCH_TRIES = 12
_ALIKE_SWITCHES = 3

Move = Callable[[Stream, Twins], Twins | None]
"""A move returns None if its random choices do not fit the graphs."""


def _colour(rng: Stream, space: Space) -> int:
    return rng.below(space.node_types)


def _joined(rng: Stream, space: Space, ends: Iterable[tuple[int, int]]) -> list[Edge]:
    """Give a regular set of edges one random type and one random direction."""
    kind, is_reversed = rng.below(space.edge_types), rng.below(2)
    return [space.edge(v, u, kind) if is_reversed else space.edge(u, v, kind) for u, v in ends]


def _regular_between(rng: Stream, space: Space, cell: Cell, other: Cell) -> list[Edge] | None:
    """Draw the fewest edges that meet all nodes of each of two cells equally often."""
    count = math.lcm(len(cell), len(other))
    if min(len(cell), len(other)) > 1 and count > _MOST_NEW_NEIGHBOURS * min(len(cell), len(other)):
        return None
    ours, theirs = rng.shuffled(cell), rng.shuffled(other)
    return _joined(rng, space, [(ours[turn % len(ours)], theirs[turn % len(theirs)]) for turn in range(count)])


def _regular_inside(rng: Stream, space: Space, cell: Cell) -> list[Edge]:
    """Draw a perfect matching of a cell, or a cycle through it. A directed matching has arcs both ways."""
    order = rng.shuffled(cell)
    if len(cell) % 2 == 0 and (len(cell) == 2 or rng.random() < (0.15 if space.directed else 0.6)):
        matching = list(zip(order[::2], order[1::2], strict=True))
        return _joined(rng, space, matching + [(v, u) for u, v in matching] * space.directed)
    return _joined(rng, space, zip(order, [*order[1:], order[0]], strict=True)) if len(cell) > 2 else []


def first_cell(rng: Stream, space: Space, most_nodes: int) -> Twins:
    cell = tuple(range(rng.pick([size for size in _FIRST_CELLS if size <= most_nodes])))
    edges = _regular_inside(rng, space, cell) if rng.below(2) else ()
    return Twins(space, most_nodes=most_nodes).with_cell(cell, _colour(rng, space), edges)


def _cell_of_at_most(rng: Stream, twins: Twins, nodes: int) -> Cell | None:
    cells = [cell for cell in twins.cells if len(cell) <= nodes]
    return rng.pick(cells) if cells else None


def add_cell(rng: Stream, twins: Twins) -> Twins | None:
    """Add a cell that is joined regularly to one, two or three others."""
    partners = rng.shuffled(twins.cells)[: rng.pick((1, 2, 2, 2, 3))]
    first = len(partners[0])
    sizes = [size for size in range(1, _LARGEST_NEW_CELL + 1) if first % size == 0 or size in (2 * first, 3 * first)]
    cell = twins.new_cell(first if rng.below(2) else rng.pick(sizes))
    if len(cell) > twins.room:
        return None
    edges = _regular_inside(rng, twins.space, cell) if rng.random() < 0.3 else []
    for partner in partners:
        joins = _regular_between(rng, twins.space, cell, partner)
        if joins is None:
            return None
        edges += joins
    return twins.with_cell(cell, _colour(rng, twins.space), edges)


def add_hub(rng: Stream, twins: Twins) -> Twins | None:
    """Add one node that is joined to all the nodes of one or two cells."""
    if twins.room < 1:
        return None
    (hub,) = twins.new_cell(1)
    partners = rng.shuffled(twins.cells)[: rng.between(1, 2)]
    edges = [edge for cell in partners for edge in _joined(rng, twins.space, [(node, hub) for node in cell])]
    return twins.with_cell((hub,), _colour(rng, twins.space), edges)


def _with_leaves(rng: Stream, twins: Twins, cell: Cell) -> Twins:
    leaves = twins.new_cell(len(cell))
    return twins.with_cell(leaves, _colour(rng, twins.space), _joined(rng, twins.space, zip(cell, leaves, strict=True)))


def add_leaves(rng: Stream, twins: Twins) -> Twins | None:
    cell = _cell_of_at_most(rng, twins, twins.room)
    return None if cell is None else _with_leaves(rng, twins, cell)


def add_tails(rng: Stream, twins: Twins) -> Twins | None:
    """Hang a path of two nodes on each node of a cell. Some labels outlive only moves that keep a parity."""
    cell = _cell_of_at_most(rng, twins, twins.room // 2)
    if cell is None:
        return None
    twins = _with_leaves(rng, twins, cell)
    return _with_leaves(rng, twins, twins.cells[-1])


def copy_cell(rng: Stream, twins: Twins) -> Twins | None:
    """Give each node of a cell a copy with the same neighbours, which may also be joined to that node."""
    space, cell = twins.space, _cell_of_at_most(rng, twins, twins.room)
    if cell is None:
        return None
    copies = dict(zip(cell, twins.new_cell(len(cell)), strict=True))
    joins = _joined(rng, space, copies.items()) if rng.below(2) else []

    def with_copies(edges: Edges) -> Edges:
        touching = [edge for edge in edges if edge[0] in copies or edge[1] in copies]
        ends = [([u, copies.get(u, u)], [v, copies.get(v, v)], kind) for u, v, kind in touching]
        return edges.union(space.edge(u, v, kind) for sources, targets, kind in ends for u in sources for v in targets)

    copied = twins.with_sides(with_copies(twins.one), with_copies(twins.other))
    return copied.with_cell(tuple(copies.values()), _colour(rng, space), joins)


def _like(twins: Twins, edge: Edge) -> tuple[list[Edge], list[Edge]]:
    """Return each graph's edges of this edge's type between this edge's cells. Those that both have come first."""
    source, target, kind = edge
    sources, targets = (next(cell for cell in twins.cells if node in cell) for node in (source, target))
    possible = {twins.space.edge(u, v, kind) for u in sources for v in targets}
    ours, theirs = possible & twins.one, possible & twins.other
    common = sorted(ours & theirs)
    return common + sorted(ours - theirs), common + sorted(theirs - ours)


def _any_edge(rng: Stream, twins: Twins) -> Edge:
    return rng.pick(sorted(twins.one))


def _with_paths(rng: Stream, twins: Twins, edge: Edge, replaces: bool) -> Twins | None:
    """Put a path through a new node beside every edge that is like this one, or in its place."""
    space, chosen = twins.space, _like(twins, edge)
    if len(chosen[0]) > twins.room:
        return None
    cell = twins.new_cell(len(chosen[0]))
    kind = rng.below(space.edge_types)
    # Under 1-wl-in, the sources may differ in their numbers of these edges, so no new arc may point to them.
    to_source = not replaces and not space.incoming_only and rng.below(2)
    to_target = replaces or rng.below(2)

    def changed(edges: Edges, own: list[Edge]) -> Edges:
        paths = []
        for (source, target, _), middle in zip(own, cell, strict=True):
            paths.append(space.edge(middle, source, kind) if to_source else space.edge(source, middle, kind))
            paths.append(space.edge(middle, target, kind) if to_target else space.edge(target, middle, kind))
        return (edges.difference(own) if replaces else edges).union(paths)

    return twins.with_sides(*map(changed, twins.sides, chosen)).with_cell(cell, _colour(rng, space))


def subdivide(rng: Stream, twins: Twins) -> Twins | None:
    return _with_paths(rng, twins, _any_edge(rng, twins), replaces=True)


def subdivide_twice(rng: Stream, twins: Twins) -> Twins | None:
    once = subdivide(rng, twins)
    if once is None:
        return None
    return _with_paths(rng, once, min(once.one - twins.one), replaces=True)


def add_triangles(rng: Stream, twins: Twins) -> Twins | None:
    return _with_paths(rng, twins, _any_edge(rng, twins), replaces=False)


def _ends(edges: Iterable[Edge]) -> set[tuple[int, int]]:
    return {(source, target) for source, target, _ in edges}


def add_edges(rng: Stream, twins: Twins) -> Twins | None:
    space, cell, other = twins.space, rng.pick(twins.cells), rng.pick(twins.cells)
    edges = _regular_inside(rng, space, cell) if cell == other else _regular_between(rng, space, cell, other)
    if not edges or not _ends(edges).isdisjoint(_ends(twins.one | twins.other)):
        return None
    return twins.with_sides(twins.one.union(edges), twins.other.union(edges))


def remove_edges(rng: Stream, twins: Twins) -> Twins | None:
    ours, theirs = _like(twins, _any_edge(rng, twins))
    if len(ours) == len(twins.one):
        return None
    return twins.with_sides(twins.one.difference(ours), twins.other.difference(theirs))


def _switches(rng: Stream, twins: Twins, present: Edges, taken: Edges) -> Iterator[set[Edge] | None]:
    """Draw *switches*: the edges ab and cd, of one type, become ad and cb. a and c share a cell, and so do b and d.

    A result holds all four edges, or is None for a draw that does not fit.
    """
    space, cell_of, joined = twins.space, twins.cell_numbers(), _ends(taken)
    alike: dict[Edge, list[Edge]] = {}
    shared = {node for cell in twins.cells if len(cell) > 1 for node in cell}
    for source, target, kind in sorted(edge for edge in present if edge[0] in shared and edge[1] in shared):
        alike.setdefault((cell_of[source], cell_of[target], kind), []).append((source, target, kind))
        if not space.directed:
            alike.setdefault((cell_of[target], cell_of[source], kind), []).append((target, source, kind))
    arcs = [(arc, group) for group in alike.values() if len(group) > 1 for arc in group]
    while arcs:
        (a, b, kind), group = rng.pick(arcs)
        c, d, _ = rng.pick(group)
        one, other = space.edge(a, d, kind), space.edge(c, b, kind)
        fits = len({a, b, c, d}) == 4 and one[:2] not in joined and other[:2] not in joined
        yield {space.edge(a, b, kind), space.edge(c, d, kind), one, other} if fits else None


def _new_sources(rng: Stream, twins: Twins, present: Edges, taken: Edges) -> Iterator[set[Edge] | None]:
    """Draw an arc, and the same arc from another node of its source's cell. 1-wl-in does not see that change."""
    cell_of, joined, arcs = twins.cell_numbers(), _ends(taken), sorted(present)
    while arcs:
        source, target, kind = rng.pick(arcs)
        other = rng.pick(twins.cells[cell_of[source]])
        fits = other != target and (other, target) not in joined
        yield {(source, target, kind), (other, target, kind)} if fits else None


def _unseen_changes(rng: Stream, twins: Twins, present: Edges, taken: Edges, tries: int) -> Iterator[set[Edge]]:
    changes = _new_sources if twins.space.incoming_only and rng.below(2) else _switches
    return filter(None, islice(changes(rng, twins, present, taken), tries))


def _unseen_change(rng: Stream, twins: Twins, present: Edges, taken: Edges) -> set[Edge] | None:
    return next(_unseen_changes(rng, twins, present, taken, _SWITCH_TRIES), None)


def switches_of(rng: Stream, twins: Twins, count: int) -> Iterator[Edges]:
    """Yield up to `count` different graphs that are one switch away from `twins.one`.

    Switches between the same cells often give isomorphic graphs, so only a few of each sort are taken.
    """
    cell_of = twins.cell_numbers()
    taken: dict[frozenset[int], set[Edges]] = {}
    for changed in _unseen_changes(rng, twins, twins.one, twins.one, _SWITCH_TRIES + 3 * count):
        alike = taken.setdefault(frozenset(cell_of[node] for edge in changed for node in edge[:2]), set())
        if len(alike) < _ALIKE_SWITCHES and (switched := twins.one ^ changed) not in alike:
            alike.add(switched)
            yield switched
            if sum(map(len, taken.values())) == count:
                return


def switch_in_both(rng: Stream, twins: Twins) -> Twins | None:
    changed = _unseen_change(rng, twins, twins.one & twins.other, twins.one | twins.other)
    return twins.with_sides(twins.one ^ changed, twins.other ^ changed) if changed else None


def switch_in_other(rng: Stream, twins: Twins) -> Twins | None:
    changed = _unseen_change(rng, twins, twins.other, twins.other)
    return twins.with_sides(twins.one, twins.other ^ changed) if changed else None


def switch_in_either(rng: Stream, twins: Twins) -> Twins | None:
    if rng.below(2):
        return switch_in_other(rng, twins)
    changed = _unseen_change(rng, twins, twins.one, twins.one)
    return twins.with_sides(twins.one ^ changed, twins.other) if changed else None


# How often each move is tried at first. Most moves that add nodes treat all the nodes of a cell alike, so they
# also keep a pair equivalent under most of the stronger tests.
GROWING: dict[Move, int] = {
    add_cell: 9,
    subdivide: 2,
    subdivide_twice: 1,
    add_hub: 1,
    add_leaves: 1,
    add_tails: 1,
    copy_cell: 1,
    add_triangles: 1,
}
MIXING: dict[Move, int] = {add_edges: 2, remove_edges: 2, switch_in_both: 2, switch_in_either: 2}
