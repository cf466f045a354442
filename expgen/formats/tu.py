"""The TU Dortmund layout: NAME_A.txt, NAME_graph_indicator.txt and optional label files."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from expgen.dataset import Dataset
from expgen.formats.base import Export, Format, Parsed, Pieces, lines_of, splits_file, tags_and_classes, value_lines
from expgen.formats.source import FormatError, at_line, clean_text, integers, log, naming, plain_name, read_bytes
from expgen.graphs.convert import graph_of_rows
from expgen.graphs.graph import relabelled, sorted_arcs
from expgen.graphs.graphset import GraphSet
from expgen.support.arrays import Array, dense_ids, owners
from expgen.support.errors import ExpgenError
from expgen.target import Target

PARTS = ("A", "graph_indicator", "graph_labels", "node_labels")

_DECIMAL = re.compile(rb"(?<!\S)-?\d{1,10}(\.\d{0,20}([eE][+-]?\d\d?)?|[eE][+-]?\d\d?)(?!\S)")


def parse(files: Mapping[str, bytes]) -> GraphSet:
    """Read the graphs from `files`, which maps the name of each part to its content.

    Node labels become colours. Loops and repeated rows are dropped, as PyG drops them.
    """
    tables = {part: _table(part, data, {"A": 2, "node_labels": None}.get(part, 1)) for part, data in files.items()}
    if "graph_indicator" not in tables:
        raise FormatError("the TU file NAME_graph_indicator.txt is missing")
    owner, arcs = tables["graph_indicator"][:, 0], tables["A"] - 1
    labels = tables.get("node_labels", np.zeros((len(owner), 1), np.int64))
    colours = labels[:, 0] if labels.shape[1] == 1 else np.unique(labels, axis=0, return_inverse=True)[1].ravel()
    if len(colours) != len(owner):
        raise FormatError(f"node_labels has {len(colours)} rows, and graph_indicator {len(owner)}")
    if arcs.size and (arcs.min() < 0 or arcs.max() >= len(owner)):
        raise FormatError(f"A names a node outside 1 to {len(owner)}")
    if (owner[arcs[:, 0]] != owner[arcs[:, 1]]).any():
        raise FormatError("A has an edge between two different graphs")
    if not arcs.size:
        log.warning("the TU file A is empty, so no graph has an edge")
    if loops := np.count_nonzero(arcs[:, 0] == arcs[:, 1]):
        log.warning("%d self-loops in the TU file A are left out, as PyG leaves them out", loops)
    arcs = np.unique(arcs[arcs[:, 0] != arcs[:, 1]], axis=0)
    try:
        union = graph_of_rows(len(owner), arcs, colours)
    except ExpgenError as error:
        raise FormatError(f"in A, with nodes counted from 0, {error}") from None
    union = relabelled(union, np.argsort(np.argsort(owner, kind="stable")))
    graphs = GraphSet.cut(union, np.bincount(dense_ids(owner)))
    if "graph_labels" not in tables:
        return graphs
    if len(tables["graph_labels"]) != len(graphs):
        raise FormatError(f"graph_labels has {len(tables['graph_labels'])} rows for {len(graphs)} graphs")
    return graphs.with_data(graphs={"y": tables["graph_labels"][:, 0]})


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
    tables = {
        "A": sorted_arcs(graphs.union().edges).T + first_node,
        "graph_indicator": owners(graphs.num_nodes) + first_graph,
        "node_labels": tags,
        "graph_labels": classes,
    }
    return {
        part: ((", ".join(["%d"] * table.ndim) + "\n") * len(table) % tuple(table.ravel().tolist())).encode()
        for part, table in tables.items()
    }


def read_folder(files: list[Path]) -> tuple[Parsed, list[Path]] | None:
    names = {plain_name(path).lower(): path for path in files}
    prefixes = [name.removesuffix("a.txt") for name in names if name.endswith("_a.txt")]
    if len(prefixes) != 1 or not any(name.startswith(prefixes[0] + "graph_") for name in names):
        return None
    expected = {part: f"{prefixes[0]}{part.lower()}.txt" for part in PARTS}
    parts = {part: names[name] for part, name in expected.items() if name in names}
    with naming(files[0].parent):
        return Parsed(parse({part: read_bytes(path) for part, path in parts.items()})), list(parts.values())


def write(data: Dataset, export: Export) -> Pieces:
    folder = f"{export.name}/raw/"
    arguments = ""
    nodes = 0
    classes = set()
    target = data.target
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


FORMAT = Format("tu", "TU", has_tags=True, read_folder=read_folder, write=write)
