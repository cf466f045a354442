"""Building a built-in network for a task."""

from collections.abc import Callable
from functools import partial
from typing import Any

from torch import nn
from torch_geometric.utils import scatter

from expgen.models.networks.higher_order import PPGN, ThreeGNN
from expgen.models.networks.message_passing import MessagePassing
from expgen.models.networks.reference import RULES, NodeNetwork, PairNetwork
from expgen.models.networks.relations import Relations
from expgen.models.networks.settings import GRAPHS_ONLY, MESSAGE_PASSING, Settings, require_fit
from expgen.pyg.transforms import RandomNodeInit
from expgen.target import Target

_SUMMED_WIDTH = 16


def builder(name: str, settings: Settings, target: Target, largest: int) -> Callable[..., Any]:
    """Return a builder like a user's. `largest` is the size of the largest graph, which unique ids must cover."""
    shape: dict[str, Any] = {"width": settings.width, "layers": settings.layers}
    related = partial(Relations, directed=target.legend.directed)
    require_fit(name, target, 0)
    if name in GRAPHS_ONLY:
        dense = PPGN if name == "ppgn" else ThreeGNN
        return lambda in_channels, out_channels, edge_channels: dense(
            in_channels, out_channels, relations=related(edge_channels), **shape
        )
    if name in MESSAGE_PASSING:
        shape["random_dims"] = RandomNodeInit(share=settings.rni, width=settings.width).dim
        shape |= {"distribution": settings.distribution, "id_width": largest if settings.ids else 0}
    kind = MessagePassing if name in MESSAGE_PASSING else PairNetwork if name in RULES else NodeNetwork

    def build(in_channels: int, out_channels: int, edge_channels: int, per: str) -> nn.Module:
        options: dict[str, Any] = shape | {"relations": related(edge_channels)}
        # A graph's count is a sum over its nodes, which mean or max pooling could not carry to larger graphs.
        if target.values and per == "graph":
            return _SumOverNodes(kind(name, in_channels, _SUMMED_WIDTH, node_level=True, **options), out_channels)
        return kind(name, in_channels, out_channels, node_level=per == "node", **options)

    return build


class _SumOverNodes(nn.Module):
    """Sums a network's node rows.

    An MLP follows, so that message passing can weigh what it sees against the graph's size.
    """

    def __init__(self, model: nn.Module, outputs: int) -> None:
        super().__init__()
        self.model = model
        self.linear = nn.Linear(_SUMMED_WIDTH, outputs)
        self.mlp = nn.Sequential(nn.Linear(_SUMMED_WIDTH, 64), nn.ReLU(), nn.Linear(64, outputs))

    def forward(self, batch: Any) -> Any:
        sums = scatter(self.model(batch), batch.batch, 0, len(batch.ptr) - 1) / 10
        return self.linear(sums) + self.mlp(sums)
