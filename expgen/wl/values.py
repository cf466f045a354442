"""Comparing the values of a user's invariant, which may be nested, and may carry rounding error."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np

from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError
from expgen.wl.value_types import Converter

_NUMBERS = (int, bool, Fraction, float, complex)
_ROUNDED = (float, complex)
_A_NUMBER = ...  # stands for each number in a structure. No value can hold it
_MARGIN = 100  # from the largest difference that counts as rounding, to the least that counts as real
_CLEAR_RELATIVE_GAP, _CLEAR_GAP = 1e-7, 1e-12  # no smaller difference between two floats is trusted
_NEGLIGIBLE = 1e-9  # a change that may be rounding error, although the value holds no larger number
_LARGEST_FLOAT = 1e150  # whose square is finite


class _Precision(NamedTuple):
    rounding: float  # the relative error that any float may have
    most_noise: float  # a larger relative change is no rounding error
    tie: float  # floats that are this close may have been sorted either way
    whole_below: int  # every whole number below this limit is a float


_DOUBLE = _Precision(1e-12, 1e-5, 1e-9, 2**53)
_SINGLE = _Precision(4e-6, 4e-4, 1e-5, 2**24)


class _Order(NamedTuple):
    last_column_first: bool  # as NumPy's lexsort has it
    descending: bool


_ASCENDING = _Order(False, False)


class Flat(NamedTuple):
    """A value taken apart into its numbers and all the rest, which is compared exactly."""

    structure: Hashable
    numbers: tuple[Any, ...]


@dataclass(frozen=True)
class Value:
    content: Hashable  # nested tuples and frozensets of numbers and text
    precision: _Precision

    @classmethod
    def of(cls, returned: Any) -> "Value":
        if returned is None:
            raise ExpgenError("returned None: it must return its value, and text such as 'none' where it has none")
        converter = Converter()
        content = converter.plain(returned)
        return cls(content, _SINGLE if converter.met_single_precision else _DOUBLE)

    @cached_property
    def flat(self) -> Flat:
        return _flattened(self.content, self.precision.tie, sorts_again=False)

    @cached_property
    def sorted_again(self) -> Flat:
        """The value with each sorted list sorted again, in a way that rounding error does not affect."""
        return _flattened(self.content, self.precision.tie, sorts_again=True)

    @cached_property
    def largest_float(self) -> float | None:
        return max((abs(number) for number in self.flat.numbers if type(number) in _ROUNDED), default=None)


class Noise(NamedTuple):
    """The rounding error that a function showed when a graph's nodes were renumbered."""

    largest: float = 0.0  # of all changes
    absolute: float = 0.0  # the largest change that the size of its own number does not explain
    reorders: bool = False  # whether the error changed the order of a sorted list

    @classmethod
    def worst(cls, measured: Sequence["Noise"]) -> "Noise":
        return cls(*map(max, zip(cls(), *measured, strict=True)))


def noise_between(value: Value, again: Value) -> Noise | None:
    """Return the rounding error between two values of one graph, or None if they differ by more than that."""
    if value.content == again.content:
        return Noise()
    if noise := _noise(value, value.flat, again.flat):
        return noise
    noise = _noise(value, value.sorted_again, again.sorted_again)
    return noise and noise._replace(reorders=True)


def _noise(value: Value, one: Flat, other: Flat) -> Noise | None:
    if one.structure != other.structure:
        return None
    most = max(value.precision.most_noise * (value.largest_float or 0), _NEGLIGIBLE)
    largest = absolute = 0.0
    for a, b in _differing(one, other):
        if _are_exact(a, b) or abs(a - b) > most:
            return None
        largest = max(largest, abs(a - b))
        if abs(a - b) > _DOUBLE.rounding / 10 * abs(a):
            absolute = max(absolute, abs(a - b))
    return Noise(largest, absolute)


def equal(one: Value, other: Value, noise: Noise) -> bool | None:
    """Return whether two values are equal but for rounding error, or None if they are too close to call."""
    if one.content == other.content:
        return True
    if one.largest_float is None and other.largest_float is None:
        return False
    precision = max(one.precision, other.precision)
    scale = max(one.largest_float or 0, other.largest_float or 0)
    verdict = _verdict(one.flat, other.flat, noise, precision, scale)
    if verdict:
        return True
    sorted_again = _verdict(one.sorted_again, other.sorted_again, noise, precision, scale)
    if sorted_again is False:
        return verdict
    # A list can be in order by chance, so its order is ignored only once rounding was seen to change it.
    return sorted_again if noise.reorders else None


def _verdict(one: Flat, other: Flat, noise: Noise, precision: _Precision, scale: float) -> bool | None:
    if one.structure != other.structure:
        return False
    verdict: bool | None = True
    for a, b in _differing(one, other):
        if _are_exact(a, b):
            return False
        gap, size = abs(a - b), max(abs(a), abs(b))
        if _is_whole(a) and _is_whole(b) and size < precision.whole_below and gap > _MARGIN * noise.largest:
            return False
        allowance = precision.rounding * size + 10 * noise.absolute + 1e-14 * min(1, scale)
        if gap > max(_MARGIN * allowance, _CLEAR_RELATIVE_GAP * size, _CLEAR_GAP):
            return False
        # The noise of a huge number must not make two small numbers equal.
        if gap > min(allowance, precision.most_noise * max(1, size)):
            verdict = None
    return verdict


