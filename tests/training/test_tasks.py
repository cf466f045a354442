"""Every command takes a dataset of `make-task`, and scores its certified items alone."""

from dataclasses import replace

import networkx as nx
import pytest
import torch
from torch import nn
from torch_geometric.nn import GIN
from torch_geometric.utils import to_dense_adj

import expgen
from expgen.evaluation import benchmarks, task_suite
from expgen.pyg import Evaluator, cross_validate, evaluate, load, probe
from expgen.store.reader import Store

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SMALL = {"kind": "task", "pairs": 20, "min_nodes": 12, "max_nodes": 18, "extrapolate": "20:24x2"}
LABELS = {"graph": "biconnected", "node": "in-triangle", "link": "common-neighbour"}


def gin(in_channels, out_channels):
    return GIN(in_channels, 8, 2, out_channels)


@pytest.mark.parametrize("label", LABELS.values())
def test_message_passing_scores_exactly_half(made, label):
    table = evaluate(gin, made(**SMALL, label=label), epochs=1)
    assert [row[1:3] for row in table.grid().rows] == [["50.0%†"] * 2, ["50.0%"] * 2, ["100.0%"] * 2]


def test_a_model_that_names_the_links_scores_them_itself(made):
    class Walks(nn.Linear):
        def forward(self, x, edge_index, edge_label_index):
            adjacency = to_dense_adj(edge_index, max_num_nodes=len(x))[0].to(x)
            return super().forward((adjacency @ adjacency)[tuple(edge_label_index)].clamp(max=1)[:, None] - 0.5)

    dataset = made(**SMALL, label="common-neighbour")
    scores = cross_validate(lambda: Walks(1, 2), dataset, epochs=10, learning_rate=0.3, optimiser="adam")
    assert scores.test["test"]["accuracy"]["mean"] == 1 and not scores.settings["heads"]
    test = load(dataset, "test")
    labels, certified = (torch.cat([item[name] for item in test]) for name in ("edge_label", "certified_mask"))
    assert Evaluator(test).eval({"y_pred": torch.where(certified, labels, 1 - labels)})["accuracy"] == 1


@pytest.mark.parametrize("per", LABELS)
def test_the_other_commands(made, cli, tmp_path, per):
    dataset = made(**SMALL, label=LABELS[per])
    for command in ("info", "draw --out pair.svg", "draw --graph 1 --out graph.svg", "export --format tu --out tu"):
        assert cli(command, dataset).status == 0, command
    assert per == "graph" or f"certified {per}" in (tmp_path / "pair.svg").read_text()
    assert not any(probe(gin, dataset, split="test").told_apart)


@pytest.mark.parametrize("per", ["node", "link"])
def test_a_blind_split_hides_the_labels_and_the_marks(cli, tmp_path, per):
    options = {name: value for name, value in SMALL.items() if name != "kind"}
    dataset = expgen.make_task(LABELS[per], **options, seed="random", out="data")
    assert cli("publish --out out --blind test --key key", dataset).status == cli("verify out").status == 0
    lines = [
        line.strip() for line in (tmp_path / "out" / "README.md").read_text().splitlines() if line.startswith("    id,")
    ]
    for item in load("out", "test"):
        assert not {"y", "edge_label", "certified_mask", "start_id"} & set(item.keys())
        graph = nx.Graph(item.edge_index.T.tolist())
        if per == "node":
            lines += [f"{item.id},{node},{int(count > 0)}" for node, count in nx.triangles(graph).items()]
        else:
            links = item.edge_label_index.T.tolist()
            lines += [f"{item.id},{u},{v},{int(bool(set(graph[u]) & set(graph[v])))}" for u, v in links]
    (tmp_path / "entry.csv").write_text("\n".join(lines))
    assert cli("score key entry.csv --json").json["splits"]["test"]["accuracy"]["mean"] == 1


@pytest.mark.parametrize("name", task_suite.SUITE)
def test_the_package_holds_each_dataset_of_the_suite_with_its_released_digest(name):
    task = task_suite.SUITE[name]
    with task.folder(False) as folder:
        assert Store(folder).computed_digest() == task.digest
    assert [len(rows) for rows in task.data.splits.values()] == [3840, 480, 480]
    assert ("either order" in task.footnote) == (name == "task-bridge")


def test_the_suite_is_scored_and_another_digest_is_refused(cli, monkeypatch):
    rows = evaluate(gin, "task-in-triangle", quick=True).grid().rows
    assert [row[1] for row in rows] == ["50.0%", "50.0%", "100.0%"]
    assert {"task-has-bridge", "task-biconnected-spd-wl"} <= set(benchmarks._GROUPS["tasks"])
    monkeypatch.setitem(benchmarks._NAMED, "task-bridge", replace(task_suite.SUITE["task-bridge"], digest="0"))
    assert cli("evaluate --model gin --on task-bridge").refused("not the suite's")
