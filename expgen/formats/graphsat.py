"""GRAPHSAT.pkl: the pickled list of PyG graphs that existing EXP code reads."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from expgen.dataset import Dataset
from expgen.formats import adjacency_text, safe_pickle
from expgen.formats.base import Export, Format, Parsed, Pieces, Reading, read_file_named, splits_file, whole
from expgen.formats.source import MAX_NODES, FormatError
from expgen.graphs.assembly import graph_of_arcs
from expgen.graphs.graph import Graph, sorted_arcs
from expgen.graphs.graphset import GraphSet
from expgen.support.arrays import Array
from expgen.support.errors import ExpgenError

_START = pickle.PROTO + b"\x03" + pickle.EMPTY_LIST


def looks_like(data: bytes) -> bool:
    return data[:1] == b"\x80" and data[1:2] in b"\x02\x03\x04\x05"


def parse(data: bytes) -> GraphSet:
    items = safe_pickle.load(data)
    if not isinstance(items, list):
        raise FormatError("the pickle does not hold a list of graphs")
    graphs = []
    labels = []
    size = 0
    for index, item in enumerate(items):
        try:
            graph, label = _graph(item)
        except ExpgenError as error:
            raise FormatError(f"graph {index} of the pickle: {error}") from None
        size += graph.num_nodes + graph.num_edges  # a pickle can list one large graph many times over
        if size > MAX_NODES:
            raise FormatError(f"the pickle is over the limit of {MAX_NODES:,} nodes and edges")
        graphs.append(graph)
        labels.append(label)
    return GraphSet.of(graphs).with_data(graphs={"y": np.array(labels, np.int64)})


def _state(item: Any) -> dict[str, Any]:
    return item.state if isinstance(item, safe_pickle.Record) and isinstance(item.state, dict) else {}


def _graph(item: Any) -> tuple[Graph, int]:
    """Convert one pickled item. PyG 1 keeps the attributes on the object, and PyG 2 keeps them in a store."""
    fields = _state(_state(item).get("_store")).get("_mapping", _state(item))
    arrays = [fields.get(name) for name in ("x", "edge_index", "y")] if isinstance(fields, dict) else [None]
    checked = [array for array in arrays if isinstance(array, np.ndarray) and (np.abs(array) < 2**31).all()]
    if len(checked) < 3 or any((array % 1).any() for array in checked):
        raise ExpgenError("x, edge_index and y must all be tensors of whole numbers")
    x, edge_index, y = checked
    if x.ndim not in (1, 2) or x.size != len(x) or edge_index.ndim != 2 or len(edge_index) != 2 or y.size != 1:
        raise ExpgenError("x must be [N, 1], edge_index [2, E], and y one value")
    return graph_of_arcs(len(x), edge_index.T, x.ravel().astype(np.int64)), int(y.item())


def _appended(graphs: GraphSet, labels: Array) -> bytes:
    """Return the opcodes that add these graphs to a pickled list.

    Protocol 3 numbers its memo slots explicitly, so such parts can be joined.
    """
    import torch
    from torch_geometric.data import Data

    items = []
    for graph, label in zip(graphs, labels.tolist(), strict=True):
        fields = {"x": graph.colours[:, None], "edge_index": sorted_arcs(graph.edges), "y": np.array([label])}
        # Each tensor is a copy: pickling a view would store the whole array behind it.
        tensors = {name: torch.tensor(values).contiguous() for name, values in fields.items()}
        item = Data(**tensors)
        item.__dict__.update(tensors)  # for scripts that call Data(**g.__dict__)
        items.append(item)
    return b"".join(pickle.dumps(item, protocol=3)[2:-1] + pickle.APPEND for item in items)


def read_folder(files: list[Path], reading: Reading) -> tuple[Parsed, list[Path]] | None:
    return read_file_named("graphsat.pkl", whole(parse), files, reading)


def write(data: Dataset, export: Export) -> Pieces:
    if not data.target.arrays or data.target.values or data.target.per != "graph":
        raise ExpgenError(f"--format graphsat needs a label for each graph, and {data.name} has none")
    export.advice = f"Existing EXP code reads it with root={str(export.out)!r}"
    # Old scripts cut the whole file into folds, so our extrapolation sets, which come last, must stay out of it.
    extra = [split for split in data.splits if split.startswith("extrapolation-") and data.format == "expgen"]
    main = [split for split in data.splits if split not in extra]
    totals = {"": sum(len(data.splits[split]) for split in main)} | {f"{s}/": len(data.splits[s]) for s in extra}
    yield from ((f"{folder}raw/GRAPHSAT.pkl", _START) for folder in totals)
    for chunk in data.chunks():
        folder = next((f"{split}/" for split in extra if split in chunk.splits), "")
        yield f"{folder}raw/GRAPHSAT.pkl", _appended(chunk.graphs, data.target.labels(chunk.graphs))
        yield f"{folder}raw/GRAPHSAT.txt", adjacency_text.to_bytes(chunk.graphs, data.target, totals[folder])
        totals[folder] = 0
    yield from ((f"{folder}raw/GRAPHSAT.pkl", pickle.STOP) for folder in totals)
    yield from splits_file(data, "raw/", main)


FORMAT = Format(
    "graphsat",
    "GRAPHSAT pickle",
    (".pkl", ".pickle"),
    whole(parse),
    looks_like,
    True,
    read_folder=read_folder,
    write=write,
)
