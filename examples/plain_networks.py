"""Five networks from the literature, written plainly from their papers: expgen evaluate --on motif --model FILE:NAME

Each has MLPs with batch norm as in GIN, sums as aggregation, a mean readout, default initial weights, width 32 and 5
layers. Each takes `per`, so that expgen can ask for a row for each node. None is tuned for expgen's datasets.
"""

import torch
from torch import nn
from torch_geometric.nn import GINConv, global_mean_pool
from torch_geometric.transforms import AddRandomWalkPE
from torch_geometric.utils import to_dense_adj

WIDTH, LAYERS, WALK_STEPS, FARTHEST = 32, 5, 16, 5


def mlp(inputs, outputs):
    return nn.Sequential(nn.Linear(inputs, WIDTH), nn.BatchNorm1d(WIDTH), nn.ReLU(), nn.Linear(WIDTH, outputs))


class Network(nn.Module):
    """A subclass gives a row for each node. A graph's row is their mean."""

    def __init__(self, out_channels, per):
        super().__init__()
        self.per, self.head = per, mlp(WIDTH, out_channels)

    def forward(self, batch):
        nodes = self.embed(batch)
        return self.head(nodes if self.per == "node" else global_mean_pool(nodes, batch.batch))


class WalkGIN(Network):
    """GIN (Xu et al. 2019) with random-walk encodings (Dwivedi et al. 2022). Its step is rwse."""

    pre_transform = AddRandomWalkPE(WALK_STEPS, "walks")

    def __init__(self, in_channels, out_channels, per="graph"):
        super().__init__(out_channels, per)
        self.start = nn.Linear(in_channels, WIDTH)
        self.walks = nn.Sequential(nn.BatchNorm1d(WALK_STEPS), nn.Linear(WALK_STEPS, WIDTH))
        self.layers = nn.ModuleList(GINConv(mlp(WIDTH, WIDTH), train_eps=True) for _ in range(LAYERS))
        self.norms = nn.ModuleList(nn.BatchNorm1d(WIDTH) for _ in range(LAYERS))

    def embed(self, batch):
        nodes = self.start(batch.x) + self.walks(batch.walks)
        for layer, norm in zip(self.layers, self.norms, strict=True):
            nodes = norm(layer(nodes, batch.edge_index)).relu()
        return nodes


class Pairs:
    """The ordered pairs of nodes (u, v) of each graph of a batch. Their features are rows, in the order of (u, v)."""

    def __init__(self, batch):
        self.sizes, self.graph = batch.ptr.diff(), batch.batch
        self.u, self.v = (batch.batch[:, None] == batch.batch).nonzero().T
        row = batch.batch.new_zeros(len(batch.x), len(batch.x))
        row[self.u, self.v] = torch.arange(len(self.u), device=row.device)
        self.adjacency = to_dense_adj(batch.edge_index, max_num_nodes=len(batch.x))[0].to(batch.x)
        # For each node u and each edge (w, v) of one graph, the rows of the pairs that they form.
        u, edge = (batch.batch[:, None] == batch.batch[batch.edge_index[0]]).nonzero().T
        w, v = batch.edge_index[:, edge]
        self.uv, self.uw, self.vu, self.wu = row[u, v], row[u, w], row[v, u], row[w, u]

    def distances(self):
        reached, adjacency = torch.eye(len(self.adjacency)).to(self.adjacency), self.adjacency.to_sparse()
        steps = torch.zeros_like(reached)
        for _ in range(FARTHEST + 1):
            steps, reached = steps + 1 - reached, (reached + adjacency @ reached).clamp(max=1)
        return steps[self.u, self.v].long()

    def summed(self, messages, rows):
        return messages.new_zeros(len(self.u), messages.size(1)).index_add(0, rows, messages)

    def summed_over_v(self, cells):
        return cells.new_zeros(len(self.graph), cells.size(1)).index_add(0, self.u, cells)

    def matrix_product(self, left, right):
        """Channel by channel, within each graph."""
        counts, products = (self.sizes**2).tolist(), []
        for size, *factors in zip(self.sizes.tolist(), left.split(counts), right.split(counts), strict=True):
            one, other = (factor.view(size, size, -1).permute(2, 0, 1).contiguous() for factor in factors)
            products.append((one @ other).permute(1, 2, 0).flatten(0, 1))
        return torch.cat(products)


