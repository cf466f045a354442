"""Claims that several kinds make."""

from collections.abc import Callable, Sequence

from expgen.engine.search import Notes, Selector
from expgen.sat.formula import Clauses

Solver = Callable[[Clauses], bool | None]


class DistinctForms(Selector):
    """Keeps an item unless one of its graphs has the `forms` note of an earlier one."""

    def __init__(self) -> None:
        self._forms: set[int] = set()

    def choose(self, notes: Notes, rows: Sequence[int]) -> int | str:
        return rows[0] if self._forms.isdisjoint(notes["forms"][rows[0]].tolist()) else "isomorphic repeat"

    def keep(self, notes: Notes, row: int) -> None:
        self._forms.update(notes["forms"][row].tolist())


def opposite_labels_fault(satisfiable: Clauses, unsatisfiable: Clauses, solve: Solver) -> str | None:
    if solve(unsatisfiable):
        return "both satisfiable" if solve(satisfiable) else "in the wrong order"
    return None if solve(satisfiable) else "both unsatisfiable"
