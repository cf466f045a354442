"""GRAPHSAT.pkl: the pickled list of PyG graphs that existing EXP code reads."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from expgen.errors import ExpgenError
from expgen.formats import adjacency_text, safe_pickle
from expgen.formats.base import SPLITS_FILE, Export, Format, read_file_named, splits_file
from expgen.formats.collection import Collection
from expgen.formats.source import MAX_NODES, FormatError
from expgen.graphs.convert import graph_of_arcs
from expgen.graphs.graph import Graph, sorted_arcs
from expgen.graphs.graphset import GraphSet


def looks_like(data: bytes) -> bool:
    return data[:1] == b"\x80" and data[1:2] in b"\x02\x03\x04\x05"


def parse(data: bytes) -> GraphSet:
    items = safe_pickle.load(data)
    if not isinstance(items, list):
        raise FormatError("the pickle does not hold a list of graphs")
    graphs, labels, size = [], [], 0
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
    """PyG 1 keeps the attributes on the object, and PyG 2 in a store."""
    fields = _state(_state(item).get("_store")).get("_mapping", _state(item))
    arrays = [fields.get(name) for name in ("x", "edge_index", "y")] if isinstance(fields, dict) else [None]
    checked = [array for array in arrays if isinstance(array, np.ndarray) and (np.abs(array) < 2**31).all()]
    if len(checked) < 3 or any((array % 1).any() for array in checked):
        raise ExpgenError("x, edge_index and y must all be tensors of whole numbers")
    x, edge_index, y = checked
    if x.ndim not in (1, 2) or x.size != len(x) or edge_index.ndim != 2 or len(edge_index) != 2 or y.size != 1:
        raise ExpgenError("x must be [N, 1], edge_index [2, E], and y one value")
    return graph_of_arcs(len(x), edge_index.T, x.ravel().astype(np.int64)), int(y.item())


def to_bytes(graphs: GraphSet) -> bytes:
    import torch
    from torch_geometric.data import Data

    items = []
    for graph, label in zip(graphs, graphs.graph_data["y"].tolist(), strict=True):
        # Each tensor is a copy: pickling a view would store the whole array behind it.
        fields = {"x": graph.colours[:, None], "edge_index": sorted_arcs(graph.edges), "y": [label]}
        tensors = {name: torch.tensor(values).contiguous() for name, values in fields.items()}
        item = Data(**tensors)
        item.__dict__.update(tensors)  # for scripts that call Data(**g.__dict__)
        items.append(item)
    return pickle.dumps(items, protocol=4)


def read_folder(files: list[Path]) -> tuple[GraphSet, list[Path]] | None:
    return read_file_named("graphsat.pkl", parse, files)


def write(data: Collection, name: str, out: Path) -> Export:
    if "y" not in data.graphs.graph_data:
        raise ExpgenError(f"--format graphsat needs a label for each graph, and {data.name} has none")
    # Old scripts cut the whole file into folds, so our extrapolation sets, which come last, must stay out of it.
    extra = [split for split in data.splits if split.startswith("extrapolation-") and data.format == "expgen"]
    main = {split: rows for split, rows in data.splits.items() if split not in extra}
    folders = {"": np.arange(sum(map(len, main.values())))} | {f"{split}/": data.splits[split] for split in extra}
    files = {f"raw/{SPLITS_FILE}": splits_file(main)}
    for folder, rows in folders.items():
        graphs = data.graphs.take(rows)
        files[f"{folder}raw/GRAPHSAT.pkl"] = to_bytes(graphs)
        files[f"{folder}raw/GRAPHSAT.txt"] = adjacency_text.to_bytes(graphs)
    return Export(files, f"Existing EXP code reads it with root={str(out)!r}")


FORMAT = Format(
    "graphsat", "GRAPHSAT pickle", (".pkl", ".pickle"), parse, looks_like, True, read_folder=read_folder, write=write
)
