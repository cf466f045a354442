"""A network for each test from rwse to 2-fwl. Each can separate what its test does, and nothing more.

They work on dense, padded batches. Statistics of a whole graph, which the normalisation uses, are equal for two
graphs that the test finds equivalent, so they add no power.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.utils import to_dense_adj, to_dense_batch

WALK_STEPS = 16

_FARTHEST = 31  # distances from here on count as one


def _mlp(inputs: int, width: int, outputs: int | None = None) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, outputs or width))


def _dense(batch: Any) -> tuple[Tensor, Tensor, Tensor]:
    """Features [graph, v, channel], adjacency [graph, v, w], and a 1 for each real node [graph, v, 1]."""
    graphs = len(batch.ptr) - 1
    x, real = to_dense_batch(batch.x, batch.batch, batch_size=graphs)
    return x, to_dense_adj(batch.edge_index, batch.batch, batch_size=graphs).to(x), real[..., None].to(x)


def _mean(values: Tensor, real: Tensor, axes: tuple[int, ...]) -> Tensor:
    return (values * real).sum(axes, keepdim=True) / real.sum(axes, keepdim=True).clamp(min=1)


def _normalised(values: Tensor, real: Tensor) -> Tensor:
    """Each channel within each graph."""
    axes = tuple(range(1, values.dim() - 1))
    centred = values - _mean(values, real, axes)
    return centred * (_mean(centred.square(), real, axes) + 1e-2).rsqrt()


def _pooled(values: Tensor, real: Tensor) -> Tensor:
    """The mean and the maximum over the last axis of nodes."""
    highest = values.masked_fill(real == 0, -1e4).amax(-2) * real.amax(-2)
    return torch.cat([_mean(values, real, (-2,)).squeeze(-2), highest], dim=-1)


class _Head(nn.Module):
    def __init__(self, width: int, classes: int, node_level: bool) -> None:
        super().__init__()
        self.node_level, self.mlp = node_level, _mlp(width if node_level else 2 * width, width, classes)

    def forward(self, nodes: Tensor, real: Tensor) -> Any:
        return self.mlp(nodes[real[..., 0] > 0] if self.node_level else _pooled(nodes, real))


def _walks(adjacency: Tensor) -> Tensor:
    """[graph, v, w, step]: the chances of walking from v to w."""
    powers = [adjacency / adjacency.sum(2, keepdim=True).clamp(min=1)]
    for _ in range(WALK_STEPS - 1):
        powers.append(powers[-1] @ powers[0])
    return torch.stack(powers, dim=-1)


def _distances(adjacency: Tensor) -> Tensor:
    """[graph, v, distance, w], one-hot. The last distance stands for all that lies further, or out of reach."""
    reached = torch.eye(adjacency.size(1)).to(adjacency).expand_as(adjacency)
    planes = [reached]
    for _ in range(_FARTHEST - 1):
        wider = (reached + reached @ adjacency).clamp(max=1)
        if torch.equal(wider, reached):
            break
        planes.append(wider - reached)
        reached = wider
    return torch.stack([*planes, 1 - reached], dim=2)


class NodeNetwork(nn.Module):
    """For rwse, GIN on return probabilities. Otherwise each node hears all others, weighted by its relation to them."""

    def __init__(
        self, test: str, features: int, classes: int, *, width: int = 32, layers: int = 6, node_level: bool = False
    ) -> None:
        super().__init__()
        self.test = test
        self.start = _mlp(features + (WALK_STEPS if test == "rwse" else 0), width)
        relations = {"rwse": 0, "spd-wl": _FARTHEST + 1, "rrwp-wl": WALK_STEPS + 1}[test]
        self.weights = nn.ModuleList(_mlp(relations, width) for _ in range(layers if relations else 0))
        self.updates = nn.ModuleList(_mlp(2 * width, width) for _ in range(layers))
        self.head = _Head(width, classes, node_level)

    def forward(self, batch: Any) -> Any:
        x, adjacency, real = _dense(batch)
        if self.test == "rwse":
            x = torch.cat([x, _normalised(10 * _walks(adjacency).diagonal(dim1=1, dim2=2).transpose(1, 2), real)], -1)
        elif self.test == "spd-wl":
            relations = _distances(adjacency)
            codes = torch.eye(_FARTHEST + 1).to(x)[[*range(relations.size(2) - 1), _FARTHEST]]
        else:
            itself = torch.eye(adjacency.size(1)).to(x).expand_as(adjacency)
            relations = torch.cat([itself[..., None], 4 * _walks(adjacency).sqrt()], dim=-1)
        nodes = self.start(x)
        for number, update in enumerate(self.updates):
            if self.test == "rwse":
                heard = adjacency @ nodes
            elif self.test == "spd-wl":
                by_distance = (relations.flatten(1, 2) @ (nodes * real)).unflatten(1, relations.shape[1:3])
                heard = (by_distance * self.weights[number](3 * codes)).sum(2)
            else:
                heard = torch.einsum("gvwc,gwc->gvc", self.weights[number](relations), nodes * real)
            nodes = nodes + update(torch.cat([nodes, _normalised(heard, real)], dim=-1))
        return self.head(nodes, real)


def _product(left: Tensor, right: Tensor) -> Tensor:
    return torch.einsum("guwc,gwvc->guvc", left, right)


def _around_v(values: Tensor, adjacency: Tensor) -> Tensor:
    return adjacency[:, None] @ values


def _around_u(values: Tensor, adjacency: Tensor) -> Tensor:
    return (adjacency @ values.flatten(2)).view_as(values)


def _closed(adjacency: Tensor) -> Tensor:
    return (adjacency + torch.eye(adjacency.size(1)).to(adjacency))[..., None]


# What cell (u, v) hears, from two sets of features [graph, u, v, channel] that are 0 on the padding.
RULES: dict[str, Callable[[Tensor, Tensor, Tensor], list[Tensor]]] = {
    "swl": lambda a, b, edges: [_around_v(a, edges), _around_v(b, edges)],
    "pswl": lambda a, b, edges: [_around_v(a, edges), b.diagonal(dim1=1, dim2=2).transpose(1, 2)[:, None].expand_as(b)],
    "gswl": lambda a, b, edges: [_around_v(a, edges), b.sum(1, keepdim=True).expand_as(b)],
    "sswl": lambda a, b, edges: [_around_v(a, edges), _around_u(b, edges)],
    "lfwl": lambda a, b, edges: [_around_v(a, edges), _product(a, b * _closed(edges))],
    "slfwl": lambda a, b, edges: [_product(a, b * _closed(edges)), _product(a * _closed(edges), b)],
    "2-fwl": lambda a, b, edges: [_around_v(a, edges), _product(a, b)],
}


class PairNetwork(nn.Module):
    """A feature vector for each ordered pair of nodes, updated by the rule of the named test."""

    def __init__(
        self, test: str, features: int, classes: int, *, width: int = 16, layers: int = 8, node_level: bool = False
    ) -> None:
        super().__init__()
        self.rule, self.sees_marked_node = RULES[test], test not in ("swl", "pswl", "gswl")
        self.start = nn.Linear(2 * features + 2 if self.sees_marked_node else features + 1, width)
        self.messages = nn.ModuleList(nn.Linear(width, 2 * width) for _ in range(layers))
        self.updates = nn.ModuleList(_mlp(3 * width, 2 * width, width) for _ in range(layers))
        self.subgraph = _mlp(2 * width, 2 * width)
        self.head = _Head(2 * width, classes, node_level)

    def forward(self, batch: Any) -> Any:
        x, adjacency, real_nodes = _dense(batch)
        size, real = x.size(1), real_nodes[:, :, None] * real_nodes[:, None]
        planes = [x[:, None].expand(-1, size, -1, -1), torch.eye(size).to(x).expand_as(adjacency)[..., None]]
        if self.sees_marked_node:
            planes += [x[:, :, None].expand(-1, -1, size, -1), adjacency[..., None]]
        cells = self.start(_normalised(torch.cat(planes, dim=-1), real))
        for message, update in zip(self.messages, self.updates, strict=True):
            first, second = (nn.functional.silu(message(cells)) * real).chunk(2, dim=-1)
            heard = _normalised(torch.cat(self.rule(first, second, adjacency), dim=-1), real)
            cells = cells + update(torch.cat([cells, heard], dim=-1))
        return self.head(self.subgraph(_pooled(cells, real)), real_nodes)


NETWORKS: dict[str, type[NodeNetwork] | type[PairNetwork]] = {
    **dict.fromkeys(("rwse", "spd-wl", "rrwp-wl"), NodeNetwork),
    **dict.fromkeys(RULES, PairNetwork),
}
