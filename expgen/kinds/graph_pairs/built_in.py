"""A few pairs for each step, for placing a model. They are small, and need as few rounds as any that were found."""

from functools import cache
from typing import NamedTuple

from expgen.errors import ExpgenError
from expgen.graphs.cfi import cfi_pair
from expgen.graphs.graph import Graph
from expgen.kinds.base_graphs import parsed
from expgen.wl.checker import compare
from expgen.wl.registry import named_test
from expgen.wl.separation import Separation

_BASES = {
    "rwse": (
        "0-1 1-2 1-3 2-4 3-4 3-5 5-6 5-7 6-7",
        "0-1 1-2 1-3 2-3 2-7 3-4 4-5 4-6 5-6",
        "0-1 1-3 1-8 2-4 2-8 3-4 3-5 5-6 5-7 6-7",
        "0-1 1-2 1-3 2-4 2-8 3-4 3-5 5-6 5-7 6-7",
    ),
    "spd-wl": (
        "0-2 0-3 0-7 1-7 2-3 2-4 4-5 4-6 5-6",
        "0-2 0-3 0-7 1-7 2-3 2-4 4-6 4-8 5-6 5-8",
        "0-1 0-3 1-2 1-3 2-4 3-5 5-6 6-7 6-8 7-8",
        "0-2 0-7 0-8 1-2 1-3 1-7 3-4 3-5 4-5 6-8",
    ),
    "rrwp-wl": (
        "0-1 0-2 2-3 2-4 3-5 4-5 4-6 6-7 6-8 7-8",
        "0-1 0-2 2-3 2-4 3-4 3-5 4-6 6-7 6-8 7-8",
        "0-1 0-2 0-5 1-5 2-3 2-4 2-6 3-4 3-7 6-7",
        "0-1 1-2 1-3 2-4 2-9 3-4 3-5 5-6 5-7 6-7 8-9",
    ),
    "swl": (
        "0-1 0-2 0-4 1-4 2-3 2-4 3-5",
        "0-1 0-2 2-3 3-4 3-5 4-5 4-6 5-6",
        "0-1 0-2 1-2 1-3 2-4 3-4 3-5 5-6",
        "0-1 0-5 1-2 1-3 2-5 3-5 3-6 4-6",
    ),
    "pswl": (
        "0-1 0-2 0-5 1-2 1-3 1-4 2-5 3-4",
        "0-1 0-2 0-5 0-6 1-3 1-4 2-6 3-4 3-5",
        "0-2 0-3 1-2 2-3 3-4 3-5 4-5 4-6 5-6",
        "0-1 0-2 0-3 0-5 1-2 3-6 3-7 4-5 4-6 4-7",
    ),
    "gswl": (
        "0-1 0-2 1-7 1-8 2-7 2-9 3-8 3-9 3-10 3-11 4-6 4-10 4-12 5-6 5-11 5-12 9-13",
        "0-1 0-2 1-7 1-8 2-7 2-9 3-8 3-9 3-10 3-11 4-10 4-12 4-13 5-6 5-12 5-14 6-13 11-14",
        "0-2 0-7 1-7 1-8 1-9 2-8 2-10 3-9 3-10 3-11 3-12 4-6 4-11 4-13 5-6 5-12 5-13 10-14",
        "0-1 0-2 1-7 1-8 2-7 2-9 3-8 3-9 3-10 3-11 4-10 4-12 4-13 5-6 5-11 5-12 6-13 9-14",
    ),
    "sswl": (
        "0-1 0-2 0-6 1-3 1-7 2-4 3-5 4-5 4-6 5-7",
        "0-1 0-2 0-3 1-4 1-5 1-8 2-6 3-6 4-7 5-7 6-7",
        "0-1 0-3 0-8 1-4 1-5 1-7 2-3 2-6 2-7 2-8 4-6 5-6",
        "0-1 0-2 0-3 0-9 1-4 1-5 1-8 2-6 3-6 4-7 5-7 6-7",
    ),
    "lfwl": (
        "0-1 0-2 1-2 1-3 1-4 2-4 2-5 3-4 4-5",
        "0-1 0-2 0-3 0-6 1-4 1-5 1-6 2-3 2-5 4-5",
        "0-2 0-6 1-2 1-3 1-4 1-6 2-4 2-5 3-4 4-5",
        "0-2 0-3 0-4 0-5 1-2 1-3 1-4 1-6 2-5 2-6",
    ),
    "slfwl": (
        "0-1 0-2 0-3 0-8 1-4 1-5 1-8 2-6 3-6 4-7 5-7 6-7",
        "0-1 0-2 0-3 0-8 1-4 1-5 1-8 2-6 3-6 4-7 5-7 6-7 6-9",
        "0-1 0-3 0-7 0-9 1-4 1-5 1-7 2-3 2-8 2-9 4-6 5-6 6-8",
        "0-1 0-3 0-8 0-9 1-4 1-5 1-8 2-6 2-9 3-6 4-7 5-7 6-7",
    ),
    "2-fwl": (
        "0-3 0-4 0-5 0-6 1-3 1-4 1-7 1-8 2-5 2-6 2-7 2-8",
        "0-2 0-3 0-8 0-9 1-4 1-5 1-8 1-9 2-6 3-6 4-7 5-7 6-7",
        "0-3 0-4 0-5 0-6 1-3 1-4 1-7 1-8 2-6 2-7 2-8 2-9 5-9",
        "0-3 0-7 0-8 0-10 1-4 1-5 1-7 1-10 2-6 2-9 3-9 4-6 5-6 8-9",
    ),
    "3-fwl": (
        "0-1 0-2 0-3 1-2 1-3 2-3",
        "0-1 0-2 0-3 1-3 1-4 2-3 2-4",
        "0-2 0-3 0-5 1-3 1-4 1-5 2-3 2-4",
        "0-1 0-2 0-5 1-2 1-3 2-5 3-4 4-5",
    ),
}


class BuiltInPair(NamedTuple):
    step: str
    graphs: tuple[Graph, Graph]
    rounds: int  # that the step's test needs


@cache
def built_in_pairs() -> tuple[BuiltInPair, ...]:
    """Each is certified here, which takes about a second in all."""
    pairs = []
    for step, bases in _BASES.items():
        for base in bases:
            one, other, _ = cfi_pair(parsed(base))
            if fault := Separation.on_step(named_test(step)).fault(one, other, compare(one, other).equivalent):
                raise ExpgenError(f"a built-in pair is not on the step {step}: it is {fault}")
            pairs.append(BuiltInPair(step, (one, other), compare(one, other, test=step).round or 0))
    return tuple(pairs)
