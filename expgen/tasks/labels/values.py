"""What a label's function may return, and how its values are held and compared."""

import math
import zlib
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from expgen.support.errors import ExpgenError
from expgen.target import Per

Owner = tuple[int, ...]
"""What has a label: () is the graph, (v,) a node, and (low, high) a link, or in a directed graph (source, target)."""

Numbers = tuple[float, ...]
Value = int | str | Numbers
"""A class, or the numbers to predict."""

Labels = dict[Owner, Value]

_FIRST_TEXT_CODE = 2**30
_DIGITS, _DECIMALS = 8, 9  # of a stored number
# Below these relative and absolute differences, two numbers are the same. A model gets them in float32.
_ROUNDING, _TINY = 1e-5, 1e-7


class Form(NamedTuple):
    """What a label's function has to return."""

    per: Per
    numbers: int = 0  # for each graph, node or link, or 0 for a class
    has_ordered_links: bool = False


class NumbersError(ExpgenError):
    """A function gave numbers to predict, where a class or another count of numbers was expected."""

    count = 1  # of the numbers


def labels_of(returned: Any, form: Form, nodes: int) -> Labels:
    """Check what a function returned for a graph with so many nodes."""

    def checked(value: Any) -> Value:
        return _numbers(value, form.numbers) if form.numbers else _class(value)

    if form.per == "graph":
        if isinstance(returned, Mapping):
            raise ExpgenError("returned a dict: a label of nodes needs --per node, and a label of links --per link")
        return {(): checked(returned)}
    if not isinstance(returned, Mapping):
        over = "nodes" if form.per == "node" else "pairs of nodes"
        kind = type(returned).__name__
        raise ExpgenError(f"returned {kind}, and with --per {form.per} it must return a dict over {over}")
    if form.per == "node":
        if returned.keys() != set(range(nodes)):
            raise ExpgenError("returned a dict that does not have every node, and nothing else, for a key")
        return {(node,): checked(returned[node]) for node in range(nodes)}

    labels: Labels = {}
    for key, value in returned.items():
        link, label = _link(key, nodes, form.has_ordered_links), checked(value)
        if differ(labels.setdefault(link, label), label):
            raise ExpgenError(f"gave the link {link[0]}-{link[1]} two labels, one for each direction")
    return labels


def _class(value: Any) -> int | str:
    if type(value) is bool:  # the commonest case, and much quicker to tell
        return int(value)
    if isinstance(value, str):
        return str(value)
    if not isinstance(value, Integral | np.bool_):
        _refuse_numbers(value, "which is no class")
        raise ExpgenError(
            f"gave the label {repr(value)[:40]}, and a label is a Boolean, a string, a number or a tuple of numbers"
        )
    if abs(int(value)) >= _FIRST_TEXT_CODE:
        raise ExpgenError(
            f"gave the label {value}, which has over 30 bits: give --regression, or return it as a string"
        )
    return int(value)


def _refuse_numbers(value: Any, fault: str) -> None:
    entries = _entries(value)
    if entries and all(isinstance(entry, Real) for entry in entries):
        error = NumbersError(f"gave the label {repr(value)[:40]}, {fault}")
        error.count = len(entries)
        raise error


def _entries(value: Any) -> Sequence[Any]:
    value = value.tolist() if hasattr(value, "tolist") else value
    return value if isinstance(value, tuple | list) else [value]


def _numbers(value: Any, count: int) -> Numbers:
    entries = _entries(value)
    if len(entries) != count or not all(isinstance(entry, Real) for entry in entries):
        wanted = "one number" if count == 1 else f"{count} numbers"
        _refuse_numbers(value, f"where the task has {wanted}")
        raise ExpgenError(f"gave the label {repr(value)[:40]}, where the task has {wanted}")
    if not all(abs(entry) < 1e38 for entry in entries):
        raise ExpgenError(f"gave the label {repr(value)[:40]}, which is not finite in float32")
    return tuple(map(_rounded, entries))


def _rounded(number: Any) -> float:
    """Round a float, so that its last digits do not depend on the machine. A whole number's type makes it exact."""
    if isinstance(number, Integral) or not number:
        return float(number) + 0.0
    decimals = min(_DECIMALS, _DIGITS - 1 - math.floor(math.log10(abs(number))))
    # The offset keeps short decimals, which exact values often are, away from the rounding boundary.
    return float(f"{math.floor(float(number) * 10.0**decimals + 0.4142135)}e{-decimals}")


def _link(key: Any, nodes: int, is_ordered: bool) -> Owner:
    if isinstance(key, tuple if is_ordered else tuple | frozenset) and len(key) == 2:
        one, other = key
        if one != other and one in range(nodes) and other in range(nodes):
            return (int(one), int(other)) if is_ordered or one < other else (int(other), int(one))
    raise ExpgenError(f"returned a dict with the key {repr(key)[:40]}, which is not a pair of two of the nodes")


def differ(one: Any, other: Any, min_gap: float = 0.0) -> bool:
    """Whether two labels are different classes, or have a number that differs by more than rounding error."""
    if not isinstance(one, tuple) or not isinstance(other, tuple):
        return bool(one != other)
    gaps = ((abs(a - b), _ROUNDING * max(abs(a), abs(b)) + _TINY) for a, b in zip(one, other, strict=True))
    return any(gap > rounding and gap + _TINY >= min_gap for gap, rounding in gaps)


def are_same(one: Mapping[Owner, Any] | None, other: Mapping[Owner, Any] | None) -> bool:
    """Whether two results of a label's function are equal, but for rounding error."""
    if one == other or one is None or other is None:
        return one == other
    return one.keys() == other.keys() and not any(differ(one[owner], other[owner]) for owner in one)


def code_of(label: Value) -> int | Numbers:
    """Return the form in which a label is stored until the dataset's classes are known."""
    if not isinstance(label, str):
        return label
    return _FIRST_TEXT_CODE + zlib.crc32(label.encode(errors="backslashreplace")) % _FIRST_TEXT_CODE
