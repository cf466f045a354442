"""What one would write without expgen."""

import random
from collections import Counter

import networkx as nx
from pysat.solvers import Minisat22

from expgen.graphs.graph import neighbour_lists
from expgen.sat.formula import beside
from expgen.support.randomness import Stream
from expgen.tasks.kinds.formula_pairs.families.classic import classic_core
from expgen.tasks.kinds.formula_pairs.families.padding import published_padding


def plain_2fwl_separates(graphs):
    """Dictionaries and tuples. With one graph, this simply runs to stability."""
    colours = [
        {(u, v): (g.nodes[u]["colour"], g.nodes[v]["colour"], u == v, g.has_edge(u, v)) for u in g for v in g}
        for g in graphs
    ]
    classes = 0
    while True:
        names = {}
        colours = [{cell: names.setdefault(value, len(names)) for cell, value in c.items()} for c in colours]
        if Counter(colours[0].values()) != Counter(colours[-1].values()):
            return True
        if len(names) == classes:
            return False
        classes = len(names)
        colours = [
            {(u, v): (c[u, v], tuple(sorted((c[u, w], c[w, v]) for w in g))) for u, v in c}
            for g, c in zip(graphs, colours, strict=True)
        ]


def wlplan_colouring(graphs, rounds):
    """Through its compiled module alone, which needs none of its planning dependencies."""
    from _wlplan import feature_generator, graph_generator, planning

    sources = [
        graph_generator.Graph(g.colours.tolist(), [[(0, v) for v in around] for around in neighbour_lists(g)])
        for g in graphs
    ]
    domain = planning.Domain("none", [], [], [], [])

    def refine():
        feature_generator.WLFeatures(domain, "custom", rounds, "none", True).collect(sources)

    return refine


def formula_graph(formula):
    graph = nx.Graph()
    for variable in range(1, formula.num_variables + 1):
        graph.add_nodes_from((variable, -variable), colour=1)
        graph.add_edge(variable, -variable)
    for number, clause in enumerate(formula.clauses):
        graph.add_node(f"c{number}", colour=0)
        graph.add_edges_from((f"c{number}", literal) for literal in clause)
    return nx.relabel_nodes(graph, dict(zip(graph, random.sample(range(len(graph)), len(graph)), strict=True)))


def straightforward_pairs(count):
    """expgen's checks, with networkx and PySAT. It borrows our proposals, and checks each core's level once."""
    seen, separated, index = set(), {}, 0
    while len(seen) < count:
        index += 1
        n = 2 + index % 3
        padding = published_padding(Stream.at(index), 64 - 8 * n).formula
        formulas = [beside(core, padding) for core in classic_core(n)]
        graphs = [formula_graph(formula) for formula in formulas]
        answers = []
        for formula in formulas:
            with Minisat22(bootstrap_with=formula.clauses) as solver:
                answers.append(solver.solve())
        if n not in separated:
            separated[n] = plain_2fwl_separates([formula_graph(core) for core in classic_core(n)])
        hashes = {nx.weisfeiler_lehman_graph_hash(graph, node_attr="colour", iterations=8) for graph in graphs}
        if answers == [True, False] and len(hashes) == 1 and separated[n] and all(map(nx.is_planar, graphs)):
            seen |= hashes
