"""Storing someone else's graphs as a dataset, so that they can be published."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from expgen.data.stored import read_stored
from expgen.dataset import Dataset
from expgen.formats.objects import EDGE_FEATURES, NODE_FEATURES
from expgen.graphs.assembly import uncoloured, without
from expgen.graphs.convert import is_dropped
from expgen.support.errors import OptionError
from expgen.support.options import spelled_each
from expgen.tasks.kinds.imported import imported

_REAL_VALUES = "real-valued targets"


def stored_copy(data: Dataset, folder: Path, drop: Sequence[str]) -> Dataset:
    """Store the graphs in a folder. Whatever a dataset cannot hold must be named in `drop`, which may name more."""
    lost = [*data.left_out, *(part for part in _droppable(data) if is_dropped(part, drop))]
    lost = list(dict.fromkeys(lost))
    if unknown := [name for name in drop if not any(is_dropped(part, [name]) for part in lost)]:
        raise OptionError(
            f"{data.name} has no {unknown[0]!r} to drop. What it would lose is: {', '.join(lost) or 'nothing'}"
        )
    if not all(is_dropped(part, drop) for part in lost):
        names = list(dict.fromkeys(part.partition(" (")[0] for part in lost))
        keeping = " An attribute can be kept with --node-attr, --edge-attr or --target." * (
            "attribute " in " ".join(lost)
        )
        raise OptionError(
            f"{data.name} holds what a published dataset cannot keep: {', '.join(lost)}.{keeping} "
            f"To publish it without that, give {spelled_each('drop', names)}"
        )

    graphs, legend = data.graphs, data.target.legend
    if NODE_FEATURES in lost:
        graphs, legend = uncoloured(graphs, legend)
    if set(lost) & {EDGE_FEATURES, *_sources_of_edge_types(data)}:
        graphs, legend = without(graphs, legend, edge_types=True, directions=False)
    data = data.with_types(graphs, legend.with_storable_names())
    if _REAL_VALUES in lost:
        data = replace(data, target=replace(data.target, arrays=(), values=(), per="graph"))
    elif data.target.values and not _has_real_values(data):
        columns = data.target.labels(graphs).astype(np.int64).T
        data = data.with_graphs(
            graphs.with_data_per(data.target.per, dict(zip(data.target.arrays, columns, strict=True)))
        )
    return read_stored(imported(replace(data, left_out=lost), folder))


def _droppable(data: Dataset) -> list[str]:
    """Return the parts of someone else's graphs that are kept unless the user drops them."""
    has_node_types = len(data.target.node_types) > 1
    return [*_sources_of_edge_types(data), *[NODE_FEATURES] * has_node_types, *[_REAL_VALUES] * _has_real_values(data)]


def _sources_of_edge_types(data: Dataset) -> list[str]:
    edges = data.target.legend.edges
    names = edges.attributes or ("type", "edge_type", "edge_attr")
    own = (f"edge {holder} {name}" for holder in ("attribute", "column") for name in names)
    return ["edge types", "edge labels", *own] if edges.names else []


def _has_real_values(data: Dataset) -> bool:
    labels = data.target.labels(data.graphs) if data.target.values else np.zeros(0)
    return bool((labels % 1).any() or (np.abs(labels) >= 2**31).any())
