"""A dataset's graph as a PyG item. The dataset's `Target` decides what the item holds."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data

from expgen.dataset import Dataset
from expgen.graphs.graph import Graph, all_arcs, sorted_arcs
from expgen.pyg.link_data import LinkData
from expgen.support.arrays import Array
from expgen.target import ANNOTATIONS, Target


def edge_index(graph: Graph) -> Tensor:
    arcs = sorted_arcs(graph.edges) if graph.arcs is None else np.ascontiguousarray(graph.arcs[:, :2].T)
    return torch.from_numpy(arcs)


def edge_inputs(graph: Graph, types: int) -> dict[str, Array]:
    """Return the type of each arc, as a number and one-hot."""
    numbers = all_arcs(graph)[:, 2].copy()
    return {"edge_type": numbers, "edge_attr": (numbers[:, None] == np.arange(types)).astype(np.float32)}


def label_name(target: Target) -> str:
    return "edge_label" if target.per == "link" else "y"


def item_of(data: Dataset, position: int, first: int = 0) -> Data:
    """Return the graph at this position. Its `pair_id` counts from the position `first`."""
    graphs, place = data.locate(position)
    graph, target = graphs.single(place), data.target
    stored = graph.node_data | graph.graph_data | graph.data_per("link")
    arrays: dict[str, Array] = {
        name: stored[name].astype(ANNOTATIONS[name].dtype) for name in target.annotations if name in stored
    }
    if target.node_labels in stored:
        arrays[target.node_labels] = stored[target.node_labels].astype(np.int64)
    if target.legend.edges.names:
        arrays |= edge_inputs(graphs[place], target.legend.edge_types)
    if graph.links:
        arrays["edge_label_index"] = np.ascontiguousarray(graph.links.ends.T, np.int64)
    if target.arrays:
        arrays[label_name(target)] = target.labels(graph).astype(np.float32 if target.values else np.int64)
    if target.paired:
        arrays["pair_id"] = np.array([(position - first) // 2])
    values: dict[str, Any] = {name: torch.from_numpy(array) for name, array in arrays.items()}
    if data.ids:
        values["id"] = data.ids[position]
    kind = LinkData if graph.links else Data
    return kind(torch.from_numpy(target.features(graph).astype(np.float32)), edge_index(graphs[place]), **values)


def with_padded_masks(item: Any) -> Any:
    """Pad the masks of nodes after `ToDense`, which pads only what it knows. `DenseDataLoader` stacks them."""
    if isinstance(item, Data) and "adj" in item and "mask" in item and "edge_label_index" not in item:
        for name, annotation in ANNOTATIONS.items():
            if annotation.is_mask and name in item:
                item[name] = torch.nn.functional.pad(item[name], (0, len(item.mask) - len(item[name])))
    return item
