"""Labels as an author would write them, for task_speed.py."""

from itertools import combinations

import networkx as nx


def is_outerplanar(graph):
    graph.add_edges_from(("apex", node) for node in list(graph))
    return nx.is_planar(graph)


def is_claw_free(graph):
    triples = (triple for node in graph for triple in combinations(graph[node], 3))
    return all(any(graph.has_edge(*ends) for ends in combinations(triple, 2)) for triple in triples)


def has_5_cycle(graph):
    return any(len(cycle) == 5 for cycle in nx.simple_cycles(graph, length_bound=5))


def radius(graph):
    return nx.radius(graph)
