"""Graphs as a Parquet table with a row for each."""

import io
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from expgen.graphs.arcs import Arcs
from expgen.graphs.assembly import assembled
from expgen.graphs.graphset import ARCS, ORDERED_LINKS, GraphSet
from expgen.graphs.links import Links
from expgen.store.manifest import Json
from expgen.support.arrays import Array, offsets, owners, ranges
from expgen.support.errors import ExpgenError

LINKS_COLUMN, TYPES_COLUMN = "edge_label_index", "edge_type"


def _pyarrow() -> Any:
    try:
        import pyarrow.parquet
    except ImportError:
        raise ExpgenError('Parquet needs the publish extra: run pip install ".[publish]" in expgen\'s folder') from None
    return pyarrow


def to_bytes(graphs: GraphSet, ids: Sequence[str]) -> bytes:
    """Write the table.

    As in PyG, `edge_index` has the sources and then the targets, with every undirected edge in both directions.
    """
    arrow = _pyarrow()

    def lists(values: Any, lengths: Array) -> Any:
        return arrow.ListArray.from_arrays(offsets(lengths).astype(np.int32), values)

    def two_lists(ends: Array, lengths: Array) -> Any:
        firsts = offsets(lengths)[:-1]
        starts = np.stack([firsts, firsts + ends.shape[1]], axis=1).ravel()
        halves = lists(ends.ravel()[ranges(starts, np.repeat(lengths, 2))], np.repeat(lengths, 2))
        return lists(halves, np.full(len(graphs), 2))

    def widened(values: Array) -> Array:
        return values if values.dtype.kind == "f" else values.astype(np.int64)

    arcs = graphs.all_arcs
    ends = widened(arcs.rows[:, :2].T)
    columns = {"id": list(ids), "num_nodes": graphs.num_nodes, "edge_index": two_lists(ends, arcs.counts)}
    if graphs.arcs:
        columns[TYPES_COLUMN] = lists(widened(arcs.rows[:, 2]), arcs.counts)
    if links := graphs.links:
        columns[LINKS_COLUMN] = two_lists(widened(links.ends.T), links.counts)
        columns |= {name: lists(widened(values), links.counts) for name, values in links.data.items()}
    for name, values in ({"node_type": graphs.colours} | graphs.node_data).items():
        columns[name] = lists(widened(values), graphs.num_nodes)
    columns |= {name: widened(values) for name, values in graphs.graph_data.items()}
    file = io.BytesIO()
    arrow.parquet.write_table(arrow.table(columns), file, row_group_size=10_000)
    return file.getvalue()


def column_names(schema: Json) -> list[str]:
    links = [LINKS_COLUMN, *schema["link"]] if "link" in schema else []
    types = [TYPES_COLUMN] if ARCS in schema.get("structure", ()) else []
    return ["id", "num_nodes", "edge_index", *types, "node_type", *schema["node"], *links, *schema["graph"]]


def from_bytes(data: bytes, schema: Json) -> tuple[GraphSet, list[str]]:
    """The graphs and their ids. Raises ValueError if the table is malformed."""
    arrow = _pyarrow()
    try:
        table = arrow.parquet.read_table(io.BytesIO(data))
        if set(table.column_names) != set(column_names(schema)):
            raise ValueError("its columns are not those listed")
        column = {name: table[name].combine_chunks() for name in table.column_names}
        num_nodes = column["num_nodes"].to_numpy()
        pairs, num_arcs = _pairs(column, "edge_index")
        has_arcs = TYPES_COLUMN in column
        types = _flattened(column, TYPES_COLUMN, num_arcs) if has_arcs else np.zeros(len(pairs), np.int64)
        node_data = {name: _flattened(column, name, num_nodes) for name in ("node_type", *schema["node"])}
        graph_data = {name: column[name].to_numpy() for name in schema["graph"]}
        links = None
        if "link" in schema:
            ends, counts = _pairs(column, LINKS_COLUMN)
            labels = {name: _flattened(column, name, counts) for name in schema["link"]}
            links = Links(counts, ends, labels, ORDERED_LINKS in schema.get("structure", ()))
    except (arrow.ArrowException, AttributeError, OSError) as error:
        raise ValueError(str(error)) from None

    arcs = Arcs(num_arcs, np.column_stack([pairs, types]))
    graphs = assembled(num_nodes, node_data.pop("node_type"), arcs)
    if not np.array_equal(graphs.all_arcs.rows, arcs.rows) or (graphs.arcs and not has_arcs):
        raise ValueError("edge_index must be in order, and list every undirected edge in both directions")
    graphs = replace(graphs, node_data=node_data, graph_data=graph_data, links=links, arcs=arcs if has_arcs else None)
    return graphs, column["id"].to_pylist()


def rows_of(data: bytes) -> list[dict[str, Any]]:
    """Read any Parquet table. Raises ValueError if it is malformed."""
    arrow = _pyarrow()
    try:
        return list(arrow.parquet.read_table(io.BytesIO(data)).to_pylist())
    except (arrow.ArrowException, OSError) as error:
        raise ValueError(str(error)) from None


def _pairs(columns: dict[str, Any], name: str) -> tuple[Array, Array]:
    """Read a column that has two lists for each graph. Return all the pairs of nodes, and each graph's number."""
    halves = columns[name].flatten()
    lengths = halves.value_lengths().to_numpy().astype(np.int64)
    if len(lengths) != 2 * len(columns[name]) or not np.array_equal(lengths[::2], lengths[1::2]):
        raise ValueError(f"{name} must be two lists of one length")
    ends = halves.flatten().to_numpy()
    is_source = owners(lengths) % 2 == 0
    return np.stack([ends[is_source], ends[~is_source]], axis=1), lengths[::2]


def _flattened(columns: dict[str, Any], name: str, lengths: Array) -> Array:
    if not np.array_equal(columns[name].value_lengths().to_numpy(), lengths):
        raise ValueError(f"the column {name} has a list of the wrong length")
    return np.asarray(columns[name].flatten().to_numpy())
