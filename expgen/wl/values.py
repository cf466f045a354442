"""Comparing the values of a user's invariant, which may be nested, and may carry rounding error."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from decimal import Decimal
from numbers import Complex, Rational, Real
from typing import Any

import numpy as np

from expgen.arrays import Array
from expgen.errors import ExpgenError

_ROUNDING = {False: 1e-12, True: 4e-6}  # relative, in double and in single precision
_CLEAR_GAP = 1e-7  # relative. No smaller difference between two floats is trusted
_MARGIN = 100  # from the largest difference that counts as rounding, to the least that counts as real


@dataclass(frozen=True)
class Value:
    """A value taken apart into its numbers, and all the rest, which is compared exactly."""

    structure: Hashable
    numbers: tuple[Any, ...]  # a whole number or a fraction is exact, and any other is a float
    is_single: bool  # whether any float was in single precision

    @classmethod
    def of(cls, value: Any) -> "Value":
        is_single = any(name in str(getattr(value, "dtype", "")) for name in ("float32", "float16", "complex64"))
        value = value.toarray() if hasattr(value, "toarray") else value
        value = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(value, int | Rational):
            return cls("number", (value,), False)
        if isinstance(value, Real | Decimal):
            if math.isnan(number := float(value)):
                raise ExpgenError("returned NaN")
            return cls(number, (), False) if math.isinf(number) else cls("number", (number,), is_single)
        if isinstance(value, Complex):
            value = value.real, value.imag
        if isinstance(value, str | bytes) or not isinstance(value, Iterable):
            if not isinstance(value, Hashable):
                raise ExpgenError(f"returned a {type(value).__name__}, which is no number, sequence or hashable value")
            return cls(value, (), False)
        if hasattr(value, "edges"):
            raise ExpgenError("returned a graph, and not a value that can be compared")
        entries = list(value.items() if isinstance(value, Mapping) else value)
        is_unordered = isinstance(value, Mapping | Set)
        if not is_unordered and all(
            type(entry) is int or (type(entry) is float and math.isfinite(entry)) for entry in entries
        ):
            return cls(("number",) * len(entries), tuple(entries), is_single)
        parts = list(map(cls.of, entries))
        if is_unordered:
            parts.sort(key=lambda part: (repr(part.structure), [round(number, 6) for number in part.numbers]))
        numbers = tuple(number for part in parts for number in part.numbers)
        return cls(tuple(part.structure for part in parts), numbers, is_single or any(part.is_single for part in parts))

    @property
    def is_exact(self) -> bool:
        return float not in map(type, self.numbers)


def equal(one: Value, other: Value, noise: float) -> bool | None:
    """None if the values are too close to call. `noise` is the absolute error that the function was seen to have."""
    if one.structure != other.structure:
        return False
    verdict: bool | None = True
    for a, b in ((a, b) for a, b in zip(one.numbers, other.numbers, strict=True) if a != b):
        if float not in (type(a), type(b)) or (a % 1 == b % 1 == 0 and abs(a) < 2 ** (24 if one.is_single else 53)):
            return False
        rounding = _ROUNDING[one.is_single] * (size := max(abs(a), abs(b))) + noise
        if abs(a - b) > max(_MARGIN * rounding, _CLEAR_GAP * size):
            return False
        verdict = verdict if abs(a - b) <= rounding else None
    return verdict


def classes_of(values: Sequence[Value], noise: float) -> tuple[Array, int]:
    """Return the first position of each value, and how many comparisons were too close to call."""
    firsts: dict[Any, int] = {}
    if all(value.is_exact for value in values):
        return np.array([firsts.setdefault(value, row) for row, value in enumerate(values)], np.int64), 0
    # Values that may be equal have nearly the same weighted sum, so each meets only its neighbours in that order.
    floats = [np.array([float(min(max(number, -1e150), 1e150)) for number in value.numbers]) for value in values]
    sums = np.array([numbers @ (1.5 + np.sin(np.arange(len(numbers))) / 2) for numbers in floats])
    classes, undecided, near = np.arange(len(values)), 0, list[int]()
    for row in np.argsort(sums, kind="stable").tolist():
        relative = max(_CLEAR_GAP, _MARGIN * _ROUNDING[values[row].is_single])
        window = 4 * (relative * np.abs(floats[row]).sum() + _MARGIN * noise * len(floats[row]))
        near = [first for first in near if sums[row] - sums[first] <= window]
        verdicts = [equal(values[first], values[row], noise) for first in near]
        undecided += verdicts.count(None)
        if True in verdicts:
            classes[row] = near[verdicts.index(True)]
        else:
            near.append(row)
    return classes, undecided
