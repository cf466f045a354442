"""The TU Dortmund layout: NAME_A.txt, NAME_graph_indicator.txt and optional label files."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from expgen.dataset import Dataset
from expgen.formats.base import (
    Export,
    Format,
    Parsed,
    Pieces,
    Reading,
    lines_of,
    splits_file,
    tags_and_classes,
    value_lines,
)
from expgen.formats.labels import Labels
from expgen.formats.numbers import real_number
from expgen.formats.source import (
    FormatError,
    at_line,
    clean_text,
    decoded,
    integers,
    log,
    naming,
    plain_name,
    read_bytes,
)
from expgen.graphs import arcs as arc_rows
from expgen.graphs.assembly import NO_TYPES, legend_of
from expgen.graphs.columns import Column
from expgen.graphs.graph import all_arcs, distinct_edges, graph_of_sorted_arcs, relabelled
from expgen.graphs.graphset import GraphSet
from expgen.graphs.legend import PLAIN, Legend, Types
from expgen.support.arrays import Array, dense_ids, owners
from expgen.support.errors import ExpgenError, OptionError
from expgen.target import Target

PARTS = ("A", "graph_indicator", "graph_labels", "node_labels", "edge_labels", "graph_attributes")
LEGEND_FILE = "legend.json"
"""Our exports have this file where the TU files alone would not say what the graphs are."""

_DECIMAL = re.compile(rb"(?<!\S)-?\d{1,10}(\.\d{0,20}([eE][+-]?\d\d?)?|[eE][+-]?\d\d?)(?!\S)")


def parse(files: Mapping[str, bytes], known: Legend | None = None) -> Parsed:
    """Read the graphs from `files`, which maps the name of each part to its content.

    Node labels become colours, and edge labels become types. Repeated rows are dropped, as PyG drops them. So are
    loops, unless the legend of one of our exports is `known`.
    """
    widths = {"A": 2, "graph_indicator": 1, "graph_labels": 1}
    tables = {part: _table(part, data, widths.get(part)) for part, data in files.items() if part != "graph_attributes"}
    if "graph_indicator" not in tables:
        raise FormatError("the TU file NAME_graph_indicator.txt is missing")
    owner, ends = tables["graph_indicator"][:, 0], tables["A"] - 1
    for part, other, rows in (("node_labels", "graph_indicator", len(owner)), ("edge_labels", "A", len(ends))):
        if len(tables.setdefault(part, np.zeros((rows, 1), np.int64))) != rows:
            raise FormatError(f"{part} has {len(tables[part])} rows, and {other} {rows}")
    if ends.size and (ends.min() < 0 or ends.max() >= len(owner)):
        raise FormatError(f"A names a node outside 1 to {len(owner)}")
    if (owner[ends[:, 0]] != owner[ends[:, 1]]).any():
        raise FormatError("A has an edge between two different graphs")
    if not ends.size:
        log.warning("the TU file A is empty, so no graph has an edge")

    labels, types = tables["node_labels"], tables["edge_labels"]
    colours = labels[:, 0] if labels.shape[1] == 1 else np.unique(labels, axis=0, return_inverse=True)[1].ravel()
    if known:
        _require_explained(known, colours, types)
        arcs, edge_types = arc_rows.distinct(np.column_stack([ends, types])), known.edges
        left_out: list[Any] = []
    else:
        arcs, edge_types, left_out = _foreign_arcs(ends, types)
    union = relabelled(graph_of_sorted_arcs(arcs, colours), np.argsort(np.argsort(owner, kind="stable")))
    graphs = GraphSet.cut(union, np.bincount(dense_ids(owner)))
    parsed = Parsed(graphs, left_out, legend_of(graphs, known.nodes if known else NO_TYPES, edge_types))

    if "graph_attributes" in files:
        values = _values(files["graph_attributes"], len(graphs))
        return parsed._replace(labels=Labels("graph", values, are_values=True))
    if "graph_labels" not in tables:
        return parsed
    if len(tables["graph_labels"]) != len(graphs):
        raise FormatError(f"graph_labels has {len(tables['graph_labels'])} rows for {len(graphs)} graphs")
    return parsed._replace(graphs=graphs.with_data(graphs={"y": tables["graph_labels"][:, 0]}))


def _require_explained(legend: Legend, colours: Array, types: Array) -> None:
    has_nodes = not legend.nodes.names or np.isin(colours, range(len(legend.nodes.names))).all()
    if not has_nodes or types.shape[1] != 1 or not np.isin(types, range(legend.edge_types)).all():
        raise FormatError(f"{LEGEND_FILE} does not list all the labels of the nodes and the edges")


def _foreign_arcs(ends: Array, labels: Array) -> tuple[Array, Types, list[str]]:
    """Return the arcs, their types, and what was left out. A file that has no edge both ways is undirected."""
    is_loop = ends[:, 0] == ends[:, 1]
    column = Column.of_rows(labels[~is_loop])
    column = column._replace(palette=[row[0] if len(row) == 1 else row for row in column.palette])
    numbers, types = column.as_types()
    arcs = arc_rows.distinct(np.column_stack([ends[~is_loop], numbers]))
    if len(distinct_edges(arcs)) == len(np.unique(arcs[:, 0] << 32 | arcs[:, 1])):
        arcs = arc_rows.distinct(arc_rows.both_ways(arcs))
    if is_loop.any():
        log.warning("%d self-loops in the TU file A are left out, as PyG leaves them out", is_loop.sum())
    return arcs, types if len(types.names) > 1 else NO_TYPES, ["self-loops"] if is_loop.any() else []


def _values(data: bytes, graphs: int) -> Array:
    lines = enumerate(clean_text(data).decode().replace('"', "").split("\n"), 1)
    rows = [(number, re.split(r"\s*[,;\s]\s*", line.strip(" \t,;"))) for number, line in lines if line.strip(" \t,;")]
    try:
        values = [[real_number(cell, number) for cell in cells] for number, cells in rows]
    except FormatError as error:
        raise FormatError(f"in graph_attributes, {error}") from None
    if len(values) != graphs or len(set(map(len, values))) > 1:
        raise FormatError(f"graph_attributes must have {graphs} rows of equally many numbers, one for each graph")
    return np.array(values)


def _table(part: str, data: bytes, columns: int | None) -> Array:
    """Read one part as a table of whole numbers. If `columns` is None, the first row sets the number of columns."""
    values = []
    try:
        for number, line in enumerate(_DECIMAL.sub(_whole, re.sub(rb'[,;"]', b" ", clean_text(data))).split(b"\n"), 1):
            if words := line.split():
                columns = columns or len(words)
                if len(words) != columns:
                    raise at_line(number, f"it has {len(words)} columns, not {columns}")
                values += integers(words, number)
    except FormatError as error:
        raise FormatError(f"in {part}, {error}") from None
    return np.array(values, np.int64).reshape(-1, columns or 1)


def _whole(number: re.Match[bytes]) -> bytes:
    """Write a whole number without a decimal point, since NumPy saves 3 as 3.000e+00 by default."""
    value = float(number[0])
    return b"%d" % value if value.is_integer() else number[0]


def to_files(graphs: GraphSet, target: Target, first_graph: int = 1, first_node: int = 1) -> dict[str, bytes]:
    tags, classes = tags_and_classes(graphs, target)
    arcs = all_arcs(graphs.union())
    tables = {
        "A": arcs[:, :2] + first_node,
        "graph_indicator": owners(graphs.num_nodes) + first_graph,
        "node_labels": tags,
        "graph_labels": classes,
    }
    if target.legend.edge_types > 1:
        tables["edge_labels"] = arcs[:, 2]
    return {
        part: ((", ".join(["%d"] * table.ndim) + "\n") * len(table) % tuple(table.ravel().tolist())).encode()
        for part, table in tables.items()
    }


def read_folder(files: list[Path], reading: Reading) -> tuple[Parsed, list[Path]] | None:
    names = {plain_name(path).lower(): path for path in files}
    prefixes = [name.removesuffix("a.txt") for name in names if name.endswith("_a.txt")]
    if len(prefixes) != 1 or not any(name.startswith(prefixes[0] + "graph_") for name in names):
        return None
    expected = {part: f"{prefixes[0]}{part.lower()}.txt" for part in PARTS}
    parts = {part: names[name] for part, name in expected.items() if name in names}
    if set(reading.targets) - {"graph_labels", "graph_attributes"} or len(reading.targets) > 1:
        raise OptionError("in a TU folder, --target is either graph_labels or graph_attributes")
    labels = [part for part in reading.targets or ("graph_labels", "graph_attributes") if part in parts][:1]
    if reading.targets and not labels:
        raise OptionError(f"{files[0].parent} has no file of {reading.targets[0]}")
    unused = {"graph_labels", "graph_attributes"} - set(labels) | {name.replace(" ", "_") for name in reading.keep.drop}
    parts = {part: path for part, path in parts.items() if part not in unused - {"A", "graph_indicator"}}
    legend_file = [names[LEGEND_FILE]] if LEGEND_FILE in names else []
    with naming(files[0].parent):
        known = _legend(legend_file[0]) if legend_file else None
        return parse({part: read_bytes(path) for part, path in parts.items()}, known), [*parts.values(), *legend_file]


def _legend(path: Path) -> Legend:
    try:
        return msgspec.json.decode(decoded(read_bytes(path)), type=Legend)
    except msgspec.DecodeError as error:
        raise FormatError(f"{path.name} is damaged: {error}") from None


def write(data: Dataset, export: Export) -> Pieces:
    folder = f"{export.name}/raw/"
    arguments = ""
    nodes = 0
    classes = set()
    target = data.target
    legend = target.legend
    if target.per_node and not target.values and (legend.nodes.names or legend.has_arcs) and len(target.node_types) > 1:
        raise ExpgenError("--format tu has one number for each node, so it cannot hold both node types and node labels")
    if legend.multigraph or legend.loops:
        export.warn("TUDataset merges parallel edges and leaves out loops. expgen reads the folder with all of them")
    if legend != PLAIN:
        yield folder + LEGEND_FILE, msgspec.json.encode(legend.with_storable_names())
    if target.per_node and target.values:
        export.warn("TUDataset puts the counts in the first columns of x: move them to y before training")
    elif target.per_node:
        export.warn("TUDataset puts the node labels in x: move them to y before training, or they leak")
    for start, graphs, _ in data.chunks():
        files = to_files(graphs, target, start + 1, nodes + 1)
        nodes += len(graphs.colours)
        classes |= set(tags_and_classes(graphs, target)[1].tolist())
        if target.ranks:
            files["node_attributes"] = lines_of(target.features(graphs)[:, 0])
        if target.node_labels:  # under a name that TUDataset does not read into x
            files[target.node_labels] = lines_of(graphs.node_data[target.node_labels])
        if target.values:
            files[f"{target.per}_attributes"] = value_lines(graphs, target)
        if target.values or not target.arrays or target.per == "link":
            del files["graph_labels"]
        arguments = ", use_node_attr=True" if "node_attributes" in files else ""
        yield from ((f"{folder}{export.name}_{part}.txt", content) for part, content in files.items())
    yield from splits_file(data, folder, data.splits)
    if not graphs.num_edges[-1]:
        export.warn("the last graph has no edges, and TUDataset loses such graphs at the end: move it forward")
    if classes != set(range(len(classes))):
        export.warn(
            f"TUDataset renumbers the graph labels, {min(classes)} to {max(classes)}, as 0 to {len(classes) - 1}"
        )
    export.advice = f"Open it with torch_geometric.datasets.TUDataset({str(export.out)!r}, {export.name!r}{arguments})"


FORMAT = Format("tu", "TU", has_tags=True, read_folder=read_folder, options=("--target",), write=write, holds_arcs=True)
