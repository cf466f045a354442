import html
import os
import re
import shutil
import subprocess
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
import torch
from helpers import pairs_of, stored, witnesses
from oracles import naive_cfi, naive_round
from torch_geometric.transforms import AddRandomWalkPE
from torch_geometric.utils import from_networkx

import expgen
from expgen import Graph
from expgen.audit import findings
from expgen.audit.separation import best_accuracy
from expgen.audit.tables import statistic_groups
from expgen.data import open as open_data
from expgen.drawing.alignment import matching
from expgen.graphs.cores import core_masks
from expgen.graphs.graph import relabelled
from expgen.graphs.isomorphism import isomorphic
from expgen.pyg import ExpDataset
from expgen.tasks.mechanism.shortcuts import return_probabilities


def ladder(found, field="separated"):
    return [entry[field] for entry in found["tests"] if entry["test"] in ("1-wl", "swl", "2-fwl", "3-fwl")]


def test_the_published_pickle(reference):
    found = expgen.audit_dataset(reference / "exp" / "GRAPHSAT.pkl")
    assert found["nodes"] == {"min": 32, "mean": 44.45, "max": 64}
    assert (found["distinct_cores"], found["core_sizes"]) == (3, {"16": 204, "24": 178, "32": 218})
    assert found["formulas"]["clause_widths"]["6"] == 126
    probe = found["shortcuts"]["all"]
    assert probe["single_graph"]["best"] > 0.98 and "closed 5-walks (mean)" in probe["leaking"]


def test_the_published_text_file(reference):
    found = expgen.audit_dataset(reference / "exp" / "GRAPHSAT.txt")
    assert found["nodes"] == {"min": 33, "mean": 48.70, "max": 73}
    assert [found[key] for key in ("distinct_cores", "distinct_graphs", "planar_graphs", "connected_graphs")] == [
        4,
        1200,
        1200,
        0,
    ]
    assert (found["formulas"]["checked"], found["formulas"]["wrong_labels"]) == (1200, [])
    assert ladder(found) == [0, 600, 600] and found["tests"][-1]["rounds"] == {"2": 600}


def test_the_published_triangle_files(reference):
    found = expgen.audit_dataset(reference / "triangle", max_level=1)
    assert found["repeats_across_splits"] == [{"split": "test", "also_in": "train", "graphs": 3, "cores": 0}]
    assert found["splits"]["test"]["distinct_graphs"] == 997
    assert [split["labels"]["1"] for split in found["splits"].values()] == pytest.approx([4190, 4352, 4070], abs=5)
    assert ladder(found, "best_accuracy")[1] == 1


@pytest.mark.parametrize(
    ("name", "pairs", "level_2"),
    [
        ("brec/basic.npy", 60, 60),
        ("brec/regular.npy", 50, 50),
        ("brec/str.npy", 50, 0),
        ("misc/sr25.g6", 105, 0),
    ],
)
def test_brec_and_sr25(reference, name, pairs, level_2):
    found = expgen.audit_dataset(reference / name)
    assert ladder(found, "pairs") == [pairs] * 3 and ladder(found)[::2] == [0, level_2]


def test_the_ladder_of_our_own_datasets(made):
    cexp = expgen.audit_dataset(made(pairs=8, corrupt=0.5))
    assert ladder(cexp) == [4, 8, 8] and ladder(cexp, "best_accuracy") == [0.75, 1, 1]
    tseitin = expgen.audit_dataset(made(family="tseitin", pairs=5), max_level=3)
    assert ladder(tseitin) == [0, 0, 0, 5] and ladder(tseitin, "best_accuracy") == [0.5, 0.5, 0.5, 1]
    assert best_accuracy(np.array([7, 7, 7, 2, 2]), np.array([0, 1, 1, 2, 0])) == 0.6


def test_every_test_gets_a_count_and_a_ceiling(cli):
    pairs = [naive_cfi(base) for _, _, base in witnesses().values()]
    items = [
        from_networkx(graph).update({"y": torch.tensor([1 - side])})
        for pair in pairs
        for side, graph in enumerate(pair)
    ]
    found = expgen.audit_dataset(items)
    for entry in found["tests"]:
        count = sum(entry["test"] in profile for _, profile, _ in witnesses().values())
        assert (entry["separated"], entry["pairs"]) == (count, 11)
        assert entry["best_accuracy"] == round((11 + count) / 22, 4)
    assert found["profiles"] == dict.fromkeys([*list(witnesses())[:-1], "none"], 1)


def test_all_against_all_agrees_with_the_oracle():
    sources = [nx.random_regular_graph(3, 8, seed) for seed in range(4)] + list(naive_cfi(witnesses()["swl"][2]))
    for entry in expgen.audit_dataset(list(map(Graph.from_networkx, sources)), pairs="all")["tests"]:
        assert entry["separated"] == sum(
            naive_round(pair, entry["test"]) is not None for pair in combinations(sources, 2)
        )


def test_compare_gives_the_profile(cli, tmp_path):
    _, profile, base = witnesses()["lfwl"]
    (tmp_path / "a.g6").write_bytes(b"".join(map(nx.to_graph6_bytes, naive_cfi(base))))
    found = cli("compare --json a.g6").json
    assert found["profile"] == [*profile, "3-fwl"]
    assert [entry["best_accuracy"] for entry in found["tests"]] == [0.5] * 8 + [1] * 4
    assert re.search(r"lfwl +yes, in round 2 +100", cli("compare a.g6").out)


