"""Edge lists, as programs and spreadsheets write them. One file is one undirected graph."""

import csv
import re
from decimal import Decimal
from itertools import permutations

from expgen.formats.base import Format
from expgen.formats.edge_list_rivals import column_doubt, first_row_doubt, name_doubt
from expgen.formats.source import FormatError, at_line, clean_text
from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet

Row = tuple[int, list[str]]

_HEADER = re.compile(
    r"(source|src) (target|tgt|dst|dest|destination)|from(nodeid)? to(nodeid)?|start end|head tail|u v|i j|row col"
    r"|parent child|(?P<noun>node|vertex|id|nodeid|column)(0 (?P=noun)1|1 (?P=noun)2|a (?P=noun)b)"
)
_NUMBER = re.compile(r"[+-]?\d{1,18}(\.\d{0,20})?([eE][+-]?\d\d?)?")
_WEIGHT = re.compile(r"[-+.,\deE]*")
_MISSING = re.compile(r"nan|[+-]?inf(inity)?|n/?a|null|none|#.*", re.IGNORECASE)
# A spreadsheet's #N/A or #REF! is a missing value, not a comment. networkx ends a row with a dict.
_IGNORED = re.compile(r'^[ \t"]*(#(?!N/A|[A-Z/0]+[!?])|%|//|sep=|```).*|\s+#\s.*|"?\{.*')


def looks_like(text: bytes) -> bool:
    """Only what clearly is one: an adjacency list, bare clauses and prose also have two words on a line."""
    try:
        rows, has_header, _ = _edge_rows(text[: 2**16].rpartition(b"\n")[0] if len(text) > 2**16 else text)
    except FormatError:
        return False
    table = [cells for _, cells in rows]
    if has_header or not table or min(map(len, table)) < 2:
        return has_header
    ends, rest = [cell for row in table for cell in row[:2]], [cell for row in table for cell in row[2:]]
    if any(cell.startswith("-") for cell in ends) or not all(map(_WEIGHT.fullmatch, rest)):
        return False
    if not all(map(_NUMBER.fullmatch, ends)):
        return len(set(ends)) < len(ends)
    if not rest or not all(cell.lstrip("-").isdigit() for cell in rest):
        return True
    clauses = all(row[-1] == "0" for row in table)
    neighbours = len({row[0] for row in table}) == len(table) and all(len(set(row)) == len(row) for row in table)
    return len(set(map(len, table))) == 1 and not clauses and not neighbours


def parse(data: bytes) -> GraphSet:
    """Columns after the first two, such as weights, are ignored. An edge may be listed once, or both ways."""
    rows, has_header, heading = _edge_rows(clean_text(data))
    for line, cells in rows:
        if len(cells) < 2 or not all(cells[:2]):
            raise at_line(line, f"expected an edge as two node names, not {' '.join(cells)[:40]!r}")
        if len(cells) != len(rows[0][1]) and (len(cells) > 3 or not _WEIGHT.fullmatch("".join(cells[2:]))):
            raise at_line(line, "its columns differ from the first edge's: quote names that hold a separator")
        for cell, partner in (cells[:2], cells[1::-1]):
            if _MISSING.fullmatch(cell) and (cell.endswith(("!", "?", "/A")) or _NUMBER.fullmatch(partner)):
                raise at_line(line, f"{cell!r} stands for a missing value, not a node")
            if doubt := name_doubt(cell):
                raise at_line(line, doubt)
    if rows and not has_header:
        table = [[str(_name(cell)) for cell in cells] for _, cells in rows]
        if doubt := first_row_doubt(table) or column_doubt(table, heading):
            raise at_line(rows[0][0], f"{doubt}: give one edge a row, under a header that names source and target")
    return _graph(rows)


def _graph(rows: list[Row]) -> GraphSet:
    names: dict[int | str, int] = {}
    arcs: dict[tuple[int, int], int] = {}
    for line, cells in rows:
        one, other = (names.setdefault(_name(cell), len(names)) for cell in cells[:2])
        if one == other:
            raise at_line(line, f"self-loops are not supported, and node {cells[0][:30]!r} has a loop")
        if arcs.setdefault((one, other), line) != line:
            raise at_line(line, f"multi-edges are not supported, and this edge repeats line {arcs[one, other]}")
    mirrored = [line for (one, other), line in arcs.items() if arcs.get((other, one), line) < line]
    if mirrored and 2 * len(mirrored) != len(arcs):
        raise at_line(mirrored[0], "directed graphs are not supported: only some edges are listed both ways")
    # Numbered nodes keep their order; named ones take the order of first appearance.
    order = sorted(names) if all(isinstance(name, int) for name in names) else list(names)
    place = {names[name]: position for position, name in enumerate(order)}
    edges = [(place[one], place[other]) for one, other in arcs if not mirrored or one < other]
    return GraphSet.of([Graph(len(names), edges)] if edges else [])


def _name(cell: str) -> int | str:
    """1, 1.0 and 1e+00 are one node."""
    return int(value) if _NUMBER.fullmatch(cell) and (value := Decimal(cell)) == int(value) else cell


def _edge_rows(text: bytes) -> tuple[list[Row], bool, list[str] | None]:
    """The rows below any titles and header, whether a header named the two columns, and otherwise the last title."""
    if re.search(rb"[\x00-\x08\x0e-\x1f]", text):
        raise FormatError("it is not a text file")
    lines = [(number, _IGNORED.sub("", line)) for number, line in enumerate(text.decode().split("\n"), 1)]
    last = next((re.sub(r'"[^"]*"', "", line) for _, line in reversed(lines) if line.strip()), "")
    separator = next((mark for mark in ";|," if mark in last and not re.search(r"\d\s+\d", last)), " ")
    if all("\t" in line.strip() for _, line in lines if line.strip()):
        separator = "\t"
    rows = []
    for number, line in lines:
        line = " ".join(line.split()) if separator == " " else line.strip()
        try:
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
        except csv.Error as error:
            raise at_line(number, str(error)) from None
        if any(cells):
            rows.append((number, [cell for cell in cells if cell] if separator == "\t" else cells))
    for index, (_, cells) in enumerate(rows[:8]):
        words = [re.sub(r"[^a-z0-9]", "", cell.lower()) for cell in cells[:50]]
        for first, second in permutations(range(len(words)), 2):
            if _HEADER.fullmatch(f"{words[first]} {words[second]}"):
                body = [(number, row) for number, row in rows[index + 1 :] if row != cells]
                edges = [(number, ["".join(row[at : at + 1]) for at in (first, second)]) for number, row in body]
                if any(cells[first] in ends or cells[second] in ends for _, ends in edges):  # "u v" is an edge
                    continue
                # R leaves the column of row names out of the header.
                if body and first < second and {len(row) for _, row in body} == {len(cells) + 1} and first == 0:
                    return body, False, cells
                return edges, True, None
    titles = next((index for index, (_, cells) in enumerate(rows[:5]) if any(map(_NUMBER.fullmatch, cells[:2]))), 0)
    numbered = all(_NUMBER.fullmatch(cell) for _, cells in rows[titles:] for cell in cells[:2])
    return (rows[titles:], False, rows[titles - 1][1]) if numbered and titles else (rows, False, None)


FORMAT = Format("edge-list", "edge list", (".edges", ".edgelist", ".el", ".csv", ".tsv"), parse, looks_like)
