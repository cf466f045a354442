"""The parts of a motif whose copies give the node labels in training."""

import numpy as np

from expgen.graphs.colourful import Edges

_MOST_OF_ONE_SIZE = 128


def parts_of(pattern: Edges, most: int) -> list[Edges]:
    """The pattern, and then smaller connected parts of it in which every vertex has two or more edges.

    A network finds the cycles of a pattern long before the whole, and each part is a step on the way.
    """
    import networkx  # which only motif tasks need

    found = {pattern}
    larger = [pattern]
    while larger:
        cores = [networkx.k_core(networkx.Graph(set(part) - {edge}), 2) for part in larger for edge in part]
        pieces = [core.subgraph(nodes).edges for core in cores for nodes in networkx.connected_components(core)]
        smaller = {tuple(sorted((min(edge), max(edge)) for edge in piece)) for piece in pieces} - found
        larger = _spread(smaller, _MOST_OF_ONE_SIZE)
        found.update(larger)
    return _spread(found, most)


def _spread(parts: set[Edges], most: int) -> list[Edges]:
    """Choose at most `most` parts, spread evenly from the largest to the smallest."""
    ordered = sorted(parts, key=lambda part: (-len(part), part))
    return [ordered[place] for place in np.linspace(0, len(ordered) - 1, min(most, len(ordered))).round().astype(int)]
