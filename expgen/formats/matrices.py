"""Adjacency matrices of 0 and 1 as text, one after another, as lists of strongly regular graphs are published.

A matrix ends when it is square, so nothing need stand between two matrices. Text between them is left out.
"""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from expgen.formats.base import Format, Parsed, without_options
from expgen.formats.source import FormatError, at_line, clean_text
from expgen.graphs.assembly import legend_of
from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet

_SEPARATORS = re.compile(rb'[\s,;|"\[\]{}()]+')
_DECIMALS = re.compile(rb"(?<![\d.])([01])\.0*(e\+?0+)?(?![\d.])", re.IGNORECASE)  # NumPy saves 1 as 1.000e+00
_LONGEST_HEADING = 5  # digits, in the number of a matrix within its list
_MOST_TITLES = 20


class _Line(NamedTuple):
    number: int
    entries: bytes | None  # a digit for each, or None if the line is no row of a matrix
    is_numeric: bool  # whether it is a row of several numbers, whatever they are


def _lines(text: bytes) -> Iterator[_Line]:
    for number, line in enumerate(text.split(b"\n"), 1):
        cells = [cell for cell in _SEPARATORS.split(_DECIMALS.sub(rb"\1", line)) if cell]
        joined = b"".join(cells)
        is_row = not joined.strip(b"01") and len(cells) in (1, len(joined))
        if cells:
            yield _Line(number, joined if is_row else None, len(cells) > 2 and joined.isdigit())


def _starts_matrix(line: _Line) -> bool:
    """A first row starts with 0, since no node has a loop. So a short row such as 10 is the number of a matrix."""
    if line.entries is None or len(line.entries) < 2:
        return False
    return line.entries.startswith(b"0") or len(line.entries) > _LONGEST_HEADING


def looks_like(text: bytes) -> bool:
    """Return whether the text starts, below any titles, with three equally long rows of three or more 0s and 1s.

    No edge list starts so, because two nodes have no three edges.
    """
    lines = _lines(text)
    for line in islice(lines, _MOST_TITLES):
        if _starts_matrix(line):
            widths = [len(row.entries or b"") for row in (line, *islice(lines, 2))]
            return widths[0] >= 3 and widths == [widths[0]] * 3
        if line.is_numeric:
            break
    return False


def parse(data: bytes) -> Parsed:
    lines = _lines(clean_text(data))
    graphs, titles = [], 0
    for line in lines:
        if _starts_matrix(line):
            graphs.append(_graph(line, lines))
        elif line.is_numeric and line.entries is not None:
            raise at_line(line.number, "a matrix cannot start with this row, because self-loops are not supported")
        else:
            titles += 1
    found = GraphSet.of(graphs)
    return Parsed(found, [f"{titles:,} line{'s' * (titles > 1)} of text"] if titles else [], legend_of(found))


def _graph(first: _Line, following: Iterator[_Line]) -> Graph:
    size = len(first.entries or b"")
    rows = []
    for line in chain([first], islice(following, size - 1)):
        if line.entries is None or len(line.entries) != size:
            raise at_line(line.number, f"expected {size} entries of 0 or 1, for the matrix from line {first.number} on")
        rows.append(line.entries)
    if len(rows) < size:
        raise FormatError(f"the matrix from line {first.number} on has {len(rows)} of its {size} rows: it is cut short")
    matrix = np.frombuffer(b"".join(rows), np.uint8).reshape(size, size) == ord("1")
    if matrix.diagonal().any():  # a row that starts with 1 could not be told from the number of a matrix
        raise at_line(first.number, "the matrix that starts here has a loop, and this format holds no self-loops")
    return Graph.from_arcs(size, np.argwhere(matrix))


FORMAT = Format("matrices", "adjacency matrices", (), without_options(parse), looks_like, has_banner=False)
