"""One protocol for every model on a motif task, and a verdict beside each score."""

import runpy
from dataclasses import replace
from functools import partial
from itertools import groupby

import networkx as nx
import numpy as np
import pytest
import torch
from conftest import ROOT
from helpers import stored
from models import examples_of
from torch import nn
from torch_geometric.nn import GIN, MLP, global_max_pool
from torch_geometric.utils import to_dense_adj

from expgen import ExpgenError
from expgen.data import open as open_data
from expgen.evaluation import benchmarks, motif_suite
from expgen.graphs.colourful import in_copies, one_copy
from expgen.graphs.convert import as_graphs
from expgen.pyg import cross_validate, evaluate
from expgen.store.reader import Store
from expgen.tasks.kinds.motifs.patterns import MOTIF_PATTERNS, motif_of
from expgen.training.motif.losses import ShareLoss
from expgen.training.motif.pattern_parts import parts_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SMALL = {"kind": "motif", "step": "rwse", "pairs": 48}


def with_triangles(graph):
    adjacency = to_dense_adj(graph.edge_index, max_num_nodes=graph.num_nodes)[0]
    graph.x = torch.cat([graph.x, (adjacency @ adjacency * adjacency).sum(1, keepdim=True).clamp(max=1)], dim=1)
    return graph


class Counter(nn.Module):
    pre_transform = with_triangles

    def __init__(self, in_channels, out_channels, per):
        super().__init__()
        self.body, self.per = MLP([in_channels, 16, out_channels], norm=None), per

    def forward(self, batch):
        return self.body(batch.x) if self.per == "node" else global_max_pool(self.body(batch.x), batch.batch)


def gin(in_channels, out_channels):
    return GIN(in_channels, 8, 2, out_channels)


def protocol(scores):
    return {
        name: value
        for name, value in scores.settings.items()
        if name not in ("width", "layers", "rni", "ids", "distribution", "parameters")
    }


def test_the_three_verdicts(made):
    learned = cross_validate(Counter, made("motif", step="rwse", pairs=240))
    assert learned.verdict == "learned" and learned.runs[0]["epochs"] < 8 and "probe" not in learned.runs[0]
    too_slow = cross_validate(Counter, made(**SMALL), learning_rate=1e-9, epochs=1, seeds=[1])
    assert (too_slow.verdict, too_slow.runs[0]["probe"]) == ("separates", {"told_apart": 4, "pairs": 4})
    assert "separates†" in str(too_slow) and too_slow.settings["changed"] == ["epochs", "learning_rate"]
    weak = cross_validate(gin, made(**SMALL))
    assert (weak.verdict, weak.test["test"]["accuracy"]["mean"], weak.runs[0]["epochs"]) == ("not separated", 0.5, 1)
    assert "version 2 of the motif protocol" in str(weak) and weak.settings["protocol_version"] == 2
    assert "8 epochs at the rate 0.005, and then 4" in str(weak) and "†" not in str(weak)
    assert ["a ReLU on each message" in str(scores) for scores in (learned, too_slow, weak)] == [False, True, False]
    assert "let its builder" not in str(too_slow)


def test_a_model_that_separates_gets_its_whole_budget(made):
    class Frozen(Counter):
        def forward(self, batch):
            return 1e-9 * super().forward(batch).tanh()

    scores = cross_validate(lambda: Frozen(4, 2, "graph"), made(**SMALL), pre_transform=with_triangles)
    (run,) = scores.runs
    assert run["epochs"] == 8 + 4 + 24 and run["probe"]["told_apart"] == 4
    assert "class scores alone" in str(scores)


def test_a_model_with_graph_rows_learns_under_heads_and_a_weak_one_scores_exactly_half(made):
    learned = cross_validate(partial(Counter, per="graph"), made("motif", step="rwse", pairs=240))
    assert learned.verdict == "learned" and "adds to its graph rows" in str(learned)
    too_slow = cross_validate(partial(Counter, per="graph"), made(**SMALL), learning_rate=1e-9, epochs=1)
    assert too_slow.verdict == "separates" and "may learn sooner from a row for each node" in str(too_slow)

    class Pooled(nn.Linear):
        def forward(self, batch):
            return global_max_pool(super().forward(batch.x), batch.batch)

    weak = cross_validate(lambda in_channels, out_channels: Pooled(in_channels, out_channels), made(**SMALL))
    assert weak.settings["share_loss"] and weak.test["test"]["accuracy"]["mean"] == 0.5


