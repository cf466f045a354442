"""The built-in labels agree with their second computations, and with the definitions."""

import random
from itertools import combinations, pairwise, permutations, product

import networkx as nx
import pytest

from expgen import Graph
from expgen.graphs.legend import Legend
from expgen.target import Target
from expgen.tasks.labels import searches
from expgen.tasks.labels.built_in import DEFINITIONS, BuiltInLabel

SMALL = [graph for graph in nx.graph_atlas_g()[3:209] if nx.is_connected(graph)]
RANDOM = [nx.gnm_random_graph(nodes, nodes + extra, seed=extra) for nodes in (10, 16) for extra in range(2, 22)]
KNOWN = [nx.petersen_graph(), nx.dodecahedral_graph(), nx.complete_bipartite_graph(3, 4), nx.mycielski_graph(4)]


@pytest.mark.parametrize("name", DEFINITIONS)
def test_both_computations_agree_and_give_several_values(name):
    definition, values, rng = DEFINITIONS[name], set(), random.Random(0)
    target = Target(values=("value",) * definition.is_number, legend=Legend(directed=definition.is_directed))
    label = BuiltInLabel(name).for_task(target)
    for graph in (*SMALL, *RANDOM, *KNOWN):
        if name not in ("diameter", "wiener-index") or nx.is_connected(graph):
            arcs = [arc for arc in graph.to_directed().edges if not definition.is_directed or rng.random() < 0.6]
            found = label.of(Graph.from_arcs(len(graph), arcs))
            assert found == label.second_of(Graph.from_arcs(len(graph), arcs))
            values.update(found.values())
    assert len(values) > 1


def test_the_searches_agree_with_trying_everything():
    for graph in SMALL:
        tours = ((0, *order, 0) for order in permutations(range(1, len(graph))))
        colourings = product(range(3), repeat=len(graph))
        edge_sets = combinations(graph.edges, len(graph) // 2)
        expected = {
            "hamiltonian": len(graph) > 2 and any(all(graph.has_edge(*e) for e in pairwise(tour)) for tour in tours),
            "3-colourable": any(all(colours[u] != colours[v] for u, v in graph.edges) for colours in colourings),
            "perfect-matching": any(len({v for edge in edges for v in edge}) == len(graph) for edges in edge_sets),
        }
        assert {name: BuiltInLabel(name).of(Graph.from_networkx(graph))[()] for name in expected} == expected


@pytest.mark.parametrize("name", ["hamiltonian", "3-colourable", "perfect-matching"])
def test_a_search_that_runs_out_of_steps_gives_no_label(name, monkeypatch):
    monkeypatch.setattr(searches, "STEPS_FOR_EACH_NODE", 0)
    assert BuiltInLabel(name).of(Graph.from_networkx(nx.petersen_graph())) is None
