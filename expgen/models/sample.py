"""The graphs on which a model is first called."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch_geometric.data import Data

from expgen.target import Per


class Sample(NamedTuple):
    largest: Any  # the largest graph, before the transforms
    transform: Callable[[Any], Any]
    graphs: Callable[[], list[Any]]  # makes two graphs that have been through the transforms
    sizes: Sequence[int]  # the nodes of those two graphs, before the transforms
    per: Per = "graph"  # what the model must give a row for
    appends_nodes: bool = False  # whether the transforms add nodes after the graph's own, as `VirtualNode` does
    left_out: Sequence[str] = ()  # what the source holds beside these graphs
    edge_types: int = 1  # in all the graphs that the model will meet

    def cycle(self, size: int) -> Any:
        """Return a cycle that looks like these graphs, and has been through the transforms."""
        nodes = torch.arange(size)
        edges = torch.stack([nodes, nodes.roll(1)])
        x = torch.ones(size, 1) if self.largest.x is None else self.largest.x[:size].clone()
        graph = Data(x, torch.cat([edges, edges.flip(0)], dim=1)).sort()
        for name in ("edge_type", "edge_attr"):
            if name in self.largest and len(self.largest[name]):
                graph[name] = self.largest[name][torch.zeros(2 * size, dtype=torch.long)]
        if "edge_label_index" in self.largest:
            graph.edge_label_index = edges
        return self.transform(graph)
