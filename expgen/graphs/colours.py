"""Numbering node colours of any type, so that equal colours get equal numbers in every graph."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Sequence
from enum import Enum
from typing import Any

import numpy as np

from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError

# Relative differences up to these count as rounding error.
SINGLE_TOLERANCE, DOUBLE_TOLERANCE = 1e-5, 1e-11

_WIDEST_CHAIN = 100  # in tolerances


def without_rounding(colours: Sequence[Hashable], tolerance: float = 0.0) -> list[Hashable]:
    """Give one value to the numbers, and tuples of numbers, that differ only by rounding error."""
    result = list(colours)
    by_length = defaultdict(list)
    for place, colour in enumerate(colours):
        if all(isinstance(entry, int | float) for entry in _row(colour)):
            by_length[len(_row(colour))].append(place)
    for places in by_length.values():
        rows = np.array([_row(colours[place]) for place in places], np.float64)
        if np.isnan(rows).any():
            raise ExpgenError("the features hold NaN, which cannot serve as a type")
        if (rows != rows.round()).any():
            for place, row in zip(places, _merged(rows, tolerance).tolist(), strict=True):
                result[place] = tuple(row) if isinstance(colours[place], tuple) else row[0]
    return result


def _row(colour: Any) -> tuple[Any, ...]:
    return colour if isinstance(colour, tuple) else (colour,)


def _merged(rows: Array, least_tolerance: float) -> Array:
    """Give one value to rows that differ only by rounding error.

    The rows are divided column by column, at the gaps between sorted values. Rounding to a grid would part some rows
    that differ only by noise.
    """
    groups = np.zeros(len(rows), np.int64)
    sizes = np.abs(np.nan_to_num(rows, posinf=0, neginf=0))
    result = rows.copy()
    for column, size, merged in zip(rows.T, sizes.T, result.T, strict=True):
        with np.errstate(over="ignore", invalid="ignore"):
            single = (column.astype(np.float32) == column).all()  # also after a cast to float64
            tolerance = max(least_tolerance, SINGLE_TOLERANCE if single else DOUBLE_TOLERANCE)
            # A sum that should cancel leaves an error of the size of its terms, which the other values suggest.
            only_noise = size.max() <= tolerance * min(1, sizes.max()) / 10
            slack = np.full(len(rows), 2 * size.max()) if only_noise else tolerance * (size + size.max() / 10)
            if (column == column.round()).all():
                slack[:] = 0
            order = np.lexsort((column, groups))
            apart = (np.diff(groups[order]) > 0) | (np.diff(column[order]) > slack[order][1:])
            groups[order] = np.concatenate([[0], np.cumsum(apart)])
            lowest = order[np.concatenate([[True], apart])]
            if (column - column[lowest][groups] > _WIDEST_CHAIN * slack).any():
                raise ExpgenError("the features lie too close together to tell rounding from difference: round them")
        merged[:] = np.array(list(map(_shortest, column[lowest].tolist(), slack[lowest].tolist())))[groups]
    return result


def _shortest(value: float, slack: float) -> float:
    """Shorten the value to six digits, if the change is within rounding error. So 0.1 + 0.2 becomes 0.3."""
    short = 0.0 if abs(value) <= slack / 2 else float(f"{value:.6g}")
    return short if abs(short - value) <= slack / 2 else value


def colour_numbers(colours: Sequence[Hashable]) -> Array:
    """Number the colours. A whole number stands for itself, and any other colour gets a 62-bit hash of its value.

    Each number follows from the value alone, for when the graphs to compare with are not at hand.
    """

    def text(value: Any) -> str:
        if isinstance(value, tuple):
            return f"({','.join(map(text, value))})"
        if isinstance(value, frozenset):
            return f"{{{','.join(sorted(map(text, value)))}}}"
        if is_whole(value):
            return str(int(value))
        if isinstance(value, str | bytes | Enum | None):
            return repr(value)
        if isinstance(value, float) and value == float(f"{value:.6g}"):
            return repr(value)
        raise ExpgenError(
            f"the colour {value!r:.40} cannot be numbered for one graph alone: use integers, text or numbers of "
            "up to six digits, or give the networkx graphs themselves to expgen.wl"
        )

    def number(value: Any) -> int:
        if is_whole(value) and abs(value) < 2**63:
            return int(value)
        return 2**62 | int.from_bytes(hashlib.sha256(text(value).encode()).digest()[:8], "little") >> 2

    return np.array(list(map(number, colours)), np.int64)


def is_whole(value: Any) -> bool:
    return isinstance(value, int) or (isinstance(value, float) and value.is_integer())
