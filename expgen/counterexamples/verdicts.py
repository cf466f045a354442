"""Which built-in tests separate a pair that a search found."""

from contextlib import suppress

from expgen.data.second_wl import work
from expgen.graphs.arcs import has_parallel
from expgen.graphs.graph import Graph, all_arcs
from expgen.support.errors import TooLargeError
from expgen.wl import equivalent
from expgen.wl.base import WLTest
from expgen.wl.local_tests import LOCAL
from expgen.wl.registry import refines, up_to_level

_MOST_WORK = 1e8  # for one round of one test, which admits 3-FWL on 100 nodes


def built_in_verdicts(one: Graph, other: Graph) -> dict[str, bool | None]:
    """Return whether each test separates the pair, or None for a test that is too costly on these graphs."""
    verdicts: dict[WLTest, bool | None] = {}
    is_directed = one.is_directed or other.is_directed
    for test in (*up_to_level(3, is_directed), *(() if is_directed else LOCAL)):
        verdicts[test] = _verdict(test, verdicts, one, other)
    return {test.name: separates for test, separates in verdicts.items()}


def _verdict(test: WLTest, known: dict[WLTest, bool | None], one: Graph, other: Graph) -> bool | None:
    is_parallel = any(has_parallel(all_arcs(graph)) for graph in (one, other))
    if any(separates and refines(test, weaker, is_parallel) for weaker, separates in known.items()):
        return True
    if any(separates is False and refines(stronger, test, is_parallel) for stronger, separates in known.items()):
        return False
    if test.level == 1 or work(test, one) <= _MOST_WORK:
        with suppress(TooLargeError):
            return not equivalent(one, other, test=test.name)
    return None
