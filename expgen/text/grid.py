"""The cells of a table of results, before it has a format."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple


class Grid(NamedTuple):
    caption: str
    header: list[str]
    groups: list[list[list[str]]]  # of rows
    notes: Sequence[str] = ()
    names: int = 1  # the first so many columns hold names, and the rest numbers
    best: frozenset[tuple[int, int]] = frozenset()  # the row and the column of each best score

    @property
    def rows(self) -> list[list[str]]:
        return [row for group in self.groups for row in group]

    def with_best(self, rivals: Iterable[int], is_error: Mapping[int, bool]) -> "Grid":
        """Mark the best of these rows in each column of `is_error`. Scores that are printed alike are equally good."""
        rows = self.rows
        rivals = list(rivals)
        best = set(self.best)
        for column, lower_is_better in is_error.items():
            scores = {row: _leading_number(rows[row][column]) for row in rivals}
            numbers = [score for score in scores.values() if score is not None]
            if numbers:
                winning = min(numbers) if lower_is_better else max(numbers)
                best |= {(row, column) for row, score in scores.items() if score == winning}
        return self._replace(best=frozenset(best))


def _leading_number(cell: str) -> float | None:
    found = re.match(r"\d[\d,]*(\.\d+)?", cell)
    return float(found[0].replace(",", "")) if found else None
