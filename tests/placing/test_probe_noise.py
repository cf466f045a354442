"""Noise that was attached before relabelling must never count as expressiveness."""

import pytest
import torch
from torch.utils.data import ConcatDataset, Subset
from torch_geometric import transforms as T
from torch_geometric.data import Data
from torch_geometric.nn import GIN, global_add_pool
from torch_geometric.utils import to_dense_adj

from expgen import ExpgenError
from expgen.pyg import ExpDataset, PlanarSATPairsDataset, UniqueIds, probe

LAPLACIAN = T.AddLaplacianEigenvectorPE(8, "pe", is_undirected=True)


class Gin(torch.nn.Module):
    def __init__(self, features):
        super().__init__()
        torch.manual_seed(0)
        self.gin = GIN(features, 16, 3)

    def forward(self, batch):
        x = torch.cat([batch.x, batch.pe], dim=1) if "pe" in batch else batch.x
        return global_add_pool(self.gin(x, batch.edge_index), batch.batch)


def twins(made, transform):
    graphs = [item for item in ExpDataset(made(pairs=10))[:4] for _ in range(2)]
    orders = [torch.randperm(item.num_nodes) for item in graphs]
    return [transform(Data(g.x[order], order.argsort()[g.edge_index])) for g, order in zip(graphs, orders, strict=True)]


def test_the_legacy_class_is_relabelled_before_its_pre_transform(made):
    dataset = PlanarSATPairsDataset(made(family="tseitin", pairs=5), pre_transform=LAPLACIAN)
    assert probe(Gin(9), dataset).separated == {3: 0}


def test_wrappers_are_seen_through(made):
    dataset = ExpDataset(made(pairs=10), UniqueIds())
    for view in (Subset(dataset, range(8)), Subset(ConcatDataset([dataset[:2], dataset[4:]]), range(8))):
        result = probe(Gin(3), view, alpha=1e-4)
        assert (result.pairs, result.separated) == ({2: 4}, {2: 0})


@pytest.mark.parametrize(("transform", "name"), [(LAPLACIAN, "pe"), (UniqueIds(), "x"), (UniqueIds(64), "x")])
def test_features_that_came_with_a_list_are_refused(made, transform, name):
    for graphs in (twins(made, transform), list(ExpDataset(made(pairs=10), transform)[:2])):
        with pytest.raises(ExpgenError, match=f"'{name}'.*trust_features"):
            probe(Gin(10), graphs)


def test_a_list_takes_a_transform_or_the_callers_word(made):
    assert probe(Gin(10), twins(made, lambda data: data), transform=LAPLACIAN).separated == {None: 0}
    assert probe(Gin(2), list(ExpDataset(made(pairs=8, corrupt=0.5)))).separated == {1: 4, 2: 0}
    encoded = list(ExpDataset(made(pairs=10), T.AddRandomWalkPE(8, "pe"))[:8])
    assert probe(Gin(10), encoded, trust_features=True).separated == {2: 4}


def test_a_float64_model_takes_float32_encodings_and_ignores_their_rounding(made):
    walks = T.AddRandomWalkPE(8, "pe")
    assert probe(Gin(10).double(), ExpDataset(made(pairs=10), walks)[:8]).separated == {2: 4}
    assert probe(Gin(10).double(), ExpDataset(made(family="tseitin", pairs=5), walks)).separated == {3: 0}


def attached(name):
    """Features that do not depend on the node order, laid out in one of several ways."""

    def attach(data):
        adjacency = to_dense_adj(data.edge_index)[0]
        walks = adjacency @ adjacency / adjacency.sum(1, keepdim=True)
        data.extra = {
            "pairs": walks,
            "channels last": torch.stack([walks, adjacency], 2),
            "channels first": torch.stack([walks, adjacency]),
            "row": walks.sum(0, keepdim=True),
            "edges": walks[tuple(data.edge_index)],
            "numpy": walks.numpy(),
            "flat": walks.flatten(),
        }[name]
        return data

    return attach


@pytest.mark.parametrize("name", ["pairs", "channels last", "channels first", "row", "edges", "numpy"])
def test_trusted_features_move_with_their_nodes_and_edges(made, name):
    def unbatched(data):
        """Whether the feature is what the relabelled graph would be given."""
        again = attached(name)(Data(data.x, data.edge_index))
        agree.append(torch.allclose(torch.as_tensor(again.extra), torch.as_tensor(data.extra)))
        return Data(data.x, data.edge_index)

    agree = []
    probe(Gin(2), twins(made, attached(name)), transform=unbatched, trust_features=True, copies=16)
    assert len(agree) > 100 and all(agree)


def test_a_matrix_over_the_nodes_gives_no_false_find(made):
    def model(batch):
        rows = batch.extra.view(batch.num_graphs, -1, batch.extra.size(1))
        return (rows * to_dense_adj(batch.edge_index, batch.batch) + rows * rows.mT).sum((1, 2))

    graphs = twins(made, attached("pairs"))
    assert probe(model, graphs, trust_features=True).separated == {None: 0}
    for unclear in (graphs[:2], twins(made, attached("flat"))):
        with pytest.raises(ExpgenError, match=r"'extra'.*transform="):
            probe(model, unclear, trust_features=True)
