"""Labels as an author would write them, for task_speed.py. The number of their calls goes to calls.txt."""

import atexit
import functools
from itertools import combinations
from pathlib import Path

import networkx as nx

calls = 0
atexit.register(lambda: Path("calls.txt").write_text(str(calls)))


def counted(label):
    @functools.wraps(label)
    def call(graph):
        global calls
        calls += 1
        return label(graph)

    return call


@counted
def is_outerplanar(graph):
    graph.add_edges_from(("apex", node) for node in list(graph))
    return nx.is_planar(graph)


@counted
def is_claw_free(graph):
    triples = (triple for node in graph for triple in combinations(graph[node], 3))
    return all(any(graph.has_edge(*ends) for ends in combinations(triple, 2)) for triple in triples)


@counted
def has_even_cycle(graph):
    blocks = map(nx.Graph, nx.biconnected_component_edges(graph))
    return any(len(block) > 2 and (len(block) % 2 == 0 or len(block.edges) > len(block)) for block in blocks)


@counted
def has_even_girth(graph):
    return nx.girth(graph) % 2 == 0


@counted
def has_one_centre(graph):
    return len(nx.center(graph)) == 1


@counted
def radius(graph):
    return nx.radius(graph)


@counted
def has_diamond(graph):
    return any(len(list(nx.common_neighbors(graph, u, v))) > 1 for u, v in graph.edges)


@counted
def is_cactus(graph):
    blocks = nx.biconnected_component_edges(graph)
    return all(len(edges) <= len({node for edge in edges for node in edge}) for edges in blocks)
