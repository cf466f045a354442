"""A network for each test from rwse to 2-fwl, which can separate what that test does and nothing more.

The networks work on dense, padded batches. Their normalisation uses statistics of a whole graph. Those statistics are
equal for two graphs that the test finds equivalent, so they add no power.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch_geometric.utils import to_dense_batch

from expgen.models.networks.relations import ONE_RELATION, Relations, skeleton_of

WALK_STEPS = 16

_FARTHEST = 31  # distances from here on count as one


def _mlp(inputs: int, width: int, outputs: int | None = None) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, outputs or width))


def _mean(values: Tensor, real: Tensor, axes: tuple[int, ...]) -> Tensor:
    return (values * real).sum(axes, keepdim=True) / real.sum(axes, keepdim=True).clamp(min=1)


def _normalised(values: Tensor, real: Tensor) -> Tensor:
    """Normalise each channel within each graph."""
    centred = values - _mean(values, real, (1,))
    return centred * (_mean(centred.square(), real, (1,)) + 1e-2).rsqrt()


def _pooled(values: Tensor, real: Tensor) -> Tensor:
    """The mean and the maximum over the last axis of nodes."""
    highest = (values + 1e4 * (real - 1)).amax(-2)
    return torch.cat([_mean(values, real, (-2,)).squeeze(-2), highest], dim=-1)


class _DenseNetwork(nn.Module):
    """The network gives a row for each graph, or with `node_level` for each node."""

    cells_at_once = 3000  # of node pairs. More fall out of the CPU cache, and need more padding

    def __init__(self, width: int, classes: int, node_level: bool, relations: Relations) -> None:
        super().__init__()
        self.relations = relations
        self.node_level = node_level
        self.head = _mlp(width if node_level else 2 * width, width, classes)

    def embed(self, x: Tensor, planes: Tensor, real: Tensor) -> Tensor:
        """Return features [graph, v, channel] for each node.

        `x` has that shape too, `planes` is [graph, relation, v, w], and `real` is [graph, v, 1] with a 0 for each
        padding node.
        """
        raise NotImplementedError

    def forward(self, batch: Any) -> Any:
        sizes, order = batch.ptr.diff().sort(descending=True)
        x, is_real = to_dense_batch(batch.x, batch.batch, batch_size=len(sizes))
        planes, real = self.relations.planes(batch), is_real[..., None].to(x)
        parts, start = [], 0
        while start < len(sizes):
            size = int(sizes[start])
            rows = order[start : start + max(1, self.cells_at_once // size**2)]
            part = self.embed(x[rows, :size], planes[rows, :, :size, :size], real[rows, :size])
            parts.append(nn.functional.pad(part, (0, 0, 0, x.size(1) - size)))
            start += len(rows)
        nodes = torch.cat(parts)[order.argsort()]
        return self.head(nodes[is_real] if self.node_level else _pooled(nodes, real))


def _walks(adjacency: Tensor) -> Tensor:
    """Return the chances of walking from v to w, as [graph, v, w, step]."""
    powers = [adjacency / adjacency.sum(2, keepdim=True).clamp(min=1)]
    for _ in range(WALK_STEPS - 1):
        powers.append(powers[-1] @ powers[0])
    return torch.stack(powers, dim=-1)


def _distances(adjacency: Tensor) -> Tensor:
    """Return one-hot distances, as [graph, v, distance, w]. The last distance also stands for all that lie further."""
    reached = torch.eye(adjacency.size(1)).to(adjacency).expand_as(adjacency)
    planes = [reached]
    for _ in range(_FARTHEST - 1):
        wider = (reached + reached @ adjacency).clamp(max=1)
        if torch.equal(wider, reached):
            break
        planes.append(wider - reached)
        reached = wider
    return torch.stack([*planes, 1 - reached], dim=2)


class NodeNetwork(_DenseNetwork):
    """A network on nodes. For rwse it is GIN on return probabilities, and otherwise each node hears all the others."""

    cells_at_once = 30_000

    def __init__(
        self,
        test: str,
        features: int,
        classes: int,
        *,
        width: int = 32,
        layers: int = 6,
        node_level: bool = False,
        relations: Relations = ONE_RELATION,
    ) -> None:
        super().__init__(width, classes, node_level, relations)
        self.test = test
        self.start = _mlp(features + (2 * WALK_STEPS if test == "rwse" else 0), width)
        encodings = {"rwse": 0, "spd-wl": _FARTHEST + 1, "rrwp-wl": WALK_STEPS + 1}[test]
        self.weights = nn.ModuleList(_mlp(encodings, width) for _ in range(layers if encodings else 0))
        self.updates = nn.ModuleList(_mlp(2 * width, width) for _ in range(layers))
        self.gates = nn.Parameter(torch.rand(layers, relations.count, width) + 0.5) if relations.count > 1 else None

    def embed(self, x: Tensor, planes: Tensor, real: Tensor) -> Tensor:
        adjacency = skeleton_of(planes)
        if self.test == "rwse":
            returns = _walks(adjacency).diagonal(dim1=1, dim2=2).transpose(1, 2)
            x = torch.cat([x, _normalised(10 * returns, real), returns**0.25], -1)  # the root lifts small chances
        elif self.test == "spd-wl":
            relations = _distances(adjacency)
            codes = torch.eye(_FARTHEST + 1).to(x)[[*range(relations.size(2) - 1), _FARTHEST]]
        else:
            itself = torch.eye(adjacency.size(1)).to(x).expand_as(adjacency)
            relations = torch.cat([itself[..., None], 4 * _walks(adjacency).sqrt()], dim=-1)
        nodes: Tensor = self.start(x)
        for number, update in enumerate(self.updates):
            if self.test == "rwse":
                heard = planes[:, 0] @ nodes if self.gates is None else torch.zeros_like(nodes)
            elif self.test == "spd-wl":
                by_distance = (relations.flatten(1, 2) @ (nodes * real)).unflatten(1, relations.shape[1:3])
                heard = (by_distance * self.weights[number](3 * codes)).sum(2)
            else:
                heard = (self.weights[number](relations) * (nodes * real)[:, None]).sum(2)
            if self.gates is not None:
                heard = heard + (planes @ nodes[:, None] * self.gates[number, :, None]).sum(1)
            nodes = nodes + update(torch.cat([nodes, _normalised(heard, real)], dim=-1))
        return nodes


class _Edges(NamedTuple):
    """What joins the nodes of some graphs."""

    skeleton: Tensor  # [graph, v, w]
    arcs: Tensor  # that too if there is one relation, and otherwise [graph, channel, v, w], with a weight for each

    def around_v(self, values: Tensor) -> Tensor:
        return values @ self.arcs if self.arcs.dim() == 4 else (values.flatten(1, 2) @ self.arcs).view_as(values)

    def around_u(self, values: Tensor) -> Tensor:
        return (self.arcs if self.arcs.dim() == 4 else self.arcs[:, None]) @ values

    @property
    def closed(self) -> Tensor:
        return (self.skeleton + torch.eye(self.skeleton.size(1)).to(self.skeleton))[:, None]


# What cell (u, v) hears, from two sets of features [graph, channel, u, v] that are 0 on the padding.
RULES: dict[str, Callable[[Tensor, Tensor, _Edges], list[Tensor]]] = {
    "swl": lambda a, b, edges: [edges.around_v(a), edges.around_v(b)],
    "pswl": lambda a, b, edges: [edges.around_v(a), b.diagonal(dim1=2, dim2=3)[:, :, None]],
    "gswl": lambda a, b, edges: [edges.around_v(a), b.sum(2, keepdim=True)],
    "sswl": lambda a, b, edges: [edges.around_v(a), edges.around_u(b)],
    "lfwl": lambda a, b, edges: [edges.around_v(a), a @ (b * edges.closed)],
    "slfwl": lambda a, b, edges: [a @ (b * edges.closed), (a * edges.closed) @ b],
    "2-fwl": lambda a, b, edges: [edges.around_v(a), a @ b],
}


class _Round(nn.Module):
    """One round of a test.

    Sums pass through log(1 + x), because whether a walk exists matters more than how many do.
    """

    def __init__(self, test: str, features: int, width: int, relations: int) -> None:
        super().__init__()
        self.rule, self.norm = RULES[test], nn.LayerNorm(width)
        self.messages = nn.Linear(width, 2 * width)
        # A bias for each two node types lets a round pick which cells speak, without spending channels on that.
        self.by_types = nn.Parameter(torch.randn(features, features, 2 * width) / 10 - 0.05)
        self.mix = nn.Linear(3 * width, 2 * width)
        self.update = nn.Linear(width, width)
        self.gates = nn.Parameter(2 * torch.randn(relations, width)) if relations > 1 else None

    def forward(self, cells: Tensor, x: Tensor, planes: Tensor, skeleton: Tensor, real: Tensor) -> Any:
        arcs = planes[:, 0] if self.gates is None else torch.einsum("grvw,rc->gcvw", planes, self.gates.sigmoid())
        own = self.norm(cells)
        bias = x[:, None] @ torch.einsum("gua,abc->gubc", x, 3 * self.by_types)
        first, second = ((self.messages(own) + bias).relu() * real).permute(0, 3, 1, 2).contiguous().chunk(2, dim=1)
        heard = [
            sums.log1p().permute(0, 2, 3, 1).expand_as(own) for sums in self.rule(first, second, _Edges(skeleton, arcs))
        ]
        value, gate = self.mix(torch.cat([own, *heard], dim=-1)).chunk(2, dim=-1)
        return cells + self.update(value * gate.relu())


class PairNetwork(_DenseNetwork):
    """A network with a feature vector for each ordered pair of nodes, which the rule of the named test updates.

    Every pair starts from both nodes' features and the arcs between them. The weaker tests come to know these too,
    so that start adds no power.
    """

    def __init__(
        self,
        test: str,
        features: int,
        classes: int,
        *,
        width: int = 24,
        layers: int = 6,
        node_level: bool = False,
        relations: Relations = ONE_RELATION,
    ) -> None:
        super().__init__(2 * width, classes, node_level, relations)
        self.start = nn.Parameter(torch.randn(features + 1, features + 1, 3, width) / 2)
        self.rounds = nn.ModuleList(_Round(test, features + 1, width, relations.count) for _ in range(layers))
        self.norm = nn.LayerNorm(width)
        self.arcs = nn.Parameter(torch.randn(relations.count, width)) if relations.count > 1 else None

    def embed(self, x: Tensor, planes: Tensor, real: Tensor) -> Tensor:
        x, adjacency = torch.cat([x, torch.ones_like(real)], dim=-1), skeleton_of(planes)
        itself = torch.eye(x.size(1)).to(x).expand_as(adjacency)
        relations = torch.stack([1 - adjacency - itself, adjacency, itself], dim=-1)
        by_relation = (x[:, None, :, :, None] * relations[..., None, :]).flatten(3)
        cells = by_relation @ torch.einsum("gua,abrc->gubrc", x, self.start).flatten(2, 3)
        if self.arcs is not None:
            cells = cells + planes.permute(0, 2, 3, 1) @ self.arcs
        real_cells = real[:, :, None] * real[:, None]
        for layer in self.rounds:
            cells = layer(cells, x, planes, adjacency, real_cells)
        return _pooled(self.norm(cells), real[:, None])
