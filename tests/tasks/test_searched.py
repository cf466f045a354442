import networkx as nx
import numpy as np
import pytest
from helpers import stored
from oracles import naive_wl, wl_hash

import expgen
from expgen.graphs import statistics
from expgen.support.randomness import Stream
from expgen.tasks.kinds.formula_pairs import plan, shortlist
from expgen.tasks.mechanism.balance import Balancer
from expgen.tasks.mechanism.shortcuts import pair_shortcuts


def test_each_pair_is_its_own_connected_core(made):
    graphs = stored(made(family="searched", pairs=150, balance=False))
    assert graphs.graph_data["core_id"].tolist() == np.repeat(range(150), 2).tolist()
    assert len(set(map(wl_hash, graphs))) == 150
    assert all(nx.is_connected(graph.to_networkx()) for graph in graphs)
    assert graphs.node_data["core_mask"].all() and graphs.num_nodes.mean() <= 60
    assert naive_wl([graphs[0].to_networkx(), graphs[1].to_networkx()], 2)[0] is not None


def test_balancing_removes_a_bias_that_is_there_without_it(made):
    found = {}
    for balance in (False, True):
        dataset = made(family="searched", pairs=150, balance=balance)
        graphs = stored(dataset)
        probe = pair_shortcuts(statistics.cheap_statistics(graphs), graphs.graph_data["y"], statistics.NAMES)
        found[balance] = probe["single_graph"]["best"], max(probe["statistics"].values())
        assert dataset.manifest["splits"][0]["summary"]["bias"]["worst_share"] == pytest.approx(
            found[balance][1], abs=2e-4
        )
    assert min(found[False]) > 0.62
    assert found[True][0] <= 0.58 and found[True][1] <= 0.56


def test_certifying_only_the_best_alternative_keeps_the_pairs_that_certifying_all_does(made, tmp_path, monkeypatch):
    options = {"family": "searched", "pairs": 8, "exclude": made(family="searched", pairs=4)}  # which bars the best
    quick = expgen.make_exp(out=tmp_path / "quick", **options)
    certified = shortlist.certified
    monkeypatch.setattr(plan, "best_certified", lambda family, _, __, drawn: [certified(family, [a for a, _ in drawn])])
    assert expgen.make_exp(out=tmp_path / "all", **options).digest == quick.digest


def test_peeking_and_skipping_leave_a_stream_as_drawing_does():
    plain, peeking = Stream.at(1), Stream.at(1)
    values = [plain.random() for _ in range(9)]
    assert [peeking.random(), *peeking.peek(5)] == values[:6]
    peeking.skip(2)
    assert [peeking.random(), *peeking.peek(0), *peeking.peek(5)] == values[3:]


def test_choosing_in_turn_equals_choosing_and_keeping_one_by_one():
    rng = np.random.default_rng(0)
    balancer = Balancer(rng.random((99, len(statistics.NAMES))))
    candidates = [rng.random((count, 2, len(statistics.NAMES))) for count in (9, 32, 0, 1, 5, 32)]
    for table, pick in zip(candidates, balancer.best_in_turn(candidates), strict=True):
        rows = range(len(table))
        assert list(rows[pick]) == ([balancer.best(table, rows)] if rows else [])
        for row in table[pick]:
            balancer.keep(row)


@pytest.mark.parametrize(("width", "widths"), [(2, {2}), (3, {2, 3})])
def test_widths_and_large_sizes(made, width, widths):
    graphs = stored(made(family="searched", pairs=6, balance=False, width=width, min_nodes=200, max_nodes=220))
    assert {len(clause) for graph in graphs for clause in expgen.decode(graph)} == widths
    assert graphs.num_nodes.min() >= 200 and graphs.num_nodes.max() <= 220


def test_planar_means_planar(made):
    def planar(**options):
        graphs = stored(made(family="searched", pairs=150, balance=False, **options))
        return all(nx.is_planar(graph.to_networkx()) for graph in graphs)

    assert planar(planar=True) and not planar()


@pytest.mark.parametrize("cores", [1, 4, 20])
def test_cores_are_dealt_evenly(made, cores):
    ids = stored(made(family="searched", pairs=20, balance=False, distinct_cores=cores)).graph_data["core_id"]
    assert np.bincount(ids).tolist() == [40 // cores] * cores


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--family searched --pairs 100000 --max-nodes 26", ["too few cores", "--max-nodes"]),
        ("--family searched --min-nodes 41 --max-nodes 41", ["--max-nodes"]),
        ("--family searched --pairs 5 --distinct-cores 6", ["--distinct-cores"]),
        ("--family tseitin --max-nodes 30 --pairs 50", ["ran dry", "--max-nodes"]),
        ("--family tseitin --level 4 --max-nodes 900", ["memory", "--max-nodes"]),
        ("--family tseitin --level 4 --max-nodes 50", ["at least 60"]),
        ("--max-nodes 23 --pairs 5000", ["ran dry", "repeat", "--pairs"]),
    ],
)
def test_a_request_that_cannot_be_met_names_the_option_and_leaves_nothing(cli, tmp_path, arguments, words):
    assert cli(f"make-exp --out here {arguments}").refused(*words)
    assert not (tmp_path / "here").exists()
