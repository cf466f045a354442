import csv
import io
import json

import networkx as nx
import numpy as np
import pytest
import torch
from models import Stock, examples_of
from sklearn.metrics import roc_auc_score
from torch_geometric import transforms as T
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GIN
from torch_geometric.utils import to_networkx

from expgen import ExpgenError
from expgen.data.metrics import interval, roc_auc_shares
from expgen.pyg import ExpDataset, TriangleDataset, cross_validate, load, probe

PAIRS = {"pairs": 20, "extrapolate": ("70:80x2",)}
WALKS = T.AddRandomWalkPE(6, "pe")


class NodeModel(torch.nn.Module):
    def __init__(self, outputs=1):
        super().__init__()
        self.gin = GIN(-1, 16, 1, out_channels=outputs)

    def forward(self, batch):
        assert batch.y is None
        return self.gin(10 * batch.pe, batch.edge_index[:, :0])


def test_message_passing_scores_exactly_half_with_no_doubt(made):
    state = torch.get_rng_state()
    result = cross_validate(lambda: Stock(2, outputs=2), made(**PAIRS), folds=4, seeds=2, epochs=1)
    assert torch.equal(state, torch.get_rng_state()) and result.digest == made(**PAIRS).digest
    assert [(run["seed"], run["fold"]) for run in result.runs] == [(seed, fold) for seed in (0, 1) for fold in range(4)]
    for split in ("test", "extrapolation-70-80"):
        assert result.test[split]["accuracy"] == {"mean": 0.5, "std": 0, "interval": [0.5, 0.5]}


def test_transforms_are_used_however_they_are_given(made):
    def run(dataset, **options):
        build = lambda: Stock(8, outputs=2, layers=1, norm="batch_norm")  # noqa: E731
        return cross_validate(build, dataset, None, epochs=12, learning_rate=0.02, ranking_loss=True, **options).test

    by_path = run(made(**PAIRS), transform=WALKS)
    assert by_path == run(ExpDataset(made(**PAIRS), WALKS)) and by_path["test"]["accuracy"]["mean"] > 0.7
    assert list(run(ExpDataset(made(**PAIRS), WALKS)[:80].shuffle())) == ["test", "extrapolation-70-80"]
    with pytest.raises(ExpgenError, match="parts some pairs"):
        run(ExpDataset(made(**PAIRS))[1:-1])


def test_a_node_task_with_transformed_labels(made):
    def binary(data):
        return WALKS(data).update({"y": (data.y > 0).long()})

    dataset = TriangleDataset(made("triangle", graphs=10, task="lcc"), binary)
    result = cross_validate(NodeModel, dataset, None, epochs=25, learning_rate=0.02)
    low, high = result.test["extrapolation-100"]["rocauc"]["interval"]
    assert 0.9 < result.test["extrapolation-100"]["rocauc"]["mean"] <= high and low < high


def test_folds_keep_pairs_whole_and_test_each_once(made):
    for source, pairs in ((made(**PAIRS), 20), (made("ladder", pairs=3, step=("swl", "gswl"), max_nodes=48), 6)):
        parts = list(examples_of(source).runs(3))
        assert sorted(np.concatenate([part["test"] for part in parts]).tolist()) == list(range(2 * pairs))
        for part in parts:
            assert len({*part["train"], *part["valid"], *part["test"]}) == 2 * pairs
            assert all((rows[::2] + 1 == rows[1::2]).all() for rows in part.values())
    assert len(parts[0]["test: gswl"]) == 2
    assert list(examples_of(load(source)).runs(3)[0]) == list(parts[0])


def test_the_interval_covers_the_truth_where_one_over_graphs_would_not():
    rng, covered = np.random.default_rng(0), []
    for _ in range(200):
        pairs = (rng.random(80) < 0.7).astype(float)  # both graphs of a pair are right, or neither is
        low, high = interval("accuracy", pairs.mean(), [[dict(enumerate(pairs))]])
        covered.append((low <= 0.7 <= high, high - low))
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 2 * 1.96 * (0.21 / 80) ** 0.5], rel=0.05)
    assert interval("accuracy", 1.0, [[dict.fromkeys(range(60), 1.0)]]) == pytest.approx([0.9404, 1], abs=1e-4)
    assert interval("accuracy", 0.75, [[dict.fromkeys(range(9), score)] for score in (0.5, 1)]) == [0.5, 1]


