"""Choose the pairs on which `place` tries a model: python tools/batteries.py

For each test, the first pairs of built_in.tsv are chosen so that every other test which is not proved to refine it
fails on one of them, wherever a candidate shows that. A model of another kind then cannot pass them all.
"""

from functools import cache
from itertools import combinations, product

import networkx as nx

from expgen import Graph
from expgen.formats import graph6
from expgen.graphs.cfi import cfi_size
from expgen.graphs.graphset import GraphSet
from expgen.graphs.isomorphism import isomorphic
from expgen.graphs.strongly_regular import latin_square_graph
from expgen.support.randomness import Stream
from expgen.tasks.kinds.graph_pairs import built_in
from expgen.tasks.kinds.graph_pairs.families import CFI
from expgen.tasks.known_graphs.base_graphs import KNOWN_BASES
from expgen.tasks.known_graphs.pools import listed_graphs
from expgen.tasks.mechanism.sizes import Sizes
from expgen.wl.refinement import class_keys
from expgen.wl.registry import LADDER, named_test, refines
from expgen.wl.separation import Separation

MOST_NODES = 40
TESTS = [named_test(step) for step in built_in.PLACING_STEPS]


def candidates():
    """CFI pairs of small and of searched bases, the smallest pairs of all, and strongly regular pairs of 16 nodes."""
    yield from (text for _, text in built_in.LINES)
    yield from KNOWN_BASES
    for base in nx.graph_atlas_g()[4:]:
        degrees = [degree for _, degree in base.degree]
        if nx.is_connected(base) and min(degrees) > 1 and cfi_size(degrees) <= MOST_NODES:
            yield " ".join(f"{u}-{v}" for u, v in base.edges)
    for test, index in product(LADDER[1:-1], range(12)):
        if base := CFI.random_base(Stream.at("battery", index), Separation.on_step(test), Sizes(16, 48)):
            yield " ".join(f"{u}-{v}" for u, v in base.edges.tolist())
    for graphs in (listed_graphs(nodes, shared=True) for nodes in (6, 7, 8)):
        keys = class_keys(graphs)
        yield from (text_of([graphs[a], graphs[b]]) for a, b in combinations(range(len(keys)), 2) if keys[a] == keys[b])
    squares = [latin_square_graph(Stream.at("battery", index), 4) for index in range(12)]
    one, other = next(pair for pair in combinations(squares, 2) if not isomorphic(*pair))
    yield text_of([one, other])
    yield text_of([Graph.from_networkx(nx.complement(graph.to_networkx())) for graph in (one, other)])


def text_of(pair):
    """A small graph is repeated, since some encodings need 16 nodes."""
    pair = [GraphSet.of([graph] * -(-16 // graph.num_nodes)).union() for graph in pair]
    return " ".join(graph6.to_bytes(GraphSet.of(pair)).decode().split())


@cache
def rounds(test, text):
    return built_in.first_round(test, *built_in.graphs_of(text))


def fits(test, text):
    """A step of the ladder has pairs that no test of the ladder separates but those that refine it."""
    below = [other for other in LADDER if not refines(other, test)] if test in LADDER else map(named_test, test.refines)
    return (
        rounds(LADDER[0], text) is None
        and rounds(test, text) is not None
        and all(rounds(other, text) is None for other in below)
    )


def battery(test, texts):
    own = [text for step, text in built_in.LINES if step == test.name]
    rivals = {other for other in TESTS if not refines(other, test)}

    def defeated(text):
        return {other for other in rivals if rounds(other, text) is None}

    # The most rounds that a pair may need, so that a model which imitates the test needs no more layers than before.
    deepest = max(rounds(test, text) for text in own)
    fitting = own if test.level else [text for text in texts if fits(test, text) and rounds(test, text) <= deepest]
    chosen = []
    while rivals:
        best = min(
            fitting, key=lambda text: (-len(defeated(text)), text not in own, built_in.graphs_of(text)[0].num_nodes)
        )
        if not defeated(best):
            break
        chosen.append(best)
        rivals -= defeated(best)
    print(test.name, len(chosen), "pairs; no pair defeats:", *sorted(other.name for other in rivals), flush=True)
    # An easy pair stays first, since `place` gives a step's later pairs fewer tries while it shows nothing.
    return list(dict.fromkeys([own[0], *chosen, *own]))[: built_in.PAIRS_A_STEP]


if __name__ == "__main__":
    texts = list(dict.fromkeys(candidates()))
    built_in.FILE.write_text("".join([f"{test.name}\t{text}\n" for test in TESTS for text in battery(test, texts)]))
