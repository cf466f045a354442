"""The second implementation agrees with the oracle, and lets `verify` catch a fault in the main checker."""

import networkx as nx
import pytest
from helpers import witnesses
from oracles import naive_cfi

import expgen
from expgen import Graph
from expgen.data import second_wl
from expgen.data.verify import verify
from expgen.support.randomness import Stream
from expgen.tasks.kinds.graph_pairs.built_in import built_in_pair
from expgen.wl import compare, pair_tests, separation
from expgen.wl.registry import LADDER, REGISTRY, named_test


@pytest.mark.parametrize("step", witnesses())
def test_the_published_witnesses(step):
    _, profile, base = witnesses()[step]
    pair = list(map(Graph.from_networkx, naive_cfi(base)))
    assert {test.name for test in LADDER if second_wl.separates(test, *pair)} == set(profile) - {"3-fwl"}


@pytest.mark.parametrize("name", REGISTRY)
def test_both_implementations_agree_on_coloured_graphs_and_on_relabelled_copies(name):
    rng, test, verdicts = Stream.at(name), named_test(name), set()
    for seed in range(4):
        one, other = (nx.random_regular_graph(2 + seed % 2, 6, seed + side) for side in (0, 7))
        other.add_node(6), one.add_node(6)
        colours = [rng.below(1 + seed // 2) for _ in range(7)]
        for second in (other, nx.relabel_nodes(one, dict(enumerate(rng.shuffled(range(6)))))):
            pair = [Graph(7, list(graph.edges), colours) for graph in (one, second)]
            assert second_wl.first_round(test, *pair) == compare(*pair, test=name).round
            verdicts.add(second_wl.separates(test, *pair))
    assert verdicts == {True, False}


def test_the_local_tests_and_3_fwl_separate_their_own_pairs():
    for name in ("cycles-5", "graphlets-4", "i2", "3-fwl"):
        pair, test = built_in_pair(name, 0).graphs, named_test(name)
        assert second_wl.separates(test, *pair) and not second_wl.separates(named_test(test.refines[0]), *pair)


def test_a_fault_in_the_main_checker_is_caught(tmp_path, monkeypatch):
    """With this fault, pswl finds too much equivalent, both when pairs are made and when they are checked again."""
    rounds = pair_tests.PairTest.separating_round

    def as_swl(test, *pair, **options):
        return rounds(pair_tests.SWL if test.name == "pswl" else test, *pair, **options)

    monkeypatch.setattr(pair_tests.PairTest, "separating_round", as_swl)
    monkeypatch.setattr(separation, "_round", separation.first_round)
    monkeypatch.setattr(
        "expgen.tasks.known_graphs.base_graphs.Construction.random_base",
        lambda *_: Graph.from_networkx(witnesses()["pswl"][2]),
    )
    monkeypatch.setattr(
        "expgen.tasks.known_graphs.base_graphs.Construction.smallest", lambda *_: 16
    )  # which would keep the fault
    made = expgen.make_pairs(1, equivalent_under="pswl", separated_by="2-fwl", min_nodes=4, out=tmp_path)
    assert [(entry["claim"], entry["detail"]) for entry in verify(made).failures] == [
        ("second implementation", "pswl separates the pair")
    ]


def test_verify_says_how_many_pairs_it_checked_again(made, cli):
    assert "the tests on every pair by a second implementation" in cli("verify", made(pairs=40)).out
    dataset = made("ladder", pairs=8, step="swl", min_nodes=36, max_nodes=40)
    sampled, thorough = (cli(f"verify --json {flag}", dataset).json["checked_twice"] for flag in ("", "--thorough"))
    assert 0 < sampled < thorough == 8 and f"seeded sample of {sampled} of 8" in cli("verify", dataset).out
