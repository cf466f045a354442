"""Random relabelled copies of graphs, made before any transform can attach features to them."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.utils.data import ConcatDataset, Subset
from torch_geometric.data import Dataset

from expgen.graphs.convert import as_graphs
from expgen.graphs.graph import recoloured
from expgen.models.leaks import LABELS, require_no_leak
from expgen.models.record import applied
from expgen.models.remedies import naming_size_limit
from expgen.models.sample import Sample
from expgen.pyg.dataset import GraphDataset
from expgen.pyg.planar_sat_pairs import PlanarSATPairsDataset
from expgen.support.errors import ExpgenError
from expgen.target import ANNOTATIONS
from expgen.wl import equivalent

# What describes a graph and is no input to a model, as far as our own datasets and PyG name it.
_NO_FEATURES = {"edge_index", "edge_label_index", "num_nodes", *LABELS, *ANNOTATIONS}

_NODE_PAIRS = {"edge_index", "edge_label_index"}

Axes = dict[str, list[str]]
"""For each array of a graph, what each axis runs over: "nodes", "edges", or "" for anything else."""


class Origin(NamedTuple):
    graph: Any  # at the earliest stage that can be reached
    transforms: Sequence[Callable[[Any], Any] | None]  # what the dataset does to it from there
    raw: bool  # whether that stage is known to come before every transform

    def relabelled_copy(self, axes: Axes | None = None) -> Any:
        return self.transformed(relabelled(self.graph, axes))

    def transformed(self, graph: Any) -> Any:
        return applied(graph, *self.transforms)


def sample_of(
    origins: Sequence[Origin], axes: Axes | None = None, left_out: Sequence[str] = (), edge_types: int = 1
) -> Sample:
    """Return the graphs of a model's first call, and refuse transforms that would show it the labels."""
    largest = max(origins, key=lambda origin: origin.graph.num_nodes)
    sizes = [largest.graph.num_nodes] * 2

    def copies() -> list[Any]:
        return [largest.relabelled_copy(axes) for _ in sizes]

    sample = Sample(largest.graph, largest.transformed, copies, sizes, left_out=left_out, edge_types=edge_types)
    # The parts of a joined dataset can have different transforms.
    by_transforms = {tuple(map(id, origin.transforms)): origin for origin in origins}
    with naming_size_limit(sample):
        for origin in (largest, *origins[:2], *by_transforms.values()):
            require_no_leak(origin.graph, origin.transformed)
    return sample


def origin_of(dataset: Any, index: int) -> Origin:
    """Find an item's graph before the transforms.

    A subclass that fetches items in its own way gives only finished items.
    """
    if _fetches_like(dataset, Subset):
        return origin_of(dataset.dataset, int(dataset.indices[index]))
    if _fetches_like(dataset, ConcatDataset):
        part = int(np.searchsorted(dataset.cumulative_sizes, index, side="right"))
        return origin_of(dataset.datasets[part], index - [0, *dataset.cumulative_sizes][part])
    if _fetches_like(dataset, GraphDataset) or _fetches_like(dataset, PlanarSATPairsDataset):
        return Origin(dataset._untransformed(index), (dataset.pre_transform, dataset.transform), True)
    if isinstance(dataset, Dataset) and type(dataset).__getitem__ is Dataset.__getitem__:
        return Origin(dataset.get(dataset.indices()[index]), (dataset.transform,), False)
    return Origin(dataset[index], (), False)


def _fetches_like(dataset: Any, kind: type) -> bool:
    methods = (name for name in ("get", "__getitem__") if hasattr(kind, name))
    return isinstance(dataset, kind) and all(getattr(type(dataset), name) is getattr(kind, name) for name in methods)


def require_no_fixed_features(one: Any, other: Any, name: str) -> None:
    """Refuse features that were attached before relabelling.

    Such features move with the nodes, so any noise in them looks like structure. `x` is taken for node types only if it
    cannot be what tells the pair apart. That holds if 1-WL finds the pair equivalent even with `x`, or if `x` has whole
    numbers and 1-WL separates the pair even without it.
    """
    suspects = [
        key
        for graph in (one, other)
        for key, value in graph
        if key not in {"x", *_NO_FEATURES} and not _holds_types(key, value) and not _is_constant(one, other, key)
    ]
    graphs = as_graphs([one, other])
    plain = [recoloured(graph, np.zeros_like(graph.colours)) for graph in graphs]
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


