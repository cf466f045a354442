"""Models that read the types and the directions of edges."""

import random

import networkx as nx
import numpy as np
import pytest
import torch
from arc_oracles import random_lifts
from torch import nn
from torch_geometric.data import Data
from torch_geometric.nn import DirGNNConv, GINEConv, GraphConv, RGCNConv, global_add_pool

from expgen import ExpgenError, Graph, wl
from expgen.models.networks.settings import NETWORKS
from expgen.pyg import cross_validate, place, probe


class Layers(nn.Module):
    def __init__(self, in_channels, out_channels, layer):
        super().__init__()
        self.layers = nn.ModuleList(layer(width, 16) for width in (in_channels, 16, 16))
        self.out = nn.Linear(16, out_channels)

    def pooled(self, x, edge_index, batch, *more):
        for layer in self.layers:
            x = layer(x, edge_index, *more).tanh()
        return self.out(global_add_pool(x, batch))


class Stock(Layers):
    def __init__(self, in_channels, out_channels):
        super().__init__(in_channels, out_channels, GraphConv)

    def forward(self, x, edge_index, batch):
        return self.pooled(x, edge_index, batch)


class Reversed(Stock):
    def forward(self, x, edge_index, batch):
        return self.pooled(x, edge_index.flip(0), batch)


class DirGNN(Stock):
    def __init__(self, in_channels, out_channels):
        Layers.__init__(self, in_channels, out_channels, lambda *widths: DirGNNConv(GraphConv(*widths)))


class RGCN(Layers):
    def __init__(self, in_channels, out_channels, edge_channels):
        super().__init__(in_channels, out_channels, lambda *widths: RGCNConv(*widths, edge_channels, aggr="add"))

    def forward(self, x, edge_index, edge_type, batch):
        return self.pooled(x, edge_index, batch, edge_type)


class GINE(Layers):
    def __init__(self, in_channels, out_channels, edge_channels):
        super().__init__(
            in_channels, out_channels, lambda *widths: GINEConv(nn.Linear(*widths), edge_dim=edge_channels)
        )

    def forward(self, x, edge_index, edge_attr, batch):
        return self.pooled(x, edge_index, batch, edge_attr)


class Deaf(GINE):
    def forward(self, x, edge_index, edge_attr, batch):
        return self.pooled(x, edge_index, batch, torch.ones_like(edge_attr))


@pytest.mark.parametrize(
    ("model", "edge_types", "directions"),
    [
        (Stock, None, "incoming"),
        (Reversed, None, "outgoing"),
        (DirGNN, None, "both"),
        (RGCN, True, "incoming"),
        (GINE, True, "incoming"),
        (Deaf, False, "incoming"),
    ],
)
def test_place_finds_which_arcs_a_model_reads(model, edge_types, directions):
    placed = place(model, steps=["swl"])
    assert (placed.edge_types, placed.directions) == (edge_types, directions) and "Directions: " in str(placed)


def ring(types):
    graph = nx.Graph((v, (v + 1) % len(types), {"type": kind}) for v, kind in enumerate(types))
    graph.graph["y"] = int(types[0] == types[1])
    return graph


RINGS = [ring(types * turns) for turns in range(1, 21) for types in ("aabb", "abab")]


def test_probe_sees_pairs_that_differ_only_in_their_types():
    assert probe(RGCN, RINGS[:8]).told_apart.all() and not probe(Stock, RINGS[:8]).told_apart.any()


@pytest.mark.parametrize("model", [RGCN, GINE])
def test_a_label_of_the_edge_types_is_learned(model):
    assert (
        cross_validate(model, RINGS, folds=2, epochs=40, batch_size=4, stop_early=False).test["test"]["accuracy"][
            "mean"
        ]
        > 0.9
    )


def test_a_model_gets_the_rows_of_edge_attr_as_they_were():
    rows = {(0.5, 2.0, 1.0), (0.25, 1.0, 1.0)}

    class Checking(GINE):
        def forward(self, x, edge_index, edge_attr, batch):
            assert set(map(tuple, edge_attr.tolist())) <= rows, edge_attr
            return super().forward(x, edge_index, edge_attr, batch)

    ends = torch.tensor([[0, 1], [1, 0]])
    items = [
        Data(x=torch.ones(2 + extra, 1), edge_index=ends, edge_attr=torch.tensor([row] * 2), y=torch.tensor([label]))
        for extra in range(10)
        for label, row in enumerate(sorted(rows))
    ]
    assert len(cross_validate(Checking, items, folds=2, epochs=1).runs) == 2


@pytest.mark.parametrize("is_directed", [False, True])
@pytest.mark.parametrize("name", NETWORKS)
def test_a_built_in_network_reads_arcs_and_stays_bounded_by_its_test(name, is_directed):
    if is_directed and name in ("rwse", "spd-wl", "rrwp-wl"):
        with pytest.raises(ExpgenError, match="directed"):
            probe(name, [nx.DiGraph([(0, 1)])] * 2)
        return
    rng, pairs = random.Random(0), []
    while len(pairs) < 40:
        pair = [Graph.from_arcs(len(colours), sorted(arcs), colours) for colours, arcs in random_lifts(rng)]
        if all(graph.is_directed == is_directed for graph in pair):
            pairs.append(pair)
    test = {"gcn": "1-wl", "gin": "1-wl", "ppgn": "2-fwl", "3gnn": "2-fwl"}.get(name, name)
    told_apart = probe(name, [graph for pair in pairs for graph in pair], pairs="neighbours").told_apart
    separated, by_1_wl = (np.array([not wl.equivalent(*pair, test=own) for pair in pairs]) for own in (test, "1-wl"))
    assert not (told_apart & ~separated).any()
    assert told_apart[by_1_wl].mean() > (0.4 if name == "gcn" else 0.9)  # GCN's means lose the degrees
    assert test == "1-wl" or (told_apart & ~by_1_wl).any()