def test_whitened_walks_leak_on_searched_pairs_and_nothing_does_from_pswl_up(made):
    searched = expgen.audit_dataset(made(family="searched", pairs=150, balance=False), max_level=1)["shortcuts"]["all"]
    assert searched["random_walks"]["single_graph"]["logistic_regression"] > 0.7
    hidden = expgen.audit_dataset(made(family="tseitin", pairs=12, equivalent_under="pswl"), max_level=1)
    for group in statistic_groups(hidden["shortcuts"]["all"]).values():
        assert {group["single_graph"]["best"], group["in_pair_differences"]["best"], *group["statistics"].values()} == {
            0.5
        }


def test_return_probabilities_agree_with_pyg(made):
    dataset = ExpDataset(made(pairs=10), AddRandomWalkPE(20))
    expected = torch.stack([item.random_walk_pe.mean(0) for item in dataset]).numpy()
    assert return_probabilities(stored(made(pairs=10))) == pytest.approx(expected, abs=1e-6)


def test_any_pyg_dataset_with_planted_faults(made):
    items = list(ExpDataset(made(pairs=10)))[:8]
    items[4].y, items[5].y = torch.tensor([0]), torch.tensor([1])
    found = expgen.audit_dataset(items + items[:2])
    assert found["formulas"]["wrong_labels"] == [4, 5] and (found["graphs"], found["distinct_graphs"]) == (10, 8)
    shared = expgen.audit_dataset(ExpDataset(made(pairs=20)))["repeats_across_splits"]
    assert shared and all(entry["graphs"] == 0 < entry["cores"] for entry in shared)


def test_compare(cli, inputs, made):
    same = cli("compare --json", inputs / "plain.cnf", inputs / "wrapped.cnf").json
    assert (same["isomorphic"], same["level"], same["satisfiable"]) == (True, None, [True, True])
    text = cli("compare --pair 3", made(pairs=10)).out
    assert "2-FWL (= oblivious 3-WL), in round 2" in text and "satisfiable and unsatisfiable" in text
    assert "at no level up to 1-WL" in cli("compare --max-level 1", inputs / "hexagon-triangles.g6").out
    assert cli("compare", made(pairs=10)).refused("--pair")
    assert cli("compare", inputs / "plain.cnf").refused("second file")


@pytest.mark.parametrize(
    ("options", "differing"),
    [
        ({"pairs": 10, "max_nodes": 30}, 4),
        ({"pairs": 8, "corrupt": 1}, None),
        ({"family": "searched", "pairs": 5}, 4),
        ({"family": "tseitin", "pairs": 5}, None),
    ],
)
def test_the_marked_difference_is_true_and_small(made, options, differing):
    for one, other in pairs_of(stored(made(**options)))[:3]:
        matched = relabelled(other, matching(one, other, core_masks(one, other)))
        assert isomorphic(matched, other) and np.array_equal(matched.colours, one.colours)
        changed = len(set(map(tuple, one.edges.tolist())) ^ set(map(tuple, matched.edges.tolist())))
        assert changed == differing if differing else 0 < changed <= 8


@pytest.mark.parametrize(("name", "magic"), [("a.png", b"\x89PNG"), ("a.SVG", b"<?xml"), ("a.pdf", b"%PDF")])
def test_draw(cli, made, tmp_path, name, magic):
    for dataset in (made(pairs=10), made("triangle", graphs=30)):
        assert cli(f"draw --out pictures/{name}", dataset).status == 0
        assert (tmp_path / "pictures" / name).read_bytes().startswith(magic)
    assert cli("draw --out a.bmp", made(pairs=10)).refused(".png")
    assert cli("draw --pair 10 --out a.png", made(pairs=10)).refused("--pair")


MARKUP = "<img src=x onerror=alert(1)>[bold]$\\bad$\x1b[31m.g6"


def test_a_file_name_stays_text(cli, inputs, tmp_path):
    shutil.copy(inputs / "hexagon-triangles.g6", tmp_path / MARKUP)
    outcome = cli("audit --html page.html", MARKUP)
    assert MARKUP.replace("\x1b", "\\x1b") in outcome.out and "\x1b" not in outcome.out
    page = (tmp_path / "page.html").read_text()
    assert "<img src=x" not in page and html.escape(MARKUP) in page
    assert cli("draw --out a.png", MARKUP).status == 0


def test_the_page_renders_in_a_browser_with_no_network(cli, made, tmp_path):
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if browser is None:
        pytest.skip("no Chromium on PATH")
    assert cli("audit --html page.html", made(pairs=20)).status == 0
    page = (tmp_path / "page.html").read_text()
    assert (
        all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)', page)) and "<script" not in page
    )
    # The page allows no script, so a wrapper looks into it and writes down what the browser made of it.
    (tmp_path / "wrapper.html").write_text(
        '<iframe src="page.html" width="1000" onload="const page = this.contentDocument;'
        "document.title = [page.querySelector('h1').innerText, page.querySelectorAll('table').length,"
        "[...page.images].filter(image => image.naturalWidth > 300).length,"
        "page.defaultView.performance.getEntriesByType('resource').length].join('|')\"></iframe>"
    )
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --allow-file-access-from-files --dump-dom"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [
        browser,
        *flags.split(),
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={tmp_path / 'profile'}",
    ]
    dom = subprocess.run(
        [*command, (tmp_path / "wrapper.html").as_uri()], capture_output=True, text=True, timeout=120
    ).stdout
    assert "<title>Audit of expgen-classic-20-s0|5|4|0</title>" in dom


def test_worker_processes_change_no_finding(made, monkeypatch):
    monkeypatch.setattr(findings, "WORTH_A_POOL", 0)
    data = open_data(made(pairs=10).path)
    alone, shared = (findings.findings(data, 1, "auto", parallel=parallel) for parallel in (False, True))
    assert alone["shortcuts"] and shared == alone
