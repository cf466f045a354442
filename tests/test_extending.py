"""A new test is one definition and one registry entry, and a new kind of dataset is one short file."""

import runpy
import subprocess
import sys
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from conftest import ROOT
from helpers import SECRET, assign, copy_of, forge, pairs_of, stored
from models import Stock

from expgen import ExpgenError, Graph, wl
from expgen.placing.verdict import Placement
from expgen.pyg import load, place
from expgen.target import Target
from expgen.tasks import Claims, Label, Proposer, Task, make
from expgen.tasks.kinds.graph_pairs.built_in import built_in_pair
from expgen.wl.base import WLTest
from expgen.wl.registry import REGISTRY
from expgen.wl.separation import Separation


def clique_counts(graph):
    cliques = [clique for clique in nx.enumerate_all_cliques(graph.to_networkx()) if len(clique) == 4]
    return np.bincount(np.array(cliques, int).ravel(), minlength=graph.num_nodes)


class Cliques(WLTest):
    """1-WL from each node's number of 4-cliques. It separates some pairs that 2-FWL does not, and misses others."""

    def counted(self, graph):
        return Graph(graph.num_nodes, graph.edges, graph.colours * 1000 + clique_counts(graph))

    def separating_round(self, one, other, confirm=True):
        return wl.compare(self.counted(one), self.counted(other)).round

    def node_hashes(self, graph):
        return wl.TESTS["1-wl"].node_hashes(self.counted(graph))

    def bytes_needed(self, num_nodes):
        return 0


@pytest.fixture
def toy_test(monkeypatch):
    monkeypatch.setitem(REGISTRY, "k4-wl", Cliques("k4-wl", "1-WL with 4-cliques", "GSN", ("1-wl",)))


def test_a_new_test_changes_no_stored_verdict_and_no_released_list(toy_test, cli):
    folders = [path for path in (ROOT / "data" / "examples").iterdir() if path.is_dir() and path.name != "formulas"]
    assert len(folders) >= 10 and [path.name for path in folders if cli("verify", path).status] == []
    assert "k4-wl" not in {*wl.TESTS, *wl.separating_tests(nx.path_graph(3), nx.cycle_graph(3), 3)}
    result = place(Stock)
    assert result.fits == "1-wl" and not result.beyond("k4-wl")


def test_where_the_order_says_nothing_the_test_is_run(toy_test):
    cliques = Graph.from_networkx(nx.disjoint_union(nx.complete_graph(4), nx.complete_graph(4)))
    cube = Graph.from_networkx(nx.cubical_graph())
    assert Separation.between("2-fwl", "k4-wl").fault(cliques, cube, True) == "separated at level 2"
    assert Separation.between("k4-wl", "2-fwl").fault(cliques, cube, True) == "separated by k4-wl"
    assert Separation.between("1-wl", "k4-wl").fault(cliques, cube, True) is None
    # Of the step's four pairs, only that of K4 itself has a 4-clique.
    results = [Placement.of({built_in_pair("3-fwl", number): True}, 4, 0.001) for number in (0, 1)]
    assert [result.beyond("k4-wl") for result in results] == [False, True]


@pytest.mark.parametrize(
    ("arguments", "below", "above"),
    [
        ("make-pairs --equivalent-under 2-fwl --separated-by k4-wl --max-nodes 24", "2-fwl", "k4-wl"),
        ("make-pairs --family strongly-regular --separated-by k4-wl --min-nodes 16 --max-nodes 16", "2-fwl", "k4-wl"),
        ("make-pairs --family regular --separated-by k4-wl --min-nodes 8 --max-nodes 8 --degree 4", "1-wl", "k4-wl"),
        ("make-exp --family tseitin --equivalent-under k4-wl --max-nodes 30", "k4-wl", "2-fwl"),
    ],
)
def test_pairs_are_made_with_a_new_test(toy_test, cli, arguments, below, above):
    assert cli(f"{arguments} --pairs 1 --jobs 1 --out out").status == cli("verify out").status == 0
    ((one, other),) = pairs_of(stored("out"))
    assert wl.equivalent(one, other, test=below) and not wl.equivalent(one, other, test=above)
    level = wl.separating_level(one, other)
    assert int(load("out")[0].level) == level
    assert load("out").profile(0)[f"{level}-fwl"] == wl.compare(one, other, level).round


def run(folder, *arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], cwd=folder, capture_output=True, text=True)


def test_a_kind_that_another_process_declared_gets_every_command(cli, tmp_path):
    example = ROOT / "examples" / "own_task.py"
    assert example.read_text() in (ROOT / "docs" / "architecture.md").read_text()
    digest = run(tmp_path, example).stdout.strip()
    made = tmp_path / "data" / "tree-centres"
    assert cli("info --json", made).json["digest"] == digest
    for command in ("verify", "audit --max-level 1", "export --format tu --out tu", "draw --graph 0 --out a.svg"):
        assert cli(command, made).status == 0, command
    assert "rocauc" in cli("baseline --layers 1 --epochs 1 --json", made).json["results"][0]["test"]["test"]

    forge(root := copy_of(made, tmp_path), assign("y", 0, lambda label: 1 - label))
    assert cli("verify --label", f"{example}:is_centre", made).status == 0
    assert "train graph 0: label" in cli("verify --label", f"{example}:is_centre", root).out

    secret = make(replace(runpy.run_path(str(example))["CENTRES"], seed=SECRET), "secret")
    assert cli("publish --out out --blind test --key key", secret).status == cli("verify out").status == 0
    lines = ["id,node,prediction"]
    for item in load("out", "test"):
        centres = nx.center(nx.Graph(item.edge_index.T.tolist()))
        lines += [f"{item.id},{node},{int(node in centres)}" for node in range(item.num_nodes)]
    (tmp_path / "entry.csv").write_text("\n".join(lines))
    assert cli("score key entry.csv --json").json["splits"]["test"]["rocauc"]["mean"] == 1
    assert "Find the centres of a tree." in (tmp_path / "out" / "README.md").read_text()


def cycle_and_two_cycles(rng, index):
    size = 3 + index
    return nx.cycle_graph(2 * size), nx.disjoint_union(nx.cycle_graph(size), nx.cycle_graph(size))


def test_a_declared_claim_is_certified_and_never_assumed(cli):
    def declared(test):
        target = Target(paired=True, claims=Claims(equivalent_under=(test,)))
        return Task("cycles", "", [Proposer(proposal, ("test",), 3)], Label(nx.is_connected), target)

    proposal = cycle_and_two_cycles
    assert len(stored(make(declared("1-wl"), "out"), "test")) == 6 and cli("verify out").status == 0
    proposal = lambda rng, index: cycle_and_two_cycles(rng, 0)  # noqa: E731
    with pytest.raises(ExpgenError, match="separated by rwse"):
        make(declared("rwse"), "wrong")
