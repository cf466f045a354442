"""No command scores a model whose inputs depend on a label or on an annotation."""

import itertools

import numpy as np
import pytest
import torch
from torch_geometric import transforms as T
from torch_geometric.data import Data
from torch_geometric.nn import GIN

from expgen import ExpgenError
from expgen.models.leaks import LABELS, require_no_leak
from expgen.pyg import RandomNodeInit, cross_validate, evaluate, load, probe
from expgen.target import ANNOTATIONS

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def gin(in_channels, out_channels):
    return GIN(in_channels, 8, 1, out_channels)


def gather(graph):
    columns = [graph[key].reshape(graph.num_nodes, -1).float() for key in sorted(graph.node_attrs())]
    graph.x = torch.cat(columns, dim=1)
    return graph


def setting(name, function):
    def transform(graph):
        graph[name] = function(graph)
        return graph

    return transform


def test_a_transform_that_gathers_every_node_attribute_is_refused(made):
    with pytest.raises(ExpgenError, match=r"label node_y into the model's input.*x changes"):
        cross_validate(gin, made("motif", step="rwse", pairs=48), transform=gather)
    pairs = made(pairs=20)
    for command in (
        lambda: cross_validate(gin, pairs, pre_transform=gather),
        lambda: cross_validate(gin, load(pairs, transform=gather)),
        lambda: cross_validate(gin, load(pairs, pre_transform=gather)),
        lambda: cross_validate(gin, pairs, test_on=load(pairs, transform=gather)),
        lambda: probe(gin, pairs, transform=gather),
        lambda: probe(gin, load(pairs, transform=gather)),
    ):
        with pytest.raises(ExpgenError, match="annotation core_mask"):
            command()


def test_the_unseparated_columns_hide_the_labels(published):
    def reads_labels():
        return lambda batch: batch.y.float()[:, None]

    assert evaluate([reads_labels], "exp-unseparated", quick=True).grid().rows[0][1] == "20"
    with pytest.raises(ExpgenError, match="label y"):
        evaluate([gin], "exp-unseparated", quick=True, transform=setting("x", lambda graph: graph.x + graph.y))


def test_a_model_gets_neither_annotations_nor_labels(made):
    seen = []

    class Spy(GIN):
        def forward(self, batch):
            seen.append(batch)
            return super().forward(batch.x, batch.edge_index)

    for dataset in (made(pairs=20), made("motif", step="rwse", pairs=48)):
        assert set(load(dataset)[0].keys()) <= {"x", "edge_index", *LABELS, *ANNOTATIONS}
        cross_validate(lambda in_channels: Spy(in_channels, 4, 1, 2), dataset, None, epochs=1, optimiser="adam")
    assert seen and not any(name in batch for batch in seen for name in (*LABELS, *ANNOTATIONS))


own_generator, calls = np.random.default_rng(), itertools.count()


def noise(graph):
    return torch.tensor(own_generator.normal(size=graph.x.shape))


@pytest.mark.parametrize(
    "function",
    [
        lambda graph: graph.y.clone(),
        lambda graph: float(graph.y),
        lambda graph: f"class {graph.y.item()}",
        lambda graph: {"inner": [graph.core_mask.numpy()]},
        lambda graph: graph.x[graph.core_mask],
        lambda graph: graph.core_mask.float().diag().to_sparse(),
        lambda graph: graph.x + 1e-6 * graph.pair_id,
        lambda graph: graph.y + noise(graph),
        lambda graph: [Data(x=graph.x * graph.y)],
        lambda graph: graph.x if graph.y else None,
    ],
)
def test_a_leak_is_found_in_any_form(made, function):
    with pytest.raises(ExpgenError, match="into the model's input"):
        require_no_leak(load(made(pairs=20))[0], setting("extra", function))


@pytest.mark.parametrize(
    "transform",
    [
        RandomNodeInit(2),
        T.VirtualNode(),
        T.ToDense(64),
        T.AddLaplacianEigenvectorPE(2),
        setting("y", lambda graph: 1 - graph.y),
        setting("y", lambda graph: torch.tensor([[0], [1]])[graph.y]),
        setting("noise", noise),
        setting("calls", lambda graph: next(calls) % 2),
        setting("dropped", lambda graph: graph.edge_index[:, own_generator.random(graph.num_edges) < 0.5]),
        setting("subgraphs", lambda graph: [graph.clone()]),
    ],
)
def test_random_transforms_and_changed_labels_are_no_leak(made, transform):
    assert require_no_leak(load(made(pairs=20))[0], transform) is None