def test_graphs_shares_of_roc_auc_match_the_jackknife():
    rng = np.random.default_rng(0)
    truth, graph_of = rng.integers(2, size=600), np.repeat(range(60), 10)
    scores = np.round(truth + rng.normal(size=600), 1)
    shares = np.array(list(roc_auc_shares(truth, scores, graph_of)["rocauc"].values()))
    left_out = np.array([roc_auc_score(truth[graph_of != graph], scores[graph_of != graph]) for graph in range(60)])
    assert shares.mean() == pytest.approx(roc_auc_score(truth, scores))
    assert shares == pytest.approx(60 * shares.mean() - 59 * left_out, abs=0.02)


def test_tables_keep_names_as_text(made):
    result = cross_validate(lambda: Stock(2, outputs=1), made(**PAIRS), None, 2, epochs=1, name="=a|b_c & 5%")
    assert r"| =a\|b\_c \& 5% | test | 50.0% ± 0.0% | 50.0% to 50.0% | 0.0% ± 0.0% |" in result.to_markdown()
    assert r"=a\textbar{}b\_c \& 5\% & \textbf{50.0\% $\pm$ 0.0\%}" in result.to_latex()
    row = next(csv.DictReader(io.StringIO(result.to_csv())))
    assert (row["model"], row["mean"], row["digest"]) == ("'=a|b_c & 5%", "0.5", result.digest)
    assert json.loads(result.to_json())["test"] == result.test
    assert all(result.digest[:12] in text for text in (result.to_markdown(), result.to_latex()))


def test_baseline_takes_seeds_and_a_model_of_ones_own(cli, made, tmp_path):
    (tmp_path / "model.py").write_text(
        "from models import Stock\nbuild = lambda: Stock(2, outputs=2)\nwide = lambda: Stock(2)"
    )
    outcome = cli(
        "baseline --model model.py:build --model rwse --layers 1 --seeds 2 --epochs 1 --table t.tex --json",
        made(**PAIRS),
    )
    assert [(entry["model"], len(entry["runs"])) for entry in outcome.json["results"]] == [
        ("model.py:build", 2),
        ("RWSE", 2),
    ]
    assert "& 70 to 80 nodes &" in (tmp_path / "t.tex").read_text()
    assert cli("baseline --model model.py:wide", made(**PAIRS)).refused("each of the 2 classes, not 4")
    assert cli("baseline --model best", made(**PAIRS)).refused("FILE.py:FUNCTION")
    assert cli("baseline --table t.doc", made(**PAIRS)).refused(".tex")


def test_the_network_below_a_step_scores_exactly_half(cli, made):
    dataset = made(family="tseitin", pairs=12, equivalent_under="pswl")
    found = cli("baseline --model pswl --model rrwp-wl --layers 2 --width 8 --epochs 1 --folds 3 --json", dataset).json
    assert [entry["test"]["test"]["accuracy"]["mean"] for entry in found["results"]] == [0.5, 0.5]


def test_probe_words_its_result_by_profile_and_takes_paths(made, inputs):
    torch.manual_seed(0)
    result = probe(Stock(8), made(pairs=10), transform=WALKS, copies=16)
    assert result.profiles == {"rwse + spd-wl + swl": (10, 10)} and result.not_bounded_by == ["1-wl"]
    assert "2-FWL" not in str(result) and "not bounded by: 1-wl." in str(result)
    assert probe(Stock(7), inputs / "hexagon-triangles.g6", transform=WALKS).separated == {2: 1}


def test_probe_compares_all_with_all(reference):
    def cliques(batch):
        graphs = (to_networkx(graph, to_undirected=True) for graph in batch.to_data_list())
        return torch.tensor([sum(len(clique) == 3 for clique in nx.find_cliques(graph)) for graph in graphs])

    path = reference / "misc" / "sr25.g6"
    counts = cliques(next(iter(DataLoader(load(path), batch_size=15))))
    result = probe(cliques, path, copies=16)
    assert result.told_apart.tolist() == [bool(counts[i] != counts[j]) for i, j in result.compared]
    assert result.pairs == {3: 105} and result.not_bounded_by[-1] == "2-fwl"
    assert probe(Stock(), load(path)[:5], pairs="all").separated == {3: 0}
