"""Hashes may collide, so "equivalent" is confirmed. These tests plant collisions and false colourings."""

import random
from collections import Counter
from itertools import chain, islice

import networkx as nx
import numpy as np
import pytest

from expgen import Graph, wl
from expgen.graphs.graphset import GraphSet
from expgen.support.arrays import hash_classes, hashed
from expgen.wl import folklore, refinement


def cycles(*lengths):
    return Graph.from_networkx(nx.disjoint_union_all(map(nx.cycle_graph, lengths)))


@pytest.mark.parametrize("level", [2, 3, 4, 5])
def test_a_collision_cannot_give_a_false_equivalent(level, monkeypatch):
    rounds, salts = folklore._endless_rounds, []

    def never_refining_at_first(graphs, level, salt):
        salts.append(salt)
        return rounds(graphs, level, salt) if salt else iter([next(rounds(graphs, level, salt))] * 9)

    monkeypatch.setattr(folklore, "_endless_rounds", never_refining_at_first)
    # Their atomic types agree, so the verdict has to come from a round.
    pair = (cycles(6), cycles(3, 3)) if level == 2 else (cycles(12), cycles(6, 6))
    assert wl.compare(*pair, level).round == 1 and salts == [0, 1]


def test_a_collision_cannot_give_a_false_equivalent_at_level_1(monkeypatch):
    colours = refinement._stable_colours
    monkeypatch.setattr(
        refinement, "_stable_colours", lambda graphs, salt, way: colours(graphs, salt, way) * np.uint64(salt > 0)
    )
    assert wl.compare(nx.path_graph(4), nx.star_graph(3)).round == 1


def after(rounds, graphs, level):
    return next(islice(folklore._endless_rounds(graphs, level, 0), rounds, None))


@pytest.mark.parametrize(("level", "size"), [(2, 12), (2, 100), (3, 12)])
def test_each_kind_of_false_colouring_is_refused(level, size):
    ring, empty = cycles(size), Graph(size)
    marked = Graph(size, ring.edges, [1] + [0] * (size - 1))
    stable = after(9, [ring, ring], level)
    assert folklore.is_stable([ring, ring], stable)
    assert not folklore.is_stable([ring, ring], after(0, [ring, ring], level))  # stopped early
    assert not folklore.is_stable([ring, marked], stable)  # blind to node colours
    assert not folklore.is_stable([marked], stable[:1])
    assert not folklore.is_stable([ring, empty], stable)  # blind to edges
    assert not folklore.is_stable([empty], [np.zeros_like(stable[0])])  # blind to equal nodes
    halves = [ring, cycles(size // 2, size // 2)]
    assert not folklore.is_stable(halves, after(9, halves, level))  # each is stable, but they differ


def accepted(graphs, keys, colours):
    return refinement.is_stable(GraphSet.of(graphs), hashed(np.array(keys)), hashed(np.array(colours, int)))


def test_level_1_accepts_just_the_colourings_that_the_definition_does():
    rng, verdicts = random.Random(0), Counter()
    for _ in range(1500):
        graphs = [nx.gnp_random_graph(rng.randint(0, 4), rng.random(), rng) for _ in range(rng.randint(1, 3))]
        keys = [rng.randrange(3) for _ in graphs]
        colourings = [[graph.degree(v) if rng.random() < 0.9 else rng.randrange(3) for v in graph] for graph in graphs]
        around = {
            (colours[v], tuple(sorted(colours[w] for w in graph[v])))
            for graph, colours in zip(graphs, colourings, strict=True)
            for v in graph
        }
        histograms = {(key, tuple(sorted(colours))) for key, colours in zip(keys, colourings, strict=True)}
        expected = len(dict(around)) == len(around) and len(dict(histograms)) == len(histograms)
        own = [Graph(len(graph), list(graph.edges)) for graph in graphs]
        assert accepted(own, keys, list(chain(*colourings))) == expected
        verdicts[expected] += 1
    assert min(verdicts[True], verdicts[False]) > 300


def test_each_kind_of_false_colouring_is_refused_at_level_1():
    path = Graph.from_networkx(nx.path_graph(5))
    assert accepted([path], [0], [0, 1, 2, 1, 0])
    assert not accepted([path], [0], [0, 1, 1, 1, 0])  # equal degrees, other neighbours
    assert not accepted([path], [0], [0, 0, 0, 0, 0])
    assert not accepted([Graph(2, [], [0, 1])], [0], [0, 0])
    assert accepted([cycles(4), Graph(4)], [0, 1], [0] * 4 + [1] * 4)
    assert not accepted([cycles(4), Graph(4)], [0, 0], [0] * 4 + [1] * 4)


@pytest.mark.parametrize("spread", [1, 2**59])
def test_hash_classes_agree_with_numpy_even_if_only_the_last_bits_differ(spread):
    values = np.random.default_rng(0).integers(32, size=500, dtype=np.uint64) * np.uint64(spread)
    ranks, positions = hash_classes(values)
    distinct, inverse = np.unique(values, return_inverse=True)
    assert np.array_equal(ranks, inverse) and np.array_equal(values[positions], distinct)