@pytest.mark.parametrize(
    "build",
    [
        lambda in_channels: Counter(in_channels, 2, "graph"),
        lambda in_channels, out_channels: Counter(in_channels, 1, "graph"),
        lambda in_channels, out_channels: Counter(in_channels, {2: 1}[out_channels], "graph"),
    ],
)
def test_a_model_that_cannot_give_wider_rows_keeps_its_class_scores(made, build):
    settings = cross_validate(build, made(**SMALL), epochs=1, pre_transform=with_triangles).settings
    assert settings["ranking_loss"] and not settings["heads"] and not settings["share_loss"]


def test_the_share_loss_wants_the_standardised_share_of_nodes_in_triangles(made):
    data = open_data(made(**SMALL))
    train = np.arange(10, 50)
    in_triangle = [list(nx.triangles(data.graphs[row].to_networkx()).values()) for row in train]
    shares = torch.tensor([np.mean(np.array(counts) > 0) for counts in in_triangle])[:, None]
    wanted = (shares - shares.mean()) / shares.std(correction=0)
    loss = ShareLoss(examples_of(data), [data.target.motif], train)
    assert loss(wanted, train, []) == pytest.approx(0, abs=1e-12)
    assert loss(torch.zeros_like(wanted), train, []) == pytest.approx(5)  # which is its weight


@pytest.mark.parametrize("finish_works", [True, False])
def test_a_slow_learner_finishes_on_the_certified_pairs_and_goes_on_if_that_fails(made, finish_works):
    dataset = made(**SMALL)
    train = stored(dataset, "train")
    certified = {
        fingerprint(graph) for graph, way in zip(train, train.graph_data["construction"], strict=True) if not way
    }
    steps = []  # for each training step, whether it had certified graphs alone

    class Slow(nn.Module):
        """Knows every answer, but gives a quarter of them only after steps on certified graphs alone."""

        def __init__(self):
            super().__init__()
            self.weight = nn.Parameter(torch.ones(1))

        def forward(self, batch):
            graphs = as_graphs(batch.to_data_list())
            if self.training and torch.is_grad_enabled() and len(graphs) > 2:
                steps.append(all(fingerprint(graph) in certified for graph in graphs))
            has_finished = finish_works and steps[-3:] == [True] * 3
            answers = [bool(one_copy(graph, motif_of(MOTIF_PATTERNS["rwse"]).edges)) for graph in graphs]
            wrong = [not has_finished and graph.num_nodes == confusing for graph in graphs]
            signs = torch.tensor(
                [-1.0 if is_wrong or not answer else 1.0 for answer, is_wrong in zip(answers, wrong, strict=True)]
            )
            return (signs.to(batch.x) * self.weight)[:, None]

    confusing = stored(dataset, "valid")[0].num_nodes
    (run,) = cross_validate(Slow, dataset, batch_size=96).runs
    finishes = sum(only for only, _ in groupby(steps))
    assert steps[:3] == [False] * 3, "training begins on all the pairs"
    assert finishes == 1 if finish_works else finishes > 1, "a finish that fails is tried again"
    assert (run["valid"] == 1) == finish_works and (run["epochs"] < 5 if finish_works else run["epochs"] > 36)


def fingerprint(graph):
    return tuple(graph.colours.tolist()), graph.num_edges


def test_built_in_and_own_models_get_one_protocol(made):
    own, ours = (protocol(cross_validate(model, made(**SMALL), epochs=1)) for model in (gin, "rwse"))
    assert own == ours and own["heads"] and own["node_loss"] and not own["ranking_loss"]
    by_graph = [cross_validate(model, made(**SMALL), epochs=1) for model in (partial(Counter, per="graph"), "ppgn")]
    assert (
        protocol(by_graph[0])
        == protocol(by_graph[1])
        == own | {"share_loss": True, "node_loss": False, "ranking_loss": True}
    )


def test_a_transform_may_add_nodes_while_the_model_gives_a_row_for_each_original(made):
    def doubled(graph):
        graph.x = graph.x.repeat_interleave(2, dim=0)
        return graph

    class OnCopies(nn.Linear):
        def forward(self, batch):
            return super().forward(batch.x[::2])

    scores = cross_validate(lambda: OnCopies(3, 8), made(**SMALL), pre_transform=doubled)
    assert scores.settings["heads"] and scores.verdict == "not separated"


