"""Random relabelled copies of a dataset's graphs, made before any transform can attach features to them."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.utils.data import ConcatDataset, Subset
from torch_geometric.data import Dataset

from expgen.errors import ExpgenError
from expgen.graphs.convert import as_graphs
from expgen.graphs.graph import unchecked_graph
from expgen.pyg.base import StoredDataset, with_padded_core_mask
from expgen.pyg.legacy import PlanarSATPairsDataset
from expgen.wl import equivalent

# What describes a graph and is no input to a model, as far as our own datasets and PyG name it.
_NO_FEATURES = {"edge_index", "num_nodes", "y", "pair_id", "core_id", "level", "rounds", "corrupted", "core_mask"}


class Source(NamedTuple):
    graph: Any  # at the earliest stage that can be reached
    transforms: Sequence[Callable[[Any], Any] | None]  # what the dataset does to it from there
    raw: bool  # whether that stage is known to come before every transform

    def relabelled_copy(self) -> Any:
        graph = relabelled(self.graph)
        for transform in self.transforms:
            graph = graph if transform is None else transform(graph)
        return with_padded_core_mask(graph)


def source_of(dataset: Any, index: int) -> Source:
    """A subclass that changes how items are fetched is looked at from outside, like anyone's dataset."""
    if _fetches_like(dataset, Subset):
        return source_of(dataset.dataset, int(dataset.indices[index]))
    if _fetches_like(dataset, ConcatDataset):
        part = int(np.searchsorted(dataset.cumulative_sizes, index, side="right"))
        return source_of(dataset.datasets[part], index - [0, *dataset.cumulative_sizes][part])
    if _fetches_like(dataset, StoredDataset) or _fetches_like(dataset, PlanarSATPairsDataset):
        return Source(dataset._untransformed(index), (dataset.pre_transform, dataset.transform), True)
    if isinstance(dataset, Dataset) and type(dataset).__getitem__ is Dataset.__getitem__:
        return Source(dataset.get(dataset.indices()[index]), (dataset.transform,), False)
    return Source(dataset[index], (), False)


def _fetches_like(dataset: Any, kind: type) -> bool:
    methods = (name for name in ("get", "__getitem__") if hasattr(kind, name))
    return isinstance(dataset, kind) and all(getattr(type(dataset), name) is getattr(kind, name) for name in methods)


def require_no_fixed_features(one: Any, other: Any, name: str) -> None:
    """Features that were attached before relabelling move with the nodes, so any noise in them looks like structure.

    `x` is taken for node types only if it cannot be what tells the pair apart: 1-WL finds the pair equivalent
    even with it, or it holds whole numbers and 1-WL separates the pair even without it.
    """
    suspects = [
        key
        for graph in (one, other)
        for key, value in graph
        if key not in {"x", *_NO_FEATURES} and not isinstance(value, str) and not _is_constant(one, other, key)
    ]
    graphs = as_graphs([one, other])
    plain = [unchecked_graph(graph.edges, np.zeros_like(graph.colours)) for graph in graphs]
    if not suspects and not equivalent(graphs[0], graphs[1]):
        whole = all(
            graph.x is None or torch.equal(graph.x.double(), graph.x.double().round()) for graph in (one, other)
        )
        if not whole or equivalent(plain[0], plain[1]):
            suspects = ["x"]
    if suspects:
        raise ExpgenError(
            f"{name} came with {suspects[0]!r} attached, which may be noise that relabelling cannot expose. Give the "
            "plain graphs and their transform=, or pass trust_features=True if it does not depend on the node order"
        )


def _is_constant(one: Any, other: Any, key: str) -> bool:
    values = [getattr(graph, key, None) for graph in (one, other)]
    if not all(isinstance(value, torch.Tensor) and value.layout == torch.strided for value in values):
        return False
    return len(torch.cat([torch.as_tensor(value).flatten() for value in values]).unique()) <= 1


def relabelled(data: Any) -> Any:
    if data.edge_index is None or any(getattr(data, name, None) is not None for name in ("adj", "adj_t")):
        raise ExpgenError("only graphs that hold their edges in edge_index can be relabelled: convert in transform=")
    nodes, edges = torch.randperm(data.num_nodes), torch.randperm(data.edge_index.size(1))
    result = copy.copy(data)
    for name, value in data:
        if not isinstance(value, torch.Tensor):
            continue
        if name == "edge_index":
            result[name] = nodes.argsort().to(value.device)[value[:, edges]]
        elif value.dim() and "edge" in name and len(value) == len(edges):
            result[name] = value[edges]
        elif value.dim() and len(value) == len(nodes):
            result[name] = value[nodes]
        elif "index" in name:
            raise ExpgenError(f"{name!r} holds node numbers, which cannot be relabelled: compute it in transform=")
        else:
            result[name] = value.clone()
    return result
