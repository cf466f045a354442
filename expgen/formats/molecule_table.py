"""The rows of a .smi file, or of a table that has a column of SMILES, and the labels in its other columns."""

import csv
import io
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from expgen.formats.labels import Labels
from expgen.formats.numbers import has_decimal_comma, real_number
from expgen.formats.source import FormatError, at_line, clean_text

_SMILES_HEADING = re.compile(
    r"(canonical|isomeric|canon|iso|rdkit)?[ _.-]?smiles?([ _.-]?(string|code))?", re.IGNORECASE
)
_MISSING = re.compile(r"|-|n/?a|#n/a|nan|null|none", re.IGNORECASE)
_MOST_TITLES = 10


class MoleculeTable(NamedTuple):
    lines: list[int]
    smiles: list[str]
    columns: dict[str, list[str]]  # the others, by their heading


def _header(text: str) -> tuple[int, str] | None:
    """Find the line that names a column of SMILES. Return its number from 0, and its separator."""
    for number, line in enumerate(text.split("\n", _MOST_TITLES)[:_MOST_TITLES]):
        for separator in [mark for mark in "\t;,|" if mark in line] or [" "]:
            if any(_SMILES_HEADING.fullmatch(cell.strip(' "#')) for cell in line.split(separator)):
                return number, separator
    return None


def has_smiles_column(text: bytes) -> bool:
    found = _header(text.decode(errors="replace"))
    return found is not None and (found[1] != " " or b" " not in text.split(b"\n")[found[0]].strip())


def read_table(data: bytes) -> MoleculeTable:
    text = clean_text(data).decode()
    found = _header(text)
    if found is None:
        return _plain_rows(text)
    titles, separator = found
    reader = csv.reader(io.StringIO(text.split("\n", titles)[-1]), delimiter=separator, skipinitialspace=True)
    try:
        (_, header), *rows = [(titles + reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise at_line(titles + reader.line_num, str(error)) from None
    header[0] = header[0].lstrip("# ")
    rows = [(line, cells) for line, cells in rows if any(cells) and cells != header and not cells[0].startswith("```")]
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise at_line(line, f"it has {len(cells)} columns, and the header has {len(header)}")
    columns = {}
    for place, name in enumerate(header):
        cells = ["".join(row[place : place + 1]) for _, row in rows]
        if name or any(cells):
            columns[name if name and name not in columns else str(place + 1)] = cells
    named = [name for name in header if _SMILES_HEADING.fullmatch(name)]
    if len(named) != 1:
        raise at_line(
            titles + 1, f"the columns {' and '.join(named)} could each hold the molecules: rename all but one"
        )
    return MoleculeTable([line for line, _ in rows], columns.pop(named[0]), columns)


def _plain_rows(text: str) -> MoleculeTable:
    """Read lines that each have a SMILES, and perhaps a name after it."""
    lines = enumerate(map(str.strip, text.split("\n")), 1)
    rows = [
        (number, [*line.split(None, 1), ""]) for number, line in lines if line and not line.startswith(("#", "```"))
    ]
    names = [words[1] for _, words in rows]
    smiles = [words[0].strip('"') for _, words in rows]
    return MoleculeTable([number for number, _ in rows], smiles, {"name": names} if any(names) else {})


def heading_of(table: MoleculeTable, name: str) -> str:
    """Return the heading of the column that --target names. Case matters only between two such columns."""
    alike = [name] if name in table.columns else [own for own in table.columns if own.casefold() == name.casefold()]
    if len(alike) != 1:
        others = ", ".join(map(repr, table.columns)) or "none"
        raise FormatError(f"it has no column {name!r} for --target: its further columns are {others}")
    return alike[0]


def unlabelled_rows(table: MoleculeTable, targets: Sequence[str]) -> list[int]:
    rows = range(len(table.lines))
    return [row for row in rows if any(_MISSING.fullmatch(table.columns[name][row]) for name in targets)]


def labels_of(table: MoleculeTable, targets: Sequence[str], rows: Sequence[int]) -> Labels | None:
    """Read the labels of some rows. Text and whole numbers are classes, and other numbers are values to predict."""
    columns = [[table.columns[name][row] for row in rows] for name in targets]
    if not columns or not rows:
        return None
    cells = [cell for column in columns for cell in column]
    if len(columns) == 1 and not any(re.match(r"[^A-Za-z]{0,3}\d", cell) for cell in cells):
        return Labels("graph", np.array(cells), attributes=tuple(targets), are_named=True)
    comma = has_decimal_comma(cells)
    values = np.array(
        [[real_number(cell, table.lines[row], comma) for cell, row in zip(own, rows, strict=True)] for own in columns]
    ).T
    has_decimals = any(re.search("[.,]", cell) for cell in cells) and not np.isin(values, (0, 1)).all()
    table_of_values = values[:, 0] if len(columns) == 1 else values
    return Labels("graph", table_of_values, attributes=tuple(targets), are_named=True, are_values=has_decimals)
