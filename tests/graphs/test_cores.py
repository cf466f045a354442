import random

import networkx as nx
import numpy as np
from helpers import shuffled
from oracles import same_graph

import expgen
from expgen import Graph
from expgen.graphs.cores import ComponentClasses, pair_cores
from expgen.graphs.graph import subgraph
from expgen.graphs.graphset import GraphSet

PIECES = [nx.empty_graph(1), nx.path_graph(4), nx.star_graph(3), nx.complete_bipartite_graph(3, 3)]


def assembled(counts, rng):
    pieces = [piece for piece, count in zip(PIECES, counts, strict=True) for _ in range(count)]
    return shuffled(Graph.from_networkx(nx.disjoint_union_all(pieces)), rng) if pieces else Graph(0)


def test_classes_and_cores_follow_the_pieces_that_graphs_are_made_of():
    rng, counts = random.Random(0), np.random.default_rng(0).integers(3, size=(200, len(PIECES)))
    counts[[0, 2, 3, -1]] = 0
    graphs = GraphSet.of([assembled(row, rng) for row in counts])
    classes = ComponentClasses(graphs).graph_classes()
    assert np.array_equal(classes[:, None] == classes, (counts[:, None] == counts).all(axis=2))

    ids, mask, cores = pair_cores(graphs)
    surplus = np.maximum(counts - counts[np.arange(len(counts)) ^ 1], 0)
    found = [subgraph(graph, mask[graphs.nodes_of(index)]) for index, graph in enumerate(graphs)]
    assert all(same_graph(core, assembled(row, rng)) for core, row in zip(found, surplus, strict=True))
    keys = [frozenset(map(tuple, pair)) for pair in surplus.reshape(-1, 2, len(PIECES))]
    assert ids == [list(dict.fromkeys(keys)).index(key) for key in keys] and len(cores) < len(keys)
    assert [core[0] for core in cores] == [found[2 * ids.index(number)] for number in range(len(cores))]


def test_the_audit_counts_a_graph_as_planar_only_if_every_component_is(tmp_path):
    rng = random.Random(0)
    graphs = [
        assembled(counts, rng) for counts in ([1, 1, 0, 0], [1, 1, 0, 1], [0, 0, 0, 2], [0, 0, 0, 0], [3, 0, 1, 0])
    ]
    (tmp_path / "graphs.g6").write_bytes(b"".join(nx.to_graph6_bytes(g.to_networkx(), header=False) for g in graphs))
    assert expgen.audit_dataset(tmp_path / "graphs.g6")["planar_graphs"] == 3
