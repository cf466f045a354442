"""The tests, and their order. A new test is a file in this folder and an entry below."""

import re
from collections.abc import Collection, Mapping
from functools import cache
from types import MappingProxyType

from expgen.errors import OptionError
from expgen.wl.base import WLTest
from expgen.wl.folklore import Folklore
from expgen.wl.node_tests import RRWP_WL, RWSE, SPD_WL
from expgen.wl.pair_tests import GSWL, LFWL, PSWL, SLFWL, SSWL, SWL
from expgen.wl.refinement import COLOUR_REFINEMENT


def level_test(level: int) -> WLTest:
    return COLOUR_REFINEMENT if level == 1 else folklore_test(level)


@cache
def folklore_test(level: int) -> Folklore:
    # The literature counts levels in two ways, so the label gives both.
    label = f"{level}-FWL (= oblivious {level + 1}-WL)"
    if level == 2:
        return Folklore("2-fwl", label, "PPGN, 3-GNN, 3-IGN", ("slfwl",), level)
    return Folklore(f"{level}-fwl", label, f"{level + 1}-GNN, {level + 1}-IGN", (f"{level - 1}-fwl",), level)


_ORDERED = (COLOUR_REFINEMENT, RWSE, SPD_WL, RRWP_WL, SWL, PSWL, GSWL, SSWL, LFWL, SLFWL, *map(level_test, (2, 3, 4)))

TESTS: Mapping[str, WLTest] = MappingProxyType({test.name: test for test in _ORDERED})
"""By name. A test comes after all those that it refines."""


def named_test(name: object, option: str = "test") -> WLTest:
    """Any level is accepted, also beyond those listed."""
    text = str(name).lower()
    if text in TESTS:
        return TESTS[text]
    if match := re.fullmatch(r"([1-9]\d?)-fwl", text):
        return level_test(int(match[1]))
    raise OptionError(f"{option} must be one of {', '.join(TESTS)}, not {name!r}")


@cache
def refines(stronger: WLTest, weaker: WLTest) -> bool:
    """Whether the first separates all that the second does. A test refines itself."""
    return stronger == weaker or any(refines(named_test(name), weaker) for name in stronger.refines)


def up_to_level(level: int) -> list[WLTest]:
    """All that this level refines, weakest first."""
    return [test for test in TESTS.values() if (test.level or 2) <= level] + list(map(level_test, range(5, level + 1)))


def strongest(tests: Collection[WLTest]) -> list[WLTest]:
    """Those that no other one of them refines."""
    return [test for test in tests if not any(other != test and refines(other, test) for other in tests)]


def weakest(tests: Collection[WLTest]) -> list[WLTest]:
    return [test for test in tests if not any(other != test and refines(test, other) for other in tests)]
