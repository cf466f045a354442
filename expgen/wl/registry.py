"""The tests, and their order. A new test is a file in this folder and an entry below."""

import re
from collections.abc import Mapping
from functools import cache
from types import MappingProxyType

from expgen.errors import OptionError
from expgen.wl.base import WLTest
from expgen.wl.folklore import Folklore
from expgen.wl.refinement import COLOUR_REFINEMENT


def level_test(level: int) -> WLTest:
    if level == 1:
        return COLOUR_REFINEMENT
    # The literature counts levels in two ways, so the label gives both.
    label = f"{level}-FWL (= oblivious {level + 1}-WL)"
    if level == 2:
        return Folklore("2-fwl", label, "PPGN, 3-GNN, 3-IGN", ("1-wl",), level)
    return Folklore(f"{level}-fwl", label, f"{level + 1}-GNN, {level + 1}-IGN", (f"{level - 1}-fwl",), level)


_ORDERED = (COLOUR_REFINEMENT, *map(level_test, (2, 3, 4)))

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
