"""Claims that several kinds make."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from expgen.engine.search import Notes, Selector
from expgen.graphs.graph import Graph, neighbour_lists
from expgen.sat.formula import Clauses
from expgen.support.arrays import Array

Solver = Callable[[Clauses], bool | None]


class DistinctForms(Selector):
    """A selector that keeps an item unless the note `forms` shows that one of its graphs repeats an earlier graph."""

    def __init__(self, reason: str = "isomorphic repeat") -> None:
        self._reason = reason
        self._forms: set[int] = set()

    def choose(self, notes: Notes, rows: Sequence[int]) -> int | str:
        return rows[0] if self._forms.isdisjoint(notes["forms"][rows[0]].tolist()) else self._reason

    def keep(self, notes: Notes, row: int) -> None:
        self._forms.update(notes["forms"][row].tolist())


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
