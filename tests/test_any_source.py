"""Graphs that expgen did not make work in every command and function."""

import json
import random

import networkx as nx
import pytest
import torch
from torch_geometric.utils import from_networkx

import expgen
from expgen.pyg import cross_validate, evaluate, load

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SIZES = {"train": 24, "valid": 6, "test": 10}


def labelled(number):
    graph = nx.gnm_random_graph(9, 10 + 6 * (number % 2), seed=number)
    graph.graph["y"] = number % 2
    return graph


def as_pyg(graph):
    item = from_networkx(nx.from_numpy_array(nx.to_numpy_array(graph), edge_attr=None))
    item.x, item.y = torch.ones(9, 1), torch.tensor([graph.graph["y"]])
    return item


@pytest.fixture(params=[labelled, lambda number: as_pyg(labelled(number))], ids=["networkx", "pyg"])
def splits(request):
    numbers = iter(range(100))
    return {name: [request.param(next(numbers)) for _ in range(size)] for name, size in SIZES.items()}


def test_graphs_in_memory_are_published_blind_scored_and_exported(splits, cli, tmp_path):
    expgen.publish(splits, "out", name="mine", blind="test", key="key.json")
    assert expgen.verify("out") and len(load("out", "train")) == SIZES["train"]
    blind = load("out", "test")
    answers = [int(item.edge_index.size(1) > 26) for item in blind]
    assert blind[0].y is None and sorted(answers) == [0] * 5 + [1] * 5
    expgen.publish(splits, "again", blind="test", key="other.json")
    assert {item.id for item in blind}.isdisjoint(item.id for item in load("again", "test"))
    lines = [f"{item.id},{answer}" for item, answer in zip(blind, answers, strict=True)]
    random.Random(0).shuffle(lines)
    (tmp_path / "entry.csv").write_text("\n".join(["id,prediction", *lines]))
    assert cli("score key.json entry.csv --json").json["splits"]["test"]["accuracy"]["mean"] == 1
    card = (tmp_path / "out" / "README.md").read_text()
    assert "certified" not in card and "| 1-wl |" in card

    expgen.export(splits, "files", format="graph6")
    assert [len(load("files", name)) for name in SIZES] == list(SIZES.values())


def test_graphs_in_memory_are_trained_on_with_their_own_splits(splits):
    scores = cross_validate("gin", splits, epochs=1, layers=1)
    assert scores.folds is None and list(scores.test) == ["test"]
    everything = [graph for graphs in splits.values() for graph in graphs]
    assert cross_validate("gin", everything, 2, epochs=1, layers=1).folds == 2
    for on in (everything, [splits]):
        table = evaluate("gin", on, epochs=1, layers=1)
        assert len(table.cells) == 1 and not table.failures


def test_graphs_that_are_too_few_to_divide_are_published_as_one_split(cli):
    expgen.publish(list(map(labelled, range(6))), "out")
    assert len(load("out")) == 6 and expgen.verify("out")


def test_what_cannot_be_kept_is_dropped_only_by_name(cli, tmp_path):
    graphs = list(map(labelled, range(40)))
    for graph in graphs:
        nx.set_edge_attributes(graph, {edge: sum(edge) % 3 for edge in graph.edges}, "bond")
    with pytest.raises(expgen.ExpgenError, match=r"bond.*drop"):
        expgen.publish(graphs, "out")
    assert not (tmp_path / "out").exists()
    expgen.publish(graphs, "out", drop="edge attribute bond")
    assert "bond" in (tmp_path / "out" / "README.md").read_text()
    assert any("bond" in text for text in cross_validate("gin", graphs, 2, epochs=1, layers=1).warnings)


def test_someone_elses_files_are_described_and_get_a_card_with_their_baselines(cli, made, tmp_path):
    cli("export --format tu --out tu", made(pairs=20))
    assert cli("info --json tu").json["digest"] and "a class for each graph" in cli("info tu").out
    (tmp_path / "scores.json").write_text(cli("baseline tu --model Ours=gin --epochs 1 --layers 1 --json").out)
    (tmp_path / "cite.bib").write_text("@misc{mine, title={My data}}")
    (tmp_path / "notes.md").write_text("## Maintenance\n\nIt is kept up by its authors.")
    command = "publish tu --out out --name Mine --citation cite.bib --notes notes.md --results scores.json"
    assert cli(command).status == 0
    card = (tmp_path / "out" / "README.md").read_text()
    assert all(text in card for text in ("# Mine", "| Ours | test | accuracy | 50.0%", "My data", "kept up by its"))
    assert "rai:dataCollection" in json.loads((tmp_path / "out" / "croissant.json").read_text())
    assert cli("publish --out other --results scores.json", made(pairs=10)).refused("scores.json", "digest")
    assert cli("publish tu --out other --citation notes.md").refused("notes.md", "BibTeX")


def test_audit_pairs_the_graphs_of_a_node_task_and_takes_a_function(cli, made, tmp_path):
    (tmp_path / "own.py").write_text(
        "import networkx as nx\n\ndef triangles(g):\n    return sorted(nx.triangles(g).values())"
    )
    cli("export --format text --out text", made("task", label="cut-vertex", pairs=10, extrapolate="none"))
    found = cli("audit --json --max-level 1 --tags labels --test own.py:triangles text").json
    assert found["pairing"] == "neighbours" and "triangles" in found["tests"][-1]["test"]
