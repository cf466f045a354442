"""The card, the table and the picture of an author's own task can be read without knowing expgen."""

import json
import re
import shlex
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from helpers import SECRET

from expgen import Graph
from expgen.data import metrics
from expgen.drawing.alignment import matching, neighbourhood
from expgen.graphs.graph import relabelled
from expgen.pyg import load

LABELS = '''
import networkx as nx

def unbroken(graph):
    """Whether the graph stays connected
    without any one node."""
    return nx.is_biconnected(graph)

def silent(graph):
    return nx.is_biconnected(graph)
'''
MAKE = "make-task --pairs 20 --min-nodes 12 --max-nodes 16 --extrapolate 18:20x2 --jobs 1 --out data --label mine.py:"


@pytest.fixture
def mine(cli, tmp_path):
    (tmp_path / "mine.py").write_text(LABELS)


def test_the_card_defines_the_task_its_method_and_its_baselines(cli, mine, monkeypatch):
    assert cli(MAKE + "unbroken").status == 0
    assert cli("baseline data --model gin --epochs 1 --table scores.json --table scores.tex").status == 0
    assert cli("publish data --out upload --results scores.json --include mine.py").status == 0
    card = Path("upload/README.md").read_text()
    for words in (
        "Whether the graph stays connected without any one node.",
        "Class 1 means that the function returns True",
        "0: 50.00%, 1: 50.00%",
        "A start is a small such pair",
        "\n  - the two connected graphs are equivalent",
        "Trained by SOAP for up to 1 epoch, in batches of 16, at the learning rate 0.003",
        "cross-entropy plus a ranking loss",
    ):
        assert words in card

    table = Path("scores.tex").read_text()
    assert "model & test & 18 to 20 nodes & parameters" in table and r"1-WL ceiling & 50.0\% & 50.0\%" in table
    assert r"\caption{Test accuracy, seed 0}" in table

    (command,) = re.findall(r"^    expgen (verify .*)", card, re.MULTILINE)
    monkeypatch.chdir("upload")
    checked = cli("", *shlex.split(command), "--json").json
    assert checked["ok"] and not checked["unchecked"]


def test_code_is_included_only_by_name_and_vouched_for_only_if_it_made_the_labels(cli, mine):
    assert cli(MAKE + "unbroken").status == 0
    Path("mine.py").write_text(LABELS + "# edited")
    assert cli("publish data --out upload --include mine.py").status == 0
    assert "--label code/" not in Path("upload/README.md").read_text() and Path("upload/code/mine.py").exists()
    assert cli("publish data --out upload --force").status == 0 and not list(Path("upload").rglob("*.py"))
    assert cli("publish data --out other --include missing.py").refused("missing.py")


def test_a_label_without_a_docstring_needs_notes(cli, mine):
    assert cli(MAKE + "silent").status == 0
    assert cli("publish data --out upload").refused("docstring", "--notes")
    Path("notes.md").write_text("The label is biconnectivity.")
    assert cli("publish data --out upload --notes notes.md").status == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"results":\n[', "line 2"),
        ('{"results": [{"mean": NaN}]}', "has NaN for a number"),
        ('{"results": [{"model": "GIN"}]}', "missing required field `digest`"),
        ("[]", "Expected `object`"),
        ("{}", "does not hold trained scores"),
    ],
)
def test_a_faulty_file_of_results_is_refused_with_its_cause(cli, made, text, cause):
    Path("scores.json").write_text(text)
    assert cli("publish --out upload --results scores.json", made(pairs=20)).refused("scores.json", cause)


def test_the_interval_of_a_score_resamples_the_starts(cli):
    options = f"--pairs 100 --min-nodes 10 --max-nodes 14 --extrapolate none --no-balance --seed {SECRET} --jobs 1"
    assert cli(f"make-task --label in-triangle --out data {options}").status == 0
    assert cli("publish data --out upload --blind test --key key.json").status == 0
    starts = json.loads(Path("key.json").read_text())["starts"]["test"]
    assert starts == [item.start_id for item in load("data", split="test")[::2]] and len(set(starts)) < len(starts)

    # Forty pairs of two starts, of which one is always right, say little more than two pairs do.
    shares = {"accuracy": {unit: float(unit % 2) for unit in range(40)}}
    joined = metrics.by_start(shares, {unit: unit % 2 for unit in range(40)})
    assert metrics.means(joined) == metrics.means(shares) == {"accuracy": 0.5}
    assert metrics.interval("accuracy", 0.5, [[joined["accuracy"]]]) == [0, 1]
    assert metrics.interval("accuracy", 0.5, [[shares["accuracy"]]])[0] > 0.3


def test_one_switch_is_found_in_a_large_graph_and_its_neighbourhood_is_shown():
    rng = np.random.default_rng(0)
    graph = nx.random_regular_graph(3, 120, seed=0)
    one, other = Graph.from_networkx(graph), Graph.from_networkx(nx.double_edge_swap(graph.copy(), seed=1))
    other = relabelled(other, rng.permutation(120))
    everything = np.ones(120, bool)
    matched = relabelled(other, matching(one, other, (everything, everything)))
    differing = set(map(tuple, one.edges.tolist())) ^ set(map(tuple, matched.edges.tolist()))
    shown, _ = neighbourhood(one, matched, 30)
    assert len(differing) == 4 and shown.sum() == 30 and shown[list(differing)].all()
