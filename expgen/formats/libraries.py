"""GraphML, GML and Matrix Market, each through a library's reader."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from expgen.formats.base import NAMING_OPTIONS, Format, Parsed, Reading, has_banner, without_options
from expgen.formats.objects import parse_sources
from expgen.formats.source import FormatError, clean_text, require_node_count
from expgen.graphs.assembly import legend_of
from expgen.graphs.convert import sources_of
from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.support.errors import ExpgenError


@contextmanager
def _library_errors() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except ExpgenError as error:
        raise FormatError(str(error)) from None
    except Exception as error:  # on a damaged file, these readers can raise nearly anything
        reason = re.sub(r"^Error at \S+ ", "", str(error).strip().partition("\n")[0])
        raise FormatError(f"it cannot be read: {reason[:120] or type(error).__name__}") from None


def parse_graphml(data: bytes, reading: Reading) -> Parsed:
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
        for source in sources:
            _fill_in_defaults(reader, "node", list(source.nodes.values()))
            _fill_in_defaults(reader, "edge", [attributes for *_, attributes in source.edges(data=True)])
            for name in ("node_default", "edge_default"):
                source.graph.pop(name, None)
        return _parsed(sources, reading)


def _fill_in_defaults(reader: Any, owner: str, rows: list[dict[str, Any]]) -> None:
    for key in reader.xml.findall("{*}key"):
        default = key.find("{*}default")
        if default is not None and key.get("attr.name") and key.get("for", "all") in (owner, "all"):
            kind = reader.python_type[key.get("attr.type", "string")]
            value = reader.convert_bool[default.text.lower()] if kind is bool else kind(default.text or "")
            for attributes in rows:
                attributes.setdefault(key.get("attr.name"), value)


def _parsed(graphs: list[Any], reading: Reading) -> Parsed:
    sources = sources_of(graphs, reading.keep)
    for source in sources:
        source.edges.pop("id", None)  # which these formats give every edge
    # GML's `label` is a node's name, and so no label to predict.
    return parse_sources(sources, reading, has_usual_labels=False)


def parse_gml(data: bytes, reading: Reading) -> Parsed:
    import networkx

    def respelled(token: re.Match[str]) -> str:
        """Respell a number for networkx, which needs NAN, INF and 1.0e-05 in place of NaN, Inf and 1e-05."""
        return token[0] if token[0].startswith('"') else token[0].upper().replace("E", ".0E")

    text = re.sub(
        r'"[^"]*"|(?<=\s)[+-]?(NaN|nan|Inf|inf|\d+[eE][+-]?\d+)(?=[\s\]])', respelled, clean_text(data).decode()
    )
    with _library_errors():
        return _parsed([networkx.parse_gml(text, label=None)], reading)


def parse_matrix_market(data: bytes) -> Parsed:
    """Read an adjacency matrix, in which every entry that is not 0 is an arc from its row to its column."""
    from scipy.io import mminfo, mmread
    from scipy.sparse import coo_array

    text = b"".join(line.strip() + b"\n" for line in clean_text(data).split(b"\n") if line.strip())
    text = re.sub(rb"\A%%?matrixmarket", b"%%MatrixMarket", text.lower())  # the format ignores case, and SciPy does not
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
        graphs = GraphSet.of([Graph.from_arcs(size, np.stack([matrix.row, matrix.col], axis=1)[matrix.data != 0])])
    return Parsed(graphs, [] if np.isin(matrix.data, (0, 1)).all() else ["edge weights"], legend_of(graphs))


FORMATS = (
    Format("graphml", "GraphML", (".graphml",), parse_graphml, has_banner(rb"<graphml[\s>]"), options=NAMING_OPTIONS),
    Format("gml", "GML", (".gml",), parse_gml, has_banner(rb"^[ \t]*graph\s*\["), options=NAMING_OPTIONS),
    Format(
        "matrix-market",
        "Matrix Market",
        (".mtx",),
        without_options(parse_matrix_market),
        has_banner(rb"^[ \t]*%%?MatrixMarket\s"),
    ),
)
