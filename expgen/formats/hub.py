"""The graph datasets of the Hugging Face Hub, as JSON Lines or Parquet: a row for each graph, in PyG's terms."""

import json
from typing import Any

import numpy as np

from expgen.formats.base import NAMING_OPTIONS, Format, Parsed, Reading, has_banner
from expgen.formats.objects import parse_sources
from expgen.formats.source import MAX_NODES, FormatError, at_line, decoded
from expgen.graphs.foreign import Source, of_pyg_attributes
from expgen.store import parquet
from expgen.support.errors import ExpgenError

_PYG_NAMES = {"node_feat": "x", "edge_feat": "edge_attr"}


def parse_lines(data: bytes, reading: Reading) -> Parsed:
    sources, lines = [], []
    for number, line in enumerate(decoded(data).split("\n"), 1):
        try:
            if line.strip():
                sources.append(_source(json.loads(line), reading))
                lines.append(f"line {number}")
        except (ValueError, RecursionError) as error:
            raise at_line(
                number, "it is not valid JSON" if isinstance(error, json.JSONDecodeError) else str(error)
            ) from None
    return _parsed(sources, reading)._replace(origins=lines)


def parse_parquet(data: bytes, reading: Reading) -> Parsed:
    try:
        rows = parquet.rows_of(data)
    except ValueError as error:
        raise FormatError(
            str(error) if isinstance(error, ExpgenError) else f"it is no Parquet table: {error}"
        ) from None
    sources = []
    for number, row in enumerate(rows):
        try:
            sources.append(_source(row, reading))
        except ValueError as error:
            raise FormatError(f"row {number}: {error}") from None
    return _parsed(sources, reading)


def _source(row: Any, reading: Reading) -> Source:
    if not isinstance(row, dict) or "edge_index" not in row:
        raise ValueError("a graph needs the column edge_index")
    named = (*reading.keep.node_attrs, *reading.keep.edge_attrs)
    held: dict[Any, Any] = {name if name in named else _PYG_NAMES.get(name, name): value for name, value in row.items()}
    for name in ("edge_index", "x", "edge_attr"):
        try:
            kind = np.asarray(held.get(name) or 0).dtype.kind
        except ValueError:
            raise ValueError(f"the rows of {name} differ in their length") from None
        if kind not in "biuf":
            raise ValueError(f"{name} must hold numbers")
    if not isinstance(held.get("num_nodes", 0), int | None):
        raise ValueError("num_nodes must be a whole number")
    source = of_pyg_attributes(held, reading.keep.node_attrs, reading.keep.edge_attrs)
    if not 0 <= source.num_nodes <= MAX_NODES:
        raise ValueError(f"a graph must have 0 to {MAX_NODES:,} nodes")
    if held.get("num_nodes") not in (None, source.num_nodes):
        raise ValueError(f"num_nodes is {held['num_nodes']}, and {source.num_nodes} nodes have features")
    return source


def _parsed(sources: list[Source], reading: Reading) -> Parsed:
    # The Hub lists a graph's several labels in one flat row, and PyG keeps a flat row for the labels of nodes.
    for name in reading.targets or ("y",):
        rows = [source for source in sources if isinstance(source.others.get(name), list)]
        if any(len(source.others[name]) != source.num_nodes for source in rows):
            for source in (source for source in rows if len(source.others[name]) > 1):
                source.others[name] = [source.others[name]]
    try:
        return parse_sources(sources, reading)
    except ExpgenError as error:
        raise FormatError(str(error)) from None


FORMATS = (
    Format(
        "jsonl",
        "JSON Lines",
        (".jsonl", ".ndjson"),
        parse_lines,
        has_banner(rb'\A\s*\{.*"edge_index"'),
        options=NAMING_OPTIONS,
    ),
    Format(
        "parquet",
        "Parquet",
        (".parquet",),
        parse_parquet,
        lambda data: data[:4] == b"PAR1",
        True,
        options=NAMING_OPTIONS,
    ),
)
