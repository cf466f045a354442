"""The patterns that can be counted. A new one is a line in PATTERNS."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations

from expgen.errors import one_of


@dataclass(frozen=True)
class Pattern:
    """Vertex 0 is the place of the counted node. Every other vertex has a neighbour with a lower number."""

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


PATTERNS: dict[str, Pattern] = {
    **{f"cycle-{k}": Pattern([(v, (v + 1) % k) for v in range(k)], "any node") for k in range(3, 9)},
    **{f"path-{k}": Pattern([(v, v + 1) for v in range(k)], "an end") for k in range(2, 7)},  # k edges
    **{f"star-{k}": Pattern([(0, v + 1) for v in range(k)], "the centre") for k in range(2, 6)},  # k leaves
    "tailed-triangle": Pattern([(0, 1), (1, 2), (1, 3), (2, 3)], "the end of the tail"),
    "chordal-cycle": Pattern([(0, 1), (0, 2), (1, 2), (1, 3), (2, 3)], "off the chord"),
    "clique-4": Pattern(list(combinations(range(4), 2)), "any node"),
}


def pattern_name(text: object) -> str:
    """Papers also write triangle, 4-cycle and cycle4."""
    name = str(text).lower().replace("_", "-")
    name = re.sub(r"^(\d)-?([a-z]+)$", r"\2-\1", re.sub(r"^([a-z]+)(\d)$", r"\1-\2", name))
    return str(one_of("--pattern", "cycle-3" if name == "triangle" else name, PATTERNS))
