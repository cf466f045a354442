"""The values of one attribute over all the nodes, or all the edges, of many graphs, and their numbers as types."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from expgen.graphs.colours import is_whole, without_rounding
from expgen.graphs.foreign import as_array
from expgen.graphs.legend import Types, hashable, in_order
from expgen.support.arrays import Array, hash_classes, hashed, offsets, ranges
from expgen.support.errors import ExpgenError


class Column(NamedTuple):
    palette: list[Any]  # the distinct values. None stands for a missing one
    picks: Array  # which of them each node or edge has

    @classmethod
    def of_values(cls, values: Sequence[Hashable]) -> "Column":
        numbers: dict[Hashable, int] = {}
        picks = [numbers.setdefault(value, len(numbers)) for value in values]
        return cls(list(numbers), np.array(picks, np.int64))

    @classmethod
    def of_rows(cls, rows: Array) -> "Column":
        """Return the rows of a table of numbers as tuples."""
        picks, firsts = _distinct_rows(rows)
        return cls(list(map(tuple, rows[firsts].tolist())), picks)

    @classmethod
    def gathered(cls, name: str, parts: Sequence[Any], counts: Array, as_features: bool, gaps: bool) -> "Column":
        """Join each graph's values, which are None if the graph lacks the attribute.

        With `as_features`, a one-hot row stands for its index. With `gaps`, NaN is a value like any other.
        """
        palette: list[Any] = [None]
        picks, bounds, tolerance = np.zeros(counts.sum(), np.int64), offsets(counts), 0.0
        groups = defaultdict(list)
        for number, (part, count) in enumerate(zip(parts, counts.tolist(), strict=True)):
            if part is not None and count:
                if getattr(part, "ndim", 1) == 0 or len(part) != count:
                    raise ExpgenError(
                        f"{name} of graph {number} does not have {count} rows, one for each of its owners"
                    )
                groups[None if isinstance(part, list | tuple) else (part.shape[1:], part.dtype)].append(number)
        for form, members in groups.items():
            if form is None:
                own = cls.of_values([_plain(value) for number in members for value in parts[number]])
            else:
                table = [as_array(parts[number]) for number in members]
                tolerance = max(tolerance, _tolerance(table[0].dtype))
                own = _of_table(np.concatenate(table), gaps)
            picks[ranges(bounds[members], counts[members])] = own.picks + len(palette)
            palette += own.palette
        values = without_rounding(palette, tolerance)
        return cls(list(map(_row_value, values)) if as_features else values, picks).merged()

    def merged(self) -> "Column":
        """Return the column with each value that occurs listed once."""
        used = np.flatnonzero(np.bincount(self.picks, minlength=len(self.palette)))
        distinct = Column.of_values([self.palette[place] for place in used.tolist()])
        new_places = np.zeros(len(self.palette), np.int64)
        new_places[used] = distinct.picks
        return Column(distinct.palette, new_places[self.picks])

    @classmethod
    def combined(cls, columns: Sequence["Column"]) -> "Column":
        """Return a column of tuples, with an entry from each of several columns."""
        if len(columns) == 1:
            return columns[0]
        rows = cls.of_rows(np.column_stack([column.picks for column in columns]))
        tuples = [tuple(one.palette[pick] for one, pick in zip(columns, row, strict=True)) for row in rows.palette]
        return cls(tuples, rows.picks)

    def as_node_types(self, attributes: tuple[str, ...] = ()) -> tuple[Array, Types]:
        """Number the values in their order. If all are whole numbers, each stands for itself."""
        if all(is_whole(value) and abs(value) < 2**63 for value in self.palette):
            return np.array(list(map(int, self.palette)), np.int64)[self.picks], Types(attributes)
        return self.as_types(attributes)

    def as_types(self, attributes: tuple[str, ...] = (), further: Sequence[Hashable] = ()) -> tuple[Array, Types]:
        """Number the values in their order, together with any `further` values that do not occur."""
        names = in_order([*further, *self.palette])
        numbers = {name: number for number, name in enumerate(names)}
        return np.array([numbers[value] for value in self.palette], np.int64)[self.picks], Types(
            attributes, tuple(names)
        )


def _plain(value: Any) -> Any:
    return value if type(value) in (int, str) else hashable(value)  # which is slow for the commonest values


def _tolerance(dtype: np.dtype[Any]) -> float:
    """Return the rounding error of a 16-bit type, which its values do not show."""
    if dtype.metadata:
        return float(dtype.metadata.get("tolerance", 0))
    return 2**-9 if dtype == np.float16 else 0


def _of_table(table: Array, gaps: bool) -> Column:
    if table.dtype.kind not in "biuf":
        return Column.of_values(list(map(hashable, table)))
    rows = table.reshape(len(table), math.prod(table.shape[1:]))
    column = Column.of_rows(np.where(np.isnan(rows), np.inf, rows) if gaps and rows.dtype.kind == "f" else rows)
    return column._replace(palette=[value for (value,) in column.palette]) if table.ndim == 1 else column


def _distinct_rows(rows: Array) -> tuple[Array, Array]:
    """Return each row's number, and a row of each number. Hashing is ten times as quick as NumPy's `unique`."""
    words = (rows.astype(np.float64) + 0.0).view(np.uint64) if rows.dtype.kind == "f" else rows.astype(np.uint64)
    mixed = words ^ words >> np.uint64(32) if rows.dtype.kind == "f" else words
    picks, firsts = hash_classes(hashed(mixed @ hashed(np.arange(rows.shape[1]))))
    if not np.array_equal(words.take(firsts.take(picks), axis=0), words):
        _, firsts, picks = np.unique(words, axis=0, return_index=True, return_inverse=True)
    return picks.ravel(), firsts


def _row_value(row: Any) -> Any:
    """Turn a row of features into a type. A single column gives its value, and a one-hot row gives its index."""
    if not isinstance(row, tuple):
        return row
    if len(row) == 1:
        return row[0]
    return row.index(1) if row.count(1) == 1 and row.count(0) == len(row) - 1 else row