def test_the_optimiser_takes_parameters_of_any_shape_and_those_that_are_seldom_used(made):
    class Odd(nn.Module):
        def __init__(self):
            super().__init__()
            self.scale, self.steps = nn.Parameter(torch.tensor(1.0)), 0
            self.conv, self.late, self.unused = nn.Conv2d(3, 600, 1), nn.Linear(3, 600), nn.Linear(2, 2)

        def forward(self, batch):
            self.steps += self.training
            rows = self.scale * self.conv(batch.x[..., None, None]).flatten(1)
            return rows + self.late(batch.x) if self.steps > 6 else rows

    assert cross_validate(Odd, made(**SMALL)).verdict == "not separated"


def test_the_node_labels_of_each_part_agree_with_networkx(made):
    pattern, graphs = (
        motif_of(MOTIF_PATTERNS["swl"]).edges,
        stored(made("motif", step="swl", pairs=48), "train").take(range(6)),
    )
    parts = parts_of(pattern, 32)
    assert parts[0] == pattern and len(set(parts)) == len(parts) > 10 and min(map(len, parts)) == 3
    marks = in_copies(graphs, parts)
    for column, part in list(enumerate(parts))[::4]:
        shape = nx.Graph(part)
        nx.set_node_attributes(shape, {vertex: vertex for vertex in shape}, "colour")
        for row, graph in enumerate(graphs):
            copies = nx.isomorphism.GraphMatcher(graph.to_networkx(), shape, dict.__eq__).subgraph_monomorphisms_iter()
            expected = np.where(
                np.isin(graph.colours, shape), np.isin(range(graph.num_nodes), [v for c in copies for v in c]), -1
            )
            assert marks[graphs.nodes_of(row), column].tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("name", "seen", "unseen"),
    [
        ("WalkGIN", "rwse", "swl"),
        ("SubgraphGNN", "swl", "pswl"),
        ("Local2GNN", "sswl", "lfwl"),
        ("Local2FGNN", "slfwl", "2-fwl"),
        ("PPGN", "2-fwl", "3-fwl"),
        ("DSSGNN", "swl", "sswl"),
        ("GNNAK", "swl", "sswl"),
    ],
)
def test_each_example_network_stands_on_its_step(made, monkeypatch, name, seen, unseen):
    monkeypatch.syspath_prepend(ROOT / "examples")
    file = "subgraph_networks.py" if name in ("DSSGNN", "GNNAK") else "plain_networks.py"
    for step, verdict in ((seen, "separates"), (unseen, "not separated")):
        dataset = made("motif", step=step, pairs=6, extrapolate="none")
        build = runpy.run_path(str(ROOT / "examples" / file))[name]
        scores = cross_validate(build, dataset, epochs=1, learning_rate=1e-9, stop_early=False)
        assert scores.verdict == verdict or (scores.verdict, step) == ("learned", seen)


def test_the_suite_is_made_once_is_pinned_and_is_drawn(made, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(motif_suite, "PAIRS", 24)
    with pytest.raises(ExpgenError, match="not the suite's"):
        evaluate(gin, "motif-rwse")
    digest = made("motif", step="rwse", pairs=24, unique_cores=True).digest
    monkeypatch.setitem(benchmarks._NAMED, "motif-rwse", replace(motif_suite.SUITE["motif-rwse"], digest=digest))
    monkeypatch.setattr("expgen.tasks.mechanism.plan.candidates", lambda *_: pytest.fail("made again"))
    table = evaluate({"mine": gin}, ["motif-rwse"], plot=tmp_path / "steps.svg")
    assert [row[1] for row in table.grid().rows] == ["50.0% not separated", "50.0%", "100.0%"]
    assert (
        "mine was trained by version 2 of the motif protocol: under heads" in str(table)
        and "50.0%" in (tmp_path / "steps.svg").read_text()
    )
    assert cli("evaluate --model gin --on csl --plot a.svg").refused("--on motif")
    assert motif_suite.DIGESTS.keys() == motif_suite.TASKS.keys()


@pytest.mark.parametrize("name", motif_suite.SUITE)
def test_the_suite_has_its_released_digests(name):
    task = motif_suite.SUITE[name]
    with task.folder(False) as folder:
        assert Store(folder).computed_digest() == task.digest
