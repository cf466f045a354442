"""What `probe` found, grouped by the tests that separate each pair. The tests are run only when a result needs them."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from expgen.graphs.graph import Graph
from expgen.graphs.isomorphism import isomorphic
from expgen.store.manifest import Json
from expgen.support.arrays import Array
from expgen.wl import separating_tests
from expgen.wl.base import WLTest
from expgen.wl.registry import implied_verdict, named_test, up_to_level
from expgen.wl.separation import profile_name

K = TypeVar("K")


@dataclass(frozen=True)
class ProbeSettings:
    split: str | None
    pairing: str
    copies: int
    alpha: float
    seed: int
    trusts_features: bool


@dataclass(frozen=True)
class ComparedPair:
    graphs: tuple[Graph, Graph]
    stated: int  # the level that its dataset claims, or 0
    certified: bool  # whether that claim is ours

    @property
    def is_directed(self) -> bool:
        return any(graph.is_directed for graph in self.graphs)

    @cached_property
    def _cheap_profile(self) -> list[str]:
        return [f"{self.stated}-fwl"] if self.certified and self.stated > 2 else separating_tests(*self.graphs)

    @cached_property
    def _full_profile(self) -> list[str]:
        return self._cheap_profile or separating_tests(*self.graphs, max(3, self.stated))

    def profile(self, full: bool) -> list[str]:
        """Return the tests that separate the pair, up to its level. Without `full`, no test above 2-FWL is run."""
        return self._full_profile if full else self._cheap_profile


def _level(profile: list[str]) -> int | None:
    return next(filter(None, (named_test(name).level for name in profile)), None)


@dataclass(frozen=True)
class ProbeResult:
    """The result of `probe`.

    `pairs` and `separated` count the pairs by their level, where the key None stands for pairs that no level up to 3
    separates. `profiles` gives the pairs told apart and the pairs tried, by the weakest tests that separate them, such
    as "rwse + swl". These three attributes and `not_bounded_by` run 3-FWL on the pairs that 2-FWL does not separate,
    which can take minutes. Printing the result does not.
    """

    told_apart: Array  # for each pair
    p_values: Array
    alpha: float
    compared: Array  # the two graphs of each pair
    notes: tuple[str, ...]  # how the model's output was read, and what was left out
    device: str  # on which the model ran
    _pairs: list[ComparedPair] = field(repr=False)

    @property
    def pairs(self) -> dict[int | None, int]:
        return {level: total for level, (_, total) in self._counts(_level, True).items()}

    @property
    def separated(self) -> dict[int | None, int]:
        return {level: found for level, (found, _) in self._counts(_level, True).items()}

    @property
    def profiles(self) -> dict[str, tuple[int, int]]:
        return self._counts(profile_name, True)

    @property
    def not_bounded_by(self) -> list[str]:
        """The tests that fail on a pair that the model told apart."""
        return self._exceeded(True)

    def _counts(self, group: Callable[[list[str]], K], full: bool) -> dict[K, tuple[int, int]]:
        profiles = [pair.profile(full) for pair in self._pairs]
        found = Counter(group(profile) for profile, told in zip(profiles, self.told_apart, strict=True) if told)
        totals = Counter(map(group, sorted(profiles, key=lambda profile: (_level(profile) or math.inf, -len(profile)))))
        return {key: (found[key], total) for key, total in totals.items()}

    def _exceeded(self, full: bool) -> list[str]:
        told = [pair for pair, found in zip(self._pairs, self.told_apart, strict=True) if found]
        differing = [pair for pair in told if pair.profile(full) or not isomorphic(*pair.graphs)]

        def fails(test: WLTest, pair: ComparedPair) -> bool:
            profile = pair.profile(full)
            if test not in up_to_level(3, pair.is_directed):  # 1-wl-in, which is 1-WL on undirected graphs
                return "1-wl" not in profile
            verdict = implied_verdict(test, _level(profile), 2 + full)
            return test.name not in profile and not verdict if profile else verdict is False

        tests = up_to_level(3, any(pair.is_directed for pair in self._pairs))
        return [test.name for test in tests if any(fails(test, pair) for pair in differing)]

    def to_dict(self, profiles: bool = False) -> Json:
        """Return the result as JSON data. With `profiles`, 3-FWL is run too."""
        counts = self._counts(profile_name, profiles).items()
        return {
            "told_apart": self.compared[self.told_apart].tolist(),
            "pairs": len(self.compared),
            "max_level": 3 if profiles else 2,
            "profiles": {name: {"told_apart": found, "pairs": total} for name, (found, total) in counts},
            "not_bounded_by": self._exceeded(profiles),
            "alpha": self.alpha,
            "device": self.device,
            "notes": list(self.notes),
        }

    def report(self, profiles: bool = False) -> str:
        """Return the result as text. With `profiles`, 3-FWL is run too."""
        lines = [
            (f"isomorphic, or beyond {2 + profiles}-fwl" if name == "none" else f"first separated by {name}")
            + f": {found} of {total} pairs told apart"
            for name, (found, total) in self._counts(profile_name, profiles).items()
        ]
        if exceeded := self._exceeded(profiles):
            lines.append(f"So the model is not bounded by: {', '.join(exceeded)}.")
        lines.append(f"Device: {self.device}")
        lines.append("This does not show that it reaches any test. expgen.pyg.place measures that.")
        return "\n".join([*lines, *(f"Note: {note}." for note in self.notes)])

    def __str__(self) -> str:
        return self.report()
