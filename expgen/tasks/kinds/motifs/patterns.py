"""The pattern of each step, and the checks on a user's own pattern."""

import re
from dataclasses import dataclass
from functools import cache, cached_property

from expgen.graphs.cfi import cfi_pair, cfi_size
from expgen.graphs.colourful import Edges
from expgen.graphs.graph import Graph, component_roots, degrees
from expgen.support.errors import OptionError
from expgen.wl import separating_tests
from expgen.wl.base import WLTest
from expgen.wl.registry import LADDER, named_test, refines, strongest
from expgen.wl.separation import Separation

# spd-wl and rrwp-wl have none: they separate such pairs without determining the label.
MOTIF_PATTERNS = {
    "rwse": "0-1 0-2 1-2",
    "swl": "0-1 0-4 1-2 1-3 1-4 2-3 3-4",
    "pswl": "0-4 0-5 1-2 1-3 1-4 2-3 2-4 4-5",
    "gswl": "0-1 0-5 1-5 1-6 2-3 2-4 2-6 3-4 4-6 5-6",
    "sswl": "0-1 0-5 1-2 1-5 2-3 2-4 3-4 4-5",
    "lfwl": "0-1 0-2 0-4 0-5 1-2 1-3 1-4 3-4 4-5",
    "slfwl": "0-1 0-3 0-8 0-9 1-4 1-5 1-8 2-6 2-9 3-6 4-7 5-7 6-7",
    "2-fwl": "0-3 0-4 0-5 0-6 1-3 1-4 1-7 1-8 2-5 2-6 2-7 2-8",
    "3-fwl": "0-1 0-2 0-3 1-2 1-3 2-3",
}

MAX_VERTICES, MAX_CFI_NODES = 16, 64

_VARIETY_BITS = 24


@dataclass(frozen=True)
class Motif:
    edges: Edges
    step: WLTest

    @cached_property
    def colours(self) -> int:
        return max(map(max, self.edges)) + 1

    @cached_property
    def cfi_nodes(self) -> int:
        return cfi_size(degrees(Graph(self.colours, self.edges)).tolist())

    @property
    def factor(self) -> int:
        """The most nodes of one colour in the random graph that multiplies the CFI pair.

        Small patterns need more for variety.
        """
        return 2 if 4 * len(self.edges) >= _VARIETY_BITS else 3

    @cached_property
    def separation(self) -> Separation:
        """The claim of a certified pair: the step's test separates it, and no test that is strictly weaker does."""
        below = [test for test in LADDER if test != self.step and refines(self.step, test)]
        return Separation(tuple(strongest(below)), self.step)

    def __str__(self) -> str:
        return " ".join(f"{a}-{b}" for a, b in self.edges)


def parsed_edges(text: str) -> Edges:
    """Read edges such as "0-1 1-2". The vertices are renumbered from 0, and keep their order."""
    words = re.sub(r"\s*-\s*", "-", text).replace(",", " ").split()
    if not words or not all(re.fullmatch(r"[0-9]{1,9}-[0-9]{1,9}", word) for word in words):
        raise OptionError(f'--pattern takes edges between numbers, such as "0-1 0-2 1-2", not {text[:60]!r}')
    ends = [sorted(map(int, word.split("-"))) for word in words]
    names = {vertex: name for name, vertex in enumerate(sorted({vertex for edge in ends for vertex in edge}))}
    edges = sorted((names[a], names[b]) for a, b in ends)
    if len(set(edges)) < len(edges) or any(a == b for a, b in edges):
        raise OptionError("--pattern must have no loop, and name each edge once")
    return tuple(edges)


@cache
def motif_of(text: str) -> Motif:
    """Check a pattern and find its step, which is the first test that separates the pattern's coloured CFI pair."""
    edges = parsed_edges(text)
    pattern = Graph(max(map(max, edges)) + 1, edges)
    if component_roots(pattern).any():
        raise OptionError("--pattern is not connected: each of its parts is a task of its own")
    if pattern.num_edges < pattern.num_nodes:
        raise OptionError("--pattern is a tree, and message passing finds those: it needs a cycle")
    if pattern.num_nodes > MAX_VERTICES or cfi_size(degrees(pattern).tolist()) > MAX_CFI_NODES:
        raise OptionError(
            f"--pattern is too large: it may have {MAX_VERTICES} vertices, and its CFI graph {MAX_CFI_NODES} nodes, "
            "of which a vertex of degree d gives 2^(d - 1)"
        )
    *pair, colours = cfi_pair(pattern)
    one, other = (Graph(graph.num_nodes, graph.edges, colours) for graph in pair)
    profile = separating_tests(one, other) or separating_tests(one, other, 3)
    if not profile:
        raise OptionError("--pattern has a treewidth above 3, and certifying pairs beyond 3-fwl would take hours")
    return Motif(edges, named_test(profile[0]))
