"""Reading an entry: a CSV file of ids and predictions, as programs and spreadsheets save one."""

import csv
import io
import math
import re
from pathlib import Path

from expgen.formats.source import FormatError, at_line, clean_text, naming, read_bytes
from expgen.publish.blinding import ID_PATTERN, Key

Entry = dict[tuple[str, int], tuple[int, list[float]]]
"""By id and node, which is 0 where the labels are of graphs: the line, and the predicted values."""

_PREDICTION = re.compile(r"(y)?pred(ict(ion|ed))?s?(label|class|y)?|yhat")
_OTHER_NAMES = re.compile(r"y|label|class|target|score|value|output|count|prob(ability)?")
_ROW_NUMBERS = re.compile(r"|unnamed\d*|index|row")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_WORDS = {"true": "1", "false": "0"}


def read_entry(path: Path, key: Key) -> Entry:
    with naming(path):
        header, rows, separator = _table(clean_text(read_bytes(path)).decode())
        id_column = next(place for place, cell in enumerate(rows[0][1]) if ID_PATTERN.fullmatch(cell.lower()))
        node_column, value_columns = _columns(header, len(rows[0][1]), id_column, key)
        entry: Entry = {}
        for line, cells in rows:
            if len(cells) != len(rows[0][1]):
                raise at_line(
                    line, f"it has {len(cells)} columns, and the first row of predictions has {len(rows[0][1])}"
                )
            node = 0.0 if node_column is None else _number(cells[node_column], line, separator)
            place = cells[id_column].lower(), int(node)
            if node != place[1]:
                raise at_line(line, f"the node {node} is not a whole number")
            if place in entry:
                what = f"node {place[1]} of the id {place[0]}" if key.per_node else f"the id {place[0]}"
                raise at_line(line, f"{what} is repeated from line {entry[place][0]}")
            entry[place] = line, [_number(cells[column], line, separator) for column in value_columns]
    return entry


def _table(text: str) -> tuple[list[str] | None, list[tuple[int, list[str]]], str]:
    """The header, if the row above the first id is one; the rows from that id on; and the separator."""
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
        and any(_NUMBER.fullmatch(cell) for cell in header)
        and not any(cell.lower().endswith("id") for cell in header)
    ):
        raise at_line(
            rows[start - 1][0], f"{separator.join(header)[:40]!r} is no header, and has none of the key's ids"
        )
    body = [row for row in rows[start:] if row[1] != header]  # joined files repeat their header
    return header, body, separator


def _columns(header: list[str] | None, width: int, id_column: int, key: Key) -> tuple[int | None, list[int]]:
    """Where the node number is, and where the predicted values are, in the order of the classes or patterns."""
    wanted = list(key.deviations) or [str(label) for label in range(key.classes)]
    example = ",".join(["id", *(["node"] if key.per_node else []), *(key.deviations or ["prediction"])])
    unclear = FormatError(f"it is not clear which columns hold the predictions: use the header {example}")
    if header is None:
        rest = list(range(id_column + 1, width))
        node = rest.pop(0) if key.per_node and rest else None
        # Two unnamed columns might as well be a class and a confidence, or a true and a predicted class.
        if id_column or len(rest) != (len(key.deviations) or 1):
            raise unclear
        return node, rest
    names = {place: re.sub(r"[^a-z0-9]", "", cell.lower()) for place, cell in enumerate(header) if place != id_column}
    names = {place: name for place, name in names.items() if not _ROW_NUMBERS.fullmatch(name)}
    node = next((place for place, name in names.items() if re.fullmatch("node(id|index|number)?", name)), None)
    if key.per_node == (node is None):
        raise unclear
    names.pop(-1 if node is None else node, None)
    if len(key.deviations) <= 1:
        for pattern in (_PREDICTION, _OTHER_NAMES):
            if len(found := [place for place, name in names.items() if pattern.fullmatch(name)]) == 1:
                return node, found
    endings = (re.compile(rf"[a-z]*{name.replace('-', '')}") for name in wanted)
    each = [[place for place, name in names.items() if ending.fullmatch(name)] for ending in endings]
    if all(len(places) == 1 for places in each):
        return node, [places[0] for places in each]
    if len(names) == 1 and len(key.deviations) <= 1 and not names[min(names)][-1].isdigit():
        return node, list(names)
    raise unclear


def _number(cell: str, line: int, separator: str) -> float:
    text = _WORDS.get(cell.lower(), cell)
    if separator != "," and not re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):  # 1,234 may be either
        text = text.replace(",", ".")
    if not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
        raise at_line(line, f"{cell[:30]!r} is not plainly a number")
    return float(text)