class PairLayer(nn.Module):
    """As in GIN: an MLP of a pair's own features plus the sums that a rule forms of its messages."""

    def __init__(self, rule, messages):
        super().__init__()
        self.rule, self.epsilon = rule, nn.Parameter(torch.zeros(1))
        self.messages = nn.ModuleList(nn.Linear(WIDTH, WIDTH) for _ in range(messages))
        self.update = nn.Sequential(mlp(WIDTH, WIDTH), nn.BatchNorm1d(WIDTH), nn.ReLU())

    def forward(self, cells, pairs):
        heard = self.rule(pairs, *(message(cells).relu() for message in self.messages))
        return self.update((1 + self.epsilon) * cells + heard)


class SubgraphGNN(Network):
    """Message passing in a copy of the graph for each node u, with distances to u (Zhang et al. 2024). Step: swl."""

    messages = 1

    @staticmethod
    def rule(pairs, along_v):
        return pairs.summed(along_v.index_select(0, pairs.uw), pairs.uv)

    def __init__(self, in_channels, out_channels, per="graph"):
        super().__init__(out_channels, per)
        self.start, self.distance = nn.Linear(in_channels, WIDTH), nn.Embedding(FARTHEST + 2, WIDTH)
        self.layers = nn.ModuleList(PairLayer(self.rule, self.messages) for _ in range(LAYERS))
        self.pooled = nn.Sequential(mlp(WIDTH, WIDTH), nn.ReLU())

    def embed(self, batch):
        pairs = Pairs(batch)
        cells = self.start(batch.x).index_select(0, pairs.v) + self.distance(pairs.distances())
        for layer in self.layers:
            cells = layer(cells, pairs)
        return self.pooled(pairs.summed_over_v(cells))


class Local2GNN(SubgraphGNN):
    """The pair (u, v) hears (u, w) for w next to v, and (w, v) for w next to u (Morris et al. 2020). Step: sswl."""

    messages = 2

    @staticmethod
    def rule(pairs, along_v, along_u):
        return SubgraphGNN.rule(pairs, along_v) + pairs.summed(along_u.index_select(0, pairs.wu), pairs.vu)


class Local2FGNN(SubgraphGNN):
    """The pair (u, v) hears (u, w) times (w, v), for w next to u or v (Zhang et al. 2024). Step: slfwl."""

    messages = 2

    @staticmethod
    def rule(pairs, left, right):
        edges = pairs.adjacency[pairs.u, pairs.v, None]
        return pairs.matrix_product(left, (1 + right) * edges) + pairs.matrix_product((1 + left) * edges, right)


class PPGNBlock(nn.Module):
    def __init__(self):
        super().__init__()
        self.left, self.right = (nn.Sequential(mlp(WIDTH, WIDTH), nn.ReLU()) for _ in range(2))
        self.mix = nn.Sequential(nn.Linear(2 * WIDTH, WIDTH), nn.BatchNorm1d(WIDTH), nn.ReLU())

    def forward(self, cells, pairs):
        product = pairs.matrix_product(self.left(cells), self.right(cells))
        return self.mix(torch.cat([cells, product], dim=1))


class PPGN(Network):
    """Blocks that multiply the outputs of two MLPs as matrices (Maron et al. 2019). Its step is 2-fwl."""

    def __init__(self, in_channels, out_channels, per="graph"):
        super().__init__(out_channels, per)
        self.start = nn.Linear(in_channels + 1, WIDTH)
        self.blocks = nn.ModuleList(PPGNBlock() for _ in range(LAYERS))
        self.pooled = nn.Sequential(mlp(2 * WIDTH, WIDTH), nn.ReLU())

    def embed(self, batch):
        pairs = Pairs(batch)
        diagonal, edges = pairs.u == pairs.v, pairs.adjacency[pairs.u, pairs.v]
        cells = self.start(torch.cat([batch.x[pairs.u] * diagonal[:, None], edges[:, None]], dim=1))
        for block in self.blocks:
            cells = block(cells, pairs)
        return self.pooled(torch.cat([cells[diagonal], pairs.summed_over_v(cells)], dim=1))
