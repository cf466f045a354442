"""The tests on graphs with edge types, directions, loops and parallel edges."""

import random
import re
from collections import Counter
from itertools import permutations

import networkx as nx
import pytest
import torch
from arc_oracles import naive_isomorphic, naive_separates, random_lifts
from helpers import shuffled
from torch_geometric.data import HeteroData

from expgen import ExpgenError, Graph, wl
from expgen.data import second_wl
from expgen.graphs.isomorphism import canonical_number, isomorphic
from expgen.wl.registry import named_test, refines

DIRECTED_TESTS = ["1-wl-in", "1-wl", "swl", "pswl", "gswl", "sswl", "lfwl", "slfwl", "2-fwl"]
ENCODING_TESTS = ["rwse", "spd-wl", "rrwp-wl", "cycles-6", "graphlets-4"]


def written(nodes, text):
    """`0>1` is an arc, `0-1` is an undirected edge, and a letter is a type."""
    graph = nx.empty_graph(nodes, nx.MultiDiGraph)
    for u, sign, v, kind in re.findall(r"(\d)([->])(\d)([a-z]?)", text):
        for ends in [(u, v), (v, u)][: 1 + (sign == "-")]:
            graph.add_edge(*map(int, ends), **({"type": kind} if kind else {}))
    return graph


@pytest.mark.parametrize(
    ("nodes", "one", "other", "alike", "separated_by"),
    [
        (3, "0>1 1>2 2>0", "0>1 1>2 0>2", {"test": "3-fwl", "ignore_directions": True}, "1-wl-in"),
        (4, "1>0 1>2", "1>0 3>2", {"test": "1-wl-in"}, "1-wl"),
        (4, "0-1a 1-2b 2-3a 3-0b", "0-1a 1-2a 2-3b 3-0b", {"test": "3-fwl", "ignore_edge_attrs": True}, "1-wl"),
        (4, "0>1 1>0 2>3 3>2", "0>1 1>2 2>3 3>0", {"test": "1-wl"}, "swl"),
        (4, "0>1a 0>1b 2>3a 2>3b", "0>1a 0>3b 2>3a 2>1b", {"test": "1-wl"}, "swl"),
        (2, "0>0 1>1", "0>1 1>0", {"test": "1-wl"}, "swl"),
    ],
)
def test_the_known_pairs(nodes, one, other, alike, separated_by):
    pair = written(nodes, one), written(nodes, other)
    assert wl.equivalent(*pair, **alike)
    assert not wl.equivalent(*pair, test=separated_by) and not wl.equivalent(*pair, test="2-fwl")


def test_the_checker_and_the_second_implementation_agree_with_the_oracle():
    rng, verdicts = random.Random(0), Counter()
    for _ in range(250):
        pair = random_lifts(rng)
        one, other = (shuffled(Graph.from_arcs(len(colours), sorted(arcs), colours), rng) for colours, arcs in pair)
        names = DIRECTED_TESTS + ENCODING_TESTS * (not one.is_directed and not other.is_directed)
        expected = {named_test(name): naive_separates(pair, name) for name in names}
        for test, separates in expected.items():
            assert wl.equivalent(one, other, test=test.name) != separates, (test.name, pair)
            assert second_wl.separates(test, one, other) == separates, (test.name, pair)
            assert separates or test.class_hash(one) == test.class_hash(other)
            verdicts[test.name, separates] += 1

        is_parallel = any(len({arc[:2] for arc in arcs}) < len(arcs) for _, arcs in pair)
        for stronger, weaker in permutations(expected, 2):
            assert expected[stronger] >= (expected[weaker] and refines(stronger, weaker, is_parallel))
        is_same = naive_isomorphic(*pair)
        assert isomorphic(one, other) == is_same == (canonical_number(one) == canonical_number(other))
    assert len(verdicts) == 2 * len(DIRECTED_TESTS + ENCODING_TESTS) and min(verdicts.values()) >= 10


@pytest.mark.parametrize("name", [*ENCODING_TESTS, "i2"])
def test_encodings_are_refused_on_directed_graphs(name):
    graph = written(3, "0>1 1>2")
    with pytest.raises(ExpgenError, match="not defined on directed graphs"):
        wl.equivalent(graph, graph, test=name)
    assert wl.equivalent(graph, graph.reverse(), test=name, ignore_directions=True)


def test_the_result_of_to_homogeneous_keeps_its_relations():
    def library(relations):
        data = HeteroData()
        data["author"].num_nodes = data["paper"].num_nodes = 2
        for relation, ends in zip(("writes", "reviews"), relations, strict=True):
            data["author", relation, "paper"].edge_index = torch.tensor(ends).T
        return data.to_homogeneous()

    own, others = library([[(0, 0), (1, 1)], [(0, 0), (1, 1)]]), library([[(0, 0), (1, 1)], [(0, 1), (1, 0)]])
    assert wl.equivalent(own, others) and not wl.equivalent(own, others, test="2-fwl")
    assert not wl.equivalent(library([[(0, 0), (0, 1)], [(1, 0)]]), library([[(1, 0)], [(0, 0), (0, 1)]]))


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("0-1a 1-2b 2-3a 3-0b", "0-1a 1-2a 2-3b 3-0b", ["edge types"]),
        ("0>1 1>2 2>0", "0>1 1>2 0>2", ["directions"]),
        ("0>1 1>2 2>0", "0>1 1>2 2>3", []),
    ],
)
def test_compare_says_what_alone_differs(cli, one, other, expected):
    for name, text in (("a", one), ("b", other)):
        graph = written(4, text)
        nx.write_graphml(nx.Graph(graph) if "-" in text else nx.DiGraph(graph), f"{name}.graphml")
    assert re.findall("differ only in +their (.*)", cli("compare a.graphml b.graphml").out) == expected
