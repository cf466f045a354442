"""A stored target is a claim like any other, and a declaration that has changed is no longer the stored one."""

import json
import shlex
import time
from dataclasses import replace

import networkx as nx
import pytest
from helpers import copy_of, reseal

import expgen
from expgen import ExpgenError, tasks
from expgen.data import open as open_data
from expgen.support import watchdog
from expgen.tasks import Claims, Label, Proposer, Target, Task

SMALL = {"kind": "task", "pairs": 20, "min_nodes": 12, "max_nodes": 18, "extrapolate": "20:24x2"}


def cycles(rng, index):
    size = 3 + index
    return nx.cycle_graph(2 * size), nx.disjoint_union(nx.cycle_graph(size), nx.cycle_graph(size))


def in_small_part(graph):
    return dict.fromkeys(graph, not nx.is_connected(graph))


TASK = Task(
    "cycles",
    "Find the short cycles.",
    [Proposer(cycles, "train", 3)],
    Label(in_small_part, per="node"),
    Target(paired=True, claims=Claims(("1-wl",))),
)


@pytest.mark.parametrize("is_declared", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        {"ranks": "y"},
        {"ranks": "certified_mask"},
        {"certified": None},
        {"easier": "y"},
        {"node_labels": "y"},
        {"arrays": ["certified_mask"]},
        {"annotations": []},
        {"classes": 3},
        {"node_types": [0, 1]},
        {"division": {"together": 1}},
        {"paired": False},
    ],
    ids=str,
)
def test_verify_catches_a_changed_target(made, tmp_path, is_declared, change):
    root = (
        tasks.make(TASK, tmp_path / "own").path
        if is_declared
        else copy_of(made(**SMALL, label="in-triangle"), tmp_path)
    )
    assert expgen.verify(root)
    reseal(root, lambda manifest: manifest["target"].update(change))
    assert not expgen.verify(root)


@pytest.mark.parametrize("change", [{"with_degrees": True}, {"protocol": ""}, {"groups": None}, {"claims": {}}])
def test_a_built_in_kinds_whole_target_follows_from_its_options(made, tmp_path, change):
    root = copy_of(made(**SMALL, label="in-triangle"), tmp_path)
    reseal(root, lambda manifest: manifest["target"].update(change))
    assert [failure["claim"] for failure in expgen.verify(root).failures] == ["target"]


def test_a_label_is_never_a_models_input(tmp_path):
    with pytest.raises(ExpgenError, match="gives the labels away"):
        tasks.make(replace(TASK, target=replace(TASK.target, ranks="y")), tmp_path)
    reseal(tasks.make(TASK, tmp_path).path, lambda manifest: manifest["target"].update(ranks="y"))
    with pytest.raises(ExpgenError, match="gives the labels away"):
        open_data(tmp_path)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"description": "Another task."}, "description"),
        ({"target": Target(paired=True)}, "claims"),
        ({"target": replace(TASK.target, with_degrees=True)}, "with_degrees"),
    ],
)
def test_an_edited_declaration_is_not_up_to_date(tmp_path, change, words):
    assert [split["name"] for split in tasks.make(TASK, tmp_path).manifest["splits"]] == ["train"]
    assert tasks.make(TASK, tmp_path).up_to_date
    with pytest.raises(ExpgenError, match=f"out of date.*{words}"):
        tasks.make(replace(TASK, **change), tmp_path)
    tasks.make(replace(TASK, **change), tmp_path, force=True)
    assert tasks.make(replace(TASK, **change), tmp_path).up_to_date


def test_two_proposers_of_one_name_are_refused(tmp_path):
    proposers = [Proposer(cycles, split, 1, name="same") for split in ("train", "test")]
    with pytest.raises(ExpgenError, match="two proposers have the name 'same'"):
        tasks.make(replace(TASK, proposers=proposers), tmp_path)


def test_a_constant_label_is_called_constant(tmp_path, inputs):
    with pytest.raises(ExpgenError, match="was constant: it gave 1 ") as refusal:
        expgen.make_task(lambda graph: True, 4, out=tmp_path, max_nodes=7, min_nodes=6)
    assert "determines" not in str(refusal.value)


def test_a_family_of_graphs_over_the_limit_is_refused_after_few_draws(tmp_path, monkeypatch):
    monkeypatch.setattr("expgen.tasks.kinds.any_label.drawn_graphs._SECONDS_ON_WRONG_SIZES", 0)
    with pytest.raises(ExpgenError, match=r"in 1 draws.*not of 1 to 200 nodes"):
        expgen.make_task("planar", 4, out=tmp_path, family=lambda rng: nx.cycle_graph(300))


def test_a_label_that_does_not_return_is_named(monkeypatch, caplog):
    def waits(graph):
        deadline = time.monotonic() + 20
        while not caplog.records and time.monotonic() < deadline:
            time.sleep(0.01)
        return True

    monkeypatch.setattr(watchdog, "SLOW_SECONDS", 0.05)
    Label(waits).of(expgen.Graph(2, [(0, 1)]))
    assert "waits has not returned after 0.05 seconds" in caplog.text


def test_among_says_what_it_skips_and_its_command_runs(cli, tmp_path):
    (tmp_path / "my files").mkdir()
    graphs = [graph for graph in nx.graph_atlas_g() if len(graph) == 6]
    (tmp_path / "my files" / "six.g6").write_bytes(b"".join(nx.to_graph6_bytes(one, header=False) for one in graphs))
    (tmp_path / "my files" / "own.py").write_text("from networkx import is_bipartite\n")
    first = cli("make-task --json --out a --among", "my files/six.g6", "--label", "my files/own.py:is_bipartite")
    assert "44 disconnected graphs" in first.err
    command = shlex.split(first.json["command"])
    assert cli("make-task --json --out b", *command[2:]).json["digest"] == first.json["digest"]
    assert cli("verify a").status == cli("publish a --out upload").status == cli("verify upload").status == 0
    assert "my files" not in json.dumps(
        [(tmp_path / "upload" / name).read_text() for name in ("README.md", "expgen.json")]
    )
