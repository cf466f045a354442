"""The heads and node labels that training adds on a motif task, for a model that gives a row for each node.

The heads see nothing but those rows, so they cannot lift a model above its step.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from expgen.graphs.colourful import Edges
from expgen.models.calling import Instance

NODE_WIDTH = 32
"""The `out_channels` of node rows, which is also the most parts of the pattern that give node labels."""

_HIDDEN = 64


class WithHeads(Instance):
    """A model with heads added.

    A call returns two class scores for each graph, and leaves the node logits in `further`.
    """

    def __init__(self, plain: Instance, width: int, parts: int) -> None:
        vars(self).update(vars(plain))
        self._width, self._parts = width, parts
        self._add_heads()

    def _build(self) -> None:
        super()._build()
        self._add_heads()

    def _add_heads(self) -> None:
        self._node_head = nn.Linear(self._width, self._parts)
        self._graph_head = nn.Sequential(nn.Linear(self._width, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, 2))
        self.module = nn.ModuleList([self.module, self._node_head, self._graph_head])

    def __call__(
        self, items: list[Any], sizes: Sequence[int] = (), change: Callable[[Tensor], Tensor] | None = None
    ) -> Tensor:
        nodes = super().__call__(items, sizes, change).to(self._node_head.weight)
        self.further = [self._node_head(nodes)]
        scores: Tensor = self._graph_head(torch.stack([part.amax(0) for part in nodes.split(list(sizes))]))
        return scores


def parts_of(pattern: Edges, most: int) -> list[Edges]:
    """The pattern, and then smaller connected parts of it in which every vertex has two or more edges.

    A network finds the cycles of a pattern long before the whole, and each part is a step on the way.
    """
    import networkx  # which only motif tasks need

    found, larger = {pattern}, [pattern]
    while larger:
        cores = [networkx.k_core(networkx.Graph(set(part) - {edge}), 2) for part in larger for edge in part]
        pieces = [core.subgraph(nodes).edges for core in cores for nodes in networkx.connected_components(core)]
        smaller = {tuple(sorted((min(edge), max(edge)) for edge in piece)) for piece in pieces} - found
        larger = _spread(smaller, 4 * NODE_WIDTH)
        found.update(larger)
    return _spread(found, most)


def _spread(parts: set[Edges], most: int) -> list[Edges]:
    """Choose at most `most` parts, spread evenly from the largest to the smallest."""
    ordered = sorted(parts, key=lambda part: (-len(part), part))
    return [ordered[place] for place in np.linspace(0, len(ordered) - 1, min(most, len(ordered))).round().astype(int)]
