"""Giving a model the types of the edges in the form that it asks for, whichever form the graphs hold them in."""

import copy
from collections.abc import Collection, Sequence
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import Data

from expgen.graphs.convert import converted, sources_of


def with_both_forms(graphs: Sequence[Any]) -> tuple[list[Any], int]:
    """Give someone else's PyG graphs the one of `edge_type` and `edge_attr` that they lack, and count the types.

    What the graphs have stays as it is, except that graphs with `node_type` and no features get it one-hot as `x`.
    """
    if not any(name in graph for graph in graphs for name in ("edge_type", "edge_attr", "node_type")):
        return list(graphs), 1
    sources = sources_of(graphs)
    _, legend, _, numbers = converted(sources)
    own_numbers = torch.from_numpy(numbers).split([len(source.ends) for source in sources])
    edge_types, node_types = (_highest(graphs, name) + 1 for name in ("edge_type", "node_type"))
    result = list(map(copy.copy, graphs))
    for graph, own in zip(result, own_numbers, strict=True):
        if "edge_type" in graph and "edge_attr" not in graph:
            graph.edge_attr = _one_hot(graph.edge_type, edge_types)
        elif "edge_attr" in graph and "edge_type" not in graph and legend.edge_types > 1:
            graph.edge_type = own
        if "node_type" in graph and graph.x is None:
            graph.x = _one_hot(graph.node_type, node_types)
    return result, edge_types or legend.edge_types


def _highest(graphs: Sequence[Any], name: str) -> int:
    return max((int(graph[name].max()) for graph in graphs if name in graph and graph[name].numel()), default=-1)


def _one_hot(numbers: Tensor, count: int) -> Tensor:
    return (numbers.reshape(-1, 1) == torch.arange(count, device=numbers.device)).float()


def fill_in(data: Any, names: Collection[str]) -> None:
    """Give a graph or a batch whose edges have no types the one type 0, under these names."""
    if isinstance(data, Data) and isinstance(getattr(data, "edge_index", None), Tensor):
        arcs = data.edge_index.size(1)
        if "edge_type" in names and "edge_type" not in data:
            data.edge_type = data.edge_index.new_zeros(arcs)
        if "edge_attr" in names and "edge_attr" not in data:
            data.edge_attr = torch.ones(arcs, 1, device=data.edge_index.device)


def channel_counts(types: int, before: Any, after: Any) -> list[int]:
    """Return what a builder's `edge_channels` may have to be: the number of types, or else the width of `edge_attr`.

    `before` and `after` are a graph on either side of the transforms, which may add types, as `VirtualNode` does.
    """
    old, new = (_highest([graph], "edge_type") if isinstance(graph, Data) else -1 for graph in (before, after))
    rows = getattr(after, "edge_attr", None)
    widths = [rows.size(-1) if rows.dim() > 1 else 1] if isinstance(rows, Tensor) else [1]
    return list(dict.fromkeys([types + max(0, new - max(old, 0)), *widths]))
