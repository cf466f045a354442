import random

import networkx as nx
import numpy as np
import pytest
from oracles import naive_satisfiable, same_graph

import expgen
from expgen import ExpgenError, Formula, Graph
from expgen.graphs.graph import component_ids, relabelled
from expgen.graphs.isomorphism import isomorphic
from expgen.graphs.planarity import is_planar, is_plane_embedding
from expgen.sat.encoding import edge_list
from expgen.sat.solver import is_satisfiable, second_opinion, solve_within
from expgen.support.randomness import Stream
from expgen.tasks.kinds.formula_pairs.families.padding import published_padding


def random_graphs(count, largest=14):
    rng = random.Random(0)
    for seed in range(count):
        size = rng.randint(2, largest)
        yield nx.gnm_random_graph(size, rng.randint(0, 3 * size), seed)


def test_encoding_has_the_documented_layout():
    graph = expgen.encode([[-1, 2], [1, -2]], num_variables=3)
    assert graph.colours.tolist() == [1] * 6 + [0, 0]
    assert graph.edges.tolist() == [[0, 1], [0, 7], [1, 6], [2, 3], [2, 6], [3, 7], [4, 5]]


def test_decoding_a_shuffled_graph_keeps_its_shape_and_meaning():
    rng = random.Random(1)
    answers = set()
    for _ in range(150):
        widths = [rng.choices(range(4), (1, 10, 20, 20))[0] for _ in range(rng.randint(0, 14))]
        clauses = [[rng.choice((1, -1)) * rng.randint(1, 4) for _ in range(width)] for width in widths]
        graph = expgen.encode(clauses, num_variables=5)
        formula = expgen.decode(relabelled(graph, np.array(rng.sample(range(graph.num_nodes), graph.num_nodes))))
        assert same_graph(expgen.encode(formula), graph)
        expected = naive_satisfiable(clauses)
        answers.add(expected)
        assert is_satisfiable(formula.clauses) == second_opinion(formula.clauses) == expected
        assert solve_within(formula.clauses, 10) == solve_within(formula.clauses, 10, second=True) == expected
    assert answers == {True, False}


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: Graph(2, [(0, 0)]), "loop"),
        (lambda: Graph(2, [(0, 1), (1, 0)]), "multi-edge"),
        (lambda: Graph(2, [(0, 2)]), "outside"),
        (lambda: Graph(2, [(0, 0.5)]), "integers"),
        (lambda: Graph(2, [], [1]), "each of the 2"),
        (lambda: Formula([[1, 0]]), "no literal"),
        (lambda: Formula([[1.5]]), "integers"),
        (lambda: Formula([1, 2]), "list of clauses"),
        (lambda: expgen.encode([[3]], num_variables=2), "variable 3"),
        (lambda: expgen.decode(Graph(2, [(0, 1)], [0, 0])), "two clause nodes"),
        (lambda: expgen.decode(Graph(3, [(0, 1), (1, 2)], [1, 1, 1])), "exactly one"),
    ],
)
def test_malformed_input_is_refused(build, words):
    with pytest.raises(ExpgenError, match=words):
        build()


def test_a_graph_cannot_be_changed():
    edges = np.array([[0, 1]])
    graph = Graph(3, edges)
    edges[0, 1] = 2
    assert graph == Graph(3, [(1, 0)])
    with pytest.raises(ValueError, match="read-only"):
        graph.edges[0, 0] = 2


def test_components_planarity_and_isomorphism_agree_with_networkx():
    verdicts = set()
    for source in random_graphs(150):
        graph = Graph.from_networkx(source)
        ids = component_ids(graph)
        assert {frozenset(np.flatnonzero(ids == i)) for i in ids} == set(
            map(frozenset, nx.connected_components(source))
        )
        assert is_planar(graph.edges.tolist()) == nx.is_planar(source)
        assert isomorphic(graph, relabelled(graph, np.random.default_rng(0).permutation(graph.num_nodes)))
        verdicts.add(nx.is_planar(source))
    assert verdicts == {True, False}
    assert not isomorphic(Graph(3, [(0, 1), (1, 2)], [0, 1, 0]), Graph(3, [(0, 1), (1, 2)], [1, 0, 0]))


def test_the_euler_check_rejects_false_embeddings():
    for graph in (nx.complete_graph(5), nx.complete_bipartite_graph(3, 3)):
        assert not is_plane_embedding(list(graph.edges), [list(graph[v]) for v in graph])
    padding = published_padding(Stream.at(0), 40)
    edges = edge_list(padding.formula)
    assert is_plane_embedding(edges, padding.rotation)
    assert not is_plane_embedding([*edges, (0, 2)], padding.rotation)
    # A torus beside a plane triangle also has V - E + F = 2.
    torus = [[(v + step) % 5 for step in (1, 2, 4, 3)] for v in range(5)] + [[6, 7], [5, 7], [5, 6]]
    assert not is_plane_embedding([(v, w) for v, around in enumerate(torus) for w in around if v < w], torus)
