"""GraphML, GML, Matrix Market and DIMACS graphs, each through a library's reader."""

import io
import re
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from expgen.errors import ExpgenError
from expgen.formats.base import Format
from expgen.formats.source import FormatError, at_line, clean_text, integers, require_node_count
from expgen.graphs.convert import graph_of_arcs, graph_of_rows
from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.igraph_import import igraph


@contextmanager
def _library_errors() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except ExpgenError as error:
        raise FormatError(str(error).removesuffix(": call to_undirected() first")) from None
    except Exception as error:  # on a damaged file, these readers can raise nearly anything
        reason = re.sub(r"^Error at \S+ ", "", str(error).strip().partition("\n")[0])
        raise FormatError(f"it cannot be read: {reason[:120] or type(error).__name__}") from None


def parse_graphml(data: bytes) -> GraphSet:
    from networkx.readwrite.graphml import GraphMLReader

    # The declaration may name an encoding that the text no longer has.
    text = re.sub(rb"\A\s*<\?xml[^>]*\?>", b"", clean_text(data))
    with _library_errors():
        reader = GraphMLReader()
        sources = list(reader(string=text.replace(b"<graphml>", f'<graphml xmlns="{reader.NS_GRAPHML}">'.encode())))
        if len(sources) < len(reader.xml.findall(".//{*}graph")):
            raise FormatError("graphs inside nodes are not supported")
        if sum(map(len, sources)) != len(reader.xml.findall(".//{*}node")):
            raise FormatError("it must declare each node once, and its edges may name only those")
        return GraphSet.of(list(map(Graph.from_networkx, sources)))


def parse_gml(data: bytes) -> GraphSet:
    import networkx

    with _library_errors():
        return GraphSet.of([Graph.from_networkx(networkx.parse_gml(clean_text(data).decode(), label=None))])


def parse_matrix_market(data: bytes) -> GraphSet:
    """An adjacency matrix. Every entry that is not 0 is an edge."""
    from scipy.io import mminfo, mmread
    from scipy.sparse import coo_array

    text = b"".join(line.strip() + b"\n" for line in clean_text(data).split(b"\n") if line.strip())
    if stray := re.search(rb"\0|^(?!%).*?[^-+.\deE\s]", text, re.MULTILINE):  # SciPy would stop there, and go on
        raise FormatError(f"{stray[0][-30:].decode(errors='replace')!r} is not a row of numbers")
    with _library_errors():
        size, columns, entries, *_ = mminfo(io.BytesIO(text))
        if size != columns:
            raise FormatError(f"an adjacency matrix is square, and this one is {size:,} by {columns:,}")
        if entries > len(text):
            raise FormatError(f"it promises {entries:,} entries, so the file may be cut short")
        require_node_count(size, 2)
        matrix = coo_array(mmread(io.BytesIO(text)))
        return GraphSet.of([graph_of_arcs(size, np.stack([matrix.row, matrix.col], axis=1)[matrix.data != 0])])


def parse_dimacs_graph(data: bytes) -> GraphSet:
    lines = [(number, line.split()) for number, line in enumerate(clean_text(data).lower().split(b"\n"), 1)]
    rows = [(number, words) for number, words in lines if words and not words[0].startswith(b"c")]
    line, header = rows[0] if rows else (1, [])
    if len(header) != 4 or header[0] != b"p" or header[1] not in (b"edge", b"edges", b"col"):
        raise at_line(line, "the header must read 'p edge NODES EDGES'")
    size, promised = integers(header[2:], line)
    require_node_count(size, line)
    # igraph neither counts the edges nor names a faulty line.
    for number, words in rows[1:]:
        if len(words) != 3 or words[0] != b"e" or not all(0 < end <= size for end in integers(words[1:], number)):
            raise at_line(number, f"expected 'e' and two nodes from 1 to {size}")
    with _library_errors(), tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph.col")
        path.write_bytes(b"".join([b"p edge %d 0\n" % size, *(b" ".join(words) + b"\n" for _, words in rows[1:])]))
        arcs = igraph().GraphBase.Read_DIMACS(str(path), directed=True)[0].get_edgelist()
        graph = graph_of_rows(size, np.array(arcs, np.int64).reshape(-1, 2))
    if promised not in (len(arcs), graph.num_edges):
        raise at_line(line, f"the header promises {promised:,} edges and {len(arcs):,} follow")
    return GraphSet.of([graph])


def _has(pattern: bytes) -> Callable[[bytes], bool]:
    return lambda text: re.search(pattern, text, re.MULTILINE | re.IGNORECASE) is not None


FORMATS = (
    Format("graphml", "GraphML", (".graphml",), parse_graphml, _has(rb"<graphml[\s>]")),
    Format("gml", "GML", (".gml",), parse_gml, _has(rb"^[ \t]*graph\s*\[")),
    Format("matrix-market", "Matrix Market", (".mtx",), parse_matrix_market, _has(rb"^[ \t]*%%?MatrixMarket\s")),
    Format(
        "dimacs-graph", "DIMACS graph", (".col", ".clq"), parse_dimacs_graph, _has(rb"^[ \t]*p\s+(edges?|col)\s+\d")
    ),
)
