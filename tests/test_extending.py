"""A new test, or a new kind of dataset, is one definition and one registry entry."""

import json
from dataclasses import dataclass

import networkx as nx
import numpy as np
import pytest
from conftest import ROOT
from expgen.tasks.base import Kind
from helpers import assign, copy_of, forge, pairs_of, stored
from models import Stock

from expgen import Graph, wl
from expgen.engine.build import Plan
from expgen.engine.run import SearchRunner
from expgen.engine.schedule import Schedule
from expgen.engine.search import Candidates, Search
from expgen.engine.workers import Workers
from expgen.graphs.graph import degrees
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import canonical_number
from expgen.placing.verdict import Placement
from expgen.pyg import Evaluator, load, place
from expgen.support.randomness import Stream
from expgen.target import Target
from expgen.tasks.claims import DistinctForms
from expgen.tasks.graph_pairs.built_in import built_in_pair
from expgen.tasks.kinds import KINDS
from expgen.tasks.verifier import Verifier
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


def test_a_new_test_changes_no_stored_verdict_and_no_released_list(toy_test, cli, one_pair_a_step):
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


@dataclass(frozen=True)
class TreePlan(Plan):
    """Random trees. The label of a node is its degree, and that of a graph its number of leaves."""

    options: dict

    def header(self):
        arrays = {"node": [], "graph": []} | {self.options["per"]: ["answer"]}
        recipe = {"name": "trees", "version": 1}
        return {"format_version": 2, "kind": "trees", "name": "trees", "recipe": recipe} | {
            "options": self.options,
            "arrays": arrays,
        }

    def split_table(self):
        return [(split, 20, "trees") for split in ("train", "valid", "test")]

    def searches(self, runner):
        return [Search("trees", ("train", "valid", "test"), 20, 1, self.draw, DistinctForms(), Schedule(), "")]

    def labels(self, degree):
        labels = np.array(degree if self.options["per"] == "node" else [degree.count(1)])
        return labels if self.options["values"] else labels % 2

    def draw(self, start, stop):
        trees = [Graph(12, [(v, Stream.at(index, v).below(v)) for v in range(1, 12)]) for index in range(start, stop)]
        labels = np.concatenate([self.labels(degrees(tree).tolist()) for tree in trees])
        graphs = GraphSet.of(trees).with_data(**{self.options["per"] + "s": {"answer": labels}})
        forms = np.array([[canonical_number(tree)] for tree in trees], np.uint64)
        return Candidates(graphs, {"forms": forms}, [[row] for row in range(len(trees))])


def tree_target(manifest):
    options = manifest["options"]
    return Target(("answer",), options["per"] == "node", values=("answer",) * options["values"])


class TreeVerifier(Verifier):
    planned = TreePlan

    def item_faults(self, item):
        expected = self.plan.labels([degree for _, degree in item.graphs[0].to_networkx().degree])
        if not np.array_equal(tree_target(self.manifest).labels(item.stored).ravel(), expected):
            yield "label", "it is wrong"
        yield from self.repeats(item)


TREES = Kind("trees", TreePlan, tree_target, TreeVerifier, lambda _: [], lambda _: [], ("labels",), "Count in trees.")


@pytest.mark.parametrize("values", [False, True])
@pytest.mark.parametrize("per", ["graph", "node"])
def test_a_new_kind_gets_every_command(cli, tmp_path, monkeypatch, per, values):
    monkeypatch.setitem(KINDS, "trees", TREES)
    made = TREES.make({"per": per, "values": values}, "trees", SearchRunner(Workers()), False)
    metric, perfect = ("normalised_mae", 0) if values else ("rocauc" if per == "node" else "accuracy", 1)
    for command in ("info", "verify", "export --format tu --out tu"):
        assert cli(command, made).status == 0
    forge(root := copy_of(made, tmp_path), assign("answer", 0, lambda label: label + 1))
    assert "train graph 0: label" in cli("verify", root).out

    test = load(made, "test")
    assert len(test.y) == (240 if per == "node" else 20) and Evaluator(test).eval({"y_pred": test.y})[metric] == perfect
    assert metric in cli("baseline --layers 1 --epochs 1 --json", made).json["results"][0]["test"]["test"]
    assert (
        cli("audit --json --max-level 1", made).json["tests"][0]["lowest_mae" if values else "best_accuracy"] == perfect
    )

    assert cli("publish --out out --blind test --key key", made).status == cli("verify out").status == 0
    lines = [line for line in (tmp_path / "out" / "README.md").read_text().splitlines() if line.startswith("    id,")]
    for item in load("out", "test"):
        labels = TreePlan({"per": per, "values": values}).labels(item.edge_index[0].bincount().tolist())
        lines += [",".join(map(str, [item.id, *[node] * (per == "node"), label])) for node, label in enumerate(labels)]
    (tmp_path / "entry.csv").write_text("\n".join(lines))
    assert json.loads(cli("score key entry.csv --json").out)["splits"]["test"][metric]["mean"] == perfect
