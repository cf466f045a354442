"""GCN and GIN, with optional random features or unique ids. Models take a PyG batch."""

from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter

from expgen.models.networks.relations import ONE_RELATION, Relations
from expgen.pyg.transforms import random_columns

_ALIKE = 1e-5  # a relative difference that may be rounding error


class _BatchNorm(nn.BatchNorm1d):
    """Batch norm that also takes a batch in which all nodes are alike, as in regular graphs without features.

    Plain batch norm divides such a batch by the root of its epsilon, so the gradient overflows within a few layers.
    """

    def forward(self, input: Tensor) -> Any:
        if not self.training:
            # Until there are statistics, sums grow with every layer. This limit leaves room for one more layer.
            limit = torch.finfo(input.dtype).max / 1e8
            return super().forward(input.clamp(-limit, limit))
        if (input - input[0]).abs().max() > _ALIKE * input.abs().max():
            return super().forward(input)
        self.get_buffer("running_mean").copy_(input[0].detach())
        return 0 * input * self.weight + self.bias  # every weight gets a gradient, which is zero


class _Layer(nn.Module):
    """One layer of GIN or GCN.

    GIN sums the node and its neighbours into an MLP. GCN weighs the node and the mean of its neighbours separately, as
    in the EXP paper. With several relations, each message first gets its relation's vector and a ReLU, as in GINE.
    """

    def __init__(self, kind: str, width: int, batch_norm: bool, relations: int) -> None:
        super().__init__()
        self.kind = kind
        self.relations = nn.Embedding(relations, width) if relations > 1 else None

        def stage(inputs: int, activation: nn.Module) -> list[nn.Module]:
            return [
                nn.Linear(inputs, width),
                _BatchNorm(width) if batch_norm else nn.Identity(),
                activation,
            ]

        if kind == "gin":
            self.own_weight = nn.Parameter(torch.ones(1))
            self.update = nn.Sequential(*stage(width, nn.ReLU()), *stage(width, nn.ReLU()))
        else:
            self.update = nn.Sequential(*stage(2 * width, nn.ReLU() if batch_norm else nn.ELU()))
            for module in self.update:
                if isinstance(module, nn.Linear):  # the default shrinks the signal away over eight layers
                    nn.init.kaiming_normal_(module.weight, nonlinearity="linear")

    def forward(self, x: Tensor, edge_index: Tensor, relations: Tensor | None, degrees: Tensor) -> Any:
        messages = x.index_select(0, edge_index[0])
        if self.relations is not None:
            messages = (messages + self.relations(relations)).relu()
        sums = torch.zeros_like(x).index_add_(0, edge_index[1], messages)
        return self.update(self.own_weight * x + sums if self.kind == "gin" else torch.cat([x, sums / degrees], 1))


class MessagePassing(nn.Module):
    """GCN or GIN.

    Of its `width` input dimensions, `random_dims` are drawn afresh at every call, and the rest embed `x`.
    """

    def __init__(
        self,
        kind: str,
        features: int,
        classes: int,
        *,
        width: int = 64,
        layers: int = 8,
        random_dims: int = 0,
        distribution: str = "normal",
        id_width: int = 0,
        node_level: bool = False,
        relations: Relations = ONE_RELATION,
    ) -> None:
        super().__init__()
        self.relations = relations
        self.random_dims, self.distribution, self.node_level = random_dims, distribution, node_level
        self.embed = nn.Linear(features, width - random_dims) if random_dims < width else None
        self.ids = nn.Embedding(id_width, width) if id_width else None
        self.layers = nn.ModuleList(
            _Layer(kind, width, node_level or kind == "gin", relations.count) for _ in range(layers)
        )
        hidden = [] if node_level else [nn.Linear(width, width), nn.ELU(), nn.Linear(width, width), nn.ELU()]
        self.head = nn.Sequential(*hidden, nn.Linear(width, classes))

    def forward(self, batch: Any) -> Any:
        size = len(batch.x)
        noise = random_columns((size, self.random_dims), self.distribution).to(batch.x)
        x = noise if self.embed is None else torch.cat([self.embed(batch.x), noise], dim=1)
        if self.ids is not None:
            x = x + self.ids(torch.arange(size, device=x.device) - batch.ptr[batch.batch])
        edge_index, relations = self.relations.steps(batch)
        degrees = torch.bincount(edge_index[1], minlength=size).clamp(min=1).to(x)[:, None]
        for layer in self.layers:
            x = layer(x, edge_index, relations, degrees)
        return self.head(x if self.node_level else scatter(x, batch.batch, 0, len(batch.ptr) - 1, "max"))
