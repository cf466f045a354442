"""Padding: a random, connected, satisfiable formula whose graph is planar by construction.

A plane bipartite graph is kept as a rotation system throughout: each node's neighbours in clockwise order.
"""

import math

from expgen.graphs.planarity import is_connected
from expgen.sat.formula import graph_size, unchecked_formula
from expgen.sat.solver import is_satisfiable
from expgen.support.randomness import Stream
from expgen.tasks.kinds.formula_pairs.families.base import Padding
from expgen.tasks.mechanism.sizes import Sizes

MAX_WIDTH = 5
SMALLEST = 6

_TRIES = 200


def published_padding(rng: Stream, most: int) -> Padding | None:
    """Draw padding as EXP does: from a bipartite graph on 12 nodes five times in six, and otherwise on 15 nodes."""
    base_nodes = 15 if rng.below(6) == 0 else 12
    for _ in range(_TRIES):
        padding = _attempt(rng, base_nodes)
        if padding and graph_size(padding.formula) <= most:
            return padding
    return None


def sized_padding(rng: Stream, sizes: Sizes) -> Padding | None:
    """Padding whose graph has a size in the range, or None if none turns up."""
    if sizes.most < max(sizes.least, SMALLEST):
        return None
    base_nodes = max(4, rng.between(max(sizes.least, SMALLEST), sizes.most) * 3 // 5)
    for _ in range(_TRIES):
        padding = _attempt(rng, base_nodes)
        if padding:
            size = graph_size(padding.formula)
            if sizes.least <= size <= sizes.most:
                return padding
            base_nodes = max(4, base_nodes + (1 if size < sizes.least else -1))
    return None


def _attempt(rng: Stream, base_nodes: int) -> Padding | None:
    rotation, sides = _plane_bipartite(rng, base_nodes)
    if not is_connected(rotation):
        return None
    clause_side = 2 * sum(sides) < len(sides)
    is_clause = [side == clause_side for side in sides]
    _split_wide_clauses(rng, rotation, is_clause)
    padding = _with_signs(rng, rotation, is_clause, base_nodes)
    return padding if is_satisfiable(padding.formula.clauses) else None


def _plane_bipartite(rng: Stream, size: int) -> tuple[list[list[int]], list[bool]]:
    """Grow a quadrangulation by splitting faces, then flip and delete random edges, down to degree 2."""
    rotation = [[1, 3], [2, 0], [3, 1], [0, 2]]
    sides = [False, True, False, True]
    random = rng.random  # int(random() * n) is rng.below(n). The calls would cost more than the work
    for new in range(4, size):
        corner = int(random() * new)
        around = rotation[corner]
        place = int(random() * len(around))
        middle = around[place]
        opposite = rotation[middle][rotation[middle].index(corner) - 1]
        around.insert(place + 1, new)
        rotation[opposite].insert(rotation[opposite].index(middle), new)
        rotation.append([corner, opposite])
        sides.append(sides[middle])
    for _ in range(3 * size):
        node = int(random() * size)
        around = rotation[node]
        other = around[int(random() * len(around))]
        if len(around) > 2 and len(rotation[other]) > 2:
            _flip(rotation, node, other)
    for _ in range(rng.between(size // 2, 3 * size // 2)):
        node = int(random() * size)
        around = rotation[node]
        other = around[int(random() * len(around))]
        if len(around) > 2 and len(rotation[other]) > 2:
            around.remove(other)
            rotation[other].remove(node)
    return rotation, sides


def _flip(rotation: list[list[int]], one: int, other: int) -> None:
    """Turn an edge one step within the hexagon that its two faces form, unless that would break the graph."""
    around_one, around_other = rotation[one], rotation[other]
    start = around_one[around_one.index(other) - 1]
    end = around_other[around_other.index(one) - 1]
    if end not in rotation[start]:
        around_one.remove(other)
        around_other.remove(one)
        rotation[start].insert(rotation[start].index(one), end)
        rotation[end].insert(rotation[end].index(other), start)


def _split_wide_clauses(rng: Stream, rotation: list[list[int]], is_clause: list[bool]) -> None:
    """Cut a wide clause into two arcs of its rotation, joined by a new variable."""
    for node, around in enumerate(rotation):  # also visits the clauses appended below
        if is_clause[node] and len(around) > MAX_WIDTH:
            turn = rng.below(len(around))
            turned = around[turn:] + around[:turn]
            link, rest = len(rotation), len(rotation) + 1
            rotation[node] = [*turned[: MAX_WIDTH - 1], link]
            rotation += [[node, rest], [*turned[MAX_WIDTH - 1 :], link]]
            is_clause += [False, True]
            for variable in turned[MAX_WIDTH - 1 :]:
                rotation[variable][rotation[variable].index(node)] = rest


def _with_signs(rng: Stream, rotation: list[list[int]], is_clause: list[bool], first_link: int) -> Padding:
    """Split each variable into two literals that own an arc each, and drop the clauses that repeat."""
    arcs: list[list[int]] = []
    literal_nodes: dict[tuple[int, int], int] = {}
    for node, around in enumerate(rotation):
        if not is_clause[node]:
            turn = rng.below(len(around))
            turned = around[turn:] + around[:turn]
            # Up to a flip there are C(d, 2) ways to cut d occurrences into two arcs, and one way not to.
            pure = node < first_link and rng.below(1 + math.comb(len(around), 2)) == 0
            positives = 0 if pure else rng.between(1, len(around) - 1)
            for arc in (turned[:positives], turned[positives:]):
                for clause in arc:
                    literal_nodes[clause, node] = len(arcs)
                arcs.append(arc)

    clause_rotations: dict[frozenset[int], list[int]] = {}
    clause_nodes: dict[int, int] = {}
    for node, around in enumerate(rotation):
        if is_clause[node]:
            members = [literal_nodes[node, variable] for variable in around]
            if clause_rotations.setdefault(frozenset(members), members) is members:
                clause_nodes[node] = len(arcs) + len(clause_nodes)
    literal_rotations = [
        [*(clause_nodes[clause] for clause in arc if clause in clause_nodes), node ^ 1] for node, arc in enumerate(arcs)
    ]
    clauses = [[-(n // 2 + 1) if n % 2 else n // 2 + 1 for n in nodes] for nodes in clause_rotations.values()]
    return Padding(unchecked_formula(clauses, len(arcs) // 2), [*literal_rotations, *clause_rotations.values()])
