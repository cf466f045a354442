"""An author's own function: its smallest counterexample, its place, and datasets against it."""

import json
import random
import subprocess
import sys
from collections import Counter
from fractions import Fraction
from math import comb

import networkx as nx
import numpy as np
import pytest
from helpers import pairs_of, stored
from oracles import naive_round, naive_satisfiable

import expgen
from expgen import ExpgenError, Graph, counterexample
from expgen.placing.place import PAIRS
from expgen.tasks.kinds.graph_pairs.built_in import PLACING_STEPS, built_in_pair, separates
from expgen.tasks.known_graphs import pools
from expgen.wl.class_search import ClassSearch
from expgen.wl.refinement import class_keys
from expgen.wl.registry import named_test, refines

SOURCE = """
import networkx as nx
import numpy as np

def spectrum(graph):
    return np.linalg.eigvalsh(nx.to_numpy_array(graph))

def triangles(graph):
    return sorted(nx.triangles(graph).values())

def form(graph):
    from expgen import Graph
    from expgen.graphs.isomorphism import canonical_key
    return canonical_key(Graph.from_networkx(graph))

def walks(graph):
    steps = nx.to_numpy_array(graph)
    steps /= steps.sum(1, keepdims=True).clip(1)
    return [np.trace(np.linalg.matrix_power(steps, k)) for k in range(1, 12)]
"""
exec(SOURCE, OWN := {})
spectrum, triangles, form = (OWN[name] for name in ("spectrum", "triangles", "form"))


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own.py").write_text(SOURCE)
    return tmp_path / "own.py"


def test_the_lists_have_the_known_counts():
    assert [len(pools.listed_graphs(nodes, False)) for nodes in range(2, 10)] == [
        2,
        4,
        11,
        34,
        156,
        1044,
        12346,
        274668,
    ]
    found = [np.unique(class_keys(pools.listed_graphs(nodes, True)), return_counts=True)[1] for nodes in range(6, 11)]
    assert [len(sizes) for sizes in found] == [4, 22, 203, 2191, 36342]
    assert [sizes.sum() for sizes in found] == [8, 44, 454, 4918, 85252]
    assert [sum(comb(size, 2) for size in sizes) for sizes in found] == [4, 22, 350, 3900, 95124]
    atlas = [Graph.from_networkx(graph) for graph in nx.graph_atlas_g() if len(graph) == 6]
    assert len(pools.pools_of([*atlas, *pools.listed_graphs(6, False)], True)[0].graphs) == 156


@pytest.mark.parametrize(
    ("test", "expected"), [("spd-wl", [2, 14, 202]), ("cycles-3", [0, 0, 21]), ("rwse", [0, 0, 0])]
)
def test_the_classes_under_a_further_test_have_the_known_pairs(test, expected):
    classes = [ClassSearch().classes([named_test(test)], pools.listed_graphs(nodes, True)) for nodes in (6, 7, 8)]
    assert [sum(comb(len(rows), 2) for rows in found) for found in classes] == expected


@pytest.mark.parametrize(("test", "nodes"), [("1-wl", 6), ("spd-wl", 6), ("cycles-3", 8)])
def test_the_built_in_tests_first_fail_where_they_are_known_to(test, nodes):
    found = counterexample(test)
    assert found.smallest and [len(graph) for graph in found.graphs] == [nodes] * 2
    assert not nx.is_isomorphic(*found.graphs) and naive_round(found.graphs, "1-wl") is None
    assert test not in found.separated_by and "rwse" in found.separated_by


@pytest.mark.parametrize(
    ("function", "nodes", "connected"),
    [
        (spectrum, 5, False),
        (spectrum, 6, True),
        (lambda graph: spectrum(graph).astype(np.float32), 5, False),
        (lambda graph: 1e-9 * spectrum(graph), 5, False),
        (lambda graph: spectrum(graph) + 1e-14 * random.random(), 5, False),
        (nx.laplacian_spectrum, 6, False),
        (lambda graph: Counter(degree for _, degree in graph.degree), 5, False),
        (lambda graph: {"sizes": frozenset([Fraction(graph.number_of_edges(), 7)]), "name": None}, 4, False),
        (lambda graph: 10.0**14 + graph.number_of_edges(), 4, False),
    ],
)
def test_invariants_with_known_answers(function, nodes, connected):
    found = counterexample([function], connected=connected)
    assert (len(found.graphs[0]), found.smallest, found.undecided) == (nodes, True, 0)
    assert not nx.is_isomorphic(*found.graphs)


