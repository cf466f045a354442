"""Graphs as a Parquet table with a row for each."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np

from expgen.graphs.graph import sorted_arcs
from expgen.graphs.graphset import GraphSet
from expgen.store.manifest import Json
from expgen.support.arrays import Array, offsets, owners, ranges
from expgen.support.errors import ExpgenError


def _pyarrow() -> Any:
    try:
        import pyarrow.parquet
    except ImportError:
        raise ExpgenError('Parquet needs the publish extra: run pip install ".[publish]" in expgen\'s folder') from None
    return pyarrow


def to_bytes(graphs: GraphSet, ids: Sequence[str]) -> bytes:
    """Write the table.

    As in PyG, `edge_index` has the sources and then the targets, with every edge in both directions.
    """
    arrow = _pyarrow()

    def lists(values: Any, lengths: Array) -> Any:
        return arrow.ListArray.from_arrays(offsets(lengths).astype(np.int32), values)

    lengths = 2 * graphs.num_edges
    arcs = sorted_arcs(graphs.union().edges) - np.repeat(graphs.node_bounds[:-1], lengths)
    starts = np.stack([offsets(lengths)[:-1], offsets(lengths)[:-1] + arcs.shape[1]], axis=1).ravel()
    halves = lists(arcs.ravel()[ranges(starts, np.repeat(lengths, 2))], np.repeat(lengths, 2))
    columns = {"id": list(ids), "num_nodes": graphs.num_nodes, "edge_index": lists(halves, np.full(len(graphs), 2))}
    for name, values in ({"node_type": graphs.colours} | graphs.node_data).items():
        columns[name] = lists(values.astype(np.int64), graphs.num_nodes)
    columns |= {name: values.astype(np.int64) for name, values in graphs.graph_data.items()}
    file = io.BytesIO()
    arrow.parquet.write_table(arrow.table(columns), file, row_group_size=10_000)
    return file.getvalue()


def from_bytes(data: bytes, schema: Json) -> tuple[GraphSet, list[str]]:
    """The graphs and their ids. Raises ValueError if the table is malformed."""
    arrow = _pyarrow()
    try:
        table = arrow.parquet.read_table(io.BytesIO(data))
        if set(table.column_names) != {"id", "num_nodes", "edge_index", "node_type", *schema["node"], *schema["graph"]}:
            raise ValueError("its columns are not those listed")
        column = {name: table[name].combine_chunks() for name in table.column_names}
        num_nodes, halves = column["num_nodes"].to_numpy(), column["edge_index"].flatten()
        lengths, ends = halves.value_lengths().to_numpy().astype(np.int64), halves.flatten().to_numpy()
        node_data = {name: column[name].flatten().to_numpy() for name in ("node_type", *schema["node"])}
        if any(not np.array_equal(column[name].value_lengths().to_numpy(), num_nodes) for name in node_data):
            raise ValueError("a column of node values has the wrong length")
        graph_data = {name: column[name].to_numpy() for name in schema["graph"]}
    except (arrow.ArrowException, AttributeError, OSError) as error:
        raise ValueError(str(error)) from None
    if len(lengths) != 2 * len(num_nodes) or not np.array_equal(lengths[::2], lengths[1::2]):
        raise ValueError("edge_index must be two lists of one length")
    is_source = owners(lengths) % 2 == 0
    arcs, owner = np.stack([ends[is_source], ends[~is_source]], axis=1), owners(lengths[::2])
    once = arcs[:, 0] < arcs[:, 1]
    num_edges = np.bincount(owner[once], minlength=len(num_nodes))
    graphs = GraphSet(num_nodes, num_edges, arcs[once], node_data.pop("node_type"), node_data, graph_data)
    if not np.array_equal(sorted_arcs(graphs.union().edges).T, arcs + graphs.node_bounds[owner, None]):
        raise ValueError("edge_index must list every edge in both directions, in order")
    return graphs, column["id"].to_pylist()
