"""Two published subgraph networks: expgen evaluate --on motif-swl --model FILE:NAME

They are written plainly from their papers, with width 32, six GIN layers and 3-hop ego nets. Unlike the networks of
plain_networks.py, they give only a row for each graph, as they were published.
"""

import torch
from plain_networks import WIDTH, Pairs, mlp
from torch import nn
from torch_geometric.nn import global_add_pool, global_mean_pool
from torch_geometric.utils import scatter

HOPS, LAYERS = 3, 6


class GINLayer(nn.Module):
    """A GIN layer with batch norm. Row `targets[i]` hears row `sources[i]`."""

    def __init__(self, inputs):
        super().__init__()
        self.epsilon = nn.Parameter(torch.zeros(1))
        self.update = nn.Sequential(mlp(inputs, WIDTH), nn.BatchNorm1d(WIDTH))

    def forward(self, rows, sources, targets):
        return self.update(((1 + self.epsilon) * rows).index_add(0, targets, rows.index_select(0, sources)))


def ego_edges(pairs, distances):
    """The edges of every ego net. The row (u, v) stands for the node v in the copy of the root u."""
    is_near = distances <= HOPS
    is_kept = is_near[pairs.uw] & is_near[pairs.uv]
    return pairs.uw[is_kept], pairs.uv[is_kept]


def readout(out_channels):
    return nn.Sequential(nn.Linear(WIDTH, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, out_channels))


class DSSGNN(nn.Module):
    """A GIN on a copy of the graph for each marked root, plus a GIN on the copies' mean (Bevilacqua et al. 2022)."""

    def __init__(self, in_channels, out_channels):
        super().__init__()
        widths = [in_channels + 2] + [WIDTH] * (LAYERS - 1)
        self.on_copies = nn.ModuleList(GINLayer(width) for width in widths)
        self.on_mean = nn.ModuleList(GINLayer(width) for width in widths)
        self.head = readout(out_channels)

    def forward(self, batch):
        pairs = Pairs(batch)
        edges = ego_edges(pairs, pairs.distances())
        mark = nn.functional.one_hot((pairs.u == pairs.v).long(), 2).to(batch.x)
        cells = torch.cat([batch.x[pairs.v], mark], dim=1)
        for on_copies, on_mean in zip(self.on_copies, self.on_mean, strict=True):
            shared = on_mean(scatter(cells, pairs.v, reduce="mean"), *batch.edge_index)
            cells = (on_copies(cells, *edges) + shared.index_select(0, pairs.v)).relu()
        copies = scatter(cells, pairs.u, reduce="mean")
        return self.head(global_mean_pool(copies, batch.batch))


class KernelLayer(nn.Module):
    """A GIN runs on each ego net. A node takes its own row there, that net's mean, and its mean in all the nets."""

    def __init__(self, depth):
        super().__init__()
        self.distance = nn.Embedding(HOPS + 2, WIDTH)
        self.kernel = nn.ModuleList(GINLayer(width) for width in [2 * WIDTH] + [WIDTH] * (depth - 1))
        self.subgraph_gate = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.Sigmoid())
        self.context_gate = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.Sigmoid())
        self.update = nn.Sequential(mlp(WIDTH, WIDTH), nn.BatchNorm1d(WIDTH), nn.ReLU())

    def forward(self, nodes, pairs, distances, edges):
        cells = torch.cat([nodes.index_select(0, pairs.v), self.distance(distances.clamp(max=HOPS + 1))], dim=1)
        for layer in self.kernel:
            cells = layer(cells, *edges).relu()
        near = (distances <= HOPS).nonzero()[:, 0]

        def gated_mean(gate, groups):
            gates = gate(self.distance.weight).index_select(0, distances[near])
            return scatter(gates * cells.index_select(0, near), groups[near], reduce="mean")

        centroid = cells[pairs.u == pairs.v]
        return self.update(centroid + gated_mean(self.subgraph_gate, pairs.u) + gated_mean(self.context_gate, pairs.v))


class GNNAK(nn.Module):
    """GNN as Kernel, in the form GIN-AK+ that knows each node's distance to the root (Zhao et al. 2022)."""

    def __init__(self, in_channels, out_channels, kernel_depth=3):
        super().__init__()
        self.start = nn.Linear(in_channels, WIDTH)
        self.layers = nn.ModuleList(KernelLayer(kernel_depth) for _ in range(LAYERS // kernel_depth))
        self.head = readout(out_channels)

    def forward(self, batch):
        pairs = Pairs(batch)
        distances = pairs.distances()
        edges = ego_edges(pairs, distances)
        nodes = self.start(batch.x)
        for layer in self.layers:
            nodes = nodes + layer(nodes, pairs, distances, edges)
        return self.head(global_add_pool(nodes, batch.batch))
