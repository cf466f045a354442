"""Edge lists, as programs and spreadsheets write them. One file is one undirected graph."""

import csv
import re
import unicodedata
from collections import Counter
from decimal import Decimal

from expgen.formats.source import FormatError, at_line, clean_text
from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet

Row = tuple[int, list[str]]

_HEADERS = {
    *("source target", "src dst", "src dest", "src tgt", "source dest", "source destination", "from to"),
    *("start end", "head tail", "tail head", "u v", "i j", "row col", "parent child", "fromnodeid tonodeid"),
}
_NUMBERED_HEADER = re.compile(r"(node|vertex|id|nodeid|column)[01a] \1[12b]")
_NUMBER = re.compile(r"[+-]?\d{1,18}(\.\d{0,20})?([eE][+-]?\d\d?)?")
_SPREADSHEET_ERROR = r"#(N/A|REF!|DIV/0!|VALUE!|NAME\?|NUM!|NULL!)"
_MISSING = re.compile(rf"nan|[+-]?inf(inity)?|n/?a|null|none|{_SPREADSHEET_ERROR}", re.IGNORECASE)
_COMMENT = re.compile(rf'[ \t"]*(?!{_SPREADSHEET_ERROR})(#|%|//|sep=|```)')


def parse(data: bytes) -> GraphSet:
    """Columns after the first two, such as weights, are ignored. An edge may be listed once, or both ways."""
    rows = _without_heading(_rows(clean_text(data)))
    names: dict[int | str, int] = {}
    arcs: dict[tuple[int, int], int] = {}
    for line, cells in rows:
        if len(cells) < 2 or not all(cells[:2]):
            raise at_line(line, f"expected an edge as two node names, not {' '.join(cells)[:40]!r}")
        if len(cells) > 2 and not re.fullmatch(r"[-+.,\deE]*|\{.*", cells[2]) and len(cells) != len(rows[0][1]):
            raise at_line(line, "it has more columns than the first edge: quote names that hold a separator")
        for cell, partner in (cells[:2], cells[1::-1]):
            if _MISSING.fullmatch(cell) and (cell[0] == "#" or _NUMBER.fullmatch(partner)):
                raise at_line(line, f"{cell!r} stands for a missing value, not a node")
        one, other = (names.setdefault(_name(cell), len(names)) for cell in cells[:2])
        if one == other:
            raise at_line(line, f"self-loops are not supported, and node {cells[0][:30]!r} has a loop")
        if arcs.setdefault((one, other), line) != line:
            raise at_line(line, f"multi-edges are not supported, and this edge repeats line {arcs[one, other]}")
    mirrored = [line for (one, other), line in arcs.items() if arcs.get((other, one), line) < line]
    if mirrored and 2 * len(mirrored) != len(arcs):
        raise at_line(mirrored[0], "directed graphs are not supported: only some edges are listed both ways")
    # Numbered nodes keep their order; named ones take the order of first appearance.
    numbers = [name for name in names if isinstance(name, int)]
    order = sorted(numbers) if len(numbers) == len(names) else list(names)
    place = {names[name]: position for position, name in enumerate(order)}
    edges = [(place[one], place[other]) for one, other in arcs if not mirrored or one < other]
    return GraphSet.of([Graph(len(names), edges)] if edges else [])


def _name(cell: str) -> int | str:
    """1, 1.0 and 1e+00 are one node, as are the two Unicode spellings of an accent."""
    if _NUMBER.fullmatch(cell) and (value := Decimal(cell)) == int(value):
        return int(value)
    return unicodedata.normalize("NFKC", cell)


def _rows(data: bytes) -> list[Row]:
    if re.search(rb"[\x00-\x08\x0e-\x1f]", data):
        raise FormatError("it is not a text file, nor any graph format that expgen reads")
    try:
        text = data.decode()
    except UnicodeDecodeError:
        text = data.decode("latin-1")
    lines = [
        (number, re.sub(r"\s+#\s.*", "", line))
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip() and not _COMMENT.match(line)
    ]
    bare = [re.sub(r'"[^"]*"|\{.*', "", line).strip() for _, line in lines[:50]]
    votes = Counter(next((mark for mark in ";|\t," if mark in line), " ") for line in bare)
    separator = votes.most_common(1)[0][0] if votes else " "
    if separator == "\t" and not all("\t" in line for line in bare[len(bare) // 4 :]):
        separator = " "  # tabs and spaces are mixed
    rows = []
    for number, line in lines:
        line = " ".join(line.split()) if separator == " " else line
        try:
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
        except csv.Error as error:
            raise at_line(number, str(error)) from None
        cells = [cell for cell in cells if cell] if separator == "\t" else cells
        if any(cells):
            rows.append((number, cells))
    while rows and not any(cells[0] for _, cells in rows):  # a table that starts in a later column
        rows = [(number, cells[1:]) for number, cells in rows]
    return rows


def _without_heading(rows: list[Row]) -> list[Row]:
    """Drop a header row and the titles above it. The header says which columns hold the edge."""
    for index, (_, cells) in enumerate(rows[:8]):
        words = [re.sub(r"[^a-z0-9]", "", cell.lower()) for cell in cells]
        for first in range(len(words)):
            for second in range(len(words)):
                title = f"{words[first]} {words[second]}"
                if title in _HEADERS or (_NUMBERED_HEADER.fullmatch(title) and first != second):
                    body = rows[index + 1 :]
                    # "u v" or "node1 node2" may be an edge after all, between nodes that occur again.
                    if not any({cells[first], cells[second]} & set(later) and later != cells for _, later in body):
                        pad = [""] * len(cells)
                        return [(n, [(row + pad)[first], (row + pad)[second]]) for n, row in body if row != cells]
    numeric = [len(cells) > 1 and all(_NUMBER.fullmatch(cell) for cell in cells[:2]) for _, cells in rows]
    heading = numeric.index(True) if True in numeric else 0
    if (
        heading <= 4
        and all(numeric[heading:])
        and not any(_NUMBER.fullmatch(cell) for _, cells in rows[:heading] for cell in cells[:2])
    ):
        return rows[heading:]
    return rows
