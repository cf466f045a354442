"""Networks at level 2: one in the style of PPGN (Maron et al. 2019), and the 3-GNN (Morris et al. 2019)."""

from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.utils import to_dense_batch

from expgen.models.networks.relations import ONE_RELATION, Relations, skeleton_of


class _DenseModel(nn.Module):
    """A dense model that runs the graphs of one size together, so that nothing is padded or masked."""

    pair_cells_per_step = 20_000  # more than this at once falls out of the CPU cache
    head: nn.Module
    relations: Relations

    def embed_dense(self, x: Tensor, planes: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, batch: Any) -> Any:
        sizes = batch.ptr.diff()
        x = to_dense_batch(batch.x, batch.batch, batch_size=len(sizes))[0]
        planes = self.relations.planes(batch)
        rows, outputs = [], []
        for size in sizes.unique().tolist():
            for part in (sizes == size).nonzero()[:, 0].split(max(2, self.pair_cells_per_step // size**2)):
                rows.append(part)
                outputs.append(self.embed_dense(x[part, :size], planes[part, :, :size, :size]))
        return self.head(torch.cat(outputs)[torch.cat(rows).argsort()])


def _head(inputs: int, classes: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 64), nn.ELU(), nn.Linear(64, classes))


class _Pointwise(nn.Linear):
    """A linear map of the channels of a [graphs, channels, cells] tensor."""

    def forward(self, input: Tensor) -> Tensor:
        return torch.baddbmm(self.bias[:, None], self.weight.expand(len(input), -1, -1), input)


class _ProductBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.factors = _Pointwise(width, 2 * width)
        self.norm = nn.GroupNorm(width, width)  # one group per channel: instance norm
        self.mix = nn.Sequential(_Pointwise(2 * width, width), nn.ReLU(), _Pointwise(width, width))

    def forward(self, cells: Tensor, size: int) -> Any:
        left, right = self.factors(cells).relu().unflatten(2, (size, size)).chunk(2, dim=1)
        walks = (left @ right).flatten(2).log1p()  # whether there is a walk matters more than how many
        return cells + self.mix(torch.cat([cells, self.norm(walks)], dim=1))


class PPGN(_DenseModel):
    """A network whose blocks multiply matrices channel by channel. Each block is one round of 2-FWL."""

    def __init__(
        self, features: int, classes: int, *, width: int = 16, layers: int = 5, relations: Relations = ONE_RELATION
    ) -> None:
        super().__init__()
        self.relations = relations
        self.start = _Pointwise(3 * features + 2 + relations.count, width)
        self.blocks = nn.ModuleList(_ProductBlock(width) for _ in range(layers))
        self.head = _head(6 * width, classes)

    def embed_dense(self, x: Tensor, planes: Tensor) -> Tensor:
        size = x.size(1)
        edges, columns = skeleton_of(planes)[:, None], x.transpose(1, 2)
        alike = edges * (x @ columns)[:, None]
        inputs = [planes, alike, torch.eye(size).to(x).expand_as(edges), torch.diag_embed(columns)]
        inputs += [edges * columns[..., None], edges * columns[..., None, :]]
        cells = self.start(torch.cat(inputs, dim=1).flatten(2))
        for block in self.blocks:
            cells = block(cells, size)
        diagonal = cells[..., :: size + 1]
        on_edges = cells @ torch.cat([edges, alike], dim=1).flatten(2).transpose(1, 2) / size
        pooled = [cells.mean(2), cells.amax(2), diagonal.mean(2), diagonal.amax(2), on_edges.flatten(1)]
        return torch.cat(pooled, dim=1)


@lru_cache(maxsize=64)
def _three_sets(size: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Return the nodes of each 3-set, and for each node the pair of the other two nodes, as low * size + high."""
    nodes = torch.combinations(torch.arange(size, device=device), 3).T.contiguous()
    return nodes, nodes[[1, 0, 0]] * size + nodes[[2, 2, 1]]


class ThreeGNN(_DenseModel):
    """Message passing among all 3-sets of nodes; two sets are neighbours when they share two nodes."""

    pair_cells_per_step = 0

    def __init__(
        self, features: int, classes: int, *, width: int = 16, layers: int = 3, relations: Relations = ONE_RELATION
    ) -> None:
        super().__init__()
        self.relations = relations
        self.start = nn.Linear(features, 3 * width)
        self.own = nn.ModuleList(nn.Linear(width, width) for _ in range(layers))
        self.neighbours = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in range(layers))
        self.head = _head(2 * width, classes)
        self.arcs = nn.Linear(relations.count, width) if relations.count > 1 else None

    def embed_dense(self, x: Tensor, planes: Tensor) -> Tensor:
        if x.size(1) < 4:  # isolated, featureless nodes give a tiny graph enough sets
            x = functional.pad(x, (0, 0, 0, 3))
            planes = functional.pad(planes, (0, 3, 0, 3))
        count, size, _ = x.shape
        nodes, pairs = _three_sets(size, x.device)
        # A set's isomorphism type is the multiset of its nodes' features and their degrees inside it.
        opposite = skeleton_of(planes).flatten(1).T.long()[pairs]
        table = self.start(x).reshape(count * size * 3, -1)
        rows = (torch.arange(count, device=x.device) * size + nodes[..., None]) * 3 + opposite.sum(0) - opposite
        sets = functional.embedding_bag(rows.flatten(1).T, table, mode="sum").view(nodes.size(1), count, -1)
        if self.arcs is not None:  # and each node's arcs within the set
            sent = torch.stack([planes[:, :, nodes, nodes.roll(shift, 0)] for shift in range(3)]).sum(0)
            sets = sets + self.arcs(sent.permute(2, 3, 0, 1)).relu().sum(0)
        sets = sets.relu()
        for own, neighbours in zip(self.own, self.neighbours, strict=True):
            # Summing by shared pair costs n^3, where listing the neighbours would cost n^4.
            totals = sets.new_zeros(size * size, *sets.shape[1:])
            for side in pairs:
                totals = totals.index_add(0, side, sets)
            totals = neighbours(totals) / size**0.5
            mixed = own(sets) + sum(totals.index_select(0, side) for side in pairs)
            sets = functional.batch_norm(mixed.flatten(1), None, None, training=True).view_as(sets).relu()
        return torch.cat([sets.mean(0), sets.amax(0)], dim=1)
