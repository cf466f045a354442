import networkx as nx
import numpy as np
import pytest
import torch
from torch_geometric import transforms as T
from torch_geometric.data import Data, HeteroData
from torch_geometric.utils import from_networkx, to_networkx

import expgen
from expgen import ExpgenError, Graph, wl
from expgen.pyg import ExpDataset, load


def path(*colours):
    graph = nx.path_graph(len(colours))
    nx.set_node_attributes(graph, dict(enumerate(colours)), "colour")
    return graph


def test_colours_mean_the_same_in_graphs_converted_apart():
    cco, occ, nnh = (Graph.from_networkx(path(*atoms)) for atoms in ("CCO", "OCC", "NNH"))
    assert wl.equivalent(cco, occ) and not wl.equivalent(cco, nnh)
    assert wl.equivalent(cco, path(*"OCC")) and not wl.equivalent(cco, path(*"NNH"))
    assert wl.equivalent(Graph.from_networkx(path(0.1 + 0.2, ("a", 1))), Graph.from_networkx(path(("a", 1.0), 0.3)))
    assert not wl.equivalent(Graph.from_networkx(path(0.5, "1")), Graph.from_networkx(path(0.5, 1)))
    for colour in (1 / 3, object()):
        with pytest.raises(ExpgenError, match="one graph alone"):
            Graph.from_networkx(path(colour, 0))
        assert wl.equivalent(path(colour, 0), path(0, colour))


@pytest.mark.parametrize("steps", [2, 20])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
def test_rounding_never_separates_a_graph_from_its_relabelled_copy(made, steps, dtype):
    torch.manual_seed(0)
    for item in ExpDataset(made(pairs=10)):
        order = torch.randperm(item.num_nodes)
        pair = Data(item.x, item.edge_index), Data(item.x[order], order.argsort()[item.edge_index])
        one, other = (T.AddRandomWalkPE(steps, attr_name=None)(graph) for graph in pair)
        one.x, other.x = one.x.to(dtype), other.x.to(dtype)
        assert wl.equivalent(one, other)


@pytest.mark.parametrize(("steps", "separated"), [(2, 0), (8, 40)])
def test_the_audit_sees_real_differences_in_float_features_only(made, steps, separated):
    dataset = ExpDataset(made(pairs=40), transform=T.AddRandomWalkPE(steps, attr_name=None))
    assert expgen.audit_dataset(dataset, max_level=1)["tests"][0]["separated"] == separated


def test_small_real_differences_count_and_a_dense_spread_is_refused():
    def nodes(*values, dtype=torch.float32):
        return Data(torch.tensor(values, dtype=dtype))

    assert not wl.equivalent(nodes([1000, 0.001]), nodes([1000, 0.001001]))
    assert not wl.equivalent(nodes([0.1], dtype=torch.float64), nodes([0.1 + 1e-9], dtype=torch.float64))
    assert not wl.equivalent(nodes([10**6, 0.5]), nodes([10**6 + 1, 0.5]))
    assert wl.equivalent(nodes([1, 1e-9], [0.99999994, 0]), nodes([1, -2e-9], [1, 0]))
    with pytest.raises(ExpgenError, match="round them"):
        wl.stable_colours(Data(torch.linspace(1, 1.01, 5000)[:, None]))


@pytest.mark.filterwarnings("ignore:.*[Ss]parse")
@pytest.mark.parametrize(
    "transform",
    [T.ToSparseTensor(layout=torch.sparse_csr), T.ToSparseTensor(layout=torch.sparse_coo), T.ToDense(), T.ToDense(9)],
)
def test_every_way_that_pyg_holds_edges_is_read(transform):
    line, complete = (transform(T.Constant()(from_networkx(g))) for g in (nx.path_graph(4), nx.complete_graph(4)))
    assert not wl.equivalent(line, complete)
    assert wl.equivalent(line, Graph(4, [(0, 1), (1, 2), (2, 3)], np.ones(4, int)), 2)


@pytest.mark.parametrize(
    ("graph", "words"),
    [
        (Data(face=torch.tensor([[0], [1], [2]]), num_nodes=3), "face"),
        (Data(edges=torch.tensor([[0], [1]]), num_nodes=3), "edges"),
        (Data(edge_index=torch.tensor([[0, 1], [1, 0], [1, 2], [2, 1]]), num_nodes=3), "shape"),
        (HeteroData(), "heterogeneous"),
    ],
)
def test_edges_that_cannot_be_read_are_refused(graph, words):
    with pytest.raises(ExpgenError, match=words):
        wl.equivalent(graph, Graph(3))


def test_a_constant_colour_is_no_colour(made):
    plain, twisted = load(made("ladder", pairs=2, step="rwse", max_nodes=30)).pair(0)
    source = to_networkx(plain, to_undirected=True)
    ours, bare = Graph.from_networkx(source), Data(edge_index=plain.edge_index, num_nodes=plain.num_nodes)
    for same in (source, ours, ours.to_networkx(), bare):
        assert wl.compare(plain, same, 2).equivalent and wl.compare(same, plain).equivalent
        assert wl.compare(twisted, same, 2) == wl.compare(twisted, plain, 2)
    assert wl.equivalent(path(*"CCC"), nx.path_graph(3))


def test_colours_that_both_graphs_have_still_count():
    assert not wl.equivalent(path(*"CC"), path(*"NN")) and not wl.equivalent(path(0, 0), path(1, 1))
    assert not wl.equivalent(Data(torch.eye(2)[[0, 0]]), Data(torch.eye(2)[[1, 1]]))
    assert not wl.equivalent(Graph(2, [(0, 1)], [1, 1]), path(2, 2))
    assert not wl.equivalent(path(*"CO"), nx.path_graph(2))


def test_colours_survive_the_converters_of_pyg(made):
    item = ExpDataset(made(pairs=10))[0]
    for node_attr in (None, "x"):
        assert wl.equivalent(item, to_networkx(item, ["x"], to_undirected=True), node_attr=node_attr)
    for colours in ("CCO", (3, 3, 4)):
        graph = path(*colours)
        assert wl.equivalent(graph, from_networkx(graph))
        assert not wl.equivalent(from_networkx(graph), from_networkx(path(*colours[1:], colours[0])))


def test_compare_takes_one_tag_throughout_for_none(cli, tmp_path):
    (tmp_path / "a.txt").write_text("1\n3 0\n7 1 1\n7 2 0 2\n7 1 1\n")
    (tmp_path / "b.edges").write_text("0 1\n1 2\n")
    assert cli("compare a.txt b.edges --json").json["isomorphic"]
