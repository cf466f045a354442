import os
from itertools import combinations

import pytest
import torch
from models import examples_of
from torch_geometric.data import Batch

from expgen.models.networks.higher_order import PPGN, ThreeGNN, _three_sets
from expgen.models.networks.settings import NETWORKS
from expgen.placing.relabelling import relabelled
from expgen.pyg import ExpDataset, cross_validate

SMALL = {"pairs": 200, "max_nodes": 36}


def scores(outcome, split="test"):
    assert outcome.status == 0, outcome.err
    return [
        {name: score["mean"] for name, score in result["test"][split].items()} for result in outcome.json["results"]
    ]


def test_message_passing_scores_exactly_half_and_ppgn_learns(cli, made, tmp_path):
    gcn, gin = scores(cli("baseline --model gcn --model gin --layers 3 --epochs 1 --plot c.png --json", made(**SMALL)))
    (ppgn,) = scores(
        cli(
            "baseline --model ppgn --layers 3 --width 12 --learning-rate 0.005 --epochs 3 --batch-size 8 --json",
            made(**SMALL),
        )
    )
    assert gcn == gin == {"accuracy": 0.5, "pair_accuracy": 0} and ppgn["accuracy"] >= 0.95
    assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG")


def test_random_features_find_triangles_and_plain_models_do_not(cli, made):
    dataset = made("triangle", graphs=300, extrapolate=("100x10",))
    plain = cli("baseline --epochs 2 --json", dataset)
    randomised = cli("baseline --rni 0.5 --width 32 --layers 3 --epochs 40 --json", dataset)
    for split in ("test", "extrapolation-100"):
        assert scores(plain, split)[0]["rocauc"] == 0.5 and scores(randomised, split)[0]["rocauc"] > 0.7


@pytest.mark.parametrize("kind", [PPGN, ThreeGNN])
def test_higher_order_models_ignore_node_order_and_batching_and_separate_exp(made, kind):
    torch.manual_seed(0)
    model, items = kind(2, 4).double(), list(ExpDataset(made(**SMALL))[:6])

    def run(graphs):
        batch = Batch.from_data_list(graphs)
        batch.x = batch.x.double()
        return model(batch)

    together = run(items)
    assert torch.allclose(together, torch.cat([run([relabelled(item)]) for item in items]), atol=1e-9)
    assert ((together[::2] - together[1::2]).abs().amax(dim=1) > 1e-6).all()


def test_three_sets_name_the_pair_opposite_each_node():
    nodes, pairs = _three_sets(5, torch.device("cpu"))
    assert nodes.T.tolist() == [list(members) for members in combinations(range(5), 3)]
    assert pairs.T.tolist() == [[5 * b + c, 5 * a + c, 5 * a + b] for a, b, c in combinations(range(5), 3)]


def test_runs_are_seeded_and_take_folds_a_second_dataset_and_a_budget(cli, made):
    def run(arguments):
        outcome = cli(f"baseline --layers 2 --json {arguments} --test-on", made(pairs=10), made(pairs=40, corrupt=0.5))
        return [
            {key: value for key, value in run.items() if key != "seconds"} for run in outcome.json["results"][0]["runs"]
        ]

    first = run("--rni 0.5 --epochs 2 --folds 3")
    assert first == run("--rni 0.5 --epochs 2 --folds 3") != run("--rni 0.5 --epochs 2 --folds 3 --seed 1")
    assert len(first) == 3 and list(first[0]["test"]) == ["test", "all of expgen-classic-10-s0"]
    assert "accuracy_corrupted" in first[0]["test"]["test"]
    assert len(run("--ids --epochs 100000 --time-budget 0.3")[0]["curve"]) < 100000


def test_every_kind_of_dataset_trains(cli, made):
    assert "ROC-AUC" in cli("baseline --model gin --epochs 1", made("triangle", graphs=30, task="mds")).out
    assert "extrapolation-100" in cli("baseline --rni 0.1 --epochs 1", made("triangle", graphs=30, task="lcc")).out
    assert "3-GNN" in cli("baseline --model 3gnn --epochs 1", made(pairs=20, max_nodes=30)).out


