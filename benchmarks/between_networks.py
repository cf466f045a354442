"""The networks between DSS-GNN and the plain SubgraphGNN."""

import torch
from plain_networks import FARTHEST, WIDTH, Pairs, mlp
from subgraph_networks import GINLayer, ego_edges, readout
from torch import nn
from torch_geometric.utils import scatter

CHANGES = {
    "rows": "a row for each copy, which gets the node loss",
    "distances": "an embedding of the distance to the root, instead of the mark",
    "messages": "a linear layer and a ReLU on each message",
    "sum": "a sum over each copy, and then MLPs with batch norm",
    "unshared": "no second GIN on the mean of the copies",
}


class Between(nn.Module):
    """DSS-GNN with a row for each copy, and with any of the further CHANGES."""

    def __init__(self, in_channels, out_channels, changes):
        super().__init__()
        self.changes = changes
        if "distances" in self.changes:
            self.start = nn.Linear(in_channels, WIDTH)
            self.distance = nn.Embedding(FARTHEST + 2, WIDTH)
        widths = [WIDTH if "distances" in self.changes else in_channels + 2] + [WIDTH] * 5
        self.on_copies = nn.ModuleList(GINLayer(width) for width in widths)
        self.on_mean = nn.ModuleList(GINLayer(width) for width in widths)
        self.messages = nn.ModuleList(nn.Linear(width, width) for width in widths)
        if "sum" in self.changes:
            self.head = nn.Sequential(mlp(WIDTH, WIDTH), nn.ReLU(), mlp(WIDTH, out_channels))
        else:
            self.head = readout(out_channels)

    def first_cells(self, batch, pairs, distances):
        if "distances" in self.changes:
            return self.start(batch.x).index_select(0, pairs.v) + self.distance(distances)
        mark = nn.functional.one_hot((pairs.u == pairs.v).long(), 2).to(batch.x)
        return torch.cat([batch.x[pairs.v], mark], dim=1)

    def forward(self, batch):
        pairs = Pairs(batch)
        distances = pairs.distances()
        sources, targets = ego_edges(pairs, distances)
        cells = self.first_cells(batch, pairs, distances)
        for on_copies, on_mean, message in zip(self.on_copies, self.on_mean, self.messages, strict=True):
            sent = message(cells).relu() if "messages" in self.changes else cells
            heard = pairs.summed(sent.index_select(0, sources), targets)
            updated = on_copies.update((1 + on_copies.epsilon) * cells + heard)
            if "unshared" not in self.changes:
                shared = on_mean(scatter(cells, pairs.v, reduce="mean"), *batch.edge_index)
                updated = updated + shared.index_select(0, pairs.v)
            cells = updated.relu()
        return self.head(scatter(cells, pairs.u, reduce="sum" if "sum" in self.changes else "mean"))
