import random

import networkx as nx
import numpy as np
import pytest
from helpers import random_pair, shuffled
from oracles import naive_wl

from expgen import Graph
from expgen.graphs import statistics
from expgen.graphs.graphset import GraphSet
from expgen.graphs.spectrum import eigenvalues


def test_cheap_statistics_agree_with_networkx():
    rng = random.Random(0)
    # Distances go 63 nodes at a time, and eigenvalues change method above 200.
    sizes = [rng.randint(2, 14) for _ in range(40)] + [62, 63, 64, 127, 201]
    sources = [nx.gnm_random_graph(size, rng.randint(0, 2 * size), rng.randrange(10**6)) for size in sizes]
    sources += [nx.path_graph(70), nx.complete_graph(6), nx.empty_graph(3)]
    table = statistics.cheap_statistics(GraphSet.of([Graph.from_networkx(source) for source in sources]))
    for source, row in zip(sources, table, strict=True):
        adjacency = nx.to_numpy_array(source)
        walks = [np.linalg.matrix_power(adjacency, length).diagonal() for length in range(3, 11)]
        hops = [d for _, lengths in nx.shortest_path_length(source) for d in lengths.values() if d] or [0]
        spectrum, laplacian = np.sort(nx.adjacency_spectrum(source).real), nx.laplacian_spectrum(source)
        expected = [summary(counts) for counts in walks for summary in (np.mean, np.max, np.min)]
        expected += [max(hops), np.mean(hops), nx.number_connected_components(source)]
        expected += [len(list(nx.bridges(source))), len(set(nx.articulation_points(source)))]
        expected += [spectrum[0], spectrum[-2], laplacian[1], laplacian[-1]]
        assert row == pytest.approx(expected, abs=2e-6)


@pytest.mark.parametrize("size", [1, 2, 3, 9, 50, 200])
def test_every_eigenvalue_agrees_with_lapack(size):
    """Far more closely than the six decimals that are kept. The first three have repeated eigenvalues."""
    sources = [nx.empty_graph(size), nx.complete_graph(size), nx.star_graph(size - 1)]
    sources += [nx.gnm_random_graph(size, edges, edges) for edges in (size // 2, size, 4 * size)]
    adjacency = np.array([nx.to_numpy_array(source) for source in sources])
    for matrices in (adjacency, statistics.laplacian(adjacency)):
        expected = np.linalg.eigvalsh(matrices).T
        assert np.abs(eigenvalues(matrices.copy(), range(size)) - expected).max() < 1e-11


def test_statistics_prove_only_differences_that_2_fwl_sees():
    rng, proved = random.Random(0), 0
    for _ in range(80):
        pair = random_pair(rng, 9)
        if statistics.separated_at_level_two(*statistics.cheap_statistics(GraphSet.of(pair))):
            assert naive_wl([graph.to_networkx() for graph in pair], 2)[0] is not None
            proved += 1
    assert 10 < proved < 70


def test_walk_counts_too_large_to_be_exact_prove_nothing():
    dense = Graph.from_networkx(nx.gnp_random_graph(150, 0.7, 0))
    table = statistics.cheap_statistics(GraphSet.of([shuffled(dense, random.Random(seed)) for seed in range(4)]))
    assert (table[0] != table[1:]).any()
    assert not statistics.separated_at_level_two(table[0], table[1:]).any()
