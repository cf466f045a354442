"""evaluate, on stand-ins for the published files."""

import json
import runpy
from collections import Counter
from dataclasses import replace

import networkx as nx
import pytest
from published import SMALL

from expgen.evaluation import benchmarks
from expgen.pyg import evaluate

pytestmark = pytest.mark.usefixtures("published")

MODEL = """
from torch_geometric.nn import GIN
from torch_geometric.transforms import AddRandomWalkPE

def build(in_channels, out_channels):
    return GIN(in_channels, 16, 3, out_channels, act="tanh")

def walks(in_channels, out_channels):
    return build(in_channels, out_channels)

walks.pre_transform = AddRandomWalkPE(6, None)
"""
FAULTY = """
import torch
fixed = lambda: build(2, 2)

def failing(in_channels, out_channels):
    model = build(in_channels, out_channels)
    if torch.initial_seed() == 7:  # which the check before the run does not use
        next(model.parameters()).register_hook(lambda gradient: 1 / 0)
    return model
"""


@pytest.fixture
def model(tmp_path):
    (tmp_path / "m.py").write_text(MODEL)
    return tmp_path / "m.py"


def rows(found):
    header, *body = [found["table"]["header"], *found["table"]["rows"]]
    return {name: dict(zip((column[:-4] for column in header[1:]), cells, strict=True)) for name, *cells in body}


def test_one_builder_serves_every_column(cli, model, made, monkeypatch):
    monkeypatch.setitem(benchmarks._NAMED, "graph8c", replace(benchmarks._NAMED["graph8c"], weight_sets=3))
    counts = made("count", graphs=4, pattern="cycle-4", extrapolate=[])
    monkeypatch.setattr("expgen.api.make_count", lambda **_: counts)
    build = runpy.run_path(str(model))["build"]
    found = evaluate(build, "exp,cexp,csl,sr25,graph8c,brec,triangle,count", epochs=1).to_dict()
    own, weak, strong, *_ = rows(found).values()
    classes = Counter(nx.weisfeiler_lehman_graph_hash(graph, iterations=6) for graph in SMALL)
    unseparated = str(sum(size * (size - 1) // 2 for size in classes.values()))
    shown = (
        "EXP",
        "CEXP",
        "CSL",
        "SR25 accuracy",
        "graph8c",
        "BREC",
        "Triangle",
        "Triangle, 100 nodes, other training graphs",
    )
    assert [weak[name] for name in shown] == ["50.0%", "75.0%", "10.0%", "93.3%", unseparated, "0", "0.500", "0.500"]
    assert [strong[name] for name in shown] == ["100.0%"] * 4 + ["0", "7", "-", "-"]
    assert float(own["Count"][:-1]) >= float(weak["Count"]) > 0
    assert [own[name] for name in ("EXP", "CSL", "graph8c", "BREC")] == [
        "50.0% ± 0.0%†",
        "10.0% ± 0.0%†",
        unseparated,
        "0†",
    ]
    assert [cell["details"]["folds"] for cell in found["cells"][:4]] == [10, 10, 5, None]
    assert found["comparable"] and "torch" in found["versions"]
    assert len(found["data"]["BREC"]["files"]) == 7 and "not a published set" in found["table"]["footnotes"][7]


def test_a_mistake_shows_at_once_and_a_failed_cell_loses_no_other(cli, model, tmp_path):
    model.write_text(MODEL + FAULTY)
    assert cli("evaluate --model m.py:fixed --on exp,sr25").refused("m.py:fixed on SR25", "ConstantFeatures(nodes=2)")
    assert not (tmp_path / "data").exists()
    outcome = cli("evaluate --model m.py:failing --model gin --on sr25 --epochs 1 --seed 7 --json")
    assert outcome.status == 1 and "backward pass" in outcome.err
    assert str(model) in outcome.json["sources"]["m.py:failing"]
    assert rows(outcome.json)["m.py:failing"]["SR25 accuracy"] == "failed" and rows(outcome.json)["GIN"][
        "SR25 accuracy"
    ].endswith("%†")
    assert cli("evaluate --model gin --on zinc").refused("cexp, csl", "zinc")
    assert cli("evaluate --model gin --table t.pdf").refused(".tex")


def test_a_quick_table_says_so_and_names_stay_text(cli, model, made, tmp_path):
    model.rename(tmp_path / "=a_&|b.py")
    tables = " ".join(f"--table t.{suffix}" for suffix in ("tex", "md", "csv", "json"))
    motif = made("motif", step="swl", pairs=48)
    outcome = cli(f"evaluate --quick --model =a_&|b.py:walks --model ppgn {tables} --on triangle --on", motif)
    texts = {suffix: (tmp_path / f"t.{suffix}").read_text() for suffix in ("tex", "md", "csv", "json")}
    assert all("not comparable" in text for text in (outcome.out, *texts.values()))
    assert r"=a\_\&\textbar{}b.py:walks &" in texts["tex"] and r"=a\_\&\|b.py" in texts["md"] and "'=a_" in texts["csv"]
    found = rows(json.loads(texts["json"]))
    assert found["PPGN"]["Triangle"] == "n/a" and found["1-WL ceiling"]["data"] == "50.0%"


def test_random_features_get_a_warning_on_graph8c(cli, model):
    model.write_text(MODEL + "from expgen.pyg import RandomNodeInit\nbuild.transform = RandomNodeInit(1)")
    assert "also separates copies of one graph" in cli("evaluate --model m.py:build --on graph8c").out


def test_a_ceiling_that_does_not_fit_in_memory_loses_no_cell(cli, monkeypatch):
    monkeypatch.setattr("expgen.wl.folklore.Folklore.bytes_needed", lambda *_: 10**18)
    found = rows(cli("evaluate --model gin --on csl --quick --json").json)
    assert [row["CSL"] for row in found.values()] == ["10.0%", "10.0%", "n/a"]


def test_evaluate_takes_the_options_of_baseline_and_gives_its_scores(cli, made):
    options = "--model gin --rni 0.5 --width 8 --layers 1 --folds 3 --epochs 1 --json"
    (alone,) = cli(f"baseline {options}", made(pairs=20)).json["results"]
    (cell,) = cli(f"evaluate {options} --on", made(pairs=20)).json["cells"]
    assert cell["model"] == alone["model"] == "GIN, 50% random" and cell["folds"] == 3
    assert cell["details"]["test"] == alone["test"] and cell["details"]["settings"]["width"] == 8
    assert cli("evaluate --model gin --on csl --folds 3").refused("--folds", "dataset of your own")


def test_a_table_of_numbers_has_the_pairs_in_order(made):
    dataset = made(kind="task", label="wiener-index", pairs=10, extrapolate="none")
    grid = evaluate(["gin"], [dataset], epochs=1, layers=1).grid()
    assert grid.header[2].endswith("pairs in order (1)")
    assert grid.rows[0][2] == "50.0%†"
