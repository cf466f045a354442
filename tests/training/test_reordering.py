"""A score is right, or the run is refused, whatever a transform does to the order of the nodes or the links."""

import itertools

import networkx as nx
import pytest
import torch
from torch import nn
from torch_geometric import transforms as T
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GIN
from torch_geometric.utils import degree, from_networkx

from expgen import ExpgenError
from expgen.pyg import Evaluator, ExpDataset, PlanarSATPairsDataset, cross_validate, load

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SMALL = {"kind": "task", "pairs": 40, "min_nodes": 12, "max_nodes": 18, "extrapolate": "none"}
QUICK = {"epochs": 3, "learning_rate": 0.3, "optimiser": "adam"}


def gin(in_channels, out_channels):
    return GIN(in_channels, 8, 2, out_channels)


def accuracy(*arguments, **options):
    return cross_validate(*arguments, **options).test["test"]["accuracy"]["mean"]


def by_degree(data):
    return data.subgraph(degree(data.edge_index[0], data.num_nodes).argsort(stable=True))


def at_random(data):
    return data.subgraph(torch.randperm(data.num_nodes))


def links_at_random(data):
    """It knows nothing of certified_mask."""
    order = torch.randperm(len(data.edge_label))
    data.edge_label_index, data.edge_label = data.edge_label_index[:, order], data.edge_label[order]
    return data


def by_hand(*names):
    def transform(data):
        order = torch.randperm(data.num_nodes)
        data.edge_index = order.argsort()[data.edge_index]
        data.update({name: data[name][order] for name in names})
        return data

    return transform


class KnowsCutVertices(nn.Linear):
    def __init__(self):
        super().__init__(1, 2)

    def forward(self, x, edge_index):
        cuts = set(nx.articulation_points(nx.Graph(edge_index.T.tolist())))
        return super().forward(x.new_tensor([[(node in cuts) - 0.5] for node in range(len(x))]))


class KnowsBridges(KnowsCutVertices):
    def forward(self, x, edge_index, edge_label_index):
        bridges = set(map(frozenset, nx.bridges(nx.Graph(edge_index.T.tolist()))))
        rows = [[(frozenset(link) in bridges) - 0.5] for link in edge_label_index.T.tolist()]
        return nn.Linear.forward(self, x.new_tensor(rows))


@pytest.mark.parametrize("when", ["transform", "pre_transform"])
@pytest.mark.parametrize(
    ("label", "knowing", "transform"),
    [
        ("cut-vertex", KnowsCutVertices, by_degree),
        ("cut-vertex", KnowsCutVertices, at_random),
        ("cut-vertex", KnowsCutVertices, by_hand("x", "y", "certified_mask")),
        ("bridge", KnowsBridges, links_at_random),
        ("bridge", KnowsBridges, at_random),
    ],
)
def test_reordering_changes_no_score(made, label, knowing, transform, when):
    dataset = made(**SMALL, label=label)
    assert accuracy(gin, dataset, **{when: transform}, **QUICK) == 0.5
    assert accuracy(knowing, load(dataset, **{when: transform}), **QUICK) == 1


@pytest.mark.parametrize(
    ("label", "transform", "words"),
    [
        ("cut-vertex", by_hand("x", "y"), "leaves certified_mask"),
        ("cut-vertex", T.Compose([by_hand("x", "y"), T.TwoHop()]), "leaves certified_mask"),
        ("cut-vertex", by_hand("x", "certified_mask"), "leaves y"),
        ("cut-vertex", lambda data: Data(**{name: at_random(data)[name] for name in ("x", "y")}), "removes certified"),
        ("bridge", by_hand("x"), "leaves edge_label_index"),
        ("bridge", lambda data: data.update({"edge_label_index": data.edge_label_index.flip(1)}), "leaves edge_label"),
    ],
)
def test_a_transform_that_leaves_an_array_behind_is_refused(made, label, transform, words):
    with pytest.raises(ExpgenError, match=words):
        cross_validate(gin, made(**SMALL, label=label), transform=transform)


def test_the_evaluator_follows_the_transform(made):
    dataset = made(**SMALL, label="cut-vertex")
    fixed = load(dataset, "test", transform=by_degree)
    batch = next(iter(DataLoader(fixed, len(fixed))))
    assert Evaluator(fixed).eval({"y_pred": torch.where(batch.certified_mask, batch.y, 1 - batch.y)})["accuracy"] == 1

    changing = load(dataset, "test", transform=at_random)
    batch = next(iter(DataLoader(changing, len(changing))))
    with pytest.raises(ExpgenError, match="anew at each access"):
        Evaluator(changing).eval({"y_pred": batch.y})
    given = {"y_pred": batch.y, "y_true": batch.y, "certified_mask": batch.certified_mask}
    assert Evaluator(changing).eval(given)["accuracy"] == 1


def test_the_node_labels_of_a_motif_follow_the_nodes(made):
    def losses(**options):
        dataset = made("motif", step="rwse", pairs=24, extrapolate="none")
        return [point["train_loss"] for point in cross_validate(gin, dataset, epochs=1, **options).runs[0]["curve"]]

    assert losses(pre_transform=by_degree) == pytest.approx(losses(), rel=1e-3)


def test_counts_follow_the_nodes(made):
    def error(**options):
        dataset = made("count", graphs=8, pattern="cycle-4", extrapolate=[])
        return cross_validate(gin, dataset, None, epochs=2, **options).test["test"]["mae"]["mean"]

    assert error(transform=by_degree) == pytest.approx(error(), rel=1e-3)


