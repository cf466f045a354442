"""The rows of an edge list, and what its comments and its header declare about them."""

import ast
import csv
import re
from dataclasses import dataclass, field
from itertools import permutations
from typing import NamedTuple

from expgen.formats.source import FormatError, at_line, clean_text

NUMBER = re.compile(r"[+-]?\d{1,18}(\.\d{0,20})?([eE][+-]?\d\d?)?")

_ENDS = re.compile(
    r"(source|src|from)(?P<end>\w*) (target|tgt|dst|dest|destination|to)(?P=end)|start end|head tail|u v|i j|row col"
    r"|parent child|(?P<noun>node|vertex|v|id|nodeid|numericid|column)(0 (?P=noun)1|1 (?P=noun)2|a (?P=noun)b)"
)
_OTHER_COLUMNS = {"id", "label", "name", "node", "nodeid", "type", "weight", "source", "target"}
_COMMENT = re.compile(r'"?(#(?!N/A|[A-Z/0]+[!?])|%|//)')  # a spreadsheet's #N/A or #REF! is a missing value
_NOT_CONTENT = re.compile(r'^"?(sep=.|```.*)"?$|(?<=[^\s#])\s+#\s.*')
_ATTRIBUTES = re.compile(r'\s*"?\{.*\}"?$')  # networkx ends a row with a dict
_MOST_TITLES = 8


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass
class EdgeTable:
    rows: list[list[str]] = field(default_factory=list)  # below any header, with all their cells
    edges: list[Row] = field(default_factory=list)  # the two ends in each of those rows
    left_out: list[str] = field(default_factory=list)
    further: dict[str, list[str]] = field(default_factory=dict)  # the other columns, by their heading or their number
    undirected_rows: list[bool] = field(default_factory=list)  # if a column says that of each row, as Gephi's does
    is_declared: bool = False  # whether the file says that its rows are edges
    is_directed: bool = False
    is_bipartite: bool = False  # whether the two columns number their nodes separately
    nodes: int | None = None
    promised_edges: int | None = None


def read_table(data: bytes) -> EdgeTable:
    text, table = clean_text(data).decode(), EdgeTable()
    if re.search(r"[\x00-\x08\x0e-\x1f]", text):
        raise FormatError("it is not a text file")
    if re.match(r'\s*(\[\s*)?\{\s*"', text):
        raise FormatError("it holds JSON, but not a graph with its edge_index on each line")
    stripped = (_NOT_CONTENT.sub("", line.strip(" ")) for line in text.split("\n"))
    lines = [(number, line) for number, line in enumerate(stripped, 1) if line.strip(' \t,;"')]
    start = next((place for place, (_, line) in enumerate(lines) if not _COMMENT.match(line.lstrip())), len(lines))
    _read_declarations(table, "\n".join(line for _, line in lines[:start]))
    attributes = {number: found[0] for number, line in lines[start:] if (found := _ATTRIBUTES.search(line))}
    lines[start:] = [(number, _ATTRIBUTES.sub("", line) or line) for number, line in lines[start:]]
    separator = _separator([line for _, line in lines[start:] if not _COMMENT.match(line.lstrip())])
    rows = [Row(number, _cells(line, number, separator)) for number, line in lines]
    if comments := rows[:start]:
        _require_no_edge_among(comments, rows[start:])
    if start < len(rows):
        _read_rows(table, rows[start:], comments[-1].cells if comments else [])
    _read_attributes(table, attributes)
    return table


def _read_attributes(table: EdgeTable, texts: dict[int, str]) -> None:
    """Read the dicts with which networkx ends its rows as further columns."""
    try:
        rows = [dict(ast.literal_eval(texts.get(line, "{}").strip(' \t"'))) for line, _ in table.edges if texts]
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):  # such as NumPy's numbers
        table.left_out.append("edge attributes")
        return
    for name in sorted({name for row in rows for name in row}, key=str):
        table.further[str(name)] = [str(row.get(name, "")) for row in rows]


def _read_declarations(table: EdgeTable, comments: str) -> None:
    """Record what the comments declare.

    SNAP writes "Nodes: 6 Edges: 5". KONECT writes sym, asym or bip, and then the numbers of edges and of each side's
    nodes.
    """
    table.is_directed = bool(re.search(r"\bdirected\b(?!\W*(false|no|0)\b)", comments, re.IGNORECASE))
    for noun, count in re.findall(r"\b(nodes|vertices|edges)\s*[:=]\s*(\d[\d,]*)", comments.lower()):
        setattr(table, "promised_edges" if noun == "edges" else "nodes", int(count.replace(",", "")[:20]))
        table.is_declared = True
    if konect := re.search(
        r"^%\s*(sym|asym|bip)\b.*(?:\n%\s*(\d{1,18})\s+(\d{1,18})\s+(\d{1,18}))?", comments, re.MULTILINE
    ):
        table.is_declared = True
        table.is_directed = konect[1] == "asym"
        table.is_bipartite = konect[1] == "bip"
        if konect[2]:
            table.promised_edges = int(konect[2])
            table.nodes = int(konect[3]) + int(konect[4]) if table.is_bipartite else int(konect[3])