def _differing(one: Flat, other: Flat) -> list[tuple[Any, Any]]:
    return [(a, b) for a, b in zip(one.numbers, other.numbers, strict=True) if a != b]


def _are_exact(a: Any, b: Any) -> bool:
    return type(a) not in _ROUNDED and type(b) not in _ROUNDED


def _is_whole(number: Any) -> bool:
    return bool(number.imag == 0 and number.real % 1 == 0)


def _flattened(content: Any, tie: float, sorts_again: bool) -> Flat:
    if type(content) in _NUMBERS:
        return Flat(_A_NUMBER, (content,))
    if type(content) not in (tuple, frozenset):
        return Flat(content, ())
    is_set = type(content) is frozenset
    if not is_set and not sorts_again and all(type(entry) in _NUMBERS for entry in content):
        return Flat((tuple, *[_A_NUMBER] * len(content)), content)
    parts = [_flattened(entry, tie, sorts_again) for entry in content]
    order = _ASCENDING if is_set else _order_of(content) if sorts_again else None
    if order:
        parts = _steadily_sorted(parts, order, tie)
    numbers = tuple(number for part in parts for number in part.numbers)
    return Flat((type(content), *(part.structure for part in parts)), numbers)


def _order_of(entries: tuple[Any, ...]) -> _Order | None:
    """Return the way in which a list is sorted, if it is sorted."""
    for last_column_first, descending in product((False, True), repeat=2):
        keys = [_sort_key(entry[::-1] if last_column_first and type(entry) is tuple else entry) for entry in entries]
        with suppress(TypeError):
            if all(b <= a if descending else a <= b for a, b in pairwise(keys)):
                return _Order(last_column_first, descending)
    return None


def _sort_key(entry: Any) -> Any:
    if type(entry) in _NUMBERS:
        return entry.real, entry.imag
    return tuple(map(_sort_key, entry)) if type(entry) is tuple else entry


def _steadily_sorted(parts: list[Flat], order: _Order, tie: float) -> list[Flat]:
    """Sort the parts of a value. Where two parts nearly tie in one number, their further numbers decide."""
    by_structure = defaultdict(list)
    for part in parts:
        by_structure[part.structure].append(part)
    ordered = []
    for structure in sorted(by_structure, key=repr):
        alike = by_structure[structure]
        rows = [part.numbers[::-1] if order.last_column_first else part.numbers for part in alike]
        ranks = _ranks(np.array(list(map(_floats, rows))), tie).tolist()
        keys = list(zip(ranks, map(_sort_key, rows), strict=True))
        ordered += [alike[place] for place in sorted(range(len(alike)), key=keys.__getitem__)]
    return ordered[::-1] if order.descending else ordered


def _ranks(table: Array, tie: float) -> Array:
    """Replace each number by its rank in its column. Numbers that nearly tie get one rank."""
    sizes = np.abs(table).max(axis=0)
    slack = tie * (sizes + 1e-3 * sizes.max(initial=0))  # a column of zeros has the error of the other columns
    order = table.argsort(axis=0)
    steps = np.diff(np.take_along_axis(table, order, axis=0), axis=0, prepend=table.min(axis=0)[None]) > slack
    ranks = np.empty(table.shape, np.int64)
    np.put_along_axis(ranks, order, steps.cumsum(axis=0), axis=0)
    return ranks


def _floats(numbers: Sequence[Any]) -> Array:
    """Return the real part and the imaginary part of each number."""
    try:
        floats = np.array(numbers, np.complex128).view(np.float64)
    except OverflowError:
        return _floats([number if abs(number) < _LARGEST_FLOAT else _LARGEST_FLOAT for number in numbers])
    return floats.clip(-_LARGEST_FLOAT, _LARGEST_FLOAT)


def classes_of(values: Sequence[Value], noise: Noise) -> tuple[Array, int]:
    """Return the position of one value of each value's class, and how many comparisons were too close to call."""
    if all(value.largest_float is None for value in values):
        firsts: dict[Hashable, int] = {}
        return np.array([firsts.setdefault(value.content, row) for row, value in enumerate(values)], np.int64), 0
    # Values that may be equal have nearly the same weighted sum, so each meets only its neighbours in that order.
    floats = [np.sort(_floats(value.flat.numbers)) for value in values]
    sums = np.array([numbers @ (1.5 + np.sin(np.arange(len(numbers))) / 2) for numbers in floats])
    classes = np.arange(len(values))
    undecided = 0
    near: list[int] = []
    for row in np.argsort(sums, kind="stable").tolist():
        relative = max(_CLEAR_RELATIVE_GAP, _MARGIN * values[row].precision.rounding)
        absolute = _MARGIN * 10 * noise.absolute + 2 * _CLEAR_GAP
        window = 4 * (relative * np.abs(floats[row]).sum() + absolute * len(floats[row]))
        near = [first for first in near if sums[row] - sums[first] <= window]
        verdicts = [equal(values[first], values[row], noise) for first in near]
        undecided += verdicts.count(None)
        if True in verdicts:
            classes[row] = near[verdicts.index(True)]
        else:
            near.append(row)
    return classes, undecided
