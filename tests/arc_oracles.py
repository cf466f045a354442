"""Slow, plain versions of the tests on graphs with arcs. A graph is (the colour of each node, a set of arcs)."""

from collections import Counter
from itertools import count, permutations, product

import networkx as nx
from oracles import naive_cycles, naive_graphlets, walk_probabilities


def bag(items):
    return frozenset(Counter(items).items())


def skeleton_of(colours, arcs):
    graph = nx.empty_graph(len(colours))
    graph.add_edges_from((u, v) for u, v, _ in arcs if u != v)
    return graph


def naive_isomorphic(one, other):
    return len(one[0]) == len(other[0]) and any(
        all(one[0][v] == other[0][new[v]] for v in new) and {(new[u], new[v], t) for u, v, t in one[1]} == other[1]
        for new in permutations(range(len(one[0])))
    )


def rule(name, colours, arcs):
    """The initial colours, and a function from the colours and a tuple of nodes to what it sees in a round."""
    nodes, plain = range(len(colours)), skeleton_of(colours, arcs)

    def steps(v):
        incoming = [(u, t, "in") for u, w, t in arcs if w == v]
        return incoming if name == "1-wl-in" else incoming + [(w, t, "out") for u, w, t in arcs if u == v]

    def between(u, v):
        return frozenset((t, way) for w, t, way in steps(u) if w == v)

    def messages(c, v):
        return bag((c[w,], t, way) for w, t, way in steps(v))

    def local(c, u, v):
        return bag((c[u, w], t, way) for w, t, way in steps(v))

    if name in ("1-wl", "1-wl-in"):
        return {(v,): colours[v] for v in nodes}, messages
    if name in ("rwse", "cycles-6", "graphlets-4"):
        walks = walk_probabilities(plain)
        codes = {"rwse": {v: walks[v, v] for v in nodes}, "cycles-6": naive_cycles(plain, 6)}
        return {(v,): (colours[v], codes.get(name, naive_graphlets(plain))[v]) for v in nodes}, messages
    if name in ("spd-wl", "rrwp-wl"):
        hops = {(v, w): d for v, row in nx.shortest_path_length(plain) for w, d in row.items()}
        relation = hops if name == "spd-wl" else walk_probabilities(plain)
        start = {(v,): colours[v] for v in nodes}
        return start, lambda c, v: (messages(c, v), bag((c[w,], relation.get((v, w))) for w in nodes))

    sees = {
        "swl": local,
        "pswl": lambda c, u, v: (local(c, u, v), c[v, v]),
        "gswl": lambda c, u, v: (local(c, u, v), bag(c[w, v] for w in nodes)),
        "sswl": lambda c, u, v: (local(c, u, v), bag((c[w, v], t, way) for w, t, way in steps(u))),
        "lfwl": lambda c, u, v: bag((c[u, w], c[w, v]) for w in {v, *plain[v]}),
        "slfwl": lambda c, u, v: bag((c[u, w], c[w, v]) for w in {u, v, *plain[u], *plain[v]}),
        "2-fwl": lambda c, u, v: bag((c[u, w], c[w, v]) for w in nodes),
    }[name]
    knows_more = name not in ("swl", "pswl", "gswl")
    pairs = product(nodes, repeat=2)
    return {(u, v): (colours[v], u == v, knows_more and (colours[u], between(u, v))) for u, v in pairs}, sees


def naive_separates(graphs, name):
    colours, rules = zip(*(rule(name, *graph) for graph in graphs), strict=True)
    classes = 0
    for _ in count():
        names = {}
        colours = [{key: names.setdefault(c, len(names)) for key, c in colour.items()} for colour in colours]
        pooled = [bag(bag(c for key, c in own.items() if key[0] == v) for v in {k[0] for k in own}) for own in colours]
        if pooled[0] != pooled[1] or len(names) == classes:
            return pooled[0] != pooled[1]
        classes = len(names)
        colours = [{key: (c[key], sees(c, *key)) for key in c} for c, sees in zip(colours, rules, strict=True)]


def random_lifts(rng):
    """Two lifts of one small graph, which 1-WL cannot separate, unless one arc is then changed."""
    size, copies = rng.choice([(1, 6), (2, 2), (2, 3), (3, 2), (1, 4)])
    is_directed, types = rng.random() < 0.5, rng.choice([1, 2, 2, 3])
    base = [(rng.randrange(size), rng.randrange(size), rng.randrange(types)) for _ in range(rng.randint(1, size + 2))]
    colours = [rng.randrange(2) for _ in range(size)] * copies
    pair = []
    for _ in range(2):
        arcs = set()
        for u, v, kind in base:
            arcs |= {(u + size * i, v + size * j, kind) for i, j in enumerate(rng.sample(range(copies), copies))}
        if rng.random() < 0.15:
            u, v, kind = rng.choice(sorted(arcs))
            arcs = arcs - {(u, v, kind)} | {(rng.randrange(size * copies), v, kind)}
        pair.append((colours, arcs if is_directed else arcs | {(v, u, kind) for u, v, kind in arcs}))
    return pair