def _holds_types(key: str, value: Any) -> bool:
    is_type = key in ("edge_type", "edge_attr", "node_type") and isinstance(value, torch.Tensor)
    return isinstance(value, str) or (is_type and torch.equal(value.double(), value.double().round()))


def _is_constant(one: Any, other: Any, key: str) -> bool:
    values = [getattr(graph, key, None) for graph in (one, other)]
    if not all(isinstance(value, torch.Tensor) and value.layout == torch.strided for value in values):
        return False
    return len(torch.cat([torch.as_tensor(value).flatten() for value in values]).unique()) <= 1


def axes_of(graphs: Sequence[Any]) -> Axes:
    """Find what each axis of each array runs over.

    An axis runs over the nodes if it has their number in every graph.
    """
    if any(graph.edge_index is None or "adj" in graph or "adj_t" in graph for graph in graphs):
        raise ExpgenError("only graphs that hold their edges in edge_index can be relabelled: convert in transform=")
    names = {name for graph in graphs for name, value in graph if isinstance(value, torch.Tensor | np.ndarray | list)}
    return {name: _axes(name, [graph for graph in graphs if name in graph]) for name in names - _NODE_PAIRS}


def _axes(name: str, graphs: list[Any]) -> list[str]:
    def refusal(problem: str) -> ExpgenError:
        return ExpgenError(f"{name!r} {problem}, so it cannot be relabelled: compute it in transform=")

    if "index" in name or name == "face":
        raise refusal("holds node numbers")
    sizes = {"nodes": [graph.num_nodes for graph in graphs], "edges": [graph.edge_index.size(1) for graph in graphs]}
    shapes = [(len(graph[name]),) if isinstance(graph[name], list) else graph[name].shape for graph in graphs]
    axes = []
    for lengths in map(list, zip(*shapes, strict=False)):
        fitting = [kind for kind, counts in sizes.items() if counts == lengths] or [""]
        pairs = lengths == [size**2 for size in sizes["nodes"]]
        if not fitting[0] and name not in _NO_FEATURES and (pairs or len(set(lengths)) > 1):
            raise refusal("has an axis that runs over neither nodes nor edges")
        axes.append(fitting[-1 if "edge" in name else 0])
    if name in ("x", "y", "pos", "edge_attr", "edge_type"):
        return axes[:1]
    # Where all graphs have one size, a number of features may equal it by chance.
    by_chance = [kind for kind in axes[1:] if kind and len(set(sizes[kind])) == 1]
    square = axes.count("nodes") == 2 and (len(axes) > 2 or all((g[name] == g[name].T).all() for g in graphs))
    if by_chance and not square:
        raise refusal(f"has the shape {tuple(shapes[0])}, which leaves open which axes run over the {by_chance[0]}")
    return axes


def relabelled(data: Any, axes: Axes | None = None) -> Any:
    axes = axes_of([data]) if axes is None else axes
    orders = {"nodes": torch.randperm(data.num_nodes), "edges": torch.randperm(data.edge_index.size(1))}
    result = copy.copy(data)
    new_names = orders["nodes"].argsort().to(data.edge_index.device)
    result.edge_index = new_names[data.edge_index[:, orders["edges"]]]
    if "edge_label_index" in data:
        result.edge_label_index = new_names[data.edge_label_index]
    for name in axes.keys() & set(data.keys()):
        value = data[name].clone() if isinstance(data[name], torch.Tensor) else copy.copy(data[name])
        for axis, kind in enumerate(axes[name]):
            if kind and isinstance(value, list):
                value = [value[place] for place in orders[kind]]
            elif kind:
                value = value[(slice(None),) * axis + (orders[kind].numpy(),)]
        result[name] = value
    return result
