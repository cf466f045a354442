"""One contestant in one contest, in a process of its own: python kernels.py CONTEST CONTESTANT DATASET

Prints the best time of a few runs, without imports or loading.
"""

import sys
import time
from itertools import count
from pathlib import Path

import networkx as nx
import numpy as np
import peers

from expgen import Graph, wl
from expgen.data import open as open_data
from expgen.formats.dimacs import read_formula
from expgen.graphs.regular import random_regular
from expgen.sat.encoding import encode
from expgen.support.randomness import Stream
from expgen.wl import refinement


def rounds_needed(graphs):
    """The peers cannot stop by themselves, so they get the rounds that the slowest graph needs."""

    def rounds(graph):
        classes = 0
        for number, colours in zip(count(), refinement.hashed_rounds(graph)):
            previous, classes = classes, len(np.unique(colours))
            if classes == previous:
                return number

    return max(map(rounds, graphs))


def level_1(contestant, path):
    graphs = open_data(path).graphs
    if contestant == "expgen":
        return lambda: refinement.class_keys(graphs)
    rounds = rounds_needed(graphs)
    if contestant == "networkx":
        sources = [graph.to_networkx() for graph in graphs]
        return lambda: [nx.weisfeiler_lehman_graph_hash(g, node_attr="colour", iterations=rounds) for g in sources]
    if contestant == "wlplan":
        return peers.wlplan_colouring(graphs, rounds)
    import torch
    from torch_geometric.nn import WLConv

    union = graphs.union()
    arcs = torch.tensor(np.concatenate([union.edges, union.edges[:, ::-1]]).T)

    def refine():
        colours = torch.tensor(union.colours)
        for _ in range(rounds):
            colours = WLConv()(colours, arcs)

    return refine


def level_2(contestant, path):
    graphs = list(open_data(path).graphs.take(range(30)))
    if contestant == "expgen":
        return lambda: [wl.stable_colours(graph, 2) for graph in graphs]
    sources = [graph.to_networkx() for graph in graphs]
    return lambda: [peers.plain_2fwl_separates([graph]) for graph in sources]


def cubic(contestant, path):
    if contestant == "expgen":
        return lambda: [random_regular(Stream.at(index), 100, 3) for index in range(1000)]
    if contestant == "networkx":
        return lambda: [nx.random_regular_graph(3, 100, index) for index in range(1000)]
    import igraph

    method = "configuration_simple" if contestant == "igraph-uniform" else "fast_heur_simple"
    return lambda: [igraph.Graph.Degree_Sequence([3] * 100, method=method) for _ in range(1000)]


def million(contestant, path):
    size = 1_000_000
    if contestant == "path":
        names = np.random.default_rng(0).permutation(size)
        graph = Graph(size, np.stack([names[:-1], names[1:]], axis=1))
    else:
        ends = np.sort(np.random.default_rng(0).integers(size, size=(3 * size // 2, 2)))
        graph = Graph(size, np.unique(ends[ends[:, 0] != ends[:, 1]], axis=0))
    return lambda: wl.stable_colours(graph)


def cfi(contestant, path):
    graphs = list(open_data(path).graphs)
    return lambda: [wl.equivalent(*pair, 2) for pair in zip(graphs[::2], graphs[1::2], strict=True)]


def one_pair(test, verdict):
    """A random cubic graph, against another or against a relabelled copy."""
    one, other = (random_regular(Stream.at(index), 64, 3) for index in range(2))
    if verdict == "equivalent":
        other = Graph(64, np.random.default_rng(0).permutation(64)[one.edges])
    return lambda: wl.equivalent(one, other, test=test)


def dimacs(contestant, path):
    return lambda: encode(read_formula(Path(path)))


def opening(contestant, path):
    from expgen.pyg import ExpDataset

    return lambda: ExpDataset(path)[-1]


def pipeline(contestant, path):
    return lambda: peers.straightforward_pairs(600)


if __name__ == "__main__":
    work, times = globals()[sys.argv[1]](*sys.argv[2:]), []
    while len(times) < 5 and sum(times) < 1.5:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    print(min(times))
