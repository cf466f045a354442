"""Edge lists, as programs and spreadsheets write them. One file is one graph.

docs/files.md gives the grammar. `edge_table` finds the rows and the columns, and this module makes the graph.
"""

import re
from decimal import Decimal
from functools import partial

import numpy as np

from expgen.formats.base import Format, Parsed, Reading
from expgen.formats.edge_table import NUMBER, EdgeTable, read_table
from expgen.formats.source import FormatError, at_line, require_node_count
from expgen.graphs.assembly import NO_TYPES, legend_of
from expgen.graphs.columns import Column
from expgen.graphs.convert import Keep
from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet

Node = tuple[int, int | str]
"""A node is known by its side and its name. The side is 0, except on the second side of a bipartite graph."""

_MISSING = re.compile(r"nan|[+-]?inf(inity)?|n/?a|null|none", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#N/A|#[A-Z/0]+[!?]")


def parse(data: bytes, reading: Reading, named: bool, directed: bool = False) -> Parsed:
    """Read one graph. `named` says that the file's extension or --input-format calls the file an edge list."""
    table = read_table(data)
    table.is_directed |= directed
    for line, cells in table.edges:
        _require_names(line, cells)
    is_doubtful = table.edges and not named and not table.is_declared
    rival = _other_meaning(table) if is_doubtful else None
    if rival:
        raise at_line(table.edges[0].line, f"{rival}. If every row is an edge, give --input-format edge-list")
    kept = _type_columns(table, reading.keep)
    values = (
        Column.combined([Column.of_values(list(map(_value, table.further[name]))) for name in kept]) if kept else None
    )
    numbers, types = values.as_types(kept) if values else (np.zeros(len(table.edges), np.int64), NO_TYPES)
    merges = any(name in reading.keep.drop for name in table.further)
    graphs = GraphSet.of([_graph(table, numbers.tolist(), merges)] if table.edges or table.nodes else [])
    left_out = [*table.left_out, *(f"edge column {name[:30]}" for name in table.further if name not in kept)]
    return Parsed(graphs, left_out, legend_of(graphs, edges=types))


def _type_columns(table: EdgeTable, keep: Keep) -> tuple[str, ...]:
    for name in keep.edge_attrs:
        if name not in table.further:
            others = ", ".join(table.further) or "none"
            raise FormatError(f"it has no column {name!r} for --edge-attr: its further columns are {others}")
    usual = [name for name in table.further if re.fullmatch("(edge.?)?type|relation", name, re.IGNORECASE)]
    return keep.edge_attrs or tuple(name for name in usual if name not in keep.drop)[:1]


def _value(cell: str) -> float | str | None:
    value = _name(cell) if cell else None
    return float(cell) if isinstance(value, str) and NUMBER.fullmatch(cell) else value


def _require_names(line: int, ends: list[str]) -> None:
    for name, partner in (ends, ends[::-1]):
        if _SPREADSHEET_ERROR.fullmatch(name) or (_MISSING.fullmatch(name) and NUMBER.fullmatch(partner)):
            raise at_line(line, f"{name!r} stands for a missing value, not a node")
        # Punctuation that is left in a name shows that the row was cut in the wrong places.
        unbalanced = any(name.count(opening) != name.count(closing) for opening, closing in ("()", "[]", "{}"))
        if unbalanced or re.search(r"[:;,]$|^[-=<>:]+$|^\d+(:|->)\d+$", name):
            raise at_line(line, f"{name[:30]!r} is no node name: write two plain or quoted names on each line")


def _other_meaning(table: EdgeTable) -> str | None:
    """Return what else the rows could mean, if anything, for a file that nothing declares to be an edge list."""
    (first, *rest), firsts = table.rows, [row[0] for row in table.rows]
    names = [name for row in rest for name in row[:2]]
    further = {cell for row in table.rows for cell in row[2:]}
    if rest and first[0].isdecimal() and first[1].isdecimal():
        sizes = int(first[0]), int(first[1])
        if any(nodes >= len(set(names)) and len(rest) in (edges, 2 * edges) for nodes, edges in (sizes, sizes[::-1])):
            return f"{' '.join(first)[:40]!r} may be an edge, or the numbers of nodes and edges"
    if any(name.startswith("-") for name in (*first[:2], *names)) or further == {"0"}:
        return "the rows may be edges, or clauses without their 'p cnf' line"
    may_be_nodes = all(cell.isdecimal() or cell in names for cell in further)
    if len(further) > 1 and may_be_nodes and len(set(firsts)) == len(firsts):
        return "the rows may be weighted edges, lists of neighbours, or edges after a row name"
    if not any(map(NUMBER.fullmatch, first[:2])) and len({*first[:2], *names}) == 2 * len(table.rows):
        return "no name occurs twice, so the file may be ordinary text"
    return None


def _graph(table: EdgeTable, types: list[int], merges: bool) -> Graph:
    arcs: dict[tuple[Node, Node, int], int] = {}
    for (line, (source, target)), kind in zip(table.edges, types, strict=True):
        arc = (0, _name(source)), (int(table.is_bipartite), _name(target)), kind
        if arcs.setdefault(arc, line) != line and not merges:
            raise at_line(line, f"multi-edges need different types, and this edge repeats line {arcs[arc]}")
    lone = [line for (source, target, kind), line in arcs.items() if (target, source, kind) not in arcs]
    if not table.is_directed and 0 < len(lone) < sum(source != target for source, target, _ in arcs):
        raise at_line(
            lone[0],
            "this edge has no reverse, and other edges are listed both ways: if the graph is directed, give "
            f"--input-format {DIRECTED.name}",
        )

    places = _places(list(dict.fromkeys(node for arc in arcs for node in arc[:2])), table.nodes)
    undirected = {line for (line, _), flag in zip(table.edges, table.undirected_rows, strict=False) if flag}
    rows = {(places[source], places[target], kind) for source, target, kind in arcs}
    for (tail, head, kind), line in arcs.items():
        if not table.is_directed or line in undirected:
            rows.add((places[head], places[tail], kind))
    if table.promised_edges not in (None, len(arcs), len({(*sorted(row[:2]), row[2]) for row in rows})):
        raise FormatError(f"it declares {table.promised_edges:,} edges, and {len(arcs):,} follow")
    return Graph.from_arcs(table.nodes or len(places), list(rows))


def _places(nodes: list[Node], declared: int | None) -> dict[Node, int]:
    """Number the nodes from 0. Numbered nodes keep their order, and named nodes take the order of first appearance."""
    require_node_count(declared or 0, 1)
    if declared is not None and len(nodes) > declared:
        raise FormatError(f"it declares {declared:,} nodes, and its edges name {len(nodes):,}")
    numbers = {(side, name): name for side, name in nodes if isinstance(name, int) and not side}
    for first in (0, 1) if declared and len(numbers) == len(nodes) else ():
        if all(first <= number < first + (declared or 0) for number in numbers.values()):
            return {node: number - first for node, number in numbers.items()}
    ordered = sorted(nodes) if all(isinstance(name, int) for _, name in nodes) else nodes
    return {node: place for place, node in enumerate(ordered)}


def _name(cell: str) -> int | str:
    """Return the node that a cell names. The cells 1, 1.0 and 1e+00 all name one node."""
    if not NUMBER.fullmatch(cell):
        return cell
    value = Decimal(cell)
    return int(value) if value == int(value) else cell


_list_format = partial(Format, label="edge list", options=("--edge-attr",))
FORMAT = _list_format("edge-list", suffixes=(".edges", ".edgelist", ".el"), parse=partial(parse, named=True))
DIRECTED = _list_format("directed-edge-list", parse=partial(parse, named=True, directed=True))
UNNAMED = _list_format("edge-list", suffixes=(".csv", ".tsv", ".txt"), parse=partial(parse, named=False))
"""The reading of a text file that no banner and no extension assigns to a format."""
