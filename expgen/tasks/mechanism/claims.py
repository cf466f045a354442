"""Claims that several kinds make."""

from collections.abc import Callable, Iterable

import numpy as np

from expgen.graphs.graph import Graph, neighbour_lists
from expgen.sat.formula import Clauses
from expgen.support.arrays import Array

Solver = Callable[[Clauses], bool | None]


def opposite_labels_fault(satisfiable: Clauses, unsatisfiable: Clauses, solve: Solver) -> str | None:
    if solve(unsatisfiable):
        return "both satisfiable" if solve(satisfiable) else "in the wrong order"
    return None if solve(satisfiable) else "both unsatisfiable"


def colour_edges(graph: Graph, colours: Array) -> set[tuple[int, int]]:
    return {(min(ends), max(ends)) for ends in colours[graph.edges].tolist()}


def choice_clauses(graph: Graph, colours: Array, pattern: Iterable[tuple[int, int]]) -> Clauses:
    """Return clauses that choose a node of each colour, with all the pattern's edges. Variable v + 1 chooses node v."""
    neighbours = neighbour_lists(graph)
    members = {colour: np.flatnonzero(colours == colour).tolist() for colour in np.unique(colours).tolist()}
    clauses = [[node + 1 for node in nodes] for nodes in members.values()]
    for x, y in sorted(pattern):
        clauses += [[-u - 1, -v - 1] for u in members[x] for v in members[y] if v not in neighbours[u]]
    return clauses
