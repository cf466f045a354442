"""Slow, plain implementations that share no code with the product."""

from collections import Counter
from itertools import combinations, count, groupby, product
from math import factorial

import networkx as nx


def naive_wl(graphs, level):
    """(the first round whose histograms differ or None, the last colouring) for networkx graphs."""

    def atomic(graph, nodes):
        relations = tuple((u == v, graph.has_edge(u, v)) for u in nodes for v in nodes)
        return tuple(graph.nodes[v].get("colour", 0) for v in nodes), relations

    def refined(graph, colour):
        if level == 1:
            return {(v,): (colour[v,], tuple(sorted(colour[w,] for w in graph[v]))) for v in graph}
        # The colours that a tuple takes on as each node in turn is put in place i.
        lines = {
            (i, rest): [colour[(*rest[:i], w, *rest[i:])] for w in graph]
            for i in range(level)
            for rest in product(graph, repeat=level - 1)
        }
        return {
            nodes: (c, *sorted(zip(*(lines[i, nodes[:i] + nodes[i + 1 :]] for i in range(level)), strict=True)))
            for nodes, c in colour.items()
        }

    colours = [{nodes: atomic(graph, nodes) for nodes in product(graph, repeat=level)} for graph in graphs]
    classes, number = -1, 0
    while True:
        names = {}
        colours = [{nodes: names.setdefault(c, len(names)) for nodes, c in colour.items()} for colour in colours]
        if Counter(colours[0].values()) != Counter(colours[-1].values()):
            return number, colours
        if len(names) == classes:
            return None, colours
        classes, number = len(names), number + 1
        colours = list(map(refined, graphs, colours))


def naive_satisfiable(clauses):
    """Plain DPLL."""
    clauses = [set(clause) for clause in clauses]
    if not clauses or not all(clauses):
        return not clauses
    literal = next(iter(min(clauses, key=len)))
    return any(naive_satisfiable([c - {-choice} for c in clauses if choice not in c]) for choice in (literal, -literal))


def naive_dominating_set(graph, ranks):
    uncovered, chosen = set(graph), set()
    while uncovered:
        best = min(graph, key=lambda v: (-len(uncovered & {v, *graph[v]}), ranks[v]))
        chosen.add(best)
        uncovered -= {best, *graph[best]}
    return chosen


def same_graph(one, other):
    if not one.num_nodes:  # networkx finds no mapping between empty graphs
        return not other.num_nodes
    return nx.vf2pp_is_isomorphic(one.to_networkx(), other.to_networkx(), node_label="colour")


def wl_hash(graph):
    """networkx's hash, with enough rounds for our graphs."""
    return nx.weisfeiler_lehman_graph_hash(graph.to_networkx(), node_attr="colour", iterations=10)


def naive_cfi(base):
    """The plain and the twisted Cai-Fürer-Immerman graph."""
    nodes = [(x, set(s)) for x in base for size in range(0, len(base[x]) + 1, 2) for s in combinations(base[x], size)]
    pair = nx.empty_graph(len(nodes)), nx.empty_graph(len(nodes))
    for (i, (x, ours)), (j, (y, theirs)) in combinations(enumerate(nodes), 2):
        for graph, twist in zip(pair, (None, set(next(iter(base.edges)))), strict=True):
            if base.has_edge(x, y) and ((y in ours) == (x in theirs)) != ({x, y} == twist):
                graph.add_edge(i, j)
    return pair


def shrikhande():
    steps = (0, 1), (1, 0), (1, 1)
    return nx.Graph((4 * i + j, (i + a) % 4 * 4 + (j + b) % 4) for i in range(4) for j in range(4) for a, b in steps)


