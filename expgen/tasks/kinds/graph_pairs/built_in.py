"""The pairs on which models are placed. They are small, and need as few rounds as any pairs that were found.

A line of built_in.tsv names a test, and gives the edges of a CFI pair's base, or else two graphs in graph6.
tools/batteries.py chooses the first lines of each test.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from expgen.formats import graph6
from expgen.graphs.cfi import cfi_pair
from expgen.graphs.graph import Graph
from expgen.support.errors import one_of
from expgen.support.options import listed
from expgen.tasks.known_graphs.base_graphs import parsed
from expgen.wl.base import WLTest
from expgen.wl.checker import first_round
from expgen.wl.registry import named_test, refines

FILE = Path(__file__).with_name("built_in.tsv")
LINES = [line.split("\t") for line in FILE.read_text().splitlines()]

PLACING_STEPS = tuple(dict.fromkeys(step for step, _ in LINES))
"""The steps of the ladder, and then the local tests."""

PAIRS_A_STEP = len(LINES) // len(PLACING_STEPS)


class BuiltInPair(NamedTuple):
    """A pair on a step of the ladder, or a pair that a local test separates and the tests below it do not."""

    step: str
    number: int
    graphs: tuple[Graph, Graph]


def chosen_steps(names: Sequence[str] | None) -> list[str]:
    wanted = {one_of("a step", str(name).lower(), PLACING_STEPS) for name in listed(names)} or set(PLACING_STEPS)
    return [step for step in PLACING_STEPS if step in wanted]


def graphs_of(text: str) -> tuple[Graph, Graph]:
    one, other, *_ = cfi_pair(parsed(text)) if "-" in text else graph6.parse(text.replace(" ", "\n").encode())
    return one, other


@cache
def built_in_pair(step: str, number: int) -> BuiltInPair:
    return BuiltInPair(step, number, graphs_of([text for name, text in LINES if name == step][number]))


@cache
def rounds_needed(test: WLTest, pair: BuiltInPair) -> int | None:
    return first_round(test, *pair.graphs)


def separates(test: WLTest, pair: BuiltInPair) -> bool:
    """Return whether the test separates the pair. The test is run, or else a weaker test that separates the pair is."""
    own = named_test(pair.step)
    return (refines(test, own) and rounds_needed(own, pair) is not None) or rounds_needed(test, pair) is not None