def test_values_too_close_to_call_prove_nothing():
    def faint(graph):
        return [graph.number_of_edges() + 1e-9 * max(degree for _, degree in graph.degree)]

    found = counterexample(faint)
    assert faint(found.graphs[0]) == faint(found.graphs[1]) and "too close to call" in str(found)
    assert not counterexample([faint, triangles], connected=True).smallest


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda graph: [degree for _, degree in graph.degree], "depends on the order"),
        (lambda graph: nx.to_numpy_array(graph), "depends on the order"),
        (lambda graph: random.random(), "another value at each call"),
        (nx.diameter, r"2 nodes and the edges \[\], .*raised NetworkXError"),
        (lambda graph: np.array([np.nan]), "returned NaN"),
    ],
)
def test_what_is_no_invariant_is_refused_with_the_graph_that_shows_it(function, words):
    with pytest.raises(ExpgenError, match=rf"on the graph with .*{words}" if "nodes" not in words else words):
        counterexample(function)


def test_the_command_prints_draws_and_stores(cli, own, tmp_path):
    command = "counterexample --equivalent-under 1-wl --separated-by own.py:triangles --pairs 5 --out found"
    outcome = cli(f"{command} --plot pair.svg")
    assert "proves that no pair has fewer nodes" in outcome.out and (tmp_path / "pair.svg").exists()
    first = nx.from_graph6_bytes(cli(f"{command} --json").json["graphs"][0]["graph6"].encode())
    pairs = [[graph.to_networkx() for graph in pair] for pair in pairs_of(stored("found"))]
    assert len(pairs) == 5 and nx.is_isomorphic(first, pairs[0][0]) and len(expgen.pyg.load("found")) == 10
    assert all(naive_round(pair, "1-wl") is None and triangles(pair[0]) != triangles(pair[1]) for pair in pairs)
    assert cli("verify found --invariant own.py:triangles --json").json["ok"]
    assert cli("counterexample --equivalent-under swl --separated-by 1-wl").refused("no such pair")


def test_a_search_among_the_users_graphs_says_what_it_went_through(cli, own, inputs):
    command = f"counterexample --among {inputs / 'hexagon-triangles.g6'} --equivalent-under"
    assert "A smaller pair may exist" in cli(f"{command} 1-wl").out
    outcome = cli(f"{command} own.py:spectrum")
    assert outcome.status == 1 and "the 2 different graphs of hexagon-triangles.g6" in outcome.out


def test_larger_pools_give_pairs_that_are_not_proved_smallest(monkeypatch):
    monkeypatch.setattr(pools, "listed_graphs", lambda nodes, shared: pools.GraphSet.of([]))
    found = counterexample("2-fwl")
    assert len(found.graphs[0]) == 16 and not found.smallest and "3-fwl" in found.separated_by


def test_place_takes_a_function_without_torch(own, tmp_path):
    script = "import sys; from expgen.cli import run; run(sys.argv[1:]); assert 'torch' not in sys.modules"
    arguments = [sys.executable, "-c", script, "place", "--invariant", "own.py:triangles", "--json"]
    found = json.loads(subprocess.run(arguments, cwd=tmp_path, capture_output=True, check=True).stdout)
    assert found["fits"] == "cycles-3" and found["steps"]["rwse"] == {"told_apart": 0, "pairs": 8}


