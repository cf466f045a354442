"""The claim made of a pair: equivalent under some tests, and separated by another."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import count

from expgen.graphs.graph import Graph
from expgen.graphs.graphset import GraphSet
from expgen.support.arrays import Array
from expgen.support.errors import OptionError
from expgen.wl.base import WLTest
from expgen.wl.checker import equivalent, first_round, level_above_one
from expgen.wl.registry import LADDER, level_test, named_test, refines, strongest, weakest
from expgen.wl.search_hash import with_search_hash

NEVER = -1
"""The stored round of a test that does not separate a pair."""

NOT_COMPUTED = -2
"""The stored level and rounds of a pair that is not certified, such as one of a motif dataset's easier pairs."""

PROFILE_ARRAYS = {test.name: f"round_{test.name}" for test in LADDER[1:]}

_HIGHEST_STORED_LEVEL = 4

# A pair's claim and its profile ask for some of the same rounds.
_round = lru_cache(maxsize=32)(first_round)
_level_above_one = lru_cache(maxsize=4)(level_above_one)


@dataclass(frozen=True)
class Separation:
    equivalent_under: tuple[WLTest, ...]
    separated_by: WLTest

    @classmethod
    def at_level(cls, level: int) -> "Separation":
        return cls((level_test(level - 1),) if level > 1 else (), level_test(level))

    @classmethod
    def on_step(cls, test: WLTest) -> "Separation":
        """Return the claim that only this test, and the tests that refine it, separate a pair."""
        return cls(tuple(strongest([other for other in LADDER if not refines(other, test)])), test)

    @classmethod
    def between(cls, equivalent_under: str | None, separated_by: str | None) -> "Separation":
        """Read the claim from the options.

        By default a pair is 1-WL-equivalent, and separated by the next level above.
        """
        below = named_test(equivalent_under or "1-wl", "--equivalent-under")
        beyond = (test for test in map(level_test, count(2)) if not refines(below, test))
        above = next(beyond) if separated_by is None else named_test(separated_by, "--separated-by")
        if refines(below, above):
            raise OptionError(
                f"no pair is equivalent under {below.name} and separated by {above.name}: "
                f"{below.name} separates all that {above.name} does"
            )
        return cls((below,), above)

    @property
    def highest_level(self) -> int:
        """The highest level that the claim names.

        It tells what certifying costs, and says nothing about the other tests.
        """
        return max((test.level for test in (*self.equivalent_under, self.separated_by) if test.level), default=1)

    @property
    def by_components(self) -> bool:
        return all(test.by_components for test in (*self.equivalent_under, self.separated_by))

    def level_one_fault(self, equivalent: bool) -> str | None:
        """Return the claim's fault at level 1, given whether 1-WL finds the graphs equivalent."""
        if not self.equivalent_under:
            return "not separated at level 1" if equivalent else None
        return None if equivalent else "separated at level 1"

    def fault(self, one: Graph, other: Graph, equivalent_at_level_one: bool) -> str | None:
        """What is true of the graphs instead, or None if the claim holds."""
        if not equivalent_at_level_one or not self.equivalent_under:
            return self.level_one_fault(equivalent_at_level_one)

        def level() -> int | None:
            return _level_above_one(one, other, self.highest_level)

        def separates(test: WLTest) -> bool:
            if test.level is None:
                return _round(test, one, other) is not None
            found = level() if test.level > 1 else None
            return found is not None and found <= test.level

        for test in filter(separates, self.equivalent_under):
            return f"separated at level {level()}" if test.level else f"separated by {test.name}"
        test = self.separated_by
        if separates(test):
            return None
        return f"not separated at level {test.level}" if test.level else f"not separated by {test.name}"

    def seems_to_hold(self, one: Graph, other: Graph) -> bool:
        """Check the claim quickly, to guide a search. The verdict "equivalent" is not confirmed."""

        def separates(test: WLTest) -> bool:
            return with_search_hash(test).separating_round(one, other, confirm=False) is not None

        return separates(self.separated_by) and not any(map(separates, self.equivalent_under))

    def profile(self, one: Graph, other: Graph) -> dict[str, int]:
        """What is stored with a pair that has this separation: its true level, and the rounds that each test needs.

        The level is 0 if none up to 4 separates the pair.
        """
        found: dict[WLTest, int | None] = dict.fromkeys(self.equivalent_under)
        for test in (self.separated_by, *reversed(LADDER[1:])):  # a test that fails spares all that it refines
            is_blind = any(number is None and refines(above, test) for above, number in found.items())
            found[test] = None if is_blind else _round(test, one, other)
        rounds = {"rounds": found[self.separated_by]}
        rounds |= {array: found[named_test(name)] for name, array in PROFILE_ARRAYS.items()}
        highest = self.separated_by.level or _HIGHEST_STORED_LEVEL
        level = 2 if rounds["round_2-fwl"] is not None else _level_above_one(one, other, highest) or 0
        return {"level": level} | {array: NEVER if number is None else number for array, number in rounds.items()}

    def __str__(self) -> str:
        below = " and ".join(test.label for test in self.equivalent_under)
        return (f"equivalent under {below} and " if below else "") + f"separated by {self.separated_by.label}"


def lost_without_colours(one: Graph, other: Graph, stored: Mapping[str, int], separated_by: str | None) -> str | None:
    """A test that separates the pair according to its stored values, and that no longer does once colours are gone."""
    one, other = (Graph(graph.num_nodes, graph.edges) for graph in (one, other))
    claimed = [named_test(name) for name, array in PROFILE_ARRAYS.items() if stored.get(array, NEVER) >= 0]
    claimed += [level_test(stored["level"])] if stored["level"] > 0 else []
    claimed += [named_test(separated_by)] if separated_by else []
    return next((test.name for test in weakest(claimed) if equivalent(one, other, test=test.name)), None)


def is_certified(graphs: GraphSet, row: int) -> bool:
    return "level" not in graphs.graph_data or bool(graphs.graph_data["level"][row] != NOT_COMPUTED)


def stored_profile(columns: Mapping[str, Array], row: int) -> dict[str, int]:
    """Return the tests that separate a pair, with their rounds. Above level 2, only the first such level is listed."""
    rounds = {name: int(columns[array][row]) for name, array in PROFILE_ARRAYS.items() if columns[array][row] != NEVER}
    level = columns["level"][row]
    return rounds or ({f"{level}-fwl": int(columns["rounds"][row])} if level else {})


def profile_name(separating: Iterable[str]) -> str:
    """Name a profile by its weakest tests, since every test that refines one of them separates the pair too."""
    return " + ".join(test.name for test in weakest(list(map(named_test, separating)))) or "none"