def walk_probabilities(graph):
    """For each ordered pair, the chances after k = 1 to n steps, times (n!)^k, which makes them whole numbers."""
    current, table = {(v, v): 1 for v in graph}, dict.fromkeys(product(graph, repeat=2), ())
    steps = {w: [(x, factorial(len(graph)) // len(graph[w])) for x in graph[w]] for w in graph}
    for _ in graph:
        following = Counter()
        for (v, w), chance in current.items():
            for x, step in steps[w]:
                following[v, x] += chance * step
        current = following
        table = {pair: (*chances, current[pair]) for pair, chances in table.items()}
    return table


def naive_start(name, graph):
    """The initial colours, and a function from the colours and a node or pair to what it sees in a round."""

    def tag(v):
        return graph.nodes[v].get("colour", 0)

    def bag(items):
        return frozenset(Counter(items).items())

    if name == "rwse":
        walks = walk_probabilities(graph)
        return {(v,): (tag(v), walks[v, v]) for v in graph}, lambda c, v: bag(c[w,] for w in graph[v])
    if name in ("spd-wl", "rrwp-wl"):
        hops = {(v, w): d for v, row in nx.shortest_path_length(graph) for w, d in row.items()}
        relation = hops if name == "spd-wl" else walk_probabilities(graph)
        return {(v,): tag(v) for v in graph}, lambda c, v: bag((c[w,], relation.get((v, w))) for w in graph)

    def local(c, u, v):
        return bag(c[u, w] for w in graph[v])

    sees = {
        "swl": local,
        "pswl": lambda c, u, v: (local(c, u, v), c[v, v]),
        "gswl": lambda c, u, v: (local(c, u, v), bag(c[w, v] for w in graph)),
        "sswl": lambda c, u, v: (local(c, u, v), bag(c[w, v] for w in graph[u])),
        "lfwl": lambda c, u, v: bag((c[u, w], c[w, v]) for w in {v, *graph[v]}),
        "slfwl": lambda c, u, v: bag((c[u, w], c[w, v]) for w in {u, v, *graph[u], *graph[v]}),
    }[name]
    more = name in ("sswl", "lfwl", "slfwl")
    return {(u, v): (tag(v), u == v, more and (tag(u), graph.has_edge(u, v))) for u in graph for v in graph}, sees


def naive_round(graphs, name):
    """The first round in which the named test separates two networkx graphs, or None."""
    if name.partition("-")[0].isdigit():
        return naive_wl(graphs, int(name.partition("-")[0]))[0]
    colours, rules = zip(*(naive_start(name, graph) for graph in graphs), strict=True)
    classes = 0
    for number in count():
        names = {}
        colours = [{key: names.setdefault(c, len(names)) for key, c in colour.items()} for colour in colours]
        rows = [groupby(sorted((key[0], c) for key, c in colour.items()), lambda entry: entry[0]) for colour in colours]
        pooled = [sorted([c for _, c in row] for _, row in by_first_node) for by_first_node in rows]
        if pooled[0] != pooled[1]:
            return number
        if len(names) == classes:
            return None
        classes = len(names)
        colours = [{key: (c[key], sees(c, *key)) for key in c} for c, sees in zip(colours, rules, strict=True)]


def naive_cycles(graph, longest):
    cycles = list(nx.simple_cycles(graph, length_bound=longest))
    return {v: tuple(sum(v in c and len(c) == k for c in cycles) for k in range(3, longest + 1)) for v in graph}


def naive_graphlets(graph):
    """On up to four nodes, the degrees tell the connected graphs apart, and a node's degree tells its place."""
    found, sets = {v: Counter() for v in graph}, set(map(frozenset, graph.edges))
    for _ in (3, 4):
        sets = {nodes | {w} for nodes in sets for v in nodes for w in graph[v] if w not in nodes}
        for nodes in sets:
            degree = {v: len(nodes.intersection(graph[v])) for v in nodes}
            for v in nodes:
                found[v][degree[v], tuple(sorted(degree.values()))] += 1
    return {v: frozenset(counts.items()) for v, counts in found.items()}


def naive_local_round(graphs, name):
    def tag(graph, v):
        return graph.nodes[v].get("colour", 0)

    if name != "i2":
        for graph in graphs:
            counts = naive_graphlets(graph) if name == "graphlets-4" else naive_cycles(graph, int(name[-1]))
            nx.set_node_attributes(graph, {v: (tag(graph, v), counts[v]) for v in graph}, "colour")
        return naive_wl(graphs, 1)[0]
    colours = [{(u, v, w): (tag(g, w), w == u, w == v) for u in g for v in g[u] for w in g} for g in graphs]
    classes = -1
    for number in count():
        names = {}
        colours = [{key: names.setdefault(c, len(names)) for key, c in colour.items()} for colour in colours]
        pooled = [
            sorted((tag(g, u), sorted(sorted(c[u, v, w] for w in g) for v in g[u])) for u in g)
            for g, c in zip(graphs, colours, strict=True)
        ]
        if pooled[0] != pooled[1]:
            return number
        if len(names) == classes:
            return None
        classes = len(names)
        colours = [
            {(u, v, w): (c[u, v, w], *sorted(c[u, v, x] for x in g[w])) for u, v, w in c}
            for g, c in zip(graphs, colours, strict=True)
        ]
