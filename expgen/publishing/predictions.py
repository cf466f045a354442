"""Reading an entry: a CSV file of ids and predictions, as programs and spreadsheets save one."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

from expgen.formats.numbers import REAL, has_decimal_comma, real_number
from expgen.formats.source import FormatError, at_line, clean_text, naming, read_bytes
from expgen.publishing.blinding import ID_PATTERN
from expgen.publishing.columns import chosen_columns
from expgen.target import Target

Place = tuple[str, tuple[int, ...]]
"""A graph's id, with the node or the link's two ends if the labels belong to those."""

Entry = dict[Place, tuple[int, list[float]]]
"""The line and the predicted values for each place."""


def read_entry(path: Path, target: Target, named: Sequence[str]) -> tuple[Entry, list[str]]:
    """Return the entry, and the names of the columns that were read. Without a header, the columns have numbers."""
    with naming(path):
        header, rows, separator = _table(clean_text(read_bytes(path)).decode())
        id_column = next(place for place, cell in enumerate(rows[0][1]) if ID_PATTERN.fullmatch(cell.lower()))
        node_columns, value_columns = chosen_columns(header, len(rows[0][1]), id_column, target, named)
        comma = separator != "," and has_decimal_comma([cell for _, cells in rows for cell in cells])
        entry: Entry = {}
        for line, cells in rows:
            if len(cells) != len(rows[0][1]):
                raise at_line(
                    line, f"it has {len(cells)} columns, and the first row of predictions has {len(rows[0][1])}"
                )
            nodes = [real_number(cells[column], line, comma) for column in node_columns]
            if any(node % 1 for node in nodes):
                raise at_line(line, f"the node {max(nodes, key=lambda node: node % 1)} is not a whole number")
            ends = list(map(int, nodes))
            place = cells[id_column].lower(), tuple(ends if target.legend.directed else sorted(ends))
            if place in entry:
                raise at_line(line, f"the id {place_text(place)} is repeated from line {entry[place][0]}")
            entry[place] = line, [real_number(cells[column], line, comma) for column in value_columns]
    return entry, [header[column] if header else str(column + 1) for column in value_columns]


def place_text(place: Place) -> str:
    name, nodes = place
    owner = ("", " node ", " link ")[len(nodes)]
    return name[:30] + owner + "-".join(map(str, nodes))


def _table(text: str) -> tuple[list[str] | None, list[tuple[int, list[str]]], str]:
    """Return the header if there is one, the rows from the first id on, and the separator."""
    first = re.search(rf"^.*\b{ID_PATTERN.pattern}\b.*$", text, re.MULTILINE | re.IGNORECASE)
    if first is None:
        raise FormatError("no row has an id of the blind split, such as g0123456789ab")
    separator = next((mark for mark in "\t;|," if mark in re.sub(r'"[^"]*"', "", first[0])), " ")
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise at_line(reader.line_num, str(error)) from None
    rows = [(line, cells) for line, cells in rows if any(cells) and not cells[0].startswith(("#", "```", "sep="))]
    start = next(
        (place for place, (_, cells) in enumerate(rows) if any(ID_PATTERN.fullmatch(c.lower()) for c in cells)), None
    )
    if start is None:
        raise FormatError("no cell holds just an id: separate the columns with commas")
    header = rows[start - 1][1] if start and len(rows[start - 1][1]) == len(rows[start][1]) else None
    if (
        header
        and any(REAL.fullmatch(cell) for cell in header)
        and not any(cell.lower().endswith("id") for cell in header)
    ):
        raise at_line(
            rows[start - 1][0], f"{separator.join(header)[:40]!r} is no header, and has none of the key's ids"
        )
    body = [row for row in rows[start:] if row[1] != header]  # joined files repeat their header
    return header, body, separator