def _separator(lines: list[str]) -> str:
    if all("\t" in line.strip() for line in lines):
        return "\t"
    last = re.sub(r'"[^"]*"', "", lines[-1])
    return next((mark for mark in ";|," if mark in last and not re.search(r"\d\s+\d", last.partition(mark)[0])), " ")


def _cells(line: str, number: int, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == " " else line
    try:
        cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    except csv.Error as error:
        raise at_line(number, str(error)) from None
    if separator == "\t" and not line.startswith('\t"'):
        cells = [cell for cell in cells if cell]
    return cells or [""]


def _require_no_edge_among(comments: list[Row], rows: list[Row]) -> None:
    names = {cell for _, cells in rows for cell in cells[1:2]}
    for line, cells in (row for row in comments if row.cells[0] in names and len(row.cells) == len(rows[0].cells)):
        raise at_line(line, f"{cells[0][:30]!r} is a node, so this comment may be an edge: add a header source,target")


def _read_rows(table: EdgeTable, rows: list[Row], last_comment: list[str]) -> None:
    if titles := _titles(rows):
        table.left_out.append(f"{titles} title line{'s' * (titles > 1)}")
    rows = rows[titles:]
    first = rows[0]
    below = [cells for _, cells in rows[1:] if not _COMMENT.match(cells[0]) and cells != first.cells]
    is_numbered = bool(below) and all(NUMBER.fullmatch(cell) for cells in below for cell in cells[:2])
    header = _header(first, below, is_numbered)
    commented_header = [cell.lstrip("#%/ ") for cell in last_comment if cell.lstrip("#%/ ")]
    if header:
        rows = [row for row in rows if row.cells != first.cells]  # joined files repeat their header
    elif _end_columns(commented_header) and len(commented_header) == len(first.cells):
        header = commented_header
    columns = _end_columns(header) or (0, 1)
    width = max(2, len(header or first.cells))
    for line, cells in rows:
        ends = ["".join(cells[column : column + 1]) for column in columns]
        if _COMMENT.match(cells[0]):
            if len(cells) != width or not all(ends):
                continue
            if is_numbered or _COMMENT.fullmatch(cells[0].partition(" ")[0]):
                raise at_line(line, "this comment has the columns of an edge: move it above the first edge")
        if not all(ends) or any(cells[width:]) or (len(cells) < width and not header):
            raise at_line(line, f"expected an edge in {width} columns, and found {' '.join(cells)[:40]!r}")
        if header and set(ends) & {header[column] for column in columns}:
            raise at_line(first.line, "this row may be a header, or an edge: put the header source,target above it")
        table.rows.append(cells)
        table.edges.append(Row(line, ends))
    table.is_declared |= bool(header)
    for column, name in enumerate(header or map(str, range(1, width + 1))):
        cells = ["".join(row[column : column + 1]) for row in table.rows]
        words = [cell.lower() for cell in cells]
        if name.lower() == "type" and set(words) & {"directed", "undirected"}:  # as Gephi writes it
            table.is_directed |= "directed" in words
            table.undirected_rows = [word == "undirected" for word in words]
        elif column not in columns and name and any(cells):
            table.further[name if name not in table.further else str(column + 1)] = cells


def _titles(rows: list[Row]) -> int:
    """Count the rows above the header, which is a row of known column names or the last text above mere numbers."""
    is_text = [not any(map(NUMBER.fullmatch, cells[:2])) for _, cells in rows if not _COMMENT.match(cells[0])]
    named = (place for place, (_, cells) in enumerate(rows[:_MOST_TITLES]) if _end_columns(cells))
    known = [
        place for place in named if not place or len(min(rows[place].cells[:2], key=len)) > 1
    ]  # "u v" may be an edge
    leading = is_text.index(False) if False in is_text else 0
    last = known[0] if known else leading - 1 if 0 < leading <= _MOST_TITLES and not any(is_text[leading:]) else 0
    return last if all(is_text[:last]) else 0


def _header(first: Row, below: list[list[str]], is_numbered: bool) -> list[str]:
    """Return the first row if it is a header, which means that it has known column names or is text over numbers."""
    if _end_columns(first.cells):
        has_row_names = bool(below) and len(below[0]) == len(first.cells) + 1  # R gives those no heading
        return ["", *first.cells] if has_row_names else first.cells
    is_known = not first.cells[0] or _OTHER_COLUMNS.issuperset(cell.lower() for cell in first.cells[:2])
    if is_known or (is_numbered and not any(map(NUMBER.fullmatch, first.cells[:2]))):
        shown = ", ".join(first.cells)[:60]
        raise at_line(first.line, f"the header ({shown}) names no source and target: name two columns so, or remove it")
    return []


def _end_columns(header: list[str]) -> tuple[int, int] | None:
    words = [re.sub(r"[^a-z0-9]", "", cell.lower()) for cell in header[:50]]
    pairs = permutations(range(len(words)), 2)
    return next(((one, other) for one, other in pairs if _ENDS.fullmatch(f"{words[one]} {words[other]}")), None)
