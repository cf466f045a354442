import math
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from helpers import stored
from oracles import naive_dominating_set
from scipy.stats import chisquare

import expgen
from expgen.data.verify import verify
from expgen.graphs.graph import relabelled
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import canonical_key
from expgen.graphs.regular import random_regular
from expgen.pyg import TriangleDataset
from expgen.support.randomness import Stream
from expgen.tasks.kinds.node_tasks.identity import identity_keys

SPLITS = ["train", "valid", "test", "extrapolation-100"]


def test_the_default_dataset(made, cli):
    dataset = made("triangle")
    parts = [stored(dataset, split) for split in SPLITS]
    assert [(len(part), set(part.num_nodes.tolist())) for part in parts] == [(1000, {20})] * 3 + [(1000, {100})]
    shares = [part.node_data["label"].mean() for part in parts]
    assert shares[:3] == pytest.approx([0.213] * 3, abs=0.015) and shares[3] == pytest.approx(0.041, abs=0.005)
    for part in parts:
        union = part.union().to_networkx()
        assert {degree for _, degree in union.degree} == {3}
        assert part.node_data["label"].tolist() == [count > 0 for count in nx.triangles(union).values()]
    assert len({canonical_key(graph) for part in parts for graph in part}) == 4000
    assert dataset.manifest["splits"][0]["summary"]["search"]["rejected"]["isomorphic repeat"] > 0
    info = cli("info", dataset).out
    assert "ROC-AUC" in info and f"1: {shares[3]:.2%}" in info


@pytest.mark.parametrize(
    ("options", "digest"),
    [
        ({}, "d8ed3d3086e2f11b529faacfe1688d064be7a12ac6db0a39e007eea8f751fccd"),
        ({"task": "lcc", "degree": 4}, "1f518672035e8ccd40ffd2df45b0a6c612d8ab09d56940d6bdc6fffbd9ecc027"),
        ({"task": "mds"}, "29b8f8b826b1df530998a865ac807fefda5c8efc28e327375c889d64a3b35d1c"),
        ({"positive_rate": 0.2}, "bb8760c8fd38fb90cf449ffd176b2e2dfbffe52ff47c35f43cc574b221fa3160"),
    ],
)
def test_digests_are_pinned_and_a_longer_run_begins_with_the_shorter(made, cli, options, digest):
    dataset = made("triangle", graphs=30, **options)
    assert dataset.digest == digest and verify(dataset)
    assert cli(dataset.manifest["command"].removeprefix("expgen"), "--json").json["digest"] == digest
    for split in SPLITS:
        assert list(stored(made("triangle", graphs=10, **options), split)) == list(stored(dataset, split))[:10]


@pytest.mark.parametrize(("nodes", "degree"), [(20, 2), (20, 4), (14, 9)])
def test_lcc_counts_triangles(made, nodes, degree):
    dataset = made("triangle", graphs=10, task="lcc", nodes=nodes, degree=degree, extrapolate=())
    graphs = stored(dataset, "test")
    assert graphs.node_data["label"].tolist() == list(nx.triangles(graphs.union().to_networkx()).values())
    assert TriangleDataset(dataset).num_classes == math.comb(degree, 2) + 1


@pytest.mark.parametrize("split", SPLITS)
def test_mds_is_the_greedy_dominating_set(made, split):
    dataset = made("triangle", graphs=30, task="mds")
    for graph, item in zip(stored(dataset, split), TriangleDataset(dataset, split=split), strict=True):
        ranks = (item.x[:, 0] * graph.num_nodes).round().tolist()
        assert sorted(ranks) == list(range(1, graph.num_nodes + 1))
        chosen = set(item.y.nonzero()[:, 0].tolist())
        assert nx.is_dominating_set(graph.to_networkx(), chosen)
        assert chosen == naive_dominating_set(graph.to_networkx(), ranks)


@pytest.mark.parametrize("rate", [0.05, 0.2, 0.5])
def test_the_positive_rate_holds_in_every_split(made, rate):
    dataset = made("triangle", graphs=60, positive_rate=rate)
    assert dataset.manifest["uniform"] is False and verify(dataset)
    for split in SPLITS:
        labels = stored(dataset, split).node_data["label"].reshape(60, -1)
        assert labels.mean() == pytest.approx(rate, abs=0.01)
        assert labels.sum(axis=1).std() > 1


def test_the_sampler_is_uniform_over_the_70_labelled_cubic_graphs_on_6_nodes():
    counts = Counter(random_regular(Stream.at(index), 6, 3) for index in range(7000))
    assert len(counts) == 70 and chisquare(list(counts.values())).pvalue > 0.001


def test_the_sampler_is_uniform_on_8_nodes():
    graphs = [random_regular(Stream.at(index), 8, 3) for index in range(8000)]
    keys = [canonical_key(graph) for graph in graphs]
    models = {key: graphs[keys.index(key)].to_networkx() for key in set(keys)}
    labelled = np.array([math.factorial(8) // len(list(nx.vf2pp_all_isomorphisms(g, g))) for g in models.values()])
    assert labelled.sum() == 19355
    observed = np.array([keys.count(key) for key in models])
    assert chisquare(observed, labelled / 19355 * 8000).pvalue > 0.001
    assert chisquare(observed).pvalue < 1e-9  # the test can tell this from uniform over isomorphism classes


@pytest.mark.parametrize(("nodes", "degree"), [(20, 3), (60, 2), (60, 3), (60, 4), (44, 40)])
def test_identity_keys_know_a_relabelled_graph(nodes, degree):
    graphs = [random_regular(Stream.at(index), nodes, degree) for index in range(30)]
    copies = [relabelled(graph, np.random.default_rng(0).permutation(nodes)) for graph in graphs]
    keys = identity_keys(GraphSet.of(graphs), degree)
    assert np.array_equal(keys, identity_keys(GraphSet.of(copies), degree))
    assert len(set(keys.tolist())) == len(set(map(canonical_key, graphs)))


def test_all_21_cubic_graphs_on_10_nodes_can_be_had(tmp_path):
    dataset = expgen.make_triangle(7, out=tmp_path, nodes=10, extrapolate=[12, "14x3"], jobs=2)
    graphs = [graph.to_networkx() for split in SPLITS[:3] for graph in stored(dataset, split)]
    assert not any(nx.is_isomorphic(g, h) for index, g in enumerate(graphs) for h in graphs[:index])
    assert [split["graphs"] for split in dataset.manifest["splits"]] == [7, 7, 7, 7, 3]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--nodes 21", "must be even"),
        ("--extrapolate 101", "--extrapolate"),
        ("--nodes 4 --degree 4", "more than 4 nodes"),
        ("--nodes 10 --graphs 8", "only 21"),
        ("--degree 8", "lower --degree"),
        ("--positive-rate 0.999", "--positive-rate"),
        ("--positive-rate 1", "between 0 and 1"),
        ("--positive-rate 0.2 --task mds", "triangle task"),
        ("--extrapolate 20", "repeats a size"),
        ("--nodes 1000000000", "limit"),
        ("--graphs 0", "--graphs"),
    ],
)
def test_impossible_requests(cli, arguments, words):
    assert cli(f"make-triangle {arguments}").refused(words)
