"""Graphs under a line `p WORD NODES EDGES`, as the DIMACS and the PACE challenges define them."""

import numpy as np

from expgen.formats.base import Format, Parsed, has_banner, without_options
from expgen.formats.source import FormatError, at_line, clean_text, integers, require_node_count
from expgen.graphs.assembly import graph_of_rows
from expgen.graphs.graphset import GraphSet
from expgen.support.errors import ExpgenError

_UNDIRECTED = (b"edge", b"edges", b"col", b"tw", b"tdp", b"tww", b"cep", b"ds", b"vc", b"td", b"ocr")


def parse(data: bytes) -> Parsed:
    """Read one graph.

    DIMACS writes an edge as `e U V` and a colour as `n V COLOUR`, and PACE writes an edge as `U V`.
    """
    lines = [(number, line.split()) for number, line in enumerate(clean_text(data).lower().split(b"\n"), 1)]
    rows = [(number, words) for number, words in lines if words and not words[0].startswith(b"c")]
    line, header = rows[0] if rows else (1, [])
    if len(header) != 4 + (b"ocr" in header) or header[0] != b"p" or header[1] not in _UNDIRECTED:
        raise at_line(line, "the header must be that of an undirected graph, such as 'p edge NODES EDGES'")
    *sides, promised = integers(header[2:], line)  # ocr gives the nodes of each side
    size = sum(sides)
    require_node_count(size, line)
    arcs = []
    colours = np.zeros(size, np.int64)
    weighted = False
    for number, words in rows[1:]:
        mark, values = (words[0], words[1:]) if words[0] in (b"e", b"n") else (b"", words)
        ends = integers(values[:2], number)
        weighted = weighted or len(values) == 3
        if len(values) not in (2, 2 + (mark == b"e")) or not all(0 < end <= size for end in ends[: 2 - (mark == b"n")]):
            raise at_line(number, f"expected an edge between two nodes from 1 to {size}, or 'n NODE COLOUR'")
        if mark == b"n":
            colours[ends[0] - 1] = ends[1]
        else:
            arcs.append(ends)
    try:
        graph = graph_of_rows(size, np.array(arcs, np.int64).reshape(-1, 2) - 1, colours)
    except ExpgenError as error:
        raise FormatError(f"with nodes counted from 0, {error}") from None
    if promised not in (len(arcs), graph.num_edges):
        raise at_line(line, f"the header promises {promised:,} edges and {len(arcs):,} follow")
    return Parsed(GraphSet.of([graph]), ["edge weights"] if weighted else [])


_BANNER = rb"^[ \t]*p[ \t]+(?!cnf)[a-z]+([ \t]+\d+){2,3}[ \t]*$"
FORMAT = Format(
    "dimacs-graph", "DIMACS or PACE graph", (".col", ".clq", ".gr"), without_options(parse), has_banner(_BANNER)
)
