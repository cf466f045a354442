"""The patterns that can be counted. A new pattern is a line in COUNTED_PATTERNS."""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations, permutations
from typing import Any

from expgen.graphs.graph import Graph, component_roots
from expgen.support.errors import OptionError, one_of
from expgen.tasks.kinds.motifs.patterns import parsed_edges


@dataclass(frozen=True)
class Pattern:
    """A pattern in which vertex 0 is the place of the counted node.

    Every other vertex has a neighbour with a lower number.
    """

    edges: list[tuple[int, int]]
    place: str  # vertex 0, in words

    @property
    def size(self) -> int:
        return max(map(max, self.edges)) + 1

    @property
    def is_star(self) -> bool:
        return len(self.edges) == self.size - 1 and bool(set.intersection(*map(set, self.edges)))

    @cached_property
    def automorphisms(self) -> list[tuple[int, ...]]:
        arcs = {*self.edges, *((v, u) for u, v in self.edges)}
        return [
            image
            for image in permutations(range(self.size))
            if all((image[u], image[v]) in arcs for u, v in self.edges)
        ]


COUNTED_PATTERNS: dict[str, Pattern] = {
    **{f"cycle-{k}": Pattern([(v, (v + 1) % k) for v in range(k)], "any node") for k in range(3, 9)},
    **{f"path-{k}": Pattern([(v, v + 1) for v in range(k)], "an end") for k in range(2, 7)},  # k edges
    **{f"star-{k}": Pattern([(0, v + 1) for v in range(k)], "the centre") for k in range(2, 6)},  # k leaves
    "tailed-triangle": Pattern([(0, 1), (1, 2), (1, 3), (2, 3)], "the end of the tail"),
    "chordal-cycle": Pattern([(0, 1), (0, 2), (1, 2), (1, 3), (2, 3)], "off the chord"),
    "clique-4": Pattern(list(combinations(range(4), 2)), "any node"),
}


MAX_VERTICES = 6  # of a user's own pattern


def pattern_name(given: Any) -> str:
    """Return a pattern's standard name.

    Spellings such as triangle, 4-cycle and cycle4 are accepted. A user's own edges, such as "0-1 1-2", become
    "edges-01-12".
    """
    text = given if isinstance(given, str) else " ".join("-".join(map(str, edge)) for edge in given)
    if re.fullmatch(r"edges(-\d\d)+", text):
        text = " ".join(map("-".join, text.split("-")[1:]))
    if re.match(r"\s*\d+\s*-\s*\d", text):
        edges = parsed_edges(text)
        graph = Graph(max(map(max, edges)) + 1, edges)
        if graph.num_nodes > MAX_VERTICES or component_roots(graph).any():
            raise OptionError(
                f"--pattern takes a connected pattern of up to {MAX_VERTICES} vertices, not {text[:60]!r}"
            )
        return "edges" + "".join(f"-{u}{v}" for u, v in edges)
    name = text.lower().replace("_", "-")
    name = re.sub(r"^(\d)-?([a-z]+)$", r"\2-\1", re.sub(r"^([a-z]+)(\d)$", r"\1-\2", name))
    return str(
        one_of("--pattern, unless it is a list of edges,", "cycle-3" if name == "triangle" else name, COUNTED_PATTERNS)
    )


@cache
def pattern_of(name: str) -> Pattern:
    """Return the pattern of this name. In a user's own pattern, the counted node has the place of the lowest vertex."""
    if name in COUNTED_PATTERNS:
        return COUNTED_PATTERNS[name]
    edges = [(int(u), int(v)) for u, v in map(tuple, name.split("-")[1:])]
    order = [0]
    for vertex in order:
        order += [u + v - vertex for u, v in edges if vertex in (u, v) and u + v - vertex not in order]
    return Pattern([(order.index(u), order.index(v)) for u, v in edges], "vertex 0")
