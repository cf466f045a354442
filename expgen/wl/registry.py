"""The tests, and their order. A new test is a file in this folder and an entry in `REGISTRY`."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from types import MappingProxyType

from expgen.support.errors import OptionError
from expgen.support.options import listed
from expgen.wl.base import WLTest
from expgen.wl.folklore import Folklore
from expgen.wl.local_tests import LOCAL
from expgen.wl.node_tests import RRWP_WL, RWSE, SPD_WL
from expgen.wl.pair_tests import GSWL, LFWL, PSWL, SLFWL, SSWL, SWL
from expgen.wl.refinement import COLOUR_REFINEMENT, INCOMING_REFINEMENT


def level_test(level: int) -> WLTest:
    return COLOUR_REFINEMENT if level == 1 else folklore_test(level)


@cache
def folklore_test(level: int) -> Folklore:
    # The literature counts levels in two ways, so the label gives both.
    label = f"{level}-FWL (= oblivious {level + 1}-WL)"
    if level == 2:
        return Folklore("2-fwl", label, "PPGN, 3-GNN, 3-IGN", ("slfwl",), level)
    return Folklore(f"{level}-fwl", label, f"{level + 1}-GNN, {level + 1}-IGN", (f"{level - 1}-fwl",), level)


LADDER = (COLOUR_REFINEMENT, RWSE, SPD_WL, RRWP_WL, SWL, PSWL, GSWL, SSWL, LFWL, SLFWL, level_test(2))
"""The tests that profiles, steps and CSL's summary are about.

Stored claims depend on this list, so it must not grow.
"""

TESTS: Mapping[str, WLTest] = MappingProxyType({test.name: test for test in (*LADDER, *map(level_test, (3, 4)))})
"""The ladder and the levels above it, by name. Each test comes after all the tests that it refines."""

REGISTRY: dict[str, WLTest] = {**TESTS, **{test.name: test for test in (*LOCAL, INCOMING_REFINEMENT)}}
"""Every test that can be asked for by name."""


def named_test(name: object, option: str = "test") -> WLTest:
    """Return the test of this name. Any level of FWL is accepted, also beyond the listed levels."""
    text = str(name).lower()
    if text in REGISTRY:
        return REGISTRY[text]
    if match := re.fullmatch(r"([1-9]\d?)-fwl", text):
        return level_test(int(match[1]))
    raise OptionError(f"{option} must be one of {', '.join(REGISTRY)}, not {name!r}")


@cache
def refines(stronger: WLTest, weaker: WLTest, parallel_edges: bool = False) -> bool:
    """Return whether the first test is proved to separate all that the second does. False proves nothing."""
    unproved = stronger.refines_without_parallel_edges if parallel_edges else ()
    return (
        stronger == weaker
        or any(refines(named_test(name), weaker, parallel_edges) for name in stronger.refines if name not in unproved)
        or any(refines(stronger, named_test(name), parallel_edges) for name in weaker.refined_by)
    )


def with_named(tests: list[WLTest], names: Iterable[str] | str) -> list[WLTest]:
    """Return the given tests, followed by any other tests that were asked for by name."""
    return list(dict.fromkeys([*tests, *(named_test(name, "--test") for name in listed(names))]))


def up_to_level(level: int, directed: bool = False) -> list[WLTest]:
    """Return the tests of the ladder and the levels that this level refines, weakest first.

    For directed graphs, the list starts with 1-wl-in, and lacks the tests that are not defined on them.
    """
    tests = [test for test in LADDER if refines(level_test(level), test)] + list(map(level_test, range(3, level + 1)))
    return [INCOMING_REFINEMENT, *(test for test in tests if test.takes_directed)] if directed else tests


def implied_verdict(test: WLTest, level: int | None, max_level: int) -> bool | None:
    """Return whether the test separates a pair, if that follows from the pair's level, and otherwise None.

    A `level` of None means that no level up to `max_level` separates the pair.
    """
    if level is not None and refines(test, level_test(level)):
        return True
    failed = max_level if level is None else level - 1
    return False if failed and refines(level_test(failed), test) else None


def strongest(tests: Collection[WLTest], parallel_edges: bool = False) -> list[WLTest]:
    """Return the given tests that no other given test refines."""
    return [
        test for test in tests if not any(other != test and refines(other, test, parallel_edges) for other in tests)
    ]


def weakest(tests: Collection[WLTest], parallel_edges: bool = False) -> list[WLTest]:
    return [
        test for test in tests if not any(other != test and refines(test, other, parallel_edges) for other in tests)
    ]