def test_a_running_number_says_nothing_of_the_label(made):
    def numbered():
        calls = itertools.count()
        return lambda data: data.update({"parity": torch.tensor([[next(calls) % 2 - 0.5]])})

    class ReadsParity(nn.Linear):
        def forward(self, batch):
            return super().forward(batch.parity)

    dataset = made(pairs=300)
    assert accuracy(lambda: ReadsParity(1, 2), dataset, None, pre_transform=numbered(), **QUICK) < 0.75
    for kind in (ExpDataset, PlanarSATPairsDataset):
        agreeing = [int(item.y) == (item.parity > 0) for item in kind(dataset, pre_transform=numbered())]
        assert 0.4 < sum(agreeing) / len(agreeing) < 0.6


@pytest.mark.parametrize("label", ["cut-vertex", "bridge"])
def test_items_in_memory_keep_their_task(made, label):
    parts = {split: load(made(**SMALL, label=label), split) for split in ("train", "valid", "test")}
    lists = {split: list(part) for split, part in parts.items()}
    for source in (parts, lists, [item for part in lists.values() for item in part]):
        scores = cross_validate(gin, source, None, epochs=1)
        assert (scores.metric, scores.settings["optimiser"]) == ("accuracy", "soap")
        assert scores.test["test"]["accuracy"]["mean"] == 0.5
    assert accuracy(KnowsBridges if label == "bridge" else KnowsCutVertices, lists, **QUICK) == 1
    with pytest.raises(ExpgenError, match="pairs that are parted"):
        cross_validate(gin, lists["train"][::2] + lists["train"][1::2])


def test_links_from_random_link_split_are_scored():
    class SameSide(nn.Linear):
        def forward(self, x, edge_index, edge_label_index):
            return super().forward(x[edge_label_index].prod(0))

    graph = from_networkx(nx.disjoint_union(nx.complete_graph(12), nx.complete_graph(12)))
    graph.x = torch.tensor([[-1.0]] * 12 + [[1.0]] * 12)
    parts = T.RandomLinkSplit(is_undirected=True)(graph)
    splits = {name: [part] for name, part in zip(("train", "valid", "test"), parts, strict=True)}
    scores = cross_validate(lambda: SameSide(1, 2), splits, epochs=10, learning_rate=0.3)
    assert scores.test["test"]["rocauc"]["mean"] == 1 and scores.test["test"]["rocauc"]["interval"][0] < 0.95


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"y": torch.tensor([0, 1, 0, torch.nan])}, "graph 7 holds NaN"),
        ({"y": torch.tensor([0, 1, -1, -1])}, "may mean that a label is missing"),
        ({"train_mask": torch.tensor([True, True, False, False])}, "train_mask divides the nodes"),
        ({"y": torch.tensor([0, 1, 0])}, "3 rows in graph 7"),
        ({"y": None}, "graph 7 has no y"),
    ],
)
def test_labels_that_pose_no_task_are_refused_with_their_cause(changes, words):
    graphs = [from_networkx(nx.path_graph(4)).update({"y": torch.tensor([0, 1, 1, 0])}) for _ in range(30)]
    graphs[7].update(changes)
    with pytest.raises(ExpgenError, match=words):
        cross_validate(gin, graphs)


def test_a_dot_product_and_a_distance_are_trainable(made):
    class Decoder(nn.Module):
        """A node's row marks its neighbours, so the product of two rows counts their common neighbours."""

        def __init__(self, out_channels, score):
            super().__init__()
            assert out_channels > 2
            self.weight, self.score = nn.Parameter(torch.ones(())), score

        def forward(self, x, edge_index, edge_label_index):
            rows = x.new_zeros(len(x), len(x)).index_put(tuple(edge_index), x.new_ones(())) * self.weight
            return self.score((rows[edge_label_index[0]] * rows[edge_label_index[1]]).sum(1))

    dataset = made(**SMALL, label="common-neighbour")
    for score in (lambda product: product, lambda product: 1 / (1 + product)):
        scores = cross_validate(lambda out_channels, score=score: Decoder(out_channels, score), dataset, epochs=30)
        assert scores.test["test"]["accuracy"]["mean"] == 1 and "scale and offset" in scores.notes[0]


def test_a_model_with_a_feature_for_each_link_runs(made):
    def with_features(data):
        bridges = set(map(frozenset, nx.bridges(nx.Graph(data.edge_index.T.tolist()))))
        rows = [[(frozenset(link) in bridges) - 0.5] for link in data.edge_label_index.T.tolist()]
        return data.update({"link_features": torch.tensor(rows)})

    class Model(nn.Linear):
        def forward(self, x, edge_label_index, link_features):
            return super().forward(link_features * x[edge_label_index[0]])

    assert accuracy(lambda: Model(1, 2), made(**SMALL, label="bridge"), pre_transform=with_features, **QUICK) == 1


@pytest.mark.parametrize("transform", [T.VirtualNode(), T.ToUndirected(), T.AddSelfLoops()])
@pytest.mark.parametrize("links", [6, 12], ids=["as many as nodes", "as many as arcs"])
def test_pyg_takes_no_link_for_a_node_or_an_edge(made, transform, links):
    item = load(made(**SMALL, label="bridge"), "test")[0]
    ends = torch.tensor(list(itertools.combinations(range(6), 2))[:links]).T
    own = {"edge_label_index": ends, "edge_label": torch.arange(links) % 2, "certified_mask": torch.arange(links) < 3}
    item.update({"x": torch.ones(6, 1), "edge_index": from_networkx(nx.cycle_graph(6)).edge_index, **own})
    result = transform(item)
    assert all(torch.equal(result[name], value) for name, value in own.items())