def test_mutag_folds_are_stratified_and_disjoint(cli, reference):
    path = reference / "misc" / "MUTAG.txt"
    task = examples_of(path)
    parts = list(task.runs(10))
    assert sum(len(part["test"]) for part in parts) == 188
    assert all(sum(map(len, part.values())) == 188 for part in parts)
    assert all(0.55 < (task.labels(part["test"]) == 1).mean() < 0.75 for part in parts)
    assert scores(cli("baseline --model gin --layers 2 --epochs 10 --folds 3 --json", path))[0]["accuracy"] > 0.7


def test_what_cannot_be_trained_is_refused(cli, made, inputs):
    assert cli("baseline --model ppgn", made("triangle", graphs=30)).refused("node task")
    assert cli("baseline --model ppgn --rni 0.5", made(**SMALL)).refused("--rni")
    assert cli("baseline --rni 2", made(**SMALL)).refused("--rni")
    assert cli("baseline --device abacus", made(**SMALL)).refused("--device")
    assert cli("baseline", made(pairs=10)).refused("too small")
    assert cli("baseline", inputs / "windows.g6").refused("no labels")


def test_the_network_of_a_motif_step_learns_it_and_the_one_below_scores_exactly_half(cli, made):
    outcome = cli("baseline --model rwse --model gin --layers 2 --json", made("motif", step="rwse", pairs=240))
    own, below = scores(outcome)
    assert own["accuracy"] >= 0.95 and below == {"accuracy": 0.5, "pair_accuracy": 0}


def test_node_labels_can_be_left_out(made, cli):
    command, dataset = "baseline --model gin --layers 1 --epochs 1 --json", made("motif", step="swl", pairs=48)
    runs = [cli(f"{command} {flag}", dataset).json["results"][0]["runs"][0] for flag in ("", "--no-node-labels")]
    with_nodes, without = (run["curve"][0]["train_loss"] for run in runs)
    # Each loss starts near log 2. The node loss has the weight 5, and the ranking loss takes its place.
    assert (with_nodes, without) == pytest.approx((6 * 0.7, 2 * 0.7), abs=0.4)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("network", NETWORKS)
def test_every_network_trains_at_depth_on_regular_graphs_without_features(made, network):
    scores = cross_validate(
        network,
        made("csl", nodes=11, skip=[2, 3], copies=10),
        None,
        epochs=1,
        layers=128 if network == "gin" else 12,
        width=8,
    )
    assert scores.runs[0]["curve"][0]["train_loss"] < 5 and not any("diverged" in text for text in scores.warnings)


INTERRUPTING = """
import os, signal, time
from torch_geometric.nn import GIN

class Slow(GIN):
    "Presses Ctrl-C for the user, once its own training has begun."

    def __init__(self):
        super().__init__(2, 4, 1, 2)

    def forward(self, x, edge_index):
        if self.training and len(x) > 200:
            os.kill({command}, signal.SIGINT)
            time.sleep(60)
        return super().forward(x, edge_index)
"""


@pytest.mark.parametrize("ending", ["md", "tex", "csv", "json"])
def test_an_interrupted_run_replaces_no_table_and_says_that_it_is_incomplete(cli, made, tmp_path, ending):
    (tmp_path / f"table.{ending}").write_text("complete")
    (tmp_path / "model.py").write_text(INTERRUPTING.format(command=os.getpid()))
    command = f"baseline --model gin --model Slow=model.py:Slow --epochs 1 --table table.{ending}"
    assert cli(command, made(pairs=20)).status == 130
    assert (tmp_path / f"table.{ending}").read_text() == "complete"
    assert "Slow: 1 of its 1 jobs were not finished" in (tmp_path / f"table.partial.{ending}").read_text()
