"""Models as people write them, for the tests and the benchmark of `place`."""

from functools import partial

import numpy as np
import torch
from torch import nn
from torch_geometric import transforms as T
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GAT, GCN, GIN, PNA, ChebConv, global_add_pool, global_mean_pool
from torch_geometric.utils import k_hop_subgraph, scatter, to_dense_adj

from expgen import Graph
from expgen.data.view import View
from expgen.graphs.graphset import GraphSet
from expgen.models.record import Model
from expgen.pyg import RandomNodeInit, UniqueIds
from expgen.tasks.kinds.counts.counting import counts
from expgen.tasks.kinds.counts.patterns import COUNTED_PATTERNS
from expgen.training.examples import Examples


class Stock(nn.Module):
    def __init__(self, features=1, kind=GIN, layers=3, outputs=4, noise=0.0, **options):
        super().__init__()
        self.body, self.head, self.noise = kind(features, 16, layers, **options), nn.Linear(16, outputs), noise

    def forward(self, batch):
        x = torch.cat([batch.x, batch.pe.float()], dim=1) if "pe" in batch else batch.x
        output = self.head(global_add_pool(self.body(x, batch.edge_index), batch.batch))
        return output + self.noise * torch.randn_like(output) if self.noise else output


class PlainPPGN(nn.Module):
    """With default weights, its outputs on a hard pair differ only in the last digit."""

    def __init__(self, layers=4, width=8):
        super().__init__()

        def mlp(inputs):
            return nn.Sequential(nn.Conv2d(inputs, width, 1), nn.ReLU(), nn.Conv2d(width, width, 1), nn.ReLU())

        sizes = [2] + [width] * (layers - 1)
        self.blocks = nn.ModuleList(nn.ModuleList([mlp(size), mlp(size), mlp(size + width)]) for size in sizes)
        self.head = nn.Linear(width, 2)

    def forward(self, batch):
        adjacency = to_dense_adj(batch.edge_index, batch.batch).float()
        cells = torch.stack([adjacency, torch.eye(adjacency.size(1), dtype=torch.float32).expand_as(adjacency)], dim=1)
        for left, right, mix in self.blocks:
            cells = mix(torch.cat([cells, left(cells) @ right(cells)], dim=1))
        return self.head(cells.mean((2, 3)))


class Subgraphs(Data):
    def __inc__(self, key, value, *args, **kwargs):
        return int(self.marked.max()) + 1 if key == "marked" else super().__inc__(key, value, *args, **kwargs)


def node_marking(data):
    size = data.num_nodes
    edges = torch.cat([data.edge_index + size * copy for copy in range(size)], dim=1)
    return Subgraphs(x=torch.eye(size).view(-1, 1), edge_index=edges, marked=torch.arange(size).repeat_interleave(size))


class DsGnn(nn.Module):
    def __init__(self, layers=4):
        super().__init__()
        self.body = GIN(1, 8, layers, norm="batch_norm", dropout=0.5)
        self.head = nn.Sequential(nn.Linear(8, 8), nn.ReLU(), nn.Linear(8, 4))

    def forward(self, batch):
        subgraphs = self.head(global_mean_pool(self.body(batch.x, batch.edge_index), batch.marked))
        return global_mean_pool(subgraphs, scatter(batch.batch, batch.marked, reduce="max"))


def float32_walks(data, steps=8):
    adjacency = to_dense_adj(data.edge_index)[0].numpy().astype(np.float32)
    step = adjacency / adjacency.sum(1, keepdims=True)
    data.pe = torch.from_numpy(np.stack([np.linalg.matrix_power(step, k + 1).diagonal() for k in range(steps)], axis=1))
    return data


def random_signs(data):
    data.x = data.x * (2 * torch.randint(2, (1,)) - 1)
    return data


# name: (model, transform). None of these can separate a pair that 1-WL cannot, except by noise.
CANNOT_SEPARATE = {
    "GIN": (Stock, None),
    "deep GIN with batch norm and dropout": (lambda: Stock(layers=8, norm="batch_norm", dropout=0.5), None),
    "GCN with layer norm": (lambda: Stock(kind=GCN, norm="layer_norm"), None),
    "GAT": (lambda: Stock(kind=GAT), None),
    "PNA": (
        lambda: PNA(1, 8, 2, aggregators=["mean", "max", "std"], scalers=["amplification"], deg=torch.ones(5)),
        None,
    ),
    "GIN with random features": (lambda: Stock(3), RandomNodeInit(2)),
    "GIN with fixed random features": (lambda: Stock(2), RandomNodeInit(1, fixed=True)),
    "GIN with ids": (lambda: Stock(2), UniqueIds()),
    "GIN with a random sign": (Stock, random_signs),
    "GIN with two float32 walk steps": (lambda: Stock(3), lambda data: float32_walks(data, 2)),
    "GIN with two PyG walk steps": (lambda: Stock(3), T.AddRandomWalkPE(2, "pe")),
}


def with_counts(data, *, longest=0, cliques=False):
    """As GSN has them. They are enumerated, which the local tests do not do."""
    graph = GraphSet.of([Graph(data.num_nodes, [edge for edge in data.edge_index.T.tolist() if edge[0] < edge[1]])])
    names = [f"cycle-{length}" for length in range(3, longest + 1)] + ["clique-4"] * cliques
    data.pe = torch.tensor(np.array([counts(graph, COUNTED_PATTERNS[name], False, True) for name in names]).T)
    return data


def ego_nets(data):
    nets = [data.subgraph(k_hop_subgraph(v, 1, data.edge_index)[0]) for v in range(data.num_nodes)]
    joined = Batch.from_data_list(nets)
    return Subgraphs(x=joined.x, edge_index=joined.edge_index, marked=joined.batch)


def edge_marking(data):
    size, arcs = data.num_nodes, data.edge_index
    marks = torch.eye(size)[arcs[0]] + 2.5 * torch.eye(size)[arcs[1]]
    edges = (arcs[:, None] + size * torch.arange(len(marks))[:, None]).flatten(1)
    return Subgraphs(x=marks.view(-1, 1), edge_index=edges, marked=torch.arange(len(marks)).repeat_interleave(size))


class ChebNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = ChebConv(1, 16, 3), ChebConv(16, 16, 3)

    def forward(self, x, edge_index, batch, lambda_max):
        x = self.first(x, edge_index, batch=batch, lambda_max=lambda_max).relu()
        return self.second(x, edge_index, batch=batch, lambda_max=lambda_max)


# name: (model, transform, the test that fits)
LOCAL_MODELS = {
    "GIN with triangle counts": (lambda: Stock(-1), partial(with_counts, longest=3), "cycles-3"),
    "GIN with cycles up to 6": (lambda: Stock(-1), partial(with_counts, longest=6), "cycles-6"),
    "GIN with 4-clique counts": (lambda: Stock(-1), partial(with_counts, cliques=True), "graphlets-4"),
    "one-hop ego-net GNN": (lambda: DsGnn(2), ego_nets, None),
    "edge-marking GNN": (DsGnn, edge_marking, "i2"),
    "ChebNet": (ChebNet, T.LaplacianLambdaMax("sym", is_undirected=True), None),
}


def examples_of(source, test_on=None):
    """A dataset as training sees it, for a model with no transforms."""
    return Examples(Model(Stock), View.of(source), None if test_on is None else View.of(test_on))
