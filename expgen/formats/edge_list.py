"""Edge lists, as programs and spreadsheets write them. One file is one undirected graph.

docs/files.md gives the grammar. `edge_table` finds the rows and the columns, and this module makes the graph.
"""

import re
from decimal import Decimal
from functools import partial

from expgen.formats.base import Format, Parsed
from expgen.formats.edge_table import NUMBER, EdgeTable, read_table
from expgen.formats.source import FormatError, at_line, require_node_count
from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet

Node = tuple[int, int | str]
"""A node is known by its side and its name. The side is 0, except on the second side of a bipartite graph."""

_MISSING = re.compile(r"nan|[+-]?inf(inity)?|n/?a|null|none", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#N/A|#[A-Z/0]+[!?]")


def parse(data: bytes, named: bool) -> Parsed:
    """Read one graph. `named` says that the file's extension or --input-format calls the file an edge list."""
    table = read_table(data)
    for line, cells in table.edges:
        _require_names(line, cells)
    is_doubtful = table.edges and not named and not table.is_declared
    rival = _other_meaning(table) if is_doubtful else None
    if rival:
        raise at_line(table.edges[0].line, f"{rival}. If every row is an edge, give --input-format edge-list")
    return Parsed(GraphSet.of([_graph(table)] if table.edges or table.nodes else []), table.left_out)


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


def _graph(table: EdgeTable) -> Graph:
    arcs: dict[tuple[Node, Node], int] = {}
    for line, (source, target) in table.edges:
        arc = (0, _name(source)), (int(table.is_bipartite), _name(target))
        if arc[0] == arc[1]:
            raise at_line(line, f"self-loops are not supported, and node {source[:30]!r} has a loop")
        if arcs.setdefault(arc, line) != line:
            raise at_line(line, f"multi-edges are not supported, and this edge repeats line {arcs[arc]}")
    lone = [line for arc, line in arcs.items() if arc[::-1] not in arcs]
    if lone and (table.is_directed or len(lone) < len(arcs)):
        cause = "the file says that it is directed" if table.is_directed else "other edges are listed both ways"
        raise at_line(lone[0], f"directed graphs are not supported: this edge has no reverse, and {cause}")
    places = _places(list(dict.fromkeys(node for arc in arcs for node in arc)), table.nodes)
    edges = {tuple(sorted(places[node] for node in arc)) for arc in arcs}
    if table.promised_edges not in (None, len(arcs), len(edges)):
        raise FormatError(f"it declares {table.promised_edges:,} edges, and {len(arcs):,} follow")
    return Graph(table.nodes or len(places), sorted(edges))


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


FORMAT = Format("edge-list", "edge list", (".edges", ".edgelist", ".el"), partial(parse, named=True))
UNNAMED = Format("edge-list", "edge list", (".csv", ".tsv", ".txt"), partial(parse, named=False))
"""The reading of a text file that no banner and no extension assigns to a format."""
