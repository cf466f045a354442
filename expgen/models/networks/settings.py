"""The built-in networks' names and sizes. This module does not import torch."""

from dataclasses import dataclass, replace

from expgen.support.errors import OptionError
from expgen.target import Target

MESSAGE_PASSING = ("gcn", "gin")
GRAPHS_ONLY = ("3gnn", "ppgn")
ON_NODE_PAIRS = ("swl", "pswl", "gswl", "sswl", "lfwl", "slfwl", "2-fwl")

_MOST_DENSE_TYPES = 64  # each needs a matrix over all pairs of nodes


@dataclass(frozen=True)
class Settings:
    width: int
    layers: int
    max_nodes: int | None = None
    distribution: str = "normal"  # of the random features
    rni: float = 0.0  # the share of the input that is random
    ids: bool = False


_ON_NODES = Settings(width=32, layers=8, max_nodes=300)

NETWORKS = {
    **dict.fromkeys(MESSAGE_PASSING, Settings(width=64, layers=8)),
    "3gnn": Settings(width=16, layers=3, max_nodes=160),
    "ppgn": Settings(width=16, layers=6, max_nodes=600),
    **dict.fromkeys(("rwse", "spd-wl", "rrwp-wl"), _ON_NODES),
    **dict.fromkeys(ON_NODE_PAIRS, replace(_ON_NODES, width=16)),
}


class UnfitNetworkError(OptionError):
    """A built-in network cannot take a dataset."""


def settings_of(name: str, target: Target) -> Settings:
    settings = NETWORKS[name]
    if name in MESSAGE_PASSING and not target.paired:
        return replace(settings, layers=4, distribution="uniform")
    return settings


def require_fit(name: str, target: Target, largest: int) -> None:
    if target.per != "graph" and name in GRAPHS_ONLY:
        raise UnfitNetworkError(f"the network {name} classifies graphs, and this is a {target.per} task")
    if target.legend.directed and NETWORKS[name] is _ON_NODES:
        raise UnfitNetworkError(f"the network {name} has no encodings for directed graphs")
    if target.legend.edge_types > _MOST_DENSE_TYPES and name not in MESSAGE_PASSING:
        types = target.legend.edge_types
        raise UnfitNetworkError(f"the network {name} takes up to {_MOST_DENSE_TYPES} types of edges, not {types:,}")
    limit = NETWORKS[name].max_nodes or largest
    if largest > limit:
        raise UnfitNetworkError(f"the network {name} takes graphs of up to {limit} nodes, not {largest}")
