"""The TU Dortmund layout: NAME_A.txt, NAME_graph_indicator.txt and optional label files."""

import io
import re
from collections.abc import Mapping

import numpy as np

from expgen.arrays import Array, dense_ids, owners
from expgen.errors import ExpgenError
from expgen.formats.source import FormatError, at_line, clean_text, integers
from expgen.graphs.convert import graph_of_arcs
from expgen.graphs.graph import Graph, relabelled, sorted_arcs
from expgen.graphs.graphset import GraphSet

PARTS = ("A", "graph_indicator", "graph_labels", "node_labels")

_DECIMAL = re.compile(rb"(?<!\S)-?\d{1,10}(\.\d{0,20}([eE][+-]?\d\d?)?|[eE][+-]?\d\d?)(?!\S)")


def parse(files: Mapping[str, bytes]) -> GraphSet:
    """`files` maps each part to its content. Node labels become colours."""
    tables = {part: _table(part, data, 2 if part == "A" else 1) for part, data in files.items()}
    if "graph_indicator" not in tables:
        raise FormatError("the TU file NAME_graph_indicator.txt is missing")
    owner, arcs = tables["graph_indicator"][:, 0], tables["A"] - 1
    colours = tables["node_labels"][:, 0] if "node_labels" in tables else np.zeros(len(owner), np.int64)
    if len(colours) != len(owner):
        raise FormatError(f"node_labels has {len(colours)} rows, and graph_indicator {len(owner)}")
    if arcs.size and (arcs.min() < 0 or arcs.max() >= len(owner)):
        raise FormatError(f"A names a node outside 1 to {len(owner)}")
    if (owner[arcs[:, 0]] != owner[arcs[:, 1]]).any():
        raise FormatError("A has an edge between two different graphs")
    try:
        listed_once = (arcs[:, 0] < arcs[:, 1]).all() or (arcs[:, 0] > arcs[:, 1]).all()
        union = Graph(len(owner), arcs, colours) if listed_once else graph_of_arcs(len(owner), arcs, colours)
    except ExpgenError as error:
        raise FormatError(f"in A, with nodes counted from 0, {error}") from None
    union = relabelled(union, np.argsort(np.argsort(owner, kind="stable")))
    graphs = GraphSet.cut(union, np.bincount(dense_ids(owner)))
    if "graph_labels" not in tables:
        return graphs
    if len(tables["graph_labels"]) != len(graphs):
        raise FormatError(f"graph_labels has {len(tables['graph_labels'])} rows for {len(graphs)} graphs")
    return graphs.with_data(graphs={"y": tables["graph_labels"][:, 0]})


def _table(part: str, data: bytes, columns: int) -> Array:
    values = []
    try:
        for number, line in enumerate(_DECIMAL.sub(_whole, re.sub(rb'[,;"]', b" ", clean_text(data))).split(b"\n"), 1):
            if words := line.split():
                if len(words) != columns:
                    raise at_line(number, f"expected {columns} value{'s' * (columns - 1)}, not {len(words)}")
                values += integers(words, number)
    except FormatError as error:
        raise FormatError(f"in {part}, {error}") from None
    return np.array(values, np.int64).reshape(-1, columns)


def _whole(number: re.Match[bytes]) -> bytes:
    """NumPy writes 3 as 3.000e+00 unless it is told otherwise."""
    value = float(number[0])
    return b"%d" % value if value.is_integer() else number[0]


def to_files(graphs: GraphSet) -> dict[str, bytes]:
    tables = {
        "A": sorted_arcs(graphs.union().edges).T + 1,
        "graph_indicator": owners(graphs.num_nodes) + 1,
        "node_labels": graphs.node_data.get("label", graphs.colours),
        "graph_labels": graphs.graph_data.get("y", np.zeros(len(graphs), int)),
    }
    files = {}
    for part, table in tables.items():
        file = io.BytesIO()
        np.savetxt(file, table, fmt="%d", delimiter=", ")
        files[part] = file.getvalue()
    return files
