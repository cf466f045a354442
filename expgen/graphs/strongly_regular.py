"""Random strongly regular graphs, from Latin squares and Steiner triple systems. The draws are not uniform."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from expgen.graphs.graph import Graph
from expgen.support.randomness import Stream


def _block_graph(blocks: Sequence[Sequence[int]]) -> Graph:
    """Return the graph on the blocks in which two blocks are joined if they share a point."""
    points = np.array(blocks)
    meet = (points[:, None, :, None] == points[None, :, None, :]).any(axis=(2, 3))
    return Graph(len(blocks), np.argwhere(np.triu(meet, 1)))


def latin_square_graph(rng: Stream, order: int) -> Graph:
    """The cells of a Latin square, joined if they share a row, a column or a symbol.

    Each row is a random matching of the columns to symbols that they lack, which exists by Hall's theorem.
    """
    unused = [list(range(order)) for _ in range(order)]

    def assign(column: int, column_of: dict[int, int], tried: set[int]) -> bool:
        for symbol in rng.shuffled(unused[column]):
            if symbol not in tried:
                tried.add(symbol)
                if symbol not in column_of or assign(column_of[symbol], column_of, tried):
                    column_of[symbol] = column
                    return True
        return False

    cells = []
    for row in range(order):
        column_of: dict[int, int] = {}
        for column in rng.shuffled(range(order)):
            assign(column, column_of, set())
        for symbol, column in sorted(column_of.items()):
            unused[column].remove(symbol)
            cells.append((row, order + column, 2 * order + symbol))
    return _block_graph(cells)


def steiner_graph(rng: Stream, points: int) -> Graph:
    """Return the graph on the triples of a Steiner triple system, which is found by Stinson's hill climbing."""
    while True:
        triple_of: dict[tuple[int, ...], tuple[int, ...]] = {}
        uncovered = [set(range(points)) - {point} for point in range(points)]
        for _ in range(100 * points**2):  # the climb can get stuck, though rarely
            live = [point for point in range(points) if uncovered[point]]
            if not live:
                return _block_graph(sorted(set(triple_of.values())))
            x = rng.pick(live)
            y, z = sorted(rng.shuffled(sorted(uncovered[x]))[:2])
            for one, other in combinations(triple_of.get((y, z), ()), 2):
                del triple_of[one, other]
                uncovered[one].add(other)
                uncovered[other].add(one)
            triple = tuple(sorted((x, y, z)))
            for one, other in combinations(triple, 2):
                triple_of[one, other] = triple
                uncovered[one].remove(other)
                uncovered[other].remove(one)


def designs_within(least: int, most: int) -> list[tuple[Callable[[Stream, int], Graph], int]]:
    """Return each construction, with its order, that gives more than one graph of a size in this range."""
    squares = [(latin_square_graph, order) for order in range(4, most) if least <= order**2 <= most]
    systems = [(steiner_graph, v) for v in range(13, most) if v % 6 in (1, 3) and least <= v * (v - 1) // 6 <= most]
    return [*squares, *systems]
