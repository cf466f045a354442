"""Colourful copies of a pattern: one node of each colour, with every edge of the pattern present."""

from collections.abc import Callable, Sequence
from functools import cache
from operator import itemgetter

import numpy as np

from expgen.graphs.graph import Graph, sorted_arcs
from expgen.graphs.graphset import GraphSet
from expgen.support.arrays import Array, owners, ranges

Edges = tuple[tuple[int, int], ...]

_GRAPHS_AT_ONCE = 256


class CopyFinder:
    """Searches one small graph, which can gain and lose edges. Sets of nodes are bit masks."""

    def __init__(self, pattern: Edges, colours: Sequence[int], edges: Sequence[Sequence[int]] = ()) -> None:
        self._pattern, self._colours = pattern, colours
        self._members = [0] * (max(map(max, pattern)) + 1)
        self._neighbours = [0] * len(colours)
        for node, colour in enumerate(colours):
            self._members[colour] |= 1 << node
        self.toggle(edges)

    def toggle(self, edges: Sequence[Sequence[int]]) -> None:
        """Add these edges, or remove those that are there."""
        neighbours = self._neighbours
        for u, v in edges:
            neighbours[u] ^= 1 << v
            neighbours[v] ^= 1 << u

    def find(self, through: Sequence[int] = ()) -> list[int] | None:
        """Return one node of each colour that together form a copy, or None. The copy must use the nodes `through`."""
        members = self._members[:]
        neighbours = self._neighbours
        chosen = [0] * len(self._members)
        for node in through:
            members[self._colours[node]] = 1 << node
        order = _search_order(self._pattern, tuple([self._colours[node] for node in through]))
        options = [members[order[0][0]]] * len(order)
        tried = set()
        depth = 0
        while depth >= 0:
            if not options[depth]:
                depth -= 1
                continue
            chosen[order[depth][0]] = node = options[depth].bit_length() - 1
            if depth + 1 == len(order):
                return chosen
            options[depth] ^= 1 << node
            colour, earlier, state_of = order[depth + 1]
            further = members[colour]
            for other in earlier:
                further &= neighbours[chosen[other]]
            if not further:
                continue
            state = depth, state_of(chosen)
            if state not in tried:
                tried.add(state)
                depth += 1
                options[depth] = further
        return None


@cache
def _search_order(pattern: Edges, first: tuple[int, ...]) -> list[tuple[int, list[int], Callable[[list[int]], object]]]:
    """Order the colours for the search.

    Each colour comes with its neighbours among the earlier colours, and with a function that picks out the choices for
    the earlier colours that still matter. Where there are none, any colour will do.
    """
    around = [{a + b - c for a, b in pattern if c in (a, b)} for c in range(max(map(max, pattern)) + 1)]
    order = list(first)
    while rest := [colour for colour in range(len(around)) if colour not in order]:
        order.append(max(rest, key=lambda colour: len(around[colour] & set(order))))
    return [
        (
            colour,
            [c for c in order[:depth] if c in around[colour]],
            itemgetter(*[c for c in order[:depth] if around[c] - {*order[:depth]}] or [colour]),
        )
        for depth, colour in enumerate(order)
    ]


def one_copy(graph: Graph, pattern: Edges) -> Sequence[int]:
    """Return one node of each colour that together form a copy, or an empty list if there is no copy."""
    return CopyFinder(pattern, graph.colours.tolist(), graph.edges.tolist()).find() or []


def in_copies(graphs: GraphSet, patterns: Sequence[Edges]) -> Array:
    """Mark the nodes that lie in a copy of each pattern.

    The entry [node, pattern] is 1 if the node is in a copy, 0 if it is not, and -1 if the pattern lacks the node's
    colour.
    """
    marks = np.full((len(graphs.colours), len(patterns)), -1, np.int8)
    by_size = np.argsort(graphs.num_nodes, kind="stable")
    for rows in (by_size[start : start + _GRAPHS_AT_ONCE] for start in range(0, len(graphs), _GRAPHS_AT_ONCE)):
        some = graphs.take(rows)
        nodes = ranges(graphs.node_bounds[rows], graphs.num_nodes[rows])
        colours = some.colours.astype(np.int64)
        owner = owners(some.num_nodes)
        groups = owner << 32 | colours
        order = np.argsort(groups, kind="stable")
        places = (np.arange(len(order)) - np.searchsorted(groups[order], groups[order]))[np.argsort(order)]
        # For each two colours: [node of the first, node of the second, graph]. Padding nodes have no edges.
        (u, v), blocks = sorted_arcs(some.union().edges), {}
        for a, b in {edge for pattern in patterns for edge in pattern}:
            blocks[a, b] = np.zeros([*(places[colours == c].max(initial=0) + 1 for c in (a, b)), len(rows)], np.float32)
            between = (colours[u] == a) & (colours[v] == b)
            blocks[a, b][places[u[between]], places[v[between]], owner[u[between]]] = 1
        for column, pattern in enumerate(patterns):
            for colour in {colour for edge in pattern for colour in edge}:
                factors = [blocks[edge] for edge in pattern]
                own = colours == colour
                for numbers, subscripts in _contractions(pattern, colour):
                    factors.append(np.einsum(subscripts, *(factors[number] for number in numbers)))
                marks[nodes[own], column] = factors[-1][places[own], owner[own]] > 0  # rounding never gives 0
    return marks


@cache
def _contractions(pattern: Edges, kept: int) -> list[tuple[list[int], str]]:
    """Plan how to count the copies through each node of one colour, by summing out the other colours one at a time.

    The colour with the fewest neighbours goes first. The result of each step joins the list of factors.
    """
    factors = {number: "".join(chr(97 + colour) for colour in edge) for number, edge in enumerate(pattern)}
    remaining = sorted(set("".join(factors.values())) - {chr(97 + kept)})
    steps = list[tuple[list[int], str]]()

    def contract(numbers: list[int], dropped: str) -> None:
        terms = [factors.pop(number) for number in numbers]
        factors[len(pattern) + len(steps)] = result = "".join(sorted(set("".join(terms)) - {dropped}))
        steps.append((numbers, f"{'G,'.join(terms)}G->{result}G"))

    while remaining:
        letter = min(
            remaining, key=lambda letter: len({c for term in factors.values() if letter in term for c in term})
        )
        remaining.remove(letter)
        contract([number for number, term in factors.items() if letter in term], letter)
    contract(list(factors), "")
    return steps