@pytest.mark.parametrize(("function", "family"), [("triangles", "classic"), ("walks", "tseitin")])
def test_make_exp_climbs_to_pairs_on_which_the_function_fails(cli, own, function, family):
    made = cli(f"make-exp --pairs 3 --equivalent-under own.py:{function} --out out --json").json
    assert made["options"]["family"] == family and made["options"]["invariants"][0]["name"] == f"own.py:{function}"
    for pair in pairs_of(stored("out")):
        graphs = [graph.to_networkx() for graph in pair]
        assert np.allclose(*map(OWN[function], graphs), atol=1e-12) and naive_round(graphs, "1-wl") is None
        assert [naive_satisfiable(expgen.decode(graph)) for graph in pair] == [True, False]
    assert cli(made["command"].removeprefix("expgen "), "--out", "again", "--json").json["digest"] == made["digest"]
    assert cli(f"verify out --invariant own.py:{function} --json").json["unchecked"] == []
    assert "different" in cli("verify out --invariant own.py:form").out
    own.write_text("raise SystemExit('verify ran the file')")
    outcome = cli("verify out")
    assert outcome.status == 0 and "Unchecked" in outcome.out


def test_make_motif_takes_a_function_too_and_nothing_is_made_against_a_complete_one(cli, own, tmp_path):
    made = cli("make-motif --pairs 6 --extrapolate none --equivalent-under own.py:triangles --out out --json").json
    assert made["options"]["step"] == "swl" and cli("verify out --invariant own.py:triangles").status == 0
    assert cli("make-motif --equivalent-under own.py:form --out none").refused("every step")
    assert not (tmp_path / "none").exists()


def test_an_edited_function_does_not_pass_for_the_one_that_made_the_dataset(tmp_path):
    expgen.make_exp(2, equivalent_under=lambda graph: 0, family="tseitin", level=2, out=tmp_path)
    with pytest.raises(ExpgenError, match="force=True"):
        expgen.make_exp(2, equivalent_under=lambda graph: form(graph), family="tseitin", level=2, out=tmp_path)


def test_make_count_takes_edges(cli, tmp_path):
    house = [(3, 0), (1, 2), (2, 3), (0, 4), (1, 4), (0, 1)]
    made = expgen.make_count(2, pattern=house, source="random", nodes=9, degree=4, extrapolate=[], out=tmp_path / "a")
    graphs = stored(made, "train")
    matches = nx.isomorphism.GraphMatcher(graphs[0].to_networkx(), nx.Graph(house)).subgraph_monomorphisms_iter()
    expected = Counter(node for match in matches for node, vertex in match.items() if vertex == 0)
    assert next(iter(graphs.node_data.values()))[:9].tolist() == [expected[node] for node in range(9)] != [0] * 9
    assert cli(made.manifest["command"].removeprefix("expgen "), "--json").json["digest"] == made.digest
    assert cli("verify a").status == 0
    for edges in ("0-1,2-3", "0-1,1-2,2-3,3-4,4-5,5-6"):
        assert cli(f"make-count --pattern {edges}").refused("connected pattern of up to 6")


def test_each_battery_defeats_the_other_tests():
    def passes(rival, step):
        return all(separates(named_test(rival), built_in_pair(step, number)) for number in range(PAIRS))

    # tools/batteries.py found no pair that defeats these. Some of them may refine the test without a known proof.
    on_pairs = {"pswl", "gswl", "sswl", "lfwl", "slfwl"}
    undefeated = dict.fromkeys(("rwse", "rrwp-wl", "sswl", "lfwl", "3-fwl"), frozenset({"i2"})) | {
        "cycles-3": {*on_pairs, "rwse", "rrwp-wl", "swl", "i2"},
        "cycles-4": {*on_pairs, "rwse", "rrwp-wl", "swl", "i2"},
        "cycles-5": {*on_pairs, "rwse", "rrwp-wl", "spd-wl", "i2"},
        "cycles-6": {*on_pairs, "i2"} - {"pswl"},
        "cycles-7": {*on_pairs, "i2"},
        "graphlets-4": {"cycles-8", "i2"},
    }
    for step in PLACING_STEPS:
        rivals = [rival for rival in PLACING_STEPS if not refines(named_test(rival), named_test(step))]
        assert {rival for rival in rivals if passes(rival, step)} == undefeated.get(step, set()), step
