"""What a label's function may return, and how its values are held as whole numbers."""

import zlib
from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from expgen.support.errors import ExpgenError
from expgen.target import Per

Owner = tuple[int, ...]
"""What has a label: () is the graph, (v,) a node, and (low, high) a link."""

Labels = dict[Owner, int | str]

_FIRST_TEXT_CODE = 2**30
_ALLOWED = "a Boolean, a whole number or a string"


def labels_of(returned: Any, per: Per, nodes: int) -> Labels:
    """Check what a function returned for a graph with so many nodes."""
    if per == "graph":
        if isinstance(returned, Mapping):
            raise ExpgenError("returned a dict: a label of nodes needs --per node, and a label of links --per link")
        return {(): _plain(returned)}
    if not isinstance(returned, Mapping):
        over = "nodes" if per == "node" else "pairs of nodes"
        raise ExpgenError(f"returned {type(returned).__name__}, and with --per {per} it must return a dict over {over}")
    if per == "node":
        if returned.keys() != set(range(nodes)):
            raise ExpgenError("returned a dict that does not have every node, and nothing else, for a key")
        return {(node,): _plain(returned[node]) for node in range(nodes)}

    labels: Labels = {}
    for key, value in returned.items():
        link, label = _link(key, nodes), _plain(value)
        if labels.setdefault(link, label) != label:
            raise ExpgenError(f"gave the link {link[0]}-{link[1]} two labels, one for each direction")
    return labels


def _plain(value: Any) -> int | str:
    if type(value) is bool:  # the commonest case, and much quicker to tell
        return int(value)
    if isinstance(value, str):
        return str(value)
    if not isinstance(value, Integral | np.bool_):
        raise ExpgenError(f"gave the label {repr(value)[:40]}, and a label must be {_ALLOWED}")
    if abs(int(value)) >= _FIRST_TEXT_CODE:
        raise ExpgenError(f"gave the label {value}, which has over 30 bits: return it as a string")
    return int(value)


def _link(key: Any, nodes: int) -> Owner:
    if isinstance(key, tuple | frozenset) and len(key) == 2:
        one, other = key
        if one != other and one in range(nodes) and other in range(nodes):
            return (int(one), int(other)) if one < other else (int(other), int(one))
    raise ExpgenError(f"returned a dict with the key {repr(key)[:40]}, which is not a pair of two of the nodes")


def code_of(label: int | str) -> int:
    """Return the number under which a label is stored until the dataset's classes are known."""
    if isinstance(label, int):
        return label
    return _FIRST_TEXT_CODE + zlib.crc32(label.encode(errors="backslashreplace")) % _FIRST_TEXT_CODE


def in_order(labels: set[int | str]) -> list[int | str]:
    """Sort the labels of a dataset's classes, with the numbers first."""
    return sorted(labels, key=lambda label: (isinstance(label, str), label))
